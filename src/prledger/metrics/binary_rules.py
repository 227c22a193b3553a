"""The one operating point of a yes/no rule: a model whose scores take two values."""

from typing import NamedTuple

from prledger.metrics.curves import PRCurve
from prledger.metrics.ranking import Ranking


class RulePoint(NamedTuple):
    """The weighted rates of selecting the rows that have the more positive of two scores."""

    recall: float
    precision: float
    specificity: float


def find_rule_point(ranking: Ranking) -> RulePoint | None:
    """Return the operating point of `ranking` if it has two distinct scores, or else None."""
    scores = ranking.sorted_scores
    if scores[0] < scores[len(scores) // 2] < scores[-1]:  # avoids building the curve
        return None
    curve = PRCurve.from_ranking(ranking)
    if len(curve.tp) != 2:
        return None
    specificity = 1 - curve.fp[0] / curve.fp[1]
    return RulePoint(float(curve.recall[0]), float(curve.precision[0]), float(specificity))
