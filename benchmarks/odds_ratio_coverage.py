"""Measure how often the 95% intervals of log odds ratios cover their true values.

Run `python benchmarks/odds_ratio_coverage.py`. Within a cluster, the logistic errors are dependent
through a Gaussian copula, so the marginal model is exactly logistic.
"""

import math

import numpy as np
from scipy.special import logit, ndtr

from prledger.fit.uncertainty import estimate_uncertainty
from prledger.metrics.intervals import compute_critical_value
from prledger.metrics.logistic import fit_logistic
from prledger.metrics.sample import Sample

RUN_COUNT, ROW_COUNT, CORRELATION = 2000, 1200, 0.1
TRUE_COEFFICIENTS = np.array([-1.5, 0.5, 0.5])  # the intercept, a row's and a cluster's predictor


def measure_coverage(cluster_count: int, *, is_weighted: bool) -> str:
    """Return each predictor's coverage with the reported quantile, and with the normal one."""
    rng = np.random.RandomState(0)
    cluster, statistics = np.arange(ROW_COUNT) % cluster_count, []
    is_clustered = cluster_count < ROW_COUNT
    for _ in range(RUN_COUNT):
        predictors = rng.randn(ROW_COUNT), rng.randn(cluster_count)[cluster]
        design = np.array([np.ones(ROW_COUNT), *predictors])
        noise = math.sqrt(CORRELATION) * rng.randn(cluster_count)[cluster]
        noise += math.sqrt(1 - CORRELATION) * rng.randn(ROW_COUNT)
        outcome = logit(ndtr(noise)) < TRUE_COEFFICIENTS @ design
        weight = rng.lognormal(0, 0.7, ROW_COUNT) if is_weighted else None
        sample = Sample(outcome, cluster if is_clustered else None, weight)
        fit = fit_logistic(design, sample.weights * outcome, sample.weights * ~outcome)
        errors = estimate_uncertainty(fit, design, {"x": design[1]}, sample).standard_errors
        statistics.append(np.abs(fit.coefficients - TRUE_COEFFICIENTS)[1:] / errors[1:])
    coverages = [
        (np.array(statistics) < compute_critical_value(0.95, df)).mean(axis=0)
        for df in (cluster_count - 1 if is_clustered else math.inf, math.inf)
    ]
    return " | ".join(f"{value:.1%}" for value in np.concatenate(coverages))


if __name__ == "__main__":
    print("clusters | row's predictor | cluster's predictor | both again, with the normal quantile")
    print("none, weighted |", measure_coverage(ROW_COUNT, is_weighted=True))
    for count in (5, 10, 20, 50):
        print(count, "|", measure_coverage(count, is_weighted=False))
