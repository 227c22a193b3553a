"""Calibration: a smooth curve, grouped points with intervals, and the distribution of risks."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from prledger.analysis.curve_data.proportions import average_proportion_series
from prledger.analysis.results import GroupAnalysis
from prledger.ledger.curve_data import CurveData
from prledger.metrics.arrays import FloatArray
from prledger.metrics.calibration import group_by_risk
from prledger.metrics.ranking import Ranking
from prledger.metrics.smoothing import find_supported_range, smooth_calibration, smooth_with_band

MIN_GROUPS, MAX_GROUPS = 2, 10
MAX_BINS = 32
ROWS_PER_GROUP = 20  # the smallest group size that the number of groups aims for


def _find_group_edges(ranking: Ranking) -> FloatArray:
    """Return the lowest risk of each of up to `MAX_GROUPS` groups of about equal weight."""
    weight = ranking.sample.weight
    row_count = len(ranking.oriented_scores) if weight is None else np.count_nonzero(weight)
    group_count = int(np.clip(row_count // ROWS_PER_GROUP, MIN_GROUPS, MAX_GROUPS))
    if weight is None:
        return np.unique(ranking.sorted_scores[np.arange(group_count) * row_count // group_count])
    risk, positives, negatives = group_by_risk(ranking)
    cumulative_fraction = np.cumsum(positives + negatives) / np.sum(positives + negatives)
    quantiles = np.arange(group_count) / group_count + 1e-12
    return np.unique(risk[np.searchsorted(cumulative_fraction, quantiles)])


def _find_matching_edges(rankings: Sequence[Ranking]) -> list[FloatArray]:
    """Return equally many group edges for each repeat: its own quantiles, unless ties merge some.

    In that case the repeats share the fewest edges, less any that would leave a group empty.
    """
    edges = list(map(_find_group_edges, rankings))
    if len(set(map(len, edges))) == 1:
        return edges
    risks = [group_by_risk(ranking)[0] for ranking in rankings]
    shared_edges = [-np.inf]
    for edge in min(edges, key=len)[1:]:
        if all(((shared_edges[-1] <= x) & (x < edge)).any() and x[-1] >= edge for x in risks):
            shared_edges.append(edge)
    return [np.array(shared_edges)] * len(rankings)


def _compute_group_points(ranking: Ranking, edges: FloatArray, level: float) -> list[FloatArray]:
    """Return each group's mean risk, observed proportion, and lower and upper limits.

    A group never splits tied risks. An undefined interval spans 0 to 1.
    """
    sample, risk = ranking.sample, ranking.oriented_scores
    points = []
    for low, high in zip(edges, [*edges[1:], np.inf], strict=True):
        is_in_group = (risk >= low) & (risk < high)
        interval = sample.compute_proportion_interval(sample.outcome, level, is_in_group)
        limits = (0.0, 1.0) if interval.reason else (interval.low, interval.high)
        rows = np.flatnonzero(is_in_group)
        weight = None if sample.weight is None else sample.weight[rows]
        mean_risk = np.average(risk[rows], weights=weight)
        observed_proportion = np.average(sample.outcome[rows], weights=weight)
        points.append((mean_risk, observed_proportion, *limits))
    return list(np.array(points).T)


def _compute_risk_histogram(rankings: Sequence[Ranking]) -> list[FloatArray]:
    """Return the right edges of equal bins that start at 0, and each bin's mean fraction.

    The figures of release 0.2.0 show this series, and their audit derives it again.
    """
    grouped_risks = list(map(group_by_risk, rankings))
    max_risk = max(risk[-1] for risk, _, _ in grouped_risks)
    max_supported_risk = max(find_supported_range(ranking)[1] for ranking in rankings)
    bin_width = max(max_supported_risk / 30, max_risk / 1000, 1e-12)
    bin_count = max(1, int(np.ceil(max_risk / bin_width - 1e-9)))
    fractions = []
    for ranking, (risk, positives, negatives) in zip(rankings, grouped_risks, strict=True):
        bins = np.minimum((risk / bin_width + 1e-9).astype(np.intp), bin_count - 1)
        fractions.append(np.bincount(bins, positives + negatives, bin_count) / ranking.n)
    return [bin_width * np.arange(1.0, bin_count + 1), np.mean(fractions, axis=0)]


def _compute_outcome_histogram(rankings: Sequence[Ranking], bin_width: float) -> list[FloatArray]:
    """Return the left and right edges of equal bins from 0, and their mean fraction of each class.

    The positives precede the negatives, and only non-empty bins are listed.
    Fractions are of the class's weight, so a censored row counts through the others' weights.
    """
    bins_by_repeat, class_fractions = [], []
    for risk, *class_weights in map(group_by_risk, rankings):
        last_bin = np.ceil(1 / bin_width - 1e-9) - 1  # it includes a risk of 1
        bins_by_repeat.append(np.minimum(np.floor(risk / bin_width + 1e-9), last_bin))
        class_fractions.append([weights / weights.sum() for weights in class_weights])
    starts = [np.flatnonzero(np.diff(bins, prepend=-1)) for bins in bins_by_repeat]
    occupied_bins = [bins[indices] for bins, indices in zip(bins_by_repeat, starts, strict=True)]
    bins, codes = np.unique(np.concatenate(occupied_bins), return_inverse=True)
    totals = np.hstack(
        [
            np.add.reduceat(fractions, indices, axis=1)
            for fractions, indices in zip(class_fractions, starts, strict=True)
        ]
    )
    mean_fractions = (np.bincount(codes, row) / len(rankings) for row in totals)
    return [bins * bin_width, (bins + 1) * bin_width, *mean_fractions]


def _choose_bin_width(groups_by_model: Iterable[Sequence[FloatArray]]) -> float:
    """Return a round width that divides the range of the groups into at most `MAX_BINS` bins."""
    extent = max(float(np.max(groups[:2])) for groups in groups_by_model)
    min_width = max(extent / MAX_BINS, 1e-6)
    magnitude = 10.0 ** math.floor(math.log10(min_width))
    return next(k * magnitude for k in (1, 2, 2.5, 5, 10) if k * magnitude >= min_width * 0.999999)


def _intersect_ranges(ranges: Iterable[tuple[float, float]]) -> tuple[float, float]:
    """Return the range that all `ranges` cover. It is a single value if they have none."""
    lows, highs = zip(*ranges, strict=True)
    return max(lows), max(*lows, min(highs))


def _compute_model_series(
    rankings: Sequence[Ranking], level: float, *, is_imputed: bool
) -> dict[str, list[FloatArray]]:
    """Return one model's series, by the suffix of their names, as means over its `rankings`."""
    average = partial(average_proportion_series, level=level, is_imputed=is_imputed)
    risks = (group_by_risk(ranking)[0] for ranking in rankings)
    full_range = _intersect_ranges((risk[0], risk[-1]) for risk in risks)
    supported_range = _intersect_ranges(map(find_supported_range, rankings))
    curves = [smooth_calibration(ranking, full_range) for ranking in rankings]
    groups = [
        _compute_group_points(ranking, edges, level)
        for ranking, edges in zip(rankings, _find_matching_edges(rankings), strict=True)
    ]
    bands = [smooth_with_band(ranking, level, supported_range) for ranking in rankings]
    if all(len(band) == 4 for band in bands):
        smooth = average(np.array(bands))
    else:  # a single cluster gives no limits
        smooth = list(np.mean([band[:2] for band in bands], axis=0))
    return {
        "": list(np.mean(curves, axis=0)),
        ".groups": average(np.array(groups)),
        ".smooth": smooth,
        ".risks": _compute_risk_histogram(rankings),
    }


def compute_calibration_series(repeats: Sequence[GroupAnalysis]) -> CurveData:
    """Return `calibration.MODEL` and the series under that name, for each risk model.

    `calibration.MODEL` spans every risk. `.smooth` spans the supported range and has a band. Each
    is a mean over the repeats, within the range that they all span. `.risks_by_outcome` has bins
    that all models share. A model has series only if it gave every row of each of its repeats a
    risk.
    """
    settings = repeats[0].settings
    risk_rankings = [repeat.risk_rankings for repeat in repeats]
    rankings_by_model, series_by_model = {}, {}
    for model in settings.models:
        rankings = [by_model[model] for by_model in risk_rankings if model in by_model]
        if rankings and len(rankings) == sum(model in repeat.rankings for repeat in repeats):
            rankings_by_model[model] = rankings
            series_by_model[model] = _compute_model_series(
                rankings, settings.intervals.level, is_imputed=repeats[0].is_imputed
            )
    if not series_by_model:
        return {}
    bin_width = _choose_bin_width(series[".groups"] for series in series_by_model.values())
    for model, rankings in rankings_by_model.items():
        histogram = _compute_outcome_histogram(rankings, bin_width)
        series_by_model[model][".risks_by_outcome"] = histogram
    return {
        f"calibration.{model}{suffix}": columns
        for model, series in series_by_model.items()
        for suffix, columns in series.items()
    }
