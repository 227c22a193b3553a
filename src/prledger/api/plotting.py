"""Select and compute the panel that `Evaluation.plot` draws."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
lazy import matplotlib.pyplot as plt

from prledger.analysis.curve_data.registry import SERIES_FUNCTIONS, compute_panel_series
from prledger.analysis.results import Analysis
from prledger.api.planning import describe_violation
from prledger.config.combinations import iter_violations, list_used_features
from prledger.config.subgroup_panels import CALIBRATION_PANELS, SUBGROUP_PANELS
from prledger.errors import InputError, format_examples, quote_value, suggest_nearest
from prledger.figures.context import RenderContext
from prledger.figures.highlight import HighlightSetting, choose_highlight
from prledger.figures.legend_entries import build_muted_samples
from prledger.figures.line_options import resolve_line_options
from prledger.figures.registry import PANELS
from prledger.figures.scene import Plot
from prledger.figures.user_axes import draw_on_axes, validate_overlay
from prledger.plan.items import PANEL_ALIASES

FIGURE_SIZE = (6, 4.5)  # inches
ROW_MARGIN = 1.5  # inches of a figure's height that its rows do not use


def _validate_panel(panel: object, context: RenderContext) -> str:
    """Return the name of `panel`. Raises InputError unless the data can give that panel."""
    panel = PANEL_ALIASES.get(panel, panel) if isinstance(panel, str) else panel
    if not isinstance(panel, str) or panel not in PANELS:
        hint = suggest_nearest(str(panel), PANELS) or f" The panels are {', '.join(PANELS)}."
        raise InputError(f"panel: {quote_value(panel)} is not a panel.{hint}")
    if panel in CALIBRATION_PANELS.values() and not context.risk_models:
        raise InputError(
            f"panel: {quote_value(panel)} needs predicted risks. Pass probability= to `evaluate`."
        )
    feature = "subgroups_panel" if panel in SUBGROUP_PANELS else f"{panel}_panel"
    # One task is drawn at a time, and the one data set also has the role of the validation set.
    features = list_used_features(context.settings) - {"many_tasks"} | {feature, "validation"}
    for constraint in iter_violations(features):
        if constraint.feature == feature:
            if constraint.relation == "excludes":
                remedy = "Pass only the rows of one to `evaluate`, or draw another panel."
                constraint = replace(constraint, remedy=remedy)
            raise InputError(f"panel: {describe_violation(constraint)}")
    return panel


def _validate_highlight(highlight: object, models: list[str]) -> HighlightSetting:
    """Return `highlight` as `figure.highlight` takes it. Raises InputError for any other value."""
    match highlight:
        case None:
            return None
        case str("all"):
            return "all"
        case int(count) if count > 0 and not isinstance(count, bool):
            return count
        case [*names] if names and all(str(name) in models for name in names):
            return list(map(str, names))
    raise InputError(
        f'highlight is {quote_value(highlight)}; it must be "all", a positive number of leaders, '
        f"or a list of some of the models {format_examples(models)}."
    )


def _select_task(context: RenderContext, panel: str, task: object) -> RenderContext:
    """Return the context of `task`. Raises InputError unless that task has a curve."""
    if PANELS[panel].shows_all_tasks or not context.settings.tasks:
        if task is not None:
            cause = "this panel shows every task" if context.settings.tasks else "there are none"
            raise InputError(f"task= selects one of several tasks, but {cause}. Remove it.")
        return context
    contexts = {
        task_context.task: task_context.omit_absent_models()
        for task_context in context.split_by_task()
        if any(task_context.get_value("ap", model) is not None for model in context.models)
    }
    if task is None or str(task) not in contexts:
        tasks = format_examples(contexts) or "there is none"
        raise InputError(f"Pass as task= a task with both classes: {tasks}.")
    return contexts[str(task)]


def _build_plot(analysis: Analysis, context: RenderContext, panel: str) -> Plot:
    """Return the panel with unclipped strokes, because the caller can widen the limits."""
    groups = {key: group for key, group in analysis.groups.items() if key[0] == context.task}
    analysis, draws_bands = replace(analysis, groups=groups), context.settings.intervals.bands
    series = {}
    if panel in SERIES_FUNCTIONS:
        series = dict(compute_panel_series(panel, analysis, draws_bands=draws_bands))
    if panel == "folds":  # it also shows the pooled curves
        series |= compute_panel_series("pr", analysis, draws_bands=False)
    context = replace(context, points=series)
    scene = PANELS[panel].build_scene(context)
    scene = replace(scene, marks=[*scene.marks, *build_muted_samples(context, scene)])
    y_axis = scene.y
    if panel == "decision":  # its traces end at the lower limit
        y_axis = replace(y_axis, limits=(-math.inf, y_axis.limits[1]))
    strokes = PANELS[panel].build_plot(replace(scene, y=y_axis), context, is_clipped=False).strokes
    task_label = context.task and context.ledger.get_task_label(context.task)
    return Plot(replace(scene, task=task_label), strokes)


def plot_panel(
    analysis: Analysis,
    context: RenderContext,
    panel: object,
    ax: object,
    *,
    task: object,
    legend: object,
    highlight: object,
    options: Mapping[str, Any],
) -> Axes:
    """Validate the arguments of `Evaluation.plot`, and only then draw the panel."""
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(f"ax is of type {type(ax).__name__}; it must be one matplotlib Axes.")
    if not isinstance(legend, bool):
        raise InputError(f"legend is {quote_value(legend)}; it must be True or False.")
    panel_name = _validate_panel("pr" if panel is None else panel, context)
    context = _select_task(context, panel_name, task)
    model_options = resolve_line_options(options, context.models)
    setting = _validate_highlight(highlight, list(context.settings.models))
    highlighted = choose_highlight(context, setting, [panel_name]).models | {
        model for model, properties in model_options.items() if "color" in properties
    }
    context = replace(context, highlight_override=tuple(highlighted))
    plot = _build_plot(analysis, context, panel_name)
    is_new_figure = ax is None
    if ax is None:
        row_height = plot.scene.row_height * len(plot.scene.y.ticks) * 1.5 / 72
        size = FIGURE_SIZE[0], max(FIGURE_SIZE[1], row_height + ROW_MARGIN)
        ax = plt.subplots(figsize=size, layout="constrained")[1]
    validate_overlay(ax, plot.scene)
    draw_on_axes(ax, plot, model_options, shows_legend=legend, shows_title=is_new_figure)
    return ax
