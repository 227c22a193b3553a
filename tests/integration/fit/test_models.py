"""Fitted models in a whole run."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    build_project,
    read_ledger,
    run_cli,
    run_rejected_project,
    run_rscript,
)

FITTED_CONFIG = MINIMAL_CONFIG | {
    "datasets": {"training": "training.csv", "test": "test.csv"},
    "models": {"m": {"features": ["s"]}},
}


def test_the_demos_predictions_equal_rs_glm_to_four_decimals(demo, program):
    code = """rows <- read.csv("training.csv")
    fit <- function(f) glm(f, binomial, rows, control = glm.control(1e-14))
    for (f in c(y ~ x1, y ~ x1 + x2))
      cat(sprintf("%.4f", predict(fit(f), read.csv("test.csv"), type = "response")), "")"""
    predictions = pd.read_csv(demo / "outputs/predictions/test.csv")
    expected = run_rscript(program, code, demo / "data/simulated")
    assert [*predictions.clinical, *predictions.extended] == expected


def test_coefficients_with_a_category_equal_rs_glm(rich, program):
    code = """cat(coef(glm(status == "Poor" ~ age + grade, binomial, read.csv("training.csv"),
    control = glm.control(1e-14))))"""
    ledger, terms = read_ledger(rich), ("intercept", "age", "grade=II", "grade=III")
    coefficients = [ledger[f"fitted_coef_{term}"] for term in terms]
    assert coefficients == pytest.approx(run_rscript(program, code, rich), abs=1e-9)


@pytest.mark.parametrize(
    ("training_csv", "message"),
    [
        ("y,s\n0,1\n0,2\n1,3\n1,4\n", "separation"),
        ("y,s\n0,1\n0,2\n1,2\n1,4\n", "separation"),
        ("y,s\n0,a\n1,a\n0,b\n0,b\n", "separation"),
        ("y,s\n0,1\n1,1\n", "same value in every row"),
        ("y,s\n0,a\n1,a\n0,b\n1,b\n", "does not occur in training"),
        ("y,s\n0,1\n1,2\n0,3\n1,4o\n", '"4o" is not a number'),
    ],
)
def test_a_fit_that_cannot_be_trusted_is_an_error(tmp_path, training_csv, message):
    files = {"test.csv": MINIMAL_CSV, "training.csv": training_csv}
    assert message in run_rejected_project(tmp_path, FITTED_CONFIG, files)


def test_a_rare_outcomes_decimals_reach_every_output_and_survive_the_bundle(tmp_path):
    rng, files = np.random.default_rng(0), {}
    for name in ("training.csv", "test.csv"):
        feature = rng.normal(size=20_000)
        outcome = rng.random(len(feature)) < expit(2 * feature - 8.5)
        files[name] = pd.DataFrame({"y": outcome.astype(int), "s": feature})
    config = FITTED_CONFIG | {"operating_point": {"rule": "fixed", "value": 0.001}}
    outputs = build_project(tmp_path / "project", config, files) / "outputs"
    decimals = json.loads((outputs / "coefficients.json").read_bytes())["decimals"]["m"]
    assert json.loads((outputs / "decisions/m.json").read_bytes())["decimals"] == decimals
    risk_texts = pd.read_csv(outputs / "predictions/test.csv", dtype=str).m
    assert set(risk_texts.str.len()) == {2 + decimals}
    assert risk_texts.astype(float).min() > 0
    expected = roc_auc_score(files["test.csv"].y, files["test.csv"].s)
    assert read_ledger(outputs.parent)["m_auroc"] == pytest.approx(expected, abs=1e-4)
    with zipfile.ZipFile(outputs / "bundle.zip") as archive:
        archive.extractall(tmp_path)
    assert run_cli("run", tmp_path / "bundle/data").status == 0
    number_word = {8: "eight", 9: "nine", 10: "ten", 11: "eleven"}[decimals]
    for output_directory in (outputs, tmp_path / "bundle/data/outputs"):
        assert f"to {number_word} decimals" in (output_directory / "methods.md").read_text("utf-8")
