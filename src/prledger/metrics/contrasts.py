"""Intervals for models' estimates on the same rows, and for paired differences between them."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from prledger.metrics.arrays import BoolArray, FloatArray
from prledger.metrics.estimates import Estimate
from prledger.metrics.interval_rules import IntervalRule
from prledger.metrics.intervals import Interval, Uncertainty, compute_interval
from prledger.metrics.sample import ONE_CLUSTER, Clusters, Sample

BLOCK_SIZE = 32768  # rows whose influences are expanded at a time, which bounds the memory


class Contrast(NamedTuple):
    """One model's estimate or, with a `baseline`, that estimate minus the baseline's.

    Differences with `all_pairs` are a separate family of tests, which a ranking needs.
    """

    model: str
    baseline: str | None = None
    all_pairs: bool = False

    @property
    def models(self) -> tuple[str, ...]:
        """The one or two models involved."""
        return (self.model,) if self.baseline is None else (self.model, self.baseline)


def list_contrasts(
    models: Sequence[str], *, is_paired: bool, baseline: str | None = None
) -> list[Contrast]:
    """Return each model alone and then, if `is_paired`, the differences.

    Each model is compared with `baseline` or, without one, with every earlier model.
    """
    contrasts = [Contrast(model) for model in models]
    if not is_paired:
        return contrasts
    if baseline is not None:
        return contrasts + [Contrast(model, baseline) for model in models if model != baseline]
    return contrasts + [Contrast(later, earlier) for earlier, later in combinations(models, 2)]


def compute_gram_matrix(vectors: FloatArray) -> FloatArray:
    """Return the inner products of the rows, with the same bits on any number of BLAS threads."""
    gram_matrix: FloatArray = np.einsum("ai,bi->ab", vectors, vectors)
    return gram_matrix


def compute_contrast_variance(covariance: FloatArray, model: int, baseline: int | None) -> float:
    """Return the variance of a contrast given by indices. Rounding error alone counts as 0."""
    if baseline is None:
        return float(covariance[model, model])
    baseline_variance = covariance[baseline, baseline]
    variance = baseline_variance + covariance[model, model] - 2 * covariance[baseline, model]
    return float(variance) if variance > 1e-13 * baseline_variance else 0.0


class SamplingUnits:
    """The independent units of a sample, which are its clusters or else its rows."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample

    @cached_property
    def _clusters_by_positives(self) -> Clusters | None:
        return self.sample.build_clusters(self.sample.outcome)

    @cached_property
    def _clusters_by_rarer_class(self) -> Clusters | None:
        sample = self.sample
        outcome = sample.outcome if sample.weight is None else sample.outcome[sample.weight > 0]
        if 2 * np.count_nonzero(outcome) <= len(outcome):
            return self._clusters_by_positives
        return sample.build_clusters(~sample.outcome)

    def get_clusters(self, rule: IntervalRule, mask: BoolArray | None = None) -> Clusters | None:
        """Return the clusters with the corrections of `rule`, or None for unclustered rows.

        With a `mask`, only the positives among those rows count.
        """
        if self.sample.cluster is None:
            return None
        if mask is not None:
            return self.sample.build_clusters(self.sample.outcome & mask)
        if rule.cluster_basis == "positives":
            return self._clusters_by_positives
        return self._clusters_by_rarer_class

    def sum_influence(self, rule: IntervalRule, estimate: Estimate) -> FloatArray:
        """Return one value per unit, whose squares sum to the variance of `estimate`."""
        clusters = self.get_clusters(rule, estimate.mask)
        unit_sums = self.sample.sum_influence_by_unit(
            estimate.get_row_influence(), clusters, None, estimate.extra_influence
        )
        return np.asarray(unit_sums, dtype=np.float64)


def _compute_norm(values: FloatArray) -> float:
    """Return the Euclidean norm, even if the squares overflow."""
    with np.errstate(over="ignore"):
        norm = math.sqrt(np.sum(values**2))
    return float(np.hypot.reduce(values)) if math.isinf(norm) else norm


class PairedEstimates:
    """Several models' estimates of one metric on the same rows."""

    def __init__(
        self, rule: IntervalRule, estimates: Mapping[str, Estimate], units: SamplingUnits
    ) -> None:
        self._rule, self._estimates, self._units = rule, estimates, units
        self._models_with_influence = [
            model for model, estimate in estimates.items() if estimate.influence is not None
        ]

    @cached_property
    def _unit_sums(self) -> dict[str, FloatArray]:
        return {
            model: self._units.sum_influence(self._rule, self._estimates[model])
            for model in self._models_with_influence
        }

    @cached_property
    def _covariance(self) -> FloatArray:
        """The covariance matrix of the estimates that have an influence."""
        sample = self._units.sample
        if not sample.is_independent:
            return compute_gram_matrix(np.array(list(self._unit_sums.values())))
        estimates = [self._estimates[model] for model in self._models_with_influence]
        covariance = np.zeros((len(estimates), len(estimates)))
        for start in range(0, len(sample.outcome), BLOCK_SIZE):
            rows = slice(start, start + BLOCK_SIZE)
            block = np.array([estimate.get_row_influence(rows) for estimate in estimates])
            covariance += compute_gram_matrix(block)
        return covariance

    def _measure_model_uncertainty(self, model: str, cluster_df: float) -> Uncertainty:
        """Return the uncertainty of one model's estimate, from its influences."""
        estimate, df = self._estimates[model], cluster_df
        if self._rule.uses_satterthwaite or estimate.bins:
            sum_of_squares, sum_of_fourth_powers = estimate.sum_influence_powers()
            if self._rule.uses_satterthwaite and sum_of_fourth_powers:
                df = min(df, 2 * sum_of_squares**2 / sum_of_fourth_powers)
            if self._units.sample.is_independent:
                return Uncertainty(math.sqrt(sum_of_squares), df, cluster_df=cluster_df)
        return Uncertainty(_compute_norm(self._unit_sums[model]), df, cluster_df=cluster_df)

    def _compute_closed_form_interval(self, estimate: Estimate, level: float) -> Interval | None:
        """Return one model's interval if the rule does not take it from the influences."""
        if estimate.proportion and (self._rule.method == "wilson" or estimate.value in (0, 1)):
            is_hit, in_denominator = estimate.proportion
            return self._units.sample.compute_proportion_interval(is_hit, level, in_denominator)
        if self._rule.method == "likelihood" and estimate.standard_error is not None:
            uncertainty, scale = Uncertainty(estimate.standard_error), self._rule.scale
            return compute_interval(estimate.value, uncertainty, level, scale, is_difference=False)
        return None

    def compute_interval(self, contrast: Contrast, level: float) -> Interval:
        """Return the interval of `contrast` at the confidence `level`."""
        model, baseline = contrast.model, contrast.baseline
        estimate = self._estimates[model]
        if baseline is None and (interval := self._compute_closed_form_interval(estimate, level)):
            return interval
        for name in contrast.models:
            if self._estimates[name].influence is None:
                return Interval(reason=self._estimates[name].reason or "it has no influences")
        clusters = self._units.get_clusters(self._rule, estimate.mask if baseline is None else None)
        if clusters and clusters.count < 2:
            return ONE_CLUSTER
        df = clusters.df if clusters else math.inf
        if baseline is None:
            value, uncertainty = estimate.value, self._measure_model_uncertainty(model, df)
        else:
            value = estimate.value - self._estimates[baseline].value
            indices = [self._models_with_influence.index(name) for name in contrast.models]
            variance = compute_contrast_variance(self._covariance, indices[0], indices[1])
            uncertainty = Uncertainty(math.sqrt(variance), df)
        return compute_interval(
            value, uncertainty, level, self._rule.scale, is_difference=baseline is not None
        )
