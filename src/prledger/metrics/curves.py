"""The precision–recall curve, and the areas that summarise a ranking."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from prledger.metrics.arrays import CountArray, Direction, FloatArray
from prledger.metrics.confusion import ConfusionTable, compute_fscore
from prledger.metrics.optimum import find_optimal_row
from prledger.metrics.parallel import run_on_blocks
from prledger.metrics.positive_class import resolve_positive, warn_if_below_chance
from prledger.metrics.ranking import Ranking, validate_labels_and_scores


def compute_ap(ranking: Ranking) -> float:
    """Return the sum of recall increments times precision, or NaN without positives."""
    if not ranking.n_positive:
        return math.nan
    steps = ranking.steps
    precision = steps.tp / (steps.tp + steps.fp)
    return min(1.0, float(np.sum(steps.positives * precision) / steps.tp[-1]))


def compute_auroc(ranking: Ranking) -> float:
    """Return the probability that a positive outranks a negative, a tie counting half."""
    steps = ranking.steps
    # Both counts are doubled, so that they remain integers when there are ties.
    discordant_count = np.sum(steps.positives * (steps.fp + ranking.fp_above_steps)).item()
    pair_count = 2 * ranking.n_positive * ranking.n_negative
    return max(0.0, float((pair_count - discordant_count) / pair_count)) if pair_count else math.nan


def compute_trapezoid_area(ranking: Ranking) -> float:
    """Return the trapezoidal area under the curve from (0, 1), as `auc(recall, precision)` does."""
    steps = ranking.steps
    tp_above = steps.tp - steps.positives
    selected_above = tp_above + ranking.fp_above_steps
    left_precision = np.where(
        selected_above, tp_above / np.where(selected_above, selected_above, 1), 1
    )
    right_precision = steps.tp / (steps.tp + steps.fp)
    doubled_area = np.sum(steps.positives * (left_precision + right_precision))
    return float(doubled_area) / (2 * ranking.n_positive)


def compute_interpolated_area(ranking: Ranking) -> float:
    """Integrate precision over recall, with TP and FP growing linearly between cutoffs."""
    steps = ranking.steps
    tp_above = steps.tp - steps.positives
    selected_above = tp_above + ranking.fp_above_steps
    tied_count = steps.positives + (steps.fp - ranking.fp_above_steps)
    positive_fraction = steps.positives / np.where(tied_count, tied_count, 1)
    log_growth = np.log1p(tied_count / np.where(selected_above, selected_above, 1))
    log_term = (tp_above - positive_fraction * selected_above) * log_growth
    return float(np.sum(positive_fraction * (steps.positives + log_term))) / ranking.n_positive


@dataclass(frozen=True, eq=False)
class PRCurve:
    """A precision–recall curve, as `pr_curve` returns it.

    It has one point per distinct score, strictest threshold first. Unlike scikit-learn's curve,
    it has no added point at recall 0.

    Attributes
    ----------
    thresholds : ndarray of shape (n_thresholds,)
        The distinct scores. Each selects the rows that have this score or a stricter one.
    precision, recall : ndarray of shape (n_thresholds,)
        The precision and the recall at each threshold.
    tp, fp : ndarray of shape (n_thresholds,)
        The true and the false positives at each threshold. With weights, these are sums of
        weights that are scaled to a mean of 1.
    average_precision : float
        The value of `prledger.average_precision`, or NaN if there are no positives.

    Examples
    --------
    >>> import prledger
    >>> curve = prledger.pr_curve([1, 0, 1, 0], [0.9, 0.8, 0.3, 0.1])
    >>> curve.tp.tolist(), curve.fp.tolist()
    ([1, 1, 2, 2], [0, 1, 1, 2])
    >>> curve.best_threshold, curve.best_f1
    (0.3, 0.8)
    """

    thresholds: FloatArray
    precision: FloatArray
    recall: FloatArray
    tp: CountArray
    fp: CountArray
    average_precision: float

    @classmethod
    def from_ranking(cls, ranking: Ranking) -> PRCurve:
        """Compute the curve of scores that are already ranked.

        Parameters
        ----------
        ranking : Ranking
            One model's validated scores and outcomes. For arrays, use `pr_curve`.

        Returns
        -------
        PRCurve
            The curve, with one point per distinct score.
        """
        counts = ranking.count_at_distinct_scores()
        point_count = len(counts.tp)
        precision, recall = np.empty(point_count), np.empty(point_count)

        def fill_block(rows: slice) -> None:
            tp = counts.tp[rows].astype(np.float64)
            np.divide(tp, tp + counts.fp[rows], out=precision[rows])
            recall[rows] = tp / ranking.n_positive if ranking.n_positive else 1

        run_on_blocks(fill_block, point_count)
        return cls(counts.thresholds, precision, recall, counts.tp, counts.fp, compute_ap(ranking))

    @cached_property
    def _confusion_table(self) -> ConfusionTable:
        return ConfusionTable(
            self.thresholds, self.tp, self.fp, self.tp[-1].item(), self.fp[-1].item()
        )

    @cached_property
    def f1(self) -> FloatArray:
        """The F1 score at each threshold."""
        return self._confusion_table.evaluate_formula(compute_fscore)

    @cached_property
    def _best_f1_index(self) -> int:
        return find_optimal_row(self._confusion_table, "fscore")

    @property
    def best_threshold(self) -> float:
        """The threshold with the highest F1. Among ties, the one that selects the fewest rows."""
        return float(self.thresholds[self._best_f1_index])

    @property
    def best_f1(self) -> float:
        """The F1 score at `best_threshold`."""
        return float(self.f1[self._best_f1_index])


def average_precision(
    y: ArrayLike,
    score: ArrayLike,
    *,
    positive: object = None,
    pos_label: object = None,
    direction: Direction = "higher",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the average precision (AP) of one model's scores.

    AP = Σ (R_k − R_{k−1}) · P_k, where R_k and P_k are the recall and the precision at the k-th
    distinct score. Tied scores are selected together. The curve is not interpolated, because a
    trapezoidal area can be too optimistic [1]_.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The labels. 0/1, -1/1 and true/false are recognised; other labels need `positive`.
    score : array-like of shape (n_rows,)
        The finite scores, paired with `y` by position.
    positive : object, optional
        The label of the positive class. By default it is 1 or true.
    pos_label : object, optional
        An alias of `positive`, and the name that scikit-learn's scorers need.
    direction : {"higher", "lower"}, default "higher"
        Whether a higher or a lower score predicts the positive class.
    sample_weight : array-like of shape (n_rows,), optional
        Non-negative sampling weights. Only their ratios matter.

    Returns
    -------
    float
        The average precision, from 0 to 1.

    Raises
    ------
    InputError
        If there are not exactly two classes, the positive label is unknown, a value is missing
        or not finite, a weight is negative, or the lengths or pandas indexes disagree.

    References
    ----------
    .. [1] Davis J, Goadrich M (2006). The relationship between precision-recall and ROC curves.
       Proceedings of the 23rd International Conference on Machine Learning, 233–240.

    Examples
    --------
    >>> import prledger
    >>> round(prledger.average_precision([1, 0, 1, 0], [0.9, 0.8, 0.3, 0.1]), 3)
    0.833
    >>> prledger.average_precision(["ill", "well"], [2, 7], positive="ill", direction="lower")
    1.0
    """
    positive = resolve_positive(positive, pos_label)
    sample, scores = validate_labels_and_scores(y, score, positive, sample_weight, order_only=True)
    ranking = Ranking(sample, scores, direction)
    warn_if_below_chance(ranking, positive)
    return compute_ap(ranking)


def pr_curve(
    y: ArrayLike,
    score: ArrayLike,
    *,
    positive: object = None,
    pos_label: object = None,
    direction: Direction = "higher",
    allow_single_class: bool = False,
    sample_weight: ArrayLike | None = None,
) -> PRCurve:
    """Compute precision, recall and F1 at every distinct score.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The labels. 0/1, -1/1 and true/false are recognised; other labels need `positive`.
    score : array-like of shape (n_rows,)
        The finite scores, paired with `y` by position.
    positive : object, optional
        The label of the positive class. By default it is 1 or true.
    pos_label : object, optional
        An alias of `positive`, and the name that scikit-learn's scorers need.
    direction : {"higher", "lower"}, default "higher"
        Whether a higher or a lower score predicts the positive class.
    allow_single_class : bool, default False
        Whether to accept labels of one class. With no positives, recall is then 1 and F1 is 0 at
        every threshold, as in scikit-learn, and AP is NaN.
    sample_weight : array-like of shape (n_rows,), optional
        Non-negative sampling weights. Only their ratios matter.

    Returns
    -------
    PRCurve
        The curve, strictest threshold first, with its average precision and its best F1.

    Raises
    ------
    InputError
        If the arrays are invalid, as for `average_precision`.

    References
    ----------
    .. [1] Davis J, Goadrich M (2006). The relationship between precision-recall and ROC curves.
       Proceedings of the 23rd International Conference on Machine Learning, 233–240.

    Examples
    --------
    >>> import prledger
    >>> curve = prledger.pr_curve([1, 0, 1, 0], [0.8, 0.8, 0.3, 0.1])
    >>> curve.thresholds.tolist()
    [0.8, 0.3, 0.1]
    >>> curve.precision.round(2).tolist(), curve.recall.tolist()
    ([0.5, 0.67, 0.5], [0.5, 1.0, 1.0])
    """
    positive = resolve_positive(positive, pos_label)
    ranking = Ranking.from_arrays(
        y,
        score,
        positive,
        direction,
        allow_single_class=allow_single_class,
        sample_weight=sample_weight,
    )
    warn_if_below_chance(ranking, positive)
    return PRCurve.from_ranking(ranking)
