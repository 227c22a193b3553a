"""The mirrored spike histogram of risks under a calibration plot: positives up, negatives down."""

from dataclasses import replace

import numpy as np

from prledger.figures.context import RenderContext
from prledger.figures.scene import GREY, Annotation, Axis, LineStyle, Mark, Scene, build_segments
from prledger.figures.traces import Coordinates, Trace
from prledger.ledger.terminology import capitalize_first
from prledger.metrics.arrays import FloatArray

# Fractions of the range of the risks. The baseline's depth is measured from the range's lower end.
BASELINE_DEPTH = 0.19
MAX_SPIKE_HEIGHT = 0.13
MIN_SPIKE_HEIGHT = 0.004  # so that a bin with a few rows is visible
LABEL_OFFSET = 0.055  # from the tip of a spike to the middle of a label
MAX_LABEL_WIDTH = 0.45
SPIKE_TRACE = "spikes"


def _convert_to_y(x_axis: Axis, heights: FloatArray | float) -> FloatArray:
    """Convert `heights` above the baseline, as fractions of the range of `x_axis`, to y values."""
    low, high = x_axis.data_limits
    return np.asarray(low + (high - low) * (heights - BASELINE_DEPTH), np.float64)


def _get_visible_bins(context: RenderContext, x_axis: Axis, model: str | None) -> FloatArray:
    """Return the histogram's columns for the bins that lie within `x_axis`."""
    columns = np.array(context.get_series(f"calibration.{model}.risks_by_outcome"))
    low, high = x_axis.limits
    return columns[:, (columns[0] >= low) & (columns[1] <= high)]


def _measure_spikes(context: RenderContext, scene: Scene) -> dict[str | None, FloatArray]:
    """Return each model's x positions, and the heights of its positives and its negatives.

    The models stand side by side in each bin. Each class is scaled to its tallest spike.
    """
    models = [mark.model for mark in scene.marks if mark.trace == SPIKE_TRACE]
    bins_by_model = [_get_visible_bins(context, scene.x, model) for model in models]
    max_fractions = np.hstack([np.full((4, 1), 1e-300), *bins_by_model])[2:].max(axis=1)
    spikes = {}
    for index, (model, bins) in enumerate(zip(models, bins_by_model, strict=True)):
        heights = bins[2:] / max_fractions[:, None] * MAX_SPIKE_HEIGHT
        x = bins[0] + (bins[1] - bins[0]) * (index + 1) / (len(models) + 1)
        spikes[model] = np.vstack([x, np.maximum(heights, MIN_SPIKE_HEIGHT * (heights > 0))])
    return spikes


def _compute_spikes(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    """Return one segment per bin, from the negatives' height below to the positives' above."""
    x, positives, negatives = _measure_spikes(context, scene)[mark.model]
    bottoms, tops = _convert_to_y(scene.x, np.array([-negatives, positives]))
    return build_segments(x, bottoms, x, tops)


def _compute_baseline(_context: RenderContext, scene: Scene, _mark: Mark) -> Coordinates:
    return scene.x.data_limits, _convert_to_y(scene.x, np.zeros(2))


def _compute_pooled_outline(context: RenderContext, scene: Scene, mark: Mark) -> Coordinates:
    """Return the outline of both classes' risks together, which figures of release 0.2.0 show."""
    right_edges, fractions = context.get_series(f"calibration.{mark.model}.risks")
    left_edges = np.r_[0, right_edges[:-1]]
    (low, high), bottom = scene.x.data_limits, scene.y.limits[0]
    is_within_axis = (left_edges >= low - 1e-9) & (right_edges <= high + 1e-9)
    x = np.repeat(np.r_[0, right_edges], 2)
    heights = np.r_[0, np.repeat(fractions / fractions.max() * is_within_axis, 2), 0]
    return x.clip(low, high), bottom + (high - low) * (0.02 + 0.13 * heights)


TRACES = {
    SPIKE_TRACE: Trace("line", _compute_spikes),
    "baseline": Trace("line", _compute_baseline),
    "risks": Trace("line", _compute_pooled_outline),
}


def build_histogram_marks(context: RenderContext, models: list[str]) -> list[Mark]:
    """Return the spikes of each of `models`, and then their baseline."""
    width = 1.2 if len(models) == 1 else 0.7
    spikes = [
        Mark(SPIKE_TRACE, LineStyle(context.get_line_style(model).color, width), model)
        for model in models
    ]
    return [*spikes, Mark("baseline", LineStyle(GREY, 0.5))]


def fit_histogram(context: RenderContext, scene: Scene) -> Scene:
    """Return `scene` with its y axis extended downwards for the spikes, and a label per class.

    The labels stand at the right, clear of the spikes there. All tasks get the same axis.
    """
    low, high = scene.x.data_limits
    spikes = np.hstack([np.zeros((3, 0)), *_measure_spikes(context, scene).values()])
    is_under_label = spikes[0] > high - MAX_LABEL_WIDTH * (high - low)
    above, below = spikes[1:, is_under_label].max(axis=1, initial=0)
    label_depth = (MAX_SPIKE_HEIGHT if context.task else below) + 2 * LABEL_OFFSET
    offsets = above + LABEL_OFFSET, -below - LABEL_OFFSET
    depth = max(label_depth + 0.015, MAX_SPIKE_HEIGHT + 0.035)
    bottom, *positions = _convert_to_y(scene.x, np.array([-depth, *offsets])).tolist()
    terms = context.terms.positives, context.terms.negatives
    labels = [
        Annotation([capitalize_first(term)], "point", y=y, x=high - 0.02 * (high - low))
        for term, y in zip(terms, positions, strict=True)
    ]
    y_axis = replace(scene.y, limits=(bottom, scene.y.limits[1]))
    return replace(scene, y=y_axis, annotations=labels if spikes.size else [])
