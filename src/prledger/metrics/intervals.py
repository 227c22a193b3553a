"""Convert a standard error, or a proportion, to a confidence interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np
lazy from scipy.special import stdtr, stdtridf, stdtrit

from prledger.metrics.interval_rules import VALUE_RANGES, Scale


@dataclass(frozen=True)
class Interval:
    """Confidence limits with their standard error and p-values, or the reason why none exist."""

    low: float = math.nan
    high: float = math.nan
    se: float = math.nan
    p: float = math.nan
    reason: str | None = None
    p_holm: float = math.nan
    uncertainty: Uncertainty | None = field(default=None, compare=False)  # for Rubin's rules


@dataclass(frozen=True)
class Uncertainty:
    """The standard error of an estimate, with its degrees of freedom and the estimated bias.

    `cluster_df` holds the clusters' degrees of freedom, if Satterthwaite's may have lowered them.
    """

    standard_error: float
    degrees_of_freedom: float = math.inf
    bias: float = 0.0
    cluster_df: float | None = None

    def with_cluster_df(self) -> Uncertainty:
        """Return a copy with the degrees of freedom of the clusters alone."""
        return replace(self, degrees_of_freedom=self.cluster_df or self.degrees_of_freedom)


ZERO_VARIANCE_INTERVAL = Interval(
    reason="the estimate does not vary from row to row, so no interval follows"
)


def compute_critical_value(level: float, df: float = math.inf) -> float:
    """Return the two-sided critical value: normal, or Student's t when `df` is finite."""
    if math.isinf(df):
        return NormalDist().inv_cdf(0.5 + level / 2)
    return float(stdtrit(df, 0.5 + level / 2))


def blend_degrees_of_freedom(first_df: float, second_df: float, second_fraction: float) -> float:
    """Return the degrees of freedom of a sum of two variances, after Cochran and Cox.

    They are those whose 95% quantile is the variance-weighted mean of the two parts' quantiles.
    Satterthwaite's cover too little when a part has as few as two.
    """
    first_quantile = compute_critical_value(0.95, first_df)
    second_quantile = compute_critical_value(0.95, second_df)
    mean_quantile = (1 - second_fraction) * first_quantile + second_fraction * second_quantile
    return float(stdtridf(0.975, mean_quantile))


def _compute_p_value(statistic: float, df: float) -> float:
    """Return the two-sided p-value of a normal or t statistic."""
    if math.isinf(df):
        return math.erfc(abs(statistic) / math.sqrt(2))
    return float(2 * stdtr(df, -abs(statistic)))


def compute_wald_interval(
    value: float, standard_error: float, level: float, df: float, scale: Scale
) -> Interval:
    """Return an interval that is symmetric on `scale`, and so stays in the estimate's range."""
    if scale == "signed":
        rescaled = compute_wald_interval((value + 1) / 2, standard_error / 2, level, df, "logit")
        if rescaled.reason:
            return rescaled
        return Interval(2 * rescaled.low - 1, 2 * rescaled.high - 1, standard_error)
    if scale == "log_complement":
        complement = compute_wald_interval(1 - value, standard_error, level, df, "log")
        return replace(complement, low=1 - complement.high, high=1 - complement.low)
    minimum, maximum = VALUE_RANGES[scale]
    if value <= minimum or value >= maximum or not standard_error > 1e-14:
        return ZERO_VARIANCE_INTERVAL
    half_width = compute_critical_value(level, df) * standard_error
    if scale == "plain":
        p_value = _compute_p_value(value / standard_error, df)
        return Interval(value - half_width, value + half_width, standard_error, p_value)
    factor = math.exp(min(half_width / (value if scale == "log" else value * (1 - value)), 200))
    if scale == "log":
        return Interval(value / factor, value * factor, standard_error)
    odds = value / (1 - value)
    return Interval(odds / (odds + factor), odds / (odds + 1 / factor), standard_error)


def compute_interval(
    value: float, uncertainty: Uncertainty, level: float, scale: Scale, *, is_difference: bool
) -> Interval:
    """Return the interval of any linear combination of a metric's estimates.

    A difference between models is on the plain scale, limited to its possible range. Any other
    interval is on the metric's `scale`, centred on `value` less the bias, and extended to `value`
    if it would not reach it.
    """
    standard_error, df = uncertainty.standard_error, uncertainty.degrees_of_freedom
    minimum, maximum = VALUE_RANGES[scale]
    if is_difference:
        interval = compute_wald_interval(value, standard_error, level, df, "plain")
        span = maximum - minimum
        low, high = max(interval.low, -span), min(interval.high, span)
    else:
        centre = value - uncertainty.bias
        centre = centre if minimum < centre < maximum else value
        interval = compute_wald_interval(centre, standard_error, level, df, scale)
        low, high = interval.low, interval.high
        if centre != value:
            low, high = min(low, value), max(high, value)
    return Interval(low, high, interval.se, interval.p, interval.reason, uncertainty=uncertainty)


def adjust_holm(p_values: Sequence[float]) -> list[float]:
    """Apply Holm's step-down adjustment. A NaN is not a test: it stays NaN and is not counted."""
    adjusted = np.array(p_values, dtype=np.float64)
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    multipliers = np.arange(len(order), 0, -1)
    adjusted[order] = np.maximum.accumulate(adjusted[order] * multipliers).clip(max=1)
    return [float(p_value) for p_value in adjusted]


def compute_wilson_limits(proportion: Any, n: Any, z: float) -> tuple[Any, Any]:
    """Return Wilson's score limits for `proportion` of `n` rows, as numbers or arrays."""
    centre = proportion + z**2 / (2 * n)
    half_width = z * np.sqrt(proportion * (1 - proportion) / n + z**2 / (4 * n**2))
    low, high = (centre - half_width) / (1 + z**2 / n), (centre + half_width) / (1 + z**2 / n)
    return np.where(proportion > 0, low, 0.0), np.where(proportion < 1, high, 1.0)
