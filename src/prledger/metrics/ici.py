"""The integrated calibration index of Austin and Steyerberg (2019)."""

import math
from dataclasses import dataclass

import numpy as np

from prledger.metrics.areas import explain_missing_interval
from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.calibration import group_input_by_risk
from prledger.metrics.estimates import Estimate, MetricInput
from prledger.metrics.loess import build_loess_operator

MAX_POINT_COUNT = 5000  # more distinct risks are merged, which bounds the cost of the smoother
MAX_UNSMOOTHED_COUNT = 10
TIED_RISKS_REASON = "too many of the risks are tied for a loess curve"


@dataclass(frozen=True, eq=False)
class _RiskBins:
    """Two bins, of negatives and of positives, for each range of risks from `lower_edges`."""

    inputs: MetricInput
    lower_edges: FloatArray
    sizes: FloatArray

    def assign_rows(self) -> IntArray:
        """Return each row's bin index, which is computed once."""
        return self.inputs.compute_once(self._search_edges)

    def _search_edges(self, inputs: MetricInput) -> IntArray:
        ranges = self.lower_edges[1:].searchsorted(inputs.scores, "right")
        bin_indices: IntArray = 2 * ranges + inputs.sample.outcome
        return bin_indices


def estimate_ici(inputs: MetricInput) -> Estimate:
    """Estimate the mean absolute difference between the risks and their loess calibration curve.

    If the risks take too few values for a curve, each value's observed proportion replaces it.
    """
    risks, positives, negatives = inputs.compute_once(group_input_by_risk)
    starts = np.arange(0, len(risks), math.ceil(len(risks) / MAX_POINT_COUNT))
    lower_edges, row_sizes = risks[starts], positives + negatives
    positives, sizes = np.add.reduceat(positives, starts), np.add.reduceat(row_sizes, starts)
    if len(starts) < len(risks):
        risks = np.add.reduceat(risks * row_sizes, starts) / sizes
    operator = build_loess_operator(risks, sizes, len(inputs.scores))
    if operator is None and len(risks) > MAX_UNSMOOTHED_COUNT:
        return Estimate(math.nan, reason=TIED_RISKS_REASON)
    fit = operator.compute_fit(positives / sizes) if operator else positives / sizes
    errors, total_size = fit - risks, inputs.ranking.n
    value = float(np.sum(sizes * np.abs(errors)) / total_size)
    reason = explain_missing_interval(inputs.ranking, min_negatives=2)
    if reason or not inputs.needs_influence:
        return Estimate(value, reason=reason)
    signs = np.sign(errors)
    sensitivities = operator.compute_gradient(sizes * signs) / sizes if operator else signs
    negative_deviations = np.abs(errors) - value - sensitivities * fit
    influence = np.c_[negative_deviations, negative_deviations + sensitivities].ravel() / total_size
    bins = _RiskBins(inputs, lower_edges, np.c_[sizes - positives, positives].ravel())
    if (weight := inputs.sample.weight) is None:
        return Estimate(value, influence, bins=bins)
    return Estimate(value, weight * influence[bins.assign_rows()])
