"""Arrange a figure's panels in a grid. Lengths are in points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from prledger.config import figure as figure_config
from prledger.config.journals import JOURNALS
from prledger.errors import InputError
from prledger.figures.panel_grid import arrange_panels
from prledger.figures.panel_layout import PanelLayout
from prledger.figures.scene import Scene
from prledger.figures.shared_axes import choose_column_count, choose_grid_font_size
from prledger.figures.strip_layout import Slot, arrange_strips
from prledger.figures.text_layout import MARGIN, FontSpec, Footer, TextBlock, fit_text
from prledger.ledger.phrases import typeset_phrase

PAGE_HEIGHT = 8.7  # inches, for a figure of up to the default `grid_width`
MIN_AXES_WIDTH = 30


def _choose_font(options: figure_config.Figure, *, is_shared: bool) -> FontSpec:
    """Return the font for a figure of one panel or, if `is_shared`, of several."""
    size = options.font_size or min(10.0, round(3.4 + 72 * options.width / 65, 1))
    size = choose_grid_font_size(options) if is_shared else size
    journal = JOURNALS[options.journal] if options.journal else None
    min_size, max_size = journal.sizes if journal else (7 if is_shared else 0, math.inf)
    letter_size = journal.letter_size if journal else None
    return FontSpec(options.font, size, min(min_size, size), max(max_size, size), letter_size)


def _get_page_size(options: figure_config.Figure) -> tuple[float, float]:
    """Return the width and height that a figure of several panels can fill."""
    if options.journal:
        return 72 * options.grid_width, 72 * JOURNALS[options.journal].page[1]
    return 72 * options.grid_width, 72 * max(PAGE_HEIGHT, PAGE_HEIGHT / 7.2 * options.grid_width)


def _fit_banner(scenes: Sequence[Scene], font: FontSpec, width: float) -> TextBlock:
    text = "".join(typeset_phrase(scene.banner) for scene in scenes)
    return fit_text(text, font.family, font.scale_size(1.2), width - 2 * MARGIN)


@dataclass(frozen=True)
class GridLayout:
    """The panels of a figure, with the banner above them and any shared footer below."""

    panels: list[PanelLayout]
    slots: list[Slot]
    width: float
    row_heights: list[float]
    banner: TextBlock
    footer: Footer | None

    @classmethod
    def from_scenes(
        cls, scenes: Sequence[Scene], options: figure_config.Figure, *, has_letters: bool
    ) -> GridLayout:
        """Lay out `scenes`. Raises InputError if their labels leave too little width for axes."""
        is_shared = scenes[0].shared
        font = _choose_font(options, is_shared=is_shared)
        width, height = 72 * options.width, 72 * options.height
        if is_shared:
            width, height = _get_page_size(options)
        footer = Footer.from_scenes(scenes, font, width) if is_shared else None
        frame = cls([], [], width, [], _fit_banner(scenes, font, width), footer)
        if not is_shared:
            panels = [
                PanelLayout.from_scene(scene, font, width, height, has_letter=has_letters)
                for scene in scenes
            ]
            slots = [Slot(row, 0, width) for row in range(len(panels))]
        elif all(scene.row_height for scene in scenes):
            panels, slots = arrange_strips(scenes, font, width, has_letters=has_letters)
        else:
            column_count = choose_column_count(scenes, options)
            page_size = width, height - frame.height - 1
            panels, slots = arrange_panels(
                scenes, font, column_count, page_size, has_letters=has_letters
            )
        row_heights = [0.0] * (slots[-1].row + 1)
        for panel, slot in zip(panels, slots, strict=True):
            row_heights[slot.row] = max(row_heights[slot.row], panel.height)
            if slot.width - panel.left - panel.right < MIN_AXES_WIDTH:
                raise InputError(
                    "config.yaml, figure: the labels leave no room. "
                    f"Raise `{'grid_width' if is_shared else 'width'}`, or lower `font_size`."
                )
        return replace(frame, panels=panels, slots=slots, row_heights=row_heights)

    @property
    def _footer_height(self) -> float:
        if self.footer and self.footer.height:
            return math.ceil(self.footer.height + 1.5 * MARGIN)
        return 0

    @property
    def height(self) -> float:
        """The height of the figure."""
        banner_height = math.ceil(self.banner.height + MARGIN) if self.banner.lines else 0
        return self._footer_height + sum(self.row_heights) + banner_height

    def locate_panel(self, index: int) -> tuple[float, float, float, float]:
        """Return a panel's left, bottom, width and height. It hangs from the top of its row."""
        slot, height = self.slots[index], self.panels[index].height
        top = self._footer_height + sum(self.row_heights[slot.row :]) - slot.drop
        return slot.left, top - height, slot.width, height
