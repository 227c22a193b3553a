"""`prledger check`: report the status of every number in a manuscript, with a receipt."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from prledger.documents.macros import list_macro_spellings
from prledger.errors import InputError, quote_value
from prledger.io.files import compute_sha256
from prledger.io.shell import quote_argument
from prledger.ledger.schema import Ledger
from prledger.manuscript.bundle_audit import audit_bundle_numbers
from prledger.manuscript.commands.check_report import CheckReport, ClaimReport, ExclusionReport
from prledger.manuscript.commands.inputs import CommandInputs, load_inputs
from prledger.manuscript.findings import Findings
from prledger.manuscript.linker.extraction import Exclusion, scan_digits
from prledger.manuscript.links import UNDECIDED
from prledger.manuscript.reference_values import load_reference_values
from prledger.manuscript.resolution import NumberResolution, resolve_numbers
from prledger.manuscript.review import check_consistency, list_decisions_for_review
from prledger.manuscript.revisions import describe_pending_reviews
from prledger.manuscript.visual_checks import check_bold, check_figures

CheckStep = Callable[[CommandInputs, Sequence[NumberResolution]], Findings]
CHECK_STEPS: tuple[CheckStep, ...] = (check_consistency, check_bold, list_decisions_for_review)


def check_manuscripts(
    manuscript_paths: Sequence[Path],
    publication_path: Path | None,
    previous_publication_path: Path | None = None,
    links_path: Path | None = None,
    *,
    list_exclusions: bool = False,
) -> CheckReport:
    """Verify the numbers in manuscripts. A file that an earlier one includes is checked once.

    With `list_exclusions`, the report also lists the digits that state no result.
    """
    if links_path and len(manuscript_paths) > 1:
        raise InputError("--links describes one manuscript. Check them one at a time.")
    previous_ledger = None
    if previous_publication_path:
        previous_values = load_reference_values(previous_publication_path, require_current=False)
        previous_ledger = previous_values.ledger
    report, checked_paths = CheckReport(), set[Path]()
    for manuscript_path in manuscript_paths:
        if manuscript_path.resolve() not in checked_paths:
            inputs = load_inputs(manuscript_path, publication_path, links_path)
            checked_paths.update(path.resolve() for path in inputs.manuscript.paths)
            bundle_path = inputs.publication_path.resolve()
            if bundle_path.is_file() and str(bundle_path) not in report.audits:
                findings, report.audits[str(bundle_path)] = audit_bundle_numbers(bundle_path)
                report.findings += findings
            resolutions = _extend_report(report, manuscript_path, inputs, previous_ledger)
            report.add_findings(check_figures(inputs, previous_publication_path))
            if list_exclusions:
                report.excluded += _iter_exclusions(inputs, resolutions)
    return report


def _extend_report(
    report: CheckReport, path: Path, inputs: CommandInputs, previous_ledger: Ledger | None
) -> list[NumberResolution]:
    """Check the manuscript at `path`, add the results to `report`, and return the resolutions."""
    manuscript, reference_values = inputs.manuscript, inputs.reference_values
    resolutions, _ = resolve_numbers(
        manuscript,
        reference_values,
        inputs.links_file,
        auto_link=not inputs.links_file,
    )
    if previous_ledger:
        resolutions = list(_apply_previous_ledger(inputs, resolutions, previous_ledger))
    report.claims.extend(map(ClaimReport.from_resolution, resolutions))
    report.gaps.extend(describe_pending_reviews(resolutions))
    macro_errors = list(_describe_unknown_macros(inputs))
    script_macro_count = _count_script_macros(inputs)
    report.macro_count += len(manuscript.macro_references) - len(macro_errors) - script_macro_count
    report.script_macro_count += script_macro_count
    report.gaps.extend([*manuscript.parse_errors, *macro_errors])
    for run_step in CHECK_STEPS:
        report.add_findings(run_step(inputs, resolutions))
    report.remedies.extend(_suggest_commands(path, inputs, resolutions))
    for source_path in manuscript.paths:
        report.receipt[str(source_path)] = compute_sha256(source_path)
    for name, digest in reference_values.digests.items():
        report.receipt[f"the {name}"] = digest
    return resolutions


def _iter_exclusions(
    inputs: CommandInputs, resolutions: Sequence[NumberResolution]
) -> Iterator[ExclusionReport]:
    """Yield every number token that has no resolution, with the reason."""
    vocabulary = inputs.reference_values.build_linker().vocabulary
    positions = {resolution.numeral.position for resolution in resolutions}
    for passage in inputs.manuscript.passages:
        for item in scan_digits(passage, vocabulary.count_words, vocabulary.is_quantity_value):
            if isinstance(item, Exclusion):
                start, reason = item.span[0], item.reason
            elif item.position not in positions:  # the linker omits digits in a model's name
                start, reason = item.start, "name"
            else:
                continue
            line_number = passage.get_line_number(start)
            yield ExclusionReport(str(passage.path), line_number, item.text, reason)


def _apply_previous_ledger(
    inputs: CommandInputs, resolutions: list[NumberResolution], previous_ledger: Ledger
) -> Iterator[NumberResolution]:
    """Link each undecided numeral to its match in `previous_ledger`, so that it can be stale."""
    linker = inputs.reference_values.build_linker(previous_ledger)
    previous_matches = {
        proposal.numeral.position: proposal.match
        for proposal in linker.propose_links(inputs.manuscript.passages)
    }
    for resolution in resolutions:
        previous_entry = previous_matches.get(resolution.numeral.position)
        is_unverified = resolution.status in ("wrong", "not checked")
        if previous_entry and is_unverified and resolution.link.id == UNDECIDED:
            yield resolution.apply_decision(previous_entry.id, inputs.reference_values)
        else:
            yield resolution


def _describe_unknown_macros(inputs: CommandInputs) -> Iterator[str]:
    """Yield a message for each macro call whose id is not in the ledger."""
    macros, entry_ids = inputs.manuscript.macro_references, inputs.reference_values.ledger.by_id
    for syntax in dict.fromkeys(macro.syntax for macro in macros):
        valid_keys = {
            key
            for entry_id in entry_ids
            for key in list_macro_spellings(entry_id, syntax, entry_ids)
        }
        for macro in macros:
            if macro.syntax == syntax and macro.key not in valid_keys:
                yield f"{macro.location}: the ledger has no id {quote_value(macro.key)}."


def _count_script_macros(inputs: CommandInputs) -> int:
    """Return the number of macro calls that insert a number from a script."""
    macros, entries = inputs.manuscript.macro_references, inputs.reference_values.ledger.by_id
    spellings = {
        (syntax, key)
        for syntax in {macro.syntax for macro in macros}
        for entry in entries.values()
        if entry.script
        for key in list_macro_spellings(entry.id, syntax, entries)
    }
    return sum((macro.syntax, macro.key) in spellings for macro in macros)


def _suggest_commands(
    path: Path, inputs: CommandInputs, resolutions: list[NumberResolution]
) -> Iterator[str]:
    """Yield the commands that would resolve the stale and the unchecked numbers."""
    statuses, arguments = {resolution.status for resolution in resolutions}, quote_argument(path)
    if "stale" in statuses and inputs.links_file:
        yield f"To rewrite the stale numbers: prledger update {arguments}"
    if "not checked" in statuses:
        if not inputs.links_file:
            arguments += f" --against {quote_argument(inputs.publication_path)}"
        yield f"To settle the numbers that were not checked: prledger link {arguments}"
