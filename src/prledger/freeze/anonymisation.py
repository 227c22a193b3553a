"""Remove from frozen predictions the level names and row order that could identify a subject."""

import hashlib
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np
import pyarrow as pa

from prledger.config.project import Config
from prledger.data.categories import GENERATED_LEVELS, POOLED_LEVEL, Categorical, normalize_level
from prledger.data.dataset import LoadedDataset
from prledger.data.table import FOLD, SUBGROUP_PREFIX, PredictionTable
from prledger.errors import InputError, quote_value
from prledger.freeze.identifiers import IdentifierDetector
from prledger.freeze.ordering import (
    HashArray,
    hash_rows,
    order_by_hash,
    rank_groups_by_content,
    sort_levels_by_name,
)
from prledger.metrics.arrays import IntArray


@dataclass(frozen=True)
class AnonymisedTable:
    """The result of `anonymise_table`.

    Attributes
    ----------
    table
        The table to publish.
    source_rows
        Each of its rows' index in the original table.
    level_key
        For each renumbered level, its column, its published name and its source name.
    notes
        Messages for the run's summary.
    """

    table: PredictionTable
    source_rows: IntArray
    level_key: list[tuple[str, str, str]]
    notes: list[str]


def _rename_levels(column: Categorical, names: list[str], leading_names: list[str]) -> Categorical:
    """Give the levels `names`, and sort them: `leading_names` first, and generated levels last."""
    column = sort_levels_by_name(column.rename_levels(names))
    sort_keys = [
        (name in GENERATED_LEVELS, [*leading_names, name].index(name)) for name in column.names
    ]
    return column.reorder_levels(sorted(range(len(sort_keys)), key=sort_keys.__getitem__))


def _assign_level_numbers(
    column: Categorical, names: list[str], hashes: HashArray, listed_names: list[str]
) -> list[str]:
    """Replace each of `names` with a number derived from its level's rows.

    Generated names and `listed_names` are kept. Beside a listed name the number has a prefix, so
    that it cannot be read as a source name. A digest of the name breaks ties, because the order
    of the names would disclose information.
    """
    digests = [
        hashlib.sha256(normalize_level(name, "matters").encode()).digest() for name in column.names
    ]
    digest_order = sorted(range(len(names)), key=digests.__getitem__)
    ranks = rank_groups_by_content(column.reorder_levels(digest_order).codes, hashes)
    ranked_codes = [digest_order[index] for index in np.argsort(ranks)]
    kept_names = {*GENERATED_LEVELS, *listed_names}
    numbered_codes = [code for code in ranked_codes if names[code] not in kept_names]
    candidates = map(("(unlisted {})" if listed_names else "{}").format, count(1))
    unused_names = (name for name in candidates if name not in kept_names)
    numbers = dict(zip(numbered_codes, unused_names, strict=False))
    return [numbers.get(code, name) for code, name in enumerate(names)]


def _count_subjects_by_level(table: PredictionTable, column: Categorical) -> IntArray:
    """Count the subjects of each level. A subject counts once, however many rows it has."""
    codes, level_count = column.codes, len(column.names)
    if table.group_keys:
        codes = np.unique(table.subject_index.astype(np.int64) * level_count + codes) % level_count
    return np.bincount(codes, minlength=level_count)


@dataclass
class _LevelAnonymiser:
    """Renames the levels of subgroups and folds, and collects the level key and the notes."""

    config: Config
    dataset: LoadedDataset
    detector: IdentifierDetector
    row_hashes: HashArray
    level_key: list[tuple[str, str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def anonymise_levels(self, name: str, column: Categorical, *, is_subgroup: bool) -> Categorical:
        """Pool a subgroup's small levels, and number levels that are ids or clusters.

        A cluster that the config's `levels` lists keeps its name as a subgroup level.
        """
        location = f"{self.dataset.source_name}, column {quote_value(name)}"
        role = self.detector.find_role(name, column)
        if is_subgroup and role == "id":
            raise InputError(
                f"{location}: it holds the values of `columns.id`, which are never published.\n"
                "Remove it from `columns.subgroups`."
            )
        if role not in (None, "cluster") and name in self.config.levels:
            raise InputError(
                f"{location}: its levels are {role}s, which are never published.\n"
                "Remove it from `levels`."
            )
        names = self._pool_small_levels(location, column) if is_subgroup else column.names
        leading_names = self.dataset.level_order.get(name, []) if is_subgroup else []
        if role and not (leading_names and set(names) <= {*GENERATED_LEVELS, *leading_names}):
            names = _assign_level_numbers(column, names, self.row_hashes, leading_names)
            self.level_key += sorted(
                (name, published_name, source_name)
                for published_name, source_name in zip(names, column.names, strict=True)
            )
            note = f"{location}: its levels are {role}s, so this set numbers them afresh."
            if is_subgroup and role == "cluster":
                note += " A level that `levels` lists keeps its name."
            self.notes.append(note)
        return _rename_levels(column, names, leading_names)

    def _pool_small_levels(self, location: str, column: Categorical) -> list[str]:
        """Return the level names, with `POOLED_LEVEL` for those below `min_subgroup_rows`."""
        minimum_size = self.config.min_subgroup_rows
        sizes = _count_subjects_by_level(self.dataset.table, column)
        is_small = sizes < minimum_size
        if is_small.any():
            self.notes.append(
                f"{location}: levels of fewer than {minimum_size} rows form the level "
                f'"{POOLED_LEVEL}" (levels: {is_small.sum()}; rows: {sizes[is_small].sum()}).'
            )
        return [POOLED_LEVEL if is_small[code] else name for code, name in enumerate(column.names)]


def sort_rows(table: PredictionTable, hashes: HashArray) -> tuple[PredictionTable, IntArray]:
    """Order the rows, and renumber clusters and subjects, by the row hashes.

    Returns the sorted table, and each of its rows' index in `table`.
    """
    cluster = table.design.cluster
    if cluster is not None:
        cluster = rank_groups_by_content(cluster, hashes)[cluster]
        hashes = hash_rows([cluster], hashes)
    subject_index = table.subject_index
    if group_codes := [key.codes for key in table.group_keys.values()]:
        subject_index = rank_groups_by_content(subject_index, hashes)[subject_index]
        rows = np.lexsort([subject_index, *reversed(group_codes)])
        subject_index = subject_index[rows]
    else:
        rows = order_by_hash(hashes)
    if cluster is not None:  # numbered by first appearance, as `evaluate` does
        cluster = pa.array(cluster[rows]).dictionary_encode().indices.to_numpy()
    sorted_table = replace(table, design=replace(table.design, cluster=None)).take_rows(rows)
    design = replace(sorted_table.design, cluster=cluster)
    return replace(sorted_table, subject_index=subject_index, design=design), rows


def anonymise_table(
    config: Config, dataset: LoadedDataset, table: PredictionTable
) -> AnonymisedTable:
    """Pool small subgroups, number levels that are ids or clusters, and order rows by value.

    `table` is the result of `freeze_predictions` for `dataset`.
    """
    values = [table.outcome, *table.scores.values(), *table.design.to_columns().values()]
    hashes = hash_rows([*values, *(key.codes for key in table.group_keys.values())])
    anonymiser = _LevelAnonymiser(config, dataset, IdentifierDetector(config, dataset), hashes)
    renamed_keys = {
        SUBGROUP_PREFIX + name: anonymiser.anonymise_levels(name, column, is_subgroup=True)
        for name, column in table.subgroups.items()
    }
    if FOLD in table.keys:
        renamed_keys[FOLD] = anonymiser.anonymise_levels(
            config.columns.fold or "fold", table.keys[FOLD], is_subgroup=False
        )
    level_key, notes = list(dict.fromkeys(anonymiser.level_key)), anonymiser.notes
    del anonymiser  # releases the first hashes, 8 bytes per row, once they are replaced
    hashes = hash_rows((key.codes for key in renamed_keys.values()), hashes)
    sorted_table, rows = sort_rows(replace(table, keys=table.keys | renamed_keys), hashes)
    return AnonymisedTable(sorted_table, rows, level_key, notes)
