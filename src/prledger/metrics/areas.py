"""Estimators of average precision (AP) and AUROC, with their influences in closed form.

Without weights an influence is stored per rank bin, so one model's interval needs no argsort.
"""

import math

import numpy as np

from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.curves import compute_ap, compute_auroc
from prledger.metrics.estimates import Estimate, MetricInput
from prledger.metrics.rank_bins import RankBins, interleave_bins
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import ONE_CLUSTER
from prledger.metrics.weighting import divide_or_zero


def build_rank_bins(inputs: MetricInput) -> RankBins:
    """Return the bins of the ranking. Pass this to `MetricInput.compute_once`."""
    return RankBins(inputs.ranking)


def explain_missing_interval(ranking: Ranking, min_negatives: int) -> str | None:
    """Return why no method can give a rank metric an interval, or None if one can."""
    if ranking.positive_row_count < 2:
        return "an interval needs at least two positives"
    if ranking.negative_row_count < min_negatives:
        return "an interval needs at least two negatives"
    sample = ranking.sample
    if sample.cluster is not None and not np.ptp(sample.cluster[sample.outcome]):
        return ONE_CLUSTER.reason
    return None


def compute_suffix_sums(values: FloatArray) -> FloatArray:
    """Return the sum of each value and all later ones."""
    return np.cumsum(values[::-1])[::-1]


def compute_ap_leave_one_out(ranking: Ranking) -> FloatArray:
    """Return, per bin, AP without one of its rows minus AP. Needs two positives and no weights.

    Dropping a row changes precision only at its own and later steps, so suffix sums suffice.
    """
    steps, positive_count = ranking.steps, ranking.n_positive
    selected = steps.tp + steps.fp
    selected_after_drop = np.maximum(selected - 1, 1)
    precision = steps.tp / selected
    lowered_precision = (steps.tp - 1) / selected_after_drop
    ap = np.sum(steps.positives * precision) / positive_count
    negative_change = (
        compute_suffix_sums(steps.positives * precision / selected_after_drop) / positive_count
    )
    precision_loss = (
        compute_suffix_sums(steps.positives * (precision - lowered_precision)) + lowered_precision
    )
    positive_change = (ap - precision_loss) / (positive_count - 1)
    return interleave_bins(negative_change, negative_change, positive_change, 0.0)


def _compute_weighted_ap_leave_one_out(ranking: Ranking, bin_indices: IntArray) -> FloatArray:
    """Return, per row, AP without it minus AP.

    In the denominators of later precisions, the row's weight is taken to be the typical weight of
    its class up to there. So this is exact when the weights differ only by class.
    """
    steps, positive_weight, weights = ranking.steps, ranking.n_positive, ranking.sample.weights
    squares = ranking.sum_squared_weights(ranking.sign * steps.values)
    selected = steps.tp + steps.fp
    ap_terms = steps.positives * steps.tp / selected
    gain = compute_suffix_sums(
        divide_or_zero(ap_terms, selected - divide_or_zero(squares.fp, steps.fp))
    )
    loss = compute_suffix_sums(
        divide_or_zero(steps.positives * steps.fp / selected, selected - squares.tp / steps.tp)
    )
    change: FloatArray = (
        weights * interleave_bins(gain, gain, gain, 0.0)[bin_indices] / positive_weight
    )
    positive_rows = np.flatnonzero(bin_indices % 3 == 2)
    step_indices, row_weights = bin_indices[positive_rows] // 3, weights[positive_rows]
    precision = 1 - divide_or_zero(steps.fp[step_indices], selected[step_indices] - row_weights)
    change[positive_rows] = row_weights * divide_or_zero(
        np.sum(ap_terms) / positive_weight - loss[step_indices] - precision,
        positive_weight - row_weights,
    )
    return change


def estimate_ap(inputs: MetricInput) -> Estimate:
    """Estimate AP, with the jackknife's influences and its estimate of the upward bias."""
    ranking, weight = inputs.ranking, inputs.sample.weight
    value, reason = compute_ap(ranking), explain_missing_interval(ranking, min_negatives=1)
    if reason or not inputs.needs_influence:
        return Estimate(value, reason=reason)
    bins, row_count = inputs.compute_once(build_rank_bins), len(ranking.sorted_scores)
    if weight is None:
        change = compute_ap_leave_one_out(ranking)
        mean_change = float(np.sum(change * bins.sizes)) / row_count
        deviation = mean_change - change
    else:
        change = _compute_weighted_ap_leave_one_out(ranking, bins.assign_rows())
        mean_change = float(np.sum(change)) / row_count
        deviation = (weight > 0) * mean_change - change
    return Estimate(
        value,
        deviation * math.sqrt(1 - 1 / row_count),
        bins=bins if weight is None else None,
        bias=mean_change * (row_count - 1),
    )


def build_placement_estimate(inputs: MetricInput, value: float, placements: FloatArray) -> Estimate:
    """Return the estimate of a two-sample statistic, with influences scaled as DeLong's are.

    `placements` holds, per bin, the statistic's influence function within the bin's class.
    Each class needs two rows.
    """
    ranking, sample = inputs.ranking, inputs.sample
    bins = inputs.compute_once(build_rank_bins)
    positives, negatives = ranking.n_positive, ranking.n_negative
    if sample.weight is None:
        influence = placements * (1 / math.sqrt(negatives * (negatives - 1)))
        influence[2::3] = placements[2::3] / math.sqrt(positives * (positives - 1))
        return Estimate(value, influence, bins=bins)
    class_fraction = sample.weight / np.where(sample.outcome, positives, negatives)
    influence = divide_or_zero(
        class_fraction * placements[bins.assign_rows()], np.sqrt(np.maximum(1 - class_fraction, 0))
    )
    return Estimate(value, influence)


def estimate_auroc(inputs: MetricInput) -> Estimate:
    """Estimate AUROC, with the influences of DeLong's variance.

    A row's placement is the fraction of the other class that it is correctly ranked against.
    """
    ranking = inputs.ranking
    value, reason = compute_auroc(ranking), explain_missing_interval(ranking, min_negatives=2)
    if reason or not inputs.needs_influence:
        return Estimate(value, reason=reason)
    steps, positives, negatives = ranking.steps, ranking.n_positive, ranking.n_negative
    placements = interleave_bins(
        (steps.tp - steps.positives) / positives,
        (steps.tp - steps.positives / 2) / positives,
        (2 * negatives - steps.fp - ranking.fp_above_steps) / (2 * negatives),
        1.0,
    )
    return build_placement_estimate(inputs, value, placements - value)
