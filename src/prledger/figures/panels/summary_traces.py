"""The traces of the summary panel, whose rows are either the ranked models or the tasks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from prledger.config.subgroup_panels import IDEAL_VALUES
from prledger.figures.context import RenderContext
from prledger.figures.model_order import rank_models
from prledger.figures.panels.forest import PREVALENCE_TRACE, list_row_keys
from prledger.figures.scene import Mark, Scene, build_segments
from prledger.figures.traces import Coordinates, Trace
from prledger.ledger.measures import get_metric_key_fields
from prledger.ledger.phrases import NameReference
from prledger.ledger.schema import Entry
from prledger.metrics.arrays import FloatArray

ESTIMATE_TRACE = "estimate"
INTERVAL_PARTS = (None, "low", "high")


@dataclass(frozen=True)
class Cell:
    """A model's result in a task, at height `y`. The task is None for the whole data set."""

    model: str
    task: str | None
    y: float = 0


def list_ranked_models(context: RenderContext) -> list[str]:
    """Return the models from best to worst over all tasks."""
    return [ranked.model for ranked in rank_models(replace(context, task=None))]


def has_task_rows(scene: Scene) -> bool:
    """Return whether the rows of `scene` are tasks, and not models."""
    parts = (part for _, label in scene.y.ticks for part in label)
    return any(isinstance(part, NameReference) and part.kind == "task" for part in parts)


def count_rows(scene: Scene) -> int:
    """Return the number of rows in `scene`, which has no ticks if it shares their labels."""
    return round(scene.y.limits[1] - scene.y.limits[0])


def find_cell_entry(context: RenderContext, cell: Cell, **key_fields: Any) -> Entry | None:
    """Return the entry of the plotted metric for `cell`. Across tasks it is the macro mean."""
    suffix = "_macro" if context.settings.tasks and cell.task is None else ""
    metric_fields = get_metric_key_fields(context.summary_metric, suffix)
    return context.find_entry(model=cell.model, task=cell.task, **metric_fields, **key_fields)


def _collect_values(
    context: RenderContext, cells: list[Cell], field: str, keys: tuple[str | None, ...]
) -> FloatArray:
    """Return a row per cell, and a column for each of the `keys` of `field`. NaN is undefined."""
    entries = (find_cell_entry(context, cell, **{field: key}) for cell in cells for key in keys)
    values = np.array([entry.value if entry else None for entry in entries], float)
    return values.reshape(len(cells), len(keys))


def collect_intervals(context: RenderContext, cells: list[Cell]) -> FloatArray:
    """Return a row per cell: its estimate, its lower limit and its upper limit."""
    return _collect_values(context, cells, "part", INTERVAL_PARTS)


def collect_repeat_values(context: RenderContext, cells: list[Cell]) -> FloatArray:
    """Return a row per cell, with its value in each repeat. A single repeat gives no column."""
    repeats = context.ledger.repeats_by_dataset.get(context.dataset, ())
    return _collect_values(context, cells, "repeat", repeats if len(repeats) > 1 else ())


def list_cells(context: RenderContext, scene: Scene, mark: Mark) -> list[Cell]:
    """Return the results that `mark` shows. A mark without a model shows those of every row."""
    if has_task_rows(scene):
        rows = zip(scene.y.ticks, list_row_keys(context, scene), strict=True)
        return [Cell(str(mark.model), task, y + mark.shift) for (y, _), (task, _) in rows]
    return [
        Cell(model, scene.task, mark.shift - index)
        for index, model in enumerate(list_ranked_models(context)[: count_rows(scene)])
        if mark.model in (None, model)
    ]


def _locate_values(values: FloatArray, cells: list[Cell]) -> Coordinates:
    """Return the coordinates of the defined `values`, which have a row per cell."""
    y = np.array([cell.y for cell in cells]).repeat(values.shape[1])
    is_defined = ~np.isnan(values.ravel())
    return values.ravel()[is_defined], y[is_defined]


def _locate_estimates(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    cells = list_cells(context, scene, mark)
    return _locate_values(_collect_values(context, cells, "part", (None,)), cells)


def _locate_repeats(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    cells = list_cells(context, scene, mark)
    return _locate_values(collect_repeat_values(context, cells), cells)


def _compute_error_bars(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    cells = list_cells(context, scene, mark)
    _, low, high = collect_intervals(context, cells).T
    y = [cell.y for cell in cells]
    return build_segments(low, y, high, y)


def _compute_prevalence_line(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    if has_task_rows(scene):
        return PREVALENCE_TRACE.compute_coordinates(context, scene, mark)
    return np.array([context.get_value("prevalence")] * 2, float), scene.y.limits


def _compute_ideal_line(context: RenderContext, scene: Scene, _: Mark) -> Coordinates:
    return [IDEAL_VALUES[context.summary_metric.measure]] * 2, scene.y.limits


TRACES = {
    "prevalence": Trace("line", _compute_prevalence_line),
    "ideal": Trace("line", _compute_ideal_line),
    "bars": Trace("line", _compute_error_bars),
    "repeats": Trace("points", _locate_repeats),
    ESTIMATE_TRACE: Trace("points", _locate_estimates),
}
