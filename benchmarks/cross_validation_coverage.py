"""Measure the coverage of 95% intervals for results that pool cross-validation folds.

The true value is that of the model fitted to all the rows. Usage: [RUN_COUNT]
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from interval_checks import compute_stats, is_covered, parse_run_count
from reporting import print_header, print_row

PREVALENCE = 0.3
QUADRATURE_NODES, QUADRATURE_WEIGHTS = np.polynomial.hermite_e.hermegauss(60)


class Design(NamedTuple):
    """A simulated study. `best_auroc` is that of the true coefficients."""

    row_count: int
    feature_count: int
    best_auroc: float
    fold_count: int


DESIGNS = [
    Design(200, 3, 0.75, 5),
    Design(200, 5, 0.6, 10),
    Design(200, 10, 0.85, 10),
    Design(200, 20, 0.75, 5),
    Design(200, 40, 0.85, 5),
    Design(2000, 10, 0.75, 5),
]


def fit_ridge_logistic(features, y):
    """Return the coefficients of a logistic model with a unit ridge penalty, by Newton's method."""
    coefficients = np.zeros(features.shape[1])
    penalty = np.diag([0.0] + [1.0] * (len(coefficients) - 1))
    for _ in range(6):
        risks = expit(features @ coefficients)
        hessian = (features.T * (risks * (1 - risks))) @ features + penalty
        coefficients += np.linalg.solve(hessian, features.T @ (y - risks) - penalty @ coefficients)
    return coefficients


def compute_true_areas(coefficients, shift):
    """Return the binormal AUROC and AP of a linear score."""
    separation = coefficients[1:] @ shift / np.linalg.norm(coefficients[1:])
    tp = PREVALENCE * ndtr(-QUADRATURE_NODES)
    fp = (1 - PREVALENCE) * ndtr(-QUADRATURE_NODES - separation)
    return ndtr(separation / np.sqrt(2)), np.average(tp / (tp + fp), weights=QUADRATURE_WEIGHTS)


def simulate_run(rng, design):
    """Return whether AUROC is covered without the correction, and AUROC and AP with it."""
    shift = np.zeros(design.feature_count)
    shift[:3] = np.sqrt(2 / 3) * ndtri(design.best_auroc)
    y = rng.random(design.row_count) < PREVALENCE
    features = rng.normal(size=(len(y), len(shift))) + np.outer(y, shift)
    features = np.column_stack([np.ones(len(y)), features])
    folds, scores = rng.permutation(len(y)) % design.fold_count, np.empty(len(y))
    for fold in range(design.fold_count):
        is_held_out = folds == fold
        coefficients = fit_ridge_logistic(features[~is_held_out], y[~is_held_out])
        scores[is_held_out] = features[is_held_out] @ coefficients
    auroc, ap = compute_true_areas(fit_ridge_logistic(features, y), shift)
    naive, corrected = compute_stats(y, {"m": scores}), compute_stats(y, {"m": scores}, fold=folds)
    return (
        is_covered(naive, "m_auroc", auroc),
        is_covered(corrected, "m_auroc", auroc),
        is_covered(corrected, "m_ap", ap),
    )


def main():
    """Print the coverage of each design."""
    rng, run_count = np.random.default_rng(2027), parse_run_count(500)
    print_header("n", "Features", "Best AUROC", "Folds", "AUROC, uncorrected", "AUROC", "AP")
    for design in DESIGNS:
        coverage = np.mean([simulate_run(rng, design) for _ in range(run_count)], axis=0)
        print_row(*map(str, design), *(f"{100 * value:.1f}" for value in coverage))


if __name__ == "__main__":
    main()
