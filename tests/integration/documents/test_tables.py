"""The tables that papers print, and the words and digits on every page."""

import csv
import re

import numpy as np
import pandas as pd
import pytest

from prledger.ledger.display import as_fraction
from tests.support.projects import MINIMAL_CONFIG, build_project, read_ledger, run_cli

CONFIG = MINIMAL_CONFIG | {
    "datasets": {"test": "test.csv", "external": {"file": "other.csv", "title": "Second hospital"}},
    "models": {"points": {}, "risk": {"probability": True}},
    "operating_point": {"rule": "fixed", "value": {"points": 3, "risk": 0.25}},
    "terms": "clinical",
    "figures": ["pr", "roc"],
}


def make_cohort(seed):
    rng = np.random.default_rng(seed)
    risk = rng.beta(1.5, 4, 400).round(4)
    y = rng.random(400) < risk
    return pd.DataFrame({"y": y * 1, "risk": risk, "points": rng.binomial(7, 0.3 + 0.15 * y)})


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    files = {"test.csv": make_cohort(1), "other.csv": make_cohort(2)}
    return build_project(tmp_path_factory.mktemp("clinic"), CONFIG, files)


def read_output(project, name):
    return (project / "outputs" / name).read_text("utf-8")


def test_the_table_has_a_column_per_model_in_clinical_terms(clinic):
    rows = make_cohort(1).query("y == 1")
    line = next(
        line for line in read_output(clinic, "table.md").splitlines() if "| Sensitivity" in line
    )
    expected = [(rows.points >= 3).mean(), (rows.risk >= 0.25).mean()]
    assert re.findall(r"\| ([\d.]+%) \(", line) == [f"{fraction:.1%}" for fraction in expected]
    assert "| Threshold | 3 | 0.250 |" in read_output(clinic, "table.md")
    for name in ("table.md", "captions.md", "comparison.md"):
        assert not re.search(r"AUROC|\bRecall| positives;", read_output(clinic, name))


def test_the_table_for_programs_keeps_plain_numbers(clinic):
    values = read_ledger(clinic)
    for row in csv.DictReader(read_output(clinic, "table.csv").splitlines()):
        assert float(row["estimate"]) == pytest.approx(values[row["id"]], abs=6e-4)
    assert as_fraction("32.1%") == "0.321"


def test_a_data_set_is_called_by_its_title_everywhere(clinic):
    for name in ("captions.md", "comparison.md", "datasets/external/table.md"):
        assert "Second hospital" in read_output(clinic, name)
        assert "external set" not in read_output(clinic, name)


@pytest.mark.parametrize("name", ["table.md", "table.tex", "table.docx", "comparison.md"])
def test_check_knows_every_number_of_the_tables(clinic, name):
    result = run_cli("check", clinic / "outputs" / name)
    assert result.status == 0, [
        line for line in result.stdout.splitlines() if ": right" not in line
    ]


def test_one_positive_is_singular(tmp_path):
    project = build_project(
        tmp_path, MINIMAL_CONFIG, {"test.csv": "y,s\n1,0.8\n0,0.7\n0,0.3\n0,0.1\n"}
    )
    assert "; 1 positive;" in read_output(project, "captions.md")
