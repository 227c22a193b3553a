"""Average each repeat's statistics, and their confidence limits, over the repeats."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, zip_longest

from prledger.analysis.aggregate import Aggregate
from prledger.ledger.measures import MEASURES, Statistic, StatisticKey
from prledger.metrics.interval_rules import VALUE_RANGES
from prledger.metrics.intervals import compute_critical_value
from prledger.metrics.registry import METRICS

ABSENT_REASON = "a repeat has no such rows, or only one class of them"


def _get_value_range(measure: str) -> tuple[float, float]:
    if measure in METRICS:
        return METRICS[measure].interval_rule.value_range
    return VALUE_RANGES["logit" if MEASURES[measure].kind == "proportion" else "plain"]


def _widen_part(
    key: StatisticKey, mean_part: float, estimate: Aggregate, repeat_count: int, level: float
) -> float:
    """Add the uncertainty between repeats to the mean of their limits or standard errors."""
    if repeat_count == 1:
        return mean_part
    repeat_standard_error = estimate.sd / math.sqrt(repeat_count)
    if key.part == "se":
        return math.hypot(mean_part, repeat_standard_error)
    repeat_half_width = compute_critical_value(level, repeat_count - 1) * repeat_standard_error
    half_width = math.hypot(mean_part - estimate.mean, repeat_half_width)
    minimum, maximum = _get_value_range(key.measure)
    if key.part == "low":
        return max(minimum, estimate.mean - half_width)
    return min(maximum, estimate.mean + half_width)


def iter_range(key: StatisticKey, counts: Sequence[float]) -> Iterator[Statistic]:
    """Yield the lowest and the highest of `counts`, as parts of their mean `key`."""
    yield Statistic(key.with_fields(part="min"), min(counts))
    yield Statistic(key.with_fields(part="max"), max(counts))


def iter_mean_and_sd(statistics: Sequence[Statistic], aggregate: Aggregate) -> Iterator[Statistic]:
    """Yield one estimate's mean and its SD. A constant size or model-free value gets no SD."""
    key, first_value = statistics[0].key, statistics[0].value
    is_constant = all(statistic.value == first_value for statistic in statistics)
    equivalent_thresholds = None
    if ranges := list(filter(None, (statistic.equivalent_thresholds for statistic in statistics))):
        lows, highs = zip(*ranges, strict=True)
        equivalent_thresholds = (max(lows), min(highs)) if is_constant else (-math.inf, math.inf)
    mean = first_value if is_constant else aggregate.mean
    yield Statistic(key, mean, equivalent_thresholds=equivalent_thresholds)
    if not is_constant or (key.model and MEASURES[key.measure].kind != "count"):
        sd = None if aggregate.reason else aggregate.sd
        yield Statistic(key.with_fields(part="sd"), sd, aggregate.reason or None)
    if not is_constant and MEASURES[key.measure].kind == "count":
        yield from iter_range(key, [statistic.value or 0 for statistic in statistics])


def average_statistics(
    repeats: Sequence[Sequence[Statistic]],
    level: float,
    absent_models: Sequence[Collection[str]] = (),
) -> list[Statistic]:
    """Return each statistic's mean over `repeats`. One that any repeat lacks has no mean.

    `absent_models` lists, for each repeat, the models whose means leave that repeat out.
    """
    absent_counts: Counter[str | None] = Counter(chain.from_iterable(absent_models))
    statistics_by_key: dict[StatisticKey, list[Statistic]] = {}
    for repeat, models in zip_longest(repeats, absent_models, fillvalue=()):
        omitted_models = {model for model in models if absent_counts[model] < len(repeats)}
        for statistic in repeat:
            if statistic.key.model not in omitted_models:
                statistics_by_key.setdefault(statistic.key, []).append(statistic)
    means: list[Statistic] = []
    aggregates: dict[StatisticKey, Aggregate] = {}
    for key, statistics in statistics_by_key.items():
        values = [statistic.value for statistic in statistics if statistic.value is not None]
        if not values or len(values) < len(repeats) - absent_counts[key.model]:
            reasons = filter(None, (statistic.reason for statistic in statistics))
            reason = next(reasons, ABSENT_REASON)
            parts = [key.part] if key.part else [None, "sd"]
            means += [Statistic(key.with_fields(part=part), None, reason) for part in parts]
            continue
        aggregate = Aggregate.from_values(values, "repeat", "")
        if key.part:
            estimate = aggregates[key.with_fields(part=None)]
            value = _widen_part(key, aggregate.mean, estimate, len(values), level)
            means.append(Statistic(key, value))
        else:
            aggregates[key] = aggregate
            means += iter_mean_and_sd(statistics, aggregate)
    return means
