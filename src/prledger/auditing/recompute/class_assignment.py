"""Recompute the classes that the rule `argmax` assigns, and their overall accuracy."""

from typing import Any

import numpy as np
from sklearn import metrics

from prledger.auditing.recompute.inputs import ReferenceRows
from prledger.auditing.recompute.rankings import orient_scores
from prledger.auditing.recompute.values import ReferenceValues
from prledger.config.settings import Settings
from prledger.data.table import REPEAT, TASK, PredictionTable
from prledger.ledger.measures import StatisticKey


def recompute_row_thresholds(table: PredictionTable, settings: Settings) -> dict[str, Any]:
    """Return, by model, a threshold per row that selects only each subject's best row."""
    tasks = table.keys[TASK]
    class_indices = np.array([list(settings.tasks).index(name) for name in tasks.names])[
        tasks.codes
    ]
    subjects = table.subject_index.astype(np.int64) * len(table.repeat_names)
    subjects += table.keys[REPEAT].codes
    thresholds = {}
    for model, scores in table.scores.items():
        sign = 1 if settings.models[model].direction == "higher" else -1
        order = np.lexsort((class_indices, -orient_scores(scores, sign), subjects))
        best_rows = order[np.diff(subjects[order], prepend=-1) > 0]
        thresholds[model] = np.full(table.row_count, sign * np.inf)
        thresholds[model][best_rows] *= -1
    return thresholds


def recompute_overall_accuracy(key: StatisticKey, rows: ReferenceRows) -> ReferenceValues:
    """Return each model's accuracy on the `rows` of all classes in one repeat."""
    table, values = rows.table, {}
    classes, subjects = table.keys[TASK].codes, table.subject_index
    weight = None if rows.weight is None else rows.weight[table.outcome]
    for model, scores in table.scores.items():
        sign = 1 if rows.settings.models[model].direction == "higher" else -1
        is_selected = sign * scores >= sign * rows.row_thresholds[model]
        predicted_classes = np.full(subjects.max() + 1, -1)
        predicted_classes[subjects[is_selected]] = classes[is_selected]
        accuracy = metrics.accuracy_score(
            classes[table.outcome], predicted_classes[subjects[table.outcome]], sample_weight=weight
        )
        is_absent = model in rows.absent_models
        values[key.with_fields(measure="accuracy", model=model)] = None if is_absent else accuracy
    return values
