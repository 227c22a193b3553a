"""Tasks that read the source data: simulate, fit, freeze, and detect leakage."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from prledger.analysis.weights import build_sample
from prledger.cohort.summary import summarise_cohort
from prledger.config.datasets import Dataset
from prledger.data.dataset import LoadedDataset
from prledger.data.loader import load_dataset
from prledger.fit.models import fit_models, write_training
from prledger.fit.simulation import write_simulation
from prledger.freeze.anonymisation import anonymise_table
from prledger.freeze.freezing import freeze_predictions, iter_rounding_notes
from prledger.freeze.identifiers import reject_identifying_predictors
from prledger.freeze.leakage import reject_leakage, write_members
from prledger.freeze.ordering import order_training_rows
from prledger.freeze.private import save_private_tables
from prledger.freeze.storage import write_predictions
from prledger.internal_validation.frozen_settings import reject_changed_settings
from prledger.internal_validation.record import ValidationRecord
from prledger.internal_validation.resamples import assign_folds_by_level
from prledger.io import layout
from prledger.io.files import compute_sha256, write_json
from prledger.pipeline.project import Project


def load_source(
    project: Project,
    name: str,
    input_paths: Sequence[str],
    categorical_features: set[str] | None = None,
    members_path: str | None = None,
) -> tuple[LoadedDataset, dict[str, str]]:
    """Load the data set `name`, and return it with the digests of its files.

    If there are several data sets, its members are saved at `members_path` for the leakage check.
    """
    config = project.config
    if config.simulation:
        path = project.map_published_names(input_paths)[layout.get_simulated_path(name)]
        dataset, source_paths = Dataset(file=str(path.absolute())), {f"{name}.file": path}
    else:
        dataset, source_paths = config.datasets[name], project.list_sources(name)
    digests = {role: compute_sha256(path) for role, path in source_paths.items()}
    loaded = load_dataset(config, name, dataset, project.config_path.parent, categorical_features)
    reject_identifying_predictors(config, loaded)
    if members_path and len(project.plan.source_datasets) > 1:
        write_members(Path(members_path), loaded, dataset, digests)
    return loaded, digests


def simulate_data(project: Project, output_paths: Sequence[str]) -> None:
    """Write the simulated data sets."""
    assert project.config.simulation is not None
    write_simulation(project.config.simulation, Path(output_paths[0]).parent)


def fit_training_set(
    project: Project,
    input_paths: Sequence[str],
    output_paths: Sequence[str],
    *,
    members_path: str,
    notes_path: str,
) -> None:
    """Load the training set, and fit the models that have `features`."""
    config = project.config
    training, digests = load_source(project, "training", input_paths, members_path=members_path)
    write_json(Path(notes_path), training.notes)
    outputs = project.map_published_names(output_paths)
    if cohort_path := outputs.get(layout.get_cohort_record_path("training")):
        summarise_cohort(config, training, None).write_file(cohort_path)
    if not config.fitted_models:
        return
    if not config.simulation:
        training = order_training_rows(training)
    weight = build_sample(training.table, config, "training").weight
    coefficients = fit_models(config, training, digests, weight)
    coefficients.write_file(outputs[layout.COEFFICIENTS])
    if layout.TRAINING in outputs:
        by = config.internal_validation.by if config.internal_validation else None
        folds = assign_folds_by_level(by, training) if by else None
        write_training(outputs[layout.TRAINING], training, coefficients, folds)


def freeze_dataset(
    project: Project,
    name: str,
    input_paths: Sequence[str],
    *,
    predictions_path: str,
    metadata_path: str,
    cohort_paths: Sequence[str],
    members_path: str,
    private_directory: str,
    notes_path: str,
) -> None:
    """Write the predictions of the data set `name`, anonymised unless it is simulated."""
    config, reader = project.config, project.open_build_files(input_paths)
    coefficients = reader.coefficients
    categorical_features = set(coefficients.levels if coefficients else ())
    loaded, digests = load_source(project, name, input_paths, categorical_features, members_path)
    table, metadata = freeze_predictions(config, loaded, coefficients, digests)
    rounding_notes = iter_rounding_notes(config, loaded, coefficients, name, metadata.ties_made)
    notes = [*loaded.notes, *rounding_notes]
    Path(private_directory).mkdir()
    anonymised = None
    if not config.simulation:
        anonymised = anonymise_table(config, loaded, table)
        save_private_tables(Path(private_directory), loaded.ids, table, anonymised.level_key)
        table, metadata = anonymised.table, metadata.with_anonymised_levels(anonymised.table)
        notes = [*notes, *anonymised.notes]
    for path in cohort_paths:
        summarise_cohort(config, loaded, anonymised).write_file(Path(path))
    write_json(Path(notes_path), notes)
    write_predictions(Path(predictions_path), table, reader.frozen_config)
    metadata.write_file(Path(metadata_path))


def copy_frozen_predictions(project: Project, output_paths: Sequence[str]) -> None:
    """Copy the predictions and coefficients of an earlier run into the build."""
    if project.config.internal_validation:
        record = ValidationRecord.read_file(project.frozen_directory / layout.INTERNAL_VALIDATION)
        reject_changed_settings(project.config, record)
    for name, path in project.map_published_names(output_paths).items():
        shutil.copyfile(project.frozen_directory / name, path)


def check_leakage(project: Project, members_paths: Sequence[str]) -> None:
    """Raise InputError if two data sets share subjects, clusters or rows."""
    if len(members_paths) > 1:
        paths = zip(project.plan.source_datasets, map(Path, members_paths), strict=True)
        reject_leakage(project.config, dict(paths))
