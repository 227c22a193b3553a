"""The table that sets all models and data sets side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from prledger.config.tables import Table
from prledger.documents.pages import Row, collapse_rows
from prledger.documents.paragraphs.internal_validation import describe_validation_counts
from prledger.documents.tables.axes import list_dataset_levels
from prledger.documents.tables.breakdowns import SUPPLEMENTARY_MEASURES, iter_model_tables
from prledger.documents.tables.filling import fill_table
from prledger.documents.tables.fitting import fit_table
from prledger.documents.tables.metric_lists import list_selected_metrics
from prledger.documents.tables.model import RowField, TableMetric, TableSpec
from prledger.figures.context import RenderContext
from prledger.figures.model_order import rank_models
from prledger.figures.qualifiers import describe_qualifiers
from prledger.ledger.phrases import Phrase

# The page that a declared table fits by default: its text width in inches, and its font size.
TEXT_WIDTH, FONT_SIZE = (Table.model_fields[name].default for name in ("width", "font_size"))


def _build_caption(context: RenderContext) -> Row:
    """Return the caption. With several models, it has the sizes, which no column then shows."""
    caption: Phrase = context.fill_template(
        "Performance by data set, with {level}% confidence intervals."
    )
    for dataset in context.ledger.datasets:
        dataset_context = replace(context, dataset=dataset)
        if len(context.models) > 1 or describe_qualifiers(dataset_context):
            caption += [" ", *dataset_context.build_caption_opening("Results")]
        else:
            caption += dataset_context.describe_dropped_rows()
    if context.settings.internal_validation:
        caption += describe_validation_counts(context)
    return Row("text", [caption], "caption")


def _list_specs(context: RenderContext) -> list[TableSpec]:
    """Return the table of the selected metrics, and then one per supplementary family."""
    families = [list_selected_metrics(context.plan, "_macro" if context.spans_tasks else "")]
    if context.plan.shows_supplementary_metrics:
        families += [
            list(map(TableMetric, measures))
            for measures in SUPPLEMENTARY_MEASURES
            if any(context.find_entry(measures[-1], model) for model in context.models)
        ]
    models = [{"model": ranked_model.model} for ranked_model in rank_models(context)]
    return [
        TableSpec(
            rows=["model"],
            columns=["dataset", "metric"],
            metrics=metrics,
            fields=[RowField("model", ["Model"])],
            levels={"model": models, "dataset": list_dataset_levels(context.ledger.datasets)},
        )
        for metrics in families
    ]


def _halve_items[T](items: Sequence[T]) -> list[Sequence[T]]:
    middle = (len(items) + 1) // 2
    return [items[:middle], items[middle:]]


def _iter_fitted_rows(context: RenderContext, spec: TableSpec) -> Iterator[Row]:
    """Yield the table with a layout that fits a page, split by metric or data set if none does."""
    header, *body = fill_table(context, spec)
    layout = fit_table([header, *body], "", 1, TEXT_WIDTH, FONT_SIZE)
    datasets = spec.levels["dataset"]
    if layout.fits or len(spec.metrics) == len(datasets) == 1:
        yield from [replace(header, layout=layout), *body]
    elif len(spec.metrics) > 1:
        for metrics in _halve_items(spec.metrics):
            yield from _iter_fitted_rows(context, replace(spec, metrics=metrics))
    else:
        for levels in _halve_items(datasets):
            narrower_spec = replace(spec, levels={**spec.levels, "dataset": levels})
            yield from _iter_fitted_rows(context, narrower_spec)


def build_comparison_tables(context: RenderContext, *, is_report: bool = False) -> list[Row]:
    """Return the caption and the tables across data sets. `context` is of the primary data set.

    Several models are the rows, in the order of their ranks. With one model, the data sets are.
    If `is_report`, no table is split, and the supplementary ones are collapsed.
    """
    caption = _build_caption(context)
    if len(context.models) == 1:
        # With explicit levels, the column headings do not take the variant of the primary data set.
        levels = list_dataset_levels(context.ledger.datasets)
        return [caption, *iter_model_tables(context, "dataset", "{label}", levels)]
    specs = _list_specs(context)
    if not is_report:
        return [caption, *(row for spec in specs for row in _iter_fitted_rows(context, spec))]
    other_rows = [row for spec in specs[1:] for row in fill_table(context, spec)]
    section = collapse_rows(["Other measures across data sets"], other_rows) if other_rows else []
    return [caption, *fill_table(context, specs[0]), *section]
