"""The precision–recall panel."""

import math

import numpy as np

from prledger.figures.axes import build_log_axis, build_proportion_axis, build_unit_axis
from prledger.figures.binary_rules import convert_rules_to_points
from prledger.figures.context import RenderContext
from prledger.figures.marks import (
    build_band_marks,
    build_curve_marks,
    build_operating_marks,
    describe_curve_marks,
)
from prledger.figures.scene import BASELINE, Axis, Mark, Scene
from prledger.figures.traces import (
    Coordinates,
    Panel,
    Trace,
    build_band_trace,
    build_operating_traces,
    build_series_trace,
)
from prledger.ledger.phrases import Phrase

MEASURES = ("recall", "precision")
RARE_PREVALENCE = 0.1  # below this, the precision axis is fitted to the curves
SPIKE_RECALL = 0.05  # below this, precision depends on a few rows


def _compute_prevalence_line(context: RenderContext, _scene: Scene, _mark: Mark) -> Coordinates:
    prevalence = context.get_value("prevalence") or 0
    return [0, 1], [prevalence, prevalence]


TRACES = {
    "band": build_band_trace("pr"),
    "prevalence": Trace("line", _compute_prevalence_line),
    "curve": build_series_trace("line", "pr.{model}", "ap"),
    "rule": build_series_trace("points", "pr.{model}.rule"),
    **build_operating_traces(*MEASURES),
}


def _find_max_precision(context: RenderContext, marks: list[Mark], panel: Panel) -> float:
    """Return the precision that the axis must reach.

    A spike at the lowest recalls is cut off if it would flatten the rest of the curves.
    """
    axis = build_unit_axis("")
    scene = Scene("", context.dataset, [], axis, axis, marks, [])
    overall_max = max_after_spike = 0.0
    for stroke in panel.build_plot(scene, context).strokes:
        x, y = np.asarray(stroke.x), np.asarray(stroke.y)
        is_after_spike = (x >= SPIKE_RECALL) | (stroke.kind == "points")
        overall_max = max(overall_max, y.max())
        max_after_spike = max(max_after_spike, y[is_after_spike].max(initial=0))
    if overall_max <= 2 * max_after_spike or max_after_spike > 0.2:
        return overall_max
    return 2 * max_after_spike


def build_axes(context: RenderContext, marks: list[Mark], panel: Panel) -> tuple[Axis, Axis]:
    """Return the recall and precision axes. All tasks get one scale, so that they compare."""
    figure = context.settings.figure
    x_label = context.terms.get_figure_label(figure, "x_label")
    y_label = context.terms.get_figure_label(figure, "y_label")
    x_axis = build_proportion_axis(x_label, 1, figure.recall_limits)
    if figure.precision_scale == "log":
        low, high = figure.precision_limits or (0, 1)
        contexts = [context] if context.task is None else context.split_by_task()
        min_prevalence = min(high, *(other.get_value("prevalence") or 1 for other in contexts))
        low = low or 10.0 ** math.floor(math.log10(min_prevalence / 1.5))
        return x_axis, build_log_axis(y_label, low, high)
    is_rare = context.task is None and (context.get_value("prevalence") or 1) < RARE_PREVALENCE
    max_precision = _find_max_precision(context, marks, panel) if is_rare else 1
    return x_axis, build_proportion_axis(y_label, max_precision, figure.precision_limits)


def build_scene(context: RenderContext) -> Scene:
    """Return each model's curve, band and operating point, over the prevalence."""
    figure = context.settings.figure
    marks = [
        *build_band_marks(context, "pr"),
        Mark("prevalence", BASELINE),
        *build_curve_marks(context, figure.legend),
        *build_operating_marks(context, MEASURES),
    ]
    marks = convert_rules_to_points(context, "pr", marks)
    explanation = describe_curve_marks(context, "pr", MEASURES)
    axes = build_axes(context, marks, PANEL)
    note: Phrase = [*context.build_figure_note(), explanation]
    scene = Scene("pr", context.dataset, context.build_title(), *axes, marks, note)
    return PANEL.adjust_scene(scene, context)


def build_caption(context: RenderContext) -> Phrase:
    """Return the caption, with each model's average precision."""
    return [
        *context.build_caption_opening("Precision–recall curves"),
        *context.describe_measure("average precision", "ap", context.models),
        *context.fill_template(
            " The dashed line marks the {terms.prevalence}, which is the {terms.precision} of a "
            "model with no skill."
        ),
        describe_curve_marks(context, "pr", MEASURES),
    ]


PANEL: Panel = Panel(
    build_scene,
    TRACES,
    build_caption,
    alt="Step curves of {terms.precision} against {terms.recall}, and a horizontal dashed line",
    axes=(("recall",), ("precision",)),
)
