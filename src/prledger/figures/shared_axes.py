"""Choose a grid's columns, and drop the axis text that its panels would repeat or crowd."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prledger.config.figure import Figure
from prledger.figures.scene import Axis, Scene
from prledger.ledger.phrases import to_plain_text

MIN_FULL_SIZE_WIDTH = 5  # inches; a narrower grid has smaller type
# Widths in font sizes: the least for a panel with its own y axis, and for the panel of a task.
MIN_PANEL_WIDTH, MIN_TASK_PANEL_WIDTH = 17, 14
DIGIT_WIDTH, TICK_GAP, Y_AXIS_WIDTH = 0.52, 0.6, 8.5


def choose_grid_font_size(options: Figure) -> float:
    """Return the base font size of a figure of several panels, in points."""
    return options.font_size or (8 if options.grid_width >= MIN_FULL_SIZE_WIDTH else 7)


def _compute_relative_width(options: Figure) -> float:
    """Return the width of a figure of several panels, in font sizes."""
    return 72 * options.grid_width / choose_grid_font_size(options)


def choose_column_count(scenes: Sequence[Scene], options: Figure) -> int:
    """Return the number of columns for `scenes`, which is lower if the figure is narrow."""
    is_by_task = scenes[0].task is not None
    preferred_count = 2 if len(scenes) == 4 else 4 if is_by_task and len(scenes) > 9 else 3
    min_width = MIN_TASK_PANEL_WIDTH if is_by_task else MIN_PANEL_WIDTH
    fitting_count = int(_compute_relative_width(options) / min_width)
    return max(1, min(len(scenes), preferred_count, fitting_count))


def fit_ticks(axis: Axis, length: float) -> Axis:
    """Return `axis`, `length` font sizes long, with its ticks halved until their labels fit.

    A tick at zero, or else at one, is kept.
    """
    ticks = axis.ticks
    label_width = DIGIT_WIDTH * max(len(to_plain_text(label)) for _, label in ticks) + TICK_GAP
    while len(ticks) > 2:
        positions = [position for position, _ in ticks]
        if length * abs(np.diff(axis.to_fractions(positions))).min() >= label_width:
            break
        anchor = next((positions.index(value) for value in (0, 1) if value in positions), 0)
        ticks = ticks[anchor % 2 :: 2] if len(ticks) > 3 else ticks[::2]
    return replace(axis, ticks=ticks)


def thin_x_ticks(scenes: Sequence[Scene], options: Figure) -> list[Scene]:
    """Return the panels of a grid with only as many x ticks as have room for their labels."""
    if any(scene.shares_rows for scene in scenes):
        return list(scenes)
    width, column_count = _compute_relative_width(options), choose_column_count(scenes, options)
    length = width / column_count - Y_AXIS_WIDTH
    if column_count > 1 and not any(label for _, label in scenes[1].y.ticks):
        length = (width - Y_AXIS_WIDTH) / column_count - 2
    row_length = 0.6 * width / column_count - 2
    return [
        replace(scene, x=fit_ticks(scene.x, row_length if scene.row_height else length))
        for scene in scenes
    ]


def get_scale(axis: Axis) -> tuple[object, ...]:
    """Return what two axes must have in common for one to do without its tick labels."""
    return axis.limits, axis.log, [position for position, _ in axis.ticks]


def share_task_axes(scenes: Sequence[Scene], options: Figure) -> list[Scene]:
    """Return the panels of tasks without the axis text that they have in common.

    The last panel keeps a common x label, and the first a common y label. The first column keeps
    the tick labels of a common numeric y axis.
    """
    if len(scenes) < 2:
        return list(scenes)
    first, column_count = scenes[0], choose_column_count(scenes, options)
    has_common_x = all(scene.x.label == first.x.label for scene in scenes)
    has_common_y = all(scene.y.label == first.y.label for scene in scenes)
    has_common_scale = has_common_y and all(
        not scene.row_height and get_scale(scene.y) == get_scale(first.y) for scene in scenes
    )
    shared_scenes = []
    for index, scene in enumerate(scenes):
        x, y = scene.x, scene.y
        if has_common_x and index < len(scenes) - 1:
            x = replace(x, label="")
        if has_common_y and index:
            y = replace(y, label="")
        if has_common_scale and index % column_count:
            y = replace(y, ticks=[(position, []) for position, _ in y.ticks])
        shared_scenes.append(replace(scene, x=x, y=y))
    return thin_x_ticks(shared_scenes, options)
