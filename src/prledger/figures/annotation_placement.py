"""Position a panel's annotations from the geometry of its marks, without drawing anything.

Lengths are in points, from the lower left corner of the axes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from prledger.figures.annotation_layout import (
    ASCENT,
    COLUMN_GAP,
    DESCENT,
    LINE_PITCH,
    AnnotationLayout,
    MeasuredAnnotation,
)
from prledger.figures.occupancy import Occupancy, sample_stroke
from prledger.figures.scene import Plot
from prledger.metrics.arrays import FloatArray

FRAME_MARGIN = 5.5  # clears the ticks, which point inwards
KEY_CLEARANCE = 2.5
LABEL_GAP = 3.0  # from a label to its own line
LABEL_CLEARANCES = (18, 12, 7)  # from a label to any other mark, in order of preference
MAX_ANCHOR_COUNT = 150  # the points of a line beside which its label is tried
END_FRACTION = 0.1  # of the x axis at each end, where a curve's spikes are not typical of it
# The corners of the axes, as fractions of the free width and height, in order of preference.
CORNERS = np.array([(1, 1), (1, 0), (0, 0), (0, 1)])
# The centre of a label from its anchor, in half sizes: above, below, and then diagonally.
DIRECTIONS = np.array([(0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


@dataclass(frozen=True)
class PlacedAnnotation:
    """An annotation with the left end of its text's baseline."""

    entry: MeasuredAnnotation
    x: float
    y: float


def _place_anchored(
    plot: Plot, layout: AnnotationLayout, axes_size: FloatArray
) -> Iterator[PlacedAnnotation]:
    """Yield the annotations whose position the scene gives."""
    for entry in (*layout.select_entries("row"), *layout.select_entries("point")):
        annotation = entry.annotation
        x = axes_size[0] + COLUMN_GAP * layout.size
        if annotation.placement == "point":
            x = plot.scene.x.to_fractions([annotation.x])[0] * axes_size[0] - entry.width
        middle = plot.scene.y.to_fractions([annotation.y])[0] * axes_size[1]
        yield PlacedAnnotation(entry, x, middle - 0.35 * layout.size)


def _place_key_above(layout: AnnotationLayout, axes_size: FloatArray) -> Iterator[PlacedAnnotation]:
    """Yield the entries of a key above the axes. It starts with them, unless it is wider."""
    gap = COLUMN_GAP * layout.size
    widths = [sum(entry.width + gap for entry in line) - gap for line in layout.key_lines]
    for index, line in enumerate(layout.key_lines):
        x = min(0, axes_size[0] - max(widths))
        lines_below = len(layout.key_lines) - 1 - index
        y = axes_size[1] + 2.5 + (DESCENT + LINE_PITCH * lines_below) * layout.size
        for entry in line:
            yield PlacedAnnotation(entry, x + entry.indent, y)
            x += entry.width + gap


def _place_key_inside(
    layout: AnnotationLayout, obstacles: FloatArray, axes_size: FloatArray
) -> list[PlacedAnnotation]:
    """Return the entries of a key in the first free corner, or none if no corner is free."""
    entries, size = layout.select_entries("key"), layout.size
    if not entries:
        return []
    width = max(entry.width for entry in entries)
    key_size = np.array([width, (1 + LINE_PITCH * (len(entries) - 1)) * size])
    slack = axes_size - key_size - 2 * FRAME_MARGIN
    origins = FRAME_MARGIN + CORNERS * slack
    boxes = np.c_[origins, origins + key_size]
    is_free = Occupancy.from_points(obstacles, axes_size).count_points(boxes, KEY_CLEARANCE) == 0
    if slack.min() < 0 or not is_free.any():
        return []
    _, _, right, top = boxes[is_free][0]
    return [
        PlacedAnnotation(entry, right - entry.text_width, top - (ASCENT + LINE_PITCH * row) * size)
        for row, entry in enumerate(entries)
    ]


def _place_label(
    entry: MeasuredAnnotation,
    size: float,
    line: FloatArray,
    obstacles: FloatArray,
    axes_size: FloatArray,
) -> PlacedAnnotation | None:
    """Return a label beside `line` and much further from `obstacles`, or None if none fits."""
    anchors = line[np.abs(line[:, 0] / axes_size[0] - 0.5) < 0.5 - END_FRACTION]
    anchors = anchors[:: len(anchors) // MAX_ANCHOR_COUNT + 1]
    half_size = np.array([entry.width, size]) / 2
    offsets = DIRECTIONS * (half_size + LABEL_GAP)
    centres = (offsets[:, None] + anchors).reshape(-1, 2)
    boxes = np.hstack([centres - half_size, centres + half_size])
    is_inside = ((boxes[:, :2] >= FRAME_MARGIN) & (boxes[:, 2:] <= axes_size - FRAME_MARGIN)).all(1)
    boxes = boxes[is_inside]
    boxes = boxes[Occupancy.from_points(line, axes_size).count_points(boxes, 1.5) == 0]
    occupancy = Occupancy.from_points(obstacles, axes_size)
    for clearance in LABEL_CLEARANCES:
        free_boxes = boxes[occupancy.count_points(boxes, clearance) == 0]
        if len(free_boxes):
            distances = np.hypot(*(free_boxes[:, :2] + half_size - 0.55 * axes_size).T)
            left, bottom, _, _ = free_boxes[distances.argmin()]
            return PlacedAnnotation(entry, left, bottom + DESCENT * size)
    return None


def _sample_text_boxes(placed: list[PlacedAnnotation], size: float) -> list[FloatArray]:
    """Return, for each of `placed`, points that cover its sample and its text."""
    grids = (
        np.meshgrid(
            item.x + np.arange(-item.entry.indent, item.entry.text_width + 2, 2),
            item.y + np.array([-DESCENT, 0.3, ASCENT]) * size,
        )
        for item in placed
    )
    return [np.column_stack([x.ravel(), y.ravel()]) for x, y in grids]


def _place_label_group(
    plot: Plot,
    entries: list[MeasuredAnnotation],
    size: float,
    samples: list[FloatArray],
    axes_size: FloatArray,
) -> list[PlacedAnnotation]:
    """Return a label for each of `entries`, or none if any of them does not fit.

    `samples` has the points of each stroke of `plot`, followed by those of other text.
    """
    mark_names = [stroke.mark.name for stroke in plot.strokes]
    labels: list[PlacedAnnotation] = []
    for entry in entries:
        index = mark_names.index(str(entry.annotation.mark))
        other_samples = [*samples[:index], *samples[index + 1 :], *_sample_text_boxes(labels, size)]
        obstacles = np.concatenate([np.empty((0, 2)), *other_samples])
        label = _place_label(entry, size, samples[index], obstacles, axes_size)
        if label is None:
            return []
        labels.append(label)
    return labels


def place_annotations(
    plot: Plot, layout: AnnotationLayout, axes_size: FloatArray
) -> list[PlacedAnnotation]:
    """Return the annotations of `plot` that fit axes of the width and height `axes_size`.

    A label of a line, or a key inside the axes, is omitted if it would cover a mark or other text.
    The models' lines are labelled only if all of them can be.
    """
    placed = [*_place_anchored(plot, layout, axes_size), *_place_key_above(layout, axes_size)]
    labels = layout.select_entries("line")
    if not labels and not layout.select_entries("key"):
        return placed
    samples = [sample_stroke(plot.scene, stroke, axes_size) for stroke in plot.strokes]
    inner_texts = [item for item in placed if item.entry.annotation.placement == "point"]
    samples += _sample_text_boxes(inner_texts, layout.size)
    key = _place_key_inside(layout, np.concatenate(samples), axes_size)
    placed += key
    samples += _sample_text_boxes(key, layout.size)
    model_labels = [entry for entry in labels if entry.annotation.model]
    guide_labels = [[entry] for entry in labels if not entry.annotation.model]
    for group in (model_labels, *guide_labels):
        placed_labels = _place_label_group(plot, group, layout.size, samples, axes_size)
        placed += placed_labels
        samples += _sample_text_boxes(placed_labels, layout.size)
    return placed
