"""Net benefit at shared thresholds, subgroups, and what the pages say was left out."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.forgery import edit_file, repair_checksums, unzip_bundle
from tests.support.projects import MINIMAL_CONFIG, build_project, read_ledger, run_cli

CONFIG = {
    "datasets": {"test": "test.csv"},
    "columns": {"outcome": "grade", "subgroups": ["sex"]},
    "positive": "Grade 3",
    "one_vs_rest": True,
    "missing": "drop",
    "models": {"good": {"probability": True}, "poor": {"probability": True}},
    "operating_point": {"rule": "fixed", "value": {"good": 0.4, "poor": 0.1}, "reference": 0.25},
    "figures": ["decision", "calibration"],
    "figure": {"formats": ["svg"]},
}


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(8)
    good = rng.beta(1.5, 4, 600).round(3).clip(0.01)
    y = rng.random(600) < good
    return pd.DataFrame(
        {
            "grade": np.where(y, "Grade 3", rng.choice(["Grade 1", "Grade 2"], 600)),
            "good": good,
            "poor": np.r_[[np.nan] * 7, rng.uniform(0.02, 0.5, 593).round(3)],
            "sex": rng.choice(["Female", "Male"], 600),
        }
    )


@pytest.fixture(scope="module")
def study(rows, tmp_path_factory):
    return build_project(tmp_path_factory.mktemp("study"), CONFIG, {"test.csv": rows})


@pytest.mark.parametrize("threshold", [0.05, 0.1, 0.2])
def test_net_benefit_and_its_paired_difference_follow_the_definition(study, rows, threshold):
    rows, values = rows.dropna(), read_ledger(study)
    row_benefit = np.where(rows.grade == "Grade 3", 1, -threshold / (1 - threshold))
    good, poor = (row_benefit * (rows[key] >= threshold) for key in ("good", "poor"))
    expected = {
        "good_net_benefit": good.mean(),
        "treat_all_net_benefit": row_benefit.mean(),
        "poor_minus_good_net_benefit": (poor - good).mean(),
        "poor_minus_good_net_benefit_se": stats.sem(poor - good),
    }
    assert {key: values[f"at={threshold}.{key}"] for key in expected} == pytest.approx(expected)


def test_no_page_compares_net_benefit_at_the_models_own_cutoffs(study):
    assert "good_net_benefit" in read_ledger(study)
    report = (study / "outputs/report.html").read_text("utf-8")
    assert 'data-id="good_net_benefit"' not in report
    assert 'data-id="at=0.1.good_net_benefit"' in report


def test_a_number_of_another_threshold_fails_the_audit(study, tmp_path):
    bundle_directory = unzip_bundle(study, tmp_path)
    edit_file(
        bundle_directory / "data/outputs/pages.json",
        lambda text: text.replace("at=0.1.treat", "at=0.2.treat"),
    )
    result = run_cli("audit", repair_checksums(bundle_directory))
    assert (result.status, "another threshold" in result.stdout + result.stderr) == (1, True)


def test_a_level_is_evaluated_at_the_frozen_threshold(study, rows):
    women = rows.dropna().query("sex == 'Female'")
    y, values = women.grade == "Grade 3", read_ledger(study)
    assert values["sex=Female.good_recall"] == pytest.approx((women.good[y] >= 0.4).mean())
    assert values["sex=Female.poor_specificity"] == pytest.approx((women.poor[~y] < 0.1).mean())
    assert values["sex=Female.good_oe"] == pytest.approx(y.sum() / women.good.sum())


@pytest.mark.parametrize("name", ["figure.svg", "captions.md", "table.md", "methods.md"])
def test_each_page_says_how_many_rows_of_how_many_were_left_out(study, name):
    assert "7 of 600" in (study / "outputs" / name).read_text("utf-8")


def test_the_methods_name_the_outcome_and_the_reference(study):
    methods = (study / "outputs/methods.md").read_text("utf-8")
    for phrase in ("“grade”", "“Grade 3”", "other classes", "reference threshold was 0.25"):
        assert phrase in methods


@pytest.mark.parametrize("name", ["subgroups.md", "table.md", "captions.md", "methods.md"])
def test_check_knows_every_number_of_these_pages(study, name):
    result = run_cli("check", study / "outputs" / name)
    assert result.status == 0, [
        line for line in result.stdout.splitlines() if ": right" not in line
    ]


def test_subgroups_are_drawn_when_no_estimate_has_an_interval(tmp_path):
    rows = pd.DataFrame({"y": [0, 1] * 10, "s": [0.1, 0.9] * 10, "g": ["a"] * 10 + ["b"] * 10})
    config = MINIMAL_CONFIG | {"columns": {"outcome": "y", "subgroups": ["g"]}}
    assert read_ledger(build_project(tmp_path, config, {"test.csv": rows}))["g=a.s_ap_low"] is None
