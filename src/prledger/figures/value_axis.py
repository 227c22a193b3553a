"""An axis that fits estimates and their confidence limits, for plots with a row per estimate."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from prledger.figures.axes import build_linear_axis
from prledger.figures.clipping import is_out_of_range
from prledger.figures.scene import Axis
from prledger.ledger.phrases import Phrase, to_plain_text
from prledger.metrics.arrays import FloatArray

# How far an axis follows a limit beyond the estimates, in median distances from estimate to limit.
MAX_AXIS_EXTENSION = 4
PADDING = 0.03  # of the data range, which keeps a marker off the frame
MIN_RANGE = 1e-6


def fit_value_axis(label: Phrase, intervals: FloatArray, other_values: ArrayLike = ()) -> Axis:
    """Return an axis that spans `intervals` and `other_values`. NaN marks an undefined value.

    Each row of `intervals` is an estimate, its lower limit and its upper limit. An interval that
    is so wide that it would compress the others is cut off.
    """
    estimates, limits = intervals[:, :1], intervals[:, 1:]
    points = np.r_[estimates.ravel(), np.asarray(other_values, float)]
    if np.isnan(points).all():
        return build_linear_axis("", 0, 1).with_label(label)
    low, high = np.nanmin(points), np.nanmax(points)
    distances = np.abs(limits - estimates)
    if not np.isnan(distances).all():
        extension = max(high - low, MAX_AXIS_EXTENSION * np.nanmedian(distances))
        visible_limits = limits.clip(low - extension, high + extension)
        low, high = min(low, np.nanmin(visible_limits)), max(high, np.nanmax(visible_limits))
    padding = PADDING * (high - low)
    if high - low < MIN_RANGE:
        padding = 0.04 * max(1, abs(high))
    axis = build_linear_axis("", float(low - padding), float(high + padding)).with_label(label)
    return axis.as_cut_off() if is_out_of_range(axis, limits) else axis


def thin_ticks(axis: Axis, max_characters: int) -> Axis:
    """Return `axis` with its ticks halved until their labels have at most `max_characters`.

    At least two ticks remain, among them any at zero or else at one, where a reference line is.
    """
    ticks = axis.ticks
    while sum(len(to_plain_text(label)) + 1 for _, label in ticks) > max_characters:
        positions = [position for position, _ in ticks]
        anchor = next((positions.index(value) for value in (0, 1) if value in positions), 0)
        if len(remaining_ticks := ticks[anchor % 2 :: 2]) < 2:
            return replace(axis, ticks=[ticks[0], ticks[-1]])
        ticks = remaining_ticks
    return replace(axis, ticks=ticks)
