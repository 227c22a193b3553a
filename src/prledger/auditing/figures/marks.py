"""Verify a panel's shapes: every mark has the right position and style, and there is no other."""

import math
from collections import deque
from collections.abc import Mapping

import numpy as np

from prledger.auditing.figures.frames import Frame
from prledger.auditing.figures.primitives import Shape
from prledger.auditing.figures.text import LabelMatches
from prledger.auditing.results import Failure, Findings
from prledger.figures.clipping import compute_area_under_line, is_out_of_range
from prledger.figures.markers import get_marker_paint, get_outline
from prledger.figures.scene import BAND_OPACITY, Stroke
from prledger.metrics.arrays import FloatArray

POSITION_TOLERANCE = 0.005  # points: a fiftieth of a pixel at 300 dpi
AREA_TOLERANCE = 1e-3
STYLE_TOLERANCE = 1e-3  # of a width or a dash in points, and of an opacity
MIN_CIRCLE_POINTS = 25  # of eight Bézier arcs

type Mismatch = tuple[str, str]  # descriptions of what was expected, and of what was painted


def _describe_style(shape: Shape) -> str:
    dashes = ",".join(f"{dash:.2f}" for dash in shape.dashes) or "solid"
    line = f"a {shape.width:.2f} pt {shape.stroke} line ({dashes})" if shape.stroke else "no line"
    return f"{line}, fill {shape.fill}, opacity {shape.opacity:.2f}"


def _apply_expected_style(shape: Shape, stroke: Stroke) -> Shape:
    """Return `shape` in the colours, width, dashes and opacity that `stroke` should have."""
    style = stroke.mark.pen
    if stroke.kind == "line":
        dashes = tuple(dash * style.width for dash in style.dashes)
        return Shape(shape.points, style.color, None, style.width, dashes, 1)
    if stroke.kind == "points":
        return Shape(shape.points, *get_marker_paint(style.marker, style.color), (), 1)
    return Shape(shape.points, None, style.color, 0, (), BAND_OPACITY)


def _has_expected_marker(shape: Shape, stroke: Stroke) -> bool:
    """Return whether `shape` has the outline and the size of the stroke's marker."""
    style = stroke.mark.pen
    offsets = shape.points - (shape.box[:2] + shape.box[2:]) / 2
    outline = get_outline(style.marker)
    if outline is None:  # a circle's control points lie up to 4% outside it
        radii = np.hypot(*offsets.T) / (style.size / 2)
        return len(radii) >= MIN_CIRCLE_POINTS and bool((np.abs(radii - 1.02) < 0.03).all())
    is_close = np.abs(offsets[:, None] - style.size * outline).max(axis=2) < 0.01
    return bool(is_close.any(axis=0).all() and is_close.any(axis=1).all())


def _find_style_mismatch(shape: Shape, stroke: Stroke) -> Mismatch | None:
    """Compare the style of `shape` with that of `stroke`."""
    expected = _apply_expected_style(shape, stroke)
    is_match = (
        (shape.stroke, shape.fill, len(shape.dashes))
        == (expected.stroke, expected.fill, len(expected.dashes))
        and all(
            math.isclose(expected_value, value, rel_tol=0, abs_tol=STYLE_TOLERANCE)
            for expected_value, value in zip(
                (expected.width, expected.opacity, *expected.dashes),
                (shape.width, shape.opacity, *shape.dashes),
                strict=True,
            )
        )
        and (stroke.kind != "points" or _has_expected_marker(shape, stroke))
    )
    return None if is_match else (_describe_style(expected), _describe_style(shape))


def _normalise_breaks(points: FloatArray) -> FloatArray:
    """Keep one row of NaN per break in a line, and none at its ends, as a saved path does."""
    is_vertex = ~np.isnan(points[:, 0] + points[:, 1])
    if is_vertex.all():
        return points
    follows_vertex = np.concatenate([[False], is_vertex[:-1]])
    precedes_any_vertex = np.cumsum(is_vertex[::-1])[::-1] > 0
    is_retained = is_vertex | (follows_vertex & precedes_any_vertex)
    return np.where(is_vertex[:, None], points, np.nan).compress(is_retained, 0)


def _list_expected_outlines(frame: Frame, stroke: Stroke) -> list[FloatArray]:
    """Return the page coordinates of each shape of `stroke`: a centre, or a path's vertices."""
    points = _normalise_breaks(frame.to_page(stroke.x, stroke.y))
    if stroke.kind == "points":
        return [point[None] for point in points]
    # Ends that differ as data can meet on the page, so only the data shows a closed outline.
    vertices = np.column_stack([np.ravel(stroke.x), np.ravel(stroke.y)])
    if stroke.kind == "band" and len(points) > 1 and (vertices[0] == vertices[-1]).all():
        points = points[:-1]
    return [points] if len(points) > 1 else []


def _find_position_mismatch(
    frame: Frame, stroke: Stroke, expected: FloatArray, shape: Shape
) -> Mismatch | None:
    """Compare `shape` with the `expected` page coordinates, and its area with the stroke's."""
    actual = (shape.box[:2] + shape.box[2:])[None] / 2 if stroke.kind == "points" else shape.points
    if len(actual) != len(expected):
        return f"{len(expected)} vertices", f"{len(actual)} vertices"
    is_break = np.isnan(expected) & np.isnan(actual)
    is_close = is_break | (np.abs(expected - actual) <= POSITION_TOLERANCE)
    if not is_close.all():
        is_misplaced = ~is_close.all(axis=1)
        expected_x, expected_y = frame.to_data(expected[is_misplaced][0])
        x, y = frame.to_data(actual[is_misplaced][0])
        return f"a point at ({expected_x:.5f}, {expected_y:.5f})", f"({x:.5f}, {y:.5f})"
    if stroke.area is not None:
        x, y = frame.to_data(actual).T
        area = compute_area_under_line(x, y)
        if not abs(area - stroke.area) <= AREA_TOLERANCE:
            return f"an area of {stroke.area:.4f} under it", f"{area:.4f}"
    return None


def _is_near_any(position: float, candidates: list[float]) -> bool:
    return any(abs(position - candidate) < POSITION_TOLERANCE for candidate in candidates)


def _is_spine_or_tick(shape: Shape, frame: Frame) -> bool:
    """Return whether `shape` is a side of the axes, or a tick at one of the axis's values."""
    if len(shape.points) != 2 or shape.stroke != "#000000" or shape.width > 1 or shape.dashes:
        return False
    box, axes_box = shape.box.tolist(), frame.box.tolist()
    for parallel, normal in ((0, 1), (1, 0)):
        if box[normal + 2] - box[normal] > POSITION_TOLERANCE:
            continue
        (start, end), axes_ends = box[parallel::2], axes_box[parallel::2]
        if max(abs(start - axes_ends[0]), abs(end - axes_ends[1])) < 2 * POSITION_TOLERANCE:
            return _is_near_any(box[normal], axes_box[normal::2])
        return (
            end - start < 5
            and (_is_near_any(start, axes_ends) or _is_near_any(end, axes_ends))
            and _is_near_any(box[normal], frame.tick_positions[normal])
        )
    return False


def _is_beside_entry(sample: Shape, entry_box: FloatArray) -> bool:
    """Return whether a legend's `sample` lies just to the left of the text in `entry_box`."""
    left, bottom, right, top = sample.box
    max_distance = 12 + 4 * min(entry_box[3] - entry_box[1], 24)
    return bool(
        entry_box[0] - max_distance <= left
        and right <= entry_box[0]
        and entry_box[1] <= (bottom + top) / 2 <= entry_box[3]
        and top - bottom < 12
    )


def _verify_key_samples(
    file_name: str, frame: Frame, boxes: Mapping[int, FloatArray], shapes: deque[Shape]
) -> Findings:
    """Verify the sample before each value of the panel's key, consuming it from `shapes`."""
    strokes = {stroke.mark.name: stroke for stroke in frame.strokes}
    for index, annotation in enumerate(frame.scene.annotations):
        if not annotation.has_sample:
            continue
        name, box = str(annotation.mark), boxes.get(index)
        sample = shapes.popleft() if shapes else None
        if sample is None or (box is not None and not _is_beside_value(sample, box)):
            yield Failure(file_name, name, "its sample beside its own value", "another, or none")
        elif mismatch := _find_style_mismatch(sample, strokes[name]):
            yield Failure(file_name, f"{name} in the key", *mismatch)


def _is_beside_value(sample: Shape, value_box: FloatArray) -> bool:
    """Return whether `sample` is beside a key's value, with no room for another in between."""
    max_gap = 2 * (value_box[3] - value_box[1])
    return _is_beside_entry(sample, value_box) and bool(value_box[0] - sample.box[2] < max_gap)


def _verify_legend_samples(
    file_name: str, frame: Frame, matches: LabelMatches, shapes: deque[Shape]
) -> Findings:
    """Verify the sample of each legend entry, consuming it from `shapes`.

    An entry that a direct label replaces is neither drawn nor missing, and has no sample.
    """
    indices = {*matches.legend_boxes, *(label.mark_index for label in matches.missing_labels)}
    for index, stroke in enumerate(frame.strokes):
        if index not in indices:
            continue
        name, entry_box = stroke.mark.name, matches.legend_boxes.get(index)
        for expected_sample in stroke.list_legend_samples():
            shape = shapes.popleft() if shapes else None
            if shape is None or (entry_box is not None and not _is_beside_entry(shape, entry_box)):
                expected = "its sample beside its own legend entry"
                yield Failure(file_name, name, expected, "another, or none")
            elif mismatch := _find_style_mismatch(shape, expected_sample):
                yield Failure(file_name, f"{name} in the legend", *mismatch)


def verify_marks(file_name: str, frame: Frame, matches: LabelMatches) -> Findings:
    """Verify that `frame` paints its marks in order, then their samples, and nothing else."""
    shapes = deque(
        item
        for item in frame.items
        if isinstance(item, Shape) and not _is_spine_or_tick(item, frame)
    )
    for stroke in frame.strokes:
        name = stroke.mark.name
        if is_out_of_range(frame.scene.x, stroke.x) or is_out_of_range(frame.scene.y, stroke.y):
            expected = "it within the axes, or an axis marked cut off"
            yield Failure(file_name, name, expected, "neither")
        for outline in _list_expected_outlines(frame, stroke):
            if not shapes:
                yield Failure(file_name, name, "it to be drawn", "nothing")
                return
            shape = shapes.popleft()
            position_mismatch = _find_position_mismatch(frame, stroke, outline, shape)
            if mismatch := position_mismatch or _find_style_mismatch(shape, stroke):
                yield Failure(file_name, name, *mismatch)
    yield from _verify_key_samples(file_name, frame, matches.annotation_boxes, shapes)
    yield from _verify_legend_samples(file_name, frame, matches, shapes)
    for shape in shapes:
        description = f"{_describe_style(shape)}, at {np.round(shape.box).tolist()}"
        yield Failure(file_name, None, "no other shape", description)
