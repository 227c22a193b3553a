"""Means over tasks and repeats, and differences between models, from recomputed estimates."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from prledger.auditing.recompute.groups import list_compared_requests, recompute_metrics
from prledger.auditing.recompute.imputations import pool_reference_values
from prledger.auditing.recompute.inputs import ReferenceInput, ReferenceRows
from prledger.auditing.recompute.values import (
    GroupKey,
    ReferenceValue,
    ReferenceValues,
    compute_mean_and_sd,
    subtract_values,
)
from prledger.ledger.measures import MEASURES, StatisticKey

NOT_RECOMPUTED = object()


def build_presence_key(key: StatisticKey, model: str | None) -> StatisticKey:
    """Return the key of a model's number of repeats, which within one repeat is 1 or 0."""
    return StatisticKey("n_repeats", key.dataset, model)


def recompute_task_coverage(
    key: StatisticKey, models: Sequence[str], tasks: Sequence[ReferenceValues]
) -> ReferenceValues:
    """Return whether each model has scores in one repeat's `tasks`, and its coverage of those."""
    values: ReferenceValues = {}
    for model in models:
        present_tasks = [task for task in tasks if task[build_presence_key(key, model)]]
        values[build_presence_key(key, model)] = int(bool(present_tasks))
        coverage_key = key.with_fields(measure="coverage", model=model)
        if present_tasks and coverage_key in present_tasks[0]:
            values[coverage_key] = np.average(
                [task[coverage_key] for task in present_tasks],
                weights=[task[key.with_fields(measure="n_test")] for task in present_tasks],
            )
    return values


def recompute_task_averages(
    key: StatisticKey,
    pooled_rows: ReferenceRows,
    thresholds: Mapping[str, Any],
    averaged_tasks: Mapping[str | None, ReferenceValues],
    omitted_tasks: Collection[tuple[str | None, str | None]],
) -> ReferenceValues:
    """Return one repeat's macro means of `averaged_tasks`, and micro values of `pooled_rows`.

    `omitted_tasks` has a metric's name and a task for each omission from a macro mean.
    """
    table, requests = pooled_rows.table, list_compared_requests(pooled_rows.settings)
    values: ReferenceValues = {
        key.with_fields(measure="n_tasks"): len(pooled_rows.settings.tasks),
        key.with_fields(measure="n_tasks_averaged"): len(averaged_tasks),
    }
    for measure, codes in (("n_test", table.subject_index), ("n_clusters", table.design.cluster)):
        if codes is not None:
            values[key.with_fields(measure=measure)] = np.count_nonzero(np.bincount(codes))
    for model in table.scores:
        model_key = key.with_fields(model=model)
        values[model_key.with_fields(measure="n_tasks_averaged")] = sum(
            task[build_presence_key(key, model)] for task in averaged_tasks.values()
        )
        inputs = ReferenceInput(pooled_rows, model, thresholds.get(model))
        values |= recompute_metrics(model_key, inputs, requests, "_micro")
        for request in requests:
            name, metric_key = request.metric_name or request.measure, request.build_key(model_key)
            task_values = [
                task_results[metric_key]
                for task, task_results in averaged_tasks.items()
                if (name, task) not in omitted_tasks
            ]
            values[key.with_fields(measure="n_tasks_averaged", term=name)] = len(task_values)
            values[request.build_key(model_key, "_macro")] = compute_mean_and_sd(task_values)[0]
    return values


def _select_repeats(key: StatisticKey, repeats: Sequence[ReferenceValues]) -> list[ReferenceValues]:
    """Return the `repeats` in which the model of `key`, if it has one, has scores."""
    presence_key = build_presence_key(key, key.model)
    if key.measure.endswith("_macro"):
        presence_key = presence_key.with_fields(measure="n_tasks_averaged")
    return [repeat for repeat in repeats if key.model is None or repeat[presence_key]]


def _summarise_values(key: StatisticKey, values: Sequence[ReferenceValue]) -> ReferenceValues:
    """Return the mean and SD of `values`, and their range if they are counts."""
    mean, sd = compute_mean_and_sd(values)
    summary = {key: mean, key.with_fields(part="sd"): sd}
    if mean is not None and MEASURES[key.measure].kind == "count":
        summary[key.with_fields(part="min")] = min(values)
        summary[key.with_fields(part="max")] = max(values)
    return summary


def _average_repeats(repeats: Sequence[ReferenceValues], *, is_imputed: bool) -> ReferenceValues:
    """Return each estimate's mean and SD. The limits of a mean are not the mean of its limits."""
    averages: ReferenceValues = {}
    for key in dict.fromkeys(key for repeat in repeats for key in repeat if key.part is None):
        values = [repeat.get(key) for repeat in _select_repeats(key, repeats)]
        if key == build_presence_key(key, key.model):
            averages[key] = len(values)
        else:
            averages |= _summarise_values(key, values)
            if is_imputed:
                if area_key := key.find_curve_area_key():
                    averages[area_key] = averages[key]
                averages[key] = pool_reference_values(key, values)
    return averages


def _compute_difference(key: StatisticKey, repeats: Sequence[ReferenceValues]) -> ReferenceValue:
    """Return the mean or SD over `repeats` of one model's estimate minus another's."""
    model_key = key.with_fields(baseline=None, part=None, task=None, repeat=None)
    baseline_key = model_key.with_fields(model=key.baseline)
    model_repeats, baseline_repeats = (
        _select_repeats(subject_key, repeats) for subject_key in (model_key, baseline_key)
    )
    model_values = [repeat.get(model_key) for repeat in model_repeats]
    baseline_values = [repeat.get(baseline_key) for repeat in baseline_repeats]
    if list(map(id, model_repeats)) == list(map(id, baseline_repeats)):
        mean, sd = compute_mean_and_sd(
            list(map(subtract_values, model_values, baseline_values, strict=True))
        )
    else:
        means = (compute_mean_and_sd(values)[0] for values in (model_values, baseline_values))
        mean, sd = subtract_values(*means), None
    return sd if key.part == "sd" else mean


class RecomputedValues:
    """Every recomputed number of one data set.

    Parameters
    ----------
    groups
        The values by task and repeat, whose keys name neither. The task None spans all tasks.
    dataset
        The data set's name.
    empty_tasks
        The config's tasks that have no rows.
    is_imputed
        The repeats are imputations.
    """

    def __init__(
        self,
        groups: Mapping[GroupKey, ReferenceValues],
        dataset: str,
        empty_tasks: Collection[str],
        *,
        is_imputed: bool = False,
    ) -> None:
        self._empty_tasks = empty_tasks
        self._groups = dict(groups)
        self._repeats_by_task: dict[str | None, list[ReferenceValues]] = defaultdict(list)
        for (task, _), values in groups.items():
            self._repeats_by_task[task].append(values)
        for task, repeats in self._repeats_by_task.items():
            if (task, None) not in groups:
                self._groups[task, None] = _average_repeats(repeats, is_imputed=is_imputed)
        repeat_count = len(self._repeats_by_task[None])
        count_key = StatisticKey("n_imputations" if is_imputed else "n_repeats", dataset)
        self._groups[None, None][count_key] = repeat_count
        size_key = StatisticKey("n_test", dataset)
        if row_counts := [values[size_key] for (task, _), values in groups.items() if task]:
            per_task_key = size_key.with_fields(measure="n_per_task")
            self._groups[None, None] |= _summarise_values(per_task_key, row_counts)

    def find_value(self, key: StatisticKey) -> ReferenceValue:
        """Return the value of `key`, or `NOT_RECOMPUTED`."""
        if key.task in self._empty_tasks:
            return 0 if key.measure in ("n_test", "n_positive") else None
        if (group := self._groups.get((key.task, key.repeat))) is None:
            return NOT_RECOMPUTED
        if key.baseline and key.part in (None, "sd") and not key.group:
            repeats = self._repeats_by_task[key.task] if key.repeat is None else [group]
            return _compute_difference(key, repeats)
        return group.get(key.with_fields(task=None, repeat=None), NOT_RECOMPUTED)
