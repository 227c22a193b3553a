"""Clip marks to their axes, and declare the axes that cut a mark off."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from prledger.figures.overlap import arrange_markers
from prledger.figures.scene import Axis, Plot, Scene, Stroke, StrokeKind
from prledger.metrics.arrays import FloatArray


def compute_area_under_line(x: ArrayLike, y: ArrayLike) -> float:
    """Return the trapezoidal area under a line. A break (NaN) contributes nothing."""
    heights = np.asarray(y, float)
    return float(np.nansum(np.diff(np.asarray(x, float)) * (heights[1:] + heights[:-1]) / 2))


def is_out_of_range(axis: Axis, values: ArrayLike) -> bool:
    """Return whether any of `values` lies beyond the limits of `axis`."""
    low, high = axis.limits
    positions, tolerance = np.asarray(values, float), 1e-9 * (high - low)
    return bool(((positions < low - tolerance) | (positions > high + tolerance)).any())


def _insert_crossings(vertices: FloatArray, dimension: int, limit: float) -> FloatArray:
    """Add a vertex wherever a segment crosses `limit` along `dimension`."""
    offsets = vertices[:, dimension] - limit
    starts = np.flatnonzero(offsets[:-1] * offsets[1:] < 0)
    fractions = offsets[starts] / (offsets[starts] - offsets[starts + 1])
    crossings = vertices[starts] + fractions[:, None] * (vertices[starts + 1] - vertices[starts])
    crossings[:, dimension] = limit
    return np.insert(vertices, starts + 1, crossings, axis=0)


def _clip_vertices(
    vertices: FloatArray, kind: StrokeKind, dimension: int, limits: tuple[float, float]
) -> FloatArray:
    """Drop markers, flatten a band or break a line where it passes `limits`."""
    if kind != "points":
        for limit in limits:
            vertices = _insert_crossings(vertices, dimension, limit)
    clipped = vertices[:, dimension].clip(*limits)
    if kind == "band":
        vertices[:, dimension] = clipped
    elif kind == "points":
        vertices = vertices[clipped == vertices[:, dimension]]
    else:
        vertices[clipped != vertices[:, dimension]] = np.nan
    return vertices


def clip_stroke(scene: Scene, stroke: Stroke, *, ends_at_frame: bool = False) -> Stroke:
    """Clip `stroke` to each cut-off axis, or to both if `ends_at_frame`, and reduce its area."""
    for dimension, axis in enumerate((scene.x, scene.y)):
        vertices = np.column_stack([stroke.x, stroke.y]).astype(np.float64)
        if not (axis.cut or ends_at_frame) or not is_out_of_range(axis, vertices[:, dimension]):
            continue
        x, y = _clip_vertices(vertices, stroke.kind, dimension, axis.limits).T
        lost_area = compute_area_under_line(stroke.x, stroke.y) - compute_area_under_line(x, y)
        area = None if stroke.area is None else stroke.area - lost_area
        stroke = replace(stroke, x=x, y=y, area=area)
    if np.isnan(np.add(stroke.x, stroke.y)).all():  # it would be saved as an empty path
        return replace(stroke, x=[], y=[])
    return stroke


def adjust_scene(plot: Plot) -> Scene:
    """Return the plot's scene with its cut-off axes declared and its single markers arranged."""
    scene, strokes = plot.scene, plot.strokes
    is_x_cut = any(is_out_of_range(scene.x, stroke.x) for stroke in strokes)
    is_y_cut = any(is_out_of_range(scene.y, stroke.y) for stroke in strokes)
    return replace(
        scene,
        x=scene.x.as_cut_off() if is_x_cut else scene.x,
        y=scene.y.as_cut_off() if is_y_cut else scene.y,
        marks=arrange_markers(plot),
    )
