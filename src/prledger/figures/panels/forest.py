"""The rows, marks, traces and axes that the forest plots share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from prledger.config.subgroup_panels import (
    HEADLINE_PANEL,
    IDEAL_VALUES,
    select_discrimination_panels,
)
from prledger.figures.axes import build_row_axis
from prledger.figures.context import RenderContext
from prledger.figures.model_order import rank_models
from prledger.figures.scene import (
    DASHES,
    GREY,
    Annotation,
    Axis,
    LineStyle,
    Mark,
    Scene,
    build_segments,
)
from prledger.figures.traces import HEADLINE_TRACE, Coordinates, Trace
from prledger.figures.value_axis import fit_value_axis
from prledger.ledger.measures import PlannedMetric, get_metric_key_fields
from prledger.ledger.phrases import NameReference, Phrase, build_value_phrase, join_phrases
from prledger.metrics.arrays import FloatArray

PREVALENCE_MARK = Mark("prevalence", LineStyle(GREY, 1.2))
LINE_HEIGHT, ROW_GAP = 8, 1  # a model's line within a row in points, and the gap in lines
MAX_OVERALL_LINES = 3
MARKER_SIZE, MUTED_MARKER_SIZE = 4.2, 3.2  # points


def list_row_keys(context: RenderContext, scene: Scene) -> list[tuple[Any, Any]]:
    """Return the task and the level that each row's tick names. None stands for all rows.

    A scene without row labels has the subgroup levels, in the ledger's order.
    """
    if scene.shares_rows:
        return [(None, group) for group in context.list_groups()]
    names_by_row = (
        {name.kind: name.key for name in label if isinstance(name, NameReference)}
        for _, label in scene.y.ticks
    )
    return [(names.get("task"), names.get("level")) for names in names_by_row]


def _get_row_values(
    context: RenderContext, scene: Scene, measure: str, mark: Mark, **key_fields: str | None
) -> FloatArray:
    """Return `measure` for the task or level of each row."""
    values = [
        context.get_value(measure, mark.model, task=task, group=group, **key_fields)
        for task, group in list_row_keys(context, scene)
    ]
    return np.array(values, float)


def _get_row_positions(scene: Scene, mark: Mark) -> FloatArray:
    return np.array([position + mark.shift for position, _ in scene.y.ticks])


def _compute_prevalence_lines(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    x, y = _get_row_values(context, scene, "prevalence", mark), _get_row_positions(scene, mark)
    return build_segments(x, y - 0.42, x, y + 0.42)


def _locate_values(values: FloatArray, scene: Scene, mark: Mark) -> Coordinates:
    """Return the coordinates of those of the rows' `values` that are defined."""
    is_defined = ~np.isnan(values)
    return values[is_defined], _get_row_positions(scene, mark)[is_defined]


def build_estimate_traces(name: str) -> dict[str, Trace]:
    """Return the traces of each row's estimate, of its interval, and of the line for all rows.

    `name` is a measure, or `HEADLINE_TRACE` for the plan's headline metric.
    """

    def get_key_fields(context: RenderContext) -> dict[str, Any]:
        is_headline = name == HEADLINE_TRACE
        metric = context.plan.headline_metric if is_headline else PlannedMetric(name, name)
        return get_metric_key_fields(metric)

    def get_values(
        context: RenderContext, scene: Scene, mark: Mark, part: str | None = None
    ) -> FloatArray:
        return _get_row_values(context, scene, mark=mark, part=part, **get_key_fields(context))

    def compute_overall_line(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
        value = context.get_value(model=mark.model, **get_key_fields(context))
        return np.array([value, value], float), scene.y.limits

    def compute_error_bars(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
        low, high = (get_values(context, scene, mark, part) for part in ("low", "high"))
        y = _get_row_positions(scene, mark)
        return build_segments(low, y, high, y)

    def locate_estimates(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
        return _locate_values(get_values(context, scene, mark), scene, mark)

    return {
        "overall": Trace("line", compute_overall_line),
        "bars": Trace("line", compute_error_bars),
        name: Trace("points", locate_estimates),
    }


PREVALENCE_TRACE = Trace("line", _compute_prevalence_lines)
AP_TRACES: dict[str, Trace] = {"prevalence": PREVALENCE_TRACE, **build_estimate_traces("ap")}
HEADLINE_TRACES: dict[str, Trace] = {
    HEADLINE_TRACE: build_estimate_traces(HEADLINE_TRACE)[HEADLINE_TRACE]
}


def compute_row_shift(model_index: int, model_count: int, spread: float) -> float:
    """Return a model's offset in a row, such that all models span `spread` rows, first on top."""
    return spread * (0.5 - (model_index + 0.5) / model_count)


def build_count_label(context: RenderContext, group: tuple[str, str] | None = None) -> Phrase:
    """Return the numbers of positives and of rows, in brackets after a space."""
    positive_count, row_count = (
        build_value_phrase(context.ledger, context.get_entry(measure, group=group))
        for measure in ("n_positive", "n_test")
    )
    return [" (", *positive_count, " of ", *row_count, ")"]


def _build_row_label(context: RenderContext, group: tuple[str, str] | None) -> Phrase:
    """Return a level's name, with its numbers of positives and of rows."""
    level = NameReference.from_ledger(context.ledger, "level", group) if group else "All"
    label: Phrase = [level, *build_count_label(context, group)]
    is_withheld = context.get_value("n_test", group=group) is None
    if not is_withheld and context.get_value("ap", context.models[0], group=group) is None:
        label.append(", not estimable")
    return label


def collect_values(
    context: RenderContext, metric: PlannedMetric, models: Sequence[str], part: str | None = None
) -> FloatArray:
    """Return a `part` of `metric` for each of `models` in each row. NaN marks an undefined one."""
    key_fields = get_metric_key_fields(metric)
    values = [
        context.get_value(model=model, group=group, part=part, **key_fields)
        for group in context.list_groups()
        for model in models
    ]
    return np.array(values, float)


def _list_lines(context: RenderContext, models: Sequence[str]) -> list[list[str]]:
    """Return those of `models` on each line of a row. Those in grey share the last line."""
    lines = [[model] for model in context.highlighted_models if model in models]
    muted_models = [model for model in context.muted_models if model in models]
    return [*lines, muted_models] if muted_models else lines


def _build_estimate_marks(
    context: RenderContext, metric: PlannedMetric, models: Sequence[str], trace: str
) -> list[Mark]:
    """Return the markers of each of `models`, after its error bars unless it is in grey."""
    marks, lines = [], _list_lines(context, models)
    for index, line in enumerate(lines):
        shift = compute_row_shift(index, len(lines), len(lines) / (len(lines) + ROW_GAP))
        for model in line:
            size = MUTED_MARKER_SIZE if model in context.muted_models else MARKER_SIZE
            style = replace(context.get_line_style(model), width=1.0, dashes=(), size=size)
            has_interval = not np.isnan(collect_values(context, metric, [model], "low")).all()
            if has_interval and model in context.highlighted_models:
                marks.append(Mark("bars", style, model, shift=shift))
            marks.append(Mark(trace, style, model, [context.get_label(model)], shift=shift))
    return marks


def _build_overall_marks(
    context: RenderContext, metric: PlannedMetric, models: Sequence[str]
) -> list[Mark]:
    """Return a line at each model's estimate for all rows or, of many models, at the leader's."""
    key_fields = get_metric_key_fields(metric)
    candidates = [
        ranked.model
        for ranked in rank_models(context)
        if ranked.model in models
        and ranked.model in context.highlighted_models
        and context.get_value(model=ranked.model, **key_fields) is not None
    ]
    return [
        Mark(
            "overall", LineStyle(context.get_line_style(model).color, 0.7, DASHES["dotted"]), model
        )
        for model in (candidates if len(candidates) <= MAX_OVERALL_LINES else candidates[:1])
    ]


def _build_values(
    context: RenderContext, metric: PlannedMetric, marks: list[Mark]
) -> list[Annotation]:
    """Return each highlighted model's estimates and intervals, as text beside its markers."""
    key_fields = get_metric_key_fields(metric)
    return [
        Annotation(context.describe_with_limits(entry), "row", mark.model, mark.shift - index)
        for index, group in enumerate(context.list_groups())
        for mark in marks
        if mark.legend
        and mark.model in context.highlighted_models
        and (entry := context.find_entry(model=mark.model, group=group, **key_fields))
        and entry.value is not None
    ]


def _fit_axis(context: RenderContext, metric: PlannedMetric, label: Phrase) -> Axis:
    """Return an axis that spans the estimates, the error bars and the reference lines."""
    intervals = np.column_stack(
        [
            collect_values(context, metric, context.highlighted_models, part)
            for part in (None, "low", "high")
        ]
    )
    values = [*collect_values(context, metric, context.models), IDEAL_VALUES.get(metric.measure)]
    if metric.measure == "ap":
        values += [context.get_value("prevalence", group=group) for group in context.list_groups()]
    return fit_value_axis(label, intervals, np.array(values, float))


def describe_models_without_values(context: RenderContext, shown_models: Sequence[str]) -> Phrase:
    """Name the models other than `shown_models`."""
    labels: list[Phrase] = [
        [context.get_label(model)] for model in context.models if model not in shown_models
    ]
    return [" Not shown, for lack of a value: ", *join_phrases(labels), "."] if labels else []


def _build_note(context: RenderContext, overall_count: int) -> str:
    """Return the note that applies to all the forest plots of a figure."""
    lines = _list_lines(context, context.models)
    owner = "the" if len(context.models) == 1 else "its"
    colour = "" if len(context.models) == 1 else " in a model's colour"
    conditions = {
        f"In brackets: {context.terms.positives} of all {context.terms.rows}.": True,
        "Bars: confidence intervals.": True,
        f"Dotted line{colour}: {owner} estimate for all {context.terms.rows}.": overall_count > 0,
        "Models run down each row in the legend's order.": len(lines) > 1,
        "Those in grey share the last line, without intervals.": bool(context.muted_models),
    }
    return " ".join(sentence for sentence, is_true in conditions.items() if is_true)


def build_forest_scene(
    context: RenderContext, panel: str, metric: PlannedMetric, models: Sequence[str], label: Phrase
) -> Scene:
    """Return a forest plot of `metric` for `models`, with a row for all rows and for each level.

    `label` is that of the x axis. Only the figure's first panel has the note that applies to all.
    """
    trace = HEADLINE_TRACE if panel == HEADLINE_PANEL else metric.measure
    marks = _build_estimate_marks(context, metric, models, trace)
    has_ideal = metric.measure in IDEAL_VALUES
    overall_marks = [] if has_ideal else _build_overall_marks(context, metric, models)
    is_first = panel == select_discrimination_panels(context.plan.metrics)[0]
    return Scene(
        panel,
        context.dataset,
        context.build_title(),
        _fit_axis(context, metric, label),
        build_row_axis([_build_row_label(context, group) for group in context.list_groups()]),
        [*overall_marks, *marks],
        [_build_note(context, len(overall_marks))] if is_first else [],
        row_height=LINE_HEIGHT * (len(_list_lines(context, context.models)) + ROW_GAP),
        annotations=_build_values(context, metric, marks),
    )
