"""Compute the statistics of one task, by repeat and across its repeats.

A task needs nothing from any other, so tasks can be analysed in separate processes.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import numpy as np

from prledger.analysis.averages import Average
from prledger.analysis.collector import StatisticCollector
from prledger.analysis.comparisons import Comparison
from prledger.analysis.group import ContrastsByComparison, GroupAnalyser
from prledger.analysis.ranked_rows import RankedRows
from prledger.analysis.ranking import find_leader
from prledger.analysis.repeats import average_statistics
from prledger.analysis.results import GroupAnalysis
from prledger.analysis.sizes import add_repeat_counts
from prledger.data.centres import Centres
from prledger.data.table import PredictionTable
from prledger.errors import InputError
from prledger.ledger.measures import Statistic, StatisticKey
from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.curves import compute_trapezoid_area
from prledger.metrics.decision import Decision
from prledger.metrics.estimates import Estimate
from prledger.metrics.groups import describe_group
from prledger.metrics.means import MeanTerm, SharedUnits


@dataclass(frozen=True, eq=False)
class GroupInput:
    """The rows of one task in one repeat.

    Attributes
    ----------
    table, rows
        The rows, as a table and with their weights. Under `argmax`, `rows` has the thresholds.
    units
        Each row's cluster or else its subject, as numbered in the whole data set.
    decisions
        The threshold rule of each model that needs a threshold.
    """

    table: PredictionTable
    rows: RankedRows
    units: IntArray
    decisions: Mapping[str, Decision]


@dataclass(frozen=True, eq=False)
class TaskInput:
    """One task's groups, and what to compute on them.

    Attributes
    ----------
    key
        The data set and the task.
    groups
        The groups by repeat.
    imputation
        The imputation that the rows are of, if any.
    comparisons
        The metrics that reach every grouping.
    group_contrasts, pooled_contrasts
        The contrasts to compute within each group, and those to pool over the repeats.
    shared_units
        The units of all the groups, if the task has repeats and each has both classes.
    is_in_macro_mean
        The task's estimates enter the means over tasks.
    counts_repeats
        Some model lacks a task or a repeat of the data set, so each model's repeats are counted.
    headline_key
        The estimate that ranks the models, if this analysis gives its final value.
    centres
        See `GroupAnalyser`.
    """

    key: StatisticKey
    groups: Mapping[str | None, GroupInput]
    imputation: str | None
    comparisons: Sequence[Comparison]
    group_contrasts: ContrastsByComparison
    pooled_contrasts: ContrastsByComparison
    shared_units: SharedUnits | None
    is_in_macro_mean: bool
    counts_repeats: bool
    headline_key: StatisticKey | None
    centres: Centres


@dataclass(frozen=True, eq=False)
class TaskResult:
    """The analysis of one task.

    Attributes
    ----------
    statistics
        The task's statistics, in ledger order.
    groups, rows
        By repeat, the group's analysis, and its rows with their rankings and thresholds.
    macro_terms
        The task's terms of the means over tasks, by repeat and comparison.
    """

    statistics: list[Statistic] = field(default_factory=list)
    groups: dict[str | None, GroupAnalysis] = field(default_factory=dict)
    rows: dict[str | None, RankedRows] = field(default_factory=dict)
    macro_terms: dict[tuple[str | None, Comparison], MeanTerm] = field(default_factory=dict)


class _TaskAnalyser:
    """Analyses each group of a task, and passes its estimates to the means that include it."""

    def __init__(self, task: TaskInput) -> None:
        self._task, self._result = task, TaskResult()
        self._settings = next(iter(task.groups.values())).rows.settings
        self._has_repeats = list(task.groups) != [None]
        self._point_estimates: dict[tuple[str | None, Comparison], dict[str, Estimate]] = {}
        contrasts = task.pooled_contrasts
        if task.shared_units is None:  # a task with one class in some repeat has no differences
            contrasts = {
                comparison: [contrast for contrast in pooled if contrast.baseline is None]
                for comparison, pooled in contrasts.items()
            }
        self._average = Average(contrasts, list(task.groups), task.shared_units)

    def _resolve_thresholds(self, repeat: str | None) -> dict[str, FloatArray | float]:
        """Return the threshold of each model that has a decision for `repeat`."""
        task, thresholds = self._task, dict[str, FloatArray | float]()
        rows = task.groups[repeat].rows
        for model, decision in task.groups[repeat].decisions.items():
            scores = rows.scores[model]
            try:
                if rows.rankings and not np.isnan(scores).any():
                    thresholds[model] = decision.resolve_threshold(rows.rankings[model])
                else:
                    thresholds[model] = decision.resolve_threshold_for_scores(scores)
            except InputError as error:
                group_name = describe_group((task.key.task, task.imputation or repeat))
                location = ", ".join(filter(None, [f"model {model}", group_name]))
                raise InputError(f"The {task.key.dataset} set, {location}: {error}") from None
        return thresholds

    def _is_averaged(self, comparison: Comparison) -> bool:
        """Return whether the estimates of `comparison` enter a mean over repeats or tasks."""
        is_in_macro_mean = self._task.is_in_macro_mean and comparison.at is None
        return is_in_macro_mean or comparison in self._average.accumulators

    def _consume_estimates(
        self, repeat: str | None, comparison: Comparison, estimates: Mapping[str, Estimate]
    ) -> None:
        """Add one group's estimates to the means that include it, and record their values."""
        self._point_estimates[repeat, comparison] = {
            model: Estimate(estimate.value, reason=estimate.reason)
            for model, estimate in estimates.items()
        }
        if not self._is_averaged(comparison):
            return
        group = self._task.groups[repeat]
        term = MeanTerm.from_estimates(estimates.values(), group.rows.sample, group.units)
        if accumulator := self._average.accumulators.get(comparison):
            accumulator.add_term(repeat, term)
        if self._task.is_in_macro_mean and comparison.at is None:
            self._result.macro_terms[repeat, comparison] = term

    def _analyse_group(self, repeat: str | None) -> None:
        task, group = self._task, self._task.groups[repeat]
        rows = self._result.rows[repeat] = group.rows
        rows.thresholds = rows.thresholds or self._resolve_thresholds(repeat)
        consumers = {
            comparison: partial(self._consume_estimates, repeat, comparison)
            for comparison in task.group_contrasts
            if self._is_averaged(comparison) or (self._has_repeats and comparison.at is None)
        }
        collector = StatisticCollector(task.key)
        self._result.groups[repeat] = GroupAnalyser(
            collector, group.table, rows, task.group_contrasts, consumers, task.centres
        ).analyse_group()

    def _add_pooled_contrasts(self, collector: StatisticCollector) -> None:
        """Add the means over repeats. Of all pairs of models, a ranking uses the leader's alone."""
        key, pair_results = self._task.headline_key, []
        for comparison, contrast, result in self._average.iter_results(
            self._settings.intervals.level
        ):
            if key and contrast.all_pairs:
                pair_results.append((comparison, contrast, result))
            else:
                comparison.add_result(collector, contrast, result)
        if key and pair_results:
            leader = find_leader(self._settings.models, key, collector.statistics)
            for comparison, contrast, result in pair_results:
                if leader in contrast.models:
                    comparison.add_result(collector, contrast, result)

    def _add_repeats(self, collector: StatisticCollector) -> None:
        """Add the means over the repeats, and each repeat's values."""
        task, groups, models = self._task, self._result.groups, self._settings.models
        absent_models: list[Collection[str]] = [
            group.rows.absent_models for group in task.groups.values()
        ]
        repeat_statistics = [group.statistics for group in groups.values()]
        level = self._settings.intervals.level
        collector.statistics.extend(average_statistics(repeat_statistics, level, absent_models))
        if task.counts_repeats:
            add_repeat_counts(collector, models, absent_models)
        self._add_pooled_contrasts(collector)
        for repeat, model in product(groups, models):
            repeat_collector = collector.with_key(model=model, repeat=repeat)
            for comparison in task.comparisons:
                estimate = self._point_estimates[repeat, comparison][model]
                comparison.add_value(repeat_collector, estimate.value, estimate.reason)
            if ranking := groups[repeat].rankings.get(model):
                repeat_collector.add_statistic("pr_area_trapezoid", compute_trapezoid_area(ranking))

    def analyse_groups(self) -> TaskResult:
        """Analyse each group, and then collect the statistics in ledger order."""
        for repeat in self._task.groups:
            self._analyse_group(repeat)
        if self._has_repeats:
            self._add_repeats(StatisticCollector(self._task.key, self._result.statistics))
        else:
            self._result.statistics.extend(self._result.groups[None].statistics)
        return self._result


def analyse_task(task: TaskInput) -> TaskResult:
    """Compute one task's statistics: its only group's, or their means and each repeat's values."""
    return _TaskAnalyser(task).analyse_groups()
