"""The rule `argmax`: assign each subject the class with the highest score.

The assignment is expressed as one threshold per row, so every metric at a threshold applies to it.
"""

import numpy as np

from prledger.config.settings import Settings
from prledger.data.table import PredictionTable
from prledger.errors import InputError
from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.groups import GroupKey, describe_group

OTHER_RULE_REMEDY = "use a threshold rule, such as `operating_point: {rule: fixed, value: 0.5}`"


def _index_rows(table: PredictionTable, class_rows: list[IntArray]) -> IntArray:
    """Return the row of each class and subject, given each class's rows in one repeat."""
    subjects = [table.subject_index[rows] for rows in class_rows]
    class_counts = np.bincount(np.concatenate(subjects))
    if incomplete_count := np.count_nonzero((class_counts > 0) & (class_counts != len(class_rows))):
        raise InputError(
            f"needs a row for each subject and class, but {incomplete_count} of "
            f"{np.count_nonzero(class_counts)} subjects lack one.\nSet `columns.id` to the column "
            "that identifies a subject in every task, keep rows without a score with "
            f"`missing: rank_last`, or {OTHER_RULE_REMEDY}."
        )
    return np.array(
        [rows[np.argsort(codes)] for rows, codes in zip(class_rows, subjects, strict=True)]
    )


def _validate_classes(table: PredictionTable, row_grid: IntArray) -> None:
    """Raise InputError unless each subject has exactly one class, and one weight."""
    class_counts = table.outcome[row_grid].sum(axis=0)
    if multilabel_count := np.count_nonzero(class_counts > 1):
        raise InputError(
            f"needs mutually exclusive classes, but {multilabel_count} of {len(class_counts)} "
            f"subjects are positive in several tasks.\nFor multilabel data, {OTHER_RULE_REMEDY}."
        )
    if unlabelled_count := np.count_nonzero(class_counts == 0):
        raise InputError(
            f"needs every class, but {unlabelled_count} of {len(class_counts)} subjects are "
            f"positive in no task.\nList every class under `tasks`, or {OTHER_RULE_REMEDY}."
        )
    weight = table.design.weight
    if weight is not None and np.ptp(weight[row_grid], axis=0).any():
        raise InputError(
            "needs one weight per subject, but `columns.weight` differs between a subject's "
            f"tasks.\nCorrect the weights, or {OTHER_RULE_REMEDY}."
        )


def compute_argmax_thresholds(
    table: PredictionTable, settings: Settings, dataset: str
) -> dict[GroupKey, dict[str, FloatArray]]:
    """Return, by group and model, thresholds that select the rows of each subject's best class.

    A tie goes to the class that `tasks` lists first. An unscored row is never selected.

    Raises
    ------
    InputError
        If a subject lacks a row for some class, or does not belong to exactly one class.
    """
    row_indices = table.index_groups()
    tasks = [task for task in settings.tasks if task in table.task_names]
    thresholds = {model: np.empty(table.row_count) for model in table.scores}
    for repeat in table.repeat_names:
        try:
            row_grid = _index_rows(table, [row_indices[task, repeat] for task in tasks])
            _validate_classes(table, row_grid)
        except InputError as error:
            location = filter(None, [f"The {dataset} set", describe_group((None, repeat))])
            raise InputError(f"{', '.join(location)}: the rule `argmax` {error}") from None
        for model, scores in table.scores.items():
            sign = 1 if settings.models[model].direction == "higher" else -1
            oriented_scores = np.nan_to_num(sign * scores[row_grid], nan=-np.inf)
            is_best = np.arange(len(tasks))[:, None] == oriented_scores.argmax(axis=0)
            thresholds[model][row_grid] = sign * np.where(is_best, -np.inf, np.inf)
    return {
        key: {model: values[rows] for model, values in thresholds.items()}
        for key, rows in row_indices.items()
    }
