"""Recompute the estimates of one task in one repeat, and of its subgroups and folds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from prledger.auditing.recompute.inputs import ReferenceInput, ReferenceRows
from prledger.auditing.recompute.references import REFERENCES, compute_wilson_limits
from prledger.auditing.recompute.values import ReferenceValues, compute_mean_and_sd
from prledger.auditing.recompute.weighting import recompute_weights
from prledger.config.settings import Settings
from prledger.data.centres import Centres
from prledger.data.table import FOLD
from prledger.ledger.measures import StatisticKey

CONSTRAINED_RATES = {
    "min_precision": "precision",
    "min_precision_bound": "precision",
    "min_recall": "recall",
    "min_specificity": "specificity",
}
# The metrics that the ledger has at each threshold, and those that an operating point adds.
CONFUSION_MEASURES = (
    "precision", "recall", "specificity", "npv", "mcc", "f1", "accuracy", "balanced_accuracy",
    "fpr", "positive_likelihood_ratio", "negative_likelihood_ratio",
)  # fmt: skip
OPERATING_POINT_MEASURES = (*CONFUSION_MEASURES, "net_benefit", "projected_precision")


@dataclass(frozen=True)
class MetricRequest:
    """A metric to recompute: its key in `REFERENCES`, the config's other name, its parameters."""

    measure: str
    metric_name: str | None = None
    parameters: Mapping[str, float | str] = field(default_factory=dict)

    def build_key(self, key: StatisticKey, suffix: str = "") -> StatisticKey:
        """Return `key` with this metric, or its variant with `suffix`, as the measure."""
        return key.with_fields(measure=self.measure + suffix, metric_name=self.metric_name)


def list_compared_requests(settings: Settings) -> list[MetricRequest]:
    """Return the metrics that reach every grouping, if they have a reference."""
    return [
        MetricRequest(
            metric.measure,
            None if metric.name == metric.measure else metric.name,
            metric.parameters,
        )
        for metric in settings.list_compared_metrics()
        if metric.measure in REFERENCES
    ]


def _list_supplementary_requests(inputs: ReferenceInput) -> list[MetricRequest]:
    """Return the metrics that a model's risks or threshold add to the ledger unasked."""
    is_risk = inputs.rows.settings.models[inputs.model].is_risk
    return [
        MetricRequest(measure)
        for measure, reference in REFERENCES.items()
        if (inputs.threshold is not None if reference.needs_threshold else reference.needs_risks)
        and (is_risk or not reference.needs_risks)
        and (measure in OPERATING_POINT_MEASURES or not reference.needs_threshold)
        and not (measure == "ici" and inputs.rows.is_benchmark)
    ]


def recompute_metrics(
    key: StatisticKey, inputs: ReferenceInput, requests: Sequence[MetricRequest], suffix: str = ""
) -> ReferenceValues:
    """Return one model's value of each request, with its limits where a library gives them."""
    values: ReferenceValues = {}
    for request in requests:
        reference, metric_key = REFERENCES[request.measure], request.build_key(key, suffix)
        is_defined = inputs.model not in inputs.rows.absent_models and reference.is_defined(inputs)
        values[metric_key] = (
            reference.compute_value(inputs, **request.parameters) if is_defined else None
        )
        if reference.compute_limits and inputs.rows.is_independent and not suffix:
            limits = reference.compute_limits(inputs) if is_defined else (None, None)
            values |= _label_limits(metric_key, limits)
    return values


def _label_limits(key: StatisticKey, limits: tuple[Any, Any]) -> ReferenceValues:
    return {key.with_fields(part="low"): limits[0], key.with_fields(part="high"): limits[1]}


def _label_measures(key: StatisticKey, values: Mapping[str, Any]) -> ReferenceValues:
    return {key.with_fields(measure=measure): value for measure, value in values.items()}


def recompute_sizes(
    key: StatisticKey, rows: ReferenceRows, shared_thresholds: Sequence[float] = ()
) -> ReferenceValues:
    """Return the statistics that depend on no model."""
    table, weight = rows.table, rows.weight
    positive_count, censored_count = int(table.outcome.sum()), int(rows.is_censored.sum())
    has_weight = weight is None or weight.any()
    prevalence = np.average(table.outcome, weights=weight) if has_weight else np.nan
    sizes = {
        "n_test": table.row_count,
        "n_positive": positive_count,
        "n_negative": table.row_count - positive_count - censored_count,
        "n_censored": censored_count,
        "prevalence": prevalence,
        "all_negative_accuracy": 1 - prevalence,
    }
    if table.design.competing is not None:
        sizes["n_competing"] = int(table.design.competing.sum())
    if table.design.cluster is not None:
        sizes["n_clusters"] = len(np.unique(table.design.cluster))
    values = _label_measures(key, sizes)
    if rows.is_independent:
        level = rows.settings.intervals.level
        limits = compute_wilson_limits(positive_count, table.row_count, level)
        values |= _label_limits(key.with_fields(measure="prevalence"), limits)
    for threshold in shared_thresholds if rows.has_both_classes else ():
        net_benefit = prevalence - (1 - prevalence) * threshold / (1 - threshold)
        values[key.with_fields(measure="treat_all_net_benefit", at=threshold)] = net_benefit
    return values


def _recompute_threshold_counts(key: StatisticKey, inputs: ReferenceInput) -> ReferenceValues:
    """Return the counts at the threshold, and whether the rule's requirement holds."""
    settings, cluster = inputs.rows.settings, inputs.rows.table.design.cluster
    counts: dict[str, Any] = {"selected": np.count_nonzero(inputs.is_selected)}
    if cluster is not None:
        counts["selected_clusters"] = len(np.unique(cluster[inputs.is_selected]))
    if (point := settings.operating_point) and point.rule in CONSTRAINED_RATES:
        target = settings.build_threshold_request(inputs.model).target
        tolerance = 0 if inputs.rows.weight is None else 1e-12  # sums of weights are rounded
        rate = inputs.rates[CONSTRAINED_RATES[point.rule]]
        counts["requirement_met"] = rate >= target - tolerance
    return _label_measures(key, counts | inputs.cell_counts)


def _recompute_rule_rates(inputs: ReferenceInput) -> dict[str, Any]:
    """Return the sensitivity and the specificity of a model that has two distinct scores."""
    ranking = inputs.sklearn_ranking
    is_correct = (ranking.scores == ranking.scores.max()) == ranking.outcome
    return {
        measure: np.average(is_correct, weights=ranking.weights * (ranking.outcome == label))
        for measure, label in (("sensitivity_of_rule", 1), ("specificity_of_rule", 0))
    }


def _recompute_model_summaries(key: StatisticKey, inputs: ReferenceInput) -> ReferenceValues:
    """Return one model's statistics that are not metrics of the registry."""
    rows, scores = inputs.rows, inputs.scores
    summaries: dict[str, Any] = {}
    if rows.settings.ranks_unscored and not key.group:
        is_scored = ~np.isnan(scores)
        scored_inputs = inputs
        if not is_scored.all():
            scored_inputs = ReferenceInput(rows.take_rows(np.flatnonzero(is_scored)), inputs.model)
        summaries["coverage"] = is_scored.mean()
        summaries["ap_covered"] = scored_inputs.ranking.compute_ap()
        summaries["auroc_covered"] = (
            scored_inputs.ranking.compute_auroc() if scored_inputs.rows.has_both_classes else None
        )
    if rows.has_both_classes and not key.group:
        summaries["distinct_scores"] = len(inputs.ranking.distinct_scores)
        summaries["pr_area_trapezoid"] = inputs.ranking.compute_trapezoid_area()
        if len(inputs.ranking.distinct_scores) == 2:
            summaries |= _recompute_rule_rates(inputs)
    if rows.has_both_classes and rows.settings.models[inputs.model].is_risk:
        is_contradicted = scores == 1 - rows.table.outcome
        has_weight = rows.weight is None or rows.weight > 0
        summaries["calibration_excluded"] = np.isin(scores, (0, 1)).sum()
        summaries["calibration_contradicted"] = (is_contradicted & has_weight).sum()
    return _label_measures(key, summaries)


def recompute_model(key: StatisticKey, inputs: ReferenceInput) -> ReferenceValues:
    """Return one model's statistics on a group or a subgroup level."""
    key, requests = (
        key.with_fields(model=inputs.model),
        list_compared_requests(inputs.rows.settings),
    )
    if inputs.model in inputs.rows.absent_models:
        return recompute_metrics(key, inputs, requests)
    values = _recompute_model_summaries(key, inputs)
    if inputs.rows.has_both_classes:
        requests += _list_supplementary_requests(inputs)
        if inputs.threshold is not None:
            values |= _recompute_threshold_counts(key, inputs)
    return values | recompute_metrics(key, inputs, requests)


def recompute_other_thresholds(
    key: StatisticKey,
    inputs: ReferenceInput,
    shared_thresholds: Sequence[float],
    *,
    has_tables: bool = False,
) -> ReferenceValues:
    """Return one model's statistics at the shared thresholds and at its reference threshold.

    A shared threshold has net benefit and, with `has_tables`, the 2×2 table and its metrics.
    """
    key, point = key.with_fields(model=inputs.model), inputs.rows.settings.operating_point
    values: ReferenceValues = {}
    if inputs.rows.settings.models[inputs.model].is_risk:
        measures = ["net_benefit", *(CONFUSION_MEASURES if has_tables else ())]
        for threshold in shared_thresholds:
            at_key, at_inputs = key.with_fields(at=threshold), replace(inputs, threshold=threshold)
            values |= recompute_metrics(at_key, at_inputs, list(map(MetricRequest, measures)))
            if has_tables:
                values |= _label_measures(at_key, at_inputs.cell_counts)
    if point and (reference_threshold := point.get_reference_threshold(inputs.model)) is not None:
        key, inputs = (
            key.with_fields(reference=True),
            replace(inputs, threshold=reference_threshold),
        )
        requests = _list_supplementary_requests(inputs)
        requests = [request for request in requests if REFERENCES[request.measure].needs_threshold]
        values |= _recompute_threshold_counts(key, inputs)
        values |= recompute_metrics(key, inputs, requests)
    return values


def _iter_levels(
    key: StatisticKey, rows: ReferenceRows, column: str, levels: Any
) -> Iterator[tuple[StatisticKey, ReferenceRows]]:
    """Yield the key and the rows of each level, which has its own censoring weights."""
    weight = recompute_weights(rows.table, rows.settings, rows.dataset, levels.codes)
    reweighted_rows = replace(rows, weight=weight)
    for code in np.unique(levels.codes):
        level_rows = reweighted_rows.take_rows(np.flatnonzero(levels.codes == code))
        yield key.with_fields(group=(column, levels.names[code])), level_rows


def recompute_subgroups(
    key: StatisticKey, rows: ReferenceRows, thresholds: Mapping[str, Any], centres: Centres
) -> ReferenceValues:
    """Return each subgroup level's statistics, at the whole group's `thresholds`."""
    values: ReferenceValues = {}
    for column, levels in rows.table.subgroups.items():
        for level_key, selected_rows in _iter_levels(key, rows, column, levels):
            level_rows = replace(selected_rows, is_centre=level_key.group in centres)
            values |= recompute_sizes(level_key, level_rows)
            for model in rows.table.scores:
                inputs = ReferenceInput(
                    level_rows, model, (level_rows.row_thresholds or thresholds).get(model)
                )
                values |= recompute_model(level_key, inputs)
    return values


def recompute_folds(
    key: StatisticKey, rows: ReferenceRows, thresholds: Mapping[str, float]
) -> ReferenceValues:
    """Return each fold's estimates, and their mean and SD."""
    if FOLD not in rows.table.keys:
        return {}
    requests, fold_keys = list_compared_requests(rows.settings), []
    values: ReferenceValues = {}
    for fold_key, fold_rows in _iter_levels(key, rows, FOLD, rows.table.keys[FOLD]):
        fold_keys.append(fold_key)
        values |= recompute_sizes(fold_key, fold_rows)
        for model in rows.table.scores:
            inputs = ReferenceInput(
                fold_rows, model, (fold_rows.row_thresholds or thresholds).get(model)
            )
            values |= recompute_metrics(fold_key.with_fields(model=model), inputs, requests)
    values[key.with_fields(measure="n_folds")] = len(fold_keys)
    for model, request in product(rows.table.scores, requests):
        mean, sd = compute_mean_and_sd(
            [values[request.build_key(fold_key.with_fields(model=model))] for fold_key in fold_keys]
        )
        values[request.build_key(key.with_fields(model=model), "_fold_mean")] = mean
        values[request.build_key(key.with_fields(model=model), "_fold_sd")] = sd
    return values
