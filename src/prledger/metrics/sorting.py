"""Multithreaded sorts and searches, with the same result on any processor and thread count."""

from typing import Literal

import numpy as np

from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.parallel import partition_rows, run_on_blocks, run_on_partitions

SEARCH_COST = 8  # of one binary search in a long array, relative to sorting one row


def sort_in_place(values: FloatArray) -> FloatArray:
    """Sort `values` in place and return them. Each thread sorts one range of values."""
    for partition in partition_rows(len(values))[:-1]:
        values[partition.start :].partition(partition.stop - partition.start)
    run_on_partitions(lambda partition: values[partition].sort(), len(values))
    return values


def search_sorted(
    sorted_values: FloatArray, queries: FloatArray, side: Literal["left", "right"] = "left"
) -> IntArray:
    """Return the result of `np.searchsorted`, with `queries` divided among threads."""
    indices = np.empty(len(queries), dtype=np.intp)

    def search_partition(partition: slice) -> None:
        indices[partition] = sorted_values.searchsorted(queries[partition], side)

    run_on_partitions(search_partition, len(queries), SEARCH_COST)
    return indices


def sort_with_indices(keys: FloatArray) -> tuple[FloatArray, IntArray]:
    """Return the finite `keys` in ascending order, and the row index of each.

    Each row's index replaces the low mantissa bits of its key, so that a plain sort yields the
    permutation. That can misorder only keys that differ in those bits alone, and a second sort
    corrects them. Equal keys keep their row order, or reverse it if their sign bit is set.

    `np.argsort` is no substitute. Its default algorithm orders ties differently on each
    processor, which changes the last bits of a sum of weights, and its stable algorithm takes
    about three times as long as this function.
    """
    keys = np.ascontiguousarray(keys)
    row_count = len(keys)
    index_mask = (1 << row_count.bit_length()) - 1
    packed_keys = np.empty(row_count, dtype=np.int64)
    sorted_keys = np.empty(row_count)
    order = packed_keys  # each row index overwrites its packed key

    def pack_block(rows: slice) -> None:
        np.bitwise_and(keys[rows].view(np.int64), ~index_mask, out=packed_keys[rows])
        packed_keys[rows] |= np.arange(rows.start, rows.stop)

    def gather_block(rows: slice) -> None:
        order[rows] &= index_mask
        keys.take(order[rows], mode="clip", out=sorted_keys[rows])

    run_on_blocks(pack_block, row_count)
    sort_in_place(packed_keys.view(np.float64))
    run_on_blocks(gather_block, row_count)
    inversions = np.flatnonzero(sorted_keys[1:] < sorted_keys[:-1])
    if len(inversions):
        indices = _find_keys_with_same_prefix(sorted_keys, inversions, index_mask)
        corrected_order = indices[np.argsort(sorted_keys[indices], kind="stable")]
        sorted_keys[indices] = sorted_keys[corrected_order]
        order[indices] = order[corrected_order]
    return sorted_keys, order


def _find_keys_with_same_prefix(keys: FloatArray, indices: IntArray, index_mask: int) -> IntArray:
    """Return the indices of the keys that differ only in `index_mask` from one of `keys[indices]`.

    `keys` must be in ascending order, apart from the bits in `index_mask`.
    """
    prefixes = keys[indices].view(np.int64) & ~index_mask
    prefixes = prefixes[np.r_[True, prefixes[1:] != prefixes[:-1]]]
    bounds = np.sort([prefixes.view(np.float64), (prefixes | index_mask).view(np.float64)], axis=0)
    starts, stops = np.searchsorted(keys, bounds[0]), np.searchsorted(keys, bounds[1], "right")
    run_lengths = stops - starts
    run_offsets = np.repeat(stops - np.cumsum(run_lengths), run_lengths)
    has_prefix = np.zeros(len(keys), dtype=bool)
    has_prefix[run_offsets + np.arange(run_lengths.sum())] = True
    return np.flatnonzero(has_prefix)
