"""Distinguish a training set's apparent value from its validated value and its optimism.

The ledger has a measure for each. Text names the metric and the variant separately, as in "the C
statistic was 0.82, and 0.80 after correction for optimism", so the variant is a facet of its own.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from prledger.ledger.measures import StatisticKey
from prledger.ledger.validation_labels import KINDS, split_variant
from prledger.manuscript.linker.mentions import Mention
from prledger.manuscript.linker.phrases import Support, split_phrases
from prledger.metrics.registry import METRICS

VALIDATION_FACET = "validation"
APPARENT = "apparent"
# The support that a validated value has if the text names no variant. It is high enough that a
# numeral which equals both values needs confirmation.
UNSTATED_SUPPORT = 0.8

_BOOTSTRAP_PHRASES = split_phrases(
    """corrected, optimism corrected, optimism adjusted, bias corrected, bootstrap corrected,
    bootstrap validated, corrected for optimism, adjusted for optimism, optimism correction,
    correction for optimism, after correction for optimism, after correcting for optimism,
    after adjustment for optimism, after optimism correction, after correction, after bootstrapping,
    bootstrap validation, after bootstrap validation"""
)
_CROSS_VALIDATION_PHRASES = split_phrases(
    """cross validated, cross validation, after cross validation, under cross validation,
    out of fold, internal external cross validation"""
)
_SHARED_PHRASES = split_phrases(
    "validated, internally validated, internal validation, after internal validation"
)
_APPARENT_PHRASES = split_phrases("apparent, uncorrected, before correction, in sample")


def list_validation_phrases(*, is_cross_validated: bool) -> dict[str, list[str]]:
    """Return the phrases that name each variant. Those of a method that was not used name none."""
    return {
        APPARENT: _APPARENT_PHRASES,
        "optimism": ["optimism", "mean optimism", "average optimism"],
        "validated": [
            *_SHARED_PHRASES,
            *(_CROSS_VALIDATION_PHRASES if is_cross_validated else _BOOTSTRAP_PHRASES),
        ],
    }


def get_variant(key: StatisticKey) -> str | None:
    """Return the key's value of `VALIDATION_FACET`, or None unless it is a training result."""
    metric, suffix = split_variant(key.measure)
    is_result = key.dataset == "training" and key.model and metric in METRICS
    return KINDS[suffix] if is_result else None


def apply_variant(key: StatisticKey, variant: Hashable) -> StatisticKey:
    """Return the key of the `variant` of an apparent value. Any other key is unchanged."""
    if variant in (None, APPARENT) or get_variant(key) != APPARENT:
        return key
    return key.with_fields(measure=f"{key.measure}_{variant}")


def score_variant(key: StatisticKey, support: Support, *, is_stated: bool) -> float:
    """Score the key's variant, given a claim's `support` for each."""
    variant = get_variant(key)
    if variant is None:
        return 1
    if is_stated:
        return support.get(variant, 0)
    default_support = {APPARENT: 1, "validated": UNSTATED_SUPPORT}.get(variant, 0.05)
    return max(support.get(variant, 0), default_support * (1 - max(support.values(), default=0)))


def iter_implied_datasets(mentions: Sequence[Mention]) -> Iterator[Mention]:
    """Yield a mention of the training set for each mention of a variant."""
    for mention in mentions:
        if mention.facet == VALIDATION_FACET:
            yield replace(mention, facet="dataset", support={"training": 1})
