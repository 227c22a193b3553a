"""Lay out the cells of Word tables, and detect their header rows."""

from collections.abc import Callable
from dataclasses import dataclass, field

from prledger.manuscript.document import CellContext, PassageKind
from prledger.manuscript.parsers.ooxml import Element, find_children, get_property, is_enabled
from prledger.manuscript.parsers.table_headings import compute_cell_headings, is_value_cell
from prledger.manuscript.parsers.word_inline import Character, join_characters

MAX_COLUMNS = 64  # Word's limit is 63
MERGE_CONTINUATIONS = ("", "continue")


@dataclass(eq=False)
class PassageBuilder:
    """A paragraph or table cell whose `kind` and `cell` are set as its context is parsed."""

    characters: list[Character]
    heading: str
    kind: PassageKind = "text"
    cell: CellContext | None = None
    text: str = field(init=False)

    def __post_init__(self) -> None:
        """Compute `text` from the characters."""
        self.text = join_characters(self.characters)


# A row's cells by column. A merged cell is repeated in every column and row that it covers.
Row = dict[int, PassageBuilder]
# Returns a cell element's own text, and the passages of the tables, notes and text boxes in it.
CellReader = Callable[[Element], tuple[PassageBuilder, list[PassageBuilder]]]


def read_table(table: Element, table_number: int, read_cell: CellReader) -> list[PassageBuilder]:
    """Return the non-empty passages of a table, with the headings of each cell set."""
    rows: list[Row] = []
    passages: list[PassageBuilder] = []
    declared_header_count = 0
    for row_element in find_children(table, "tr"):
        if get_property(row_element, "trPr/del") is not None:
            continue
        row, row_passages = _read_row(row_element, rows[-1] if rows else {}, read_cell)
        passages += row_passages
        if any(cell.text for cell in row.values()):
            is_declared_header = is_enabled(get_property(row_element, "trPr/tblHeader"))
            if is_declared_header and declared_header_count == len(rows):
                declared_header_count += 1
            rows.append(row)
    if rows:
        has_declared_header = 0 < declared_header_count < len(rows)
        header_count = declared_header_count if has_declared_header else _infer_header_count(rows)
        _assign_headings(rows, table_number, header_count)
    return [passage for passage in passages if passage.text]


def _read_row(
    row_element: Element, previous_row: Row, read_cell: CellReader
) -> tuple[Row, list[PassageBuilder]]:
    """Return a row's cells by column, and all of its passages in reading order."""
    row: Row = {}
    passages = []
    column = int(get_property(row_element, "trPr/gridBefore") or 0)
    for element in find_children(row_element, "tc"):
        if get_property(element, "tcPr/cellDel") is not None:
            continue
        cell, nested_passages = read_cell(element)
        passages += [cell, *nested_passages]
        if not cell.text:
            if previous_row and get_property(element, "tcPr/vMerge") in MERGE_CONTINUATIONS:
                cell = previous_row.get(column, cell)
            elif get_property(element, "tcPr/hMerge") in MERGE_CONTINUATIONS:
                cell = row.get(column - 1, cell)
        column_span = min(int(get_property(element, "tcPr/gridSpan") or 1), MAX_COLUMNS)
        row |= dict.fromkeys(range(column, column + column_span), cell)
        column += column_span
    return row, passages


def _infer_header_count(rows: list[Row]) -> int:
    """Count the first row, and each next row that has no values and more cells than the one above.

    A two-column list of labels and decimals has no header.
    """
    first_row = rows[0]
    has_decimal = any(is_value_cell(cell.text) and "." in cell.text for cell in first_row.values())
    if len(first_row) == 2 and has_decimal and 0 in first_row and first_row[0].text:
        return 0
    for index in range(1, len(rows)):
        cells, cells_above = set(rows[index].values()), set(rows[index - 1].values())
        if len(cells) <= len(cells_above) or any(is_value_cell(cell.text) for cell in cells):
            return index
    return len(rows)


def _is_subheader(row: Row) -> bool:
    """Return whether a body row has a blank first cell, no values, and several distinct labels."""
    first_text, *texts = (cell.text for cell in row.values())
    return not first_text and not any(map(is_value_cell, texts)) and len(set(texts) - {""}) > 1


def _assign_headings(rows: list[Row], table_number: int, header_count: int) -> None:
    """Set each cell's context. A merged cell has the headings of its first position."""
    columns = sorted({column for row in rows for column in row})
    grid = [[row[column].text if column in row else "" for column in columns] for row in rows]
    subheader_indices = {
        index for index in range(header_count, len(rows)) if _is_subheader(rows[index])
    }
    headings = compute_cell_headings(grid, header_count, subheader_indices)
    for row, row_headings in zip(rows, headings, strict=True):
        for column, cell_headings in zip(columns, row_headings, strict=True):
            if column in row and row[column].cell is None:
                row[column].cell = CellContext(table_number, "", *cell_headings)
