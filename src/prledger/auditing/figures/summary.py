"""Verify that a summary panel lists the models by rank, and omits nothing that its rows have.

The read-back compares each marker and bar with the ledger, at the row that the ranking gives it.
"""

from collections.abc import Iterator

import numpy as np

from prledger.auditing.results import Failure, Findings
from prledger.figures.context import RenderContext
from prledger.figures.panels.summary_traces import (
    ESTIMATE_TRACE,
    Cell,
    collect_intervals,
    collect_repeat_values,
    count_rows,
    has_task_rows,
    list_cells,
    list_ranked_models,
)
from prledger.figures.scene import BASELINE, Mark, Scene
from prledger.ledger.phrases import NameReference
from prledger.ledger.wording import find_measure_names


def _list_shown_models(scene: Scene) -> list[object]:
    """Return the models that a reader sees, from top to bottom: as rows, or within each row."""
    if has_task_rows(scene):
        marks = [mark for mark in scene.marks if mark.trace == ESTIMATE_TRACE and mark.legend]
        return [mark.model for mark in sorted(marks, key=lambda mark: -mark.shift)]
    labels = dict(scene.y.ticks)
    return [
        label[0].key if len(label) == 1 and isinstance(label[0], NameReference) else None
        for label in (labels.get(-index, []) for index in range(len(scene.y.ticks)))
    ]


def _iter_omitted_traces(context: RenderContext, scene: Scene) -> Iterator[tuple[str, Cell]]:
    """Yield each trace and result that the ledger has for a row, but that no mark draws."""
    models = {mark.model for mark in scene.marks} - {None} if has_task_rows(scene) else {None}
    cells = [
        cell for model in models for cell in list_cells(context, scene, Mark("", BASELINE, model))
    ]
    intervals = collect_intervals(context, cells)
    values_by_trace = {
        ESTIMATE_TRACE: intervals[:, :1],
        "bars": intervals[:, 1:],
        "repeats": collect_repeat_values(context, cells),
    }
    drawn = {(mark.trace, mark.model) for mark in scene.marks}
    for trace, values in values_by_trace.items():
        for cell, is_undefined in zip(cells, np.isnan(values).all(axis=1), strict=True):
            if not is_undefined and drawn.isdisjoint({(trace, cell.model), (trace, None)}):
                yield trace, cell


def _verify_axis_label(file_name: str, context: RenderContext, scene: Scene) -> Findings:
    """Verify that the x axis names no measure but the plotted one."""
    is_macro = context.spans_tasks and scene.task is None and not has_task_rows(scene)
    measure = context.summary_metric.measure
    expected_measures = {measure, f"{measure}_macro"} if is_macro else {measure}
    named_measures = frozenset().union(*find_measure_names(scene.x.label_text))
    if named_measures and named_measures.isdisjoint(expected_measures):
        yield Failure(file_name, None, f"an axis of {measure}", f'"{scene.x.label_text}"')


def verify_summary(file_name: str, context: RenderContext, scene: Scene) -> Findings:
    """Verify the order of the models in `scene`, its axis, and that it draws all their results."""
    if not context.spans_tasks and context.is_withheld:
        return
    shown_models, ranked_models = _list_shown_models(scene), list_ranked_models(context)
    model_count = len(shown_models) if has_task_rows(scene) else count_rows(scene)
    if not scene.shares_rows and shown_models != ranked_models[:model_count]:
        expected = f"the models in the order of rank: {ranked_models[:model_count]}"
        yield Failure(file_name, scene.panel, expected, str(shown_models))
    for trace, cell in _iter_omitted_traces(context, scene):
        yield Failure(file_name, f"{trace}-{cell.model}", "it to be drawn", "nothing")
    yield from _verify_axis_label(file_name, context, scene)
