"""Decide whether every word that may qualify a numeral is recognised.

The test is an allowlist. A word is recognised if it is in a mention, a numeral or a reference to a
figure or table, or is one of `FUNCTION_WORDS`. Negations, modal verbs, authors and populations
need no list, because they are unrecognised like any other word.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from prledger.manuscript.document import CITATION_PLACEHOLDER
from prledger.manuscript.linker.mentions import Mention
from prledger.manuscript.linker.phrases import (
    COMPARISON_WORDS,
    FUNCTION_WORDS,
    SOURCE_NOUNS,
    TOKEN,
    stem_word,
)

KNOWN_STEMS = FUNCTION_WORDS | COMPARISON_WORDS
# Each pattern has examples in tests/manuscript/linker/test_qualifiers.py.
NEUTRAL_PHRASE = re.compile(
    r"(?i)\b(?=[sftluopabc])(?:(?:supplementary )?(?:fig(?:ure)?s?\.?|tables?)"
    r"\s*(?:S?\d+[a-z]?\b|※)"
    r"|\b(?:lower|upper) (?=limit|bound|CI|conf)|\b(?:this|our|present) study\b"
    r"|\bstandard (?:error|deviation)s?\b|\bper ?cent(?:age points?)?\b"
    r"|\badjusted (?=p\b)|\bbootstrap (?=CI|conf|int|9\d)|\bcomparison (?=of)"
    r"|\b(?:used|set) (?=(?:a|the) threshold)|\bfixed (?=threshold))"
)
LABEL_NUMBER = re.compile(r"(?<![\w.])(?:\d{1,3}(?:,\d{3})+|\d*\.?\d+)(?!\w)")
QUOTED_TITLE = re.compile(r'data set [“"][^”"]*[”"]')
CITATION = re.compile(
    CITATION_PLACEHOLDER
    + r"|\bet al\b|\[\d+(?:[,–-] ?\d+)*\]|\b[A-Z][^\W\d_]+,? \(?(?:19|20)\d\d[a-z]?\)"
)


@dataclass(frozen=True)
class LabelNumber:
    """A number in a table's headings or caption, with the text that follows it."""

    value: float
    suffix: str


@dataclass(eq=False)
class Scope:
    """The context that the claims of one sentence or table cell share.

    Attributes
    ----------
    text
        The sentence, or the cell's headings.
    mentions
        The mentions in the sentence, or in the cell and its headings.
    inherited_mentions
        The mentions in the section heading, and in the caption or the earlier sentences.
    is_recognized
        Whether no unrecognised word can qualify the claims.
    has_known_antecedent
        Whether the earlier sentences are recognised too, so that "it" is a model of the ledger.
    needs_corroboration
        Whether the caption has unrecognised words, so that the whole table must match the ledger.
    class_size
        The n of a row heading such as "Healthy (n = 80)", if its label is the only unknown word.
    """

    text: str
    mentions: Sequence[Mention]
    inherited_mentions: Sequence[Mention]
    is_recognized: bool
    has_known_antecedent: bool = True
    label_numbers: Sequence[LabelNumber] = field(default_factory=tuple)
    needs_corroboration: bool = False
    class_size: int | None = None


def mask_title_punctuation(text: str) -> str:
    """Blank the punctuation in each quoted title of a data set, where it ends no clause."""
    return QUOTED_TITLE.sub(lambda match: re.sub(r"[.,;:!?()]", " ", match[0]), text)


def find_unknown_tokens(
    text: str, mentions: Iterable[Mention], known_ranges: Iterable[tuple[int, int]] = ()
) -> list[re.Match[str]]:
    """Return the tokens of `text` that are not recognised and not within `known_ranges`."""
    ranges = [
        *known_ranges,
        *((mention.start, mention.end) for mention in mentions if mention.is_name),
        *(match.span() for match in NEUTRAL_PHRASE.finditer(text)),
    ]
    known_offsets = {offset for start, end in ranges for offset in range(start, end)}
    return [
        token
        for token in TOKEN.finditer(text)
        if stem_word(token[0]) not in KNOWN_STEMS and token.start() not in known_offsets
    ]


def scan_label(text: str, mentions: Sequence[Mention]) -> tuple[bool, list[LabelNumber]]:
    """Return whether all words of a heading or caption are recognised, and its numbers."""
    matches = list(LABEL_NUMBER.finditer(text))
    unknown_offsets = {token.start() for token in find_unknown_tokens(text, mentions)}
    numbers = [
        LabelNumber(float(match[0].replace(",", "")), text[match.end() :])
        for match in matches
        if unknown_offsets.intersection(range(*match.span()))
    ]
    number_offsets = {offset for match in matches for offset in range(*match.span())}
    return unknown_offsets <= number_offsets, numbers


def is_described_dataset(title: str, mentions: Sequence[Mention]) -> bool:
    """Return whether a caption is a data set's name followed by an uncited "with" phrase."""
    return not CITATION.search(title) and any(
        mention.facet == "dataset"
        and mention.is_name
        and mention.start == 0
        and re.fullmatch(r" with [a-z ]+\.?", title[mention.end :])
        for mention in mentions
    )


def has_unknown_source(text: str, unknown_tokens: Iterable[re.Match[str]]) -> bool:
    """Return whether the tokens include a citation, a proper noun or a qualified population.

    This weaker test is for text around a scope, which may change whose results follow.
    """
    for token in unknown_tokens:
        word, start = token[0], token.start()
        previous_word = text[max(0, start - 30) : start].split()[-1:] or ["."]
        next_word = text[token.end() : token.end() + 30].split()[:1] or [""]
        is_proper_noun = word.istitle() and len(word) > 1 and previous_word[0][-1] not in ".:?!"
        neighbours = {stem_word(item.strip(".,;:")) for item in (word, *previous_word, *next_word)}
        is_population = previous_word[0].lower() in ("in", "among") and word.endswith("s")
        if (
            is_proper_noun
            or is_population
            or CITATION.match(text, start)
            or neighbours & SOURCE_NOUNS
        ):
            return True
    return False
