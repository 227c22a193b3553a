"""A data set's results: the table for a paper, and its forms for programs and terminals."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from prledger.documents.pages import Row
from prledger.documents.tables.axes import build_label, list_comparisons
from prledger.documents.tables.breakdowns import build_centre_tables
from prledger.documents.tables.filling import SIZE_MEASURES, fill_table
from prledger.documents.tables.metric_lists import (
    COUNT_MEASURES,
    group_result_metrics,
    list_coverage_metrics,
    list_operating_point_metrics,
    list_overall_metrics,
    list_selected_metrics,
    list_threshold_metrics,
)
from prledger.documents.tables.model import RowField, TableMetric, TableSpec
from prledger.documents.tables.model_rows import put_models_in_rows
from prledger.documents.tables.validation import (
    add_variant_metrics,
    add_variant_rows,
    build_performance_tables,
    describe_performance_columns,
    select_validated_values,
)
from prledger.figures.context import RenderContext
from prledger.figures.qualifiers import describe_qualifiers
from prledger.ledger.phrases import Phrase, concatenate_phrases, strip_leading_space
from prledger.ledger.ranking import get_best_direction
from prledger.ledger.schema import Entry
from prledger.ledger.validation_labels import OPTIMISM, VALIDATED
from prledger.metrics.registry import METRICS

# How many columns of estimates fit the width of a page, by their spread.
MAX_INTERVAL_COLUMNS, MAX_SD_COLUMNS = 3, 5
ACRONYM = re.compile(r"[A-Z]{2}")
# The closing summary adds these to the default metrics.
OPERATING_POINT_MEASURES = ("threshold", "precision", "recall")
MAX_CLOSING_COLUMNS = 4  # of selected metrics, to fit a terminal


def _list_test_fields(context: RenderContext) -> list[RowField]:
    """Return the p-value column if there is a comparison, and Holm's if there are several."""
    fields = [RowField("p", ["p"]), RowField("p_holm", ["Holm p"])]
    return fields[: len(list_comparisons(context))]


def _build_model_table(
    context: RenderContext, metrics: Sequence[TableMetric], *, ranks_rows: bool
) -> list[Row]:
    """Return the table with a row per metric and a column per model, or the reverse."""
    spec = TableSpec(
        rows=["metric"],
        columns=["model"],
        metrics=metrics,
        fields=[RowField("metric", context.fill_template("Measure ({set})"))],
        spread="sd" if context.has_repeats else "interval",
        max_columns=MAX_INTERVAL_COLUMNS,
    )
    spec = put_models_in_rows(context, spec) if ranks_rows else spec
    spread_note = (
        " Values are mean ± SD over {n_repeats:repeats}."
        if context.has_repeats
        else " In brackets: {level}% confidence intervals."
    )
    caption = [*context.describe_sample_sizes("Performance"), *context.fill_template(spread_note)]
    caption += describe_qualifiers(context)
    return [Row("text", [caption], "caption"), *fill_table(context, spec)]


def _describe_macro_size(context: RenderContext) -> Phrase:
    """State how many tasks the macro means have, if the results span tasks."""
    if not context.spans_tasks or context.get_value("n_tasks_averaged") is None:
        return []
    if ("omitted_from_macro", None) in context.ledger.measures:
        return []  # the count differs by metric, and the qualifiers name the omitted tasks
    return context.fill_template(" The macro mean is over {n_tasks_averaged:tasks}.")


def _build_task_grid(context: RenderContext, metric: TableMetric, *, ranks_rows: bool) -> list[Row]:
    """Return one metric's table with a row per model and a column per task."""
    label = build_label(context, "metric", {"metric": metric, "dataset": context.dataset})
    tasks = [{"task": task_context.task} for task_context in context.split_by_task()]
    spec = TableSpec(
        rows=["model"],
        columns=["task"],
        levels={"task": tasks} if metric.reference else {},  # which has no averages over tasks
        metrics=[metric],
        fields=[RowField("model", concatenate_phrases(label, context.fill_template(" ({set})")))],
        spread="sd" if context.has_repeats else "interval",
        bold_best=len(context.models) > 1 and get_best_direction(metric.measure) is not None,
        max_columns=MAX_SD_COLUMNS if context.has_repeats else MAX_INTERVAL_COLUMNS,
    )
    spec = put_models_in_rows(context, spec) if ranks_rows else spec
    spread_note = (
        "mean ± SD over {n_repeats:repeats}" if context.has_repeats else "with confidence intervals"
    )
    if metric.measure == "coverage":
        spread_note = "as a fraction of the {terms.rows}"
    elif metric.measure in ("threshold", *COUNT_MEASURES):
        spread_note = "as a mean over the repeats" if context.has_repeats else "for each model"
    bold_note = " The best in each column is in bold." if spec.bold_best else ""
    description = context.fill_template(f" by task in {{dataset}}, {spread_note}.{bold_note}")
    if metric.measure in METRICS and not metric.reference:
        description += _describe_macro_size(context)
    caption = concatenate_phrases(label, description, describe_qualifiers(context))
    return [Row("text", [caption], "caption"), *fill_table(context, spec)]


def _build_differences_table(context: RenderContext, metrics: Sequence[TableMetric]) -> list[Row]:
    """Return the table of paired differences, or no rows if there is no comparison."""
    test_fields = _list_test_fields(context)
    if not test_fields:
        return []
    fields = [
        RowField("model", context.fill_template("Models ({set})")),
        RowField("metric", ["Measure"]),
        RowField("estimate", context.fill_template("Difference ({level}% CI)")),
        *test_fields,
    ]
    spec = TableSpec(rows=["comparison", "metric"], metrics=metrics, fields=fields)
    if context.is_training:  # a validated difference has limits, but no test
        spec = select_validated_values(context, replace(spec, fields=fields[: -len(test_fields)]))
    caption = context.fill_template("Paired differences in {dataset}.")
    caption += _describe_macro_size(context)
    caption += describe_qualifiers(context)
    return [Row("text", [caption], "caption"), *fill_table(context, spec)]


def _describe_treat_all(context: RenderContext, metrics: Iterable[TableMetric]) -> Phrase:
    """State the net benefit of treating all at each shared threshold."""
    phrase: Phrase = []
    for metric in metrics:
        if metric.measure == "treat_all_net_benefit" and (
            entry := context.find_entry(metric.measure, at=metric.at)
        ):
            threshold = context.ledger.get_entry("decision_threshold", None, at=metric.at)
            clause: Phrase = ["at a threshold probability of ", threshold]
            clause += [", the net benefit of treating all was ", entry]
            phrase += context.build_sentence(clause)
            context = context.omit_dataset_name()
    return phrase


def _define_acronyms(context: RenderContext, measures: set[str]) -> Phrase:
    """Return the sentence that spells out the acronym of each metric among `measures`."""
    phrase: Phrase = []
    for measure, metric in METRICS.items():
        if measure in measures and ACRONYM.search(metric.name):
            description = metric.description.replace(" ROC ", " receiver operating characteristic ")
            if measure == "auroc" and context.terms.horizon:
                description = f"time-dependent {description}"
            phrase += ["; ", *context.terms.build_measure_label(measure), f", {description}"]
    return concatenate_phrases(phrase[1:], ["."]) if phrase else []


def _build_footnote(
    context: RenderContext, rows: Iterable[Row], metrics: Sequence[TableMetric]
) -> Phrase:
    """Explain the abbreviations in `rows`, and add the caveats that apply to them."""
    parts = (part for row in rows for cell in row.cells for part in cell)
    measures = {part.about.measure for part in parts if isinstance(part, Entry)}
    footnote = _define_acronyms(context, measures)
    if "threshold" in measures:
        has_reference = any(metric.reference for metric in metrics)
        exception = ", unless the row names another" if has_reference else ""
        footnote.append(f" Selections and their rates are at each model's threshold{exception}.")
    if "tp" in measures and context.settings.is_weighted(context.dataset):
        footnote.append(" Rates are weighted and counts are not, so the counts do not give them.")
    if "tn" in measures and context.terms.horizon:
        footnote.append(f" The four counts omit {context.terms.rows} censored before the horizon.")
    footnote += describe_performance_columns(context) if context.is_training else []
    is_default = context.plan.shows_supplementary_metrics
    selects_risk_metric = "risks" in context.settings.metric_requirements
    if context.risk_models and context.risk_models != context.models:
        if is_default and not context.spans_tasks:
            footnote.append(" A dash marks a measure that needs predicted risks.")
        elif selects_risk_metric:
            footnote.append(" A measure of predicted risks is not estimable from other scores.")
    describers: list[Callable[[RenderContext], Phrase]] = [
        partial(_describe_treat_all, metrics=metrics),
        RenderContext.describe_dropped_rows,
    ]
    if is_default or selects_risk_metric:
        describers.append(RenderContext.describe_calibration_caveat)
    for describe_caveat in describers:
        if sentences := describe_caveat(context):
            footnote += sentences
            context = context.omit_dataset_name()
    footnote += filter(None, [context.describe_public_release()])
    return strip_leading_space(footnote)


def build_results_tables(
    context: RenderContext, *, include_differences: bool = True, is_report: bool = False
) -> list[Row]:
    """Return the tables that a paper prints, with their captions and their footnote.

    With tasks there is one grid of models by tasks for each metric. Without, there is one table
    with a column per model. The paired differences follow. If `is_report` and the models do not
    fit one table's columns, they are the rows of every table, in the order of their ranks.
    """
    ranks_rows = is_report and len(context.models) > MAX_INTERVAL_COLUMNS
    metrics = list(chain.from_iterable(group_result_metrics(context)))
    if context.spans_tasks:
        selected = list_selected_metrics(context.plan)
        selected += [*list_coverage_metrics(context), *list_operating_point_metrics(context)]
        rows = [
            row
            for metric in selected
            for row in _build_task_grid(context, metric, ranks_rows=ranks_rows)
        ]
        if overall_metrics := list_overall_metrics(context):
            rows += _build_model_table(context, overall_metrics, ranks_rows=ranks_rows)
    elif context.is_training:
        rows = build_performance_tables(context, metrics, ranks_rows=ranks_rows)
    else:
        rows = _build_model_table(
            context, [m for m in metrics if m.measure not in SIZE_MEASURES], ranks_rows=ranks_rows
        )
    footnote = _build_footnote(context, rows, metrics)
    if include_differences:
        rows += _build_differences_table(context, metrics)
    rows += build_centre_tables(context)
    return [*rows, Row("text", [footnote], "quiet")] if footnote else rows


def _iter_long_rows(
    context: RenderContext, metric_groups: Iterable[Sequence[TableMetric]], spec: TableSpec
) -> Iterator[Row]:
    """Yield the body of the long-form table `spec` for each of `metric_groups` in turn."""
    for metrics in metric_groups:
        yield from fill_table(context, replace(spec, metrics=metrics))[1:]


def build_long_table(context: RenderContext) -> list[Row]:
    """Return the table that `evaluate` shows, with one row per estimate."""
    fields = [
        RowField("model", context.fill_template("Model ({set})")),
        RowField("metric", ["Measure"]),
        RowField("estimate", ["Estimate"]),
        RowField("limits", context.fill_template("{level}% CI")),
        *_list_test_fields(context),
    ]
    spec = TableSpec(rows=["subject", "metric"], metrics=[], fields=fields, spread="sd")
    body = _iter_long_rows(context, group_result_metrics(context), spec)
    return [*fill_table(context, spec), *body]


def build_csv_table(context: RenderContext) -> list[Row]:
    """Return the table for programs, whose labels do not depend on the config's `terms`.

    Repeats add the column `sd`, and tasks add the column `task`.
    """
    context = replace(context, terms_override="ml")
    fields = [
        RowField("id", ["id"]),
        RowField("model", ["model"]),
        RowField("metric", ["measure"]),
        RowField("estimate", ["estimate"]),
        RowField("low", ["low"]),
        RowField("high", ["high"]),
        RowField("p", ["p"]),
        *([RowField("sd", ["sd"])] if context.has_repeats else []),
        *([RowField("task", ["task"])] if context.spans_tasks else []),
    ]
    spec = TableSpec(
        rows=["subject", "metric"],
        metrics=[],
        fields=fields,
        spread="none",
        shows_count_ranges=False,
    )
    metric_groups = group_result_metrics(context, include_unshared_net_benefit=True)
    if context.is_training:
        metric_groups = [
            add_variant_metrics(context, metrics, (OPTIMISM, VALIDATED))
            for metrics in metric_groups
        ]
    rows = fill_table(context, spec)
    for task_context in [context, *context.split_by_task()]:
        rows += _iter_long_rows(task_context, metric_groups, spec)
    return rows


def build_closing_table(context: RenderContext) -> list[Row]:
    """Return the table that a run prints when it ends, with one row per model.

    More selected metrics than fit a terminal continue in further tables.
    """
    is_default = context.plan.shows_supplementary_metrics
    operating_point = list_threshold_metrics(context)
    if is_default:
        operating_point = [TableMetric(name, spread="none") for name in OPERATING_POINT_MEASURES]
    metrics = list_selected_metrics(context.plan, "_macro" if context.spans_tasks else "")
    if context.plan.leads_with_calibration and context.risk_models and not context.spans_tasks:
        metrics[1:1] = map(TableMetric, ("calibration_intercept", "calibration_slope"))
    metrics += [*list_overall_metrics(context), *list_coverage_metrics(context)]
    metrics += [
        metric
        for metric in operating_point
        if context.find_entry(metric.measure, context.models[0])
    ]
    fits_one_table = is_default and TableMetric("calibration_slope") not in metrics
    spec = TableSpec(
        rows=["model"],
        columns=["metric"],
        metrics=metrics,
        fields=[RowField("model", [])],
        label_intervals=True,
        max_columns=None if fits_one_table else MAX_CLOSING_COLUMNS,
    )
    return fill_table(context, add_variant_rows(spec) if context.is_training else spec)
