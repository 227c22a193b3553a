"""Test the structure of undeclared columns for signs that the rows are not separate subjects.

A column's name only changes how much evidence its values must give.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.data.pooling import (
    MAX_LIST_COUNT,
    MIN_LEVEL_SIZE,
    MIN_NAMED_LEVEL_SIZE,
    ROLES,
    are_equal_counts_unexplained,
    count_identical_sequences,
    has_equal_counts,
    matches_name_pattern,
)
from prledger.data.recurrence import DEFAULT_THRESHOLDS, SUBJECT_NAME_THRESHOLDS, LevelCounts
from prledger.data.training_rows import MAX_SPLIT_LEVELS, find_held_out_values, split_words
from prledger.errors import InputError
from prledger.io.table import SourceColumn, SourceTable
from prledger.metrics.arrays import BoolArray, IntArray
from prledger.metrics.labels import MISSING

SAMPLE_SIZE = 256  # leading rows, which show whether a column is a continuous measurement
ID_WORD = "id|ids|uid|uuid|identifier|key"
SUBJECT_NAME = re.compile(
    "(patient|pat|pt|u?subject|u?subj|participant|person|individual|donor|animal|user|customer)"
    "(id|uid|no|nr|num|number|code|key|name|identifier)?|id|pid|eid|mrn|row(index|id|ids)"
)
MEASUREMENT_WORD = r"\w*time|days?|weeks?|months?|years?|age|date|duration|follow(up)?|fu|score"
LIST_WORD = f"({ROLES['model']}|{ROLES['repeat']})(name|id)?"
FRACTION_PATTERN = r"^[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?%?$"
NUMBER_PATTERN = r"^-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
DATE_PATTERN = r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ]?(\d\d?[-/.]|[A-Za-z]{3}[-/ ]?)\d{2,4})\b"


@dataclass(frozen=True)
class Finding:
    """A column that must be declared.

    Attributes
    ----------
    column
        Its name.
    kind
        The test that it failed.
    evidence
        A clause for a message. It has counts, and never a value of the column.
    held_out_values
        For `training_rows`, the values of the held-out rows, if they are recognisable.
    """

    column: str
    kind: Literal["training_rows", "repeated_list", "recurring_subjects"]
    evidence: str
    held_out_values: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class OutcomeSample:
    """Rows of a table that are declared to be separate subjects, with one binary outcome.

    Attributes
    ----------
    rows
        Their indices in the table.
    outcome
        The outcome of each.
    has_ids
        Whether the config names an id column.
    clusters
        The declared cluster of each, as a code.
    """

    rows: IntArray
    outcome: BoolArray
    has_ids: bool = False
    clusters: IntArray | None = None


@dataclass(frozen=True)
class EncodedColumn:
    """A column's `name`, its distinct `values` as text, and each row's code, or -1 for a blank."""

    name: str
    values: pa.Array
    codes: IntArray


def build_outcome_sample(
    rows: IntArray, outcome_codes: IntArray, *, has_ids: bool, clusters: IntArray | None = None
) -> OutcomeSample:
    """Keep the `rows` that have an outcome, and contrast the most frequent label with the rest.

    `outcome_codes` and `clusters` have an element for each of `rows`.
    """
    is_labelled = outcome_codes >= 0
    codes = outcome_codes[is_labelled]
    outcome = codes != np.bincount(codes, minlength=1).argmax()
    labelled_clusters = None if clusters is None else clusters[is_labelled]
    return OutcomeSample(rows[is_labelled], outcome, has_ids, labelled_clusters)


def encode_column(column: SourceColumn) -> EncodedColumn:
    """Encode a column without a Python loop over its values, which can all be distinct."""
    encoded = pc.dictionary_encode(pc.utf8_trim_whitespace(column.to_text())).combine_chunks()
    values, codes = encoded.dictionary, encoded.indices.to_numpy()
    is_blank = pc.is_in(pc.ascii_lower(values), pa.array(MISSING)).to_numpy(zero_copy_only=False)
    if is_blank.any():
        codes = np.where(is_blank, -1, np.cumsum(~is_blank) - 1)[codes]
        values = values.filter(~is_blank)
    if column.labels and len(values) <= MAX_SPLIT_LEVELS:
        labels = [column.labels.get(value, value) for value in values.to_pylist()]
        values = pa.array(labels, pa.string())
    return EncodedColumn(column.name, values, codes)


def _is_mostly(values: pa.Array | pa.ChunkedArray, pattern: str) -> bool:
    """Return whether more than half of the leading `values` match `pattern`."""
    matches = pc.match_substring_regex(values[:SAMPLE_SIZE], pattern)
    return bool(2 * (pc.sum(matches).as_py() or 0) > len(matches))


def _has_subject_name(name: str) -> bool:
    return bool(SUBJECT_NAME.fullmatch("".join(split_words(name))))


def _has_id_name(name: str) -> bool:
    return _has_subject_name(name) or matches_name_pattern(name, ID_WORD)


def _is_continuous(column: SourceColumn) -> bool:
    """Return whether the leading rows are mostly distinct fractions, so that no test applies."""
    sample = SourceColumn(column.table, column.name, column.values[:SAMPLE_SIZE]).to_text()
    values = sample.unique()
    is_varied = 2 * len(values) > len(sample)
    return is_varied and _is_mostly(values, FRACTION_PATTERN) and not _has_id_name(column.name)


def _is_row_number(column: SourceColumn) -> bool:
    """Return whether the values are increasing integers, which is far cheaper than hashing them."""
    if not _is_mostly(column.values[:1].cast(pa.string()), r"^\d+$"):
        return False
    try:
        numbers = column.values.cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return False
    return len(numbers) > MAX_SPLIT_LEVELS and bool((numbers[1:] > numbers[:-1]).all())


def _find_training_rows(column: EncodedColumn) -> Finding | None:
    if len(column.values) > MAX_SPLIT_LEVELS:
        return None
    blank_count, *sizes = np.bincount(column.codes + 1).tolist()
    values = find_held_out_values(
        column.name, column.values.to_pylist(), sizes, has_blanks=blank_count > 0
    )
    if values is None:
        return None
    return Finding(column.name, "training_rows", "it seems to mark training rows", values)


def _find_repeated_list(column: EncodedColumn, sample: OutcomeSample) -> Finding | None:
    if sample.clusters is not None or len(column.values) > MAX_LIST_COUNT:
        return None
    codes, outcome = column.codes[sample.rows], sample.outcome
    if level_count := count_identical_sequences(outcome, codes):
        evidence = f"{level_count} of its levels have the same outcomes in the same order"
        return Finding(column.name, "repeated_list", evidence)
    has_list_name = matches_name_pattern(column.name, LIST_WORD)
    min_level_size = MIN_NAMED_LEVEL_SIZE if has_list_name else MIN_LEVEL_SIZE
    if sample.has_ids or not has_equal_counts(outcome, codes, min_level_size):
        return None
    # Stratified folds have equal counts too. Their levels are numbered.
    is_numbered = _is_mostly(column.values, r"(?i)^([^\d]*\d+(\.0)?|(fold.?)?[a-z])$")
    if has_list_name or (not is_numbered and are_equal_counts_unexplained(outcome, codes)):
        evidence = "every level has as many rows and as many positives"
        return Finding(column.name, "repeated_list", evidence)
    return None


def _is_measurement(column: EncodedColumn, codes: IntArray, outcome: BoolArray) -> bool:
    """Return whether the column is a date or a quantity, which can predict the outcome."""
    if _is_mostly(column.values, DATE_PATTERN) or _is_mostly(column.values, FRACTION_PATTERN):
        return True
    if not _is_mostly(column.values, NUMBER_PATTERN):
        return False
    if matches_name_pattern(column.name, MEASUREMENT_WORD):
        return True
    is_number = pc.match_substring_regex(column.values, NUMBER_PATTERN)
    numbers = pc.if_else(is_number, column.values, "inf").cast(pa.float64()).to_numpy()
    ranks = np.append(np.argsort(np.argsort(numbers)), -1)
    counts = LevelCounts.from_codes(ranks[codes], outcome)
    return not (counts.is_uniform or counts.differs_between_neighbours())


def _find_recurring_subjects(column: EncodedColumn, sample: OutcomeSample) -> Finding | None:
    thresholds = SUBJECT_NAME_THRESHOLDS if _has_subject_name(column.name) else DEFAULT_THRESHOLDS
    if not thresholds.level_count <= len(column.values) < len(column.codes):
        return None
    codes, outcome = column.codes[sample.rows], sample.outcome
    counts = LevelCounts.from_codes(codes, outcome)
    if sample.clusters is not None and counts.exceeds(thresholds, len(codes)):
        # Recurrence within a cluster is declared, so each cluster counts once for each value.
        keys = sample.clusters.astype(np.int64) * (len(column.values) + 1) + codes
        first_rows = np.unique(keys, return_index=True)[1]
        codes, outcome = codes[first_rows], outcome[first_rows]
        counts = LevelCounts.from_codes(codes, outcome)
    if not counts.exceeds(thresholds, len(codes)):
        return None
    if not _has_id_name(column.name) and _is_measurement(column, codes, outcome):
        return None
    evidence = (
        f"{len(counts.sizes):,} of its values recur, in {counts.sizes.sum():,} rows, with the same "
        "outcome far more often than by chance"
    )
    return Finding(column.name, "recurring_subjects", evidence)


def inspect_column(
    table: SourceTable, name: str, samples: Sequence[OutcomeSample]
) -> list[Finding]:
    """Return the tests that one column fails. A column of lists or binary data fails none."""
    try:
        source_column = table.get_column(name)
        if _is_continuous(source_column) or _is_row_number(source_column):
            return []
        column = encode_column(source_column)
    except InputError, pa.ArrowException:
        return []
    findings = [_find_training_rows(column)]
    for find_structure in (_find_repeated_list, _find_recurring_subjects):
        sample_findings = (find_structure(column, sample) for sample in samples)
        findings.append(next(filter(None, sample_findings), None))
    return list(filter(None, findings))


def inspect_columns(
    table: SourceTable,
    names: Iterable[str],
    outcome_codes: IntArray,
    blocks: IntArray | None = None,
    *,
    has_ids: bool = False,
    has_clusters: bool = False,
) -> list[Finding]:
    """Return the tests that the columns `names` of `table` fail.

    Parameters
    ----------
    table
        The rows in use.
    names
        The columns that have no declared role.
    outcome_codes
        Each row's label as a code, or -1 where it is missing.
    blocks
        Each row's declared task, model and repeat as one code. The largest block is tested.
    has_ids
        Whether an id column is declared.
    has_clusters
        Whether a cluster column is declared. Only training rows are then looked for.
    """
    rows = np.arange(len(outcome_codes))
    if blocks is not None:
        block_codes, sizes = np.unique(blocks, return_counts=True)
        rows = np.flatnonzero(blocks == block_codes[sizes.argmax()])
    sample = build_outcome_sample(rows, outcome_codes[rows], has_ids=has_ids)
    samples = [] if has_clusters else [sample]
    return [finding for name in names for finding in inspect_column(table, name, samples)]
