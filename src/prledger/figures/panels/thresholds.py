"""Precision and recall against the cutoff."""

import numpy as np

from prledger.figures.axes import build_unit_axis
from prledger.figures.context import RenderContext
from prledger.figures.marks import OPERATING_POINT_NOTE, build_point_style
from prledger.figures.palette import MUTED_WIDTH
from prledger.figures.panels.score_scale import (
    build_model_label,
    build_score_axis,
    get_score_range,
    map_to_axis,
)
from prledger.figures.scene import LineStyle, Mark, Scene
from prledger.figures.traces import Coordinates, Panel, Trace
from prledger.ledger.phrases import Phrase
from prledger.ledger.score_range import normalise_scores
from prledger.ledger.terminology import capitalize_first

LINE_WIDTHS = {"precision": 1.6, "recall": 0.7}


def _compute_curve(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    model = str(mark.model)
    fractions, y = context.get_series(f"thresholds.{model}.{mark.trace}")
    return map_to_axis(scene.x, model, fractions, get_score_range(context, model)), y


def _locate_operating_point(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    """Return the operating point on the curve of the measure that `mark.part` names."""
    model = str(mark.model)
    score_range = get_score_range(context, model)
    threshold = np.array([context.get_value("threshold", model)], float)
    x = map_to_axis(scene.x, model, normalise_scores(threshold, *score_range), score_range)
    return x, np.array([context.get_value(str(mark.part), model)], float)


TRACES = {
    **dict.fromkeys(LINE_WIDTHS, Trace("line", _compute_curve)),
    "point": Trace("points", _locate_operating_point),
}


def _format_measure_names(context: RenderContext) -> str:
    return capitalize_first(f"{context.terms.precision} and {context.terms.recall}")


def build_scene(context: RenderContext) -> Scene:
    """Return two curves for each model, with its operating point on both."""
    ranges = {model: get_score_range(context, model) for model in context.models}
    x_axis = build_score_axis(context, "Cutoff", ranges)
    curves, points = [], []
    for model, (low, high) in ranges.items():
        if not context.has_series(f"thresholds.{model}.recall"):
            continue
        style, threshold = context.get_line_style(model), context.get_value("threshold", model)
        is_in_range = threshold is not None and low <= threshold <= high
        for measure, width in LINE_WIDTHS.items():
            legend = build_model_label(context, x_axis, model) if measure == "precision" else []
            scale = MUTED_WIDTH / max(LINE_WIDTHS.values()) if model in context.muted_models else 1
            line_style = LineStyle(style.color, round(width * scale, 2), style.dashes)
            curves.append(Mark(measure, line_style, model, legend))
            if is_in_range and context.get_value(measure, model) is not None:
                points.append(Mark("point", build_point_style(context, model), model, part=measure))
    note = f"Thick lines: {context.terms.precision}. Thin lines: {context.terms.recall}."
    note += context.describe_unscored_rows()
    note += context.describe_repeats()
    if points:
        note += OPERATING_POINT_NOTE
    axes, marks = (x_axis, build_unit_axis(_format_measure_names(context))), [*curves, *points]
    scene = Scene("thresholds", context.dataset, context.build_title(), *axes, marks, [note])
    return PANEL.adjust_scene(scene, context)


def build_caption(context: RenderContext) -> Phrase:
    """Return the caption, with each model's threshold if there is an operating point."""
    caption = context.build_caption_opening(f"{_format_measure_names(context)} against the cutoff")
    if context.settings.operating_point:
        caption += context.describe_measure("the threshold", "threshold", context.models)
    return [*caption, *filter(None, [context.describe_repeats()])]


PANEL: Panel = Panel(
    build_scene,
    TRACES,
    build_caption,
    alt="Step curves of {terms.precision} and {terms.recall} against the cutoff",
    axes=(("threshold",), ("precision", "recall")),
)
