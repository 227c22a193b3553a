"""Pool recomputed estimates over imputations, with SciPy's means and transforms."""

from collections.abc import Sequence

import numpy as np
from scipy import special, stats

from prledger.auditing.recompute.values import (
    UNDECIDED,
    ApproximateValue,
    ReferenceValue,
    compute_mean_and_sd,
)
from prledger.ledger.measures import StatisticKey

# By scale: the open range of the values, and their mean on that scale.
SCALED_MEANS = {
    "logit": (0, 1, lambda values: special.expit(special.logit(values).mean())),
    "log": (0, np.inf, stats.gmean),
    "log_complement": (-np.inf, 1, lambda values: 1 - stats.gmean(1 - values)),
    "signed": (-1, 1, lambda values: np.tanh(np.arctanh(values).mean())),
}


def pool_reference_values(key: StatisticKey, values: Sequence[ReferenceValue]) -> ReferenceValue:
    """Return the mean of one estimate's `values` on its pooling scale, transformed back.

    If a value is at a bound of that scale, the mean is the arithmetic one.
    """
    mean = compute_mean_and_sd(values)[0]
    scale = key.pooling_scale
    if mean is None or mean is UNDECIDED or scale not in SCALED_MEANS:
        return mean
    minimum, maximum, compute_mean = SCALED_MEANS[scale]
    is_approximate = isinstance(mean, ApproximateValue)
    numbers = np.array([value.value for value in values] if is_approximate else values, float)
    if not ((minimum + 1e-13 < numbers) & (numbers < maximum - 1e-13)).all():
        return mean
    pooled = float(compute_mean(numbers))
    return ApproximateValue(pooled, mean.tolerance) if is_approximate else pooled
