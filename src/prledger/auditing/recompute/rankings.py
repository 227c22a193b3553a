"""Two reference implementations of a ranking's areas and precision-recall curve."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

import numpy as np
from sklearn import metrics

UNSCORED_SCORE = -np.finfo(np.float64).max / 2  # ranks an unscored row last


def orient_scores(scores: Any, sign: int) -> Any:
    """Return scores in which higher means positive, and none is missing."""
    signed_scores, is_unscored = scores if sign > 0 else -scores, np.isnan(scores)
    if is_unscored.any():
        return np.where(is_unscored, UNSCORED_SCORE, signed_scores)
    return signed_scores


class SklearnRanking:
    """Identical rows merged into sample weights, which leaves scikit-learn little to sort.

    Attributes
    ----------
    outcome, scores, weights
        The merged rows: negatives first, and each class in ascending order of oriented score.
    """

    def __init__(self, outcome: Any, scores: Any, sign: int, weight: Any = None) -> None:
        oriented_scores = orient_scores(scores, sign)

        def merge_rows(mask: Any) -> Any:
            if weight is None:
                return np.unique(oriented_scores.compress(mask), return_counts=True)
            mask = mask & (weight > 0)
            distinct_scores, codes = np.unique(oriented_scores[mask], return_inverse=True)
            return distinct_scores, np.bincount(codes, weight[mask])

        negative_scores, negative_weights = merge_rows(~outcome)
        positive_scores, positive_weights = merge_rows(outcome)
        class_sizes = [len(negative_scores), len(positive_scores)]
        self.outcome = np.repeat(np.array([0, 1], dtype=np.int8), class_sizes)
        self.scores = np.r_[negative_scores, positive_scores]
        self.weights = np.r_[negative_weights, positive_weights].astype(np.float64)
        self._has_both_classes = all(class_sizes)

    def apply_metric(self, function: Callable[..., Any], **options: Any) -> Any:
        """Return the result of a scikit-learn metric, or None if the rows hold one class."""
        if not self._has_both_classes:
            return None
        return function(self.outcome, self.scores, sample_weight=self.weights, **options)

    @cached_property
    def _area_rows(self) -> tuple[Any, Any, Any]:
        """The outcomes, scores and weights, with each run of negatives merged into its first row.

        A run has no positive within it or tied with it, so merging it changes no area.
        """
        negative_count = len(self.outcome) - np.count_nonzero(self.outcome)
        negative_scores, positive_scores = np.split(self.scores, [negative_count])
        is_run_start = self.outcome.astype(bool)
        is_run_start[0] = True
        is_run_start[negative_scores.searchsorted(positive_scores, "left")] = True
        is_run_start[negative_scores.searchsorted(positive_scores, "right")] = True
        starts = np.flatnonzero(is_run_start)
        return self.outcome[starts], self.scores[starts], np.add.reduceat(self.weights, starts)

    def _compute_area(self, function: Callable[..., Any], **options: Any) -> Any:
        """Return `apply_metric` of an area under a curve, from the fewer `_area_rows`."""
        if not self._has_both_classes:
            return None
        outcome, scores, weights = self._area_rows
        return function(outcome, scores, sample_weight=weights, **options)

    def compute_ap(self) -> Any:
        """Return average precision, or None if the rows hold one class."""
        return self._compute_area(metrics.average_precision_score)

    def compute_auroc(self) -> Any:
        """Return AUROC, or None if the rows hold one class."""
        return self._compute_area(metrics.roc_auc_score)

    def compute_partial_auroc(self, max_fpr: float) -> Any:
        """Return the standardised area up to `max_fpr`."""
        return self._compute_area(metrics.roc_auc_score, max_fpr=max_fpr)

    @cached_property
    def _curve(self) -> Any:
        return self.apply_metric(metrics.precision_recall_curve)

    def compute_trapezoid_area(self) -> Any:
        """Return the trapezoidal area under the precision-recall curve."""
        return metrics.auc(self._curve[1], self._curve[0])

    @property
    def distinct_scores(self) -> Any:
        """The distinct oriented scores, highest first."""
        return self._curve[2][::-1]

    def compute_curve_points(self, indices: Any) -> tuple[Any, Any]:
        """Return recall and precision at `distinct_scores[indices]`."""
        return self._curve[1][-2::-1][indices], self._curve[0][-2::-1][indices]


class CountedRanking:
    """The same results from their definitions, by counting the rows that outrank each positive.

    A benchmark has thousands of rankings, and a call of scikit-learn costs more than its sorting.
    """

    def __init__(self, outcome: Any, scores: Any, sign: int) -> None:
        oriented_scores = orient_scores(scores, sign)
        self._scores = np.sort(oriented_scores)
        self._positive_scores = np.sort(oriented_scores.compress(outcome))
        positive_count = len(self._positive_scores)
        self._pair_count = positive_count * (len(self._scores) - positive_count)
        self._counts_at_or_above = self._count_selected(self._positive_scores, "left")
        self._counts_above = self._count_selected(self._positive_scores, "right")

    def _count_selected(self, thresholds: Any, side: Literal["left", "right"]) -> tuple[Any, Any]:
        """Return the numbers of positives and of rows that each threshold selects."""
        tp = len(self._positive_scores) - self._positive_scores.searchsorted(thresholds, side)
        return tp, len(self._scores) - self._scores.searchsorted(thresholds, side)

    def compute_ap(self) -> Any:
        """Return average precision, or None if the rows hold one class."""
        tp, selected = self._counts_at_or_above
        return float((tp / selected).sum()) / len(tp) if self._pair_count else None

    def compute_auroc(self) -> Any:
        """Return AUROC, or None if the rows hold one class."""
        counts = self._counts_at_or_above, self._counts_above
        discordant_pairs = sum(int((selected - tp).sum()) for tp, selected in counts) / 2
        return 1 - discordant_pairs / self._pair_count if self._pair_count else None

    def compute_partial_auroc(self, max_fpr: float) -> Any:
        """Return the standardised area up to `max_fpr`, for rows of both classes.

        A positive adds the FPR range in which it is selected, averaged over the orders of its ties.
        """
        negative_count = len(self._scores) - len(self._positive_scores)
        first_fpr, last_fpr = (
            (selected - tp) / negative_count
            for tp, selected in (self._counts_above, self._counts_at_or_above)
        )
        longest, shortest = (np.maximum(max_fpr - fpr, 0) for fpr in (first_fpr, last_fpr))
        tie_width = last_fpr - first_fpr
        fraction = np.divide(
            longest - shortest, tie_width, out=np.ones(len(longest)), where=tie_width > 0
        )
        area, chance_area = float(np.mean(fraction * (longest + shortest) / 2)), max_fpr**2 / 2
        return (1 + (area - chance_area) / (max_fpr - chance_area)) / 2

    def compute_trapezoid_area(self) -> Any:
        """Return the trapezoidal area under the precision-recall curve."""
        tp, selected = self._counts_above
        previous_precision = np.divide(tp, selected, out=np.ones(len(tp)), where=selected > 0)
        return (self.compute_ap() + float(previous_precision.sum()) / len(tp)) / 2

    @cached_property
    def distinct_scores(self) -> Any:
        """The distinct oriented scores, highest first."""
        return self._scores[np.append(self._scores[1:] != self._scores[:-1], True)][::-1]

    def compute_curve_points(self, indices: Any) -> tuple[Any, Any]:
        """Return recall and precision at `distinct_scores[indices]`."""
        tp, selected = self._count_selected(self.distinct_scores[indices], "left")
        return tp / len(self._positive_scores), tp / selected


type ReferenceRanking = SklearnRanking | CountedRanking
