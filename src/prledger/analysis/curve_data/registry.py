"""The registry of curve data by panel name, and the functions that compute it for a data set."""

from collections.abc import Callable, Sequence

from numpy.typing import ArrayLike

from prledger.analysis.curve_data import calibration, discrimination, net_benefit, scores
from prledger.analysis.results import Analysis, GroupAnalysis
from prledger.ledger.curve_data import CurveData, get_series_name
from prledger.plan import PANEL_RULES, Plan

# A function from the analyses of one task's repeats to a panel's series.
type SeriesFunction = Callable[[Sequence[GroupAnalysis]], CurveData]

# None marks a panel that is drawn from the ledger alone.
SERIES_FUNCTIONS: dict[str, SeriesFunction | None] = {
    "pr": discrimination.compute_pr_series,
    "roc": discrimination.compute_roc_series,
    "calibration": calibration.compute_calibration_series,
    "decision": net_benefit.compute_net_benefit_series,
    "scores": scores.compute_histogram_series,
    "thresholds": scores.compute_threshold_series,
    "subgroups": None,
    "folds": discrimination.compute_fold_series,
    "summary": None,
}


def _group_repeats_by_task(analysis: Analysis) -> dict[str | None, list[GroupAnalysis]]:
    """Return each task's repeats. A task with one class in any repeat has no curves."""
    repeats_by_task: dict[str | None, list[GroupAnalysis]] = {}
    for (task, _), group in analysis.groups.items():
        repeats_by_task.setdefault(task, []).append(group)
    return {
        task: repeats
        for task, repeats in repeats_by_task.items()
        if all(repeat.rankings for repeat in repeats)
    }


def compute_panel_series(panel: str, analysis: Analysis, *, draws_bands: bool) -> CurveData:
    """Return the series of one panel, for each task and averaged over repeats.

    `draws_bands` adds the bootstrap bands, if the panel shows any.
    """
    compute_series = SERIES_FUNCTIONS[panel]
    if compute_series is None:
        return {}
    curve_data: dict[str, Sequence[ArrayLike]] = {}
    for task, repeats in _group_repeats_by_task(analysis).items():
        series = dict(compute_series(repeats))
        if draws_bands and PANEL_RULES[panel].shows_bands:
            series |= discrimination.compute_band_series(panel, repeats)
        curve_data |= {get_series_name(name, task): columns for name, columns in series.items()}
    return curve_data


def compute_curve_data(plan: Plan, analysis: Analysis, dataset: str) -> CurveData:
    """Return every series that the plan's panels draw from `dataset`, at full resolution.

    The result can reveal single rows. Publish only what `prledger.disclosure.release` returns.
    """
    curve_data: dict[str, Sequence[ArrayLike]] = {}
    for panel in plan.list_curve_panels(dataset):
        curve_data |= compute_panel_series(panel, analysis, draws_bands=plan.draws_bands)
    return curve_data
