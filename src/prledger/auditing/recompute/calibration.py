"""Fit the calibration intercept and slope with SciPy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

BLOCK_SIZE = 65_536
MAX_MERGED_ROWS = 2000


@dataclass(frozen=True)
class Coefficient:
    """A fitted coefficient. Both fields are NaN if the likelihood has no maximum."""

    value: float = np.nan
    standard_error: float = np.nan


@dataclass(frozen=True)
class _Likelihood:
    """A logistic likelihood: an intercept with `logits` as its offset, or with a slope on them."""

    logits: Any
    outcome: Any
    weights: Any

    def _compute_error_logits(self, beta: Any, rows: slice = slice(None)) -> Any:
        """Return the log odds of the class that was not observed."""
        slope = beta[1] if len(beta) > 1 else 1
        return (1 - 2 * self.outcome[rows]) * (beta[0] + slope * self.logits[rows])

    def compute_loss(self, beta: Any) -> float:
        """Return the negative log-likelihood."""
        return float(-self.weights @ special.log_expit(-self._compute_error_logits(beta)))

    def compute_derivatives(self, beta: Any) -> tuple[Any, Any]:
        """Return the gradient and the Hessian of the loss."""
        gradient, moments = np.zeros(2), np.zeros(3)
        for start in range(0, len(self.logits), BLOCK_SIZE):
            rows = slice(start, start + BLOCK_SIZE)
            logits, error_logits = self.logits[rows], self._compute_error_logits(beta, rows)
            errors = self.weights[rows] * special.expit(error_logits)
            residuals = errors * (1 - 2 * self.outcome[rows])
            variances = errors * special.expit(-error_logits)
            gradient += residuals.sum(), (residuals * logits).sum()
            moments += variances.sum(), (variances * logits).sum(), (variances * logits**2).sum()
        term_count = len(beta)
        return gradient[:term_count], moments[[[0, 1], [1, 2]]][:term_count, :term_count]

    def _merge_rows(self) -> _Likelihood:
        """Merge neighbours of one class, so that the cost of a search does not grow with n."""
        row_count = len(self.logits)
        starts = np.arange(0, row_count, 1 + row_count // MAX_MERGED_ROWS)
        starts = np.union1d(starts, self.outcome.argmax())
        weights = np.add.reduceat(self.weights, starts)
        logits = np.add.reduceat(self.logits * self.weights, starts) / weights
        return _Likelihood(logits, self.outcome[starts], weights)

    def find_maximum(self, term_count: int) -> Coefficient | None:
        """Search on merged rows, then finish on all. Return None if the maximum is too flat."""
        merged = self._merge_rows()
        beta = optimize.minimize(
            merged.compute_loss,
            np.zeros(term_count),
            jac=lambda beta: merged.compute_derivatives(beta)[0],
            hess=lambda beta: merged.compute_derivatives(beta)[1],
            method="trust-exact",
            options={"gtol": 1e-7},
        ).x
        for _ in range(20):
            gradient, hessian = self.compute_derivatives(beta)
            if not hessian[0, 0] > 1e-9 or np.linalg.cond(hessian) > 1e9:
                break
            covariance = np.linalg.inv(hessian)
            step = covariance @ gradient
            beta = beta - step
            if np.abs(step).max() < 1e-7:
                return Coefficient(float(beta[-1]), float(covariance[-1, -1] ** 0.5))
        return None


def fit_recalibrations(
    risks: Any, outcome: Any, weights: Any, clip: float | None
) -> dict[str, Coefficient | None]:
    """Return the calibration intercept and slope, by measure. None marks a flat likelihood.

    Negatives must come first, and each class must ascend by risk. A contradicted risk of 0 or 1
    leaves no estimate, unless `clip` bounds it. A `clip` of 0 excludes such risks.
    """
    logits = special.logit(risks)
    if clip:
        logits = logits.clip(special.logit(clip), -special.logit(clip))
    is_fitted = np.isfinite(logits) & (clip is not None or not (risks == 1 - outcome).any())
    logits, outcome, weights = logits[is_fitted], outcome[is_fitted], weights[is_fitted]
    if not outcome.any() or outcome.all():
        return {"calibration_intercept": Coefficient(), "calibration_slope": Coefficient()}
    likelihood, first_positive = _Likelihood(logits, outcome, weights), outcome.argmax()
    classes_overlap = logits[first_positive] < logits[first_positive - 1] and logits[0] < logits[-1]
    return {
        "calibration_intercept": likelihood.find_maximum(1),
        "calibration_slope": likelihood.find_maximum(2) if classes_overlap else Coefficient(),
    }
