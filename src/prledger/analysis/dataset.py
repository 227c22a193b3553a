"""Compute every statistic of one data set, by task and repeat and across them.

A plain data set is one task with one repeat. Each task is analysed by itself, and passes its
estimates to the means over tasks.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from prledger.analysis.averages import Average
from prledger.analysis.class_assignment import compute_argmax_thresholds
from prledger.analysis.collector import StatisticCollector
from prledger.analysis.comparisons import Comparison, list_comparisons, split_contrasts
from prledger.analysis.cross_validation import widen_pooled_intervals
from prledger.analysis.imputations import iter_imputations, pool_analyses
from prledger.analysis.limits import clip_limits
from prledger.analysis.pooled_tasks import pool_tasks
from prledger.analysis.ranked_rows import ModelComparer, RankedRows
from prledger.analysis.ranking import add_ranking
from prledger.analysis.results import Analysis
from prledger.analysis.sizes import add_empty_task, add_repeat_counts, add_task_sizes
from prledger.analysis.sparse_tasks import find_omitted_tasks, list_undefined_models
from prledger.analysis.task import GroupInput, TaskInput, TaskResult, analyse_task
from prledger.analysis.weights import build_sample, pool_samples
from prledger.data.centres import Centres, find_centres
from prledger.data.table import PredictionTable
from prledger.errors import InputError, quote_value
from prledger.ledger.measures import StatisticKey
from prledger.ledger.ranking import build_headline_key
from prledger.metrics.arrays import IntArray
from prledger.metrics.decision import Decisions, get_decision
from prledger.metrics.groups import GroupKey
from prledger.metrics.means import MeanAccumulator, MeanTerm, SharedUnits
from prledger.metrics.reasons import NO_SCORES_REASON
from prledger.metrics.registry import PlannedMetric
from prledger.metrics.sample import Sample
from prledger.migrations.conventions import CURRENT_CONVENTIONS, PublicationConventions
from prledger.plan import Plan
from prledger.processes import MIN_PARALLEL_ITEMS, map_in_processes


def _estimate_term(
    comparer: ModelComparer, comparison: Comparison, sample: Sample, units: IntArray
) -> MeanTerm:
    """Estimate `comparison` on rows that have these `units`, as one term of a mean."""
    estimates = comparer.estimate_models(comparison, needs_influence=True, needs_rows=True)
    return MeanTerm.from_estimates(estimates.values(), sample, units)


class _DatasetAnalyser:
    """Analyses a complete data set, or one `imputation` of an imputed one."""

    def __init__(
        self,
        plan: Plan,
        table: PredictionTable,
        dataset: str,
        decisions: Decisions,
        thread_count: int,
        conventions: PublicationConventions,
        imputation: str | None,
    ) -> None:
        self._conventions, self._imputation = conventions, imputation
        self._settings, self._table, self._dataset = plan.config, table, dataset
        self._decisions, self._thread_count = decisions, thread_count
        self._tasks, self._repeats = table.task_names, table.repeat_names
        self._row_indices = table.index_groups()
        self._validate_groups()
        cluster = table.design.cluster
        self._units = table.subject_index if cluster is None else cluster
        self._tables = dict(table.iter_groups())
        self._samples = {
            key: build_sample(group, plan.config, dataset) for key, group in self._tables.items()
        }
        self._absent_models = {
            key: group.find_absent_models() for key, group in self._tables.items()
        }
        self._centres: Centres = frozenset()
        if conventions.has_centre_intervals:
            self._centres = find_centres(table, plan.config.columns.clusters)
        self._ranking_metric = plan.headline_metric if dataset == plan.ranked_dataset else None
        self._comparisons = list_comparisons(plan.config, self._ranking_metric)
        self._argmax_thresholds = (
            compute_argmax_thresholds(table, plan.config, dataset)
            if plan.config.assigns_classes
            else {}
        )
        self._averaged_tasks = [
            task
            for task in self._tasks
            if all(self._samples[task, repeat].has_both_classes for repeat in self._repeats)
        ]
        self._group_contrasts, self._pooled_contrasts = split_contrasts(
            plan.config, self._comparisons, self._tasks, has_repeats=self._has_repeats
        )
        self._results: dict[str | None, TaskResult] = {}

    @property
    def _has_tasks(self) -> bool:
        return self._tasks != [None]

    @property
    def _has_repeats(self) -> bool:
        return self._repeats != [None]

    @property
    def _counts_repeats(self) -> bool:
        """Whether models can differ in their numbers of repeats."""
        return self._has_repeats and any(self._absent_models.values())

    @property
    def _pools_thresholds(self) -> bool:
        """Whether a micro value needs every task's threshold."""
        return self._has_tasks and "operating_point" in self._settings.metric_requirements

    def _validate_groups(self) -> None:
        for task, repeat in product(self._tasks, self._repeats):
            if (task, repeat) not in self._row_indices:
                raise InputError(
                    f"The task {quote_value(task)} has no rows in the repeat "
                    f"{quote_value(repeat)}.\nSupply them, or leave out that task or that repeat."
                )

    def _concatenate_rows(
        self, tasks: Sequence[str | None], repeats: Sequence[str | None]
    ) -> IntArray:
        return np.concatenate([self._row_indices[key] for key in product(tasks, repeats)])

    def _build_units(self, tasks: Sequence[str | None]) -> SharedUnits:
        table, rows = self._table, self._concatenate_rows(tasks, self._repeats)
        are_clusters = table.design.cluster is not None
        return SharedUnits(self._units[rows], table.outcome[rows], are_clusters=are_clusters)

    def _build_overall_average(
        self, tasks: Sequence[str | None], terms_per_repeat: int, comparisons: Sequence[Comparison]
    ) -> Average:
        """Return a macro or micro mean over the rows of `tasks`, with every contrast."""
        contrasts = {
            comparison: comparison.list_contrasts(self._settings, is_paired=True)
            for comparison in comparisons
        }
        units = self._build_units(tasks) if tasks else None
        imputes_variance = self._conventions.handles_sparse_tasks
        return Average(
            contrasts, self._repeats, units, terms_per_repeat, imputes_variance=imputes_variance
        )

    def _build_group_input(self, key: GroupKey, thread_count: int) -> GroupInput:
        """Return one group. One of a single class needs thresholds only for a micro value."""
        table, sample = self._tables[key], self._samples[key]
        rows = RankedRows(
            self._settings,
            sample,
            table.scores,
            thread_count,
            self._argmax_thresholds.get(key, {}),
            dict.fromkeys(self._absent_models[key], NO_SCORES_REASON),
            is_benchmark=self._has_tasks or self._has_repeats,
            min_bootstrap_clusters=self._conventions.min_bootstrap_clusters,
        )
        decisions = {}
        has_decisions = self._decisions and not self._argmax_thresholds
        if has_decisions and (sample.has_both_classes or self._pools_thresholds):
            decision_key = key[0], self._imputation or key[1]
            decisions = {
                model: get_decision(self._decisions, model, decision_key)
                for model in rows.present_models
            }
        units = self._units[self._row_indices[key]] if rows.is_benchmark else self._units
        return GroupInput(table, rows, units, decisions)

    def _build_task_input(self, task: str | None, thread_count: int) -> TaskInput:
        is_averaged, headline_key = task in self._averaged_tasks, None
        if self._ranking_metric and self._dataset != "training":  # which has validated values
            headline_key = build_headline_key(
                self._ranking_metric, self._dataset, task, has_tasks=self._has_tasks
            )
        return TaskInput(
            key=StatisticKey("", self._dataset, task=task),
            groups={
                repeat: self._build_group_input((task, repeat), thread_count)
                for repeat in self._repeats
            },
            imputation=self._imputation,
            comparisons=self._comparisons,
            group_contrasts=self._group_contrasts,
            pooled_contrasts=self._pooled_contrasts,
            shared_units=self._build_units([task]) if is_averaged and self._has_repeats else None,
            is_in_macro_mean=is_averaged and self._has_tasks,
            counts_repeats=self._counts_repeats,
            headline_key=headline_key,
            centres=self._centres,
        )

    def _omit_tasks(
        self, collector: StatisticCollector, comparison: Comparison, omitted_tasks: set[str | None]
    ) -> MeanAccumulator:
        """Record that a macro mean omits tasks, and return it accumulated without them."""
        tasks = [task for task in self._averaged_tasks if task not in omitted_tasks]
        accumulator = MeanAccumulator(self._build_units(tasks), comparison.models, len(tasks))
        for repeat, task in product(self._repeats, tasks):
            rows = self._results[task].rows[repeat]
            units = self._units[self._row_indices[task, repeat]]
            term = _estimate_term(ModelComparer(rows), comparison, rows.sample, units)
            accumulator.add_term(repeat, term)
        metric_collector = collector.with_key(term=comparison.metric.name)
        metric_collector.add_statistic("n_tasks_averaged", len(tasks))
        for task in filter(omitted_tasks.__contains__, self._tasks):
            metric_collector.with_key(task=task).add_statistic("omitted_from_macro", 1)
        return accumulator

    def _analyse_tasks(self, collector: StatisticCollector, process_count: int) -> Average:
        """Analyse each task, and return the macro means. `collector` gets their omitted tasks."""
        tasks = self._averaged_tasks if self._has_tasks else []
        average = self._build_overall_average(tasks, len(tasks), self._comparisons)
        undefined_models = defaultdict[Comparison, list[tuple[str | None, int]]](list)
        if len(self._tasks) < MIN_PARALLEL_ITEMS:  # a running pool would take even a single task
            process_count = 1
        thread_count = self._thread_count if process_count == 1 else 1
        inputs = [self._build_task_input(task, thread_count) for task in self._tasks]
        results = map_in_processes(analyse_task, inputs, process_count)
        for task, result in zip(self._tasks, results, strict=True):
            self._results[task] = result
            for (repeat, comparison), term in result.macro_terms.items():
                average.accumulators[comparison].add_term(repeat, term)
                undefined_models[comparison] += product([task], list_undefined_models(term))
            result.macro_terms.clear()  # together they are as large as the table, per metric
        for comparison in self._comparisons if self._conventions.handles_sparse_tasks else ():
            if omitted_tasks := find_omitted_tasks(undefined_models[comparison], len(tasks)):
                accumulator = self._omit_tasks(collector, comparison, omitted_tasks)
                average.accumulators[comparison] = accumulator
        return average

    def _compute_pooled_averages(self) -> dict[str, Average]:
        """Return the means over repeats on all tasks' rows pooled, by the suffix of their ids.

        Under `argmax` each subject has one positive row, so the pooled recall is overall accuracy.
        """
        groups = [(self._row_indices[key], sample) for key, sample in self._samples.items()]
        sample = pool_samples(self._table, groups)
        averages = {"_micro": self._build_overall_average(self._tasks, 1, self._comparisons)}
        if self._settings.assigns_classes:
            accuracy = Comparison(
                PlannedMetric("accuracy", "accuracy"), tuple(self._settings.models)
            )
            averages[""] = self._build_overall_average(self._tasks, 1, [accuracy])
        for repeat in self._repeats:
            indices = self._concatenate_rows(self._tasks, [repeat])
            rows = pool_tasks(
                [self._results[task].rows[repeat] for task in self._tasks],
                sample.take_rows(indices),
                {model: values[indices] for model, values in self._table.scores.items()},
                self._thread_count,
                pools_thresholds=self._pools_thresholds,
            )
            comparer, units = ModelComparer(rows), self._units[indices]
            for comparison, accumulator in averages["_micro"].accumulators.items():
                term = _estimate_term(comparer, comparison, rows.sample, units)
                accumulator.add_term(repeat, term)
            if self._settings.assigns_classes:
                recall = replace(accuracy, metric=PlannedMetric("recall", "recall"))
                term = _estimate_term(comparer, recall, rows.sample, units)
                averages[""].accumulators[accuracy].add_term(repeat, term)
        return averages

    def _add_sizes(self, collector: StatisticCollector, empty_task_count: int) -> None:
        """Add the sizes that span the tasks and the repeats."""
        if self._has_tasks:
            add_task_sizes(collector, self._settings, self._table, self._row_indices)
            collector.add_statistic("n_tasks", len(self._tasks) + empty_task_count)
            collector.add_statistic("n_tasks_averaged", len(self._averaged_tasks))
        if self._has_tasks and self._counts_repeats:
            absent_models = [
                frozenset.intersection(*(self._absent_models[task, repeat] for task in self._tasks))
                for repeat in self._repeats
            ]
            add_repeat_counts(collector, self._settings.models, absent_models)
        if self._has_repeats:
            collector.add_statistic("n_repeats", len(self._repeats))

    def analyse_groups(self, process_count: int) -> Analysis:
        """Analyse the tasks in `process_count` processes, and order the statistics as a ledger."""
        collector = StatisticCollector(StatisticKey("", self._dataset))
        empty_tasks = [task for task in self._settings.tasks if task not in self._tasks]
        self._add_sizes(collector, len(empty_tasks))
        macro_average = self._analyse_tasks(collector, process_count)
        if self._has_tasks:
            averages = {"_macro": macro_average, **self._compute_pooled_averages()}
            level = self._settings.intervals.level
            for suffix, average in averages.items():
                average.add_repeat_values(collector, suffix)
                for comparison, contrast, result in average.iter_results(level):
                    comparison.add_result(collector, contrast, result, suffix)
        for task in self._tasks:
            collector.statistics.extend(self._results[task].statistics)
        for task in empty_tasks:
            add_empty_task(collector.with_key(task=task), self._comparisons)
        groups = {key: self._results[key[0]].groups[key[1]] for key in self._tables}
        return Analysis(self._settings, self._table, collector.statistics, groups)


def analyse_dataset(
    plan: Plan,
    table: PredictionTable,
    dataset: str,
    decisions: Decisions,
    thread_count: int = 1,
    conventions: PublicationConventions = CURRENT_CONVENTIONS,
    *,
    process_count: int = 1,
) -> Analysis:
    """Compute every statistic of one data set.

    Parameters
    ----------
    plan
        The plan of the run.
    table
        The predictions.
    dataset
        The data set's name in the config.
    decisions
        Each model's threshold rule. Empty if there is no operating point.
    thread_count
        The number of threads. It never changes a result.
    conventions
        The definitions to use. An audit passes those of the release that it checks.
    process_count
        The number of processes that share the tasks. It never changes a result.

    Raises
    ------
    InputError
        If a task lacks a repeat, the design weights are undefined, a threshold cannot be applied,
        or a declared risk is outside 0 to 1.
    """

    def analyse_rows(rows: PredictionTable, imputation: str | None = None) -> Analysis:
        return _DatasetAnalyser(
            plan, rows, dataset, decisions, thread_count, conventions, imputation
        ).analyse_groups(process_count)

    if plan.config.is_imputed(table.repeat_names):
        analyses = {name: analyse_rows(rows, name) for name, rows in iter_imputations(table)}
        analysis = pool_analyses(table, analyses)
    else:
        analysis = analyse_rows(table)
    statistics = widen_pooled_intervals(analysis.statistics, table, dataset, plan.config.intervals)
    if conventions.clips_limits:
        statistics = clip_limits(statistics, plan.config)
    if dataset != "training":  # which is ranked once it has validated values
        statistics = add_ranking(plan, dataset, statistics)
    return replace(analysis, statistics=statistics)
