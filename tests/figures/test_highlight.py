"""Which models are in colour, and how the others are drawn."""

import pytest
from pydantic import ValidationError

from prledger.documents.captions import build_captions
from prledger.ledger.phrases import to_plain_text
from tests.support.scenes import build_figure_scenes, build_render_inputs

ALL_MODELS = [f"m{index}" for index in range(8)]


@pytest.mark.parametrize(
    ("model_count", "settings", "expected"),
    [
        (7, {}, ALL_MODELS[:7]),
        (8, {}, ["m5", "m6", "m7"]),
        (8, {"has_tasks": True}, ["m5", "m6", "m7"]),
        (8, {"compare_to": "m0"}, ["m0", "m5", "m6", "m7"]),
        (8, {"model_settings": {"m1": {"color": "red"}}}, ["m1", "m5", "m6", "m7"]),
        (8, {"figure": {"highlight": "all"}}, ALL_MODELS),
        (3, {"figure": {"highlight": 1}}, ["m2"]),
        (3, {"figure": {"highlight": "2"}}, ["m1", "m2"]),  # as config.yaml is parsed
        (3, {"figure": {"highlight": 5}}, ALL_MODELS[:3]),
        (3, {"figure": {"highlight": "m1"}, "compare_to": "m0"}, ["m1"]),
        (3, {"figure": {"highlight": ["m1", "m0"]}}, ["m0", "m1"]),
        (
            3,
            {
                "figure": {"highlight": 1},
                "figures": ["calibration"],
                "model_settings": {"m2": {"probability": False}},
            },
            ["m1", "m2"],
        ),
    ],
)
def test_the_models_in_colour_follow_the_ranking_and_the_settings(model_count, settings, expected):
    inputs, _ = build_render_inputs(model_count, **settings)
    assert inputs.get_context("test").highlighted_models == expected


@pytest.mark.parametrize("highlight", [0, "0", -1, 1.5, True, [], {"m0": 1}, ["m9"], "everything"])
def test_an_invalid_highlight_is_rejected_by_name(highlight):
    with pytest.raises(ValidationError, match=r"figure\.highlight"):
        build_render_inputs(2, figure={"highlight": highlight})


@pytest.fixture(scope="module")
def inputs():
    figures = ["pr", "roc", "calibration", "decision", "scores"]
    return build_render_inputs(9, figures=figures, compare_to="m0")[0]


def test_a_model_has_one_colour_in_every_figure(inputs):
    scenes = [scene for figure in inputs.plan.figures for scene in inputs.build_scenes(figure)]
    pairs = {(mark.model, mark.pen.color) for scene in scenes for mark in scene.marks if mark.model}
    assert len(pairs) == 9
    assert len({color for _, color in pairs}) == 5


@pytest.mark.parametrize("stem", ["figure", "roc", "calibration", "decision"])
def test_grey_curves_are_thin_lie_below_the_others_and_share_one_entry(inputs, stem):
    (scene,) = build_figure_scenes(inputs, stem)
    grey_marks, other_marks = scene.marks[:5], scene.marks[5:]
    assert [mark.model for mark in grey_marks] == ["m1", "m2", "m3", "m4", "m5"]
    assert all(mark.pen.width < 1 and not mark.legend for mark in grey_marks)
    assert {mark.model for mark in other_marks} == {None, "m0", "m6", "m7", "m8"}
    assert [mark.legend for mark in other_marks].count(["Other models"]) == 1


def test_each_caption_says_once_which_models_are_in_colour(inputs):
    sentence = "In colour: the leading models by AP and the comparator."
    counts = {to_plain_text(caption.text).count(sentence) for caption in build_captions(inputs)}
    assert counts == {1}
