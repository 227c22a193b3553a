"""Read a user's files, to list their columns and the tasks, models and repeats in them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from prledger.config.datasets import Dataset
from prledger.config.placeholders import PLACEHOLDER, match_repeats
from prledger.data.categories import Categorical, normalize_level, parse_categorical
from prledger.data.level_names import as_outcome, get_value_label
from prledger.errors import InputError, format_examples, quote_value
from prledger.io.formats.detection import read_table
from prledger.io.formats.header import (
    MissingHeaderError,
    build_missing_column_error,
    normalize_column_name,
)
from prledger.io.table import SourceTable
from prledger.scaffold.options import InitOptions
from prledger.scaffold.patterns import PlaceholderValues, expand_paths, match_pattern

CategoricalTable = dict[str, Categorical]


def is_determined_by(column: Categorical, keys: list[Categorical]) -> bool:
    """Return whether `column` is constant within each combination of `keys`."""
    groups = np.zeros(len(column.codes), dtype=np.int64)
    for key in keys:
        groups = np.unique(groups * (len(key.names) + 1) + key.codes, return_inverse=True)[1]
    pair_count = len(np.unique(groups * (len(column.names) + 1) + column.codes))
    return bool(pair_count == groups.max() + 1)


@dataclass(frozen=True)
class Survey:
    """The content of the files, with every column read as categorical.

    Attributes
    ----------
    files
        The prediction files, with the placeholder values in their names.
    prediction_tables
        The rows of each prediction file that --where keeps.
    label_table
        The same for the file of --labels, and otherwise empty.
    sources
        The same rows as the readers return them: each prediction file, then any of --labels.
    """

    files: dict[Path, PlaceholderValues]
    prediction_tables: list[CategoricalTable]
    label_table: CategoricalTable
    sources: list[SourceTable]

    @property
    def columns(self) -> CategoricalTable:
        """The columns of the labels and of the first prediction file, which represents the rest."""
        return self.prediction_tables[0] | self.label_table

    def list_tables(self) -> list[tuple[CategoricalTable, SourceTable]]:
        """List each file's table with its source."""
        return list(zip([*self.prediction_tables, self.label_table], self.sources, strict=False))

    def match_files(self, pattern: Path) -> Survey:
        """Return the survey with the placeholder values that `pattern` gives its files."""
        matches = match_pattern(pattern.as_posix(), (path.as_posix() for path in self.files))
        return replace(self, files={path: matches.get(path.as_posix(), {}) for path in self.files})

    def list_levels(self, column_name: str) -> list[str]:
        """List a column's distinct values over all files."""
        levels = {
            normalize_level(level): level
            for table in [*self.prediction_tables, self.label_table]
            if column_name in table
            for level in table[column_name].names
        }
        return list(levels.values())

    def list_role_values(self, options: InitOptions, role: str) -> list[str]:
        """List the models, tasks or repeats, from a column's values or from placeholders."""
        outcome = options.outcome or ""
        if role in options.role_columns:
            return self.list_levels(options.role_columns[role])
        if role == "task" and options.has_class_tasks:
            return self._list_scored_classes(options)
        matches = [*self.files.values(), *self._match_score_columns(options)]
        names = list(dict.fromkeys(values[role] for values in matches if role in values))
        if role == "repeat":
            return sorted(match_repeats("{repeat}", names), key=lambda name: (len(name), name))
        if role == "task" and "{task}" in outcome:
            return [name for name in names if outcome.replace("{task}", name) in self.columns]
        return names

    def _list_scored_classes(self, options: InitOptions) -> list[str]:
        """List the outcome's labels, without any that lack the score columns that others have."""
        labels = sorted(self.list_levels(options.outcome or ""))
        scored_labels = {values.get("task") for values in self._match_score_columns(options)}
        return [label for label in labels if label in scored_labels] or labels

    def _match_score_columns(self, options: InitOptions) -> list[PlaceholderValues]:
        """List the placeholder values of each column that a score pattern matches."""
        excluded_names = {options.outcome, *options.cluster, options.weight, options.time}
        excluded_names.update(options.id, options.role_columns.values())
        names = [name for name in self.prediction_tables[0] if name not in excluded_names]
        return [
            values
            for pattern in options.score_columns
            for values in match_pattern(pattern, names).values()
        ]


def _normalize_encoding(encoding: str | None) -> str | None:
    """Validate --encoding as the config does, and return the codec's name."""
    try:
        return Dataset(file="-", encoding=encoding).encoding
    except ValueError:
        raise InputError(
            f"--encoding {encoding} is not an encoding; try utf-8, cp1252 or gbk."
        ) from None


def _filter_rows(
    table: CategoricalTable, source: SourceTable, conditions: dict[str, list[str]], file_name: str
) -> tuple[CategoricalTable, SourceTable]:
    """Keep the rows that meet the --where conditions on this table's columns."""
    for column_name, values in conditions.items():
        if column_name not in table:
            continue
        column = table[column_name]
        level_codes = {normalize_level(level): code for code, level in enumerate(column.names)}
        level_codes[""] = -1
        labels = [get_value_label(source.get_column(column_name), value) for value in values]
        codes = [level_codes.get(normalize_level(label), len(column.names)) for label in labels]
        for label, code in zip(labels, codes, strict=True):
            if code not in column.codes:
                raise InputError(
                    f"{file_name}: no row has {quote_value(label)} in column "
                    f"{quote_value(column_name)}.\n"
                    f"Give --where one of {format_examples(column.names)}."
                )
        row_indices = np.flatnonzero(np.isin(column.codes, codes))
        table = {name: levels.take_rows(row_indices) for name, levels in table.items()}
        source = source.take_rows(row_indices)
    return table, source


def _read_categorical_table(
    path: Path, options: InitOptions, sheet: str | None, header_names: list[str] | None
) -> tuple[CategoricalTable, SourceTable]:
    """Read every uniquely named column. One that an option names is keyed by that spelling."""
    encoding = _normalize_encoding(options.encoding)
    required_names = [
        name
        for name in dict.fromkeys([*options.referenced_columns, *options.subgroup])
        if not PLACEHOLDER.search(name)
    ]
    source = read_table(path, required_names, sheet, encoding, header_names)
    header = [cell.strip() for cell in source.header]
    spellings = {normalize_column_name(name): name for name in required_names if name not in header}
    unique_names = [
        spellings.get(normalize_column_name(name), name)
        for name in header
        if name and header.count(name) == 1
    ]
    all_names = list(dict.fromkeys([*unique_names, *required_names]))
    source = read_table(path, all_names, sheet, encoding, header_names)
    table: CategoricalTable = {}
    for name in source.columns:
        is_required = name in required_names
        try:
            column = source.get_column(name)
            if name == options.outcome or not is_required:
                column = as_outcome(
                    column, [*options.positive] if is_required and options.positive else [None]
                )
            table[name] = parse_categorical(column)
        except InputError:
            if is_required:  # any other unusable column, such as one of lists, is skipped
                raise
    return _filter_rows(table, source, options.conditions, path.name)


def survey_files(options: InitOptions) -> Survey:
    """Read the files that `options` names. Raise InputError if a named column is absent."""
    for condition in options.where:
        if "=" not in condition:
            raise InputError(f"--where {condition} needs a column and a value, as in split=test.")
    files = expand_paths(options.predictions)
    label_table: CategoricalTable = {}
    label_sources = []
    if options.labels:
        label_table, label_source = _read_categorical_table(options.labels, options, None, None)
        label_sources.append(label_source)
    try:
        contents = [
            _read_categorical_table(path, options, options.sheet, options.header_names)
            for path in files
        ]
    except MissingHeaderError as error:
        if options.header:
            raise
        raise InputError(
            f"{str(error).splitlines()[0]}\nName its columns, in order, with "
            f"--header {','.join(label_table) or 'y,score'} or the like. If the outcomes are in "
            "another file, give --labels FILE, with --id COL or, for rows in the same order, "
            "--join position."
        ) from None
    prediction_tables = [table for table, _ in contents]
    for path, table in zip(files, prediction_tables, strict=True):
        column_names = [*table, *label_table]
        for pattern in options.referenced_columns:
            if not match_pattern(pattern, column_names):
                raise build_missing_column_error(pattern, column_names, path.name)
    sources = [source for _, source in contents]
    return Survey(files, prediction_tables, label_table, [*sources, *label_sources])
