"""Load a development study, and validate its model as the pipeline does."""

from pathlib import Path
from typing import NamedTuple

from prledger.analysis.dataset import analyse_dataset
from prledger.config.project import Config
from prledger.data.dataset import LoadedDataset
from prledger.data.loader import load_dataset
from prledger.fit.models import Coefficients, fit_models
from prledger.freeze.freezing import freeze_predictions
from prledger.internal_validation.engine import validate_models
from prledger.internal_validation.statistics import collect_validation_statistics
from prledger.plan import build_plan


class DevelopmentStudy(NamedTuple):
    """The arguments of `validate_models`."""

    config: Config
    training: LoadedDataset
    coefficients: Coefficients


def load_study(path, outcome, features_by_model, options):
    """Read the CSV file at `path`, and fit its models. `options` is `internal_validation`."""
    config = Config.model_validate(
        {
            "datasets": {"training": Path(path).name},
            "columns": {"outcome": outcome},
            "models": {model: {"features": names} for model, names in features_by_model.items()},
            "internal_validation": options,
        }
    )
    training = load_dataset(config, "training", config.datasets["training"], Path(path).parent)
    return DevelopmentStudy(config, training, fit_models(config, training, {}))


def compute_ledger_values(study):
    """Return the apparent and the validated statistics, by ledger id."""
    plan, result = build_plan(study.config), validate_models(*study)
    table, _ = freeze_predictions(*study, {})
    apparent = analyse_dataset(plan, table, "training", {}).statistics
    validated = collect_validation_statistics(plan, result.record, apparent, result.out_of_fold, {})
    return {statistic.key.id: statistic.value for statistic in [*apparent, *validated]}
