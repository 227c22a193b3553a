"""Convert outcome labels to a mask of positive rows."""

from collections.abc import Iterable

import numpy as np

from prledger.config.project import Config
from prledger.data.fields import OUTCOME
from prledger.data.stacking import StackedColumns
from prledger.errors import InputError, quote_value
from prledger.metrics.arrays import BoolArray, IntArray
from prledger.metrics.labels import ExtraLabelError, get_label_class, identify_positive_labels


def _locate_outcome(config: Config, columns: StackedColumns) -> str:
    """Return the location of the outcome column, or of the data set if it has several."""
    first, *others = columns.parser.list_source_columns(OUTCOME)
    if not others:
        return first.describe_location()
    return f"{columns.source_name}, column {quote_value(config.columns.outcome)}"


def _allows_absent_classes(config: Config, label_names: list[str]) -> bool:
    """Return whether each task is a class, and the config accounts for every label in the data.

    A class without rows then cannot be a misspelling of a label, or a shift of the class numbers.
    """
    listed_classes = set(map(get_label_class, [*config.positive_labels, *(config.negative or ())]))
    return (
        len(config.positive_labels_by_task) > 1
        and (config.one_vs_rest or config.negative is not None)
        and len(label_names) > 1
        and listed_classes.issuperset(map(get_label_class, label_names))
    )


def _match_labels(label_names: list[str], positive_labels: Iterable[str]) -> list[bool]:
    positive_classes = set(map(get_label_class, positive_labels))
    return [get_label_class(name) in positive_classes for name in label_names]


def find_positive_rows(
    config: Config, columns: StackedColumns, rows: IntArray | slice
) -> BoolArray:
    """Return True for each of `rows` that has its task's positive label. None may lack a label."""
    labels = columns.select_levels(OUTCOME, rows)
    sizes = np.bincount(labels.codes).tolist()
    allows_absent_classes = _allows_absent_classes(config, labels.names)
    try:
        is_positive_label = np.array(
            [
                _match_labels(labels.names, positive_labels)
                if allows_absent_classes
                else identify_positive_labels(
                    labels.names,
                    sizes,
                    positive_labels,
                    negative=config.negative and [*config.negative, *config.positive_labels],
                    one_vs_rest=config.one_vs_rest,
                )
                for positive_labels in config.positive_labels_by_task
            ]
        )
    except ExtraLabelError as error:
        location = columns.parser.locate_level(OUTCOME, labels.names[error.index])
        raise InputError(f"{location}: {error}") from None
    except InputError as error:
        raise InputError(f"{_locate_outcome(config, columns)}: {error}") from None
    task = columns.build_axis("task") if len(is_positive_label) > 1 else None
    if task:  # a task without rows is not on the axis
        task_names = list(config.tasks)
        is_positive_label = is_positive_label[[task_names.index(name) for name in task.names]]
    is_positive: BoolArray = (
        is_positive_label[task.codes[rows], labels.codes]
        if task
        else is_positive_label[0].take(labels.codes)
    )
    return is_positive
