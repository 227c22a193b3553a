"""Read a Parquet file, or a directory of parts. Numbers keep their types, and nulls stay nulls."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from prledger.errors import InputError, quote_value
from prledger.io.files import list_table_parts, read_bytes
from prledger.io.formats.header import locate_columns
from prledger.io.formats.request import ReadRequest
from prledger.io.table import MAX_BYTES, SourceTable, build_text_column, validate_row_count
from prledger.io.text import is_printable

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
BINARY_TYPE_TESTS = pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary
PRESERVED_TYPE_TESTS = (
    pa.types.is_floating,
    pa.types.is_integer,
    pa.types.is_decimal,
    pa.types.is_nested,  # these two are rejected by `SourceTable.get_column`
    pa.types.is_duration,
)


@contextmanager
def _translate_arrow_errors(file_name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
        raise InputError(f"{file_name} is not a readable Parquet table ({error}).") from None


def _convert_binary_to_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Decode bytes as UTF-8 if all are printable, and otherwise format them as UUIDs or hex."""
    cells = column.to_pylist()
    values = [cell for cell in cells if cell is not None]
    if all(is_printable(value.decode(errors="surrogateescape")) for value in values):
        return column.cast(pa.string())
    if all(len(value) == 16 for value in values):
        return build_text_column([cell and str(UUID(bytes=cell)) for cell in cells])
    return build_text_column([None if cell is None else cell.hex() for cell in cells])


def _normalize_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Keep numbers as they are, and convert other scalars to the text that a CSV would have."""
    data_type = column.type
    if pa.types.is_dictionary(data_type):
        return _normalize_column(column.cast(data_type.value_type))
    if isinstance(data_type, pa.BaseExtensionType):
        chunks = [chunk.storage for chunk in column.chunks]
        return _normalize_column(pa.chunked_array(chunks, data_type.storage_type))
    if pa.types.is_boolean(data_type):
        return pc.if_else(column, "True", "False")
    if any(has_type(data_type) for has_type in BINARY_TYPE_TESTS):
        return _convert_binary_to_text(column)
    if pa.types.is_timestamp(data_type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")
    if any(has_type(data_type) for has_type in PRESERVED_TYPE_TESTS):
        return column
    return column.cast(pa.string())


def build_typed_table(file_name: str, header: list[str], parts: list[pa.Table]) -> SourceTable:
    """Concatenate Arrow tables into a `SourceTable` whose missing values are nulls."""
    columns, numeric_cells = {}, {}
    with _translate_arrow_errors(file_name):
        table = pa.concat_tables(parts, promote_options="permissive")
        for name in table.column_names:
            columns[name] = column = _normalize_column(table[name])
            if pa.types.is_decimal(column.type):  # Arrow's direct cast is not correctly rounded
                text = column.cast(pa.string())
                numeric_cells[name] = text.cast(pa.float64())
                columns[name] = pc.replace_substring_regex(text, r"\.0+$", "")
    return SourceTable(
        file_name,
        header,
        columns,
        lambda row_index: row_index + 1,
        "row",
        numeric_cells=numeric_cells,
        has_nulls=True,
    )


def _read_part(
    data: bytes, file_name: str, column_names: Sequence[str], partition: dict[str, str]
) -> tuple[list[str], pa.Table]:
    """Return the header and the requested columns of one Parquet file.

    `partition` holds the constant columns that directory names such as `site=A` define.
    """
    with _translate_arrow_errors(file_name):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        row_count = file.metadata.num_rows
        validate_row_count(row_count, file_name)
        schema_names = file.schema_arrow.names
        header = [*schema_names, *(key for key in partition if key not in schema_names)]
        column_indices = locate_columns(header, column_names, file_name)
        source_names = {name: header[index] for name, index in column_indices.items()}
        table = file.read(sorted(set(source_names.values()) & set(schema_names)))
        table.validate(full=True)
        columns = {}
        for name, source_name in source_names.items():
            if source_name in schema_names:
                columns[name] = table[source_name]
            else:
                value = None if partition[source_name] == NULL_PARTITION else partition[source_name]
                columns[name] = pa.repeat(pa.scalar(value, pa.string()), row_count)
        return header, pa.table(columns)


def read_parquet(data: bytes, request: ReadRequest) -> SourceTable:
    """Read one Parquet file."""
    header, part = _read_part(data, request.file_name, request.column_names, {})
    return build_typed_table(request.file_name, header, [part])


def _summarize_schema(part: pa.Table) -> set[tuple[str, int]]:
    """Return what all parts must share: each column's name, and its width if a narrow float."""
    narrow_float_bits = {pa.float16(): 16, pa.float32(): 32}
    return {(field.name, narrow_float_bits.get(field.type, 0)) for field in part.schema}


def _parse_partition(relative_path: str) -> dict[str, str]:
    """Return the keys and values in the directories of a path such as `site=A/part-0.parquet`."""
    pairs = (name.split("=", 1) for name in relative_path.split("/")[:-1] if "=" in name)
    return {unquote(key): unquote(value) for key, value in pairs}


def read_partitioned_table(directory: Path, column_names: Sequence[str]) -> SourceTable:
    """Read a directory of Parquet parts, with optional Hive partitioning, as one table."""
    table_name, paths = directory.name, list_table_parts(directory)
    if not paths or (directory / "_delta_log").exists():
        cause = "a Delta table, which keeps deleted rows" if paths else "an empty directory"
        raise InputError(
            f"{table_name} is {cause}.\nSave the table as Parquet or CSV, and name that."
        )
    parts: list[pa.Table] = []
    for relative_path, path in paths.items():
        data = read_bytes(path, MAX_BYTES)
        if not data.startswith(b"PAR1"):
            raise InputError(
                f"{table_name} is a directory, and {quote_value(relative_path)} in it is not "
                "Parquet.\nName one file, or a directory that holds only Parquet parts."
            )
        part_name = f"{table_name}/{relative_path}"
        header, part = _read_part(data, part_name, column_names, _parse_partition(relative_path))
        if parts and (differences := _summarize_schema(part) ^ _summarize_schema(parts[0])):
            raise InputError(
                f"{part_name}: the column {quote_value(min(differences)[0])} is absent from some "
                "parts, or differs in type.\nWrite all parts again from one table."
            )
        parts.append(part)
    return build_typed_table(table_name, header, parts)
