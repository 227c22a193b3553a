"""Estimate a table's width in LaTeX's default font, and tighten the table until it fits."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from prledger.documents.pages import Row, TableLayout, drop_repeated_labels, split_heading
from prledger.ledger.phrases import Phrase, typeset_phrase

POINTS_PER_INCH = 72.27
SPREAD_OPENINGS = (" ± ", " (")
MIN_FONT_SIZE, MIN_PREFERRED_FONT_SIZE = 7, 8
COLUMN_GAPS = (12, 8, 6, 4)  # in points. The first is LaTeX's default.
# The widths of cmr10, in thousandths of an em. Each is rounded up.
CHARACTER_WIDTHS = {
    character: width
    for width, characters in {
        278: "!',.:;[]il|", 306: "fj", 334: " -", 362: "I", 389: "()t", 392: "r", 395: "s",
        445: "cez", 473: "?", 500: '0123456789"$*/\\^ago{}~–', 514: "J", 528: "kqvxy",
        556: "Sbdhnpu", 612: "Z", 625: "L", 653: "F", 681: "EP", 709: "B", 723: "CTw", 737: "R",
        750: "AHNUVXY_", 764: "D", 778: "&+<=>@KOQ±−", 785: "G", 834: "#%m", 917: "M", 1028: "W",
    }.items()
    for character in characters
}  # fmt: skip
UNKNOWN_WIDTH = 1000
CODE_POINT_WIDTH = 4400  # pdfLaTeX prints "[U+4E2D]" for a character that it lacks
# Computer Modern has a design for each size, and the smaller ones are relatively wider.
SIZE_FACTORS = {7: 1.15, 8: 1.065, 9: 1.03}
BOLD_FACTOR = 1.155


@dataclass(frozen=True)
class GridCell:
    """The lines of a cell that spans `span` columns from the column `start`."""

    lines: list[Phrase]
    start: int
    span: int = 1
    is_bold: bool = False


@lru_cache(4096)
def _sum_character_widths(text: str) -> int:
    characters = (c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    return sum(
        CHARACTER_WIDTHS.get(c, CODE_POINT_WIDTH if _lacks_glyph(c) else UNKNOWN_WIDTH)
        for c in characters
    )


def _lacks_glyph(character: str) -> bool:
    """Return whether `character` is a letter of a script other than Latin and Greek."""
    return character.isalpha() and ord(character) >= 0x400


def measure_text(text: str, font_size: int, *, is_bold: bool = False) -> float:
    """Return the width of `text` in points, without kerning."""
    scale = font_size * SIZE_FACTORS.get(font_size, 1) * (BOLD_FACTOR if is_bold else 1)
    return _sum_character_widths(text) * scale / 1000


def _measure_cell(cell: GridCell, font_size: int) -> float:
    texts = map(typeset_phrase, cell.lines)
    return max(measure_text(text, font_size, is_bold=cell.is_bold) for text in texts)


def _wrap_label(label: Phrase, max_width: float, font_size: int) -> list[Phrase]:
    """Break `label` at spaces into lines of at most `max_width`, or of one word."""
    lines: list[str] = []
    for word in typeset_phrase(label).split(" "):
        if lines and measure_text(f"{lines[-1]} {word}", font_size) <= max_width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [[line] for line in lines]


def _stack_spread(cell: Phrase) -> list[Phrase]:
    """Return an estimate and its spread as two lines, or a cell without a spread as one."""
    if len(cell) > 2 and cell[1] in SPREAD_OPENINGS:
        return [cell[:1], [str(cell[1]).strip(), *cell[2:]]]
    return [cell]


def _arrange_body(rows: Sequence[Row], layout: TableLayout) -> list[list[GridCell]]:
    def split_cell(index: int, cell: Phrase) -> list[Phrase]:
        if index >= layout.label_count:
            return _stack_spread(cell) if layout.stacks_spread else [cell]
        if layout.max_label_width:
            return _wrap_label(cell, layout.max_label_width, layout.font_size)
        return [cell]

    return [
        [
            GridCell(split_cell(index, cell), index, is_bold=index in row.best)
            for index, cell in enumerate(row.cells)
        ]
        for row in drop_repeated_labels(rows)
    ]


def _arrange_header(header: Row, label_count: int) -> list[list[GridCell]]:
    """Return a row for each level of the headings, in which equal neighbours are one cell."""
    headings = [split_heading(cell) for cell in header.cells[label_count:]]
    depth = len(headings[0])
    rows = []
    for level in range(depth):
        is_last = level == depth - 1
        row = [GridCell([header.cells[i] if is_last else []], i) for i in range(label_count)]
        paths = [(is_last and i, heading[: level + 1]) for i, heading in enumerate(headings)]
        for (_, path), members in groupby(paths):
            row.append(GridCell([path[-1]], row[-1].start + row[-1].span, len(list(members))))
        rows.append(row)
    return rows


def _sum_widths(widths: Sequence[float], cell: GridCell, layout: TableLayout) -> float:
    """Return the width of the columns that `cell` spans, with the gaps between them."""
    return sum(widths[cell.start : cell.start + cell.span]) + layout.column_gap * (cell.span - 1)


@dataclass(frozen=True)
class Grid:
    """A table's cells as they are typeset, and each column's width in points without its gaps."""

    header: list[list[GridCell]]
    body: list[list[GridCell]]
    column_widths: list[float]


def arrange_table(rows: Sequence[Row], layout: TableLayout) -> Grid:
    """Return the cells of a header and its rows, merged and broken into lines as `layout` says."""
    header, body = _arrange_header(rows[0], layout.label_count), _arrange_body(rows[1:], layout)
    widths = [
        max(_measure_cell(cell, layout.font_size) for cell in column)
        for column in zip(*body, strict=True)
    ]
    for row in reversed(header):
        for index, cell in enumerate(row):
            available_width = _sum_widths(widths, cell, layout)
            if layout.wraps_headings:
                words = _wrap_label(cell.lines[0], 0, layout.font_size)
                word_width = _measure_cell(replace(cell, lines=words), layout.font_size)
                max_width = max(available_width, word_width)
                lines = _wrap_label(cell.lines[0], max_width, layout.font_size)
                row[index] = replace(cell, lines=lines)
            excess = _measure_cell(row[index], layout.font_size) - available_width
            widths[cell.start + cell.span - 1] += max(0, excess)  # TeX widens the last column
    return Grid(header, body, widths)


def _iter_layouts(base: TableLayout) -> Iterator[TableLayout]:
    """Yield the layouts to try, from the most readable to the narrowest."""
    sizes = range(base.font_size, min(base.font_size, MIN_PREFERRED_FONT_SIZE) - 1, -1)
    for stacks_spread in (False, True):
        for font_size in sizes:
            for wraps_headings in (False, True):
                yield replace(
                    base,
                    font_size=font_size,
                    stacks_spread=stacks_spread,
                    wraps_headings=wraps_headings,
                )
    narrow = replace(base, stacks_spread=True, wraps_headings=True)
    for font_size in (sizes[-1], MIN_FONT_SIZE):
        for max_label_width in (None, 100, 70, 40):
            yield replace(narrow, font_size=font_size, max_label_width=max_label_width)


def _measure_layout(rows: Sequence[Row], layout: TableLayout) -> TableLayout:
    """Return `layout` with the width that it requires."""
    widths = arrange_table(rows, layout).column_widths
    points = sum(widths) + layout.column_gap * (len(widths) - 1)
    return replace(layout, required_width=math.ceil(points / POINTS_PER_INCH * 100) / 100)


def fit_table(
    rows: Sequence[Row], key: str, label_count: int, width: float, font_size: int
) -> TableLayout:
    """Return the most readable layout that fits `width` inches, or else the narrowest.

    `font_size` is that of the surrounding text, in points.
    """
    base = TableLayout(key, label_count, width, 0, font_size, font_size, COLUMN_GAPS[-1])
    for candidate in _iter_layouts(base):
        is_small = candidate.font_size <= MIN_PREFERRED_FONT_SIZE and candidate.wraps_headings
        gaps = COLUMN_GAPS if is_small else COLUMN_GAPS[:2]
        narrowest = _measure_layout(rows, replace(candidate, column_gap=gaps[-1]))
        if narrowest.fits:
            layouts = (_measure_layout(rows, replace(candidate, column_gap=gap)) for gap in gaps)
            return next(layout for layout in layouts if layout.fits)
    return narrowest
