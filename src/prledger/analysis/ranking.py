"""Each model's rank by the headline metric, and its difference from the leader."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from prledger.ledger.measures import Statistic, StatisticKey
from prledger.ledger.ranking import RANK, build_headline_key, get_best_direction, rank_values
from prledger.plan import Plan

# By part of a difference, the part of the reversed difference that it equals, and the sign.
REVERSED_PARTS = {
    None: (None, -1),
    "low": ("high", -1),
    "high": ("low", -1),
    "p_holm": ("p_holm", 1),
}

type StatisticsByKey = Mapping[StatisticKey, Statistic]


def _iter_difference(key: StatisticKey, statistics: StatisticsByKey) -> Iterator[Statistic]:
    """Yield the difference `key` and its parts, from `statistics` in either orientation.

    Without an `all_pairs` difference, the ordinary differences are those of all pairs.
    """
    reversed_key = key.with_fields(model=key.baseline, baseline=key.model)
    candidates = (
        oriented_key.with_fields(all_pairs=all_pairs)
        for all_pairs in (True, False)
        for oriented_key in (key, reversed_key)
    )
    source_key = next(filter(statistics.__contains__, candidates), None)
    if source_key is None:  # as in a task with one class in some repeat
        return
    for part, reversal in REVERSED_PARTS.items():
        source_part, sign = (part, 1) if source_key.model == key.model else reversal
        if source := statistics.get(source_key.with_fields(part=source_part)):
            value = sign * source.value if source.value else source.value  # never -0.0
            yield Statistic(key.with_fields(part=part), value, source.reason)


def _rank_models(
    models: Iterable[str], key: StatisticKey, statistics: StatisticsByKey
) -> dict[str, int | None]:
    """Return the rank of each of `models` by the estimate `key`, from the leader down."""
    estimates = {model: statistics.get(key.with_fields(model=model)) for model in models}
    values = {model: estimate.value for model, estimate in estimates.items() if estimate}
    return rank_values(values, get_best_direction(key.measure))


def find_leader(
    models: Iterable[str], key: StatisticKey, statistics: Iterable[Statistic]
) -> str | None:
    """Return the one of `models` that `add_ranking` puts first by the estimate `key`."""
    by_key = {item.key: item for item in statistics if item.key.measure == key.measure}
    return next(iter(_rank_models(models, key, by_key)), None)


def _iter_ranking(
    plan: Plan, key: StatisticKey, statistics: StatisticsByKey
) -> Iterator[Statistic]:
    """Yield the ranks by the estimate `key`, and each ranked model's difference from the first."""
    ranks = _rank_models(plan.config.models, key, statistics)
    leader = next(iter(ranks), None)
    for model, rank in ranks.items():
        if rank is None:
            continue
        yield Statistic(StatisticKey(RANK, key.dataset, model, task=key.task), rank)
        if model != leader:
            difference_key = key.with_fields(model=model, baseline=leader, all_pairs=True)
            yield from _iter_difference(difference_key, statistics)


def add_ranking(plan: Plan, dataset: str, statistics: Sequence[Statistic]) -> list[Statistic]:
    """Return `statistics` with the ranking of `dataset` and of each of its tasks, if it has one.

    Of the `all_pairs` differences in `statistics`, only those from the leader remain. Their
    p-values stay adjusted for all pairs, so they are valid although the data chose the leader.
    """
    if dataset != plan.ranked_dataset:
        return list(statistics)
    tasks = dict.fromkeys([None, *(statistic.key.task for statistic in statistics)])
    metric, has_tasks = plan.headline_metric, len(tasks) > 1
    keys = {task: build_headline_key(metric, dataset, task, has_tasks=has_tasks) for task in tasks}
    measures = {key.measure for key in keys.values()}
    statistics_by_task = defaultdict[str | None, dict[StatisticKey, Statistic]](dict)
    for statistic in statistics:
        if statistic.key.measure in measures:
            statistics_by_task[statistic.key.task][statistic.key] = statistic
    results = [statistic for statistic in statistics if not statistic.key.all_pairs]
    for task, key in keys.items():
        results += _iter_ranking(plan, key, statistics_by_task[task])
    return results
