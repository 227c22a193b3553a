"""The outcomes, clusters and weights of a data set, and their effect on a variance."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from prledger.errors import InputError
from prledger.metrics import arrays
from prledger.metrics.arrays import (
    BoolArray,
    CountArray,
    Direction,
    Directions,
    FloatArray,
    IntArray,
)
from prledger.metrics.concentration import reject_concentrated_sampling_weights
from prledger.metrics.intervals import (
    Interval,
    compute_critical_value,
    compute_wilson_limits,
)
from prledger.metrics.weighting import Weighting

ONE_CLUSTER = Interval(reason="the rows that it rests on all lie in one cluster")
FIXED_BY_PREVALENCE = Interval(reason="the stated prevalence fixes it")
ZERO_DENOMINATOR = Interval(reason="its denominator is zero")


class Clusters:
    """Independent groups of rows, with small-sample corrections for few or unequal groups.

    `row_weights` gives each row's contribution to the information, such as 1 for each positive in
    the case of AP. By default all rows contribute equally. A cluster's leverage is its fraction
    of the total. A cluster with high leverage moves the estimate towards itself and so
    understates its influence, which is therefore divided by √(1 − leverage).

    Attributes
    ----------
    codes
        Each row's cluster.
    count
        The number of clusters that contribute.
    effective_count
        1/Σ leverage², which equals `count` if the clusters contribute equally.
    df
        The degrees of freedom, from `effective_count`.
    scale
        Each cluster's correction factor, 1/√(1 − leverage).
    """

    def __init__(self, codes: IntArray, row_weights: BoolArray | FloatArray | None = None) -> None:
        self.codes = codes
        cluster_weights = np.bincount(codes, row_weights).astype(np.float64)
        leverage = cluster_weights / (cluster_weights.sum() or 1)
        self.count = int(np.count_nonzero(cluster_weights))
        self.effective_count = 1 / float(np.sum(leverage**2)) if self.count else 0.0
        self.df = max(self.effective_count - 1, 1.0)
        self.scale = 1 / np.sqrt(np.where(leverage < 1, 1 - leverage, 1))

    def sum_influence(self, influence: FloatArray) -> FloatArray:
        """Sum the rows' `influence` by cluster, and correct each sum for its leverage."""
        sums: FloatArray = np.bincount(self.codes, influence) * self.scale
        return sums


@dataclass(frozen=True, eq=False)
class Sample:
    """The attributes of each row that do not depend on a model.

    Attributes
    ----------
    outcome
        True for each positive row.
    cluster
        Each row's cluster, numbered from 0 without gaps. None means independent rows.
    weight
        Each row's weight. None means equal weights.
    weighting
        How the weights were estimated, if they were.
    rows
        Each row's index among the rows of `weighting`.
    competing
        True for each negative row that had a competing event. None if none is declared.
    """

    outcome: BoolArray
    cluster: IntArray | None = None
    weight: FloatArray | None = None
    weighting: Weighting | None = None
    rows: IntArray | None = None
    competing: BoolArray | None = None

    @property
    def is_independent(self) -> bool:
        """Whether there are neither clusters nor weights, so that the standard variances apply."""
        return self.cluster is None and self.weight is None

    @property
    def weights(self) -> FloatArray:
        """Each row's weight, which is 1 in an unweighted sample."""
        return np.ones(len(self.outcome)) if self.weight is None else self.weight

    @property
    def censored(self) -> BoolArray:
        """True for each row with an unknown outcome. Its `outcome` is False and its weight 0."""
        if self.weighting and self.weighting.censoring:
            return self.weighting.censoring.censored[self.rows]
        return np.zeros(len(self.outcome), dtype=bool)

    @property
    def has_both_classes(self) -> bool:
        """Whether each class has a row with weight."""
        has_weight = self.weight is None or self.weight > 0
        return bool((self.outcome & has_weight).any() and (~self.outcome & has_weight).any())

    def compute_fraction(self, indicator: BoolArray) -> float:
        """Return the weighted fraction of rows where `indicator` is true; NaN without weight."""
        if self.weight is None:
            return np.count_nonzero(indicator) / len(indicator)
        false_weight, true_weight = np.bincount(indicator, self.weight, 2)
        total_weight = true_weight + false_weight
        return float(true_weight / total_weight) if total_weight else math.nan

    def take_rows(self, rows: IntArray | BoolArray) -> Sample:
        """Return the sample of `rows`, with their clusters renumbered from 0."""
        cluster = self.cluster
        return Sample(
            self.outcome[rows],
            None if cluster is None else np.unique(cluster[rows], return_inverse=True)[1],
            None if self.weight is None else self.weight[rows],
            self.weighting,
            None if self.rows is None else self.rows[rows],
            None if self.competing is None else self.competing[rows],
        )

    def drop_clusters(self) -> Sample:
        """Return the same rows and weights, with the rows as the independent units."""
        weighting = self.weighting and replace(self.weighting, cluster=None)
        return replace(self, cluster=None, weighting=weighting)

    def with_weights(self, sample_weight: ArrayLike | None) -> Sample:
        """Validate a caller's weights and attach them. Equal weights are the same as none."""
        if sample_weight is None:
            return self
        weight = arrays.as_nonnegative_floats(sample_weight, "sample_weight")
        arrays.require_aligned(("y", self.outcome), ("sample_weight", weight))
        if not weight.any():
            raise InputError("sample_weight is 0 in every row.")
        if not np.ptp(weight):
            return self
        weight = arrays.scale_to_unit_mean(weight)
        reject_concentrated_sampling_weights(self.outcome, weight, "sample_weight", "sample_weight")
        return replace(self, weight=weight)

    def require_both_classes(self) -> None:
        """Raise InputError if the weights leave only one class."""
        if self.weight is not None and not self.has_both_classes:
            raise InputError("sample_weight is 0 in every row of one class. Both need weight.")

    def build_clusters(
        self, basis: BoolArray | None = None, mask: BoolArray | None = None
    ) -> Clusters | None:
        """Return the clusters of the rows in `mask`, or None if the sample has no clusters.

        A cluster's leverage is its fraction of the weight of the rows in `basis`. Without
        `basis`, it is its fraction of the rows.
        """
        if self.cluster is None:
            return None
        rows = slice(None) if mask is None else mask
        row_weights = basis if basis is None or self.weight is None else basis * self.weight
        return Clusters(self.cluster[rows], None if row_weights is None else row_weights[rows])

    def sum_influence_by_unit(
        self,
        influence: FloatArray,
        clusters: Clusters | None,
        mask: BoolArray | None = None,
        extra_influence: FloatArray | float = 0.0,
    ) -> CountArray:
        """Convert the `influence` of the rows in `mask` to one value per independent unit.

        The squares of the values sum to the variance. With estimated weights, every row from
        which they were estimated gets some influence. `extra_influence` is that of a term which
        does not use the estimated weights.
        """
        if self.weighting is None or self.rows is None:
            return clusters.sum_influence(influence) if clusters else influence
        rows = self.rows if mask is None else self.rows[mask]
        scale = clusters.scale[clusters.codes] if clusters else 1.0
        direct_influence = np.zeros(len(self.weighting.outcome))
        direct_influence[rows] = influence * scale
        total_influence = self.weighting.propagate_influence(direct_influence)
        total_influence[rows] += extra_influence * scale
        if clusters and self.weighting.cluster is not None:
            return np.bincount(self.weighting.cluster, total_influence)
        return total_influence

    def compute_effective_sample_size(self, mask: BoolArray) -> float:
        """Return the effective number of rows in `mask`, for a proportion of 0 or 1.

        Such a proportion has no observed variance. The size is the rows' total weight over the
        typical weight of an unobserved counterexample. Unless `mask` is exactly one class, that
        row is assumed to be of the class with the larger weights.
        """
        weight = self.weights
        has_weight = weight > 0
        classes = [self.outcome & has_weight, ~self.outcome & has_weight]
        matching_classes = [rows for rows in classes if np.array_equal(rows, mask & has_weight)]
        typical_weight = max(
            np.sum(weight[rows] ** 2) / np.sum(weight[rows])
            for rows in matching_classes or classes
            if rows.any()
        )
        return float(np.sum(weight[mask]) / typical_weight)

    def compute_proportion_interval(
        self, indicator: BoolArray, level: float, mask: BoolArray | None = None
    ) -> Interval:
        """Return Wilson's interval for the fraction of the rows in `mask` where `indicator` holds.

        With weights or clusters, n is the number of independent, unweighted rows that would give
        the same variance. Clusters never narrow the interval.
        """
        if self.weight is not None:
            mask = self.weight > 0 if mask is None else mask & (self.weight > 0)
        if self.is_independent and mask is not None and (row_count := np.count_nonzero(mask)):
            proportion = float(np.count_nonzero(indicator & mask) / row_count)
            low, high = compute_wilson_limits(proportion, row_count, compute_critical_value(level))
            return Interval(float(low), float(high))
        values = indicator if mask is None else indicator[mask]
        if not len(values):
            return ZERO_DENOMINATOR
        clusters = self.build_clusters(None if self.weight is None else mask, mask)
        if clusters and clusters.count < 2:
            return ONE_CLUSTER
        if self.weight is None or mask is None:
            sample_size: float = len(values)
            proportion = float(np.count_nonzero(values) / sample_size)
            influence = (values - proportion) / sample_size if clusters else np.empty(0)
        else:
            weight = self.weight[mask]
            proportion = Sample(values, weight=weight).compute_fraction(values)
            influence = weight * (values - proportion) / weight.sum()
            variance = np.sum(self.sum_influence_by_unit(influence, None, mask) ** 2)
            if variance < 1e-20 * np.sum(influence**2):
                return FIXED_BY_PREVALENCE
            if 0 < proportion < 1:
                sample_size = proportion * (1 - proportion) / variance
            else:
                sample_size = self.compute_effective_sample_size(mask)
        if clusters:
            variance = np.sum(self.sum_influence_by_unit(influence, clusters, mask) ** 2)
            sample_size = min(sample_size, _compute_clustered_size(proportion, variance, clusters))
        critical_value = compute_critical_value(level, clusters.df if clusters else math.inf)
        low, high = compute_wilson_limits(proportion, sample_size, critical_value)
        return Interval(float(low), float(high))


def _compute_clustered_size(proportion: float, variance: float, clusters: Clusters) -> float:
    """Return the effective sample size of `proportion`, given its cluster-robust `variance`."""
    if proportion in (0, 1):
        return clusters.effective_count  # the design effect is unknown, so assume the largest
    return proportion * (1 - proportion) / variance if variance > 0 else math.inf


def validate_model_arrays(
    y: ArrayLike,
    scores: Any,
    cluster: ArrayLike | None,
    positive: object,
    direction: Directions,
    *,
    order_only: bool = False,
    sample_weight: ArrayLike | None = None,
) -> tuple[Sample, dict[str, tuple[FloatArray, Direction]]]:
    """Validate a caller's arrays, and return the sample and each model's scores and direction."""
    outcome = arrays.as_labels(y, positive)
    models, columns = {}, [("y", y)]
    for model, (values, model_direction) in arrays.collect_model_scores(scores, direction).items():
        models[model] = arrays.as_scores(values, model, order_only=order_only), model_direction
        columns.append((model, values))
    cluster_codes = None
    if cluster is not None:
        cluster_codes = arrays.as_codes(cluster, "cluster")
        columns.append(("cluster", cluster))
    sample = Sample(outcome, cluster_codes).with_weights(sample_weight)
    arrays.require_aligned(*columns, ("sample_weight", sample_weight))
    sample.require_both_classes()
    return sample, models
