"""Classify each numeral as an estimate, or as a limit, error or p-value that belongs to one."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from prledger.ledger.measures import P_VALUES
from prledger.manuscript.linker.mentions import Mention
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.linker.phrases import Support
from prledger.manuscript.linker.scopes import Scope

MAX_PART_DISTANCE = 40  # characters between a part and the end of its estimate
MIN_SUBJECT_SUPPORT = 0.4
# Each pattern has examples in tests/manuscript/linker/test_matching.py.
CONFIDENCE_LEVEL_SUFFIX = re.compile(
    r"(?i)[\s-]*(?:CIs?\b|confidence|Wilson|bootstrap (?:CI|conf|int))"
)
# The name of the group that matches is the part.
PART_KEYWORD = re.compile(
    r"(?i)(?:\b(?P<p_holm>(?:holm|adjusted|holm.adjusted) p(?:.?values?)?)\b"
    r"|\b(?P<p>p(?:.?values?)?)\b(?!@)|(?P<se>\bSE\b|standard error|±|\+/-)"
    r"|\b(?P<spread>IQR|SD|range)\b|\b(?:(?P<low>lower)|(?P<high>upper)) (?:limit|bound|CI|conf)\w*"
    r"|\b(?P<limits>CIs?|interval)\b)"
)
PART_PREFIX = re.compile(PART_KEYWORD.pattern + r"(?:[\s=:,<>≤≥(\[\])]|\b(?:of|was|from)\b)*$")
TRAILING_PARENTHETICAL = re.compile(r"(?<=\w)\s*[(\[±].*")
RANGE_SEPARATOR = re.compile(r"\s*(?:[-–—,;]+|to)\s*")
OPENING_BRACKET = re.compile(r"\s*[(\[]\s*")


@dataclass(eq=False)
class Claim:
    """A numeral, and what its context says about the statistic that it reports.

    Attributes
    ----------
    end
        The end offset of the numeral, or of its last part if it is an estimate.
    part
        None for an estimate. Otherwise a `StatisticKey.part`, "spread", or "level" for a
        confidence level.
    estimate
        The claim that a limit or an error belongs to.
    support
        The support for each value of each facet.
    stated_values
        The value of each facet that the sentence or the table headings determine.
    mentioned_values
        Every facet value that the sentence or the table headings name.
    thresholds
        The other numerals in the sentence that are thresholds.
    heading_thresholds
        The thresholds in a table cell's headings.
    difference_support
        The support for the numeral being a difference between two models.
    model_order
        The two models in "A minus B".
    is_unambiguous
        Whether the context has one interpretation and no unrecognised word.
    is_near_measure
        Whether a measure is named close to the numeral.
    is_model_certain
        Whether the sentence's structure allows no model but the stated one.
    scope
        The context shared with the other claims of the sentence or table cell.
    """

    numeral: Numeral
    end: int
    part: str | None = None
    estimate: Claim | None = None
    support: dict[str, Support] = field(default_factory=dict)
    stated_values: dict[str, Hashable] = field(default_factory=dict)
    mentioned_values: set[Hashable] = field(default_factory=set)
    thresholds: list[Numeral] = field(default_factory=list)
    heading_thresholds: list[float] = field(default_factory=list)
    difference_support: float = 0
    model_order: tuple[Hashable, Hashable] | None = None
    is_unambiguous: bool = False
    is_near_measure: bool = False
    is_model_certain: bool = False
    scope: Scope = field(default_factory=lambda: Scope("", (), (), is_recognized=False))

    def add_support(self, mentions: Iterable[Mention], weight: float) -> None:
        """Raise the support for each mentioned value to at least `weight` times the mention's."""
        for mention in mentions:
            support = self.support.setdefault(mention.facet, {})
            for value, strength in mention.support.items():
                support[value] = max(support.get(value, 0), strength * weight)

    def infer_subject(self) -> dict[str, Hashable]:
        """Return the best-supported value of each facet that has enough support."""
        return {
            facet: max(support, key=support.__getitem__)
            for facet, support in self.support.items()
            if max(support.values(), default=0) >= MIN_SUBJECT_SUPPORT
        }


def build_claims(numerals: Sequence[Numeral], heading: str) -> list[Claim]:
    """Return a claim for each numeral of a sentence or table cell, with `part` and `estimate` set.

    `heading` is the column heading, or the text of the sentence before its first numeral.
    """
    claims = [Claim(numeral, numeral.end) for numeral in numerals]
    estimate = None
    for claim, next_claim in zip_longest(claims, claims[1:]):
        numeral = claim.numeral
        text = numeral.passage.text
        if numeral.has_percent_sign and CONFIDENCE_LEVEL_SUFFIX.match(text, claim.end):
            claim.part = "level"
        elif numeral.is_uncertainty:
            claim.part = "se"
        elif not claim.part:
            _classify_part(claim, next_claim, estimate, heading)
        if claim.part is None:
            estimate = claim
        elif estimate and numeral.start - estimate.end < MAX_PART_DISTANCE:
            claim.estimate = None if claim.part in (*P_VALUES, "level") else estimate
            estimate.end = claim.end
    return claims


def _classify_part(
    claim: Claim, next_claim: Claim | None, estimate: Claim | None, heading: str
) -> None:
    """Set the part of `claim`, and that of `next_claim` if the two form a range."""
    text, start = claim.numeral.passage.text, claim.numeral.start
    keyword = PART_PREFIX.search(text, max(0, start - 30), start)
    is_bracketed = estimate and not keyword and OPENING_BRACKET.fullmatch(text, estimate.end, start)
    if is_bracketed:  # "0.24 (0.06)" under the heading "AP (SE)"
        keyword = PART_KEYWORD.search(heading)
    elif not estimate and not keyword:
        keyword = PART_KEYWORD.search(TRAILING_PARENTHETICAL.sub("", heading))
    part = keyword.lastgroup if keyword else None
    claim.part = None if part == "limits" else part
    if (
        next_claim
        and RANGE_SEPARATOR.fullmatch(text, claim.end, next_claim.numeral.start)
        and not CONFIDENCE_LEVEL_SUFFIX.match(text, next_claim.end)
    ):
        if part == "spread":
            next_claim.part = "spread"
        elif part == "limits" or is_bracketed:
            claim.part, next_claim.part = "low", "high"
