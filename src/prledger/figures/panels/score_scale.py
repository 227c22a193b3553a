"""One x axis for the scores of several models, whose ranges can differ widely."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from prledger.figures.axes import build_linear_axis
from prledger.figures.context import RenderContext
from prledger.figures.scene import OWN_RANGE, Axis
from prledger.ledger.phrases import Phrase
from prledger.metrics.arrays import FloatArray

# The ticks of an axis on which every model has its own scale.
RELATIVE_TICKS: list[tuple[float, Phrase]] = [(0, ["Lowest"]), (1, ["Highest"])]

type ScoreRanges = Mapping[str, tuple[float, float]]


def get_score_range(context: RenderContext, model: str) -> tuple[float, float]:
    """Return the lowest and highest score of `model`."""
    low, high = context.get_series(f"range.{model}")[0].tolist()
    return low, high


def _merge_ranges(ranges: ScoreRanges, models: Sequence[str]) -> tuple[float, float]:
    return min(ranges[model][0] for model in models), max(ranges[model][1] for model in models)


def _find_compatible_models(context: RenderContext, ranges: ScoreRanges, first: str) -> list[str]:
    """Return the models that can share a numeric axis with `first`, or none if it cannot have one.

    Risks always share an axis. Another model joins if it and those before it each cover a quarter
    of the merged range.
    """
    widths = {model: high - low for model, (low, high) in ranges.items()}
    models = context.risk_models if first in context.risk_models else [first]
    reference_width = max(widths[model] for model in models)
    for candidate in [model for model in context.models if model not in models]:
        low, high = _merge_ranges(ranges, [*models, candidate])
        min_width = min(reference_width, widths[candidate])
        if min_width >= (high - low) / 4:
            models, reference_width = [*models, candidate], min_width
    low, high = _merge_ranges(ranges, models)
    has_short_tick_labels = 1e-4 * max(1, abs(low)) < high - low < 1e6
    return models if has_short_tick_labels else []


def build_score_axis(
    context: RenderContext, label: str, ranges: ScoreRanges, integer_models: Collection[str] = ()
) -> Axis:
    """Return an axis in the scores of the largest set of models with compatible ranges.

    Every other model's range is stretched over the axis. If the set has only `integer_models`,
    the ticks are integers.
    """
    candidates = (
        _find_compatible_models(context, ranges, model)
        for model in [*context.risk_models, *context.models]
    )
    models = max(candidates, key=len)
    if not models:
        return Axis(f"{label}, across each model's own range", (-0.02, 1.02), RELATIVE_TICKS)
    stretched_models = [model for model in context.models if model not in models]
    if stretched_models:
        label += OWN_RANGE
    min_step = 1 if set(models) <= set(integer_models) else 0
    axis = build_linear_axis(label, *_merge_ranges(ranges, models), min_step)
    return replace(axis, stretched=stretched_models)


def build_model_label(context: RenderContext, axis: Axis, model: str) -> Phrase:
    """Return the label of `model`, with a dagger if `axis` stretches its range."""
    label = context.get_label(model)
    return [label, " †"] if model in axis.stretched else [label]


def map_to_axis(
    axis: Axis, model: str, fractions: FloatArray, score_range: tuple[float, float]
) -> FloatArray:
    """Convert `fractions` of a model's `score_range` to positions on `axis`."""
    low, high = (0.0, 1.0) if axis.ticks == RELATIVE_TICKS else score_range
    if model in axis.stretched:
        low, high = axis.data_limits
    return low + fractions * (high - low)
