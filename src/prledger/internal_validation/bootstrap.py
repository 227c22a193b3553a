"""Harrell's bootstrap: evaluate each refitted model on its own sample and on the original rows."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from prledger.analysis.model_statistics import has_shared_threshold_tables
from prledger.config.project import Config
from prledger.internal_validation.record import ReplicateSeries
from prledger.internal_validation.refitting import ModelRefitter, PatternDesign, RefitBatch
from prledger.internal_validation.resamples import Resample
from prledger.ledger.measures import get_metric_key_fields
from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.calibration import refine_calibration_coefficients
from prledger.metrics.decision import Decisions, get_decision
from prledger.metrics.estimates import MetricInput, estimate_metric
from prledger.metrics.logistic import compute_expit
from prledger.metrics.ranking import Ranking
from prledger.metrics.registry import (
    CALIBRATION_METRICS,
    CONFUSION_METRICS,
    METRICS,
    OPERATING_POINT_METRICS,
    PlannedMetric,
)
from prledger.metrics.rounding import round_to_significant_digits
from prledger.metrics.sample import Sample

CALIBRATION_TERM_COUNTS = {"calibration_intercept": 1, "calibration_slope": 2}
MIN_BATCHED_RISK = 1e-7


@dataclass(frozen=True)
class _MetricGroup:
    """Metrics that share a threshold. With None, it is the model's operating point, if any."""

    metrics: Sequence[PlannedMetric]
    threshold: float | None = None
    is_reference: bool = False


def _list_metric_groups(config: Config, model: str, *, has_threshold: bool) -> list[_MetricGroup]:
    """Return the metrics whose optimism is estimated for `model`."""
    point = config.operating_point
    missing_requirements = {
        *([] if has_threshold else ["operating_point"]),
        *([] if point and point.deployment_prevalence else ["deployment_prevalence"]),
    }

    def build_metrics(measures: Iterable[str]) -> list[PlannedMetric]:
        return [PlannedMetric(measure, measure) for measure in measures]

    def select_metrics(metrics: Iterable[PlannedMetric]) -> list[PlannedMetric]:
        return [
            metric
            for metric in {metric.name: metric for metric in metrics}.values()
            if missing_requirements.isdisjoint(METRICS[metric.measure].requirements)
        ]

    default_metrics = build_metrics([*CALIBRATION_METRICS, *OPERATING_POINT_METRICS])
    groups = [_MetricGroup(select_metrics([*default_metrics, *config.list_compared_metrics()]))]
    if point and (threshold := point.get_reference_threshold(model)) is not None:
        metrics = select_metrics(build_metrics(OPERATING_POINT_METRICS))
        groups.append(_MetricGroup(metrics, threshold, is_reference=True))
    table_measures = CONFUSION_METRICS if has_shared_threshold_tables(config) else ()
    for at in config.shared_thresholds:
        metrics = [PlannedMetric("net_benefit", "net_benefit", {"at": at})]
        groups.append(_MetricGroup([*metrics, *build_metrics(table_measures)], at))
    return groups


class _ModelEvaluator:
    """Estimates one model's metrics from its risks, through the registry."""

    def __init__(
        self, config: Config, model: str, design: PatternDesign, decisions: Decisions
    ) -> None:
        assert config.internal_validation is not None
        self._design = design
        self._model, self._calibration_clip = model, config.calibration_clip
        point = config.operating_point
        self._deployment_prevalence = point.deployment_prevalence if point else None
        self._decision = get_decision(decisions, model, (None, None)) if decisions else None
        self._groups = _list_metric_groups(config, model, has_threshold=bool(decisions))
        metric_count = sum(len(group.metrics) for group in self._groups)
        self._values = np.full((2, metric_count, config.internal_validation.replicates), np.nan)

    def _estimate_metrics(
        self, sample: Sample, risks: FloatArray, known_values: Mapping[str, float]
    ) -> list[float]:
        """Return the value of each metric of each group, which is NaN where it is undefined."""
        ranking = Ranking(sample, risks)
        model_threshold = self._decision.resolve_threshold(ranking) if self._decision else math.nan
        values = []
        for group in self._groups:
            inputs = MetricInput(
                ranking,
                risks,
                is_risk=True,
                threshold=model_threshold if group.threshold is None else group.threshold,
                calibration_clip=self._calibration_clip,
                deployment_prevalence=self._deployment_prevalence,
                needs_influence=False,
            )
            values += [
                known_values[metric.measure]
                if metric.measure in known_values
                else estimate_metric(metric.measure, inputs, **metric.parameters).value
                for metric in group.metrics
            ]
        return values

    def _fit_calibration(self, logits: FloatArray, weights: FloatArray) -> list[dict[str, float]]:
        """Return each replicate's calibration intercept and slope, by measure.

        Those are omitted that a batch cannot give: the fit converges slowly, or a risk is clipped
        or so near 0 or 1 that it loses digits of its log odds.
        """
        positives, negatives = self._design.sum_weights(weights)
        smallest_risks = compute_expit(-np.abs(logits).max(axis=1))
        is_moderate = smallest_risks > max(self._calibration_clip or 0, MIN_BATCHED_RISK)
        values_by_measure = {
            measure: refine_calibration_coefficients(logits, positives, negatives, term_count)
            for measure, term_count in CALIBRATION_TERM_COUNTS.items()
        }
        return [
            {
                measure: values[offset]
                for measure, values in values_by_measure.items()
                if is_moderate[offset] and math.isfinite(values[offset])
            }
            for offset in range(len(logits))
        ]

    def evaluate_batch(self, sample: Sample, batch: RefitBatch) -> None:
        """Record each replicate's metrics on its drawn rows and on all rows of `sample`."""
        logits = batch.logits[self._model]
        drawn_calibration = self._fit_calibration(logits, batch.weights)
        original_calibration = self._fit_calibration(logits, sample.weights[None])
        for offset, index in enumerate(batch.indices):
            risks, counts = (
                self._design.compute_risks(logits[offset]),
                batch.resamples[offset].counts,
            )
            drawn_sample, rows = _copy_drawn_rows(sample, counts, batch.weights[offset])
            self._values[:, :, index] = (
                self._estimate_metrics(drawn_sample, risks[rows], drawn_calibration[offset]),
                self._estimate_metrics(sample, risks, original_calibration[offset]),
            )

    def build_series(self) -> list[ReplicateSeries]:
        """Return the recorded values of each metric."""
        metrics = [(group, metric) for group in self._groups for metric in group.metrics]
        return [
            ReplicateSeries(
                model=self._model,
                **get_metric_key_fields(metric),
                at=None if group.is_reference else group.threshold,
                reference=group.is_reference,
                resample=_round_values(resample),
                original=_round_values(original),
            )
            for (group, metric), resample, original in zip(metrics, *self._values, strict=True)
        ]


def _round_values(values: FloatArray) -> list[float | None]:
    """Drop the digits that depend on the processor, and replace undefined values with None."""
    return [
        round_to_significant_digits(value) if math.isfinite(value) else None
        for value in values.round(12).tolist()
    ]


def _copy_drawn_rows(
    sample: Sample, counts: IntArray, weights: FloatArray
) -> tuple[Sample, IntArray]:
    """Return a bootstrap sample with one row per draw, and the index of each row in `sample`.

    Frequency weights would not do for a metric that counts rows, such as precision in the top 50.
    """
    rows = np.repeat(np.arange(len(counts)), counts)
    drawn_sample = sample.take_rows(rows)
    if sample.weighting:
        drawn_sample = replace(drawn_sample, weight=weights[rows] / counts[rows])
    return drawn_sample, rows


def evaluate_replicates(
    config: Config, refitter: ModelRefitter, resamples: Iterable[Resample], decisions: Decisions
) -> list[ReplicateSeries]:
    """Refit the models to each bootstrap sample, and return their metrics on both sets of rows."""
    assert config.internal_validation is not None
    sample = replace(refitter.sample, cluster=None)  # clusters matter only to intervals
    evaluators = [
        _ModelEvaluator(config, model, design, decisions)
        for model, design in refitter.designs.items()
    ]
    for batch in refitter.iter_refits(resamples):
        for evaluator in evaluators:
            evaluator.evaluate_batch(sample, batch)
    refitter.reject_frequent_failures(config.internal_validation.replicates, "bootstrap samples")
    return [series for evaluator in evaluators for series in evaluator.build_series()]
