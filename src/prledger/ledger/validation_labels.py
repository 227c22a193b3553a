"""The three kinds of result on an internally validated training set, and the words for them."""

import re
from typing import Literal

from prledger.ledger.measures import MEASURES, StatisticKey
from prledger.metrics.registry import METRICS
lazy from prledger.config.project import Config

type ResultKind = Literal["apparent", "optimism", "validated"]

# The suffix that each kind adds to a metric's measure.
APPARENT, OPTIMISM, VALIDATED = "", "_optimism", "_validated"
KINDS: dict[str, ResultKind] = {APPARENT: "apparent", OPTIMISM: "optimism", VALIDATED: "validated"}
# The measures that depend on the outcomes that a model was fitted to.
PERFORMANCE_MEASURES = frozenset({*METRICS, "tp", "fp", "tn", "fn"})
# The words that outputs label a result with. The name of the group that matches is its kind.
LABEL_PATTERN = re.compile(
    r"(?i)\b(?:(?P<validated>(?:optimism-)?corrected|validated)"
    r"|(?P<optimism>optimism)|(?P<apparent>apparent))\b"
)


def split_variant(measure: str) -> tuple[str, str]:
    """Return the metric and the suffix of a validated value or an optimism, else `measure`, ""."""
    for suffix in (OPTIMISM, VALIDATED):
        if measure.endswith(suffix) and measure.removesuffix(suffix) in METRICS:
            return measure.removesuffix(suffix), suffix
    return measure, APPARENT


def add_variant(measure: str, variant: str) -> str:
    """Return the `variant` of `measure`, or `measure` itself if it has none, as a count has not."""
    return measure + variant if measure + variant in MEASURES else measure


def classify_result(key: StatisticKey) -> ResultKind | None:
    """Return the kind of a model's performance on the training set, or None for another number."""
    measure, variant = split_variant(key.measure)
    is_performance = key.dataset == "training" and key.model and measure in PERFORMANCE_MEASURES
    return KINDS[variant] if is_performance else None


def is_cross_validated(settings: Config) -> bool:
    """Return whether the training set has out-of-fold predictions."""
    validation = settings.internal_validation
    return validation is not None and validation.method == "cross_validation"


def get_variant_label(settings: Config, variant: str) -> str:
    """Return the mid-sentence word for `variant`, such as "optimism-corrected"."""
    if variant != VALIDATED:
        return KINDS[variant]
    return "cross-validated" if is_cross_validated(settings) else "optimism-corrected"
