"""Verify simulated data against its seed, and frozen predictions against their source files."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prledger.auditing.context import AuditContext, compare_mappings
from prledger.auditing.results import Failure, Findings, Trusted, attribute_errors_to
from prledger.auditing.sources.cohort import NOT_CHECKED, verify_cohort
from prledger.auditing.sources.datasets import locate_dataset, read_numeric_columns
from prledger.data.categories import Categorical, normalize_level
from prledger.data.dataset import LoadedDataset
from prledger.data.table import FOLD, SUBGROUP_PREFIX, PredictionTable
from prledger.fit.models import predict_risks
from prledger.fit.simulation import simulate_datasets
from prledger.freeze.anonymisation import AnonymisedTable, anonymise_table
from prledger.freeze.freezing import freeze_predictions
from prledger.freeze.storage import PredictionMetadata, get_code_columns
from prledger.io import layout
from prledger.metrics.arrays import IntArray

ROUNDING_SLACK = 1e-12  # for last-digit differences in a risk that is halfway between two values


def _compare_column(
    file_name: str, column: str, expected: NDArray[Any], actual: NDArray[Any], tolerance: float = 0
) -> Findings:
    """Yield a failure for the first row that differs by more than `tolerance`. NaN equals NaN."""
    if len(expected) != len(actual):
        yield Failure(file_name, column, f"{len(expected)} rows", f"{len(actual)} rows")
        return
    is_equal = np.abs(np.subtract(expected, actual, dtype=np.float64)) <= tolerance
    if not is_equal.all():
        is_equal |= np.isnan(expected) & np.isnan(actual)
    if not is_equal.all():
        row = int(np.argmin(is_equal))
        yield Failure(file_name, f"{column}, row {row + 1}", str(expected[row]), str(actual[row]))


def verify_simulation(audit_context: AuditContext) -> Findings:
    """Verify that the simulated files are those that the config's seed generates."""
    simulation, files = audit_context.config.simulation, audit_context.files
    assert simulation is not None
    if layout.NOTICE not in files:
        yield Trusted("the simulated data, which is not here")
        return
    # Each value takes at least a byte, so a forged config cannot make the audit exhaust memory.
    row_count = simulation.training + simulation.test + simulation.validation
    byte_count = sum(
        path.stat().st_size for name, path in files.items() if name.startswith(layout.SIMULATED)
    )
    if row_count * len(simulation.coefficients) > byte_count:
        yield Failure(layout.SIMULATED, None, "as many rows as the config states", "fewer")
        return
    column_names = ["y", *simulation.coefficients]
    for dataset, expected_columns in simulate_datasets(simulation).items():
        file_name = layout.get_simulated_path(dataset)
        with attribute_errors_to(file_name):
            actual_columns = read_numeric_columns(files[file_name])
            for column, expected in zip(column_names, expected_columns, strict=True):
                yield from _compare_column(file_name, column, expected, actual_columns[column])


def _apply_recorded_spellings(loaded: LoadedDataset, metadata: PredictionMetadata) -> LoadedDataset:
    """Rename each fold and subgroup level to its equivalent spelling in `metadata`, if any."""
    recorded_names = {SUBGROUP_PREFIX + name: levels for name, levels in metadata.subgroups.items()}
    recorded_names[FOLD] = metadata.folds
    keys = {}
    for key, column in loaded.table.keys.items():
        spellings = {
            normalize_level(name, loaded.letter_case): name for name in recorded_names.get(key, [])
        }
        names = [
            spellings.get(normalize_level(name, loaded.letter_case), name) for name in column.names
        ]
        keys[key] = Categorical(column.codes, names)
    return replace(loaded, table=replace(loaded.table, keys=keys))


def _freeze_source_rows(
    audit_context: AuditContext, loaded: LoadedDataset, recorded_metadata: PredictionMetadata
) -> tuple[PredictionTable, PredictionMetadata, AnonymisedTable | None]:
    """Return the expected table and metadata, and the anonymisation, if there is one."""
    config, conventions = audit_context.config, recorded_metadata.conventions
    if not conventions.has_canonical_level_names:
        loaded = _apply_recorded_spellings(loaded, recorded_metadata)
    table, metadata = freeze_predictions(
        config, loaded, audit_context.coefficients, recorded_metadata.inputs
    )
    if recorded_metadata.rows_read is None:  # then the ledger cannot state it either
        metadata = metadata.model_copy(update={"rows_read": None})
    if config.simulation or not conventions.anonymises_rows:
        return table, metadata, None
    anonymised = anonymise_table(config, loaded, table)
    metadata = metadata.with_anonymised_levels(anonymised.table)
    return anonymised.table, metadata, anonymised


def _get_non_score_columns(table: PredictionTable) -> dict[str, NDArray[Any]]:
    return {
        "y": table.outcome.view(np.int8),
        **get_code_columns(table),
        **table.design.to_columns(),
    }


def verify_predictions(audit_context: AuditContext, dataset: str) -> Findings:
    """Verify that freezing the source files of `dataset` gives the published predictions."""
    source = locate_dataset(audit_context, dataset)
    if source is None:
        yield Trusted("the predictions and counts of dropped rows; their sources are not here")
        if audit_context.plan.cohort_datasets:
            yield NOT_CHECKED
        return
    audit_context.source_checked_datasets.add(dataset)
    config, coefficients = audit_context.config, audit_context.coefficients
    metadata = audit_context.prediction_metadata[dataset]
    table = audit_context.load_table(dataset)
    yield from source.verify_digests(metadata.inputs)
    loaded = source.load_rows(audit_context)
    file_name = layout.get_predictions_path(dataset)
    with attribute_errors_to(file_name):
        expected_table, expected_metadata, anonymised = _freeze_source_rows(
            audit_context, loaded, metadata
        )
        yield from compare_mappings(
            layout.get_metadata_path(dataset), expected_metadata.model_dump(), metadata.model_dump()
        )
        source_rows: IntArray | slice = anonymised.source_rows if anonymised else slice(None)
        columns = _get_non_score_columns(table)
        for column, expected in _get_non_score_columns(expected_table).items():
            yield from _compare_column(file_name, column, expected, columns[column])
        for key, model in audit_context.frozen_config.models.items():
            expected, tolerance = expected_table.scores[key], 0.0
            if coefficients and model.features:
                expected = predict_risks(config, coefficients, key, loaded)[source_rows]
                tolerance = 0.5 * 10.0 ** -(model.rounding or 0) + ROUNDING_SLACK
            yield from _compare_column(file_name, key, expected, table.scores[key], tolerance)
    if audit_context.plan.cohort_datasets:
        yield from verify_cohort(audit_context, dataset, loaded, anonymised)
