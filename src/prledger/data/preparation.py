"""The last step of loading, which files and arrays share: level order, horizon and validation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prledger.data.categories import MISSING_LEVEL, Categorical, validate_level_count
from prledger.data.design import apply_horizon, require_dispersed_weights, require_weighted_classes
from prledger.data.table import REPEAT, TASK, PredictionTable
from prledger.errors import InputError
from prledger.metrics.arrays import IntArray
from prledger.migrations.conventions import CURRENT_CONVENTIONS, PublicationConventions


@dataclass(frozen=True)
class SourceDescription:
    """How error messages refer to the parts of a table's source.

    Attributes
    ----------
    name
        The location of an error that concerns the whole table.
    key_locations
        The location of each key of the table. The default is the key's name.
    weight_setting
        The setting or parameter that supplies the weights.
    describe_subject
        Returns the location and name of a row's subject. None if the source does not identify
        subjects, which are then not checked for consistency.
    subject_remedy
        The advice for a subject whose rows disagree.
    is_imputed
        The repeats are imputations, in which a subject's outcome, weight and time may differ.
    """

    name: str
    key_locations: Mapping[str, str]
    weight_setting: str
    describe_subject: Callable[[int], str] | None
    subject_remedy: str
    is_imputed: bool = False


def _order_levels(name: str, key: Categorical, source: SourceDescription) -> Categorical:
    """Sort the levels of any key but the task, and give missing values a last level."""
    validate_level_count(key, source.key_locations.get(name, name))
    if name == TASK:
        return key
    key = key.sort_levels()
    if key.codes.min() >= 0:
        return key
    codes = np.where(key.codes < 0, len(key.names), key.codes)
    return Categorical(codes, [*key.names, MISSING_LEVEL])


def _find_inconsistent_rows(owners: IntArray, values: NDArray[Any]) -> IntArray:
    """Return the rows whose value differs from that of the last row with the same owner code."""
    last_values = np.empty(owners.max() + 1, values.dtype)
    last_values[owners] = values
    return np.flatnonzero(last_values[owners] != values)


def _validate_subjects(table: PredictionTable, source: SourceDescription) -> None:
    """Require each subject to have one cluster, and one outcome, weight and time in each task."""
    if source.describe_subject is None:
        return
    design, task_count = table.design, len(table.task_names)
    checks: list[tuple[str, IntArray, NDArray[Any] | None]] = []
    if len(table.repeat_names) > 1 and not source.is_imputed:
        pairs = table.subject_index.astype(np.int64) * task_count + table.keys[TASK].codes
        task_subjects = np.unique(pairs, return_inverse=True)[1]
        checks += [
            ("outcomes in different repeats", task_subjects, table.outcome),
            ("weights in different repeats", task_subjects, design.weight),
            ("outcomes in different repeats", task_subjects, design.competing),
            ("times in different repeats", task_subjects, design.time),
        ]
    if task_count * len(table.keys[REPEAT].names) > 1:
        checks.append(
            ("clusters in different tasks or repeats", table.subject_index, design.cluster)
        )
    for description, owners, values in checks:
        if values is not None and len(rows := _find_inconsistent_rows(owners, values)):
            raise InputError(
                f"{source.describe_subject(int(rows[0]))} has different {description}.\n"
                f"{source.subject_remedy}"
            )


def prepare_table(
    table: PredictionTable,
    horizon: float | None,
    source: SourceDescription,
    conventions: PublicationConventions = CURRENT_CONVENTIONS,
) -> PredictionTable:
    """Return a table as a source supplies it, validated and ready for analysis.

    In `table`, levels are in any order, a missing subgroup has the code -1, and with follow-up
    times the outcome says whether follow-up ended in the event.
    """
    keys = {name: _order_levels(name, key, source) for name, key in table.keys.items()}
    table = apply_horizon(
        replace(table, keys=keys),
        horizon,
        source.name,
        detects_pileup=conventions.detects_horizon_pileup,
    )
    _validate_subjects(table, source)
    require_weighted_classes(table, source.name, source.weight_setting)
    if conventions.rejects_ambiguous_sources:
        require_dispersed_weights(table, horizon, source.name, source.weight_setting)
    return table
