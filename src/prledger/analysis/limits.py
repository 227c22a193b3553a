"""Clip every confidence limit to the range of its metric."""

from collections.abc import Iterable
from dataclasses import replace

from prledger.analysis.collector import LIMIT_PARTS
from prledger.config.settings import Settings
from prledger.ledger.measures import Statistic
from prledger.ledger.metric_ranges import MetricRanges


def clip_limits(statistics: Iterable[Statistic], settings: Settings) -> list[Statistic]:
    """Return `statistics` with each limit moved into the range of its metric or difference.

    The true value lies in that range, so the coverage of an interval does not change.
    """
    ranges = MetricRanges(settings)

    def clip_statistic(statistic: Statistic) -> Statistic:
        if statistic.key.part not in LIMIT_PARTS or statistic.value is None:
            return statistic
        minimum, maximum = ranges.find_range(statistic.key)
        if minimum <= statistic.value <= maximum:
            return statistic
        return replace(statistic, value=min(max(statistic.value, minimum), maximum))

    return list(map(clip_statistic, statistics))
