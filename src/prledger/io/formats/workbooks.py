"""Read one sheet of a workbook. A cell that holds a number stays a number."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from defusedxml.ElementTree import fromstring
lazy import python_calamine

from prledger.errors import InputError, format_examples, quote_value, suggest_nearest
from prledger.io.formats.header import (
    HEADER_SEARCH_ROWS,
    HeaderCandidate,
    count_matching_names,
    find_header,
    locate_columns,
)
from prledger.io.formats.request import ReadRequest
from prledger.io.table import SourceTable, build_text_column, get_expansion_limit

ZIP_SIGNATURE = b"PK\x03\x04"  # .xlsx, .xlsb and .ods
COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # .xls
WORKBOOK_MEMBER = re.compile(r"xl/workbook\.\w+|content\.xml")
MAX_CELLS = 100_000_000
DAMAGED_FILE_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    KeyError,
    SyntaxError,
    zlib.error,
    zipfile.BadZipFile,
)


def is_workbook(data: bytes) -> bool:
    """Return whether `data` is a workbook, or a zip too damaged to tell."""
    if not data.startswith(ZIP_SIGNATURE):
        return data.startswith(COMPOUND_FILE_SIGNATURE)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return any(map(WORKBOOK_MEMBER.fullmatch, archive.namelist()))
    except DAMAGED_FILE_ERRORS:
        return True


def _parse_column_letters(letters: bytes) -> int:
    """Convert a column reference such as b"AB" to its number, 28."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _validate_workbook_size(data: bytes, file_name: str) -> None:
    """Reject a zipped workbook that would exhaust memory.

    calamine allocates the whole used range, which a single distant cell can make enormous.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > get_expansion_limit(data):
            raise InputError(f"{file_name} expands beyond the limit. Save the sheet as CSV.")
        for member_name in archive.namelist():
            xml = archive.read(member_name) if "worksheets/" in member_name else b""
            if columns_beyond_z := set(re.findall(rb' r="([A-Z]{2,})\d', xml)):
                column_count = max(map(_parse_column_letters, columns_beyond_z))
                row_count = max(map(int, re.findall(rb' r="[A-Z]+(\d+)', xml)))
                if column_count * row_count > MAX_CELLS:
                    raise InputError(
                        f"{file_name} has a sheet that spans over {MAX_CELLS:,} cells.\n"
                        "Clear the cells far from the table, or save the sheet as CSV."
                    )


def _format_cell(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _find_hidden_rows(data: bytes, sheet_name: str) -> set[int]:
    """Return the numbers of a sheet's hidden or filtered-out rows. Only .xlsx is searched."""
    if not data.startswith(ZIP_SIGNATURE):
        return set()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return set()
        relationship_ids = {
            value
            for element in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
            for attribute, value in element.items()
            if element.get("name") == sheet_name and attribute.endswith("}id")
        }
        xml = b"".join(
            archive.read("xl/" + element.attrib["Target"].removeprefix("/").removeprefix("xl/"))
            for element in fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            if element.get("Id") in relationship_ids
        )
    hidden_row_pattern = rb'<(?:\w+:)?row(?=[^>]* hidden="(?:1|true)")[^>]* r="(\d+)"'
    return set(map(int, re.findall(hidden_row_pattern, xml)))


def _load_sheets(workbook: Any, request: ReadRequest) -> dict[str, Any]:
    """Load the sheet that `request` names, ignoring case, or else all sheets."""
    names = workbook.sheet_names
    if request.sheet is not None:
        key = request.sheet.strip().casefold()
        names = [name for name in names if name.strip().casefold() == key]
        if not names:
            raise InputError(
                f"{request.file_name} has no sheet {quote_value(request.sheet)}."
                f"{suggest_nearest(request.sheet, workbook.sheet_names)}\n"
                f"Its sheets are {format_examples(workbook.sheet_names, 20)}."
            )
    return {name: workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names}


def _find_sheet_header(
    sheets: dict[str, Any], hidden_names: Sequence[str], request: ReadRequest
) -> HeaderCandidate:
    """Return the header of the one visible sheet that has the most requested columns."""
    candidates = [
        HeaderCandidate(sheet_name, row_number, cells)
        for sheet_name, sheet in sheets.items()
        for row_number, row in enumerate(sheet.to_python(False, nrows=HEADER_SEARCH_ROWS), 1)
        if any(cells := [_format_cell(cell) for cell in row])
    ]
    match_counts = [count_matching_names(row.cells, request.column_names) for row in candidates]
    max_count = max(match_counts, default=0)
    best_names = dict.fromkeys(
        row.origin
        for row, count in zip(candidates, match_counts, strict=True)
        if count == max_count
    )
    visible_names = [name for name in best_names if name not in hidden_names]
    if best_names and (not visible_names or (max_count and len(visible_names) > 1)):
        cause = (
            f"the sheets {format_examples(visible_names)} all have the columns"
            if visible_names
            else f"only the hidden sheet {format_examples(best_names)} has the columns"
        )
        raise InputError(
            f"{request.file_name}: {cause}.\nChoose one with `sheet` (or `labels_sheet`), as in "
            f"{{file: {request.file_name}, sheet: {next(iter(visible_names or best_names))}}}."
        )
    candidates = [row for row in candidates if row.origin in visible_names]
    return find_header(candidates, request.column_names, request.file_name)


def _open_sheet(data: bytes, request: ReadRequest) -> tuple[Any, HeaderCandidate, set[int]]:
    """Return the sheet to read, its header, and the numbers of its hidden rows."""
    try:
        if data.startswith(ZIP_SIGNATURE):
            _validate_workbook_size(data, request.file_name)
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = _load_sheets(workbook, request)
        hidden_names = [
            metadata.name
            for metadata in workbook.sheets_metadata
            if metadata.visible != python_calamine.SheetVisibleEnum.Visible
        ]
        header = _find_sheet_header(sheets, hidden_names if request.sheet is None else [], request)
        return sheets[header.origin], header, _find_hidden_rows(data, header.origin)
    except InputError:
        raise
    except (python_calamine.CalamineError, *DAMAGED_FILE_ERRORS) as error:
        raise InputError(
            f"{request.file_name} is not a readable workbook ({error}).\n"
            "If it is damaged or encrypted, save it again."
        ) from None


def read_workbook(data: bytes, request: ReadRequest) -> SourceTable:
    """Read the sheet that `request` names, or else the one that has the requested columns."""
    sheet, header, hidden_row_numbers = _open_sheet(data, request)
    table_name = f"{request.file_name}, sheet {quote_value(header.origin)}"
    header_row = header.line_number
    column_indices = locate_columns(
        header.cells, request.column_names, f"{table_name}, row {header_row}"
    )
    rows = {
        row_number: row
        for row_number, row in enumerate(sheet.to_python(False)[header_row:], header_row + 1)
        if any(not isinstance(cell, str) or cell.strip() for cell in row)
    }
    columns, numeric_cells = {}, {}
    for name, index in column_indices.items():
        cells = [row[index] for row in rows.values()]
        columns[name] = build_text_column([_format_cell(cell) for cell in cells])
        numbers = [float(cell) if isinstance(cell, int | float) else None for cell in cells]
        numeric_cells[name] = pa.chunked_array([numbers], pa.float64())
    notes = []
    if hidden_count := len(hidden_row_numbers & rows.keys()):
        notes.append(
            f"{table_name}: {hidden_count} hidden or filtered-out rows were read too. "
            "Delete any that are unwanted."
        )
    return SourceTable(
        table_name,
        header.cells,
        columns,
        list(rows).__getitem__,
        "row",
        notes=tuple(notes),
        numeric_cells=numeric_cells,
    )
