"""The metrics of a 2×2 confusion table, one entry each in `THRESHOLD_METRICS`.

Each formula is written once. It runs on float arrays, or on Decimal arrays to resolve near-ties.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

import numpy as np

from prledger.errors import InputError, quote_value, suggest_nearest
from prledger.metrics.arrays import CountArray, FloatArray
from prledger.metrics.parallel import run_on_blocks


@dataclass(frozen=True)
class MetricParameters:
    """The parameters of the metrics "fscore" and "cost". Decision files store the field names."""

    beta: float = 1.0
    cost_fp: float = 1.0
    cost_fn: float = 1.0

    def __post_init__(self) -> None:
        """Validate the ranges of the parameters."""
        if not 0 < self.beta < math.inf:
            raise InputError(f"beta is {self.beta}; it must be a positive number.")
        if not (0 <= self.cost_fp < math.inf and 0 <= self.cost_fn < math.inf):
            raise InputError("cost_fp and cost_fn must be finite and not negative.")


def _as_floats(values: Any) -> Any:
    return np.asarray(values, dtype=np.float64)


def _as_decimals(values: Any) -> Any:
    """Convert each number from its shortest text, so that three costs of 0.1 equal one of 0.3."""
    return np.frompyfunc(lambda value: Decimal(str(value)), 1, 1)(values)


@dataclass(frozen=True, eq=False)
class ConfusionTable:
    """One 2×2 table per threshold. `positives` and `negatives` are the class totals.

    The totals may be arrays, one value per table, only for `build_terms` on all rows. Net benefit
    is defined only if `thresholds_are_risks`.
    """

    thresholds: FloatArray
    true_positives: CountArray
    false_positives: CountArray
    positives: FloatArray | float
    negatives: FloatArray | float
    parameters: MetricParameters = MetricParameters()
    thresholds_are_risks: bool = True

    def build_terms(self, rows: Any = slice(None), *, exact: bool = False) -> FormulaTerms:
        """Return the operands of a formula for `rows`, as floats, or as Decimals if `exact`."""
        return FormulaTerms(self, rows, _as_decimals if exact else _as_floats)

    def evaluate_count(self, formula: Formula) -> CountArray:
        """Evaluate a formula that is a count: in integers, unless the rows have weights."""
        return np.asarray(formula(FormulaTerms(self, slice(None), np.asarray)))

    def evaluate_formula(self, formula: Formula) -> FloatArray:
        """Evaluate `formula` at each threshold. An undefined value is NaN."""
        values: FloatArray = self.evaluate_formulas([formula])[0]
        return values

    def evaluate_formulas(self, formulas: list[Formula]) -> FloatArray:
        """Return one row per formula and one column per threshold. An undefined value is NaN."""
        values = np.empty((len(formulas), len(self.thresholds)))

        def fill_block(rows: slice) -> None:
            terms = self.build_terms(rows)
            with np.errstate(all="ignore"):
                for formula, block in zip(formulas, values[:, rows], strict=True):
                    block[:] = formula(terms)
                    if (is_infinite := np.isinf(block)).any():
                        block[is_infinite] = np.nan

        run_on_blocks(fill_block, values.shape[1])
        return values


class FormulaTerms:
    """The operands of the formulas, in the numeric type that `convert` returns.

    A formula that multiplies counts gets floats or Decimals, so that no product overflows.
    """

    def __init__(self, table: ConfusionTable, rows: Any, convert: Callable[[Any], Any]) -> None:
        self._table, self._rows, self._convert = table, rows, convert
        self.tp, self.fp = convert(table.true_positives[rows]), convert(table.false_positives[rows])
        self.positives, self.negatives = convert(table.positives), convert(table.negatives)
        self.n = self.positives + self.negatives
        self.beta = convert(table.parameters.beta)
        self.cost_fp = convert(table.parameters.cost_fp)
        self.cost_fn = convert(table.parameters.cost_fn)

    @cached_property
    def fn(self) -> Any:
        """The false negatives."""
        return self.positives - self.tp

    @cached_property
    def tn(self) -> Any:
        """The true negatives."""
        return self.negatives - self.fp

    @cached_property
    def selected(self) -> Any:
        """The predicted positives, TP + FP."""
        return self.tp + self.fp

    @cached_property
    def unselected(self) -> Any:
        """The predicted negatives, TN + FN."""
        return self.n - self.selected

    @cached_property
    def determinant(self) -> Any:
        """The determinant of the table, TP·TN − FP·FN."""
        return self.tp * self.negatives - self.fp * self.positives

    @cached_property
    def margin_product(self) -> Any:
        """The product of the table's two row totals and two column totals."""
        return self.selected * self.unselected * (self.positives * self.negatives)

    @cached_property
    def threshold_odds(self) -> Any:
        """The odds t/(1 − t) of each threshold t, or NaN if t is not a risk below 1."""
        thresholds = self._table.thresholds[self._rows]
        is_risk = self._table.thresholds_are_risks & (thresholds >= 0) & (thresholds < 1)
        risk = self._convert(np.where(is_risk, thresholds, np.nan))
        return risk / (1 - risk)


Formula = Callable[[FormulaTerms], Any]


def _compute_log(values: Any) -> Any:
    """Return the natural logarithm of an array of floats or of Decimals."""
    return np.frompyfunc(Decimal.ln, 1, 1)(values) if values.dtype == object else np.log(values)


def compute_fscore(terms: FormulaTerms) -> Any:
    """Return the F-score, which weights recall `terms.beta` times as much as precision."""
    return (1 + terms.beta**2) * terms.tp / (terms.beta**2 * terms.positives + terms.selected)


def _compute_mutual_information(terms: FormulaTerms) -> Any:
    """Return the mutual information of outcome and prediction, in bits."""
    counts_and_margins = [
        (terms.tp, terms.selected * terms.positives),
        (terms.fp, terms.selected * terms.negatives),
        (terms.fn, terms.unselected * terms.positives),
        (terms.tn, terms.unselected * terms.negatives),
    ]
    two = terms.n / terms.n + terms.tp[:1] * 0 + 1  # as an array of the terms' numeric type
    total_nats = sum(
        count * _compute_log(np.where(count > 0, count * terms.n / margin, two))
        for count, margin in counts_and_margins
    )
    return total_nats / (terms.n * _compute_log(two))


def _compute_sedi(terms: FormulaTerms) -> Any:
    """Return the symmetric extremal dependence index."""
    pair_count = terms.positives * terms.negatives
    log_error_rates = _compute_log(terms.fp * terms.fn / pair_count)
    log_correct_rates = _compute_log(terms.tp * terms.tn / pair_count)
    return (log_error_rates - log_correct_rates) / (log_error_rates + log_correct_rates)


@dataclass(frozen=True)
class ThresholdMetric:
    """A metric of the 2×2 table.

    Attributes
    ----------
    text
        The formula, as the documentation prints it.
    best
        Whether the maximum or the minimum is optimal. None if the metric only describes a cutoff.
    depends_on_prevalence
        Whether the value changes with the class balance at fixed sensitivity and specificity.
    formula
        The function that computes the metric.
    is_count
        Whether the value is an integer when the rows have no weights.
    """

    text: str
    best: Literal["max", "min"] | None
    depends_on_prevalence: bool
    formula: Formula
    is_count: bool = False


THRESHOLD_METRICS: dict[str, ThresholdMetric] = {
    "tp": ThresholdMetric("TP", "max", True, lambda terms: terms.tp, is_count=True),
    "fp": ThresholdMetric("FP", "min", True, lambda terms: terms.fp, is_count=True),
    "fn": ThresholdMetric("FN", "min", True, lambda terms: terms.fn, is_count=True),
    "tn": ThresholdMetric("TN", "max", True, lambda terms: terms.tn, is_count=True),
    "error": ThresholdMetric(
        "(FP + FN)/n", "min", True, lambda terms: (terms.fp + terms.fn) / terms.n
    ),
    "accuracy": ThresholdMetric(
        "(TP + TN)/n", "max", True, lambda terms: (terms.tp + terms.tn) / terms.n
    ),
    "specificity": ThresholdMetric("TN/N", "max", False, lambda terms: terms.tn / terms.negatives),
    "sensitivity": ThresholdMetric("TP/P", "max", False, lambda terms: terms.tp / terms.positives),
    "precision": ThresholdMetric(
        "TP/(TP + FP)", "max", True, lambda terms: terms.tp / terms.selected
    ),
    "npv": ThresholdMetric("TN/(TN + FN)", "max", True, lambda terms: terms.tn / terms.unselected),
    "balanced_accuracy": ThresholdMetric(
        "(TP/P + TN/N)/2",
        "max",
        False,
        lambda terms: (terms.tp / terms.positives + terms.tn / terms.negatives) / 2,
    ),
    "fscore": ThresholdMetric("(1 + β²)·TP/(β²·P + TP + FP)", "max", True, compute_fscore),
    "mcc": ThresholdMetric(
        "(TP·TN − FP·FN)/√(P·N·(TP + FP)·(TN + FN))",
        "max",
        True,
        lambda terms: terms.determinant / np.sqrt(terms.margin_product),
    ),
    "kappa": ThresholdMetric(
        "2(TP·TN − FP·FN)/((TP + FP)·N + (TN + FN)·P)",
        "max",
        True,
        lambda terms: (
            2
            * terms.determinant
            / (terms.selected * terms.negatives + terms.unselected * terms.positives)
        ),
    ),
    "informedness": ThresholdMetric(
        "sensitivity + specificity − 1",
        "max",
        False,
        lambda terms: terms.determinant / (terms.positives * terms.negatives),
    ),
    "markedness": ThresholdMetric(
        "precision + npv − 1",
        "max",
        True,
        lambda terms: terms.determinant / (terms.selected * terms.unselected),
    ),
    "fpr": ThresholdMetric("FP/N", "min", False, lambda terms: terms.fp / terms.negatives),
    "fnr": ThresholdMetric("FN/P", "min", False, lambda terms: terms.fn / terms.positives),
    "false_discovery_rate": ThresholdMetric(
        "FP/(TP + FP)", "min", True, lambda terms: terms.fp / terms.selected
    ),
    "false_omission_rate": ThresholdMetric(
        "FN/(TN + FN)", "min", True, lambda terms: terms.fn / terms.unselected
    ),
    "predicted_positive_rate": ThresholdMetric(
        "(TP + FP)/n", None, True, lambda terms: terms.selected / terms.n
    ),
    "predicted_negative_rate": ThresholdMetric(
        "(TN + FN)/n", None, True, lambda terms: terms.unselected / terms.n
    ),
    "lift": ThresholdMetric(
        "precision/(P/n)",
        "max",
        True,
        lambda terms: terms.tp * terms.n / (terms.selected * terms.positives),
    ),
    "odds_ratio": ThresholdMetric(
        "TP·TN/(FP·FN)", "max", False, lambda terms: terms.tp * terms.tn / (terms.fp * terms.fn)
    ),
    "positive_likelihood_ratio": ThresholdMetric(
        "sensitivity/fpr",
        "max",
        False,
        lambda terms: terms.tp * terms.negatives / (terms.fp * terms.positives),
    ),
    "negative_likelihood_ratio": ThresholdMetric(
        "fnr/specificity",
        "min",
        False,
        lambda terms: terms.fn * terms.negatives / (terms.tn * terms.positives),
    ),
    "jaccard": ThresholdMetric(
        "TP/(TP + FP + FN)", "max", True, lambda terms: terms.tp / (terms.positives + terms.fp)
    ),
    "mutual_information": ThresholdMetric(
        "Σ (cell/n)·log₂(cell·n/(row·column))", "max", True, _compute_mutual_information
    ),
    "chi_square": ThresholdMetric(
        "n·mcc²", "max", True, lambda terms: terms.n * terms.determinant**2 / terms.margin_product
    ),
    "sedi": ThresholdMetric(
        "(a − b)/(a + b), a = ln(fpr·fnr), b = ln(sensitivity·specificity)",
        "max",
        False,
        _compute_sedi,
    ),
    "roc_dist": ThresholdMetric(
        "√(fpr² + fnr²)",
        "min",
        False,
        lambda terms: np.sqrt(
            (terms.fp / terms.negatives) ** 2 + (terms.fn / terms.positives) ** 2
        ),
    ),
    "net_benefit": ThresholdMetric(
        "TP/n − FP/n·t/(1 − t), at the cutoff t",
        "max",
        True,
        lambda terms: (terms.tp - terms.fp * terms.threshold_odds) / terms.n,
    ),
    "cost": ThresholdMetric(
        "(cost_fp·FP + cost_fn·FN)/n",
        "min",
        True,
        lambda terms: (terms.cost_fp * terms.fp + terms.cost_fn * terms.fn) / terms.n,
    ),
}
POSITION_COLUMNS = ("score", "rank", "normalized_rank")  # these locate a cutoff in `metric_table`
ALIASES = {"youden": "informedness", "topleft": "roc_dist", "recall": "sensitivity", "f1": "fscore"}


def get_threshold_metric(name: str) -> ThresholdMetric:
    """Return the metric that has this name or alias, or raise InputError."""
    canonical_name = ALIASES.get(name, name)
    if canonical_name not in THRESHOLD_METRICS:
        hint = suggest_nearest(name, [*THRESHOLD_METRICS, *ALIASES])
        raise InputError(f"{quote_value(name)} is not a metric.{hint}")
    return THRESHOLD_METRICS[canonical_name]


def get_optimisable_metric(name: str, parameters: MetricParameters) -> ThresholdMetric:
    """Return the named metric, or raise InputError if it has no optimum under `parameters`."""
    if name in POSITION_COLUMNS or get_threshold_metric(name).best is None:
        raise InputError(f"{quote_value(name)} only describes a cutoff, so it cannot be optimised.")
    if name == "f1" and parameters.beta != 1:
        raise InputError('"f1" has beta = 1. Use "fscore" for another beta.')
    return get_threshold_metric(name)
