"""Split a saved figure into its panels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from prledger.auditing.figures.primitives import Page, Shape, Text, has_overlap
from prledger.figures.scene import Plot, Scene, Stroke
from prledger.metrics.arrays import FloatArray

MIN_AXES_SIZE = 20  # points


@dataclass(frozen=True)
class Frame:
    """One panel of a saved figure, with the scene and strokes that it should show.

    `box` bounds its axes. `items` is everything that is painted between them and the next panel's.
    """

    scene: Scene
    strokes: list[Stroke]
    letter: str
    box: FloatArray
    items: list[Shape | Text]

    def to_page(self, x: ArrayLike, y: ArrayLike) -> FloatArray:
        """Convert data coordinates to rows of page coordinates."""
        fractions = np.column_stack([self.scene.x.to_fractions(x), self.scene.y.to_fractions(y)])
        points: FloatArray = self.box[:2] + fractions * (self.box[2:] - self.box[:2])
        return points

    def to_data(self, points: FloatArray) -> FloatArray:
        """Convert page coordinates, along the last dimension of `points`, to data coordinates."""
        fractions = (points - self.box[:2]) / (self.box[2:] - self.box[:2])
        x, y = self.scene.x.to_values(fractions[..., 0]), self.scene.y.to_values(fractions[..., 1])
        return np.stack([x, y], -1)

    @cached_property
    def tick_positions(self) -> list[list[float]]:
        """The page coordinates at which the x ticks, and then the y ticks, belong."""
        x_values = [value for value, _ in self.scene.x.ticks]
        y_values = [value for value, _ in self.scene.y.ticks]
        x, y = self.to_page(x_values, x_values)[:, 0], self.to_page(y_values, y_values)[:, 1]
        return [x.tolist(), y.tolist()]


def _is_background(item: Shape | Text) -> bool:
    """Return whether `item` is a white rectangle, with which the page and each panel begin."""
    if not isinstance(item, Shape) or item.stroke is not None or item.fill != "#ffffff":
        return False
    is_axis_aligned = all(len(set(np.round(column, 3))) == 2 for column in item.points.T)
    return len(item.points) == 4 and is_axis_aligned


def split_into_frames(page: Page, plots: list[Plot], letters: list[str]) -> list[Frame]:
    """Return a frame for each plot. Raises ValueError unless `page` has usable axes for each."""
    starts = [index for index, item in enumerate(page.items) if _is_background(item)]
    if starts[:2] != [0, 1] or len(starts) != len(plots) + 1:
        raise ValueError(f"{len(starts)} white rectangles, not the page and {len(plots)} axes")
    ends = [*starts[2:], None]
    frames: list[Frame] = []
    for plot, letter, start, end in zip(plots, letters, starts[1:], ends, strict=True):
        background = page.items[start]
        assert isinstance(background, Shape)
        box = background.box
        if (
            not page.contains_box(box)
            or float(np.min(box[2:] - box[:2])) < MIN_AXES_SIZE
            or any(has_overlap(box, frame.box) for frame in frames)
        ):
            raise ValueError("axes that are tiny, off the canvas or on top of others")
        frames.append(Frame(plot.scene, plot.strokes, letter, box, page.items[start + 1 : end]))
    return frames
