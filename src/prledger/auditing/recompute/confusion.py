"""Reference values of the metrics of the 2×2 table.

scikit-learn and SciPy evaluate the four cells as four weighted rows. A metric that they lack is
computed from scikit-learn's rates. A value that is None or NaN is undefined.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from sklearn import metrics

from prledger.auditing.recompute.inputs import CELL_LABELS, ReferenceInput

# The cells in the numerator of each proportion, and the other cells of its denominator.
PROPORTION_CELLS = {
    "precision": (["tp"], ["fp"]),
    "recall": (["tp"], ["fn"]),
    "specificity": (["tn"], ["fp"]),
    "npv": (["tn"], ["fn"]),
    "accuracy": (["tp", "tn"], ["fp", "fn"]),
    "error": (["fp", "fn"], ["tp", "tn"]),
    "fpr": (["fp"], ["tn"]),
    "fnr": (["fn"], ["tp"]),
    "false_discovery_rate": (["fp"], ["tp"]),
    "false_omission_rate": (["fn"], ["tn"]),
    "predicted_positive_rate": (["tp", "fp"], ["tn", "fn"]),
    "predicted_negative_rate": (["tn", "fn"], ["tp", "fp"]),
}


def _apply_metric(function: Callable[..., Any], inputs: ReferenceInput, **options: Any) -> Any:
    return function(*CELL_LABELS, sample_weight=inputs.cell_weights, **options)


def _get_table(inputs: ReferenceInput) -> Any:
    """Return the cells' fractions of the weight, with a row per outcome."""
    return inputs.cell_weights.reshape(2, 2) / inputs.cell_weights.sum()


def _has_both_predictions(inputs: ReferenceInput) -> bool:
    return bool(_get_table(inputs).sum(axis=0).all())


def _divide(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else math.nan


def _compute_error_rates(inputs: ReferenceInput) -> tuple[float, float]:
    """Return the FPR and the FNR. One minus a rate would lose the digits of a small one."""
    tn, fp, fn, tp = inputs.cell_weights.tolist()
    return fp / (fp + tn), fn / (fn + tp)


def _compute_accuracy(inputs: ReferenceInput) -> Any:
    if inputs.rows.is_benchmark:  # a call of scikit-learn per task, repeat and model is too slow
        return np.trace(_get_table(inputs))
    return _apply_metric(metrics.accuracy_score, inputs)


def _compute_likelihood_ratios(inputs: ReferenceInput) -> Any:
    """Return LR+ and LR−. scikit-learn warns about an empty cell, so it gets only full tables."""
    if inputs.cell_weights.all() and not inputs.rows.is_benchmark:
        return inputs.sklearn_likelihood_ratios
    fpr, fnr = _compute_error_rates(inputs)
    return _divide(inputs.rates["recall"], fpr), _divide(fnr, inputs.rates["specificity"])


def _compute_odds_ratio(inputs: ReferenceInput) -> float:
    tn, fp, fn, tp = inputs.cell_weights.tolist()
    return _divide(tp, fn) * _divide(tn, fp)


def _compute_mcc(inputs: ReferenceInput) -> Any:
    if not _has_both_predictions(inputs):
        return None
    if inputs.rows.is_benchmark:
        covariance = np.cov(CELL_LABELS, aweights=inputs.cell_weights, ddof=0)
        return covariance[0, 1] / math.sqrt(covariance[0, 0] * covariance[1, 1])
    return _apply_metric(metrics.matthews_corrcoef, inputs)


def _compute_mutual_information(inputs: ReferenceInput) -> Any:
    table = _get_table(inputs)
    independent_table = np.outer(table.sum(axis=1), table.sum(axis=0))
    return stats.entropy(table.ravel(), independent_table.ravel(), base=2)


def _compute_chi_square(inputs: ReferenceInput) -> Any:
    if not _has_both_predictions(inputs):
        return None
    table = _get_table(inputs) * inputs.rows.table.row_count
    return stats.chi2_contingency(table, correction=False).statistic


def _compute_sedi(inputs: ReferenceInput) -> Any:
    if not inputs.cell_weights.all():
        return None
    fpr, fnr = _compute_error_rates(inputs)
    logs = np.log([fpr, fnr, inputs.rates["recall"], inputs.rates["specificity"]])
    return (logs[0] + logs[1] - logs[2] - logs[3]) / logs.sum()


def _compute_cost(inputs: ReferenceInput, cost_fp: float, cost_fn: float) -> Any:
    return np.average([0, cost_fp, cost_fn, 0], weights=inputs.cell_weights)


CONFUSION_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "precision": lambda inputs: inputs.rates["precision"],
    "recall": lambda inputs: inputs.rates["recall"],
    "specificity": lambda inputs: inputs.rates["specificity"],
    "npv": lambda inputs: inputs.rates["npv"],
    "mcc": _compute_mcc,
    "f1": lambda inputs: inputs.rates["f1"],
    "fscore": lambda inputs, beta: _apply_metric(metrics.fbeta_score, inputs, beta=beta),
    "accuracy": _compute_accuracy,
    "error": lambda inputs: _apply_metric(metrics.zero_one_loss, inputs),
    "balanced_accuracy": lambda inputs: (inputs.rates["recall"] + inputs.rates["specificity"]) / 2,
    "fpr": lambda inputs: _compute_error_rates(inputs)[0],
    "fnr": lambda inputs: _compute_error_rates(inputs)[1],
    "false_discovery_rate": lambda inputs: 1 - inputs.rates["precision"],
    "false_omission_rate": lambda inputs: 1 - inputs.rates["npv"],
    "predicted_positive_rate": lambda inputs: _get_table(inputs)[:, 1].sum(),
    "predicted_negative_rate": lambda inputs: _get_table(inputs)[:, 0].sum(),
    "positive_likelihood_ratio": lambda inputs: _compute_likelihood_ratios(inputs)[0],
    "negative_likelihood_ratio": lambda inputs: _compute_likelihood_ratios(inputs)[1],
    "odds_ratio": _compute_odds_ratio,
    "lift": lambda inputs: inputs.rates["precision"] / _get_table(inputs)[1].sum(),
    "kappa": lambda inputs: _apply_metric(metrics.cohen_kappa_score, inputs),
    "informedness": lambda inputs: _apply_metric(
        metrics.balanced_accuracy_score, inputs, adjusted=True
    ),
    "markedness": lambda inputs: inputs.rates["precision"] + inputs.rates["npv"] - 1,
    "jaccard": lambda inputs: _apply_metric(metrics.jaccard_score, inputs),
    "mutual_information": _compute_mutual_information,
    "chi_square": _compute_chi_square,
    "sedi": _compute_sedi,
    "roc_dist": lambda inputs: math.hypot(*_compute_error_rates(inputs)),
    "cost": _compute_cost,
}
