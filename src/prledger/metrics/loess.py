"""Local quadratic regression on one variable, as R's `loess` computes it by default.

The regression is fitted at the vertices of a k-d tree, and cubic Hermite polynomials interpolate
between them (Cleveland and Grosse, 1991). The span is 0.75, and a cell holds 15% of the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prledger.metrics.arrays import FloatArray

MARGIN = 0.005  # the outer vertices lie this fraction of the range beyond the data


def _find_split(values: FloatArray, first: int, last: int) -> int:
    """Return the index nearest to the middle of a cell after which the sorted `values` change.

    It is the middle itself if a tie extends to an end of the cell.
    """
    middle = (first + last) // 2
    if values[middle] != values[middle + 1]:
        return middle
    steps_up = int(values.searchsorted(values[middle], "right")) - 1 - middle
    steps_down = middle + 1 - int(values.searchsorted(values[middle], "left"))
    if min(steps_up, steps_down) > min(last - middle - 1, middle - first):
        return middle
    return middle + steps_up if steps_up <= steps_down else middle - steps_down


def _iter_cuts(
    values: FloatArray, first: int, last: int, bounds: tuple[float, float]
) -> Iterator[float]:
    """Yield the cuts of the cell `values[first : last + 1]` in ascending order."""
    if last - first + 1 <= max(3 * len(values) // 20, 1):
        return
    split = _find_split(values, first, last)
    if values[split] in bounds:
        return
    cut = float(values[split])
    yield from _iter_cuts(values, first, split, (bounds[0], cut))
    yield cut
    yield from _iter_cuts(values, split + 1, last, (cut, bounds[1]))


def _find_bandwidth(values: FloatArray, vertex: float) -> float:
    """Return the distance from `vertex` within which three quarters of the sorted `values` lie."""
    count = 3 * len(values) // 4
    return float(
        np.maximum(vertex - values[: len(values) - count + 1], values[count - 1 :] - vertex).min()
    )


@dataclass(frozen=True, eq=False)
class LoessOperator:
    """The linear map from the responses at some points to the fitted values at those points.

    Attributes
    ----------
    kernel
        The coefficient of each response (columns) in each vertex's value and then each one's slope.
    basis
        The coefficient of those values and slopes (rows) in the fit at each point.
    """

    kernel: FloatArray
    basis: FloatArray

    def compute_fit(self, responses: FloatArray) -> FloatArray:
        """Return the fitted value at each point."""
        fit: FloatArray = np.einsum(
            "v,vp->p", np.einsum("vp,p->v", self.kernel, responses), self.basis
        )
        return fit

    def compute_gradient(self, coefficients: FloatArray) -> FloatArray:
        """Return the derivative in each response of the sum of `coefficients` times the fit."""
        return LoessOperator(self.basis, self.kernel).compute_fit(coefficients)


def _build_kernel(offsets: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the coefficients of a quadratic's value and slope at offset 0, for each row.

    Orthogonal polynomials keep the precision when the points lie far from the vertex.
    """

    def compute_mean(values: FloatArray) -> FloatArray:
        means: FloatArray = np.einsum("vp,vp->v", weights, values)[:, None]
        return means

    weights = weights / weights.sum(axis=1, keepdims=True)
    centre = compute_mean(offsets)
    linear = offsets - centre
    squares = linear * linear
    variance = compute_mean(squares)
    skew = compute_mean(squares * linear) / variance
    quadratic = squares - skew * linear - variance
    quadratic /= compute_mean(quadratic * quadratic)
    linear /= variance
    values = 1 - centre * linear + (centre * (centre + skew) - variance) * quadratic
    return weights * values, weights * (linear - (2 * centre + skew) * quadratic)


def _build_hermite_basis(points: FloatArray, vertices: FloatArray) -> FloatArray:
    """Return the coefficient of each vertex's value, and then slope, at each of `points`."""
    cells = (vertices.searchsorted(points) - 1).clip(0, len(vertices) - 2)
    widths, columns = np.diff(vertices)[cells], np.arange(len(points))
    right = (points - vertices[cells]) / widths
    left = 1 - right
    basis = np.zeros((2, len(vertices), len(points)))
    basis[0, cells, columns] = left * left * (1 + 2 * right)
    basis[0, cells + 1, columns] = right * right * (1 + 2 * left)
    basis[1, cells, columns] = widths * right * left * left
    basis[1, cells + 1, columns] = -widths * right * right * left
    return basis.reshape(-1, len(points))


def build_loess_operator(
    points: FloatArray, sizes: FloatArray, row_count: int
) -> LoessOperator | None:
    """Return the smoother of `row_count` rows, whose weights total `sizes` at ascending `points`.

    The vertices and bandwidths are those of `row_count` unweighted rows with the same
    distribution. The result is None if a neighbourhood has fewer than three distinct points.
    """
    row_stops = np.floor(np.cumsum(sizes) * (row_count / sizes.sum()) + 0.500001).astype(np.intp)
    values = np.repeat(points, np.diff(row_stops, prepend=0))
    margin = MARGIN * (points[-1] - points[0])
    bounds = float(points[0] - margin), float(points[-1] + margin)
    vertices = np.unique([*bounds, *_iter_cuts(values, 0, row_count - 1, bounds)])
    bandwidths = np.array([[_find_bandwidth(values, vertex)] for vertex in vertices])
    if not bandwidths.min() > 1e-100:
        return None
    offsets = ((points - vertices[:, None]) / bandwidths).clip(-1, 1)
    closeness = 1 - np.abs(offsets * offsets * offsets)
    if np.count_nonzero(closeness > 1e-9, axis=1).min() < 3:
        return None
    with np.errstate(all="ignore"):
        value_kernel, slope_kernel = _build_kernel(
            offsets, closeness * closeness * closeness * sizes
        )
    kernel = np.concatenate([value_kernel, slope_kernel / bandwidths])
    if not np.isfinite(kernel).all():
        return None
    return LoessOperator(kernel, _build_hermite_basis(points, vertices))
