"""Audit a bundle's numbers before a manuscript is compared with them."""

from pathlib import Path

from prledger.auditing.results import MAX_PRINTED_FAILURES
from prledger.manuscript.findings import Finding
from prledger.publication.opening import open_publication
lazy from prledger.auditing.checks import check_integrity, check_numbers, merge_reports
lazy from prledger.auditing.context import AuditContext


def audit_bundle_numbers(bundle_path: Path) -> tuple[list[Finding], str]:
    """Return the findings and the verdict of an audit that reads no figures or documents."""
    with open_publication(bundle_path) as publication:
        audit_context = AuditContext(publication)
        report = merge_reports(check_numbers(audit_context), check_integrity(audit_context))
    location = str(bundle_path)
    findings = [
        Finding(location, f"the audit failed: {failure}", "failed")
        for failure in report.failures[:MAX_PRINTED_FAILURES]
    ]
    reasons = dict.fromkeys(part.reason for check in report.checks for part in check.unchecked)
    findings += [Finding(location, f"{reason}.", "incomplete") for reason in reasons]
    return findings, report.verdict
