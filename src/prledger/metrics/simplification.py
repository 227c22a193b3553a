"""Remove the vertices of a line that change it by less than a pixel, to bound a figure's size."""

from collections.abc import Mapping

import numpy as np

from prledger.metrics.arrays import BoolArray, FloatArray, IntArray

Polyline = tuple[FloatArray, FloatArray]
MAX_EXACT_VERTEX_COUNT = 1500  # a line with no more vertices than this is not simplified
TOLERANCE = 1e-4  # as a fraction of the axis length: a sixth of a pixel on a 1,600-pixel axis
DOWNSAMPLING_BIN_COUNT = 20_000


def simplify_lines(lines: Mapping[str, Polyline]) -> dict[str, Polyline]:
    """Return lines that lie within 1.5 × `TOLERANCE` of `lines`.

    Each line's x must be monotonic, and its y must have a range of about 1.
    """
    simplified_lines = dict(lines)
    long_lines = {
        name: downsample_line(x, y)
        for name, (x, y) in lines.items()
        if len(x) > MAX_EXACT_VERTEX_COUNT
    }
    if not long_lines:
        return simplified_lines
    line_stops = np.cumsum([len(x) for x, _ in long_lines.values()])
    scaled_x = np.concatenate([x / (abs(x[-1] - x[0]) or 1.0) for x, _ in long_lines.values()])
    all_y = np.concatenate([y for _, y in long_lines.values()])
    masks = np.split(_run_douglas_peucker(scaled_x, all_y, line_stops), line_stops[:-1])
    for (name, (x, y)), mask in zip(long_lines.items(), masks, strict=True):
        simplified_lines[name] = x[mask], y[mask]
    return simplified_lines


def downsample_line(x: FloatArray, y: FloatArray) -> Polyline:
    """Reduce a long line to the first, lowest, highest and last `y` in each narrow bin of `x`."""
    if len(x) <= 4 * DOWNSAMPLING_BIN_COUNT:
        return x, y
    if x[0] > x[-1]:
        mirrored_x, downsampled_y = downsample_line(-x, y)
        return -mirrored_x, downsampled_y
    bin_edges = np.linspace(x[0], x[-1], DOWNSAMPLING_BIN_COUNT, endpoint=False)
    first_indices = np.unique(np.searchsorted(x, bin_edges))
    last_indices = np.r_[first_indices[1:], len(x)] - 1
    minima, maxima = np.minimum.reduceat(y, first_indices), np.maximum.reduceat(y, first_indices)
    first_x, last_x = x[first_indices], x[last_indices]
    return (
        np.c_[first_x, first_x, last_x, last_x].ravel(),
        np.c_[y[first_indices], minima, maxima, y[last_indices]].ravel(),
    )


def _find_candidate_vertices(x: FloatArray, y: FloatArray, is_endpoint: BoolArray) -> IntArray:
    """Return the indices of the interior vertices that can be farthest from a segment.

    No vertex inside a monotonic vertical run is farther than both ends of the run. Of
    consecutive duplicates, the first is always chosen.
    """
    distinct = np.flatnonzero(np.r_[True, (np.diff(x) != 0) | (np.diff(y) != 0)] | is_endpoint)
    has_width, heights = np.diff(x[distinct]) != 0, np.diff(y[distinct])
    is_corner = has_width[:-1] | has_width[1:] | (heights[:-1] * heights[1:] <= 0)
    corners = distinct[1:-1][is_corner]
    candidates: IntArray = corners[~is_endpoint[corners]]
    return candidates


def _compute_squared_distances(
    x: FloatArray, y: FloatArray, points: IntArray, starts: IntArray, ends: IntArray
) -> FloatArray:
    """Return the squared distance of each of `points` from its segment. All three index x and y."""
    segment_x, segment_y = x[ends] - x[starts], y[ends] - y[starts]
    point_x, point_y = x[points] - x[starts], y[points] - y[starts]
    squared_lengths = np.maximum(segment_x * segment_x + segment_y * segment_y, 1e-300)
    projection = np.clip((point_x * segment_x + point_y * segment_y) / squared_lengths, 0, 1)
    offset_x, offset_y = point_x - projection * segment_x, point_y - projection * segment_y
    squared_distances: FloatArray = offset_x**2 + offset_y**2
    return squared_distances


def _run_douglas_peucker(x: FloatArray, y: FloatArray, line_stops: IntArray) -> BoolArray:
    """Return the mask of the vertices that Douglas–Peucker retains in concatenated lines.

    Each iteration splits the segments of all lines at once, each at its farthest vertex.
    """
    is_retained = np.zeros(len(x), dtype=bool)
    is_retained[np.r_[0, line_stops[:-1], line_stops - 1]] = True
    candidates = _find_candidate_vertices(x, y, is_retained)
    while len(candidates):
        vertices = np.flatnonzero(is_retained)
        segments = np.searchsorted(vertices, candidates)
        distances = _compute_squared_distances(
            x, y, candidates, vertices[segments - 1], vertices[segments]
        )
        segment_starts = np.flatnonzero(np.diff(segments, prepend=0))
        segment_sizes = np.diff(segment_starts, append=len(candidates))
        max_distances = np.repeat(np.maximum.reduceat(distances, segment_starts), segment_sizes)
        needs_split = max_distances > TOLERANCE**2
        farthest = np.flatnonzero(needs_split & (distances == max_distances))
        is_first_in_segment = np.diff(segments[farthest], prepend=0) > 0
        is_retained[candidates[farthest[is_first_in_segment]]] = True
        candidates = candidates[needs_split & ~is_retained[candidates]]
    return is_retained
