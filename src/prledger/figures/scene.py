"""A panel as plain data. The renderer draws a scene, and the audit verifies the file against it.

The fields of `Scene`, `Axis`, `Mark`, `Annotation` and `LineStyle` are serialised in `pages.json`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from string import ascii_lowercase, ascii_uppercase
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from prledger.figures.markers import Marker
from prledger.ledger.phrases import Phrase, concatenate_phrases, to_plain_text
from prledger.metrics.arrays import FloatArray

StrokeKind = Literal["line", "points", "band"]

# Suffixes of an axis label. They are not in the note, which a journal style removes.
LOG = ", log scale"
CUT_OFF = ", cut off"
OWN_RANGE = " († on its own scale, lowest to highest)"

BLACK = "#000000"
GREY = "#808080"
NOTE_COLOR = "#444444"
BAND_OPACITY = 0.2
DASHES: dict[str, tuple[float, ...]] = {
    "solid": (),
    "dashed": (4, 2),
    "dotted": (1, 1.3),
    "dashdot": (5, 1.3, 1, 1.3),
}


@dataclass(frozen=True)
class LineStyle:
    """The appearance of a mark. `width` and `size` are in points, and `dashes` in line widths."""

    color: str
    width: Annotated[float, Field(ge=0.2, le=3)] = 1.4
    dashes: tuple[Annotated[float, Field(ge=0.5, le=12)], ...] = ()
    marker: Marker = "o"
    size: Annotated[float, Field(ge=2, le=24)] = 5.5


BASELINE = LineStyle(GREY, 1.0, DASHES["dashed"])


@dataclass(frozen=True)
class Mark:
    """One graphical element, without its coordinates.

    Attributes
    ----------
    trace
        The name of the panel's trace that computes the coordinates.
    pen
        The colour, width, dashes and marker.
    model
        The key of the model that the mark shows, if any.
    legend
        The legend entry, or an empty phrase for none.
    part
        Distinguishes a model's several marks of one trace.
    shift
        The vertical offset within a row, in rows.
    legend_marker
        The marker on the line of its legend entry, if any.
    """

    trace: str
    pen: LineStyle
    model: str | None = None
    legend: Phrase = field(default_factory=list)
    part: str | None = None
    shift: Annotated[float, Field(gt=-0.5, lt=0.5)] = 0
    legend_marker: Marker | None = None

    @property
    def name(self) -> str:
        """The mark's identifier within its scene, as used in SVG ids."""
        return "-".join(filter(None, (self.trace, self.part, self.model)))


@dataclass(frozen=True)
class Annotation:
    """One line of text in or beside a panel's axes.

    Attributes
    ----------
    placement
        "row": in a column to the right of the axes, level with `y`.
        "point": level with `y`, and ending at `x`.
        "key": in a list in a free corner, after a sample of `mark`. The heading has no mark.
        "key_above": the same above the axes, where a key moves if no corner is free.
        "line": beside the line of `mark`. It is omitted if it does not fit.
    model
        The key of the model that the text describes, if any.
    y, x
        Data coordinates.
    mark
        The name of the mark that the text describes, if any.
    color
        Black, or the colour of the model's marks.
    """

    text: Phrase
    placement: Literal["row", "point", "key", "key_above", "line"]
    model: str | None = None
    y: float = 0
    x: float = 0
    mark: str | None = None
    color: str = BLACK

    @property
    def is_in_key(self) -> bool:
        """Whether it is the heading or a value of the panel's key."""
        return self.placement in ("key", "key_above")

    @property
    def has_sample(self) -> bool:
        """Whether a sample of its mark is drawn before it."""
        return self.is_in_key and self.mark is not None

    def repeats_legend(self, legend: Phrase) -> bool:
        """Return whether it is a direct label with the text of `legend`, but for a panel letter."""
        if self.placement != "line":
            return False
        pattern = re.escape(to_plain_text(self.text)) + r" \([A-Za-z]\)"
        has_letter = not self.model and re.fullmatch(pattern, to_plain_text(legend))
        return self.text == legend or bool(has_letter)


@dataclass(frozen=True)
class Axis:
    """An axis of a scene. `prledger.figures.axes` has the constructors.

    Attributes
    ----------
    label
        The text beside the axis. It is a phrase only if it refers to the ledger.
    limits
        The values at its ends, margins included.
    ticks
        The position and label of each tick.
    log
        Whether the scale is logarithmic.
    cut
        Whether marks may extend beyond `limits`. They are then clipped, and the label says so.
    stretched
        The models whose own score range is mapped onto the whole axis.
    """

    label: str | Phrase
    limits: tuple[float, float]
    ticks: list[tuple[float, Phrase]]
    log: bool = False
    cut: bool = False
    stretched: list[str] = field(default_factory=list)

    @property
    def label_parts(self) -> Phrase:
        """The label as a phrase."""
        return [self.label] if isinstance(self.label, str) else self.label

    @property
    def label_text(self) -> str:
        """The label as it is drawn."""
        return to_plain_text(self.label_parts)

    def with_label(self, label: Phrase) -> Axis:
        """Return this axis with another `label`."""
        is_plain = all(isinstance(part, str) for part in label)
        return replace(self, label=to_plain_text(label) if is_plain else concatenate_phrases(label))

    @property
    def data_limits(self) -> tuple[float, float]:
        """The limits of a linear axis without its margins, each 2% of the data range."""
        low, high = self.limits
        return low + (high - low) / 52, high - (high - low) / 52

    def to_fractions(self, values: ArrayLike) -> FloatArray:
        """Convert data values to fractions of the axis length."""
        positions = np.concatenate([self.limits, np.ravel(values)], dtype=np.float64)
        if self.log:
            positions = np.log(np.maximum(positions, 1e-300))
        fractions: FloatArray = (positions[2:] - positions[0]) / (positions[1] - positions[0])
        return fractions

    def to_values(self, fractions: ArrayLike) -> FloatArray:
        """Convert fractions of the axis length to data values."""
        low, high = np.log(self.limits) if self.log else self.limits
        positions: FloatArray = low + np.asarray(fractions, np.float64) * (high - low)
        return np.exp(positions) if self.log else positions

    def as_cut_off(self) -> Axis:
        """Return this axis, declared and labelled as cutting marks off."""
        if self.cut:
            return self
        return replace(self.with_label([*self.label_parts, CUT_OFF]), cut=True)


@dataclass(frozen=True)
class Scene:
    """Everything that one panel shows.

    Attributes
    ----------
    panel, dataset, task
        The panel's name in the registry, and the data that it shows.
    title, note
        The text above and below the panel.
    x, y
        The axes.
    marks
        The marks, in drawing order.
    row_height
        The minimum height per y tick, in points. It is 0 unless the y axis lists rows.
    shared
        Whether the panel is one of several that share a banner above them, and a legend and
        notes below.
    banner
        The title above all the shared panels. Only one of them has it.
    annotations
        The text in and beside the axes.
    has_lowercase_letter
        Whether the panel's letter, if it has one, is in lower case.
    """

    panel: str
    dataset: str
    title: Phrase
    x: Axis
    y: Axis
    marks: list[Mark]
    note: Phrase
    row_height: float = 0
    task: str | None = None
    shared: bool = False
    banner: Phrase = field(default_factory=list)
    annotations: list[Annotation] = field(default_factory=list)
    has_lowercase_letter: bool = False

    @property
    def shares_rows(self) -> bool:
        """Whether the y axis lists rows, and leaves their labels to its strip's first panel."""
        return bool(self.row_height) and not any(label for _, label in self.y.ticks)


@dataclass(frozen=True)
class Stroke:
    """A mark with its coordinates: a line (broken at NaN), markers, or a filled outline.

    `area` is the area that the audit must find under the line, if the ledger has one.
    """

    mark: Mark
    kind: StrokeKind
    x: ArrayLike
    y: ArrayLike
    area: float | None

    def list_legend_samples(self) -> list[Stroke]:
        """Return the strokes that its legend entry shows: itself, and any marker on its line."""
        if self.mark.legend_marker is None:
            return [self]
        style = LineStyle(self.mark.pen.color, marker=self.mark.legend_marker, size=4.5)
        return [self, replace(self, mark=replace(self.mark, pen=style), kind="points")]


@dataclass(frozen=True)
class Plot:
    """A scene with one stroke for each of its marks."""

    scene: Scene
    strokes: list[Stroke]


def get_panel_letters(plots: Sequence[Plot]) -> list[str]:
    """Return each panel's letter. It is empty for a single panel, and for the panels of tasks."""
    has_letters = len(plots) > 1 and all(plot.scene.task is None for plot in plots)
    letters = ascii_lowercase if plots[0].scene.has_lowercase_letter else ascii_uppercase
    return list(letters[: len(plots)]) if has_letters else [""] * len(plots)


def build_segments(x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike) -> list[ArrayLike]:
    """Return the x and y of separate straight segments, such as error bars, as one broken line."""
    breaks = np.full(np.size(x0), np.nan)
    return [np.c_[x0, x1, breaks].ravel()[:-1], np.c_[y0, y1, breaks].ravel()[:-1]]
