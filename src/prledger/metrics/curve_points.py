"""Estimators that read one point off a curve: recall at an FPR, precision at k and enrichment.

The cutoff of each is a quantile of the evaluated scores, so it varies between samples. The
influences include that variation through the slope of the curve at the cutoff. The slope is a
difference quotient over the cutoff's own confidence interval, after Woodruff (1952).
"""

import math
from fractions import Fraction

import numpy as np

from prledger.metrics.areas import explain_missing_interval
from prledger.metrics.arrays import BoolArray, FloatArray
from prledger.metrics.estimates import Estimate, MetricInput
from prledger.metrics.ranking import ThresholdCounts
from prledger.metrics.weighting import divide_or_zero

WINDOW_STANDARD_ERRORS = 2.0  # the half-width of the difference quotient
TOO_FEW_ROWS_REASON = "there are fewer rows than `top` selects"


def _count_at_each_score(inputs: MetricInput) -> ThresholdCounts:
    """Return the counts at each distinct score, after those of an empty selection."""
    return inputs.ranking.count_at_distinct_scores(include_rank_zero=True)


def _compute_window(fraction: float, weights: FloatArray) -> tuple[float, float]:
    """Return a range around `fraction` that covers its sampling error among rows of `weights`."""
    effective_size = float(np.sum(weights) ** 2 / np.sum(weights**2))
    half_width = WINDOW_STANDARD_ERRORS * math.sqrt(fraction * (1 - fraction) / effective_size)
    return max(fraction - half_width, 0.0), min(fraction + half_width, 1.0)


def _compute_rate_influence(is_selected: BoolArray, class_weights: FloatArray) -> FloatArray:
    """Return each row's influence on the selected fraction of the rows with `class_weights`."""
    fractions = class_weights / np.sum(class_weights)
    deviations = is_selected - np.sum(fractions * is_selected)
    return divide_or_zero(fractions * deviations, np.sqrt(np.maximum(1 - fractions, 0)))


def estimate_recall_at_fpr(inputs: MetricInput, max_fpr: float) -> Estimate:
    """Estimate the highest recall of any threshold whose FPR is at most `max_fpr`.

    Tied scores are selected together, so the ROC curve is not interpolated.
    """
    ranking, sample = inputs.ranking, inputs.sample
    counts = inputs.compute_once(_count_at_each_score)
    rates = counts.fp / ranking.n_negative

    def find_index(fpr: float) -> int:
        return int(np.searchsorted(rates, fpr + 1e-12, "right")) - 1

    def select_rows(index: int) -> BoolArray:
        is_selected: BoolArray = ranking.oriented_scores >= ranking.sign * counts.thresholds[index]
        return is_selected

    index = find_index(max_fpr)
    value = float(counts.tp[index] / ranking.n_positive)
    reason = explain_missing_interval(ranking, min_negatives=2)
    if reason or not inputs.needs_influence:
        return Estimate(value, reason=reason)
    negative_weights = sample.weights * ~sample.outcome
    is_selected = select_rows(index)
    influence = _compute_rate_influence(is_selected, sample.weights * sample.outcome)
    low, high = _compute_window(max_fpr, negative_weights)
    rises = np.diff(counts.tp[find_index(low) : find_index(high) + 1])
    if rises.any():
        # A tie enters whole, so the interval must reach across the largest one on either side.
        slope = max(rises.sum(), 2 * rises.max()) / ranking.n_positive / (high - low)
        # The threshold whose FPR is nearest to `max_fpr` is the one that sampling moves across it.
        if not rates[index] or rates[index + 1] - max_fpr < max_fpr - rates[index]:
            index += 1
        influence -= slope * _compute_rate_influence(select_rows(index), negative_weights)
    return Estimate(value, influence, proportion=(is_selected, sample.outcome))


def count_top_rows(top: float | str, row_count: int) -> int:
    """Return the number of rows that `top` selects. A percentage such as "1%" is rounded up."""
    if isinstance(top, str):
        return math.ceil(Fraction(top.removesuffix("%")) * row_count / 100)
    return int(top)


def estimate_precision_at_k(inputs: MetricInput, top: float | str) -> Estimate:
    """Estimate the fraction of positives among the `top` highest-ranked rows.

    A tie across the cutoff counts pro rata. With weights, k of n rows means the fraction k/n of
    the total weight.
    """
    ranking, sample = inputs.ranking, inputs.sample
    row_count = len(sample.outcome)
    top_fraction = count_top_rows(top, row_count) / row_count
    if top_fraction > 1:
        return Estimate(math.nan, reason=TOO_FEW_ROWS_REASON)
    counts = inputs.compute_once(_count_at_each_score)
    selected = counts.tp + counts.fp
    top_weight = top_fraction * ranking.n
    index = int(np.searchsorted(selected, top_weight * (1 - 1e-12)))
    tie = slice(index - 1, index + 1)
    tp, fp = (np.interp(top_weight, selected[tie], side[tie]) for side in (counts.tp, counts.fp))
    value = round(float(tp / (tp + fp)), 14)  # rounding error must not move it off 0 or 1
    reason = explain_missing_interval(ranking, min_negatives=2)
    if reason or not inputs.needs_influence:
        return Estimate(value, reason=reason)
    window = np.array(_compute_window(top_fraction, sample.weights)) * ranking.n
    rise = np.diff(np.interp(window, selected, counts.tp))
    cutoff_precision = float(divide_or_zero(rise, np.diff(window))[0])
    cutoff = ranking.sign * counts.thresholds[index]
    tie_fraction = (top_weight - selected[index - 1]) / (selected[index] - selected[index - 1])
    scores = ranking.oriented_scores
    inclusion = (scores > cutoff) + tie_fraction * (scores == cutoff)
    deviations = inclusion * (sample.outcome - cutoff_precision)
    deviations -= top_fraction * (value - cutoff_precision)
    influence = sample.weights * deviations / top_weight
    return Estimate(value, influence, proportion=(sample.outcome, inclusion > 0))


def estimate_enrichment(inputs: MetricInput, top: float | str) -> Estimate:
    """Estimate the precision among the `top` highest-ranked rows, divided by the prevalence."""
    ranking, sample = inputs.ranking, inputs.sample
    precision = estimate_precision_at_k(inputs, top)
    prevalence = ranking.n_positive / ranking.n
    value = precision.value / prevalence
    if precision.influence is None:
        return Estimate(value, reason=precision.reason)
    prevalence_influence = sample.weights * (sample.outcome - prevalence) / ranking.n
    precision_influence = precision.influence
    if precision.value == 1 and precision.proportion:
        # No miss was observed, so each top row gets the variance of Agresti and Coull's proportion.
        is_top = precision.proportion[1]
        miss_rate = 2 / (np.count_nonzero(is_top) + 4)
        top_weights = sample.weights * is_top
        fractions = sample.weights / ranking.n - top_weights / np.sum(top_weights)
        precision_influence = fractions * math.sqrt(miss_rate * (1 - miss_rate))
    return Estimate(value, (precision_influence - value * prevalence_influence) / prevalence)
