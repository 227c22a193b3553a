"""The decision curve panel: net benefit, against treating all and treating none."""

from dataclasses import replace

import numpy as np

from prledger.config.settings import Settings
from prledger.figures.axes import build_linear_axis
from prledger.figures.context import RenderContext
from prledger.figures.marks import OPERATING_POINT_NOTE, build_point_style
from prledger.figures.scene import BASELINE, DASHES, GREY, LineStyle, Mark, Scene
from prledger.figures.traces import Coordinates, Panel, Trace
from prledger.ledger.phrases import Phrase

RARE_PREVALENCE = 0.05  # below this, the threshold axis is fitted to the curves
NEGLIGIBLE_BENEFIT = 0.02  # as a fraction of the prevalence


def _compute_curve(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    """Return a decision curve, broken wherever it lies below the y axis."""
    x, y = context.get_series(f"decision.{mark.model}" if mark.trace == "curve" else "decision")
    bottom = scene.y.limits[0]
    starts = np.flatnonzero((y[:-1] < bottom) != (y[1:] < bottom))
    ends = starts + 1
    crossings = x[starts] + (bottom - y[starts]) / (y[ends] - y[starts]) * (x[ends] - x[starts])
    x, y = np.insert(x, ends, crossings), np.insert(y, ends, bottom)
    return x, np.where(y < bottom, np.nan, y)


def _compute_zero_line(context: RenderContext, _scene: Scene, _mark: Mark) -> Coordinates:
    return context.get_series("decision")[0][[0, -1]], [0, 0]


def _locate_operating_point(context: RenderContext, _: Scene, mark: Mark) -> Coordinates:
    return [
        np.array([context.get_value(measure, mark.model)], float)
        for measure in ("threshold", "net_benefit")
    ]


TRACES = {
    "none": Trace("line", _compute_zero_line),
    "all": Trace("line", _compute_curve),
    "curve": Trace("line", _compute_curve),
    "point": Trace("points", _locate_operating_point),
}


def _get_max_benefit(context: RenderContext, series_name: str) -> float:
    return float(context.get_series(series_name)[1].max())


def _choose_benefit_limits(context: RenderContext) -> tuple[float, float]:
    """Return y limits that show each model's maximum, zoomed in if every curve is low."""
    model_maxima = [
        _get_max_benefit(context, f"decision.{model}") for model in context.complete_risk_models
    ]
    max_benefit = max([*model_maxima, _get_max_benefit(context, "decision")])
    top = context.get_value("prevalence") or 1
    if NEGLIGIBLE_BENEFIT * top < max_benefit < 0.4 * top:
        top = 1.5 * max_benefit
    return min([-0.15 * top, *(1.2 * benefit for benefit in model_maxima)]), top


def _choose_max_threshold(context: RenderContext, operating_marks: list[Mark]) -> float:
    """Return the end of the threshold axis.

    For a rare outcome, the default range ends soon after the last model stops helping.
    """
    low, high = context.settings.decision_range
    is_custom_range = (low, high) != Settings.model_fields["decision_range"].default
    prevalence = context.get_value("prevalence") or 1
    if is_custom_range or context.task or prevalence >= RARE_PREVALENCE:
        return high
    curves = (context.get_series(f"decision.{model}") for model in context.complete_risk_models)
    min_benefit = NEGLIGIBLE_BENEFIT * prevalence
    thresholds = [float(x[y > min_benefit].max(initial=low)) for x, y in curves]
    thresholds += [context.get_value("threshold", mark.model) or low for mark in operating_marks]
    return min(high, max(0.05, 1.5 * max(thresholds, default=high)))


def _has_visible_operating_point(context: RenderContext, model: str, bottom: float) -> bool:
    low, high = context.settings.decision_range
    threshold = context.get_value("threshold", model)
    benefit = context.get_value("net_benefit", model)
    point = context.settings.operating_point
    # The top rows of the out-of-fold predictions have another threshold than the ledger's.
    has_other_threshold = context.variant and point and point.rule == "top_k"
    if threshold is None or benefit is None or has_other_threshold:
        return False
    return low <= threshold <= high and benefit >= bottom


def build_scene(context: RenderContext) -> Scene:
    """Return the decision curve of each model that gave every row a risk."""
    bottom, top = _choose_benefit_limits(context)
    marks = [Mark("none", LineStyle(GREY, 1.0, DASHES["dotted"]), legend=["Treat none"])]
    text = (
        f"Net benefit counts true positives per {context.terms.row}, less false positives "
        "weighted by the odds."
    )
    if _get_max_benefit(context, "decision") < bottom and not context.task:  # tasks share a note
        text += " Treating all does harm throughout, and lies below the axis."
    else:
        marks.append(Mark("all", BASELINE, legend=["Treat all"]))
    points = []
    for model in context.complete_risk_models:
        style = context.get_line_style(model)
        marks.append(Mark("curve", style, model, [context.get_label(model)]))
        if _has_visible_operating_point(context, model, bottom):
            points.append(Mark("point", build_point_style(context, model), model))
    if points:
        text += OPERATING_POINT_NOTE
    thresholds = context.settings.decision_range[0], _choose_max_threshold(context, points)
    scene = Scene(
        "decision",
        context.dataset,
        context.build_title(),
        build_linear_axis("Threshold probability", *thresholds),
        build_linear_axis("Net benefit", bottom, top),
        [*marks, *points],
        [text, *context.describe_omitted_models()],
    )
    return PANEL.adjust_scene(scene, context)


def _describe_benefit_at(context: RenderContext, threshold: float) -> Phrase:
    """Return a sentence with the net benefit of each model and of treating all at `threshold`."""
    models = context.complete_risk_models
    clause = context.build_measure_clause("net benefit", "net_benefit", models, at=threshold)
    return [
        " At a threshold probability of ",
        context.ledger.get_entry("decision_threshold", None, at=threshold),
        ", ",
        *clause,
        "; the net benefit of treating all was ",
        context.get_entry("treat_all_net_benefit", at=threshold),
        ".",
    ]


def build_caption(context: RenderContext) -> Phrase:
    """Return the caption, with the net benefits at each shared threshold.

    Their intervals are omitted if there are both several models and several thresholds.
    """
    thresholds, models = context.settings.shared_thresholds, context.complete_risk_models
    context = replace(context, quotes_intervals=len(models) == 1 or len(thresholds) == 1)
    caption = context.build_caption_opening("Decision curves")
    caption.append(context.describe_repeats())
    if models and not context.spans_tasks:
        for threshold in thresholds:
            caption += _describe_benefit_at(context, threshold)
    caption += context.describe_omitted_models()
    return [*caption, " A model helps where it lies above both treating all and treating none."]


PANEL: Panel = Panel(
    build_scene,
    TRACES,
    build_caption,
    alt="Net benefit against threshold probability",
    axes=(("decision_threshold", "threshold"), ("net_benefit",)),
)
