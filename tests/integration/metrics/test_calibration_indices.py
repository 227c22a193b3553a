"""ICI and the scaled Brier score agree with R and scikit-learn."""

import subprocess

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, d2_brier_score, roc_auc_score, root_mean_squared_error

from prledger.data.table import SamplingDesign
from tests.support.statistics import (
    OPERATING_POINT,
    THRESHOLD,
    build_table,
    compute_statistics,
    generate_risks,
)

R_SOURCE = """
rows <- read.csv(file("stdin"), header = FALSE, col.names = c("group", "y", "p"))
for (part in split(rows, rows$group))
  cat(sprintf("%.15g\\n", mean(abs(fitted(loess(y ~ p, part)) - part$p))))
"""


def test_ici_agrees_with_the_default_loess_of_r():
    lines, values = [], []
    for seed in range(10):
        outcome, risks = generate_risks(seed, 60 + 37 * seed)
        statistics = compute_statistics(build_table(outcome, risks))
        for model, scores in risks.items():
            lines += [
                f"{len(values)},{y:d},{p}\n" for y, p in zip(outcome * 1, scores, strict=True)
            ]
            values.append(statistics[f"{model}_ici"])
    output = subprocess.check_output(["Rscript", "-e", R_SOURCE], input="".join(lines), text=True)
    assert values == pytest.approx(list(map(float, output.split())), abs=1e-9)


def test_scaled_brier_and_sar_agree_with_sklearn_under_ties_and_weights():
    outcome, risks = generate_risks(0)
    weight = np.random.default_rng(0).uniform(0.5, 2, len(outcome))
    table = build_table(outcome, risks, SamplingDesign(None, weight))
    values = compute_statistics(table, metrics={"sar": {}}, operating_point=OPERATING_POINT)
    scores, options = risks["a"], {"sample_weight": weight}
    assert values["a_scaled_brier"] == pytest.approx(d2_brier_score(outcome, scores, **options))
    terms = [
        accuracy_score(outcome, scores >= THRESHOLD, **options),
        roc_auc_score(outcome, scores, **options),
        1 - root_mean_squared_error(outcome, scores, **options),
    ]
    assert values["a_sar"] == pytest.approx(np.mean(terms))
