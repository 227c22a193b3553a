"""Constructors of axes, with their limits and ticks."""

import math
from collections.abc import Sequence

from prledger.figures.scene import LOG, Axis
from prledger.ledger.phrases import Phrase

MAX_ZOOMED_PROPORTION = 0.4  # larger proportions get the whole unit interval
ROUND_MANTISSAS = (1, 1.2, 2, 2.5, 3, 4, 5, 6, 8, 10)
FITTED_MANTISSAS = (1, 1.2, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9, 10)


def build_unit_axis(label: str) -> Axis:
    """Return an axis from 0 to 1, with margins that keep a perfect model off the frame."""
    return Axis(label, (-0.02, 1.02), [(index / 4, [f"{index / 4:.2f}"]) for index in range(5)])


def build_linear_axis(label: str, low: float, high: float, min_step: float = 0) -> Axis:
    """Return an axis from `low` to `high`, with round ticks at least `min_step` apart."""
    rough_step = (high - low) / 6
    magnitude = 10.0 ** math.floor(math.log10(rough_step))
    step = next(k * magnitude for k in (1, 2, 5, 10) if k * magnitude >= rough_step)
    step = max(step, min_step)
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    indices = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ticks: list[tuple[float, Phrase]] = [
        (index * step, [f"{index * step:.{decimals}f}"]) for index in indices
    ]
    margin = rough_step * 0.12
    return Axis(label, (low - margin, high + margin), ticks)


def build_proportion_axis(
    label: str, max_value: float, limits: Sequence[float] | None = None
) -> Axis:
    """Return an axis between `limits`, or from 0 to a round value above a small `max_value`."""
    if limits:
        return build_linear_axis(label, limits[0], limits[1])
    if not 1e-9 < max_value <= MAX_ZOOMED_PROPORTION:
        return build_unit_axis(label)
    magnitude = 10.0 ** math.floor(math.log10(max_value))
    high = next(k * magnitude for k in ROUND_MANTISSAS if k * magnitude >= max_value)
    return build_linear_axis(label, 0, high)


def build_fitted_axis(label: str, max_value: float) -> Axis:
    """Return an axis for proportions from 0 to the next round value above `max_value`."""
    if not 1e-9 < max_value <= 0.9:
        return build_unit_axis(label)
    magnitude = 10.0 ** math.floor(math.log10(max_value))
    high = next(k * magnitude for k in FITTED_MANTISSAS if k * magnitude >= max_value)
    return build_linear_axis(label, 0, high)


def build_log_axis(label: str, low: float, high: float) -> Axis:
    """Return a logarithmic axis for proportions from `low` to `high`."""
    margin_factor = (high / low) ** 0.02
    limits = low / margin_factor, high * margin_factor
    mantissas = (1,) if math.log10(high / low) > 3 else (1, 2, 5)
    tick_labels = [
        f"{mantissa * 10.0**exponent:.{-exponent}f}"
        for exponent in range(math.floor(math.log10(low)), 1)
        for mantissa in mantissas
    ]
    ticks: list[tuple[float, Phrase]] = [
        (float(text), [text]) for text in tick_labels if limits[0] < float(text) < limits[1]
    ]
    if len(ticks) <= 2:
        ticks = build_linear_axis(label, low, high).ticks
    return Axis(label + LOG, limits, ticks, log=True)


def build_row_axis(row_labels: Sequence[Phrase]) -> Axis:
    """Return a categorical y axis. Row i is centred at −i, so the first row is on top."""
    ticks: list[tuple[float, Phrase]] = [(-index, label) for index, label in enumerate(row_labels)]
    return Axis("", (0.5 - len(row_labels), 0.5), ticks)
