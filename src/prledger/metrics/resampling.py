"""The bootstrap: unstratified, shared across models, and the same on any number of cores.

`resample_statistics` serves any metric. `draw_replicates` is a faster kernel for AP, AUROC and
the curve bands. Both use the same draws.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from prledger.errors import InputError
from prledger.metrics.argument_types import require_type
from prledger.metrics.arrays import Directions, FloatArray, IntArray
from prledger.metrics.intervals import ZERO_VARIANCE_INTERVAL, Interval
from prledger.metrics.positive_class import resolve_positive, warn_if_below_chance
from prledger.metrics.rank_bins import assign_rank_bins
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample, validate_model_arrays
from prledger.processes import get_available_cpu_count

BLOCK_DRAW_COUNT = 2**16  # fixes which random numbers each replicate gets, so it must not change
BATCH_DRAW_COUNT = 2**18  # draws per NumPy call. With fewer, threads contend for the GIL.
MIN_WEIGHT = 1e-300  # positive, and less than any real weight
BAND_GRID = np.linspace(0, 1, 101)  # the recalls and false positive rates at which bands are read

ProgressCallback = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class Replicates:
    """Bootstrap replicates of AP and AUROC, as returned by `bootstrap`.

    Attributes
    ----------
    ap, auroc : dict of str to ndarray
        One value per replicate, by model. A replicate with one class is NaN.
    one_class : int
        The number of replicates with one class.
    curves : dict of str to ndarray
        Each replicate's precision and true positive rate at 101 points, by model. Empty unless
        bands were requested.

    Examples
    --------
    >>> from prledger import bootstrap
    >>> replicates = bootstrap([0, 1] * 20, {"model": range(40)}, replicates=100)
    >>> replicates.auroc["model"].shape, replicates.one_class
    ((100,), 0)
    """

    ap: dict[str, FloatArray]
    auroc: dict[str, FloatArray]
    one_class: int
    curves: dict[str, FloatArray] = field(repr=False, default_factory=dict)

    def compute_band(self, model: str, curve: str, level: float) -> FloatArray:
        """Return pointwise percentile limits for a curve.

        Parameters
        ----------
        model : str
            The model's key.
        curve : {"pr", "roc"}
            The curve.
        level : float
            The confidence level.

        Returns
        -------
        ndarray of shape (2, 101)
            The lower and upper limits at equally spaced recalls or false positive rates.

        Raises
        ------
        KeyError
            If the replicates were drawn without bands.
        """
        has_both_classes = ~np.isnan(self.ap[model])
        curves = self.curves[model][has_both_classes, ("pr", "roc").index(curve)]
        return np.quantile(curves, [0.5 - level / 2, 0.5 + level / 2], axis=0)


def _count_codes(codes: IntArray, code_count: int, weights: Any = None) -> NDArray[Any]:
    """Count the codes of each row separately, in one `bincount`. Overwrites `codes`."""
    if len(codes) > 1:
        codes += np.arange(0, len(codes) * code_count, code_count)[:, None]
    return np.bincount(codes.ravel(), weights, len(codes) * code_count).reshape(-1, code_count)


class _Resampler:
    """Draws rows, or whole clusters, with replacement.

    Estimated weights are estimated again in each replicate, so the draws are from all the rows
    that the weights came from. Each job has its own random stream, whichever thread runs it.
    """

    def __init__(self, sample: Sample, replicate_count: int, seed: int) -> None:
        population = sample.weighting or sample
        row_count = len(population.outcome)
        self._sample, self._replicate_count, self._seed = sample, replicate_count, seed
        self._cluster = population.cluster
        self._unit_count = row_count if self._cluster is None else int(self._cluster.max()) + 1
        self._block_size = max(1, BLOCK_DRAW_COUNT // row_count)
        self._job_size = self._block_size * (16 if row_count < 16 * BLOCK_DRAW_COUNT else 1)
        blocks_per_batch = max(1, BATCH_DRAW_COUNT // max(row_count, BLOCK_DRAW_COUNT))
        self._batch_size = self._block_size * blocks_per_batch

    def _draw_units(self, stream: np.random.PCG64, out: IntArray) -> None:
        """Fill each row of `out` with one replicate's units. A block starts at a new 64-bit word.

        Raw 32-bit output is scaled, because numpy keeps that stream stable and `Generator`'s not.
        """
        block_count = -(-len(out) // self._block_size)
        draws_per_block = self._block_size * self._unit_count
        words = stream.random_raw((block_count, (draws_per_block + 1) // 2))
        halves = words.astype("<u8", copy=False).view("<u4")[:, :draws_per_block]
        out[:] = halves.reshape(-1, self._unit_count)[: len(out)]
        out *= self._unit_count
        out >>= 32

    def _iter_batches(self, job_start: int) -> Iterator[tuple[slice, IntArray, IntArray]]:
        """Yield each batch's replicates, its drawn units and a scratch array of that shape."""
        stream = np.random.PCG64([self._seed, job_start])
        job_stop = min(job_start + self._job_size, self._replicate_count)
        buffers = np.empty((2, self._batch_size, self._unit_count), dtype=np.int64)  # reused
        for start in range(job_start, job_stop, self._batch_size):
            stop = min(start + self._batch_size, job_stop)
            draws, scratch = buffers[:, : stop - start]
            self._draw_units(stream, draws)
            yield slice(start, stop), draws, scratch

    def run_batches(
        self,
        process_batch: Callable[[slice, IntArray, IntArray], None],
        thread_count: int,
        progress: ProgressCallback | None = None,
    ) -> None:
        """Call `process_batch` with each item of `_iter_batches`, for every job."""

        def run_job(job_start: int) -> int:
            for batch in self._iter_batches(job_start):
                process_batch(*batch)
            return min(job_start + self._job_size, self._replicate_count)

        job_starts = range(0, self._replicate_count, self._job_size)
        with ThreadPoolExecutor(thread_count) as pool:
            for completed_count in pool.map(run_job, job_starts):
                if progress:
                    progress(completed_count, self._replicate_count)

    def count_row_draws(self, draws: IntArray) -> NDArray[Any]:
        """Return how often each replicate drew each row. Overwrites `draws`."""
        counts = _count_codes(draws, self._unit_count)
        return counts if self._cluster is None else counts.take(self._cluster, axis=1)

    def compute_weights(self, draw_counts: NDArray[Any]) -> NDArray[Any]:
        """Return the weight of each of the sample's rows in each replicate."""
        sample = self._sample
        if weighting := sample.weighting:
            return np.array([weighting.compute_weights(row)[sample.rows] for row in draw_counts])
        return draw_counts if sample.weight is None else draw_counts * sample.weight


def resample_statistics(
    sample: Sample,
    compute_statistics: Callable[[Sample], Sequence[float]],
    statistic_count: int,
    replicate_count: int,
    seed: int,
    thread_count: int = 1,
) -> FloatArray:
    """Return an array of `statistic_count` rows, with one value per bootstrap replicate.

    `compute_statistics` is given each replicate as the rows of `sample` with other weights. It is
    not called for a replicate with one class, whose values are NaN.
    """
    resampler = _Resampler(sample, replicate_count, seed)
    statistics = np.full((statistic_count, replicate_count), np.nan)

    def process_batch(replicates: slice, draws: IntArray, _scratch: IntArray) -> None:
        draw_counts = resampler.count_row_draws(draws)
        weights = resampler.compute_weights(draw_counts).astype(np.float64)
        for index, counts in enumerate(draw_counts):
            weighting = sample.weighting and replace(
                sample.weighting, sampling_weight=sample.weighting.sampling_weight * counts
            )
            replicate = Sample(sample.outcome, None, weights[index], weighting, sample.rows)
            if replicate.has_both_classes:
                statistics[:, replicates.start + index] = compute_statistics(replicate)

    resampler.run_batches(process_batch, thread_count)
    return statistics


def _compute_areas(bin_sizes: NDArray[Any]) -> tuple[FloatArray, FloatArray]:
    """Return AP and AUROC for each row of rank bin sizes."""
    tied, positives = bin_sizes[:, 1::3], bin_sizes[:, 2::3]
    tp, fp = np.cumsum(positives, axis=1), np.cumsum(bin_sizes[:, :-1:3] + tied, axis=1)
    pair_counts = tp[:, -1] * (fp[:, -1] + bin_sizes[:, -1])
    nan_if_one_class = np.where(pair_counts > 0, 1.0, np.nan)
    discordant_pairs = np.einsum("rk,rk->r", positives, 2 * fp - tied) / 2
    selected = np.add(fp, tp, out=fp)
    np.maximum(selected, 1 if selected.dtype.kind == "i" else MIN_WEIGHT, out=selected)
    precision_sums = np.einsum("rk,rk->r", positives, tp / selected)
    return (
        precision_sums / (tp[:, -1] * nan_if_one_class),
        1 - discordant_pairs / (pair_counts * nan_if_one_class),
    )


def _interpolate_curves(bin_sizes: NDArray[Any]) -> FloatArray:
    """Return one replicate's precision and true positive rate on `BAND_GRID`."""
    between, tied, positives = np.r_[bin_sizes, 0, 0].reshape(-1, 3).T
    tp, fp = np.cumsum(positives), np.cumsum(between + tied)
    if not tp[-1] or not fp[-1]:
        return np.full((2, len(BAND_GRID)), np.nan)
    steps = np.searchsorted(tp, np.maximum(BAND_GRID * tp[-1] - 1e-9, MIN_WEIGHT))
    corner_fp, corner_tp = np.c_[fp - tied, fp].ravel(), np.c_[tp - positives, tp].ravel()
    true_positive_rates = np.interp(BAND_GRID * fp[-1] + 1e-9, corner_fp, corner_tp) / tp[-1]
    return np.array([tp[steps] / (tp[steps] + fp[steps]), true_positive_rates])


def draw_replicates(
    rankings: Mapping[str, Ranking],
    replicate_count: int,
    seed: int,
    *,
    thread_count: int = 1,
    has_bands: bool = False,
    progress: ProgressCallback | None = None,
) -> Replicates:
    """Resample AP, AUROC and optionally the curves, by counting draws per rank bin."""
    sample = next(iter(rankings.values())).sample
    resampler = _Resampler(sample, replicate_count, seed)
    bin_indices = {model: assign_rank_bins(rankings[model]).astype(np.intp) for model in rankings}
    ap = {model: np.empty(replicate_count) for model in rankings}
    auroc = {model: np.empty(replicate_count) for model in rankings}
    curve_shape = replicate_count, 2, len(BAND_GRID)
    curves = {model: np.empty(curve_shape) for model in rankings if has_bands}

    def process_batch(replicates: slice, draws: IntArray, scratch: IntArray) -> None:
        weights = None
        if not sample.is_independent:
            weights = resampler.compute_weights(resampler.count_row_draws(draws)).ravel()
        for model, ranking in rankings.items():
            if weights is None:
                drawn_bins = bin_indices[model].take(draws, mode="wrap", out=scratch)
            else:
                drawn_bins = np.tile(bin_indices[model], (len(draws), 1))
            bin_sizes = _count_codes(drawn_bins, 3 * len(ranking.steps.tp) + 1, weights)
            ap[model][replicates], auroc[model][replicates] = _compute_areas(bin_sizes)
            if has_bands:
                curves[model][replicates] = [_interpolate_curves(sizes) for sizes in bin_sizes]

    resampler.run_batches(process_batch, thread_count, progress)
    return Replicates(ap, auroc, int(np.isnan(next(iter(ap.values()))).sum()), curves)


def compute_percentile_interval(replicate_values: FloatArray, level: float) -> Interval:
    """Return the percentile interval of the defined values, and the p-value that inverts it."""
    values = replicate_values[~np.isnan(replicate_values)]
    low, high = np.quantile(values, [0.5 - level / 2, 0.5 + level / 2]) if len(values) else (0, 0)
    if high - low < 1e-14:
        return ZERO_VARIANCE_INTERVAL
    tail_count = min(np.count_nonzero(values <= 1e-14), np.count_nonzero(values >= -1e-14))
    p_value = min(1.0, 2 * (tail_count + 1) / (len(values) + 1))
    return Interval(float(low), float(high), float(np.std(values, ddof=1)), p_value)


def bootstrap(
    y: ArrayLike,
    scores: Mapping[str, ArrayLike] | ArrayLike,
    replicates: int = 2000,
    seed: int = 0,
    cluster: ArrayLike | None = None,
    *,
    positive: object = None,
    pos_label: object = None,
    direction: Directions = "higher",
    sample_weight: ArrayLike | None = None,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
) -> Replicates:
    """Draw bootstrap replicates of AP and AUROC, paired across models.

    Parameters
    ----------
    y : array-like
        The true labels.
    scores : array-like, or mapping of str to array-like
        One model's scores, or each model's by name.
    replicates : int, default 2000
        The number of replicates.
    seed : int, default 0
        The seed. The result depends on it, and not on `threads`.
    cluster : array-like, optional
        Each row's cluster. Whole clusters are then resampled.
    positive : object, optional
        The positive label. Required unless the labels are 0/1, -1/1 or booleans.
    pos_label : object, optional
        An alias of `positive`, and the name that scikit-learn's scorers need.
    direction : {"higher", "lower"}, or a mapping of them by model, default "higher"
        Which end of the score means positive.
    sample_weight : array-like, optional
        Each row's sampling weight.
    threads : int, optional
        The number of threads. Defaults to every available CPU.
    progress : callable, optional
        Called with the completed and the total number of replicates.

    Returns
    -------
    Replicates
        AP and AUROC by model and replicate.

    Raises
    ------
    InputError
        If the arrays are unusable, `replicates` is below 1, or `seed` is negative.

    References
    ----------
    Efron, B. and Tibshirani, R. J. (1993). An Introduction to the Bootstrap. Chapman & Hall.

    Examples
    --------
    >>> y = [0, 0, 0, 1, 1] * 10
    >>> replicates = bootstrap(y, {"perfect": y, "constant": [0.5] * 50}, replicates=200)
    >>> float((replicates.auroc["perfect"] - replicates.auroc["constant"]).mean())
    0.5
    """
    positive = resolve_positive(positive, pos_label)
    require_type("an integer", replicates=replicates, seed=seed)
    require_type("an integer", threads=threads, is_optional=True)
    require_type("a function", progress=progress, is_optional=True)
    if replicates < 1 or seed < 0:
        raise InputError("`replicates` must be at least 1, and `seed` must not be negative.")
    sample, models = validate_model_arrays(
        y, scores, cluster, positive, direction, order_only=True, sample_weight=sample_weight
    )
    rankings = {model: Ranking(sample, *arguments) for model, arguments in models.items()}
    for model, ranking in rankings.items():
        warn_if_below_chance(ranking, positive, model)
    thread_count = threads or get_available_cpu_count()
    return draw_replicates(rankings, replicates, seed, thread_count=thread_count, progress=progress)
