"""Recompute the reported coefficients, errors, odds ratios and p-values from the training data.

The model is fitted with the reported reference levels, so nothing here uses the stored covariance.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy import special, stats

from prledger.auditing.context import AuditContext
from prledger.auditing.results import Failure, Findings
from prledger.io import layout
from prledger.ledger.measures import StatisticKey
from prledger.metrics.arrays import FloatArray, IntArray

TOLERANCE = 1e-6  # of a coefficient's magnitude plus its standard error


def compute_covariance(
    matrix: FloatArray,
    outcome: Any,
    estimates: FloatArray,
    weight: FloatArray | None,
    cluster: IntArray | None,
) -> FloatArray:
    """Return the covariance of `estimates`. `matrix` has a column per term, the intercept first."""
    is_robust = weight is not None or cluster is not None
    weight = np.ones(len(outcome)) if weight is None else weight
    risks = special.expit(matrix @ estimates)
    # Standardised columns keep the information matrix well conditioned.
    means, deviations = np.r_[0, matrix[:, 1:].mean(axis=0)], np.r_[1, matrix[:, 1:].std(axis=0)]
    standardised = (matrix - means) / deviations
    covariance = np.linalg.inv(standardised.T * (weight * risks * (1 - risks)) @ standardised)
    if is_robust:
        scores = standardised * (weight * (outcome - risks))[:, None]
        if cluster is not None:
            scores = np.column_stack([np.bincount(cluster, column) for column in scores.T])
        meat = scores.T @ scores * len(scores) / max(len(scores) - 1, 1)
        covariance = covariance @ meat @ covariance
    jacobian = np.diag(1 / deviations)
    jacobian[0] -= means / deviations
    original_covariance: FloatArray = jacobian @ covariance @ jacobian.T
    return original_covariance


def _iter_ranges(
    estimate: float, error: float, distribution: Any, level: float
) -> Iterator[tuple[str, str | None, Any]]:
    """Yield each measure and part of one term, with the lowest and highest acceptable value."""
    slack = TOLERANCE * (abs(estimate) + error) * np.array([-1, 1])
    critical_value = distribution.ppf(0.5 + level / 2)
    yield "coef", None, estimate + slack
    yield "coef", "se", error + slack
    yield "coef", "p", 2 * distribution.sf((abs(estimate) - slack) / (error + slack))
    for part, sign in ((None, 0), ("low", -1), ("high", 1)):
        log_value = estimate + sign * critical_value * error
        yield "or", part, np.exp(log_value + (1 + critical_value) * slack)


def verify_wald_statistics(
    audit_context: AuditContext,
    model: str,
    estimates: Mapping[str, float],
    covariance: FloatArray,
    cluster_count: int | None,
) -> Findings:
    """Compare each defined entry of the terms in `estimates` with its recomputed value.

    The re-derivation verifies that an undefined entry has a cause in the stored record.
    """
    distribution = stats.t(cluster_count - 1) if cluster_count else stats.norm()
    level = audit_context.config.intervals.level
    variances: list[float] = np.diag(covariance).tolist()
    for (term, estimate), variance in zip(estimates.items(), variances, strict=True):
        with np.errstate(all="ignore"):
            ranges = list(_iter_ranges(estimate, math.sqrt(max(variance, 0)), distribution, level))
        for measure, part, (lowest, highest) in ranges:
            entry_id = StatisticKey(measure, None, model, part=part, term=term).id
            actual = audit_context.stats.get(entry_id)
            if actual is None or (measure, term) == ("or", "intercept"):
                continue
            rounding_error = 1e-10 * abs(actual) + 1e-300
            if not lowest - rounding_error <= actual <= highest + rounding_error:
                yield Failure(layout.STATS, entry_id, float(lowest + highest) / 2, actual)
