"""The mean and standard deviation of one measure over folds or repeats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Aggregate:
    """A mean, and a standard deviation that divides by n − 1. `reason` explains a NaN in either."""

    mean: float
    sd: float
    reason: str = ""

    @classmethod
    def from_values(cls, values: Sequence[float], unit: str, undefined_predicate: str) -> Aggregate:
        """Aggregate one value per `unit`, which is a noun such as "fold".

        `undefined_predicate` completes "a fold ..." to explain a value of NaN.
        """
        if not values:
            return cls(math.nan, math.nan, f"there is no {unit}")
        if any(map(math.isnan, values)):
            return cls(math.nan, math.nan, f"a {unit} {undefined_predicate}")
        if len(values) == 1:
            return cls(values[0], math.nan, f"there is only one {unit}")
        if len(set(values)) == 1:
            return cls(values[0], 0.0)
        mean = math.fsum(values) / len(values)
        deviation_norm = math.hypot(*(value - mean for value in values))
        return cls(mean, deviation_norm / math.sqrt(len(values) - 1))
