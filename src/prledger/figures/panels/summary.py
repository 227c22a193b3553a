"""The headline metric by model and task, with intervals and repeats, in the order of rank."""

import math
from dataclasses import replace

import numpy as np

from prledger.config.subgroup_panels import IDEAL_VALUES
from prledger.figures.axes import build_row_axis
from prledger.figures.context import RenderContext
from prledger.figures.panels.forest import PREVALENCE_MARK, compute_row_shift
from prledger.figures.panels.summary_text import (
    build_caption,
    build_note,
    build_task_label,
)
from prledger.figures.panels.summary_traces import (
    ESTIMATE_TRACE,
    TRACES,
    Cell,
    collect_intervals,
    collect_repeat_values,
    find_cell_entry,
    list_cells,
    list_ranked_models,
)
from prledger.figures.scene import BASELINE, GREY, Annotation, Axis, LineStyle, Mark, Scene
from prledger.figures.shared_axes import choose_grid_font_size, fit_ticks
from prledger.figures.traces import Panel
from prledger.figures.value_axis import fit_value_axis
from prledger.ledger.measures import get_metric_key_fields
from prledger.ledger.phrases import Phrase

MAX_MODELS_WITHOUT_TASKS = 100
MAX_MODELS_IN_GRID, MAX_TASKS_IN_GRID = 20, 60
MAX_MODELS_PER_TASK_ROW, MAX_TASK_ROWS = 3, 200
MAX_ROWS_IN_STRIPS = 60  # about a page; beyond it, the panels of tasks have fewer models
LABEL_COLUMN_FRACTION = 0.22  # of the figure's width
TASK_PANEL_MARGINS = 2.5  # on both sides of the axes together, in font sizes
MIN_TASK_PANEL_WIDTH = 9  # in font sizes
ROW_HEIGHT, LINE_HEIGHT, ROW_GAP = 12, 9, 4  # points; a task's row has a line per model
REPEAT_OFFSET = 3.8  # points below the bar
AXES_FRACTION = 0.7  # of a single panel's height, roughly
ESTIMATE_SIZE, REPEAT_SIZE = 4.2, 2.0  # points


def _list_tasks(context: RenderContext) -> list[str]:
    return [str(task_context.task) for task_context in context.split_by_task()]


def _fit_axis(context: RenderContext, cells: list[Cell], label: Phrase) -> Axis:
    """Return an axis that spans the results of `cells`, their repeats and any reference line."""
    measure = context.summary_metric.measure
    other_values: list[float | None] = [IDEAL_VALUES.get(measure)]
    other_values += collect_repeat_values(context, cells).ravel().tolist()
    if measure == "ap":
        tasks = {cell.task for cell in cells} - {None}
        other_values += [context.get_value("prevalence", task=task) for task in tasks]
    return fit_value_axis(label, collect_intervals(context, cells), np.array(other_values, float))


def _build_axis_label(context: RenderContext, *, is_macro: bool = False) -> Phrase:
    suffix = "_macro" if is_macro else ""
    key_fields = get_metric_key_fields(context.summary_metric, suffix)
    return context.terms.build_measure_label(key_fields["measure"])


def _build_reference_marks(context: RenderContext, *, shows_task: bool) -> list[Mark]:
    """Return a task's prevalence, which is a random model's AP, or perfect calibration."""
    measure = context.summary_metric.measure
    if measure in IDEAL_VALUES:
        return [Mark("ideal", BASELINE)]
    if measure == "ap" and shows_task:
        return [replace(PREVALENCE_MARK, pen=replace(BASELINE, width=0.7))]
    return []


def _compute_repeat_shift(context: RenderContext, row_count: int, min_row_height: float) -> float:
    """Return the offset of the repeats in rows. The rows of a single panel stretch to fill it."""
    axes_height = AXES_FRACTION * 72 * context.settings.figure.height
    return -REPEAT_OFFSET / max(min_row_height, axes_height / max(row_count, 1))


def _build_estimate_mark(context: RenderContext, model: str, shift: float = 0) -> Mark:
    style = context.get_line_style(model)
    pen = LineStyle(style.color, marker=style.marker, size=ESTIMATE_SIZE)
    return Mark(ESTIMATE_TRACE, pen, model, shift=shift)


def _build_spread_marks(
    context: RenderContext, cells: list[Cell], template: Mark, repeat_shift: float
) -> list[Mark]:
    """Return the error bars and the repeats of `cells`, where any exist, based on `template`."""
    color, marks = template.pen.color, []
    if not np.isnan(collect_intervals(context, cells)[:, 1]).all():
        marks.append(replace(template, trace="bars", pen=LineStyle(color, 1.0)))
    if not np.isnan(collect_repeat_values(context, cells)).all():
        pen = LineStyle(color, marker="o-open", size=REPEAT_SIZE)
        marks.append(Mark("repeats", pen, template.model, shift=template.shift + repeat_shift))
    return marks


def _add_values(context: RenderContext, scene: Scene) -> Scene:
    """Return `scene` with each estimate and its interval as text beside its row."""
    annotations = [
        Annotation(context.describe_with_limits(entry), "row", cell.model, cell.y)
        for mark in scene.marks
        if mark.trace == ESTIMATE_TRACE
        for cell in list_cells(context, scene, mark)
        if (entry := find_cell_entry(context, cell)) and entry.value is not None
    ]
    return replace(scene, annotations=annotations)


def _build_model_rows(
    context: RenderContext, models: list[str], task: str | None, x_axis: Axis | None = None
) -> Scene:
    """Return a row for each of `models`, in `task` or else in the whole data set.

    All rows share one mark for their bars and one for their repeats, which keeps a grid cheap.
    """
    cells = [Cell(model, task) for model in models]
    is_macro = bool(context.settings.tasks) and task is None
    is_defined = np.isfinite(collect_intervals(context, cells)[:, 0]).tolist()
    marks = _build_reference_marks(context, shows_task=task is not None)
    shift = -REPEAT_OFFSET / ROW_HEIGHT  # a strip of tasks does not stretch its rows
    if not context.spans_tasks:
        shift = _compute_repeat_shift(context, len(models), ROW_HEIGHT)
    marks += _build_spread_marks(context, cells, Mark("", LineStyle(GREY)), shift)
    marks += [
        _build_estimate_mark(context, model)
        for model, has_value in zip(models, is_defined, strict=True)
        if has_value
    ]
    return Scene(
        "summary",
        context.dataset,
        context.build_title() if task is None else build_task_label(context, task),
        x_axis or _fit_axis(context, cells, _build_axis_label(context, is_macro=is_macro)),
        build_row_axis([[context.get_label(model)] for model in models] or [["All models"]]),
        marks,
        [],
        row_height=ROW_HEIGHT,
        task=task,
    )


def _build_task_rows(context: RenderContext, models: list[str], tasks: list[str]) -> Scene:
    """Return a row for the macro mean and one for each of `tasks`, with `models` in each row."""
    marks = _build_reference_marks(context, shows_task=True)
    all_cells: list[Cell] = []
    row_height = ROW_GAP + LINE_HEIGHT * len(models)
    repeat_shift = _compute_repeat_shift(context, len(tasks) + 1, row_height)
    for index, model in enumerate(models):
        cells = [Cell(model, task) for task in (None, *tasks)]
        shift = compute_row_shift(index, len(models), 1 - ROW_GAP / row_height)
        mark = _build_estimate_mark(context, model, shift)
        marks += _build_spread_marks(context, cells, mark, repeat_shift)
        marks.append(replace(mark, legend=[context.get_label(model)]))
        all_cells += cells
    row_labels: list[Phrase] = [["Macro mean"], *(build_task_label(context, t) for t in tasks)]
    x_axis = _fit_axis(context, all_cells, _build_axis_label(context))
    return Scene(
        "summary",
        context.dataset,
        context.build_title(),
        x_axis,
        build_row_axis(row_labels),
        marks,
        [],
        row_height=row_height,
    )


def _choose_column_count(context: RenderContext, task_count: int) -> int:
    """Return the fewest task panels per strip that need no more strips than the most that fit."""
    options = context.settings.figure
    width = 72 * options.grid_width * (1 - LABEL_COLUMN_FRACTION)
    max_count = max(1, int(width / (MIN_TASK_PANEL_WIDTH * choose_grid_font_size(options))))
    return math.ceil(task_count / math.ceil(task_count / max_count))


def _build_grid(context: RenderContext, models: list[str], tasks: list[str]) -> list[Scene]:
    """Return any macro means, and then strips of a panel per task, all on one scale."""
    macro_scene = _add_values(context, _build_model_rows(context, models, None))
    scenes = [replace(macro_scene, shared=True, title=[])] if macro_scene.annotations else []
    column_count = _choose_column_count(context, len(tasks))
    strip_count = math.ceil(len(tasks) / column_count)
    models = models[: max(MAX_MODELS_PER_TASK_ROW, MAX_ROWS_IN_STRIPS // strip_count)]
    cells = [Cell(model, task) for task in tasks for model in models]
    options = context.settings.figure
    panel_width = 72 * options.grid_width * (1 - LABEL_COLUMN_FRACTION) / column_count
    x_axis = _fit_axis(context, cells, _build_axis_label(context))
    x_axis = fit_ticks(x_axis, panel_width / choose_grid_font_size(options) - TASK_PANEL_MARGINS)
    for index, task in enumerate(tasks):
        is_at_bottom = index >= len(tasks) - column_count
        axis = x_axis if is_at_bottom else replace(x_axis, label="")
        scene = _build_model_rows(context, models, task, axis)
        y_axis = replace(scene.y, ticks=[]) if index % column_count else scene.y
        scenes.append(replace(scene, shared=True, y=y_axis))
    return [replace(scenes[0], banner=macro_scene.title), *scenes[1:]]


def _add_note(context: RenderContext, scenes: list[Scene]) -> list[Scene]:
    return [*scenes[:-1], replace(scenes[-1], note=build_note(context, scenes))]


def build_scene(context: RenderContext) -> Scene:
    """Return every result on one pair of axes: a row per task, or without tasks one per model."""
    models = list_ranked_models(context)
    if context.spans_tasks:
        scene = _build_task_rows(context, models, _list_tasks(context))
    else:
        scene = _build_model_rows(context, models[:MAX_MODELS_WITHOUT_TASKS], None)
    return _add_note(context, [_add_values(context, scene)])[0]


def build_task_scenes(context: RenderContext) -> list[Scene]:
    """Return a benchmark's figure: a grid, or a row per task for one model or very many tasks."""
    models, tasks = list_ranked_models(context), _list_tasks(context)
    if len(tasks) == 1:
        scene = _build_model_rows(context, models[:MAX_MODELS_WITHOUT_TASKS], tasks[0])
        scene = replace(scene, shared=True, banner=context.build_title())
    elif len(models) > 1 and len(tasks) <= MAX_TASKS_IN_GRID:
        return _add_note(context, _build_grid(context, models[:MAX_MODELS_IN_GRID], tasks))
    else:
        scene = _build_task_rows(context, models[:MAX_MODELS_PER_TASK_ROW], tasks[:MAX_TASK_ROWS])
    return _add_note(context, [_add_values(context, scene)])


PANEL: Panel = Panel(
    build_scene,
    TRACES,
    build_caption,
    alt="A dot plot of each model's main result, in the order of rank",
    build_task_scenes=build_task_scenes,
)
