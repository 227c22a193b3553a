"""Render a table as plain text, for a terminal."""

from collections.abc import Sequence

from prledger.documents.pages import Row, drop_repeated_labels
from prledger.ledger.phrases import to_plain_text


def render_text(rows: Sequence[Row]) -> str:
    """Render one table as lines of left-aligned columns."""
    lines = [[to_plain_text(cell) for cell in row.cells] for row in drop_repeated_labels(rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(map(str.ljust, cells, widths, strict=True)).rstrip() for cells in lines
    )
