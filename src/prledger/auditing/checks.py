"""Run the checks of an audit, and collect their findings into a report.

A run audits itself with the checks of `Plan.list_checks`. `prledger audit` adds those of the bag,
the config and the source data, and checks every published file whatever the plan lists.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain

from prledger.auditing.context import AuditContext
from prledger.auditing.results import (
    CHECK_METHODS,
    Check,
    Failure,
    Finding,
    NamedFindings,
    Report,
    Trusted,
    Unchecked,
    UnreadableError,
    attribute_errors_to,
)
from prledger.figures.render_job import RenderJob
from prledger.io import layout
from prledger.ledger.measures import MEASURES, SCRIPT_MEASURE, StatisticKey
from prledger.ledger.schema import Entry
from prledger.ledger.validation_labels import is_cross_validated, split_variant
from prledger.processes import map_in_processes
lazy from prledger.auditing.documents import exports
lazy from prledger.auditing.documents.structure import verify_structure
lazy from prledger.auditing.documents.unstructured import verify_unstructured_pages
lazy from prledger.auditing.figures import readback
lazy from prledger.auditing.integrity import bag, files
lazy from prledger.auditing.ledger_entries import verify_ledger
lazy from prledger.auditing.recompute.comparison import verify_recomputed
lazy from prledger.auditing.rederivation import Rederivation
lazy from prledger.auditing.scripts.files import verify_script_files
lazy from prledger.auditing.scripts.rerun import iter_rerun_checks

# Lazy, because the numbers need scikit-learn and the figures need matplotlib, and a run checks the
# two in different processes.
lazy from prledger.auditing.sources.cohort import verify_cohort_size, verify_training_cohort
lazy from prledger.auditing.sources.predictions import verify_predictions, verify_simulation
lazy from prledger.auditing.sources.refit import verify_refit
lazy from prledger.auditing.sources.validation import verify_internal_validation

CHECKS = {
    "checksum": "the zip has the SHA-256 that was given",
    "bag": "the bundle's manifests list exactly its files, with their hashes",
    "files": "each published file has its recorded hash and is covered by a check, and none is "
    "missing or extra",
    "bundle": "bundle.zip is intact and contains these outputs",
    "workflow": "the source code, helper scripts and pinned requirements in the bundle are the "
    "recorded ones",
    "config": "config.yaml has the settings that the run used",
    "source data": "the frozen predictions follow from the source data",
    "refit": "scikit-learn and SciPy find the same coefficients, standard errors and odds ratios "
    "on the training data (independent)",
    "resamples": "scikit-learn's refits give the same bootstrap replicates or out-of-fold "
    "predictions (independent)",
    "recomputed": "scikit-learn, SciPy and direct counts give the same curves and estimates "
    "(independent)",
    "re-derived": "computing the intervals, thresholds, plotted points and remaining numbers again "
    "gives the same values (prledger's own code, not independent)",
    "ledger": "the ledger has the numbers of stats.csv, each correctly rounded and covered by a "
    "check",
    "scripts": "each of the authors' scripts has its recorded hash, as does each input in a "
    "project",
    "rerun numbers": "the authors' scripts give the same numbers again (with --run-scripts)",
    "rerun figures": "the authors' scripts draw the same figures again (with --run-scripts)",
    "pages": "each number in a figure or document appears beside the right model, metric and data "
    "set, and no other text states a result",
    "figure text": "each SVG and PDF shows the expected text and numbers, visibly and in the right "
    "positions",
    "drawing": "each curve and marker is drawn at its data points, in the colour of its legend "
    "entry",
    "raster files": "each PNG and TIFF shows the same image as its PDF",
    "exports": "the tables, captions, methods text and report show the expected text and numbers",
    "macros": "the LaTeX macros and Quarto variables give the ledger's numbers",
    "fixed texts": "the notices, the ledger's schema and the report's JavaScript are those of a "
    "prledger release",
}
MAX_DETAIL_REASONS = 3

type FindingsByCheck = dict[str, list[Finding]]
type FigureFindings = Iterable[list[tuple[str, list[Finding]]]]  # per figure, by check name


def _iter_script_checks(audit_context: AuditContext) -> NamedFindings:
    """Yield the check of the authors' scripts, if there are any and the config can be read."""
    with suppress(UnreadableError):  # the check of the files reports it
        if audit_context.config.scripts:
            yield "scripts", verify_script_files(audit_context)


def _iter_integrity_checks(
    audit_context: AuditContext, expected_sha256: str | None
) -> NamedFindings:
    """Yield the checks of digests, manifests and the config."""
    publication = audit_context.publication
    if expected_sha256:
        yield "checksum", bag.verify_checksum(publication, expected_sha256)
    if publication.is_bag:
        yield "bag", bag.verify_bag(audit_context)
        yield "workflow", files.verify_workflow(audit_context)
    yield "files", files.verify_files(audit_context)
    yield from _iter_script_checks(audit_context)
    if audit_context.is_self_audit:
        return
    if publication.is_bag or publication.has_project_file("config.yaml"):
        yield "config", files.verify_config(audit_context)
    # A bag's payload is a project directory too, but has no bundle.zip until it is regenerated.
    is_payload = publication.has_project_file("regenerate.py")
    if not publication.is_bag and (layout.BUNDLE in publication.files or not is_payload):
        yield "bundle", files.verify_project_bundle(audit_context)


def _iter_public_number_checks(audit_context: AuditContext) -> NamedFindings:
    """Yield the checks of the numbers that are possible without rows."""
    full_bundle_sha256 = audit_context.provenance.full_bundle_sha256
    unchecked = Unchecked(
        "the numbers and curves were not recomputed, since this public release holds no rows",
        f"To recompute them, ask the authors for the full bundle, of SHA-256 {full_bundle_sha256}.",
    )
    yield "recomputed", iter([unchecked])
    yield "ledger", verify_ledger(audit_context, [])


def iter_number_checks(audit_context: AuditContext) -> NamedFindings:
    """Yield the checks of the numbers. They share state, so consume each before the next.

    Each data set's checks are adjacent, so that only one table is in memory at a time.
    """
    if audit_context.is_public:
        yield from _iter_public_number_checks(audit_context)
        return
    config, plan = audit_context.config, audit_context.plan
    rederivation = Rederivation(audit_context)
    if config.simulation:
        yield "source data", verify_simulation(audit_context)
    if "refit" in audit_context.planned_checks:
        yield "refit", verify_refit(audit_context)
    if "resamples" in audit_context.planned_checks:
        yield "resamples", verify_internal_validation(audit_context)
    if plan.decision_paths:
        yield "re-derived", rederivation.verify_decisions()
    for dataset, metadata in audit_context.prediction_metadata.items():
        # A run has just read its sources, so it reads them again only to confirm a ledger entry.
        is_planned = plan.needs_source_check(has_dropped_rows=bool(metadata.dropped))
        if is_planned or not audit_context.is_self_audit:
            yield "source data", verify_predictions(audit_context, dataset)
        if plan.cohort_datasets:
            yield "recomputed", verify_cohort_size(audit_context, dataset)
        yield "recomputed", verify_recomputed(audit_context, dataset)
        yield "re-derived", rederivation.verify_dataset(dataset)
    if "training" in plan.cohort_datasets and "training" not in config.evaluated_datasets:
        yield "source data", verify_training_cohort(audit_context)
    yield "re-derived", rederivation.verify_declared()
    yield "ledger", verify_ledger(audit_context, rederivation.statistics)


def inspect_figure(job: RenderJob) -> list[tuple[str, list[Finding]]]:
    """Read a figure back. Only the process that calls this imports matplotlib and the readers."""
    return readback.inspect_figure(job)


def start_readback(
    jobs: Sequence[RenderJob], core_count: int
) -> Iterator[list[tuple[str, list[Finding]]]]:
    """Start to read the figures of `jobs` back. Iterating the result waits for their findings."""
    return map_in_processes(inspect_figure, jobs, core_count, RenderJob.estimate_cost)


def start_figure_checks(audit_context: AuditContext) -> FigureFindings:
    """Start to read the figures back in worker processes. Iterating the result waits for them."""
    try:
        jobs = audit_context.render_jobs
    except UnreadableError as error:
        return [[("figure text", [error.failure])]]
    return start_readback(jobs, audit_context.threads)


def _iter_document_checks(audit_context: AuditContext) -> NamedFindings:
    """Yield the checks of the macros, the pages and the documents."""
    yield "macros", exports.verify_macros(audit_context)
    yield "fixed texts", exports.verify_fixed_texts(audit_context)
    if audit_context.pages is None:
        file_names = files.list_page_files(audit_context)
        yield "pages", verify_unstructured_pages(audit_context, file_names)
        return
    yield "pages", verify_structure(audit_context)
    yield "exports", exports.verify_documents(audit_context)


def collect_findings(checks: NamedFindings, fallback_check: str) -> FindingsByCheck:
    """Run `checks`, and return the findings by check name.

    An unreadable file fails the check that reads it. If `checks` itself reads the file, to decide
    which checks apply, the failure is recorded under `fallback_check` and the remainder is skipped.
    """
    findings_by_check: FindingsByCheck = {}

    @contextmanager
    def record_errors(check_name: str) -> Iterator[None]:
        try:
            with attribute_errors_to(layout.OUTPUTS):
                yield
        except UnreadableError as error:
            findings_by_check.setdefault(check_name, []).append(error.failure)

    with record_errors(fallback_check):
        for check_name, findings in checks:
            with record_errors(check_name):
                findings_by_check.setdefault(check_name, []).extend(findings)
    return findings_by_check


def _build_check(name: str, findings: list[Finding]) -> Check:
    """Return the result of the check `name`, without duplicate findings."""
    failures = {str(finding): finding for finding in findings if isinstance(finding, Failure)}
    unchecked = list(dict.fromkeys(part for part in findings if isinstance(part, Unchecked)))
    if failures:
        detail = f"it is not true that {CHECKS[name]}"
        return Check(name, "fail", detail, list(failures.values()), unchecked)
    if unchecked:
        detail = "; ".join(part.reason for part in unchecked[:MAX_DETAIL_REASONS])
        return Check(name, "not checked", detail, [], unchecked)
    return Check(name, "pass", CHECKS[name])


def _build_report(
    audit_context: AuditContext, findings_by_check: FindingsByCheck, method_counts: dict[str, int]
) -> Report:
    """Return the report. A check that took its input on trust is never listed as passed."""
    checks: list[Check] = []
    trusted: list[str] = []
    for name, findings in findings_by_check.items():
        trusted_inputs = [finding for finding in findings if isinstance(finding, Trusted)]
        trusted += [item.description for item in trusted_inputs]
        check = _build_check(name, findings)
        if check.status != "pass" or all(item.is_partial for item in trusted_inputs):
            checks.append(check)
    digests: dict[str, str] = {}
    with suppress(UnreadableError):
        digests = dict(audit_context.provenance.files)
    digests.pop(layout.AUDIT, None)
    return Report(checks, list(dict.fromkeys(trusted)), method_counts, digests)


def _rests_on_resamples(audit_context: AuditContext, key: StatisticKey) -> bool:
    """Return whether only a refit can verify `key`. Out-of-fold predictions verify metrics."""
    is_corrected = split_variant(key.measure)[1] and not is_cross_validated(audit_context.config)
    return bool(is_corrected) or key.measure in ("n_validation_failed", "n_validation_undefined")


def _get_check_method(audit_context: AuditContext, entry: Entry) -> str:
    """Return the key in `CHECK_METHODS` for how this audit verified `entry`."""
    key = entry.about
    if _rests_on_resamples(audit_context, key) and audit_context.refitted_fraction < 1:
        return "re-derived" if audit_context.refitted_fraction else "trust"
    if entry.id in audit_context.recomputed_ids:
        return "independent"
    if key.measure == SCRIPT_MEASURE:
        return "script"
    if key.measure not in MEASURES or audit_context.is_public:
        return "trust"
    if key.cohort:
        return "source" if key.dataset in audit_context.cohort_checked_datasets else "trust"
    is_from_fit = key.dataset == "training" and not audit_context.config.internal_validation
    if not is_from_fit and MEASURES[key.measure].basis != "source":
        return "re-derived"
    if (key.dataset or "training") not in audit_context.source_checked_datasets:
        return "trust"
    return "independent" if key.measure in ("coef", "or") else "source"


def check_numbers(audit_context: AuditContext) -> Report:
    """Verify the ledger against the frozen predictions, and those against their sources."""
    findings_by_check = collect_findings(iter_number_checks(audit_context), "recomputed")
    counts = Counter[str]()
    with suppress(UnreadableError):
        entries = audit_context.ledger.numbers
        counts.update(_get_check_method(audit_context, entry) for entry in entries)
    methods = (method for method in CHECK_METHODS if method != "script" or counts[method])
    method_counts = {method: counts[method] for method in methods}
    return _build_report(audit_context, findings_by_check, method_counts)


def check_integrity(audit_context: AuditContext) -> Report:
    """Verify the files against their digests, without reading figures or documents back."""
    findings_by_check = collect_findings(_iter_integrity_checks(audit_context, None), "files")
    return _build_report(audit_context, findings_by_check, {})


def inspect_documents(audit_context: AuditContext) -> FindingsByCheck:
    """Verify the macros, the pages and the documents against the ledger."""
    return collect_findings(_iter_document_checks(audit_context), "figure text")


def check_files(
    audit_context: AuditContext,
    figure_findings: FigureFindings,
    expected_sha256: str | None = None,
    get_document_findings: Callable[[], FindingsByCheck] | None = None,
) -> Report:
    """Verify the files against their digests, and the rendered outputs against the ledger.

    `figure_findings` is the result of `start_figure_checks`. `get_document_findings` waits for an
    `inspect_documents` that has been started in a worker.
    """
    integrity_checks = _iter_integrity_checks(audit_context, expected_sha256)
    findings_by_check = collect_findings(integrity_checks, "files")
    findings_by_check |= (get_document_findings or partial(inspect_documents, audit_context))()
    figure_checks = ((name, iter(items)) for name, items in chain.from_iterable(figure_findings))
    for check_name, findings in collect_findings(figure_checks, "figure text").items():
        findings_by_check.setdefault(check_name, []).extend(findings)
    return _build_report(audit_context, findings_by_check, {})


def check_script_reruns(audit_context: AuditContext, report: Report) -> Report:
    """Execute the authors' scripts unless `report` has failed, and return it with the results."""
    checks = iter_rerun_checks(audit_context, has_failures=bool(report.failures))
    rerun_report = _build_report(audit_context, collect_findings(checks, "rerun numbers"), {})
    return merge_reports(report, rerun_report)


def merge_reports(number_report: Report, file_report: Report) -> Report:
    """Combine the results of `check_numbers` and `check_files`, in the order of `CHECKS`."""
    check_names = list(CHECKS)
    checks = number_report.checks + file_report.checks
    return Report(
        sorted(checks, key=lambda check: check_names.index(check.name)),
        number_report.trusted + file_report.trusted,
        number_report.numbers,
        file_report.files,
    )
