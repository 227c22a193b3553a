"""Split the statuses that end follow-up into the event, competing events and censoring."""

from collections.abc import Sequence

import numpy as np

from prledger.config.project import Config
from prledger.data.fields import OUTCOME
from prledger.data.outcomes import find_positive_rows
from prledger.data.stacking import StackedColumns
from prledger.errors import InputError, format_examples, quote_value
from prledger.metrics.arrays import BoolArray, IntArray
from prledger.metrics.labels import ExtraLabelError, LabelClass, get_label_class
from prledger.migrations.conventions import PublicationConventions

CONFIG_CENSORING_REMEDY = "With `positive`, list every status that means censored under `negative`."


def _collect_classes(labels: Sequence[object]) -> set[LabelClass]:
    return set(map(get_label_class, labels))


def find_competing_labels(labels: Sequence[object], competing: Sequence[object]) -> BoolArray:
    """Return True for each of the distinct `labels` that `competing` lists."""
    competing_classes = _collect_classes(competing)
    return np.array([get_label_class(label) in competing_classes for label in labels])


def has_default_event(labels: Sequence[object], competing: Sequence[object]) -> bool:
    """Return whether the `labels` that do not compete are 0 and 1, so that 1 is the event."""
    return _collect_classes(labels) - _collect_classes(competing) in ({0.0, 1.0}, {1.0})


def validate_statuses(
    labels: Sequence[object],
    positive: Sequence[object],
    competing: Sequence[object],
    censored: Sequence[object] | None,
    censoring_remedy: str,
) -> None:
    """Raise ExtraLabelError if one of the distinct `labels` would be censored by mistake.

    `censored` lists the statuses that mean censoring. Without it, only one status may be neither
    `positive` nor `competing`. `censoring_remedy` tells how to declare the others.
    """
    classes = list(map(get_label_class, labels))
    event_classes = _collect_classes([*(positive or [1]), *competing])
    undeclared = set(classes) - event_classes - _collect_classes(censored or [])
    absent_labels = [label for label in competing if get_label_class(label) not in classes]
    if censored is None and len(undeclared) == 1 and absent_labels and undeclared != {0.0}:
        index = classes.index(undeclared.pop())
        raise ExtraLabelError(
            f"{quote_value(labels[index])} would be censored, while "
            f"{format_examples(absent_labels)} in `competing_events` is not among the statuses "
            f"{format_examples(labels)}.\nCorrect `competing_events`. {censoring_remedy}",
            index,
        )
    is_binary = len(set(classes)) <= 2 and not competing
    if censored is None and (is_binary or len(undeclared) <= 1):
        return
    indices = [index for index, label_class in enumerate(classes) if label_class in undeclared]
    if not indices:
        return
    index = next((index for index in indices if classes[index] != 0.0), indices[0])
    raise ExtraLabelError(
        f"the status {quote_value(labels[index])} is not declared as the event, a competing event "
        f"or censoring; the statuses are {format_examples(labels)}. Censoring a competing event "
        "overstates the risk.\nSet `positive` to the event, and list each status that prevents "
        f"it, such as death from another cause, under `competing_events`. {censoring_remedy}",
        index,
    )


def classify_statuses(
    config: Config,
    columns: StackedColumns,
    rows: IntArray | slice,
    conventions: PublicationConventions,
) -> tuple[BoolArray, BoolArray | None]:
    """Return the masks of the positive `rows` and of those that end in a competing event.

    The second is None without `competing_events`. A task's positive label never competes in it.
    """
    if config.horizon is None or not conventions.rejects_ambiguous_sources:
        return find_positive_rows(config, columns, rows), None
    labels, competing = columns.select_levels(OUTCOME, rows), config.competing_events or []
    censored = config.negative
    if censored is None and _collect_classes(labels.names) <= _collect_classes(
        config.positive_labels
    ):
        censored = []  # each status is some task's event, so none may default to censoring
    try:
        for positive in config.positive_labels_by_task:
            validate_statuses(labels.names, positive, competing, censored, CONFIG_CENSORING_REMEDY)
    except ExtraLabelError as error:
        location = columns.parser.locate_level(OUTCOME, labels.names[error.index])
        raise InputError(f"{location}: {error}") from None
    if not competing:
        return find_positive_rows(config, columns, rows), None
    # Every status is accounted for, so the positive ones can be compared with all the others.
    default_positive = "1" if has_default_event(labels.names, competing) else None
    settings = {
        "one_vs_rest": True,
        "negative": config.negative and [*config.negative, *competing],
        "positive": config.positive or default_positive,
    }
    outcome = find_positive_rows(config.model_copy(update=settings), columns, rows)
    return outcome, find_competing_labels(labels.names, competing)[labels.codes] & ~outcome
