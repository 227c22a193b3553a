"""Read Stata, SPSS and SAS files, with their value labels. Declared missing values become nulls."""

import codecs
import io
import re
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyreadstat

from prledger.errors import InputError
from prledger.io.formats.header import locate_columns
from prledger.io.formats.parquet import build_typed_table
from prledger.io.formats.request import ReadRequest
from prledger.io.formats.spss_weight import find_weight_variable
from prledger.io.formats.value_labels import attach_value_labels
from prledger.io.table import SourceTable, validate_row_count

READERS: dict[str, Any] = {
    "Stata": pyreadstat.read_dta,
    "SPSS": pyreadstat.read_sav,
    "SAS": pyreadstat.read_sas7bdat,
    "SAS transport": pyreadstat.read_xport,
}
TRANSPORT_RECORD_BYTES = 80
UTF8_STATA_START = re.compile(rb"<stata_dta><header><release>(?!117)")  # Stata 14 and later


def _is_truncated_transport_file(data: bytes, row_bytes: int) -> bool:
    """Return whether a SAS transport file ends early. Only version 8 declares its row count."""
    rows_header = re.search(rb"HEADER RECORD\*{7}OBS(?:V8 +HEADER RECORD!{7} +(\d+) )?", data)
    if not rows_header or len(data) % TRANSPORT_RECORD_BYTES:
        return True
    body_bytes = len(data) - rows_header.start() - TRANSPORT_RECORD_BYTES
    row_count, padding_bytes = divmod(body_bytes, row_bytes or 1)
    has_partial_row = bool(data[len(data) - padding_bytes :].strip(b" "))
    return has_partial_row or row_count < int(rows_header[1] or 0)


def _validate_transport_file(data: bytes, file_name: str, row_bytes: int) -> None:
    """Require exactly one complete data set, because pyreadstat reads whatever rows there are."""
    if len(re.findall(rb"HEADER RECORD\*{7}MEMB", data)) > 1:
        raise InputError(
            f"{file_name} holds several SAS data sets.\nExport the one you need alone."
        )
    if _is_truncated_transport_file(data, row_bytes):
        raise InputError(
            f"{file_name} is a damaged SAS transport file, cut short.\nExport it again."
        )


def _read_in_encoding(data: bytes, request: ReadRequest, format_name: str) -> SourceTable:
    """Read a file in `request.encoding`, or else in the encoding that pyreadstat assumes."""
    file_name = request.file_name

    def call_reader(**options: Any) -> Any:
        try:
            encoding = request.encoding and codecs.lookup(request.encoding).name
            return READERS[format_name](
                io.BytesIO(data), encoding=encoding, output_format="dict", **options
            )
        except MemoryError:
            raise
        except Exception as error:  # pyreadstat raises many exception types on a damaged file
            raise InputError(
                f"{file_name} is not a readable {format_name} file ({error}).\nIf it is damaged "
                "or encrypted, save it again. If its text is the cause, set `encoding`."
            ) from None

    _, metadata = call_reader(metadataonly=True)
    if format_name == "SAS transport":
        _validate_transport_file(data, file_name, sum(metadata.variable_storage_width.values()))
    validate_row_count(metadata.number_rows or 0, file_name)
    header = [name or "" for name in metadata.column_names]
    weight_column = None
    if format_name == "SPSS":
        types = metadata.readstat_variable_types
        weight_column = find_weight_variable(data, [key for key in types if types[key] != "string"])
    column_indices = locate_columns(header, request.column_names, file_name)
    source_names = {name: header[index] for name, index in column_indices.items()}
    cells, metadata = call_reader(
        usecols=sorted(set(source_names.values())), metadataonly=not source_names
    )
    columns = {}
    for name, source_name in source_names.items():
        values = pa.array(cells[source_name], from_pandas=True)
        if metadata.readstat_variable_types[source_name] == "float" and values.type == pa.float64():
            values = values.cast(pa.float32())  # undo the widening, so that 0.7 is read as 0.7
        columns[name] = values
    table = build_typed_table(file_name, header, [pa.table(columns)])
    labels = {
        name: metadata.variable_value_labels.get(source_name, {})
        for name, source_name in source_names.items()
    }
    return replace(attach_value_labels(table, labels), weight_column=weight_column)


def read_statistical(data: bytes, request: ReadRequest, format_name: str) -> SourceTable:
    """Read a file in one of the formats in `READERS`.

    Stata 13 and earlier declare no encoding. As in a CSV, valid UTF-8 is read as UTF-8.
    """
    has_encoding = request.encoding or format_name != "Stata" or UTF8_STATA_START.match(data)
    if has_encoding or not request.rejects_ambiguous_sources:
        return _read_in_encoding(data, request, format_name)
    try:
        return _read_in_encoding(data, replace(request, encoding="utf_8"), format_name)
    except InputError:
        table = _read_in_encoding(data, request, format_name)
    note = f"{request.file_name} was read as cp1252. If names look garbled, set `encoding`."
    return replace(table, notes=(note,))
