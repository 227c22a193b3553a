"""Divide work on long arrays among threads. The thread count never changes a result."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prledger.processes import get_available_cpu_count

BLOCK_ROW_COUNT = 2**15  # few enough to stay in the CPU cache from one pass to the next
MIN_ROWS_PER_THREAD = 2**17  # with fewer, starting a thread costs more than it saves


def partition_rows(row_count: int, row_cost: int = 1) -> list[slice]:
    """Split `row_count` rows into one contiguous partition per thread.

    `row_cost` is the work per row, relative to that of a sort.
    """
    max_thread_count = row_count * row_cost // MIN_ROWS_PER_THREAD
    if max_thread_count < 2:
        return [slice(0, row_count)]
    thread_count = min(get_available_cpu_count(), max_thread_count)
    boundaries = (row_count * index // thread_count for index in range(thread_count + 1))
    return [slice(start, stop) for start, stop in pairwise(boundaries)]


def run_on_partitions(
    function: Callable[[slice], object], row_count: int, row_cost: int = 1
) -> None:
    """Call `function` on each partition of `row_count` rows, each in its own thread."""
    first_partition, *other_partitions = partition_rows(row_count, row_cost)
    if not other_partitions:
        function(first_partition)
        return
    with ThreadPoolExecutor(len(other_partitions)) as executor:
        futures = [executor.submit(function, partition) for partition in other_partitions]
        function(first_partition)
        for future in futures:
            future.result()


def run_on_blocks(function: Callable[[slice], object], row_count: int) -> None:
    """Call `function` on each cache-sized block of `row_count` rows, in no defined order."""

    def process_partition(partition: slice) -> None:
        for start in range(partition.start, partition.stop, BLOCK_ROW_COUNT):
            function(slice(start, min(start + BLOCK_ROW_COUNT, partition.stop)))

    run_on_partitions(process_partition, row_count)


def gather_values[T: np.generic](values: NDArray[T], indices: NDArray[Any]) -> NDArray[T]:
    """Return `values[indices]`, for one-dimensional `values` and integer `indices`."""
    gathered = np.empty(len(indices), dtype=values.dtype)

    def gather_block(rows: slice) -> None:
        gathered[rows] = values[indices[rows]]

    run_on_blocks(gather_block, len(indices))
    return gathered
