"""The marker of each model, and the outlines that the renderer draws and the audit expects."""

import re
from collections.abc import Sequence
from itertools import cycle
from typing import Literal, cast, get_args

import numpy as np

from prledger.metrics.arrays import FloatArray

# A shape by matplotlib's name for it. An open marker is white, with an edge in the mark's colour.
type Marker = Literal[
    "o", "s", "D", "^", "v", "P", "X", "<", ">", "*",
    "o-open", "s-open", "D-open", "^-open", "v-open",
    "P-open", "X-open", "<-open", ">-open", "*-open",
]  # fmt: skip

MARKERS: tuple[Marker, ...] = get_args(Marker.__value__)
OPEN_SUFFIX = "-open"
PALE_EDGE_COLOR = "#555555"  # replaces a pale grey, in which an open marker would be too faint
FILLED_EDGE_WIDTH, OPEN_EDGE_WIDTH = 0.4, 0.7  # points


def _build_outline(vertices: list[complex], extent: float) -> FloatArray:
    """Centre the bounding box of `vertices` on zero, and scale its longer side to `extent`."""
    points = np.c_[np.real(vertices), np.imag(vertices)]
    low, high = points.min(axis=0), points.max(axis=0)
    outline: FloatArray = (points - (low + high) / 2) * extent / (high - low).max()
    return outline


def _rotate(vertices: list[complex], degrees: float) -> list[complex]:
    return [vertex * np.exp(1j * np.radians(degrees)) for vertex in vertices]


_SQUARE = [1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]
_TRIANGLE = [1j, -1 - 1j, 1 - 1j]
_CROSS = [vertex * 1j**turn for turn in range(4) for vertex in (3 - 1j, 3 + 1j, 1 + 1j)]
_STAR = [1j * (0.45 if step % 2 else 1) * np.exp(0.2j * np.pi * step) for step in range(10)]

# The vertices of each shape but the circle, in marker sizes. The extents equalise their weight.
OUTLINES: dict[str, FloatArray] = {
    "s": _build_outline(_SQUARE, 1),
    "D": _build_outline(_rotate(_SQUARE, 45), 2**0.5),
    "^": _build_outline(_TRIANGLE, 1.2),
    "<": _build_outline(_rotate(_TRIANGLE, 90), 1.2),
    "v": _build_outline(_rotate(_TRIANGLE, 180), 1.2),
    ">": _build_outline(_rotate(_TRIANGLE, 270), 1.2),
    "P": _build_outline(_CROSS, 1.3),
    "X": _build_outline(_rotate(_CROSS, 45), 1.2),
    "*": _build_outline(_STAR, 1.45),
}


def assign_markers(models: Sequence[str], rules: Sequence[str]) -> dict[str, Marker]:
    """Return a marker for each of `models`. Up to twenty all differ.

    The yes/no `rules` start at the diamond, since a circle would look like an operating point.
    """
    rule_markers = dict(zip(rules, cycle(MARKERS[MARKERS.index("D") :]), strict=False))
    free_markers = [marker for marker in MARKERS if marker not in rule_markers.values()]
    other_models = [model for model in models if model not in rule_markers]
    return dict(zip(other_models, cycle(free_markers), strict=False)) | rule_markers


def set_marker_fill(marker: Marker, *, is_open: bool) -> Marker:
    """Return the open or the filled marker with the shape of `marker`."""
    return cast("Marker", marker.removesuffix(OPEN_SUFFIX) + (OPEN_SUFFIX if is_open else ""))


def get_outline(marker: Marker) -> FloatArray | None:
    """Return the vertices of `marker` in marker sizes, or None for a circle."""
    return OUTLINES.get(marker.removesuffix(OPEN_SUFFIX))


def _is_pale_grey(color: str) -> bool:
    return re.fullmatch(r"#([a-f][0-9a-f])\1\1", color) is not None


def get_marker_paint(marker: Marker, color: str) -> tuple[str, str, float]:
    """Return the edge colour, the fill colour and the edge width of `marker` in `color`."""
    if marker.endswith(OPEN_SUFFIX):
        return PALE_EDGE_COLOR if _is_pale_grey(color) else color, "#ffffff", OPEN_EDGE_WIDTH
    return "#000000", color, FILLED_EDGE_WIDTH
