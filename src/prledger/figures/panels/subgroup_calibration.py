"""Forest plots of calibration by subgroup: the intercept, the slope and O/E."""

from dataclasses import replace

from prledger.config.subgroup_panels import IDEAL_VALUES
from prledger.figures.context import RenderContext
from prledger.figures.panels.forest import (
    build_estimate_traces,
    build_forest_scene,
    describe_models_without_values,
)
from prledger.figures.scene import BASELINE, Mark, Scene
from prledger.figures.traces import Panel, Trace
from prledger.ledger.measures import MEASURES, PlannedMetric
from prledger.ledger.phrases import Phrase

REFERENCE_MARK = Mark("ideal", BASELINE, legend=["Perfect calibration"])


def _build_panel(name: str, measure: str, interpretation: str) -> Panel:
    """Return the panel `name`, which shows `measure` against a line at its ideal value."""
    metric, ideal_value = PlannedMetric(measure, measure), IDEAL_VALUES[measure]

    def build_scene(context: RenderContext) -> Scene:
        label = context.terms.get_measure_label(measure)
        scene = build_forest_scene(context, name, metric, context.complete_risk_models, [label])
        return replace(scene, marks=[REFERENCE_MARK, *scene.marks])

    def build_caption(context: RenderContext) -> Phrase:
        return [
            f"{context.terms.get_measure_label(measure)} by subgroup. {interpretation}",
            *describe_models_without_values(context, context.complete_risk_models),
        ]

    ideal_trace = Trace("line", lambda _, scene, __: ([ideal_value] * 2, scene.y.limits))
    return Panel(
        build_scene,
        {REFERENCE_MARK.trace: ideal_trace, **build_estimate_traces(measure)},
        build_caption,
        alt=f"A forest plot of the {MEASURES[measure].description}, a row per subgroup",
        axes=((measure,), ()),
    )


INTERCEPT_PANEL: Panel = _build_panel(
    "subgroups_intercept",
    "calibration_intercept",
    "To the right of the dashed line at zero, the predicted risks are too low on average.",
)
SLOPE_PANEL: Panel = _build_panel(
    "subgroups_slope",
    "calibration_slope",
    "To the left of the dashed line at one, the predicted risks are too extreme.",
)
OE_PANEL: Panel = _build_panel(
    "subgroups_oe",
    "oe",
    "To the right of the dashed line at one, the predicted risks are too low on average.",
)
