"""Find the cutoff that optimises a metric, so that rounding error cannot break a tie."""

import decimal

import numpy as np

from prledger.errors import InputError, quote_value
from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.confusion import ConfusionTable, MetricParameters, get_optimisable_metric
from prledger.metrics.ranking import Ranking


def build_confusion_table(
    ranking: Ranking, thresholds: FloatArray | None, parameters: MetricParameters
) -> ConfusionTable:
    """Tabulate the counts at `thresholds`, or if it is None at every cutoff from rank 0 to n."""
    if thresholds is None:
        counts = ranking.count_at_distinct_scores(include_rank_zero=True)
    else:
        counts = ranking.count_at_thresholds(thresholds)
    return ConfusionTable(
        counts.thresholds,
        counts.tp,
        counts.fp,
        ranking.n_positive,
        ranking.n_negative,
        parameters,
        thresholds_are_risks=ranking.sign > 0,
    )


def _drop_plateau_interiors(table: ConfusionTable, values: FloatArray, rows: IntArray) -> IntArray:
    """Drop the `rows` inside a run in which `values` and one of the counts are both constant.

    Only the ends of such a run can be the first optimum. Row 1 is always retained, since it is
    the first that selects anything.
    """
    has_same_tp = np.diff(table.true_positives[rows]) == 0
    has_same_fp = np.diff(table.false_positives[rows]) == 0
    is_flat = (has_same_tp | has_same_fp) & (np.diff(values[rows]) == 0) & (np.diff(rows) == 1)
    is_interior = np.r_[False, is_flat] & np.r_[is_flat, False]
    remaining_rows: IntArray = rows[~is_interior | (rows == 1)]
    return remaining_rows


def find_optimal_rows(table: ConfusionTable, metric_name: str) -> IntArray:
    """Return the rows of `table` that optimise the metric, strictest first.

    Values that are nearly tied are compared again in 80-digit arithmetic.
    """
    metric = get_optimisable_metric(metric_name, table.parameters)
    sign = 1 if metric.best == "max" else -1
    values = sign * table.evaluate_formula(metric.formula)
    if np.isnan(values).all():
        raise InputError(
            f"{quote_value(metric_name)} is undefined at every cutoff. Choose another metric."
        )
    maximum = np.nanmax(values)
    candidate_rows: IntArray = np.flatnonzero(values >= maximum - 1e-12 * max(1.0, abs(maximum)))
    if table.true_positives.dtype.kind == "f":  # sums of weights already have rounding error
        return candidate_rows
    candidate_rows = _drop_plateau_interiors(table, values, candidate_rows)
    if len(candidate_rows) > 1:
        with decimal.localcontext(decimal.Context(prec=80, traps=[])):
            exact_values = sign * metric.formula(table.build_terms(candidate_rows, exact=True))
            is_optimal = max(exact_values) - exact_values < decimal.Decimal("1e-60")
        candidate_rows = candidate_rows.compress(is_optimal)
    return candidate_rows


def find_optimal_row(table: ConfusionTable, metric_name: str) -> int:
    """Return the optimal row of `table` whose threshold selects the fewest rows."""
    return int(find_optimal_rows(table, metric_name)[0])
