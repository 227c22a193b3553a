"""The rules that choose a threshold, one entry each in `SELECTION_RULES`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from prledger.errors import InputError, quote_value, suggest_nearest
from prledger.metrics.arrays import CountArray, FloatArray
from prledger.metrics.confusion import (
    ALIASES,
    POSITION_COLUMNS,
    THRESHOLD_METRICS,
    ConfusionTable,
    MetricParameters,
    get_optimisable_metric,
    get_threshold_metric,
)
from prledger.metrics.intervals import compute_critical_value, compute_wilson_limits
from prledger.metrics.optimum import build_confusion_table, find_optimal_rows
from prledger.metrics.ranking import Ranking


@dataclass(frozen=True)
class ThresholdRequest:
    """A validated rule for choosing a threshold, with its arguments.

    `rule` is a key of `SELECTION_RULES`, or the name of a metric to optimise. See
    `prledger.choose_threshold` for the other attributes.
    """

    rule: str
    value: float | None = None
    ties: Literal["exclude", "include"] = "exclude"
    level: float = 0.95
    parameters: MetricParameters = MetricParameters()  # noqa: RUF009 - immutable

    def __post_init__(self) -> None:
        """Validate the rule and its arguments."""
        rule_names = [*SELECTION_RULES, *THRESHOLD_METRICS, *ALIASES]
        if self.rule not in (*rule_names, *POSITION_COLUMNS):
            hint = suggest_nearest(str(self.rule), rule_names)
            raise InputError(f"{quote_value(self.rule)} is not a rule.{hint}")
        if self.ties not in ("exclude", "include"):
            raise InputError('`ties` must be "exclude" or "include".')
        if not 0 < self.level < 1:
            raise InputError("`level` must lie between 0 and 1.")
        rule = SELECTION_RULES.get(self.rule)
        if rule is None:
            get_optimisable_metric(self.rule, self.parameters)
            if self.value is not None:
                raise InputError(f"The rule {self.rule} optimises a metric and takes no `value`.")
        elif self.value is None or not rule.is_valid_value(self.value):
            raise InputError(f"The rule {self.rule} needs a `value`: {rule.value_description}.")

    @property
    def target(self) -> float:
        """`value`, or NaN if the rule takes none."""
        return math.nan if self.value is None else self.value

    @property
    def needs_labels(self) -> bool:
        """Whether the rule needs labelled data to choose its threshold."""
        return self.rule not in SELECTION_RULES or self.constrained_metric is not None

    @property
    def constrained_metric(self) -> str | None:
        """The metric that must reach `value`, if the rule has such a constraint."""
        rule = SELECTION_RULES.get(self.rule)
        return rule.constrained_metric if rule else None

    def choose_threshold(self, ranking: Ranking) -> float:
        """Apply the rule to `ranking`. Raise InputError if no threshold satisfies it."""
        rule = SELECTION_RULES.get(self.rule)
        return rule.choose_threshold(ranking, self) if rule else _choose_optimum(ranking, self)


def _choose_optimum(ranking: Ranking, request: ThresholdRequest) -> float:
    """Return the strictest threshold that optimises the metric and selects at least one row."""
    table = build_confusion_table(ranking, None, request.parameters)
    rows = find_optimal_rows(table, request.rule)
    if not rows.any():
        raise InputError(
            f"The best {request.rule} comes from selecting no row at all, so there is no threshold "
            "to freeze. Choose a rule that weighs the positives more, such as fscore or min_recall."
        )
    return float(table.thresholds[rows[rows > 0][0]])


def _evaluate_metric(table: ConfusionTable, metric_name: str) -> FloatArray:
    return table.evaluate_formula(get_threshold_metric(metric_name).formula)


def _compute_effective_sample_sizes(ranking: Ranking, table: ConfusionTable) -> CountArray:
    """Return the effective sample size of precision at each cutoff after rank 0.

    That is the number of unweighted rows that would give the same variance. A class with no
    selected row is assigned its typical weight over all rows.
    """
    tp, fp = table.true_positives[1:], table.false_positives[1:]
    selected: CountArray = tp + fp
    if ranking.sample.weight is None:
        return selected
    squared_weights = ranking.sum_squared_weights(table.thresholds[1:])
    positive_weight, negative_weight = (
        np.divide(squares, sums, out=np.full(len(sums), squares[-1] / sums[-1]), where=sums > 0)
        for squares, sums in ((squared_weights.tp, tp), (squared_weights.fp, fp))
    )
    sample_sizes: CountArray = selected**2 / (fp * positive_weight + tp * negative_weight)
    return sample_sizes


def _choose_under_constraint(
    ranking: Ranking,
    request: ThresholdRequest,
    *,
    constrained_metric: str,
    objective: str,
    use_lower_bound: bool,
) -> float:
    """Maximise `objective` over the cutoffs at which `constrained_metric` reaches the target.

    Ties go to the highest `constrained_metric`, and then to the strictest cutoff.
    """
    table = build_confusion_table(ranking, None, request.parameters)
    attained_values = _evaluate_metric(table, constrained_metric)[1:]
    if use_lower_bound:
        sample_sizes = _compute_effective_sample_sizes(ranking, table)
        critical_value = compute_critical_value(request.level)
        attained_values = compute_wilson_limits(attained_values, sample_sizes, critical_value)[0]
    rows = 1 + np.flatnonzero(attained_values >= request.target - ranking.rate_tolerance)
    if not len(rows):
        best_index = len(attained_values) - 1 - int(np.argmax(attained_values[::-1]))
        best_threshold = float(table.thresholds[best_index + 1])
        selected_count = np.sum(ranking.oriented_scores >= ranking.sign * best_threshold)
        quantity = f"lower bound on {constrained_metric}" if use_lower_bound else constrained_metric
        raise InputError(
            f"No cutoff has a {quantity} of {request.target:g} or more. The best is "
            f"{attained_values[best_index]:.6g}, at threshold {best_threshold!r}, which "
            f"selects {selected_count} rows. Lower `value`, or choose another rule."
        )
    for metric_name in (objective, constrained_metric):
        values = _evaluate_metric(table, metric_name)[rows]
        rows = rows[values >= values.max() - ranking.rate_tolerance]
    return float(table.thresholds[rows[0]])


def _choose_top_k(ranking: Ranking, request: ThresholdRequest) -> float:
    """Return the threshold that selects the top k rows. k counts rows, whatever their weights."""
    scores = ranking.all_sorted_scores
    budget = min(int(request.target), len(scores))
    index = len(scores) - budget
    if request.ties == "exclude" and index and scores[index - 1] == scores[index]:
        index = int(np.searchsorted(scores, scores[index], side="right"))
    if index == len(scores):
        raise InputError(
            f"{np.sum(scores == scores[-1])} rows tie for the top score, so no cutoff selects "
            f"{budget} or fewer. Raise `value`, or set `ties` to include."
        )
    return ranking.sign * float(scores[index]) + 0.0


@dataclass(frozen=True)
class SelectionRule:
    """A rule that chooses a threshold from a `value`.

    Attributes
    ----------
    choose_threshold
        The function that applies the rule.
    description
        Text that completes "The threshold was ...". `{value}` is the ledger's formatted value.
        `{terms.recall}` and `{terms.precision}` are the names that the config's `terms` selects.
    constrained_metric
        The metric that must reach `value`, if any.
    value_description, is_valid_value
        The values that the rule accepts, as text for an error message and as a predicate.
    """

    choose_threshold: Callable[[Ranking, ThresholdRequest], float]
    description: str
    constrained_metric: str | None = None
    value_description: str = "a proportion from 0 to 1"
    is_valid_value: Callable[[float], bool] = lambda value: 0 <= value <= 1


def _build_constrained_rule(
    constrained_metric: str, description: str, *, objective: str, use_lower_bound: bool = False
) -> SelectionRule:
    """Return a rule that maximises `objective`, subject to a minimum of `constrained_metric`."""
    choose_threshold = partial(
        _choose_under_constraint,
        constrained_metric=constrained_metric,
        objective=objective,
        use_lower_bound=use_lower_bound,
    )
    return SelectionRule(choose_threshold, description, constrained_metric)


SELECTION_RULES: dict[str, SelectionRule] = {
    "min_precision": _build_constrained_rule(
        "precision",
        "chosen for the highest {terms.recall}, subject to a required {terms.precision} of {value}",
        objective="recall",
    ),
    "min_recall": _build_constrained_rule(
        "recall",
        "chosen for the highest {terms.precision}, subject to a required {terms.recall} of {value}",
        objective="precision",
    ),
    "min_specificity": _build_constrained_rule(
        "specificity",
        "chosen for the highest {terms.recall}, subject to a required specificity of {value}",
        objective="recall",
    ),
    "min_precision_bound": _build_constrained_rule(
        "precision",
        "chosen for the highest {terms.recall}, with a lower confidence bound that reaches "
        "a required {terms.precision} of {value}",
        objective="recall",
        use_lower_bound=True,
    ),
    "fixed": SelectionRule(
        lambda _, request: request.target,
        "supplied to the analysis, which did not estimate it",
        value_description="the threshold",
        is_valid_value=math.isfinite,
    ),
    "top_k": SelectionRule(
        _choose_top_k,
        "set in each data set, without its labels, to fit a selection budget of {value}",
        value_description="a whole number of rows",
        is_valid_value=lambda value: value >= 1 and float(value).is_integer(),
    ),
}
