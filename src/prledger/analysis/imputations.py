"""Pool the statistics of a data set's imputations, each of which was analysed as complete data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from prledger.analysis.aggregate import Aggregate
from prledger.analysis.collector import StatisticCollector
from prledger.analysis.cross_validation import iter_holm_p_values
from prledger.analysis.repeats import iter_mean_and_sd, iter_range
from prledger.analysis.results import Analysis, GroupAnalysis
from prledger.data.table import REPEAT, PredictionTable
from prledger.errors import InputError, quote_value
from prledger.ledger.measures import MEASURES, Statistic, StatisticKey
from prledger.metrics.groups import GroupKey
from prledger.metrics.interval_rules import IntervalRule, build_textbook_rule
from prledger.metrics.intervals import (
    ZERO_VARIANCE_INTERVAL,
    Interval,
    Uncertainty,
    compute_interval,
)
from prledger.metrics.registry import METRICS
from prledger.metrics.rounding import round_to_significant_digits
from prledger.metrics.rubin import pool_uncertainties, pool_values, pool_wilson_limits

ABSENT_REASON = "an imputation has no such rows, or only one class of them"
INTERVAL_PARTS = ("low", "high", "se", "p", "p_holm")
# The rules of the measures that have an interval, but are not metrics of a model.
MODEL_FREE_RULES = {
    "prevalence": build_textbook_rule("logit", "wilson"),
    "treat_all_net_benefit": build_textbook_rule("plain"),
}

# One imputation's estimate under the part None, and the parts of its interval.
type StatisticsByPart = dict[str | None, Statistic]


def iter_imputations(table: PredictionTable) -> Iterator[tuple[str, PredictionTable]]:
    """Yield the name of each imputation, and its rows as a table without repeats."""
    imputations = table.keys[REPEAT]
    for code, name in enumerate(imputations.names):
        yield name, table.take_rows(np.flatnonzero(imputations.codes == code)).drop_repeat_key()


def _pool_interval(
    key: StatisticKey, imputations: Sequence[StatisticsByPart], rule: IntervalRule, level: float
) -> tuple[float, Interval]:
    """Return the pooled value of an estimate that every imputation defines, and its interval."""
    values = [float(parts[None].value or 0) for parts in imputations]
    scale, is_difference = key.pooling_scale, key.baseline is not None
    value = pool_values(values, scale)
    reasons = [parts["low"].reason for parts in imputations]
    if reason := next(filter(None, (r for r in reasons if r != ZERO_VARIANCE_INTERVAL.reason)), ""):
        return value, Interval(reason=reason)
    uncertainties = [parts[None].uncertainty for parts in imputations]
    if not any(uncertainties) and not any(reasons):  # these are Wilson's intervals
        lows, highs = (
            np.array([parts[part].value for parts in imputations]) for part in ("low", "high")
        )
        if len(set(zip(values, lows, highs, strict=True))) == 1:
            return value, Interval(lows[0], highs[0])
        low, high = pool_wilson_limits(np.array(values), lows, highs, level)
        return value, Interval(float(low), float(high))
    complete_uncertainties = [uncertainty or Uncertainty(0.0) for uncertainty in uncertainties]
    if not rule.pools_satterthwaite:
        complete_uncertainties = [item.with_cluster_df() for item in complete_uncertainties]
    uncertainty = pool_uncertainties(values, complete_uncertainties, scale)
    return value, compute_interval(
        value, uncertainty, level, rule.scale, is_difference=is_difference
    )


def _average_estimate(
    imputations: Sequence[StatisticsByPart], values: Sequence[float]
) -> list[Statistic]:
    """Return the mean of a number that has no interval, and its range if it is a varying count."""
    estimates = [parts[None] for parts in imputations]
    mean, *_ = iter_mean_and_sd(estimates, Aggregate.from_values(values, "imputation", ""))
    counts = [statistic.value or 0 for parts in imputations for statistic in parts.values()]
    has_range = MEASURES[mean.key.measure].kind == "count" and len(set(counts)) > 1
    return [mean, *(iter_range(mean.key, counts) if has_range else ())]


def _require_same_macro_tasks(imputations: Sequence[Sequence[Statistic]]) -> None:
    """Raise InputError if a macro mean is of other tasks in one imputation than in another."""
    omissions = [
        {
            statistic.key
            for statistic in statistics
            if statistic.key.measure == "omitted_from_macro"
            or (statistic.key.measure == "ap" and statistic.value is None)
            if statistic.key.task and not (statistic.key.group or statistic.key.part)
        }
        for statistics in imputations
    ]
    if keys := set.union(*omissions) - set.intersection(*omissions):
        key = min(keys, key=lambda key: key.id)
        raise InputError(
            f"The {key.dataset} set, task {quote_value(key.task)}: {key.term or key.measure} is "
            "defined in only some imputations, so their macro means cannot be pooled.\n"
            "Leave out that task, or that metric."
        )


def _pool_estimate(
    key: StatisticKey, imputations: Sequence[StatisticsByPart], count: int, level: float
) -> list[Statistic]:
    """Return one estimate and its parts. It is undefined unless all `count` imputations have it."""
    estimates = [parts[None] for parts in imputations]
    values = [estimate.value for estimate in estimates if estimate.value is not None]
    parts = tuple(part for part in INTERVAL_PARTS if part in imputations[0])
    if len(values) < count:
        reason = next(filter(None, (estimate.reason for estimate in estimates)), ABSENT_REASON)
        return [Statistic(key.with_fields(part=part), None, reason) for part in (None, *parts)]
    if not parts:
        return _average_estimate(imputations, values)
    metric = METRICS.get(MEASURES[key.measure].metric or key.measure)
    rule = metric.interval_rule if metric else MODEL_FREE_RULES[key.measure]
    value, interval = _pool_interval(key, imputations, rule, level)
    if len(set(values)) > 1:  # the last bits of a logarithm depend on the processor
        value = round_to_significant_digits(value)
    collector = StatisticCollector(key)
    interval = replace(interval, p_holm=interval.p)  # adjusted once its family is known
    collector.add_statistic(key.measure, value, interval, parts=parts)
    if area_key := key.find_curve_area_key():
        collector.add_statistic(area_key.measure, fmean(values))
    return collector.statistics


def _adjust_p_values(statistics: Sequence[Statistic]) -> list[Statistic]:
    """Return `statistics` with Holm's adjustment of the pooled p-values."""
    p_values = {
        statistic.key: statistic.value
        for statistic in statistics
        if statistic.key.part == "p" and statistic.value is not None
    }
    adjusted: Mapping[StatisticKey, float] = dict(iter_holm_p_values(p_values))
    return [
        replace(statistic, value=round_to_significant_digits(adjusted[statistic.key]))
        if statistic.key in adjusted
        else statistic
        for statistic in statistics
    ]


def _pool_statistics(imputations: Sequence[Sequence[Statistic]], level: float) -> list[Statistic]:
    """Return the statistics of `imputations` pooled by Rubin's rules, and their number.

    A number without an interval, such as a count, is the mean over the imputations. A count that
    differs between them also gets its range.
    """
    _require_same_macro_tasks(imputations)
    parts_by_key: dict[StatisticKey, dict[int, StatisticsByPart]] = {}
    for index, statistics in enumerate(imputations):
        for statistic in statistics:
            by_imputation = parts_by_key.setdefault(statistic.key.with_fields(part=None), {})
            by_imputation.setdefault(index, {})[statistic.key.part] = statistic
    count = len(imputations)
    pooled: list[Statistic] = []
    for key, by_imputation in parts_by_key.items():
        pooled += _pool_estimate(key, list(by_imputation.values()), count, level)
    count_key = StatisticKey("n_imputations", pooled[0].key.dataset)
    return [*_adjust_p_values(pooled), Statistic(count_key, count)]


def pool_analyses(table: PredictionTable, analyses: Mapping[str, Analysis]) -> Analysis:
    """Return the analysis of `table`, given that of each of its imputations by name."""
    settings = next(iter(analyses.values())).settings
    statistics = [analysis.statistics for analysis in analyses.values()]
    groups: dict[GroupKey, GroupAnalysis] = {
        (task, name): replace(analysis.groups[task, None], is_imputed=True)
        for task in table.task_names
        for name, analysis in analyses.items()
    }
    pooled = _pool_statistics(statistics, settings.intervals.level)
    return Analysis(settings, table, pooled, groups)
