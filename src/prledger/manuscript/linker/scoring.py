"""Score how well the context of a claim fits a ledger key."""

import math
from collections.abc import Hashable

from prledger.ledger.measures import MEASURES, P_VALUES, SCRIPT_MEASURE, StatisticKey
from prledger.ledger.schema import Entry, Ledger
from prledger.manuscript.linker.claims import Claim
from prledger.manuscript.linker.metric_names import (
    METRIC_FACET,
    get_facet_value,
    get_parameterized_metric,
    is_metric_parameter,
)
from prledger.manuscript.linker.validation import APPARENT, VALIDATION_FACET, score_variant
from prledger.manuscript.linker.vocabulary import FACETS

# The support that a count has for these measures even if no word names them.
COUNT_PRIORS = {"n_test": 0.06, "n_positive": 0.04, "n_negative": 0.04}
# The minimum score by count of significant digits. Short numbers often match by chance.
MIN_SCORES = {1: 0.3, 2: 0.08, 3: 0.015, 4: 0.01}


def get_default_value(facet: str, ledger: Ledger) -> Hashable:
    """Return the value that `facet` has if the text does not name it."""
    defaults = {"dataset": ledger.primary_dataset, "reference": False, VALIDATION_FACET: APPARENT}
    return defaults.get(facet)


def get_min_score(claim: Claim) -> float:
    """Return the score that an entry needs to be linked to the claim without confirmation."""
    is_p_value = claim.part in P_VALUES
    if claim.numeral.bound:  # many values satisfy a bound
        return 0.45 if is_p_value else 0.9
    digit_count = max(len(claim.numeral.digits.lstrip("0")), 2 if is_p_value else 1)
    return MIN_SCORES[min(digit_count, 4)]


def score_key(claim: Claim, key: StatisticKey, ledger: Ledger) -> float:
    """Return the product of the claim's support for each field of `key`. Zero excludes the key."""
    measure_support = claim.support.get("measure", {}).get(get_facet_value(key, "measure"), 0)
    score = max(measure_support, COUNT_PRIORS.get(key.measure, 0))
    if not score:
        return 0
    if key.part == "p_holm":  # if both p-values match, prefer the unadjusted one
        score /= 2
    if key.measure == "decision_threshold":
        return 2 * score
    if is_metric_parameter(key.measure):
        return 2 * score if _is_metric_mentioned(claim, key) else 0
    if get_facet_value(key, "measure") == "net_benefit" and key.at is None:
        score /= 2  # if the model's threshold is also a shared one, prefer the shared entry
    if key.at is not None:
        score *= _score_fixed_threshold(claim, key, ledger)
    matches_threshold = _compare_operating_threshold(claim, key, ledger)
    if matches_threshold is False:
        return 0
    for facet in FACETS:
        if facet == "model":
            score *= _score_models(claim, key, len(ledger.models))
        elif facet == VALIDATION_FACET:
            is_stated = facet in claim.stated_values
            score *= score_variant(key, claim.support.get(facet, {}), is_stated=is_stated)
        elif facet not in ("measure", METRIC_FACET) and not (
            facet == "reference" and matches_threshold
        ):
            score *= _score_facet(claim, key, facet, ledger)
    return score * _score_metric_name(claim, key)


def _is_metric_mentioned(claim: Claim, key: StatisticKey) -> bool:
    """Return whether the claim's context names the metric that the parameter `key` belongs to."""
    metric = get_parameterized_metric(key.measure)
    return any(
        get_parameterized_metric(str(value)) == metric and not is_metric_parameter(str(value))
        for value in claim.mentioned_values
    )


def _score_metric_name(claim: Claim, key: StatisticKey) -> float:
    """Exclude a key if the context best supports other parameters for its metric."""
    metric_name = get_facet_value(key, METRIC_FACET)
    if metric_name is None:
        # A renamed metric without parameters may repeat an entry that has the standard id.
        return 0.5 if key.metric_name and key.measure != SCRIPT_MEASURE else 1
    support = claim.support.get(METRIC_FACET, {})
    return float(support.get(metric_name, 0) == max(support.values(), default=0))


def _score_fixed_threshold(claim: Claim, key: StatisticKey, ledger: Ledger) -> float:
    """Score a key that is evaluated at a shared threshold.

    A count or a rate needs the threshold stated, and yields to an operating point at that value.
    """
    assert key.at is not None
    is_net_benefit = str(get_facet_value(key, "measure")).endswith("net_benefit")
    stated_thresholds = [
        numeral.value / (100 if numeral.has_percent_sign else 1) for numeral in claim.thresholds
    ]
    stated_thresholds += claim.heading_thresholds
    if not stated_thresholds:
        return 0.3 if is_net_benefit else 0
    if not is_net_benefit:
        for is_reference in (False, True):
            fields = {"measure": "threshold", "part": None, "at": None, "reference": is_reference}
            entry = ledger.by_key.get(key.with_fields(**fields))
            if entry and entry.value == key.at and claim.thresholds:
                return 0
    return float(any(math.isclose(key.at, value) for value in stated_thresholds))


def _compare_operating_threshold(claim: Claim, key: StatisticKey, ledger: Ledger) -> bool | None:
    """Return whether the claim states the key's operating threshold, or None if not applicable."""
    if key.at is not None or not claim.thresholds:
        return None
    if key.measure == "threshold" or not MEASURES[key.measure].at_threshold:
        return None
    entry = ledger.by_key.get(key.with_fields(measure="threshold", part=None, group=None))
    if entry is None:
        return None
    return any(numeral.matches_entry(entry) for numeral in claim.thresholds)


def _score_facet(claim: Claim, key: StatisticKey, facet: str, ledger: Ledger) -> float:
    """Score the key's value of a facet other than the measure, the model and the metric name."""
    value, support = getattr(key, facet), claim.support.get(facet, {})
    if facet == "dataset" and (value is None or MEASURES[key.measure].kind == "coefficient"):
        return 1
    if value != get_default_value(facet, ledger):
        return support.get(value, 0.05 if facet == "dataset" else 0.01)
    if facet in claim.stated_values:
        default_support = 0 if facet == "dataset" else 0.05
    else:
        default_support = 1 - 0.7 * max(support.values(), default=0)
    return max(support.get(value, 0), default_support)


def _score_models(claim: Claim, key: StatisticKey, model_count: int) -> float:
    """Score the key's model, or its pair of models if it is a difference."""
    support = claim.support.get("model", {})
    if key.baseline:
        scores = [
            1 if model in claim.mentioned_values else support.get(model, 0.15)
            for model in (key.model, key.baseline)
        ]
        pair_score = 1 if model_count == 2 else sum(scores) / 2 * min(1, 2 * min(scores))
        return pair_score if key.part in P_VALUES else pair_score * claim.difference_support
    if claim.difference_support == 1:
        return 0
    if key.model is None or model_count == 1:
        return 1
    if MEASURES[key.measure].kind == "setting" and not support:
        return 1
    return max(support.get(key.model, 0), 0.01 if "model" in claim.stated_values else 0.15)


def is_duplicate(entry: Entry, other: Entry) -> bool:
    """Return whether two entries are one quantity, such as a setting listed for each model."""
    if entry is other:
        return True
    if entry.about.measure != other.about.measure or entry.value != other.value:
        return False
    kind = MEASURES[entry.about.measure].kind
    return kind == "setting" or (kind == "threshold" and entry.about.model == other.about.model)
