"""Find contradictory numbers, and the stored decisions that a reviewer must see."""

from collections.abc import Sequence

from prledger.manuscript.commands.inputs import CommandInputs
from prledger.manuscript.consistency import find_inconsistencies
from prledger.manuscript.findings import Finding, Findings
from prledger.manuscript.links import UNDECIDED
from prledger.manuscript.resolution import NumberResolution


def check_consistency(inputs: CommandInputs, resolutions: Sequence[NumberResolution]) -> Findings:
    """Return a failure for each interval or fraction that contradicts the adjacent number."""
    config = inputs.reference_values.config
    weighted_numerals = [
        resolution.numeral
        for resolution in resolutions
        if config
        and (entry := resolution.entry)
        and entry.about.dataset in config.evaluated_datasets
        and config.is_weighted(str(entry.about.dataset))
    ]
    numerals = [resolution.numeral for resolution in resolutions]
    return Findings(
        [
            Finding(inconsistency.numeral.location, inconsistency.message, "failed")
            for inconsistency in find_inconsistencies(numerals, weighted_numerals)
        ]
    )


def list_decisions_for_review(
    _inputs: CommandInputs, resolutions: Sequence[NumberResolution]
) -> Findings:
    """Return each decision that overrules a certain "wrong", and each unconfirmed migrated link."""
    return Findings(
        [
            Finding(resolution.numeral.location, message, "review")
            for resolution in resolutions
            if (message := describe_review_reason(resolution))
        ]
    )


def describe_review_reason(resolution: NumberResolution) -> str | None:
    """Return why the resolution's link needs a review, or None if it needs none."""
    link, named_entry = resolution.link, resolution.proposal.mismatch
    if link.id == UNDECIDED:
        return None
    if named_entry and named_entry.id != link.id:
        return (
            f"the text names {named_entry.id}, which is {named_entry.display} and not "
            f"{link.typed}, but the links file overrules this with `id: {link.id}`."
        )
    if link.migrated:
        return (
            f"{link.typed} was linked to {link.id} in links format 1, and its context does not "
            "confirm that id. Correct the id, or delete `migrated: true` after `prledger link`."
        )
    return None
