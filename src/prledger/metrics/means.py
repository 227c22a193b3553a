"""Means of a metric over tasks and repeats, with intervals for them and for their differences."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np

from prledger.metrics.arrays import BoolArray, FloatArray, IntArray
from prledger.metrics.contrasts import Contrast, compute_contrast_variance, compute_gram_matrix
from prledger.metrics.estimates import Estimate
from prledger.metrics.interval_rules import Scale
from prledger.metrics.intervals import (
    Interval,
    Uncertainty,
    blend_degrees_of_freedom,
    compute_interval,
)
from prledger.metrics.reasons import ABSENT_TASK_REASON, NO_SCORES_REASON
from prledger.metrics.sample import ONE_CLUSTER, Clusters, Sample


@dataclass(frozen=True, eq=False)
class MeanTerm:
    """Every model's estimate of one metric on one group of rows.

    Attributes
    ----------
    values, reasons, biases, has_influence
        By model: its estimate's value, reason and bias, and whether it has influences.
    influence
        One row per model, with one value per row of the group. It is 0 without influences.
    units
        The subject or cluster of each of the group's rows, as numbered in the whole table.
    """

    values: list[float]
    reasons: list[str | None]
    biases: list[float]
    has_influence: list[bool]
    influence: FloatArray
    units: IntArray

    @classmethod
    def from_estimates(
        cls, estimates: Collection[Estimate], sample: Sample, units: IntArray
    ) -> MeanTerm:
        """Build a term. Any estimated weights of `sample` must come from exactly these rows."""
        influence = np.zeros((len(estimates), len(units)))
        for index, estimate in enumerate(estimates):
            if estimate.influence is not None:
                influence[index] = sample.sum_influence_by_unit(
                    estimate.get_row_influence(), None, None, estimate.extra_influence
                )
        return cls(
            [estimate.value for estimate in estimates],
            [estimate.reason for estimate in estimates],
            [estimate.bias for estimate in estimates],
            [estimate.influence is not None for estimate in estimates],
            influence,
            units,
        )


class SharedUnits:
    """The independent units, subjects or clusters, that several groups of rows share.

    Parameters
    ----------
    units, outcome
        The unit and the outcome of each row of all the groups.
    are_clusters
        The units are clusters, and not subjects.
    """

    def __init__(self, units: IntArray, outcome: BoolArray, *, are_clusters: bool) -> None:
        self._units = np.flatnonzero(np.bincount(units))
        self.count = len(self._units)
        self.clusters: Clusters | None = None
        if are_clusters:
            rarer_class = outcome if outcome.mean() <= 0.5 else ~outcome
            self.clusters = Clusters(np.searchsorted(self._units, units), rarer_class)

    def add_influence(self, unit_sums: FloatArray, influence: FloatArray, units: IntArray) -> None:
        """Add each model's `influence` by row to its `unit_sums`, given the rows' `units`.

        Only the span of these units is touched, since tasks may each have their own subjects.
        """
        indices = np.searchsorted(self._units, units)
        span = slice(indices.min(), indices.max() + 1)
        indices -= span.start
        if not np.array_equal(indices, np.arange(len(indices))):
            influence = np.array([np.bincount(indices, values) for values in influence])
        unit_sums[:, span] += influence * self.clusters.scale[span] if self.clusters else influence


@dataclass(eq=False)
class _OpenRepeat:
    """The terms of one repeat so far: their influence by model and unit, and their other fields."""

    influence: FloatArray
    values: list[list[float]] = field(default_factory=list)
    reasons: list[list[str | None]] = field(default_factory=list)
    biases: list[list[float]] = field(default_factory=list)
    has_influence: list[list[bool]] = field(default_factory=list)


def _compute_mean(values: list[float]) -> float:
    """Return `np.mean(values)`, without the overhead that dominates it for a few values."""
    return float(np.add.reduce(values)) / len(values)


class MeanAccumulator:
    """Every model's mean of one metric: over the terms of each repeat, and then over the repeats.

    Complete the repeats in their order, and add all terms before reading a result.
    A repeat in which a model has no scores at all is left out of that model's mean.

    A sparse term has a value but no influences, as a task with one positive does. With
    `imputes_variance`, it counts as one more unit, whose influence is its deviation from the mean
    of its repeat's other terms. The square of a deviation from an independent centre overestimates
    the variance on average. Surveys treat a stratum with one sampling unit in the same way.
    """

    def __init__(
        self,
        units: SharedUnits,
        models: Sequence[str],
        terms_per_repeat: int,
        *,
        imputes_variance: bool = True,
    ) -> None:
        self._units, self._terms_per_repeat = units, terms_per_repeat
        self._imputes_variance = imputes_variance
        self._model_indices = {model: index for index, model in enumerate(models)}
        self._repeat_means: list[list[float]] = []
        self._presence: dict[str, list[bool]] = {model: [] for model in models}
        self._open_repeats: dict[str | None, _OpenRepeat] = {}
        self._influence_sum = np.zeros((len(models), units.count + terms_per_repeat))
        self._bias_sum = np.zeros(len(models))
        self._covariance_sum = np.zeros((len(models), len(models)))
        self._value_reasons: dict[str, str | None] = {}
        self._interval_reasons: dict[str, str | None] = {}

    def add_term(self, repeat: str | None, term: MeanTerm) -> None:
        """Add the estimates of one group of `repeat`, which must be in the order of the models."""
        if repeat not in self._open_repeats:
            self._open_repeats[repeat] = _OpenRepeat(np.zeros(self._influence_sum.shape))
        terms, term_count = self._open_repeats[repeat], self._terms_per_repeat
        terms.values.append(term.values)
        terms.reasons.append(term.reasons)
        terms.biases.append(term.biases)
        terms.has_influence.append(term.has_influence)
        self._units.add_influence(terms.influence, term.influence / term_count, term.units)
        if len(terms.values) == term_count:
            self._close_repeat(self._open_repeats.pop(repeat))

    def _impute_influence(self, terms: _OpenRepeat, values: FloatArray) -> None:
        """Set the influence of each sparse term, given `values` by term and model.

        A model gets no interval if no term of the repeat has influences.
        """
        has_influence = np.array(terms.has_influence)
        is_sparse = ~has_influence & ~np.isnan(values)
        for model, index in compress(self._model_indices.items(), is_sparse.any(axis=0)):
            sparse_terms = np.flatnonzero(is_sparse[:, index])
            if self._imputes_variance and has_influence[:, index].any():
                centre = values[has_influence[:, index], index].mean()
                deviations = values[sparse_terms, index] - centre
                terms.influence[index, self._units.count + sparse_terms] = deviations / len(values)
            else:
                self._interval_reasons[model] = terms.reasons[sparse_terms[-1]][index]

    def _close_repeat(self, terms: _OpenRepeat) -> None:
        """Average the `terms` of a repeat, and record which models have scores in it."""
        for model, index in self._model_indices.items():
            reasons = [
                term_reasons[index]
                for term_values, term_reasons in zip(terms.values, terms.reasons, strict=True)
                if math.isnan(term_values[index])
            ]
            absent_count = reasons.count(NO_SCORES_REASON)
            is_present = absent_count < len(terms.values)
            self._presence[model].append(is_present)
            if reasons and is_present:
                self._value_reasons[model] = ABSENT_TASK_REASON if absent_count else reasons[-1]
        values = np.array(terms.values)
        self._impute_influence(terms, values)
        self._repeat_means.append(np.mean(values, axis=0).tolist())
        for biases in np.array(terms.biases) / len(values):
            self._bias_sum += biases
        self._influence_sum += terms.influence
        self._covariance_sum += compute_gram_matrix(terms.influence)

    def get_presence(self, model: str) -> list[bool]:
        """Return whether `model` has scores in each repeat."""
        return self._presence[model]

    def has_paired_repeats(self, contrast: Contrast) -> bool:
        """Return whether the models of `contrast` have scores in the same repeats."""
        return self._presence[contrast.model] == self._presence[contrast.baseline or contrast.model]

    def list_repeat_values(self, contrast: Contrast) -> list[float]:
        """Return the value of `contrast` in each repeat in which its model has scores."""
        model, baseline = self._get_indices(contrast)
        repeat_means = compress(self._repeat_means, self._presence[contrast.model])
        if baseline is None:
            return [means[model] for means in repeat_means]
        return [means[model] - means[baseline] for means in repeat_means]

    def compute_mean(self, contrast: Contrast) -> float:
        """Return the mean of `contrast`, with each model averaged over its own repeats."""
        if self.has_paired_repeats(contrast):
            return _compute_mean(self.list_repeat_values(contrast))
        baseline_mean = self.compute_mean(Contrast(str(contrast.baseline)))
        return self.compute_mean(Contrast(contrast.model)) - baseline_mean

    def find_undefined_reason(self, contrast: Contrast) -> str | None:
        """Return why a term of `contrast` is undefined, or None if none is."""
        if not all(any(self.get_presence(model)) for model in contrast.models):
            return NO_SCORES_REASON
        return next(filter(None, map(self._value_reasons.get, contrast.models)), None)

    def _get_indices(self, contrast: Contrast) -> tuple[int, int | None]:
        baseline = None if contrast.baseline is None else self._model_indices[contrast.baseline]
        return self._model_indices[contrast.model], baseline

    @cached_property
    def _covariance(self) -> FloatArray:
        """The covariance of the models' means that is due to sampling the units."""
        repeat_counts = np.maximum(np.sum(list(self._presence.values()), axis=1), 1)
        return compute_gram_matrix(self._influence_sum / repeat_counts[:, None])

    def _measure_repeat_variance(self, contrast: Contrast) -> tuple[float, float]:
        """Return the variance of the mean between repeats, and its degrees of freedom.

        The noise of single rows from repeat to repeat is also in the variance between units, so
        it is subtracted. Models with different repeats vary independently between them.
        """
        if not self.has_paired_repeats(contrast):
            parts = [self._measure_repeat_variance(Contrast(model)) for model in contrast.models]
            total = sum(variance for variance, _ in parts)
            inverse_df = sum((variance / total) ** 2 / df for variance, df in parts if variance)
            return total, 1 / inverse_df if total else 0  # Welch's
        indices, values = self._get_indices(contrast), self.list_repeat_values(contrast)
        count = len(values)
        if count == 1:
            return 0.0, 0
        unit_variance = compute_contrast_variance(self._covariance, *indices)
        single_repeat_variance = compute_contrast_variance(self._covariance_sum, *indices) / count
        overlap = (single_repeat_variance - unit_variance) / (count - 1)
        deviations = np.array(values) - _compute_mean(values)
        variance = float((deviations * deviations).sum()) / (count - 1)
        return max(0.0, variance / count - overlap), count - 1

    def _measure_uncertainty(self, contrast: Contrast) -> Uncertainty:
        """Add the variance between repeats to the variance between units."""
        model, baseline = self._get_indices(contrast)
        repeat_count = sum(self.get_presence(contrast.model))
        unit_variance = compute_contrast_variance(self._covariance, model, baseline)
        repeat_variance, repeat_df = self._measure_repeat_variance(contrast)
        df = self._units.clusters.df if self._units.clusters else math.inf
        if not self._units.clusters and baseline is None and unit_variance:
            fractions = (self._influence_sum[model] / repeat_count) ** 2 / unit_variance
            df = 2 / float(np.sum(fractions**2))  # Satterthwaite's
        variance = unit_variance + repeat_variance
        if repeat_variance:
            df = blend_degrees_of_freedom(df, repeat_df, repeat_variance / variance)
        # Averaging tasks shrinks the standard error but not the bias, which then matters.
        bias = float(self._bias_sum[model]) / repeat_count if self._terms_per_repeat > 1 else 0.0
        return Uncertainty(math.sqrt(variance), df, bias)

    def compute_interval(self, contrast: Contrast, level: float, scale: Scale) -> Interval:
        """Return the interval of the mean of `contrast`, for a metric on `scale`."""
        for model in contrast.models:
            if model in self._interval_reasons:
                return Interval(reason=self._interval_reasons[model] or "it has no influences")
        if self._units.clusters and self._units.clusters.count < 2:
            return ONE_CLUSTER
        uncertainty = self._measure_uncertainty(contrast)
        is_difference = contrast.baseline is not None
        return compute_interval(
            self.compute_mean(contrast), uncertainty, level, scale, is_difference=is_difference
        )
