"""The calibration panel: a smooth curve, and grouped points with intervals."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from prledger.figures.axes import build_fitted_axis, build_linear_axis
from prledger.figures.context import RenderContext
from prledger.figures.model_order import rank_models
from prledger.figures.panels import risk_histogram
from prledger.figures.scene import BASELINE, Axis, LineStyle, Mark, Scene, build_segments
from prledger.figures.traces import DIAGONAL, Coordinates, Panel, Trace, build_series_trace
from prledger.ledger.phrases import Phrase, join_phrases
from prledger.metrics.arrays import FloatArray

MAX_DETAILED_MODELS = 3  # the bands, error bars and histograms of more would hide the curves
LEGEND = "{label} (intercept = {calibration_intercept}, slope = {calibration_slope})"


def _get_defined_intervals(context: RenderContext, model: str | None) -> FloatArray:
    """Return each group's risk and limits, except an undefined interval, which spans 0 to 1."""
    risk, _observed, low, high = context.get_series(f"calibration.{model}.groups")
    return np.array([risk, low, high])[:, (low > 0) | (high < 1)]


def _compute_intervals(context: RenderContext, _: Scene, mark: Mark) -> Coordinates:
    risk, low, high = _get_defined_intervals(context, mark.model)
    return build_segments(risk, low, risk, high)


def _compute_error_bars(context: RenderContext, _: Scene, mark: Mark) -> Coordinates:
    risk, _observed, low, high = context.get_series(f"calibration.{mark.model}.groups")
    return build_segments(risk, low, risk, high)


def _compute_band_outline(context: RenderContext, _: Scene, mark: Mark) -> Coordinates:
    risk, _fitted, low, high = context.get_series(f"calibration.{mark.model}.smooth")
    return np.r_[risk, risk[::-1]], np.r_[low, high[::-1]]


_SMOOTH_TRACE = build_series_trace("line", "calibration.{model}.smooth")
TRACES = {
    "diagonal": Trace("line", lambda _, scene, __: (scene.x.data_limits, scene.x.data_limits)),
    "fit_band": Trace("band", _compute_band_outline, ends_at_frame=True),
    "fit": replace(_SMOOTH_TRACE, ends_at_frame=True),
    "intervals": Trace("line", _compute_intervals),
    "curve": build_series_trace("line", "calibration.{model}"),
    "groups": build_series_trace("points", "calibration.{model}.groups"),
    **risk_histogram.TRACES,
    # Only the figures of earlier releases have these.
    "band": Trace("band", _compute_band_outline),
    "smooth": _SMOOTH_TRACE,
    "ideal": DIAGONAL,
    "bars": Trace("line", _compute_error_bars),
}


def _get_smooth_curves(context: RenderContext) -> dict[str, list[FloatArray]]:
    """Return the smooth curve of each model whose supported risks span more than one value."""
    curves = {
        model: context.get_series(f"calibration.{model}.smooth")
        for model in context.complete_risk_models
        if context.has_series(f"calibration.{model}.smooth")
    }
    return {model: curve for model, curve in curves.items() if curve[0][0] < curve[0][-1]}


def _list_banded_models(context: RenderContext) -> list[str]:
    """Return the models whose band is drawn. A curve with a band has four columns."""
    if len(context.complete_risk_models) > MAX_DETAILED_MODELS:
        return []
    return [model for model, curve in _get_smooth_curves(context).items() if len(curve) == 4]


def _list_detailed_models(context: RenderContext) -> list[str]:
    """Return the models that get error bars and spikes: the best in colour, over all tasks."""
    overall_context = replace(context, task=None, omitted_models=frozenset())
    candidates = [m for m in overall_context.complete_risk_models if m in context.highlight.models]
    if len(candidates) > MAX_DETAILED_MODELS:
        ranked_models = [item.model for item in rank_models(overall_context)]
        candidates = sorted(candidates, key=ranked_models.index)[:MAX_DETAILED_MODELS]
    return [model for model in context.complete_risk_models if model in candidates]


def _iter_grouped_models(context: RenderContext) -> Iterator[tuple[RenderContext, str, bool]]:
    """Yield each model with groups in this figure's tasks, and whether its intervals are drawn."""
    for other in context.split_by_task() if context.settings.tasks else [context]:
        task_context = replace(other, omitted_models=frozenset())
        detailed_models = _list_detailed_models(task_context)
        for model in task_context.complete_risk_models:
            if task_context.has_series(f"calibration.{model}.groups"):
                yield task_context, model, model in detailed_models


def _omits_intervals(context: RenderContext) -> bool:
    """Return whether a group lacks its error bar because the interval spans 0 to 1."""
    return any(
        _get_defined_intervals(task_context, model).shape[1]
        < len(task_context.get_series(f"calibration.{model}.groups")[0])
        for task_context, model, has_intervals in _iter_grouped_models(context)
        if has_intervals
    )


def _describe_marks(context: RenderContext) -> Phrase:
    """Return the sentences that explain the panel's lines, points and spikes."""
    sentences = []
    details = "Confidence intervals"
    if context.plan.draws_coarse_curves:
        sentences.append("Points: groups, with confidence intervals.")
    else:
        sentences.append("Points: groups of equal size, with confidence intervals.")
        sentences.append("Curves: local regression, ending where data thins out or at the frame.")
        sentences.append("Spikes: risks within the axis, scaled by outcome.")
        details += " and spikes"
    if _omits_intervals(context):
        sentences.append("An interval that is undefined, or spans every proportion, is not drawn.")
    phrase: Phrase = [" ".join(sentences) + context.describe_repeats()]
    detailed_models = _list_detailed_models(context)
    if set(context.complete_risk_models) - {*detailed_models, *context.muted_models}:
        labels = join_phrases([context.get_label(model)] for model in detailed_models)
        phrase += [f" {details} are shown only for ", *labels, "."]
    return [*phrase, *context.describe_omitted_models()]


def _find_max_group_value(context: RenderContext) -> float:
    """Return the highest coordinate of any drawn group or interval. Tasks share it."""
    values = [0.0]
    for task_context, model, has_intervals in _iter_grouped_models(context):
        values.append(np.max(task_context.get_series(f"calibration.{model}.groups")[:2]))
        if has_intervals:
            values.append(_get_defined_intervals(task_context, model).max(initial=0))
    return float(max(values))


def _build_axes(context: RenderContext) -> tuple[Axis, Axis]:
    """Return two axes of the same values, which contain every drawn group and interval."""
    if limits := context.settings.figure.calibration_limits:
        x_axis = build_linear_axis("Predicted risk", limits[0], limits[1])
    else:
        x_axis = build_fitted_axis("Predicted risk", _find_max_group_value(context))
    y_axis = replace(x_axis, label="Observed proportion")
    if risk := context.terms.horizon_risk:
        return x_axis.with_label(["Predicted ", *risk]), y_axis.with_label(["Observed ", *risk])
    return x_axis, y_axis


def _build_model_marks(context: RenderContext) -> list[Mark]:
    """Return the models' curves, and then their groups. A model's curve may be absent."""
    smooth_curves, curves, groups = _get_smooth_curves(context), [], []
    size = 3.5 if len(context.highlighted_models) <= MAX_DETAILED_MODELS else 2.8
    for model in context.complete_risk_models:
        style, legend = context.get_line_style(model), context.fill_template(LEGEND, model)
        trace, has_curve = "fit", model in smooth_curves
        if context.plan.draws_coarse_curves:
            trace, has_curve = "curve", len(context.get_series(f"calibration.{model}")[0]) > 1
        if has_curve:
            curves.append(Mark(trace, style, model, legend))
        groups.append(Mark("groups", replace(style, size=size), model, [] if has_curve else legend))
    return [*curves, *groups]


def build_scene(context: RenderContext) -> Scene:
    """Return the calibration of each model that gave every row a risk."""
    get_style, detailed_models = context.get_line_style, _list_detailed_models(context)
    marks = [Mark("fit_band", get_style(model), model) for model in _list_banded_models(context)]
    marks.append(Mark("diagonal", BASELINE))
    if not context.plan.draws_coarse_curves:
        marks += risk_histogram.build_histogram_marks(context, detailed_models)
    for model in detailed_models:
        marks.append(Mark("intervals", LineStyle(get_style(model).color, 0.6), model))
    marks += _build_model_marks(context)
    axes = _build_axes(context)
    note = [*_describe_marks(context), *context.describe_calibration_caveat()]
    scene = Scene("calibration", context.dataset, context.build_title(), *axes, marks, note)
    if not context.plan.draws_coarse_curves:
        scene = risk_histogram.fit_histogram(context, scene)
    return PANEL.adjust_scene(scene, context)


def build_caption(context: RenderContext) -> Phrase:
    """Return the caption, with each model's calibration intercept and slope."""
    models = context.complete_risk_models
    return [
        *context.build_caption_opening("Calibration"),
        *context.describe_measure("the calibration intercept", "calibration_intercept", models),
        *context.describe_measure("the calibration slope", "calibration_slope", models),
        *context.describe_calibration_caveat(),
        " Dashed grey line: perfect calibration. ",
        "Shading: pointwise confidence band. " if _list_banded_models(context) else "",
        *_describe_marks(context),
    ]


PANEL: Panel = Panel(
    build_scene,
    TRACES,
    build_caption,
    alt="Observed proportion against predicted risk, and a diagonal",
)
