"""Verify the calibration panel's histograms of risks by outcome against the predictions."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from prledger.auditing.recompute.inputs import ReferenceInput
from prledger.auditing.results import Failure
from prledger.ledger.curve_data import CurveData, get_series_name

EDGE_TOLERANCE = 1e-9  # of a bin's width: a risk this far below an edge counts as on it
FRACTION_TOLERANCE = 1e-9


class RiskHistograms:
    """Counts each repeat's risks in the bins that `curve_data` publishes, and compares the mean."""

    def __init__(self, file_name: str, curve_data: CurveData) -> None:
        self._file_name, self._curve_data = file_name, curve_data
        self._fractions_by_series: dict[str, list[Any]] = defaultdict(list)

    def add_repeat(self, task: str | None, inputs: ReferenceInput) -> None:
        """Record the fraction of each class's weight in each bin, if the model has a histogram."""
        name = get_series_name(f"calibration.{inputs.model}.risks_by_outcome", task)
        if name not in self._curve_data:
            return
        left, right, _, _ = np.array(self._curve_data[name], float)
        margin, ranking = EDGE_TOLERANCE * (right - left), inputs.sklearn_ranking
        edges = [left - margin, np.where(right > 1 - margin, np.inf, right - margin)]
        fractions = []
        for label in (1, 0):
            is_in_class = ranking.outcome == label  # whose scores ascend
            totals = np.r_[0, np.cumsum(ranking.weights[is_in_class])]
            starts, stops = np.searchsorted(ranking.scores[is_in_class], edges)
            fractions.append((totals[stops] - totals[starts]) / totals[-1])
        self._fractions_by_series[name].append(fractions)

    def iter_failures(self) -> Iterator[Failure]:
        """Yield the first wrong fraction of each histogram."""
        for name, fractions in self._fractions_by_series.items():
            expected, actual = np.mean(fractions, axis=0), np.array(self._curve_data[name][2:])
            differs = ~np.isclose(expected, actual, 0, FRACTION_TOLERANCE)
            if differs.any():
                values = str(expected[differs][0]), str(actual[differs][0])
                yield Failure(self._file_name, name, *values)
