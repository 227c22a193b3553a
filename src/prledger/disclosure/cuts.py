"""Where a public release may cut a ranking, so that no bin is small or holds one class only."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from prledger.disclosure.measures import MIN_COUNT
from prledger.disclosure.tasks import TaskAnalysis
from prledger.metrics.arrays import FloatArray
from prledger.metrics.ranking import Ranking

MAX_QUANTILE_BINS = 20  # reported thresholds can add more bins

type ThresholdKey = tuple[bool, float | None]  # the `reference` and `at` of a statistic's key


class SafeCuts(NamedTuple):
    """A model's ranking in each repeat, the oriented scores to cut it at, and unsafe thresholds."""

    rankings: list[Ranking]
    cuts: FloatArray  # a row per ranking
    unsafe_thresholds: set[ThresholdKey]


def get_row_weights(ranking: Ranking) -> FloatArray:
    """Return the weight of each row, which is 1 in unweighted data."""
    weight = ranking.sample.weight
    return np.ones(len(ranking.oriented_scores)) if weight is None else weight


class Binning:
    """Cuts of several rankings into corresponding bins, with `MIN_COUNT` rows of each class each.

    Attributes
    ----------
    cuts
        The ascending oriented scores to cut at, in a row per ranking, from -inf to inf.
    """

    def __init__(self, rankings: Sequence[Ranking]) -> None:
        self.cuts: FloatArray = np.tile([-np.inf, np.inf], (len(rankings), 1))
        self._class_scores = [
            [
                np.sort(ranking.oriented_scores[(get_row_weights(ranking) > 0) & is_in_class])
                for is_in_class in (ranking.sample.outcome, ~ranking.sample.outcome)
            ]
            for ranking in rankings
        ]

    def try_cut(self, scores: Sequence[float]) -> bool:
        """Return whether it is safe to cut each ranking at its entry in `scores`.

        A safe cut is added, unless it selects the same rows as an existing one.
        """
        cuts = np.sort(np.c_[self.cuts, scores])
        counts = np.diff(  # by ranking, class and bin
            [
                [np.searchsorted(values, edges) for values in class_scores]
                for class_scores, edges in zip(self._class_scores, cuts, strict=True)
            ]
        )
        is_empty = (counts == 0).all(axis=1)
        if not ((counts >= MIN_COUNT).all(axis=1) | is_empty).all():
            return False
        if is_empty.any():
            return bool(is_empty.any(axis=1).all())
        # Bins are averaged over the rankings, so a cut must have the same index in each.
        if np.ptp((self.cuts < np.reshape(scores, (-1, 1))).sum(axis=1)):
            return False
        self.cuts = cuts
        return True


def _iter_reported_thresholds(
    task: TaskAnalysis, model: str, repeat_indices: Sequence[int]
) -> Iterator[tuple[ThresholdKey, list[float | None]]]:
    """Yield each threshold with results, the operating point first, and its value per repeat."""
    values_by_repeat = [
        {
            statistic.key.reference: statistic.value
            for statistic in task.repeats[index].statistics
            if (statistic.key.measure, statistic.key.model) == ("threshold", model)
            and not (statistic.key.group or statistic.key.part)
        }
        for index in repeat_indices
    ]
    for is_reference in values_by_repeat[0]:
        yield (is_reference, None), [values.get(is_reference) for values in values_by_repeat]
    for at in dict.fromkeys(s.key.at for s in task.statistics if s.key.model == model):
        if at is not None:
            yield (False, at), [at] * len(repeat_indices)


def find_safe_cuts(task: TaskAnalysis, model: str) -> SafeCuts:
    """Cut each repeat's ranking by `model` into bins with at least `MIN_COUNT` rows of each class.

    The candidates are the reported thresholds and then the quantiles of the scores, so no row's
    outcome determines the position of a cut. A cut is made only if it is safe in every repeat.
    """
    indices = [index for index, repeat in enumerate(task.repeats) if model in repeat.rankings]
    rankings = [task.repeats[index].rankings[model] for index in indices]
    binning, unsafe_thresholds = Binning(rankings), set()
    for key, values in _iter_reported_thresholds(task, model, indices):
        scores = [rankings[0].sign * value for value in values if value is not None]
        if scores and not (len(scores) == len(rankings) and binning.try_cut(scores)):
            unsafe_thresholds.add(key)
    steps = np.arange(1, MAX_QUANTILE_BINS)
    quantiles = [
        np.sort(ranking.oriented_scores)[steps * len(ranking.oriented_scores) // MAX_QUANTILE_BINS]
        for ranking in rankings
    ]
    for repeat_quantiles in zip(*quantiles, strict=True):
        binning.try_cut(repeat_quantiles)
    return SafeCuts(rankings, binning.cuts, unsafe_thresholds)
