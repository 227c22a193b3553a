"""Decide which of a user's texts can be written to the outputs."""

import re

# Persian and the Indic scripts spell words with zero-width joiners and non-joiners. Between ASCII
# characters, one could only disguise a name or a number.
SPELLING_JOINER = re.compile(
    r"(?<=[^\0-\x7f\u200c\u200d])[\u200c\u200d]+|[\u200c\u200d](?=[^\W\0-\x7f])"
)


def is_printable(text: str) -> bool:
    """Return whether `text` has no control or invisible character, other than in its spelling."""
    return text.isprintable() or SPELLING_JOINER.sub("", text).isprintable()
