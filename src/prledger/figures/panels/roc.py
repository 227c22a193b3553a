"""The ROC panel."""

from prledger.figures.axes import build_unit_axis
from prledger.figures.binary_rules import convert_rules_to_points, describe_rule_rates
from prledger.figures.context import RenderContext
from prledger.figures.marks import (
    build_band_marks,
    build_curve_marks,
    build_operating_marks,
    describe_curve_marks,
)
from prledger.figures.scene import BASELINE, Mark, Scene
from prledger.figures.traces import (
    DIAGONAL,
    Panel,
    build_band_trace,
    build_operating_traces,
    build_series_trace,
)
from prledger.ledger.phrases import Phrase

MEASURES = ("specificity", "recall")
TRACES = {
    "band": build_band_trace("roc"),
    "chance": DIAGONAL,
    "curve": build_series_trace("line", "roc.{model}", "auroc"),
    "rule": build_series_trace("points", "roc.{model}.rule"),
    **build_operating_traces(*MEASURES, complement_x=True),
}


def build_scene(context: RenderContext) -> Scene:
    """Return each model's curve, band and operating point, over the diagonal."""
    marks = [
        *build_band_marks(context, "roc"),
        Mark("chance", BASELINE),
        *build_curve_marks(context, "{label} ({terms.auroc} = {auroc}, {auroc_ci})"),
        *build_operating_marks(context, MEASURES),
    ]
    marks = convert_rules_to_points(context, "roc", marks)
    x_axis = build_unit_axis("False positive rate")
    y_axis = build_unit_axis("True positive rate (sensitivity)")
    note: Phrase = ["Dashed grey line: no skill.", describe_curve_marks(context, "roc", MEASURES)]
    scene = Scene("roc", context.dataset, context.build_title(), x_axis, y_axis, marks, note)
    return PANEL.adjust_scene(scene, context)


def build_caption(context: RenderContext) -> Phrase:
    """Return the caption, with each model's AUROC."""
    return [
        *context.build_caption_opening("ROC curves"),
        *context.describe_measure(context.terms.build_term("auroc"), "auroc", context.models),
        *describe_rule_rates(context),
        describe_curve_marks(context, "roc", MEASURES),
    ]


PANEL: Panel = Panel(
    build_scene,
    TRACES,
    build_caption,
    alt="Curves of true against false positive rate, and a diagonal",
    axes=(("specificity", "fpr"), ("recall",)),
)
