"""Render a document as LaTeX that needs only the booktabs package."""

from collections.abc import Iterator, Sequence
from itertools import batched

from prledger.documents.escaping import escape_latex, escape_phrase, format_latex_number
from prledger.documents.pages import (
    Row,
    TableLayout,
    count_label_columns,
    drop_repeated_labels,
    group_into_blocks,
)
from prledger.documents.tables.fitting import GridCell, arrange_table
from prledger.ledger.phrases import Phrase, to_plain_text, typeset_phrase

CHARACTERS_PER_LINE = 84  # at \footnotesize, in the article class
MAX_TABULAR_ROWS = 40  # a tabular cannot break across pages
MIN_LABEL_WIDTH = 0.16  # as a fraction of the line


def _format_phrase(phrase: Phrase) -> str:
    return escape_phrase(phrase, escape_latex, lambda entry: format_latex_number(entry.display))


def _format_cells(row: Row) -> str:
    """Return the escaped cells joined by `&`, with the best ones in bold."""
    texts = map(_format_phrase, row.cells)
    return " & ".join(
        rf"\textbf{{{text}}}" if index in row.best else text for index, text in enumerate(texts)
    )


def _build_column_specification(rows: Sequence[Row]) -> str:
    """Divide the width that the number columns leave among the label columns, by their needs."""
    columns = zip(*(row.cells for row in rows), strict=True)
    natural_widths = [
        (2 + max(len(to_plain_text(cell)) for cell in column)) / CHARACTERS_PER_LINE
        for column in columns
    ]
    label_count = count_label_columns(rows[0])
    label_widths, number_widths = natural_widths[:label_count], natural_widths[label_count:]
    scale = min(1, (0.97 - sum(number_widths)) / sum(label_widths))
    widths = (max(width * scale, min(width, MIN_LABEL_WIDTH)) for width in label_widths)
    return "".join(f"p{{{width:.2f}\\linewidth}}" for width in widths) + "r" * len(number_widths)


def _render_tabulars(rows: Sequence[Row]) -> Iterator[str]:
    """Yield a table as tabulars that each fit a page and repeat the header."""
    header, *lines = (
        _format_cells(row) + " \\\\\n"
        for row in (rows[0], *drop_repeated_labels(rows[1:], MAX_TABULAR_ROWS))
    )
    has_row_groups = any(line.startswith(" &") for line in lines)
    columns = _build_column_specification(rows)
    for batch in batched(lines, MAX_TABULAR_ROWS, strict=False):
        body = batch[0]
        for line in batch[1:]:
            starts_group = has_row_groups and not line.startswith(" &")
            body += f"\\addlinespace\n{line}" if starts_group else line
        yield (
            "{\\footnotesize\\setlength{\\tabcolsep}{3pt}\n"
            f"\\noindent\\begin{{tabular}}{{@{{}}{columns}@{{}}}}\n\\toprule\n{header}"
            f"\\midrule\n{body}\\bottomrule\n\\end{{tabular}}}}\n\\par\\smallskip\n"
        )


def _format_grid_cell(cell: GridCell, layout: TableLayout, row_line_count: int = 0) -> str:
    """Return one cell. With `row_line_count`, it is centred vertically among that many lines."""
    lines = [_format_phrase(line) for line in cell.lines]
    text = lines[0]
    if not text:
        return ""
    if lines[1:]:
        alignment = "l" if cell.start < layout.label_count else "c"
        text = rf"\shortstack[{alignment}]{{{r'\\'.join(lines)}}}"
    if cell.is_bold:
        text = rf"\textbf{{{text}}}"
    if row_line_count > len(lines):
        text = rf"\raisebox{{{(row_line_count - len(lines)) / 2:g}em}}{{{text}}}"
    if layout.font_size != layout.text_font_size:  # without a package, a cell is the only scope
        text = rf"\fontsize{{{layout.font_size}}}{{{layout.font_size}}}\selectfont {text}"
    return text


def _render_bare_tabular(rows: Sequence[Row], layout: TableLayout) -> str:
    """Render a table as one tabular with spanning headings, and nothing around it."""
    grid, column_count = arrange_table(rows, layout), len(rows[0].cells)
    gap = rf"@{{\hspace{{{layout.column_gap}pt}}}}"
    alignment = (
        "c"
        if any(cell[1:] for row in rows[1:] for cell in row.cells[layout.label_count :])
        else "r"
    )
    columns = ["l" if index < layout.label_count else alignment for index in range(column_count)]
    lines = [rf"\begin{{tabular}}{{@{{}}{gap.join(columns)}@{{}}}}", r"\toprule"]
    for cells in grid.header:
        texts, rules = [], ""
        for cell in cells:
            text, end = _format_grid_cell(cell, layout), cell.start + cell.span
            if cells is not grid.header[-1] and cell.start >= layout.label_count:
                is_last = end == column_count
                text = rf"\multicolumn{{{cell.span}}}{{c{'@{}' if is_last else gap}}}{{{text}}}"
                trim = "" if is_last else f"(r{{{layout.column_gap}pt}})"
                rules += rf"\cmidrule{trim}{{{cell.start + 1}-{end}}}"
            texts.append(text)
        lines += [" & ".join(texts) + r" \\", rules or r"\midrule"]
    has_row_groups = any(not typeset_phrase(cells[0].lines[0]) for cells in grid.body)
    for index, cells in enumerate(grid.body):
        line_count = max(len(cell.lines) for cell in cells)
        texts = [_format_grid_cell(cell, layout, line_count) for cell in cells]
        if index and (line_count > 1 or (has_row_groups and texts[0])):
            lines.append(r"\addlinespace")
        lines.append(" & ".join(texts) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def render_latex(rows: Sequence[Row]) -> bytes:
    r"""Render `rows` as paragraphs and tabulars for `\input`. A declared table is one tabular."""
    if rows and rows[0].layout:
        return _render_bare_tabular(rows, rows[0].layout).encode()
    fragments: list[str] = []
    for block in group_into_blocks(rows):
        if block[0].role == "text":
            text = _format_cells(block[0])
            fragments.append(f"\\medskip\\noindent {text}\\par\n\\par\\smallskip\n")
        elif layout := block[0].layout:
            fragments.append(f"\\noindent\n{_render_bare_tabular(block, layout)}\\par\\medskip\n")
        else:
            fragments += _render_tabulars(block)
    return ("% Written by prledger. Needs the booktabs package.\n" + "\n".join(fragments)).encode()
