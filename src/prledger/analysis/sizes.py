"""Sizes that span the tasks or repeats of a data set."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from prledger.analysis.collector import StatisticCollector
from prledger.analysis.comparisons import Comparison
from prledger.analysis.repeats import average_statistics, iter_range
from prledger.config.settings import Settings
from prledger.data.table import PredictionTable
from prledger.ledger.measures import Statistic
from prledger.metrics.arrays import IntArray
from prledger.metrics.groups import GroupKey
from prledger.metrics.reasons import NO_ROWS_REASON


def _add_rows_per_task(collector: StatisticCollector, row_counts: list[int]) -> None:
    """Add the mean of `row_counts`, and their range if they differ."""
    key = collector.key.with_fields(measure="n_per_task")
    if len(set(row_counts)) == 1:
        collector.add_statistic(key.measure, row_counts[0])
    else:
        mean = Statistic(key, sum(row_counts) / len(row_counts))
        collector.statistics.extend([mean, *iter_range(key, row_counts)])


def add_task_sizes(
    collector: StatisticCollector,
    settings: Settings,
    table: PredictionTable,
    row_indices: Mapping[GroupKey, IntArray],
) -> None:
    """Add the numbers of subjects and clusters across all tasks, and the rows of one task.

    Under `rank_last`, add each model's coverage of the rows of the tasks that it has scores for.
    """
    columns = {"n_test": table.subject_index, "n_clusters": table.design.cluster}
    repeat_statistics, absent_models = [], []
    for repeat in table.repeat_names:
        repeat_collector = StatisticCollector(collector.key)
        task_rows = [row_indices[task, repeat] for task in table.task_names]
        for measure, codes in columns.items():
            if codes is not None:
                distinct_count = np.count_nonzero(np.bincount(codes[np.concatenate(task_rows)]))
                repeat_collector.add_statistic(measure, distinct_count)
        repeat_absent_models = []
        for model in table.scores if settings.ranks_unscored else ():
            masks = (~np.isnan(table.scores[model][rows]) for rows in task_rows)
            if present_masks := [mask for mask in masks if mask.any()]:
                coverage = np.concatenate(present_masks).mean()
                repeat_collector.with_key(model=model).add_statistic("coverage", coverage)
            else:
                repeat_absent_models.append(model)
        repeat_statistics.append(repeat_collector.statistics)
        absent_models.append(repeat_absent_models)
    statistics = average_statistics(repeat_statistics, settings.intervals.level, absent_models)
    has_repeats = table.repeat_names != [None]
    collector.statistics.extend(s for s in statistics if has_repeats or not s.key.part)
    _add_rows_per_task(collector, [len(rows) for rows in row_indices.values()])


def add_empty_task(collector: StatisticCollector, comparisons: Iterable[Comparison]) -> None:
    """Add the sizes of a task that has no rows, and an undefined value of each metric."""
    for measure in ("n_test", "n_positive"):
        collector.add_statistic(measure, 0)
    collector.add_statistic("prevalence", math.nan, reason=NO_ROWS_REASON)
    for comparison in comparisons:
        for model in comparison.models:
            comparison.add_value(collector.with_key(model=model), math.nan, NO_ROWS_REASON)


def add_repeat_counts(
    collector: StatisticCollector, models: Iterable[str], absent_models: Sequence[Collection[str]]
) -> None:
    """Add the number of repeats of each of `models`, given the models that each repeat lacks."""
    for model in models:
        repeat_count = sum(model not in repeat_models for repeat_models in absent_models)
        collector.with_key(model=model).add_statistic("n_repeats", repeat_count)
