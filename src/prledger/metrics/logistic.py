"""Unpenalised logistic regression, for the fitted models and for calibration."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from prledger.errors import InputError
from prledger.metrics.arrays import FloatArray

_BLOCK_ROW_COUNT = 2**15  # sets the order of summation, and so the last bits of a fit
_MAX_REFINING_STEPS = 10


def compute_expit(logit: Any) -> FloatArray:
    """Convert log odds to a probability."""
    with np.errstate(over="ignore"):
        risk: FloatArray = 1 / (1 + np.exp(-logit))
    return risk


def compute_linear_predictor(coefficients: FloatArray, design: FloatArray) -> FloatArray:
    """Multiply `coefficients` by `design`, which has one row per term.

    Unlike a matrix product, einsum gives the same bits on any number of BLAS threads.
    """
    logit: FloatArray = np.einsum("...k,...ki->...i", coefficients, design)
    return logit


@dataclass(frozen=True)
class LogisticFit:
    """The maximum likelihood coefficients, and their inverse information matrix."""

    coefficients: FloatArray
    covariance: FloatArray


def _fit_intercept(positives: Any, negatives: Any, offset: Any) -> LogisticFit:
    """Fit an intercept alone, by Newton steps inside a shrinking bracket.

    With both classes present, the maximum always exists.
    """
    row_counts = positives + negatives
    log_odds = np.log(np.sum(positives) / np.sum(negatives))
    low, high = log_odds - np.max(offset), log_odds - np.min(offset)
    intercept, step = log_odds - np.mean(offset), np.inf
    for _ in range(500):
        logit = np.broadcast_to(intercept + offset, row_counts.shape)
        tail_probability, is_above_half = compute_expit(-np.abs(logit)), logit > 0
        # A risk is 0 or 1, plus or minus its tail. Summing the two parts separately keeps a tiny
        # tail from being rounded away.
        integer_part = np.sum(positives) - np.sum(row_counts, where=is_above_half)
        signed_tail = np.copysign(tail_probability, is_above_half - 0.5)
        gradient = integer_part + np.sum(row_counts * signed_tail)
        information = np.sum(row_counts * tail_probability * (1 - tail_probability))
        if abs(step) < 1e-12 * max(1.0, abs(intercept)):
            break
        low, high = (intercept, high) if gradient > 0 else (low, intercept)
        with np.errstate(all="ignore"):
            newton_step = gradient / information
        is_converging = low <= intercept + newton_step <= high and abs(newton_step) < abs(step) / 2
        step = newton_step if is_converging else (low + high) / 2 - intercept
        intercept += step
    return LogisticFit(np.array([intercept]), np.array([[1 / information]]))


def _compute_derivatives(
    design: FloatArray, positives: Any, negatives: Any, offset: Any, coefficients: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the gradient of the log likelihood and the information matrix at `coefficients`.

    Any leading axes of the arguments index separate fits.
    """
    gradient = np.zeros(coefficients.shape)
    information = np.zeros((*coefficients.shape, coefficients.shape[-1]))
    for start in range(0, design.shape[-1], _BLOCK_ROW_COUNT):
        rows = ..., slice(start, start + _BLOCK_ROW_COUNT)
        block: FloatArray = design[rows]
        block_offset = offset[rows] if np.ndim(offset) else offset
        logit = compute_linear_predictor(coefficients, block) + block_offset
        risk, complement = compute_expit(logit), compute_expit(-logit)
        residual = positives[rows] * complement - negatives[rows] * risk
        variance = (positives[rows] + negatives[rows]) * risk * complement
        gradient += np.einsum("...ai,...i->...a", block, residual)
        information += np.einsum("...ai,...bi->...ab", block * variance[..., None, :], block)
    return gradient, information


def refine_fits(
    design: FloatArray, positives: Any, negatives: Any, offset: Any, start: FloatArray
) -> FloatArray:
    """Maximise many likelihoods at once, by undamped Newton steps from near their maxima.

    `start` and the result have a row of coefficients per fit. The other arguments are those of
    `fit_logistic`, with a leading axis where they differ between fits. A fit that does not
    converge quickly is NaN, and `fit_logistic` then finds its maximum or says why it has none.
    """
    coefficients, is_active = start.copy(), np.ones(len(start), dtype=bool)
    for _ in range(_MAX_REFINING_STEPS):
        gradient, information = _compute_derivatives(
            design, positives, negatives, offset, coefficients
        )
        eigenvalues = np.linalg.eigvalsh(information)
        is_regular = eigenvalues[:, 0] > 1e-9 * eigenvalues[:, -1] + 1e-100
        indices = np.flatnonzero(is_active & is_regular)
        steps = np.linalg.solve(information[indices], gradient[indices, :, None])[..., 0]
        coefficients[indices] += steps
        # Convergence is quadratic, so the error after a step is about the square of that step.
        is_active[indices] = np.abs(steps).max(axis=1) > 1e-7
        if not (is_active & is_regular).any():
            break
    coefficients[is_active] = np.nan
    return coefficients


def fit_logistic(
    design: FloatArray, positives: Any, negatives: Any, offset: Any = 0.0
) -> LogisticFit:
    """Maximise the likelihood by damped Newton steps.

    `design` has one row per term, the intercept first. Each of its columns represents the
    corresponding counts in `positives` and `negatives`. Raises InputError if the terms are
    collinear, or if they separate the classes so that no maximum exists.
    """
    if len(design) == 1:
        return _fit_intercept(positives, negatives, offset)
    means, scales = np.r_[0, design[1:].mean(axis=1)], np.r_[1, design[1:].std(axis=1)]
    if (scales <= 1e-13 * np.abs(means)).any():
        raise InputError("a predictor has the same value in every row")
    standardised = (design - means[:, None]) / scales[:, None]
    if np.linalg.cond(np.einsum("ai,bi->ab", standardised, standardised)) > 1e11:
        raise InputError("the predictors are collinear: one follows from the others")
    compute_derivatives = partial(_compute_derivatives, standardised, positives, negatives, offset)
    coefficients = np.zeros(len(design))
    coefficients[0] = np.log(np.sum(positives) / np.sum(negatives)) - np.mean(offset)
    gradient, information = compute_derivatives(coefficients)
    for _ in range(100):
        if not information[0, 0] > 1e-200 or np.linalg.cond(information) > 1e13:
            break
        step = np.linalg.solve(information, gradient)
        if np.abs(step).max() < 1e-9 * max(1.0, np.abs(coefficients).max()):
            to_original_scale = np.diag(1 / scales)
            to_original_scale[0] -= means / scales
            covariance = to_original_scale @ np.linalg.inv(information) @ to_original_scale.T
            return LogisticFit(to_original_scale @ (coefficients + step), covariance)
        for _ in range(60):
            # Halve a step that overshoots: the likelihood must not fall steeply at its end.
            next_gradient, information = compute_derivatives(coefficients + step)
            if next_gradient @ step > -0.5 * (gradient @ step):
                break
            step /= 2
        coefficients, gradient = coefficients + step, next_gradient
    raise InputError(
        "the fit does not converge, because of separation: some combination of the predictors "
        "splits the classes, wholly or in part, so a coefficient is infinite"
    )
