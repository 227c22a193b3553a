"""Annotations are drawn clear of the marks, and verified beside what they describe."""

from dataclasses import replace

import numpy as np
import pytest

from prledger.auditing.figures.primitives import Text
from prledger.auditing.figures.readback import READERS, verify_page
from prledger.config.figure import Figure
from prledger.figures.axes import build_unit_axis
from prledger.figures.drawing import Drawing
from prledger.figures.scene import Annotation, LineStyle, Mark, Plot, Scene, Stroke

UPPER = Mark("curve", LineStyle("#003f7f"), "a", ["Upper"])
LOWER = Mark("curve", LineStyle("#e06c00"), "b", ["Lower"])
ANNOTATIONS = [
    Annotation(["0.71"], "row", "a", y=0.7),
    Annotation(["0.42"], "row", "b", y=0.4),
    Annotation(["Events"], "point", x=0.3, y=0.1),
    Annotation(["AP"], "key"),
    Annotation(["0.701"], "key", "a", mark=UPPER.name),
    Annotation(["0.402"], "key", "b", mark=LOWER.name),
    Annotation(["Upper"], "line", "a", mark=UPPER.name),
    Annotation(["Lower"], "line", "b", mark=LOWER.name),
]


def build_plots(upper=(0.7, 0.7), lower=(0.4, 0.4)):
    strokes = [
        Stroke(mark, "line", np.linspace(0, 1, len(y)), y, None)
        for mark, y in ((UPPER, upper), (LOWER, lower))
    ]
    axes = build_unit_axis("x"), build_unit_axis("y")
    return [
        Plot(Scene("pr", "test", [], *axes, [UPPER, LOWER], [], annotations=ANNOTATIONS), strokes)
    ]


def draw_page(plots, file_format="svg"):
    return READERS[file_format](Drawing.from_plots(plots, Figure()).to_bytes(file_format))


def list_findings(page, plots):
    checks = verify_page("f", page, plots, "DejaVu Sans")
    return [finding for _, findings in checks for finding in findings]


def find_lines(page, text):
    return [item for item in page.items if isinstance(item, Text) and item.text == text]


def edit_lines(page, changes_by_text):
    items = [
        replace(item, **changes_by_text.get(item.text, {})) if isinstance(item, Text) else item
        for item in page.items
    ]
    return replace(page, items=items)


@pytest.fixture(scope="module", params=READERS)
def page(request):
    return draw_page(build_plots(), request.param)


def test_each_annotation_is_drawn_once_and_a_direct_label_replaces_its_legend_entry(page):
    assert not list_findings(page, build_plots())
    assert [len(find_lines(page, item.text[0])) for item in ANNOTATIONS] == [1] * len(ANNOTATIONS)


@pytest.mark.parametrize("texts", [("0.71", "0.42"), ("0.701", "0.402"), ("Upper", "Lower")])
def test_texts_that_are_swapped_between_models_fail(page, texts):
    first, second = texts
    forged_page = edit_lines(page, {first: {"text": second}, second: {"text": first}})
    assert list_findings(forged_page, build_plots())


@pytest.mark.parametrize("text", ["0.71", "0.701", "AP", "Events", "Upper"])
@pytest.mark.parametrize("changes", [{"text": "0.99"}, {"text": " "}, {"color": "#ffffff"}])
def test_an_altered_removed_or_invisible_annotation_fails(page, text, changes):
    assert list_findings(edit_lines(page, {text: changes}), build_plots())


def test_a_label_on_top_of_its_line_fails(page):
    (row_value,) = find_lines(page, "0.71")
    (finding,) = list_findings(edit_lines(page, {"Upper": {"y": row_value.y}}), build_plots())
    assert "on top of it" in str(finding)


def test_without_free_space_the_key_is_above_the_axes_and_the_legend_names_the_lines():
    plots = build_plots(upper=[0, 1] * 40, lower=[1, 0] * 40)
    page = draw_page(plots)
    assert not list_findings(page, plots)
    (x_label,), top_tick = find_lines(page, "x"), max(line.y for line in find_lines(page, "1.00"))
    assert find_lines(page, "0.701")[0].y > top_tick
    assert [line.y < x_label.y for line in find_lines(page, "Upper")] == [True]


@pytest.mark.parametrize("seed", range(5))
def test_annotations_of_random_curves_pass_the_audit(seed):
    steps = np.random.default_rng(seed).normal(0, 0.05, (2, 60))
    plots = build_plots(*(steps.cumsum(axis=1) + np.array([[0.7], [0.4]])).clip(0, 1))
    assert not list_findings(draw_page(plots), plots)


def test_a_label_passes_where_its_font_is_not_installed():
    plots = build_plots(upper=(0.3, 1), lower=(0, 0.5))
    checks = verify_page("f", draw_page(plots), plots, "No Such Font")
    failures = [finding for _, findings in checks for finding in findings]
    assert not [failure for failure in failures if "own line" in failure.expected]


def test_no_model_is_labelled_unless_all_are():
    plots = build_plots(upper=(0.06, 0.06), lower=(0, 0))
    page = draw_page(plots)
    assert not list_findings(page, plots)
    labels = [*find_lines(page, "Upper"), *find_lines(page, "Lower")]
    assert len(labels) == 2
    assert labels[0].x == pytest.approx(labels[1].x)  # both are in the legend


def test_a_legend_line_with_another_models_marker_fails():
    def build_plots_with_marker(marker):
        mark = replace(UPPER, legend_marker=marker)
        scene = replace(build_plots()[0].scene, marks=[mark], annotations=[])
        return [Plot(scene, [Stroke(mark, "line", [0, 1], [0.7, 0.7], None)])]

    page = draw_page(build_plots_with_marker("s"))
    assert not list_findings(page, build_plots_with_marker("s"))
    assert list_findings(page, build_plots_with_marker("o"))
    assert list_findings(page, build_plots_with_marker(None))
