"""Recomputed values, and their means and differences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from prledger.ledger.measures import StatisticKey

# A number, None or NaN if it is undefined, an `ApproximateValue`, or `UNDECIDED`.
type ReferenceValue = Any
type ReferenceValues = dict[StatisticKey, ReferenceValue]
type GroupKey = tuple[str | None, str | None]  # (task, repeat)

# A likelihood too flat to locate its maximum. The number is then only re-derived, and counted so.
UNDECIDED = object()


@dataclass(frozen=True)
class ApproximateValue:
    """The result of an iterative fit, on which two correct solvers agree to within `tolerance`."""

    value: float
    tolerance: float


def _convert_to_approximate(value: ReferenceValue) -> ApproximateValue:
    """Give an exact `value` no tolerance. ICI is exact only for a few distinct risks."""
    return value if isinstance(value, ApproximateValue) else ApproximateValue(value, 0.0)


def compute_mean_and_sd(values: Sequence[ReferenceValue]) -> tuple[ReferenceValue, ReferenceValue]:
    """Return the mean and the sample SD. Both are undefined if any value is, or if none exists."""
    if any(value is UNDECIDED for value in values):
        return UNDECIDED, UNDECIDED
    if not values or any(value is None for value in values):
        return None, None
    if any(isinstance(value, ApproximateValue) for value in values):
        values = list(map(_convert_to_approximate, values))
        tolerance = 2 * max(value.tolerance for value in values)
        mean, sd = compute_mean_and_sd([value.value for value in values])
        approximate_sd = None if sd is None else ApproximateValue(sd, tolerance)
        return ApproximateValue(mean, tolerance), approximate_sd
    mean = math.fsum(values) / len(values)
    if len(values) == 1:
        return mean, None
    return mean, math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1))


def subtract_values(minuend: ReferenceValue, subtrahend: ReferenceValue) -> ReferenceValue:
    """Return the difference of two recomputed values."""
    if minuend is None or subtrahend is None:
        return None
    if minuend is UNDECIDED or subtrahend is UNDECIDED:
        return UNDECIDED
    if isinstance(minuend, ApproximateValue) or isinstance(subtrahend, ApproximateValue):
        minuend, subtrahend = map(_convert_to_approximate, (minuend, subtrahend))
        tolerance = minuend.tolerance + subtrahend.tolerance
        return ApproximateValue(minuend.value - subtrahend.value, tolerance)
    return minuend - subtrahend
