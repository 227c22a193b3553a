"""Convert a caller's labels, scores and weights to validated arrays."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas as pd
lazy import pyarrow as pa

from prledger.errors import InputError, format_examples, quote_value
from prledger.metrics.labels import identify_positive_labels, normalize_label, reject_censoring_flag
from prledger.metrics.parallel import run_on_blocks

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]
CountArray = NDArray[Any]  # row counts, or sums of weights
Direction = Literal["higher", "lower"]
Directions = Direction | Mapping[str, Direction]

NARROW_FLOAT_TYPES = (np.float16, np.float32)


def convert_to_float64(array: NDArray[Any]) -> FloatArray:
    """Convert to float64, reading a float32 or float16 as its shortest decimal, as in a CSV.

    A cast would turn 0.7 into 0.699999988, which a threshold of 0.7 does not select. Order, ties,
    NaN and infinities are preserved. Other types are cast.
    """
    if array.dtype.type not in NARROW_FLOAT_TYPES:
        return array.astype(np.float64, copy=False)
    values = array.astype(array.dtype.type, copy=False).ravel()  # in native byte order
    if values.dtype == np.float16:
        # Arrow does not format a float16 as its shortest decimal. NumPy does, but slowly.
        codes, bit_patterns = pd.factorize(values.view(np.uint16))
        with np.errstate(invalid="ignore"):
            converted: FloatArray = bit_patterns.view(np.float16).astype(str).astype(np.float64)
        return converted[codes].reshape(array.shape)
    converted = np.empty(len(values))

    def convert_block(rows: slice) -> None:
        converted[rows] = pa.array(values[rows]).cast("string").cast("float64").to_numpy()

    run_on_blocks(convert_block, len(values))
    return converted.reshape(array.shape)


def as_vector(values: ArrayLike, name: str) -> NDArray[Any]:
    """Convert the argument called `name` to a non-empty one-dimensional array."""
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise InputError(f"{name} has masked values. Remove those rows first.")
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be read as an array: {error}\n"
            "Pass one value per row; from a tensor, pass .detach().cpu().float().numpy()."
        ) from None
    if array.ndim == 0:
        raise InputError(
            f"{name} is of type {type(values).__name__}; it must hold one value per row."
        )
    if array.dtype.kind == "V":
        raise InputError(f"{name} has type {array.dtype}. Convert it, as with .astype('float32').")
    # Conversion can lose Arrow's nulls: in a dictionary array, they can become one of the levels.
    null_count = getattr(values, "null_count", 0)
    if isinstance(null_count, int) and null_count:
        raise InputError(f"{name} is missing in {null_count} of its rows. Fix or remove such rows.")
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"{name} has shape {array.shape}; it must hold one value per row. "
            "From predict_proba, pass the positive class's column."
        )
    if not len(array):
        raise InputError(f"{name} is empty.")
    return array


def _encode_levels(array: NDArray[Any], name: str) -> tuple[list[Any], IntArray]:
    """Return the distinct values and each row's index among them. Reject a missing value."""
    try:
        codes, distinct_values = pd.factorize(array, use_na_sentinel=False)
    except TypeError:
        raise InputError(f"{name} must hold one number or string per row.") from None
    levels = distinct_values.tolist()
    for code, level in enumerate(levels):
        if normalize_label(level) is None:
            raise InputError(f"{name}[{np.argmax(codes == code)}] is missing.")
    return levels, codes


def as_codes(values: ArrayLike, name: str) -> IntArray:
    """Encode `values` as integers from 0, in order of first appearance."""
    return _encode_levels(as_vector(values, name), name)[1]


def as_labels(
    y: ArrayLike, positive: object = None, *, allow_single_class: bool = False
) -> BoolArray:
    """Validate the labels `y`, and return True for each positive row."""
    array = as_vector(y, "y")
    if positive is None and isinstance(name := getattr(y, "name", None), str):
        reject_censoring_flag(name)
    if array.dtype.kind in "biuf" and (positive is None or normalize_label(positive) == 1):
        is_one = array if array.dtype.kind == "b" else array == 1
        if 0 < np.count_nonzero(is_one) == np.count_nonzero(array) < len(array):
            return is_one
    labels, codes = _encode_levels(array, "y")
    try:
        is_positive_label = identify_positive_labels(
            labels, np.bincount(codes).tolist(), positive, allow_single_class=allow_single_class
        )
    except InputError as error:
        raise InputError(f"y: {error}") from None
    return np.array(is_positive_label)[codes]


def as_scores(score: ArrayLike, name: str = "score", *, order_only: bool = False) -> FloatArray:
    """Return finite float64 scores that have exactly the ties of `score`.

    `order_only` replaces `convert_to_float64` by a faster cast. It is valid only where no score
    is reported or compared with a threshold.
    """
    array = as_vector(score, name)
    if array.dtype.kind not in "biufOU":
        raise InputError(f"{name} has type {array.dtype}; it must hold real numbers.")
    try:
        scores = array.astype(np.float64, copy=False) if order_only else convert_to_float64(array)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold a number in every row: {error}.") from None
    if not np.isfinite(scores).all():
        row = int(np.argmin(np.isfinite(scores)))
        cause = "missing" if np.isnan(scores[row]) else "not finite"
        raise InputError(f"{name}[{row}] is {cause} ({scores[row]}). Fix or remove such rows.")
    has_large_integers = array.dtype.kind in "iuO" and np.abs(scores).max() >= 2**53
    may_lose_precision = has_large_integers or array.dtype == np.longdouble
    if may_lose_precision and len(np.unique(scores)) < len(np.unique(array)):
        raise InputError(f"{name} has values that 64-bit floats would tie. Pass their ranks.")
    return scores


def as_nonnegative_floats(values: ArrayLike, name: str) -> FloatArray:
    """Validate that `values` are finite and not negative, and return them as float64."""
    numbers = as_scores(values, name)
    if numbers.min() < 0:
        row = int(np.argmax(numbers < 0))
        raise InputError(f"{name}[{row}] is negative ({numbers[row]}). Fix or remove such rows.")
    return numbers


def scale_to_unit_mean(weight: FloatArray) -> FloatArray:
    """Return `weight` divided by its mean."""
    scaled_weight: FloatArray = weight / weight.max()  # so that the sum cannot overflow
    scaled_weight /= scaled_weight.mean()
    return scaled_weight


def _is_uninformative_index(index: Any, other_index: Any) -> bool:
    """Return whether `index` is the default 0, 1, 2, ... of a new Series, and identifies no row.

    A default index can identify rows if `other_index` is a permutation of it, or ascends and shares
    numbers with it. In the second case, each Series may have lost rows that the other kept. A
    shuffled subset, a later part and a slice with a step are deliberate selections.
    """
    row_count = len(index)
    if not np.array_equal(index, np.arange(row_count)):
        return False
    if other_index.dtype.kind not in "iuf" or not other_index.is_unique:
        return True
    if not 0 <= other_index.min() < row_count:
        return True
    if not other_index.is_monotonic_increasing:
        return bool(other_index.max() >= row_count)
    steps = np.diff(np.asarray(other_index))
    return bool(len(steps) > 1 and steps.min() == steps.max() > 1)


def _require_compatible_indexes(left_name: str, left: Any, right_name: str, right: Any) -> None:
    """Raise InputError if the pandas indexes `left` and `right` contradict pairing by position."""
    if _is_uninformative_index(left, right) or _is_uninformative_index(right, left):
        return
    if list(left) == list(right):
        return
    left_labels, right_labels = set(left), set(right)
    if left_labels == right_labels:
        cause = "the same index in different orders"
    else:
        unmatched_labels = left_labels ^ right_labels
        label = next(label for label in (*left, *right) if label in unmatched_labels)
        owner_name = left_name if label in left_labels else right_name
        cause = f"different indexes: only {owner_name} has {quote_value(label)}"
    raise InputError(
        f"{left_name} and {right_name} have {cause}. Put them in one DataFrame to pair them by "
        "index, or pass .to_numpy() to pair them by position."
    )


def require_aligned(*columns: tuple[str, Any]) -> None:
    """Raise InputError unless the rows of the (name, values) `columns` can pair by position.

    Their lengths must be equal and their pandas indexes compatible. Values of None are skipped.
    """
    first_name, row_count = columns[0][0], len(columns[0][1])
    distinct_indexes: list[tuple[str, Any]] = []
    for name, values in columns:
        if values is None:
            continue
        if len(values) != row_count:
            raise InputError(f"{first_name} has {row_count} rows but {name} has {len(values)}.")
        is_pandas = hasattr(values, "iloc")
        if is_pandas and not any(values.index.equals(index) for _, index in distinct_indexes):
            distinct_indexes.append((name, values.index))
    for left, right in combinations(distinct_indexes, 2):
        _require_compatible_indexes(*left, *right)


def get_direction_sign(direction: str) -> float:
    """Return the factor, 1 or -1, after which a higher score predicts a positive."""
    if not isinstance(direction, str) or direction not in ("higher", "lower"):
        raise InputError(f'direction is {quote_value(direction)}; it must be "higher" or "lower".')
    return 1.0 if direction == "higher" else -1.0


def _index_scores_by_model(scores: Any) -> dict[str, Any]:
    """Return the columns of a mapping or a table by name. A single array is named "score"."""
    if not isinstance(scores, Mapping) and not hasattr(scores, "columns"):
        return {"score": scores}
    is_arrow_table = hasattr(type(scores), "column_names")  # its `columns` are values, not names
    keys = scores.column_names if is_arrow_table else getattr(scores, "columns", scores)
    scores_by_model = {str(key): scores[key] for key in keys}
    if not scores_by_model:
        raise InputError("There are no models.")
    return scores_by_model


def collect_model_scores(scores: Any, direction: Directions) -> dict[str, tuple[Any, Direction]]:
    """Return each model's scores and direction, from one array, a mapping or a DataFrame."""
    scores_by_model = _index_scores_by_model(scores)
    if not isinstance(direction, Mapping):
        return {model: (values, direction) for model, values in scores_by_model.items()}
    if unknown_models := [model for model in direction if model not in scores_by_model]:
        raise InputError(
            f"direction names {format_examples(unknown_models)}; "
            f"the models are {format_examples(scores_by_model)}."
        )
    return {
        model: (values, direction.get(model, "higher")) for model, values in scores_by_model.items()
    }


def rank_unscored_last(scores: FloatArray, direction: Direction) -> FloatArray:
    """Replace each NaN in `scores` by one score that ranks below all others."""
    is_unscored = np.isnan(scores)
    if not is_unscored.any():
        return scores
    sign = get_direction_sign(direction)
    lowest_score = float(np.min(sign * scores[~is_unscored], initial=0))
    return np.where(is_unscored, sign * (lowest_score - max(1.0, -lowest_score / 2)), scores)
