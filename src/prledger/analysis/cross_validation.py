"""Widen the intervals of results that pool the predictions of cross-validation folds.

A row that is held out in one fold trains the models of all other folds, so the pooled predictions
are correlated. The predictions alone do not show how strongly, so the variance is multiplied by a
factor that depends only on the design. `benchmarks/cross_validation_coverage.py` tests it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from prledger.config.settings import Intervals
from prledger.data.table import FOLD, PredictionTable
from prledger.ledger.measures import MEASURES, Statistic, StatisticKey
from prledger.metrics.interval_rules import VALUE_RANGES, Scale
from prledger.metrics.intervals import adjust_holm, compute_critical_value
from prledger.metrics.registry import METRICS
from prledger.metrics.rounding import round_to_significant_digits

# The size of the rarer class at which half of Nadeau and Bengio's extra variance is added.
HALF_CORRECTION_COUNT = 150


def _count_rarer_class(group: PredictionTable) -> int:
    """Return the number of rows, or of clusters, in the class that has fewer of them."""
    cluster = group.design.cluster
    return min(
        int(np.count_nonzero(rows)) if cluster is None else len(np.unique(cluster[rows]))
        for rows in (group.outcome, ~group.outcome)
    )


def compute_variance_factor(table: PredictionTable) -> float:
    """Return 1 + K / (K − 1) × 150 / (150 + m), as a mean over the tasks and repeats.

    K is the number of folds, and m the size of the rarer class. A single fold gives 1.
    """
    factors = []
    for _, group in table.iter_groups():
        fold_count = len(np.unique(group.keys[FOLD].codes))
        fraction = HALF_CORRECTION_COUNT / (HALF_CORRECTION_COUNT + _count_rarer_class(group))
        factors.append(1 + fraction * fold_count / (fold_count - 1) if fold_count > 1 else 1.0)
    return round_to_significant_digits(float(np.mean(factors)))


def _widen_limit(estimate: float, limit: float, multiplier: float, scale: Scale) -> float:
    """Multiply the distance from `estimate` to `limit` on `scale`, within the scale's range."""
    if scale == "log_complement":
        return 1 - _widen_limit(1 - estimate, 1 - limit, multiplier, "log")
    minimum, maximum = VALUE_RANGES[scale]
    if scale == "plain" or not minimum < min(estimate, limit) <= max(estimate, limit) < maximum:
        return min(max(estimate + multiplier * (limit - estimate), minimum), maximum)
    if scale == "log":
        return estimate * math.exp(min(multiplier * math.log(limit / estimate), 200))
    centre, end = (math.log((x - minimum) / (maximum - x)) for x in (estimate, limit))
    logit = centre + multiplier * (end - centre)
    return minimum + (maximum - minimum) * (1 + math.tanh(logit / 2)) / 2


def _compute_p_value(difference: float, low: float, high: float, level: float) -> float:
    """Return the normal p-value that is below 1 − `level` exactly if the limits exclude zero."""
    margin = difference - low if difference > 0 else high - difference
    if margin <= 0:
        return float(difference == 0)
    return math.erfc(compute_critical_value(level) * abs(difference) / margin / math.sqrt(2))


def _widen_parts(
    key: StatisticKey, parts: Mapping[str | None, float], factor: float, level: float
) -> dict[str, float]:
    """Return the limits, standard error and p-value of `key` for `factor` times its variance."""
    metric = METRICS[MEASURES[key.measure].metric or key.measure]
    estimate, multiplier = parts[None], math.sqrt(factor)
    scale: Scale = "plain" if key.baseline else metric.interval_rule.scale
    low, high = (_widen_limit(estimate, parts[part], multiplier, scale) for part in ("low", "high"))
    widened = {"low": low, "high": high}
    if key.baseline:
        minimum, maximum = metric.interval_rule.value_range
        widened = {"low": max(low, minimum - maximum), "high": min(high, maximum - minimum)}
    if "se" in parts:
        widened["se"] = parts["se"] * multiplier
    if "p" in parts:
        widened["p"] = _compute_p_value(estimate, low, high, level)
    return widened


def iter_holm_p_values(
    values: Mapping[StatisticKey, float],
) -> Iterator[tuple[StatisticKey, float]]:
    """Adjust the p-values among `values`. Those that differ only in their models are a family."""
    families: dict[StatisticKey, list[StatisticKey]] = {}
    for key in values:
        if key.part == "p":
            families.setdefault(key.with_fields(model=None, baseline=None), []).append(key)
    for keys in families.values():
        holm_keys = [key.with_fields(part="p_holm") for key in keys]
        yield from zip(holm_keys, adjust_holm([values[key] for key in keys]), strict=True)


def _find_single_fold_levels(table: PredictionTable) -> set[tuple[str, str]]:
    """Return the subgroup levels that lie in one fold in every task and repeat.

    One fitted model predicts all rows of such a level, as when one centre is left out at a time.
    """
    levels = {(column, name) for column, key in table.subgroups.items() for name in key.names}
    for _, group in table.iter_groups() if levels else ():
        fold_codes = group.keys[FOLD].codes
        for column, key in group.subgroups.items():
            fold_by_level = np.zeros(len(key.names), fold_codes.dtype)
            fold_by_level[key.codes] = fold_codes
            spanning_codes = np.unique(key.codes[fold_by_level[key.codes] != fold_codes])
            levels -= {(column, key.names[code]) for code in spanning_codes}
    return levels


def widen_pooled_intervals(
    statistics: Sequence[Statistic], table: PredictionTable, dataset: str, options: Intervals
) -> list[Statistic]:
    """Return `statistics` with wider intervals for every model's results that span the folds.

    They are unchanged if `table` has no folds, or if `options.fold_correction` is off.
    """
    if FOLD not in table.keys or not options.fold_correction:
        return list(statistics)
    factor = compute_variance_factor(table)
    single_fold_levels = _find_single_fold_levels(table)
    parts_by_key: dict[StatisticKey, dict[str | None, float]] = {}
    for statistic in statistics if factor > 1 else ():
        key = statistic.key
        spans_folds = not key.is_fold and key.group not in single_fold_levels
        if key.model and spans_folds and statistic.value is not None:
            parts_by_key.setdefault(key.with_fields(part=None), {})[key.part] = statistic.value
    values = {
        key.with_fields(part=part): value
        for key, parts in parts_by_key.items()
        if parts.keys() >= {None, "low", "high"}
        for part, value in _widen_parts(key, parts, factor, options.level).items()
    }
    values.update(list(iter_holm_p_values(values)))

    def update_statistic(statistic: Statistic) -> Statistic:
        value = values.get(statistic.key, statistic.value)
        if value is None or value == statistic.value:  # a limit at the estimate stays unrounded
            return statistic
        return replace(statistic, value=round_to_significant_digits(value))

    factor_statistic = Statistic(StatisticKey("fold_variance_factor", dataset), factor)
    return [*map(update_statistic, statistics), factor_statistic]
