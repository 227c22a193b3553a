"""Derive a fold column from the names of files, or from a column that also holds the repeat."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.config.datasets import Columns
from prledger.config.placeholders import DERIVED_FOLD_COLUMN
from prledger.errors import InputError, quote_value
from prledger.io.formats.header import build_missing_column_error
from prledger.io.table import SourceColumn, SourceTable

FOLD_PATTERN = r"(?i)(?P<part>fold[ _]?\d+)"
REPEAT_PATTERN = r"(?i)(?P<part>rep(?:eat)?[ _]?\d+)"


def _concatenate_values(columns: list[SourceColumn]) -> pa.ChunkedArray:
    """Concatenate one column of several files, as text if their types differ."""
    first, *others = columns
    for other in others:
        if other.labels != first.labels:
            raise InputError(
                f"{other.describe_location()} has other value labels than in {first.table.name}.\n"
                "Save every fold with the same labels."
            )
    has_one_type = all(other.values.type == first.values.type for other in others)
    arrays = [column.values if has_one_type else column.to_text() for column in columns]
    return pa.chunked_array([chunk for array in arrays for chunk in array.chunks])


def _concatenate_numeric_cells(tables: list[SourceTable], name: str) -> pa.ChunkedArray:
    cell_type = next(
        table.numeric_cells[name].type for table in tables if name in table.numeric_cells
    )
    chunks = []
    for table in tables:
        nulls = pa.chunked_array([pa.nulls(len(table.columns[name]), cell_type)])
        chunks += table.numeric_cells.get(name, nulls).chunks
    return pa.chunked_array(chunks)


def concatenate_folds(name: str, tables_by_fold: Mapping[str, SourceTable]) -> SourceTable:
    """Return the rows of all files as one table `name`, with each row's fold as a column."""
    tables = list(tables_by_fold.values())
    first = tables[0]
    columns = {}
    for column_name in dict.fromkeys(key for table in tables for key in table.columns):
        for table in tables:
            if column_name not in table.columns:
                raise build_missing_column_error(column_name, table.header, table.name)
        columns[column_name] = _concatenate_values(
            [table.get_column(column_name) for table in tables]
        )
    if not columns:
        return first
    sizes = [len(next(iter(table.columns.values()))) for table in tables]
    starts = np.cumsum([0, *sizes])
    table_indices = np.repeat(np.arange(len(tables), dtype=np.int32), sizes)
    columns[DERIVED_FOLD_COLUMN] = pa.chunked_array(
        [pa.array(list(tables_by_fold)).take(table_indices)]
    )

    def get_line_number(row_index: int) -> int:
        table_index = table_indices[row_index]
        return tables[table_index].get_line_number(int(row_index - starts[table_index]))

    other_headings = {heading for table in tables for heading in table.header} - set(first.header)
    return replace(
        first,
        name=name,
        header=[*first.header, *sorted(other_headings)],
        columns=columns,
        get_line_number=get_line_number,
        get_file_name=lambda row_index: tables[table_indices[row_index]].name,
        notes=tuple(note for table in tables for note in table.notes),
        numeric_cells={
            column_name: _concatenate_numeric_cells(tables, column_name)
            for column_name in columns
            if any(column_name in table.numeric_cells for table in tables)
        },
        has_decimal_commas=lambda: any(table.has_decimal_commas() for table in tables),
    )


def _extract_part(values: pa.Array, pattern: str) -> pa.Array:
    """Return the match of `pattern` in each of `values`, or null."""
    return pc.struct_field(pc.extract_regex(values, pattern), "part")


def split_resample_column(columns: Columns, table: SourceTable) -> SourceTable:
    """Split values such as caret's "Fold1.Rep2", if one column is both the fold and the repeat."""
    name = columns.fold
    if name is None or name != columns.repeat or name not in table.columns:
        return table
    column = table.get_column(name)
    encoded = pc.dictionary_encode(column.to_text()).combine_chunks()
    folds, repeats = (
        _extract_part(encoded.dictionary, pattern).take(encoded.indices)
        for pattern in (FOLD_PATTERN, REPEAT_PATTERN)
    )
    if folds.null_count or repeats.null_count:
        raise column.build_error(
            pc.indices_nonzero(pc.or_(folds.is_null(), repeats.is_null())).to_numpy(),
            'does not name a fold and a repeat, as "Fold1.Rep2" does',
            "Name this column as only one of `columns.fold` and `columns.repeat`.",
        )
    parts = {name: pa.chunked_array([repeats]), DERIVED_FOLD_COLUMN: pa.chunked_array([folds])}
    return replace(table, columns=table.columns | parts)


def has_several_resample_repeats(values: pa.Array) -> bool:
    """Return whether all `values` are like "Fold1.Rep2", and they name more than one repeat."""
    repeats = _extract_part(values, REPEAT_PATTERN)
    if repeats.null_count or _extract_part(values, FOLD_PATTERN).null_count:
        return False
    return len(repeats.unique()) > 1


def reject_unsplit_resample_column(columns: Columns, table: SourceTable) -> None:
    """Raise InputError if a column like "Fold1.Rep2" is only the fold, or only the repeat."""
    if bool(columns.fold) == bool(columns.repeat):
        return
    name = columns.fold or columns.repeat
    if name not in table.columns or name in columns.pooled:
        return
    column = table.get_column(name)
    if pa.types.is_string(column.values.type) and has_several_resample_repeats(
        column.values.unique().drop_null()
    ):
        raise InputError(
            f"{column.describe_location()}: its values name a fold and a repeat, and each repeat "
            f"lists the same subjects again.\nSet both `columns.fold` and `columns.repeat` to "
            f"{quote_value(name)}, and `columns.id` to the subject, which caret calls rowIndex."
        )
