"""Verify each document against `pages.json`, the macros against the ledger, and the fixed texts."""

import base64
import html
import json
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from urllib.parse import quote

import yaml

from prledger.auditing.context import AuditContext, compare_mappings
from prledger.auditing.documents.lead import verify_lead
from prledger.auditing.documents.markup import READERS, ParsedRows, mark_bold, read_html
from prledger.auditing.documents.run_record import list_expected_lines
from prledger.auditing.results import Failure, Findings, Unchecked, attribute_errors_to
from prledger.documents.escaping import format_latex_number
from prledger.documents.fixed_texts import (
    VARIABLE_PARTS,
    compute_fixed_digest,
    compute_fixed_digests,
    extract_fixed_text,
)
from prledger.documents.macros import encode_latex_id, encode_quarto_id
from prledger.documents.pages import Row
from prledger.documents.writers.csv import to_csv_text
from prledger.documents.writers.html import build_search_index
from prledger.io.layout import AUDIT, BUNDLE, CHECKSUM, MACROS, OUTPUTS, REPORT, VARIABLES
from prledger.ledger.phrases import NameReference, to_plain_text
from prledger.ledger.schema import Entry
from prledger.ledger.wording import find_stated_result
from prledger.metrics.registry import PlannedMetric
from prledger.publication.environment import PACKAGE_DIRECTORY
lazy from prledger.auditing.figures.text import find_missing_entry_id

RELEASED_DIGESTS_PATH = PACKAGE_DIRECTORY / "auditing" / "documents" / "released_digests.txt"
END_OF_DOCUMENT = "(the end)"


def _normalize_text(text: str) -> str:
    return " ".join(text.replace("−", "-").split())


def _quote_first_difference(expected: str, actual: str) -> list[str]:
    """Return an excerpt of each text around the first character at which they differ."""
    matching_pairs = zip(expected, actual, strict=False)
    common_length = next(
        (index for index, pair in enumerate(matching_pairs) if pair[0] != pair[1]),
        min(len(expected), len(actual)),
    )
    start = max(0, common_length - 50)
    return [repr(text[start : start + 110]) for text in (expected, actual)]


def _list_expected_cells(audit_context: AuditContext, file: str, row: Row) -> list[str]:
    """Return the text that a reader of `file` should find in each cell of `row`."""
    texts = []
    for index, cell in enumerate(row.cells):
        is_csv = file.endswith(".csv")  # which has no bold type
        text = _normalize_text(to_csv_text(cell) if is_csv else to_plain_text(cell))
        texts.append(mark_bold(text) if index in row.best and not is_csv else text)
    if row.role == "image":
        image = audit_context.read_bytes(f"{OUTPUTS}{texts[0]}.svg")
        texts[0] = f"data:image/svg+xml;base64,{base64.b64encode(image).decode()}"
    return texts


def _verify_rows(
    audit_context: AuditContext, file: str, rows: Sequence[Row], parsed_rows: ParsedRows
) -> Findings:
    """Report the first row that differs. A table's empty first cell repeats the one above it."""
    previous_label = ""
    for row_number, (row, parsed_row) in enumerate(zip_longest(rows, parsed_rows), 1):
        role, texts = parsed_row or (None, [END_OF_DOCUMENT])
        actual = list(map(_normalize_text, texts))
        if role == "row" and actual:
            actual[0] = previous_label = actual[0] or previous_label
        expected = _list_expected_cells(audit_context, file, row) if row else [END_OF_DOCUMENT]
        if row and row.role == role == "image" and expected[0] != actual[0]:
            figure_name = to_plain_text(row.cells[0])
            yield Failure(file, None, f"the figure {figure_name}.svg", "another image")
            return
        if row is None or (row.role, expected) != (role, actual):
            expected_text, actual_text = " | ".join(expected), " | ".join(actual)
            parts = [part for cell in row.cells for part in cell] if row else []
            entry_id = find_missing_entry_id(parts, actual_text) if row else None
            excerpts = _quote_first_difference(expected_text, actual_text)
            yield Failure(file, entry_id or f"block {row_number}", *excerpts)
            return


def _compare_sequences(
    subject: str, expected: Sequence[object], actual: Sequence[object]
) -> Findings:
    """Report the first item at which two sequences from the report differ."""
    for expected_item, actual_item in zip_longest(expected, actual):
        if expected_item != actual_item:
            yield Failure(REPORT, subject, expected_item, actual_item)
            return


def _verify_report(audit_context: AuditContext, rows: Sequence[Row], text: str) -> Findings:
    """Verify the report's title, body, links, lead sentence and search index."""
    matches = list(VARIABLE_PARTS[REPORT].finditer(text))
    if [match.lastgroup for match in matches] != ["title", "main", "numbers"]:
        raise ValueError("something other than one title, one body and one ledger")
    title, main_html, index_json = (match[str(match.lastgroup)] for match in matches)
    report = read_html(main_html)
    yield from _verify_rows(audit_context, REPORT, rows, report.rows)
    if html.unescape(title) != to_plain_text(rows[0].cells[0]):
        yield Failure(REPORT, "title", to_plain_text(rows[0].cells[0]), title)

    cells = (cell for row in rows for cell in (row.cells[2:] if row.role == "image" else row.cells))
    parts = [part for cell in cells for part in cell]
    links = [part for part in parts if isinstance(part, NameReference) and part.kind == "link"]
    published_files = {*audit_context.publication.files, AUDIT, BUNDLE, CHECKSUM}
    for link in links:
        if OUTPUTS + link.key not in published_files:
            yield Failure(REPORT, "a link", "a published file", link.key)
    headline = audit_context.plan.headline_metric
    if not audit_context.conventions.has_clinical_headline:
        headline = PlannedMetric("ap", "ap")
    yield from verify_lead(audit_context.ledger, headline, rows)

    expected_index = build_search_index(audit_context.ledger, rows)
    actual_index = json.loads(index_json)
    expected_records, actual_records = expected_index.pop("numbers"), actual_index.pop("numbers")
    yield from compare_mappings(REPORT, expected_index, actual_index)
    expected_ids = [part.id for part in parts if isinstance(part, Entry)]
    expected_links = [(quote(link.key), link.display) for link in links]
    yield from _compare_sequences("what a click shows", expected_ids, report.entry_ids)
    yield from _compare_sequences(
        "what a click or a search shows", expected_records, actual_records
    )
    yield from _compare_sequences("a link", expected_links, report.links)
    expected_lines = list_expected_lines(audit_context)
    yield from _compare_sequences("the run's record", expected_lines, report.record_lines)


def verify_documents(audit_context: AuditContext) -> Findings:
    """Verify that every document shows exactly the rows that `pages.json` has for it."""
    assert audit_context.pages is not None
    for document in audit_context.pages.documents:
        for file in document.files:
            with attribute_errors_to(file):
                content = audit_context.read_bytes(file)
                if file == REPORT:
                    yield from _verify_report(audit_context, document.rows, content.decode())
                else:
                    parsed_rows = READERS[file.rpartition(".")[2]](content)
                    yield from _verify_rows(audit_context, file, document.rows, parsed_rows)


def read_quarto_variables(text: str) -> Iterator[tuple[str, str]]:
    """Yield the dotted name and the value of each variable, duplicates included.

    Only the lines of quoted strings are parsed. Any other line counts as fixed text.
    """
    lines = "".join(VARIABLE_PARTS[VARIABLES].findall(text))
    key_path: list[str] = []
    expects_value = False
    for event in yaml.parse(lines, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.MappingStartEvent):
            expects_value = False
        elif isinstance(event, yaml.MappingEndEvent):
            del key_path[-1:]
        elif isinstance(event, yaml.ScalarEvent):
            if expects_value:
                yield ".".join(key_path), event.value
                key_path.pop()
            else:
                key_path.append(event.value)
            expects_value = not expects_value


def _verify_definitions(
    file: str, expected: dict[str, str], definitions: Sequence[tuple[str, str]]
) -> Findings:
    actual = dict(definitions)
    if len(actual) < len(definitions):
        yield Failure(file, None, "each id once", "one twice")
    yield from compare_mappings(file, expected, actual)


def verify_macros(audit_context: AuditContext) -> Findings:
    """Verify that the LaTeX macros and the Quarto variables are exactly the ledger's displays."""
    displays = {entry.id: entry.display for entry in audit_context.ledger.numbers}
    with attribute_errors_to(MACROS):
        macros = VARIABLE_PARTS[MACROS].findall(audit_context.read_bytes(MACROS).decode())
    expected_macros = {
        encode_latex_id(entry_id): format_latex_number(display)
        for entry_id, display in displays.items()
    }
    yield from _verify_definitions(MACROS, expected_macros, macros)

    # A variable's name may be the encoded id or the plain one.
    ids_by_name = {encode_quarto_id(entry_id, displays): entry_id for entry_id in displays}
    with attribute_errors_to(VARIABLES):
        text = audit_context.read_bytes(VARIABLES).decode()
        variables = [
            (ids_by_name.get(name, name), value) for name, value in read_quarto_variables(text)
        ]
    yield from _verify_definitions(VARIABLES, displays, variables)


def verify_fixed_texts(audit_context: AuditContext) -> Findings:
    """Verify that each fixed text is exactly what some release of prledger writes."""
    pages, files = audit_context.pages, audit_context.publication.files
    current_digests, recorded_digests = compute_fixed_digests(), pages.fixed if pages else {}
    known_digests = {*current_digests.values(), *RELEASED_DIGESTS_PATH.read_text("utf-8").split()}
    for file in sorted(current_digests.keys() & files.keys()):
        if file == REPORT and not pages:
            continue
        with attribute_errors_to(file):
            text = files[file].read_bytes().decode()
        digest = compute_fixed_digest(file, text)
        if digest in known_digests:
            continue
        if recorded_digests.get(file, digest) != digest:
            yield Failure(file, None, "its fixed text as prledger wrote it", "it changed")
        elif result := find_stated_result(extract_fixed_text(file, text)):
            yield Failure(file, None, "no result in its fixed text", result)
        else:
            yield Unchecked(
                f"the fixed text of {file}, which is not that of any release known here",
                "Audit again with the newest prledger.",
            )
