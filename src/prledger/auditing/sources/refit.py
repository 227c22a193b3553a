"""Verify the published coefficients by fitting each model again with scikit-learn."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from prledger.auditing.context import AuditContext, compare_mappings
from prledger.auditing.recompute.weighting import recompute_weights
from prledger.auditing.results import Failure, Findings, Trusted, attribute_errors_to
from prledger.auditing.sources.datasets import locate_dataset, read_numeric_columns
from prledger.auditing.sources.odds_ratios import compute_covariance, verify_wald_statistics
from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.dataset import FeatureColumn
from prledger.data.table import PredictionTable, SamplingDesign
from prledger.fit.models import CLUSTER_COLUMN, Coefficients, build_design_matrix
from prledger.fit.terms import resolve_reference_levels
from prledger.fit.uncertainty import (
    find_single_cluster_features,
    find_sparse_features,
    select_feature_rows,
)
from prledger.io import layout
from prledger.metrics.arrays import BoolArray, FloatArray

RELATIVE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class TrainingData:
    """The training rows' outcomes and sampling design, and the design matrix by term."""

    table: PredictionTable
    terms: dict[str, FloatArray]


def _read_training_file(path: Path) -> TrainingData:
    """Read the `training.csv` that `bundle.training_data` publishes."""
    columns = read_numeric_columns(path)
    outcome = columns.pop("y")
    if not np.isin(outcome, (0, 1)).all():
        raise ValueError("an outcome that is neither 0 nor 1")
    competing = columns.pop("competing:") == 1 if "competing:" in columns else None
    cluster = columns.pop(CLUSTER_COLUMN, None)
    design = SamplingDesign(
        None if cluster is None else np.unique(cluster, return_inverse=True)[1],
        weight=columns.pop("weight:", None),
        time=columns.pop("time:", None),
        competing=competing,
    )
    terms = {name.removeprefix("term:"): values for name, values in columns.items()}
    return TrainingData(PredictionTable.from_columns(outcome == 1, {}, design=design), terms)


def _list_terms(features: list[str], levels: dict[str, list[str]]) -> list[str]:
    """Return a model's terms after the intercept. A category's first level is its reference."""
    terms = []
    for feature in features:
        if feature in levels:
            terms += [f"{feature}={level}" for level in levels[feature][1:]]
        else:
            terms.append(feature)
    return terms


def _refit_model(matrix: FloatArray, outcome: BoolArray, weight: FloatArray | None) -> FloatArray:
    """Fit on the standardised columns of `matrix`, and return the intercept and their slopes."""
    means, deviations = matrix.mean(axis=0), matrix.std(axis=0)
    with warnings.catch_warnings(action="ignore"):
        estimator = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12, max_iter=300)
        estimator.fit((matrix - means) / deviations, outcome, sample_weight=weight)
    slopes = estimator.coef_[0] / deviations
    estimates: FloatArray = np.r_[estimator.intercept_[0] - slopes @ means, slopes]
    return estimates


def _decode_feature(
    terms: dict[str, FloatArray], feature: str, levels: list[str] | None
) -> FeatureColumn:
    """Return the column of `feature`, from the indicators of its `levels` if it has any."""
    if levels is None:
        return terms[feature]
    codes = sum(code * terms[f"{feature}={level}"] for code, level in enumerate(levels[1:], 1))
    return Categorical(np.asarray(codes).astype(np.intp), levels)


def _verify_uncertainty(
    audit_context: AuditContext, coefficients: Coefficients, model: str, training_data: TrainingData
) -> Findings:
    """Fit `model` with its reported reference levels, and compare its Wald statistics."""
    config, table, levels = audit_context.config, training_data.table, coefficients.levels
    weight = recompute_weights(table, config, "training")
    rows = np.arange(table.row_count) if weight is None else np.flatnonzero(weight)
    weight = None if weight is None or np.ptp(weight) < 1e-9 else weight[rows]
    outcome, cluster = table.outcome[rows], table.design.take_rows(rows).cluster
    names = config.models[model].features
    features = {
        name: _decode_feature(training_data.terms, name, levels.get(name)) for name in names
    }
    features = select_feature_rows(features, names, rows)
    cluster_count = None if cluster is None else int(cluster.max()) + 1
    expected = {
        "cluster_count": cluster_count,
        "single_cluster_features": find_single_cluster_features(features, cluster),
        "sparse_features": find_sparse_features(features, outcome),
    }
    uncertainty = coefficients.uncertainty[model]
    actual = uncertainty.model_dump(include=set(expected))
    yield from compare_mappings(layout.COEFFICIENTS, expected, actual)
    if weight is None and uncertainty.is_robust and config.get_target_prevalence("training"):
        weight = np.ones(len(rows))  # the stated prevalence is the observed one
    if uncertainty.is_robust != (is_robust := weight is not None or cluster is not None):
        yield Failure(layout.COEFFICIENTS, "is_robust", is_robust, uncertainty.is_robust)
    references = resolve_reference_levels(config, model, levels)
    terms: dict[str, Any] = {"intercept": np.ones(len(rows))}
    for name, column in features.items():
        if isinstance(column, Categorical):
            other_codes = set(range(len(column.names))) - {column.names.index(references[name])}
            terms |= {f"{name}={column.names[c]}": column.codes == c for c in sorted(other_codes)}
        else:
            terms[name] = column
    matrix = np.column_stack(list(terms.values()))
    estimates = _refit_model(matrix[:, 1:], outcome, weight)
    covariance = compute_covariance(matrix, outcome, estimates, weight, cluster)
    yield from verify_wald_statistics(
        audit_context, model, dict(zip(terms, estimates, strict=True)), covariance, cluster_count
    )


def _verify_model(
    config: Config, coefficients: Coefficients, model: str, training_data: TrainingData
) -> Findings:
    """Fit `model` on standardised terms, and compare the coefficients on their original scale."""
    terms = _list_terms(config.models[model].features, coefficients.levels)
    published_values = coefficients.models[model]
    if list(published_values) != ["intercept", *terms]:
        yield Failure(layout.COEFFICIENTS, model, ["intercept", *terms], list(published_values))
        return
    table = training_data.table
    weight = recompute_weights(table, config, "training")
    matrix = np.array([training_data.terms[term] for term in terms]).T
    means, deviations = matrix.mean(axis=0), matrix.std(axis=0)
    expected_values = _refit_model(matrix, table.outcome, weight).tolist()
    # A coefficient's natural scale is one standard deviation of its term.
    scales = [1 + np.abs(means / deviations).sum(), *(1 / deviations)]
    for (term, actual), expected, scale in zip(
        published_values.items(), expected_values, scales, strict=True
    ):
        if not abs(expected - actual) <= RELATIVE_TOLERANCE * (scale + abs(expected)):
            yield Failure(layout.COEFFICIENTS, f"{model}_coef_{term}", float(expected), str(actual))


def verify_refit(audit_context: AuditContext) -> Findings:
    """Verify the coefficients and training sizes against each available copy of the training data.

    One copy is the source files, and the other is the published `training.csv`.
    """
    config, coefficients = audit_context.config, audit_context.coefficients
    assert coefficients is not None
    copies = []
    if source := locate_dataset(audit_context, "training"):
        yield from source.verify_digests(coefficients.inputs)
        loaded = source.load_rows(audit_context)
        terms = build_design_matrix(loaded, list(loaded.features), coefficients.levels)
        copies.append(TrainingData(loaded.table, terms))
        if loaded.rows_dropped != coefficients.dropped:
            yield Failure(layout.COEFFICIENTS, "dropped", loaded.rows_dropped, coefficients.dropped)
    if config.bundle.training_data:
        copies.append(audit_context.load_file(layout.TRAINING, _read_training_file))
    if not copies:
        yield Trusted("the coefficients and training sizes; the training data is not here")
        if coefficients.uncertainty:
            yield Trusted(
                "the covariance in coefficients.json; the errors, odds ratios and p-values were "
                "only checked to follow from it"
            )
        return
    audit_context.source_checked_datasets.add("training")
    for training_data in copies:
        outcome = training_data.table.outcome
        sizes = {"n": len(outcome), "n_positive": int(outcome.sum())}
        published_sizes = coefficients.model_dump(include=set(sizes))
        yield from compare_mappings(layout.COEFFICIENTS, sizes, published_sizes)
        for model in config.fitted_models:
            with attribute_errors_to(layout.COEFFICIENTS):
                yield from _verify_model(config, coefficients, model, training_data)
                if model in coefficients.uncertainty:
                    yield from _verify_uncertainty(
                        audit_context, coefficients, model, training_data
                    )
