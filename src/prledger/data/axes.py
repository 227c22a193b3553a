"""Parse the task, model and repeat columns of long tables."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from prledger.config.placeholders import PlaceholderValues
from prledger.config.project import Config
from prledger.data.categories import Categorical, normalize_level, parse_categorical
from prledger.data.level_names import get_value_label
from prledger.data.source_files import SourceFile
from prledger.errors import InputError, format_examples, quote_value, suggest_nearest
from prledger.io.table import SourceColumn

UnlistedLevels = dict[str, list[str]]  # by axis, the tasks or models that the config does not list


def describe_levels(levels: PlaceholderValues) -> str:
    """Return a suffix for a location in a message, such as `, task "AF", repeat "2"`."""
    return "".join(f", {axis} {quote_value(name)}" for axis, name in levels.items())


def build_absent_level_error(
    location: str, axis: str, name: str, unlisted_names: Sequence[str]
) -> InputError:
    """Report that a task or model of the config has no rows."""
    hint = f"The data also has {format_examples(unlisted_names, 20)}. " if unlisted_names else ""
    remedy = "Correct `tasks`." if axis == "task" else "Correct the model's `name`."
    return InputError(
        f"{location}: there are no rows for the {axis} {quote_value(name)}."
        f"{suggest_nearest(name, unlisted_names)}\n{hint}{remedy}"
    )


def _parse_repeats(column: SourceColumn) -> Categorical:
    """Parse a repeat column. A blank, which means every repeat, gets the code -1."""
    repeats = parse_categorical(column, "matters")
    return Categorical(repeats.codes, [normalize_level(name, "matters") for name in repeats.names])


def _parse_listed_levels(
    config: Config, axis: str, column: SourceColumn
) -> tuple[Categorical, list[str]]:
    """Code a task or model column by the config's list, and return the unlisted values too."""
    encoded = pc.dictionary_encode(column.to_text()).combine_chunks()
    value_index = encoded.indices.to_numpy()
    values = [column.labels.get(text, text) for text in encoded.dictionary.to_pylist()]
    names = config.listed_levels[axis]
    exact_codes = {
        normalize_level(get_value_label(column, name), "matters"): code
        for code, name in enumerate(names)
    }
    caseless_codes = {normalize_level(name): code for code, name in enumerate(names)}
    codes = []
    for index, value in enumerate(values):
        if not value.strip():
            rows = np.flatnonzero(value_index == index)
            raise column.build_error(rows, f"names no {axis}", "Give each row one.")
        code = exact_codes.get(normalize_level(value, "matters"), -1)
        if code < 0 and config.letter_case != "matters":
            code = caseless_codes.get(normalize_level(value), -1)
            if code >= 0 and config.letter_case is None:
                raise column.build_error(
                    np.flatnonzero(value_index == index),
                    f"differs only in letter case from {quote_value(names[code])}",
                    "Spell them alike, or set `letter_case` to ignore or matters.",
                )
        codes.append(code)
    unlisted_names = [value for value, code in zip(values, codes, strict=True) if code < 0]
    return Categorical(np.array(codes, np.int32)[value_index], names), unlisted_names


def _parse_file_axes(config: Config, file: SourceFile, unlisted: UnlistedLevels) -> SourceFile:
    """Set the axes of `file`, remove its unlisted levels' rows, and add those to `unlisted`."""
    columns = {
        axis: file.table.get_column(column_name)
        for axis, column_name in config.columns.axes.items()
        if column_name in file.table.columns and axis not in file.location.levels
    }

    def parse_axis(axis: str) -> tuple[Categorical, list[str]]:
        if axis == "repeat":
            return _parse_repeats(columns[axis]), []
        return _parse_listed_levels(config, axis, columns[axis])

    with ThreadPoolExecutor(2) as executor:
        results = list(executor.map(parse_axis, columns))
    axes, is_listed = {}, np.ones(file.row_count, np.bool_)
    for axis, (levels, unlisted_names) in zip(columns, results, strict=True):
        axes[axis] = levels
        if unlisted_names:
            unlisted[axis] = list(dict.fromkeys([*unlisted.get(axis, []), *unlisted_names]))
            is_listed &= levels.codes >= 0
    if not is_listed.any():
        axis = next(iter(unlisted))
        first_name = config.listed_levels[axis][0]
        raise build_absent_level_error(file.table.name, axis, first_name, unlisted[axis])
    return replace(file, axes=axes).filter_rows(is_listed)


def parse_axes(config: Config, files: list[SourceFile]) -> tuple[list[SourceFile], UnlistedLevels]:
    """Set each file's axes, and keep only the tasks and models that the config lists.

    Returns the files, and the tasks and models that were left out.
    """
    unlisted: UnlistedLevels = {}
    return [_parse_file_axes(config, file, unlisted) for file in files], unlisted
