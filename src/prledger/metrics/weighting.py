"""Weights that are estimated from the rows: for censoring, and for a stated prevalence."""

import math
from dataclasses import dataclass

import numpy as np

from prledger.metrics.arrays import BoolArray, CountArray, FloatArray, IntArray


def divide_or_zero(numerator: CountArray, denominator: CountArray) -> FloatArray:
    """Divide elementwise, giving 0 where `denominator` is not positive."""
    quotient = np.zeros(np.shape(numerator))
    np.divide(numerator, denominator, out=quotient, where=denominator > 0)
    return quotient


class Censoring:
    """The reverse Kaplan–Meier estimator of the censoring distribution, within each stratum.

    `has_event` marks the rows with an event of any kind by the horizon, competing ones included.
    At a tied time, events precede censorings. A row's interval is the number of its stratum's
    distinct censoring times that it survived. Arrays by interval have one row per stratum.
    """

    def __init__(
        self, time: FloatArray, has_event: BoolArray, censored: BoolArray, strata: IntArray
    ) -> None:
        intervals = np.empty(len(time), np.intp)
        stratum_count, max_time_count = int(strata.max()) + 1, 0
        ends_before_horizon = has_event | censored
        for stratum in range(stratum_count):
            rows = strata == stratum
            censoring_times = np.unique(time[rows & censored])
            intervals[rows] = np.where(
                ends_before_horizon[rows],
                censoring_times.searchsorted(time[rows]),
                len(censoring_times),
            )
            max_time_count = max(max_time_count, len(censoring_times))
        self.censored = censored
        self._shape = stratum_count, max_time_count + 1
        self._flat_indices = np.ravel_multi_index((strata, intervals), self._shape)

    def _sum_by_interval(self, values: FloatArray) -> CountArray:
        return np.bincount(self._flat_indices, values, math.prod(self._shape)).reshape(self._shape)

    def _expand_to_rows(self, *columns: CountArray) -> FloatArray:
        """Join `columns` into an array by interval, and return each row's element of it."""
        return np.column_stack(columns).take(self._flat_indices)

    def _sum_over_survivors(self, values: FloatArray) -> CountArray:
        """Sum `values`, for each censoring time, over the rows that survived it."""
        return np.cumsum(self._sum_by_interval(values)[:, ::-1], axis=1)[:, ::-1][:, 1:]

    def _compute_censoring_odds(self, sampling_weight: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the odds of being censored at each censoring time, and the surviving weight."""
        censored_weight = self._sum_by_interval(sampling_weight * self.censored)[:, :-1]
        surviving_weight = self._sum_over_survivors(sampling_weight)
        return divide_or_zero(censored_weight, surviving_weight), surviving_weight

    def compute_factors(self, sampling_weight: FloatArray) -> FloatArray:
        """Return each row's inverse probability of being uncensored, or 0 if it is censored."""
        odds, _ = self._compute_censoring_odds(sampling_weight)
        inverse_survival = np.cumprod(1 + odds, axis=1)
        factors = self._expand_to_rows(np.ones(len(inverse_survival)), inverse_survival)
        return np.where(self.censored, 0.0, factors)

    def compute_indirect_influence(
        self, direct_influence: FloatArray, sampling_weight: FloatArray
    ) -> FloatArray:
        """Return each row's influence on an estimate through the other rows' factors."""
        odds, surviving_weight = self._compute_censoring_odds(sampling_weight)
        derivative = divide_or_zero(
            self._sum_over_survivors(direct_influence), surviving_weight * (1 + odds)
        )
        zeros = np.zeros(len(odds))
        censoring_term = self.censored * self._expand_to_rows(derivative, zeros)
        survival_term = self._expand_to_rows(zeros, np.cumsum(derivative * odds, axis=1))
        influence: FloatArray = sampling_weight * (censoring_term - survival_term)
        return influence


@dataclass(frozen=True, eq=False)
class Weighting:
    """All the rows from which weights are estimated. A subgroup's `Sample` indexes into these.

    Attributes
    ----------
    outcome
        True for each positive row.
    cluster
        Each row's cluster, or None if the rows are independent.
    sampling_weight
        Each row's known weight, which the estimated factors multiply.
    censoring
        The estimator of the censoring distribution, if any row is censored.
    prevalence
        The stated prevalence to which the classes are reweighted, if any.
    """

    outcome: BoolArray
    cluster: IntArray | None
    sampling_weight: FloatArray
    censoring: Censoring | None
    prevalence: float | None

    def _sum_by_class(self, values: FloatArray) -> CountArray:
        return np.bincount(self.outcome, values, 2)

    def compute_weights(self, draw_counts: FloatArray | float = 1.0) -> FloatArray:
        """Estimate each row's weight, in a resample that has it `draw_counts` times."""
        weight: CountArray = self.sampling_weight * draw_counts
        if self.censoring:
            weight = weight * self.censoring.compute_factors(weight)
        if self.prevalence is not None:
            target_totals = np.array([1 - self.prevalence, self.prevalence]) * len(weight)
            class_factors = divide_or_zero(target_totals, self._sum_by_class(weight))
            weight = weight * class_factors[self.outcome.view(np.int8)]
        return weight

    def propagate_influence(self, direct_influence: FloatArray) -> FloatArray:
        """Add to each row's `direct_influence` its influence through the estimated weights."""
        influence = direct_influence
        if self.prevalence is not None:
            weight = self.compute_weights()
            class_means = divide_or_zero(self._sum_by_class(influence), self._sum_by_class(weight))
            influence = influence - weight * class_means[self.outcome.view(np.int8)]
        if self.censoring:
            influence = influence + self.censoring.compute_indirect_influence(
                influence, self.sampling_weight
            )
        return influence
