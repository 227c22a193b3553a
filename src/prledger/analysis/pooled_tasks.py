"""Pool the rows of all tasks in one repeat, for micro averages."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from prledger.analysis.ranked_rows import RankedRows
from prledger.metrics.arrays import FloatArray
from prledger.metrics.reasons import ABSENT_TASK_REASON, NO_SCORES_REASON
from prledger.metrics.sample import Sample


def pool_tasks(
    task_rows: Sequence[RankedRows],
    sample: Sample,
    scores: Mapping[str, FloatArray],
    thread_count: int,
    *,
    pools_thresholds: bool,
) -> RankedRows:
    """Return the concatenation of `task_rows`, whose pooled values are `sample` and `scores`.

    If `pools_thresholds`, each row keeps its task's threshold.
    """
    settings = task_rows[0].settings
    absent_counts = Counter(model for rows in task_rows for model in rows.absent_models)
    thresholds = {
        model: np.concatenate(
            [
                np.broadcast_to(rows.thresholds[model], len(rows.sample.outcome))
                for rows in task_rows
            ]
        )
        for model in settings.models
        if pools_thresholds and model not in absent_counts
    }
    absent_models = {
        model: NO_SCORES_REASON if count == len(task_rows) else ABSENT_TASK_REASON
        for model, count in absent_counts.items()
    }
    return RankedRows(settings, sample, scores, thread_count, thresholds, absent_models)
