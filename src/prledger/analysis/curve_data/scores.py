"""Series along the score axis: histograms by outcome, and precision and recall by cutoff.

Positions are stored as fractions of the model's score range, which `range.MODEL` holds.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from prledger.analysis.results import GroupAnalysis
from prledger.ledger.curve_data import CurveData
from prledger.ledger.score_range import normalise_scores
from prledger.metrics.arrays import BoolArray, FloatArray, IntArray
from prledger.metrics.curves import PRCurve
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample
from prledger.metrics.simplification import downsample_line, simplify_lines

BIN_COUNT = 25
MAX_BARS = 60
MAX_INTEGER_SCORE = 1e6  # larger whole numbers are treated as continuous scores

type ScoredSample = tuple[Sample, BoolArray, FloatArray]


def _mask_scored_rows(analysis: GroupAnalysis, model: str) -> BoolArray:
    """Return True for each row that has a score and a positive weight."""
    is_scored: BoolArray = ~np.isnan(analysis.table.scores[model])
    weight = analysis.sample.weight
    return is_scored if weight is None else is_scored & (weight > 0)


def _list_scored_samples(repeats: Sequence[GroupAnalysis], model: str) -> list[ScoredSample]:
    """Return the sample, the mask of scored rows and their scores, for each repeat of `model`."""
    samples = []
    for repeat in (repeat for repeat in repeats if model in repeat.rankings):
        is_scored = _mask_scored_rows(repeat, model)
        samples.append((repeat.sample, is_scored, repeat.table.scores[model][is_scored]))
    return samples


def _compute_score_ranges(repeats: Sequence[GroupAnalysis]) -> dict[str, tuple[float, float]]:
    """Return each model's lowest and highest score in any repeat, or zeros if it scored no row."""
    ranges = {}
    for model in repeats[0].settings.models:
        if samples := _list_scored_samples(repeats, model):
            limits = [(float(x.min()), float(x.max())) for _, _, x in samples if len(x)]
            limits = limits or [(0.0, 0.0)]
            ranges[model] = min(low for low, _ in limits), max(high for _, high in limits)
    return ranges


def _build_range_series(ranges: dict[str, tuple[float, float]]) -> dict[str, Sequence[ArrayLike]]:
    return {f"range.{model}": [score_range] for model, score_range in ranges.items()}


def _compute_class_fractions(
    sample: Sample, is_scored: BoolArray, bins: IntArray, bin_count: int
) -> list[FloatArray]:
    """Return each bin's fraction of the positives and of the negatives, unscored rows included."""
    weight = None if sample.weight is None else sample.weight[is_scored]
    class_bins = bins + bin_count * ~sample.outcome[is_scored]
    totals = np.bincount(class_bins, weight, 2 * bin_count).reshape(2, bin_count)
    fractions = totals / np.bincount(~sample.outcome, sample.weight)[:, None]
    positive_fractions: FloatArray = fractions[0]
    negative_fractions: FloatArray = fractions[1]
    return [positive_fractions, negative_fractions]


def _compute_integer_bars(
    samples: Sequence[ScoredSample], low: float, high: float
) -> list[FloatArray]:
    """Return the left edges, right edges and class fractions of bars of equally many integers."""
    step = np.ceil((high - low + 1) / MAX_BARS)
    bin_count = int((high - low) // step) + 1
    left_edges: FloatArray = low - 0.5 + step * np.arange(bin_count, dtype=np.float64)
    fractions = [
        _compute_class_fractions(sample, mask, ((scores - low) // step).astype(np.intp), bin_count)
        for sample, mask, scores in samples
    ]
    return [left_edges + step / 10, left_edges + step * 0.9, *np.mean(fractions, axis=0)]


def _has_integer_scores(scores: FloatArray) -> bool:
    if not len(scores):
        return False
    return bool((scores == scores.round()).all() and np.abs(scores).max() < MAX_INTEGER_SCORE)


def compute_histogram_series(repeats: Sequence[GroupAnalysis]) -> CurveData:
    """Return `range.MODEL` and `scores.MODEL`, and `scores.MODEL.bars` for integer scores.

    The repeats share their bins, and each fraction is a mean over them.
    """
    ranges = _compute_score_ranges(repeats)
    series = _build_range_series(ranges)
    for model, score_range in ranges.items():
        samples, fractions = _list_scored_samples(repeats, model), []
        for sample, is_scored, scores in samples:
            positions = normalise_scores(scores, *score_range)
            bins = np.minimum((positions * BIN_COUNT).astype(np.intp), BIN_COUNT - 1)
            fractions.append(_compute_class_fractions(sample, is_scored, bins, BIN_COUNT))
        series[f"scores.{model}"] = list(np.mean(fractions, axis=0))
        is_risk = repeats[0].settings.models[model].is_risk
        if not is_risk and all(_has_integer_scores(scores) for _, _, scores in samples):
            series[f"scores.{model}.bars"] = _compute_integer_bars(samples, *score_range)
    return series


def _compute_mean_rates(
    rankings: Sequence[Ranking], low: float, high: float
) -> dict[str, tuple[FloatArray, FloatArray]]:
    """Return the cutoffs from `low` to `high`, strictest first, and the mean rate at each.

    Precision has only the cutoffs at which every repeat selects a row.
    """
    sign, curves = rankings[0].sign, list(map(PRCurve.from_ranking, rankings))
    if len(curves) == 1:
        cutoffs, precision, recall = curves[0].thresholds, curves[0].precision, curves[0].recall
    else:
        keys = [np.nan_to_num(-sign * curve.thresholds, nan=np.inf) for curve in curves]
        grid = np.unique(np.concatenate(keys))
        cutoffs, precision, recall = -sign * grid, np.zeros(len(grid)), np.zeros(len(grid))
        for curve, key in zip(curves, keys, strict=True):
            indices = np.searchsorted(key, grid, "right")
            precision += np.r_[np.nan, curve.precision][indices] / len(curves)
            recall += np.r_[0, curve.recall][indices] / len(curves)
    is_in_range = (low <= cutoffs) & (cutoffs <= high)
    rates = {}
    for measure, values in (("precision", precision), ("recall", recall)):
        is_drawn = is_in_range & ~np.isnan(values)
        rates[measure] = cutoffs[is_drawn], values[is_drawn].clip(max=1)
    return rates


def compute_threshold_series(repeats: Sequence[GroupAnalysis]) -> CurveData:
    """Return `range.MODEL`, `thresholds.MODEL.precision` and `thresholds.MODEL.recall`.

    Each curve is the mean over the repeats at the same cutoff.
    """
    ranges = _compute_score_ranges(repeats)
    lines = {}
    for model, (low, high) in ranges.items():
        rankings = [repeat.rankings[model] for repeat in repeats if model in repeat.rankings]
        rates = _compute_mean_rates(rankings, low, high)
        if not len(rates["precision"][0]):
            continue
        for measure, (cutoffs, values) in rates.items():
            x, y = downsample_line(normalise_scores(cutoffs, low, high), values)
            # A value holds from its own cutoff up to, but not including, the next looser one.
            step_x = np.r_[x[0], np.repeat(x, 2)[2:], x[-1]]
            lines[f"thresholds.{model}.{measure}"] = step_x, np.repeat(y, 2)
    return {**_build_range_series(ranges), **simplify_lines(lines)}
