"""The smooth calibration curve: local linear regression of outcome on risk."""

import math

import numpy as np

from prledger.metrics.arrays import FloatArray
from prledger.metrics.calibration import group_by_risk
from prledger.metrics.intervals import compute_critical_value, compute_wilson_limits
from prledger.metrics.ranking import Ranking

SPAN = 2 / 3  # the fraction of the rows in each local fit, under tricube weights
# The number and the fraction of rows that must lie at or beyond each end of the supported range.
MIN_TAIL_ROW_COUNT, MIN_TAIL_FRACTION = 10, 0.01


def _compute_cube(values: FloatArray) -> FloatArray:
    """Cube by multiplication, which unlike `** 3` gives the same bits on every processor."""
    return values * values * values


class _LocalLinearSmoother:
    """A smoother over at most 2,000 bins of adjacent risks, so that its cost is bounded."""

    def __init__(self, ranking: Ranking) -> None:
        risk, positives, negatives = group_by_risk(ranking)
        sizes = positives + negatives
        quantile_bins = (np.cumsum(sizes) * 1000 / ranking.n + 1e-9).astype(int)
        bins = quantile_bins + (risk * 1000).astype(int)
        bin_starts = np.flatnonzero(np.diff(bins, prepend=-1))
        self.bin_sizes = np.add.reduceat(sizes, bin_starts)
        self.lower_edges = risk[bin_starts]
        self.mean_risks = np.add.reduceat(risk * sizes, bin_starts) / self.bin_sizes
        self.observed_proportions = np.add.reduceat(positives, bin_starts) / self.bin_sizes
        self.total_size = ranking.n
        self.min_risk, self.max_risk = risk[0], risk[-1]

    def compute_kernel(self, grid: FloatArray) -> FloatArray:
        """Return the coefficient of each bin's observed proportion in the fit at each point."""
        offsets = self.mean_risks - grid[:, None]
        order = np.argsort(np.abs(offsets), axis=1, kind="stable")
        span_size = SPAN * self.total_size * (1 - 1e-12)
        last_neighbours = np.argmax(np.cumsum(self.bin_sizes[order], axis=1) >= span_size, axis=1)
        sorted_distances = np.take_along_axis(np.abs(offsets), order, axis=1)
        bandwidths = sorted_distances[np.arange(len(grid)), last_neighbours]
        offsets /= bandwidths[:, None] * 1.001 + 1e-300
        weights = _compute_cube(1 - _compute_cube(np.abs(offsets).clip(max=1))) * self.bin_sizes
        offsets = np.clip(offsets, -1, 1)
        weights /= weights.sum(axis=1, keepdims=True)
        mean = (weights * offsets).sum(axis=1, keepdims=True)
        variance = (weights * (offsets - mean) ** 2).sum(axis=1, keepdims=True) + 1e-9
        kernel: FloatArray = weights * (1 - mean * (offsets - mean) / variance)
        return kernel

    def apply_kernel(self, kernel: FloatArray) -> FloatArray:
        """Return the fitted proportion at each point of `kernel`."""
        fitted: FloatArray = (kernel * self.observed_proportions).sum(axis=1).clip(0, 1)
        return fitted


def smooth_calibration(
    ranking: Ranking, risk_range: tuple[float, float] | None = None
) -> tuple[FloatArray, FloatArray]:
    """Return a grid over `risk_range`, by default over all risks, and the fitted proportions."""
    smoother = _LocalLinearSmoother(ranking)
    low, high = risk_range or (smoother.min_risk, smoother.max_risk)
    grid = np.linspace(low, high, 101)
    return grid, smoother.apply_kernel(smoother.compute_kernel(grid))


def find_supported_range(ranking: Ranking) -> tuple[float, float]:
    """Return the range of risks without the sparse tails. Rows count equally, whatever weight."""
    weight = ranking.sample.weight
    risk = ranking.sorted_scores if weight is None else np.sort(ranking.oriented_scores[weight > 0])
    required_count = max(MIN_TAIL_ROW_COUNT, math.ceil(MIN_TAIL_FRACTION * len(risk)))
    tail_count = max(1, min(required_count, len(risk) // 4))
    return float(risk[tail_count - 1]), float(risk[-tail_count])


def smooth_with_band(
    ranking: Ranking, level: float, risk_range: tuple[float, float] | None = None
) -> list[FloatArray]:
    """Return a grid over the supported range, the fit, and its lower and upper pointwise limits.

    The limits are Wilson's, for the number of independent rows that would give the fit's
    variance. With a single cluster, only the grid and the fit are returned. `risk_range` narrows
    the grid.
    """
    smoother, sample = _LocalLinearSmoother(ranking), ranking.sample
    grid = np.linspace(*(risk_range or find_supported_range(ranking)), 61)
    kernel = smoother.compute_kernel(grid)
    fitted = smoother.apply_kernel(kernel)
    clusters = sample.build_clusters()
    if clusters and clusters.count < 2:
        return [grid, fitted]
    row_bins = (np.searchsorted(smoother.lower_edges, ranking.oriented_scores, "right") - 1).clip(0)
    row_kernel = kernel / smoother.bin_sizes
    supported_grid, supported_fit = grid, fitted
    if risk_range not in (None, supported_range := find_supported_range(ranking)):
        supported_grid = np.linspace(*supported_range, len(grid))
        supported_fit = smoother.apply_kernel(smoother.compute_kernel(supported_grid))
    bin_fits = np.interp(smoother.mean_risks, supported_grid, supported_fit)
    squared_kernel = row_kernel**2 * np.bincount(row_bins, sample.weights**2, len(bin_fits))
    variance = (squared_kernel * bin_fits * (1 - bin_fits)).sum(axis=1)
    if not sample.is_independent:
        residuals = sample.weights * (sample.outcome - bin_fits[row_bins])
        robust_variance = np.array(
            [
                np.sum(sample.sum_influence_by_unit(weights[row_bins] * residuals, clusters) ** 2)
                for weights in row_kernel
            ]
        )
        is_weighted = sample.weight is not None
        variance = robust_variance if is_weighted else np.maximum(variance, robust_variance)
    binomial_variance = fitted * (1 - fitted)
    has_variance = (variance > 1e-20) & (binomial_variance > 1e-9)
    sample_sizes = 1 / squared_kernel.sum(axis=1)
    np.divide(binomial_variance, variance, out=sample_sizes, where=has_variance)
    critical_value = compute_critical_value(level, clusters.df if clusters else math.inf)
    low, high = compute_wilson_limits(fitted, sample_sizes, critical_value)
    return [grid, fitted, np.asarray(low), np.asarray(high)]
