"""The receiver operating characteristic (ROC) curve and its area, computed from arrays."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prledger.metrics.arrays import (
    NARROW_FLOAT_TYPES,
    CountArray,
    Direction,
    FloatArray,
    as_vector,
    convert_to_float64,
)
from prledger.metrics.curves import compute_auroc
from prledger.metrics.positive_class import resolve_positive, warn_if_below_chance
from prledger.metrics.ranking import Ranking, validate_labels_and_scores


@dataclass(frozen=True, eq=False)
class ROCCurve:
    """A ROC curve, as `roc_curve` returns it.

    It starts at (0, 0), and then has one point per distinct score, strictest threshold first.
    These are the points of scikit-learn's `roc_curve` with `drop_intermediate=False`.

    Attributes
    ----------
    fpr, tpr : ndarray of shape (n_thresholds,)
        The false and the true positive rate at each threshold.
    tp, fp : ndarray of shape (n_thresholds,)
        The true and the false positives at each threshold. With weights, these are sums of
        weights that are scaled to a mean of 1.
    auroc : float
        The value of `prledger.auroc`, or NaN if there is only one class.

    Examples
    --------
    >>> import prledger
    >>> curve = prledger.roc_curve([1, 0, 1, 0], [0.9, 0.8, 0.3, 0.1])
    >>> curve.tp.tolist(), curve.fp.tolist(), curve.auroc
    ([0, 1, 1, 2, 2], [0, 0, 1, 1, 2], 0.75)
    """

    fpr: FloatArray
    tpr: FloatArray
    tp: CountArray
    fp: CountArray
    auroc: float
    _raw_thresholds: NDArray[Any] = field(repr=False)

    @cached_property
    def thresholds(self) -> FloatArray:
        """An infinite threshold, which selects no row, and then the distinct scores."""
        # This is deferred, because reading a float32 as a decimal costs more than the curve.
        return convert_to_float64(self._raw_thresholds)


def auroc(
    y: ArrayLike,
    score: ArrayLike,
    *,
    positive: object = None,
    pos_label: object = None,
    direction: Direction = "higher",
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the area under the ROC curve (AUROC) of one model's scores.

    AUROC is the probability that a random positive row outranks a random negative row, where a
    tie counts half [1]_.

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
        The area, from 0 to 1.

    Raises
    ------
    InputError
        If the arrays are invalid, as for `average_precision`.

    References
    ----------
    .. [1] Hanley JA, McNeil BJ (1982). The meaning and use of the area under a receiver operating
       characteristic (ROC) curve. Radiology 143, 29–36.

    Examples
    --------
    >>> import prledger
    >>> prledger.auroc([1, 0, 1, 0], [0.9, 0.8, 0.3, 0.1])
    0.75
    >>> prledger.auroc(["ill", "well"], [2, 7], positive="ill", direction="lower")
    1.0
    """
    positive = resolve_positive(positive, pos_label)
    sample, scores = validate_labels_and_scores(y, score, positive, sample_weight, order_only=True)
    ranking = Ranking(sample, scores, direction)
    warn_if_below_chance(ranking, positive)
    return compute_auroc(ranking)


def roc_curve(
    y: ArrayLike,
    score: ArrayLike,
    *,
    positive: object = None,
    pos_label: object = None,
    direction: Direction = "higher",
    allow_single_class: bool = False,
    sample_weight: ArrayLike | None = None,
) -> ROCCurve:
    """Compute the false and the true positive rate at every distinct score.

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
        Whether to accept labels of one class. The absent class's rate is then NaN at every
        threshold, as in scikit-learn, and so is AUROC.
    sample_weight : array-like of shape (n_rows,), optional
        Non-negative sampling weights. Only their ratios matter.

    Returns
    -------
    ROCCurve
        The curve from (0, 0) to (1, 1), with its area.

    Raises
    ------
    InputError
        If the arrays are invalid, as for `average_precision`.

    Examples
    --------
    >>> import prledger
    >>> curve = prledger.roc_curve([1, 0, 1, 0], [0.8, 0.8, 0.3, 0.1])
    >>> curve.thresholds.tolist()
    [inf, 0.8, 0.3, 0.1]
    >>> curve.fpr.tolist(), curve.tpr.tolist()
    ([0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 1.0, 1.0])
    """
    positive = resolve_positive(positive, pos_label)
    sample, scores = validate_labels_and_scores(
        y, score, positive, sample_weight, allow_single_class=allow_single_class, order_only=True
    )
    ranking = Ranking(sample, scores, direction)
    warn_if_below_chance(ranking, positive)
    counts = ranking.count_at_distinct_scores(include_rank_zero=True)
    fpr, tpr = (
        counts.fp / (ranking.n_negative or np.nan),
        counts.tp / (ranking.n_positive or np.nan),
    )
    thresholds: NDArray[Any] = counts.thresholds
    if (score_type := as_vector(score, "score").dtype.type) in NARROW_FLOAT_TYPES:
        thresholds = thresholds.astype(score_type)
    return ROCCurve(fpr, tpr, counts.tp, counts.fp, compute_auroc(ranking), thresholds)
