"""Build a prediction table from the arrays that a caller passes to `evaluate`."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prledger.data.categories import Categorical
from prledger.data.imputations import require_poolable_imputations
from prledger.data.preparation import SourceDescription, prepare_table
from prledger.data.statuses import find_competing_labels, has_default_event, validate_statuses
from prledger.data.table import (
    FOLD,
    REPEAT,
    SUBGROUP_PREFIX,
    TASK,
    PredictionTable,
    SamplingDesign,
)
from prledger.errors import InputError, quote_value
from prledger.metrics.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    as_codes,
    as_nonnegative_floats,
    collect_model_scores,
    require_aligned,
)
from prledger.metrics.labels import identify_positive_labels, list_labels
from prledger.metrics.sample import validate_model_arrays


def encode_levels(values: ArrayLike, name: str) -> Categorical:
    """Return `values` as levels, in order of first appearance."""
    codes = as_codes(values, name)
    first_rows = np.unique(codes, return_index=True)[1]
    return Categorical(codes, [str(value) for value in np.asarray(values).ravel()[first_rows]])


def collect_subgroups(subgroups: Any) -> dict[str, ArrayLike]:
    """Convert one array, a mapping or a DataFrame to arrays by name."""
    if subgroups is None:
        return {}
    if isinstance(subgroups, Mapping) or hasattr(subgroups, "columns"):
        columns = {str(key): subgroups[key] for key in getattr(subgroups, "columns", subgroups)}
    else:
        columns = {str(getattr(subgroups, "name", None) or "subgroup"): subgroups}
    for name in (TASK, REPEAT, FOLD):
        if name in columns:
            raise InputError(
                f"A subgroup cannot be called {name}. Rename it, or pass it as {name}=."
            )
    return columns


def _parse_times(time: ArrayLike | None, horizon: object) -> FloatArray | None:
    """Validate `time` and `horizon`, which go together, and return the times."""
    if time is None and horizon is None:
        return None
    if time is None or not isinstance(horizon, Real) or not 0 < float(horizon) < np.inf:
        raise InputError("Pass both time= and horizon=, a positive number in the same unit.")
    return as_nonnegative_floats(time, "time")


def _classify_statuses(
    y: ArrayLike, positive: object, competing_events: object
) -> tuple[BoolArray, BoolArray] | None:
    """Validate the statuses `y`, and return the masks of events and of competing events.

    The result is None without `competing_events`, where `y` holds ordinary labels.
    """
    statuses = encode_levels(y, "y")
    positive_labels, competing = list_labels(positive), list_labels(competing_events)
    remedy = "Give all the statuses that mean censored one value in y."
    try:
        validate_statuses(statuses.names, positive_labels, competing, None, remedy)
        if not competing:
            return None
        if positive is None and has_default_event(statuses.names, competing):
            positive = 1
        is_event = np.array(
            identify_positive_labels(
                statuses.names, np.bincount(statuses.codes).tolist(), positive, one_vs_rest=True
            )
        )
    except InputError as error:
        raise InputError(f"y: {error}") from None
    is_competing = find_competing_labels(statuses.names, competing)
    if (is_event & is_competing).any():
        raise InputError("A status is in both positive= and competing_events=. Remove it from one.")
    return is_event[statuses.codes], is_competing[statuses.codes]


def _reject_duplicate_ids(table: PredictionTable) -> None:
    for rows in table.index_groups().values():
        if len(np.unique(table.subject_index[rows])) < len(rows):
            raise InputError(
                "id occurs twice within one task and repeat.\n"
                "If a subject has several rows there, pass it as cluster= instead."
            )


def _index_subjects_by_position(
    table: PredictionTable, *, has_stacked_tasks: bool, is_imputed: bool
) -> IntArray:
    """Pair rows by order: between a task's repeats, and between tasks if all have one length."""
    groups, has_clusters = table.index_groups(), table.design.cluster is not None
    tasks_share_subjects = len({len(rows) for rows in groups.values()}) == 1
    subject_index = np.empty(table.row_count, np.int64)
    first_rows: dict[str | None, IntArray] = {}
    offset = 0
    for (task, _), rows in groups.items():
        if task not in first_rows:
            offset = 0 if tasks_share_subjects else sum(map(len, first_rows.values()))
            first_rows[task] = rows
        has_same_outcomes = np.array_equal(table.outcome[rows], table.outcome[first_rows[task]])
        has_same_length = len(rows) == len(first_rows[task])
        if not (has_clusters or has_same_outcomes or (is_imputed and has_same_length)):
            raise InputError(
                "The repeats do not list the same outcomes in the same order.\n"
                "Pass id=, which says which rows are the same subject."
            )
        subject_index[rows] = offset + np.arange(len(rows))
    if len(first_rows) > 1 and not (has_clusters or has_stacked_tasks):
        assumption = (
            "the same subjects in the same order" if tasks_share_subjects else "different subjects"
        )
        warnings.warn(f"The tasks are taken to list {assumption}. Pass id= to say.", stacklevel=4)
    return subject_index


def _describe_source(
    ids: ArrayLike | None, subgroup_names: list[str], *, has_times: bool
) -> SourceDescription:
    def describe_subject(row: int) -> str:
        return f"id {quote_value(str(np.asarray(ids).ravel()[row]))}"

    return SourceDescription(
        name="time" if has_times else "sample_weight",
        key_locations={SUBGROUP_PREFIX + name: name for name in subgroup_names},
        weight_setting="sample_weight",
        describe_subject=None if ids is None else describe_subject,
        subject_remedy="Check that an id means the same subject in each.",
    )


def build_table_from_arrays(
    y: ArrayLike,
    scores: Mapping[str, ArrayLike] | ArrayLike,
    *,
    positive: object = None,
    cluster: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    time: ArrayLike | None = None,
    horizon: float | None = None,
    competing_events: object = None,
    task: ArrayLike | None = None,
    repeat: ArrayLike | None = None,
    fold: ArrayLike | None = None,
    ids: ArrayLike | None = None,
    subgroups: Mapping[str, ArrayLike] | ArrayLike | None = None,
    has_stacked_tasks: bool = False,
    is_imputed: bool = False,
) -> PredictionTable:
    """Validate the data arguments of `evaluate`, and return them as a table in the same row order.

    Tasks are in order of first appearance. Without `ids`, rows are paired by position.
    `has_stacked_tasks` states that all tasks list the same subjects, so no warning is needed.
    With `is_imputed`, `repeat` holds imputations, between which outcomes may differ.
    """
    if time is None and competing_events is not None:
        raise InputError("competing_events= needs time= and horizon=.")
    outcome, competing = y, None
    if time is not None and (masks := _classify_statuses(y, positive, competing_events)):
        (outcome, competing), positive = masks, None
        model_scores = collect_model_scores(scores, "higher")
        require_aligned(
            ("y", y),
            *((model, values) for model, (values, _) in model_scores.items()),
            ("cluster", cluster),
            ("sample_weight", sample_weight),
        )
    sample, models = validate_model_arrays(
        outcome, scores, cluster, positive, "higher", sample_weight=sample_weight
    )
    subgroup_columns = collect_subgroups(subgroups)
    key_columns = {**subgroup_columns, TASK: task, REPEAT: repeat, FOLD: fold}
    keys = {
        name: encode_levels(values, name)
        for name, values in key_columns.items()
        if values is not None
    }
    subject_index = None if ids is None else as_codes(ids, "id")
    times = _parse_times(time, horizon)
    require_aligned(("y", y), *key_columns.items(), ("id", ids))
    require_aligned(("y", y), ("time", time))
    table = PredictionTable.from_columns(
        sample.outcome,
        {key: values for key, (values, _) in models.items()},
        task=keys.get(TASK),
        repeat=keys.get(REPEAT),
        fold=keys.get(FOLD),
        subgroups={name: keys[name] for name in subgroup_columns},
        subject_index=subject_index,
        design=SamplingDesign(sample.cluster, sample.weight, times, competing),
    )
    if ids is not None:
        _reject_duplicate_ids(table)
    source = _describe_source(ids, list(subgroup_columns), has_times=times is not None)
    source = replace(source, is_imputed=is_imputed)
    table = prepare_table(table, None if horizon is None else float(horizon), source)
    if is_imputed:
        require_poolable_imputations(table, "imputation", "imputation=")
    if ids is None and table.group_keys:
        subject_index = _index_subjects_by_position(
            table, has_stacked_tasks=has_stacked_tasks, is_imputed=is_imputed
        )
        return replace(table, subject_index=subject_index)
    return table
