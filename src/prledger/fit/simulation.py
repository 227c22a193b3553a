"""Simulate the demo's synthetic subjects."""

from pathlib import Path

import numpy as np

from prledger.config.datasets import Simulation
from prledger.io.csv_writer import write_csv
from prledger.io.files import write_text
from prledger.metrics.arrays import FloatArray
from prledger.metrics.logistic import compute_expit, compute_linear_predictor
from prledger.metrics.rounding import round_scores

NOTICE = """\
# Synthetic data, written by prledger

These subjects are simulated, and say nothing about patients. The data is in the public domain
(CC0 1.0). Each predictor is standard normal, and `y` is drawn from a logistic probability.
The `simulation` section of `config.yaml` gives the seed, sizes and coefficients.
"""


def simulate_datasets(settings: Simulation) -> dict[str, FloatArray]:
    """Return each data set as an array with a row for `y` and then one per predictor.

    RandomState's stream is the same in every numpy version, and rounding the predictors hides
    last-digit differences between processors.
    """
    random_state = np.random.RandomState(settings.seed)
    coefficients = np.array(list(settings.coefficients.values()))

    def draw_subjects(count: int) -> FloatArray:
        predictors = round_scores(random_state.standard_normal((len(coefficients), count)), 6)
        logit = settings.intercept + compute_linear_predictor(coefficients, predictors)
        return np.vstack([random_state.random_sample(count) < compute_expit(logit), predictors])

    subjects = draw_subjects(settings.training + settings.test)
    datasets = {
        "training": subjects[:, : settings.training],
        "test": subjects[:, settings.training :],
    }
    if settings.validation:
        datasets["validation"] = draw_subjects(settings.validation)
    return datasets


def write_simulation(settings: Simulation, output_directory: Path) -> None:
    """Write each simulated data set as CSV, with a notice that it is synthetic."""
    write_text(output_directory / "README.md", NOTICE)
    header = ["y", *settings.coefficients]
    for name, columns in simulate_datasets(settings).items():
        write_csv(output_directory / f"{name}.csv", header, [list(columns)])
