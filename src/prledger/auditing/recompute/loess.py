"""Recompute the integrated calibration index, by least squares and SciPy's Hermite splines."""

import math
from typing import Any

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from prledger.auditing.recompute.rankings import SklearnRanking
from prledger.auditing.recompute.values import UNDECIDED, ApproximateValue, ReferenceValue


def _tabulate_risks(ranking: SklearnRanking) -> tuple[Any, Any, Any]:
    """Return at most 5,000 ascending risks, with the weight and the event rate of each."""
    order = np.argsort(ranking.scores, kind="stable")
    risks, weights = ranking.scores[order], ranking.weights[order]
    starts = np.flatnonzero(np.r_[True, risks[1:] != risks[:-1]])
    stride = math.ceil(len(starts) / 5000)
    starts = starts[::stride]
    sizes = np.add.reduceat(weights, starts)
    rates = np.add.reduceat(weights * ranking.outcome[order], starts) / sizes
    points = risks[starts] if stride == 1 else np.add.reduceat(weights * risks, starts) / sizes
    return points, sizes, rates


def _list_vertices(quantiles: Any, low: float, high: float) -> list[float]:
    """Return the vertices of loess's k-d tree, which halves each cell of over 15% of the rows."""
    changes = np.flatnonzero(np.diff(quantiles))[::-1]
    vertices, cells = {low, high}, [(0, len(quantiles) - 1, low, high)]
    while cells:
        first, last, lower, upper = cells.pop()
        if first == last or 20 * (last - first + 1) <= 3 * len(quantiles):
            continue
        split = (first + last) // 2
        nearby = changes[np.abs(changes - split) <= min(last - split - 1, split - first)]
        if len(nearby):
            split = int(nearby[np.abs(nearby - split).argmin()])
        if quantiles[split] not in (lower, upper):
            cut = quantiles[split]
            vertices.add(cut)
            cells += [(first, split, lower, cut), (split + 1, last, cut, upper)]
    return sorted(vertices)


def _fit_quadratic(offsets: Any, rates: Any, weights: Any) -> tuple[float, float, float]:
    """Return a weighted quadratic's value and slope at offset 0, and the fit's condition number."""
    centre = weights @ offsets / weights.sum()
    scale = np.abs(offsets - centre).max()
    roots, origin = np.sqrt(weights), -centre / scale
    design = np.vander((offsets - centre) / scale, 3) * roots[:, None]
    (a, b, c), _, _, singular_values = np.linalg.lstsq(design, rates * roots)
    condition = singular_values[0] / max(singular_values[-1], 1e-100)
    return (a * origin + b) * origin + c, (2 * a * origin + b) / scale, condition


def compute_ici(ranking: SklearnRanking, row_count: int) -> ReferenceValue:
    """Return the index of `row_count` rows. It is undecided if rounding error dominates a fit."""
    risks, sizes, rates = _tabulate_risks(ranking)
    positions = np.cumsum(sizes) * (row_count / sizes.sum())
    quantiles = risks[positions.searchsorted(np.arange(row_count) + 0.499999)]
    margin, neighbour_index = 0.005 * np.ptp(risks), 3 * row_count // 4 - 1
    vertices, fits = _list_vertices(quantiles, risks[0] - margin, risks[-1] + margin), []
    for vertex in vertices:
        bandwidth = np.partition(np.abs(quantiles - vertex), neighbour_index)[neighbour_index]
        is_near = np.abs(risks - vertex) < bandwidth
        offsets = risks[is_near] - vertex
        closeness = 1 - np.abs(offsets / bandwidth) ** 3
        if bandwidth <= 1e-100 or np.count_nonzero(closeness > 1e-9) < 3:
            return np.average(np.abs(rates - risks), weights=sizes) if len(risks) <= 10 else None
        fits.append(_fit_quadratic(offsets, rates[is_near], sizes[is_near] * closeness**3))
    values, slopes, conditions = np.transpose(fits)
    if conditions.max() > 1e5:
        return UNDECIDED
    curve = CubicHermiteSpline(vertices, values, slopes)
    return ApproximateValue(np.average(np.abs(curve(risks) - risks), weights=sizes), 1e-7)
