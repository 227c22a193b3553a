"""The task that refits the models to resamples of the training set."""

from collections.abc import Sequence

from prledger.freeze.out_of_fold import apply_out_of_fold_decimals, freeze_out_of_fold
from prledger.freeze.storage import write_predictions
from prledger.internal_validation.engine import validate_models
from prledger.internal_validation.frozen_settings import collect_frozen_settings
from prledger.io import layout
from prledger.pipeline.project import Project
from prledger.pipeline.tasks.predictions import load_source


def run_internal_validation(
    project: Project, input_paths: Sequence[str], output_paths: Sequence[str]
) -> None:
    """Write the record of the internal validation, and any out-of-fold predictions."""
    config, reader = project.config, project.open_build_files(input_paths)
    coefficients = reader.coefficients
    assert coefficients is not None
    training, _ = load_source(project, "training", input_paths, set(coefficients.levels))
    result = validate_models(config, training, coefficients, reader.decisions)
    outputs = project.map_published_names(output_paths)
    record = result.record.model_copy(update={"settings": collect_frozen_settings(config)})
    record.write_file(outputs[layout.INTERNAL_VALIDATION])
    if result.out_of_fold:
        table, metadata = freeze_out_of_fold(config, training, coefficients, result.out_of_fold)
        write_predictions(outputs[layout.OUT_OF_FOLD], table, apply_out_of_fold_decimals(config))
        metadata.write_file(outputs[layout.OUT_OF_FOLD_METADATA])
