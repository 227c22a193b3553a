"""Reject data sets that share subjects, clusters, rows or a whole file."""

import zlib
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.config.datasets import Dataset
from prledger.config.project import Config
from prledger.data.categories import Categorical, normalize_level
from prledger.data.clusters import PART_SEPARATOR
from prledger.data.dataset import FeatureColumn, LoadedDataset
from prledger.errors import InputError, format_examples
from prledger.freeze.identifiers import normalize_numeric_ids
from prledger.freeze.ordering import hash_rows
from prledger.metrics.arrays import FloatArray
lazy from prledger.freeze.overlap import find_overlap

REMEDIES = {
    "id": "Remove them from one set. If each file numbers its rows afresh, declare "
    "`overlap: {ids_restart: true}`.",
    "cluster": "Remove them from one set. If clusters are meant to recur, such as the same "
    "hospitals in a later year, declare `overlap: {clusters_recur: true}`.",
    "content": "Each data set needs rows of its own.",
}

Members = dict[str, pa.Array]  # one data set's arrays, by name; their lengths differ


def _encode_as_numbers(column: FeatureColumn, letter_case: str) -> FloatArray:
    """Replace each level with a hash of its name, since its code differs between data sets."""
    if not isinstance(column, Categorical):
        return column
    hashes = [zlib.crc32(normalize_level(name, letter_case).encode()) >> 8 for name in column.names]
    return np.array(hashes, np.float64)[column.codes]


def _compute_fingerprint(dataset: LoadedDataset, columns: list[FloatArray]) -> str | None:
    """Return a digest of the rows in any order, or None if so few values could coincide."""
    hashes = hash_rows(column + 0.0 for column in columns)  # adding 0 turns -0.0 into 0.0
    minimum_count = 3 if dataset.ids is None else 10
    if len(np.unique(hashes[:1000])) < minimum_count and len(np.unique(hashes)) < minimum_count:
        return None
    return f"{len(hashes)} {hash_rows([dataset.table.outcome], hashes).sum()}"


def _normalize_cluster_numbers(names: list[str]) -> pa.Array:
    """Give each number one spelling, in every part of a compound cluster."""
    parts = pc.split_pattern(pa.array(names, pa.string()), PART_SEPARATOR)
    normalized_parts = pa.ListArray.from_arrays(parts.offsets, normalize_numeric_ids(parts.values))
    return pc.binary_join(normalized_parts, PART_SEPARATOR)


def _list_subject_ids(dataset: LoadedDataset) -> pa.Array:
    """Return the id of each subject that has one."""
    if dataset.ids is None:
        return pa.array([], pa.string())
    ids = dataset.ids.drop_null().combine_chunks()
    return pc.unique(ids) if dataset.table.group_keys else ids


def write_members(
    path: Path, dataset: LoadedDataset, source: Dataset, digests: Mapping[str, str]
) -> None:
    """Write the ids, clusters and row values that `reject_leakage` compares.

    The file stays in the work directory and is never published.
    """
    letter_case = dataset.letter_case or "ignore"
    sheet = (source.sheet or "").casefold()
    fingerprints = [repr([*digests.values(), sheet, source.where])]
    members = {"outcome": pa.array(dataset.table.outcome)}
    for kind, columns in (("scores", dataset.table.scores), ("features", dataset.features)):
        numbers = [_encode_as_numbers(column, letter_case) for column in columns.values()]
        members |= {f"{kind}.{index}": pa.array(values) for index, values in enumerate(numbers)}
        if numbers and (fingerprint := _compute_fingerprint(dataset, numbers)):
            fingerprints.append(fingerprint)
    clusters = [normalize_level(name, letter_case) for name in dataset.cluster_names]
    selected_rows = np.empty(0, int) if dataset.selected_rows is None else dataset.selected_rows
    members |= {
        "content": pa.array(dict.fromkeys(fingerprints), pa.string()),
        "id": normalize_numeric_ids(_list_subject_ids(dataset)),
        "file": pa.array([repr([*digests.values()][:1]) + sheet]),
        "selected_rows": pa.array(selected_rows, pa.int64()),
        "cluster": _normalize_cluster_numbers(clusters),
    }
    table = pa.table(
        {
            name: pa.LargeListArray.from_arrays([0, len(values)], values)
            for name, values in members.items()
        }
    )
    with path.open("wb") as stream, pa.ipc.new_file(stream, table.schema) as writer:
        writer.write_table(table)


def _read_members(path: Path) -> Members:
    """Memory-map a file that `write_members` wrote."""
    table = pa.ipc.open_file(pa.memory_map(str(path))).read_all()
    return {name: table[name][0].values for name in table.column_names}


def _find_shared_values(arrays: Mapping[str, pa.Array]) -> tuple[str, str, pa.Array] | None:
    """Return the names of the first two arrays that have values in common, and those values."""
    all_values = pa.chunked_array(arrays.values())
    if len(pc.unique(all_values)) == len(all_values):
        return None
    # One data set may have both 7 and 007, which are equal once normalised.
    arrays = {name: pc.unique(values) for name, values in arrays.items()}
    counts = pc.value_counts(pa.chunked_array(arrays.values()))
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    if not len(repeated):
        return None
    first, second, *_ = (
        name for name, values in arrays.items() if pc.index(values, repeated[0]).as_py() >= 0
    )
    return first, second, arrays[first].filter(pc.is_in(arrays[first], arrays[second]))


def _reject_shared_values(config: Config, datasets: Mapping[str, Members], kind: str) -> None:
    """Raise InputError if two data sets share an id, a cluster or a content fingerprint."""
    match = _find_shared_values({name: members[kind] for name, members in datasets.items()})
    if match is None:
        return
    first, second, values = match
    cause = f"share {len(values)} {kind}s, such as {format_examples(values[:5].to_pylist())}"
    if kind == "content":
        cause = "are the same file, or copies of it"
    elif kind == "cluster" and config.letter_case != "matters":
        cause += " (ignoring case)"
    raise InputError(f"Leakage: the data sets {first} and {second} {cause}.\n{REMEDIES[kind]}")


def _reject_shared_rows(datasets: Mapping[str, Members], kind: str) -> None:
    """Raise InputError if two data sets have more equal rows of `kind` than chance explains."""
    rows_by_dataset = {
        name: (
            members["outcome"].to_numpy(zero_copy_only=False),
            [values.to_numpy() for key, values in members.items() if key.startswith(kind)],
        )
        for name, members in datasets.items()
        if f"{kind}.0" in members
    }
    if overlap := find_overlap(list(rows_by_dataset.values())):
        first, second = (list(rows_by_dataset)[index] for index in overlap[:2])
        raise InputError(
            f"Leakage: the data sets {first} and {second} share {overlap[2]} rows with the same "
            f"outcome and {kind}, far more than chance would give.\n{REMEDIES['content']}"
        )


def _reject_overlapping_filters(config: Config, datasets: Mapping[str, Members]) -> None:
    """Raise InputError if `where` selects some of the same rows of one file for two data sets."""
    filtered_names = {name for name, source in config.datasets.items() if source.where}
    if not filtered_names:
        return
    for first, second in combinations(datasets, 2):
        is_same_file = datasets[first]["file"].equals(datasets[second]["file"])
        if not (is_same_file and filtered_names & {first, second}):
            continue
        first_rows = datasets[first]["selected_rows"].to_numpy()
        second_rows = datasets[second]["selected_rows"].to_numpy()
        selects_all_rows = not len(first_rows) or not len(second_rows)
        if selects_all_rows or np.isin(first_rows, second_rows).any():
            raise InputError(
                f"Leakage: the data sets {first} and {second} take some of the same rows from one "
                "file.\nGive each a `where` that the other's rows do not meet."
            )


def reject_leakage(config: Config, member_paths: Mapping[str, Path]) -> None:
    """Raise InputError if two data sets overlap in a way that `overlap` does not declare.

    `member_paths` maps each data set's name to the file that `write_members` wrote for it.
    """
    datasets = {name: _read_members(path) for name, path in member_paths.items()}
    if not config.overlap.ids_restart:
        _reject_shared_values(config, datasets, "id")
    if not config.overlap.clusters_recur:
        _reject_shared_values(config, datasets, "cluster")
    _reject_shared_values(config, datasets, "content")
    if not config.simulation:
        _reject_overlapping_filters(config, datasets)
        _reject_shared_rows(datasets, "scores")
        _reject_shared_rows(datasets, "features")
