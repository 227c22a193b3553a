"""Lay out panels of rows in horizontal strips. The first panel of a strip labels the rows of all.

Lengths are in points.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from prledger.figures.panel_layout import PanelLayout, measure_widest_x_tick
from prledger.figures.scene import Scene
from prledger.figures.text_layout import MARGIN, FontSpec

MAX_LABEL_FRACTION = 0.27  # of the figure's width
MIN_AXES_HEIGHT = 24
PANEL_GAP = 2  # on each side of a panel, besides half a tick label


@dataclass(frozen=True)
class Slot:
    """A panel's row in a figure, and its left edge and width within that row.

    `drop` is the distance from the top of the row to the top of the panel.
    """

    row: int
    left: float
    width: float
    drop: float = 0


def _split_strips(scenes: Sequence[Scene]) -> list[list[Scene]]:
    strips: list[list[Scene]] = []
    for scene in scenes:
        if not (strips and scene.shares_rows):
            strips.append([])
        strips[-1].append(scene)
    return strips


def _lay_out_panel(
    scene: Scene, font: FontSpec, width: float, label_width: float, *, has_letter: bool
) -> PanelLayout:
    """Lay out `scene` in a panel of `width`, plus up to `label_width` for its row labels."""
    y_axis = scene.y if scene.y.ticks else replace(scene.y, ticks=[(0, [])])
    panel = PanelLayout.from_scene(
        replace(scene, y=y_axis),
        font,
        width,
        0,
        has_letter=has_letter,
        label_width=label_width,
        tick_size=font.scale_size(0.85, 5.5),
    )
    return replace(panel, y_ticks=panel.y_ticks[: len(scene.y.ticks)])


def _align_strip(panels: Sequence[PanelLayout]) -> list[PanelLayout]:
    """Return `panels` with equal heights of their axes, and equal margins below those."""
    below = max(panel.below for panel in panels)
    axes_height = max(MIN_AXES_HEIGHT, *(panel.axes_height for panel in panels))
    return [
        replace(
            panel, below=below, axes_height=axes_height, height=panel.above + axes_height + below
        )
        for panel in panels
    ]


def arrange_strips(
    scenes: Sequence[Scene], font: FontSpec, width: float, *, has_letters: bool
) -> tuple[list[PanelLayout], list[Slot]]:
    """Lay out `scenes` within `width`, in equal columns. A lone first panel spans them all."""
    strips, max_label_width = _split_strips(scenes), MAX_LABEL_FRACTION * width
    tick_size = font.scale_size(0.85, 5.5)
    inset = PANEL_GAP + max(measure_widest_x_tick(scene, font) for scene in scenes) * tick_size / 2
    # The strips of tasks repeat one set of labels.
    labelled_scenes = {str(strip[0].y.ticks): strip[0] for strip in strips}.values()
    label_width = -inset + max(
        _lay_out_panel(scene, font, width, max_label_width, has_letter=False).left
        for scene in labelled_scenes
    )
    max_count = max(map(len, strips))
    panels, slots = [], []
    for row, strip in enumerate(strips):
        column_count = 1 if row == 0 and len(strip) == 1 else max_count
        column_width = (width - label_width - MARGIN) / column_count
        strip_panels = _align_strip(
            [
                _lay_out_panel(scene, font, column_width, max_label_width, has_letter=has_letters)
                for scene in strip
            ]
        )
        above = max(panel.above for panel in strip_panels)
        for column, panel in enumerate(strip_panels):
            indent = 0 if column else label_width
            right = max(inset, panel.annotations.right)
            panels.append(replace(panel, left=indent + inset, right=right))
            left = label_width - indent + column * column_width
            slots.append(Slot(row, left, indent + column_width, above - panel.above))
    return panels, slots
