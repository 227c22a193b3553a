"""A seeded training cohort, and the statistics of models that are fitted on it."""

import numpy as np
import pandas as pd

from prledger.analysis.coefficients import collect_model_statistics
from prledger.analysis.weights import build_sample
from prledger.fit.models import fit_models
from prledger.freeze.ordering import order_training_rows
from tests.support.layouts import build_benchmark_config, load_configured


def build_cohort(row_count=400, seed=0):
    """Return rows with an outcome `y`, three predictors, a weight `w` and a cluster `site`."""
    rng = np.random.RandomState(seed)
    site, age = rng.randint(0, 12, row_count), rng.randint(30, 90, row_count)
    sex, grade = rng.choice(["F", "M"], row_count), rng.choice(["I", "II", "III"], row_count)
    logit = 0.05 * (age - 70) + 0.7 * (sex == "M") + 0.8 * (grade == "III") + rng.randn(12)[site]
    outcome = (rng.logistic(size=row_count) < logit).astype(int)
    columns = {"y": outcome, "age": age, "sex": sex, "grade": grade, "site": site}
    return pd.DataFrame(columns | {"w": rng.randint(1, 6, row_count)})


def fit_cohort(directory, cohort, model=None, columns=None, **settings):
    """Return the config, the training set and the coefficients of the model `m`."""
    cohort.to_csv(directory / "d.csv", index=False)
    config = build_benchmark_config(
        datasets={"training": "d.csv", "test": "test.csv"},
        columns={"outcome": "y"} | (columns or {}),
        tasks=[],
        models={"m": {"features": ["age", "sex", "grade"]} | (model or {})},
        **settings,
    )
    dataset = order_training_rows(load_configured(directory, config, "training"))
    weight = build_sample(dataset.table, config, "training").weight
    return config, dataset, fit_models(config, dataset, {}, weight)


def compute_model_statistics(directory, cohort, model=None, columns=None, **settings):
    """Return the statistics of the model `m`, by id."""
    config, _, coefficients = fit_cohort(directory, cohort, model, columns, **settings)
    return {item.key.id: item for item in collect_model_statistics(config, coefficients)}
