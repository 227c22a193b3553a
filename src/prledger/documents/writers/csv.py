"""Render a table as CSV."""

from collections.abc import Sequence

from prledger.documents.escaping import escape_spreadsheet
from prledger.documents.pages import Row
from prledger.io.files import format_csv
from prledger.ledger.display import as_fraction
from prledger.ledger.phrases import Phrase, to_plain_text
from prledger.ledger.schema import Entry


def to_csv_text(cell: Phrase) -> str:
    """Return the text of `cell`. An estimate and its spread are fractions, never percentages."""
    if not (cell and isinstance(cell[0], Entry)):
        return to_plain_text(cell)
    return to_plain_text(as_fraction(p.display) if isinstance(p, Entry) else p for p in cell)


def _format_cell(cell: Phrase) -> str:
    text = to_csv_text(cell)
    return text if len(cell) == 1 and isinstance(cell[0], Entry) else escape_spreadsheet(text)


def render_csv(rows: Sequence[Row]) -> bytes:
    """Render `rows` as CSV, with fractions in place of percentages and no spreadsheet formulas."""
    return format_csv([_format_cell(cell) for cell in row.cells] for row in rows).encode()
