"""Check the figures and documents of a publication that has no `pages.json`."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from prledger.auditing.context import AuditContext
from prledger.auditing.documents.markup import read_word
from prledger.auditing.figures.primitives import Text
from prledger.auditing.figures.readback import READERS
from prledger.auditing.results import (
    Failure,
    Findings,
    Unchecked,
    UnreadableError,
    attribute_errors_to,
)

DECIMAL = re.compile(r"\d+\.\d+")
STYLING = re.compile(r"(?s)<style>.*?</style>|[\d.]+\\linewidth")  # CSS and column widths


def _extract_text(file_name: str, content: bytes, literal_phrases: Iterable[str]) -> str:
    """Return the text of a file, without tick labels, styling and `literal_phrases`."""
    match file_name.rpartition(".")[2]:
        case "png" | "tiff":
            return ""
        case "docx":
            return " ".join(cell for _, cells in read_word(content) for cell in cells)
        case suffix if suffix in READERS:
            lines = (item.text for item in READERS[suffix](content).items if isinstance(item, Text))
            return " ".join(line for line in lines if not DECIMAL.fullmatch(line.lstrip("-")))
    text = STYLING.sub("", content.decode())
    for phrase in literal_phrases:
        text = text.replace(phrase, "")
    return text


def _collect_known_decimals(audit_context: AuditContext) -> set[str]:
    """Return every decimal that occurs in the settings or in the ledger."""
    ledger = audit_context.ledger
    texts = [
        json.dumps(audit_context.provenance.settings, ensure_ascii=False),
        ledger.model_dump_json(),
        *(repr(entry.value) for entry in ledger.numbers),
    ]
    return {decimal for text in texts for decimal in DECIMAL.findall(text)}


def verify_unstructured_pages(audit_context: AuditContext, file_names: list[str]) -> Findings:
    """Fail each decimal that the ledger lacks, and report the files as otherwise unchecked.

    A decimal that the ledger has may still be shown for the wrong model or measure.
    """
    known_decimals = _collect_known_decimals(audit_context)
    literal_phrases = audit_context.conventions.literal_phrases
    for file_name in file_names:
        with suppress(UnreadableError), attribute_errors_to(file_name):
            text = _extract_text(file_name, audit_context.read_bytes(file_name), literal_phrases)
            for decimal in sorted(set(DECIMAL.findall(text)) - known_decimals):
                yield Failure(file_name, None, "only numbers that the ledger has", decimal)
    yield Unchecked(
        f"{len(file_names)} figures, tables and other pages, because bundles of "
        f"prledger {audit_context.conventions.release} do not record their structure",
        "To make them afresh from the verified predictions, unzip the bundle, run "
        "`prledger run bundle/data`, and audit bundle/data. For a project directory, run it again.",
    )
