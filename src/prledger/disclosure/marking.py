"""Mark the statistics to withhold for a cause that the ledger alone does not show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from prledger.analysis.results import Analysis
from prledger.disclosure.cuts import find_safe_cuts
from prledger.disclosure.measures import (
    DATASET_SIZES,
    MIN_COUNT,
    SCORED_ROW_SUMMARIES,
    is_threshold_result,
)
from prledger.disclosure.suppression import (
    WithholdingRule,
    build_count_rule,
    build_table_rule,
)
from prledger.disclosure.tasks import (
    TaskAnalysis,
    count_subjects,
    list_releasable_tasks,
    split_tasks,
)
from prledger.errors import InputError
from prledger.ledger.measures import MEASURES, Statistic, StatisticKey


def _build_threshold_rule(task: TaskAnalysis) -> WithholdingRule:
    """Return the rule for thresholds that isolate a few rows from an end or from another cut."""
    unsafe_thresholds = {
        (model, *threshold)
        for model in task.ranked_models
        for threshold in find_safe_cuts(task, model).unsafe_thresholds
    }

    def is_withheld(key: StatisticKey) -> bool:
        return is_threshold_result(key.measure) and any(
            (model, key.reference, key.at) in unsafe_thresholds
            for model in (key.model, key.baseline)
        )

    return is_withheld


def _build_unscored_rule(statistics: Sequence[Statistic]) -> WithholdingRule:
    """Return the rule for the summaries of a model's scored rows, if it left only a few out."""
    reveals_small_count = build_count_rule(statistics)

    def is_withheld(key: StatisticKey) -> bool:
        coverage_key = key.with_fields(measure="coverage")
        return key.measure in SCORED_ROW_SUMMARIES and reveals_small_count(coverage_key)

    return is_withheld


def _list_task_rules(task: TaskAnalysis) -> list[WithholdingRule]:
    """Return the rules of a releasable task. A mean is withheld if any repeat's value would be."""
    rules = [_build_threshold_rule(task)]
    if len(task.repeats) > 1:
        rules += map(build_table_rule, task.repeat_statistics)
        rules += map(build_count_rule, task.repeat_statistics)
    return [*rules, *map(_build_unscored_rule, task.repeat_statistics)]


def _find_revealing_columns(tasks: Sequence[TaskAnalysis], subject_count: float | None) -> set[str]:
    """Return the subgroup and fold columns in which other tasks would reveal a small count.

    If the tasks are exclusive classes of the same subjects, a level's positives sum to its size.
    """
    row_counts, positive_counts = zip(*(task.count_rows() for task in tasks), strict=True)
    if len(tasks) == 1 or {*row_counts} != {subject_count} or sum(positive_counts) > row_counts[0]:
        return set()
    columns = set()
    sizes: dict[tuple[int, tuple[str, str]], float] = {}  # by repeat index and level
    positives = defaultdict[tuple[int, tuple[str, str]], float](float)
    for task in tasks:
        for index, statistics in enumerate(task.repeat_statistics):
            is_withheld = build_table_rule(statistics)
            for key, value in ((s.key, s.value or 0) for s in statistics):
                if key.group and key.measure == "n_test":
                    sizes[index, key.group] = value
                    columns |= {key.group[0]} if is_withheld(key) else set()
                elif key.group and key.measure == "n_positive":
                    positives[index, key.group] += value
    return columns | {
        level[0]
        for (index, level), size in sizes.items()
        if 0 < size - positives[index, level] < MIN_COUNT
    }


def _is_harmless(statistic: Statistic, *, has_tasks: bool) -> bool:
    """Return whether `statistic` counts repeats, or says that a model scored all of a task."""
    measure = statistic.key.measure
    return measure in ("n_repeats", "n_imputations") or (
        has_tasks and measure == "coverage" and statistic.value == 1
    )


def mark_withheld_statistics(analysis: Analysis, primary_dataset: str = "test") -> list[Statistic]:
    """Return the statistics of `analysis`, with `withheld` set on those that the rows make unsafe.

    Raises InputError if `primary_dataset`, or any data set with tasks, has nothing to release.
    """
    tasks = split_tasks(analysis)
    rules_by_task = {task.name: _list_task_rules(task) for task in list_releasable_tasks(analysis)}
    dataset, has_tasks = analysis.statistics[0].key.dataset, tasks[0].name is not None
    if not rules_by_task and (has_tasks or dataset == primary_dataset):
        raise InputError(
            f"config.yaml, bundle.rows: the {dataset} set has too few positives or negatives"
            f"{' in its tasks' if has_tasks else ''}, so nothing of it can be released. Each class "
            f"needs {MIN_COUNT} rows.\nLeave that set out, or set `rows: true` and do not share "
            "outputs/."
        )
    revealing_columns = _find_revealing_columns(tasks, count_subjects(analysis))
    has_several_repeats = any(len(task.repeats) > 1 for task in tasks)

    def is_withheld(key: StatisticKey) -> bool:
        # Each repeat's value is one more equation in the same rows' outcomes.
        is_count_spread = key.part == "sd" and MEASURES[key.measure].kind == "count"
        if has_several_repeats and (key.repeat is not None or is_count_spread):
            return True
        if key.measure == "n_per_task":  # its range has the size of the smallest task
            return any(len(group.sample.outcome) < MIN_COUNT for group in analysis.groups.values())
        if has_tasks and key.task is None:  # with the other tasks, it gives a withheld task's value
            return len(rules_by_task) < len(tasks) and key.measure not in DATASET_SIZES
        if key.task not in rules_by_task:
            return True
        if key.group and key.group[0] in revealing_columns:
            return True
        return any(rule(key) for rule in rules_by_task[key.task])

    return [
        statistic
        if _is_harmless(statistic, has_tasks=has_tasks)
        else replace(statistic, withheld=is_withheld(statistic.key))
        for statistic in analysis.statistics
    ]
