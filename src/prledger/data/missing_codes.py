"""Mask declared codes for missing values, such as 999, and detect undeclared ones."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.data.categories import Categorical
from prledger.errors import InputError, quote_value
from prledger.io.table import SourceColumn
from prledger.metrics.arrays import FloatArray
from prledger.metrics.labels import normalize_label, normalize_text

MissingCodes = Sequence[float | str]
CUSTOMARY_CODE = re.compile(r"-?(9+(\.9+)?|9+[678]|77+|88+)|-[178]")
NONRESPONSE_LABEL = re.compile(
    r"\b(missing|unknown|refus\w+|declined|skipped|inapplicable|n/a|dk|(don.?t|do not) know|"
    r"no (answer|response|data)|not (applicable|available|asked|answered|assessed|done|known|"
    r"measured|recorded|stated|tested))\b",
    re.IGNORECASE,
)
MIN_REFERENCE_VALUES = 10  # with fewer other values, a single digit is never an outlier


def _list_numeric_codes(codes: MissingCodes) -> list[float]:
    return [value for value in map(normalize_label, codes) if isinstance(value, float)]


def mask_coded_text(column: SourceColumn, codes: MissingCodes) -> SourceColumn:
    """Set to null the cells that hold a non-numeric code, such as "refused", or a labelled code.

    A labelled value can be declared by its label or by its code.
    """
    text_codes = {
        normalize_text(str(code)) for code in codes if not isinstance(normalize_label(code), float)
    }
    numeric_codes = _list_numeric_codes(codes)
    labelled_codes = [
        code
        for code, label in column.labels.items()
        if text_codes & {normalize_text(label), normalize_text(code)}
        or normalize_label(code) in numeric_codes
    ]
    if labelled_codes:
        is_code = pc.is_in(column.to_text(), pa.array(labelled_codes))
        column = replace(column, values=pc.if_else(is_code, None, column.values))
    if not text_codes or not pa.types.is_string(column.values.type):
        return column
    distinct_texts = pc.unique(column.to_text()).to_pylist()
    spellings = [text for text in distinct_texts if normalize_text(text) in text_codes]
    is_code = pc.is_in(column.values, pa.array(spellings, pa.string()))
    return replace(column, values=pc.if_else(is_code, None, column.values))


def mask_coded_numbers(numbers: FloatArray, codes: MissingCodes) -> FloatArray:
    """Replace the numeric `codes` in `numbers` with NaN."""
    if not codes:
        return numbers
    return np.where(np.isin(numbers, _list_numeric_codes(codes)), np.nan, numbers)


def mask_coded_levels(column: Categorical, codes: MissingCodes) -> Categorical:
    """Remove the levels that are numeric `codes`, so that their rows are missing."""
    numeric_codes = _list_numeric_codes(codes)
    if not numeric_codes:
        return column
    values = map(normalize_label, column.names)
    return column.reorder_levels(
        [index for index, value in enumerate(values) if value not in numeric_codes]
    )


def _is_customary_code(value: float) -> bool:
    return CUSTOMARY_CODE.fullmatch(f"{value:.15g}") is not None


def _is_outlier(code: float, count: int, other_values: FloatArray) -> bool:
    """Return whether `code`, which occurs `count` times, lies far outside `other_values`.

    The longer and more regular a column's tail, the further out a code has to lie.
    """
    low, high = other_values.min(), other_values.max()
    distance, value_range = max(code - high, low - code), high - low
    is_single_digit = abs(code) < 10
    if is_single_digit and (len(other_values) < MIN_REFERENCE_VALUES or not value_range):
        return False
    # Among mostly fractional values, an integer is itself unusual.
    is_continuous = np.mean(other_values != np.floor(other_values)) > 0.5
    if code < 0 <= low and (
        code < -1 or (is_continuous and len(np.unique(other_values)) >= MIN_REFERENCE_VALUES)
    ):
        return bool(is_continuous or count > 1 or distance > value_range / 2)
    if count > 1 or is_continuous:
        factor = 3 if is_single_digit else 1 if count > 1 else 2
    else:
        first_quartile, third_quartile = np.quantile(other_values, [0.25, 0.75])
        factor = 3 if value_range <= 6 * (third_quartile - first_quartile) else 20
    return bool(distance >= factor * value_range > 0)


def _find_outlying_codes(numbers: FloatArray) -> list[float]:
    """Remove customary codes from both extremes, and return those far from what remains."""
    is_missing = np.isnan(numbers)
    remaining = numbers[~is_missing] if is_missing.any() else numbers
    code_counts: dict[float, int] = {}
    outliers: list[float] = []
    while len(remaining):
        extremes = [float(remaining.min()), float(remaining.max())]
        candidates = list(filter(_is_customary_code, extremes))
        if not candidates:
            break
        extreme = max(candidates, key=abs)
        code_counts[extreme] = int(np.count_nonzero(remaining == extreme))
        remaining = remaining[remaining != extreme]
        if len(remaining):
            outliers += [
                code
                for code, count in code_counts.items()
                if code not in outliers and _is_outlier(code, count, remaining)
            ]
    return outliers


def _find_labelled_codes(numbers: FloatArray, labels: dict[float, str]) -> list[float]:
    """Return the labelled values among `numbers` that are not points of the column's scale.

    The scale is the range of the unlabelled values, and one step beyond it at each end for an
    anchor such as 10 "Worst pain". A negative anchor needs its positive counterpart. If every value
    has a label, the scale is that of the values that are neither negative nor customary codes.
    """
    values = np.unique(numbers[~np.isnan(numbers)])
    is_labelled = np.isin(values, list(labels))
    scale = values[~is_labelled]
    if not len(scale):
        scale = np.array(
            [value for value in values if value >= 0 and not _is_customary_code(value)]
        )
    if not len(scale):
        return []
    step = np.diff(scale).max(initial=1)

    def is_on_scale(value: float) -> bool:
        if value < 0 <= scale[0]:
            return bool(values[0] == -values[-1])
        return bool(scale[0] - step <= value <= scale[-1] + step)

    return [
        value
        for value in values[is_labelled].tolist()
        if NONRESPONSE_LABEL.search(labels[value]) or not is_on_scale(value)
    ]


def describe_suspect_numbers(
    column: SourceColumn, numbers: FloatArray, *, checks_labels: bool = True
) -> Iterator[str]:
    """Yield a line for each value of a numeric column that looks like a missing code."""
    causes = dict.fromkeys(
        _find_outlying_codes(numbers), "lies far outside the column's other values"
    )
    labels = {
        value: label
        for code, label in column.labels.items()
        if isinstance(value := normalize_label(code), float)
    }
    for value in _find_labelled_codes(numbers, labels) if labels and checks_labels else ():
        causes[value] = f"has the value label {quote_value(labels[value])}"
    for value, cause in causes.items():
        rows = np.flatnonzero(numbers == value)
        yield str(column.build_error(rows, f"{cause}, like a code for missing", ""))


def describe_suspect_labels(
    column: SourceColumn, labels: Categorical, positive_labels: Sequence[str | None]
) -> Iterator[str]:
    """Yield a line for each likely missing code, which `one_vs_rest` would count as negative."""
    codes_by_label = {label: code for code, label in column.labels.items()}
    values = [normalize_label(codes_by_label.get(name, name)) for name in labels.names]
    positive_values = [normalize_label(label) for label in positive_labels]
    numbers = [value if isinstance(value, float) else np.nan for value in values]
    outliers = _find_outlying_codes(np.array([*numbers, np.nan])[labels.codes])
    is_mostly_text = sum(isinstance(value, str) for value in values) > len(values) / 2
    for index, (name, value) in enumerate(zip(labels.names, values, strict=True)):
        is_code_in_text = is_mostly_text and isinstance(value, float) and _is_customary_code(value)
        is_suspect = value is None or value in outliers or is_code_in_text
        if is_suspect and normalize_label(name) not in positive_values:
            location = column.describe_location(int(np.argmax(labels.codes == index)))
            yield (
                f"{location}: {quote_value(name)} looks like a code for missing, and would count "
                "as negative.\n"
            )


def reject_suspect_codes(descriptions: Iterable[str]) -> None:
    """Raise InputError if there is any description of a likely missing code."""
    if message := "".join(dict.fromkeys(descriptions)):
        raise InputError(
            f"{message}List the codes that mean missing, as in `missing_codes: [999, -99]`, "
            "or set `missing_codes: []` if these values are real."
        )
