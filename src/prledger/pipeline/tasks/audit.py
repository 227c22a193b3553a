"""Tasks that audit a build before it is published."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import TypeAdapter

from prledger.analysis.declared import collect_input_digests
from prledger.auditing.checks import FigureFindings, check_files, check_numbers, start_readback
from prledger.auditing.context import AuditContext
from prledger.auditing.results import Finding, Report
from prledger.io.files import compute_sha256
from prledger.pipeline.jobs import MismatchError
from prledger.pipeline.project import Project
from prledger.pipeline.verified_figures import VerifiedFigures
from prledger.processes import run_in_worker
from prledger.publication.opening import Publication
from prledger.publication.provenance import Provenance
from prledger.scripts.digests import collect_script_digests


def build_provenance(
    project: Project, build_paths: Sequence[str], *, hash_files: bool = True
) -> Provenance:
    """Return the provenance of a build. Without `hash_files`, it lists no files."""
    reader = project.open_build_files(build_paths)
    input_digests = collect_input_digests(reader.prediction_metadata, reader.coefficients)
    input_digests |= collect_script_digests(project.config, reader.script_records)
    file_digests = {name: compute_sha256(path) for name, path in reader.files.items() if hash_files}
    return Provenance.from_config(project.config, input_digests, file_digests)


def _build_audit_context(
    project: Project, build_paths: Sequence[str], provenance: Provenance, thread_count: int
) -> AuditContext:
    """Present the files of a build to the audit as a publication."""
    files = project.map_published_names(build_paths)
    publication = Publication(
        {name: path.absolute() for name, path in files.items()},
        project=project.config_path.parent.absolute(),
    )
    return AuditContext(publication, provenance, project.config, thread_count)


def _write_passing_report(report: Report, path: str) -> None:
    if not report.ok:
        raise MismatchError(f"{report}\nNothing was published.")
    Path(path).write_bytes(TypeAdapter(Report).dump_json(report))


def read_report(path: str) -> Report:
    """Read the result of `audit_numbers` or `audit_files`."""
    return TypeAdapter(Report).validate_json(Path(path).read_bytes())


def audit_numbers(
    project: Project, input_paths: Sequence[str], thread_count: int, *, report_path: str
) -> None:
    """Recompute the ledger from the predictions. Raises MismatchError if a number differs."""
    provenance = build_provenance(project, input_paths, hash_files=False)
    context = _build_audit_context(project, input_paths, provenance, thread_count)
    _write_passing_report(run_in_worker(check_numbers, context), report_path)


def _start_changed_figure_checks(
    context: AuditContext, verified_figures: VerifiedFigures
) -> FigureFindings:
    """Start to read back each figure that has not passed yet. Iterating records those that do."""
    jobs = context.render_jobs
    passed_checks = [verified_figures.find_passed_checks(job, job.files) for job in jobs]
    changed_jobs = [job for job, names in zip(jobs, passed_checks, strict=True) if not names]
    new_results = start_readback(changed_jobs, context.threads)

    def collect_results() -> Iterator[list[tuple[str, list[Finding]]]]:
        passed_jobs = []
        for job, names in zip(jobs, passed_checks, strict=True):
            results = [(name, list[Finding]()) for name in names] or next(new_results)
            if not any(findings for _, findings in results):
                passed_jobs.append((job, list(dict(results))))
            yield results
        verified_figures.write_record(passed_jobs)

    return collect_results()


def audit_files(
    project: Project,
    input_paths: Sequence[str],
    thread_count: int,
    *,
    report_path: str,
    is_forced: bool,
) -> None:
    """Read the figures and documents back. Raises MismatchError if one contradicts the ledger."""
    provenance = build_provenance(project, input_paths)
    context = _build_audit_context(project, input_paths, provenance, thread_count)
    verified_figures = VerifiedFigures(project, is_forced=is_forced)
    figure_findings = _start_changed_figure_checks(context, verified_figures)
    _write_passing_report(check_files(context, figure_findings), report_path)
