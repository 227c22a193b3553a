"""Load the training data under audit with its resamples, from its source or from the bundle."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from prledger.auditing.context import AuditContext
from prledger.auditing.sources.datasets import locate_dataset, read_numeric_columns
from prledger.data.categories import Categorical
from prledger.data.dataset import FeatureColumn, LoadedDataset
from prledger.data.table import SUBGROUP_PREFIX, PredictionTable, SamplingDesign
from prledger.fit.models import CLUSTER_COLUMN, FOLD_COLUMN, Coefficients
from prledger.freeze.anonymisation import anonymise_table
from prledger.freeze.freezing import freeze_predictions
from prledger.internal_validation.resamples import Resample, iter_resamples
from prledger.io import layout
from prledger.metrics.arrays import FloatArray


@dataclass(frozen=True)
class TrainingCopy:
    """The training data, in one row order.

    Attributes
    ----------
    dataset
        The features.
    table
        The outcomes, the sampling design and any subgroups, with their published level names.
    resamples
        The bootstrap samples or the folds. They can be iterated once.
    """

    dataset: LoadedDataset
    table: PredictionTable
    resamples: Iterator[Resample]


def _rename_levels(
    audit_context: AuditContext, dataset: LoadedDataset, coefficients: Coefficients
) -> PredictionTable:
    """Return the table of `dataset`, with its subgroup levels named as the frozen files do."""
    config, table = audit_context.config, dataset.table
    if config.simulation or not table.subgroups:
        return table
    frozen_table, _ = freeze_predictions(config, dataset, coefficients, coefficients.inputs)
    anonymised = anonymise_table(config, dataset, frozen_table)
    rows = np.argsort(frozen_table.subject_index[anonymised.source_rows])[table.subject_index]
    subgroups = {
        SUBGROUP_PREFIX + name: column.take_rows(rows)
        for name, column in anonymised.table.subgroups.items()
    }
    return replace(table, keys=table.keys | subgroups)


def _decode_feature(
    columns: dict[str, FloatArray], feature: str, levels: list[str] | None
) -> FeatureColumn:
    """Return a numeric feature, or the categorical one whose indicator terms `columns` has."""
    if levels is None:
        return columns[f"term:{feature}"]
    indicators = {
        code: columns[name]
        for code, level in enumerate(levels)
        if (name := f"term:{feature}={level}") in columns
    }
    (reference_code,) = set(range(len(levels))) - indicators.keys()
    codes = np.select(
        [values == 1 for values in indicators.values()], list(indicators), reference_code
    )
    return Categorical(codes.astype(np.int32), levels)


def _read_bundled_copy(
    audit_context: AuditContext, coefficients: Coefficients, path: Path
) -> TrainingCopy:
    """Read the `training.csv` that `bundle.training_data` publishes."""
    config, columns = audit_context.config, read_numeric_columns(path)
    design = SamplingDesign(
        cluster=columns[CLUSTER_COLUMN].astype(np.int64) if config.columns.cluster else None,
        weight=columns.get("weight:"),
        time=columns.get("time:"),
        competing=columns["competing:"] == 1 if "competing:" in columns else None,
    )
    table = PredictionTable.from_columns(columns["y"] == 1, {}, design=design)
    features = {
        feature: _decode_feature(columns, feature, coefficients.levels.get(feature))
        for model in config.models.values()
        for feature in model.features
    }
    dataset = LoadedDataset.from_features(table, path.name, features)
    assert config.internal_validation is not None
    if not config.internal_validation.by:
        return TrainingCopy(dataset, table, iter_resamples(config, dataset))
    fold_count = audit_context.validation_record.n_resamples
    masks = (columns[FOLD_COLUMN] == fold + 1 for fold in range(fold_count))
    return TrainingCopy(
        dataset, table, (Resample((~mask).astype(np.int64), mask) for mask in masks)
    )


def load_training_copy(audit_context: AuditContext) -> TrainingCopy | None:
    """Return the training data from its source files, else from the bundle, else None."""
    config, coefficients = audit_context.config, audit_context.coefficients
    assert coefficients is not None
    if source := locate_dataset(audit_context, "training"):
        dataset = source.load_rows(audit_context)
        table = _rename_levels(audit_context, dataset, coefficients)
        return TrainingCopy(dataset, table, iter_resamples(config, dataset))
    if not config.bundle.training_data:
        return None
    return audit_context.load_file(
        layout.TRAINING, lambda path: _read_bundled_copy(audit_context, coefficients, path)
    )
