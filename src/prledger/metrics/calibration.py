"""Estimators of how well predicted risks agree with outcomes."""

import math

import numpy as np

from prledger.errors import InputError
from prledger.metrics.arrays import FloatArray
from prledger.metrics.estimates import Estimate, MetricInput
from prledger.metrics.logistic import (
    LogisticFit,
    compute_expit,
    compute_linear_predictor,
    fit_logistic,
    refine_fits,
)
from prledger.metrics.ranking import Ranking

CONTRADICTED_REASON = (
    "some risks of exactly zero or one are contradicted by their outcomes "
    "(calibration_clip can bound them)"
)


def group_by_risk(ranking: Ranking) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each distinct risk, ascending, with the weight of its positives and negatives."""
    outcome, weight = ranking.sample.outcome, ranking.sample.weight
    if weight is not None:  # differences of running totals would lose the small weights
        has_weight = weight > 0
        risks, codes = np.unique(ranking.oriented_scores[has_weight], return_inverse=True)
        positives = np.bincount(codes, (weight * outcome)[has_weight])
        negatives = np.bincount(codes, (weight * ~outcome)[has_weight])
        return risks, positives.astype(np.float64), negatives.astype(np.float64)
    counts = ranking.count_at_distinct_scores()
    return (
        counts.thresholds[::-1],
        np.asarray(np.diff(counts.tp, prepend=0.0)[::-1], float),
        np.asarray(np.diff(counts.fp, prepend=0.0)[::-1], float),
    )


def group_input_by_risk(inputs: MetricInput) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return `group_by_risk` of the ranking. Pass this to `MetricInput.compute_once`."""
    return group_by_risk(inputs.ranking)


def count_contradicted_risks(ranking: Ranking) -> int:
    """Count the rows whose risk is exactly 0 or 1, and whose outcome is the opposite."""
    is_contradicted = ranking.oriented_scores == ~ranking.sample.outcome
    if ranking.sample.weight is not None:
        is_contradicted &= ranking.sample.weight > 0
    return int(np.count_nonzero(is_contradicted))


def estimate_brier(inputs: MetricInput) -> Estimate:
    """Estimate the Brier score: the mean squared difference between risk and outcome."""
    sample = inputs.sample
    squared_errors = (inputs.scores - sample.outcome) ** 2
    value = float(np.average(squared_errors, weights=sample.weight))
    weight = 1.0 if sample.weight is None else sample.weight
    row_count = max(len(inputs.ranking.sorted_scores), 2)  # of the rows that have weight
    denominator = inputs.ranking.n * math.sqrt(1 - 1 / row_count)
    return Estimate(value, weight * (squared_errors - value) / denominator)


def estimate_observed_over_expected(inputs: MetricInput) -> Estimate:
    """Estimate the ratio of observed to expected positives.

    A censored row's risk is known, so it counts in what is expected. Under a stated prevalence it
    cannot, because its weight would depend on its unknown class.
    """
    risks, sample, weighting = inputs.scores, inputs.sample, inputs.sample.weighting
    sampling_weight = None
    if weighting and weighting.prevalence is None:
        sampling_weight = weighting.sampling_weight[sample.rows]
    risk_weight = sample.weight if sampling_weight is None else sampling_weight
    mean_risk = float(np.average(risks, weights=risk_weight))
    expected = mean_risk * inputs.ranking.n
    if not expected > 1e-100:
        return Estimate(math.nan, reason="every predicted risk is zero")
    ratio = inputs.ranking.n_positive / expected
    weight = 1.0 if sample.weight is None else sample.weight
    if sampling_weight is None:
        return Estimate(ratio, weight * (sample.outcome - ratio * risks) / expected)
    risk_influence = sampling_weight * (risks - mean_risk) / (mean_risk * sampling_weight.sum())
    return Estimate(
        ratio,
        weight * (sample.outcome - ratio * mean_risk) / expected,
        extra_influence=-ratio * risk_influence,
    )


def _compute_logit(risks: FloatArray, clip: float | None) -> FloatArray:
    """Return the log odds, which are infinite at 0 and 1 unless `clip` bounds the risks."""
    with np.errstate(divide="ignore"):
        logits: FloatArray = np.log(risks / (1 - risks))
    if clip:
        bound = math.log1p(-clip) - math.log(clip)
        return logits.clip(-bound, bound)
    return logits


def _group_by_logit(inputs: MetricInput) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the finite logit of each distinct risk, with its positives and negatives."""
    risks, positives, negatives = inputs.compute_once(group_input_by_risk)
    logits = _compute_logit(risks, inputs.calibration_clip)
    is_finite = np.isfinite(logits)
    return logits[is_finite], positives[is_finite], negatives[is_finite]


def _build_design(logits: FloatArray, term_count: int) -> tuple[FloatArray, FloatArray | float]:
    """Return the design matrix and the offset of a recalibration with `term_count` terms."""
    design: FloatArray = np.stack([np.ones(logits.shape), logits][:term_count], axis=-2)
    return design, logits if term_count == 1 else 0.0


def _fit_recalibration(inputs: MetricInput, term_count: int) -> LogisticFit:
    """Fit the outcome on the logit of the risk. Raises InputError if no maximum exists."""
    if inputs.calibration_clip is None and count_contradicted_risks(inputs.ranking):
        raise InputError(CONTRADICTED_REASON)
    logits, positives, negatives = inputs.compute_once(_group_by_logit)
    if not (positives.any() and negatives.any()):
        raise InputError("the risks between zero and one belong to a single class")
    design, offset = _build_design(logits, term_count)
    return fit_logistic(design, positives, negatives, offset)


def refine_calibration_coefficients(
    logits: FloatArray, positives: FloatArray, negatives: FloatArray, term_count: int
) -> FloatArray:
    """Return the calibration intercept or slope of each row of `logits`, all fitted at once.

    The fits start from perfect calibration. NaN means that the value must come from
    `estimate_calibration_coefficient`.
    """
    design, offset = _build_design(logits, term_count)
    start = np.tile([0.0, 1.0][:term_count], (len(logits), 1))
    return refine_fits(design, positives, negatives, offset, start)[:, -1]


def estimate_calibration_coefficient(inputs: MetricInput, term_count: int) -> Estimate:
    """Estimate the calibration intercept (`term_count` 1) or slope (`term_count` 2).

    The intercept is fitted with logit(risk) as an offset. A risk of 0 or 1 that agrees with its
    outcome adds nothing to the likelihood. One that is contradicted makes the likelihood zero
    whatever the coefficients. `calibration_clip` keeps risks that far from 0 and 1, and a clip
    of 0 excludes every risk of 0 or 1, contradicted or not.
    """
    try:
        fit = _fit_recalibration(inputs, term_count)
    except InputError as error:
        return Estimate(math.nan, reason=str(error))
    sample, value = inputs.sample, float(fit.coefficients[-1])
    standard_error = math.sqrt(fit.covariance[-1, -1]) if sample.is_independent else None
    if not inputs.needs_influence:
        return Estimate(value, standard_error=standard_error)
    logits = _compute_logit(inputs.scores, inputs.calibration_clip)
    is_fitted = np.isfinite(logits)
    design, offset = _build_design(logits[is_fitted], term_count)
    fitted_risks = compute_expit(compute_linear_predictor(fit.coefficients, design) + offset)
    residuals = sample.outcome[is_fitted] - fitted_risks
    influence = np.zeros(len(logits))
    influence[is_fitted] = compute_linear_predictor(fit.covariance[-1], design) * residuals
    if sample.weight is None:
        return Estimate(value, influence, mask=is_fitted, standard_error=standard_error)
    # There is no mask, since a row outside the fit still helps to determine the others' weights.
    return Estimate(value, influence * sample.weight)
