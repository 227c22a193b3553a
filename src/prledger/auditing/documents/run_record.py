"""The report's record of its run: the audit's counts and inputs, the version and a ledger digest.

The counts exist only after the audit, so the run audits a report whose record is empty, and fills
the record as it packs the bundle. A later audit builds the same lines from `audit.json`, the
provenance and the ledger. Their wording is therefore a stored format.
"""

from collections.abc import Iterator
from html import escape
from pathlib import Path

from pydantic import TypeAdapter

from prledger.auditing.context import AuditContext
from prledger.auditing.results import Report
from prledger.config.project import Config
from prledger.disclosure.scripts import list_public_scripts
from prledger.io import layout
from prledger.io.files import compute_sha256

RECORD_START, RECORD_END = '<section class="run-record">', "</section>"
IS_SHIPPED = {True: "In the bundle.", False: "Not in the bundle."}


def _describe_source_data(config: Config, passed_checks: set[str]) -> str:
    if "source data" in passed_checks:
        status = "at hand, and compared with the frozen predictions."
    else:
        status = "read when the predictions were frozen. The audit started from those predictions."
    is_shipped = bool(config.simulation) and not config.is_public_release
    return f"Source data: {status} {IS_SHIPPED[is_shipped]}"


def _describe_training_data(config: Config, passed_checks: set[str]) -> str:
    if "refit" in passed_checks:
        status = "at hand, and the models that prledger fitted were refitted to it."
    elif config.fitted_models or "training" not in config.datasets:
        status = "not at hand, so no model was refitted."
    else:
        status = "read when the predictions were frozen, but prledger fitted no model to it."
    has_copy = config.simulation or (config.fitted_models and config.bundle.training_data)
    is_shipped = bool(has_copy) and not config.is_public_release
    return f"Training data: {status} {IS_SHIPPED[is_shipped]}"


def _describe_scripts(config: Config) -> str:
    if not config.scripts:
        return "Scripts: the config declares none, so none was at hand."
    shipped = list_public_scripts(config) if config.is_public_release else list(config.scripts)
    return (
        "Scripts: at hand, with their recorded hashes. The audit did not execute them. "
        f"In the bundle: {len(shipped)} of {len(config.scripts)}."
    )


def iter_record_lines(
    report: Report, config: Config, version: str, ledger_path: Path
) -> Iterator[str]:
    """Yield the paragraphs of the record. `report` is the run's own audit."""
    passed_checks = {check.name for check in report.checks if check.status == "pass"}
    yield report.format_summary()
    yield f"Written by prledger {version}. SHA-256 of numbers.json: {compute_sha256(ledger_path)}"
    yield _describe_source_data(config, passed_checks)
    yield _describe_training_data(config, passed_checks)
    yield _describe_scripts(config)
    yield f"Row-level predictions: at hand. {IS_SHIPPED[not config.is_public_release]}"
    yield from (f"Not verified independently: {text}." for text in report.trusted)


def fill_record(report_html: bytes, lines: Iterator[str]) -> bytes:
    """Return the report with a paragraph for each of `lines` in its empty record."""
    paragraphs = "".join(f"\n<p>{escape(line)}</p>" for line in lines)
    empty, filled = RECORD_START + RECORD_END, f"{RECORD_START}{paragraphs}\n{RECORD_END}"
    return report_html.replace(empty.encode(), filled.encode(), 1)


def list_expected_lines(audit_context: AuditContext) -> list[str]:
    """Return the paragraphs that the record of the publication under audit must have."""
    if audit_context.is_self_audit or not audit_context.conventions.has_run_record:
        return []
    report = audit_context.load_file(
        layout.AUDIT, lambda path: TypeAdapter(Report).validate_json(path.read_bytes())
    )
    config, version = audit_context.config, audit_context.provenance.prledger
    return list(iter_record_lines(report, config, version, audit_context.files[layout.LEDGER]))
