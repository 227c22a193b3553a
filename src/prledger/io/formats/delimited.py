"""Detect the delimiter of a text table and split it into columns, rejecting ambiguous rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from prledger.errors import InputError
from prledger.io.formats.explicit_header import is_own_header
from prledger.io.formats.header import (
    HEADER_SEARCH_ROWS,
    HeaderCandidate,
    find_header,
    locate_columns,
)
from prledger.io.table import SourceTable, build_text_column
from prledger.processes import get_available_cpu_count

SEPARATORS = (",", ";", "\t", "|", " ")
BULK_CHARACTERS = 2**20  # a longer text is split by pyarrow, if its rows are regular
BLOCK_BYTES = 2**22  # what one thread parses at a time
MAX_HEADER_LINES = 10  # a header cell may contain line breaks, as a wrapped heading does
LINE_PATTERN = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def _create_csv_reader(lines: Iterable[str], separator: str) -> Any:
    """Create a strict `csv.reader` that ignores spaces around fields."""
    if separator == " ":  # R's dialect: runs of whitespace, and \" inside quotes
        lines = (line.replace("\t", " ").strip().replace('\\"', '""') + "\n" for line in lines)
    else:
        escaped = re.escape(separator)
        padding_after_quote = re.compile(f'(?<=[^"{escaped}]") +(?=[{escaped}\r\n]|$)')
        lines = (padding_after_quote.sub("", line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _list_header_variants(cells: list[str], separator: str, next_line: str) -> list[list[str]]:
    """List the ways to read `cells` as a header.

    numpy writes "# " before a header, but "#" may also be a column name, or start one.
    """
    if cells[0] == "#" and separator == " ":
        is_comment_marker = 0 < len(next_line.split()) < len(cells)
        return [cells[1:] if is_comment_marker else cells]
    if cells[0].startswith("#") and (first_name := cells[0][1:].strip()):
        return [cells, [first_name, *cells[1:]]]
    return [cells]


def _iter_header_candidates(lines: list[str]) -> Iterator[HeaderCandidate]:
    """Split each line by each separator. The candidate chosen as header fixes the delimiter."""
    for separator in SEPARATORS:
        for index, line in enumerate(lines):
            line_count = MAX_HEADER_LINES if line.count('"') % 2 else 1
            reader = _create_csv_reader(lines[index : index + line_count], separator)
            try:
                cells: list[str] = next(reader, [])
            except csv.Error:
                continue
            if any(cell.strip() for cell in cells) and not line.startswith("sep="):
                next_line = "".join(lines[index + 1 : index + 2])
                for variant in _list_header_variants(cells, separator, next_line):
                    yield HeaderCandidate(separator, index + 1, variant)


def _build_explicit_header(
    lines: list[str], names: Sequence[str], file_name: str, replaces_header: bool
) -> HeaderCandidate:
    """Return `names` as the header, with the separator that gives the first row as many fields.

    Its line number is that of the file's own header, or 0 if the file has none.
    """
    candidates = list(_iter_header_candidates(lines))
    first_line_number = min((row.line_number for row in candidates), default=0)
    first_rows = [row for row in candidates if row.line_number == first_line_number]
    max_width = max((len(row.cells) for row in first_rows), default=0)
    first_row = next((row for row in first_rows if len(row.cells) == len(names)), None)
    if first_row is None or len(names) == 1 < max_width:
        raise InputError(
            f"{file_name} has {max_width} columns, and `header` names {len(names)}.\n"
            "Name each, in order."
        )
    rows_below = [
        row.cells
        for row in candidates
        if row.origin == first_row.origin and row.line_number > first_line_number
    ]
    location = f"{file_name}, line {first_line_number}"
    has_header = replaces_header and is_own_header(first_row.cells, rows_below, names, location)
    return HeaderCandidate(first_row.origin, first_line_number if has_header else 0, list(names))


def _has_decimal_commas(body: str, separator: str) -> bool:
    """Return whether any field, in a requested column or not, is a number with a comma."""
    number = r"[+-]?[\d.]*\d,\d+(?:[eE][+-]?\d+)? ?%?"
    field = f'"{number}"' if separator == "," else f'"?{number}"?'
    boundary = rf"[\r\n\t\x{ord(separator):02x}]"
    pattern = rf"{boundary} *{field} *(?:{boundary}|$)"
    return bool(pc.match_substring_regex(pa.scalar(body, pa.large_string()), pattern).as_py())


def _contains_rows(cell: str, header: HeaderCandidate) -> bool:
    """Return whether a multi-line cell has enough separators to be rows between stray quotes."""
    separator, separators_per_row = header.origin, len(header.cells) - 1
    lines = re.split(r"\r\n?|\n", cell)
    if len(lines) == 1:
        return False
    return cell.count(separator) >= separators_per_row * (len(lines) - 1) or any(
        line.count(separator) == separators_per_row for line in lines[1:-1]
    )


def _iter_records(
    body: str, header: HeaderCandidate, file_name: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield the first line number and the cells of each non-empty row after the header."""
    reader = _create_csv_reader(io.StringIO(body, newline=""), header.origin)
    first_line = header.line_number
    try:
        for index, cells in enumerate(reader):
            last_line = header.line_number + reader.line_num - 1
            if last_line > first_line and any(_contains_rows(cell, header) for cell in cells):
                raise csv.Error(f"it encloses the rows down to line {last_line}")
            if index and "".join(cells).strip():
                yield first_line, cells
            first_line = last_line + 1
    except csv.Error as error:
        raise InputError(
            f"{file_name}, line {first_line}: a stray quote, or a field that never ends "
            f"({error}).\n"
            'Close or remove the quote. A quote inside quoted text is written twice ("").'
        ) from None


def _has_row_names(rows: list[list[str]], header: HeaderCandidate, body: str) -> bool:
    """Return whether each row starts with a name that has no heading, as from R's write.table."""
    if any(len(row) != len(header.cells) + 1 for row in rows) or not any(row[-1] for row in rows):
        return False
    # With commas as separators, an extra field could be a decimal comma, unless R quoted it.
    if header.origin == "," and not re.match(r'[^\r\n]*[\r\n]+"', body):
        return False
    return len({row[0] for row in rows}) == len(rows)


def _split_by_row(
    body: str, header: HeaderCandidate, column_indices: dict[str, int], file_name: str
) -> dict[str, pa.ChunkedArray]:
    """Extract columns with the `csv` module, or raise InputError at the first ragged row."""
    records = list(_iter_records(body, header, file_name))
    rows = [cells for _, cells in records]
    offset = int(_has_row_names(rows, header, body))
    min_width = max(index for index, cell in enumerate(header.cells) if cell.strip()) + 1 + offset
    header_width = len(header.cells) + offset
    allowed_widths = header_width, len(rows[0]) if rows else header_width
    for line_number, cells in records:
        has_extra_values = any(cell.strip() for cell in cells[header_width:])
        if has_extra_values or len(cells) < min_width or len(cells) not in allowed_widths:
            raise InputError(
                f"{file_name}, line {line_number}: ragged row, with {len(cells)} fields where the "
                f"header on line {header.line_number} has {len(header.cells)}.\nQuote any value "
                "that holds the separator, such as a decimal comma, and remove notes from among "
                "the rows."
            )
    return {
        name: build_text_column([row[index + offset] for row in rows])
        for name, index in column_indices.items()
    }


def _iter_blocks_with_quotes(data: bytes) -> Iterator[bytes]:
    """Split `data` after a line feed about every `BLOCK_BYTES`, and skip blocks without a quote."""
    start = 0
    while start < len(data):
        stop = data.find(b"\n", start + BLOCK_BYTES) + 1 or len(data)
        if data.find(b'"', start, stop) >= 0:
            yield data[start:stop]
        start = stop


def _has_regular_quoting(data: bytes, separator: str) -> bool:
    """Return whether every quote belongs to a fully quoted field within one line."""
    separator_hex = separator.encode().hex()
    field = rf'(?:"(?:[^"\r\n]|"")*"|[^"\r\n\x{separator_hex}]*)'
    pattern = rf"\A(?:{field}[\r\n\x{separator_hex}])*{field}\z"

    def is_regular(block: bytes) -> bool:
        return bool(pc.match_substring_regex(pa.scalar(block, pa.large_binary()), pattern).as_py())

    with ThreadPoolExecutor(get_available_cpu_count()) as executor:
        return all(executor.map(is_regular, _iter_blocks_with_quotes(data)))


def _convert_escaped_quotes(text: str) -> str:
    """Double the quotes that R's write.table escapes with a backslash.

    A text that is valid as it stands is unchanged, since a quoted path may end in a backslash.
    """

    def is_valid(candidate: str) -> bool:
        data = candidate.encode()
        return any(_has_regular_quoting(data, separator) for separator in SEPARATORS)

    if "\\" not in text or '\\"' not in text or is_valid(text):  # one character is found faster
        return text
    converted_text = text.replace('\\"', '""')
    return converted_text if is_valid(converted_text) else text


def _has_blank_rows(table: pa.Table) -> bool:
    """Return whether some row has only whitespace in every column."""
    for name in table.column_names:
        is_empty = pc.invert(pc.binary_length(table[name]).cast(pa.bool_()))
        is_blank = pc.or_(is_empty, pc.ascii_is_space(table[name]))
        if not pc.any(is_blank).as_py():
            return False
        table = table.filter(is_blank)
    return True


def _split_in_bulk(
    body: str, header: HeaderCandidate, column_indices: dict[str, int]
) -> dict[str, pa.ChunkedArray] | None:
    """Extract columns with pyarrow, or return None unless each line is exactly one full row."""
    if header.origin == " ":
        return None
    data = body.encode()
    has_quotes = b'"' in data
    if has_quotes and not _has_regular_quoting(data, header.origin):
        return None
    included_columns = sorted(set(map(str, column_indices.values())))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(len(header.cells)))),
                skip_rows=1,
                block_size=BLOCK_BYTES,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.origin, quote_char='"' if has_quotes else False
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(included_columns, pa.string()),
                include_columns=included_columns,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if _has_blank_rows(table):
        return None
    return {name: table[str(index)] for name, index in column_indices.items()}


def _locate_body(
    text: str,
    file_name: str,
    column_names: Sequence[str],
    header_names: Sequence[str] | None,
    replaces_header: bool,
) -> tuple[HeaderCandidate, str]:
    """Detect the header and the delimiter. Return the header, and the text from its line on."""
    lines = [match[0] for match in islice(LINE_PATTERN.finditer(text), HEADER_SEARCH_ROWS)]
    if header_names:
        header = _build_explicit_header(lines, header_names, file_name, replaces_header)
    else:
        header = find_header(list(_iter_header_candidates(lines)), column_names, file_name)
    if not header.line_number:
        placeholder_line = header.origin.join("x" * len(header.cells))
        return header, f"{placeholder_line}\n{text}"
    return header, text[sum(map(len, lines[: header.line_number - 1])) :]


def read_delimited(
    text: str,
    file_name: str,
    column_names: Sequence[str],
    header_names: Sequence[str] | None = None,
    *,
    replaces_header: bool = True,
) -> SourceTable:
    """Read those of `column_names` that a delimited text has, as columns of strings.

    `header_names` names all the columns. It replaces any header that the text has, unless
    `replaces_header` is false, in which case every line is data.
    """
    text = _convert_escaped_quotes(text)
    header, body = _locate_body(text, file_name, column_names, header_names, replaces_header)
    location = f"{file_name}, line {header.line_number}"
    column_indices = locate_columns(header.cells, column_names, location)
    columns: dict[str, pa.ChunkedArray] | None = None
    if not column_indices:
        columns = {}
    elif len(body) > BULK_CHARACTERS:
        columns = _split_in_bulk(body, header, column_indices)
    if columns is None:
        columns = _split_by_row(body, header, column_indices, file_name)

    def get_line_number(row_index: int) -> int:
        return next(islice(_iter_records(body, header, file_name), row_index, None))[0]

    is_replaced = header_names and header.line_number
    return SourceTable(
        file_name,
        header.cells,
        columns,
        get_line_number,
        separator=header.origin,
        notes=(f"{location} is a header, which `header` replaces.",) if is_replaced else (),
        has_decimal_commas=lambda: _has_decimal_commas(body, header.origin),
    )
