"""`prledger.audit`: verify a publication, from its files' digests to its figures' pixels."""

import os
import re
import sys
from dataclasses import replace
from pathlib import Path

from prledger.auditing.results import Report
from prledger.errors import InputError, quote_value
from prledger.io import layout
from prledger.io.files import decode_text, read_bytes
from prledger.processes import (
    MIN_PARALLEL_ITEMS,
    get_available_cpu_count,
    preload_workers,
    start_in_worker,
)
from prledger.publication.opening import Publication, open_publication

# Lazy, so that an archive beyond the limits is rejected at once and in little memory.
lazy from prledger.auditing.checks import (
    check_files,
    check_numbers,
    check_script_reruns,
    inspect_documents,
    merge_reports,
    start_figure_checks,
)
lazy from prledger.auditing.context import AuditContext
lazy from prledger.disclosure.private_files import include_private_files

READBACK_MODULES = ("prledger.auditing.figures.readback", "prledger.auditing.checks")
SHA256_PATTERN = re.compile(r"\b[0-9a-fA-F]{64}\b")
MAX_CHECKSUM_FILE_BYTES = 2**20
TRUSTED_CODE = "the bundle's own code and its record of an earlier audit; no result relies on them"
TRUSTED_WORKFLOW = TRUSTED_CODE.replace("own code", "copy of prledger")


def _resolve_checksum(sha256: str | os.PathLike[str], archive_name: str) -> str:
    """Return the lower-case digest from its digits, a `sha256sum` line, or a file of such lines."""
    argument = os.fspath(sha256)
    first_word = argument.strip().partition(" ")[0]
    if SHA256_PATTERN.fullmatch(first_word):
        return first_word.lower()
    if not os.path.isfile(argument):  # noqa: PTH113 - pathlib raises on a name that is too long
        raise InputError(
            f"{quote_value(argument)} is not a SHA-256, which is 64 hexadecimal digits, "
            "nor a file with one."
        )
    content = read_bytes(Path(argument), MAX_CHECKSUM_FILE_BYTES)
    lines = decode_text(content, argument)[0].splitlines()
    name_pattern = re.compile(rf"[\s*/\\(]{re.escape(archive_name)}(\)|\s*$)")
    archive_lines = [line for line in lines if name_pattern.search(line)]
    digests: list[str] = SHA256_PATTERN.findall("\n".join(archive_lines or lines))
    if len(set(digests)) != 1:
        raise InputError(
            f"{argument} does not hold exactly one SHA-256 for {archive_name}. "
            "Give the digits themselves."
        )
    return digests[0].lower()


def _build_worker_context(publication: Publication) -> AuditContext:
    """Return a context with absolute paths, since a worker may have another current directory."""
    files = {name: path.absolute() for name, path in publication.files.items()}
    project_directory = publication.project.absolute() if publication.project else None
    return AuditContext(replace(publication, files=files, project=project_directory))


def _run_checks(
    publication: Publication, expected_sha256: str | None, *, run_scripts: bool
) -> Report:
    """Run every check. Workers read documents and figures while this process checks the numbers."""
    cpu_count = get_available_cpu_count()
    figure_count = sum(name.endswith(".svg") for name in publication.files)
    get_document_findings = None
    # A worker's start-up is free while this process imports scikit-learn.
    if cpu_count > 1 and (figure_count >= MIN_PARALLEL_ITEMS or "sklearn" not in sys.modules):
        preload_workers(*READBACK_MODULES, core_count=min(cpu_count, figure_count))
        get_document_findings = start_in_worker(
            inspect_documents, _build_worker_context(publication)
        )
    audit_context = AuditContext(publication, threads=cpu_count)
    figure_findings = start_figure_checks(audit_context)
    number_report = check_numbers(audit_context)
    file_report = check_files(
        audit_context, figure_findings, expected_sha256, get_document_findings
    )
    report = merge_reports(number_report, file_report)
    return check_script_reruns(audit_context, report) if run_scripts else report


def audit(
    path: str | os.PathLike[str],
    sha256: str | os.PathLike[str] | None = None,
    *,
    run_scripts: bool = False,
) -> Report:
    """Verify a publication's files, numbers, figures and documents.

    No file is changed, and no code from the publication is executed without `run_scripts`.

    Parameters
    ----------
    path : str or path-like
        A project directory after `prledger run`, a `bundle.zip`, or an unzipped bundle. A project
        with `rows: false` is recomputed from its full bundle, if `private/` holds that.
    sha256 : str or path-like, optional
        The published checksum of the zip: its 64 digits, a line of `sha256sum`, or the path of a
        file of such lines.
    run_scripts : bool, default False
        Execute the authors' scripts on a copy of their inputs, and compare their numbers with the
        published ones. They run with your permissions, and only if no other check fails.

    Returns
    -------
    Report
        The result of each check. Its `verdict` is ``"passed"``, ``"failed"`` or ``"incomplete"``.
        A published file that is missing or malformed is a failure, and raises nothing.

    Raises
    ------
    InputError
        If `path` holds no publication, if an archive cannot be unzipped, if an archive or file
        exceeds the size limits, if a file has the schema of a later release, or if `sha256` is
        invalid or there is no zip to compare it with.

    Examples
    --------
    In a project directory, after `prledger run`:

    >>> import prledger
    >>> report = prledger.audit("outputs/bundle.zip", sha256="outputs/bundle.zip.sha256")
    >>> report.verdict, report.failures
    ('passed', [])
    """
    location = Path(path)
    archive_name = location.name if location.is_file() else Path(layout.BUNDLE).name
    expected_sha256 = None if sha256 is None else _resolve_checksum(sha256, archive_name)
    with open_publication(location) as publication:
        if expected_sha256 and not publication.archive and layout.BUNDLE not in publication.files:
            raise InputError(
                f"{path} is not a zip and holds none, so there is no checksum to compare."
            )
        with include_private_files(publication) as full_publication:
            report = _run_checks(full_publication, expected_sha256, run_scripts=run_scripts)
    if publication.is_bag:
        trusted_code = TRUSTED_WORKFLOW if run_scripts else TRUSTED_CODE
        return replace(report, trusted=[*report.trusted, trusted_code])
    return report
