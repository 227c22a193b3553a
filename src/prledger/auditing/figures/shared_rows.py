"""Verify panels that share the y tick labels of another panel."""

from collections.abc import Iterator, Sequence

import numpy as np

from prledger.auditing.figures.frames import Frame
from prledger.auditing.results import Failure, Findings
from prledger.figures.panels.forest import list_row_keys
from prledger.figures.panels.summary_traces import has_task_rows
from prledger.figures.render_inputs import RenderInputs
from prledger.figures.scene import Scene
from prledger.figures.shared_axes import get_scale

MAX_ROW_OFFSET = 0.5  # points


def _iter_sharing_indices(scenes: Sequence[Scene]) -> Iterator[tuple[int, int]]:
    """Yield the index of each scene without row labels, and that of the last scene with any."""
    first_index = 0
    for index, scene in enumerate(scenes):
        if scene.shares_rows:
            yield index, first_index
        elif scene.row_height:
            first_index = index


def _has_same_rows(first: Scene, scene: Scene, inputs: RenderInputs) -> bool:
    """Return whether `first` labels the rows in the order in which `scene` draws them."""
    if first.shares_rows:
        return False
    if "summary" in (first.panel, scene.panel):  # `verify_summary` checks the labels of `first`
        is_same = (first.panel, first.y.limits) == (scene.panel, scene.y.limits)
        return is_same and not has_task_rows(first)
    context = inputs.get_context(scene.dataset)
    return list_row_keys(context, first) == list_row_keys(context, scene)


def verify_row_order(file_name: str, scenes: Sequence[Scene], inputs: RenderInputs) -> Findings:
    """Verify that each strip labels its rows in the order in which its other scenes draw."""
    for index, first_index in _iter_sharing_indices(scenes):
        if not _has_same_rows(scenes[first_index], scenes[index], inputs):
            expected = "the rows that the first panel labels"
            yield Failure(file_name, scenes[index].panel, expected, "others")


def verify_shared_scale(file_name: str, scenes: Sequence[Scene]) -> Findings:
    """Verify that a numeric y axis lacks tick labels only if every panel has the same scale."""
    unlabelled = [
        scene
        for scene in scenes
        if not scene.row_height and scene.y.ticks and not any(label for _, label in scene.y.ticks)
    ]
    if unlabelled and (
        unlabelled[0] is scenes[0]
        or any(get_scale(scene.y) != get_scale(scenes[0].y) for scene in scenes)
    ):
        yield Failure(file_name, unlabelled[0].panel, "the y scale of the first panel", "another")


def verify_row_alignment(file_name: str, frames: Sequence[Frame]) -> Findings:
    """Verify that each unlabelled row is drawn at the height of its label."""
    for index, first_index in _iter_sharing_indices([frame.scene for frame in frames]):
        frame, first = frames[index], frames[first_index]
        rows = [position for position, _ in frame.scene.y.ticks or first.scene.y.ticks]
        expected, actual = np.array(first.tick_positions[1]), frame.to_page(rows, rows)[:, 1]
        if expected.shape != actual.shape or (np.abs(expected - actual) > MAX_ROW_OFFSET).any():
            yield Failure(file_name, frame.scene.panel, "rows level with their labels", "otherwise")
