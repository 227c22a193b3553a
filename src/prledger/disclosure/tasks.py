"""The tasks of a data set that a public release may report. A plain data set is one task."""

from dataclasses import dataclass, field

import numpy as np

from prledger.analysis.results import Analysis, GroupAnalysis
from prledger.disclosure.measures import MIN_COUNT
from prledger.ledger.measures import Statistic


@dataclass(eq=False)
class TaskAnalysis:
    """The part of an analysis that belongs to one task.

    Attributes
    ----------
    name
        The task, or None in a data set without tasks.
    repeats
        The rows and the statistics of each repeat.
    statistics
        The task's statistics in the ledger, which are means if there are repeats.
    """

    name: str | None
    repeats: list[GroupAnalysis] = field(default_factory=list)
    statistics: list[Statistic] = field(default_factory=list)

    @property
    def repeat_statistics(self) -> list[list[Statistic]]:
        """The statistics of each repeat."""
        return [repeat.statistics for repeat in self.repeats]

    @property
    def ranked_models(self) -> list[str]:
        """The models that have a ranking in any repeat."""
        return list(dict.fromkeys(model for repeat in self.repeats for model in repeat.rankings))

    def count_smallest_class(self) -> int:
        """Return the fewest rows of non-zero weight that either class has in any repeat."""
        class_counts = (
            np.bincount(sample.outcome, None if sample.weight is None else sample.weight > 0, 2)
            for sample in (repeat.sample for repeat in self.repeats)
        )
        return int(min(counts.min() for counts in class_counts))

    def count_rows(self) -> tuple[float, float]:
        """Return the numbers of rows and of positives, as means over the repeats."""
        outcomes = [repeat.sample.outcome for repeat in self.repeats]
        positive_count = sum(map(np.count_nonzero, outcomes))
        return sum(map(len, outcomes)) / len(outcomes), float(positive_count / len(outcomes))


def split_tasks(analysis: Analysis) -> list[TaskAnalysis]:
    """Return every task of `analysis`."""
    tasks = {name: TaskAnalysis(name) for name, _ in analysis.groups}
    for key, group in analysis.groups.items():
        tasks[key[0]].repeats.append(group)
    for statistic in analysis.statistics:
        if task := tasks.get(statistic.key.task):
            task.statistics.append(statistic)
    return list(tasks.values())


def count_subjects(analysis: Analysis) -> float | None:
    """Return the number of subjects across all tasks, if the ledger reports it."""
    keys_and_values = ((statistic.key, statistic.value) for statistic in analysis.statistics)
    return next(
        (
            value
            for key, value in keys_and_values
            if key.measure == "n_test" and not (key.task or key.repeat or key.group or key.part)
        ),
        None,
    )


def list_releasable_tasks(analysis: Analysis) -> list[TaskAnalysis]:
    """Return the tasks whose results may be published.

    A task with a small class is withheld. So are the smallest other tasks, until subtraction from
    a total gives no small count. For example, the positives of exclusive classes sum to the number
    of subjects.
    """
    tasks = split_tasks(analysis)
    releasable = [task for task in tasks if task.count_smallest_class() >= MIN_COUNT]
    if tasks[0].name is None:
        return releasable
    counts = {task: task.count_rows() for task in tasks}
    subject_count = count_subjects(analysis) or 0
    total_row_count = sum(row_count for row_count, _ in counts.values())
    while releasable:
        row_count, positive_count = np.sum([counts[task] for task in releasable], axis=0)
        remainders = np.round(
            [
                subject_count - positive_count,
                subject_count - row_count,
                total_row_count - row_count,
            ],
            6,
        )
        reveals_empty_class = remainders[0] == 0 and len(releasable) < len(tasks)
        if not (reveals_empty_class or ((remainders > 0) & (remainders < MIN_COUNT)).any()):
            break
        releasable.remove(min(releasable, key=lambda task: counts[task][1]))
    return releasable
