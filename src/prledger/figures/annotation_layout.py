"""Measure a panel's annotations, and the space that they need outside its axes, in points."""

from dataclasses import dataclass
from itertools import pairwise

from prledger.figures.scene import Annotation, Scene
from prledger.figures.style import measure_text_width
from prledger.figures.text_layout import MARGIN, FontSpec
from prledger.ledger.phrases import typeset_phrase

# In font sizes:
LINE_PITCH = 1.25  # from one baseline to the next
MIN_ROW_PITCH = 1.1
ASCENT, DESCENT = 0.76, 0.24
SAMPLE_LENGTH, SAMPLE_GAP = 1.9, 0.4  # of the line before a value in a key
COLUMN_GAP = 0.7


@dataclass(frozen=True)
class MeasuredAnnotation:
    """An annotation with its text and width. `indent` is the room for a sample before it."""

    annotation: Annotation
    text: str
    text_width: float
    indent: float

    @property
    def width(self) -> float:
        """The width of the sample and the text."""
        return self.indent + self.text_width


def _wrap_key(
    entries: list[MeasuredAnnotation], gap: float, max_width: float
) -> list[list[MeasuredAnnotation]]:
    """Break `entries` into lines of at most `max_width`. If they wrap, the heading has its own."""
    if sum(entry.width + gap for entry in entries) - gap <= max_width:
        return [entries] if entries else []
    lines: list[list[MeasuredAnnotation]] = []
    for entry in entries[1:]:
        if lines and sum(other.width + gap for other in lines[-1]) + entry.width <= max_width:
            lines[-1].append(entry)
        else:
            lines.append([entry])
    return [entries[:1], *lines]


@dataclass(frozen=True)
class AnnotationLayout:
    """A scene's measured annotations, in the font size `size`.

    Attributes
    ----------
    key_lines
        The lines of a key that stands above the axes.
    min_axes_height
        The height at which the values of neighbouring rows clear each other.
    """

    entries: list[MeasuredAnnotation]
    size: float
    key_lines: list[list[MeasuredAnnotation]]
    min_axes_height: float

    @classmethod
    def from_scene(cls, scene: Scene, font: FontSpec, panel_width: float) -> AnnotationLayout:
        """Measure the annotations of `scene`, for a panel of `panel_width`."""
        size, entries = font.scale_size(0.85, 5.5), []
        for annotation in scene.annotations:
            text = typeset_phrase(annotation.text)
            indent = (SAMPLE_LENGTH + SAMPLE_GAP) * size if annotation.has_sample else 0
            width = measure_text_width(text, font.family) * size
            entries.append(MeasuredAnnotation(annotation, text, width, indent))
        key = [entry for entry in entries if entry.annotation.placement == "key_above"]
        key_lines = _wrap_key(key, COLUMN_GAP * size, panel_width - 2 * MARGIN - 2 * size)
        row_positions = [item.y for item in scene.annotations if item.placement in ("row", "point")]
        fractions = sorted(scene.y.to_fractions(row_positions).tolist())
        min_gap = min((high - low for low, high in pairwise(fractions) if high > low), default=0)
        return cls(entries, size, key_lines, MIN_ROW_PITCH * size / min_gap if min_gap else 0)

    def select_entries(self, placement: str) -> list[MeasuredAnnotation]:
        """Return the entries that have `placement`."""
        return [entry for entry in self.entries if entry.annotation.placement == placement]

    @property
    def right(self) -> float:
        """The width that the rows' values need to the right of the axes."""
        widths = [entry.width for entry in self.select_entries("row")]
        return max(widths) + COLUMN_GAP * self.size + MARGIN if widths else 0

    @property
    def above(self) -> float:
        """The height that a key needs between the axes and the title."""
        return len(self.key_lines) * LINE_PITCH * self.size + 2 if self.key_lines else 0
