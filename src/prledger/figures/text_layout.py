"""Wrap text into blocks, and lay out a legend with its notes. Lengths are in points."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, batched, chain

from prledger.figures.scene import Scene
from prledger.figures.style import measure_text_width
from prledger.ledger.phrases import Phrase, typeset_phrase

MARGIN = 6.0
LINE_HEIGHT = 1.35  # in font sizes
LINE_SPACING = 1.15  # as matplotlib takes it, in the font's own line heights
HANDLE_WIDTH = 3.6  # a legend's sample line and the space after it, in font sizes
# In order of preference: before a bracket or after a sentence, so that numbers stay together.
LINE_BREAKS = (" (", ". ", "; ", ": ", ", ", " ")
WORD_BREAKS = "-_/"  # after which a long name without spaces is broken
MAX_WRAPPED_ALIKE = 4  # legend entries; with more, a second line for each takes too much height
RESULT_BRACKET = re.compile(r" \((?=[^()]* = )")  # as in "Model (AP = 0.5)"

type LegendRow = dict[int, float]  # by an entry's index, its left from the legend's centre


@dataclass(frozen=True)
class FontSpec:
    """A font family, its base size, and the limits of the sizes that are derived from it."""

    family: str
    size: float
    min_size: float
    max_size: float
    bold_letter_size: float | None = None  # a journal's, for panel letters

    @property
    def letter_size(self) -> float:
        """The font size of a panel's letter."""
        return self.bold_letter_size or self.scale_size(1.2)

    def scale_size(self, factor: float, floor: float = 0) -> float:
        """Return `factor` times the base size, at least `floor`, and within the limits."""
        return min(self.max_size, max(self.min_size, floor, factor * self.size))


def format_tick_label(label: Phrase) -> str:
    """Return the text of a tick label, with a true minus sign before a negative number."""
    text = typeset_phrase(label)
    return re.sub(r"^-(?=\d)", "−", text) if label and isinstance(label[0], str) else text


@dataclass(frozen=True)
class TextBlock:
    """Lines of text in one font size. `width` is that of the longest line."""

    lines: list[str]
    size: float
    width: float

    @property
    def text(self) -> str:
        """The lines, joined by newlines."""
        return "\n".join(self.lines)

    @property
    def height(self) -> float:
        """The height of all the lines."""
        return len(self.lines) * self.size * LINE_HEIGHT


def _find_line_end(text: str, family: str, size: float, max_width: float) -> int:
    """Return the index at which to break `text`, which is wider than `max_width`."""
    estimate = int(len(text) * max_width / (measure_text_width(text, family) * size))
    end = min(len(text) - 1, estimate + 8)
    while end > 1 and measure_text_width(text[:end], family) * size > max_width:
        end -= 1
    bracket = text.rfind(" (", 1, end + 2)
    if bracket > 0 and measure_text_width(text[bracket + 1 :], family) * size <= max_width:
        return bracket
    for separator in LINE_BREAKS:
        if (index := text.rfind(separator, end // 3, end + 1)) > 0:
            return index + separator.index(" ")
    return max(text.rfind(char, end // 2, end) + 1 for char in WORD_BREAKS) or end


def fit_text(
    text: str, family: str, size: float, max_width: float, min_size: float = 0
) -> TextBlock:
    """Fit `text` into `max_width`: on one line if a size of `min_size` allows it, else wrapped."""
    if not text:
        return TextBlock([], size, 0)
    unit_width = measure_text_width(text, family)
    if min_size and unit_width * min_size <= max_width < unit_width * size:
        size = math.floor(10 * max_width / unit_width) / 10
    lines, remainder = [], text
    while measure_text_width(remainder, family) * size > max_width and len(remainder) > 1:
        end = _find_line_end(remainder, family, size, max_width)
        lines.append(remainder[:end].rstrip())
        remainder = remainder[end:].lstrip()
    lines.append(remainder)
    return TextBlock(lines, size, size * max(measure_text_width(line, family) for line in lines))


def choose_common_size(
    texts: Iterable[tuple[str, float]], family: str, size: float, min_size: float
) -> float:
    """Return one font size, of at most `size`, for pairs of a text and its maximum width.

    It keeps on one line each text that `min_size` would keep on one line.
    """
    fitting_sizes = (
        math.floor(10 * max_width / measure_text_width(text, family)) / 10
        for text, max_width in texts
        if text
    )
    return min([size, *(fitting for fitting in fitting_sizes if fitting >= min_size)])


def _split_legend_entry(text: str) -> list[str]:
    """Split `text` before the bracket that holds its results, if it has one."""
    bracket = RESULT_BRACKET.search(text)
    return [text[: bracket.start()], text[bracket.start() + 1 :]] if bracket else [text]


def _fit_legend_entries(texts: Sequence[str], font: FontSpec, max_width: float) -> list[TextBlock]:
    """Fit `texts` and their samples into `max_width`, in one size.

    An entry that must wrap has its results on a new line. In a short legend, all entries then do.
    """
    preferred_size = font.scale_size(0.85, 5.5)
    min_size = max(min(preferred_size, 6.0), font.min_size)

    def compute_fitting_size(parts: Iterable[str]) -> float:
        width = max((measure_text_width(part, font.family) for part in parts), default=0)
        return min(preferred_size, math.floor(10 * max_width / (width + HANDLE_WIDTH)) / 10)

    size, parts_by_entry = compute_fitting_size(texts), [[text] for text in texts]
    if size < min_size:
        wraps_alike = sum(bool(RESULT_BRACKET.search(text)) for text in texts) <= MAX_WRAPPED_ALIKE
        parts_by_entry = [
            _split_legend_entry(text)
            if wraps_alike or compute_fitting_size([text]) < min_size
            else [text]
            for text in texts
        ]
        size = max(min_size, compute_fitting_size(chain.from_iterable(parts_by_entry)))
    entries, text_width = [], max_width - HANDLE_WIDTH * size + 1e-9
    for parts in parts_by_entry:
        blocks = [fit_text(part, font.family, size, text_width) for part in parts]
        lines = [line for block in blocks for line in block.lines]
        entries.append(TextBlock(lines, size, max(block.width for block in blocks)))
    return entries


def _choose_legend_column_count(entry_count: int, fitting_count: int, *, is_shared: bool) -> int:
    """Return the fewest columns that need no extra row, so that 4 entries never wrap as 3 + 1."""
    max_count = 4 if entry_count > 3 else 1
    column_count = max(1, min(6 if is_shared else max_count, fitting_count))
    entry_count = max(1, entry_count)
    return math.ceil(entry_count / math.ceil(entry_count / column_count))


def _measure_entry(entry: TextBlock) -> float:
    """Return the width of a legend entry, with its sample and the gap after it."""
    return entry.width + (HANDLE_WIDTH + 1) * entry.size


def _tabulate_entries(
    entries: dict[int, TextBlock], max_width: float, *, is_shared: bool
) -> list[LegendRow]:
    """Return the rows of a centred table of `entries`, which run row by row."""
    if not entries:
        return []
    indices, widths = list(entries), list(map(_measure_entry, entries.values()))
    fitting_count = int(max_width / max(widths))
    count = _choose_legend_column_count(len(indices), fitting_count, is_shared=is_shared)
    column_widths = [max(widths[column::count]) for column in range(count)]
    lefts = _centre_columns(column_widths, entries[indices[0]].size)
    return [dict(zip(row, lefts, strict=False)) for row in batched(indices, count, strict=False)]


def _flow_entries(entries: dict[int, TextBlock], max_width: float) -> list[LegendRow]:
    """Return centred rows that each hold as many of `entries` as fit."""
    rows: list[dict[int, float]] = []
    for index, entry in entries.items():
        if not rows or sum(rows[-1].values()) + _measure_entry(entry) - entry.size > max_width:
            rows.append({})
        rows[-1][index] = _measure_entry(entry)
    return [
        dict(zip(row, _centre_columns(list(row.values()), entries[min(row)].size), strict=True))
        for row in rows
    ]


def _align_left(rows: list[LegendRow]) -> list[LegendRow]:
    """Return `rows` shifted to start where the widest one does."""
    start = min(min(row.values()) for row in rows)
    return [{i: left - min(row.values()) + start for i, left in row.items()} for row in rows]


def _centre_columns(widths: list[float], gap: float) -> list[float]:
    """Return each column's left from the centre of all. Each of `widths` ends with `gap`."""
    return list(accumulate(widths[:-1], initial=(gap - sum(widths)) / 2))


@dataclass(frozen=True)
class Footer:
    """A legend, and each scene's note below it.

    The models form a table. The other entries are short, and share the rows below it.
    """

    entries: list[TextBlock]
    rows: list[LegendRow]
    notes: list[TextBlock]

    @classmethod
    def from_scenes(cls, scenes: Sequence[Scene], font: FontSpec, width: float) -> Footer:
        """Lay out the legend entries and the notes of `scenes` within `width`."""
        family, max_width = font.family, width - 2 * MARGIN
        marks = [mark for scene in scenes for mark in scene.marks if mark.legend]
        entries = _fit_legend_entries([typeset_phrase(m.legend) for m in marks], font, max_width)
        model_entries = {index: entries[index] for index, mark in enumerate(marks) if mark.model}
        other_entries = {i: entry for i, entry in enumerate(entries) if i not in model_entries}
        rows = _tabulate_entries(model_entries, max_width, is_shared=any(s.shared for s in scenes))
        notes = [
            fit_text(typeset_phrase(scene.note).strip(), family, font.scale_size(0.7, 5), max_width)
            for scene in scenes
        ]
        is_list = bool(rows) and all(len(row) == 1 for row in rows)
        rows += _flow_entries(other_entries, max_width)
        return cls(entries, _align_left(rows) if is_list else rows, notes)

    @cached_property
    def _row_heights(self) -> list[float]:
        rows = ([self.entries[index] for index in row] for row in self.rows)
        return [max(entry.height + 0.1 * entry.size for entry in row) for row in rows]

    @cached_property
    def legend_width(self) -> float:
        """The width of the legend, which must have an entry."""
        return -2 * min(left for row in self.rows for left in row.values())

    @property
    def height(self) -> float:
        """The height of the legend and the notes."""
        note_height = sum(note.height for note in self.notes)
        return sum(self._row_heights) + note_height + (3 if note_height else 0)

    def locate_entry(self, index: int) -> tuple[float, float]:
        """Return an entry's left and middle, from the legend's left and the footer's bottom."""
        row = next(row for row, lefts in enumerate(self.rows) if index in lefts)
        heights = self._row_heights
        x = self.rows[row][index] + self.legend_width / 2
        return x, self.height - sum(heights[:row]) - heights[row] / 2
