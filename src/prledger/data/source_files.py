"""Open each file of a data set, and bind its columns to fields."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from prledger.config.datasets import Dataset
from prledger.config.placeholders import (
    DERIVED_FOLD_COLUMN,
    fill_placeholders,
    find_placeholders,
    iter_bindings,
    match_repeats,
)
from prledger.config.project import Config
from prledger.data.categories import Categorical, parse_id_text
from prledger.data.fields import OUTCOME, ColumnBinding, Field, get_column_template
from prledger.data.folds import concatenate_folds, split_resample_column
from prledger.data.locating import LocatedFile, locate_files
from prledger.data.transforms import list_other_logit_columns
from prledger.errors import InputError, quote_value
from prledger.io.formats.detection import read_table
from prledger.io.formats.header import build_missing_column_error, normalize_column_name
from prledger.io.table import SourceTable
from prledger.metrics.arrays import BoolArray, IntArray
from prledger.migrations.conventions import PublicationConventions


@dataclass(frozen=True, eq=False)
class SourceFile:
    """The rows of one file that are in use.

    Attributes
    ----------
    table
        The unparsed columns.
    location
        The path, and the task, model and repeat that it implies.
    bindings
        The columns that supply fields.
    read_columns
        Reads all rows of the file again, with additional columns.
    axes
        Each row's task, model or repeat, where a column holds it.
    selected_rows
        The index in the file of each row of `table`. None if `table` has all of them.
    has_filter_column
        Whether the file has a column that `where` names.
    excluded_table
        The rows of such a file that `where` excluded, if any.
    """

    table: SourceTable
    location: LocatedFile
    bindings: list[ColumnBinding]
    read_columns: Callable[[list[str]], SourceTable]
    axes: dict[str, Categorical] = field(default_factory=dict)
    selected_rows: IntArray | None = None
    has_filter_column: bool = False
    excluded_table: SourceTable | None = None

    @property
    def row_count(self) -> int:
        """The number of rows in use."""
        return len(next(iter(self.table.columns.values())))

    def read_selected_rows(self, extra_columns: list[str]) -> SourceTable:
        """Read the rows of `table` again, with `extra_columns` too."""
        table = self.read_columns(extra_columns)
        return table if self.selected_rows is None else table.take_rows(self.selected_rows)

    def filter_rows(self, mask: BoolArray) -> SourceFile:
        """Return the file with only the rows in `mask`, of which there must be at least one."""
        if mask.all():
            return self
        rows = np.flatnonzero(mask)
        if not len(rows):
            raise InputError(
                f"{self.table.name}: no row is left.\nCheck `where`, `tasks` and `models`."
            )
        return replace(
            self,
            table=self.table.take_rows(rows),
            axes={axis: column.take_rows(rows) for axis, column in self.axes.items()},
            selected_rows=rows if self.selected_rows is None else self.selected_rows[rows],
        )

    def parse_id_parts(self, config: Config) -> list[pa.ChunkedArray]:
        """Return each column of `columns.id` as text, with null for a blank."""
        return [parse_id_text(self.table.get_column(name)) for name in config.columns.ids]


def _iter_field_bindings(
    config: Config, location: LocatedFile, field: Field
) -> Iterator[ColumnBinding]:
    """Yield the columns that would supply `field` in a file. `{repeat}` is left unfilled."""
    template = get_column_template(config, field)
    if field.role == "score":
        model_name = config.get_model_name(field.name)
        if location.levels.get("model", model_name) != model_name:
            return
        template = fill_placeholders(template, {"model": model_name})
    template = fill_placeholders(template, location.levels)
    for levels in iter_bindings(template, {"task": list(config.tasks)}):
        yield ColumnBinding(field, fill_placeholders(template, levels), levels)


def _list_bindings(
    config: Config, dataset: Dataset, location: LocatedFile, fields: Sequence[Field]
) -> list[ColumnBinding]:
    """Return the columns to look for in a file.

    With a labels file, scores and outcomes can have the same column names. Such a name then means
    the outcome in the labels file, and the score in the other files.
    """
    bindings = [
        binding for field in fields for binding in _iter_field_bindings(config, location, field)
    ]
    if location.is_labels:
        outcome_names = {binding.column_name for binding in bindings if binding.field == OUTCOME}
        return [
            binding
            for binding in bindings
            if binding.field.role != "score"
            or not (
                binding.column_name in outcome_names
                or config.has_score_placeholders(binding.field.name)
            )
        ]
    if not dataset.labels:
        return bindings
    score_names = {binding.column_name for binding in bindings if binding.field.role == "score"}
    return [
        binding
        for binding in bindings
        if binding.field != OUTCOME or binding.column_name not in score_names
    ]


def _expand_repeats(
    templates: list[ColumnBinding], header: list[str], reserved_names: list[str]
) -> list[ColumnBinding]:
    """Fill `{repeat}` in each template from `header`. One with no match stays, to be reported."""
    reserved_keys = set(map(normalize_column_name, reserved_names))
    names = sorted(
        name.strip() for name in header if normalize_column_name(name) not in reserved_keys
    )
    bindings = []
    for template in templates:
        prefix = template.column_name.partition("{repeat}")[0]
        candidates = names[bisect_left(names, prefix) : bisect_left(names, prefix + "\U0010ffff")]
        matches = [
            ColumnBinding(template.field, name, template.levels | {"repeat": repeat})
            for repeat, name in match_repeats(template.column_name, candidates).items()
        ]
        bindings += matches or [template]
    return bindings


def _read_path(
    config: Config,
    dataset: Dataset,
    location: LocatedFile,
    column_names: list[str],
    conventions: PublicationConventions,
) -> SourceTable:
    """Read those of `column_names` that the file at `location.path` has."""
    names, encoding = list(dict.fromkeys(column_names)), dataset.encoding or config.encoding
    read_source = partial(
        read_table, rejects_ambiguous_sources=conventions.rejects_ambiguous_sources
    )
    if not location.is_labels:
        return read_source(location.path, names, dataset.sheet, encoding, dataset.header)
    header = None
    if location.path.suffix == ".npy":
        outcome_name = fill_placeholders(config.columns.outcome, location.levels)
        has_several_outcomes = dataset.header and find_placeholders(outcome_name)
        header = dataset.header if has_several_outcomes else [outcome_name]
    return read_source(location.path, names, dataset.labels_sheet, encoding, header)


def _read_file(
    config: Config,
    dataset: Dataset,
    location: LocatedFile,
    column_names: list[str],
    conventions: PublicationConventions,
) -> SourceTable:
    """Read those of `column_names` that a file, or its file per fold, has."""
    names = [name for name in column_names if name != DERIVED_FOLD_COLUMN]
    if not location.fold_paths:
        return split_resample_column(
            config.columns, _read_path(config, dataset, location, names, conventions)
        )
    tables = {
        fold: _read_path(config, dataset, replace(location, path=path), names, conventions)
        for fold, path in location.fold_paths.items()
    }
    return split_resample_column(config.columns, concatenate_folds(location.path.name, tables))


def _build_display_name(location: LocatedFile) -> str:
    """Return the file's name, with the levels that only its directories state."""
    name = location.path.name
    levels = [f"{axis} {level}" for axis, level in location.levels.items() if level not in name]
    return f"{name} ({', '.join(levels)})" if levels else name


def _reject_undeclared_weight(config: Config, table: SourceTable) -> None:
    """Raise InputError if the file stores a weight, which the config neither sets nor declines."""
    if table.weight_column and not (config.columns.weight or config.stored_weight):
        name = quote_value(table.weight_column)
        raise InputError(
            f"{table.name} was saved with its cases weighted by {name}, so SPSS reports weighted "
            f"results.\nSet `columns.weight` to {name} if it holds sampling weights, or set "
            "`stored_weight: ignore` to count each row once. If it holds frequencies, save a row "
            "per subject."
        )


def _open_file(
    config: Config,
    dataset: Dataset,
    location: LocatedFile,
    fields: Sequence[Field],
    conventions: PublicationConventions,
) -> SourceFile:
    """Read one file. Its bindings still include the columns that it lacks."""
    candidates = _list_bindings(config, dataset, location, fields)
    templates = [binding for binding in candidates if "{repeat}" in binding.column_name]
    bindings = [binding for binding in candidates if "{repeat}" not in binding.column_name]
    names = [binding.column_name for binding in bindings]
    names += [*config.columns.ids, *config.columns.axes.values(), *(dataset.where or ())]
    if templates:
        header = _read_file(config, dataset, location, names, conventions).header
        repeat_bindings = _expand_repeats(templates, header, names)
        bindings += repeat_bindings
        names += [binding.column_name for binding in repeat_bindings]
    for binding in bindings:
        names += list_other_logit_columns(config, binding, location.levels)

    def read_columns(extra_names: list[str]) -> SourceTable:
        return _read_file(config, dataset, location, [*names, *extra_names], conventions)

    table = read_columns([])
    table = replace(
        table, name=table.name.replace(location.path.name, _build_display_name(location), 1)
    )
    for name in config.columns.ids:
        if name not in table.columns:
            raise build_missing_column_error(name, table.header, table.name)
    if not table.columns:
        raise build_missing_column_error(names[0], table.header, table.name)
    if conventions.rejects_ambiguous_sources:
        _reject_undeclared_weight(config, table)
    return SourceFile(table, location, bindings, read_columns)


def _build_absent_column_error(name: str, file: SourceFile, files: list[SourceFile]) -> InputError:
    """Report that `file` lacks a column, and name its labels file too if that also lacks it."""
    has_labels_file = len(files) == 2 and files[1].location.is_labels
    tables = [file.table]
    if has_labels_file and not any(name in other.table.columns for other in files):
        tables = [other.table for other in files]
    header = [column_name for table in tables for column_name in table.header]
    return build_missing_column_error(name, header, " and ".join(table.name for table in tables))


def _require_columns(
    config: Config, files: list[SourceFile], optional_fields: Collection[Field]
) -> None:
    """Require a score column in each file whose name promises it, and any other in some file."""
    supplied_columns = {
        (binding.field, binding.column_name)
        for file in files
        for binding in file.bindings
        if binding.column_name in file.table.columns
    }
    for file in files:
        promises_scores = bool(file.location.levels) and not file.location.is_labels
        for binding in file.bindings:
            if binding.column_name in file.table.columns or binding.field in optional_fields:
                continue
            is_promised = promises_scores and binding.field.role == "score"
            if is_promised or (binding.field, binding.column_name) not in supplied_columns:
                raise _build_absent_column_error(binding.column_name, file, files)
    has_scores = any(field.role == "score" for field, _ in supplied_columns)
    for axis, name in config.columns.axes.items():
        is_required = axis == "task" or has_scores
        if name == config.columns.imputation:  # complete data sets can stand beside imputed ones
            is_required = len(config.datasets) == 1
        if is_required and not any(name in file.table.columns for file in files):
            raise _build_absent_column_error(name, files[0], files)


def open_source_files(
    config: Config,
    dataset: Dataset,
    directory: Path,
    fields: Sequence[Field],
    optional_fields: Collection[Field],
    conventions: PublicationConventions,
) -> list[SourceFile]:
    """Read the files of `dataset`, labels last. Only `optional_fields` may have no column."""
    locations = locate_files(config, dataset, directory).values()
    files = [_open_file(config, dataset, location, fields, conventions) for location in locations]
    _require_columns(config, files, optional_fields)
    return [
        replace(
            file,
            bindings=[
                binding for binding in file.bindings if binding.column_name in file.table.columns
            ],
        )
        for file in files
    ]
