"""Choose the tasks of a macro mean when the metric is undefined in some of them."""

import math
from collections import defaultdict
from collections.abc import Iterable

from prledger.metrics.means import MeanTerm
from prledger.metrics.reasons import NO_SCORES_REASON


def list_undefined_models(term: MeanTerm) -> list[int]:
    """Return the indices of the models that have scores but no value in `term`."""
    return [
        index
        for index, (value, reason) in enumerate(zip(term.values, term.reasons, strict=True))
        if math.isnan(value) and reason != NO_SCORES_REASON
    ]


def find_omitted_tasks(
    undefined_models: Iterable[tuple[str | None, int]], task_count: int
) -> set[str | None]:
    """Return which of `task_count` tasks to omit from every model's macro mean of one metric.

    `undefined_models` has a task and a model's index wherever that model has scores but no value
    in a repeat. Such a task is omitted, so that all models are averaged over the same tasks.
    Most tasks must remain: a model that is undefined in half of them causes no omission, and
    nothing is omitted if the other models together would remove half.
    """
    undefined_tasks: dict[int, set[str | None]] = defaultdict(set)
    for task, model_index in undefined_models:
        undefined_tasks[model_index].add(task)
    omitted_tasks = {
        task for tasks in undefined_tasks.values() if 2 * len(tasks) < task_count for task in tasks
    }
    return omitted_tasks if 2 * len(omitted_tasks) < task_count else set()
