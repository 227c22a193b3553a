"""No single marker is hidden by a line or by another marker."""

import numpy as np
import pytest

from prledger.figures.axes import build_unit_axis
from prledger.figures.overlap import arrange_markers
from prledger.figures.scene import LineStyle, Mark, Plot, Scene, Stroke


def arrange_points(points):
    """Return the arranged marks of one marker per point, which are followed by a curve."""
    style, axis = LineStyle("#000000"), build_unit_axis("")
    strokes = [
        Stroke(Mark("point", style, f"m{index}"), "points", [x], [y], None)
        for index, (x, y) in enumerate(points)
    ]
    strokes.append(Stroke(Mark("curve", style, "m0"), "line", [0, 1], [0, 1], None))
    scene = Scene("roc", "test", [], axis, axis, [stroke.mark for stroke in strokes], [])
    return arrange_markers(Plot(scene, strokes))


def test_separate_markers_keep_their_size_and_follow_the_curves():
    marks = arrange_points([(0.2, 0.2), (0.25, 0.2)])
    assert [mark.name for mark in marks] == ["curve-m0", "point-m0", "point-m1"]
    assert {mark.pen.size for mark in marks} == {5.5}


@pytest.mark.parametrize("spread", [0, 0.003, 0.01, 0.03])
@pytest.mark.parametrize("count", [2, 3, 7, 14])
def test_each_marker_extends_beyond_every_later_one(count, spread):
    points = np.random.default_rng(count).normal(0.5, spread, (count, 2))
    radii = np.array([mark.pen.size / 2 for mark in arrange_points(points)[1:]])
    for lower, upper in zip(*np.triu_indices(count, 1), strict=True):
        distance = np.hypot(*(points[lower] - points[upper])) * 125  # points, in a small panel
        assert distance + radii[lower] - radii[upper] > 0.55
