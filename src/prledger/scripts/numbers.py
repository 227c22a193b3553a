"""Read and validate the `numbers.csv` that a script wrote."""

import re
from collections.abc import Mapping
from pathlib import Path

from prledger.config.project import Config
from prledger.config.section import normalize_single_line
from prledger.data.categories import normalize_level
from prledger.errors import InputError, format_examples, quote_value, suggest_nearest
from prledger.io.formats.detection import read_table
from prledger.io.formats.header import build_missing_column_error, normalize_column_name
from prledger.io.table import SourceTable
from prledger.scripts.execution import NUMBERS_FILE, describe_script
from prledger.scripts.names import MeasureNameValidator
from prledger.scripts.record import ScriptNumber
from prledger.scripts.statistics import iter_statistics

REQUIRED_COLUMNS = ("measure", "value")
COLUMNS = (*REQUIRED_COLUMNS, "dataset", "task", "repeat", "model", "low", "high", "description")
# What R and pandas call a column of row names, after `normalize_column_name`.
INDEX_COLUMN_PATTERN = re.compile(r"|x|index|unnamed:\d+|\.\.\.\d+|row\.?names?")
MISSING_TEXTS = frozenset({"", "NA", "<NA>", "NaN", "nan", "None"})
NUMBER_PATTERN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
MAX_NUMBER_COUNT = 100_000
MAX_TEXT_LENGTH = 300
MAX_EXACT_INTEGER = 2**53
MAX_MAGNITUDE = 1e300  # so that a sum over repeats is finite too


def _validate_columns(table: SourceTable) -> None:
    """Reject a missing column, and an unknown one, whose values would be lost."""
    for name in REQUIRED_COLUMNS:
        if name not in table.columns:
            raise build_missing_column_error(name, table.header, NUMBERS_FILE)
    for name in table.header:
        normalized_name = normalize_column_name(name)
        if normalized_name not in COLUMNS and not INDEX_COLUMN_PATTERN.fullmatch(normalized_name):
            raise InputError(
                f"{NUMBERS_FILE}: {quote_value(name)} is not a known column."
                f"{suggest_nearest(name, COLUMNS)}\nThe columns are {', '.join(COLUMNS)}."
            )
    if len(table.columns["value"]) > MAX_NUMBER_COUNT:
        raise InputError(f"{NUMBERS_FILE} has more than the limit of {MAX_NUMBER_COUNT:,} rows.")


def _parse_text(column: str, text: str) -> str | None:
    """Return a cell of free text, or None if it is missing."""
    if len(text) > MAX_TEXT_LENGTH:
        raise ValueError(f"the {column} is longer than {MAX_TEXT_LENGTH} characters.")
    return None if text in MISSING_TEXTS else normalize_single_line(text)


class _RowParser:
    """Converts the cells of a row to a `ScriptNumber`, or raises ValueError with the cause."""

    def __init__(self, config: Config, *, has_decimal_commas: bool) -> None:
        self._has_decimal_commas = has_decimal_commas
        self._name_validator = MeasureNameValidator(config)
        self._primary_dataset = config.primary_dataset
        datasets = [*config.evaluated_datasets, *config.all_datasets]
        self._levels = {
            "dataset": {name: name for name in datasets},
            "task": {name: name for name in config.tasks},
            "model": {config.get_model_name(key): key for key in config.models}
            | {key: key for key in config.models},
        }

    def _parse_level(self, column: str, text: str) -> str | None:
        """Return the config's name for a data set, task or model, or None if it is missing."""
        levels = self._levels[column]
        if text in levels or text in MISSING_TEXTS:
            return levels.get(text)
        if level := levels.get(normalize_level(text, "matters")):  # pandas writes task 1 as 1.0
            return level
        names = dict.fromkeys(levels.values())
        raise ValueError(
            f"the {column} {quote_value(text)} is not in config.yaml."
            f"{suggest_nearest(text, names)}\nLeave the cell empty"
            + (f", or use one of {format_examples(names, 20)}." if names else ".")
        )

    def _parse_number(self, column: str, text: str) -> int | float:
        literal = text.replace(",", ".") if self._has_decimal_commas else text
        if not NUMBER_PATTERN.fullmatch(literal) or abs(number := float(literal)) > MAX_MAGNITUDE:
            subject = quote_value(text) if text else "an empty cell"
            raise ValueError(
                f"{subject} in the column {quote_value(column)} is not a finite number.\n"
                "Write a number without a unit, or leave the row out."
            )
        return int(number) if number.is_integer() and abs(number) < MAX_EXACT_INTEGER else number

    def _parse_limits(self, low_text: str, high_text: str) -> tuple[float | None, float | None]:
        if low_text in MISSING_TEXTS and high_text in MISSING_TEXTS:
            return None, None
        if low_text in MISSING_TEXTS or high_text in MISSING_TEXTS:
            raise ValueError("it has only one of low and high.\nGive both limits, or neither.")
        low, high = self._parse_number("low", low_text), self._parse_number("high", high_text)
        if low > high:
            raise ValueError(f"low ({low_text}) is greater than high ({high_text}).")
        return low, high

    def parse_row(self, cells: Mapping[str, str]) -> ScriptNumber:
        """Parse a row, whose `cells` has a text for each of `COLUMNS`."""
        model = self._parse_level("model", cells["model"])
        if cells["measure"] in MISSING_TEXTS:
            raise ValueError("the measure is missing.")
        self._name_validator.validate_name(cells["measure"], model)
        repeat = _parse_text("repeat", cells["repeat"])
        low, high = self._parse_limits(cells["low"], cells["high"])
        return ScriptNumber(
            measure=cells["measure"],
            value=self._parse_number("value", cells["value"]),
            dataset=self._parse_level("dataset", cells["dataset"]) or self._primary_dataset,
            task=self._parse_level("task", cells["task"]),
            repeat=repeat and normalize_level(repeat, "matters"),
            model=model,
            low=low,
            high=high,
            description=_parse_text("description", cells["description"]),
        )


def _parse_rows(config: Config, table: SourceTable) -> list[ScriptNumber]:
    parser = _RowParser(config, has_decimal_commas=table.separator == ";")
    columns = {name: table.get_column(name).to_text().to_pylist() for name in table.columns}
    numbers = []
    for index, texts in enumerate(zip(*columns.values(), strict=True)):
        cells = dict.fromkeys(COLUMNS, "") | dict(zip(columns, map(str.strip, texts), strict=True))
        try:
            numbers.append(parser.parse_row(cells))
        except ValueError as error:
            location = f"{NUMBERS_FILE}, {table.unit} {table.get_line_number(index)}"
            raise InputError(f"{location}: {error}") from None
    return numbers


def _reject_duplicate_ids(table: SourceTable, numbers: list[ScriptNumber]) -> None:
    """Raise InputError if two rows, their limits or their mean over repeats share an id."""
    first_indices: dict[str, int] = {}
    for index, statistic in iter_statistics(numbers):
        entry_id = statistic.key.id
        if entry_id in first_indices:
            first_line, line = map(table.get_line_number, sorted([first_indices[entry_id], index]))
            is_mean = statistic.key.repeat != numbers[index].repeat
            raise InputError(
                f"{NUMBERS_FILE}, {table.unit} {line}: the id {quote_value(entry_id)} is a "
                f"duplicate of one from {table.unit} {first_line}.\n"
                + (
                    "The mean and SD over repeats are computed. Remove or rename the row for them."
                    if is_mean
                    else "Give each row its own measure, dataset, task, repeat or model."
                )
            )
        first_indices[entry_id] = index


def read_script_numbers(key: str, config: Config, output_directory: Path) -> list[ScriptNumber]:
    """Return the numbers that the script `key` wrote to `output_directory`, if any.

    Raises
    ------
    InputError
        If the file is malformed, or a row is invalid or a duplicate.
    """
    path = output_directory / NUMBERS_FILE
    if not path.is_file():
        return []
    try:
        table = read_table(path, COLUMNS)
        _validate_columns(table)
        numbers = _parse_rows(config, table)
        _reject_duplicate_ids(table, numbers)
    except InputError as error:
        raise InputError(f"{describe_script(key, config.scripts[key])}: {error}") from None
    return numbers
