"""The shapes and text that a saved vector figure paints, in points from its lower left corner.

The SVG and PDF readers accept only the features that prledger's figures use. Any other, such as
clipping, an image or a style sheet, could hide or fake a number, and raises ValueError.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prledger.metrics.arrays import FloatArray

IDENTITY = np.eye(3)


def build_matrix(a: float, b: float, c: float, d: float, e: float, f: float) -> FloatArray:
    """Return the 3×3 affine transform that SVG and PDF write as these six numbers."""
    return np.array([[a, c, e], [b, d, f], [0, 0, 1]], np.float64)


@dataclass(frozen=True, eq=False)
class Shape:
    """A painted path. A row of NaN in `points` separates subpaths.

    `stroke` and `fill` are hex colours, or None if that part is not painted.
    """

    points: FloatArray
    stroke: str | None
    fill: str | None
    width: float
    dashes: tuple[float, ...]
    opacity: float

    @classmethod
    def from_path(
        cls,
        transform: FloatArray,
        points: FloatArray,
        *,
        stroke: str | None,
        fill: str | None,
        width: float,
        dashes: tuple[float, ...],
        opacity: float,
    ) -> Shape:
        """Convert a path to page coordinates by `transform`. Raises ValueError if it is empty."""
        if not len(points):
            raise ValueError("an empty path")
        page_points = points @ transform[:2, :2].T + transform[:2, 2]
        (a, c), (b, d) = transform[:2, :2].tolist()
        scale = max(math.hypot(a, b), math.hypot(c, d))
        if stroke is None:
            width, dashes = 0, ()
        page_dashes = tuple(dash * scale for dash in dashes)
        return cls(page_points, stroke, fill, width * scale, page_dashes, opacity)

    @cached_property
    def box(self) -> FloatArray:
        """The bounding box: left, bottom, right and top."""
        return np.concatenate([np.fmin.reduce(self.points), np.fmax.reduce(self.points)])


@dataclass(frozen=True)
class Text:
    """One line of text. `anchor` is the fraction of its width that lies before (`x`, `y`).

    `width` is None if the file does not record it.
    """

    text: str
    x: float
    y: float
    size: float
    angle: float
    color: str | None
    opacity: float
    anchor: float
    width: float | None

    @classmethod
    def from_transform(
        cls,
        transform: FloatArray,
        text: str,
        size: float,
        color: str | None,
        opacity: float,
        *,
        anchor: float = 0,
        width: float | None = None,
    ) -> Text:
        """Position `text` at the origin of `transform`, which must not mirror or distort it."""
        (a, c, x), (b, d, y) = transform[:2].tolist()
        if not (abs(a - d) < 1e-6 and abs(b + c) < 1e-6):
            raise ValueError(f"mirrored or distorted text, {text!r}")
        scale, angle = math.hypot(a, b), round(math.degrees(math.atan2(b, a)), 3)
        return cls(text, x, y, size * scale, angle, color, opacity, anchor, width and width * scale)


@dataclass(frozen=True)
class Page:
    """A figure's size, and its items in painting order."""

    width: float
    height: float
    items: list[Shape | Text]

    def contains_box(self, box: FloatArray) -> bool:
        """Return whether `box` (left, bottom, right, top) lies on the page."""
        return bool(box.min() >= 0 and box[2] <= self.width and box[3] <= self.height)


def has_overlap(first: FloatArray, second: FloatArray, tolerance: float = 0) -> bool:
    """Return whether two boxes overlap by more than `tolerance` in both directions."""
    return bool(
        min(first[2], second[2]) - max(first[0], second[0]) > tolerance
        and min(first[3], second[3]) - max(first[1], second[1]) > tolerance
    )
