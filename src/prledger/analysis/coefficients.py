"""The ledger entries of the fitted models: coefficients, Wald statistics and odds ratios."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from prledger.config.project import Config
from prledger.fit.models import Coefficients
from prledger.fit.terms import (
    COEFFICIENT_PARTS,
    ODDS_RATIO_PARTS,
    ReportedTerm,
    get_level_label,
    list_reported_terms,
)
from prledger.fit.uncertainty import ModelUncertainty
from prledger.ledger.measures import Statistic, StatisticKey
from prledger.metrics.intervals import Interval, compute_wald_interval
from prledger.metrics.rounding import round_to_significant_digits
from prledger.metrics.sample import ONE_CLUSTER

MAX_LOG_ODDS_RATIO = 700
OVERFLOW_REASON = "it is beyond the range of a float, so the predictor needs another unit"


def _is_affected(term: ReportedTerm, features: list[str]) -> bool:
    """Return whether `term` belongs to one of `features`. The intercept depends on them all."""
    return bool(features) if term.feature is None else term.feature in features


def _compute_interval(
    term: ReportedTerm,
    estimate: float,
    stored_terms: list[str],
    uncertainty: ModelUncertainty,
    level: float,
) -> Interval:
    """Return the Wald interval of a coefficient: normal, or t with G − 1 df for G clusters."""
    if _is_affected(term, uncertainty.single_cluster_features):
        return ONE_CLUSTER
    errors, correlations = uncertainty.standard_errors, uncertainty.correlations
    signs = {stored_terms.index(name): sign for name, sign in term.contrast.items()}
    variance = math.fsum(
        signs[row] * signs[column] * errors[row] * errors[column] * correlations[row][column]
        for row in signs
        for column in signs
    )
    df = uncertainty.cluster_count - 1 if uncertainty.cluster_count else math.inf
    return compute_wald_interval(estimate, math.sqrt(max(variance, 0)), level, df, "plain")


def _iter_wald_statistics(
    key: StatisticKey, estimate: float, interval: Interval, *, has_odds_ratio: bool
) -> Iterator[Statistic]:
    """Yield the parts of the coefficient at `key`, and then its odds ratio with its limits."""
    for part in COEFFICIENT_PARTS:
        value = None if interval.reason else round_to_significant_digits(getattr(interval, part))
        yield Statistic(key.with_fields(part=part), value, interval.reason)
    if not has_odds_ratio:
        return
    for limit in (None, *ODDS_RATIO_PARTS):
        log_value = getattr(interval, limit) if limit else estimate
        reason = interval.reason if limit else None
        extremes = (interval.low, interval.high) if limit else (estimate,)
        if not reason and max(map(abs, extremes)) > MAX_LOG_ODDS_RATIO:
            reason = OVERFLOW_REASON
        value = None if reason else round_to_significant_digits(math.exp(log_value))
        yield Statistic(key.with_fields(measure="or", part=limit), value, reason)


def _iter_model_statistics(
    config: Config, coefficients: Coefficients, model: str
) -> Iterator[Statistic]:
    """Yield the entries of each term of `model`. Without a covariance, they have no parts."""
    stored_values, uncertainty = coefficients.models[model], coefficients.uncertainty.get(model)
    stored_terms = list(stored_values)
    for term in list_reported_terms(
        config, model, coefficients.levels, has_parts=uncertainty is not None
    ):
        key = StatisticKey("coef", None, model, term=term.name)
        if not term.contrast:
            yield Statistic(key.with_fields(measure="reference_level"), 1)
            continue
        estimate = math.fsum(sign * stored_values[name] for name, sign in term.contrast.items())
        if len(term.contrast) > 1:
            estimate = round_to_significant_digits(estimate)
        if uncertainty is None:
            yield Statistic(key, estimate)
            continue
        interval = _compute_interval(
            term, estimate, stored_terms, uncertainty, config.intervals.level
        )
        is_sparse = _is_affected(term, uncertainty.sparse_features)
        for statistic in (
            Statistic(key, estimate),
            *_iter_wald_statistics(key, estimate, interval, has_odds_ratio=bool(term.feature)),
        ):
            yield replace(statistic, withheld=is_sparse)


def collect_model_statistics(config: Config, coefficients: Coefficients) -> list[Statistic]:
    """Return the entries of every fitted model, and the flag that their errors are robust."""
    statistics = [
        statistic
        for model in coefficients.models
        for statistic in _iter_model_statistics(config, coefficients, model)
    ]
    if any(uncertainty.is_robust for uncertainty in coefficients.uncertainty.values()):
        statistics.append(Statistic(StatisticKey("robust_errors", None), 1))
    return statistics


def build_term_labels(config: Config, keys: Iterable[StatisticKey]) -> dict[str, str]:
    """Return the label, such as "sex: male", of each term in `keys` that is a feature's level."""
    labels, feature = {}, None
    for key in keys:  # a feature's terms follow its reference level
        if key.measure not in ("reference_level", "coef") or not key.model or not key.term:
            continue
        features = config.models[key.model].features
        if key.measure == "reference_level":
            prefixes = (name for name in features if key.term.startswith(f"{name}="))
            feature = max(prefixes, key=len, default=None)
        if feature and key.term not in features and key.term.startswith(f"{feature}="):
            level = get_level_label(config, feature, key.term.removeprefix(f"{feature}="))
            column = config.display_names["subgroup_labels"].get(feature, feature)
            labels[key.term] = f"{column}: {level}"
    return labels
