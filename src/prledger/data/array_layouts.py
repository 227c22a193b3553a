"""Convert each layout that `evaluate` accepts to a row per task, repeat and subject."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy import pandas as pd

from prledger.data.from_arrays import collect_subgroups, encode_levels
from prledger.data.task_matrices import (
    has_column_per_label,
    parse_task_names,
    read_matrix,
    read_score_matrices,
    stack_tasks,
)
from prledger.errors import InputError, format_examples, quote_value
from prledger.metrics.arrays import (
    IntArray,
    as_codes,
    as_nonnegative_floats,
    as_scores,
    as_vector,
    collect_model_scores,
    require_aligned,
)

NUMERIC_COLUMNS = ("sample_weight", "time")


@dataclass(frozen=True)
class ArrayArguments:
    """The arguments of `evaluate` that have a value per row.

    Attributes
    ----------
    y, scores
        The labels and the scores.
    columns
        The optional columns that were passed, such as `cluster`, by parameter name.
    subgroups
        The subgroup columns by name.
    has_stacked_tasks
        Whether the tasks were the columns of matrices, so that they share their subjects.
    """

    y: Any
    scores: Any
    columns: dict[str, Any]
    subgroups: dict[str, Any]
    has_stacked_tasks: bool = False

    @classmethod
    def from_arguments(cls, y: Any, scores: Any, subgroups: Any, **columns: Any) -> ArrayArguments:
        """Collect the arguments, without the `columns` that are None."""
        passed_columns = {name: values for name, values in columns.items() if values is not None}
        return cls(y, scores, passed_columns, collect_subgroups(subgroups))

    def list_columns(self) -> list[tuple[str, Any]]:
        """Return the name and the values of each optional column and subgroup."""
        return [*self.columns.items(), *self.subgroups.items()]

    def validate_columns(self, *sources: tuple[str, Any]) -> None:
        """Validate the optional columns against `sources`, before their rows are reordered."""
        for name, values in self.columns.items():
            validate_column = as_nonnegative_floats if name in NUMERIC_COLUMNS else as_codes
            validate_column(values, name)
        for name, values in self.subgroups.items():
            as_codes(values, name)
        require_aligned(*sources, *self.list_columns())

    def take_columns(self, rows: IntArray, y: Any, scores: Any) -> ArrayArguments:
        """Return the `rows` of the optional columns and subgroups, with new `y` and `scores`."""
        columns, subgroups = (
            {name: as_vector(values, name)[rows] for name, values in arrays.items()}
            for arrays in (self.columns, self.subgroups)
        )
        return replace(self, y=y, scores=scores, columns=columns, subgroups=subgroups)


def stack_task_columns(
    arguments: ArrayArguments, tasks: Any, positive: object, *, assigns_classes: bool
) -> ArrayArguments:
    """Stack multilabel or multiclass matrices as rows. Other layouts are returned unchanged.

    With one label per row, the columns of the scores are classes if `tasks` or `assigns_classes`
    says so, or if the labels are not a binary outcome. Otherwise they are models.
    """
    task_names, labels = parse_task_names(tasks), read_matrix(arguments.y, "y")
    scores = read_score_matrices(arguments.scores)
    if not labels and task_names is None:
        matrix = next(filter(None, scores.values()), None)
        is_binary = positive is not None or {"time", "task"} & arguments.columns.keys()
        if not matrix or is_binary:
            return arguments
        if not (assigns_classes or has_column_per_label(arguments.y, matrix)):
            return arguments
    if "task" in arguments.columns:
        raise InputError(
            "task= gives each row's task in long-format data, and tasks= names the columns of "
            "two-dimensional scores. With two-dimensional y or with tasks=, remove task=."
        )
    if not labels and (positive is not None or "time" in arguments.columns):
        raise InputError(
            "With tasks= and one label per row, each class is positive in its own task. "
            "Remove positive= and time=, or pass y with one column per task."
        )
    stacked = stack_tasks(arguments.y, labels, scores, task_names)
    arguments.validate_columns(*stacked.sources)
    row_count = len(stacked.y) // len(stacked.tasks)
    rows = np.tile(np.arange(row_count), len(stacked.tasks))
    arguments = arguments.take_columns(rows, stacked.y, stacked.scores)
    task_column = np.repeat(np.array(stacked.tasks, dtype=object), row_count)
    columns = arguments.columns | {"task": task_column}
    return replace(arguments, columns=columns, has_stacked_tasks=True)


def _index_subjects(arguments: ArrayArguments, model_codes: IntArray) -> IntArray:
    """Return a code for each row's task, repeat and id, in order of first appearance.

    Without ids, a row's position among the rows of its model, task and repeat identifies it.
    """
    key_names = [name for name in ("task", "repeat", "id") if name in arguments.columns]
    keys = pd.DataFrame(
        {"model": model_codes}
        | {name: as_codes(arguments.columns[name], name) for name in key_names}
    )
    if "id" not in key_names:
        keys["id"] = keys.groupby(["model", *key_names]).cumcount()
    subject_index: IntArray = keys.groupby(list(keys)[1:], sort=False).ngroup().to_numpy()
    return subject_index


def _index_rows_by_model(arguments: ArrayArguments) -> dict[str, IntArray]:
    """Return each model's rows, ordered so that equal positions hold one subject."""
    models = encode_levels(arguments.columns["model"], "model")
    subject_index = _index_subjects(arguments, models.codes)
    rows_by_model: dict[str, IntArray] = {}
    for code, model in enumerate(models.names):
        rows = np.flatnonzero(models.codes == code)
        row_counts = np.bincount(subject_index[rows], minlength=subject_index.max() + 1)
        if row_counts.max() > 1:
            raise InputError(
                f"id occurs twice for the model {quote_value(model)} within one task and repeat.\n"
                "If a subject has several rows there, pass it as cluster= instead."
            )
        if row_counts.min() == 0:
            raise InputError(
                f"model {quote_value(model)} has {len(rows)} rows, but the models together score "
                f"{len(row_counts)}.\nKeep only the rows that every model scored, and pass id= to "
                "pair them."
            )
        rows_by_model[model] = rows[np.argsort(subject_index[rows])]
    return rows_by_model


def _pivot_model_column(arguments: ArrayArguments, score: Any) -> ArrayArguments:
    """Convert long-format rows to one array of scores per model."""
    as_codes(arguments.y, "y")  # locates a missing label
    scores = as_scores(score, "scores")
    arguments.validate_columns(("y", arguments.y), ("scores", score))
    rows_by_model = _index_rows_by_model(arguments)
    first_model, first_rows = next(iter(rows_by_model.items()))
    columns = {name: values for name, values in arguments.columns.items() if name != "model"}
    arguments = replace(arguments, columns=columns)
    for name, values in [("y", arguments.y), *arguments.list_columns()]:
        vector = as_vector(values, name)
        for model, rows in rows_by_model.items():
            if len(mismatches := np.flatnonzero(vector[rows] != vector[first_rows])):
                remedy = "Pass id=, which says which rows are the same subject."
                if "id" in columns:
                    remedy = "Check that an id means the same subject for each model."
                raise InputError(
                    f"{name} differs between the models {quote_value(first_model)} and "
                    f"{quote_value(model)}, as in the paired rows {first_rows[mismatches[0]]} and "
                    f"{rows[mismatches[0]]}.\n{remedy}"
                )
    # The name is kept, because it can reveal that the labels are a censoring flag.
    y = pd.Series(as_vector(arguments.y, "y")[first_rows], name=getattr(arguments.y, "name", None))
    scores_by_model = {model: scores[rows] for model, rows in rows_by_model.items()}
    return arguments.take_columns(first_rows, y, scores_by_model)


def split_by_model(arguments: ArrayArguments, model_name: str | None) -> ArrayArguments:
    """Name the only model `model_name`, or split the scores by the column `model`."""
    if model_name is None and "model" not in arguments.columns:
        return arguments
    scores = collect_model_scores(arguments.scores, "higher")
    if len(scores) > 1:
        raise InputError(
            f"model= needs one array of scores, but scores has {format_examples(scores)}."
            "\nRemove model=, or pass only the column of scores."
        )
    [(score, _)] = scores.values()
    if model_name is None:
        return _pivot_model_column(arguments, score)
    return replace(arguments, scores={model_name: score})
