"""Count the subjects that the loader excludes, each under the first reason that applies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.config.project import Config
from prledger.data.categories import Categorical, join_id_parts, parse_id_text
from prledger.data.exclusions import Conditions, iter_failed_conditions
from prledger.data.fields import get_column_template
from prledger.data.level_names import apply_configured_levels
from prledger.data.parsing import find_missing_values
from prledger.data.source_files import SourceFile
from prledger.data.stacking import StackedColumns
from prledger.metrics.arrays import BoolArray, IntArray

# - where: a value that `where` does not list;
# - where_missing: no value in a column of `where`;
# - unmatched: a blank id, or one that the other file of a join lacks;
# - missing: no value in a column that the analysis needs.
Reason = Literal["where", "where_missing", "unmatched", "missing"]
EXCLUDING_ROLES = ("outcome", "score", "feature", "cluster", "fold")
AXIS_EXCLUDED = -1


@dataclass(frozen=True)
class Exclusion:
    """The number of subjects that were excluded for `reason`, in `column` if it has one."""

    reason: Reason
    column: str | None
    count: int


@dataclass(frozen=True)
class SubjectFlow:
    """The exclusions in the order that they apply, and the subgroups of the incomplete subjects."""

    exclusions: list[Exclusion]
    incomplete_subgroups: dict[str, Categorical]


def _find_first_failures(
    config: Config, file: SourceFile, conditions: Conditions, names: list[str]
) -> IntArray:
    """Return the index in `names` of the first condition that each excluded row of `file` fails.

    The index is raised by `len(names)` if only missing values exclude the row. It is
    `AXIS_EXCLUDED` for a row of an unselected model or repeat, or one that another file excludes.
    """
    assert file.excluded_table is not None
    failures = list(iter_failed_conditions(config, file.excluded_table, conditions))
    indices = np.full(len(failures[0][2]), 2 * len(names))
    for column, levels, has_failed in failures:
        index = AXIS_EXCLUDED
        if column.name in names:
            index = names.index(column.name)
        offsets = (levels.codes < 0) * (len(names) if column.name in names else 0)
        indices = np.where(has_failed, np.minimum(indices, index + offsets), indices)
    first_failures: IntArray = np.where(indices == 2 * len(names), AXIS_EXCLUDED, indices)
    return first_failures


def _number_within_blocks(config: Config, file: SourceFile, rows: IntArray) -> IntArray:
    """Return the position of each of the excluded `rows` among those of its model and repeat."""
    assert file.excluded_table is not None
    blocks = np.zeros(len(rows), np.int64)
    for name in config.columns.axes.values():
        if name in file.excluded_table.columns:
            texts = file.excluded_table.get_column(name).to_text().take(rows)
            encoded = pc.dictionary_encode(texts).combine_chunks()
            blocks = blocks * len(encoded.dictionary) + encoded.indices.to_numpy()
    order = np.argsort(blocks, kind="stable")
    positions = np.empty(len(rows), np.int64)
    positions[order] = np.arange(len(rows)) - np.searchsorted(blocks[order], blocks[order])
    return positions


def _identify_excluded_rows(
    config: Config, files: Sequence[SourceFile], file: SourceFile, rows: IntArray
) -> pa.ChunkedArray:
    """Return a subject key for each excluded row of `file`: null if its subject is retained."""
    assert file.excluded_table is not None
    positions = pa.chunked_array([_number_within_blocks(config, file, rows)])
    if not config.columns.ids or (len(files) == 1 and not file.axes):
        return positions
    table = file.excluded_table
    ids = join_id_parts([parse_id_text(table.get_column(name)) for name in config.columns.ids])
    # No id starts with a space, so a row without an id is a subject of its own.
    position_keys = pc.binary_join_element_wise("", positions.cast(pa.string()), " ")
    keys = pc.coalesce(ids.take(rows), position_keys)
    for other in files:
        if other.table.columns.keys() >= table.columns.keys():
            is_retained = pc.is_in(keys, join_id_parts(other.parse_id_parts(config)))
            keys = pc.if_else(is_retained, None, keys)
    return keys


def count_filtered_subjects(
    config: Config, files: Sequence[SourceFile], conditions: Conditions
) -> list[Exclusion]:
    """Count the subjects that `conditions` exclude. Selecting a model or repeat excludes none."""
    names = [name for name in conditions if name not in config.columns.axes.values()]
    tables = []
    for file in files:
        if file.excluded_table is not None:
            indices = _find_first_failures(config, file, conditions, names)
            rows = np.flatnonzero(indices != AXIS_EXCLUDED)
            keys = _identify_excluded_rows(config, files, file, rows)
            tables.append(pa.table({"key": keys, "index": indices[rows]}).drop_null())
    counts = np.zeros(2 * len(names), np.int64)
    if tables:
        subjects = pa.concat_tables(tables).group_by("key").aggregate([("index", "min")])
        counts = np.bincount(subjects["index_min"].to_numpy(), minlength=len(counts))
    reasons: list[Reason] = ["where", "where_missing"]
    labels = [(reason, name) for reason in reasons for name in names]
    return [Exclusion(*label, int(count)) for label, count in zip(labels, counts, strict=True)]


def _count_incomplete_subjects(
    config: Config, columns: StackedColumns, is_complete: BoolArray
) -> tuple[list[Exclusion], IntArray]:
    """Count the subjects without a complete row by their first missing column.

    Also returns one row of each such subject.
    """
    is_analysed = np.zeros(columns.index.subject_count, np.bool_)
    is_analysed[columns.subjects[is_complete]] = True
    rows = np.flatnonzero(~is_analysed[columns.subjects])
    rows = rows[np.unique(columns.subjects[rows], return_index=True)[1]]
    counts: dict[str, int] = {}
    is_unexplained = np.ones(len(rows), np.bool_)
    for field, values in columns.values.items():
        if field.role in EXCLUDING_ROLES:
            is_missing = is_unexplained & find_missing_values(values[rows])
            is_unexplained &= ~is_missing
            name = get_column_template(config, field)
            counts[name] = counts.get(name, 0) + int(is_missing.sum())
    return [Exclusion("missing", name, count) for name, count in counts.items()], rows


def build_flow(
    config: Config,
    dataset_name: str,
    columns: StackedColumns,
    is_complete: BoolArray,
    exclusions: list[Exclusion],
) -> SubjectFlow:
    """Return the flow of a data set, given the `exclusions` that precede `columns`."""
    missing_exclusions, rows = _count_incomplete_subjects(config, columns, is_complete)
    subgroups = {}
    for field, codes in columns.values.items():
        if field.role == "subgroup":
            levels = Categorical(codes[rows], columns.parser.level_names[field])
            source = columns.parser.list_source_columns(field)[0]
            subgroups[field.name], _ = apply_configured_levels(config, dataset_name, source, levels)
    if config.missing != "drop":  # then only a value in `where` can exclude a subject
        return SubjectFlow(
            [item for item in exclusions if item.reason == "where" or item.count], subgroups
        )
    return SubjectFlow(exclusions + missing_exclusions, subgroups)
