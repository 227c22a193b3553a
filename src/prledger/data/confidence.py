"""Detect a score that is the confidence of the predicted class, whichever class that is.

PyCaret's `prediction_score` and a text classifier's `score` are such columns. They are at least
1/K with K classes, and rise with a correct prediction of every class. A score for the positive
class falls with a correct prediction of another class.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from prledger.config.project import Config
from prledger.data.categories import Categorical, parse_categorical
from prledger.data.fields import OUTCOME
from prledger.data.source_files import SourceFile
from prledger.data.stacking import StackedColumns
from prledger.errors import InputError, quote_value
from prledger.io.table import SourceColumn
from prledger.metrics.arrays import FloatArray, IntArray
from prledger.metrics.labels import split_name

PREDICTION_WORD = re.compile(r"y?pred(s|ict|icted|ictions?)?|y?hat")
LABEL_WORD = re.compile(r"label|class")
MIN_ROW_COUNT = 20
MAX_SAMPLE_SIZE = 20_000
MAX_CLASS_COUNT = 20
# The least z score that each predicted class needs, with and without a name that suggests one.
MIN_Z_NAMED, MIN_Z_UNNAMED = -0.5, 3.0


def _has_word(name: str, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.fullmatch, split_name(name)))


def _has_overlapping_scores(scores: FloatArray, predicted: IntArray) -> bool:
    """Return whether the scores of all predicted classes overlap, unlike thresholded ones."""
    by_class = [scores[predicted == code] for code in np.unique(predicted)]
    return len(by_class) > 1 and bool(max(map(np.min, by_class)) < min(map(np.max, by_class)))


def _list_correctness_z(scores: FloatArray, predicted: IntArray, outcome: IntArray) -> list[float]:
    """Return, for each predicted class, the z score of the correlation of score and correctness.

    A predicted class is matched with the outcome that it most often accompanies, relative to that
    outcome's frequency, since the two columns may be coded differently.
    """
    outcome_counts = np.maximum(np.bincount(outcome), 1)
    z_scores = []
    for code in np.unique(predicted):
        class_scores, class_outcome = scores[predicted == code], outcome[predicted == code]
        fractions = np.bincount(class_outcome, minlength=len(outcome_counts)) / outcome_counts
        is_correct = class_outcome == np.argmax(fractions)
        is_defined = np.ptp(class_scores) > 0 and not is_correct.all()
        correlation = np.corrcoef(class_scores, is_correct)[0, 1] if is_defined else 0.0
        z_scores.append(float(correlation * np.sqrt(len(class_scores))))
    return z_scores


def _is_predicted_class(
    name: str, levels: Categorical, scores: FloatArray, outcome: IntArray | None
) -> bool:
    """Return whether `scores` are the confidence of the class in the column `name`."""
    is_complete = (levels.codes >= 0) & ~np.isnan(scores)
    if outcome is not None:
        is_complete &= outcome >= 0
    predicted, scores = levels.codes[is_complete], scores[is_complete]
    if len(scores) < MIN_ROW_COUNT or not _has_overlapping_scores(scores, predicted):
        return False
    is_named = _has_word(name, PREDICTION_WORD)
    if outcome is None:
        return is_named
    z_scores = _list_correctness_z(scores, predicted, outcome[is_complete])
    is_named |= _has_word(name, LABEL_WORD) and any(z_scores)  # not a copy of the outcome
    return min(z_scores) > (MIN_Z_NAMED if is_named else MIN_Z_UNNAMED)


def _iter_class_columns(
    file: SourceFile, rows: IntArray, class_count: int
) -> Iterator[tuple[SourceColumn, Categorical]]:
    """Yield `rows` of each column, other than an outcome, that has at most `class_count` levels."""
    header = file.table.header
    outcome_names = {binding.column_name for binding in file.bindings if binding.field == OUTCOME}
    names = [name for name in header if name.strip() and header.count(name) == 1]
    with suppress(InputError):  # a column that is not in use may hold anything
        table = file.read_selected_rows(names).take_rows(rows)
        for name in table.columns:
            with suppress(InputError):
                column = table.get_column(name)
                if name not in outcome_names and len(column.values.unique()) <= class_count + 1:
                    yield column, parse_categorical(column)


def _iter_suspect_scores(
    config: Config, columns: StackedColumns, class_count: int
) -> Iterator[tuple[SourceFile, str, FloatArray]]:
    """Yield the score columns that lie from 1 / `class_count` to 1, or to 100."""
    ranges: dict[int, tuple[float, float]] = {}  # by array, which a long table's models share
    for field in columns.values:
        if field.role != "score" or config.models[field.name].reads_logits:
            continue
        for file, name, scores in columns.parser.iter_file_columns(field):
            if id(scores) not in ranges:
                ranges[id(scores)] = float(np.fmin.reduce(scores)), float(np.fmax.reduce(scores))
            low, high = ranges[id(scores)]
            scale = 100 if high > 1 and config.models[field.name].percent else 1
            if scale / class_count <= low < high <= scale:
                yield file, name, scores


def reject_confidence_scores(config: Config, columns: StackedColumns) -> None:
    """Raise InputError if a score is the confidence of a predicted class in the same file."""
    class_count = len(columns.parser.level_names[OUTCOME])
    if not 2 <= class_count <= MAX_CLASS_COUNT:
        return
    outcomes = {file: codes for file, _, codes in columns.parser.iter_file_columns(OUTCOME)}
    candidates: dict[SourceFile, list[tuple[SourceColumn, Categorical]]] = {}
    for file, name, scores in _iter_suspect_scores(config, columns, class_count):
        rows = np.linspace(0, len(scores) - 1, min(len(scores), MAX_SAMPLE_SIZE)).astype(np.int64)
        if file not in candidates:
            candidates[file] = list(_iter_class_columns(file, rows, class_count))
        outcome = outcomes[file][rows] if file in outcomes else None
        for column, levels in candidates[file]:
            if _is_predicted_class(column.name, levels, scores[rows], outcome):
                raise InputError(
                    f"{file.table.get_column(name).describe_location()} is never below "
                    f"{np.nanmin(scores):g}, and looks like the confidence of the predicted class "
                    f"in {quote_value(column.name)}, not a score for the positive class.\n"
                    "Set the model's `column` to the positive class's probability. With two "
                    "classes, that is 1 minus the confidence where the predicted class is "
                    "negative. PyCaret writes it with predict_model(..., raw_score=True)."
                )
