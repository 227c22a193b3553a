"""What a plan lists for a config, with the expected lists taken from the manual."""

import pytest

from prledger import InputError
from prledger.config.project import Config
from prledger.plan import build_plan

BASE_CONFIG = {
    "datasets": {"test": "test.csv"},
    "columns": {"outcome": "y"},
    "models": {"s": {"probability": True}},
}
TASK_COLUMNS = {"outcome": "y", "task": "assay"}
MANY_TASKS = {"tasks": [f"t{index}" for index in range(13)], "columns": TASK_COLUMNS}


def make_plan(**settings):
    return build_plan(Config.model_validate(BASE_CONFIG | settings))


def test_one_model_project_has_one_figure_and_one_table():
    plan = make_plan()
    assert plan.figure_paths == [f"outputs/figure.{suffix}" for suffix in ("png", "svg", "pdf")]
    kinds = [document.kind for document in plan.documents]
    assert kinds == ["methods", "captions", "report", "results", "csv"]


def test_validation_panel_is_filed_once_with_the_test_set():
    datasets = {"test": "test.csv", "validation": "validation.csv"}
    plan = make_plan(datasets=datasets, figures=["pr", "thresholds"])
    sources = {(f.dataset, f.stem): [panel.dataset for panel in f.panels] for f in plan.figures}
    assert sources == {
        ("test", "figure"): ["test"],
        ("test", "thresholds"): ["validation"],
        ("test", "overview"): ["test", "validation"],
        ("validation", "figure"): ["validation"],
    }
    assert plan.list_curve_panels("test") == ["pr"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (
            {"columns": {"outcome": "y", "subgroups": "a", "fold": "k"}},
            ["pr", "subgroups", "folds"],
        ),
        ({"columns": {"outcome": "y", "fold": "k"}, "bundle": {"rows": False}}, ["pr", "folds"]),
        ({"figures": ["scores", "roc"], "bundle": {"rows": False}}, ["roc", "pr"]),
        ({"columns": TASK_COLUMNS | {"subgroups": "a"}, "tasks": ["t1", "t2"]}, ["pr", "summary"]),
        (MANY_TASKS, ["summary"]),
    ],
)
def test_automatic_panel_is_drawn_only_where_it_is_supported(settings, expected):
    assert make_plan(**settings).panels == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, True), ({"bundle": {"rows": False}}, False), (MANY_TASKS, False)],
)
def test_bands_are_planned_only_if_a_figure_shows_them(settings, expected):
    assert make_plan(intervals={"bands": True}, **settings).draws_bands is expected


def test_optional_checks_follow_the_config():
    usual_checks = set(make_plan().list_checks(has_dropped_rows=False))
    plan = make_plan(missing="drop", figure={"formats": ["svg"]})
    checks = set(plan.list_checks(has_dropped_rows=False))
    assert (checks - usual_checks, usual_checks - checks) == ({"source data"}, {"raster files"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"figures": ["rock"]}, 'is not a panel. Did you mean "roc"'),
        ({"figure": {"width": 20, "height": 20, "dpi": 1200}}, "Lower `dpi`"),
        ({"title": "AUC 0.97"}, "states a result"),
    ],
)
def test_invalid_output_settings_are_rejected(settings, message):
    with pytest.raises(InputError, match=message):
        make_plan(**settings)
