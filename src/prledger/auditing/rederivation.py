"""Derive a publication's numbers again with prledger's own code, and compare them.

Only the ids and series that the publication has are compared, so a later release may add more.
"""

import json
import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import choose_decisions, collect_declared_statistics
from prledger.auditing.context import AuditContext, compare_mappings, is_close
from prledger.auditing.results import Failure, Findings, Unchecked, attribute_errors_to
from prledger.cohort.statistics import collect_cohort_statistics
from prledger.data.table import PredictionTable
from prledger.disclosure import release
from prledger.errors import quote_value
from prledger.io import layout
from prledger.io.files import compute_sha256, read_json
from prledger.ledger.curve_data import CurveData
from prledger.ledger.measures import MEASURES, P_VALUES, Statistic, StatisticKey
from prledger.metrics.decision import Decisions
from prledger.metrics.rounding import round_scores
from prledger.plan import Plan
from prledger.publication.validated_analysis import add_internal_validation
from prledger.scripts.statistics import collect_script_statistics

EXACT_MEASURES = ("threshold", "coef")  # copied from a frozen file, so no digit may differ
CURVE_TOLERANCE = 1e-9


def _matches_statistic(statistic: Statistic, published_value: float | None) -> bool:
    if statistic.key.measure in EXACT_MEASURES:
        return statistic.value == published_value
    return is_close(statistic.value, published_value, relative=statistic.key.part in P_VALUES)


def _compare_curve_data(file_name: str, expected: CurveData, actual: CurveData) -> Findings:
    """Yield a failure for the first differing value of each series in `actual`."""
    for series, columns in actual.items():
        expected_values = np.array(expected.get(series, []), dtype=float)
        actual_values = np.array(columns, dtype=float)
        if expected_values.shape != actual_values.shape:
            shapes = f"the shape {expected_values.shape}", f"the shape {actual_values.shape}"
            yield Failure(file_name, series, *shapes)
            continue
        differs = ~np.isclose(expected_values, actual_values, CURVE_TOLERANCE, CURVE_TOLERANCE)
        if differs.any():
            first_values = str(expected_values[differs][0]), str(actual_values[differs][0])
            yield Failure(file_name, series, *first_values)


class Rederivation:
    """Re-derives the decisions, then each data set's statistics, then the declared ones.

    Call the methods in that order, and consume each result before the next call.

    Attributes
    ----------
    statistics
        Every statistic that has been re-derived so far.
    """

    def __init__(self, audit_context: AuditContext) -> None:
        self._context = audit_context
        self._decisions: Decisions = {}
        self.statistics: list[Statistic] = []

    def verify_decisions(self) -> Findings:
        """Choose each threshold again, and compare the decision files."""
        context = self._context
        validation_path = layout.get_predictions_path("validation")
        validation_table, validation_sha256 = None, None
        if "validation" in context.config.evaluated_datasets:
            validation_table = context.load_table("validation")
            validation_sha256 = context.load_file(validation_path, compute_sha256)
        with attribute_errors_to(validation_path):
            self._decisions = choose_decisions(
                context.frozen_config, validation_table, validation_sha256
            )
        for model, decision in self._decisions.items():
            file_name = layout.get_decision_path(model)
            with attribute_errors_to(file_name):
                actual = context.load_file(file_name, read_json)
                yield from compare_mappings(file_name, json.loads(decision.to_json()), actual)

    def verify_dataset(self, dataset: str) -> Findings:
        """Analyse the frozen predictions again, and compare the statistics and the curve data."""
        context = self._context
        predictions_path = layout.get_predictions_path(dataset)
        with attribute_errors_to(predictions_path):
            table = context.load_table(dataset)
            yield from self._verify_table(predictions_path, table)
            analysis = analyse_dataset(
                Plan(context.analysis_config),
                table,
                dataset,
                self._decisions,
                context.threads,
                context.conventions,
            )
            analysis = add_internal_validation(
                context, dataset, analysis, self._decisions, context.threads
            )
            curve_data = release.compute_publishable_curve_data(context.plan, analysis, dataset)
        unmarked_measures = context.conventions.unmarked_measures
        self.statistics += (
            replace(item, withheld=False) if item.key.measure in unmarked_measures else item
            for item in release.prepare_statistics(context.plan, analysis)
        )
        yield from self._compare_statistics(analysis.statistics)
        points_path = layout.get_points_path(dataset)
        with attribute_errors_to(points_path):
            yield from _compare_curve_data(points_path, curve_data, context.curve_data[dataset])

    def verify_declared(self) -> Findings:
        """Compare the settings and counts, and report each value that nothing has re-derived."""
        context = self._context
        thresholds = context.analysis_config.decision_thresholds
        declared_statistics = collect_declared_statistics(
            context.config.model_copy(update={"decision_thresholds": thresholds}),
            context.prediction_metadata,
            context.coefficients,
        )
        declared_statistics += collect_script_statistics(context.config, context.script_records)
        declared_statistics += collect_cohort_statistics(context.config, context.cohort_records)
        self.statistics += declared_statistics
        yield from self._compare_statistics(declared_statistics)
        entries = context.ledger.by_id
        derived_ids = {statistic.key.id for statistic in self.statistics}
        for entry_id in sorted(context.stats.keys() - derived_ids):
            entry = entries.get(entry_id)
            if entry and entry.about.measure not in MEASURES:
                yield Unchecked(
                    f"the measure {quote_value(entry.about.measure)}, which is unknown here",
                    "Audit again with the newest prledger.",
                )
            else:
                yield Failure(layout.STATS, entry_id, "a number that a check covers", "none does")

    def _verify_table(self, file_name: str, table: PredictionTable) -> Findings:
        """Verify the properties of the frozen predictions that the config determines."""
        config = self._context.frozen_config
        if (table.design.cluster is None) != (config.columns.cluster is None):
            yield Failure(
                file_name, "cluster", "a cluster column just when configured", "otherwise"
            )
        for model in config.fitted_models:
            scores, decimals = table.scores[model], config.models[model].rounding
            if not np.array_equal(round_scores(scores, decimals), scores):
                yield Failure(file_name, model, f"risks of {decimals} decimals", "more")

    def _is_omitted(self, key: StatisticKey) -> bool:
        """Return whether the estimate is published as undefined, and the conventions allow that."""
        return (
            key.measure in self._context.conventions.optional_measures
            and self._context.stats.get(key.with_fields(part=None).id) is None
        )

    def _compare_statistics(self, statistics: Iterable[Statistic]) -> Findings:
        """Compare each of `statistics` that `stats.csv` has."""
        published_values = self._context.stats
        for statistic in statistics:
            entry_id = statistic.key.id
            if entry_id not in published_values:
                continue
            value = published_values[entry_id]
            if value is None and self._is_omitted(statistic.key):
                continue
            if not _matches_statistic(statistic, value):
                json_value = value if value is None or math.isfinite(value) else str(value)
                yield Failure(layout.STATS, entry_id, statistic.value, json_value)
