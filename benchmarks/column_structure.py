"""Measure the false-alarm rate and the power of the tests of undeclared columns.

Usage: python benchmarks/column_structure.py [--replicates 30]

Every column is named "x", so that the tests have only its values to go by, except in the rows
that show another name.
"""

import argparse
from collections import Counter
from itertools import product

import numpy as np
import pyarrow as pa

from prledger.data.structure import inspect_columns
from prledger.io.table import SourceTable

ROW_COUNTS, PREVALENCES = (100, 600, 5000), (0.05, 0.2, 0.5)


def is_reported(name: str, values: np.ndarray, outcome: np.ndarray) -> bool:
    """Return whether a column with these `values` stops a run."""
    table = SourceTable("test.csv", [name], {name: pa.chunked_array([values])}, int)
    return bool(inspect_columns(table, [name], outcome.astype(np.int32)))


def draw_ordinary_columns(
    rng: np.random.Generator, row_count: int, prevalence: float
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return columns of independent subjects, each with its outcome."""
    outcome = rng.random(row_count) < prevalence
    separation = rng.uniform(0.5, 4)  # AUROC from 0.64 to 0.998
    score = rng.normal(separation * outcome)
    logit = np.log(prevalence / (1 - prevalence))
    risk = 1 / (1 + np.exp(-(logit + separation * score - separation**2 / 2)))
    rows = np.arange(row_count)
    days = np.where(outcome, rng.integers(1, 365, row_count), rng.integers(300, 500, row_count))
    columns = {
        "sex": rng.choice(["Female", "Male"], row_count),
        "alternating sex": np.array(["Female", "Male"])[rows % 2],
        "two equal arms, stacked": np.where(2 * rows < row_count, "control", "treated"),
        "ward": np.char.add("ward ", rng.integers(0, 25, row_count).astype(str)),
        "age": np.round(55 + 10 * score).astype(int),
        "date": (np.datetime64("2020-01-01") + days.astype("timedelta64[D]")).astype(str),
        "unused score": score,
        "rounded risk": risk.round(2),
        "risk in percent": np.round(100 * risk).astype(int),
        "risk percentile": score.argsort().argsort() * 100 // row_count,
        "predicted class": (risk > 0.5).astype(int),
        "copy of the outcome": np.where(outcome, "case", "control"),
        "follow-up time": np.minimum(days, 450),
        "row number": rows,
    }
    scenarios = {name: (values, outcome) for name, values in columns.items()}
    for name in ("sex", "ward", "age"):
        order = np.argsort(outcome, kind="stable")
        scenarios[f"{name}, sorted by outcome"] = columns[name][order], outcome[order]
    for site_count in (8, 40):
        sites = rng.integers(0, site_count, row_count)
        site_risks = 1 / (1 + np.exp(-rng.normal(logit, 1, site_count)))
        site_outcome = rng.random(row_count) < site_risks[sites]
        scenarios[f"{site_count} sites, logit SD 1"] = sites.astype(str), site_outcome
    set_size = round(1 / prevalence)
    scenarios["matched set"] = rows // set_size, rows % set_size == 0
    scenarios["stratified fold"] = np.argsort(np.argsort(outcome, kind="stable")) % 5, outcome
    return scenarios


def draw_repeated_columns(
    rng: np.random.Generator, row_count: int, prevalence: float
) -> dict[tuple[str, str], tuple[np.ndarray, np.ndarray]]:
    """Return columns that show repeated subjects, by description and name."""
    scenarios = {}
    for name, size in product(("x", "patient_id"), (2, 10)):
        subjects = rng.integers(0, row_count // size, row_count)
        outcome = (rng.random(row_count) < prevalence)[subjects]
        scenarios[f"{size} rows per subject", name] = subjects, outcome
        redrawn = np.where(rng.random(row_count) < 0.2, rng.random(row_count) < prevalence, outcome)
        scenarios[f"{size} rows per subject, 20% of outcomes redrawn", name] = subjects, redrawn
    outcome = np.tile(rng.random(row_count // 3) < prevalence, 3)
    levels = np.repeat(["forest", "lasso", "boosting"], row_count // 3)
    order = rng.permutation(len(outcome))
    scenarios["3 lists", "x"] = levels, outcome
    reordered = rng.permuted(outcome.reshape(3, -1), axis=1).ravel()
    scenarios["3 lists, each in its own order", "x"] = levels, reordered
    for name in ("x", "method"):
        scenarios["3 lists, shuffled", name] = levels[order], outcome[order]
    return scenarios


def main() -> None:
    """Print the false alarms by column, and the power by scenario and row count."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=30)
    replicate_count = parser.parse_args().replicates
    rng = np.random.default_rng(0)
    false_alarms: Counter[str] = Counter()
    detections: dict[tuple[str, str], Counter[int]] = {}
    for row_count, prevalence, _ in product(ROW_COUNTS, PREVALENCES, range(replicate_count)):
        for name, column in draw_ordinary_columns(rng, row_count, prevalence).items():
            false_alarms[name] += is_reported("x", *column)
        for key, column in draw_repeated_columns(rng, row_count, prevalence).items():
            detections.setdefault(key, Counter())[row_count] += is_reported(key[1], *column)
    trial_count = len(PREVALENCES) * replicate_count
    column_count = len(false_alarms) * len(ROW_COUNTS) * trial_count
    print(f"False alarms: {false_alarms.total()} of {column_count}", dict(+false_alarms))
    print(f"Power at {ROW_COUNTS} rows:")
    for (description, name), counts in detections.items():
        rates = " ".join(f"{counts[row_count] / trial_count:5.0%}" for row_count in ROW_COUNTS)
        print(f"{rates}  {description}, named {name}")


if __name__ == "__main__":
    main()
