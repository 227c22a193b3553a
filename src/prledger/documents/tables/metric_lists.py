"""Which quantities the default tables show, given the plan's metrics."""

from dataclasses import replace

from prledger.documents.tables.model import TableMetric
from prledger.figures.context import RenderContext
from prledger.metrics.registry import OPERATING_POINT_METRICS
from prledger.plan import Plan

SIZES = [TableMetric("n_test"), TableMetric("n_positive"), TableMetric("prevalence")]
# Without the setting `metrics`, tables have these wherever the ledger does.
CALIBRATION_MEASURES = ("brier", "oe", "calibration_intercept", "calibration_slope")
RATE_MEASURES = ("precision", "recall", "specificity", "npv", "mcc")
COUNT_MEASURES = ("tp", "fp", "fn", "tn")
SHARED_THRESHOLD_MEASURES = ("net_benefit", "treat_all_net_benefit")


def list_selected_metrics(plan: Plan, suffix: str = "") -> list[TableMetric]:
    """Return the plan's metrics or, with a `suffix` such as "_macro", their aggregates."""
    return [TableMetric.from_plan(metric, suffix) for metric in plan.metrics]


def list_coverage_metrics(context: RenderContext) -> list[TableMetric]:
    """Return coverage if any model left a row unscored, and otherwise nothing."""
    return [TableMetric("coverage", spread="none")] if context.has_partial_coverage else []


def list_overall_metrics(context: RenderContext) -> list[TableMetric]:
    """Return the accuracy over all classes under the rule `argmax`, and otherwise nothing."""
    is_shown = context.settings.assigns_classes and context.spans_tasks
    return [TableMetric("accuracy")] if is_shown else []


def list_threshold_metrics(context: RenderContext) -> list[TableMetric]:
    """Return the threshold if a selected metric depends on one, and otherwise nothing."""
    is_needed = "operating_point" in context.settings.metric_requirements
    has_entries = ("threshold", None) in context.ledger.measures
    return [TableMetric("threshold", spread="none")] if is_needed and has_entries else []


def _list_reference_metrics(context: RenderContext) -> list[TableMetric]:
    """Return the reference threshold, its four counts and its rates, if the config has one."""
    point, plan = context.settings.operating_point, context.plan
    if point is None or point.reference is None:
        return []
    measures = ["selected", *COUNT_MEASURES, *RATE_MEASURES]
    if not plan.shows_supplementary_metrics or context.spans_tasks:
        selected = (metric.measure for metric in plan.metrics if metric.measure != "net_benefit")
        rates = [measure for measure in selected if measure in OPERATING_POINT_METRICS]
        measures = [*COUNT_MEASURES, *(dict.fromkeys(rates) or ("recall", "specificity"))]
    metrics = [TableMetric("threshold", spread="none"), *map(TableMetric, measures)]
    return [replace(metric, reference=True) for metric in metrics]


def list_operating_point_metrics(context: RenderContext) -> list[TableMetric]:
    """Return what follows the selected metrics: any threshold and counts, then the reference's."""
    metrics = list_threshold_metrics(context)
    if context.plan.shows_confusion_counts and context.settings.operating_point:
        metrics = (
            [TableMetric("threshold", spread="none")] if context.settings.has_thresholds else []
        )
        metrics += [TableMetric(measure, spread="none") for measure in COUNT_MEASURES]
    return [*metrics, *_list_reference_metrics(context)]


def _list_candidates(context: RenderContext) -> list[TableMetric]:
    """Return every quantity that a results table can show, in the order of its rows."""
    plan = context.plan

    def list_variants(*suffixes: str) -> list[TableMetric]:
        return [
            TableMetric.from_plan(metric, suffix) for metric in plan.metrics for suffix in suffixes
        ]

    covered_measures = dict.fromkeys(f"{metric.measure}_covered" for metric in plan.metrics)
    opening_metrics = list_selected_metrics(plan)
    closing_metrics = list_operating_point_metrics(context)
    if plan.shows_supplementary_metrics:
        counts = COUNT_MEASURES if plan.shows_confusion_counts else ("tp",)
        measures = ["threshold", "selected", *counts, *RATE_MEASURES, *SHARED_THRESHOLD_MEASURES]
        closing_metrics = [*map(TableMetric, measures), *_list_reference_metrics(context)]
        if plan.leads_with_calibration:  # the Brier score measures more than calibration
            brier, *calibration = map(TableMetric, CALIBRATION_MEASURES)
            opening_metrics[1:1] = [*calibration, brier]
        else:
            closing_metrics[:0] = map(TableMetric, CALIBRATION_MEASURES)
    elif context.is_training and all(m.name != "calibration_slope" for m in plan.metrics):
        closing_metrics = [TableMetric("calibration_slope"), *closing_metrics]  # shows overfitting
    if all(metric.name != "accuracy" for metric in plan.metrics):
        closing_metrics += list_overall_metrics(context)
    return [
        *SIZES,
        *opening_metrics,
        *list_variants("_macro", "_micro"),
        *map(TableMetric, ["coverage", *covered_measures]),
        *list_variants("_fold_mean", "_fold_sd"),
        *closing_metrics,
    ]


def group_result_metrics(
    context: RenderContext, *, include_unshared_net_benefit: bool = False
) -> list[list[TableMetric]]:
    """Return the quantities of a results table: the general ones, then each shared threshold's.

    Net benefit at each model's own threshold would rank the models wrongly, so it is left out
    unless the config selects it or `include_unshared_net_benefit` is set.
    """
    plan, measures = context.plan, context.ledger.measures
    selects_net_benefit = any(metric.measure == "net_benefit" for metric in plan.metrics)
    include_unshared_net_benefit |= selects_net_benefit
    general_metrics = [
        metric
        for metric in _list_candidates(context)
        if (metric.measure, None) in measures
        and (include_unshared_net_benefit or metric.measure != "net_benefit")
    ]
    shows_net_benefit = plan.shows_supplementary_metrics or selects_net_benefit
    if not (shows_net_benefit and plan.reports_net_benefit):
        return [general_metrics]
    has_counts = plan.shows_confusion_counts and plan.config.decision_thresholds
    threshold_groups = (
        [
            TableMetric(measure, at=threshold)
            for measure in (*(COUNT_MEASURES if has_counts else ()), *SHARED_THRESHOLD_MEASURES)
            if (measure, threshold) in measures
        ]
        for threshold in plan.config.shared_thresholds
    )
    return [general_metrics, *threshold_groups]
