"""Generate risks, and estimate their calibration."""

import numpy as np
from scipy.special import expit

from prledger.metrics.estimates import MetricInput, estimate_metric
from prledger.metrics.ranking import Ranking
from prledger.metrics.registry import CALIBRATION_METRICS
from prledger.metrics.sample import Sample


def generate_risks(row_count=300, seed=0):
    rng = np.random.default_rng(seed)
    risk = expit(rng.normal(-1, 1, row_count)).round(2).clip(0.01, 0.99)
    return rng.random(row_count) < risk, risk, rng.integers(0, 4, row_count)


def estimate_calibration(y, risk, weight=None, clip=None):
    """Return the value of each calibration metric."""
    ranking = Ranking(Sample(y, None, None if weight is None else weight / weight.mean()), risk)
    inputs = MetricInput(ranking, risk, is_risk=True, calibration_clip=clip)
    return {measure: estimate_metric(measure, inputs).value for measure in CALIBRATION_METRICS}
