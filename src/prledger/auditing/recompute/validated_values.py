"""Recompute each validated value and optimism from the frozen results of a validation."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from prledger.auditing.recompute.averages import NOT_RECOMPUTED, RecomputedValues
from prledger.auditing.recompute.values import (
    UNDECIDED,
    ApproximateValue,
    ReferenceValue,
    subtract_values,
)
from prledger.internal_validation.record import ValidationRecord
from prledger.ledger.measures import StatisticKey
from prledger.ledger.metric_ranges import MetricRanges
from prledger.ledger.validation_labels import VALIDATED, split_variant

type FindValue = Callable[[StatisticKey], ReferenceValue]


def _compute_mean_optimism(record: ValidationRecord) -> dict[StatisticKey, float]:
    """Return each series' mean optimism, or NaN if fewer than half of the replicates have one."""
    optimism = {}
    for series in record.series:
        differences = np.array(series.resample, float) - np.array(series.original, float)
        is_defined = 2 * np.isfinite(differences).sum() >= record.n_resamples
        optimism[series.key] = float(np.nanmean(differences)) if is_defined else math.nan
    return optimism


def _subtract_optimism(
    apparent: ReferenceValue,
    key: StatisticKey,
    optimism: Mapping[StatisticKey, float],
    ranges: MetricRanges,
) -> ReferenceValue:
    """Return `apparent`, the value of `key`, minus its optimism and within the metric's range."""
    shift = optimism.get(key.with_fields(baseline=None))
    if key.baseline and shift is not None:
        shift -= optimism.get(key.with_fields(model=key.baseline, baseline=None), math.nan)
    if shift is None or apparent is NOT_RECOMPUTED:
        return NOT_RECOMPUTED
    if apparent is None or apparent is UNDECIDED:
        return apparent
    if isinstance(apparent, ApproximateValue):
        value = _subtract_optimism(apparent.value, key, optimism, ranges)
        return ApproximateValue(value, apparent.tolerance)
    return float(np.clip(apparent - shift, *ranges.find_range(key)))


@dataclass(frozen=True)
class TrainingValues:
    """The recomputed numbers of an internally validated training set.

    `find_validated` takes the key of an apparent value, and returns the validated one.
    """

    apparent: RecomputedValues
    find_validated: FindValue

    @classmethod
    def from_replicates(
        cls, apparent: RecomputedValues, record: ValidationRecord, ranges: MetricRanges
    ) -> Self:
        """Correct the `apparent` values by the bootstrap replicates in `record`."""
        optimism = _compute_mean_optimism(record)
        return cls(
            apparent,
            lambda key: _subtract_optimism(apparent.find_value(key), key, optimism, ranges),
        )

    @classmethod
    def from_out_of_fold(
        cls, apparent: RecomputedValues, out_of_fold: RecomputedValues, groups: set[tuple[str, str]]
    ) -> Self:
        """Take the `out_of_fold` values. A subgroup level outside `groups` has no predictions."""
        return cls(
            apparent,
            lambda key: (
                out_of_fold.find_value(key) if not key.group or key.group in groups else None
            ),
        )

    def find_value(self, key: StatisticKey) -> ReferenceValue:
        """Return the value of `key`, or `NOT_RECOMPUTED`, as for a validated confidence limit."""
        measure, variant = split_variant(key.measure)
        if not variant:
            return self.apparent.find_value(key)
        if key.part:
            return NOT_RECOMPUTED
        apparent_key = key.with_fields(measure=measure)
        validated = self.find_validated(apparent_key)
        if variant == VALIDATED or validated is NOT_RECOMPUTED:
            return validated
        apparent = self.apparent.find_value(apparent_key)
        return apparent if apparent is NOT_RECOMPUTED else subtract_values(apparent, validated)
