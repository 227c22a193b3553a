"""Read the names that contain the horizon, such as "AUC at 5 years" and "5-year risk"."""

import re

from prledger.ledger.phrases import NameReference, Part, Phrase, concatenate_phrases
from prledger.ledger.schema import Entry

HORIZON, UNIT, OTHER_REFERENCE = "\0", "\1", "\2"
_TIME = f"(?:time {HORIZON}|{HORIZON} {UNIT})"
# The name of each group is an output name of the measure that its pattern denotes.
HORIZON_NAME = re.compile(
    rf"(?P<AUROC>\bAUC at {_TIME})|(?P<prevalence>\b[Rr]isk by {_TIME}|{HORIZON}-{UNIT} risk\b)"
)


def is_horizon(part: Part) -> bool:
    """Return whether `part` is the ledger's entry for the horizon."""
    return isinstance(part, Entry) and part.about.measure == "horizon"


def _encode_part(part: Part) -> str:
    """Return a string as it is, and one character that stands for any reference."""
    if isinstance(part, str):
        return part
    if is_horizon(part):
        return HORIZON
    return UNIT if isinstance(part, NameReference) and part.kind == "word" else OTHER_REFERENCE


def resolve_horizon_names(phrase: Phrase) -> Phrase:
    """Return `phrase` with each name that contains the horizon replaced by its measure's name.

    Any other number in the horizon's position stays in the phrase, and is checked as a result.
    """
    if not any(map(is_horizon, phrase)):
        return phrase
    # One item for each character of the encoded text.
    items = [item for part in phrase for item in (part if isinstance(part, str) else [part])]
    matches = list(HORIZON_NAME.finditer("".join(map(_encode_part, items))))
    for match in reversed(matches):
        items[match.start() : match.end()] = [str(match.lastgroup)]
    return concatenate_phrases(items)
