"""Decision curves: net benefit against the threshold probability."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from prledger.analysis.results import GroupAnalysis
from prledger.ledger.curve_data import CurveData
from prledger.metrics.arrays import FloatArray
from prledger.metrics.confusion import THRESHOLD_METRICS, ConfusionTable, MetricParameters
from prledger.metrics.optimum import build_confusion_table

THRESHOLD_COUNT = 197  # steps of 0.0025 over the default range


def _compute_decision_curves(analysis: GroupAnalysis) -> dict[str, list[FloatArray]]:
    """Return the thresholds and net benefits of one repeat, by series name."""
    thresholds = np.round(np.linspace(*analysis.settings.decision_range, THRESHOLD_COUNT), 10)
    tables = {
        f"decision.{model}": build_confusion_table(ranking, thresholds, MetricParameters())
        for model, ranking in analysis.risk_rankings.items()
    }
    any_ranking = next(iter(analysis.rankings.values()))
    class_totals = any_ranking.n_positive, any_ranking.n_negative
    tp, fp = (np.full(THRESHOLD_COUNT, total) for total in class_totals)
    tables["decision"] = ConfusionTable(thresholds, tp, fp, *class_totals)
    formula = THRESHOLD_METRICS["net_benefit"].formula
    return {name: [thresholds, table.evaluate_formula(formula)] for name, table in tables.items()}


def compute_net_benefit_series(repeats: Sequence[GroupAnalysis]) -> CurveData:
    """Return `decision` for treating all, and `decision.MODEL`, as means over the repeats.

    A model has a curve only if it gave every row of each of its repeats a risk.
    """
    curves_by_repeat = [_compute_decision_curves(repeat) for repeat in repeats]
    repeat_counts = Counter(f"decision.{model}" for repeat in repeats for model in repeat.rankings)
    repeat_counts["decision"] = len(repeats)
    series = {}
    for name, repeat_count in repeat_counts.items():
        curves = [curves[name] for curves in curves_by_repeat if name in curves]
        if len(curves) == repeat_count:
            series[name] = list(np.mean(curves, axis=0))
    return series
