"""Read a user's table with the reader that its content calls for, whatever its file name."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from prledger.errors import InputError, quote_value
from prledger.io.files import decode_text, read_bytes
from prledger.io.formats.compression import extract_table
from prledger.io.formats.delimited import read_delimited
from prledger.io.formats.request import ReadRequest
from prledger.io.formats.unsupported import reject_unsupported_format
from prledger.io.formats.workbooks import is_workbook, read_workbook
from prledger.io.table import MAX_BYTES, SourceTable
lazy from prledger.io.formats import arrays, json_tables, parquet, rds, statistical

# An object, or an array. A text header such as "[id],y" or "[1],[2]" is neither.
JSON_START = re.compile(
    r"""\s*(?:\{\s*"[^\n]*"\s*:|\[\s*(?:[\[{]|(?:[-\d.eE+]+|"[^"]*"|true|false|null|NaN)\s*,))"""
)


@dataclass(frozen=True)
class BinaryFormat:
    """A binary format that has a reader.

    Attributes
    ----------
    matches
        Returns a true value for the content of a file in this format.
    read
        The reader.
    accepts_header, accepts_sheet
        Whether the settings `header` and `sheet` apply.
    """

    matches: Callable[[bytes], object]
    read: Callable[[bytes, ReadRequest], SourceTable]
    accepts_header: bool = False
    accepts_sheet: bool = False


def _build_statistical_format(format_name: str, signature: bytes) -> BinaryFormat:
    return BinaryFormat(
        re.compile(signature).match,
        lambda data, request: statistical.read_statistical(data, request, format_name),
    )


# No signature may match the start of a plausible text header, such as "PAR1,y". The lambdas defer
# the import of each reader's library.
BINARY_FORMATS = (
    BinaryFormat(is_workbook, read_workbook, accepts_sheet=True),
    BinaryFormat(
        re.compile(rb"\x93NUMPY").match,
        lambda data, request: arrays.read_npy(data, request),
        accepts_header=True,
    ),
    BinaryFormat(
        re.compile(rb"PAR1[^\0]*+\0").match,
        lambda data, request: parquet.read_parquet(data, request),
    ),
    BinaryFormat(
        re.compile(rb"X\n\0\0\0[\2\3]").match, lambda data, request: rds.read_rds(data, request)
    ),
    _build_statistical_format("Stata", rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0"),
    _build_statistical_format("SPSS", rb"\$FL[23][^\r\n]*?(?:@\(#\)|\0)"),
    _build_statistical_format("SAS", rb"\0{12}\xc2\xea\x81\x60"),
    _build_statistical_format("SAS transport", rb"HEADER RECORD\*{7}"),
)


def _validate_options(request: ReadRequest, *, accepts_header: bool, accepts_sheet: bool) -> None:
    """Raise InputError if `request` sets `header` or `sheet` where it does not apply."""
    if request.header and not accepts_header:
        raise InputError(
            f"{request.file_name}: `header` is only for text and .npy files.\nRemove it."
        )
    if request.sheet is not None and not accepts_sheet:
        raise InputError(
            f"{request.file_name} is not a workbook, so it has no sheet "
            f"{quote_value(request.sheet)}."
        )


def _read_text_table(text: str, used_encoding: str, request: ReadRequest) -> SourceTable:
    """Read JSON or delimited text, with a note if `used_encoding` is only a guess."""
    if JSON_START.match(text[:4096]):
        return json_tables.read_json(text, request)
    table = read_delimited(
        text,
        request.file_name,
        request.column_names,
        request.header,
        replaces_header=request.rejects_ambiguous_sources,
    )
    if request.encoding or used_encoding.startswith("utf") or text.isascii():
        return table
    note = (
        f"{request.file_name} was read as {used_encoding}. If names look garbled, set `encoding`."
    )
    return replace(table, notes=(*table.notes, note))


def read_table(
    path: Path,
    column_names: Sequence[str],
    sheet: str | None = None,
    encoding: str | None = None,
    header: Sequence[str] | None = None,
    *,
    rejects_ambiguous_sources: bool = True,
) -> SourceTable:
    """Read those of `column_names` that a file, or a directory of Parquet parts, has.

    The other parameters are described in `ReadRequest`.
    """
    request = ReadRequest(
        path.name, column_names, sheet, encoding, header, rejects_ambiguous_sources
    )
    if path.is_dir():
        _validate_options(request, accepts_header=False, accepts_sheet=False)
        return parquet.read_partitioned_table(path, column_names)
    data = extract_table(read_bytes(path, MAX_BYTES), path)
    for binary_format in BINARY_FORMATS:
        if binary_format.matches(data):
            _validate_options(
                request,
                accepts_header=binary_format.accepts_header,
                accepts_sheet=binary_format.accepts_sheet,
            )
            return binary_format.read(data, request)
    reject_unsupported_format(data, path, encoding)
    _validate_options(request, accepts_header=True, accepts_sheet=False)
    text, used_encoding = decode_text(data, path.name, encoding)
    del data  # halves the peak memory of a large file
    return _read_text_table(text, used_encoding, request)
