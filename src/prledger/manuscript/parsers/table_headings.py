"""Compute the row and column heading of each table cell, for every manuscript format."""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from prledger.manuscript.document import MACRO_PLACEHOLDER

# Numbers without words, as in "12 (4%)" or "3 to 5", or a leading decimal, as in "0.8 (SD 0.1)".
# "95% CI" is a label.
VALUE_CELL = re.compile(
    rf"\W*[\d{MACRO_PLACEHOLDER}](?:[\W\d]|to|e-|CI(?=\W+\d))*[a-z]?$"
    r"|[\s(\[<>≤≥=+−–-]*\d*\.\d"
)
# The heading of a column whose cells are labels even if they are numbers, such as a model "1.5".
LABEL_HEADING = re.compile(r"(?i)model|task|metric|subgroup|data ?set")


class CellHeadings(NamedTuple):
    """The labels to the left of a cell, and the headings above it."""

    row: str
    column: str


def is_value_cell(text: str) -> bool:
    """Return whether a cell's text is a value and not a label."""
    return VALUE_CELL.match(text) is not None


def compute_cell_headings(
    grid: Sequence[Sequence[str]], header_row_count: int, subheader_indices: Container[int] = ()
) -> list[list[CellHeadings]]:
    """Return the headings for each position of `grid`.

    A body row's labels are its cells before the first value, and a leading blank label repeats the
    one above. A row with only a first label starts a section, which labels the rows below it.

    Parameters
    ----------
    grid
        The text at each position. A merged cell is repeated in every position that it covers.
    header_row_count
        The number of header rows at the top.
    subheader_indices
        The indices of later rows that replace the last header row.
    """
    header_rows: list[Sequence[str]] = []
    section_label = ""
    row_labels: list[str] = []
    headings = []
    for row_index, row in enumerate(grid):
        is_header = row_index < header_row_count or row_index in subheader_indices
        if row_index in subheader_indices:
            header_rows = header_rows[:-1]
        if not is_header and row[0] and set(row) <= {row[0], ""}:
            section_label, row_labels = row[0], []
        elif not is_header:
            row_labels = _get_row_labels(row, row_labels, _count_label_columns(header_rows))
        headings.append(
            [
                CellHeadings(
                    ""
                    if is_header or not column
                    else _join_labels([section_label, *row_labels[:column]]),
                    _join_labels(header[column] for header in header_rows if column < len(header)),
                )
                for column in range(len(row))
            ]
        )
        if is_header:
            header_rows.append(row)
    return headings


def _count_label_columns(header_rows: Sequence[Sequence[str]]) -> int:
    """Count the first column, and the adjacent ones whose heading is a `LABEL_HEADING`."""
    headings = [_join_labels(column) for column in zip(*header_rows, strict=False)]
    return 1 + len(list(takewhile(LABEL_HEADING.fullmatch, headings[1:-1])))


def _get_row_labels(row: Sequence[str], previous_labels: list[str], min_count: int) -> list[str]:
    """Return a body row's labels, with the leading blank ones copied from `previous_labels`."""
    min_count = min(min_count, len(row))
    value_columns = (column for column in range(min_count, len(row)) if is_value_cell(row[column]))
    label_count = next(value_columns, min_count)
    blank_count = next((column for column in range(label_count) if row[column]), label_count)
    inherited_labels = (previous_labels + [""] * blank_count)[:blank_count]
    return [*inherited_labels, *row[blank_count:label_count]]


def _join_labels(labels: Iterable[str]) -> str:
    """Join the distinct non-empty labels with spaces."""
    return " ".join(dict.fromkeys(filter(None, labels)))
