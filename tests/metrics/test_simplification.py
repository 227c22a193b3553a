"""Line simplification."""

import numpy as np
import pytest

import prledger
from prledger.metrics.simplification import simplify_lines


def test_a_simplified_line_is_short_and_within_a_quarter_of_a_pixel():
    rng = np.random.default_rng(0)
    y = rng.random(400_000) < 0.05
    curve = prledger.pr_curve(y, rng.normal(size=len(y)) + y)
    line = np.column_stack(simplify_lines({"pr": (curve.recall, curve.precision)})["pr"])
    points = np.c_[curve.recall, curve.precision][np.r_[:500, 500 : len(y) : 400]][:, None]
    start, step = line[:-1], np.diff(line, axis=0)
    projection = ((points - start) * step).sum(axis=2) / np.maximum((step**2).sum(axis=1), 1e-300)
    distances = np.linalg.norm(points - start - np.clip(projection, 0, 1)[..., None] * step, axis=2)
    assert len(line) < 5000
    assert distances.min(axis=1).max() * 1600 < 0.25


def run_douglas_peucker(points):
    """Simplify by the textbook's recursive algorithm, with a tolerance of 1e-4."""
    step, interior = points[-1] - points[0], points[1:-1] - points[0]
    projection = np.clip((interior * step).sum(axis=1) / max((step**2).sum(), 1e-300), 0, 1)
    squared_distances = ((interior - projection[:, None] * step) ** 2).sum(axis=1)
    if not len(squared_distances) or squared_distances.max() <= 1e-8:
        return points[[0, -1]]
    split = 1 + squared_distances.argmax()
    return np.r_[run_douglas_peucker(points[: split + 1])[:-1], run_douglas_peucker(points[split:])]


@pytest.mark.parametrize("seed", range(3))
def test_lines_simplified_together_each_match_the_recursive_algorithm(seed):
    rng, lines = np.random.default_rng(seed), {}
    for name, prevalence in (("rare", 0.02), ("common", 0.4)):
        y = rng.random(1200) < prevalence
        curve = prledger.pr_curve(y, rng.normal(size=len(y)) + y)
        lines[name] = np.r_[0, np.repeat(curve.recall, 2)[:-1]], np.repeat(curve.precision, 2)
    lines["vertical"] = (
        np.sort(np.r_[0, 1, rng.integers(0, 9, 2000) / 8]),
        rng.random(2002).round(1),
    )
    for name, line in simplify_lines(lines).items():
        assert np.array_equal(
            np.column_stack(line), run_douglas_peucker(np.column_stack(lines[name]))
        )
