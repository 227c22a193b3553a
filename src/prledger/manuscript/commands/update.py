"""`prledger update`: rewrite what is stale in a manuscript, and nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from prledger.errors import InputError
from prledger.io.shell import quote_argument
from prledger.manuscript.commands.inputs import CommandInputs, load_inputs
from prledger.manuscript.commands.link import format_number_count, save_links
from prledger.manuscript.document import Edit
from prledger.manuscript.parsers.dispatch import read_manuscript
from prledger.manuscript.resolution import NumberResolution, resolve_numbers
from prledger.manuscript.review import describe_review_reason
from prledger.manuscript.revisions import describe_pending_reviews
from prledger.manuscript.updating.bold import move_bold
from prledger.manuscript.updating.change_set import ChangeSet
from prledger.manuscript.updating.corrections import describe_changed_sentences, prepare_corrections
from prledger.manuscript.updating.decisions import (
    describe_dropped_links,
    describe_open_neighbours,
    describe_table_reviews,
    transfer_decisions,
)
from prledger.manuscript.updating.editor_locks import reject_open_file
from prledger.manuscript.updating.figures import replace_stale_images
from prledger.manuscript.updating.foreign_subjects import (
    describe_foreign_link,
    find_foreign_subject,
)
from prledger.manuscript.updating.transaction import open_transaction, translate_write_errors

UpdateStep = Callable[[CommandInputs, Sequence[NumberResolution]], ChangeSet]
# The steps that follow the numbers' update. Each sees the manuscript as the previous step left it,
# writes nothing itself, and must not change the text of a passage.
UPDATE_STEPS: tuple[UpdateStep, ...] = (replace_stale_images,)


def update_manuscript(manuscript_path: Path, publication_path: Path | None) -> tuple[str, int]:
    """Update the manuscript and its links in one transaction. Return a report and exit status."""
    inputs = load_inputs(manuscript_path, publication_path)
    if inputs.links_file is None:
        raise InputError(
            f"There is no {inputs.links_path}.\n"
            f"Make it with `prledger link {quote_argument(manuscript_path)}`."
        )
    for path in inputs.manuscript.paths:
        reject_open_file(path)
    resolutions, orphaned_links = resolve_numbers(
        inputs.manuscript, inputs.reference_values, inputs.links_file, auto_link=False
    )
    corrections, failures = prepare_corrections(
        inputs.manuscript, [item for item in resolutions if not find_foreign_subject(item)]
    )
    edits = [edit for correction in corrections for edit in correction.edits]
    report = ChangeSet(
        summary=list(describe_changed_sentences(corrections)),
        failures=failures,
        warnings=[f"Not read, so not updated: {error}" for error in inputs.manuscript.parse_errors],
    )
    report.warnings += map(describe_foreign_link, filter(find_foreign_subject, resolutions))
    report.summary += [
        f"For review: {correction.resolution.numeral.location}: {reason}"
        for correction in corrections
        if (reason := describe_review_reason(correction.resolution))
    ]
    bold_step: UpdateStep = partial(move_bold, inputs.manuscript, resolutions, edits)
    with open_transaction() as transaction:
        if edits:
            transaction.write_files(inputs.manuscript.apply_edits(edits))
            inputs, resolutions = _reload_manuscript(manuscript_path, inputs, resolutions, edits)
            report.summary.append(f"Updated {format_number_count(len(corrections))}.")
            report.warnings += describe_dropped_links(corrections, resolutions)
        for run_step in (bold_step, *UPDATE_STEPS):
            change_set = run_step(inputs, resolutions)
            report.summary += change_set.summary
            report.failures += change_set.failures
            report.warnings += change_set.warnings
            if change_set.contents:
                transaction.write_files(change_set.contents)
                inputs, resolutions = _reload_manuscript(manuscript_path, inputs, resolutions, [])
        if backup_paths := transaction.backup_paths.values():
            report.summary.append(f"The original is kept as {', '.join(map(str, backup_paths))}.")
            # The links file is replaced last and atomically, so it needs no rollback.
            with translate_write_errors(inputs.links_path):
                save_links(inputs, resolutions, orphaned_links)
    report.warnings += [
        *describe_open_neighbours(resolutions, corrections),
        *describe_pending_reviews(resolutions),
        *describe_table_reviews(resolutions),
    ]
    text = "\n".join([*report.summary, *report.failures, *report.warnings])
    exit_status = 1 if report.failures else 3 if report.warnings else 0
    return text or "No linked number is stale.", exit_status


def _reload_manuscript(
    path: Path, inputs: CommandInputs, resolutions: Sequence[NumberResolution], edits: list[Edit]
) -> tuple[CommandInputs, list[NumberResolution]]:
    """Parse the manuscript after `edits`, and return the new inputs and resolutions."""
    updated_inputs = replace(inputs, manuscript=read_manuscript(path))
    return updated_inputs, transfer_decisions(inputs.manuscript, resolutions, edits, updated_inputs)
