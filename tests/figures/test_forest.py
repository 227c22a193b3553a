"""Forest plots by subgroup: their values, reference lines and axes."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from prledger.data.categories import Categorical
from prledger.ledger.phrases import to_plain_text
from tests.support.row_figures import (
    build_render_inputs,
    build_scenes,
    draw_scenes,
    list_file_failures,
    list_scene_failures,
    simulate_scores,
)

ROW_COUNT = 600
SITE_CODES = np.arange(ROW_COUNT, dtype=np.int32) % 2


def build_forest(model_count, **settings):
    y, scores = simulate_scores(model_count, row_count=ROW_COUNT)
    subgroups = {"site": Categorical(SITE_CODES, ["east", "west"])}
    inputs = build_render_inputs(y, scores, has_tasks=False, subgroups=subgroups, **settings)
    return inputs, build_scenes(inputs, "subgroups")


def test_values_the_reference_line_and_the_axis_follow_the_estimates():
    inputs, scenes = build_forest(1)
    y, scores = simulate_scores(1, row_count=ROW_COUNT)
    selections = [SITE_CODES >= 0, SITE_CODES == 0, SITE_CODES == 1]
    expected = [roc_auc_score(y[0, 0, rows], scores["m0"][0, 0, rows]) for rows in selections]
    scene = next(scene for scene in scenes if scene.panel == "subgroups_auroc")
    values = [to_plain_text(annotation.text).split(" (")[0] for annotation in scene.annotations]
    assert values == [f"{value:.3f}" for value in expected]
    overall_line = inputs.build_plot(scene).strokes[0]
    assert overall_line.x == pytest.approx([expected[0]] * 2)
    assert 0.4 < scene.x.limits[0] < min(expected) < max(expected) < scene.x.limits[1] < 0.8


@pytest.mark.parametrize(("model_count", "line_count"), [(3, 3), (20, 3)])
def test_each_model_has_its_own_marker_and_the_leaders_have_values(model_count, line_count):
    inputs, scenes = build_forest(model_count)
    assert len({mark.pen.marker for mark in scenes[0].marks if mark.trace == "ap"}) == model_count
    assert {len(scene.annotations) for scene in scenes} == {3 * line_count}
    assert list_scene_failures(inputs, scenes) == []
    assert list_file_failures(inputs, scenes, draw_scenes(inputs, scenes), "pdf") == []


@pytest.mark.parametrize("other_index", [1, 2], ids=["another model", "another row"])
@pytest.mark.parametrize("scene_index", [0, 3], ids=["labelled rows", "shared rows"])
def test_a_value_beside_the_wrong_marker_fails(scene_index, other_index):
    inputs, scenes = build_forest(2)
    first, *others = annotations = scenes[scene_index].annotations
    forged_annotations = [replace(first, text=annotations[other_index].text), *others]
    scenes[scene_index] = replace(scenes[scene_index], annotations=forged_annotations)
    assert list_scene_failures(inputs, scenes)


def test_a_narrow_figure_keeps_its_axes_and_drops_its_values():
    inputs, scenes = build_forest(2, figure={"grid_width": 2.5})
    assert not any(scene.annotations or scene.shares_rows for scene in scenes)
    assert list_file_failures(inputs, scenes, draw_scenes(inputs, scenes)) == []


def test_a_legend_entry_may_start_under_the_column_of_values():
    y, scores = simulate_scores(3, row_count=ROW_COUNT)
    levels = ["teaching hospitals of the eastern region", "west"]
    inputs = build_render_inputs(
        y,
        scores,
        has_tasks=False,
        subgroups={"site": Categorical(SITE_CODES, levels)},
        models={model: {} for model in scores},
        metrics={"ap": {}},
        figure={"width": 5},
    )
    (scene,) = build_scenes(inputs, "subgroups")
    assert list_file_failures(inputs, [scene], draw_scenes(inputs, [scene])) == []
