"""The distribution of scores by outcome, as a mirrored histogram for each model."""

import numpy as np

from prledger.figures.axes import build_row_axis
from prledger.figures.context import RenderContext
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

LINE_WIDTHS = {"fill": 1.4, "positives": 1.0, "negatives": 0.7}
MAX_BAR_HEIGHT = 0.45  # in rows


def _get_histogram_range(context: RenderContext, model: str) -> tuple[float, float]:
    """Return the scores at the left and right ends of a model's histogram."""
    if not context.has_series(f"scores.{model}.bars"):
        return get_score_range(context, model)
    left_edges, right_edges, *_ = context.get_series(f"scores.{model}.bars")
    return float(left_edges[0]), float(right_edges[-1])


def _compute_histogram_outline(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    """Return one class's histogram, in the row whose tick names the mark's model."""
    model = str(mark.model)
    (row,) = (y for y, label in scene.y.ticks if label[0] == context.get_label(model))
    score_range = _get_histogram_range(context, model)
    if mark.part == "bars":
        left, right, *class_fractions = context.get_series(f"scores.{model}.bars")
        positions = normalise_scores(np.c_[left, left, right, right].ravel(), *score_range)
        outlines = [np.outer(fractions, [0, 1, 1, 0]).ravel() for fractions in class_fractions]
    else:
        class_fractions = context.get_series(f"scores.{model}")
        positions = np.repeat(np.linspace(0, 1, len(class_fractions[0]) + 1), 2)
        outlines = [np.r_[0, np.repeat(fractions, 2), 0] for fractions in class_fractions]
    x = map_to_axis(scene.x, model, positions, score_range)
    max_fraction = np.max(class_fractions) or 1
    positive_heights, negative_heights = (y * MAX_BAR_HEIGHT / max_fraction for y in outlines)
    if mark.trace == "negatives":
        return x, row - negative_heights
    if mark.trace == "positives":  # closed, which draws the row's baseline
        return np.r_[x, x[0]], row + np.r_[positive_heights, 0]
    return x, row + positive_heights


TRACES = {
    "fill": Trace("band", _compute_histogram_outline),
    "positives": Trace("line", _compute_histogram_outline),
    "negatives": Trace("line", _compute_histogram_outline),
}


def _describe_means(context: RenderContext) -> str:
    if context.has_imputations:
        return " Bars are means over the imputations."
    return " Bars are means over the repeats." if context.has_repeats else ""


def build_scene(context: RenderContext) -> Scene:
    """Return a row for each model, with positives above its baseline and negatives below."""
    models, terms = context.models, context.terms
    integer_models = [model for model in models if context.has_series(f"scores.{model}.bars")]
    ranges = {model: _get_histogram_range(context, model) for model in models}
    x_axis = build_score_axis(context, "Score", ranges, integer_models)
    marks, row_labels = [], []
    for model in models:
        color = context.get_line_style(model).color
        part = "bars" if model in integer_models else None
        for trace, width in LINE_WIDTHS.items():
            marks.append(Mark(trace, LineStyle(color, width), model, part=part))
        is_reversed = context.settings.models[model].direction == "lower"
        suffix = " (lower is positive)" if is_reversed else ""
        row_labels.append([*build_model_label(context, x_axis, model), suffix])
    note = (
        f"Shaded: {terms.positives}. Open: {terms.negatives}. "
        f"Each bar is a share of its own class.{context.describe_unscored_rows()}"
        f"{_describe_means(context)}"
    )
    axes = x_axis, build_row_axis(row_labels)
    title = context.build_title()
    return Scene("scores", context.dataset, title, *axes, marks, [note], row_height=28)


def build_caption(context: RenderContext) -> Phrase:
    """Return the caption."""
    positives, negatives = capitalize_first(context.terms.positives), context.terms.negatives
    return [
        *context.build_caption_opening("Scores by outcome"),
        f" {positives} lie above each model's line, and {negatives} below it.",
        _describe_means(context),
    ]


PANEL: Panel = Panel(
    build_scene,
    TRACES,
    build_caption,
    alt="Mirrored histograms of the scores of {terms.positives} and {terms.negatives}",
)
