"""Stack the parsed blocks into one column per field, with a row per task, repeat and subject."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prledger.data.blocks import SubjectIndex, compute_union
from prledger.data.categories import Categorical
from prledger.data.fields import Field
from prledger.data.membership import (
    RowGroup,
    Supplier,
    list_supplied_subjects,
    order_references_first,
)
from prledger.data.parsing import ColumnParser, FieldValues, find_missing_values
from prledger.errors import quote_value
from prledger.metrics.arrays import BoolArray, IntArray


@dataclass(frozen=True, eq=False)
class StackedColumns:
    """The values of every field before incomplete rows are dropped, and where they came from."""

    source_name: str
    values: dict[Field, FieldValues]
    groups: list[RowGroup]
    index: SubjectIndex
    parser: ColumnParser

    @cached_property
    def subjects(self) -> IntArray:
        """Each row's subject."""
        return _concatenate_parts([group.subjects for group in self.groups])

    def build_axis(self, axis: str) -> Categorical | None:
        """Return each row's task or repeat, or None if the data set does not declare `axis`."""
        if axis not in self.groups[0].levels:
            return None
        group_names = [group.levels[axis] for group in self.groups]
        group_codes = np.arange(len(group_names), dtype=np.int32)
        by_group = Categorical(group_codes, group_names).rename_levels(group_names)
        sizes = [len(group.subjects) for group in self.groups]
        return Categorical(np.repeat(by_group.codes, sizes), by_group.names)

    def select_levels(self, field: Field, rows: IntArray | slice) -> Categorical:
        """Return a categorical field in `rows`, with only the levels that they use."""
        return Categorical(self.values[field], self.parser.level_names[field]).take_rows(rows)

    def count_subjects(self, mask: BoolArray | None = None) -> int:
        """Count the subjects that have a row in `mask`, once in each task."""
        subjects_by_task: dict[str | None, list[IntArray]] = {}
        for group in self.groups:
            subjects = group.subjects if mask is None else group.subjects[mask[group.rows]]
            subjects_by_task.setdefault(group.levels.get("task"), []).append(subjects)
        return sum(len(compute_union(subjects)) for subjects in subjects_by_task.values())

    def describe_missing_values(self, field: Field, mask: BoolArray, cause: str) -> str:
        """Return a line that locates the first of the rows in `mask`, which lack `field`."""
        group = next(group for group in self.groups if mask[group.rows].any())
        subjects = group.subjects[mask[group.rows]]
        for block, binding in group.suppliers[field]:
            if (block.subjects == subjects[0]).any():
                rows = np.sort(block.rows[np.isin(block.subjects, subjects)])
                column = block.file.table.get_column(binding.column_name)
                return str(column.build_error(rows, cause, ""))
        subject, ids = int(subjects[0]), self.index.ids
        subject_name = subject if ids is None else quote_value(ids[subject].as_py())
        block, binding = group.suppliers[field][0]
        return (
            f"{block} has no row for the id {subject_name}, so "
            f"{quote_value(binding.column_name)} is missing.\n"
        )


def _concatenate_parts(parts: list[FieldValues]) -> FieldValues:
    """Concatenate arrays, without copying a single one."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _merge_values(
    parser: ColumnParser, supplier: Supplier, previous: FieldValues, first_supplier: Supplier
) -> FieldValues:
    """Merge the supplier's values with `previous` ones. Where both are present they must agree."""
    values = parser.select_values(supplier)
    if np.array_equal(previous, values):
        return values
    is_missing = find_missing_values(values)
    differs = (previous != values) & ~is_missing & ~find_missing_values(previous)
    if differs.any():
        raise parser.get_source_column(supplier).build_error(
            np.sort(supplier.block.rows[differs]),
            f"differs from the same subject's value in {first_supplier.block}",
            "Joined rows must agree. Check that ids, or positions, mean the same in both.",
        )
    return np.where(is_missing, previous, values)


def _gather_group(
    parser: ColumnParser, group: RowGroup, positions: IntArray
) -> dict[Field, FieldValues]:
    """Return each field's values in the rows of `group`. `positions` is scratch, by subject."""
    has_positions, columns = False, {}
    for field, (first, *others) in group.suppliers.items():
        first_values = parser.select_values(first)
        if not others and first.block.subjects is group.subjects:
            columns[field] = first_values
            continue
        if not has_positions:
            positions[group.subjects] = np.arange(len(group.subjects))
            has_positions = True
        missing_value = np.nan if parser.is_numeric(field) else -1
        values = np.full(len(group.subjects), missing_value, first_values.dtype)
        values[positions[first.block.subjects]] = first_values
        for supplier in others:
            rows = positions[supplier.block.subjects]
            values[rows] = _merge_values(parser, supplier, values[rows], first)
        columns[field] = values
    return columns


def _fill_skipped_subjects(
    group: RowGroup, columns: dict[Field, FieldValues], donors: list[dict[Field, FieldValues]]
) -> None:
    """Give the subjects that a repeat skipped the first value that `donors` have, except scores."""
    is_skipped = np.isin(group.subjects, list_supplied_subjects(group.suppliers), invert=True)
    if not is_skipped.any():
        return
    for field in columns:
        if field.role == "score":
            continue
        for donor in donors:
            is_unfilled = is_skipped & find_missing_values(columns[field])
            columns[field] = np.where(is_unfilled, donor[field], columns[field])


def stack_columns(
    source_name: str,
    fields: list[Field],
    groups: list[RowGroup],
    index: SubjectIndex,
    parser: ColumnParser,
) -> StackedColumns:
    """Parse the suppliers of `groups`, and stack their values. A single block is not copied."""
    order = order_references_first(groups)
    parser.parse_columns(
        supplier
        for group_index in order
        for suppliers in groups[group_index].suppliers.values()
        for supplier in suppliers
    )
    positions = np.empty(index.subject_count, np.int64)
    group_columns = {
        group_index: _gather_group(parser, groups[group_index], positions) for group_index in order
    }
    dependants = defaultdict(list)
    for group_index, group in enumerate(groups):
        if group.reference_index != group_index:
            dependants[group.reference_index].append(group_index)
    for reference_index, group_indices in dependants.items():
        reference = group_columns[reference_index]
        donors = [group_columns[group_index] for group_index in group_indices]
        _fill_skipped_subjects(groups[reference_index], reference, donors)
        for group_index in group_indices:
            _fill_skipped_subjects(groups[group_index], group_columns[group_index], [reference])
    parts = [group_columns[group_index] for group_index in range(len(groups))]
    for group, part in zip(groups, parts, strict=True):
        for field in fields:
            if field not in part:  # a model that has no scores in this task and repeat
                part[field] = np.full(len(group.subjects), np.nan)
    values = {field: _concatenate_parts([part.pop(field) for part in parts]) for field in fields}
    return StackedColumns(source_name, values, groups, index, parser)
