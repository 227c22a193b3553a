"""The summary panel shows each result in the order of rank, and the audit rejects a forged one."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, brier_score_loss

from prledger.figures.axes import build_row_axis, build_unit_axis
from prledger.figures.drawing import Drawing
from prledger.figures.scene import LineStyle, Mark, Plot, Scene
from prledger.ledger.display import WITHHELD
from prledger.ledger.phrases import to_plain_text
from prledger.ledger.schema import Ledger
from tests.support.row_figures import (
    build_render_inputs,
    build_scenes,
    draw_scenes,
    list_file_failures,
    list_scene_failures,
    simulate_scores,
)

OUTCOMES, SCORES = simulate_scores(3, task_count=2, repeat_count=3)


@pytest.fixture(scope="module")
def inputs():
    return build_render_inputs(OUTCOMES, SCORES)


@pytest.fixture(scope="module")
def scenes(inputs):
    return build_scenes(inputs, "summary")


def compute_scores(metric, model):
    """Return scikit-learn's `metric` by repeat and task."""
    pairs = zip(OUTCOMES, SCORES[model], strict=True)
    return np.array([list(map(metric, y, scores, strict=True)) for y, scores in pairs])


def list_row_labels(scene):
    return [to_plain_text(label) for _, label in scene.y.ticks]


def test_markers_are_the_means_and_small_circles_are_the_repeats(inputs, scenes):
    assert [scene.task for scene in scenes] == [None, "t0", "t1"]
    assert list_row_labels(scenes[0]) == list_row_labels(scenes[1]) == ["m2", "m1", "m0"]
    for scene, task_indices in zip(scenes, ([0, 1], [0], [1]), strict=True):
        strokes = {stroke.mark.name: stroke for stroke in inputs.build_plot(scene).strokes}
        for row, model in enumerate(["m2", "m1", "m0"]):
            expected = compute_scores(average_precision_score, model)[:, task_indices].mean(axis=1)
            estimate, repeats = strokes[f"estimate-{model}"], strokes["repeats"]
            assert (*estimate.x, *estimate.y) == pytest.approx((expected.mean(), -row))
            assert repeats.x[np.round(repeats.y) == -row] == pytest.approx(expected)
            low, high = strokes["bars"].x[3 * row : 3 * row + 2]
            assert low < expected.mean() < high


def test_a_loss_is_ranked_from_lowest_to_highest():
    inputs = build_render_inputs(OUTCOMES, SCORES, metrics={"brier": {}})
    scenes = build_scenes(inputs, "summary")
    expected = sorted(SCORES, key=lambda model: compute_scores(brier_score_loss, model).mean())
    assert list_row_labels(scenes[0]) == expected
    assert list_scene_failures(inputs, scenes) == []


@pytest.mark.parametrize(
    ("model_count", "task_count", "settings"),
    [
        (1, 3, {}),
        (3, 1, {"metrics": {"partial_auroc": {"max_fpr": 0.2}}}),
        (9, 7, {"figure": {"grid_width": 4}}),
        (3, 2, {"metrics": {"calibration_slope": {}}}),
        (3, 1, {"has_tasks": False, "figures": ["summary"]}),
    ],
)
def test_each_layout_passes_the_audit(model_count, task_count, settings):
    inputs = build_render_inputs(*simulate_scores(model_count, task_count, 2), **settings)
    scenes = build_scenes(inputs, "summary")
    assert len(scenes[0].annotations) >= model_count
    assert list_scene_failures(inputs, scenes) == []
    assert list_file_failures(inputs, scenes, draw_scenes(inputs, scenes)) == []


def test_withheld_and_undefined_results_leave_their_rows_empty(inputs):
    def is_withheld(entry):
        return entry.about.task == "t1" or (entry.about.model, entry.about.task) == ("m2", None)

    entries = [
        replace(entry, value=None, display=WITHHELD) if is_withheld(entry) else entry
        for entry in inputs.ledger.numbers
    ]
    fields = {name: getattr(inputs.ledger, name) for name in Ledger.model_fields}
    inputs = replace(inputs, ledger=Ledger.model_construct(**fields | {"numbers": entries}))
    scenes = build_scenes(inputs, "summary")
    assert list_row_labels(scenes[0]) == ["m1", "m0", "m2"]
    assert "undefined or withheld" in to_plain_text(scenes[-1].note)
    assert list_scene_failures(inputs, scenes) == []
    assert list_file_failures(inputs, scenes, draw_scenes(inputs, scenes)) == []


def test_a_stored_scene_of_the_retired_tasks_panel_passes_the_audit(inputs):
    context = inputs.get_context("test")
    row_labels = [task.fill_template("{task}") for task in context.split_by_task()]
    marks = [Mark("ap", LineStyle("#003f7f"), "m0", [context.get_label("m0")])]
    axes = build_unit_axis("Average precision"), build_row_axis(row_labels)
    scene = Scene("tasks", "test", [], *axes, marks, [], row_height=11)
    expected = compute_scores(average_precision_score, "m0").mean(axis=0)
    assert inputs.build_plot(scene).strokes[0].x == pytest.approx(expected)
    assert list_scene_failures(inputs, [scene]) == []


def test_very_many_tasks_get_a_row_each_for_the_leading_models():
    inputs = build_render_inputs(*simulate_scores(4, 61, row_count=30))
    (scene,) = build_scenes(inputs, "summary")
    assert [mark.model for mark in scene.marks if mark.legend and mark.model] == ["m3", "m2", "m1"]
    assert len(scene.y.ticks) == 62
    assert "Only the first models" in to_plain_text(scene.note)
    reversed_marks = [replace(mark, shift=-mark.shift) for mark in scene.marks]
    forged_scene = replace(scene, marks=reversed_marks, annotations=[])
    assert "order of rank" in list_scene_failures(inputs, [forged_scene])[0]


def swap_row_labels(scene):
    (first_y, first), (second_y, second), *others = scene.y.ticks
    ticks = [(first_y, second), (second_y, first), *others]
    return replace(scene, y=replace(scene.y, ticks=ticks))


def reverse_rows(scene):
    ticks = [(-2 - y, label) for y, label in scene.y.ticks]
    return replace(scene, y=replace(scene.y, ticks=ticks))


def swap_values(scene):
    first, second, third = scene.annotations
    annotations = [replace(first, text=second.text), replace(second, text=first.text), third]
    return replace(scene, annotations=annotations)


def make_mark_remover(name):
    return lambda scene: replace(scene, marks=[mark for mark in scene.marks if mark.name != name])


@pytest.mark.parametrize(
    ("index", "forge_scene", "cause"),
    [
        (0, swap_row_labels, "order of rank"),
        (1, swap_row_labels, "order of rank"),
        (1, reverse_rows, "order of rank"),
        (0, swap_values, "another model"),
        (2, make_mark_remover("estimate-m1"), "to be drawn"),
        (2, make_mark_remover("bars"), "to be drawn"),
        (2, make_mark_remover("repeats"), "to be drawn"),
        (2, lambda scene: replace(scene, task="t0"), "names the task"),
        (2, lambda scene: replace(scene, x=replace(scene.x, label="AUROC")), "an axis of ap"),
        (2, lambda scene: replace(scene, y=replace(scene.y, limits=(-1.5, 0.5))), "the rows"),
    ],
)
def test_a_forged_scene_fails(inputs, scenes, index, forge_scene, cause):
    assert list_scene_failures(inputs, scenes) == []
    forged_scenes = [*scenes[:index], forge_scene(scenes[index]), *scenes[index + 1 :]]
    assert any(cause in failure for failure in list_scene_failures(inputs, forged_scenes))


@pytest.mark.parametrize(
    ("name", "file_format"), [("estimate-m0", "svg"), ("repeats", "pdf"), ("bars", "svg")]
)
def test_a_moved_point_fails(inputs, scenes, name, file_format):
    *plots, last_plot = map(inputs.build_plot, scenes)
    strokes = [
        replace(stroke, x=np.r_[stroke.x[0] + 0.002, stroke.x[1:]])
        if stroke.mark.name == name
        else stroke
        for stroke in last_plot.strokes
    ]
    drawing = Drawing.from_plots([*plots, Plot(last_plot.scene, strokes)], inputs.config.figure)
    (failure,) = list_file_failures(inputs, scenes, drawing, file_format)
    assert name in failure


def test_row_labels_that_are_swapped_only_in_the_file_fail(inputs, scenes):
    drawing = draw_scenes(inputs, [scenes[0], swap_row_labels(scenes[1]), scenes[2]])
    assert any("out of place" in text for text in list_file_failures(inputs, scenes, drawing))


def test_the_panels_of_many_tasks_show_only_the_leaders():
    inputs = build_render_inputs(*simulate_scores(8, 45, row_count=30))
    scenes = build_scenes(inputs, "summary")
    assert [len(scene.y.ticks) for scene in scenes[:2]] == [8, 6]
    assert "The panels of tasks show fewer models" in to_plain_text(scenes[-1].note)
    assert list_scene_failures(inputs, scenes) == []
