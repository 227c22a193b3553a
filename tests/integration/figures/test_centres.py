"""The forest plot, tables and methods text of a study whose centres are its clusters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from prledger.auditing.context import AuditContext
from prledger.auditing.figures.frames import split_into_frames
from prledger.auditing.figures.shared_rows import verify_row_alignment, verify_row_order
from prledger.auditing.figures.svg import read_svg
from prledger.publication.opening import open_publication
from tests.support.projects import build_project, read_ledger

SITE_OFFSETS = {"York": -1.0, "Hull": 0.0, "P-4711": 1.5}


def build_centre_project(directory, **settings):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"site": np.repeat(list(SITE_OFFSETS), [200, 40, 60])})
    logit = rng.normal(0, 1.3, len(table))
    table["y"] = (rng.random(len(table)) < expit(logit + table.site.map(SITE_OFFSETS))).astype(int)
    table["risk"], table["marker"] = expit(logit), logit + rng.normal(size=len(table))
    config = {
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y", "cluster": "site", "subgroups": ["site"]},
        "levels": {"site": ["York", "Hull"]},
        "models": {"marker": {}, "risk": {"probability": True}},
        "figure": {"formats": ["svg"]},
    }
    return build_project(directory, config | settings, {"test.csv": table})


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    metrics = {"pauc": {"metric": "partial_auroc", "max_fpr": 0.5}, "auroc": {}, "oe": {}}
    return build_centre_project(tmp_path_factory.mktemp("centres"), metrics=metrics)


@pytest.fixture(scope="module")
def forest(project):
    """The render inputs, and the plots of the forest plot."""
    with open_publication(project) as publication:
        context = AuditContext(publication)
        (figure,) = (f for f in context.pages.figures if "outputs/subgroups.svg" in f.files)
        return context.render_inputs, list(map(context.render_inputs.build_plot, figure.scenes))


def test_each_panel_draws_its_metric_in_the_labelled_rows(project, forest):
    values = read_ledger(project)
    prefixes = ["", "site=York.", "site=Hull.", "site=(unlisted 1)."]
    for plot, name in zip(forest[1], ["pauc", "auroc", "oe", "calibration_slope"], strict=True):
        (points,) = (s for s in plot.strokes if (s.mark.model, s.kind) == ("risk", "points"))
        assert list(points.x) == [values[f"{prefix}risk_{name}"] for prefix in prefixes]


def test_calibration_panels_show_only_risks_against_a_line_at_one(forest):
    for plot in forest[1][2:]:
        assert list(plot.strokes[0].x) == [1, 1]
        assert {mark.model for mark in plot.scene.marks} == {None, "risk"}


def test_very_wide_interval_is_cut_off(forest):
    assert forest[1][2].scene.x.label == "Observed/expected, cut off"


def test_subgroup_table_has_calibration_although_metrics_omits_it(project):
    (path,) = (project / "outputs").glob("*subgroups*.md")
    text = path.read_text("utf-8")
    assert "| Calibration intercept | Calibration slope |" in text
    assert "each cluster's interval treats its own rows as independent" in text


def test_audit_rejects_reordered_row_labels(forest):
    inputs, plots = forest
    first, *others = (plot.scene for plot in plots)
    positions, labels = zip(*first.y.ticks, strict=True)
    forged = replace(
        first, y=replace(first.y, ticks=list(zip(positions, labels[::-1], strict=True)))
    )
    assert not list(verify_row_order("file", [first, *others], inputs))
    assert len(list(verify_row_order("file", [forged, *others], inputs))) == 1
    forged_third = replace(others[1], y=forged.y)
    assert (
        len(list(verify_row_order("file", [first, others[0], forged_third, others[2]], inputs)))
        == 1
    )


def test_audit_rejects_a_panel_that_is_not_level_with_the_labels(project, forest):
    page = read_svg((project / "outputs/subgroups.svg").read_bytes())
    *frames, last = split_into_frames(page, forest[1], list("ABCD"))
    moved = replace(last, box=last.box + np.array([0, 10, 0, 10]))
    assert not list(verify_row_alignment("file", [*frames, last]))
    assert len(list(verify_row_alignment("file", [*frames, moved]))) == 1


def test_public_release_states_the_units_and_hides_the_unlisted_centre(tmp_path):
    outputs = build_centre_project(tmp_path, bundle={"rows": False}) / "outputs"
    assert read_ledger(tmp_path)["site=York.risk_calibration_intercept_high"] < 0
    assert "describes that cluster alone" in (outputs / "methods.md").read_text("utf-8")
    assert not [p for p in outputs.rglob("*") if p.is_file() and b"P-4711" in p.read_bytes()]
