"""Read JSON Lines, and JSON documents in the layouts that pandas and jsonlite write."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.json

from prledger.errors import InputError, format_examples, quote_value
from prledger.io.formats.header import MissingHeaderError, count_matching_names, locate_columns
from prledger.io.formats.parquet import build_typed_table
from prledger.io.formats.request import ReadRequest
from prledger.io.table import SourceTable

INDEX_COLUMN = "index"  # pandas's own name for an unnamed index
MISSING_NUMBERS = ("NA", "NaN")  # jsonlite writes these strings in an array of numbers

type NamedColumns = list[tuple[str, list[Any]]]


def _read_json_lines(text: str, request: ReadRequest) -> SourceTable:
    """Read a sequence of JSON objects, each of which is a row."""
    file_name = request.file_name
    try:
        options = pyarrow.json.ReadOptions(block_size=2**24)
        table = pyarrow.json.read_json(pa.BufferReader(text.encode()), options)
    except pa.ArrowException as error:
        raise InputError(
            f"{file_name} is not readable as JSON Lines ({error}).\n"
            "Write one object on each line, and give each field one type throughout."
        ) from None
    column_indices = locate_columns(table.column_names, request.column_names, file_name)
    columns = {name: table.column(index) for name, index in column_indices.items()}
    return build_typed_table(file_name, table.column_names, [pa.table(columns)])


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object. Raise ValueError for a duplicate key, which would lose a value."""
    members = dict(pairs)
    if len(members) < len(pairs):
        [(duplicate_key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {quote_value(duplicate_key)} twice")
    return members


def _is_list_of(value: Any, item_type: type) -> bool:
    return isinstance(value, list) and all(isinstance(item, item_type) for item in value)


def _transpose_records(records: list[dict[str, Any]]) -> NamedColumns:
    """Return a column per key of any record. An absent key is a null."""
    names = dict.fromkeys(name for record in records for name in record)
    return [(name, [record.get(name) for record in records]) for name in names]


def _transpose_rows(rows: list[Any], header: list[str], file_name: str) -> NamedColumns:
    """Return the columns of `rows`, which are arrays or single values, named by `header`."""
    rows = [row if isinstance(row, list) else [row] for row in rows]
    for row_number, row in enumerate(rows, 1):
        if len(row) != len(header):
            raise MissingHeaderError(
                f"{file_name}, row {row_number} has {len(row)} values, and {len(header)} columns "
                "have names.\nName each column, in order, in the data set's `header`, or save the "
                "table as an array of records."
            )
    return [(name, [row[index] for row in rows]) for index, name in enumerate(header)]


def _add_index(columns: NamedColumns, index: list[Any] | None) -> NamedColumns:
    """Append pandas's index as a column, unless a column has its name."""
    if index is None or count_matching_names([name for name, _ in columns], [INDEX_COLUMN]):
        return columns
    return [*columns, (INDEX_COLUMN, index)]


def _restore_row_order(keys: list[str]) -> list[str]:
    """Undo a writer's sorting of the row numbers as text (0, 1, 10, 2). Keep any other order."""
    row_numbers = list(map(str, range(len(keys))))
    return row_numbers if keys == sorted(row_numbers) else keys


def _split_nested_objects(
    document: dict[str, dict[str, Any]], request: ReadRequest
) -> NamedColumns:
    """Return the columns of an object of objects, either level of which may hold the rows."""
    outer_keys = _restore_row_order(list(document))
    member_keys = dict.fromkeys(key for member in document.values() for key in member)
    inner_keys = _restore_row_order(list(member_keys))

    def score_as_header(keys: list[str]) -> tuple[int, bool, int]:
        is_text = not all(map(str.isdecimal, keys))
        return count_matching_names(keys, request.column_names), is_text, -len(keys)

    if score_as_header(inner_keys) > score_as_header(outer_keys):
        return _add_index(_transpose_records([document[key] for key in outer_keys]), outer_keys)
    columns = [(name, list(map(member.get, inner_keys))) for name, member in document.items()]
    return _add_index(columns, inner_keys)


def _split_object(document: dict[str, Any], request: ReadRequest) -> NamedColumns:
    """Return the columns of a top-level object. Members beside the table are metadata."""
    if isinstance(document.get("columns"), list) and _is_list_of(document.get("data"), list):
        header = list(map(str, document["columns"]))
        index = document.get("index")
        columns = _transpose_rows(document["data"], header, request.file_name)
        return _add_index(columns, index if isinstance(index, list) else None)
    if _is_list_of(list(document.values()), dict):
        return _split_nested_objects(document, request)
    arrays = {name: value for name, value in document.items() if isinstance(value, list)}
    record_names = [name for name, value in arrays.items() if value and _is_list_of(value, dict)]
    if not record_names or count_matching_names(list(arrays), request.column_names):
        return list(arrays.items())
    if len(record_names) > 1:
        raise InputError(
            f"{request.file_name} holds several tables: {format_examples(record_names)}.\n"
            "Save each in a file of its own."
        )
    return _transpose_records(arrays[record_names[0]])


def _split_document(document: Any, request: ReadRequest) -> NamedColumns:
    """Return every column of a parsed JSON array or object."""
    if isinstance(document, list) and not (document and _is_list_of(document, dict)):
        return _transpose_rows(document, list(request.header or ()), request.file_name)
    if request.header:
        raise InputError(f"{request.file_name} names its own columns.\nRemove `header`.")
    if isinstance(document, list):
        return _transpose_records(document)
    return _split_object(document, request)


def _convert_cells(cells: list[Any]) -> tuple[pa.Array, pa.Array | None]:
    """Convert `cells` to one type. If that has to be text, return their floats separately too."""
    types = set(map(type, cells)) - {type(None)}
    if types & {list, dict}:
        return pa.nulls(len(cells), pa.list_(pa.null())), None  # rejected only if it is used
    if str in types and len(types) > 1:
        cells = [None if cell in MISSING_NUMBERS else cell for cell in cells]
        types = set(map(type, cells)) - {type(None)}
    if len(types) <= 1 or types == {int, float}:
        try:
            return pa.array(cells), None
        except OverflowError, pa.ArrowInvalid:
            pass  # an integer that the column's type cannot hold exactly
    texts = pa.array([None if cell is None else str(cell) for cell in cells], pa.string())
    return texts, pa.array([cell if type(cell) is float else None for cell in cells], pa.float64())


def _build_table(columns: NamedColumns, request: ReadRequest) -> SourceTable:
    """Convert the requested `columns`, which must have equal lengths."""
    file_name, header = request.file_name, [name for name, _ in columns]
    if not header:
        raise InputError(
            f"{file_name} is JSON, but holds no table.\n"
            "Save an array of records, or an object with an array per column."
        )
    column_indices = locate_columns(header, request.column_names, file_name)
    lengths = {name: len(columns[index][1]) for name, index in column_indices.items()}
    if len(set(lengths.values())) > 1:
        description = ", ".join(f"{quote_value(name)} has {size}" for name, size in lengths.items())
        raise InputError(
            f"{file_name}: the columns differ in length: {description}.\n"
            "Write null for a missing value."
        )
    arrays = {name: _convert_cells(columns[index][1]) for name, index in column_indices.items()}
    part = pa.table({name: values for name, (values, _) in arrays.items()})
    numeric_cells = {
        name: pa.chunked_array([floats]) for name, (_, floats) in arrays.items() if floats
    }
    return replace(build_typed_table(file_name, header, [part]), numeric_cells=numeric_cells)


def read_json(text: str, request: ReadRequest) -> SourceTable:
    """Read text that starts with a JSON array or object."""
    try:
        document = json.loads(
            text,
            object_pairs_hook=_build_object,
            parse_constant=lambda name: None if name == "NaN" else float(name),
        )
        return _build_table(_split_document(document, request), request)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        if getattr(error, "msg", "") == "Extra data" and text.lstrip().startswith("{"):
            return _read_json_lines(text, request)
        raise InputError(
            f"{request.file_name} is not readable as JSON ({error}).\n"
            "Save one complete array of records, or one object on each line."
        ) from None
