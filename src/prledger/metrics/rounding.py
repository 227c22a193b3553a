"""Round scores and statistics to the values that their printed forms have."""

import numpy as np

from prledger.metrics.arrays import BoolArray, FloatArray
from prledger.metrics.curves import compute_ap, compute_auroc
from prledger.metrics.logistic import compute_expit
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample

MIN_DECIMALS, MAX_DECIMALS = 4, 15
SIGNIFICANT_DIGITS = 11


def round_to_significant_digits(value: float) -> float:
    """Drop the digits in which processors' `exp`, `log` and matrix products may differ."""
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}") + 0.0


def round_scores(scores: FloatArray, decimals: int | None) -> FloatArray:
    """Round `scores` as Python's `format` and R's `sprintf` do. None leaves them unchanged.

    `np.round` disagrees with those near a half, so such scores are rounded individually.
    """
    if decimals is None:
        return scores
    with np.errstate(over="ignore", invalid="ignore"):
        scaled_scores = scores * 10.0**decimals
        integers = np.rint(scaled_scores)
        is_ambiguous = ~(0.5 - np.abs(scaled_scores - integers) > 1e-15 * np.abs(scaled_scores))
    rounded_scores = integers / 10.0**decimals
    rounded_scores[is_ambiguous] = [
        round(score, decimals) for score in scores[is_ambiguous].tolist()
    ]
    return rounded_scores + 0.0


def choose_decimals(outcome: BoolArray, logit: FloatArray) -> int:
    """Return the fewest decimals, from `MIN_DECIMALS`, that preserve a model's training risks.

    New rows can be more extreme than the training rows. So the risk that must not round to 0 or 1
    is extrapolated: it exceeds the largest absolute `logit` by as much as that exceeds the tenth
    largest.
    """
    tail_size = min(10, len(logit))
    extreme_logits = np.partition(np.abs(logit), -tail_size)[-tail_size:]
    smallest_risk = compute_expit(extreme_logits.min() - 2 * extreme_logits.max())
    risk, logit_sd = compute_expit(logit), max(float(logit.std()), 1e-6)
    reference = Ranking(Sample(outcome), round_scores(risk, MAX_DECIMALS))
    for decimals in range(MIN_DECIMALS, MAX_DECIMALS):
        if smallest_risk <= 0.5 * 10.0**-decimals:
            continue
        rounded_risk = round_scores(risk, decimals)
        # Calibration is fitted on the log odds, so the error is measured on that scale.
        logit_errors = np.log(rounded_risk / (1 - rounded_risk)) - logit
        if np.sqrt(np.mean(logit_errors**2)) > 0.02 * logit_sd:
            continue
        ranking = Ranking(Sample(outcome), rounded_risk)
        relative_ap_error = abs(compute_ap(ranking) / compute_ap(reference) - 1)
        auroc_error = abs(compute_auroc(ranking) - compute_auroc(reference))
        if relative_ap_error <= 0.005 and auroc_error <= 0.0005:
            return decimals
    return MAX_DECIMALS
