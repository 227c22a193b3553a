"""The scenes of the panels, as `pages.json` records them."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.support.projects import MINIMAL_CONFIG, build_project
from tests.support.recomputation import run_recomputation


def build_rare_outcome_scenes(directory, **config):
    rng = np.random.default_rng(0)
    z = rng.normal(size=8000)
    risk = 1 / (1 + np.exp(5.6 - z))
    rows = {"y": (rng.random(8000) < risk) * 1, "a": risk, "b": risk, "c": (z + 4).round()}
    config = {
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y"},
        "models": {"a": {"probability": True}, "b": {"probability": True}, "c": {}},
        "operating_point": {"rule": "fixed", "value": {"a": 0.01, "b": 0.01, "c": 5}},
    } | config
    build_project(directory, config, {"test.csv": pd.DataFrame(rows).to_csv(index=False)})
    figures = json.loads((directory / "outputs/pages.json").read_bytes())["figures"]
    return {scene["panel"]: scene for figure in figures[::-1] for scene in figure["scenes"]}


def test_a_rare_outcome_and_a_points_score_stay_readable(tmp_path):
    scenes = build_rare_outcome_scenes(
        tmp_path, figures=["calibration", "scores", "decision"], figure={"dpi": 50}
    )
    assert scenes["pr"]["y"]["limits"][1] < 0.5
    assert scenes["calibration"]["x"]["limits"][1] < 0.1
    assert {"model": "c"} in scenes["calibration"]["note"]
    assert scenes["scores"]["x"]["stretched"] == ["c"]
    points = [mark for mark in scenes["pr"]["marks"] if mark["trace"] == "point"]
    outer_size, inner_size = (mark["pen"]["size"] for mark in points[:2])
    assert outer_size > inner_size + 2
    series = json.loads((tmp_path / "outputs/points/test.json").read_bytes())["series"]
    bar_centres = np.mean(series["scores.c.bars"][:2], axis=0)
    assert bar_centres == pytest.approx(np.unique(pd.read_csv(tmp_path / "test.csv").c))


def test_chosen_limits_and_a_log_axis_pass_the_audit_and_say_what_they_cut(tmp_path):
    figure = {
        "precision_scale": "log",
        "precision_limits": [0.01, 0.2],
        "recall_limits": [0.1, 0.6],
        "calibration_limits": [0.002, 0.01],
        "formats": ["svg"],
    }
    scenes = build_rare_outcome_scenes(tmp_path, figures=["calibration"], figure=figure)
    assert scenes["pr"]["y"]["label"].endswith(", log scale, cut off")
    assert scenes["calibration"]["x"]["label"] == "Predicted risk, cut off"


def test_bands_over_repeats_are_drawn_and_described(tmp_path):
    rng = np.random.default_rng(0)
    y = np.tile(rng.random(100) < 0.4, 2) * 1
    rows = pd.DataFrame({"y": y, "s": y + rng.normal(size=200), "seed": np.repeat([1, 2], 100)})
    rows["subject"] = np.tile(np.arange(100), 2)
    config = MINIMAL_CONFIG | {
        "columns": {"outcome": "y", "repeat": "seed", "id": "subject"},
        "intervals": {"bands": True, "replicates": 200},
        "figures": ["roc"],
    }
    outputs = build_project(tmp_path, config, {"test.csv": rows}) / "outputs"
    for stem in ("figure", "roc"):
        svg = (outputs / f"{stem}.svg").read_text("utf-8")
        assert 'id="band-s"' in svg
        assert "Shading: mean of the repeats' pointwise bootstrap bands." in svg
    assert "mean of the repeats" in (outputs / "methods.md").read_text("utf-8")


def test_clinical_terms_replace_the_panels_words_but_not_the_users(tmp_path):
    figure = {"x_label": "Recall of cases", "recall_limits": [0.1, 0.6], "formats": ["svg"]}
    scenes = build_rare_outcome_scenes(
        tmp_path, terms="clinical", figures=["roc", "scores"], figure=figure
    )
    assert scenes["pr"]["x"]["label"] == "Recall of cases, cut off"
    assert scenes["pr"]["y"]["label"].startswith("Positive predictive value")
    assert " (C statistic = " in scenes["roc"]["marks"][1]["legend"]
    legends = ["".join(mark["legend"]) for mark in scenes["scores"]["marks"] if mark.get("legend")]
    assert legends == ["Events", "Non-events"]


@pytest.mark.parametrize("has_rows", [True, False])
def test_a_reader_is_an_audited_point_with_repeats_and_in_a_public_release(tmp_path, has_rows):
    rng = np.random.default_rng(0)
    y = np.tile(rng.random(200) < 0.4, 2)
    is_selected = y + rng.normal(size=400) > 0.5
    rows = pd.DataFrame({"y": y * 1, "s": is_selected * 1, "seed": np.repeat([1, 2], 200)})
    rows["subject"] = np.tile(np.arange(200), 2)
    config = MINIMAL_CONFIG | {
        "columns": {"outcome": "y", "repeat": "seed", "id": "subject"},
        "bundle": {"rows": has_rows},
        "figures": ["roc"],
    }
    outputs = build_project(tmp_path, config, {"test.csv": rows}) / "outputs"
    series = json.loads((outputs / "points/test.json").read_bytes())["series"]
    expected_point = is_selected[~y].mean(), is_selected[y].mean()
    assert np.ravel(series["roc.s.rule"]) == pytest.approx(expected_point, abs=1e-3)
    svg = (outputs / "roc.svg").read_text("utf-8")
    assert 'id="rule-s"' in svg
    assert (f"sensitivity = {expected_point[1]:.3f}" in svg) == has_rows


def test_the_audit_recomputes_a_censored_histogram_and_a_reader_s_rates(tmp_path):
    rng = np.random.default_rng(0)
    risk = rng.integers(1, 101, 400) / 100  # many lie on the edges of bins
    event_time, censoring_time = rng.exponential(1 / risk), rng.uniform(0.2, 4, 400)
    rows = pd.DataFrame({"y": (event_time < censoring_time) * 1, "s": risk, "r": (risk > 0.4) * 1})
    rows["time"] = np.minimum(event_time, censoring_time)
    config = MINIMAL_CONFIG | {
        "columns": {"outcome": "y", "time": "time"},
        "horizon": 1,
        "models": {"s": {"probability": True}, "r": {}},
        "bundle": {"rows": True},
        "figures": ["calibration"],
    }
    outputs = build_project(tmp_path, config, {"test.csv": rows}) / "outputs"
    series_name = "calibration.s.risks_by_outcome"

    def forge_results(context):
        series = dict(context.curve_data["test"])
        left, right, positives, negatives = series[series_name]
        series[series_name] = [left, right, negatives, positives]
        vars(context)["curve_data"] = {"test": series}
        vars(context)["stats"] = {**context.stats, "r_specificity_of_rule": 0.9}

    assert run_recomputation(outputs, forge_results)[1] == {series_name, "r_specificity_of_rule"}
