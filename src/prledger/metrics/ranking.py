"""Count true and false positives under the rule `score >= threshold`, for every other metric."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from prledger.metrics.arrays import (
    CountArray,
    Direction,
    FloatArray,
    IntArray,
    as_labels,
    as_scores,
    get_direction_sign,
    require_aligned,
)
from prledger.metrics.parallel import gather_values, run_on_blocks
from prledger.metrics.sample import Sample
from prledger.metrics.sorting import search_sorted, sort_in_place, sort_with_indices

_POSITIVES, _NEGATIVES = 0, 1  # indices into the per-class weights


@dataclass(frozen=True)
class ThresholdCounts:
    """The true and false positives at each threshold. Thresholds are on the input's scale."""

    thresholds: FloatArray
    tp: CountArray
    fp: CountArray


@dataclass(frozen=True)
class RecallSteps:
    """The counts at each distinct score of a positive row, where alone recall increases.

    Attributes
    ----------
    positives
        The positives that have exactly this score.
    tp, fp
        The positives and the negatives that have this score or a higher one.
    values
        The oriented scores, in descending order.
    """

    positives: CountArray
    tp: CountArray
    fp: CountArray
    values: FloatArray


def _find_run_starts(sorted_values: FloatArray) -> IntArray:
    """Return the index of the first element of each run of equal values."""
    is_start = np.ones(len(sorted_values), dtype=bool)
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_start[1:])
    return np.flatnonzero(is_start)


def _compute_prefix_sums(values: FloatArray) -> FloatArray:
    """Return the sums of the first 0, 1, ..., n `values`."""
    return np.cumulative_sum(values, include_initial=True)


def validate_labels_and_scores(
    y: ArrayLike,
    score: ArrayLike,
    positive: object,
    sample_weight: ArrayLike | None,
    *,
    allow_single_class: bool = False,
    order_only: bool = False,
) -> tuple[Sample, FloatArray]:
    """Validate a caller's labels, weights and one model's scores, and return them as arrays."""
    outcome = as_labels(y, positive, allow_single_class=allow_single_class)
    scores = as_scores(score, order_only=order_only)
    sample = Sample(outcome).with_weights(sample_weight)
    require_aligned(("y", y), ("score", score), ("sample_weight", sample_weight))
    if not allow_single_class:
        sample.require_both_classes()
    return sample, scores


class Ranking:
    """One model's scores, sorted against the outcomes. Tied scores are selected together.

    Two plain sorts, of all scores and of the positives' scores, give every unweighted count
    without an argsort. With weights, every count is a sum of weights.

    Attributes
    ----------
    sample
        The outcomes, clusters and weights.
    sign
        1 if a higher score predicts a positive, and -1 if a lower one does.
    oriented_scores
        `sign` times the scores, in row order.
    sorted_scores
        The oriented scores in ascending order, without the rows of weight 0.
    positive_row_count, negative_row_count
        The number of rows of each class, without the rows of weight 0.
    n_positive, n_negative, n
        The total weight of each class, and of both.
    """

    def __init__(self, sample: Sample, scores: FloatArray, direction: Direction = "higher") -> None:
        self.sign = get_direction_sign(direction)
        self.sample = sample
        self.oriented_scores = scores if self.sign > 0 else -scores
        # The weights of the positives and of the negatives, each by descending score.
        self._class_weights: tuple[FloatArray, FloatArray] | None = None
        if sample.weight is None:
            self.sorted_scores = sort_in_place(self.oriented_scores.copy())
            self._positive_scores = sort_in_place(self.oriented_scores.compress(sample.outcome))
        else:
            self.sorted_scores, signed_weights = self._sort_weighted_rows(sample.weight)
            is_positive = signed_weights < 0
            self._positive_scores = self.sorted_scores.compress(is_positive)
            self._class_weights = (
                -signed_weights.compress(is_positive)[::-1],
                signed_weights[~is_positive][::-1],
            )
        self.positive_row_count = len(self._positive_scores)
        self.negative_row_count = len(self.sorted_scores) - self.positive_row_count
        totals = np.array([self.positive_row_count]), np.array([self.negative_row_count])
        self.n_positive: float = self._sum_top_weights(_POSITIVES, totals[0]).item()
        self.n_negative: float = self._sum_top_weights(_NEGATIVES, totals[1]).item()
        self.n = self.n_positive + self.n_negative

    @classmethod
    def from_arrays(
        cls,
        y: ArrayLike,
        score: ArrayLike,
        positive: object,
        direction: Direction,
        *,
        allow_single_class: bool = False,
        sample_weight: ArrayLike | None = None,
    ) -> Ranking:
        """Validate a caller's arrays and rank them."""
        sample, scores = validate_labels_and_scores(
            y, score, positive, sample_weight, allow_single_class=allow_single_class
        )
        return cls(sample, scores, direction)

    def _sort_weighted_rows(self, weight: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the sorted scores of the rows with weight, and their weights.

        A positive row's weight is negated, so that one array holds both weight and outcome.
        """
        scores = self.oriented_scores
        signed_weights = weight * (1 - 2 * self.sample.outcome.view(np.int8))
        has_weight = weight > 0
        if not has_weight.all():
            scores, signed_weights = (
                scores.compress(has_weight),
                signed_weights.compress(has_weight),
            )
        sorted_scores, order = sort_with_indices(scores)
        return sorted_scores, gather_values(signed_weights, order)

    @cached_property
    def _cumulative_weights(self) -> list[FloatArray]:
        return [_compute_prefix_sums(weights) for weights in self._class_weights or ()]

    def _sum_top_weights(self, class_index: int, row_counts: IntArray) -> CountArray:
        """Return the weight of the `row_counts` highest-scoring rows of one class."""
        if not self._class_weights:
            return row_counts
        return self._cumulative_weights[class_index].take(row_counts)

    def _apply_weights(self, thresholds: FloatArray, tp: IntArray, fp: IntArray) -> ThresholdCounts:
        """Convert the row counts `tp` and `fp` to sums of weights."""
        return ThresholdCounts(
            thresholds, self._sum_top_weights(_POSITIVES, tp), self._sum_top_weights(_NEGATIVES, fp)
        )

    def _count_selected_rows(self, thresholds: FloatArray) -> tuple[IntArray, IntArray]:
        """Return the numbers of positive and of negative rows that each threshold selects."""
        oriented_thresholds = self.sign * thresholds
        tp = self.positive_row_count - np.searchsorted(self._positive_scores, oriented_thresholds)
        unselected_counts = np.searchsorted(self.sorted_scores, oriented_thresholds)
        return tp, len(self.sorted_scores) - unselected_counts - tp

    def count_at_thresholds(self, thresholds: ArrayLike) -> ThresholdCounts:
        """Count the true and false positives at each of `thresholds`."""
        threshold_array = np.atleast_1d(np.asarray(thresholds, dtype=np.float64))
        return self._apply_weights(threshold_array, *self._count_selected_rows(threshold_array))

    def sum_squared_weights(self, thresholds: FloatArray) -> ThresholdCounts:
        """Sum the squared weights of the true and false positives, for use in variances."""
        tp, fp = self._count_selected_rows(thresholds)
        if not self._class_weights:
            return ThresholdCounts(thresholds, tp, fp)
        positive_sums, negative_sums = (
            _compute_prefix_sums(weights**2) for weights in self._class_weights
        )
        return ThresholdCounts(thresholds, positive_sums[tp], negative_sums[fp])

    def count_at_distinct_scores(self, *, include_rank_zero: bool = False) -> ThresholdCounts:
        """Count the true and false positives at every distinct score, strictest first.

        `include_rank_zero` prepends an infinite threshold, which selects no row.
        """
        offset, row_count = int(include_rank_zero), len(self.sorted_scores)
        steps = self._unweighted_steps
        has_ties = (self.sorted_scores[1:] == self.sorted_scores[:-1]).any()
        run_starts = _find_run_starts(self.sorted_scores)[::-1] if has_ties else None
        if run_starts is None:
            distinct_scores = self.sorted_scores[::-1]
            step_indices = offset + steps.tp + steps.fp - 1
        else:
            distinct_scores = self.sorted_scores[run_starts]
            lower_run_counts = np.searchsorted(run_starts[::-1], row_count - steps.tp - steps.fp)
            step_indices = offset + len(run_starts) - 1 - lower_run_counts
        threshold_count = offset + len(distinct_scores)
        # tp is constant from one step to the next, so it is run-length decoded.
        tp = np.repeat(np.r_[0, steps.tp], np.diff(step_indices, prepend=0, append=threshold_count))
        thresholds, fp = np.empty(threshold_count), np.empty(threshold_count, dtype=np.int64)
        thresholds[0], fp[0] = self.sign * np.inf, 0
        restore_sign = np.add if self.sign > 0 else np.subtract  # 0.0 ± x is never -0.0

        def fill_block(rows: slice) -> None:
            restore_sign(0.0, distinct_scores[rows], out=thresholds[offset:][rows])
            if run_starts is None:
                selected_counts = np.arange(rows.start, rows.stop) + 1
            else:
                selected_counts = row_count - run_starts[rows]
            np.subtract(selected_counts, tp[offset:][rows], out=fp[offset:][rows])

        run_on_blocks(fill_block, len(distinct_scores))
        return self._apply_weights(thresholds, tp, fp)

    @cached_property
    def _unweighted_steps(self) -> RecallSteps:
        run_starts = _find_run_starts(self._positive_scores)
        values, tp = self._positive_scores[run_starts], self.positive_row_count - run_starts
        fp = len(self.sorted_scores) - search_sorted(self.sorted_scores, values) - tp
        return RecallSteps(np.diff(tp[::-1], prepend=0), tp[::-1], fp[::-1], values[::-1])

    @cached_property
    def steps(self) -> RecallSteps:
        """The counts at each score where recall increases."""
        steps = self._unweighted_steps
        if not self._class_weights:
            return steps
        counts = self._apply_weights(steps.values, steps.tp, steps.fp)
        return RecallSteps(np.diff(counts.tp, prepend=0), counts.tp, counts.fp, steps.values)

    @cached_property
    def fp_above_steps(self) -> CountArray:
        """The negatives that score strictly above each step."""
        steps = self._unweighted_steps
        run_stops = search_sorted(self.sorted_scores, steps.values[::-1], side="right")[::-1]
        rows_above, tp_above = len(self.sorted_scores) - run_stops, steps.tp - steps.positives
        return self._sum_top_weights(_NEGATIVES, rows_above - tp_above)

    @cached_property
    def all_sorted_scores(self) -> FloatArray:
        """The oriented scores in ascending order, including the rows of weight 0."""
        has_every_row = len(self.sorted_scores) == len(self.oriented_scores)
        return self.sorted_scores if has_every_row else np.sort(self.oriented_scores)

    @property
    def rate_tolerance(self) -> float:
        """The rounding error that sums of weights can cause in a rate. Row counts are exact."""
        return 1e-12 if self._class_weights else 0.0

    def find_equivalent_thresholds(self, threshold: float) -> tuple[float, float]:
        """Return the closed range of thresholds that select the same rows as `threshold`."""
        scores = self.all_sorted_scores
        index = int(np.searchsorted(scores, self.sign * threshold))
        low = np.nextafter(scores[index - 1], np.inf) if index else -np.inf
        high = scores[index] if index < len(scores) else np.inf
        return (float(low), float(high)) if self.sign > 0 else (float(-high), float(-low))
