"""Combine the columns of a compound cluster, such as a stratum and a PSU, into one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from prledger.data.categories import Categorical, join_id_parts

PART_SEPARATOR = " | "  # `join_id_parts` escapes it within a part


def combine_cluster_parts(parts: Sequence[Categorical]) -> Categorical:
    """Return a level for each combination of `parts`, which have no missing values."""
    if len(parts) == 1:
        return parts[0]
    codes = np.zeros(len(parts[0].codes), np.int64)
    for part in parts:
        keys = codes * len(part.names) + part.codes
        _, first_rows, codes = np.unique(keys, return_index=True, return_inverse=True)
    names = join_id_parts([pa.array(part.names).take(part.codes[first_rows]) for part in parts])
    return Categorical(codes.astype(np.int32), names.to_pylist())
