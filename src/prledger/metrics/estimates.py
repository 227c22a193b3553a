"""The input and the output of every metric's estimator."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, cast

import numpy as np

from prledger.metrics.arrays import BoolArray, Direction, FloatArray
from prledger.metrics.parameters import ParameterValue
from prledger.metrics.ranking import Ranking
from prledger.metrics.reasons import NOT_RISK_REASON, UNSCORED_REASON
from prledger.metrics.registry import METRICS
from prledger.metrics.sample import Sample


class Bins(Protocol):
    """A partition of the rows into bins, within which all rows have the same influence."""

    @property
    def sizes(self) -> Any:
        """The number of rows in each bin."""

    def assign_rows(self) -> Any:
        """Return each row's bin."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """A metric's value on some rows, and each row's influence on it.

    Attributes
    ----------
    value
        NaN if it is undefined.
    influence
        One value per row, which includes the row's weight. For independent rows the squares sum
        to the variance. None if it is undefined or was not requested.
    reason
        Why `value` or `influence` is undefined.
    bins
        If set, `influence` has one value per bin instead of one per row.
    bias
        The estimated bias of `value`. The interval of a mean over tasks is centred without it.
    extra_influence
        Further influence per row, from a term that does not use the estimated weights.
    mask
        The rows that the estimate uses, if it ignores some.
    standard_error
        The model-based standard error, for the interval method "likelihood".
    proportion
        The rows of the numerator and of the denominator, for the interval method "wilson". Any
        other method uses them at a value of 0 or 1, where the influences give no interval.
    """

    value: float
    influence: FloatArray | None = None
    reason: str | None = None
    bins: Bins | None = None
    bias: float = 0.0
    extra_influence: FloatArray | float = 0.0
    mask: BoolArray | None = None
    standard_error: float | None = None
    proportion: tuple[BoolArray, BoolArray] | None = None

    def get_row_influence(self, rows: slice = slice(None)) -> FloatArray:
        """Return the influence of each of `rows`, whether or not it is stored by bin."""
        assert self.influence is not None
        if self.bins is None:
            return self.influence[rows]
        influence: FloatArray = self.influence.take(self.bins.assign_rows()[rows])
        return influence

    def sum_influence_powers(self) -> tuple[float, float]:
        """Return the sums over the rows of the influence's second and fourth powers."""
        assert self.influence is not None
        squares = self.influence**2
        weighted_squares = squares if self.bins is None else squares * self.bins.sizes
        return float(np.sum(weighted_squares)), float(np.sum(weighted_squares * squares))


@dataclass(frozen=True, eq=False)
class MetricInput:
    """One model's predictions on rows of both classes, and the settings that metrics read.

    Attributes
    ----------
    ranking
        The ranking, in which unscored rows come last.
    scores
        The scores as supplied. NaN marks an unscored row.
    is_risk
        Whether the scores are predicted risks.
    threshold
        The operating point, or one per row if the rows pool several tasks. NaN if there is none.
    calibration_clip, deployment_prevalence
        The settings of those names.
    needs_influence
        If False, an estimator may save time by omitting the influence.
    """

    ranking: Ranking
    scores: FloatArray
    is_risk: bool = False
    threshold: FloatArray | float = math.nan
    calibration_clip: float | None = None
    deployment_prevalence: float | None = None
    needs_influence: bool = True
    _cache: dict[object, Any] = field(default_factory=dict, repr=False)

    @property
    def sample(self) -> Sample:
        """The outcomes, clusters and weights of the rows."""
        return self.ranking.sample

    def compute_once[T](self, compute: Callable[[MetricInput], T]) -> T:
        """Return `compute(self)`, cached so that several metrics can share the result."""
        if compute not in self._cache:
            self._cache[compute] = compute(self)
        return cast(T, self._cache[compute])

    def replace_sample(self, sample: Sample) -> MetricInput:
        """Return the input of a bootstrap replicate: the same rows, with other weights."""
        ranking = self.ranking
        direction: Direction = "higher" if ranking.sign > 0 else "lower"
        resampled = Ranking(sample, ranking.sign * ranking.oriented_scores, direction)
        return replace(self, ranking=resampled, needs_influence=False, _cache={})


def _has_unscored_rows(inputs: MetricInput) -> bool:
    return bool(np.isnan(inputs.scores).any())


def estimate_metric(measure: str, inputs: MetricInput, **parameters: ParameterValue) -> Estimate:
    """Estimate the metric `METRICS[measure]`. One that needs risks is undefined without them."""
    metric = METRICS[measure]
    if "risks" in metric.requirements:
        if not inputs.is_risk:
            return Estimate(math.nan, reason=NOT_RISK_REASON)
        if inputs.compute_once(_has_unscored_rows):
            return Estimate(math.nan, reason=UNSCORED_REASON)
    return metric.estimator(inputs, **parameters)
