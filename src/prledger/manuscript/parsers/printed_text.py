"""The rules for printed text that all manuscript formats share."""

import re

from prledger.manuscript.document import SUBSCRIPT_PREFIX

# Marks a position at which two numbers must not join. It never remains in a passage.
BOUNDARY = "\N{INVISIBLE SEPARATOR}"
JOINING_BOUNDARY = re.compile(
    rf"{BOUNDARY}(?:(?<=\d.)(?={BOUNDARY}*[.,·]?\d)|(?<=\d[.,·)].)(?={BOUNDARY}*\d))"
)
DIGIT = re.compile(r"\d")
# A decimal or percentage that is no part of a DOI, a version or a locator: "0.91", but not "3.4"
RESULT_VALUE = re.compile(r"(?<![\w./:])(?:0[.·]\d+|\.\d+|\d{1,3}\.\d\d+)(?![\w/]|\.\d)|\d\s?\\?%")
PUBLICATION_DATE = re.compile(r"(?i)\b(?:1[6-9]|20)\d\d[a-z]?\b|\bin press\b|\bn\.d\.")
# The start of an author list, or a locator that only a reference has.
REFERENCE_STRUCTURE = re.compile(
    r"""^\W*(?:\d+\W+)? (?:(?:van|von|de|der|den|di|la|le)\s)*
        (?: [^\W\d_a-z][\w'’-]+ (?:\s[A-Z][\w'’-]+)?
            (?: ,\s[A-Z](?:\.|[\w-]+(?:\s[A-Z]\.)?[,.]) | \s[A-Z]{1,3}[,.] | ,?\set\sal\.?,\s )
          | (?:[A-Z]\.[\s-]?)+[A-Z]\w+ )
    | \b(?:19|20)\d\d[a-z]?(?:\s\w{3}(?:\s\d+)?)?;\s?\d | \d\s?\(\d+\)[:,]\s?\w*\d | \bpp\.\s?\d
    | \((?:19|20)\d\d[a-z]?\)\.\s | \.\s(?:19|20)\d\d[a-z]?\.\s | \b(?i:doi|arxiv)\b""",
    re.VERBOSE,
)
URL = re.compile(r"(?i)(?:https?://|\bdoi:\s?|\b10\.\d{4,}/|\barxiv:\s?)\S+")


def has_result_value(text: str) -> bool:
    """Return whether `text` has a decimal or percentage that could be a result."""
    return bool(RESULT_VALUE.search(URL.sub("", text)))


def is_reference_entry(text: str) -> bool:
    """Return whether a paragraph under a references heading is an entry of the list.

    Any other paragraph is prose, since legends and supplements may follow without a heading.
    """
    is_entry = PUBLICATION_DATE.search(text) and REFERENCE_STRUCTURE.search(text)
    return bool(is_entry) and not has_result_value(text)


def get_subscript_prefix(preceding_text: str, subscript: str) -> str:
    """Return "" for a subscript that is part of a name, as in "F1", or else `SUBSCRIPT_PREFIX`."""
    if not DIGIT.search(subscript) and not preceding_text[-1:].isdigit():
        return ""
    is_value = has_result_value(subscript) and not preceding_text.endswith("F")  # F0.5 is a name
    return "" if preceding_text[-1:].isalpha() and not is_value else SUBSCRIPT_PREFIX


def find_joining_boundaries(text: str) -> set[int]:
    """Return the offset of each `BOUNDARY` in `text` without which two numbers would join."""
    if BOUNDARY not in text:
        return set()
    return {match.start() for match in JOINING_BOUNDARY.finditer(text)}
