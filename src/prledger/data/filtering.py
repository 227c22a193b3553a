"""Apply a data set's `where` setting to its files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.config.project import Config
from prledger.data.categories import join_id_parts, normalize_level, parse_categorical
from prledger.data.level_names import get_value_label
from prledger.data.source_files import SourceFile
from prledger.errors import InputError, format_examples, quote_value, suggest_nearest
from prledger.io.formats.header import build_missing_column_error
from prledger.io.table import SourceColumn
from prledger.metrics.arrays import BoolArray

STRAY_CHARACTERS = ".,;*_'\"\0"

RowMasks = dict[SourceFile, BoolArray]


def _match_values(config: Config, column: SourceColumn, values: Sequence[str]) -> BoolArray:
    """Mark the rows that have one of `values`. Each must occur, and none with a stray mark.

    The value "" selects the rows that have no value.
    """
    levels = parse_categorical(column, config.letter_case)
    keys = [normalize_level(name, config.letter_case) for name in levels.names]
    requested = {
        normalize_level(get_value_label(column, value), config.letter_case): value
        for value in values
    }
    for key, value in requested.items():
        if key and key not in keys:
            raise InputError(
                f"{column.describe_location()}: no row has {quote_value(value)}, which `where` "
                f"asks for.{suggest_nearest(value, levels.names)}\n"
                f"The values are {format_examples(levels.names, 20)}."
            )
    for code, key in enumerate(keys):
        stripped_key = key.strip(STRAY_CHARACTERS)
        if key not in requested and stripped_key in requested and stripped_key.isalpha():
            cause = f"is nearly {quote_value(requested[stripped_key])}, which `where` asks for"
            rows = np.flatnonzero(levels.codes == code)
            raise column.build_error(rows, cause, "Correct or rename it.")
    return np.array([*(key in requested for key in keys), "" in requested])[levels.codes]


def _propagate_by_id(config: Config, files: list[SourceFile], masks: RowMasks) -> RowMasks:
    """Return masks for the other files, which exclude the ids that `masks` exclude everywhere."""
    ids = {file: join_id_parts(file.parse_id_parts(config)) for file in files}
    masked_ids = pa.chunked_array(
        [chunk for file in masks for chunk in ids[file].chunks], pa.string()
    )
    is_selected = np.concatenate(list(masks.values()))
    excluded_ids, selected_ids = masked_ids.filter(~is_selected), masked_ids.filter(is_selected)

    def find_excluded_rows(file_ids: pa.ChunkedArray) -> BoolArray:
        mask = pc.and_not(pc.is_in(file_ids, excluded_ids), pc.is_in(file_ids, selected_ids))
        is_excluded: BoolArray = mask.to_numpy(zero_copy_only=False)
        return is_excluded

    return {file: ~find_excluded_rows(ids[file]) for file in files if file not in masks}


def _propagate_by_position(files: list[SourceFile], masks: RowMasks, column_name: str) -> RowMasks:
    """Return masks for the other files: that of `masks`, for each file of the same length."""
    last_file, last_mask = list(masks.items())[-1]
    for file, mask in masks.items():
        if len(mask) == len(last_mask) and (mask != last_mask).any():
            raise InputError(
                f"{file.table.name} and {last_file.table.name} differ in the column "
                f"{quote_value(column_name)}, so what `where` keeps cannot be paired by position.\n"
                "Join on `columns.id` instead."
            )
    return {
        file: last_mask if file.row_count == len(last_mask) else np.ones(file.row_count, np.bool_)
        for file in files
        if file not in masks
    }


def _build_masks(
    config: Config, files: list[SourceFile], column_name: str, values: Sequence[str]
) -> RowMasks:
    """Evaluate one condition. A file without its column follows the files that have it."""
    masks = {
        file: _match_values(config, file.table.get_column(column_name), values)
        for file in files
        if column_name in file.table.columns
    }
    if not masks:
        raise build_missing_column_error(column_name, files[0].table.header, files[0].table.name)
    if len(masks) == len(files):
        return masks
    if config.columns.ids:
        return masks | _propagate_by_id(config, files, masks)
    return masks | _propagate_by_position(files, masks, column_name)


def apply_where(
    config: Config, files: list[SourceFile], conditions: Mapping[str, Sequence[str]]
) -> list[SourceFile]:
    """Keep the rows that have one of the listed values in every column of `conditions`."""
    if not conditions:
        return files
    masks = [_build_masks(config, files, name, values) for name, values in conditions.items()]

    def filter_file(file: SourceFile) -> SourceFile:
        mask = np.logical_and.reduce([condition_masks[file] for condition_masks in masks])
        if any(name in file.table.columns for name in conditions):
            excluded_table = None if mask.all() else file.table.take_rows(np.flatnonzero(~mask))
            file = replace(file, has_filter_column=True, excluded_table=excluded_table)
        return file.filter_rows(mask)

    return [filter_file(file) for file in files]
