"""Render a document as `report.html`, or one table as HTML for a notebook."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

lazy import jinja2

from prledger.documents.pages import (
    Row,
    count_label_columns,
    drop_repeated_labels,
    group_into_blocks,
)
from prledger.io import layout
from prledger.ledger.phrases import Phrase, to_plain_text, typeset_part
from prledger.ledger.schema import Entry, Ledger
lazy from prledger.documents.fixed_texts import read_report_template

MAX_SEARCHABLE_ENTRIES = 10_000


def _format_plain_cell(cell: Phrase, *, is_bold: bool) -> str:
    text = escape(to_plain_text(cell))
    return f"<td><b>{text}</b></td>" if is_bold else f"<td>{text}</td>"


def render_html_table(rows: Sequence[Row]) -> str:
    """Render one table as an HTML table without styles, with the best cells in bold."""
    table_rows = (
        "".join(
            _format_plain_cell(cell, is_bold=index in row.best)
            for index, cell in enumerate(row.cells)
        )
        for row in drop_repeated_labels(rows)
    )
    return f"<table>{''.join(f'<tr>{cells}</tr>' for cells in table_rows)}</table>"


def _build_search_record(ledger: Ledger, entry: Entry) -> list[str | None]:
    """Return the fields of `entry` in the order in which the report's script reads them."""
    key = entry.about
    estimate = ledger.by_key.get(key.with_fields(part=None)) if key.part else None
    return [
        entry.id,
        entry.display,
        entry.reason or repr(entry.value),
        entry.description,
        entry.source.locator,
        entry.check,
        key.measure,
        key.dataset,
        key.part,
        estimate.id if estimate else None,
    ]


def build_search_index(ledger: Ledger, rows: Sequence[Row]) -> dict[str, Any]:
    """Return the ledger as the report's script reads it.

    Of a ledger with over `MAX_SEARCHABLE_ENTRIES` entries, it has only those that `rows` show.
    """
    entries = ledger.numbers
    if len(entries) > MAX_SEARCHABLE_ENTRIES:
        parts = (part for row in rows for cell in row.cells for part in cell)
        entries = list({p.id: ledger.by_id[p.id] for p in parts if isinstance(p, Entry)}.values())
    return {
        "titles": ledger.datasets,
        "total": len(ledger.numbers),
        "numbers": [_build_search_record(ledger, entry) for entry in entries],
    }


def _split_into_runs(phrase: Phrase) -> Iterator[Phrase]:
    """Yield each part alone, but two limits, or a mean and its SD, as one run with a separator."""
    start = 0
    while start < len(phrase):
        candidates = phrase[start : start + 3 : 2]
        parts = [part.about.part for part in candidates if isinstance(part, Entry)]
        has_spread = parts == [None, "sd"] and phrase[start + 1] == " ± "
        length = 3 if has_spread or parts == ["low", "high"] else 1
        yield phrase[start : start + length]
        start += length


def render_report(rows: Sequence[Row], ledger: Ledger, figure_paths: Mapping[str, Path]) -> bytes:
    """Render `rows` as one offline page. `figure_paths` locates the SVG files that it embeds."""

    def encode_figure(stem: str) -> str:
        return base64.b64encode(figure_paths[f"{layout.OUTPUTS}{stem}.svg"].read_bytes()).decode()

    template = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    ).from_string(read_report_template())
    return template.render(
        title=to_plain_text(rows[0].cells[0]),
        blocks=group_into_blocks(rows),
        search_index=build_search_index(ledger, rows),
        encode_figure=encode_figure,
        count_label_columns=count_label_columns,
        to_plain_text=to_plain_text,
        typeset_part=typeset_part,
        split_into_runs=_split_into_runs,
    ).encode()
