"""Complete a loaded table with the fitted models' risks, and round the scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from prledger.config.project import Config
from prledger.data.dataset import LoadedDataset
from prledger.data.table import PredictionTable
from prledger.fit.models import Coefficients, apply_fitted_decimals, predict_risks
from prledger.freeze.storage import PredictionMetadata, list_level_names
from prledger.metrics.arrays import Direction, FloatArray, rank_unscored_last
from prledger.metrics.curves import compute_ap, compute_auroc
from prledger.metrics.ranking import Ranking
from prledger.metrics.rounding import round_scores
from prledger.metrics.sample import Sample


def _compute_exact_scores(
    config: Config, dataset: LoadedDataset, coefficients: Coefficients | None, model: str
) -> FloatArray:
    """Return the unrounded scores of `model`: its fitted risks, or its column."""
    if coefficients and config.models[model].features:
        return predict_risks(config, coefficients, model, dataset)
    return dataset.table.scores[model]


def freeze_predictions(
    config: Config,
    dataset: LoadedDataset,
    coefficients: Coefficients | None,
    input_digests: dict[str, str],
) -> tuple[PredictionTable, PredictionMetadata]:
    """Return the table with every model's final scores, and its metadata.

    Only a model that has `decimals`, from the config or from the fit, is rounded.
    """
    scores, merged_score_counts = {}, {}
    for key, model in apply_fitted_decimals(config, coefficients).models.items():
        exact_scores = _compute_exact_scores(config, dataset, coefficients, key)
        scores[key] = round_scores(exact_scores, model.rounding)
        if model.rounding is not None:
            merged_score_counts[key] = len(np.unique(exact_scores)) - len(np.unique(scores[key]))
    metadata = PredictionMetadata.model_validate(
        {
            "inputs": input_digests,
            "dropped": dataset.rows_dropped,
            "rows_read": dataset.rows_read,
            "ties_made": merged_score_counts,
            **list_level_names(dataset.table),
        }
    )
    return replace(dataset.table, scores=scores), metadata


def _format_areas(table: PredictionTable, scores: FloatArray, direction: Direction) -> list[str]:
    """Return the AP and the AUROC of each task and repeat at three decimals, as pages show them."""
    areas = []
    for rows in table.index_groups().values():
        weight = table.design.weight
        sample = Sample(table.outcome[rows], weight=None if weight is None else weight[rows])
        if sample.has_both_classes:
            ranking = Ranking(sample, rank_unscored_last(scores[rows], direction), direction)
            areas += [f"AP {compute_ap(ranking):.3f}", f"AUROC {compute_auroc(ranking):.3f}"]
    return areas


def iter_rounding_notes(
    config: Config,
    dataset: LoadedDataset,
    coefficients: Coefficients | None,
    name: str,
    tie_counts: Mapping[str, int],
) -> Iterator[str]:
    """Yield a note for each model of the data set `name` whose AP or AUROC rounding changes.

    `tie_counts` is the metadata's `ties_made`. Rounding that makes no ties changes no ranking.
    """
    for key, model in apply_fitted_decimals(config, coefficients).models.items():
        if not tie_counts.get(key):
            continue
        scores = _compute_exact_scores(config, dataset, coefficients, key)
        exact_areas, frozen_areas = (
            _format_areas(dataset.table, values, model.direction)
            for values in (scores, round_scores(scores, model.rounding))
        )
        pairs = zip(exact_areas, frozen_areas, strict=True)
        if changes := [f"{exact} to {frozen}" for exact, frozen in pairs if exact != frozen]:
            yield (
                f"Freezing {config.get_model_label(key)} with decimals={model.rounding} made ties "
                f"in the {name} set, which change {', '.join(changes[:4])}. "
                f"Raise `models.{key}.decimals`."
            )
