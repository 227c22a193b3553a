"""Write and read frozen predictions: a CSV file of numbers, with a JSON file of metadata."""

import csv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray
from pydantic import Field, InstanceOf

from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.table import (
    COMPETING_COLUMN,
    FOLD,
    REPEAT,
    SUBGROUP_PREFIX,
    TASK,
    TIME_COLUMN,
    WEIGHT_COLUMN,
    PredictionTable,
    SamplingDesign,
)
from prledger.errors import InputError
from prledger.io.csv_writer import format_floats, write_csv
from prledger.metrics.arrays import IntArray
from prledger.migrations.conventions import PredictionConventions
from prledger.migrations.records import VersionedRecord

OUTCOME_COLUMN, CLUSTER_COLUMN, SUBJECT_COLUMN = "y", "cluster", "unit:"
KEY_COLUMNS = {FOLD: "fold", TASK: "task:", REPEAT: "repeat:"}


def list_level_names(table: PredictionTable) -> dict[str, Any]:
    """Return the fields of `PredictionMetadata` that name the levels of `table`'s keys."""
    group_keys = table.group_keys
    return {
        "subgroups": {name: key.names for name, key in table.subgroups.items()},
        "folds": table.keys[FOLD].names if FOLD in table.keys else [],
        "tasks": group_keys[TASK].names if TASK in group_keys else [],
        "repeats": group_keys[REPEAT].names if REPEAT in group_keys else [],
    }


class PredictionMetadata(VersionedRecord):
    """The origin of a frozen CSV file, and the level names that decode its codes.

    Attributes
    ----------
    inputs
        The SHA-256 of each source file, by role.
    dropped, rows_read
        The number of incomplete rows, and the number of rows before they were dropped, if known.
    ties_made
        By model, the number of distinct scores that rounding merged with others.
    conventions
        How the release that wrote the file froze its rows. Set by `migrations`, and never written.
    """

    format: Literal["prledger/predictions/2"] = Field("prledger/predictions/2", alias="schema")
    inputs: dict[str, str]
    dropped: int
    rows_read: int | None = None
    ties_made: dict[str, int]
    subgroups: dict[str, list[str]]
    folds: list[str]
    tasks: list[str] = Field(default=[])
    repeats: list[str] = Field(default=[])
    conventions: InstanceOf[PredictionConventions] = Field(PredictionConventions(), exclude=True)

    def with_anonymised_levels(self, table: PredictionTable) -> Self:
        """Return the metadata of `table`, which is the anonymised form of the same rows."""
        return self.model_copy(update=list_level_names(table))


def get_code_columns(table: PredictionTable) -> dict[str, IntArray]:
    """Return the integer columns that follow the scores in the CSV file, by column name."""
    columns = {} if table.design.cluster is None else {CLUSTER_COLUMN: table.design.cluster}
    columns |= {SUBGROUP_PREFIX + name: key.codes for name, key in table.subgroups.items()}
    if FOLD in table.keys:
        columns[KEY_COLUMNS[FOLD]] = table.keys[FOLD].codes
    if group_keys := table.group_keys:
        columns |= {KEY_COLUMNS[name]: key.codes for name, key in group_keys.items()}
        columns[SUBJECT_COLUMN] = table.subject_index
    return columns


def write_predictions(path: Path, table: PredictionTable, config: Config) -> None:
    """Write `table` as CSV, with each model's scores formatted to its configured decimals."""
    scores = [table.scores[key] for key in config.models]
    decimals = [model.rounding for model in config.models.values()]
    with ThreadPoolExecutor(2) as pool:
        formatted_scores = list(pool.map(format_floats, scores, decimals))
    other_columns = {**get_code_columns(table), **table.design.to_columns()}
    columns = [table.outcome.view(np.int8), *formatted_scores, *other_columns.values()]
    write_csv(path, [OUTCOME_COLUMN, *config.models, *other_columns], [columns])


def _list_key_levels(metadata: PredictionMetadata) -> dict[str, list[str]]:
    """Return the level names of each stored key, by column name, in the file's column order."""
    key_levels = {FOLD: metadata.folds, TASK: metadata.tasks, REPEAT: metadata.repeats}
    return {
        **{SUBGROUP_PREFIX + name: levels for name, levels in metadata.subgroups.items()},
        **{KEY_COLUMNS[name]: levels for name, levels in key_levels.items() if levels},
    }


def _list_column_types(
    config: Config, metadata: PredictionMetadata, *, has_clusters: bool
) -> dict[str, pa.DataType]:
    """Return the expected columns of the CSV file, in order, with their types."""
    types = {OUTCOME_COLUMN: pa.int8(), **dict.fromkeys(config.models, pa.float64())}
    if has_clusters:
        types[CLUSTER_COLUMN] = pa.int32()
    types |= dict.fromkeys(_list_key_levels(metadata), pa.int32())
    if metadata.tasks or metadata.repeats:
        types[SUBJECT_COLUMN] = pa.int32()
    if config.columns.weight:
        types[WEIGHT_COLUMN] = pa.float64()
    if config.horizon:
        types[TIME_COLUMN] = pa.float64()
    if config.competing_events:
        types[COMPETING_COLUMN] = pa.int8()
    return types


def _read_columns(
    path: Path, config: Config, metadata: PredictionMetadata
) -> dict[str, NDArray[Any]]:
    """Read the CSV file, which must have exactly the expected columns."""
    with path.open(encoding="utf-8", errors="replace", newline="") as stream:
        header = next(csv.reader(stream), [])
    types = _list_column_types(config, metadata, has_clusters=CLUSTER_COLUMN in header)
    if header != list(types):
        raise InputError(f"{path.name} has the columns {header}, not {list(types)}.")
    options = pyarrow.csv.ConvertOptions(column_types=types, null_values=[])
    try:
        arrow_table = pyarrow.csv.read_csv(pa.OSFile(str(path)), convert_options=options)
    except pa.ArrowInvalid as error:
        raise InputError(f"{path.name} is damaged: {error}") from None
    columns = {name: arrow_table[name].to_numpy() for name in header}
    del arrow_table
    pa.default_memory_pool().release_unused()
    return columns


def _validate_values(file_name: str, columns: dict[str, NDArray[Any]], config: Config) -> None:
    """Raise InputError if an outcome, a score or a value of the design is outside its range."""
    outcome = columns[OUTCOME_COLUMN]
    if not len(outcome) or (outcome.min(), outcome.max()) != (0, 1):
        raise InputError(f"{file_name} must hold the labels 0 and 1, and no others.")
    for key in config.models:
        if np.isinf(columns[key]).any():
            raise InputError(f"{file_name} holds a score that is not finite.")
    maxima: dict[str, Any] = {WEIGHT_COLUMN: np.finfo(np.float64).max, TIME_COLUMN: config.horizon}
    maxima[COMPETING_COLUMN] = 1 - outcome  # a positive row has no competing event
    for name, maximum in maxima.items():
        if name in columns and not ((columns[name] >= 0) & (columns[name] <= maximum)).all():
            raise InputError(f"{file_name}, column {name} a value is out of range.")


def _validate_codes(
    file_name: str, columns: dict[str, NDArray[Any]], key_levels: dict[str, list[str]]
) -> None:
    """Raise InputError if a code is negative, or has no level, cluster or subject."""
    code_counts = dict.fromkeys([CLUSTER_COLUMN, SUBJECT_COLUMN], len(columns[OUTCOME_COLUMN]))
    code_counts |= {name: len(levels) for name, levels in key_levels.items()}
    for name, code_count in code_counts.items():
        if name in columns and (columns[name].min() < 0 or columns[name].max() >= code_count):
            raise InputError(f"{file_name}, column {name}: a code is out of range.")


def _reject_unscored_rows(file_name: str, table: PredictionTable) -> None:
    """Raise InputError for a NaN score, unless the model lacks that whole task and repeat."""
    for scores in table.scores.values():
        is_unscored = np.isnan(scores)
        if is_unscored.any() and (
            is_unscored.all()
            or any(
                np.ptp(is_unscored[rows].view(np.int8)) for rows in table.index_groups().values()
            )
        ):
            raise InputError(f"{file_name} holds a score that is not finite.")


def read_predictions(path: Path, config: Config, metadata: PredictionMetadata) -> PredictionTable:
    """Read a file that `write_predictions` wrote.

    Parsing is strict, because any irregularity means that the file was altered.
    """
    columns = _read_columns(path, config, metadata)
    key_levels = _list_key_levels(metadata)
    _validate_values(path.name, columns, config)
    _validate_codes(path.name, columns, key_levels)
    keys = {name: Categorical(columns[name], levels) for name, levels in key_levels.items()}
    table = PredictionTable.from_columns(
        columns[OUTCOME_COLUMN].view(np.bool_),
        {key: columns[key] for key in config.models},
        task=keys.get(KEY_COLUMNS[TASK]),
        repeat=keys.get(KEY_COLUMNS[REPEAT]),
        fold=keys.get(KEY_COLUMNS[FOLD]),
        subgroups={name: keys[SUBGROUP_PREFIX + name] for name in metadata.subgroups},
        subject_index=columns.get(SUBJECT_COLUMN),
        design=SamplingDesign(
            columns.get(CLUSTER_COLUMN),
            columns.get(WEIGHT_COLUMN),
            columns.get(TIME_COLUMN),
            columns[COMPETING_COLUMN].view(np.bool_) if config.competing_events else None,
        ),
    )
    if not config.ranks_unscored:
        _reject_unscored_rows(path.name, table)
    return table
