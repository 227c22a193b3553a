"""The tables that the config's `tables` declares."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from prledger.config.tables import Table, TableDimension
from prledger.documents.pages import Row
from prledger.documents.tables.axes import (
    build_label,
    build_statistic_key,
    expand_axis,
    list_dataset_levels,
)
from prledger.documents.tables.filling import fill_table, find_cell_entry
from prledger.documents.tables.fitting import fit_table
from prledger.documents.tables.model import (
    Coordinates,
    Dimension,
    LabelContent,
    RowField,
    Spread,
    TableMetric,
    TableSpec,
)
from prledger.documents.tables.validation import add_variant_metrics
from prledger.errors import InputError, format_examples, quote_value, suggest_nearest
from prledger.figures.context import RenderContext
from prledger.ledger.measures import MEASURES, SCRIPT_MEASURE
from prledger.ledger.phrases import Phrase
from prledger.ledger.ranking import find_best_direction
from prledger.ledger.table_plan import PlannedTable, plan_table
from prledger.ledger.validation_labels import VALIDATED

DIMENSIONS: dict[TableDimension, LabelContent] = {
    "metric": "metric",
    "model": "model",
    "task": "task",
    "dataset": "dataset",
    "subgroup": "group",
}


def _list_groups(context: RenderContext, table: PlannedTable) -> list[tuple[str, str] | None]:
    """Return None for all rows, and then each selected level that a shown data set has."""
    if "subgroup" not in table.dimensions:
        return [None]
    tasks: list[str | None] = [*context.settings.tasks] or [None]
    groups = dict.fromkeys(
        group
        for dataset in table.datasets
        for task in tasks
        for group in replace(context, dataset=dataset, task=task).list_groups()
        if group
    )
    columns = table.declaration.subgroups or dict.fromkeys(column for column, _ in groups)
    return [None, *(group for column in columns for group in groups if group[0] == column)]


def _list_levels(context: RenderContext, table: PlannedTable) -> dict[Dimension, list[Coordinates]]:
    """Return the levels that `table` selects in each dimension but the metric."""
    tasks: list[Coordinates] = [{"task": task} for task in table.tasks]
    tasks += [{"task": None, "average": f"_{name}"} for name in table.declaration.averages or ()]
    return {
        "model": [{"model": model} for model in table.models],
        "task": tasks or [{"task": None}],
        "dataset": list_dataset_levels(table.datasets)
        if "dataset" in table.dimensions
        else [{"dataset": dataset} for dataset in table.datasets],
        "group": [{"group": group} for group in _list_groups(context, table)],
    }


def _choose_metric(
    context: RenderContext, table: PlannedTable, name: str, cells: Sequence[Coordinates]
) -> TableMetric:
    """Return the quantity that `name` selects in `cells`. Across tasks, that can be a macro mean.

    Raises InputError if the ledger has it for none of `cells`.
    """
    measure, metric_name = table.metrics[name]
    ledger = context.ledger
    for suffix in ("", "_macro"):
        metric = TableMetric(measure + suffix, metric_name)
        if any(find_cell_entry(ledger, cell | {"metric": metric}) for cell in cells):
            return metric
    example_id = build_statistic_key(cells[0] | {"metric": TableMetric(measure, metric_name)}).id
    cause = f"the ledger has {quote_value(name)} for no cell of the table, such as {example_id}."
    if measure != SCRIPT_MEASURE:
        remedy = "Remove it, or change the table's axes."
        if MEASURES[measure].metric and name not in context.settings.metrics:
            remedy = "Add it to the top-level `metrics`, or remove it."
    elif name in ledger.script_measures:
        remedy = (
            "Give its rows in numbers.csv the task and data set of the cells. For a measure "
            "without a task, set `rows` and `columns` without task."
        )
    else:
        cause = f"{quote_value(name)} is neither a metric nor a measure that a script wrote."
        remedy = suggest_nearest(name, [*ledger.script_measures, *MEASURES]).strip()
        remedy = remedy or f"The scripts wrote {format_examples(ledger.script_measures) or 'none'}."
    raise InputError(f"config.yaml, tables.{table.key}: metrics: {cause}\n{remedy}")


def _sort_levels(context: RenderContext, spec: TableSpec, metric: TableMetric) -> TableSpec:
    """Order the models by `metric`, best first. With one model, order the rows instead.

    A level's score is its mean over the tasks shown, in the first data set and on all rows.
    """
    candidates: list[Dimension] = ["model", *spec.rows]
    varying = [name for name in candidates if len(spec.levels.get(name, ())) > 1]
    dimension: Dimension = varying[0] if varying else "model"
    origin = {name: value for levels in spec.levels.values() for name, value in levels[0].items()}
    if origin["dataset"] == "training":  # apparent values favour the model with the most terms
        origin["variant"] = VALIDATED
    tasks = [{}] if dimension == "task" else [t for t in spec.levels["task"] if "average" not in t]
    direction = find_best_direction(metric.measure, metric.metric_name, spec.script_directions)
    sign = 1 if direction == "min" else -1

    def compute_rank(level: Coordinates) -> tuple[int, int, float]:
        if "average" in level or level == {"group": None}:  # averages stay last, and all rows first
            return (1 if "average" in level else -1), 0, 0
        cells = (origin | task | level | {"metric": metric} for task in tasks)
        entries = (find_cell_entry(context.ledger, cell) for cell in cells)
        values = [entry.value for entry in entries if entry and entry.value is not None]
        return 0, -len(values), sign * fmean(values or [0])

    sorted_levels = sorted(spec.levels[dimension], key=compute_rank)
    return replace(spec, levels={**spec.levels, dimension: sorted_levels})


def _describe_constants(context: RenderContext, spec: TableSpec) -> Phrase:
    """Name, in parentheses, each level that all cells share and that a reader cannot assume."""
    origin = {name: value for levels in spec.levels.values() for name, value in levels[0].items()}
    origin["metric"] = spec.metrics[0]
    is_named: dict[Dimension, bool] = {
        "model": True,
        "task": origin["task"] is not None,
        "dataset": origin["dataset"] != context.settings.primary_dataset,
        "metric": True,
    }
    labels = [
        build_label(context, dimension, origin)
        for dimension in is_named
        if is_named[dimension] and dimension not in (*spec.rows, *spec.columns)
    ]
    parts = [part for label in labels for part in ("; ", *label)][1:]
    return [" (", *parts, ")"] if parts else []


def choose_spread(context: RenderContext, table: PlannedTable) -> Spread:
    """Return the declared spread, or else the SD if every data set shown has repeats."""
    has_repeats = all(replace(context, dataset=name).has_repeats for name in table.datasets)
    return table.declaration.spread or ("sd" if has_repeats else "interval")


def _add_validated_metrics(context: RenderContext, spec: TableSpec) -> TableSpec:
    """Return `spec` with each apparent metric followed by its validated value."""
    metrics = list(dict.fromkeys(add_variant_metrics(context, spec.metrics, [VALIDATED])))
    if len(metrics) == 1 or "metric" in (*spec.rows, *spec.columns):
        return replace(spec, metrics=metrics)
    return replace(spec, metrics=metrics, columns=[*spec.columns, "metric"])


def build_table_spec(context: RenderContext, table: PlannedTable) -> TableSpec:
    """Return the specification of `table`. Raises InputError for a metric without any value."""
    declaration, levels = table.declaration, _list_levels(context, table)
    cells = expand_axis(context, levels, [], levels)
    metrics = {name: _choose_metric(context, table, name, cells) for name in table.metrics}
    spec = TableSpec(
        rows=[DIMENSIONS[name] for name in table.rows],
        columns=[DIMENSIONS[name] for name in table.columns],
        metrics=list(metrics.values()),
        fields=[],
        levels=levels,
        spread=choose_spread(context, table),
        decimals=declaration.decimals,
        bold_best=declaration.bold == "best" and len(table.models) > 1,
        script_directions=declaration.best or {},
        omits_empty_rows=False,
    )
    if "training" in table.datasets and "dataset" not in table.dimensions:
        spec = _add_validated_metrics(context, spec)
    headings: list[Phrase] = [
        ["Data set" if name == "dataset" else name.capitalize()] for name in table.rows
    ]
    headings[0] += _describe_constants(context, spec)
    fields = [RowField(DIMENSIONS[name], headings[index]) for index, name in enumerate(table.rows)]
    spec = replace(spec, fields=fields)
    return _sort_levels(context, spec, metrics[declaration.sort]) if declaration.sort else spec


def build_declared_table(context: RenderContext, key: str, table: Table) -> list[Row]:
    """Return the header and the rows of one entry of `tables`. The header has its layout.

    Raises
    ------
    InputError
        If `table` is invalid for the context's settings, or names a metric that the ledger lacks.
    """
    spec = build_table_spec(context, plan_table(context.settings, key, table))
    header, *body = fill_table(context, spec)
    layout = fit_table([header, *body], key, len(spec.fields), table.width, table.font_size)
    return [replace(header, layout=layout), *body]
