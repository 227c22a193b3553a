"""Decide which rows of a data set's blocks are the same subject, by id or by position."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.config.datasets import Dataset
from prledger.config.project import Config
from prledger.data.axes import describe_levels
from prledger.data.blocks import Block, SubjectIndex, split_file
from prledger.data.categories import find_blank_rows, join_id_parts, normalize_level, parse_id_text
from prledger.data.joining import DROP_REMEDY, is_label_join, join_labels
from prledger.data.numbers import find_true_rows
from prledger.data.source_files import SourceFile
from prledger.errors import InputError
from prledger.io.table import SourceTable
from prledger.metrics.arrays import BoolArray, IntArray

DUPLICATE_ID_REMEDY = (
    "If rows recur for each method, task or seed, name that column as `columns.model`, "
    "`columns.task` or `columns.repeat`. A subject is in one fold only, so seeds are a `repeat`, "
    "not a `fold`. Imputed data needs `columns.imputation`. If a subject has several observations, "
    "name this column as `columns.cluster` instead. Otherwise remove the duplicates."
)
NO_SUBJECT = -1


def _index_by_position(config: Config, dataset: Dataset, blocks: list[Block]) -> SubjectIndex:
    """Pair rows by their order. Tasks that never share a row of a file have separate subjects."""
    if len(blocks) == 1:
        return SubjectIndex(blocks, len(blocks[0].rows))
    has_separate_tasks = all("task" in block.levels for block in blocks)
    blocks_by_task = defaultdict(list)
    for block in blocks:
        blocks_by_task[block.levels["task"] if has_separate_tasks else ""].append(block)
    numbered_blocks, subject_count = [], 0
    for first, *others in blocks_by_task.values():
        # Rubin's rules pair no rows between imputations, so these need no ids.
        imputations = {block.levels.get("repeat") for block in (first, *others)} - {None}
        has_only_imputations = config.columns.imputation and len(imputations) > len(others)
        if others and dataset.join != "position" and not has_only_imputations:
            raise InputError(
                f"{first} and {others[0]}: nothing says which rows are the same subject.\n"
                "Set `columns.id`, or `join: position` in the data set if they are in one order."
            )
        for other in others:
            if len(other.rows) != len(first.rows):
                raise InputError(
                    f"{first} has {len(first.rows)} rows, but {other} has {len(other.rows)}.\n"
                    "`join: position` needs equal lengths. Join on `columns.id` instead."
                )
        subjects = np.arange(subject_count, subject_count + len(first.rows), dtype=np.int32)
        numbered_blocks += [replace(block, subjects=subjects) for block in (first, *others)]
        subject_count += len(subjects)
    return SubjectIndex(numbered_blocks, subject_count)


def _find_repeated_rows(subjects: IntArray) -> BoolArray:
    """Mark each row whose subject also has an earlier row."""
    is_repeated = subjects != NO_SUBJECT
    is_repeated[np.unique(subjects, return_index=True)[1]] = False
    return is_repeated


def _find_empty_rows(block: Block) -> BoolArray:
    """Mark the rows that are blank in all of their file's outcome, score and feature columns."""
    names = {
        binding.column_name
        for binding in block.file.bindings
        if binding.field.role in ("outcome", "score", "feature")
    }
    table = block.file.table.take_rows(block.rows)
    is_empty = np.full(len(block.rows), bool(names))
    for name in names:
        is_empty &= find_blank_rows(table.get_column(name))
    return is_empty


def _resolve_duplicates(config: Config, block: Block, scratch: IntArray) -> Block:
    """Reject an id that occurs twice in `block`, except in empty rows, which lose their subject.

    REDCap writes such a row for each instance of a repeating form. It is incomplete, and not a
    duplicate. `scratch` has an element for each subject, and one more for `NO_SUBJECT`.
    """
    subjects, positions = block.subjects, np.arange(len(block.rows), dtype=np.int32)
    scratch[subjects] = positions
    if ((scratch[subjects] == positions) | (subjects == NO_SUBJECT)).all():
        return block
    is_empty = _find_empty_rows(block)
    has_other_row = _find_repeated_rows(subjects) | np.isin(subjects, subjects[~is_empty])
    subjects = np.where(is_empty & has_other_row, NO_SUBJECT, subjects)
    duplicates = np.flatnonzero(_find_repeated_rows(subjects))
    if len(duplicates):
        table = block.file.table
        first_row = int(block.rows[np.argmax(subjects == subjects[duplicates[0]])])
        file_suffix = f" of {table.get_file_name(first_row)}" if table.get_file_name else ""
        cause = (
            f"is a duplicate id{describe_levels(block.levels)}, "
            f"first seen on {table.unit} {table.get_line_number(first_row)}{file_suffix}"
        )
        id_column = table.get_column(config.columns.ids[0])
        raise id_column.build_error(block.rows[duplicates], cause, DUPLICATE_ID_REMEDY)
    return replace(block, subjects=subjects)


def _list_axis_values(
    config: Config, file: SourceFile, table: SourceTable, rows: IntArray
) -> list[tuple[str, ...]]:
    """Return the task, model and repeat of `rows` of `table`, as `file` spells them."""
    names = (config.columns.axes[axis] for axis in file.axes)
    columns = [table.get_column(name).to_text().take(rows).to_pylist() for name in names]
    return list(zip(*columns, strict=True)) if columns else [()] * len(rows)


def _record_excluded_subjects(config: Config, blocks: list[Block], ids: pa.Array) -> list[Block]:
    """Set `excluded_subjects` in the blocks of one file. `ids` holds each subject's id."""
    file = blocks[0].file
    table = file.excluded_table
    if table is None:
        return blocks
    letter_case = "ignore" if config.letter_case == "ignore" else "matters"

    @cache
    def normalize_levels(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(normalize_level(name, letter_case) for name in names)

    row_ids = join_id_parts([parse_id_text(table.get_column(name)) for name in config.columns.ids])
    subjects = pc.index_in(row_ids, ids, skip_nulls=True)
    row_levels = _list_axis_values(config, file, table, find_true_rows(subjects.is_valid()))
    subjects_by_levels = defaultdict(list)
    for levels, subject in zip(row_levels, subjects.drop_null().to_pylist(), strict=True):
        subjects_by_levels[normalize_levels(levels)].append(subject)
    first_rows = np.array([block.rows[0] for block in blocks])
    block_levels = _list_axis_values(config, file, file.table, first_rows)
    exclusions = (
        np.array(subjects_by_levels[normalize_levels(levels)], int) for levels in block_levels
    )
    return [
        replace(block, excluded_subjects=np.setdiff1d(excluded, block.subjects))
        for block, excluded in zip(blocks, exclusions, strict=True)
    ]


def _parse_ids(
    config: Config, files: list[SourceFile], *, allow_blanks: bool
) -> dict[str, pa.ChunkedArray]:
    """Return each id column by name, concatenated over `files`."""
    chunks: dict[str, list[pa.Array]] = {name: [] for name in config.columns.ids}
    for file in files:
        for name, part in zip(config.columns.ids, file.parse_id_parts(config), strict=True):
            if part.null_count and not allow_blanks:
                column, rows = file.table.get_column(name), find_true_rows(part.is_null())
                raise column.build_error(rows, "is a missing id", "Give each row one.")
            chunks[name] += part.chunks
    return {name: pa.chunked_array(arrays, pa.string()) for name, arrays in chunks.items()}


def _encode_ids(ids: pa.ChunkedArray) -> tuple[IntArray, pa.Array]:
    """Return each row's subject, numbered by first appearance, and each subject's id."""
    encoded = pc.dictionary_encode(ids).combine_chunks()
    return pc.fill_null(encoded.indices, NO_SUBJECT).to_numpy(), encoded.dictionary


def _index_single_block(config: Config, block: Block) -> SubjectIndex:
    """Make each row a subject. No rows are paired here, so a blank id is not a missing value."""
    id_parts = _parse_ids(config, [block.file], allow_blanks=True)
    ids = join_id_parts(list(id_parts.values()))
    if pc.count_distinct(ids).as_py() + ids.null_count < len(ids):
        subjects, distinct_ids = _encode_ids(ids)
        scratch = np.empty(len(distinct_ids) + 1, np.int32)
        # Empty rows with a repeated id pass here, and are dropped later for lacking an outcome.
        _resolve_duplicates(config, replace(block, subjects=subjects), scratch)
    return SubjectIndex([block], len(ids), ids, id_parts if len(id_parts) > 1 else {})


def _assign_subjects(config: Config, blocks_by_file: dict[SourceFile, list[Block]]) -> SubjectIndex:
    """Assign subject numbers by id. A row with a blank id gets `NO_SUBJECT`."""
    files = list(blocks_by_file)
    id_parts = _parse_ids(config, files, allow_blanks=config.missing == "drop")
    subjects, ids = _encode_ids(join_id_parts(list(id_parts.values())))
    scratch = np.empty(len(ids) + 1, np.int32)
    propagates_filter = not all(file.has_filter_column for file in files)
    blocks, start = [], 0
    for file, unnumbered_blocks in blocks_by_file.items():
        file_subjects = subjects[start : start + file.row_count]
        file_blocks = [
            _resolve_duplicates(config, replace(block, subjects=file_subjects[block.rows]), scratch)
            for block in unnumbered_blocks
        ]
        if propagates_filter:
            file_blocks = _record_excluded_subjects(config, file_blocks, ids)
        blocks += file_blocks
        start += file.row_count
    subject_parts = {}
    if len(id_parts) > 1:
        scratch[subjects] = np.arange(len(subjects))
        subject_parts = {name: part.take(scratch[:-1]) for name, part in id_parts.items()}
    return SubjectIndex(blocks, len(ids), pa.chunked_array([ids]), subject_parts)


def _count_unidentified_subjects(config: Config, unidentified_rows: dict[Block, IntArray]) -> int:
    """Sum each task's largest count, since models and repeats list the same subjects again."""
    return sum(
        max(
            (
                len(rows)
                for block, rows in unidentified_rows.items()
                if block.levels.get("task", task) == task
            ),
            default=0,
        )
        for task in config.tasks or [""]
    )


def _index_by_id(config: Config, files: list[SourceFile]) -> SubjectIndex:
    """Pair rows by id. Where there are rows to pair, a blank id is a missing value."""
    blocks_by_file = {file: split_file(file) for file in files}
    if len(files) == len(blocks_by_file[files[0]]) == 1:
        return _index_single_block(config, blocks_by_file[files[0]][0])
    index = _assign_subjects(config, blocks_by_file)
    unidentified_rows = {
        block: rows
        for block in index.blocks
        if len(rows := block.rows[block.subjects == NO_SUBJECT])
    }
    if unidentified_rows and config.missing != "drop":  # blank ids were rejected by now
        block, rows = next(iter(unidentified_rows.items()))
        id_column = block.file.table.get_column(config.columns.ids[0])
        raise id_column.build_error(rows, "is a repeated id in an empty row", DROP_REMEDY)
    if is_label_join(index.blocks):
        return join_labels(config, index)
    if not unidentified_rows:
        return index
    masks = {file: np.ones(file.row_count, np.bool_) for file in files}
    for block, rows in unidentified_rows.items():
        masks[block.file][rows] = False
    index = _index_by_id(config, [file.filter_rows(mask) for file, mask in masks.items()])
    unidentified_count = _count_unidentified_subjects(config, unidentified_rows)
    return replace(index, unpaired_count=index.unpaired_count + unidentified_count)


def index_subjects(config: Config, dataset: Dataset, files: list[SourceFile]) -> SubjectIndex:
    """Split `files` into blocks, and number the subjects across them."""
    if config.columns.ids:
        return _index_by_id(config, files)
    return _index_by_position(
        config, dataset, [block for file in files for block in split_file(file)]
    )
