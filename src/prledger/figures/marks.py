"""The marks and notes that the precision–recall and ROC panels have in common."""

from prledger.figures.binary_rules import describe_rule_marks, is_at_rule_point, list_rule_models
from prledger.figures.context import RenderContext
from prledger.figures.markers import set_marker_fill
from prledger.figures.scene import LineStyle, Mark

OPERATING_POINT_NOTE = " Filled marker on a curve: operating point."
REFERENCE_NOTE = " Open marker: reference threshold."


def build_point_style(context: RenderContext, model: str, *, is_open: bool = False) -> LineStyle:
    """Return the style of an operating point of `model`. That of a reference `is_open`."""
    style = context.get_line_style(model)
    return LineStyle(style.color, marker=set_marker_fill(style.marker, is_open=is_open))


def build_curve_marks(context: RenderContext, legend_template: str) -> list[Mark]:
    """Return a curve for each model, with `legend_template` filled in as its legend entry."""
    return [
        Mark(
            "curve",
            context.get_line_style(model),
            model,
            context.fill_template(legend_template, model),
        )
        for model in context.models
    ]


def build_band_marks(context: RenderContext, curve: str) -> list[Mark]:
    """Return a band for each model whose "pr" or "roc" curve has one. A point has none."""
    rule_models = list_rule_models(context, curve)
    return [
        Mark("band", context.get_line_style(model), model)
        for model in context.models
        if context.has_series(f"{curve}.{model}.band") and model not in rule_models
    ]


def build_operating_marks(context: RenderContext, measures: tuple[str, str]) -> list[Mark]:
    """Return each operating point, then each reference, at which both `measures` are defined."""
    return [
        Mark(trace, build_point_style(context, model, is_open=trace == "reference"), model)
        for trace in ("point", "reference")
        for model in context.models
        if all(
            context.get_value(measure, model, reference=trace == "reference") is not None
            for measure in measures
        )
        and not is_at_rule_point(context, model, reference=trace == "reference")
    ]


def _describe_bands(context: RenderContext, curve: str) -> str:
    if not build_band_marks(context, curve):
        return ""
    if context.has_imputations:
        return " Shading: mean of the imputations' pointwise bootstrap bands."
    if (context.get_value("n_repeats", task=None) or 1) > 1:
        return " Shading: mean of the repeats' pointwise bootstrap bands."
    return " Shading: pointwise bootstrap band."


def describe_curve_marks(context: RenderContext, curve: str, measures: tuple[str, str]) -> str:
    """Return the sentences that explain the markers, bands and curves of the `curve` panel."""
    traces = {mark.trace for mark in build_operating_marks(context, measures)}
    return "".join(
        [
            OPERATING_POINT_NOTE if "point" in traces else "",
            REFERENCE_NOTE if "reference" in traces else "",
            describe_rule_marks(context, curve),
            _describe_bands(context, curve),
            context.describe_repeats(),
            context.describe_public_release(),
        ]
    )
