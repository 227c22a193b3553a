"""Guess which columns identify subjects, and which list them again by model, task or repeat."""

from dataclasses import replace

import numpy as np

from prledger.config.placeholders import PLACEHOLDER
from prledger.config.settings import MAX_MODELS
from prledger.data.categories import Categorical
from prledger.data.pooling import ROLES, matches_name_pattern
from prledger.data.structure import Finding, inspect_column, inspect_columns
from prledger.io.table import SourceTable
from prledger.scaffold.columns import (
    ID_WORDS,
    OUTCOME_WORDS,
    ROLE_WORDS,
    SCORE_WORDS,
    is_continuous,
)
from prledger.scaffold.options import UNKNOWN_VALUE, InitOptions
from prledger.scaffold.patterns import match_pattern
from prledger.scaffold.resampling import (
    find_subject_column,
    is_resampling_column,
    propose_imputation,
    propose_resampling,
)
from prledger.scaffold.survey import CategoricalTable, Survey, is_determined_by

MAX_FACTOR_LEVELS = 1000
MAX_ID_COLUMNS = 4


def _is_crossed(factor: Categorical, subjects: Categorical) -> bool:
    """Return whether most subjects recur, equally often, under several levels of `factor`."""
    shape = len(subjects.names) + 1, len(factor.names) + 1  # the last index is for missing values
    if shape[0] <= max(10, shape[1]) or shape[0] * shape[1] > 4 * len(factor.codes):
        return False
    counts = np.zeros(shape, dtype=np.int64)
    np.add.at(counts, (subjects.codes, factor.codes), 1)
    median_counts = np.median(counts[:-1], axis=0)
    common_counts = counts[:-1, median_counts > 0]
    if common_counts.shape[1] < 2:
        return False
    is_typical = (counts[:-1] == median_counts).all(axis=1)
    # Under bootstrap resampling, each subject has its own count, which all levels share.
    is_balanced = (common_counts == counts[:-1].max(axis=1, keepdims=True)).all(axis=1)
    return bool(is_typical.mean() > 0.7 or is_balanced.all())


def _has_unique_rows(keys: list[Categorical]) -> bool:
    """Return whether no two rows have the same combination of `keys`."""
    return len(np.unique([key.codes for key in keys], axis=1).T) == len(keys[0].codes)


def _find_assigned_columns(options: InitOptions, survey: Survey) -> set[str]:
    """Return the columns that `options` uses. A bare placeholder fits any name, so is ignored."""
    names = {
        name
        for pattern in options.referenced_columns
        if not PLACEHOLDER.fullmatch(pattern)
        for name in match_pattern(pattern, survey.columns)
    }
    if options.outcome == "{task}":
        names.update(survey.list_role_values(options, "task"))
    return names


def _get_role_keys(options: InitOptions, table: CategoricalTable) -> list[Categorical]:
    """Return the columns that already separate the rows: the roles and those of --where."""
    names = [*options.role_columns.values(), *options.conditions]
    return [table[name] for name in names if name in table]


def _infer_role_from_name(name: str) -> str | None:
    """Return the role that a column's name suggests, unless it also suggests a score or outcome."""
    if matches_name_pattern(name, f"{SCORE_WORDS}|{OUTCOME_WORDS}"):
        return None
    role = next((role for role, words in ROLES.items() if matches_name_pattern(name, words)), None)
    return role or (name.lower() if name.lower() in ROLES else None)


def _infer_role_from_subjects(
    options: InitOptions, table: CategoricalTable, factor: Categorical
) -> str | None:
    """Return a role for `factor` if a column of ids shows that its levels share their subjects."""
    outcome = table.get(options.outcome or "")
    subject_columns = (
        column
        for name, column in sorted(table.items(), key=lambda item: -len(item[1].names))
        if not is_continuous(column)
        and name not in (*options.cluster, options.outcome)
        and not matches_name_pattern(name, ROLE_WORDS)
        and not is_resampling_column(name, column)
        and _is_crossed(factor, column)
        # The strata of a balanced design are crossed with its factors too, but are not subjects.
        and (
            matches_name_pattern(name, ID_WORDS)
            or (outcome and is_determined_by(outcome, [column]))
            or _has_unique_rows([column, factor, *_get_role_keys(options, table)])
        )
    )
    subjects = next(subject_columns, None)
    if subjects is None:
        return None
    role = _choose_list_role(table, factor)
    if role == "model" and not options.task and outcome:
        return role if is_determined_by(outcome, [subjects]) else "task"
    return role


def _choose_list_role(table: CategoricalTable, factor: Categorical) -> str:
    """Return "repeat" for numbered levels, unless they are a resampling's tuning parameter."""
    is_resampled = any(
        is_resampling_column(name, column)
        or name == "rowIndex"  # caret's leave-one-out has no other
        for name, column in table.items()
    )
    return "repeat" if all(map(str.isdigit, factor.names)) and not is_resampled else "model"


def _add_condition(options: InitOptions, column_name: str, value: str) -> InitOptions:
    return replace(options, where=[*options.where, f"{column_name}={value}"])


def _assign_role(
    options: InitOptions, role: str, table: CategoricalTable, column_name: str
) -> InitOptions:
    """Give the column `role`, or keep its first level if the role is taken or cannot hold it."""
    levels = table[column_name].names
    if role in options.role_columns or (role == "model" and len(levels) > MAX_MODELS):
        return _add_condition(options, column_name, levels[0])
    columns = options.role_columns | {role: column_name}
    return replace(
        options, model=columns.get("model"), task=columns.get("task"), repeat=columns.get("repeat")
    )


def _list_factors(options: InitOptions, survey: Survey, table: CategoricalTable) -> list[str]:
    """List the unused columns with few levels, the finest first, and text before numbers.

    One column that identifies a combination of tuning parameters thus precedes the parameters.
    """
    assigned_names = _find_assigned_columns(options, survey)
    names = [
        name
        for name, column in table.items()
        if name not in assigned_names
        and 1 < len(column.names) <= min(MAX_FACTOR_LEVELS, len(column.codes) / 2)
    ]
    return sorted(
        names, key=lambda name: (-len(table[name].names), table[name].names[0][:1].isdigit())
    )


def _inspect_unused_columns(
    options: InitOptions, survey: Survey, table: CategoricalTable, source: SourceTable
) -> list[Finding]:
    """Apply the loader's structural tests to the columns that no option names."""
    outcome = table.get(options.outcome or "")
    if outcome is None:
        return []
    assigned_names = _find_assigned_columns(options, survey)
    blocks = None
    if keys := _get_role_keys(options, table):
        blocks = np.unique([key.codes for key in keys], axis=1, return_inverse=True)[1].ravel()
    findings = inspect_columns(
        source,
        [name for name in table if name not in assigned_names],
        outcome.codes,
        blocks,
        has_ids=bool(options.id),
        has_clusters=bool(options.cluster),
    )
    return [finding for finding in findings if finding.kind != "training_rows"]


def _resolve_finding(
    options: InitOptions, table: CategoricalTable, finding: Finding
) -> InitOptions:
    """Return `options` with the option that declares the column of `finding`."""
    if finding.kind == "repeated_list":
        role = _choose_list_role(table, table[finding.column])
        return _assign_role(options, role, table, finding.column)
    return replace(options, cluster=[finding.column])


def propose_held_out_rows(options: InitOptions, survey: Survey) -> InitOptions:
    """Add a --where condition for each unused column that marks training rows."""
    for table, source in survey.list_tables():
        assigned_names = _find_assigned_columns(options, survey)
        names = [name for name in table if name not in assigned_names]
        for finding in (finding for name in names for finding in inspect_column(source, name, [])):
            values = finding.held_out_values
            values = [value for value in values if "test" in value.lower()] or values
            value = values[0] if len(values) == 1 else UNKNOWN_VALUE
            options = _add_condition(options, finding.column, value)
    return options


def propose_roles(
    options: InitOptions, survey: Survey, table: CategoricalTable, source: SourceTable
) -> InitOptions:
    """Give a role or a --where condition to each column whose levels should not be pooled."""
    options = propose_imputation(options, table)
    for name in table:
        role = None if is_continuous(table[name]) else _infer_role_from_name(name)
        if (
            role
            and name in _list_factors(options, survey, table)
            and not is_determined_by(table[name], _get_role_keys(options, table))
        ):
            options = _assign_role(options, role, table, name)
    options = propose_resampling(options, table)
    for name in _list_factors(options, survey, table):
        if not is_determined_by(table[name], _get_role_keys(options, table)) and (
            role := _infer_role_from_subjects(options, table, table[name])
        ):
            options = _assign_role(options, role, table, name)
    # Each declaration can explain the other findings, so the tests run again after it.
    while findings := _inspect_unused_columns(options, survey, table, source):
        finding = min(findings, key=lambda finding: finding.kind == "recurring_subjects")
        options = _resolve_finding(options, table, finding)
    return options


def find_id_columns(options: InitOptions, survey: Survey, *, are_required: bool) -> list[str]:
    """List columns that all files have and that, with the role columns, make each row unique.

    Unless ids `are_required`, a column must be named like one.
    """
    first_table, *other_tables = (table for table, _ in survey.list_tables())
    assigned_names = _find_assigned_columns(options, survey) - set(options.cluster)
    candidates = [
        name
        for name, column in first_table.items()
        if all(name in table for table in other_tables)
        and name not in assigned_names
        and not is_continuous(column)
        and len(column.names) > 2
        and (are_required or matches_name_pattern(name, ID_WORDS))
    ]
    subject_name = find_subject_column(options, first_table)
    candidates.sort(
        key=lambda name: (
            name != subject_name,
            not matches_name_pattern(name, ID_WORDS),
            -len(first_table[name].names),
        )
    )
    keys = _get_role_keys(options, first_table)
    for column_count, name in enumerate(candidates[:MAX_ID_COLUMNS], 1):
        keys.append(first_table[name])
        if _has_unique_rows(keys):
            return candidates[:column_count]
    return []
