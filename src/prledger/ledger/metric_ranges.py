"""The possible values of a metric, and of a difference between two models."""

import math

from prledger.config.settings import Settings
from prledger.ledger.measures import MEASURES, StatisticKey
from prledger.metrics.registry import METRICS


class MetricRanges:
    """Gives the range of a ledger entry, which can depend on its metric's parameters."""

    def __init__(self, settings: Settings) -> None:
        self._parameters_by_name = {
            metric.name: metric.parameters for metric in settings.list_compared_metrics()
        }

    def find_range(self, key: StatisticKey) -> tuple[float, float]:
        """Return the lowest and highest possible value of the estimate or difference `key`."""
        measure = (MEASURES[key.measure].metric or key.measure).removeprefix("treat_all_")
        if measure not in METRICS:
            return -math.inf, math.inf
        parameters = dict(self._parameters_by_name.get(key.metric_name or measure, {}))
        if measure == "net_benefit" and key.at is not None:
            parameters["at"] = key.at
        minimum, maximum = METRICS[measure].compute_range(parameters)
        if key.baseline is None:
            return minimum, maximum
        return minimum - maximum, maximum - minimum
