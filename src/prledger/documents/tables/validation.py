"""The training set's tables, which set each apparent value beside its validated one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from prledger.documents.pages import Row
from prledger.documents.paragraphs.internal_validation import describe_validation_counts
from prledger.documents.tables.filling import SIZE_MEASURES, fill_table
from prledger.documents.tables.model import Coordinates, RowField, TableMetric, TableSpec
from prledger.documents.tables.model_rows import put_models_in_rows
from prledger.figures.context import RenderContext
from prledger.figures.qualifiers import describe_qualifiers
from prledger.ledger.phrases import Phrase
from prledger.ledger.validation_labels import (
    APPARENT,
    KINDS,
    PERFORMANCE_MEASURES,
    VALIDATED,
    get_variant_label,
    is_cross_validated,
)


def add_variant_metrics(
    context: RenderContext, metrics: Iterable[TableMetric], variants: Sequence[str]
) -> list[TableMetric]:
    """Return `metrics`, each followed by those of its `variants` that the ledger has."""
    return [
        replace(metric, measure=metric.measure + variant)
        for metric in metrics
        for variant in (APPARENT, *variants)
        if not variant or (metric.measure + variant, metric.at) in context.ledger.measures
    ]


def add_variant_rows(spec: TableSpec) -> TableSpec:
    """Return `spec`, whose rows are models, with an apparent and a validated row for each."""
    return replace(
        spec,
        rows=[*spec.rows, "variant"],
        fields=[*spec.fields, RowField("variant", [])],
        levels={"variant": [{"variant": APPARENT}, {"variant": VALIDATED}]},
    )


def build_performance_tables(
    context: RenderContext, metrics: Sequence[TableMetric], *, ranks_rows: bool = False
) -> list[Row]:
    """Return each model's table with a row per metric: apparent, optimism and validated."""
    caption = context.describe_sample_sizes("Apparent and internally validated performance")
    caption += context.fill_template(" In brackets: {level}% confidence intervals.")
    rows = [Row("text", [caption + describe_qualifiers(context)], "caption")]
    performance_metrics = [metric for metric in metrics if metric.measure in PERFORMANCE_MEASURES]
    for model in context.models:
        spec = TableSpec(
            rows=["metric"],
            columns=["variant"],
            metrics=performance_metrics,
            fields=[RowField("metric", context.fill_template("{label} ({set})", model))],
            model=model,
            levels={"variant": [{"variant": variant} for variant in KINDS]},
        )
        rows += fill_table(context, spec)
    # A threshold and the number of rows that it selects are not performance.
    other_metrics = [
        metric for metric in metrics if metric.measure not in PERFORMANCE_MEASURES | SIZE_MEASURES
    ]
    fields = [RowField("metric", context.fill_template("Measure ({set})"))]
    spec = TableSpec(rows=["metric"], columns=["model"], metrics=other_metrics, fields=fields)
    other_rows = fill_table(context, put_models_in_rows(context, spec) if ranks_rows else spec)
    return rows + other_rows if len(other_rows) > 1 else rows


def describe_performance_columns(context: RenderContext) -> Phrase:
    """Define the columns of `build_performance_tables`, and state the method and its counts."""
    source = (
        "from the out-of-fold predictions"
        if is_cross_validated(context.settings)
        else "corrected for the optimism"
    )
    definitions = (
        " Apparent: the final model on the data that it was fitted to."
        f" Optimism: apparent minus validated. Validated: {source}."
    )
    return [definitions, *describe_validation_counts(context)]


def select_validated_values(context: RenderContext, spec: TableSpec) -> TableSpec:
    """Return `spec` with validated values in every cell, and with that said in its corner."""
    corner, *fields = spec.fields
    heading = [*corner.heading, f", {get_variant_label(context.settings, VALIDATED)}"]
    return replace(
        spec,
        fields=[replace(corner, heading=heading), *fields],
        levels={**spec.levels, "variant": [{"variant": VALIDATED}]},
    )


def label_subgroup_table(context: RenderContext, spec: TableSpec) -> TableSpec:
    """Return the training set's form of a table with a row per subgroup level.

    Cross-validation validates each level. The bootstrap corrects only the overall values, which
    then follow the apparent ones.
    """
    if is_cross_validated(context.settings):
        return select_validated_values(context, spec)
    groups: list[Coordinates] = [{"group": group} for group in context.list_groups()]
    overall, *levels = groups
    corner = replace(spec.fields[0], heading=[*spec.fields[0].heading, f", {KINDS[APPARENT]}"])
    return replace(
        spec,
        fields=[corner],
        levels={
            "variant": [{"variant": APPARENT}],
            "group": [overall, overall | {"variant": VALIDATED, "names_variant": True}, *levels],
        },
    )


def describe_subgroup_values(context: RenderContext) -> Phrase:
    """State which values the tables of `label_subgroup_table` show, for the training set only."""
    if not context.is_training:
        return []
    if is_cross_validated(context.settings):
        return [" Values are cross-validated: they come from the out-of-fold predictions."]
    return [" The levels' values are apparent, since the bootstrap corrects only overall values."]
