"""The audit fails a scene whose annotation belongs to something else than its position says."""

from dataclasses import replace

import pytest

from prledger.auditing.documents.annotations import verify_annotations
from prledger.auditing.documents.placeholders import PhraseLocation
from tests.support.scenes import build_figure_scenes, build_render_inputs


@pytest.fixture(scope="module")
def task_inputs():
    return build_render_inputs(2, has_tasks=True, figures=["roc"])[0]


def list_failures(inputs, scene, index=0, **changes):
    annotations = list(scene.annotations)
    annotations[index] = replace(annotations[index], **changes)
    location = PhraseLocation("pages.json", "test", ())
    return list(verify_annotations(location, replace(scene, annotations=annotations), inputs))


@pytest.mark.parametrize(
    "changes", [{"model": "m1"}, {"measure": "ap"}, {"task": "Large"}, {"part": "high"}], ids=str
)
def test_a_key_with_the_value_of_another_model_metric_task_or_part_fails(task_inputs, changes):
    scene = build_figure_scenes(task_inputs, "roc")[0]
    assert not list_failures(task_inputs, scene)
    (entry,) = scene.annotations[1].text
    other_entry = task_inputs.ledger.by_key[entry.about.with_fields(**changes)]
    assert list_failures(task_inputs, scene, 1, text=[other_entry])


@pytest.mark.parametrize(
    ("index", "changes"),
    [
        (0, {"text": ["AP"]}),
        (0, {"text": ["Area"]}),
        (1, {"text": ["0.999"]}),
        (1, {"mark": "curve-m1"}),
        (1, {"placement": "point"}),
    ],
    ids=str,
)
def test_a_key_with_a_wrong_heading_typed_digits_or_another_sample_fails(
    task_inputs, index, changes
):
    scene = build_figure_scenes(task_inputs, "roc")[0]
    assert list_failures(task_inputs, scene, index, **changes)


def test_a_direct_label_with_the_name_line_or_colour_of_another_model_fails():
    inputs, _ = build_render_inputs(2)
    (scene,) = build_figure_scenes(inputs, "figure")
    other_label = scene.annotations[1]
    assert not list_failures(inputs, scene)
    for field in ("text", "model", "mark", "color"):
        assert list_failures(inputs, scene, **{field: getattr(other_label, field)})
    assert list_failures(inputs, scene, text=["Ours"])


@pytest.mark.filterwarnings("ignore:A model has no more than two distinct scores")
def test_a_key_states_a_rule_s_rates_and_fails_them_under_another_name():
    inputs, _ = build_render_inputs(2, has_tasks=True, rule_models=["m1"], figures=["roc"])
    scene = build_figure_scenes(inputs, "roc")[0]
    (name, sensitivity), (other_name, _) = (item.text for item in scene.annotations[2:4])
    assert (name, other_name) == ("sensitivity ", "specificity ")
    assert not list_failures(inputs, scene)
    for text in ([other_name, sensitivity], [sensitivity]):
        assert list_failures(inputs, scene, 2, text=text)
