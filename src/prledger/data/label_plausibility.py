"""Reject outcome labels that very likely do not mean what the config says."""

import re

import numpy as np

from prledger.config.project import Config
from prledger.data.fields import OUTCOME
from prledger.data.missing_codes import mask_coded_text
from prledger.data.outcome_coding import reject_ambiguous_coding
from prledger.data.stacking import StackedColumns
from prledger.errors import InputError, quote_value
from prledger.metrics.labels import LabelClass, get_label_class

IGNORE_INDICES = (255, 65535)  # -1 in the unsigned types of segmentation masks
NO_CLASS_WORD = re.compile(r"\W*(ignored?|unk|unknown|unlabell?ed|missing|void|pad)\W*")
SUM_TOLERANCE = 0.02  # allows for probabilities that were rounded to two decimals


def _is_ignore_label(label: LabelClass, other_labels: list[LabelClass]) -> bool:
    """Return whether `label` is a customary mark of an unlabelled row, beside `other_labels`."""
    if isinstance(label, str):
        return NO_CLASS_WORD.fullmatch(label) is not None
    numbers = [other for other in other_labels if isinstance(other, float)]
    if label in IGNORE_INDICES:
        return label > 2 * max(numbers, default=0)
    if label >= 0:
        return False
    # A scale such as -1, 0, 1 is symmetric, and one such as -3, -2, -1 has no gap.
    if label == -1:
        return all(number >= 0 for number in numbers) and max(numbers, default=0) != 1
    return -label not in numbers and all(abs(number - label) > 1 for number in numbers)


def _has_exhaustive_tasks(columns: StackedColumns) -> bool:
    """Return whether a model's scores sum to 1 over the tasks, which are then all the classes."""
    first = columns.groups[0]
    groups = [
        group
        for group in columns.groups
        if group.levels.get("repeat") == first.levels.get("repeat")
    ]
    is_aligned = all(np.array_equal(group.subjects, first.subjects) for group in groups)
    if len(groups) < 2 or not is_aligned:
        return False
    for field, scores in columns.values.items():
        if field.role == "score":
            totals = np.sum([scores[group.rows] for group in groups], axis=0)
            totals = totals[~np.isnan(totals)]
            if len(totals) and (np.abs(totals - 1) <= SUM_TOLERANCE).all():
                return True
    return False


def _reject_classless_labels(config: Config, columns: StackedColumns) -> None:
    """Raise InputError if `one_vs_rest` would count as negative a label that is no class."""
    names = columns.parser.level_names[OUTCOME]
    classes = list(map(get_label_class, names))
    declared_labels = [*config.positive_labels, *(config.competing_events or [])]
    declared_classes = set(map(get_label_class, declared_labels))
    is_multiclass = len(config.positive_labels_by_task) > 1
    has_unlisted_labels = not declared_classes.issuperset(classes)
    is_exhaustive = is_multiclass and has_unlisted_labels and _has_exhaustive_tasks(columns)
    for name, label in zip(names, classes, strict=True):
        if label in declared_classes:
            continue
        if _is_ignore_label(label, [other for other in classes if other != label]):
            cause = "looks like the mark of a row that belongs to no class"
        elif is_exhaustive:
            cause = "is not in `tasks`, although the scores of those classes sum to 1"
        else:
            continue
        raise InputError(
            f"{columns.parser.locate_level(OUTCOME, name)}: {quote_value(name)} {cause}, and "
            "`one_vs_rest` would count it as negative.\n"
            f"To exclude such rows, set `missing_codes: [{name}]` and `missing: drop`. If they "
            "are negative, list every label that is never positive under `negative`."
        )


def reject_misread_labels(config: Config, columns: StackedColumns) -> None:
    """Raise InputError if the positive class is ambiguous, or a label belongs to no class."""
    missing_codes = config.get_missing_codes(config.columns.outcome)
    if config.positive is None:
        for file, name, _ in columns.parser.iter_file_columns(OUTCOME):
            column = mask_coded_text(file.table.get_column(name), missing_codes or [])
            reject_ambiguous_coding(column, has_time=bool(config.columns.time))
    elif config.one_vs_rest and config.negative is None and missing_codes is None:
        _reject_classless_labels(config, columns)
