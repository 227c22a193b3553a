"""The mean of proportions over repeats or imputations, with its confidence limits."""

import numpy as np

from prledger.metrics.arrays import FloatArray
from prledger.metrics.intervals import compute_critical_value
from prledger.metrics.rubin import pool_wilson_limits


def average_proportion_series(
    series: FloatArray, level: float, *, is_imputed: bool
) -> list[FloatArray]:
    """Return the mean x, the mean proportion and its two limits, as the ledger would give them.

    Parameters
    ----------
    series
        By repeat: x, the proportions, and their lower and upper Wilson limits.
    level
        The confidence level.
    is_imputed
        Pool by Rubin's rules. Otherwise the mean limits are widened by the standard error of the
        mean over repeats.
    """
    count = len(series)
    if count == 1:
        return list(series[0])
    x, mean, low, high = series.mean(axis=0)
    _, proportions, lows, highs = series.swapaxes(0, 1)
    if is_imputed:
        return [x, mean, *pool_wilson_limits(proportions, lows, highs, level)]
    standard_error = proportions.std(axis=0, ddof=1) / np.sqrt(count)
    half_width = compute_critical_value(level, count - 1) * standard_error
    low, high = mean - np.hypot(mean - low, half_width), mean + np.hypot(high - mean, half_width)
    return [x, mean, low.clip(0, 1), high.clip(0, 1)]
