"""The default threshold probabilities at which net benefit is reported."""

from decimal import ROUND_HALF_UP, Decimal
from functools import cache

CONVENTIONAL_THRESHOLDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
# Coarsest first. The last is fine enough for the narrowest `decision_range`, which is 0.001.
ROUNDING_STEPS = tuple(map(Decimal, ("0.1", "0.05", "0.01", "0.005", "0.001", "0.0005", "0.0001")))


def _is_round(value: Decimal) -> bool:
    """Return whether `value` is a multiple of 0.05 or has one significant digit."""
    return not value % Decimal("0.05") or len(value.normalize().as_tuple().digits) == 1


@cache
def choose_default_thresholds(
    low: float, high: float, *, rounds_quartiles: bool = True
) -> tuple[float, ...]:
    """Return three round thresholds between `low` and `high`.

    They are the highest three conventional ones or, if the range has fewer, its quartiles. With
    `rounds_quartiles`, those are rounded to the coarsest step that keeps them distinct and inside.
    """
    conventional_values = [value for value in CONVENTIONAL_THRESHOLDS if low < value < high]
    if len(conventional_values) >= 3:
        return tuple(conventional_values[-3:])
    exact_quartiles = [low + (high - low) * index / 4 for index in (1, 2, 3)]
    quartiles = [Decimal(f"{value:.3g}") for value in exact_quartiles]
    if rounds_quartiles and not (all(map(_is_round, quartiles)) and len(set(quartiles)) == 3):
        for step in ROUNDING_STEPS:
            multiples = (Decimal(f"{value:.12g}") / step for value in exact_quartiles)
            values = [float(value.to_integral_value(ROUND_HALF_UP) * step) for value in multiples]
            if low < values[0] < values[1] < values[2] < high:
                return tuple(values)
    return tuple(map(float, quartiles))
