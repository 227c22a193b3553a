"""Draw a panel's axes and ticks at a known position on a page, in points.

matplotlib's `Axes` builds and measures dozens of artists in order to choose limits, ticks and
positions. A scene and its layout already have them all.
"""

from collections.abc import Iterator
from typing import Any, override

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.path import Path
from matplotlib.scale import LogTransform
from matplotlib.transforms import (
    Bbox,
    BboxTransform,
    IdentityTransform,
    Transform,
    blended_transform_factory,
)

from prledger.figures.panel_layout import PanelLayout
from prledger.figures.scene import Scene
from prledger.figures.text_artist import PageText
from prledger.figures.text_layout import TextBlock, format_tick_label

TICK_LABEL_ZORDER = 1.5  # below the marks, as for matplotlib's own ticks
PAGE_TRANSFORM = IdentityTransform()  # the PDF and SVG renderers work in points

type Point = tuple[float, float]


class PanelArtist(Artist):
    """White axes with the bounding box `box`, their ticks, and the artists in `children`."""

    def __init__(self, scene: Scene, box: Bbox, layout: PanelLayout) -> None:
        super().__init__()
        self.scene, self.box = scene, box
        self.children: list[Artist] = []
        self._tick_x, self._tick_y = (
            (start + length * axis.to_fractions([value for value, _ in axis.ticks])).tolist()
            for axis, start, length in ((scene.x, box.x0, box.width), (scene.y, box.y0, box.height))
        )
        self._add_tick_labels(layout)

    def build_data_transform(self) -> Transform:
        """Return the transform from the scene's data coordinates to the page."""
        limits = Bbox(list(zip(self.scene.x.limits, self.scene.y.limits, strict=True)))
        if not self.scene.y.log:
            return BboxTransform(limits, self.box).frozen()
        scale = blended_transform_factory(IdentityTransform(), LogTransform(10))
        return scale + BboxTransform(Bbox(scale.transform(limits.get_points())), self.box)

    def add_text(self, block: TextBlock, x: float, y: float, **overrides: Any) -> None:
        """Add `block` with its top centre at (`x`, `y`). `overrides` are `Text` properties."""
        if block.text:
            options: dict[str, Any] = {"horizontalalignment": "center", "verticalalignment": "top"}
            options |= overrides
            text = PageText(x, y, block.text, rotation_mode="anchor", **options)
            text.set_fontsize(block.size)
            self.children.append(text)

    def _add_tick_labels(self, layout: PanelLayout) -> None:
        for x, (_, label) in zip(self._tick_x, self.scene.x.ticks, strict=True):
            block = TextBlock([format_tick_label(label)], layout.tick_size, 0)
            self.add_text(block, x, self.box.y0 - layout.tick_pad, zorder=TICK_LABEL_ZORDER)
        for y, block in zip(self._tick_y, layout.y_ticks, strict=True):
            self.add_text(
                TextBlock(block.lines, layout.tick_size, block.width),
                self.box.x0 - layout.tick_pad,
                y,
                horizontalalignment="right",
                verticalalignment="center" if len(block.lines) > 1 else "center_baseline",
                zorder=TICK_LABEL_ZORDER,
            )

    def _iter_tick_sides(self) -> Iterator[tuple[list[Point], Point]]:
        """Yield the positions of each side's ticks, and the inward vector that draws one."""
        length = matplotlib.rcParams["xtick.major.size"]
        yield [(x, self.box.y0) for x in self._tick_x], (0, length)
        yield [(x, self.box.y1) for x in self._tick_x], (0, -length)
        yield [(self.box.x0, y) for y in self._tick_y], (length, 0)
        yield [(self.box.x1, y) for y in self._tick_y], (-length, 0)

    def _draw_axes(self, renderer: RendererBase) -> None:
        """Draw the white background, the ticks and the four spines."""
        left, bottom, right, top = self.box.extents
        corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
        context = renderer.new_gc()
        context.set_linewidth(0)
        renderer.draw_path(context, Path(corners, closed=True), PAGE_TRANSFORM, (1, 1, 1))
        context.set_linewidth(matplotlib.rcParams["xtick.major.width"])
        for positions, vector in self._iter_tick_sides():
            if positions:
                tick, path = Path([(0, 0), vector]), Path(positions)
                renderer.draw_markers(context, tick, PAGE_TRANSFORM, path, PAGE_TRANSFORM)
        context.set_linewidth(matplotlib.rcParams["axes.linewidth"])
        context.set_capstyle("projecting")
        for start, end in ((0, 3), (1, 2), (0, 1), (3, 2)):
            renderer.draw_path(context, Path([corners[start], corners[end]]), PAGE_TRANSFORM)
        context.restore()

    @override
    def get_children(self) -> list[Artist]:
        """Return the panel's marks and texts."""
        return self.children

    @override
    def draw(self, renderer: RendererBase) -> None:
        """Draw the axes, and then the children in their z-order."""
        renderer.open_group("axes")
        renderer.open_group("frame")
        self._draw_axes(renderer)
        renderer.close_group("frame")
        for child in sorted(self.children, key=Artist.get_zorder):
            child.draw(renderer)
        renderer.close_group("axes")
