"""Verify that the model table has every term of each model, and marks the reference levels."""

from prledger.auditing.results import Failure, Findings
from prledger.documents.pages import REFERENCE_LABEL, Document, Row, group_into_blocks
from prledger.io.layout import PAGES
from prledger.ledger.phrases import NameReference
from prledger.ledger.schema import Ledger


def _list_names(row: Row, kind: str) -> list[str]:
    """Return the keys of the references of `kind` in the first cell of `row`."""
    names = (part for part in row.cells[0] if isinstance(part, NameReference))
    return [name.key for name in names if name.kind == kind]


def verify_model_tables(ledger: Ledger, document: Document) -> Findings:
    """Verify each table in `document` whose rows are terms."""
    for header, *body in group_into_blocks(document.rows):
        actual = [
            (term, [REFERENCE_LABEL] in row.cells)
            for row in body
            for term in _list_names(row, "term")
        ]
        if not actual:
            continue
        models = _list_names(header, "model")
        expected = [
            (key.term, key.measure == "reference_level")
            for key in ledger.by_key
            if key.measure in ("coef", "reference_level") and not key.part and [key.model] == models
        ]
        if actual != expected:
            yield Failure(f"{PAGES}, for {document.files[0]}", "the terms", expected, actual)
