"""Rank one set of rows by each model, and compare the models on it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from prledger.analysis.comparisons import (
    Comparison,
    ContrastResult,
    ContrastResults,
    adjust_p_values,
)
from prledger.config.settings import Settings
from prledger.metrics.arrays import FloatArray, rank_unscored_last
from prledger.metrics.contrasts import Contrast, PairedEstimates, SamplingUnits
from prledger.metrics.estimates import Estimate, MetricInput
from prledger.metrics.intervals import Interval
from prledger.metrics.ranking import Ranking
from prledger.metrics.reasons import ONE_CLASS_REASON
from prledger.metrics.resampling import (
    Replicates,
    compute_percentile_interval,
    draw_replicates,
    resample_statistics,
)
from prledger.metrics.sample import Sample
from prledger.migrations.conventions import CURRENT_CONVENTIONS

MIN_THREADED_ROWS = 50_000  # with fewer rows, threads cost more than they save
FEW_CLUSTERS_REASON = (
    "there are too few clusters to resample; the default `intervals.method` allows for that"
)

# Receives a comparison's estimates, with their influences, to add them to a mean.
EstimateConsumer = Callable[[Mapping[str, Estimate]], None]


@dataclass(eq=False)
class RankedRows:
    """A group, a subgroup level, a fold or pooled tasks: any rows on which metrics are estimated.

    Attributes
    ----------
    scores
        Each model's scores as supplied.
    thresholds
        Each model's operating point, if there is one.
    absent_models
        The reason for each model that lacks the task and repeat. Such a model gets no ranking.
    is_benchmark
        The data set has tasks or repeats, and so many rankings.
    is_centre
        The rows are one cluster, within which they are independent, so `sample` has no clusters.
    min_bootstrap_clusters
        With fewer clusters, a percentile interval is undefined.
    """

    settings: Settings
    sample: Sample
    scores: Mapping[str, FloatArray]
    thread_count: int = 1
    thresholds: Mapping[str, FloatArray | float] = field(default_factory=dict)
    absent_models: Mapping[str, str] = field(default_factory=dict)
    is_benchmark: bool = False
    is_centre: bool = False
    min_bootstrap_clusters: int = CURRENT_CONVENTIONS.min_bootstrap_clusters

    @property
    def present_models(self) -> list[str]:
        """The models that are not absent, in the config's order."""
        return [model for model in self.settings.models if model not in self.absent_models]

    def map_models[T](self, function: Callable[[str], T], models: Iterable[str]) -> dict[str, T]:
        """Return `function(model)` by model, using threads if there are many rows."""
        models = list(models)
        if len(self.sample.outcome) < MIN_THREADED_ROWS or self.thread_count == 1:
            return {model: function(model) for model in models}
        with ThreadPoolExecutor(self.thread_count) as pool:
            return dict(zip(models, pool.map(function, models), strict=True))

    @cached_property
    def rankings(self) -> dict[str, Ranking]:
        """Each model's ranking. Empty if the rows hold only one class."""

        def rank_scores(model: str) -> Ranking:
            direction = self.settings.models[model].direction
            scores = rank_unscored_last(self.scores[model], direction)
            return Ranking(self.sample, scores, direction)

        has_both_classes = self.sample.has_both_classes
        return self.map_models(rank_scores, self.present_models) if has_both_classes else {}

    @cached_property
    def units(self) -> SamplingUnits:
        """The independent units of the rows."""
        return SamplingUnits(self.sample)

    @cached_property
    def has_too_few_clusters(self) -> bool:
        """Whether a percentile interval would be far too narrow. With three, it covers 72%."""
        clusters = self.sample.build_clusters()
        return clusters is not None and clusters.count < self.min_bootstrap_clusters

    def build_input(self, model: str) -> MetricInput:
        """Return the input of the estimators for `model`, with an empty cache."""
        settings, operating_point = self.settings, self.settings.operating_point
        return MetricInput(
            self.rankings[model],
            self.scores[model],
            settings.models[model].is_risk,
            self.thresholds.get(model, math.nan),
            settings.calibration_clip,
            operating_point.deployment_prevalence if operating_point else None,
        )

    def draw_replicates(self, *, has_bands: bool) -> Replicates | None:
        """Draw bootstrap replicates, if the interval method or `has_bands` calls for them."""
        options = self.settings.intervals
        if not self.rankings or not (has_bands or options.method == "bootstrap"):
            return None
        return draw_replicates(
            self.rankings,
            options.replicates,
            options.seed,
            thread_count=self.thread_count,
            has_bands=has_bands,
        )


class ModelComparer:
    """Evaluates comparisons on one set of rows. Their estimators share intermediate results.

    Parameters
    ----------
    rows
        The rows.
    replicates
        The result of `rows.draw_replicates`.
    """

    def __init__(self, rows: RankedRows, replicates: Replicates | None = None) -> None:
        self._rows, self._options = rows, rows.settings.intervals
        self._replicates = replicates if self._options.method == "bootstrap" else None
        self._inputs = {model: rows.build_input(model) for model in rows.rankings}

    def estimate_models(
        self, comparison: Comparison, *, needs_influence: bool, needs_rows: bool
    ) -> dict[str, Estimate]:
        """Return each model's estimate. `needs_rows` says that influences will be read by row."""

        def estimate_model(model: str) -> Estimate:
            if model not in self._inputs:
                reason = self._rows.absent_models.get(model, ONE_CLASS_REASON)
                return Estimate(math.nan, reason=reason)
            inputs = replace(self._inputs[model], needs_influence=needs_influence)
            estimate = comparison.estimate_metric(inputs)
            if needs_rows and estimate.bins:
                estimate.bins.assign_rows()  # sorts here, in parallel
            return estimate

        return self._rows.map_models(estimate_model, comparison.models)

    def _resample_models(self, comparison: Comparison) -> Mapping[str, FloatArray]:
        """Return each model's value in each bootstrap replicate."""
        assert self._replicates is not None
        kernel_values = {"ap": self._replicates.ap, "auroc": self._replicates.auroc}
        if comparison.metric.measure in kernel_values:
            return kernel_values[comparison.metric.measure]

        models = [model for model in comparison.models if model in self._inputs]

        def compute_values(sample: Sample) -> list[float]:
            return [
                comparison.estimate_metric(self._inputs[model].replace_sample(sample)).value
                for model in models
            ]

        values = resample_statistics(
            self._rows.sample,
            compute_values,
            len(models),
            self._options.replicates,
            self._options.seed,
            self._rows.thread_count,
        )
        return dict(zip(models, values, strict=True))

    def compare_models(
        self,
        comparison: Comparison,
        contrasts: Sequence[Contrast],
        consume_estimates: EstimateConsumer | None = None,
    ) -> ContrastResults:
        """Return the value and interval of each of `contrasts`.

        `consume_estimates` is called with the estimates, whose influences are then released.
        """
        rule, sample = comparison.rule, self._rows.sample
        bootstrapped = set(
            filter(comparison.is_bootstrapped, contrasts if self._replicates else ())
        )
        analytic = [contrast for contrast in contrasts if contrast not in bootstrapped]
        is_combined = bool(consume_estimates) or any(contrast.baseline for contrast in analytic)
        uses_influence = bool(analytic) and rule.needs_influence(
            is_independent=sample.is_independent
        )
        estimates = self.estimate_models(
            comparison,
            needs_influence=is_combined or uses_influence,
            needs_rows=is_combined or not sample.is_independent,
        )
        if consume_estimates:
            consume_estimates(estimates)
        paired_estimates = PairedEstimates(rule, estimates, self._rows.units)
        replicate_values = self._resample_models(comparison) if bootstrapped else {}
        results = {}
        for contrast in contrasts:
            value, reason = _combine_estimates(estimates, contrast)
            if contrast not in bootstrapped:
                interval = paired_estimates.compute_interval(contrast, self._options.level)
            elif reason or self._rows.has_too_few_clusters:
                interval = Interval(reason=reason or FEW_CLUSTERS_REASON)
            else:
                values = replicate_values[contrast.model]
                if contrast.baseline is not None:
                    values = np.subtract(values, replicate_values[contrast.baseline])
                interval = compute_percentile_interval(values, self._options.level)
            results[contrast] = ContrastResult(value, interval, reason)
        return adjust_p_values(results)


def _combine_estimates(
    estimates: Mapping[str, Estimate], contrast: Contrast
) -> tuple[float, str | None]:
    """Return the value of `contrast`, and why it or its interval is undefined."""
    estimate = estimates[contrast.model]
    if contrast.baseline is None:
        return estimate.value, estimate.reason
    baseline = estimates[contrast.baseline]
    is_baseline_at_fault = math.isnan(baseline.value) and not math.isnan(estimate.value)
    reason = baseline.reason if is_baseline_at_fault else estimate.reason or baseline.reason
    return estimate.value - baseline.value, reason
