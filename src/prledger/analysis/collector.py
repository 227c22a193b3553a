"""Collect statistics under a partly filled key."""

import math
from dataclasses import dataclass, field
from typing import Any, SupportsFloat

from prledger.ledger.measures import MEASURES, Statistic, StatisticKey
from prledger.metrics.intervals import Interval
from prledger.metrics.rounding import round_to_significant_digits

LIMIT_PARTS = ("low", "high")


@dataclass(frozen=True)
class StatisticCollector:
    """Appends to `statistics`, completing each statistic's key from `key`."""

    key: StatisticKey
    statistics: list[Statistic] = field(default_factory=list)

    def with_key(self, **fields: Any) -> StatisticCollector:
        """Return a collector that appends to the same list, with `fields` set in its key."""
        return StatisticCollector(self.key.with_fields(**fields), self.statistics)

    def add_statistic(
        self,
        measure: str,
        value: SupportsFloat,
        interval: Interval | None = None,
        *,
        parts: tuple[str, ...] = LIMIT_PARTS,
        reason: str = "its denominator is zero",
        equivalent_thresholds: tuple[float, float] | None = None,
    ) -> None:
        """Add a value, and the `parts` of its interval. If it is NaN, all are None for `reason`."""
        key, value = self.key.with_fields(measure=measure), float(value)
        if math.isfinite(value):
            if MEASURES[measure].is_inexact:  # the error does not shrink near 0, so round twice
                value = round_to_significant_digits(round(value, 13))
            number = int(value) if MEASURES[measure].kind == "count" else value
            self.statistics.append(
                Statistic(
                    key,
                    number,
                    None,
                    equivalent_thresholds,
                    uncertainty=interval.uncertainty if interval else None,
                )
            )
        else:
            self.statistics.append(Statistic(key, None, reason))
            interval = interval and Interval(reason=reason)
        if interval:
            for part in parts:
                part_reason = interval.reason
                if not part_reason and part == "se" and math.isnan(interval.se):
                    part_reason = "the interval does not come from a standard error"
                part_value = None if part_reason else _round_part(interval, part, value)
                part_key = key.with_fields(part=part)
                self.statistics.append(Statistic(part_key, part_value, part_reason))


def _round_part(interval: Interval, part: str, estimate: float) -> float:
    """Round one part of `interval`. A limit that equals `estimate` must stay equal to it."""
    value: float = getattr(interval, part)
    if part in LIMIT_PARTS and value == estimate:
        return estimate
    return round_to_significant_digits(value)
