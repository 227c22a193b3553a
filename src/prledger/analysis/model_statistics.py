"""The statistics that each model gets whatever `metrics` selects, and the sizes of the rows."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from prledger.analysis.collector import StatisticCollector
from prledger.analysis.ranked_rows import RankedRows
from prledger.config.settings import Settings
from prledger.errors import InputError
from prledger.metrics.arrays import FloatArray, rank_unscored_last
from prledger.metrics.binary_rules import find_rule_point
from prledger.metrics.calibration import count_contradicted_risks
from prledger.metrics.contrasts import Contrast, PairedEstimates
from prledger.metrics.curves import (
    compute_ap,
    compute_auroc,
    compute_interpolated_area,
    compute_trapezoid_area,
)
from prledger.metrics.estimates import Estimate, MetricInput, estimate_metric
from prledger.metrics.interval_rules import IntervalRule
from prledger.metrics.operating_point import OperatingPoint
from prledger.metrics.ranking import Ranking
from prledger.metrics.registry import (
    CALIBRATION_METRICS,
    CONFUSION_METRICS,
    METRICS,
    OPERATING_POINT_METRICS,
)
from prledger.metrics.threshold_metrics import classify_rows, estimate_mean_gain

# With more pairs of a model and a task, only the thresholds that the config lists get a 2×2 table.
MAX_DEFAULT_THRESHOLD_TABLES = 100


def add_sizes(collector: StatisticCollector, rows: RankedRows) -> None:
    """Add the numbers of rows, by class, the prevalence and the number of clusters."""
    sample = rows.sample
    row_count, positive_count = len(sample.outcome), int(np.count_nonzero(sample.outcome))
    censored_count = int(np.count_nonzero(sample.censored))
    collector.add_statistic("n_test", row_count)
    collector.add_statistic("n_positive", positive_count)
    collector.add_statistic("n_negative", row_count - positive_count - censored_count)
    if rows.settings.horizon is not None:
        collector.add_statistic("n_censored", censored_count)
    if sample.competing is not None:
        collector.add_statistic("n_competing", int(np.count_nonzero(sample.competing)))
    reason = "their follow-up ends before the horizon" if censored_count else "they have no weight"
    collector.add_statistic(
        "prevalence",
        sample.compute_fraction(sample.outcome),
        sample.compute_proportion_interval(sample.outcome, rows.settings.intervals.level),
        reason=reason,
    )
    if clusters := sample.build_clusters():
        collector.add_statistic("n_clusters", clusters.count)
    elif rows.is_centre:
        collector.add_statistic("n_clusters", 1)
        collector.add_statistic("rows_independent", 1)


def _add_estimate(
    collector: StatisticCollector,
    rows: RankedRows,
    measure: str,
    rule: IntervalRule,
    estimate: Estimate,
) -> None:
    """Add one estimate with its confidence limits."""
    paired_estimates = PairedEstimates(rule, {measure: estimate}, rows.units)
    interval = paired_estimates.compute_interval(Contrast(measure), rows.settings.intervals.level)
    collector.add_statistic(measure, estimate.value, interval, reason=estimate.reason or "")


def add_treat_all_net_benefit(collector: StatisticCollector, rows: RankedRows, at: float) -> None:
    """Add the net benefit of treating every row, at the shared threshold `at`."""
    rule, estimate = METRICS["net_benefit"].interval_rule, estimate_mean_gain(rows.sample, at)
    _add_estimate(collector.with_key(at=at), rows, "treat_all_net_benefit", rule, estimate)


def _has_ambiguous_id(model: str | None, measure: str, models: Collection[str]) -> bool:
    """Return whether `rf_balanced_accuracy`, say, could be of either `rf` or `rf_balanced`."""
    if measure == "balanced_accuracy":
        return f"{model}_balanced" in models
    return measure == "accuracy" and any(model == f"{other}_balanced" for other in models)


def _add_metrics(
    collector: StatisticCollector, rows: RankedRows, inputs: MetricInput, measures: Iterable[str]
) -> None:
    """Add those of `measures` that apply to the model, unless a comparison adds the same key."""
    key = collector.key
    compared_names = (
        ()
        if key.reference or key.at is not None
        else {metric.name for metric in rows.settings.list_compared_metrics()}
    )
    inputs_by_need = {need: replace(inputs, needs_influence=need) for need in (False, True)}
    for measure in measures:
        metric = METRICS[measure]
        if (
            measure in compared_names
            or _has_ambiguous_id(key.model, measure, rows.settings.models)
            or ("risks" in metric.requirements and not inputs.is_risk)
            or ("deployment_prevalence" in metric.requirements and not inputs.deployment_prevalence)
        ):
            continue
        rule = metric.interval_rule
        needs_influence = rule.needs_influence(is_independent=rows.sample.is_independent)
        estimate = estimate_metric(measure, inputs_by_need[needs_influence])
        _add_estimate(collector, rows, measure, rule, estimate)


def add_coverage(collector: StatisticCollector, rows: RankedRows, model: str) -> None:
    """Add the fraction of the rows that `model` scored, and its AP and AUROC on those rows."""
    is_scored = ~np.isnan(rows.scores[model])
    sample, ap, auroc = rows.sample.take_rows(is_scored), math.nan, math.nan
    if sample.has_both_classes:
        direction = rows.settings.models[model].direction
        ranking = Ranking(sample, rows.scores[model][is_scored], direction)
        ap, auroc = compute_ap(ranking), compute_auroc(ranking)
    collector.add_statistic("coverage", is_scored.mean())
    for measure, value in (("ap_covered", ap), ("auroc_covered", auroc)):
        collector.add_statistic(measure, value, reason="the scored rows do not hold both classes")


def add_curve_summaries(collector: StatisticCollector, ranking: Ranking) -> None:
    """Add the other two areas under the precision-recall curve, and the number of its points.

    A yes/no rule also gets the sensitivity and the specificity of its one operating point.
    """
    scores = ranking.sorted_scores
    collector.add_statistic("pr_area_interpolated", compute_interpolated_area(ranking))
    collector.add_statistic("pr_area_trapezoid", compute_trapezoid_area(ranking))
    collector.add_statistic("distinct_scores", 1 + np.count_nonzero(scores[1:] != scores[:-1]))
    if point := find_rule_point(ranking):
        collector.add_statistic("sensitivity_of_rule", point.recall)
        collector.add_statistic("specificity_of_rule", point.specificity)


def validate_risks(rows: RankedRows) -> None:
    """Raise InputError if a model that is declared to give risks has a score outside 0 to 1."""
    for model, scores in rows.scores.items():
        if rows.settings.models[model].is_risk and ((scores < 0).any() or (scores > 1).any()):
            raise InputError(f"{model} is declared a probability but leaves 0 to 1.")


def add_calibration(collector: StatisticCollector, rows: RankedRows, model: str) -> None:
    """Add the calibration metrics and the counts of risks at 0 or 1, if `model` gives risks."""
    if not rows.settings.models[model].is_risk:
        return
    risks = rows.scores[model]
    # A benchmark has thousands of rankings, so it gets a loess fit only if `metrics` selects ICI.
    measures = CALIBRATION_METRICS if rows.is_benchmark else (*CALIBRATION_METRICS, "ici")
    _add_metrics(collector, rows, rows.build_input(model), measures)
    collector.add_statistic("calibration_excluded", np.count_nonzero((risks == 0) | (risks == 1)))
    contradicted_count = count_contradicted_risks(rows.rankings[model])
    collector.add_statistic("calibration_contradicted", contradicted_count)


def add_operating_point(
    collector: StatisticCollector, rows: RankedRows, model: str, threshold: FloatArray | float
) -> OperatingPoint:
    """Add the statistics of `model` at `threshold`. Counts are of rows, and rates are weighted.

    A subgroup shares its data set's threshold, so the threshold is not added for it. Nor is one
    per row, which the rule `argmax` gives.
    """
    ranking, scores = rows.rankings[model], rows.scores[model]
    inputs = replace(rows.build_input(model), threshold=threshold)
    measures: Iterable[str] = OPERATING_POINT_METRICS
    if isinstance(threshold, np.ndarray):
        is_assigned = ranking.sign * scores >= ranking.sign * threshold
        ranking, threshold = Ranking(rows.sample, is_assigned.astype(np.float64), "higher"), 1.0
        measures = [measure for measure in measures if measure != "net_benefit"]
    elif np.isnan(scores).any():  # rank the unscored rows below the threshold, so none is selected
        direction = rows.settings.models[model].direction
        imputed_scores = rank_unscored_last(np.append(scores, threshold), direction)[:-1]
        ranking = Ranking(rows.sample, imputed_scores, direction)
    point = OperatingPoint.from_ranking(ranking, threshold)
    if not collector.key.group and rows.settings.has_thresholds:
        equivalent_thresholds = ranking.find_equivalent_thresholds(threshold)
        collector.add_statistic("threshold", threshold, equivalent_thresholds=equivalent_thresholds)
    for measure in ("selected", "tp", "fp", "fn", "tn"):
        collector.add_statistic(measure, getattr(point, measure))
    is_selected = ranking.oriented_scores >= ranking.sign * threshold
    if clusters := rows.sample.build_clusters(mask=is_selected):
        collector.add_statistic("selected_clusters", clusters.count)
    elif rows.is_centre:
        collector.add_statistic("selected_clusters", is_selected.any())
    _add_metrics(collector, rows, inputs, measures)
    return point


def has_shared_threshold_tables(settings: Settings) -> bool:
    """Return whether the ledger has each risk model's 2×2 table at the shared thresholds."""
    table_count = len(settings.models) * max(len(settings.tasks), 1)
    return bool(settings.decision_thresholds) or (
        settings.operating_point is not None and table_count <= MAX_DEFAULT_THRESHOLD_TABLES
    )


def add_shared_threshold_table(
    collector: StatisticCollector, rows: RankedRows, model: str, at: float
) -> None:
    """Add the four counts and the usual metrics of `model` at the shared threshold `at`."""
    collector = collector.with_key(model=model, at=at)
    inputs = replace(rows.build_input(model), threshold=at)
    counts = inputs.compute_once(classify_rows).count_rows()
    for cell in ("tp", "fp", "fn", "tn"):
        collector.add_statistic(cell, counts[cell])
    _add_metrics(collector, rows, inputs, CONFUSION_METRICS)


def add_decision(
    collector: StatisticCollector, rows: RankedRows, model: str, threshold: FloatArray | float
) -> None:
    """Add the operating point, whether it meets its requirement, and the reference threshold."""
    settings = rows.settings
    assert settings.operating_point is not None
    point = add_operating_point(collector, rows, model, threshold)
    if settings.assigns_classes:
        return
    request = settings.build_threshold_request(model)
    if request.constrained_metric:
        minimum = request.target - rows.rankings[model].rate_tolerance
        is_met = getattr(point, request.constrained_metric) >= minimum
        collector.add_statistic("requirement_met", is_met)
    reference_threshold = settings.operating_point.get_reference_threshold(model)
    if reference_threshold is not None:
        add_operating_point(collector.with_key(reference=True), rows, model, reference_threshold)
