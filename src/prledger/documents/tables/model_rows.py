"""Arrange a table for many models: a row for each, with the best first."""

from dataclasses import replace

from prledger.documents.tables.filling import find_cell_entry
from prledger.documents.tables.model import RowField, TableSpec
from prledger.figures.context import RenderContext
from prledger.figures.model_order import rank_models

MAX_METRIC_COLUMNS = 5


def put_models_in_rows(context: RenderContext, spec: TableSpec) -> TableSpec:
    """Return `spec` with a row per model, in the order of their ranks.

    If the models are its columns, its metrics become the columns, without those that no model has.
    """
    models = [{"model": ranked_model.model} for ranked_model in rank_models(context)]
    spec = replace(spec, levels={**spec.levels, "model": models})
    if "model" in spec.rows:
        return spec
    origin = {"dataset": context.dataset, "task": context.task}
    metrics = [
        metric
        for metric in spec.metrics
        if any(find_cell_entry(context.ledger, origin | m | {"metric": metric}) for m in models)
    ]
    return replace(
        spec,
        rows=["model"],
        columns=["metric"],
        metrics=metrics,
        fields=[RowField("model", context.fill_template("Model ({set})"))],
        max_columns=MAX_METRIC_COLUMNS,
    )
