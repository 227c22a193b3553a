"""Render a document as Markdown."""

from collections.abc import Sequence

from prledger.documents.escaping import escape_markdown, escape_phrase
from prledger.documents.pages import (
    Row,
    count_label_columns,
    drop_repeated_labels,
    group_into_blocks,
)
from prledger.ledger.phrases import to_plain_text, typeset_part


def _format_cells(row: Row) -> list[str]:
    """Return the escaped text of each cell, with the best ones in bold."""
    texts = (escape_phrase(cell, escape_markdown, typeset_part) for cell in row.cells)
    return [f"**{text}**" if index in row.best else text for index, text in enumerate(texts)]


def _render_block(rows: Sequence[Row]) -> str:
    """Render a heading, a paragraph or a table."""
    first_row = rows[0]
    if first_row.role == "heading":
        return f"## `{to_plain_text(first_row.cells[0])}`\n"
    if first_row.role == "text":
        return f"{_format_cells(first_row)[0]}\n"
    header, *body = map(_format_cells, drop_repeated_labels(rows))
    label_count = count_label_columns(first_row)
    alignments = ["---" if index < label_count else "---:" for index in range(len(header))]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, alignments, *body])


def render_markdown(rows: Sequence[Row]) -> bytes:
    """Render `rows` as Markdown with pipe tables."""
    return "\n".join(map(_render_block, group_into_blocks(rows))).encode()
