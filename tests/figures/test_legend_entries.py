"""Every mark is identified, and a panel with a shared legend has its own values."""

import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from prledger.figures.text_artist import PageText
from prledger.ledger.phrases import to_plain_text
from tests.support.row_figures import draw_scenes, list_file_failures
from tests.support.scenes import build_figure_scenes, build_render_inputs, simulate_outcomes


def read_key(scene):
    key = (item for item in scene.annotations if item.is_in_key)
    return {item.model: to_plain_text(item.text) for item in key}


def compute_key(heading, compute_area, scores, rows=slice(None)):
    y = simulate_outcomes()[rows]
    return {None: heading} | {
        model: f"{compute_area(y, scores[model][rows]):.3f}" for model in ("m5", "m6", "m7")
    }


def test_the_overview_has_the_areas_of_the_curves_in_colour():
    inputs, scores = build_render_inputs(8, figures=["pr", "roc"])
    pr_scene, roc_scene = build_figure_scenes(inputs, "overview")
    assert read_key(pr_scene) == compute_key("AP", average_precision_score, scores)
    assert read_key(roc_scene) == compute_key("AUROC", roc_auc_score, scores)


def test_each_task_has_its_own_sizes_and_areas():
    inputs, scores = build_render_inputs(8, has_tasks=True, figures=["roc"])
    small, large = build_figure_scenes(inputs, "roc")
    assert to_plain_text(small.title) == "Small (n = 150; 30 positives)"
    assert to_plain_text(large.title) == "Large (n = 250; 100 positives)"
    assert read_key(small) == compute_key("AUROC", roc_auc_score, scores, slice(150))
    assert read_key(large) == compute_key("AUROC", roc_auc_score, scores, slice(150, None))


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("figure", {"Prevalence", "Confidence band"}),
        ("roc", {"No skill", "Confidence band"}),
        ("decision", {"Treat all", "Treat none"}),
        (
            "overview",
            {
                "Prevalence (A)",
                "No skill (B)",
                "Confidence band (A, B)",
                "Treat all (C)",
                "Treat none (C)",
            },
        ),
    ],
)
def test_the_legend_names_each_guide_line_and_band_once(stem, expected):
    intervals = {"bands": True, "replicates": 200}
    inputs, _ = build_render_inputs(1, figures=["pr", "roc", "decision"], intervals=intervals)
    marks = [mark for scene in build_figure_scenes(inputs, stem) for mark in scene.marks]
    entries = [to_plain_text(mark.legend) for mark in marks if mark.legend and not mark.model]
    assert sorted(entries) == sorted(expected)


@pytest.mark.parametrize(
    ("figure", "expected_note"),
    [
        ({}, "AP is average precision, not the trapezoidal area."),
        ({"note": "Dashed grey line: prevalence."}, "Dashed grey line: prevalence."),
    ],
)
def test_only_a_users_note_repeats_the_legend(figure, expected_note):
    inputs, _ = build_render_inputs(2, figure=figure, figures=["roc"])
    assert to_plain_text(build_figure_scenes(inputs, "figure")[0].note) == expected_note
    assert to_plain_text(build_figure_scenes(inputs, "roc")[0].note) == ""


@pytest.mark.filterwarnings("ignore:A model has no more than two distinct scores")
def test_each_model_and_rule_has_one_marker_in_its_panels_and_its_legend_entry():
    point = {"rule": "fixed", "value": 0.4}
    inputs, _ = build_render_inputs(
        4, rule_models=["m0", "m2"], operating_point=point, figures=["pr", "roc", "decision"]
    )
    marks = [mark for scene in build_figure_scenes(inputs, "overview") for mark in scene.marks]
    markers = {(mark.model, mark.pen.marker) for mark in marks if mark.trace in ("point", "rule")}
    assert markers == {("m0", "D"), ("m1", "o"), ("m2", "^"), ("m3", "s")}
    legend_markers = {mark.model: mark.legend_marker for mark in marks if mark.legend_marker}
    assert legend_markers == {"m1": "o", "m3": "s"}


def test_a_direct_label_replaces_a_guide_lines_entry_in_the_overview():
    inputs, _ = build_render_inputs(1, figures=["pr", "roc"])
    scenes = build_figure_scenes(inputs, "overview")
    drawing = draw_scenes(inputs, scenes)
    texts = [text.get_text() for text in drawing.figure.findobj(PageText)]
    assert [text for text in texts if "No skill" in text] == ["No skill"]
    assert list_file_failures(inputs, scenes, drawing) == []
