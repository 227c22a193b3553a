"""Verify that each annotation is drawn beside what it describes, and covers no mark."""

from collections.abc import Callable, Mapping

import numpy as np

from prledger.auditing.figures.frames import Frame
from prledger.auditing.results import Failure, Findings
from prledger.figures.occupancy import sample_stroke
from prledger.figures.scene import Annotation
from prledger.ledger.phrases import to_plain_text
from prledger.metrics.arrays import FloatArray

# In points:
MAX_LABEL_DISTANCE = 8  # from a direct label to its line
MAX_COLUMN_DISTANCE = 20  # from the axes to a row's value
MAX_KEY_HEIGHT = 400  # above the axes
MAX_OFFSET = 0.3  # of text from its position, in text heights
MAX_WIDTH_ERROR = 1.5  # of text in a font that is not installed, in estimated widths


def build_position_test(frame: Frame, annotation: Annotation) -> Callable[[FloatArray], bool]:
    """Return a test of whether a text's bounding box is where `annotation` belongs."""
    left, _, right, top = frame.box
    x, y = frame.to_page([annotation.x], [annotation.y])[0]

    def is_in_position(box: FloatArray) -> bool:
        height = box[3] - box[1]
        is_level = abs((box[1] + box[3]) / 2 - y) < MAX_OFFSET * height
        is_inside = (box[:2] >= frame.box[:2]).all() and (box[2:] <= frame.box[2:]).all()
        match annotation.placement:
            case "row":
                return bool(is_level and 0 < box[0] - right < MAX_COLUMN_DISTANCE)
            case "point":
                return bool(is_level and abs(box[2] - x) < height + 0.3 * (box[2] - box[0]))
            case "line":
                return bool(is_inside)
        is_above = top <= box[1] < top + MAX_KEY_HEIGHT and left - 100 < box[0] < right
        return bool(is_inside or is_above)

    return is_in_position


def _compute_distance(box: FloatArray, points: FloatArray) -> float:
    """Return the distance from `box` to the nearest of `points`, which is 0 if one is inside."""
    offsets = np.maximum(np.maximum(box[:2] - points, points - box[2:]), 0)
    return float(np.hypot(*offsets.T).min(initial=np.inf))


def verify_annotation_positions(
    file_name: str, frame: Frame, boxes: Mapping[int, FloatArray], *, has_exact_widths: bool
) -> Findings:
    """Verify that no key or direct label covers a mark, and that a label is nearest its own line.

    `boxes` maps an annotation's index to the bounding box of its text. Unless
    `has_exact_widths`, those boxes are low estimates, and a label may reach its line further right.
    """
    annotations = frame.scene.annotations
    indices = [index for index in boxes if annotations[index].placement not in ("row", "point")]
    origin, axes_size = frame.box[:2], frame.box[2:] - frame.box[:2]
    strokes = frame.strokes if indices else []
    samples = [origin + sample_stroke(frame.scene, stroke, axes_size) for stroke in strokes]
    for index in indices:
        annotation, text = annotations[index], to_plain_text(annotations[index].text)
        distances = [_compute_distance(boxes[index], points) for points in samples]
        nearest_name = strokes[int(np.argmin(distances))].mark.name
        if min(distances) == 0:
            yield Failure(file_name, nearest_name, "it to be visible", f'"{text}" on top of it')
        elif annotation.placement == "line":
            box = boxes[index].copy()
            box[2] += 0 if has_exact_widths else MAX_WIDTH_ERROR * (box[2] - box[0])
            own_index = [stroke.mark.name for stroke in strokes].index(str(annotation.mark))
            if _compute_distance(box, samples[own_index]) <= min(MAX_LABEL_DISTANCE, *distances):
                continue
            actual = f"it {min(distances):.0f} pt from {nearest_name}, the nearest mark"
            yield Failure(file_name, annotation.mark, f'"{text}" beside its own line', actual)
