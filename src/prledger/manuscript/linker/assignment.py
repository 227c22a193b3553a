"""Decide which of a sentence's mentions of one facet belongs to each estimate."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from prledger.ledger.measures import MEASURES
from prledger.manuscript.linker.claims import Claim
from prledger.manuscript.linker.mentions import Mention
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.linker.validation import VALIDATION_FACET

# Each pattern has examples in tests/manuscript/linker/test_matching.py.
NUMERAL_SEPARATOR = re.compile(r"[\s)\]]*(?:,|/|,? ?(?:and|or|to|vs\.?|versus))\s*")
MENTION_SEPARATOR = re.compile(
    r"(?: \w+)?(?: \([^()]*\))?(?:,|/|,? (?:and|or|vs\.?|versus))(?: \w+){0,2} ?"
)
# The text between a numeral and a later mention that belongs to it.
QUALIFIER_CONNECTOR = re.compile(  # "0.29 for the extended model"
    r"[)\]]?\s*(?:(?:(?!and|compared|than|but|while)[\w-]+ ){0,3}"
    r"(?:for|in|of|on|with|among|using|by|had) (?:the )?)?"
)
COUNT_CONNECTOR = re.compile(  # "36 confirmed cases"
    r"[)\]]?\s*(?:(?!and|in |at |of |with |for |to |compared|than|but|while)[\w-]+ ){0,3}"
)
MEASURE_CONNECTOR = re.compile(r"\s")  # "92% sensitivity"


class Assignment(NamedTuple):
    """An estimate, its mention, and whether the sentence's structure allows no other."""

    claim: Claim
    mention: Mention
    is_certain: bool


def is_compatible(mention: Mention, numeral: Numeral) -> bool:
    """Return false if a proportion's name is paired with a count, or a count's with a decimal."""
    if mention.facet != "measure":
        return True
    kinds = {
        MEASURES[str(value)].kind
        for value, strength in mention.support.items()
        if value in MEASURES and strength > 0.5
    }
    is_count = numeral.is_integer and numeral.value > 1
    return kinds != ({"proportion"} if is_count else {"count"})


def assign_mentions(estimates: list[Claim], mentions: list[Mention]) -> Iterator[Assignment]:
    """Yield at most one assignment for each estimate. All `mentions` have the same facet.

    An enumeration of estimates is paired in order with the nearest enumeration of as many distinct
    mentions, as in "A and B had 0.24 and 0.29". Other estimates are assigned individually.
    """
    if not (estimates and mentions):
        return
    text = estimates[0].numeral.passage.text
    mention_ranges = [(mention.start, mention.end) for mention in mentions]
    mention_lists = [
        mentions[indices] for indices in _find_enumerations(mention_ranges, text, MENTION_SEPARATOR)
    ]
    estimate_ranges = [(claim.numeral.start, claim.end) for claim in estimates]
    consumed_mentions: set[Mention] = set()
    for indices in _find_enumerations(estimate_ranges, text, NUMERAL_SEPARATOR):
        claims = estimates[indices]
        parallel_lists = [
            members
            for members in mention_lists
            if len({mention.value for mention in members}) == len(members) == len(claims)
        ]
        if len(claims) > 1 and parallel_lists:
            nearest = min(parallel_lists, key=lambda members: abs(members[0].start - claims[0].end))
            for claim, mention in zip(claims, nearest, strict=True):
                yield Assignment(claim, mention, is_certain=True)
        else:
            yield from _assign_individually(claims, mentions, mention_lists, consumed_mentions)


def _find_enumerations(
    ranges: Sequence[tuple[int, int]], text: str, separator: re.Pattern[str]
) -> list[slice]:
    """Partition `ranges` into slices whose members are joined by `separator`, as in "A, B or C"."""
    boundaries = [
        index
        for index, ((_, previous_end), (start, _)) in enumerate(pairwise(ranges), 1)
        if not separator.fullmatch(text, previous_end, start)
    ]
    return [slice(start, end) for start, end in pairwise([0, *boundaries, len(ranges)])]


def _assign_individually(
    claims: list[Claim],
    mentions: list[Mention],
    mention_lists: list[list[Mention]],
    consumed_mentions: set[Mention],
) -> Iterator[Assignment]:
    """Assign each claim of one enumeration a connected later mention, or else the nearest one.

    A connected mention is added to `consumed_mentions`, so that later estimates do not take it.
    """
    text, facet, last_claim = claims[0].numeral.passage.text, mentions[0].facet, claims[-1]
    for index, claim in enumerate(claims):
        compatible = [mention for mention in mentions if is_compatible(mention, claim.numeral)]
        preceding = [
            mention
            for mention in compatible
            if mention.start < claim.end and mention not in consumed_mentions
        ]
        following = [mention for mention in compatible if mention.start >= claim.end]
        distinct = list({mention.value: mention for mention in compatible}.values())
        is_only_value = len(distinct) == 1
        connector = _select_connector(facet, claim.numeral)
        # "The apparent value was 0.82, and 0.80 after correction"
        has_own_variant = facet == VALIDATION_FACET and preceding and claim is not last_claim
        is_connected = following and connector.fullmatch(text, last_claim.end, following[0].start)
        if is_connected and not has_own_variant:
            if claim is last_claim:
                consumed_mentions.add(following[0])
            yield Assignment(claim, following[0], claim is last_claim or is_only_value)
        elif 1 < len(claims) == len(distinct) and facet != "measure":
            yield Assignment(claim, distinct[index], is_certain=False)
        elif preceding:
            is_one_to_one = len(claims) == 1 and [preceding[-1]] in mention_lists
            yield Assignment(claim, preceding[-1], is_one_to_one or is_only_value)
        elif following:
            yield Assignment(claim, following[0], is_only_value)


def _select_connector(facet: str, numeral: Numeral) -> re.Pattern[str]:
    if facet != "measure":
        return QUALIFIER_CONNECTOR
    return COUNT_CONNECTOR if numeral.is_integer else MEASURE_CONNECTOR
