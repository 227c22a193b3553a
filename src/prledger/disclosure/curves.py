"""The curve data of a public release, which depends only on the totals of a few large bins."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from prledger.analysis.curve_data.proportions import average_proportion_series
from prledger.analysis.results import Analysis, GroupAnalysis
from prledger.disclosure.cuts import Binning, find_safe_cuts, get_row_weights
from prledger.disclosure.tasks import TaskAnalysis, list_releasable_tasks
from prledger.ledger.curve_data import CurveData, get_series_name
from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.binary_rules import find_rule_point
from prledger.metrics.ranking import Ranking

DECIMALS = 3

type SeriesByName = dict[str, list[FloatArray]]


def _assign_bins(ranking: Ranking, cuts: FloatArray) -> IntArray:
    bins: IntArray = np.searchsorted(cuts, ranking.oriented_scores, "right") - 1
    return bins


def _compute_rates(ranking: Ranking, cuts: FloatArray) -> FloatArray:
    """Return the recall, precision and false positive rate at each cut, from the highest down."""
    bins, weight = _assign_bins(ranking, cuts), get_row_weights(ranking)
    tp = np.cumsum(np.bincount(bins, weight * ranking.sample.outcome)[::-1])
    selected = np.cumsum(np.bincount(bins, weight)[::-1])
    fp = selected - tp
    return np.array([tp / tp[-1], tp / selected, fp / fp[-1]])


def _build_pr_line(rates: FloatArray) -> list[FloatArray]:
    recall, precision, _ = rates
    return [np.r_[0, np.repeat(recall, 2)[:-1]], np.repeat(precision, 2)]


def _compute_calibration_points(
    ranking: Ranking, cuts: FloatArray, level: float
) -> list[FloatArray]:
    """Return each bin's mean risk, observed proportion, and lower and upper limits."""
    sample, bins, weight = ranking.sample, _assign_bins(ranking, cuts), get_row_weights(ranking)
    totals = np.bincount(bins, weight)
    intervals = (
        sample.compute_proportion_interval(sample.outcome, level, bins == index)
        for index in range(len(totals))
    )
    limits = np.array([(0.0, 1.0) if ci.reason else (ci.low, ci.high) for ci in intervals])
    return [
        np.bincount(bins, weight * ranking.oriented_scores) / totals,
        np.bincount(bins, weight * sample.outcome) / totals,
        *limits.T,
    ]


def _compute_fold_series(group: GroupAnalysis, model: str, cuts: FloatArray) -> SeriesByName:
    """Return each fold's curve at those pooled `cuts` that are safe in every fold, if any is."""
    folds = group.fold_rankings
    if not folds or any(model not in rankings for rankings in folds.values()):
        return {}
    binning = Binning([rankings[model] for rankings in folds.values()])
    for cut in cuts[1:-1]:
        binning.try_cut([cut] * len(folds))
    if binning.cuts.shape[1] == 2:
        return {}
    return {
        f"folds.{model}.{fold}": _build_pr_line(_compute_rates(rankings[model], binning.cuts[0]))
        for fold, rankings in folds.items()
    }


def _compute_model_series(task: TaskAnalysis, model: str) -> SeriesByName:
    """Return the coarse series of `model`. Several repeats give only their mean at each cut."""
    rankings, cuts, _ = find_safe_cuts(task, model)
    rates = np.mean(list(map(_compute_rates, rankings, cuts, strict=True)), axis=0)
    recall, precision, false_positive_rate = rates
    series = {
        f"pr.{model}": _build_pr_line(rates),
        f"roc.{model}": [np.r_[0, false_positive_rate], np.r_[0, recall]],
    }
    if len(recall) == 2 and all(map(find_rule_point, rankings)):  # its one cut is safe
        series[f"pr.{model}.rule"] = [recall[:1], precision[:1]]
        series[f"roc.{model}.rule"] = [false_positive_rate[:1], recall[:1]]
    group = task.repeats[0]
    if sum(model in repeat.risk_rankings for repeat in task.repeats) == len(rankings):
        level = group.settings.intervals.level
        compute_points = partial(_compute_calibration_points, level=level)
        points = average_proportion_series(
            np.array(list(map(compute_points, rankings, cuts, strict=True))),
            level,
            is_imputed=group.is_imputed,
        )
        series |= {f"calibration.{model}": points[:2], f"calibration.{model}.groups": points}
    if len(task.repeats) > 1:
        return series
    return series | _compute_fold_series(group, model, cuts[0])


def compute_coarse_curve_data(analysis: Analysis, panels: Sequence[str]) -> CurveData:
    """Return the coarse series of `panels`. A panel with no coarse form here gets no series."""
    curve_data: SeriesByName = {}
    for task in list_releasable_tasks(analysis):
        series: SeriesByName = {}
        for model in task.ranked_models:
            series |= _compute_model_series(task, model)
        curve_data |= {
            get_series_name(name, task.name): [column.round(DECIMALS) for column in columns]
            for panel in panels
            for name, columns in series.items()
            if name.startswith(f"{panel}.")
        }
    return curve_data
