"""Split files into blocks, in each of which a subject has at most one row."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from prledger.config.placeholders import PlaceholderValues
from prledger.data.axes import describe_levels
from prledger.data.source_files import SourceFile
from prledger.metrics.arrays import BoolArray, IntArray


@dataclass(frozen=True, eq=False)
class Block:
    """The rows of one file that have the same task, model and repeat.

    Attributes
    ----------
    file
        The file that holds the rows.
    levels
        The task, model and repeat. The rows apply to every level of an axis that is omitted.
    rows
        Indices into `file.table`.
    subjects
        The subject of each of `rows`.
    excluded_subjects
        The subjects that `where` removed from this block, although another file has them.
    """

    file: SourceFile
    levels: PlaceholderValues
    rows: IntArray
    subjects: IntArray
    excluded_subjects: IntArray = field(default_factory=lambda: np.zeros(0, np.int64))

    def __str__(self) -> str:
        """Return the file's name, with the levels that its columns give."""
        levels = {axis: name for axis, name in self.levels.items() if axis in self.file.axes}
        return self.file.table.name + describe_levels(levels)

    def select_values(self, file_values: NDArray[Any]) -> NDArray[Any]:
        """Return the block's part of a column of its file, without copying if that is all of it."""
        is_whole_file = len(self.rows) == len(file_values) and is_increasing(self.rows)
        return file_values if is_whole_file else file_values[self.rows]

    def filter_rows(self, mask: BoolArray) -> Block:
        """Return the block with only the rows in `mask`."""
        return replace(self, rows=self.rows[mask], subjects=self.subjects[mask])


@dataclass(frozen=True)
class SubjectIndex:
    """A data set's blocks, with their subjects numbered from 0.

    Attributes
    ----------
    blocks
        The blocks of every file, in file order.
    subject_count
        One more than the highest subject number.
    ids, id_parts
        Each subject's id, and the columns of an id that has several.
    unpaired_count
        The number of rows dropped for a blank or unmatched id, or for an empty cell in a `where`
        column, counted once in each task.
    unmatched_messages
        For a file and its labels file, descriptions of the ids that only one of them has.
    """

    blocks: list[Block]
    subject_count: int
    ids: pa.ChunkedArray | None = None
    id_parts: dict[str, pa.ChunkedArray] = field(default_factory=dict)
    unpaired_count: int = 0
    unmatched_messages: list[str] = field(default_factory=list)


def is_increasing(values: IntArray) -> bool:
    """Return whether `values` is strictly increasing."""
    return bool((values[1:] > values[:-1]).all())


def compute_union(arrays: Iterable[IntArray]) -> IntArray:
    """Return the distinct values in order: the first array itself, if it already is that."""
    first, *others = {id(array): array for array in arrays}.values()
    others = [array for array in others if not np.array_equal(array, first)]
    if not others and is_increasing(first):
        return first
    values = np.concatenate([first, *others])
    values.sort()
    union: IntArray = values[np.r_[True, values[1:] != values[:-1]]]
    return union


def split_file(file: SourceFile) -> list[Block]:
    """Split `file` by its axes. Until subjects are numbered, a block's subjects are its rows."""
    if not file.axes:
        all_rows = np.arange(file.row_count, dtype=np.int32)
        return [Block(file, file.location.levels, all_rows, all_rows)]
    key_count = math.prod(len(column.names) + 1 for column in file.axes.values())
    keys = np.zeros(file.row_count, np.min_scalar_type(key_count))  # short keys sort in linear time
    for column in file.axes.values():
        keys *= len(column.names) + 1
        keys += (column.codes + 1).astype(keys.dtype)
    order = np.argsort(keys, kind="stable")
    blocks = []
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        levels = {
            axis: column.names[column.codes[rows[0]]]
            for axis, column in file.axes.items()
            if column.codes[rows[0]] >= 0
        }
        blocks.append(Block(file, file.location.levels | levels, rows, rows))
    return blocks


def remove_excluded_subjects(blocks: Sequence[Block]) -> list[Block]:
    """Apply `where` to the blocks that lack its columns, by the subjects that the others lost."""
    exclusions = [block.excluded_subjects for block in blocks if len(block.excluded_subjects)]
    if not exclusions:
        return list(blocks)
    excluded_subjects = compute_union(exclusions)
    filtered_blocks = {
        block: block.filter_rows(~np.isin(block.subjects, excluded_subjects))
        for block in set(blocks)
        if not block.file.has_filter_column
    }
    return [filtered_blocks.get(block, block) for block in blocks]
