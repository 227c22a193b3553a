"""Split the table syntaxes that CommonMark lacks into cells."""

import re
from collections.abc import Callable
from itertools import pairwise

from prledger.manuscript.parsers.markup_tables import MarkupCell, MarkupTable
from prledger.manuscript.parsers.source_map import SourceSpan, join_text

DASHED_RULE = re.compile(r"\s*-{2,}(?P<more_columns> +-{2,})*\s*")  # "-----  ---"
# <td colspan="2">0.81
HTML_CELL = re.compile(
    r"(?is)<t[dh]\b(?P<attributes>[^>]*)>(?P<content>.*?)(?=</?t[dhr]\b|</table|\Z)"
)
# "| a \| b ". A bar that is escaped, or inside math or code, does not end the cell.
PIPE_CELL = re.compile(r"(?P<content>(?:\\.|`[^`]*`|\$[^\s$][^\s$]*\$|[^|\n])*)(?:\||\n|\Z)")


def _split_lines(spans: list[SourceSpan]) -> list[list[SourceSpan]]:
    """Split spans into lines that include their newlines."""
    return [spans[line.start() : line.end()] for line in re.finditer(".*\n|.+", join_text(spans))]


def parse_pipe_table(spans: list[SourceSpan]) -> MarkupTable:
    """Parse a table whose cells are separated by "|", with one header row."""
    header, _, *body = _split_lines(spans)
    rows = []
    for line in (header, *body):
        text = join_text(line).rstrip()
        start = text.index("|") + 1 if text.lstrip().startswith("|") else 0
        matches = (match for match in PIPE_CELL.finditer(text, start) if match[0])
        rows.append([MarkupCell(line[slice(*match.span("content"))]) for match in matches])
    return MarkupTable(rows, header_row_count=1)


def parse_html_table(spans: list[SourceSpan]) -> MarkupTable:
    """Parse an HTML table, whose closing tags are optional."""
    text = re.sub(r"(?s)<!--.*?-->", lambda comment: " " * len(comment[0]), join_text(spans))
    row_offsets = [match.start() for match in re.finditer(r"(?i)<tr\b", text)]
    rows = [
        [
            MarkupCell(
                spans[slice(*match.span("content"))],
                _parse_span_attribute(match["attributes"], "colspan"),
                _parse_span_attribute(match["attributes"], "rowspan"),
            )
            for match in HTML_CELL.finditer(text, start, end)
        ]
        for start, end in pairwise([*row_offsets, len(text)])
    ]
    header_end = text.lower().find("</thead")
    return MarkupTable(rows, sum(offset < header_end for offset in row_offsets) or None)


def _parse_span_attribute(attributes: str, name: str) -> int:
    match = re.search(rf"(?i){name}\s*=\W*(?P<count>\d{{1,4}})", attributes)
    return max(int(match["count"]), 1) if match else 1


def parse_grid_table(spans: list[SourceSpan]) -> MarkupTable:
    """Parse a Pandoc grid table. Raise ValueError if its borders are inconsistent.

    A cell extends to the right where it has no bar, and downwards where it has no rule.
    """
    lines = _split_lines(spans)
    texts = [join_text(line) for line in lines]
    rule_indices = [index for index, text in enumerate(texts) if re.search(r"\+[-=:]+\+", text)]
    corner_offsets = sorted(
        {corner.start() for index in rule_indices for corner in re.finditer(r"\+", texts[index])}
    )
    rows: list[list[MarkupCell]] = []
    open_cells: dict[int, MarkupCell] = {}  # by the offset of the left border
    for top, bottom in pairwise(rule_indices):
        rows.append([])
        bar_offsets = [
            offset for offset in corner_offsets if texts[top + 1].startswith(("|", "+"), offset)
        ]
        if bar_offsets[:1] + bar_offsets[-1:] != [corner_offsets[0], corner_offsets[-1]]:
            raise ValueError("its bars are not below its corners")
        for left, right in pairwise(bar_offsets):
            if left in open_cells and not re.fullmatch("[-=:+]+", texts[top][left + 1 : right]):
                open_cells[left].row_span += 1
                cell_lines = lines[top:bottom]
            else:
                column_span = corner_offsets.index(right) - corner_offsets.index(left)
                open_cells[left] = MarkupCell(column_span=column_span)
                rows[-1].append(open_cells[left])
                cell_lines = lines[top + 1 : bottom]
            for line in cell_lines:
                open_cells[left].spans += line[left + 1 : right] + line[-1:]
    if rule_indices[-1] < len(lines) - 1:
        raise ValueError("it has no closing rule")
    is_header_rule = ["+=" in texts[index].replace(":", "=") for index in rule_indices]
    return MarkupTable(rows, is_header_rule.index(True) if any(is_header_rule) else None)


def parse_simple_table(spans: list[SourceSpan]) -> MarkupTable:
    """Parse a Pandoc simple or multiline table, whose columns are marked by a dashed rule.

    If the table has blank lines, they separate its rows.
    """
    lines = _split_lines(spans)
    texts = [join_text(line) for line in lines]
    column_rule = max(filter(DASHED_RULE.fullmatch, texts), key=lambda text: len(text.split()))
    column_offsets = [0, *[dashes.start() for dashes in re.finditer("-+", column_rule)][1:]]
    is_multiline = any(text.isspace() for text in texts)
    table, starts_row = MarkupTable([]), True
    for line, text in zip(lines, texts, strict=True):
        if text.isspace() or DASHED_RULE.fullmatch(text):
            if table.header_row_count is None and text == column_rule:
                table.header_row_count = len(table.rows)
            starts_row = True
            continue
        if starts_row or not is_multiline:
            table.rows.append([MarkupCell() for _ in column_offsets])
        starts_row = False
        # A boundary moves left to a space, so that a word that crosses it is not split.
        boundaries = [
            text.rfind(" ", 0, offset) + 1 if offset < len(text) else len(text)
            for offset in column_offsets
        ]
        cell_ranges = pairwise([*boundaries, len(text)])
        for cell, (start, end) in zip(table.rows[-1], cell_ranges, strict=True):
            cell.spans += line[start:end] + line[-1].render_as(" ")
    return table


TABLE_PARSERS: dict[str, Callable[[list[SourceSpan]], MarkupTable]] = {
    "html": parse_html_table,
    "grid": parse_grid_table,
    "pipe": parse_pipe_table,
    "simple": parse_simple_table,
}
