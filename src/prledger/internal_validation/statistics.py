"""Derive the ledger's validated values and optimism from the stored results of a validation."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from prledger.analysis.collector import LIMIT_PARTS, StatisticCollector
from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.results import Analysis
from prledger.config.settings import Settings
from prledger.data.table import PredictionTable
from prledger.internal_validation.record import ValidationRecord
from prledger.internal_validation.refitting import MAX_FAILED_FRACTION
from prledger.ledger.measures import Statistic, StatisticKey
from prledger.ledger.metric_ranges import MetricRanges
from prledger.metrics.arrays import FloatArray
from prledger.metrics.decision import Decisions
from prledger.metrics.intervals import compute_critical_value
from prledger.metrics.registry import METRICS
from prledger.metrics.rounding import round_to_significant_digits
from prledger.plan import Plan

UNDEFINED_REPLICATES_REASON = "it is undefined in more than half of the bootstrap samples"
FAILED_FOLD_REASON = "no model could be fitted without these rows"

StatisticsByKey = Mapping[StatisticKey, Statistic]


def _list_estimate_keys(statistics: Sequence[Statistic]) -> list[StatisticKey]:
    """Return the keys of the metrics' values and differences, without their limits."""
    keys = (statistic.key for statistic in statistics)
    return [key for key in keys if key.measure in METRICS and key.model and key.part is None]


def _get_variant_key(key: StatisticKey, suffix: str) -> StatisticKey:
    return key.with_fields(measure=key.measure + suffix)


def _iter_limit_keys(key: StatisticKey, statistics: StatisticsByKey) -> Iterator[StatisticKey]:
    """Yield the keys of those limits of `key` that `statistics` has."""
    limit_keys = (key.with_fields(part=part) for part in LIMIT_PARTS)
    return filter(statistics.__contains__, limit_keys)


def _build_optimism(apparent: Statistic, validated: Statistic) -> Statistic:
    """Return the apparent value minus the validated one."""
    key = _get_variant_key(apparent.key, "_optimism")
    if apparent.value is None or validated.value is None:
        return Statistic(key, None, validated.reason or apparent.reason)
    return Statistic(key, round_to_significant_digits(round(apparent.value - validated.value, 12)))


def _shift_statistic(
    apparent: Statistic, optimism: float, value_range: tuple[float, float]
) -> Statistic:
    """Subtract `optimism`, which is NaN if it is undefined, within `value_range`."""
    key = _get_variant_key(apparent.key, "_validated")
    if apparent.value is None or math.isnan(optimism):
        return Statistic(key, None, apparent.reason or UNDEFINED_REPLICATES_REASON)
    value = round_to_significant_digits(round(apparent.value - optimism, 12))
    return Statistic(key, min(max(value, value_range[0]), value_range[1]))


def _widen_limit(limit: Statistic, estimate: Statistic, half_width: float) -> Statistic:
    """Return `limit`, moved outwards if it is within `half_width` of `estimate`."""
    if not half_width or limit.value is None or estimate.value is None:
        return limit
    if limit.key.part == "low":
        return replace(limit, value=min(limit.value, estimate.value - half_width))
    return replace(limit, value=max(limit.value, estimate.value + half_width))


def _add_undefined_counts(collector: StatisticCollector, record: ValidationRecord) -> None:
    """Add the number of fitted replicates that lack a value, for each series that has any."""
    for series in record.series:
        fitted_count, key = record.n_resamples - record.failed_count, series.key
        if undefined_count := fitted_count - len(series.list_differences()):
            collector.with_key(
                model=key.model, at=key.at, reference=key.reference, term=key.measure_name
            ).add_statistic("n_validation_undefined", undefined_count)


def _average_replicates(values: FloatArray) -> float:
    """Return the mean of those `values` that are not NaN, or NaN if too few remain."""
    is_defined = np.isnan(values).mean() <= MAX_FAILED_FRACTION
    return float(np.nanmean(values)) if is_defined else math.nan


def _compute_minimum_half_width(optimism: FloatArray, level: float) -> float:
    """Return the half-width that the spread of a difference's `optimism` over replicates implies.

    When one model only adds noise to another, their apparent difference varies little, and its
    shifted interval alone covered 75–83% in `benchmarks/validation_bias.py`.
    """
    values = optimism[~np.isnan(optimism)]
    return compute_critical_value(level) * float(values.std(ddof=1)) if len(values) > 1 else 0.0


def _iter_corrected_statistics(
    settings: Settings, apparent: Sequence[Statistic], record: ValidationRecord
) -> Iterator[Statistic]:
    """Yield each apparent value and its limits less the optimism, and that optimism."""
    by_key = {statistic.key: statistic for statistic in apparent}
    ranges = MetricRanges(settings)
    optimism_by_key = {
        series.key: np.array(series.resample, float) - np.array(series.original, float)
        for series in record.series
    }
    for key in _list_estimate_keys(apparent):
        optimism = optimism_by_key.get(key.with_fields(baseline=None, all_pairs=False))
        baseline_key = key.with_fields(
            model=key.baseline or key.model, baseline=None, all_pairs=False
        )
        if optimism is None or baseline_key not in optimism_by_key:
            continue
        shift, half_width = _average_replicates(optimism), 0.0
        if key.baseline:
            baseline_optimism = optimism_by_key[baseline_key]
            shift -= _average_replicates(baseline_optimism)
            level = settings.intervals.level
            half_width = _compute_minimum_half_width(optimism - baseline_optimism, level)
        estimate, value_range = by_key[key], ranges.find_range(key)
        validated = _shift_statistic(estimate, shift, value_range)
        yield validated
        for limit_key in _iter_limit_keys(key, by_key):
            limit = _widen_limit(by_key[limit_key], estimate, half_width)
            yield _shift_statistic(limit, shift, value_range)
        yield _build_optimism(estimate, validated)


def _iter_cross_validated_statistics(
    apparent: Sequence[Statistic], out_of_fold: Sequence[Statistic]
) -> Iterator[Statistic]:
    """Yield the out-of-fold counterpart of each apparent value, its limits, and the optimism."""
    apparent_by_key = {statistic.key: statistic for statistic in apparent}
    by_key = {statistic.key: statistic for statistic in out_of_fold}

    def build_validated(key: StatisticKey) -> Statistic:
        statistic = by_key.get(key) or Statistic(key, None, FAILED_FOLD_REASON)
        return replace(statistic, key=_get_variant_key(key, "_validated"))

    predicted_groups = {key.group for key in by_key}
    for key in _list_estimate_keys(apparent):
        if key not in by_key and key.group in predicted_groups:
            continue  # with repeats, ICI is estimated only if `metrics` selects it
        validated = build_validated(key)
        yield validated
        yield from map(build_validated, _iter_limit_keys(key, apparent_by_key))
        yield _build_optimism(apparent_by_key[key], validated)
    if factor := by_key.get(StatisticKey("fold_variance_factor", "training")):
        yield replace(factor, key=factor.key.with_fields(measure="validation_variance_factor"))


def collect_validation_statistics(
    plan: Plan,
    record: ValidationRecord,
    apparent: Sequence[Statistic],
    out_of_fold: PredictionTable | None,
    decisions: Decisions,
    thread_count: int = 1,
    out_of_fold_analysis: Analysis | None = None,
) -> list[Statistic]:
    """Return the counts of resamples, and each metric's validated value, limits and optimism.

    Parameters
    ----------
    plan
        The plan of the run.
    record
        The stored result of `validate_models`.
    apparent
        The statistics of the final models on the training set.
    out_of_fold
        The frozen out-of-fold predictions. None under the bootstrap.
    decisions
        Each model's threshold rule. Empty if there is no operating point.
    thread_count
        The number of threads. It never changes a result.
    out_of_fold_analysis
        The analysis of `out_of_fold` as the data set "training", if the caller has it.
    """
    collector = StatisticCollector(StatisticKey("", "training"))
    collector.add_statistic("n_validation_resamples", record.n_resamples)
    collector.add_statistic("n_validation_failed", record.failed_count)
    if record.method == "bootstrap":
        _add_undefined_counts(collector, record)
        return [*collector.statistics, *_iter_corrected_statistics(plan.config, apparent, record)]
    assert out_of_fold is not None
    collector.add_statistic("n_validation_folds", record.n_folds or 0)
    collector.add_statistic("n_validation_repeats", record.n_repeats or 0)
    analysis = out_of_fold_analysis or analyse_dataset(
        plan, out_of_fold, "training", decisions, thread_count
    )
    return [*collector.statistics, *_iter_cross_validated_statistics(apparent, analysis.statistics)]
