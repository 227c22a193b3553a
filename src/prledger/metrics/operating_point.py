"""The counts and rates that one threshold gives on one data set."""

from dataclasses import dataclass

import numpy as np

from prledger.metrics.confusion import MetricParameters, get_threshold_metric
from prledger.metrics.optimum import build_confusion_table
from prledger.metrics.ranking import Ranking

_RATE_NAMES = ("precision", "recall", "specificity", "npv", "mcc")


@dataclass(frozen=True)
class OperatingPoint:
    """The result of applying one threshold to labelled data, as `Decision.apply` returns it.

    The counts are numbers of rows, and the rates are weighted. An undefined rate is NaN.

    Attributes
    ----------
    threshold : float
        The threshold that was applied.
    selected : int
        The rows that are predicted positive. This is the only count that includes censored rows.
    tp, fp, fn, tn : int
        The true positives, false positives, false negatives and true negatives.
    precision : float
        TP/(TP + FP), the positive predictive value.
    recall : float
        TP/(TP + FN), the sensitivity.
    specificity : float
        TN/(TN + FP).
    npv : float
        TN/(TN + FN), the negative predictive value.
    mcc : float
        The Matthews correlation coefficient [1]_.

    References
    ----------
    .. [1] Matthews BW (1975). Comparison of the predicted and observed secondary structure of T4
       phage lysozyme. Biochimica et Biophysica Acta, 405(2), 442–451.

    Examples
    --------
    >>> import prledger
    >>> y, score = [1, 0, 1, 0], [0.9, 0.8, 0.3, 0.1]
    >>> point = prledger.choose_threshold(y, score, "fixed", 0.3).apply(y, score)
    >>> point.tp, point.fp, point.recall, point.specificity
    (2, 1, 1.0, 0.5)
    """

    threshold: float
    selected: int
    tp: int
    fp: int
    fn: int
    tn: int
    precision: float
    recall: float
    specificity: float
    npv: float
    mcc: float

    @classmethod
    def from_ranking(cls, ranking: Ranking, threshold: float) -> OperatingPoint:
        """Apply a threshold to scores that are already ranked.

        Parameters
        ----------
        ranking : Ranking
            One model's validated scores and outcomes. For arrays, use `Decision.apply`.
        threshold : float
            The threshold, on the scale of the scores.

        Returns
        -------
        OperatingPoint
            The counts and rates at `threshold`.
        """
        table = build_confusion_table(ranking, np.array([threshold]), MetricParameters())
        formulas = [get_threshold_metric(name).formula for name in _RATE_NAMES]
        rates = dict(
            zip(_RATE_NAMES, table.evaluate_formulas(formulas)[:, 0].tolist(), strict=True)
        )
        sample = ranking.sample
        if sample.weight is None:
            tp, fp = int(table.true_positives[0]), int(table.false_positives[0])
            fn, tn = ranking.positive_row_count - tp, ranking.negative_row_count - fp
            selected_count = tp + fp
        else:
            is_selected = ranking.oriented_scores >= ranking.sign * threshold
            confusion_codes = (2 * sample.outcome + is_selected)[~sample.censored]
            tn, fp, fn, tp = np.bincount(confusion_codes, minlength=4).tolist()
            selected_count = int(np.count_nonzero(is_selected))
        return cls(threshold, selected_count, tp, fp, fn, tn, **rates)
