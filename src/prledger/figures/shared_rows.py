"""Decide which forest plots of a figure share their row labels, and which have room for values."""

from dataclasses import replace

from prledger.config.figure import Figure
from prledger.figures.scene import Scene
from prledger.figures.shared_axes import choose_grid_font_size
from prledger.figures.value_axis import thin_ticks

# Widths of a figure, in font sizes:
MIN_WIDTH_FOR_VALUES, MIN_WIDTH_FOR_TWO_COLUMNS = 28, 58
MAX_TICK_CHARACTERS = 20
MIN_DEFAULT_FONT_SIZE = 6  # of a single panel, whose font shrinks with its width


def _compute_relative_width(scenes: list[Scene], options: Figure) -> float:
    """Return the width of the figure of `scenes`, in font sizes."""
    if scenes[0].shared:
        return 72 * options.grid_width / choose_grid_font_size(options)
    return 72 * options.width / (options.font_size or MIN_DEFAULT_FONT_SIZE)


def share_row_labels(scenes: list[Scene], options: Figure) -> list[Scene]:
    """Return a figure of forest plots in pairs, of which the second has no row labels."""
    if not all(scene.row_height for scene in scenes):
        return scenes
    is_wide = _compute_relative_width(scenes, options) >= MIN_WIDTH_FOR_TWO_COLUMNS
    paired: list[Scene] = []
    for scene in scenes:
        y_axis = scene.y
        if is_wide and paired and paired[-1].y == y_axis and scene.panel != "summary":
            y_axis = replace(y_axis, ticks=[(position, []) for position, _ in y_axis.ticks])
        paired.append(replace(scene, x=thin_ticks(scene.x, MAX_TICK_CHARACTERS), y=y_axis))
    return paired


def drop_crowded_values(scenes: list[Scene], options: Figure) -> list[Scene]:
    """Return `scenes` without the values beside their rows if those would crowd out the axes.

    They would in a narrow figure, and in the cell of a grid that also has curves.
    """
    is_wide = _compute_relative_width(scenes, options) >= MIN_WIDTH_FOR_VALUES
    if is_wide and all(scene.row_height for scene in scenes):
        return scenes
    return [replace(scene, annotations=[]) if scene.row_height else scene for scene in scenes]
