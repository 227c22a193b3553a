"""Pool the estimates of multiply imputed data sets by Rubin's rules."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

import numpy as np
lazy from scipy.special import stdtrit

from prledger.metrics.arrays import FloatArray
from prledger.metrics.interval_rules import VALUE_RANGES, Scale
from prledger.metrics.intervals import Uncertainty, compute_critical_value, compute_wilson_limits


def _transform_value(value: float, scale: Scale) -> float:
    """Map `value` to the real line. It must be inside the range of `scale`."""
    minimum, maximum = VALUE_RANGES[scale]
    if scale == "plain":
        return value
    return sum(
        sign * math.log(distance)
        for sign, distance in ((1, value - minimum), (-1, maximum - value))
        if math.isfinite(distance)
    )


def _invert_transform(transformed: float, scale: Scale) -> float:
    minimum, maximum = VALUE_RANGES[scale]
    if scale == "plain":
        return transformed
    if scale == "log":
        return math.exp(transformed)
    if scale == "log_complement":
        return 1 - math.exp(-transformed)
    return minimum + (maximum - minimum) / (1 + math.exp(-transformed))


def _compute_derivative(value: float, scale: Scale) -> float:
    """Return the derivative of `_transform_value`, for the delta method."""
    minimum, maximum = VALUE_RANGES[scale]
    return 1.0 if scale == "plain" else 1 / (value - minimum) + 1 / (maximum - value)


def _select_scale(values: Sequence[float], scale: Scale) -> Scale:
    """Return `scale`, or the plain scale if a value is at a bound, where `scale` is infinite."""
    minimum, maximum = VALUE_RANGES[scale]
    return scale if all(minimum < value < maximum for value in values) else "plain"


def pool_values(values: Sequence[float], scale: Scale) -> float:
    """Return the mean of the imputations' `values` on `scale`, transformed back."""
    if len(set(values)) == 1:
        return values[0]
    scale = _select_scale(values, scale)
    return _invert_transform(fmean(_transform_value(value, scale) for value in values), scale)


def compute_barnard_rubin_df(count: int, missing_fraction: float, complete_df: float) -> float:
    """Return the degrees of freedom of Barnard and Rubin (1999).

    Parameters
    ----------
    count
        The number of imputations.
    missing_fraction
        The fraction of the total variance that lies between the imputations.
    complete_df
        The degrees of freedom without missing data. Infinity gives those of Rubin (1987).
    """
    if missing_fraction < 1e-12:
        return complete_df
    inverse_df = missing_fraction**2 / (count - 1)
    if math.isfinite(complete_df) and missing_fraction < 1:
        observed_df = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - missing_fraction)
        inverse_df += 1 / observed_df
    return 1 / inverse_df


def pool_uncertainties(
    values: Sequence[float], uncertainties: Sequence[Uncertainty], scale: Scale
) -> Uncertainty:
    """Return the uncertainty of `pool_values`, from the variance W + (1 + 1/m) B on `scale`.

    W is the mean variance within the m imputations, and B the variance between their `values`.
    Standard errors, given and returned, are in the units of `values`.
    """
    scale, count = _select_scale(values, scale), len(values)
    within_variance = fmean(
        (uncertainty.standard_error * _compute_derivative(value, scale)) ** 2
        for value, uncertainty in zip(values, uncertainties, strict=True)
    )
    added_variance = (1 + 1 / count) * variance(_transform_value(value, scale) for value in values)
    total_variance = within_variance + added_variance
    finite_dfs = list(filter(math.isfinite, (item.degrees_of_freedom for item in uncertainties)))
    return Uncertainty(
        math.sqrt(total_variance) / _compute_derivative(pool_values(values, scale), scale),
        compute_barnard_rubin_df(
            count,
            added_variance / total_variance if total_variance else 0.0,
            fmean(finite_dfs) if finite_dfs else math.inf,
        ),
        fmean(uncertainty.bias for uncertainty in uncertainties),
    )


def pool_wilson_limits(
    proportions: FloatArray, lows: FloatArray, highs: FloatArray, level: float
) -> tuple[FloatArray, FloatArray]:
    """Return Wilson's limits for the mean of `proportions`, after Lott and Reiter (2020).

    The sample size is divided by Rubin's total variance over the variance within imputations.
    Unlike the logit, this is defined for a proportion of 0 or 1.

    Parameters
    ----------
    proportions, lows, highs
        The estimates and their Wilson limits, with the imputations along the first axis. The
        limits imply each imputation's effective sample size, under any weights or clusters.
    level
        The confidence level of the limits.
    """
    count, mean = len(proportions), proportions.mean(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        limit_products = lows * highs + (1 - lows) * (1 - highs)
        ratios = (proportions**2 + (1 - proportions) ** 2) / limit_products  # 1 + z² / n
        inverse_size = (ratios - 1).mean(axis=0) / compute_critical_value(level) ** 2
        added_variance = (1 + 1 / count) * proportions.var(axis=0, ddof=1)
        inverse_size_increase = np.nan_to_num(added_variance / (mean * (1 - mean)))
        total = inverse_size + inverse_size_increase
        df = (count - 1) * (total / inverse_size_increase) ** 2
        critical_value = stdtrit(np.fmin(df, 1e15), 0.5 + level / 2)
        low, high = compute_wilson_limits(mean, 1 / total, critical_value)
    return np.where(np.isfinite(total), low, 0.0), np.where(np.isfinite(total), high, 1.0)
