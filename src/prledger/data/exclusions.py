"""Account for the rows that `where` excludes: count them by value, and apply `missing`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from prledger.config.project import Config
from prledger.config.validation import normalize_column_key
from prledger.data.categories import Categorical, normalize_level, parse_categorical
from prledger.data.level_names import get_value_label
from prledger.data.source_files import SourceFile
from prledger.errors import quote_value
from prledger.io.table import SourceColumn, SourceTable
from prledger.metrics.arrays import BoolArray

MAX_LISTED_VALUES = 10  # a column with more may identify subjects
MAX_NOTES = 10

Conditions = Mapping[str, Sequence[str]]


def iter_failed_conditions(
    config: Config, excluded_table: SourceTable, conditions: Conditions
) -> Iterator[tuple[SourceColumn, Categorical, BoolArray]]:
    """Yield each `where` column of the excluded rows, its levels, and the rows that fail it."""
    for name, values in conditions.items():
        if name not in excluded_table.columns:
            continue
        column = excluded_table.get_column(name)
        levels = parse_categorical(column, config.letter_case)
        requested_keys = {
            normalize_level(get_value_label(column, value), config.letter_case) for value in values
        }
        keys = [normalize_level(level, config.letter_case) for level in [*levels.names, ""]]
        yield column, levels, np.array([key not in requested_keys for key in keys])[levels.codes]


def _describe_exclusion(
    config: Config, column: SourceColumn, levels: Categorical, has_failed: BoolArray
) -> str:
    """Return a note on the rows that one condition excludes. It never quotes an id or cluster."""
    counts = np.bincount(levels.codes[has_failed] + 1)
    total = int(counts.sum())
    note = f"{column.describe_location()}: `where` excludes {total:,} row{'s' if total > 1 else ''}"
    private_keys = set(map(normalize_column_key, [*config.columns.ids, *config.columns.clusters]))
    is_distinct = counts.max() == 1
    is_private = normalize_column_key(column.name) in private_keys or is_distinct
    if is_private or np.count_nonzero(counts) > MAX_LISTED_VALUES:
        return f"{note}."
    names = ["no value", *map(quote_value, levels.names)]
    parts = [
        f"{counts[code]:,} with {names[code]}"
        for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    ]
    return f"{note}: {', '.join(parts)}."


def _count_by_group(
    config: Config, file: SourceFile, table: SourceTable
) -> Counter[tuple[str, ...]]:
    """Count the rows of `table`, a part of `file`, by task, model and repeat."""
    row_count = len(next(iter(table.columns.values())))
    keys = []
    for axis in ("task", "model", "repeat"):
        name = config.columns.axes.get(axis, "")
        if name not in table.columns:
            keys.append([normalize_level(file.location.levels.get(axis, ""))] * row_count)
            continue
        levels = parse_categorical(table.get_column(name))
        keys.append(np.array([*map(normalize_level, levels.names), ""])[levels.codes].tolist())
    return Counter(zip(*keys, [str(file.location.is_labels)] * row_count, strict=True))


def _count_subjects(config: Config, group_counts: Counter[tuple[str, ...]]) -> int:
    """Count each subject once per task, however many models and repeats list it."""
    task_counts = Counter[str]()
    for (task, *_), count in group_counts.items():
        task_counts[task] = max(task_counts[task], count)
    shared_count = task_counts.pop("", 0)  # of rows that apply to every task
    if not config.tasks:
        return shared_count
    task_total = sum(max(count, shared_count) for count in task_counts.values())
    return task_total + shared_count * max(len(config.tasks) - len(task_counts), 0)


def count_exclusions(
    config: Config, files: list[SourceFile], conditions: Conditions
) -> tuple[list[str], int]:
    """Return notes on the rows that `where` excluded, and the number of incomplete ones.

    A row is incomplete if it lacks a value in a column of `conditions`, and no value excludes it.

    Raises
    ------
    InputError
        If a row is incomplete, unless `missing` is "drop".
    """
    notes, group_counts = [], Counter[tuple[str, ...]]()
    for file in files:
        if file.excluded_table is None:
            continue
        failures = list(iter_failed_conditions(config, file.excluded_table, conditions))
        has_other_value = np.logical_or.reduce(
            [has_failed & (levels.codes >= 0) for _, levels, has_failed in failures]
        )
        is_incomplete = np.zeros_like(has_other_value)
        for column, levels, has_failed in failures:
            is_missing = has_failed & ~has_other_value
            if is_missing.any() and config.missing != "drop":
                raise column.build_error(
                    np.flatnonzero(is_missing),
                    "is a missing value, so `where` can neither keep nor exclude its row",
                    "Fill it in, set `missing: drop` to exclude such rows and report the count, "
                    'or add "" to the values in `where` to keep them.',
                )
            is_incomplete |= is_missing
            if has_failed.any():
                notes.append(_describe_exclusion(config, column, levels, has_failed))
        if is_incomplete.any():
            incomplete_table = file.excluded_table.take_rows(np.flatnonzero(is_incomplete))
            group_counts += _count_by_group(config, file, incomplete_table)
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"`where` excludes rows in {len(notes) - MAX_NOTES} more columns."]
    return notes, _count_subjects(config, group_counts)
