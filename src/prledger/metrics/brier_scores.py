"""Estimators of the metrics that are functions of the Brier score."""

import math

from prledger.metrics.areas import estimate_auroc
from prledger.metrics.calibration import estimate_brier
from prledger.metrics.estimates import Estimate, MetricInput, estimate_metric


def estimate_scaled_brier(inputs: MetricInput) -> Estimate:
    """Estimate 1 − Brier / (π (1 − π)), where π is the prevalence of the same rows."""
    ranking, sample = inputs.ranking, inputs.sample
    brier, prevalence = inputs.compute_once(estimate_brier), ranking.n_positive / ranking.n
    null_brier = prevalence * ranking.n_negative / ranking.n
    ratio = brier.value / null_brier
    null_influence = (sample.outcome - prevalence) * ((1 - 2 * prevalence) / ranking.n)
    if sample.weight is not None:
        null_influence = null_influence * sample.weight
    return Estimate(1 - ratio, (ratio * null_influence - brier.get_row_influence()) / null_brier)


def estimate_sar(inputs: MetricInput) -> Estimate:
    """Estimate the mean of accuracy, AUROC and 1 − RMSE (Caruana and Niculescu-Mizil, 2004)."""
    accuracy, auroc = estimate_metric("accuracy", inputs), estimate_auroc(inputs)
    brier = inputs.compute_once(estimate_brier)
    rmse = math.sqrt(brier.value)
    value = (accuracy.value + auroc.value + 1 - rmse) / 3
    if accuracy.influence is None or auroc.influence is None:
        return Estimate(value, reason=accuracy.reason or auroc.reason)
    rmse_influence = brier.get_row_influence() / (2 * rmse or 1)
    influence = accuracy.get_row_influence() + auroc.get_row_influence() - rmse_influence
    return Estimate(value, influence / 3)
