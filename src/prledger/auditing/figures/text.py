"""Verify a figure's text: every expected label is visible and in position, and no other text is."""

import difflib
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from prledger.auditing.figures.annotations import build_position_test
from prledger.auditing.figures.frames import Frame
from prledger.auditing.figures.primitives import Page, Shape, Text, has_overlap
from prledger.auditing.results import Failure, Findings
from prledger.figures.font_choice import estimate_text_width
from prledger.figures.palette import is_text_color
from prledger.figures.scene import NOTE_COLOR, Scene
from prledger.ledger.phrases import Phrase, to_plain_text
from prledger.ledger.schema import Entry
from prledger.metrics.arrays import FloatArray

MAX_LINES_PER_LABEL = 40
MIN_FONT_SIZE = 4  # points
LEGIBLE_COLORS = ("#000000", NOTE_COLOR)

type BoxPredicate = Callable[[FloatArray], bool]  # of left, bottom, right and top


@lru_cache(maxsize=4096)
def _normalise_text(text: str) -> str:
    """Return a form of `text` for comparison, without spaces and with hyphens for minus signs.

    A PDF stores right-to-left scripts in drawing order, so in those only digits keep their order.
    """
    compact = "".join(unicodedata.normalize("NFKC", text).replace("−", "-").split())
    if any(unicodedata.bidirectional(char) in ("R", "AL") for char in compact):
        numbers = "".join(char if char.isdigit() else " " for char in text).split()
        return "".join(sorted(compact.replace(")", "("))) + " ".join(sorted(numbers))
    return compact


def _list_text_lines(items: Iterable[Shape | Text]) -> list[Text]:
    return [item for item in items if isinstance(item, Text) and item.text.strip()]


def _compute_text_box(line: Text, font: str) -> FloatArray:
    """Return the left, bottom, right and top of `line`."""
    width = line.width or estimate_text_width(line.text, font) * line.size
    x, y, start = line.x, line.y, -line.anchor * width
    descent, ascent = 0.2 * line.size, 0.72 * line.size
    if line.angle == 90:
        return np.array([x - ascent, y + start, x + descent, y + start + width])
    return np.array([x + start, y - descent, x + start + width, y + ascent])


@dataclass(frozen=True)
class Label:
    """Expected text, with a test of its bounding box.

    A legend entry has its mark's index, and an annotation has its own index and its colour.
    """

    role: str
    phrase: Phrase
    is_in_position: BoxPredicate
    angle: float = 0
    mark_index: int | None = None
    annotation_index: int | None = None
    color: str | None = None


def _list_expected_labels(frame: Frame) -> list[Label]:
    """Return every label of the frame's scene that is not blank."""
    scene, (left, bottom, right, top) = frame.scene, frame.box

    def is_above_axes(box: FloatArray) -> bool:
        return bool(top <= box[1] <= top + 400)

    def is_below_axes(box: FloatArray) -> bool:
        spans_page = scene.shared or scene.row_height  # rows have labels and values beside the axes
        return bool(box[3] <= bottom and (spans_page or (box[2] > left - 200 and box[0] < right)))

    def is_left_of_axes(box: FloatArray) -> bool:
        spans_grid = scene.shared and scene.task is not None  # the tasks share one y label
        return bool(box[2] <= left and box[1] < top and (spans_grid or box[3] > bottom))

    def build_x_tick_predicate(x: float) -> BoxPredicate:
        return lambda box: abs((box[0] + box[2]) / 2 - x) < 1.5 and 0 < bottom - box[3] < 20

    def build_y_tick_predicate(y: float) -> BoxPredicate:
        return lambda box: (
            abs((box[1] + box[3]) / 2 - y) < 4 + (box[3] - box[1]) / 20
            and box[0] < left - 2
            and left - box[2] < 0.5 * left + 20
        )

    x_ticks, y_ticks = (
        zip(positions, axis.ticks, strict=True)
        for positions, axis in zip(frame.tick_positions, (scene.x, scene.y), strict=True)
    )
    labels = [
        *(Label("x tick", text, build_x_tick_predicate(x)) for x, (_, text) in x_ticks),
        *(Label("y tick", text, build_y_tick_predicate(y)) for y, (_, text) in y_ticks),
        Label("letter", [frame.letter], is_above_axes),
        Label("title", scene.title, is_above_axes),
        Label("banner", scene.banner, is_above_axes),
        Label("x label", scene.x.label_parts, is_below_axes),
        Label("y label", scene.y.label_parts, is_left_of_axes, angle=90),
        Label("note", scene.note, is_below_axes),
        *(
            Label("legend", mark.legend, is_below_axes, mark_index=index)
            for index, mark in enumerate(scene.marks)
        ),
        *(
            Label(
                "annotation",
                annotation.text,
                build_position_test(frame, annotation),
                annotation_index=index,
                color=annotation.color.lower(),
            )
            for index, annotation in enumerate(scene.annotations)
        ),
    ]
    return [label for label in labels if to_plain_text(label.phrase).strip()]


def find_missing_entry_id(phrase: Phrase, actual_text: str) -> str | None:
    """Return the id of the first entry of `phrase` that `actual_text` lacks, or else its first."""
    entries = [part for part in phrase if isinstance(part, Entry)]
    remainder = actual_text.replace("−", "-")
    for entry in entries:
        _, match, remainder = remainder.partition(entry.display)
        if not match:
            return entry.id
    return entries[0].id if entries else None


@dataclass(frozen=True)
class LabelMatches:
    """The result of matching a panel's text to its labels.

    `legend_boxes` maps a mark's index to the bounding box of its legend entry's text, and
    `annotation_boxes` does so for the annotations. `annotation_lines` are the lines of those.
    """

    legend_boxes: dict[int, FloatArray]
    annotation_boxes: dict[int, FloatArray]
    annotation_lines: list[Text]
    missing_labels: list[Label]
    unexpected_lines: list[str]


def _find_longest_match(
    lines: list[Text], boxes: list[FloatArray], labels_by_text: dict[str, list[Label]]
) -> tuple[Label, FloatArray, int] | None:
    """Return the label that the most leading `lines` form, their box, and their number."""
    box, text, match = boxes[0], "", None
    for line_count, (line, line_box) in enumerate(zip(lines, boxes, strict=True), 1):
        if not has_overlap(line_box + np.array([-1, -1, 1, 1]) * line.size, box):
            break
        box = np.concatenate([np.minimum(box, line_box)[:2], np.maximum(box, line_box)[2:]])
        text += " " + line.text
        for label in labels_by_text.get(_normalise_text(text), []):
            has_style = label.color is None or (line_count, line.color) == (1, label.color)
            if has_style and label.is_in_position(box) and line.angle == label.angle:
                match = label, box, line_count
                break
    return match


def _is_optional(label: Label, scene: Scene, drawn_indices: Iterable[int]) -> bool:
    """Return whether `label` is a direct label, or a legend entry that a drawn one repeats."""
    if label.annotation_index is not None:
        return scene.annotations[label.annotation_index].placement == "line"
    if label.mark_index is None:
        return False
    annotations = (scene.annotations[index] for index in drawn_indices)
    return any(item.repeats_legend(label.phrase) for item in annotations)


def match_labels(frame: Frame, font: str) -> LabelMatches:
    """Match the frame's text to its expected labels. A wrapped label spans consecutive lines."""
    lines = _list_text_lines(frame.items)
    boxes = [_compute_text_box(line, font) for line in lines]
    unmatched: dict[str, list[Label]] = {}
    for label in _list_expected_labels(frame):
        unmatched.setdefault(_normalise_text(to_plain_text(label.phrase)), []).append(label)
    legend_boxes, unexpected_lines, start = {}, [], 0
    annotation_boxes, annotation_lines = {}, []
    while start < len(lines):
        window = slice(start, start + MAX_LINES_PER_LABEL)
        match = _find_longest_match(lines[window], boxes[window], unmatched)
        if match is None:
            unexpected_lines.append(lines[start].text)
            start += 1
            continue
        label, box, line_count = match
        unmatched[_normalise_text(to_plain_text(label.phrase))].remove(label)
        if label.annotation_index is not None:
            annotation_boxes[label.annotation_index] = box
            annotation_lines.append(lines[start])
        start += line_count
        if label.mark_index is not None:
            legend_boxes[label.mark_index] = box
    missing_labels = [
        label
        for labels in unmatched.values()
        for label in labels
        if not _is_optional(label, frame.scene, annotation_boxes)
    ]
    return LabelMatches(
        legend_boxes, annotation_boxes, annotation_lines, missing_labels, unexpected_lines
    )


def verify_labels(file_name: str, matches: LabelMatches) -> Findings:
    """Fail each missing label, with the most similar unexpected line, and each other such line."""
    unexpected_lines = list(matches.unexpected_lines)
    for label in matches.missing_labels:
        expected, actual, description = to_plain_text(label.phrase), "", "nothing"
        if similar_lines := difflib.get_close_matches(expected, unexpected_lines[:200], 1, 0.4):
            actual = similar_lines[0]
            unexpected_lines.remove(actual)
            description = "it out of place" if actual == expected else f'"{actual}"'
        subject = find_missing_entry_id(label.phrase, actual) or label.role
        yield Failure(file_name, subject, f'"{expected}"', description)
    for line in unexpected_lines:
        yield Failure(file_name, None, "only text that the ledger explains", f'"{line}"')


def verify_visibility(
    file_name: str, page: Page, frames: list[Frame], font: str, annotation_lines: Collection[Text]
) -> Findings:
    """Fail each line of text that is faint, tiny, off the page, or over other text or axes.

    `annotation_lines` have a verified colour and position, which can be inside their axes.
    """
    lines = _list_text_lines(page.items)
    boxes = np.array([_compute_text_box(line, font) for line in lines]).reshape(-1, 4)
    for index, (line, box) in enumerate(zip(lines, boxes, strict=True)):
        overlaps = np.minimum(boxes[:index, 2:], box[2:]) - np.maximum(boxes[:index, :2], box[:2])
        is_annotation = line in annotation_lines
        is_legible = line.color in LEGIBLE_COLORS or (is_annotation and is_text_color(line.color))
        is_on_axes = any(has_overlap(box, frame.box, 0.5) for frame in frames)
        conditions = {
            "faint or transparent": not is_legible or line.opacity != 1,
            "too small": not line.size >= MIN_FONT_SIZE,
            "outside the canvas": not page.contains_box(box),
            "on top of other text": (overlaps > 0.5).all(axis=1).any(),
            "on top of the axes": is_on_axes and not is_annotation,
        }
        if problems := [problem for problem, is_present in conditions.items() if is_present]:
            expected = f'"{line.text}" to be plainly visible'
            yield Failure(file_name, None, expected, f"it {' and '.join(problems)}")
