"""The registry of panels. `prledger.analysis.curve_data` computes the series that they draw."""

from dataclasses import replace

from prledger.figures.panels import (
    calibration,
    folds,
    forest,
    net_benefit,
    pr,
    roc,
    scores,
    subgroup_calibration,
    subgroups,
    summary,
    thresholds,
)
from prledger.figures.traces import Panel

PANELS: dict[str, Panel] = {
    "pr": pr.PANEL,
    "roc": roc.PANEL,
    "calibration": calibration.PANEL,
    "decision": net_benefit.PANEL,
    "scores": scores.PANEL,
    "thresholds": thresholds.PANEL,
    "subgroups": subgroups.AP_PANEL,
    "subgroups_auroc": subgroups.AUROC_PANEL,
    "subgroups_headline": subgroups.HEADLINE_METRIC_PANEL,
    "subgroups_intercept": subgroup_calibration.INTERCEPT_PANEL,
    "subgroups_slope": subgroup_calibration.SLOPE_PANEL,
    "subgroups_oe": subgroup_calibration.OE_PANEL,
    "folds": folds.PANEL,
    "summary": summary.PANEL,
}
# Every panel that a stored scene can name. The audit reads a retired one by its traces and axes.
STORED_PANELS: dict[str, Panel] = PANELS | {
    "tasks": replace(subgroups.AP_PANEL, traces=forest.AP_TRACES | forest.HEADLINE_TRACES),
}
