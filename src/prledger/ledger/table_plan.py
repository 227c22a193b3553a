"""Resolve an entry of `tables` against the other settings, before any data is read."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from prledger.config.project import Config
from prledger.config.settings import Settings
from prledger.config.tables import Table, TableDimension
from prledger.errors import InputError, format_examples, quote_value, suggest_nearest
from prledger.ledger.measure_types import VARIANTS
from prledger.ledger.measures import MEASURES, SCRIPT_MEASURE, get_metric_key_fields
from prledger.metrics.registry import METRICS

MEASURE_ALIASES = {"n": "n_test"}


@dataclass(frozen=True, kw_only=True)
class PlannedTable:
    """A table with its defaults filled in. A dimension on neither axis has at most one level.

    Attributes
    ----------
    metrics
        By the name that the table uses, the `measure` and `metric_name` of a `StatisticKey`.
    tasks
        Empty if there are no tasks, or if the table shows only the results over all of them.
    """

    key: str
    declaration: Table
    rows: Sequence[TableDimension]
    columns: Sequence[TableDimension]
    metrics: dict[str, tuple[str, str | None]]
    models: Sequence[str]
    tasks: Sequence[str]
    datasets: Sequence[str]

    @property
    def dimensions(self) -> list[TableDimension]:
        """The dimensions of the rows, and then those of the columns."""
        return [*self.rows, *self.columns]


def _validate_names(setting: str, names: Iterable[str] | None, known: Collection[str]) -> None:
    for name in names or ():
        if name not in known:
            hint = suggest_nearest(name, known) or f" It has {format_examples(known) or 'none'}."
            raise ValueError(f"{setting}: the config has no {quote_value(name)}.{hint}")


def _validate_requirements(settings: Settings, name: str, measure: str) -> None:
    """Raise ValueError if `settings` cannot give the ledger any value of `measure`."""
    metric = METRICS.get(MEASURES[measure].metric or "")
    if MEASURES[measure].at_threshold and not settings.operating_point:
        raise ValueError(f"metrics: {name} needs a threshold. Set `operating_point`.")
    if metric and metric.parameters:
        raise ValueError(
            f"metrics: {name} has parameters. Declare it in the top-level `metrics`, and give "
            "its key here."
        )
    has_risks = any(model.is_risk for model in settings.models.values())
    if metric and "risks" in metric.requirements and not has_risks:
        raise ValueError(f"metrics: {name} needs predicted risks. Set a model's `probability`.")


def _resolve_metric(settings: Settings, name: str) -> tuple[str, str | None]:
    """Return the `measure` and the `metric_name` of the ledger entries that `name` selects."""
    for metric in settings.list_metrics():
        for suffix in ("", *VARIANTS):
            if name == metric.name + suffix:
                fields = get_metric_key_fields(metric, suffix)
                return fields["measure"], fields["metric_name"]
    measure = MEASURE_ALIASES.get(name, name)
    if measure in MEASURES and measure != SCRIPT_MEASURE:
        _validate_requirements(settings, name, measure)
        return measure, None
    if isinstance(settings, Config) and settings.scripts:
        return SCRIPT_MEASURE, name  # the names are known only after the scripts have run
    hint = suggest_nearest(name, [*settings.metrics, *MEASURES])
    raise ValueError(
        f"metrics: {quote_value(name)} is neither a key of the top-level `metrics` nor a measure "
        f"of the ledger.{hint}"
    )


def _choose_axes(
    table: Table, level_counts: dict[TableDimension, int]
) -> tuple[list[TableDimension], list[TableDimension]]:
    """Return the rows and the columns. An omitted axis takes each unused dimension that varies."""
    rows: list[TableDimension] = table.rows or ([] if table.columns else ["model"])
    columns = table.columns or []
    unused = [dimension for dimension in level_counts if dimension not in (*rows, *columns)]
    varying = [dimension for dimension in unused if level_counts[dimension] > 1]
    if not columns and "metric" in unused and "metric" not in varying:
        varying.append("metric")
    default_axis = varying or [dimension for dimension in unused if level_counts[dimension]][:1]
    if not (rows and columns):
        if not default_axis:
            raise ValueError("one axis has every dimension. Move one to the other axis.")
        return rows or default_axis, columns or default_axis
    for dimension in varying:
        if dimension != "task" or table.tasks:  # otherwise the cells have the macro mean
            raise ValueError(
                f"the table has several {dimension}s. Add {dimension} to `rows` or `columns`, or "
                f"name one in its `{dimension}s`."
            )
    return rows, columns


def _validate_options(settings: Settings, table: PlannedTable) -> None:
    """Raise ValueError if an option of `table` has nothing to apply to."""
    declaration, dimensions = table.declaration, table.dimensions
    config = settings if isinstance(settings, Config) else None
    if "task" in dimensions and not settings.tasks:
        raise ValueError("task is on an axis, but the config has no `tasks`.")
    if config and "subgroup" in dimensions and not config.columns.subgroups:
        raise ValueError("subgroup is on an axis, but the config has no `columns.subgroups`.")
    if declaration.subgroups and "subgroup" not in dimensions:
        raise ValueError("subgroups: add subgroup to `rows` or `columns`.")
    if declaration.averages and "task" not in dimensions:
        raise ValueError("averages: add task to `rows` or `columns`.")
    for name in declaration.best or ():
        if name not in table.metrics or table.metrics[name][0] != SCRIPT_MEASURE:
            raise ValueError(
                f"best: {quote_value(name)} is not a script's measure among the table's `metrics`. "
                "Remove it: a built-in metric has its own direction."
            )
    if declaration.sort and declaration.sort not in table.metrics:
        raise ValueError(
            f"sort: {quote_value(declaration.sort)} is not among the table's `metrics`, which are "
            f"{format_examples(table.metrics)}."
        )


def _validate_spread(settings: Settings, table: PlannedTable) -> None:
    has_sd = (
        not isinstance(settings, Config)
        or any(map(settings.has_several_repeats, table.datasets))
        or any(measure == SCRIPT_MEASURE for measure, _ in table.metrics.values())
    )
    if table.declaration.spread == "sd" and not has_sd:
        raise ValueError(
            "spread: sd is the SD over repeats, and the data has no repeats. Use interval or "
            "none. For folds, the metrics ap_fold_mean and ap_fold_sd give their mean and SD."
        )


def _validate_averages(settings: Settings, table: PlannedTable) -> None:
    """Raise ValueError if `table` shows an average over tasks that the run will not compute.

    That is possible only for a table that is declared after the run, and so is not in `settings`.
    """
    if not settings.tasks or (table.tasks and not table.declaration.averages):
        return
    averaged = {metric.name for metric in settings.list_compared_metrics()}
    if settings.assigns_classes:
        averaged.add("accuracy")  # of all classes, and so not an average
    for name, (measure, _) in table.metrics.items():
        if measure in METRICS and name not in averaged:
            raise ValueError(
                f"metrics: the table needs the average of {name} over tasks. Add {name} to the "
                "top-level `metrics`, which has the metrics that are averaged."
            )


def _resolve_table(settings: Settings, key: str, table: Table) -> PlannedTable:
    all_datasets = settings.evaluated_datasets if isinstance(settings, Config) else ["test"]
    _validate_names("models", table.models, settings.models)
    _validate_names("tasks", table.tasks, settings.tasks)
    _validate_names("datasets", table.datasets, all_datasets)
    if isinstance(settings, Config):
        _validate_names("subgroups", table.subgroups, settings.columns.subgroups)
    names = table.metrics or [metric.name for metric in settings.list_metrics()]
    metrics = {name: _resolve_metric(settings, name) for name in names}
    models, tasks = table.models or list(settings.models), table.tasks or list(settings.tasks)
    has_dataset_axis = "dataset" in (*(table.rows or ()), *(table.columns or ()))
    datasets = table.datasets or (all_datasets if has_dataset_axis else [settings.primary_dataset])
    level_counts: dict[TableDimension, int] = {
        "model": len(models),
        "dataset": len(datasets),
        "task": len(tasks) + len(table.averages or ()),
        "metric": len(metrics),
    }
    rows, columns = _choose_axes(table, level_counts)
    planned_table = PlannedTable(
        key=key,
        declaration=table,
        rows=rows,
        columns=columns,
        metrics=metrics,
        models=models,
        tasks=tasks if "task" in (*rows, *columns) or len(tasks) == 1 else [],
        datasets=datasets,
    )
    _validate_options(settings, planned_table)
    _validate_spread(settings, planned_table)
    _validate_averages(settings, planned_table)
    return planned_table


def plan_table(
    settings: Settings, key: str, table: Table, source: str = "config.yaml"
) -> PlannedTable:
    """Return `table` with its defaults filled in.

    Raises
    ------
    InputError
        If `table` names something that `settings` lack, or if a cell would have several values.
    """
    try:
        return _resolve_table(settings, key, table)
    except ValueError as error:
        raise InputError(f"{source}, tables.{key}: {error}") from None
