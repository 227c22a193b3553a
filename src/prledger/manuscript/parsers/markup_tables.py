"""The table model of Markdown, HTML and LaTeX, and its conversion to passages."""

from dataclasses import dataclass, field

from prledger.manuscript.document import CellContext
from prledger.manuscript.parsers.source_map import ParseState, SourceSpan, format_plain_text
from prledger.manuscript.parsers.table_headings import compute_cell_headings, is_value_cell

MAX_COLUMN_SPAN = 200


@dataclass(eq=False)
class MarkupCell:
    """A cell's content, and the number of columns and rows that it covers."""

    spans: list[SourceSpan] = field(default_factory=list)
    column_span: int = 1
    row_span: int = 1

    @property
    def text(self) -> str:
        """The content as one line of plain text."""
        return format_plain_text(self.spans)


@dataclass
class MarkupTable:
    """The cells in source order. `header_row_count` is None if the markup does not give it."""

    rows: list[list[MarkupCell]]
    header_row_count: int | None = None


def add_table_passages(state: ParseState, table: MarkupTable, caption: str) -> None:
    """Add a passage for each cell, with its headings."""
    grid = _expand_merged_cells(table.rows)
    texts = [[cell.text for cell in row] for row in grid]
    header_row_count = table.header_row_count
    if header_row_count is None:
        header_row_count = _infer_header_row_count(texts)
    state.table_count += 1
    added_cells = set()
    for row, row_headings in zip(grid, compute_cell_headings(texts, header_row_count), strict=True):
        for cell, headings in zip(row, row_headings, strict=True):
            if cell not in added_cells:
                added_cells.add(cell)
                context = CellContext(state.table_count, caption, *headings)
                state.add_passage(cell.spans, cell=context)


def _expand_merged_cells(rows: list[list[MarkupCell]]) -> list[list[MarkupCell]]:
    """Return a grid in which each cell is repeated in every position that it covers."""
    grid: list[dict[int, MarkupCell]] = [{} for _ in rows]
    for row_index, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[row_index]:
                column += 1
            columns = range(column, column + min(cell.column_span, MAX_COLUMN_SPAN))
            for covered_row in grid[row_index : row_index + max(cell.row_span, 1)]:
                covered_row |= dict.fromkeys(columns, cell)
    return [
        [row.get(column, MarkupCell()) for column in range(max(row, default=0) + 1)] for row in grid
    ]


def _infer_header_row_count(texts: list[list[str]]) -> int:
    """Count the rows before the first one that has a value or starts a section."""
    first_value_index = next(
        (index for index, row in enumerate(texts) if any(map(is_value_cell, row[1:]))), 1
    )
    section_indices = (index for index in range(1, first_value_index) if not any(texts[index][1:]))
    return next(section_indices, first_value_index)
