"""Draw plain text at a known position on a page, in points.

matplotlib's `Text` looks up its fonts and measures each line again for every saved file, which
takes longer than writing the text. `PageText` computes the same layout from cached measurements.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple, override

from matplotlib import font_manager
from matplotlib.backend_bases import RendererBase
from matplotlib.ft2font import LoadFlags
from matplotlib.text import Text

from prledger.figures.text_layout import LINE_SPACING

WIDTH_FRACTIONS = {"left": 0, "center": 0.5, "right": 1}  # of a line, before its anchor
SUBPIXELS_PER_POINT = 64  # FreeType's unit, at 72 dpi


class LineMetrics(NamedTuple):
    """A line's width, and its height above and below the baseline with the leading included."""

    width: float
    ascent: float
    descent: float


@cache
def _find_font_files(families: tuple[str, ...], weight: str | int) -> tuple[str, ...]:
    """Return the file of each of `families` in `weight`."""
    properties = (
        font_manager.FontProperties(family=[family], weight=weight) for family in families
    )
    return tuple(map(font_manager.findfont, properties))


@cache
def _read_line_height(font_file: str) -> float:
    """Return the ascent plus the descent that a font declares, in font sizes."""
    font = font_manager.get_font(font_file)
    if (table := font.get_sfnt_table("OS/2")) is not None:
        return (table["sTypoAscender"] - table["sTypoDescender"]) / font.units_per_EM
    return (font.ascender - font.descender) / font.units_per_EM


@lru_cache(maxsize=4096)
def _measure_line(line: str, size: float, font_files: tuple[str, ...]) -> LineMetrics:
    """Measure `line` in the first of `font_files`. The others supply the glyphs that it lacks."""
    line_height = LINE_SPACING * size * _read_line_height(font_files[0])
    font = font_manager.get_font(font_files)
    font.set_size(size, 72)
    font.set_text(line, flags=LoadFlags.NO_HINTING)
    width, height = (length / SUBPIXELS_PER_POINT for length in font.get_width_height())
    descent = font.get_descent() / SUBPIXELS_PER_POINT + (line_height - height) / 2
    return LineMetrics(width, line_height - descent, descent)


class PageText(Text):
    """Lines of plain text that are aligned on, and rotated about, a position in points.

    It supports the properties that saved figures use: font, colour, alignment, rotation and gid.
    """

    def _measure_lines(self, lines: list[str]) -> list[LineMetrics]:
        font = self.get_fontproperties()
        font_files: tuple[str, ...] = (str(font.get_file()),)
        if font.get_file() is None:
            font_files = _find_font_files(tuple(font.get_family()), font.get_weight())
        return [_measure_line(line, font.get_size_in_points(), font_files) for line in lines]

    def _compute_top(self, metrics: list[LineMetrics]) -> float:
        """Return the height of the first line's top above the anchor."""
        height = sum(line.ascent + line.descent for line in metrics)
        baseline_depth = height - metrics[-1].descent
        return {
            "top": 0,
            "center_baseline": baseline_depth / 2,
            "center": height / 2,
            "baseline": baseline_depth,
            "bottom": height,
        }[self.get_verticalalignment()]

    @override
    def draw(self, renderer: RendererBase) -> None:
        """Write each line with `renderer`, whose unit must be the point."""
        lines = self.get_text().split("\n")
        metrics, angle = self._measure_lines(lines), self.get_rotation()
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        anchor_x, anchor_y = self.get_position()
        top, font = self._compute_top(metrics), self.get_fontproperties()
        anchored_text = self if len(lines) == 1 else None  # gives an SVG its `text-anchor`
        renderer.open_group("text", self.get_gid())
        context = renderer.new_gc()
        context.set_foreground(self.get_color())
        for line, (width, ascent, descent) in zip(lines, metrics, strict=True):
            left, baseline = -WIDTH_FRACTIONS[self.get_horizontalalignment()] * width, top - ascent
            x, y = anchor_x + cos * left - sin * baseline, anchor_y + sin * left + cos * baseline
            if renderer.flipy():
                y = renderer.get_canvas_width_height()[1] - y
            renderer.draw_text(context, x, y, line, font, angle, mtext=anchored_text)
            top = baseline - descent
        context.restore()
        renderer.close_group("text")
