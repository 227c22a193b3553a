"""Compute the cohort and flow entries of small data sets without running the pipeline."""

import numpy as np
import pandas as pd

from prledger.cohort.statistics import collect_cohort_statistics
from prledger.cohort.summary import summarise_cohort
from prledger.config.loading import load_config
from prledger.data.loader import load_dataset
from prledger.freeze.anonymisation import anonymise_table
from prledger.plan import build_plan
from tests.support.projects import write_project

BASE_CONFIG = {
    "datasets": {"test": "test.csv"},
    "columns": {"outcome": "y", "id": "id"},
    "models": {"m": {"column": "s"}},
    "figure": {"formats": ["svg"]},
}


def make_patients(row_count=200, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"p{seed}-{index}" for index in range(row_count)],
            "y": (rng.random(row_count) < 0.4).astype(int),
            "s": rng.random(row_count).round(4),
            "age": rng.normal(60, 12, row_count).round(1),
            "sex": rng.choice(["male", "female"], row_count, p=[0.7, 0.3]),
            "diabetes": (rng.random(row_count) < 0.2).astype(int),
            "site": rng.choice(["north", "south", "west"], row_count),
        }
    )


def collect_statistics(directory, files, **settings):
    config = load_config(write_project(directory, BASE_CONFIG | settings, files) / "config.yaml")
    records = {}
    for name in build_plan(config).cohort_datasets:
        loaded = load_dataset(config, name, config.datasets[name], directory)
        anonymised = anonymise_table(config, loaded, loaded.table)
        records[name] = summarise_cohort(config, loaded, anonymised)
    return collect_cohort_statistics(config, records)


def collect_values(directory, files, **settings):
    return {item.key.id: item.value for item in collect_statistics(directory, files, **settings)}
