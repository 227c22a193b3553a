"""Select the points that a benchmark's `curves.csv` contains. `verify.R` follows the same rule."""

import numpy as np

from prledger.metrics.arrays import IntArray

MAX_TOTAL_POINTS = 250_000  # shared among all curves
MIN_POINTS_PER_CURVE = 20  # however many curves there are


def select_curve_points(point_count: int, curve_count: int) -> IntArray:
    """Return evenly spaced indices on one of `curve_count` curves, both endpoints included."""
    limit = max(MIN_POINTS_PER_CURVE, MAX_TOTAL_POINTS // curve_count)
    if point_count <= limit:
        return np.arange(point_count)
    return np.arange(limit) * (point_count - 1) // (limit - 1)
