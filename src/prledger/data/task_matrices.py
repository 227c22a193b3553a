"""Match the columns of multilabel or multiclass arrays to tasks, and stack them as rows."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from prledger.errors import InputError, format_examples, quote_value
from prledger.metrics.arrays import FloatArray, as_codes, as_scores, as_vector, require_aligned
from prledger.metrics.labels import get_label_class
from prledger.metrics.positive_class import PACKAGE_DIRECTORY

DEFAULT_MODEL = "score"


@dataclass(frozen=True)
class Matrix:
    """The columns of a two-dimensional argument.

    Attributes
    ----------
    argument
        The argument's name in error messages.
    columns
        The values of each column. A pandas column keeps its index.
    names
        The name of each column, or None for a plain array.
    """

    argument: str
    columns: list[Any]
    names: list[str] | None

    @property
    def explicit_names(self) -> list[str] | None:
        """`names`, or None if they are the defaults of pandas or polars."""
        indices = range(len(self.columns))
        defaults = [str(index) for index in indices], [f"column_{index}" for index in indices]
        return None if self.names in defaults else self.names

    def select_columns(self, tasks: list[str]) -> list[Any]:
        """Return the column of each of `tasks`: by name, or by position if there are no names."""
        if self.names is not None and set(tasks) <= set(self.names):
            return [self.columns[self.names.index(task)] for task in tasks]
        if names := self.explicit_names:
            missing_tasks = [task for task in tasks if task not in names]
            raise InputError(
                f"{self.argument} has no column {format_examples(missing_tasks)}; its columns are "
                f"{format_examples(names)}.\nColumns are matched by name. Rename them, or pass "
                ".to_numpy() to match them by position."
            )
        if len(self.columns) != len(tasks):
            raise InputError(
                f"{self.argument} has {len(self.columns)} columns, but there are {len(tasks)} "
                f"tasks: {format_examples(tasks)}. Pass one column per task."
            )
        return self.columns


@dataclass(frozen=True)
class StackedTasks:
    """The rows of each task, one task after another.

    Attributes
    ----------
    tasks
        The name of each task.
    y, scores
        The labels, and the scores by model.
    sources
        The name and one column of each original argument, for `require_aligned`.
    """

    tasks: list[str]
    y: Any
    scores: dict[str, FloatArray]
    sources: list[tuple[str, Any]]


def _reject_duplicate_names(names: list[str], argument: str) -> None:
    if duplicates := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{argument} has {format_examples(duplicates)} twice. Use unique names.")


def read_matrix(values: Any, argument: str) -> Matrix | None:
    """Return the columns of a table, a mapping or an array, or None unless it has several."""
    if isinstance(values, Mapping) or hasattr(values, "columns"):
        is_arrow_table = hasattr(type(values), "column_names")
        keys = list(values.column_names if is_arrow_table else getattr(values, "columns", values))
        names = list(map(str, keys))
        _reject_duplicate_names(names, argument)
        return Matrix(argument, [values[key] for key in keys], names) if len(keys) > 1 else None
    if len(getattr(values, "shape", ())) == 1:
        return None
    try:
        array = values.toarray() if hasattr(values, "toarray") else np.asanyarray(values)
    except TypeError, ValueError, RuntimeError:
        return None  # `as_vector` reports the cause
    if array.ndim != 2 or array.shape[1] < 2:
        return None
    return Matrix(
        argument, list(np.asarray(array).T if isinstance(array, np.matrix) else array.T), None
    )


def _is_column(values: Any) -> bool:
    return not isinstance(values, Mapping) and read_matrix(values, "scores") is None


def read_score_matrices(scores: Any) -> dict[str, Matrix | None]:
    """Return each model's matrix. A table, or a mapping of single columns, is one model's."""
    if not isinstance(scores, Mapping) or all(map(_is_column, scores.values())):
        return {DEFAULT_MODEL: read_matrix(scores, "scores")}
    _reject_duplicate_names(list(map(str, scores)), "scores")
    return {
        str(model): read_matrix(values, f"scores[{quote_value(model)}]")
        for model, values in scores.items()
    }


def parse_task_names(tasks: Any) -> list[str] | None:
    """Validate the argument `tasks`, and return its names as text."""
    if tasks is None:
        return None
    if isinstance(tasks, str | bytes | set | frozenset) or not isinstance(tasks, Iterable):
        raise InputError(f"tasks is a {type(tasks).__name__}; it must be a list of column names.")
    names = [str(task) for task in (tasks.tolist() if hasattr(tasks, "tolist") else tasks)]
    _reject_duplicate_names(names, "tasks")
    if not names or not all(names):
        raise InputError("tasks must have a non-empty name for each column.")
    return names


def _infer_task_names(matrices: list[Matrix]) -> list[str] | None:
    """Return the column names that all named `matrices` share, or None if none has names."""
    named_matrices = [matrix for matrix in matrices if matrix.explicit_names]
    if not named_matrices:
        return None
    first_matrix = named_matrices[0]
    tasks = first_matrix.names or []
    for matrix in named_matrices:
        if extra_names := [name for name in matrix.names or [] if name not in tasks]:
            raise InputError(
                f"{matrix.argument} has the columns {format_examples(extra_names)}, which "
                f"{first_matrix.argument} lacks; that has {format_examples(tasks)}.\n"
                "Columns are matched by name. Rename them, select the shared ones with tasks=, or "
                "pass .to_numpy() to match them by position."
            )
    return tasks


def _reject_ambiguous_order(matrices: list[Matrix], tasks: list[str]) -> None:
    """Raise InputError if an unnamed matrix could follow either of two column orders."""
    unnamed_matrices = [
        matrix
        for matrix in matrices
        if not matrix.explicit_names and set(matrix.names or ()) != set(tasks)
    ]
    if unnamed_matrices and any(matrix.explicit_names not in (None, tasks) for matrix in matrices):
        raise InputError(
            f"{unnamed_matrices[0].argument} has no column names, and the other arguments order "
            "theirs differently. Pass its order as tasks=."
        )


def _infer_class_names(labels: list[str], column_count: int) -> list[str]:
    """Return the class of each unnamed column: its index, or else the labels in sorted order."""
    classes = list(map(get_label_class, labels))
    if 0 in classes and set(classes) <= set(range(column_count)):
        return [str(index) for index in range(column_count)]
    if len(labels) != column_count:
        raise InputError(
            f"y has {len(labels)} classes ({format_examples(labels)}), but scores has "
            f"{column_count} columns. Pass the class of each column as tasks=."
        )
    warnings.warn(
        f"The columns of scores are taken to be the sorted classes {format_examples(labels)}, as "
        "from predict_proba. Pass tasks= to state their order.",
        skip_file_prefixes=(PACKAGE_DIRECTORY,),
    )
    return labels


def _list_sorted_labels(y: Any) -> tuple[list[str], Any]:
    """Return the distinct class labels in scikit-learn's order, and each row's index among them."""
    codes = as_codes(y, "y")
    labels = as_vector(y, "y")[np.unique(codes, return_index=True)[1]].tolist()
    order = sorted(
        range(len(labels)), key=lambda code: (isinstance(labels[code], str), labels[code])
    )
    return [str(labels[code]) for code in order], np.argsort(order)[codes]


def _find_class_index(label: str, tasks: list[str]) -> int:
    """Return the index of the task that `label` names, or that it alone is a spelling of."""
    if label in tasks:
        return tasks.index(label)
    label_class = get_label_class(label)
    indices = [index for index, task in enumerate(tasks) if get_label_class(task) == label_class]
    if len(indices) != 1:
        raise InputError(
            f"y has the class {quote_value(label)}, but the columns of scores are "
            f"{format_examples(tasks)}.\nName each column after its class, or pass an array with "
            "the class of each column as tasks=."
        )
    return indices[0]


def has_column_per_label(y: Any, matrix: Matrix) -> bool:
    """Return whether the labels `y` are classes that `matrix` scores, and not a binary outcome."""
    labels = set(map(get_label_class, _list_sorted_labels(y)[0]))
    if matrix.names is None:
        return len(labels) > 2
    if len(labels) > 2 and not matrix.explicit_names:
        return True
    is_binary = labels <= {0, 1} or labels <= {-1, 1}
    return not is_binary and labels <= set(map(get_label_class, matrix.names))


def stack_tasks(
    y: Any, labels: Matrix | None, scores: Mapping[str, Matrix | None], tasks: list[str] | None
) -> StackedTasks:
    """Stack the columns of the matrix `labels`, or one indicator per class of the vector `y`."""
    score_matrices = {model: matrix for model, matrix in scores.items() if matrix}
    if vector_models := [model for model in scores if model not in score_matrices]:
        owner = f" of {format_examples(vector_models)}" if score_matrices else ""
        raise InputError(
            f"With two-dimensional y, class labels or tasks=, scores{owner} must be an array or a "
            "DataFrame with one column per task or class."
        )
    matrices = [*filter(None, [labels]), *score_matrices.values()]
    if tasks is None and (tasks := _infer_task_names(matrices)):
        _reject_ambiguous_order(matrices, tasks)
    column_count = len(matrices[0].columns)
    if labels:
        tasks = tasks or [str(index) for index in range(column_count)]
        label_columns = labels.select_columns(tasks)
        for task, column in zip(tasks, label_columns, strict=True):
            as_codes(column, f"y[{quote_value(task)}]")  # locates a missing label
        sources = [("y", column) for column in label_columns]
        outcome = np.concatenate([as_vector(column, "y") for column in label_columns])
    else:
        classes, codes = _list_sorted_labels(y)
        tasks = tasks or _infer_class_names(classes, column_count)
        task_indices = np.array([_find_class_index(label, tasks) for label in classes])[codes]
        sources, outcome = [("y", y)], np.equal.outer(range(len(tasks)), task_indices).ravel()
    stacked_scores = {}
    for model, matrix in score_matrices.items():
        columns = dict(zip(tasks, matrix.select_columns(tasks), strict=True))
        stacked_scores[model] = np.concatenate(
            [
                as_scores(column, f"{matrix.argument}[{quote_value(task)}]")
                for task, column in columns.items()
            ]
        )
        sources += [(matrix.argument, column) for column in columns.values()]
    require_aligned(*sources)
    return StackedTasks(tasks, outcome, stacked_scores, list(dict(sources).items()))
