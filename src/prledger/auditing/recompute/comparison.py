"""Recompute a data set's curves and statistics, and compare them with the published ones."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from prledger.auditing.context import AuditContext, is_close
from prledger.auditing.recompute.averages import (
    NOT_RECOMPUTED,
    RecomputedValues,
    build_presence_key,
    recompute_task_averages,
    recompute_task_coverage,
)
from prledger.auditing.recompute.class_assignment import (
    recompute_overall_accuracy,
    recompute_row_thresholds,
)
from prledger.auditing.recompute.curve_file import CurveFile
from prledger.auditing.recompute.groups import (
    recompute_folds,
    recompute_model,
    recompute_other_thresholds,
    recompute_sizes,
    recompute_subgroups,
)
from prledger.auditing.recompute.inputs import ReferenceInput, ReferenceRows
from prledger.auditing.recompute.risk_histograms import RiskHistograms
from prledger.auditing.recompute.validated_values import TrainingValues
from prledger.auditing.recompute.values import (
    UNDECIDED,
    ApproximateValue,
    GroupKey,
    ReferenceValues,
)
from prledger.auditing.recompute.weighting import recompute_pooled_weights, recompute_weights
from prledger.auditing.results import Failure, Findings, attribute_errors_to
from prledger.data.centres import Centres, find_centres
from prledger.data.table import PredictionTable
from prledger.io import layout
from prledger.ledger.measures import MEASURES, StatisticKey
from prledger.ledger.metric_ranges import MetricRanges
from prledger.ledger.validation_labels import is_cross_validated


class _DatasetRecomputation:
    """The recomputation of one data set, group by group.

    `out_of_fold` replaces the data set's own predictions. It has no curve file.
    """

    def __init__(
        self, context: AuditContext, dataset: str, out_of_fold: PredictionTable | None = None
    ) -> None:
        self._context, self._dataset, self._settings = context, dataset, context.analysis_config
        self._table, self._key = (
            out_of_fold or context.load_table(dataset),
            StatisticKey("", dataset),
        )
        self._shared_thresholds = sorted(
            {entry.about.at for entry in context.ledger.numbers if entry.about.at}
        )
        self._has_threshold_tables = any(
            at and measure == "tp" for measure, at in context.ledger.measures
        )
        self._is_imputed = context.frozen_config.is_imputed(self._table.repeat_names)
        has_repeats = self._table.repeat_names != [None] and not self._is_imputed
        self._is_benchmark = has_repeats or self._table.task_names != [None]
        self._two_class_groups: list[GroupKey] = []
        self._absent_models: dict[GroupKey, frozenset[str]] = {}
        for group, table in self._table.iter_groups():
            rows = self._build_rows(table)
            self._absent_models[group] = rows.absent_models
            if rows.has_both_classes:
                self._two_class_groups.append(group)
        curve_keys = [
            (group, model)
            for group, model in product(self._two_class_groups, self._table.scores)
            if model not in self._absent_models[group]
        ]
        file_name = context.get_curves_path(dataset)
        with attribute_errors_to(file_name):
            path = context.publication.files[file_name]
            self._curves = (
                None if out_of_fold else CurveFile(file_name, path, self._table, curve_keys)
            )
        draws_out_of_fold = dataset == "training" and is_cross_validated(context.config)
        has_panel = "calibration" in context.plan.list_curve_panels(dataset)
        is_drawn = has_panel and draws_out_of_fold == (out_of_fold is not None)
        self._histograms = RiskHistograms(
            layout.get_points_path(dataset), context.curve_data[dataset] if is_drawn else {}
        )
        self._thresholds: dict[GroupKey, dict[str, float]] = {}
        self._row_thresholds = (
            recompute_row_thresholds(self._table, self._settings)
            if self._settings.assigns_classes
            else {}
        )
        self.failures: list[Failure] = []

    def _build_rows(self, table: PredictionTable) -> ReferenceRows:
        weight = recompute_weights(table, self._settings, self._dataset)
        rows = ReferenceRows(self._settings, self._dataset, table, weight, self._is_benchmark)
        return replace(rows, absent_models=table.find_absent_models())

    @property
    def _pools_thresholds(self) -> bool:
        """Whether a micro value needs every task's threshold."""
        has_tasks = self._table.task_names != [None]
        return has_tasks and "operating_point" in self._settings.metric_requirements

    @cached_property
    def _centres(self) -> Centres:
        if not self._context.conventions.has_centre_intervals:
            return frozenset()
        return find_centres(self._table, self._context.frozen_config.columns.clusters)

    def _resolve_thresholds(self, group: GroupKey, rows: ReferenceRows) -> dict[str, float]:
        """Return each model's threshold, from its decision. Another check re-derives that."""
        if not self._settings.has_thresholds:
            return dict(rows.row_thresholds)
        if not rows.has_both_classes and not self._pools_thresholds:
            return {}
        decisions = self._context.decisions
        return {
            model: decisions[model].get_group_decision(group).resolve_threshold_for_scores(scores)
            for model, scores in rows.table.scores.items()
            if model not in rows.absent_models
        }

    def _recompute_model(
        self, group: GroupKey, rows: ReferenceRows, model: str
    ) -> tuple[ReferenceValues, list[Failure]]:
        """Return one model's statistics, and the failures of its curve. One class has no curve."""
        inputs = ReferenceInput(rows, model, self._thresholds[group].get(model))
        if not rows.has_both_classes:
            return recompute_model(self._key, inputs), []
        failures = []
        if self._curves and model not in rows.absent_models:
            failures = list(self._curves.verify_curve(group, model, inputs.ranking, inputs.sign))
        if model not in rows.absent_models:
            with attribute_errors_to(layout.get_points_path(self._dataset)):
                self._histograms.add_repeat(group[0], inputs)
        if not self._is_benchmark:
            pa.default_memory_pool().release_unused()
        values = recompute_model(self._key, inputs)
        values |= recompute_other_thresholds(
            self._key, inputs, self._shared_thresholds, has_tables=self._has_threshold_tables
        )
        return values, failures

    def _recompute_group(self, group: GroupKey, rows: ReferenceRows) -> ReferenceValues:
        thresholds = self._thresholds[group] = self._resolve_thresholds(group, rows)
        values = recompute_sizes(self._key, rows, self._shared_thresholds)
        values |= recompute_subgroups(self._key, rows, thresholds, self._centres)
        values |= recompute_folds(self._key, rows, thresholds)
        recompute = partial(self._recompute_model, group, rows)
        if self._is_benchmark or self._context.threads == 1:
            results = list(map(recompute, rows.table.scores))
        else:
            with ThreadPoolExecutor(self._context.threads) as pool:
                results = list(pool.map(recompute, rows.table.scores))
        for model_values, failures in results:
            values |= model_values
            self.failures += failures
        for model in rows.table.scores:
            values[build_presence_key(self._key, model)] = int(model not in rows.absent_models)
        return values

    def _pool_thresholds(self, groups: Sequence[GroupKey], sizes: Sequence[int]) -> dict[str, Any]:
        """Return, by model, the threshold of each row's own task."""
        if not self._pools_thresholds:
            return {}
        return {
            model: np.repeat(
                [self._thresholds[group].get(model, np.nan) for group in groups], sizes
            )
            for model in self._table.scores
        }

    def _recompute_across_tasks(
        self, values_by_group: Mapping[GroupKey, ReferenceValues]
    ) -> dict[GroupKey, ReferenceValues]:
        """Return each repeat's statistics across the tasks, as a group without a task."""
        row_indices = self._table.index_groups()
        excluded_tasks = {task for task, _ in values_by_group.keys() - self._two_class_groups}
        omitted_tasks = {  # another check re-derives these
            (entry.about.term, entry.about.task)
            for entry in self._context.ledger.by_dataset.get(self._dataset, ())
            if entry.about.measure == "omitted_from_macro"
        }
        weight = recompute_pooled_weights(self._table, self._settings, self._dataset)
        all_rows = ReferenceRows(
            self._settings,
            self._dataset,
            self._table,
            weight,
            is_benchmark=True,
            is_pooled=True,
            row_thresholds=self._row_thresholds,
        )
        averages: dict[GroupKey, ReferenceValues] = {}
        for repeat in self._table.repeat_names:
            groups = [group for group in values_by_group if group[1] == repeat]
            indices = [row_indices[group] for group in groups]
            absent_models = frozenset().union(*map(self._absent_models.__getitem__, groups))
            rows = replace(all_rows.take_rows(np.concatenate(indices)), absent_models=absent_models)
            averages[None, repeat] = recompute_task_averages(
                self._key,
                rows,
                rows.row_thresholds or self._pool_thresholds(groups, list(map(len, indices))),
                {
                    group[0]: values_by_group[group]
                    for group in groups
                    if group[0] not in excluded_tasks
                },
                omitted_tasks,
            )
            if self._settings.assigns_classes:
                averages[None, repeat] |= recompute_overall_accuracy(self._key, rows)
            averages[None, repeat] |= recompute_task_coverage(
                self._key, list(self._table.scores), [values_by_group[group] for group in groups]
            )
        return averages

    def compute_values(self) -> RecomputedValues:
        """Recompute every estimate, and add the failures of the curves to `failures`."""
        row_indices = self._table.index_groups() if self._row_thresholds else {}
        values_by_group = {}
        for group, table in self._table.iter_groups():
            thresholds = {
                model: values[row_indices[group]] for model, values in self._row_thresholds.items()
            }
            rows = replace(self._build_rows(table), row_thresholds=thresholds)
            values_by_group[group] = self._recompute_group(group, rows)
        self.failures += self._histograms.iter_failures()
        if self._table.task_names != [None]:
            values_by_group |= self._recompute_across_tasks(values_by_group)
        empty_tasks = set(self._settings.tasks).difference(self._table.task_names)
        return RecomputedValues(
            values_by_group, self._dataset, empty_tasks, is_imputed=self._is_imputed
        )


def _compare_values(
    context: AuditContext, dataset: str, values: RecomputedValues | TrainingValues
) -> Findings:
    """Compare every recomputed number, whatever check the ledger claims for it."""
    for entry in context.ledger.by_dataset.get(dataset, ()):
        key = entry.about.with_fields(all_pairs=False) if entry.about.all_pairs else entry.about
        value, published = values.find_value(key), context.stats.get(entry.id)
        if value is UNDECIDED:
            continue
        if value is NOT_RECOMPUTED:
            if entry.check == "independent" and entry.about.measure in MEASURES:
                yield Failure(layout.LEDGER, entry.id, "a number that a check covers", "none does")
            continue
        is_approximate = isinstance(value, ApproximateValue)
        if is_approximate and published is None and not math.isnan(value.value):
            continue  # one solver may fail where another converges; re-deriving confirms that
        context.recomputed_ids.add(entry.id)
        if is_approximate:
            if published is not None and abs(value.value - published) <= value.tolerance:
                continue
            value = value.value
        expected = None if value is None or math.isnan(value) else float(value)
        if not is_close(expected, published):
            yield Failure(layout.STATS, entry.id, expected, published)


def _add_validated_values(
    context: AuditContext, apparent: RecomputedValues, failures: list[Failure]
) -> TrainingValues:
    """Return the training set's `apparent` values, with those of its internal validation.

    Any failures of the out-of-fold histograms are appended to `failures`.
    """
    table = context.load_out_of_fold_table()
    if table is None:
        ranges = MetricRanges(context.analysis_config)
        return TrainingValues.from_replicates(apparent, context.validation_record, ranges)
    groups = {(name, level) for name, column in table.subgroups.items() for level in column.names}
    recomputation = _DatasetRecomputation(context, "training", table)
    values = recomputation.compute_values()
    failures += recomputation.failures
    return TrainingValues.from_out_of_fold(apparent, values, groups)


def verify_recomputed(context: AuditContext, dataset: str) -> Findings:
    """Yield a failure for each curve or estimate of `dataset` that the references contradict."""
    recomputation = _DatasetRecomputation(context, dataset)
    values, failures = recomputation.compute_values(), recomputation.failures
    is_training = dataset == "training"
    all_values = _add_validated_values(context, values, failures) if is_training else values
    yield from failures
    yield from _compare_values(context, dataset, all_values)
