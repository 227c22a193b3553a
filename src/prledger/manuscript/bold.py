"""Decide whether a table's bold marks the best values, and find the bold that is misplaced."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from prledger.ledger.ranking import find_best_direction
from prledger.manuscript.document import BoldEditor, Manuscript, Passage, TextRange
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.resolution import NumberResolution

MIN_CONSISTENT_FRACTION = 2 / 3
BEST_WORD = re.compile(r"(?i)\b(?:best|better|top|(?P<max>highest|largest)|(?P<min>lowest))\b")
# Bold that depends on a test or a margin cannot be derived from the order of the values.
STATISTICAL_CRITERION = re.compile(
    r"(?i)signific|statistic|indistinguish|overlap|\bp\s*[<≤=]|\bt-test|\bwithin\s+(?:\d|one)"
    r"|\b(?:top|best)[- ](?:two|three|\d)|\b(?:two|three) best|\bthan\b"
)
AUTHORS_MODEL = re.compile(r"(?i)\b(?:ours?|proposed|this (?:work|study|paper))\b")


class Cell(NamedTuple):
    """The first number of a table cell, with its typed and its current value as displayed."""

    resolution: NumberResolution
    is_bold: bool
    typed_value: float
    current_value: float

    @property
    def passage(self) -> Passage:
        """The cell's passage."""
        return self.resolution.numeral.passage

    def get_heading(self, axis: str) -> str:
        """Return the heading of the cell's "row" or "column"."""
        context = self.passage.cell
        assert context is not None
        return context.row_heading if axis == "row" else context.column_heading


class Comparison(NamedTuple):
    """The cells of one "row" or "column" (`axis`) that give one quantity for several models."""

    cells: list[Cell]
    axis: str
    direction: str

    @property
    def bold_cells(self) -> list[Cell]:
        """The cells that are bold."""
        return [cell for cell in self.cells if cell.is_bold]

    def find_best_cells(self, *, as_typed: bool = False) -> list[Cell]:
        """Return the cells that tie for the best current value, or the best typed value."""
        values = [cell.typed_value if as_typed else cell.current_value for cell in self.cells]
        best_value = max(values) if self.direction == "max" else min(values)
        return [cell for cell, value in zip(self.cells, values, strict=True) if value == best_value]

    def is_best_bold(self, *, as_typed: bool = False) -> bool:
        """Return whether no cell but a best one is bold."""
        best_cells = self.find_best_cells(as_typed=as_typed)
        return all(cell in best_cells for cell in self.bold_cells)

    @property
    def location(self) -> str:
        """The location of the first bold cell."""
        return self.bold_cells[0].resolution.numeral.location

    def __str__(self) -> str:
        """Name the bold cells and the best cells."""
        other_axis = "row" if self.axis == "column" else "column"
        bold, best = (
            " and ".join(f'"{cell.get_heading(other_axis)}"' for cell in cells)
            for cells in (self.bold_cells, self.find_best_cells())
        )
        heading = self.cells[0].get_heading(self.axis)
        return f'in the {self.axis} "{heading}", {bold} is bold and the best is {best}'


def find_bold_comparisons(
    manuscript: Manuscript,
    resolutions: Sequence[NumberResolution],
    script_directions: dict[str, Literal["max", "min"]],
) -> list[Comparison]:
    """Return the rows and columns of linked tables whose bold marks the best value."""
    editor = manuscript.bold_editor
    tables: dict[Hashable, dict[Passage, NumberResolution]] = defaultdict(dict)
    for resolution in resolutions:
        passage = resolution.numeral.passage
        # A label such as "ResNet 50" is not a value.
        prefix = passage.text[: resolution.numeral.start]
        if passage.cell and resolution.numeral.is_parsed and not re.search(r"\w", prefix):
            tables[passage.table_key].setdefault(passage, resolution)
    comparisons = []
    for table in tables.values() if editor else ():
        assert editor is not None
        if any(
            editor.is_bold(get_text_range(item.numeral)) for item in table.values() if item.entry
        ):
            cells = [_build_cell(resolution, editor) for resolution in table.values()]
            groups = list(_group_cells(cells, script_directions))
            comparisons += _select_best_marking(groups, manuscript, editor)
    return comparisons


def get_text_range(numeral: Numeral) -> TextRange:
    """Return the range of a numeral's characters."""
    return TextRange(numeral.passage, numeral.start, numeral.end)


def _build_cell(resolution: NumberResolution, editor: BoldEditor) -> Cell:
    numeral = current_numeral = resolution.numeral
    outdated_entry = resolution.entry if resolution.status in ("stale", "wrong") else None
    if outdated_entry and (text := numeral.format_entry(outdated_entry)):
        passage = Passage(text, numeral.passage.path)
        current_numeral = replace(numeral, passage=passage, start=0, end=len(text))
    scale = 100 if numeral.is_percentage else 1
    values = (round(item.value / scale, 12) for item in (numeral, current_numeral))
    return Cell(resolution, editor.is_bold(get_text_range(numeral)), *values)


def _group_cells(
    cells: list[Cell], script_directions: dict[str, Literal["max", "min"]]
) -> Iterator[Comparison]:
    """Group the cells whose entries differ only in the model, with the unlinked cells in line."""
    groups: dict[tuple[Hashable, str], list[Cell]] = defaultdict(list)
    for cell in cells:
        entry = cell.resolution.entry
        if entry and entry.value is not None and entry.about.model:
            key = entry.about
            direction = find_best_direction(key.measure, key.metric_name, script_directions)
            if direction and not (key.part or key.baseline):
                groups[key.with_fields(model=None), direction].append(cell)
    for (_, best_direction), members in groups.items():
        for axis in ("column", "row"):
            heading = members[0].get_heading(axis)
            line = [cell for cell in cells if cell.get_heading(axis) == heading]
            if not heading or any(cell.get_heading(axis) != heading for cell in members):
                continue
            unlinked_cells = [cell for cell in line if not cell.resolution.entry]
            rivals = members + unlinked_cells
            # In a line with several quantities, that of an unlinked cell is unknown.
            is_complete = len(rivals) == len(line) or not unlinked_cells
            if is_complete and len(rivals if axis == "column" else members) > 1:
                yield Comparison(rivals, axis, best_direction)
                break


def _find_bold_legend(manuscript: Manuscript, passage: Passage) -> str:
    """Return the clauses on bold in the caption and the notes of the table that has `passage`."""
    assert passage.cell is not None
    passages = manuscript.passages
    indices = [index for index, item in enumerate(passages) if item.table_key == passage.table_key]
    neighbours = passages[max(indices[0] - 1, 0) : indices[-1] + 3]
    texts = [passage.cell.caption, *(item.text for item in neighbours if item.kind == "text")]
    clauses = (clause for text in texts for clause in re.split(r"[.;](?!\d)", text))
    return " ".join(clause for clause in clauses if re.search(r"(?i)\b(?:em)?bold", clause))


def _select_best_marking(
    comparisons: list[Comparison], manuscript: Manuscript, editor: BoldEditor
) -> list[Comparison]:
    """Return those of a table's `comparisons` in which bold marks the best value.

    A legend decides. Without one, the bold must agree with the typed values.
    """
    marked = [comparison for comparison in comparisons if comparison.bold_cells]
    if not marked:
        return []
    if legend := _find_bold_legend(manuscript, marked[0].cells[0].passage):
        best_words = {match.lastgroup for match in BEST_WORD.finditer(legend)}
        axes = set(re.findall(r"\b(row|column)s?\b", legend.lower()))
        return [
            comparison
            for comparison in marked
            if best_words & {None, comparison.direction}
            and comparison.axis in (axes or {comparison.axis})
            if not STATISTICAL_CRITERION.search(legend)
        ]
    for comparison in comparisons:  # one best value each, unless all are tied
        values = {cell.typed_value for cell in comparison.bold_cells or comparison.cells}
        if len(values) > 1:
            return []
    consistent_count = sum(
        item.is_best_bold(as_typed=True) or item.is_best_bold() for item in marked
    )
    labels = {
        cell.get_heading("row" if comparison.axis == "column" else "column")
        for comparison in marked
        for cell in comparison.bold_cells
    }
    if len(labels) == 1 and (
        consistent_count < len(marked)
        or _is_highlighted(labels.pop(), marked[0], manuscript, editor)
    ):
        return []
    return marked if consistent_count >= MIN_CONSISTENT_FRACTION * len(marked) else []


def _is_highlighted(
    label: str, comparison: Comparison, manuscript: Manuscript, editor: BoldEditor
) -> bool:
    """Return whether the model `label` is called the authors', or is the only bold model label."""
    other_axis = "row" if comparison.axis == "column" else "column"
    table_key = comparison.cells[0].passage.table_key
    headings = {cell.get_heading(other_axis) for cell in comparison.cells}
    bold_texts = [
        passage.text
        for passage in manuscript.passages
        if passage.table_key == table_key and editor.is_bold(TextRange.from_passage(passage))
    ]
    bold_headings = {heading for heading in headings if any(text in heading for text in bold_texts)}
    return bool(AUTHORS_MODEL.search(label)) or (
        label in bold_headings and bold_headings != headings
    )
