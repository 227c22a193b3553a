"""Join one block of predictions to one block of labels, and report the unmatched ids."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from prledger.config.project import Config
from prledger.data.blocks import Block, SubjectIndex, remove_excluded_subjects
from prledger.data.numbers import find_true_rows
from prledger.errors import InputError, format_examples
from prledger.metrics.arrays import IntArray

DROP_REMEDY = "Fix them, or set `missing: drop` to leave them out and report the count."


def is_label_join(blocks: list[Block]) -> bool:
    """Return whether `blocks` are one file of predictions and one of labels, neither split."""
    return [block.file.location.is_labels for block in blocks] == [False, True]


def build_unmatched_error(index: SubjectIndex) -> InputError:
    """Report the ids that only one file of a label join has."""
    predictions, labels = remove_excluded_subjects(index.blocks)
    remedy = DROP_REMEDY
    if (_find_partners(labels, predictions, index.subject_count) < 0).any():
        remedy = f"`missing: rank_last` keeps labelled rows that have no score. {remedy}"
    return InputError(
        "\n".join([*index.unmatched_messages, f"Unmatched ids are compared as text. {remedy}"])
    )


def _find_partners(block: Block, other: Block, subject_count: int) -> IntArray:
    """Return, for each row of `block`, the index of its subject in `other`, or -1."""
    positions = np.full(subject_count + 1, -1, np.int32)
    positions[other.subjects] = np.arange(len(other.subjects))
    positions[-1] = -1  # a row with no subject matches nothing
    partners: IntArray = positions[block.subjects]
    return partners


def _describe_unmatched_rows(
    config: Config, index: SubjectIndex, unmatched: Block, other: Block
) -> str:
    """Return the location, the count and some examples of the ids that `other` lacks."""
    assert index.ids is not None
    examples = [
        "" if subject < 0 else index.ids[subject].as_py()
        for subject in unmatched.subjects[:5].tolist()
    ]
    id_column = unmatched.file.table.get_column(config.columns.ids[0])
    return (
        f"{id_column.describe_location(int(unmatched.rows[0]))}: {len(unmatched.rows)} ids are "
        f"not in {other.file.table.name}: {format_examples(examples)}."
    )


def _has_equal_text(predictions: Block, labels: Block, column_name: str) -> bool:
    """Return whether two aligned blocks agree in a column, apart from spacing and ".0"."""
    texts = [
        pc.utf8_trim_whitespace(block.file.table.get_column(column_name).to_text().take(block.rows))
        for block in (predictions, labels)
    ]
    differing_rows = find_true_rows(pc.not_equal(*texts))
    first, second = (
        pc.replace_substring_regex(text.take(differing_rows), r"^(-?\d+)\.0+$", r"\1")
        for text in texts
    )
    return bool(first.equals(second))


def _unbind_copied_columns(predictions: Block, labels: Block) -> Block:
    """Read a column that is equal in both files from the labels file, with its value labels."""
    bindings = [
        binding
        for binding in predictions.file.bindings
        if binding not in labels.file.bindings
        or not _has_equal_text(predictions, labels, binding.column_name)
    ]
    return replace(predictions, file=replace(predictions.file, bindings=bindings))


def join_labels(config: Config, index: SubjectIndex) -> SubjectIndex:
    """Align the labels with the predictions, whose row order is retained.

    Under `missing: drop`, rows with a blank or unmatched id are removed and counted. Otherwise
    unmatched rows stay, and the values that they lack are missing values.
    """
    predictions, labels = remove_excluded_subjects(index.blocks)
    label_positions = _find_partners(predictions, labels, index.subject_count)
    prediction_positions = _find_partners(labels, predictions, index.subject_count)
    unmatched_pairs = [
        (predictions.filter_rows(label_positions < 0), labels),
        (labels.filter_rows(prediction_positions < 0), predictions),
    ]
    messages = [
        _describe_unmatched_rows(config, index, unmatched, other)
        for unmatched, other in unmatched_pairs
        if len(unmatched.rows)
    ]
    is_matched = label_positions >= 0
    if not is_matched.any():
        raise build_unmatched_error(replace(index, unmatched_messages=messages))
    if messages and config.missing != "drop":
        return index if config.ranks_unscored else replace(index, unmatched_messages=messages)
    matched_subjects = predictions.subjects[is_matched]
    subjects = np.arange(len(matched_subjects), dtype=np.int32)
    labels = Block(labels.file, labels.levels, labels.rows[label_positions[is_matched]], subjects)
    predictions = Block(
        predictions.file, predictions.levels, predictions.rows[is_matched], subjects
    )
    unmatched_count = sum(len(unmatched.rows) for unmatched, _ in unmatched_pairs)
    return SubjectIndex(
        blocks=[_unbind_copied_columns(predictions, labels), labels],
        subject_count=len(subjects),
        ids=None if index.ids is None else index.ids.take(matched_subjects),
        id_parts={name: part.take(matched_subjects) for name, part in index.id_parts.items()},
        unpaired_count=unmatched_count * max(len(config.tasks), 1),
        unmatched_messages=messages,
    )
