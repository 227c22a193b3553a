"""Measure the bias and the coverage of internal validation, at 10 events per predictor.

The true value is that of the model fitted to all the rows. It has a closed form, because the
predictors are standard normal within each class. The reduced model lacks the last half of the
predictors, which are noise. Usage: [RUN_COUNT]
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from development_studies import compute_ledger_values, load_study
from reporting import MISSED_MARKER, print_header, print_row

DEFAULT_RUN_COUNT, EVENTS_PER_PREDICTOR, MAX_BIAS = 200, 10, 0.01
METHODS = {
    "Bootstrap": {"method": "bootstrap", "replicates": 50},
    "Ten folds": {"method": "cross_validation", "folds": 10, "repeats": 1},
}


class Design(NamedTuple):
    """A simulated study. `best_auroc` is that of the true coefficients."""

    feature_count: int
    prevalence: float
    best_auroc: float


DESIGNS = [Design(6, 0.2, 0.75), Design(10, 0.5, 0.7), Design(10, 0.15, 0.85)]


def compute_mean_difference(design):
    """Return the positives' mean minus the negatives', by predictor."""
    direction = np.arange(design.feature_count) < design.feature_count // 2
    return direction / np.linalg.norm(direction) * np.sqrt(2) * ndtri(design.best_auroc)


def write_cohort(path, design, stream):
    """Write one study's rows, and return the predictors' names."""
    row_count = round(EVENTS_PER_PREDICTOR * design.feature_count / design.prevalence)
    outcome = stream.rand(row_count) < design.prevalence
    features = stream.normal(size=(row_count, design.feature_count))
    features += np.outer(outcome, compute_mean_difference(design))
    names = [f"x{index}" for index in range(design.feature_count)]
    header = ",".join(["y", *names])
    np.savetxt(path, np.c_[outcome, features], "%.8g", ",", header=header, comments="")
    return names


def compute_true_values(design, coefficients):
    """Return the fitted models' performance in the population, by ledger name."""
    values = {}
    for model, terms in coefficients.models.items():
        slopes = np.array([terms.get(f"x{index}", 0) for index in range(design.feature_count)])
        separation, scale = slopes @ compute_mean_difference(design), np.linalg.norm(slopes)
        values[f"{model}_auroc"] = ndtr(separation / scale / np.sqrt(2))
        values[f"{model}_calibration_slope"] = separation / scale**2
    return values | {"full_minus_reduced_auroc": values["full_auroc"] - values["reduced_auroc"]}


def simulate_study(path, design, options, seed):
    """Return the errors of three estimates, and whether three intervals cover the true value."""
    names = write_cohort(path, design, np.random.RandomState(seed))
    models = {"reduced": names[: len(names) // 2], "full": names}
    study = load_study(path, "y", models, options | {"seed": seed})
    values = {
        name.removeprefix("training."): value
        for name, value in compute_ledger_values(study).items()
    }
    true_values = compute_true_values(design, study.coefficients)
    return (
        values["full_auroc"] - true_values["full_auroc"],
        values["full_auroc_validated"] - true_values["full_auroc"],
        values["full_calibration_slope_validated"] - true_values["full_calibration_slope"],
        *(
            values[f"{name}_validated_low"] <= true_values[name] <= values[f"{name}_validated_high"]
            for name in ("full_auroc", "full_calibration_slope", "full_minus_reduced_auroc")
        ),
    )


def main():
    """Print one row per method and design."""
    run_count = int(sys.argv[1]) if sys.argv[1:] else DEFAULT_RUN_COUNT
    print_header(
        "Method", "Predictors, prevalence, AUROC", "Bias: apparent AUROC", "Validated AUROC (SE)",
        "Validated slope", "Coverage: AUROC", "Slope", "Difference in AUROC",
    )  # fmt: skip
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "cohort.csv")
        for method, options in METHODS.items():
            for design in DESIGNS:
                runs = np.array(
                    [simulate_study(path, design, options, seed) for seed in range(run_count)]
                )
                apparent_bias, bias, slope_bias, *coverages = runs.mean(axis=0)
                standard_error = runs[:, 1].std(ddof=1) / np.sqrt(run_count)
                marker = MISSED_MARKER if abs(bias) > MAX_BIAS else ""
                print_row(
                    method,
                    ", ".join(map(str, design)),
                    f"{apparent_bias:+.3f}",
                    f"{bias:+.3f} ({standard_error:.3f}){marker}",
                    f"{slope_bias:+.3f}",
                    *(f"{coverage:.0%}" for coverage in coverages),
                )


if __name__ == "__main__":
    main()
