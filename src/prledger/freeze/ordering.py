"""Order rows and number groups by their values alone, so that source order leaves no trace."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prledger.data.categories import Categorical
from prledger.data.dataset import FeatureColumn, LoadedDataset
from prledger.metrics.arrays import IntArray
from prledger.metrics.parallel import run_on_blocks
from prledger.metrics.sorting import sort_with_indices

HashArray = NDArray[np.uint64]


def _apply_splitmix64(state: HashArray) -> None:
    """Apply one SplitMix64 step to each element, in place."""
    state += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    state ^= state >> np.uint64(31)


def _hash_column(column: NDArray[Any], seeds: HashArray) -> HashArray:
    """Return each of `seeds` advanced by one SplitMix64 step over its value in `column`."""
    hashes = np.empty(len(column), dtype=np.uint64)

    def hash_block(rows: slice) -> None:
        hashes[rows] = seeds[rows] ^ column[rows].astype(np.float64, copy=False).view(np.uint64)
        _apply_splitmix64(hashes[rows])

    run_on_blocks(hash_block, len(column))
    return hashes


def hash_rows(columns: Iterable[NDArray[Any]], seeds: HashArray | None = None) -> HashArray:
    """Return the SplitMix64 hash of each row of `columns`, continuing from the hashes `seeds`.

    The row order of stored predictions depends on this function, so it must not change.
    """
    hashes: Any = np.uint64(0) if seeds is None else seeds
    for column in columns:
        hashes = _hash_column(column, np.broadcast_to(hashes, len(column)))
    return np.asarray(hashes)


def order_by_hash(hashes: HashArray) -> IntArray:
    """Return the row indices that sort `hashes`, stably, ignoring their last two bits.

    Without those bits, a hash is a finite float that sorts the same way.
    """
    sort_keys = (hashes >> np.uint64(2)).view(np.float64)
    return sort_with_indices(sort_keys)[1]


def rank_groups_by_content(codes: IntArray, hashes: HashArray) -> IntArray:
    """Rank each group code by the sum of its rows' hashes. Groups that tie have equal rows."""
    sums = np.zeros(int(codes.max()) + 1, np.uint64)
    np.add.at(sums, codes, hashes)
    ranks = np.empty(len(sums), np.int32)
    ranks[np.argsort(sums, kind="stable")] = np.arange(len(sums))
    return ranks


def sort_levels_by_name(column: Categorical) -> Categorical:
    """Sort the levels in natural order, and break its ties, such as "01" and "1", by spelling."""
    order = sorted(range(len(column.names)), key=column.names.__getitem__)
    return column.reorder_levels(order).sort_levels()


def order_training_rows(dataset: LoadedDataset) -> LoadedDataset:
    """Order the rows by what a fit reads (outcome, features, weights, times), and drop the ids.

    Clusters lose their names, are numbered by their content, and order the rows that are equal.
    """
    table = dataset.table
    features: dict[str, FeatureColumn] = {
        name: sort_levels_by_name(column) if isinstance(column, Categorical) else column
        for name, column in dataset.features.items()
    }
    feature_values = (
        column.codes if isinstance(column, Categorical) else column for column in features.values()
    )
    hashes = hash_rows([table.outcome, *feature_values, *table.design.to_columns().values()])
    cluster = table.design.cluster
    if cluster is None:
        rows = order_by_hash(hashes)
    else:
        cluster = rank_groups_by_content(cluster, hashes)[cluster]
        rows = np.argsort(cluster, kind="stable")
        rows = rows[order_by_hash(hashes[rows])]
    return replace(
        dataset,
        table=replace(table, design=replace(table.design, cluster=cluster)).take_rows(rows),
        features={
            name: column.take_rows(rows) if isinstance(column, Categorical) else column[rows]
            for name, column in features.items()
        },
        ids=None,
        characteristics={},
        id_parts={},
        cluster_names=[],
    )
