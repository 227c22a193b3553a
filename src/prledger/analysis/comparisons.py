"""The metrics on which models are compared, and the ledger entries that a comparison yields."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from prledger.analysis.aggregate import Aggregate
from prledger.analysis.collector import LIMIT_PARTS, StatisticCollector
from prledger.config.settings import Settings
from prledger.ledger.measures import get_metric_key_fields
from prledger.metrics.contrasts import Contrast, list_contrasts
from prledger.metrics.estimates import Estimate, MetricInput, estimate_metric
from prledger.metrics.interval_rules import IntervalRule
from prledger.metrics.intervals import Interval, adjust_holm
from prledger.metrics.registry import METRICS, PlannedMetric

MAX_TASK_DIFFERENCES = 2000  # pairs times tasks; beyond it, a task has only its ranking


class ContrastResult(NamedTuple):
    """A contrast's value and interval. `reason` explains a NaN value.

    `spread` is the aggregate over repeats, if the data set declares any.
    """

    value: float
    interval: Interval
    reason: str | None = None
    spread: Aggregate | None = None


ContrastResults = dict[Contrast, ContrastResult]


@dataclass(frozen=True)
class Comparison:
    """One metric, estimated for several models so that they can be compared.

    Attributes
    ----------
    metric
        The metric and its parameters.
    models
        The models that it is estimated for.
    at
        The shared threshold of a decision curve's net benefit. Such a comparison is descriptive:
        it gets no Holm adjustment, bootstrap, subgroups, folds or means over tasks.
    ranks_models
        The models are ranked by this metric, so it needs the differences of all pairs.
    """

    metric: PlannedMetric
    models: tuple[str, ...]
    at: float | None = None
    ranks_models: bool = False

    @property
    def rule(self) -> IntervalRule:
        """The metric's interval rule."""
        return METRICS[self.metric.measure].interval_rule

    def list_contrasts(self, settings: Settings, *, is_paired: bool) -> list[Contrast]:
        """Return the contrasts that involve only this comparison's models."""
        contrasts = list_contrasts(self.models, is_paired=is_paired, baseline=settings.compare_to)
        contrasts = [
            contrast for contrast in contrasts if contrast.baseline in (None, *self.models)
        ]
        pairs = list_contrasts(self.models, is_paired=True)[len(self.models) :]
        if self.ranks_models and len(contrasts) < len(self.models) + len(pairs):
            contrasts += [pair._replace(all_pairs=True) for pair in pairs]
        return contrasts

    def is_pooled_over_repeats(self, contrast: Contrast) -> bool:
        """Return whether the interval of the mean over repeats comes from pooled influences."""
        return contrast.baseline is not None or self.rule.pools_repeats

    def is_bootstrapped(self, contrast: Contrast) -> bool:
        """Return whether `intervals.method: bootstrap` applies to `contrast`."""
        return self.at is None and (contrast.baseline is not None or self.rule.uses_bootstrap)

    def estimate_metric(self, inputs: MetricInput) -> Estimate:
        """Estimate the metric for one model."""
        parameters = self.metric.parameters if self.at is None else {"at": self.at}
        return estimate_metric(self.metric.measure, inputs, **parameters)

    def add_value(
        self, collector: StatisticCollector, value: float, reason: str | None, suffix: str = ""
    ) -> None:
        """Add a value without an interval, for the metric or its variant with `suffix`."""
        fields = get_metric_key_fields(self.metric, suffix)
        collector.with_key(**fields).add_statistic(fields["measure"], value, reason=reason or "")

    def add_result(
        self,
        collector: StatisticCollector,
        contrast: Contrast,
        result: ContrastResult,
        suffix: str = "",
    ) -> None:
        """Add a contrast's value, the parts of its interval, and its SD over repeats."""
        parts: tuple[str, ...] = LIMIT_PARTS
        if contrast.baseline is not None:
            parts += ("se", "p", "p_holm") if self.at is None else ("se", "p")
        elif suffix or self.rule.reports_standard_error:
            parts += ("se",)
        fields = get_metric_key_fields(self.metric, suffix)
        collector = collector.with_key(
            model=contrast.model,
            baseline=contrast.baseline,
            at=self.at,
            all_pairs=contrast.all_pairs,
            **fields,
        )
        collector.add_statistic(
            fields["measure"],
            result.value,
            result.interval,
            parts=parts,
            reason=result.reason or "",
        )
        if spread := result.spread:
            self.add_value(collector.with_key(part="sd"), spread.sd, spread.reason, suffix)


def list_comparisons(
    settings: Settings, ranking_metric: PlannedMetric | None = None
) -> list[Comparison]:
    """Return a comparison of all models for AP, AUROC and each other selected metric."""
    return [
        Comparison(metric, tuple(settings.models), ranks_models=metric == ranking_metric)
        for metric in settings.list_compared_metrics()
    ]


def list_net_benefit_comparisons(settings: Settings) -> list[Comparison]:
    """Return a comparison of the risk models' net benefit for each shared threshold."""
    risk_models = tuple(key for key, model in settings.models.items() if model.is_risk)
    metric = PlannedMetric("net_benefit", "net_benefit")
    return [Comparison(metric, risk_models, threshold) for threshold in settings.shared_thresholds]


def split_contrasts(
    settings: Settings,
    comparisons: Sequence[Comparison],
    tasks: Sequence[str | None],
    *,
    has_repeats: bool,
) -> tuple[dict[Comparison, list[Contrast]], dict[Comparison, list[Contrast]]]:
    """Split a task's contrasts into those computed per group and those pooled over repeats."""
    difference_count = math.comb(len(settings.models), 2) * len(tasks)
    is_paired = (
        list(tasks) == [None]
        or settings.compare_to is not None
        or difference_count <= MAX_TASK_DIFFERENCES
    )
    group_contrasts: dict[Comparison, list[Contrast]] = {}
    pooled_contrasts: dict[Comparison, list[Contrast]] = {}
    for comparison in [*comparisons, *list_net_benefit_comparisons(settings)]:
        group_contrasts[comparison], pooled_contrasts[comparison] = [], []
        for contrast in comparison.list_contrasts(settings, is_paired=is_paired):
            is_pooled = has_repeats and comparison.is_pooled_over_repeats(contrast)
            (pooled_contrasts if is_pooled else group_contrasts)[comparison].append(contrast)
    return group_contrasts, pooled_contrasts


def adjust_p_values(results: Mapping[Contrast, ContrastResult]) -> ContrastResults:
    """Return `results` with Holm-adjusted p-values. `all_pairs` separates two families."""
    families: dict[bool, list[Contrast]] = {}
    for contrast in results:
        if contrast.baseline is not None:
            families.setdefault(contrast.all_pairs, []).append(contrast)
    adjusted_results = dict(results)
    for differences in families.values():
        p_values = adjust_holm([results[contrast].interval.p for contrast in differences])
        for contrast, p_holm in zip(differences, p_values, strict=True):
            result = results[contrast]
            interval = replace(result.interval, p_holm=p_holm)
            adjusted_results[contrast] = result._replace(interval=interval)
    return adjusted_results
