"""The model table in a whole run: its equation, its audit and its use in a manuscript."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.support.fitting import build_cohort
from tests.support.forgery import edit_file, make_swap, repair_checksums, unzip_bundle
from tests.support.projects import build_project, read_ledger, run_cli

MODEL = {"features": ["age", "sex", "grade", "cost"], "reference_levels": {"grade": "II"}}
CONFIG = {
    "version": 1,
    "datasets": {"training": "training.csv", "test": "test.csv"},
    "columns": {"outcome": "y", "weight": "w", "cluster": "site"},
    "models": {"m": MODEL | {"decimals": 8}},
    "figure": {"formats": ["svg"]},
}


def build_files():
    files = {}
    for seed, name in enumerate(("training.csv", "test.csv")):
        cohort = build_cohort(seed=seed)
        cost = np.random.RandomState(9 + seed).randint(0, 90_000, len(cohort)) + 9000 * cohort.y
        files[name] = cohort.assign(cost=cost, site=cohort.site + 100 * seed)
    return files


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    config = CONFIG | {"bundle": {"training_data": True}}
    return build_project(tmp_path_factory.mktemp("model"), config, build_files())


def test_the_equation_reproduces_the_frozen_risks(project):
    text = (project / "outputs/model.md").read_text("utf-8")
    equation = re.search(r"logit\(risk\) = (.*?)\. The risk", text)[1]
    equation = re.sub(r"\\\[(\w+): (\w+)\\\]", r"(\1 == '\2')", equation)
    logit = build_files()["test.csv"].eval(
        equation.replace("−", "-").replace("×", "*"), engine="python"
    )
    expected = pd.read_csv(project / "outputs/predictions/test.csv").m
    assert sorted(expit(logit)) == pytest.approx(sorted(expected), abs=1e-5)
    assert "| grade: II | Reference |" in text
    assert "cluster-robust" in (project / "outputs/methods.md").read_text("utf-8")


def test_the_refit_detects_a_false_covariance_and_a_false_error(project, tmp_path):
    bag = unzip_bundle(project, tmp_path)
    assert run_cli("audit", bag).status == 0
    error = repr(read_ledger(project)["m_coef_age_se"])
    for name in ("coefficients.json", "stats.csv", "numbers.json"):
        edit_file(bag / "data/outputs" / name, make_swap(error, repr(float(error) * 1.001)))
    result = run_cli("audit", repair_checksums(bag), "--json")
    checks = {check["name"]: check for check in json.loads(result.stdout)["checks"]}
    assert "m_coef_age_se" in json.dumps(checks["refit"])


def test_the_audit_detects_swapped_predictors(project, tmp_path):
    bag = unzip_bundle(project, tmp_path)
    edit_file(bag / "data/outputs/pages.json", make_swap('"m_coef_age_se"', '"m_coef_cost_se"'))
    result = run_cli("audit", repair_checksums(bag))
    assert result.status == 1
    assert "another predictor" in result.stdout + result.stderr


def test_a_public_release_withholds_the_terms_of_a_rare_level(tmp_path):
    files = build_files()
    training = files["training.csv"]
    rare_rows = training.index[(training.y == 1) & (training.sex == "F")][3:]
    training.loc[rare_rows, "sex"] = "M"
    build_project(tmp_path, CONFIG | {"bundle": {"rows": False}}, files)
    ledger = read_ledger(tmp_path)
    withheld = [name for name in ledger if re.match(r"m_(coef|or)_(sex|intercept)", name)]
    assert [ledger[name] for name in withheld] == [None] * 9
    assert ledger["m_or_age_low"] > 1
    assert "equation of m is withheld" in (tmp_path / "outputs/model.md").read_text("utf-8")


def test_update_corrects_a_pasted_table_and_reports_a_limit_that_crosses_one(project, tmp_path):
    directory = shutil.copytree(project, tmp_path / "project")
    paper = directory / "paper.md"
    paper.write_bytes((directory / "outputs/model.md").read_bytes())
    run_cli("link", paper)
    assert run_cli("check", paper).status == 0
    training = build_files()["training.csv"]
    training["sex"] = np.where((training.y == 1) & (training.age % 2 == 0), "F", training.sex)
    build_project(directory, None, {"training.csv": training})
    result = run_cli("update", paper)
    assert "limit crosses 1" in result.stdout + result.stderr
    updated_text = paper.read_text("utf-8")
    for name, display in read_ledger(directory, "display").items():
        assert not name.startswith("m_or_sex") or display in updated_text


def test_a_pasted_table_with_renamed_rows_asks_only_about_unknown_names(project, tmp_path):
    lines = (project / "outputs/model.md").read_text("utf-8").splitlines()
    table = "\n".join(line for line in lines if line.startswith("|") and "Intercept" not in line)
    paper = tmp_path / "paper.md"
    paper.write_text(table.replace("| age |", "| Age |").replace("| cost |", "| Price |"), "utf-8")
    run_cli("link", paper, "--against", project)
    claims = json.loads(run_cli("check", paper, "--json").stdout)["claims"]
    statuses = [claim["status"] for claim in claims]
    assert statuses.count("not checked") == 6  # the row of "Price"
    assert statuses.count("right") == len(statuses) - 6
    paper.write_text(table.replace("| age |", "| Cost |").replace("| cost |", "| Age |"), "utf-8")
    assert run_cli("check", paper).status == 1
