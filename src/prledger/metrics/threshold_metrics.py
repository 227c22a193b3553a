"""Estimators of the metrics of the 2×2 table that a threshold gives.

A formula of `THRESHOLD_METRICS` gives both the value and the influences: all rows of a cell have
the same influence per unit of weight, which follows from perturbing that cell's total.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from prledger.metrics.arrays import BoolArray, FloatArray, IntArray
from prledger.metrics.confusion import (
    ConfusionTable,
    Formula,
    FormulaTerms,
    MetricParameters,
    get_threshold_metric,
)
from prledger.metrics.estimates import Estimate, MetricInput
from prledger.metrics.formula_metrics import FORMULA_METRICS, NONE_SELECTED
from prledger.metrics.sample import Sample
from prledger.metrics.weighting import divide_or_zero

CELLS = ("tn", "fp", "fn", "tp")
DEFAULT_PARAMETERS = MetricParameters()
RELATIVE_STEP = 1e-4  # of a cell's total, in central differences

TOO_FEW_ROWS_REASON = "too few rows are on one side of it"
THRESHOLD_RANGE_REASON = "the threshold is not below one"


def _build_terms(
    tables: FloatArray, threshold: float = math.nan, parameters: MetricParameters | None = None
) -> FormulaTerms:
    """Return the operands of `tables`, which has a row per table and a column per cell."""
    tn, fp, fn, tp = tables.T
    thresholds = np.full(len(tables), threshold)
    parameters = parameters or DEFAULT_PARAMETERS
    return ConfusionTable(thresholds, tp, fp, tp + fn, tn + fp, parameters).build_terms()


def _evaluate_formula(formula: Formula, terms: FormulaTerms) -> FloatArray:
    """Return one value per table of `terms`, which is not finite where it is undefined."""
    with np.errstate(all="ignore"):
        values: FloatArray = formula(terms)
    return values


@dataclass(frozen=True, eq=False)
class ClassifiedRows:
    """The rows of `sample` by cell of the table. An unweighted estimate uses the cells as bins.

    Attributes
    ----------
    cell_indices
        Each row's index in `CELLS`.
    sizes
        The total weight of each cell.
    threshold
        NaN if each row has its own.
    """

    sample: Sample
    cell_indices: IntArray
    sizes: FloatArray
    threshold: float

    def assign_rows(self) -> IntArray:
        """Return each row's bin."""
        return self.cell_indices

    def select_rows(self, is_included: BoolArray) -> BoolArray:
        """Return the mask of the rows in the cells that `is_included` marks."""
        cell_bits = np.uint8(sum(1 << index for index in range(4) if is_included[index]))
        mask: BoolArray = (cell_bits >> self.cell_indices.view(np.uint8) & 1).view(bool)
        return mask

    def count_rows(self) -> dict[str, int]:
        """Return the unweighted number of uncensored rows in each cell, by its name."""
        counts: Any = self.sizes
        if self.sample.weight is not None:
            counts = np.bincount(self.cell_indices[~self.sample.censored], minlength=4)
        return dict(zip(CELLS, map(int, counts), strict=True))

    def build_terms(
        self, tables: FloatArray, parameters: MetricParameters | None = None
    ) -> FormulaTerms:
        """Return the operands of `tables`, each scaled so that n is the number of rows."""
        scales = len(self.cell_indices) / tables.sum(axis=1, keepdims=True)
        return _build_terms(tables * scales, self.threshold, parameters)

    @cached_property
    def terms(self) -> FormulaTerms:
        """The operands of the observed table, with the default parameters."""
        return self.build_terms(self.sizes[None])

    @cached_property
    def has_two_rows_per_class(self) -> bool:
        """Whether each class has at least two uncensored rows."""
        outcome = self.sample.outcome
        positive_count = np.count_nonzero(outcome)
        negative_count = len(outcome) - positive_count - np.count_nonzero(self.sample.censored)
        return bool(min(positive_count, negative_count) >= 2)


def classify_rows(inputs: MetricInput) -> ClassifiedRows:
    """Apply the threshold. An unscored row is never selected."""
    sample, scores, threshold = inputs.sample, inputs.scores, inputs.threshold
    is_selected = scores >= threshold if inputs.ranking.sign > 0 else scores <= threshold
    cell_indices = sample.outcome.view(np.int8) * 2 + is_selected.view(np.int8)
    if sample.weight is None:  # much faster than bincount
        totals = np.array([np.count_nonzero(cell_indices == index) for index in range(4)], float)
    else:
        totals = np.bincount(cell_indices, sample.weight, 4).astype(np.float64)
    shared_threshold = math.nan if isinstance(threshold, np.ndarray) else threshold
    return ClassifiedRows(sample, cell_indices, totals, shared_threshold)


@cache
def _find_proportion_cells(formula: Formula) -> tuple[BoolArray, BoolArray]:
    """Return the cells of a proportion's numerator, and those of its denominator.

    On a table of one row, a proportion is 1, 0, or undefined if the row is not in its denominator.
    """
    values = _evaluate_formula(formula, _build_terms(np.eye(4)))
    return values == 1, np.isfinite(values)


def _estimate_proportion(inputs: MetricInput, formula: Formula, undefined_reason: str) -> Estimate:
    """Estimate a formula that is a proportion of rows."""
    rows = inputs.compute_once(classify_rows)
    hit_cells, denominator_cells = _find_proportion_cells(formula)
    denominator = float(rows.sizes[denominator_cells].sum())
    if not denominator:
        return Estimate(math.nan, reason=undefined_reason)
    value = float(rows.sizes[hit_cells].sum() / denominator)
    proportion = is_hit, in_denominator = (
        rows.select_rows(hit_cells),
        rows.select_rows(denominator_cells),
    )
    if not inputs.needs_influence:
        return Estimate(value, proportion=proportion)
    fraction: FloatArray = inputs.sample.weights * in_denominator / denominator
    if np.count_nonzero(fraction) < 2:
        return Estimate(value, reason=TOO_FEW_ROWS_REASON, proportion=proportion)
    influence = divide_or_zero(fraction * (is_hit - value), np.sqrt(np.maximum(1 - fraction, 0)))
    return Estimate(value, influence, proportion=proportion)


def _compute_cell_jackknife(
    formula: Formula, rows: ClassifiedRows, parameters: MetricParameters | None
) -> FloatArray:
    """Return the jackknife influence of one row in each cell."""
    row_count, is_occupied = rows.sizes.sum(), rows.sizes > 0
    terms = rows.build_terms(rows.sizes - np.diag(is_occupied), parameters)
    leave_one_out = _evaluate_formula(formula, terms)
    with np.errstate(invalid="ignore"):
        mean = np.sum(leave_one_out * rows.sizes) / row_count
        influence: FloatArray = (mean - leave_one_out) * math.sqrt(1 - 1 / row_count)
    return influence


def _compute_cell_gradient(
    formula: Formula, rows: ClassifiedRows, parameters: MetricParameters | None
) -> FloatArray:
    """Return the influence of a unit of weight in each cell, by central differences."""
    steps = rows.sizes * RELATIVE_STEP
    tables = np.concatenate([rows.sizes + np.diag(steps), rows.sizes - np.diag(steps)])
    values = _evaluate_formula(formula, rows.build_terms(tables, parameters))
    changes = values[:4] - values[4:]
    changes[np.abs(changes) < 1e-15 * np.abs(values[:4])] = 0  # rounding error alone
    return divide_or_zero(changes, 2 * steps)


def _estimate_table_formula(
    inputs: MetricInput,
    formula: Formula,
    undefined_reason: str,
    parameters: MetricParameters | None = None,
    *,
    uses_jackknife: bool = True,
) -> Estimate:
    """Estimate any formula of the table. Weighted rows always use the delta method."""
    rows, weight = inputs.compute_once(classify_rows), inputs.sample.weight
    terms = rows.build_terms(rows.sizes[None], parameters) if parameters else rows.terms
    value = float(_evaluate_formula(formula, terms)[0])
    if not math.isfinite(value):
        return Estimate(math.nan, reason=undefined_reason)
    if not inputs.needs_influence:
        return Estimate(value)
    if not rows.has_two_rows_per_class:
        return Estimate(value, reason=TOO_FEW_ROWS_REASON)
    if uses_jackknife and weight is None:
        influence = _compute_cell_jackknife(formula, rows, parameters)
    else:
        influence = _compute_cell_gradient(formula, rows, parameters)
    if not np.isfinite(influence).all():
        return Estimate(value, reason=TOO_FEW_ROWS_REASON)
    if weight is None:
        return Estimate(value, influence, bins=rows)
    return Estimate(value, influence[rows.cell_indices] * weight)


def estimate_formula_metric(inputs: MetricInput, measure: str, **parameters: float) -> Estimate:
    """Estimate `FORMULA_METRICS[measure]`, whose `parameters` are those of `MetricParameters`.

    A ratio uses the delta method, which gives its textbook interval on the log scale. Its
    jackknife is infinite when a cell has one row.
    """
    declaration, formula = FORMULA_METRICS[measure], get_threshold_metric(measure).formula
    if declaration.scale == "wilson":
        return _estimate_proportion(inputs, formula, declaration.undefined_reason)
    return _estimate_table_formula(
        inputs,
        formula,
        declaration.undefined_reason,
        MetricParameters(**parameters) if parameters else None,
        uses_jackknife=declaration.scale != "log",
    )


def estimate_projected_precision(inputs: MetricInput) -> Estimate:
    """Estimate the precision at the deployment prevalence, by Bayes' rule."""
    prevalence = inputs.deployment_prevalence
    assert prevalence is not None

    def project_precision(terms: FormulaTerms) -> Any:
        projected_tp = prevalence * terms.tp / terms.positives
        projected_fp = (1 - prevalence) * terms.fp / terms.negatives
        return projected_tp / (projected_tp + projected_fp)

    return _estimate_table_formula(inputs, project_precision, NONE_SELECTED)


def estimate_mean_gain(
    sample: Sample, threshold: FloatArray | float, risks: FloatArray | None = None
) -> Estimate:
    """Estimate the net benefit of treating the rows whose risk reaches `threshold`.

    A treated positive gains 1, and a treated negative loses the threshold's odds. Without `risks`
    every row is treated.
    """
    gains = np.where(sample.outcome, 1.0, -threshold / (1 - threshold))
    if risks is not None:
        gains *= risks >= threshold
    weight = 1.0 if sample.weight is None else sample.weight / sample.weight.mean()
    value, row_count = float(np.mean(weight * gains)) + 0.0, len(gains)  # + 0.0 removes a −0.0
    return Estimate(value, weight * (gains - value) / math.sqrt(row_count * (row_count - 1)))


def estimate_net_benefit(inputs: MetricInput, shared_threshold: float | None = None) -> Estimate:
    """Estimate net benefit at `shared_threshold`, or else at the model's operating point."""
    threshold = inputs.threshold if shared_threshold is None else shared_threshold
    if not (np.min(threshold) >= 0 and np.max(threshold) < 1):
        return Estimate(math.nan, reason=THRESHOLD_RANGE_REASON)
    if shared_threshold is not None or isinstance(threshold, np.ndarray):
        return estimate_mean_gain(inputs.sample, threshold, inputs.scores)
    formula = get_threshold_metric("net_benefit").formula
    return _estimate_table_formula(inputs, formula, THRESHOLD_RANGE_REASON)
