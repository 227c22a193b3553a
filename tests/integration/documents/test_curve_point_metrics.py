"""A weighted benchmark with curve summaries is labelled, audited and safely released."""

import numpy as np
import pandas as pd
import pytest

from tests.support.projects import MINIMAL_CONFIG, build_project, read_ledger
from tests.support.statistics import RISK_MODELS, generate_risks


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    config = MINIMAL_CONFIG | {
        "columns": {"outcome": "y", "task": "task", "weight": "weight"},
        "tasks": ["t0", "t1"],
        "models": RISK_MODELS,
        "metrics": {
            "ici": {},
            "p10": {"metric": "precision_at_k", "top": "10%"},
            "ef": {"metric": "enrichment", "top": "20%"},
            "tpr": {"metric": "recall_at_fpr", "max_fpr": 0.1},
        },
        "bundle": {"rows": False},
    }
    outcome, risks = generate_risks(0, 600)
    tasks, weights = np.repeat(["t0", "t1"], 300), 1 + np.arange(600) % 3
    rows = pd.DataFrame(risks | {"y": outcome * 1, "task": tasks, "weight": weights})
    return build_project(tmp_path_factory.mktemp("benchmark"), config, {"test.csv": rows})


def test_methods_label_each_metric_with_its_parameter(project):
    text = (project / "outputs/methods.md").read_text("utf-8")
    for label in ("Precision at top 10%", "Enrichment at top 20%", "Recall at FPR ≤ 0.1"):
        assert f"{label} is the " in text
    assert "that fraction of the total weight" in text


def test_methods_omit_the_calibration_fits_that_no_table_shows(project):
    assert "calibration slope" not in (project / "outputs/methods.md").read_text("utf-8")


@pytest.mark.parametrize("repeat_count", [1, 2])
def test_curve_summaries_of_zero_and_one_pass_the_audit(tmp_path, repeat_count):
    scores = np.linspace(0.1, 0.9, 40)
    rows = pd.DataFrame({"id": range(40), "y": (scores > 0.6) * 1, "a": scores, "b": 1 - scores})
    repeats = [rows.assign(seed=seed, a=scores ** (seed + 1)) for seed in range(repeat_count)]
    config = MINIMAL_CONFIG | {
        "columns": {"outcome": "y", "id": "id"} | ({"repeat": "seed"} if repeat_count > 1 else {}),
        "models": {"a": {}, "b": {}},
        "metrics": {"precision_at_k": {"top": 5}, "recall_at_fpr": {"max_fpr": 0.1}},
    }
    values = read_ledger(build_project(tmp_path, config, {"test.csv": pd.concat(repeats)}))
    assert (values["a_precision_at_k"], values["b_precision_at_k"]) == (1, 0)
    assert (values["a_recall_at_fpr"], values["b_recall_at_fpr"]) == (1, 0)


def test_public_release_withholds_the_curve_summaries(project):
    displays = read_ledger(project, "display")
    assert {displays[f"task=t0.a_{name}"] for name in ("p10", "ef", "tpr")} == {"withheld"}
    assert displays["a_p10_macro"] == "withheld"
    for key in ("a_ici_macro", "task=t0.a_ici", "task=t0.a_scaled_brier"):
        assert 0 < abs(float(displays[key])) < 1
