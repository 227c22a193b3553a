"""Find the subgroup levels that are each one cluster, such as the centres of a study."""

from collections.abc import Sequence

import numpy as np

from prledger.data.categories import GENERATED_LEVELS
from prledger.data.table import PredictionTable

Centres = frozenset[tuple[str, str]]  # the subgroup column and the level of each


def find_centres(table: PredictionTable, cluster_columns: Sequence[str]) -> Centres:
    """Return the subgroup levels within which the rows are the independent units.

    Such a level is exactly one cluster, in a column that is the cluster column or that groups the
    rows as it does. A level of any other column that happens to lie in one cluster is excluded,
    because its interval is meant to generalise over clusters.
    """
    cluster = table.design.cluster
    if cluster is None:
        return frozenset()
    centres: set[tuple[str, str]] = set()
    for column, levels in table.subgroups.items():
        level_by_cluster = np.zeros(int(cluster.max()) + 1, np.intp)
        level_by_cluster[cluster] = levels.codes
        if not np.array_equal(level_by_cluster[cluster], levels.codes):
            continue
        cluster_counts = np.bincount(level_by_cluster, minlength=len(levels.names))
        single_cluster_names = {levels.names[code] for code in np.flatnonzero(cluster_counts == 1)}
        source_names = set(levels.names).difference(GENERATED_LEVELS)
        if list(cluster_columns) == [column] or (
            source_names and source_names <= single_cluster_names
        ):
            centres |= {(column, name) for name in single_cluster_names}
    return frozenset(centres)
