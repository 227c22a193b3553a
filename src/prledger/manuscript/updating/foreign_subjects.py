"""Detect links of format 1 whose row label or sentence subject is not a model of the study."""

import re

from prledger.manuscript.anchors import split_sentence
from prledger.manuscript.resolution import NumberResolution

# Captures "XGBoost" in "The XGBoost model had". Examples are in test_update_guards.py.
SUBJECT = re.compile(
    r"([\w.-]+)(?: \(\d{4}\))?(?: (?:model|score|classifier|algorithm))?"
    r" (?:had|has|have|achieved|reached|obtained|reported|showed|found|yielded)\b"
)
OWN_SUBJECTS = frozenset(
    {"we", "it", "they", "the", "our", "this", "that", "which", "and", "but", "also", "final"}
)


def find_foreign_subject(resolution: NumberResolution) -> str | None:
    """Return the unknown subject of a stale, unconfirmed migrated link, or None if it has none."""
    link, entry, claim = resolution.link, resolution.entry, resolution.proposal.claim
    if not (link.migrated and resolution.status == "stale" and entry and claim):
        return None
    names = [mention for mention in claim.scope.mentions if mention.is_name]
    if claim.scope.is_recognized or not entry.about.model:
        return None
    if any(name.facet == "model" and name.value == entry.about.model for name in names):
        return None
    if resolution.numeral.passage.cell:
        subjects = [link.row, link.column]
    else:
        subjects = SUBJECT.findall(split_sentence(resolution.numeral)[0])[-1:]
    known_words = {word for name in names for word in re.findall(r"\w+", name.text.lower())}
    for subject in filter(None, subjects):
        words = re.findall(r"\w+", subject.lower())
        if subject.lower() not in OWN_SUBJECTS and known_words.isdisjoint(words):
            return subject
    return None


def describe_foreign_link(resolution: NumberResolution) -> str:
    """Return the warning for a numeral that `update` skips because of its subject."""
    return (
        f"Not updated: {resolution.numeral.location}: {resolution.numeral.text} is linked to "
        f'{resolution.link.id} by links format 1, but its subject "'
        f'{find_foreign_subject(resolution)}" is not in the study. Run `prledger link`, then set '
        "`id: not ours`, or delete `migrated: true` to confirm the id."
    )
