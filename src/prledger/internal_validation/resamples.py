"""Draw the bootstrap samples and the folds of an internal validation.

A unit is a cluster or, without clusters, a row. Units are numbered by their values, so the draws
do not depend on the order of the source rows.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from prledger.config.internal_validation import InternalValidation
from prledger.config.project import Config
from prledger.data.categories import MISSING_LEVEL, Categorical
from prledger.data.dataset import FeatureColumn, LoadedDataset
from prledger.errors import InputError, quote_value
from prledger.freeze.ordering import HashArray, hash_rows, sort_levels_by_name
from prledger.metrics.arrays import BoolArray, IntArray


class Resample(NamedTuple):
    """The rows of one refit.

    Attributes
    ----------
    counts
        The number of times that each row enters the fit.
    held_out
        True for each row of the fold. None for a bootstrap sample.
    """

    counts: IntArray
    held_out: BoolArray | None = None


def _iter_values(columns: Iterable[tuple[str, FeatureColumn]]) -> Iterator[NDArray[Any]]:
    """Yield the named `columns` as numbers, in the order of their names."""
    for _, column in sorted(columns, key=lambda item: item[0]):
        yield sort_levels_by_name(column).codes if isinstance(column, Categorical) else column


def _hash_training_rows(training: LoadedDataset) -> tuple[HashArray, HashArray]:
    """Return each row's hash of what a fit reads, and its hash of that and its subgroups.

    The second only breaks ties, so that declaring a subgroup changes no overall result.
    """
    table = training.table
    features = _iter_values(training.features.items())
    hashes = hash_rows([table.outcome, *features, *table.design.to_columns().values()])
    return hashes, hash_rows(_iter_values(table.subgroups.items()), hashes)


def assign_unit_indices(training: LoadedDataset) -> IntArray:
    """Return each row's unit, numbered from 0 by the sum of its rows' hashes."""
    cluster = training.table.design.cluster
    units = np.arange(training.table.row_count) if cluster is None else cluster
    sums = np.zeros((2, int(units.max()) + 1), np.uint64)
    for unit_sums, hashes in zip(sums, _hash_training_rows(training), strict=True):
        np.add.at(unit_sums, units, hashes)
    ranks: IntArray = np.argsort(np.lexsort(sums[::-1]))[units]
    return ranks


def order_rows(training: LoadedDataset) -> IntArray:
    """Return the row indices in an order that depends only on the rows' values."""
    rows: IntArray = np.lexsort(
        [*_hash_training_rows(training)[::-1], assign_unit_indices(training)]
    )
    return rows


def _iter_bootstrap_samples(
    options: InternalValidation, training: LoadedDataset
) -> Iterator[Resample]:
    """Yield samples of as many units as there are, drawn with replacement."""
    units = assign_unit_indices(training)
    unit_count = int(units.max()) + 1
    if unit_count < 2:
        raise InputError(
            f"{training.source_name}: all rows lie in one cluster, so internal_validation has "
            "nothing to resample.\nRemove `columns.cluster`, or name a finer unit there."
        )
    stream = np.random.RandomState(options.seed)
    for _ in range(options.replicates):
        draws = stream.randint(unit_count, size=unit_count, dtype=np.int64)
        yield Resample(np.bincount(draws, minlength=unit_count)[units])


def _iter_random_folds(options: InternalValidation, training: LoadedDataset) -> Iterator[IntArray]:
    """Yield each repeat's fold of each row, stratified by whether a unit has a positive row."""
    units = assign_unit_indices(training)
    has_positive = np.bincount(units, training.table.outcome) > 0
    unit_count = len(has_positive)
    if unit_count < options.folds:
        unit_name = "rows" if training.table.design.cluster is None else "clusters"
        raise InputError(
            f"{training.source_name}: {unit_count} {unit_name} cannot fill {options.folds} folds.\n"
            "Lower `internal_validation.folds`."
        )
    stream = np.random.RandomState(options.seed)
    for _ in range(options.repeats):
        shuffled_units = stream.permutation(unit_count)
        stratified_units = shuffled_units[np.argsort(has_positive[shuffled_units], kind="stable")]
        yield (np.argsort(stratified_units) % options.folds)[units]


def assign_folds_by_level(by: str, training: LoadedDataset) -> IntArray:
    """Return each row's fold, which is its level of the column `by`.

    Folds are numbered by their first unit, so that their order reveals nothing of their names.
    """
    column, units = training.table.subgroups[by], assign_unit_indices(training)
    location = f"{training.source_name}, column {quote_value(by)} (internal_validation.by)"
    if MISSING_LEVEL in column.names:
        raise InputError(
            f"{location}: some rows have no value, and may belong to the level that is left out.\n"
            "Fill in their values, or exclude those rows."
        )
    if len(column.names) < 2:
        raise InputError(
            f"{location}: it has one level, so leaving that out leaves no rows to fit.\n"
            "Remove `by` to use random folds."
        )
    unit_levels = np.empty(int(units.max()) + 1, np.int64)
    unit_levels[units] = column.codes
    if (unit_levels[units] != column.codes).any():
        raise InputError(
            f"{location}: a cluster has rows in several levels, so it would be both fitted and "
            "held out.\nIf the cluster ids restart in each level, list both columns in "
            "`columns.cluster`. Otherwise remove `by`."
        )
    first_units = np.unique(unit_levels, return_index=True)[1]
    folds: IntArray = np.argsort(np.argsort(first_units))[column.codes]
    return folds


def iter_resamples(config: Config, training: LoadedDataset) -> Iterator[Resample]:
    """Yield each bootstrap sample, or each fold of each repeat, in the row order of `training`.

    Raises InputError if the units cannot be resampled as `config.internal_validation` asks.
    """
    options = config.internal_validation
    assert options is not None
    if options.method == "bootstrap":
        yield from _iter_bootstrap_samples(options, training)
        return
    repeats: Iterable[IntArray] = (
        [assign_folds_by_level(options.by, training)]
        if options.by
        else _iter_random_folds(options, training)
    )
    for folds in repeats:
        for fold in range(int(folds.max()) + 1):
            yield Resample((folds != fold).astype(np.int64), folds == fold)
