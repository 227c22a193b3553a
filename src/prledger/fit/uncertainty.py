"""The covariance of a fitted model's coefficients, and the features that limit its use."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from prledger.data.categories import Categorical
from prledger.data.dataset import FeatureColumn
from prledger.metrics.arrays import BoolArray, FloatArray, IntArray
from prledger.metrics.logistic import LogisticFit, compute_expit, compute_linear_predictor
from prledger.metrics.rounding import SIGNIFICANT_DIGITS, round_to_significant_digits
from prledger.metrics.sample import Sample
from prledger.metrics.sandwich import compute_sandwich_covariance

MIN_CELL_COUNT = 5  # equal to the smallest count that a public release shows
PATTERN_SAMPLE_SIZE = 4096  # rows, which usually show that there are many distinct ones


class ModelUncertainty(BaseModel):
    """The uncertainty of one model's stored coefficients, in their order.

    Attributes
    ----------
    standard_errors, correlations
        The covariance matrix, in a form that can be rounded whatever the terms' scales.
    is_robust
        The covariance is a sandwich estimate, and not the inverse information.
    cluster_count
        The number of clusters with a positive weight, or None if the rows are independent.
    single_cluster_features
        The features with a level that lies within one cluster. The variation between clusters
        cannot show the error of their coefficients.
    sparse_features
        The features whose coefficients and errors could reveal a count below `MIN_CELL_COUNT`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    standard_errors: list[Annotated[float, Field(ge=0)]]
    correlations: list[list[Annotated[float, Field(ge=-1, le=1)]]]
    is_robust: bool
    cluster_count: Annotated[int, Field(ge=1)] | None
    single_cluster_features: list[str]
    sparse_features: list[str]

    @model_validator(mode="after")
    def _validate_shape(self) -> Self:
        if {len(self.correlations), *map(len, self.correlations)} != {len(self.standard_errors)}:
            raise ValueError("correlations must have one row and one column per standard error")
        return self


def _iter_level_codes(features: Mapping[str, FeatureColumn]) -> Iterator[tuple[str, IntArray]]:
    """Yield the name and the rows' level codes of each categorical or two-valued feature."""
    for name, column in features.items():
        if isinstance(column, Categorical):
            yield name, column.codes
        elif ((is_highest := column == column.max()) | (column == column.min())).all():
            yield name, is_highest.astype(np.intp)


def _has_small_cell(codes: IntArray, outcome: BoolArray) -> bool:
    """Return whether any level has fewer than `MIN_CELL_COUNT` positives or negatives."""
    positive_counts = np.bincount(codes, outcome)
    negative_counts = np.bincount(codes) - positive_counts
    return bool(min(positive_counts.min(), negative_counts.min()) < MIN_CELL_COUNT)


def find_sparse_features(features: Mapping[str, FeatureColumn], outcome: BoolArray) -> list[str]:
    """Return the features of one model whose estimates could reveal a small count.

    The variance of a log odds ratio is about the sum of the reciprocals of its table's cells. If
    a model has at most one more distinct row than it has terms, its coefficients, errors and
    totals determine the joint table of all its features.
    """
    columns, term_count = [], 1
    for column in features.values():
        columns.append(column.codes if isinstance(column, Categorical) else column)
        term_count += len(column.names) - 1 if isinstance(column, Categorical) else 1
    joint_codes = np.zeros(len(outcome), np.intp)
    first_rows = np.column_stack([column[:PATTERN_SAMPLE_SIZE] for column in columns])
    if len(np.unique(first_rows, axis=0)) <= term_count + 1:
        for values in columns:
            distinct_values, codes = np.unique(values, return_inverse=True)
            joint_codes = np.unique(
                joint_codes * len(distinct_values) + codes, return_inverse=True
            )[1]
        joint_codes *= joint_codes.max() <= term_count
    if _has_small_cell(joint_codes, outcome):
        return list(features)
    return [name for name, codes in _iter_level_codes(features) if _has_small_cell(codes, outcome)]


def find_single_cluster_features(
    features: Mapping[str, FeatureColumn], cluster: IntArray | None
) -> list[str]:
    """Return the features with a level whose rows all lie in one cluster."""
    if cluster is None:
        return []
    cluster_count = int(cluster.max()) + 1
    if cluster_count == 1:
        return list(features)
    return [
        name
        for name, codes in _iter_level_codes(features)
        if np.bincount(np.unique(codes * np.int64(cluster_count) + cluster) // cluster_count).min()
        < 2
    ]


def select_feature_rows(
    features: Mapping[str, FeatureColumn], names: list[str], rows: IntArray
) -> dict[str, FeatureColumn]:
    """Return the `rows` of each feature in `names`."""
    columns = {name: features[name] for name in names}
    return {
        name: column.take_rows(rows) if isinstance(column, Categorical) else column[rows]
        for name, column in columns.items()
    }


def estimate_uncertainty(
    fit: LogisticFit, design: FloatArray, features: Mapping[str, FeatureColumn], sample: Sample
) -> ModelUncertainty:
    """Return the uncertainty of `fit`, which is robust if `sample` has weights or clusters.

    `design`, `features` and `sample` hold only the rows with a positive weight.
    """
    covariance, cluster = fit.covariance, sample.cluster
    if not sample.is_independent:
        risks = compute_expit(compute_linear_predictor(fit.coefficients, design))
        residuals = sample.weights * (sample.outcome - risks)
        covariance = compute_sandwich_covariance(design, residuals, covariance, cluster)
    errors = np.sqrt(np.diag(covariance))
    scales = np.where(errors > 0, errors, 1)
    correlations = (covariance / np.outer(scales, scales)).round(SIGNIFICANT_DIGITS).clip(-1, 1)
    return ModelUncertainty(
        standard_errors=list(map(round_to_significant_digits, errors)),
        correlations=(correlations + 0.0).tolist(),
        is_robust=not sample.is_independent,
        cluster_count=None if cluster is None else int(cluster.max()) + 1,
        single_cluster_features=find_single_cluster_features(features, cluster),
        sparse_features=find_sparse_features(features, sample.outcome),
    )
