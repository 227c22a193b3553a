"""The panels of the forest plot by subgroup."""

import pytest

from prledger.config.project import Config
from prledger.plan import Plan


@pytest.mark.parametrize(
    ("metrics", "is_risk", "expected"),
    [
        ([], False, ["", "_auroc"]),
        ([], True, ["", "_auroc", "_intercept", "_slope"]),
        (["auroc"], True, ["_auroc", "_intercept", "_slope"]),
        (["auroc", "ap", "oe"], True, ["_auroc", "", "_oe", "_slope"]),
        (["brier", "auroc", "ap"], True, ["_headline", "_auroc", "_intercept", "_slope"]),
        (["calibration_intercept", "oe"], True, ["_auroc", "_intercept", "_slope"]),
    ],
)
def test_panels_follow_the_metrics_and_the_kind_of_score(metrics, is_risk, expected):
    settings = {
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y", "subgroups": ["site"]},
        "models": {"m": {"probability": is_risk}},
    }
    if metrics:
        settings["metrics"] = {name: {} for name in metrics}
    figures = {figure.stem: figure for figure in Plan(Config.model_validate(settings)).figures}
    names = [panel.name for panel in figures["subgroups"].panels]
    assert [name.removeprefix("subgroups") for name in names] == expected
