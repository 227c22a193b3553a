"""Find data sets that have more rows in common than chance explains.

Take the rows that occur m times in two sets together. If the sets are independent, a row's m
occurrences fall into them binomially, so coarse values repeat within a set as readily as across
the two. Copied rows repeat across only. The test counts the pairs that lie across, and bounds the
probability of so many (Chernoff). Sets that differ in distribution have fewer such pairs, not more.
"""

from collections.abc import Sequence
from math import comb, log
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from prledger.config.project import MAX_DATASETS
from prledger.freeze.ordering import HashArray, hash_rows
from prledger.metrics.arrays import BoolArray, FloatArray, IntArray

FALSE_POSITIVE_RATE = 1e-5  # for all pairs of sets together, at one precision
MIN_SHARED_FRACTION = 0.05  # of the smaller set
# A row that occurs more often is weak evidence, and stratified splits balance its occurrences.
MAX_PAIR_OCCURRENCES = 4  # in two sets
MAX_TOTAL_OCCURRENCES = 24  # in all sets
DATASET_BITS = np.uint64(MAX_DATASETS.bit_length())

DatasetRows = tuple[BoolArray, list[FloatArray]]  # the outcome, and the score or feature columns
# Entry [a, b][i, j] is the number of distinct rows that occur a times in set i and b times in j.
OccurrenceCounts = dict[tuple[int, int], IntArray]


def _count_repeated_rows(datasets: Sequence[HashArray]) -> Any:
    """Return a sparse matrix of occurrence counts, data sets by distinct repeated rows."""
    tagged_hashes = np.concatenate(
        [
            hashes >> DATASET_BITS << DATASET_BITS | np.uint64(index)
            for index, hashes in enumerate(datasets)
        ]
    )
    tagged_hashes.sort()
    equals_next = tagged_hashes[1:] >> DATASET_BITS == tagged_hashes[:-1] >> DATASET_BITS
    tagged_hashes = tagged_hashes[np.r_[equals_next, False] | np.r_[False, equals_next]]
    totals = np.unique(tagged_hashes >> DATASET_BITS, return_counts=True)[1]
    is_rare = totals <= MAX_TOTAL_OCCURRENCES
    dataset_index = tagged_hashes[np.repeat(is_rare, totals)] % (np.uint64(1) << DATASET_BITS)
    row_index = np.repeat(np.arange(is_rare.sum(), dtype=np.int32), totals[is_rare])
    return csr_array(
        (np.ones(len(row_index), np.int32), (dataset_index.astype(np.int32), row_index)),
        (len(datasets), is_rare.sum() + 1),
    )


def _compute_log_bounds(counts: OccurrenceCounts, first: IntArray, second: IntArray) -> FloatArray:
    """Return the log of the Chernoff bound for each pair of data sets `first[k]`, `second[k]`."""
    tilts = 2.0 ** np.arange(-7, 4.5, 0.5)
    log_bounds = np.zeros((len(first), len(tilts)))
    for total in range(2, MAX_PAIR_OCCURRENCES + 1):
        splits = range(total + 1)
        in_first = np.array(splits)
        observed = np.array([counts[split, total - split][first, second] for split in splits]).T
        row_counts = observed.sum(axis=1, keepdims=True)
        cross_pairs = in_first * (total - in_first)
        fraction = observed @ in_first[:, None] / np.maximum(total * row_counts, 1)
        binomials = np.array([comb(total, split) for split in splits])
        probabilities = binomials * fraction**in_first * (1 - fraction) ** (total - in_first)
        log_bounds += row_counts * np.log(probabilities @ np.exp(np.outer(cross_pairs, tilts)))
        log_bounds -= np.outer(observed @ cross_pairs, tilts)
    tightest_bounds: FloatArray = log_bounds.min(axis=1)
    return tightest_bounds


def _find_significant_pair(datasets: Sequence[HashArray]) -> tuple[int, int] | None:
    """Return the indices of the first two data sets whose shared rows chance cannot explain."""
    occurrences = _count_repeated_rows(datasets)
    indicators = {
        count: (occurrences == count).astype(np.int32)
        for count in range(1, MAX_PAIR_OCCURRENCES + 1)
    }
    counts: OccurrenceCounts = {
        (left, right): (indicators[left] @ indicators[right].T).toarray()
        for left in indicators
        for right in indicators
        if left + right <= MAX_PAIR_OCCURRENCES
    }
    shared_counts = np.sum([min(split) * matrix for split, matrix in counts.items()], axis=0)
    sizes = np.array([len(hashes) for hashes in datasets])
    is_substantial = shared_counts >= MIN_SHARED_FRACTION * np.minimum.outer(sizes, sizes)
    first, second = np.nonzero(np.triu(is_substantial, 1))
    if not len(first):
        return None
    is_present = (occurrences > 0).astype(np.int32)
    for count in range(2, MAX_PAIR_OCCURRENCES + 1):
        present_in_both = (indicators[count] @ is_present.T).toarray()
        counts[count, 0] = indicators[count].sum(axis=1)[:, None] - present_in_both
        counts[0, count] = counts[count, 0].T
    log_threshold = log(FALSE_POSITIVE_RATE / comb(len(datasets), 2))
    significant = np.flatnonzero(_compute_log_bounds(counts, first, second) < log_threshold)
    return (int(first[significant[0]]), int(second[significant[0]])) if len(significant) else None


def _count_shared_rows(first: HashArray, second: HashArray) -> int:
    """Return the size of the multiset intersection."""
    first_values, first_counts = np.unique(first, return_counts=True)
    second_values, second_counts = np.unique(second, return_counts=True)
    _, first_index, second_index = np.intersect1d(
        first_values, second_values, assume_unique=True, return_indices=True
    )
    return int(np.minimum(first_counts[first_index], second_counts[second_index]).sum())


def _detect_decimals(columns: list[FloatArray]) -> int | None:
    """Return the number of decimals, up to seven, that a sample of `columns` is rounded to."""
    samples = [column[:: max(1, len(column) // 1000)] for column in columns]
    for decimals in range(1, 8):
        if all((sample.round(decimals) == sample).all() for sample in samples):
            return decimals
    return None


def _is_evenly_spaced(values: FloatArray) -> bool:
    """Return whether `values` are ranks or a grid, which independent sets share by design."""
    differences = np.diff(np.sort(values))
    steps = differences[differences > 0]
    if len(differences) < 2 or len(steps) <= len(differences) / 2:
        return False
    step = np.median(steps)
    return bool(np.mean(np.abs(differences - step) < step / 4) > 0.6)


def _hash_rounded_rows(rows: DatasetRows, decimals: int | None, salt: int | None) -> HashArray:
    """Hash the rows at `decimals`, or in single precision. Sets with a `salt` match no other."""
    outcome, columns = rows
    rounded = (
        column.round(decimals) if decimals else column.astype(np.float32) for column in columns
    )
    salt_columns = [] if salt is None else [np.full(len(outcome), salt)]
    return hash_rows([outcome, *(column + 0.0 for column in rounded), *salt_columns])


def find_overlap(datasets: Sequence[DatasetRows]) -> tuple[int, int, int] | None:
    """Return the indices of two data sets that overlap, and the number of rows that they share.

    Rows are compared in single precision, at four decimals, and at the decimals of each set.
    """
    if len(datasets) < 2:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        salts = [
            index if all(map(_is_evenly_spaced, columns)) else None
            for index, (_, columns) in enumerate(datasets)
        ]
        precisions = {_detect_decimals(columns) for _, columns in datasets} | {4}
        for decimals in (None, *sorted(filter(None, precisions), reverse=True)):
            hashes = [
                _hash_rounded_rows(rows, decimals, salt)
                for rows, salt in zip(datasets, salts, strict=True)
            ]
            if pair := _find_significant_pair(hashes):
                return *pair, _count_shared_rows(hashes[pair[0]], hashes[pair[1]])
    return None
