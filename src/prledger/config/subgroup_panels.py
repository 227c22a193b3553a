"""Select the panels of the forest plot by subgroup."""

from collections.abc import Sequence

from prledger.metrics.registry import PlannedMetric

MAX_DISCRIMINATION_PANELS = 2
HEADLINE_PANEL = "subgroups_headline"
# The names of the panels, by measure.
DISCRIMINATION_PANELS = {"ap": "subgroups", "auroc": "subgroups_auroc"}
CALIBRATION_PANELS = {
    "oe": "subgroups_oe",
    "calibration_intercept": "subgroups_intercept",
    "calibration_slope": "subgroups_slope",
}
# The value of each measure of calibration for a perfectly calibrated model.
IDEAL_VALUES = {"oe": 1.0, "calibration_intercept": 0.0, "calibration_slope": 1.0}
SUBGROUP_PANELS = (*DISCRIMINATION_PANELS.values(), HEADLINE_PANEL, *CALIBRATION_PANELS.values())


def select_discrimination_panels(metrics: Sequence[PlannedMetric]) -> list[str]:
    """Return the panel of the headline, and then those of AP and AUROC if `metrics` has them.

    A headline that has a calibration panel is left to it. The result is never empty.
    """
    measures = [metric.measure for metric in metrics]
    panels = [] if measures[0] in DISCRIMINATION_PANELS | CALIBRATION_PANELS else [HEADLINE_PANEL]
    panels += filter(None, map(DISCRIMINATION_PANELS.get, dict.fromkeys(measures)))
    return panels[:MAX_DISCRIMINATION_PANELS] or [DISCRIMINATION_PANELS["auroc"]]


def select_calibration_panels(metrics: Sequence[PlannedMetric]) -> list[str]:
    """Return the panels of the intercept and the slope. O/E replaces the intercept if preferred.

    It is preferred if `metrics` has it, and has it before the intercept.
    """
    measures = (metric.measure for metric in metrics)
    mean_measure = next(
        (measure for measure in measures if measure in ("oe", "calibration_intercept")),
        "calibration_intercept",
    )
    return [CALIBRATION_PANELS[mean_measure], CALIBRATION_PANELS["calibration_slope"]]
