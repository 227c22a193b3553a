"""Freeze the out-of-fold predictions of an internal validation."""

from dataclasses import replace

import numpy as np

from prledger.config.project import Config
from prledger.data.dataset import LoadedDataset
from prledger.data.table import SUBGROUP_PREFIX, PredictionTable
from prledger.fit.models import Coefficients
from prledger.freeze.anonymisation import anonymise_table, sort_rows
from prledger.freeze.freezing import freeze_predictions
from prledger.freeze.ordering import hash_rows
from prledger.freeze.storage import PredictionMetadata
from prledger.metrics.rounding import round_scores

# The fit's own decimals are chosen for the final model's risks, and could tie those of a refit.
DEFAULT_DECIMALS = 12


def apply_out_of_fold_decimals(config: Config) -> Config:
    """Return `config` with `DEFAULT_DECIMALS` for each model that does not set its own."""
    models = {
        key: model.model_copy(update={"decimals": DEFAULT_DECIMALS})
        if model.decimals is None
        else model
        for key, model in config.models.items()
    }
    return config.model_copy(update={"models": models})


def freeze_out_of_fold(
    config: Config,
    training: LoadedDataset,
    coefficients: Coefficients,
    out_of_fold: PredictionTable,
) -> tuple[PredictionTable, PredictionMetadata]:
    """Round and anonymise `out_of_fold`, whose subjects are those of `training`.

    The subgroup levels get their names from the frozen training set. Anonymising them afresh would
    number the levels by other scores, so that one name would denote two different levels.
    """
    apparent, metadata = freeze_predictions(config, training, coefficients, coefficients.inputs)
    scores = {
        key: round_scores(out_of_fold.scores[key], model.rounding)
        for key, model in apply_out_of_fold_decimals(config).models.items()
    }
    table = replace(out_of_fold, scores=scores)
    if not config.simulation:
        anonymised = anonymise_table(config, training, apparent)
        row_by_subject = np.argsort(apparent.subject_index[anonymised.source_rows])
        rows = row_by_subject[table.subject_index]
        keys = table.keys | {
            SUBGROUP_PREFIX + name: column.take_rows(rows)
            for name, column in anonymised.table.subgroups.items()
        }
        values = [table.outcome, *scores.values(), *table.design.to_columns().values()]
        hashes = hash_rows([*values, *(key.codes for key in keys.values())])
        table, _ = sort_rows(replace(table, keys=keys), hashes)
    return table, metadata.with_anonymised_levels(table).model_copy(update={"ties_made": {}})
