"""Load a data set of any layout from its source files.

Every layout takes the same steps. A plain file is one block, one task and one repeat, and no step
copies its columns.

1. `source_files` reads the files and binds their columns to the `fields` that the config needs.
2. `filtering` applies `where`, and `axes` parses the task, model and repeat columns.
3. `subjects` splits the files into `blocks`, and pairs their rows by id or by position.
4. `membership` lays out a row per task, repeat and subject, which `parsing` and `stacking` fill.
5. `completeness` applies `missing`.
6. `preparation`, which arrays share, orders the levels, applies the horizon and validates.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from prledger.config.datasets import Dataset
from prledger.config.project import Config
from prledger.data.axes import UnlistedLevels, parse_axes
from prledger.data.blocks import is_increasing
from prledger.data.categories import (
    MISSING_LEVEL,
    Categorical,
    validate_level_count,
    validate_level_names,
)
from prledger.data.characteristics import detect_categorical_characteristics, select_characteristics
from prledger.data.clusters import combine_cluster_parts
from prledger.data.completeness import find_complete_rows
from prledger.data.confidence import reject_confidence_scores
from prledger.data.dataset import FeatureColumn, LoadedDataset
from prledger.data.exclusions import count_exclusions
from prledger.data.fields import Field, list_fields
from prledger.data.filtering import apply_where
from prledger.data.flow import Exclusion, build_flow, count_filtered_subjects
from prledger.data.imputations import (
    reject_imputations_as_repeats,
    remove_original_rows,
    validate_imputations,
)
from prledger.data.label_plausibility import reject_misread_labels
from prledger.data.level_names import apply_configured_levels
from prledger.data.membership import build_row_groups
from prledger.data.missing_codes import mask_coded_text
from prledger.data.numbers import is_categorical
from prledger.data.parsing import ColumnParser
from prledger.data.plausibility import (
    reject_fractions_as_percentages,
    reject_outcome_as_predictor,
    reject_repeats_as_folds,
)
from prledger.data.preparation import SourceDescription, prepare_table
from prledger.data.source_files import SourceFile, open_source_files
from prledger.data.stacking import StackedColumns, stack_columns
from prledger.data.statuses import classify_statuses
from prledger.data.subjects import index_subjects
from prledger.data.table import FOLD, SUBGROUP_PREFIX, PredictionTable, SamplingDesign
from prledger.data.undeclared_columns import reject_undeclared_structure
from prledger.errors import format_examples, quote_value
from prledger.io.table import SourceColumn
from prledger.metrics.arrays import IntArray
from prledger.migrations.conventions import CURRENT_CONVENTIONS, PublicationConventions

MAX_PERCENT_NOTES = 5


def _open_files(
    config: Config,
    name: str,
    dataset: Dataset,
    directory: Path,
    conventions: PublicationConventions,
) -> tuple[list[SourceFile], list[Field], UnlistedLevels, list[str]]:
    """Return the rows in use of each file, their fields, the ignored levels, and notes.

    Subgroups, folds and characteristics are required in one data set, usually the primary.
    """
    fields = list_fields(config, name)
    optional_fields = {
        field
        for field in fields
        if field.role in ("subgroup", "fold", "characteristic")
        and name != config.get_required_dataset(field.name)
    }
    if conventions.rejects_ambiguous_sources:
        reject_imputations_as_repeats(config, name, dataset)
    files = open_source_files(config, dataset, directory, fields, optional_fields, conventions)
    files, notes = remove_original_rows(config, dataset, files)
    files, unlisted = parse_axes(config, apply_where(config, files, dataset.where or {}))
    for file in files:
        reject_outcome_as_predictor(file)
    absent_fields = optional_fields - {binding.field for file in files for binding in file.bindings}
    return files, [field for field in fields if field not in absent_fields], unlisted, notes


def _detect_categorical_features(config: Config, files: list[SourceFile]) -> set[str]:
    """Return the features that are declared categorical, or whose first column holds no number."""
    columns = {
        binding.field.name: file.table.get_column(binding.column_name)
        for file in reversed(files)
        for binding in file.bindings
        if binding.field.role == "feature"
    }
    return {
        name
        for name, column in columns.items()
        if name in config.columns.categorical
        or is_categorical(mask_coded_text(column, config.get_missing_codes(name) or []))
    }


def _renumber_subjects(subjects: IntArray, subject_count: int) -> IntArray:
    """Renumber the subjects from 0 without gaps, in the same order."""
    if len(subjects) == subject_count and is_increasing(subjects):
        return subjects
    is_used = np.zeros(subject_count, np.bool_)
    is_used[subjects] = True
    if is_used.all():
        return subjects
    new_numbers: IntArray = np.cumsum(is_used, dtype=np.int32) - 1
    return new_numbers[subjects]


class _DatasetBuilder:
    """Builds the loaded data set from the complete rows of the stacked columns."""

    def __init__(
        self,
        config: Config,
        name: str,
        columns: StackedColumns,
        conventions: PublicationConventions,
    ) -> None:
        self._conventions = conventions
        self._config, self._name, self._columns = config, name, columns
        self._is_complete = find_complete_rows(config, columns)
        self._rows: IntArray | slice = (
            slice(None) if self._is_complete.all() else np.flatnonzero(self._is_complete)
        )
        self._subjects = columns.subjects[self._rows]

    def build_dataset(
        self, selected_rows: IntArray | None, notes: list[str], exclusions: list[Exclusion] | None
    ) -> LoadedDataset:
        """Validate the rows, and return them with `notes` and the notes on their values.

        `exclusions` are those that precede stacking, or None if the flow is not reported.
        """
        config, columns, index = self._config, self._columns, self._columns.index
        subgroups, level_order = self._build_subgroups()
        cluster = self._build_cluster()
        characteristics, characteristic_order = select_characteristics(
            config, self._name, columns, self._rows
        )
        table = self._build_table(subgroups, cluster)
        validate_imputations(config, self._name, table, columns.source_name)
        if index.ids is None or index.id_parts:
            reject_repeats_as_folds(table, columns.source_name)
        reject_fractions_as_percentages(config, table, columns.source_name)
        ids = None if index.ids is None else self._select_ids(index.ids)
        return LoadedDataset(
            table=prepare_table(table, config.horizon, self._describe_source(), self._conventions),
            source_name=columns.source_name,
            features={
                field.name: self._build_feature(field) for field in self._list_fields("feature")
            },
            ids=ids,
            id_parts={name: self._select_ids(part) for name, part in index.id_parts.items()},
            cluster_names=cluster.names if cluster else [],
            selected_rows=selected_rows,
            rows_read=index.unpaired_count + columns.count_subjects(),
            rows_dropped=index.unpaired_count + columns.count_subjects(~self._is_complete),
            level_order=characteristic_order | level_order,
            letter_case=config.letter_case,
            characteristics=characteristics,
            flow=None
            if exclusions is None
            else build_flow(config, self._name, columns, self._is_complete, exclusions),
            notes=[*notes, *self._list_percent_notes(), *self._iter_row_notes(table, ids)],
        )

    def _list_fields(self, role: str) -> list[Field]:
        return [field for field in self._columns.values if field.role == role]

    def _get_source_column(self, field: Field) -> SourceColumn:
        return self._columns.parser.list_source_columns(field)[0]

    def _select_optional_levels(self, role: str) -> Categorical | None:
        """Return the complete rows of the one field with `role`, if the data set has it."""
        fields = self._list_fields(role)
        return self._columns.select_levels(fields[0], self._rows) if fields else None

    def _build_cluster(self) -> Categorical | None:
        """Return each complete row's combination of the cluster columns, if there are any."""
        fields = self._list_fields("cluster")
        parts = [self._columns.select_levels(field, self._rows) for field in fields]
        return combine_cluster_parts(parts) if parts else None

    def _select_ids(self, subject_ids: pa.ChunkedArray) -> pa.ChunkedArray:
        """Convert a column of ids by subject to one by complete row."""
        has_all_subjects = len(self._columns.groups) == 1 and len(self._subjects) == len(
            subject_ids
        )
        return subject_ids if has_all_subjects else subject_ids.take(self._subjects)

    def _build_feature(self, field: Field) -> FeatureColumn:
        if self._columns.parser.is_numeric(field):
            return self._columns.values[field][self._rows]
        levels = self._columns.select_levels(field, self._rows)
        location = self._get_source_column(field).describe_location()
        validate_level_count(levels, location)
        validate_level_names(levels, location)
        return levels.sort_levels()

    def _build_subgroups(self) -> tuple[dict[str, Categorical], dict[str, list[str]]]:
        """Return the subgroups under the names that `levels` gives, and its order, by column."""
        subgroups, level_order = {}, {}
        for field in self._list_fields("subgroup"):
            source_column = self._get_source_column(field)
            levels = Categorical(
                self._columns.values[field], self._columns.parser.level_names[field]
            )
            levels, level_order[field.name] = apply_configured_levels(
                self._config, self._name, source_column, levels
            )
            subgroups[field.name] = levels.take_rows(self._rows)
            validate_level_names(subgroups[field.name], source_column.describe_location())
        return subgroups, level_order

    def _build_table(
        self, subgroups: dict[str, Categorical], cluster: Categorical | None
    ) -> PredictionTable:
        columns, rows = self._columns, self._rows
        fold = self._select_optional_levels("fold")
        if fold:
            source_column = self._get_source_column(self._list_fields("fold")[0])
            validate_level_names(fold, source_column.describe_location())
        task, repeat = columns.build_axis("task"), columns.build_axis("repeat")
        weight, time = (
            next((columns.values[field][rows] for field in self._list_fields(role)), None)
            for role in ("weight", "time")
        )
        outcome, competing = classify_statuses(self._config, columns, rows, self._conventions)
        return PredictionTable.from_columns(
            outcome,
            {field.name: columns.values[field][rows] for field in self._list_fields("score")},
            task=task and task.take_rows(rows),
            repeat=repeat and repeat.take_rows(rows),
            fold=fold,
            subgroups=subgroups,
            subject_index=_renumber_subjects(self._subjects, columns.index.subject_count),
            design=SamplingDesign(cluster.codes if cluster else None, weight, time, competing),
        )

    def _describe_subject(self, row: int) -> str:
        subject, ids = int(self._subjects[row]), self._columns.index.ids
        name = (
            f"row {subject + 1}" if ids is None else f"the id {quote_value(ids[subject].as_py())}"
        )
        return f"{self._columns.source_name}: {name}"

    def _describe_source(self) -> SourceDescription:
        key_fields = {
            SUBGROUP_PREFIX + field.name: field for field in self._list_fields("subgroup")
        }
        for field in self._list_fields("fold"):
            key_fields[FOLD] = field
        return SourceDescription(
            name=self._columns.source_name,
            key_locations={
                key: self._get_source_column(field).describe_location()
                for key, field in key_fields.items()
            },
            weight_setting="columns.weight",
            describe_subject=self._describe_subject,
            subject_remedy="An id, or a position, must mean one subject throughout. If rows are "
            "numbered afresh, add that column to `columns.id`.",
            is_imputed=bool(self._config.columns.imputation),
        )

    def _list_percent_notes(self) -> list[str]:
        """Return notes on the first score and feature columns that have percent signs."""
        parser = self._columns.parser
        fields = [*self._list_fields("score"), *self._list_fields("feature")]
        locations = dict.fromkeys(
            column.describe_location()
            for field in filter(parser.is_numeric, fields)
            for column in parser.list_source_columns(field)
            if pa.types.is_string(column.values.type)
            and any(str(text).strip().endswith("%") for text in column.values[:100].to_pylist())
        )
        return [
            f"{location}: percentages were divided by 100, so thresholds are fractions."
            for location in list(locations)[:MAX_PERCENT_NOTES]
        ]

    def _iter_row_notes(self, table: PredictionTable, ids: pa.ChunkedArray | None) -> Iterator[str]:
        """Yield notes on the repeats, and on complete rows that lack a subgroup or an id."""
        source_name = self._columns.source_name
        if repeat_names := [name for name in table.repeat_names if name]:
            noun = "imputations" if self._config.columns.imputation else "repeats"
            yield f"{source_name}: the {noun} are {format_examples(repeat_names, 12)}."
        for field in self._list_fields("subgroup"):
            if missing_count := np.count_nonzero(table.subgroups[field.name].codes < 0):
                yield (
                    f"{self._get_source_column(field).describe_location()}: {missing_count} empty "
                    f'or NA values form the level "{MISSING_LEVEL}".'
                )
        if ids is not None and ids.null_count:
            yield (
                f"{source_name}: {ids.null_count} rows have no id. They are evaluated, but cannot "
                "be checked by id for duplicates or leakage."
            )


def load_dataset(
    config: Config,
    name: str,
    dataset: Dataset,
    directory: Path,
    categorical_features: Collection[str] | None = None,
    conventions: PublicationConventions = CURRENT_CONVENTIONS,
) -> LoadedDataset:
    """Read and validate the data set `name`. The pipeline and the audit both start here.

    Parameters
    ----------
    config
        The project's settings.
    name
        The data set's key in `datasets`.
    dataset
        Its files and their layout.
    directory
        The directory that its paths are relative to.
    categorical_features
        The features that the fit treated as categorical. By default they are detected.
    conventions
        The rules of the release whose publication is audited. By default they are this release's.

    Raises
    ------
    InputError
        If a file is unusable or ambiguous. The message gives the location and a remedy.
    """
    files, fields, unlisted, imputation_notes = _open_files(
        config, name, dataset, directory, conventions
    )
    has_one_file = len(files) <= (2 if dataset.labels else 1)
    source_name = files[0].table.name if has_one_file else f"datasets.{name}"
    index = index_subjects(config, dataset, files)
    if conventions.rejects_ambiguous_sources:
        reject_undeclared_structure(config, name, dataset, index)
    exclusions = None
    if config.has_flow_table:
        exclusions = count_filtered_subjects(config, files, dataset.where or {})
        exclusions.append(Exclusion("unmatched", None, index.unpaired_count))
    where_notes: list[str] = []
    if conventions.rejects_ambiguous_sources:
        where_notes, incomplete_count = count_exclusions(config, files, dataset.where or {})
        index = replace(index, unpaired_count=index.unpaired_count + incomplete_count)
    if categorical_features is None:
        indexed_files = list(dict.fromkeys(block.file for block in index.blocks))
        categorical_features = _detect_categorical_features(config, indexed_files)
    parser = ColumnParser(
        config,
        dataset.decimal or config.decimal,
        categorical_features,
        conventions,
        detect_categorical_characteristics(config, files),
    )
    groups = build_row_groups(
        config,
        source_name,
        index.blocks,
        fields,
        unlisted,
        rejects_ambiguity=conventions.rejects_ambiguous_sources,
    )
    columns = stack_columns(source_name, fields, groups, index, parser)
    if conventions.rejects_ambiguous_sources:
        reject_misread_labels(config, columns)
        reject_confidence_scores(config, columns)
    notes = [*index.unmatched_messages, *(note for file in files for note in file.table.notes)]
    notes += [*imputation_notes, *where_notes]
    notes += [
        f"{source_name}: the config does not list the {axis} {format_examples(names)}, so it is "
        "ignored."
        for axis, names in unlisted.items()
    ]
    selected_rows = files[0].selected_rows if dataset.where else None
    return _DatasetBuilder(config, name, columns, conventions).build_dataset(
        selected_rows, notes, exclusions
    )
