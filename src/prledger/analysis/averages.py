"""Means over tasks and repeats: their accumulators, and their entries in the ledger."""

import math
from collections.abc import Iterator, Sequence

from prledger.analysis.aggregate import Aggregate
from prledger.analysis.collector import StatisticCollector
from prledger.analysis.comparisons import Comparison, ContrastResult, adjust_p_values
from prledger.analysis.group import ContrastsByComparison, describe_undefined_values
from prledger.metrics.contrasts import Contrast
from prledger.metrics.intervals import Interval
from prledger.metrics.means import MeanAccumulator, SharedUnits
from prledger.metrics.reasons import NO_SCORES_REASON, ONE_CLASS_REASON

UNPAIRED_REASON = "the two models have different repeats"


class Average:
    """The mean over repeats of each comparison: within one task, or across several.

    Parameters
    ----------
    contrasts
        The contrasts to report, by comparison.
    repeats
        The names of the repeats.
    units
        The units behind the terms. None if there are no terms, because the rows hold one class.
    terms_per_repeat
        The number of tasks that are averaged within a repeat.
    imputes_variance
        See `MeanAccumulator`.

    Attributes
    ----------
    accumulators
        The accumulator of each comparison that has a contrast to report.
    """

    def __init__(
        self,
        contrasts: ContrastsByComparison,
        repeats: Sequence[str | None],
        units: SharedUnits | None,
        terms_per_repeat: int = 1,
        *,
        imputes_variance: bool = True,
    ) -> None:
        self._contrasts, self._repeats = contrasts, repeats
        self.accumulators: dict[Comparison, MeanAccumulator] = {
            comparison: MeanAccumulator(
                units, comparison.models, terms_per_repeat, imputes_variance=imputes_variance
            )
            for comparison in contrasts
            if units and contrasts[comparison]
        }

    def _compute_result(
        self, comparison: Comparison, contrast: Contrast, level: float
    ) -> ContrastResult:
        accumulator = self.accumulators.get(comparison)
        reason = accumulator.find_undefined_reason(contrast) if accumulator else ONE_CLASS_REASON
        if accumulator is None or reason:
            aggregate = Aggregate.from_values(
                [math.nan], "repeat", describe_undefined_values([reason])
            )
            interval = Interval(reason=reason)
        else:
            if accumulator.has_paired_repeats(contrast):
                values = accumulator.list_repeat_values(contrast)
                aggregate = Aggregate.from_values(values, "repeat", describe_undefined_values([]))
            else:
                aggregate = Aggregate(accumulator.compute_mean(contrast), math.nan, UNPAIRED_REASON)
            interval = accumulator.compute_interval(contrast, level, comparison.rule.scale)
        spread = None if self._repeats[0] is None else aggregate
        return ContrastResult(aggregate.mean, interval, reason, spread)

    def _iter_repeat_values(
        self, comparison: Comparison, model: str
    ) -> Iterator[tuple[float, str | None]]:
        """Yield the value of `model` in each repeat, with the reason for a NaN."""
        accumulator = self.accumulators.get(comparison)
        if accumulator is None:
            yield from [(math.nan, ONE_CLASS_REASON)] * len(self._repeats)
            return
        values = iter(accumulator.list_repeat_values(Contrast(model)))
        reason = accumulator.find_undefined_reason(Contrast(model))
        for is_present in accumulator.get_presence(model):
            yield (next(values), reason) if is_present else (math.nan, NO_SCORES_REASON)

    def add_repeat_values(self, collector: StatisticCollector, suffix: str) -> None:
        """Add each model's value in each declared repeat."""
        if self._repeats[0] is None:
            return
        for comparison in self._contrasts:
            for model in comparison.models:
                values = self._iter_repeat_values(comparison, model)
                for repeat, (value, reason) in zip(self._repeats, values, strict=True):
                    repeat_collector = collector.with_key(model=model, repeat=repeat)
                    comparison.add_value(repeat_collector, value, reason, suffix)

    def iter_results(self, level: float) -> Iterator[tuple[Comparison, Contrast, ContrastResult]]:
        """Yield the mean of each contrast, with its interval and its SD over repeats."""
        for comparison, contrasts in self._contrasts.items():
            results = {
                contrast: self._compute_result(comparison, contrast, level)
                for contrast in contrasts
            }
            for contrast, result in adjust_p_values(results).items():
                yield comparison, contrast, result
