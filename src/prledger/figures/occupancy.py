"""Find the parts of a panel that no mark covers. Lengths are in points, from the axes' corner."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from prledger.figures.scene import Scene, Stroke
from prledger.metrics.arrays import FloatArray

SAMPLE_SPACING = 0.7
_MARKER_OFFSETS = np.array([(x, y) for x in np.linspace(-1, 1, 5) for y in np.linspace(-1, 1, 5)])


def sample_stroke(scene: Scene, stroke: Stroke, axes_size: FloatArray) -> FloatArray:
    """Return rows of x and y that cover a line or its markers. A band, being pale, has none."""
    fractions = np.column_stack([scene.x.to_fractions(stroke.x), scene.y.to_fractions(stroke.y)])
    vertices: FloatArray = fractions * axes_size
    if stroke.kind == "band":
        return vertices[:0]
    if stroke.kind == "points":
        points = (vertices[:, None] + _MARKER_OFFSETS * stroke.mark.pen.size / 2).reshape(-1, 2)
    else:
        steps = np.diff(vertices, axis=0)
        counts = np.ceil(np.nan_to_num(np.hypot(*steps.T)) / SAMPLE_SPACING).astype(int)
        segments = np.repeat(np.arange(len(steps)), counts)
        offsets = np.arange(len(segments)) - (np.cumsum(counts) - counts)[segments]
        progress = (offsets / counts[segments])[:, None]
        points = vertices.take(segments, axis=0) + steps.take(segments, axis=0) * progress
        points = np.concatenate([points, vertices[-1:]])
    defined_points: FloatArray = points.compress(~np.isnan(points[:, 0] + points[:, 1]), axis=0)
    return defined_points


@dataclass(frozen=True)
class Occupancy:
    """A summed-area table of the points in each 1 pt square of the axes."""

    sums: NDArray[np.int64]

    @classmethod
    def from_points(cls, points: FloatArray, axes_size: FloatArray) -> Occupancy:
        """Count `points` in axes of the width and height `axes_size`."""
        shape = math.ceil(axes_size[0]) + 1, math.ceil(axes_size[1]) + 1
        x, y = ((points[:, axis].astype(int) + 1).clip(1, shape[axis] - 1) for axis in (0, 1))
        counts = np.bincount(x * shape[1] + y, minlength=shape[0] * shape[1]).reshape(shape)
        return cls(counts.cumsum(axis=1, out=counts).cumsum(axis=0, out=counts))

    def count_points(self, boxes: FloatArray, margin: float) -> NDArray[np.int64]:
        """Return the number of points within `margin` of each left, bottom, right and top."""
        limits = np.array(self.sums.shape) - 1
        left, bottom = np.floor(boxes[:, :2] - margin).astype(int).clip(0, limits).T
        right, top = np.ceil(boxes[:, 2:] + margin).astype(int).clip(0, limits).T
        sums = self.sums
        counts: NDArray[np.int64] = (
            sums[right, top] - sums[left, top] - sums[right, bottom] + sums[left, bottom]
        )
        return counts
