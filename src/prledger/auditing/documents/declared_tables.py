"""Verify the tables in `pages.json` against the config's `tables`."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from prledger.auditing.context import AuditContext
from prledger.auditing.results import Failure, Findings, attribute_errors_to
from prledger.documents.pages import Row, group_into_blocks
from prledger.documents.tables.declared import build_declared_table
from prledger.figures.context import RenderContext
from prledger.io import layout
from prledger.ledger.phrases import NameReference, Phrase, to_plain_text
from prledger.ledger.schema import Entry


def _list_references(cell: Phrase) -> list[object]:
    """Return the numbers and the names in `cell`, which no release's wording changes."""
    return [
        (part.id, part.display) if isinstance(part, Entry) else (part.kind, part.key)
        for part in cell
        if isinstance(part, Entry | NameReference)
    ]


def _verify_rounding(file: str, rows: Sequence[Row], audit_context: AuditContext) -> Findings:
    """Verify that each number that a table rounds is within half a unit of its full value."""
    for part in (part for row in rows for cell in row.cells for part in cell):
        if not isinstance(part, Entry):
            continue
        entry = audit_context.ledger.by_id[part.id]
        if entry.value is None or part.display == entry.display:
            continue
        text = part.display.removesuffix("%")
        value = entry.value * (1 if text == part.display else 100)
        if abs(float(text) - value) > 0.5000001 * 10 ** -len(text.partition(".")[2]):
            yield Failure(file, part.id, f"{value} rounded", part.display)


def compare_tables(file: str, expected_rows: Sequence[Row], rows: Sequence[Row]) -> Findings:
    """Report the first row or cell whose numbers, names or bold type are not those declared."""
    for expected, actual in zip_longest(expected_rows, rows, fillvalue=Row("row", [])):
        texts = [
            " | ".join(map(to_plain_text, row.cells)) or "no row" for row in (expected, actual)
        ]
        if list(map(_list_references, expected.cells)) != list(map(_list_references, actual.cells)):
            yield Failure(file, "a declared row or column", *texts)
            return
        if expected.best != actual.best:
            yield Failure(file, f"the bold cells of {texts[0]}", expected.best, actual.best)
            return


def _iter_copies(audit_context: AuditContext, key: str) -> Iterator[tuple[str, list[Row]]]:
    """Yield each file that must show the table `key`, with its rows in `pages.json` or none."""
    assert audit_context.pages is not None
    documents = audit_context.pages.documents
    rows_by_file = {file: document.rows for document in documents for file in document.files}
    for file in layout.list_declared_table_paths(key):
        yield file, rows_by_file.get(file, [])
    blocks = group_into_blocks(rows_by_file.get(layout.REPORT, []))
    tables = (block for block in blocks if block[0].layout and block[0].layout.key == key)
    yield layout.REPORT, [row for table in tables for row in table]


def verify_declared_tables(audit_context: AuditContext) -> Findings:
    """Verify that each file of each declared table has every declared cell, in order."""
    ledger = audit_context.ledger
    context = RenderContext(audit_context.plan, ledger, audit_context.config.primary_dataset, {})
    for key, table in audit_context.config.tables.items():
        with attribute_errors_to("config.yaml"):
            expected_rows = build_declared_table(context, key, table)
        for file, rows in _iter_copies(audit_context, key):
            location = f"{layout.PAGES}, for {file}"
            yield from compare_tables(location, expected_rows, rows)
            yield from _verify_rounding(location, rows, audit_context)
