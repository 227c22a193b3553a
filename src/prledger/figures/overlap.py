"""Keep single markers visible: draw them above the lines, and nest those that overlap."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prledger.figures.markers import Marker, get_outline
from prledger.figures.scene import Mark, Plot, Stroke

AXIS_LENGTH = 120  # points: that of a small panel, in which markers overlap the most
# The points of a marker that must show beside each later one. The first that fits is used.
VISIBLE_WIDTHS = (1.8, 1.3, 0.9, 0.6)
PREFERRED_MAX_SIZE = 16.0
INNER_SIZE = 4.0
MAX_SIZE = 24.0
MAX_LEGEND_SIZE = 8.0  # a larger sample would not fit its legend entry


def is_single_marker(stroke: Stroke) -> bool:
    """Return whether `stroke` is one marker, such as an operating point."""
    return stroke.kind == "points" and np.size(stroke.x) == 1


def _get_covering_radius(upper: Marker, lower: Marker) -> float:
    """Return how far from its centre `upper` covers `lower`, as a fraction of its own size."""
    outline = get_outline(upper)
    return 0.5 if upper == lower or outline is None else float(np.hypot(*outline.T).max())


def _compute_sizes(
    marks: Sequence[Mark], distances: Sequence[Sequence[float]], visible_width: float
) -> list[float]:
    """Return sizes at which `visible_width` points of each marker show beside each later one."""
    sizes = [mark.pen.size for mark in marks]
    for index in reversed(range(len(marks))):
        covering = [
            other
            for other in range(index + 1, len(marks))
            if distances[index][other] < visible_width
        ]
        if not covering and min(distances[index][:index], default=np.inf) < visible_width:
            sizes[index] = min(sizes[index], INNER_SIZE)
        for other in range(index + 1, len(marks)):
            radius = _get_covering_radius(marks[other].pen.marker, marks[index].pen.marker)
            reach = sizes[other] * radius + visible_width - distances[index][other]
            sizes[index] = max(sizes[index], 2 * reach)
    return sizes


def arrange_markers(plot: Plot) -> list[Mark]:
    """Return the plot's marks with the single markers last, sized so that none hides another.

    Markers with a legend entry come after the others, so that they are the smallest of a nest.
    """
    scene = plot.scene
    if scene.row_height:  # each marker has a row to itself
        return scene.marks
    other_marks = [stroke.mark for stroke in plot.strokes if not is_single_marker(stroke)]
    strokes = sorted(
        filter(is_single_marker, plot.strokes), key=lambda item: bool(item.mark.legend)
    )
    marks = [stroke.mark for stroke in strokes]
    x = scene.x.to_fractions([np.ravel(stroke.x)[0] for stroke in strokes])
    y = scene.y.to_fractions([np.ravel(stroke.y)[0] for stroke in strokes])
    distances = (np.hypot(x[:, None] - x, y[:, None] - y) * AXIS_LENGTH).tolist()
    max_sizes = [MAX_LEGEND_SIZE if mark.legend else MAX_SIZE for mark in marks]
    for visible_width in VISIBLE_WIDTHS:
        sizes = _compute_sizes(marks, distances, visible_width)
        if (sizes <= np.minimum(max_sizes, PREFERRED_MAX_SIZE)).all():
            break
    return other_marks + [
        replace(mark, pen=replace(mark.pen, size=round(min(size, limit), 2)))
        for mark, size, limit in zip(marks, sizes, max_sizes, strict=True)
    ]
