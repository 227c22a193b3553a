"""Each model's results by subgroup, by centre or by data set."""

from collections.abc import Iterator, Sequence

from prledger.documents.pages import Row
from prledger.documents.tables.filling import fill_table
from prledger.documents.tables.metric_lists import list_selected_metrics, list_threshold_metrics
from prledger.documents.tables.model import (
    Coordinates,
    LabelContent,
    RowField,
    TableMetric,
    TableSpec,
)
from prledger.documents.tables.validation import describe_subgroup_values, label_subgroup_table
from prledger.figures.context import RenderContext
from prledger.figures.qualifiers import describe_centre_intervals, describe_qualifiers
from prledger.ledger.display import UNDEFINED

MAX_COLUMNS = 5  # two counts and three estimates with intervals fit the width of a page
CALIBRATION_MEASURES = ("oe", "calibration_intercept", "calibration_slope")
SUPPLEMENTARY_MEASURES = (("recall", "specificity", "precision"), CALIBRATION_MEASURES)


def iter_model_tables(
    context: RenderContext,
    dimension: LabelContent,
    heading_template: str,
    levels: Sequence[Coordinates] = (),
) -> Iterator[Row]:
    """Yield, for each model, a table of each family of metrics that the ledger has for it.

    `levels` selects the rows, and is by default every level of `dimension`.
    """
    families = [
        [TableMetric("n_test"), TableMetric("n_positive"), *list_selected_metrics(context.plan)],
        [TableMetric("n_per_task"), *list_selected_metrics(context.plan, "_macro")],
    ]
    if context.plan.shows_supplementary_metrics:
        families += [list(map(TableMetric, measures)) for measures in SUPPLEMENTARY_MEASURES]
    elif dimension == "group":  # the forest plot shows calibration whatever `metrics` selects
        selected = {metric.measure for metric in context.plan.metrics}
        if measures := [name for name in CALIBRATION_MEASURES if name not in selected]:
            families.append(list(map(TableMetric, measures)))
    for model in context.models:
        for metrics in families:
            if context.find_entry(metrics[-1].measure, model, metric_name=metrics[-1].metric_name):
                spec = TableSpec(
                    rows=[dimension],
                    columns=["metric"],
                    metrics=metrics,
                    fields=[RowField(dimension, context.fill_template(heading_template, model))],
                    model=model,
                    levels={dimension: levels} if levels else {},
                    missing_text=UNDEFINED,
                    max_columns=MAX_COLUMNS,
                )
                if context.is_training and dimension == "group":
                    spec = label_subgroup_table(context, spec)
                yield from fill_table(context, spec)


def build_subgroup_tables(context: RenderContext) -> list[Row]:
    """Return the tables with a row per subgroup level. With tasks, each task has its own."""
    shows_thresholds = context.settings.has_thresholds and (
        context.plan.shows_supplementary_metrics or list_threshold_metrics(context)
    )
    rows = []
    for task_context in context.split_by_task() or [context]:
        task_note = ", task {task}" if task_context.task else ""
        caption = task_context.fill_template(
            f"Performance by subgroup in {{dataset}}{task_note}, "
            "with {level}% confidence intervals."
        )
        caption += [
            *task_context.omit_dataset_name().describe_dropped_rows(),
            *describe_qualifiers(task_context),
        ]
        caption += describe_centre_intervals(task_context)
        caption += describe_subgroup_values(task_context)
        if shows_thresholds:
            caption.append(" A model has the same threshold at every level.")
        heading = "{label}, {task} ({set})" if task_context.task else "{label} ({set})"
        rows.append(Row("text", [caption], "caption"))
        rows += iter_model_tables(task_context, "group", heading)
    return rows


def build_centre_tables(context: RenderContext) -> list[Row]:
    """Return the tables with a row per level of `internal_validation.by`, if that applies."""
    validation = context.settings.internal_validation
    if not (context.is_training and validation and validation.by):
        return []
    groups = [group for group in context.list_groups() if not group or group[0] == validation.by]
    caption = context.fill_template(
        "Performance in each level of {dataset}, of the model that was fitted to the other levels, "
        "with {level}% confidence intervals. The first row pools these predictions."
    )
    caption += describe_centre_intervals(context)
    levels = [{"group": group} for group in groups]
    tables = iter_model_tables(context, "group", "{label} ({set})", levels)
    return [Row("text", [caption], "caption"), *tables]
