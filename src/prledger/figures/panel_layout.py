"""Compute the space, in points, that a panel's text needs around its axes."""

import math
from dataclasses import dataclass, replace

from prledger.figures.annotation_layout import AnnotationLayout
from prledger.figures.scene import Scene
from prledger.figures.style import measure_text_width
from prledger.figures.text_layout import (
    LINE_HEIGHT,
    MARGIN,
    FontSpec,
    Footer,
    TextBlock,
    choose_common_size,
    fit_text,
    format_tick_label,
)
from prledger.ledger.phrases import typeset_phrase

LETTER_INDENT = 1.5  # of a title beside a panel's letter, in the letter's font size


def measure_widest_x_tick(scene: Scene, font: FontSpec) -> float:
    """Return the width of the widest x tick label, in font sizes."""
    labels = (format_tick_label(label) for _, label in scene.x.ticks)
    return max(measure_text_width(label, font.family) for label in labels)


def choose_tick_size(
    scene: Scene, font: FontSpec, width: float, label_fraction: float = 0.4
) -> float:
    """Return a font size at which the x tick labels clear each other.

    The labels sit closer together before they drop below the font's minimum size. Row labels
    take up to `label_fraction` of `width`.
    """
    tick_count, spacing = len(scene.x.ticks), measure_widest_x_tick(scene, font) + 0.6
    spacious_size = math.floor(4 * width / (spacing * tick_count)) / 10
    size = max(4.5, min(font.scale_size(0.85, 5.5), spacious_size))
    if scene.row_height:
        axis_length = (1 - label_fraction) * width - 2 * MARGIN - 2 * font.size
    else:
        axis_length = width - 7 * font.size
    tight_size = axis_length / ((spacing - 0.5) * tick_count)
    return max(size, min(font.min_size, math.floor(10 * tight_size) / 10))


def _fit_title(scene: Scene, font: FontSpec, width: float, *, has_letter: bool) -> TextBlock:
    """Fit the title into a panel of `width`. Only a figure's single title may shrink."""
    max_width = width - 2 * MARGIN - (LETTER_INDENT * font.letter_size if has_letter else 0)
    min_size = 0 if scene.shared else font.scale_size(0.8)
    return fit_text(typeset_phrase(scene.title), font.family, font.size, max_width, min_size)


def _measure_y_label(label: TextBlock) -> float:
    """Return the width that a rotated y label takes, with the space after it."""
    return label.height + 3 if label.lines else 0


@dataclass(frozen=True)
class PanelLayout:
    """A panel's wrapped text and margins.

    `left`, `right`, `above` and `below` are the distances from the axes to the panel's edges.
    An axis label is centred on the axes, unless it has an `x_label_centre` from the panel's left
    or a `y_label_drop` below their middle.
    """

    title: TextBlock
    x_label: TextBlock
    y_label: TextBlock
    y_ticks: list[TextBlock]
    footer: Footer
    annotations: AnnotationLayout
    tick_size: float
    tick_pad: float
    letter_size: float
    left: float
    right: float
    above: float
    below: float
    axes_height: float
    height: float
    x_label_centre: float | None = None
    y_label_drop: float | None = None
    title_indent: float = 0  # from the left margin
    title_drop: float = 0  # from the top margin, beside a neighbour with a taller title
    has_bold_letter: bool = False

    @classmethod
    def from_scene(
        cls,
        scene: Scene,
        font: FontSpec,
        width: float,
        height: float,
        *,
        has_letter: bool,
        label_width: float = 0,
        tick_size: float = 0,
    ) -> PanelLayout:
        """Lay out `scene` in a panel of `width`. It exceeds `height` if its text or rows must.

        A positive `label_width` is the room for row labels, in addition to `width`. A shared
        panel keeps the base font size, and its y label on one line, for its grid to fit them.
        """
        family, size = font.family, font.size
        tick_size = tick_size or choose_tick_size(scene, font, width, 0 if label_width else 0.4)
        tick_pad = max(3.5, 0.5 * tick_size)
        y_ticks = [
            fit_text(format_tick_label(label), family, tick_size, label_width or 0.4 * width)
            for _, label in scene.y.ticks
        ]
        y_tick_width = max(tick.width for tick in y_ticks)
        annotations = AnnotationLayout.from_scene(scene, font, width)
        right = max(MARGIN + measure_widest_x_tick(scene, font) * tick_size / 2, annotations.right)

        title = _fit_title(scene, font, width, has_letter=has_letter)
        letter_height = font.letter_size * LINE_HEIGHT if has_letter else 0
        above = MARGIN + max(title.height, letter_height) + 2 + annotations.above

        footer = Footer.from_scenes([] if scene.shared else [scene], font, width)
        x_length = width - 2 * MARGIN
        x_label = fit_text(scene.x.label_text, family, size, x_length)
        below = tick_pad + tick_size * LINE_HEIGHT + x_label.height + 5
        if not scene.shared:
            below += footer.height + MARGIN

        row_height = max(scene.row_height, *(tick.height + 2 for tick in y_ticks))
        axes_height = max(height - above - below, row_height * len(y_ticks), 0.45 * height)
        axes_height = max(axes_height, annotations.min_axes_height)
        y_length = math.inf if scene.shared else axes_height
        if not scene.shared:
            labels = (scene.x.label_text, x_length), (scene.y.label_text, y_length)
            size = choose_common_size(labels, family, size, font.scale_size(0.7))
            x_label = fit_text(scene.x.label_text, family, size, x_length)
        y_label = fit_text(scene.y.label_text, family, size, y_length)
        return cls(
            title=title,
            x_label=x_label,
            y_label=y_label,
            y_ticks=y_ticks,
            footer=footer,
            annotations=annotations,
            tick_size=tick_size,
            tick_pad=tick_pad,
            letter_size=font.letter_size,
            has_bold_letter=font.bold_letter_size is not None,
            left=MARGIN + _measure_y_label(y_label) + y_tick_width + tick_pad,
            right=right,
            above=above,
            below=below,
            axes_height=axes_height,
            height=above + axes_height + below,
        )

    def with_x_label(self, label: TextBlock) -> PanelLayout:
        """Return this layout with another x label, and the margin that it needs."""
        growth = label.height - self.x_label.height
        return replace(self, x_label=label, below=self.below + growth, height=self.height + growth)

    def with_y_label(self, label: TextBlock) -> PanelLayout:
        """Return this layout with another y label, and the margin that it needs."""
        growth = _measure_y_label(label) - _measure_y_label(self.y_label)
        return replace(self, y_label=label, left=self.left + growth)

    def with_title_width(
        self, scene: Scene, font: FontSpec, width: float, *, has_letter: bool
    ) -> PanelLayout:
        """Return this layout with the title of `scene` wrapped for a panel of `width`."""
        title = _fit_title(scene, font, width, has_letter=has_letter)
        letter_height = self.letter_size * LINE_HEIGHT if has_letter else 0
        growth = max(title.height, letter_height) - max(self.title.height, letter_height)
        return replace(self, title=title, above=self.above + growth, height=self.height + growth)

    @property
    def x_label_offset(self) -> float:
        """The distance from the bottom of the axes to the top of the x label."""
        return self.tick_pad + self.tick_size * LINE_HEIGHT + 1
