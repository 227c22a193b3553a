"""Check that the sections of a config agree with each other.

Each check raises ValueError, which pydantic reports. Rules about which features can be combined
are in `combinations.py`.
"""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from prledger.config.placeholders import find_placeholders
from prledger.errors import format_examples, quote_value, suggest_nearest
from prledger.metrics.labels import get_label_class

if TYPE_CHECKING:
    from prledger.config.project import Config

RESERVED_MODEL_KEYS = ("y", "cluster", "fold")  # the other columns of a predictions file
MAX_KEY_LENGTH = 100


def normalize_column_key(column: str) -> str:
    """Return `column` without letter case, spaces and underscores, for comparison."""
    return re.sub(r"[\s_]+", "", column.casefold())


def _validate_data_source(config: Config) -> None:
    if bool(config.simulation) == bool(config.datasets):
        raise ValueError("give either `datasets` or `simulation`")
    if config.datasets and "columns" not in config.model_fields_set:
        raise ValueError("name the labels' column, as in `columns: {outcome: status}`")
    if config.simulation:
        return
    if config.internal_validation and "training" not in config.datasets:
        raise ValueError(
            "`internal_validation` refits the models on `datasets.training`, so add that entry"
        )
    if config.primary_dataset not in config.datasets:
        can_validate = config.fitted_models and "training" in config.datasets
        remedy = (
            ". To evaluate the models on the training set alone, add "
            "`internal_validation: {method: bootstrap}`"
        )
        raise ValueError(f"`datasets` needs an entry named test{remedy if can_validate else ''}")


def _validate_section_keys(section: str, keys: Collection[str]) -> None:
    if invalid := [key for key in keys if not key.isidentifier() or len(key) > MAX_KEY_LENGTH]:
        raise ValueError(
            f"{section}: the key {format_examples(invalid)} is not an identifier. Use letters, "
            "digits and underscores; a model's `column` and `label` can be any text"
        )
    if len({key.casefold() for key in keys}) < len(keys):
        raise ValueError(f"{section}: two keys differ only in letter case")


def _validate_keys(config: Config) -> None:
    _validate_section_keys("models", config.models)
    _validate_section_keys("datasets", config.datasets)
    if reserved := [key for key in config.models if key in RESERVED_MODEL_KEYS]:
        raise ValueError(
            f"models: the key {format_examples(reserved)} is reserved; use `column` instead"
        )
    if "fold" in config.columns.subgroups:
        raise ValueError('columns.subgroups: "fold" is reserved; use `columns.fold`')
    if len(set(config.listed_levels["model"])) < len(config.supplied_models):
        raise ValueError("models: two have the same `name`")


def _validate_joins(config: Config) -> None:
    for name, dataset in config.datasets.items():
        if dataset.labels and not (config.columns.id or dataset.join):
            raise ValueError(
                f"datasets.{name} has `labels`, so set columns.id to join them, or "
                "`join: position` if the rows are in the same order"
            )
        if dataset.join and len({"{fold}" in file for file in dataset.files.values()}) > 1:
            raise ValueError(
                f"datasets.{name}: `join: position` needs {{fold}} in every file name or in none; "
                "join on columns.id instead"
            )
        if dataset.join and config.columns.id:
            raise ValueError(f"datasets.{name}: give `join: position` or columns.id, not both")


def _validate_negative_labels(config: Config) -> None:
    if config.negative is None:
        return
    if config.positive is None:
        raise ValueError("`negative` needs `positive`")
    if find_placeholders(*config.negative):
        raise ValueError("`negative` cannot hold a placeholder")
    positive_classes = set(map(get_label_class, config.positive_labels))
    if shared := [label for label in config.negative if get_label_class(label) in positive_classes]:
        raise ValueError(f"{format_examples(shared)} is in both `positive` and `negative`")


def _validate_positive_label(config: Config) -> None:
    if config.one_vs_rest and config.positive is None:
        raise ValueError("`one_vs_rest` needs `positive`")
    _validate_negative_labels(config)
    placeholders = find_placeholders(*config.positive_templates)
    if "model" in find_placeholders(config.columns.outcome) or placeholders - {"task"}:
        raise ValueError("columns.outcome cannot hold {model}, and `positive` only {task}")
    if placeholders and not config.one_vs_rest and len(config.tasks) > 2:
        raise ValueError(
            "a `positive` for each task needs `one_vs_rest: true`, which counts the rows of "
            "every other class as negative in that task"
        )


def _validate_missing_codes(config: Config) -> None:
    if not isinstance(config.missing_codes, dict):
        return
    columns = config.columns
    used_columns = {columns.outcome, *columns.subgroups, *columns.design.values()}
    used_columns |= set(filter(None, [columns.fold, *columns.clusters, *config.cohort_columns]))
    for key, model in config.models.items():
        used_columns |= set(model.features or [config.get_score_column(key)])
    if unused := [name for name in config.missing_codes if name not in used_columns]:
        raise ValueError(
            f"missing_codes: {format_examples(unused)} is not among the columns in use, "
            f"{format_examples(sorted(used_columns), 30)}"
        )


def _validate_dataset_axes(config: Config, name: str, axes: set[str]) -> None:
    """Check that `axes`, which the data set's columns and placeholders give, identify a score."""
    file, supplied = config.datasets[name].file, config.supplied_models
    if config.tasks and "task" not in axes:
        raise ValueError(
            f"datasets.{name}: nothing tells the tasks apart. Set columns.task, or put "
            "{task} in the name of a column or file"
        )
    if isinstance(file, dict) and set(file) != set(supplied):
        raise ValueError(
            f"datasets.{name}.file: give a file for each of {format_examples(supplied, 30)}, "
            f"not {format_examples(file, 30)}"
        )
    separates_models = "model" in axes or isinstance(file, dict) or name == "training"
    default_column_count = sum(not config.models[key].column for key in supplied)
    if config.columns.score and default_column_count > 1 and not separates_models:
        raise ValueError(
            f"datasets.{name}: nothing tells the models apart. Set columns.model, or put "
            "{model} in the name of a column or file"
        )


def _validate_axes(config: Config) -> None:
    columns = config.columns
    score_columns = map(config.get_score_column, config.supplied_models)
    column_axes = find_placeholders(columns.outcome, *config.positive_templates, *score_columns)
    column_axes |= set(columns.axes)
    axes_by_dataset = {
        name: column_axes | find_placeholders(*dataset.files.values())
        for name, dataset in config.datasets.items()
    }
    used_axes = column_axes.union(*axes_by_dataset.values())
    if "task" in used_axes and not config.tasks:
        raise ValueError("list the tasks, as in `tasks: [first, second]`")
    if columns.imputation == "{repeat}" and "repeat" not in used_axes:
        raise ValueError("columns.imputation is {repeat}, but no file or column name holds it")
    if "fold" in column_axes:
        raise ValueError("{fold} is for the names of files; for a column, set columns.fold")
    role_columns = [*columns.axes.values(), *filter(None, [config.fold_column, columns.outcome])]
    if columns.axes and len(set(role_columns)) < len(role_columns):
        raise ValueError(
            "columns: task, model, repeat, imputation, fold and outcome must all differ"
        )
    for name, axes in axes_by_dataset.items():
        _validate_dataset_axes(config, name, axes)


def _validate_follow_up(config: Config) -> None:
    for setting in ("competing_events", "time_unit"):
        if getattr(config, setting) and not config.horizon:
            raise ValueError(f"`{setting}` needs `columns.time` and `horizon`")
    competing = config.competing_events or []
    if find_placeholders(*competing):
        raise ValueError("`competing_events` cannot hold a placeholder")
    # With a class per task, one task's event can compete with the others.
    positive = [] if len(config.positive_labels_by_task) > 1 else config.positive_labels or ["1"]
    for setting, labels in (("positive", positive), ("negative", config.negative or [])):
        classes = set(map(get_label_class, labels))
        if shared := [label for label in competing if get_label_class(label) in classes]:
            raise ValueError(
                f"{format_examples(shared)} is in both `{setting}` and `competing_events`; "
                f"set `{setting}` to other statuses"
            )


def _validate_design_columns(config: Config) -> None:
    _validate_follow_up(config)
    columns = config.columns
    if bool(columns.time) != bool(config.horizon):
        raise ValueError("`columns.time` and `horizon` go together; give both, in one unit")
    roles = [("outcome", columns.outcome), *(("cluster", name) for name in columns.clusters)]
    roles += [*(("id", name) for name in columns.ids), *columns.design.items()]
    for role, name in columns.design.items():
        for other_role, other_name in roles:
            is_same_column = normalize_column_key(other_name) == normalize_column_key(name)
            if other_role != role and is_same_column:
                raise ValueError(
                    f"columns.{role}: {quote_value(name)} is the {other_role}, so it cannot be "
                    f"the {role}"
                )


def _validate_validation_column(config: Config) -> None:
    column = config.internal_validation.by if config.internal_validation else None
    if column is None:
        return
    if config.simulation:
        raise ValueError("internal_validation.by: simulated data has no such column; use `folds`")
    columns = config.columns
    roles = [("the outcome", columns.outcome)]
    roles += [(f"the {role}", name) for role, name in columns.design.items()]
    for key, model in config.models.items():
        roles += [(f"a feature of {key}", name) for name in model.features]
    for role, name in roles:
        if normalize_column_key(name) == normalize_column_key(column):
            raise ValueError(
                f"internal_validation.by: {quote_value(column)} is {role}, so its levels cannot "
                "be left out in turn. Name another column, such as the centre"
            )


def _validate_levels(config: Config) -> None:
    for column in config.levels:
        names = [*config.columns.subgroups, *config.cohort_columns]
        if column not in names:
            settings = "`columns.subgroups`" + (" or `cohort_table`" if config.cohort_table else "")
            hint = suggest_nearest(column, names)
            raise ValueError(f"levels: {quote_value(column)} is not in {settings}.{hint}")


def validate_config(config: Config) -> None:
    """Raise ValueError at the first pair of settings in `config` that contradict each other."""
    _validate_data_source(config)
    _validate_keys(config)
    _validate_joins(config)
    _validate_positive_label(config)
    _validate_missing_codes(config)
    _validate_axes(config)
    _validate_design_columns(config)
    _validate_validation_column(config)
    _validate_levels(config)
