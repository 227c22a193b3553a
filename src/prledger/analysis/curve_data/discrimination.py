"""Precision–recall and ROC curves and their bootstrap bands, averaged over a task's repeats."""

from collections.abc import Mapping, Sequence

import numpy as np

from prledger.analysis.results import GroupAnalysis
from prledger.ledger.curve_data import CurveData
from prledger.metrics.arrays import FloatArray
from prledger.metrics.binary_rules import find_rule_point
from prledger.metrics.curves import PRCurve
from prledger.metrics.ranking import Ranking
from prledger.metrics.simplification import Polyline, downsample_line, simplify_lines

CORNER_OFFSET = 1e-12  # the distance from a ROC corner at which each side of it is evaluated


def _group_rankings_by_model(repeats: Sequence[GroupAnalysis]) -> dict[str, list[Ranking]]:
    """Return each model's ranking in every repeat that it has scores for."""
    rankings = {
        model: [repeat.rankings[model] for repeat in repeats if model in repeat.rankings]
        for model in repeats[0].settings.models
    }
    return {model: model_rankings for model, model_rankings in rankings.items() if model_rankings}


def _build_step_line(recall: FloatArray, precision: FloatArray) -> Polyline:
    """Return a line on which each precision holds from the previous recall, or 0, to its own."""
    return np.r_[0, np.repeat(recall, 2)[:-1]], np.repeat(precision, 2)


def _compute_pr_line(rankings: Sequence[Ranking]) -> Polyline:
    """Return the mean precision at each recall. The area under the line is the mean AP.

    A single ranking keeps a vertex for every threshold, including those that add only negatives.
    """
    if len(rankings) == 1:
        curve = PRCurve.from_ranking(rankings[0])
        return _build_step_line(*downsample_line(curve.recall, curve.precision))
    recalls = [ranking.steps.tp / ranking.n_positive for ranking in rankings]
    precisions = [ranking.steps.tp / (ranking.steps.tp + ranking.steps.fp) for ranking in rankings]
    recall_grid = np.unique(np.concatenate(recalls))
    precisions_on_grid = [
        precision[np.searchsorted(recall, recall_grid)]
        for recall, precision in zip(recalls, precisions, strict=True)
    ]
    return _build_step_line(recall_grid, np.mean(precisions_on_grid, axis=0))


def _compute_rule_series(curve: str, rankings_by_model: Mapping[str, list[Ranking]]) -> CurveData:
    """Return `CURVE.MODEL.rule`, the mean point of each model that is always a yes/no rule."""
    series = {}
    for model, rankings in rankings_by_model.items():
        points = [point for point in map(find_rule_point, rankings) if point is not None]
        if len(points) == len(rankings):
            recall, precision, specificity = np.mean(points, axis=0)[:, None]
            columns = [recall, precision] if curve == "pr" else [1 - specificity, recall]
            series[f"{curve}.{model}.rule"] = columns
    return series


def compute_pr_series(repeats: Sequence[GroupAnalysis]) -> CurveData:
    """Return `pr.MODEL` for each model, and `pr.MODEL.rule` for each yes/no rule."""
    rankings_by_model = _group_rankings_by_model(repeats)
    lines = {
        f"pr.{model}": _compute_pr_line(rankings) for model, rankings in rankings_by_model.items()
    }
    return {**simplify_lines(lines), **_compute_rule_series("pr", rankings_by_model)}


def compute_fold_series(repeats: Sequence[GroupAnalysis]) -> CurveData:
    """Return each fold's precision–recall curve as `folds.MODEL.FOLD`.

    Folds are not averaged. With several repeats, each name ends in the repeat's index.
    """
    series: dict[str, Polyline] = {}
    for index, repeat in enumerate(repeats):
        suffix = f".{index}" if len(repeats) > 1 else ""
        lines = {
            f"folds.{model}.{fold}{suffix}": _compute_pr_line([ranking])
            for fold, rankings in repeat.fold_rankings.items()
            for model, ranking in rankings.items()
        }
        series |= simplify_lines(lines)
    return series


def _compute_roc_corners(ranking: Ranking) -> Polyline:
    """Return the false and true positive rates at the corners of the ROC curve."""
    steps = ranking.steps
    fpr = np.c_[ranking.fp_above_steps, steps.fp].ravel() / ranking.n_negative
    tpr = np.c_[steps.tp - steps.positives, steps.tp].ravel() / ranking.n_positive
    return np.r_[0, fpr, 1], np.r_[0, tpr, 1]


def _compute_roc_line(rankings: Sequence[Ranking]) -> Polyline:
    """Return the mean true positive rate, evaluated on both sides of every corner."""
    curves = [_compute_roc_corners(ranking) for ranking in rankings]
    if len(curves) == 1:
        return curves[0]
    fpr = np.repeat(np.unique(np.concatenate([x for x, _ in curves])), 2)
    offset_fpr = fpr + np.tile([-CORNER_OFFSET, CORNER_OFFSET], len(fpr) // 2)
    return fpr, np.mean([np.interp(offset_fpr, *curve) for curve in curves], axis=0)


def compute_roc_series(repeats: Sequence[GroupAnalysis]) -> CurveData:
    """Return `roc.MODEL` for each model, and `roc.MODEL.rule` for each yes/no rule."""
    rankings_by_model = _group_rankings_by_model(repeats)
    lines = {
        f"roc.{model}": _compute_roc_line(rankings) for model, rankings in rankings_by_model.items()
    }
    return {**simplify_lines(lines), **_compute_rule_series("roc", rankings_by_model)}


def compute_band_series(curve: str, repeats: Sequence[GroupAnalysis]) -> CurveData:
    """Return `CURVE.MODEL.band`: the lower and upper limits on an even grid from 0 to 1.

    `curve` is "pr" or "roc". Each limit is the mean of the repeats' pointwise bootstrap limits,
    as the curve is the mean of their curves.
    """
    level = repeats[0].settings.intervals.level
    series = {}
    for model in _group_rankings_by_model(repeats):
        limits = []
        for repeat in (repeat for repeat in repeats if model in repeat.rankings):
            assert repeat.replicates is not None, "bands need bootstrap replicates"
            limits.append(repeat.replicates.compute_band(model, curve, level))
        series[f"{curve}.{model}.band"] = list(np.mean(limits, axis=0))
    return series
