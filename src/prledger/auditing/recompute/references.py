"""The reference implementation of each metric in the registry.

A metric that has no entry in `REFERENCES` fails the audit.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy import stats
from sklearn import metrics

from prledger.auditing.recompute.confusion import CONFUSION_FUNCTIONS, PROPORTION_CELLS
from prledger.auditing.recompute.curve_points import (
    compute_enrichment,
    compute_precision_at_k,
    compute_recall_at_fpr,
)
from prledger.auditing.recompute.inputs import CELL_LABELS, ReferenceInput
from prledger.auditing.recompute.loess import compute_ici
from prledger.auditing.recompute.values import UNDECIDED, ApproximateValue, ReferenceValue

type Limits = tuple[ReferenceValue, ReferenceValue]


@dataclass(frozen=True)
class Reference:
    """An implementation of a metric that shares no code with its estimator.

    Attributes
    ----------
    compute_value
        Takes a `ReferenceInput` of both classes, and the metric's parameters as keywords.
    compute_limits
        Gives the confidence limits on independent rows, if a library has them.
    needs_risks, needs_threshold
        The value is undefined without a risk for every row, or without a threshold.
    """

    compute_value: Callable[..., ReferenceValue]
    compute_limits: Callable[[ReferenceInput], Limits] | None = None
    _: KW_ONLY
    needs_risks: bool = False
    needs_threshold: bool = False

    def is_defined(self, inputs: ReferenceInput) -> bool:
        """Return whether `inputs` has what the metric needs."""
        if self.needs_threshold and inputs.threshold is None:
            return False
        return inputs.rows.has_both_classes and (not self.needs_risks or inputs.has_risks)


def compute_wilson_limits(successes: int, trials: int, level: float) -> Limits:
    """Return Wilson's limits for a proportion."""
    if not trials:
        return None, None
    test = stats.binomtest(successes, trials, p=0)  # its unused p-value then needs no search
    low, high = test.proportion_ci(level, method="wilson")
    return low, high


def _compute_brier(inputs: ReferenceInput) -> Any:
    return inputs.sklearn_ranking.apply_metric(metrics.brier_score_loss, pos_label=1)


def _compute_scaled_brier(inputs: ReferenceInput) -> Any:
    """Return the scaled Brier score, which is the coefficient of determination of the risks."""
    ranking = inputs.sklearn_ranking
    prevalence = np.average(ranking.outcome, weights=ranking.weights)
    squared_error = np.average((ranking.outcome - ranking.scores) ** 2, weights=ranking.weights)
    return 1 - squared_error / np.average(
        (ranking.outcome - prevalence) ** 2, weights=ranking.weights
    )


def _compute_sar(inputs: ReferenceInput) -> Any:
    accuracy = metrics.accuracy_score(*CELL_LABELS, sample_weight=inputs.cell_weights)
    return (accuracy + inputs.ranking.compute_auroc() + 1 - _compute_brier(inputs) ** 0.5) / 3


def _compute_observed_over_expected(inputs: ReferenceInput) -> Any:
    """Return O/E. Censored rows count in E, unless the weights depend on the class or the task."""
    rows, design = inputs.rows, inputs.rows.table.design
    counts_censored_rows = (
        design.time is not None
        and rows.settings.get_target_prevalence(rows.dataset) is None
        and not rows.is_pooled
    )
    risk_weight = design.weight if counts_censored_rows else rows.weight
    mean_risk = np.average(inputs.scores, weights=risk_weight)
    total_weight = rows.table.row_count if rows.weight is None else rows.weight.sum()
    if not mean_risk * total_weight > 1e-100:
        return None
    return np.average(rows.table.outcome, weights=rows.weight) / mean_risk


def _build_calibration_reference(measure: str) -> Reference:
    """Return the reference of a calibration coefficient, with its Wald limits."""

    def compute_coefficient(inputs: ReferenceInput, quantile: float = 0.0) -> ReferenceValue:
        if (fit := inputs.recalibrations[measure]) is None:
            return UNDECIDED
        tolerance = 1e-6 * (1 + abs(fit.value) + fit.standard_error)
        return ApproximateValue(fit.value + quantile * fit.standard_error, tolerance)

    def compute_limits(inputs: ReferenceInput) -> Limits:
        low, high = stats.norm.interval(inputs.rows.settings.intervals.level)
        return compute_coefficient(inputs, low), compute_coefficient(inputs, high)

    return Reference(compute_coefficient, compute_limits, needs_risks=True)


def _build_confusion_reference(measure: str) -> Reference:
    """Return the reference of a metric of the 2×2 table. A proportion has Wilson limits."""

    def compute_limits(inputs: ReferenceInput) -> Limits:
        hits, misses = (
            sum(inputs.cell_counts[cell] for cell in cells) for cells in PROPORTION_CELLS[measure]
        )
        return compute_wilson_limits(hits, hits + misses, inputs.rows.settings.intervals.level)

    limits_function = compute_limits if measure in PROPORTION_CELLS else None
    return Reference(CONFUSION_FUNCTIONS[measure], limits_function, needs_threshold=True)


def _compute_net_benefit(inputs: ReferenceInput) -> Any:
    """Return the mean gain of treatment: 1 per positive, less the threshold's odds per negative."""
    threshold = inputs.threshold
    if np.min(threshold) < 0 or np.max(threshold) >= 1:
        return None
    gains = np.where(inputs.rows.table.outcome, 1, -threshold / (1 - threshold))
    return np.average(gains * inputs.is_selected, weights=inputs.rows.weight)


def _compute_projected_precision(inputs: ReferenceInput) -> Any:
    """Return the precision after reweighting the classes to the deployment prevalence."""
    operating_point = inputs.rows.settings.operating_point
    if not operating_point or not (prevalence := operating_point.deployment_prevalence):
        return None
    class_weights = inputs.cell_weights.reshape(2, 2).sum(axis=1)
    weights = inputs.cell_weights * np.repeat([1 - prevalence, prevalence] / class_weights, 2)
    return metrics.precision_score(*CELL_LABELS, sample_weight=weights, zero_division=np.nan)


REFERENCES: dict[str, Reference] = {
    "ap": Reference(lambda inputs: inputs.ranking.compute_ap()),
    "auroc": Reference(lambda inputs: inputs.ranking.compute_auroc()),
    "partial_auroc": Reference(
        lambda inputs, max_fpr: inputs.ranking.compute_partial_auroc(max_fpr)
    ),
    "recall_at_fpr": Reference(compute_recall_at_fpr),
    "precision_at_k": Reference(compute_precision_at_k),
    "enrichment": Reference(compute_enrichment),
    "scaled_brier": Reference(_compute_scaled_brier, needs_risks=True),
    "ici": Reference(
        lambda inputs: compute_ici(inputs.sklearn_ranking, len(inputs.scores)), needs_risks=True
    ),
    "sar": Reference(_compute_sar, needs_risks=True, needs_threshold=True),
    "brier": Reference(_compute_brier, needs_risks=True),
    "oe": Reference(_compute_observed_over_expected, needs_risks=True),
    "calibration_intercept": _build_calibration_reference("calibration_intercept"),
    "calibration_slope": _build_calibration_reference("calibration_slope"),
    **{measure: _build_confusion_reference(measure) for measure in CONFUSION_FUNCTIONS},
    "net_benefit": Reference(_compute_net_benefit, needs_risks=True, needs_threshold=True),
    "projected_precision": Reference(_compute_projected_precision, needs_threshold=True),
}
