"""Choose a threshold on a caller's arrays, and freeze it as a `Decision`."""

import hashlib
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from prledger.metrics.argument_types import require_type
from prledger.metrics.arrays import Direction, convert_to_float64
from prledger.metrics.confusion import MetricParameters
from prledger.metrics.decision import Decision
from prledger.metrics.positive_class import resolve_positive, warn_if_below_chance
from prledger.metrics.ranking import Ranking
from prledger.metrics.selection import ThresholdRequest


def _hash_ranking(ranking: Ranking) -> str:
    """Return the SHA-256 of the outcomes, the oriented scores and any weights, in row order."""
    digest = hashlib.sha256(ranking.sample.outcome.tobytes())
    digest.update(ranking.oriented_scores.astype("<f8").tobytes())
    if ranking.sample.weight is not None:
        digest.update(ranking.sample.weight.astype("<f8").tobytes())
    return digest.hexdigest()


def choose_threshold(
    y: ArrayLike,
    score: ArrayLike,
    rule: str = "min_precision",
    value: float | None = None,
    *,
    positive: object = None,
    pos_label: object = None,
    direction: Direction = "higher",
    ties: Literal["exclude", "include"] = "exclude",
    level: float = 0.95,
    beta: float = 1.0,
    cost_fp: float = 1.0,
    cost_fn: float = 1.0,
    model: str = "score",
    sample_weight: ArrayLike | None = None,
) -> Decision:
    """Choose a threshold on validation data, and freeze it for use on other data.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The labels. 0/1, -1/1 and true/false are recognised; other labels need `positive`.
    score : array-like of shape (n_rows,)
        The finite scores, paired with `y` by position.
    rule : str, default "min_precision"
        One of these rules, or a metric to optimise, such as "youden" or "mcc".

        - "min_precision": the highest recall with a precision of at least `value`.
        - "min_precision_bound": the same, for the Wilson lower limit [1]_ of precision.
        - "min_recall": the highest precision with a recall of at least `value`.
        - "min_specificity": the highest recall with a specificity of at least `value`.
        - "fixed": the threshold `value`.
        - "top_k": the `value` top-ranked rows of each set of scores.
    value : float, optional
        The argument of the rule. It must be omitted when `rule` is a metric.
    positive : object, optional
        The label of the positive class. By default it is 1 or true.
    pos_label : object, optional
        An alias of `positive`, and the name that scikit-learn's scorers need.
    direction : {"higher", "lower"}, default "higher"
        Whether a higher or a lower score predicts the positive class.
    ties : {"exclude", "include"}, default "exclude"
        Under "top_k", whether a run of tied scores that crosses rank k is selected.
    level : float, default 0.95
        The two-sided confidence level of "min_precision_bound".
    beta : float, default 1.0
        The weight of recall relative to precision in the metric "fscore".
    cost_fp, cost_fn : float, default 1.0
        The costs of a false positive and of a false negative in the metric "cost".
    model : str, default "score"
        The model name to record in the decision.
    sample_weight : array-like of shape (n_rows,), optional
        Non-negative sampling weights. Only their ratios matter.

    Returns
    -------
    Decision
        The threshold, with the rule and a checksum of the data.

    Raises
    ------
    InputError
        If the arrays are invalid, as for `average_precision`, the rule or its arguments are
        invalid, or no threshold satisfies the rule. For an unmet minimum, the message gives the
        best attainable value.

    References
    ----------
    .. [1] Wilson EB (1927). Probable inference, the law of succession, and statistical
       inference. Journal of the American Statistical Association, 22(158), 209–212.

    Examples
    --------
    >>> import prledger
    >>> y, score = [1, 0, 1, 0], [0.9, 0.8, 0.3, 0.1]
    >>> decision = prledger.choose_threshold(y, score, "min_precision", 0.6)
    >>> decision.threshold
    0.3
    >>> decision.select([0.5, 0.2]).tolist()
    [True, False]
    """
    positive = resolve_positive(positive, pos_label)
    require_type("a number", level=level, beta=beta, cost_fp=cost_fp, cost_fn=cost_fn)
    require_type("a number", value=value, is_optional=True)
    value = None if value is None else float(convert_to_float64(np.asarray(value)))
    request = ThresholdRequest(rule, value, ties, level, MetricParameters(beta, cost_fp, cost_fn))
    ranking = Ranking.from_arrays(y, score, positive, direction, sample_weight=sample_weight)
    warn_if_below_chance(ranking, positive)
    return Decision.from_request(
        request,
        ranking,
        model=model,
        direction=direction,
        positive=positive,
        data_sha256=_hash_ranking(ranking),
    )
