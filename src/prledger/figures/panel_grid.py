"""Size the rows and columns of a grid whose panels share one size for each role of text.

Lengths are in points.
"""

from collections.abc import Sequence
from dataclasses import replace

from prledger.figures.panel_layout import PanelLayout, choose_tick_size, measure_widest_x_tick
from prledger.figures.scene import Scene
from prledger.figures.strip_layout import Slot
from prledger.figures.text_layout import MARGIN, FontSpec, choose_common_size, fit_text

# The height of the axes over their width, in order of preference while the page holds the grid.
ASPECT_RATIOS = (1, 0.9, 0.8, 0.7, 0.6)
OVERFLOW_ASPECT_RATIO = 0.9  # for a grid that no page holds
MIN_FLATTENED_HEIGHT, MAX_AXES_HEIGHT = 70, 250
MAX_STRETCH = 1.4  # of a panel's axes, to match the tallest in its row
LABEL_OVERHANG = 2.5  # how far a y label may extend below its axes, in font sizes
OUTER_LABEL_WIDTH = 5  # of a y axis's label and tick labels, in font sizes


def _split_rows[T](cells: Sequence[T], column_count: int) -> list[Sequence[T]]:
    return [cells[start : start + column_count] for start in range(0, len(cells), column_count)]


def _choose_axes_height(
    panels: Sequence[PanelLayout], column_count: int, axes_width: float, max_height: float
) -> float:
    """Return the height of the axes that list no rows, flattened to fit `max_height` if it can."""
    rows = _split_rows(panels, column_count)
    margin_height = sum(max(p.above for p in row) + max(p.below for p in row) for row in rows)
    min_heights = [max(panel.axes_height for panel in row) for row in rows]
    for aspect_ratio in ASPECT_RATIOS:
        height = min(MAX_AXES_HEIGHT, max(MIN_FLATTENED_HEIGHT, aspect_ratio * axes_width))
        if margin_height + sum(max(height, minimum) for minimum in min_heights) <= max_height:
            return height
    return min(MAX_AXES_HEIGHT, max(MIN_FLATTENED_HEIGHT, OVERFLOW_ASPECT_RATIO * axes_width))


def _count_aligned_panels(scenes: Sequence[Scene], column_count: int) -> int:
    """Return how many panels stand in columns. An incomplete last row of forest plots does not."""
    count = len(scenes) - len(scenes) % column_count
    is_spread = not scenes[0].task and all(scene.row_height for scene in scenes[count:])
    return count if is_spread else len(scenes)


def _align_columns(
    scenes: Sequence[Scene], panels: Sequence[PanelLayout], column_count: int, width: float
) -> tuple[list[PanelLayout], list[Slot]]:
    """Return panels whose axes line up, and the slots that give those axes equal widths.

    A panel of rows that shares its column with curves keeps its own wider margins.
    """
    aligned_count = _count_aligned_panels(scenes, column_count)
    margins = []
    for column in range(column_count):
        pairs = list(zip(scenes, panels, strict=True))[column:aligned_count:column_count]
        peers = [panel for scene, panel in pairs if not scene.row_height]
        peers = peers or [panel for _, panel in pairs]
        margins.append((max(peer.left for peer in peers), max(peer.right for peer in peers)))
    axes_width = (width - sum(map(sum, margins))) / column_count
    widths = [left + axes_width + right for left, right in margins]
    aligned, slots = list(panels), []
    for index, panel in enumerate(panels):
        row, column = divmod(index, column_count)
        if index < aligned_count:
            left, right = margins[column]
            aligned[index] = replace(
                panel, left=max(left, panel.left), right=max(right, panel.right)
            )
            slots.append(Slot(row, sum(widths[:column]), widths[column]))
        else:
            spread_width = width / (len(panels) - aligned_count)
            slots.append(Slot(row, column * spread_width, spread_width))
    return aligned, slots


def _align_row(row: Sequence[PanelLayout], axes_height: float) -> list[PanelLayout]:
    """Return `row` with level tops, and with level bottoms unless one panel is far taller."""
    above, below = max(panel.above for panel in row), max(panel.below for panel in row)
    tallest = max(axes_height, *(panel.axes_height for panel in row))
    aligned = []
    for panel in row:
        height = max(axes_height, panel.axes_height)
        height = tallest if tallest <= MAX_STRETCH * height else height
        aligned.append(
            replace(
                panel,
                above=above,
                below=below,
                axes_height=height,
                height=above + height + below,
                title_drop=above - panel.above,
            )
        )
    return aligned


def _centre_common_labels(
    rows: Sequence[Sequence[PanelLayout]], slots: Sequence[Slot], *, has_x: bool, has_y: bool
) -> list[PanelLayout]:
    """Return the panels, with the last one's x label and the first one's y label centred on all."""
    panels = [panel for row in rows for panel in row]
    if has_x:
        right = sum(slot.width for slot in slots if not slot.row) - rows[0][-1].right
        centre = (panels[0].left + right) / 2
        panels[-1] = replace(panels[-1], x_label_centre=centre - slots[-1].left)
    if has_y:
        height = sum(max(panel.height for panel in row) for row in rows)
        length = max(height - panels[0].above - panels[-1].below, panels[0].y_label.width)
        panels[0] = replace(panels[0], y_label_drop=(length - panels[0].axes_height) / 2)
    return panels


def _trim_inner_margin(scene: Scene, panel: PanelLayout, font: FontSpec) -> PanelLayout:
    """Return `panel` with a left margin for its first x tick only, if its y axis has no text."""
    if panel.y_label.lines or any(tick.lines for tick in panel.y_ticks):
        return panel
    return replace(panel, left=measure_widest_x_tick(scene, font) * panel.tick_size / 2)


def _measure_panels(
    scenes: Sequence[Scene], font: FontSpec, column_count: int, width: float, *, has_letters: bool
) -> list[PanelLayout]:
    """Return each panel's own margins and least height, with one tick size for all."""
    cell_width = width / column_count
    tick_size = min(choose_tick_size(scene, font, cell_width) for scene in scenes)
    if scenes[0].task and column_count > 1:
        cell_width -= OUTER_LABEL_WIDTH * font.size / column_count
    aligned_count, panels = _count_aligned_panels(scenes, column_count), []
    for index, scene in enumerate(scenes):
        panel_width = cell_width if index < aligned_count else width / (len(scenes) - aligned_count)
        panel = PanelLayout.from_scene(
            scene, font, panel_width, 0, has_letter=has_letters, tick_size=tick_size
        )
        panels.append(_trim_inner_margin(scene, panel, font))
    return panels


def arrange_panels(
    scenes: Sequence[Scene],
    font: FontSpec,
    column_count: int,
    page_size: tuple[float, float],
    *,
    has_letters: bool,
) -> tuple[list[PanelLayout], list[Slot]]:
    """Lay out `scenes` in exactly the width of `page_size`, and within its height if they fit.

    Among the panels of tasks, an axis label that only one of them has belongs to the whole grid.
    """
    width, max_height = page_size
    is_by_task = bool(scenes[0].task) and len(scenes) > 1
    has_common_x = is_by_task and not any(scene.x.label for scene in scenes[:-1])
    has_common_y = is_by_task and not any(scene.y.label for scene in scenes[1:])
    panels = _measure_panels(scenes, font, column_count, width, has_letters=has_letters)

    aligned, slots = _align_columns(scenes, panels, column_count, width)
    first_row = zip(slots[:column_count], aligned, strict=False)
    axes_width = max(slot.width - panel.left - panel.right for slot, panel in first_row)
    axes_height = _choose_axes_height(panels, column_count, axes_width, max_height)
    spanned_row_count = len(_split_rows(scenes, column_count)) if has_common_y else 1
    y_length = max(6 * font.size, spanned_row_count * axes_height + LABEL_OVERHANG * font.size)
    x_length = (width if has_common_x else min(slot.width for slot in slots)) - 2 * MARGIN
    labels = [(scene.x.label_text, x_length) for scene in scenes]
    labels += [(scene.y.label_text, y_length) for scene in scenes]
    size = choose_common_size(labels, font.family, font.size, font.scale_size(0.7))
    panels = [
        panel.with_y_label(fit_text(scene.y.label_text, font.family, size, y_length))
        for scene, panel in zip(scenes, panels, strict=True)
    ]

    panels, slots = _align_columns(scenes, panels, column_count, width)
    # A common y label runs past the titles of the first column.
    indent = panels[0].y_label.height if has_common_y else 0
    min_width = min(slot.width - (0 if slot.left else indent) for slot in slots)
    for index, (scene, slot) in enumerate(zip(scenes, slots, strict=True)):
        x_length = (width if has_common_x else slot.width) - 2 * MARGIN
        panel = panels[index].with_x_label(
            fit_text(scene.x.label_text, font.family, size, x_length)
        )
        title_width = min_width if is_by_task else slot.width
        panel = panel.with_title_width(scene, font, title_width, has_letter=has_letters)
        panels[index] = replace(panel, title_indent=0 if slot.left else indent)
    rows = [_align_row(row, axes_height) for row in _split_rows(panels, column_count)]
    return _centre_common_labels(rows, slots, has_x=has_common_x, has_y=has_common_y), slots
