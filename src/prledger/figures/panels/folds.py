"""The cross-validation panel: a thin precision–recall curve per fold, under the pooled curve."""

from prledger.figures.context import RenderContext
from prledger.figures.marks import build_curve_marks
from prledger.figures.panels import pr
from prledger.figures.scene import BASELINE, LineStyle, Mark, Scene
from prledger.figures.traces import Coordinates, Panel, Trace
from prledger.ledger.phrases import Phrase

LEGEND = "{label} (pooled AP = {ap}; mean of folds = {ap_fold_mean}, SD = {ap_fold_sd})"
NOTE = (
    "Thin lines: single folds. Thick lines: all folds pooled. Dashed grey line: {terms.prevalence}."
)
WITHHELD_NOTE = " Some or all of the folds' curves are withheld."


def _list_fold_series(context: RenderContext, model: str) -> list[str]:
    return [name for name in context.points if name.startswith(f"folds.{model}.")]


def _get_fold_curve(context: RenderContext, _: Scene, mark: Mark) -> Coordinates:
    """Return the curve whose index is `mark.part`. A fold's name might not be a valid SVG id."""
    series_names = _list_fold_series(context, str(mark.model))
    return context.get_series(series_names[int(str(mark.part))])


def _describe_withholding(context: RenderContext) -> str:
    """State what a public release coarsens, and whether it leaves out any model's folds."""
    has_all_folds = all(_list_fold_series(context, model) for model in context.models)
    is_withheld = context.plan.draws_coarse_curves and not has_all_folds
    return context.describe_public_release() + (WITHHELD_NOTE if is_withheld else "")


def build_scene(context: RenderContext) -> Scene:
    """Return the folds' curves and each model's pooled curve, over the prevalence."""
    marks = [Mark("prevalence", BASELINE)]
    for model in context.models:
        style = context.get_line_style(model)
        thin_style = LineStyle(style.color, 0.35, style.dashes)
        fold_count = len(_list_fold_series(context, model))
        marks += [Mark("fold", thin_style, model, part=str(index)) for index in range(fold_count)]
    marks += build_curve_marks(context, LEGEND)
    axes = pr.build_axes(context, marks, PANEL)
    note = context.fill_template(NOTE + _describe_withholding(context))
    scene = Scene("folds", context.dataset, context.build_title(), *axes, marks, note)
    return PANEL.adjust_scene(scene, context)


def build_caption(context: RenderContext) -> Phrase:
    """Return the caption, with the pooled AP and its mean and SD across folds."""
    return [
        *context.build_caption_opening("Precision–recall curves by cross-validation fold"),
        context.describe_repeats(),
        *context.describe_measure("pooled AP", "ap", context.models),
        *context.describe_measure("the mean AP across folds", "ap_fold_mean", context.models),
        *context.describe_measure("the SD across folds", "ap_fold_sd", context.models),
        _describe_withholding(context),
    ]


PANEL: Panel = Panel(
    build_scene,
    pr.TRACES | {"fold": Trace("line", _get_fold_curve)},
    build_caption,
    alt="Thin precision–recall curves per fold, and thick pooled ones",
    axes=pr.PANEL.axes,
)
