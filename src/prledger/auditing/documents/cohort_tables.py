"""Verify the cohort and flow tables in `pages.json` against the config and the ledger."""

from collections.abc import Sequence

from prledger.auditing.context import AuditContext
from prledger.auditing.documents.declared_tables import compare_tables
from prledger.auditing.documents.placeholders import PhraseLocation, verify_no_typed_digits
from prledger.auditing.results import Failure, Findings
from prledger.documents.pages import Document, Row, group_into_blocks
from prledger.documents.tables.cohort import build_cohort_tables, build_flow_tables
from prledger.figures.context import RenderContext
from prledger.io import layout
from prledger.ledger.cohort_cells import COHORT_PREFIX
from prledger.ledger.schema import Entry

# By outcome, step or measure, the words of which a cell's labels must have one.
REQUIRED_WORDS = {
    "positive": (", positives", ", events"),
    "negative": ("negatives", "non-events"),
    "competing": ("competing",),
    "censored": ("censored",),
    "read": ("read",),
    "eligible": ("eligible",),
    "excluded": ("excluded",),
    "analysed": ("analysed",),
    "missing": ("missing",),
    "unmatched": ("unmatched",),
    "mean": ("mean",),
    "median": ("median",),
    "n_missing": ("missing",),
}


def _is_cohort_table(block: Sequence[Row]) -> bool:
    parts = (part for row in block if row.role == "row" for cell in row.cells for part in cell)
    return any(isinstance(part, Entry) and part.about.cohort for part in parts)


def remove_cohort_tables(document: Document) -> Document:
    """Return `document` without the tables that `verify_cohort_tables` checks."""
    blocks = [block for block in group_into_blocks(document.rows) if not _is_cohort_table(block)]
    return Document(document.files, [row for block in blocks for row in block])


def _select_cohort_rows(rows: Sequence[Row]) -> list[Row]:
    return [row for block in filter(_is_cohort_table, group_into_blocks(rows)) for row in block]


def _verify_labels(file: str, rows: Sequence[Row]) -> Findings:
    """Verify that the labels of each cell name its outcome, step and measure."""
    for header, *body in group_into_blocks(rows):
        for row in (header, *body):
            parts = [part for cell in row.cells for part in cell]
            yield from verify_no_typed_digits(PhraseLocation(file, None, ()), parts)
            for heading, (entry, *_) in zip(header.cells[1:], row.cells[1:], strict=True):
                if not isinstance(entry, Entry) or not (cell := entry.about.cohort):
                    continue
                labels = [part for part in (*row.cells[0], *heading) if isinstance(part, str)]
                text = " ".join(labels).lower()
                measure = entry.about.measure.removeprefix(COHORT_PREFIX)
                for name in (cell.outcome, cell.flow, measure):
                    words = REQUIRED_WORDS.get(name or "", ("",))
                    if not any(word in text for word in words):
                        yield Failure(file, entry.id, f'a label that says "{name}"', text)


def verify_cohort_tables(audit_context: AuditContext) -> Findings:
    """Verify that exactly the planned files have these tables, with every cell in its position."""
    assert audit_context.pages is not None
    plan = audit_context.plan
    context = RenderContext(plan, audit_context.ledger, plan.config.primary_dataset, {})
    cohort_rows, flow_rows = build_cohort_tables(context), build_flow_tables(context)
    expected_rows = {layout.REPORT: flow_rows + cohort_rows}
    expected_rows |= dict.fromkeys(plan.find_document_paths("cohort"), cohort_rows)
    expected_rows |= dict.fromkeys(plan.find_document_paths("flow"), flow_rows)
    documents = audit_context.pages.documents
    actual_rows = {file: document.rows for document in documents for file in document.files}
    for file in expected_rows | actual_rows:
        location = f"{layout.PAGES}, for {file}"
        rows = _select_cohort_rows(actual_rows.get(file, []))
        yield from compare_tables(location, _select_cohort_rows(expected_rows.get(file, [])), rows)
        yield from _verify_labels(location, rows)
