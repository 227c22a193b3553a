"""Group the rows that play the same part in a ranking, and so have the same influence.

Recall step k has three bins: 3k holds the negatives between it and the step before, 3k + 1 the
negatives tied with it, and 3k + 2 its positives. The last bin holds the negatives below all steps.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from prledger.metrics.arrays import CountArray, FloatArray, IntArray
from prledger.metrics.parallel import gather_values
from prledger.metrics.ranking import Ranking
from prledger.metrics.sorting import sort_with_indices

MIN_ROWS_TO_FACTORIZE = 200_000


def interleave_bins(
    between: NDArray[Any], tied: NDArray[Any], positive: NDArray[Any], last: float
) -> NDArray[Any]:
    """Return one value per bin, from the values of each step's three bins and of the last bin."""
    values = np.empty(3 * len(between) + 1, dtype=between.dtype)
    values[:-1:3], values[1::3], values[2::3], values[-1] = between, tied, positive, last
    return values


def count_rows_per_bin(ranking: Ranking) -> CountArray:
    """Return the number of rows in each bin, or their total weight if they have weights."""
    steps, fp_above = ranking.steps, ranking.fp_above_steps
    return interleave_bins(
        fp_above - np.concatenate([[0], steps.fp[:-1]]),
        steps.fp - fp_above,
        steps.positives,
        ranking.n_negative - steps.fp[-1],
    )


def _factorize_scores(ranking: Ranking) -> tuple[NDArray[Any], FloatArray] | None:
    """Return each row's code and the distinct scores, or None if sorting the rows is faster."""
    if ranking.sample.weight is not None:
        distinct_scores, codes = np.unique(ranking.oriented_scores, return_inverse=True)
        return codes, distinct_scores
    is_large = ranking.n > MIN_ROWS_TO_FACTORIZE
    if is_large and len(np.unique(ranking.sorted_scores[::64])) < ranking.n / 128:
        codes, distinct_scores = pd.factorize(ranking.oriented_scores)
        return codes, distinct_scores
    return None


def assign_rank_bins(ranking: Ranking) -> IntArray:
    """Return each row's bin index."""
    if factorized := _factorize_scores(ranking):
        codes, distinct_scores = factorized
        step_scores = ranking.steps.values[::-1]
        left = np.searchsorted(step_scores, distinct_scores, "left")
        right = np.searchsorted(step_scores, distinct_scores, "right")
        bin_by_code = (3 * (len(step_scores) - right) + (right - left)).astype(np.int32)
        bin_indices: IntArray = gather_values(bin_by_code, codes)
    else:
        bin_indices = np.empty(len(ranking.oriented_scores), dtype=np.int32)
        sizes = count_rows_per_bin(ranking)
        sizes[1::3] += sizes[2::3]
        sizes[2::3] = 0
        descending_bins = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        bin_indices[sort_with_indices(ranking.oriented_scores)[1]] = descending_bins[::-1]
    sample = ranking.sample  # a positive of weight 0 has no step, and its bin does not matter
    bin_indices += sample.outcome if sample.weight is None else sample.outcome & (sample.weight > 0)
    return bin_indices


class RankBins:
    """The bins of a ranking. Rows are assigned only on demand, since that costs an argsort.

    Attributes
    ----------
    sizes
        The result of `count_rows_per_bin`.
    """

    def __init__(self, ranking: Ranking) -> None:
        self.sizes = count_rows_per_bin(ranking)
        self._ranking = ranking
        self._bin_indices: IntArray | None = None

    def assign_rows(self) -> IntArray:
        """Return each row's bin index, which is computed once."""
        if self._bin_indices is None:
            self._bin_indices = assign_rank_bins(self._ranking)
        return self._bin_indices
