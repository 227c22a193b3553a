"""The partial area under the ROC curve, standardised after McClish (1989)."""

import numpy as np

from prledger.metrics.areas import (
    build_placement_estimate,
    build_rank_bins,
    compute_suffix_sums,
    explain_missing_interval,
)
from prledger.metrics.arrays import FloatArray
from prledger.metrics.estimates import Estimate, MetricInput
from prledger.metrics.rank_bins import interleave_bins

FPR_TOLERANCE = 1e-12  # rounding in sums of weights must not decide which side of max_fpr a step is


def _compute_included_fractions(headroom: FloatArray, tie_widths: FloatArray) -> FloatArray:
    """Return the fraction of each step's rise that the curve has made at `max_fpr`.

    `headroom` is `max_fpr` less the FPR at which the step starts. A vertical step exactly at
    `max_fpr` adds no area, and counts half in the derivative.
    """
    vertical_fractions = np.where(np.abs(headroom) <= FPR_TOLERANCE, 0.5, headroom > 0)
    fractions: FloatArray = np.divide(
        headroom, tie_widths, out=vertical_fractions, where=tie_widths > 0
    )
    return fractions.clip(0, 1)


def estimate_partial_auroc(inputs: MetricInput, max_fpr: float) -> Estimate:
    """Estimate the area up to `max_fpr`, rescaled so that chance is 0.5 and perfection is 1.

    The curve is linear across tied scores. The area is the mean over positives of the FPR range,
    up to `max_fpr`, in which each is selected. A negative's influence is the derivative of that
    mean in its weight. With `max_fpr` 1 the influences are DeLong's.
    """
    ranking, steps = inputs.ranking, inputs.ranking.steps
    recall_rises = steps.positives / ranking.n_positive
    headroom = max_fpr - ranking.fp_above_steps / ranking.n_negative
    tie_widths = (steps.fp - ranking.fp_above_steps) / ranking.n_negative
    included = _compute_included_fractions(headroom, tie_widths)
    step_areas = included * headroom - included**2 * tie_widths / 2
    shortfall = float(np.sum(recall_rises * (max_fpr - step_areas)))  # exactly 0 if perfect
    scale = 0.5 / (max_fpr - max_fpr**2 / 2)
    value = max(0.0, 1 - scale * shortfall)
    reason = explain_missing_interval(ranking, min_negatives=2)
    if reason or not inputs.needs_influence:
        return Estimate(value, reason=reason)
    outranking_loss = compute_suffix_sums(recall_rises * included)
    tied_loss = outranking_loss - recall_rises * (included - included**2 / 2)
    losses = interleave_bins(outranking_loss, tied_loss, np.zeros(len(included)), 0.0)
    mean_loss = np.sum(losses * inputs.compute_once(build_rank_bins).sizes) / ranking.n_negative
    placements = mean_loss - losses
    placements[2::3] = step_areas - (max_fpr - shortfall)
    return build_placement_estimate(inputs, value, scale * placements)
