"""Fit the configured logistic models on the training rows, and predict with them."""

from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from prledger.config.project import Config
from prledger.data.categories import Categorical, normalize_level
from prledger.data.dataset import LoadedDataset
from prledger.errors import InputError, format_examples, quote_value
from prledger.fit.terms import list_reported_terms
from prledger.fit.uncertainty import ModelUncertainty, estimate_uncertainty, select_feature_rows
from prledger.io.files import format_csv, write_text
from prledger.metrics.arrays import BoolArray, FloatArray, IntArray
from prledger.metrics.logistic import compute_expit, compute_linear_predictor, fit_logistic
from prledger.metrics.rounding import choose_decimals, round_to_significant_digits
from prledger.metrics.sample import Sample
from prledger.migrations.records import VersionedRecord

CLUSTER_COLUMN = "cluster:"  # of `training.csv`

FOLD_COLUMN = "fold:"


class Coefficients(VersionedRecord):
    """The content of `coefficients.json`.

    Attributes
    ----------
    n, n_positive, dropped
        The numbers of training rows used, of positives among them, and of incomplete rows.
    inputs
        The SHA-256 of each training file, by role.
    levels
        The levels of each categorical feature. `models` has no term for the first, whatever
        reference level the ledger reports.
    models
        Each model's coefficients, by term.
    decimals
        The number of decimals that each model's risks are frozen to.
    uncertainty
        The covariance of each model's coefficients. It is empty in an upgraded record.
    """

    format: Literal["prledger/coefficients/3"] = Field("prledger/coefficients/3", alias="schema")
    n: int
    n_positive: int
    dropped: int
    inputs: dict[str, str]
    levels: dict[str, list[str]]
    models: dict[str, dict[str, float]]
    decimals: dict[str, Annotated[int, Field(ge=0, le=15)]]
    uncertainty: dict[str, ModelUncertainty]

    @model_validator(mode="after")
    def _validate_decimals(self) -> Self:
        if set(self.decimals) != set(self.models):
            raise ValueError("decimals must have one entry per model")
        return self

    @model_validator(mode="after")
    def _validate_uncertainty(self) -> Self:
        sizes = {key: len(item.standard_errors) for key, item in self.uncertainty.items()}
        if sizes and sizes != {key: len(terms) for key, terms in self.models.items()}:
            raise ValueError("uncertainty must have one standard error per term of each model")
        return self


def apply_fitted_decimals(config: Config, coefficients: Coefficients | None) -> Config:
    """Return `config` with the fit's decimals for each model that does not set its own."""
    fitted_decimals = coefficients.decimals if coefficients else {}
    models = {
        key: model.model_copy(update={"decimals": fitted_decimals.get(key)})
        if model.decimals is None
        else model
        for key, model in config.models.items()
    }
    return config.model_copy(update={"models": models})


def _encode_with_training_levels(
    dataset: LoadedDataset, feature: str, column: Categorical, training_levels: list[str]
) -> IntArray:
    """Return each row's index into `training_levels`, which must include all of its levels."""
    training_codes = {
        normalize_level(name, dataset.letter_case): code
        for code, name in enumerate(training_levels)
    }
    keys = {name: normalize_level(name, dataset.letter_case) for name in column.names}
    if unseen_levels := [name for name, key in keys.items() if key not in training_codes]:
        raise InputError(
            f"{dataset.source_name}, column {quote_value(feature)}: the level "
            f"{format_examples(unseen_levels)} does not occur in training, which has "
            f"{format_examples(training_levels)}.\nCorrect it, or merge rare levels in both files."
        )
    codes: IntArray = np.array([training_codes[keys[name]] for name in column.names])[column.codes]
    return codes


def build_design_matrix(
    dataset: LoadedDataset, features: list[str], training_levels: dict[str, list[str]]
) -> dict[str, FloatArray]:
    """Return a model's terms by name: the intercept, numeric features, and level indicators."""
    terms = [("intercept", np.ones(dataset.table.row_count))]
    for feature in features:
        column = dataset.features[feature]
        if isinstance(column, Categorical):
            levels = training_levels[feature]
            codes = _encode_with_training_levels(dataset, feature, column, levels)
            terms += [
                (f"{feature}={level}", (codes == code).astype(np.float64))
                for code, level in enumerate(levels[1:], 1)
            ]
        else:
            terms.append((feature, column))
    matrix = dict(terms)
    if len(matrix) < len(terms):
        raise InputError('config.yaml: a model lists a feature twice, or one named "intercept".')
    return matrix


def _validate_training_rows(dataset: LoadedDataset, has_weight: BoolArray) -> None:
    """Require both classes among the rows with weight, overall and in each level of a feature."""
    outcome, source_name = dataset.table.outcome, dataset.source_name
    if len(np.unique(outcome[has_weight])) < 2:
        raise InputError(f"{source_name}: the rows with a weight above 0 must hold both classes.")
    columns = {
        name: column for name, column in dataset.features.items() if isinstance(column, Categorical)
    }
    if constant_features := [name for name, column in columns.items() if len(column.names) < 2]:
        raise InputError(
            f"{source_name}, column {format_examples(constant_features)}: only one level. "
            "Remove it."
        )
    for feature, column in columns.items():
        for class_name, in_class in (("positives", outcome), ("negatives", ~outcome)):
            counts = np.bincount(column.codes[in_class & has_weight], minlength=len(column.names))
            if empty_levels := [column.names[code] for code in np.flatnonzero(counts == 0)]:
                raise InputError(
                    f"{source_name}, column {quote_value(feature)}: the level "
                    f"{format_examples(empty_levels)} has no {class_name}, so a coefficient would "
                    "be infinite (separation).\n"
                    "Merge it with another level in every file, or remove the feature."
                )


def fit_models(
    config: Config,
    dataset: LoadedDataset,
    input_digests: dict[str, str],
    weight: FloatArray | None = None,
) -> Coefficients:
    """Fit each model with `features` by maximum likelihood, each row counting by its `weight`."""
    table = dataset.table
    sample = Sample(table.outcome, table.design.cluster, weight)
    has_weight = sample.weights > 0
    _validate_training_rows(dataset, has_weight)
    sample = sample.take_rows(has_weight)
    outcome, weight = sample.outcome, sample.weights
    levels = {
        name: column.names
        for name, column in dataset.features.items()
        if isinstance(column, Categorical)
    }
    models, decimals, uncertainty = {}, {}, {}
    for key in config.fitted_models:
        model = config.models[key]
        terms = build_design_matrix(dataset, model.features, levels)
        list_reported_terms(config, key, levels)  # validates the reference levels and the ids
        matrix = np.array([values[has_weight] for values in terms.values()])
        try:
            fit = fit_logistic(matrix, weight * outcome, weight * ~outcome)
        except InputError as error:
            raise InputError(
                f"{dataset.source_name}, model {key}: {error}.\n"
                "Remove a feature, merge its rare levels, or train on more rows."
            ) from None
        estimates = fit.coefficients
        features = select_feature_rows(dataset.features, model.features, np.flatnonzero(has_weight))
        uncertainty[key] = estimate_uncertainty(fit, matrix, features, sample)
        models[key] = dict(zip(terms, map(round_to_significant_digits, estimates), strict=True))
        if model.decimals is None:
            decimals[key] = choose_decimals(outcome, compute_linear_predictor(estimates, matrix))
        else:
            decimals[key] = model.decimals
    return Coefficients.model_validate(
        {
            "n": table.row_count,
            "n_positive": int(table.outcome.sum()),
            "dropped": dataset.rows_dropped,
            "inputs": input_digests,
            "levels": levels,
            "models": models,
            "decimals": decimals,
            "uncertainty": uncertainty,
        }
    )


def predict_risks(
    config: Config, coefficients: Coefficients, model_key: str, dataset: LoadedDataset
) -> FloatArray:
    """Return a fitted model's unrounded risk for each row of `dataset`."""
    terms = build_design_matrix(dataset, config.models[model_key].features, coefficients.levels)
    estimates = np.array([coefficients.models[model_key][term] for term in terms])
    return compute_expit(compute_linear_predictor(estimates, np.array(list(terms.values()))))


def write_training(
    path: Path, dataset: LoadedDataset, coefficients: Coefficients, folds: IntArray | None = None
) -> None:
    """Write the outcome, every term and the sampling design, for `bundle.training_data`.

    `folds` has each row's fold under `internal_validation.by`, from 0, and then orders the rows.
    """
    terms = build_design_matrix(dataset, list(dataset.features), coefficients.levels)
    columns = {
        "y": dataset.table.outcome.astype(int),
        **{f"term:{name}": values for name, values in terms.items()},
        **dataset.table.design.to_columns(),
    }
    if dataset.table.design.cluster is not None:
        columns[CLUSTER_COLUMN] = dataset.table.design.cluster
    if folds is not None:
        order = np.argsort(folds, kind="stable")
        columns[FOLD_COLUMN] = folds + 1
        columns = {name: values[order] for name, values in columns.items()}
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    write_text(path, format_csv([list(columns), *rows]))
