"""Measure the coverage of 95% intervals that are pooled over proper multiple imputations.

Two normal predictors depend on the outcome, and the second is missing at random. It is imputed by
Bayesian linear regression on the first and the outcome. Usage: [RUN_COUNT]
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from interval_checks import compute_stats, is_covered, parse_run_count
from reporting import print_header, print_row

PREVALENCE = 0.3
POPULATION_SIZE = 2_000_000
OPTIONS = {"probability": ["full"], "operating_point": {"rule": "fixed", "value": 0.3}}
STATISTICS = {
    "full_auroc": "AUROC",
    "full_ap": "AP",
    "full_minus_base_auroc": "AUROC difference",
    "full_calibration_intercept": "Intercept",
    "full_calibration_slope": "Slope",
    "full_brier": "Brier",
    "full_recall": "Sensitivity",
    "full_net_benefit": "Net benefit",
}


class Design(NamedTuple):
    """A simulated study. `missing_logit` sets the fraction of missing values."""

    row_count: int
    missing_logit: float
    imputation_count: int


DESIGNS = [Design(300, -1.2, 5), Design(600, -0.2, 5)]


def simulate_subjects(rng, row_count):
    """Return the outcomes and the two predictors."""
    y = rng.random(row_count) < PREVALENCE
    first = rng.normal(0.7 * y)
    return y, first, rng.normal(0.3 * first + y)


def compute_scores(first, second):
    """Return the scores of a model with one predictor, and the risks of one with both."""
    return {"base": first, "full": expit(-1.6 + 0.4 * first + second)}


def impute_values(rng, design_matrix, values, is_missing):
    """Return `values` with each missing one drawn from its posterior predictive distribution."""
    observed = design_matrix[~is_missing]
    coefficients, (residual_sum,), *_ = np.linalg.lstsq(observed, values[~is_missing])
    variance = residual_sum / rng.chisquare(len(observed) - len(coefficients))
    draw = rng.multivariate_normal(coefficients, variance * np.linalg.inv(observed.T @ observed))
    return np.where(is_missing, rng.normal(design_matrix @ draw, np.sqrt(variance)), values)


def simulate_study(rng, design):
    """Return the pooled statistics of one study, and its fraction of missing values."""
    y, first, second = simulate_subjects(rng, design.row_count)
    is_missing = rng.random(len(y)) < expit(design.missing_logit + 0.5 * first + 0.3 * y)
    design_matrix, count = np.c_[np.ones(len(y)), first, y], design.imputation_count
    imputed = [impute_values(rng, design_matrix, second, is_missing) for _ in range(count)]
    scores = compute_scores(np.tile(first, count), np.concatenate(imputed))
    imputation = np.arange(1, count + 1).repeat(len(y))
    stats = compute_stats(np.tile(y, count), scores, imputation=imputation, **OPTIONS)
    return stats, is_missing.mean()


def main():
    """Print each design's coverage."""
    rng, run_count = np.random.default_rng(0), parse_run_count(1000)
    y, *predictors = simulate_subjects(rng, POPULATION_SIZE)
    true_values = compute_stats(y, compute_scores(*predictors), **OPTIONS)
    print_header("Rows", "Missing", "Imputations", *STATISTICS.values())
    for design in DESIGNS:
        studies = [simulate_study(rng, design) for _ in range(run_count)]
        coverages = (
            np.mean([is_covered(stats, name, true_values[name]) for stats, _ in studies])
            for name in STATISTICS
        )
        missing_fraction = np.mean([fraction for _, fraction in studies])
        print_row(
            design.row_count,
            f"{missing_fraction:.0%}",
            design.imputation_count,
            *(f"{coverage:.1%}" for coverage in coverages),
        )


if __name__ == "__main__":
    main()
