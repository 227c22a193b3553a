"""Recognise a column of imputations, and remove the original rows that are stored beside them."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from prledger.config.datasets import Dataset
from prledger.config.project import Config
from prledger.data.categories import find_blank_rows, normalize_level, parse_categorical
from prledger.data.source_files import SourceFile
from prledger.data.table import PredictionTable
from prledger.errors import InputError, quote_value
from prledger.io.formats.header import normalize_column_name
from prledger.metrics.arrays import BoolArray

# The columns of mice, Stata, SAS and SPSS. In each, 0 marks the data before imputation.
SOFTWARE_COLUMNS = frozenset({".imp", "_mi_m", "_mj", "_imputation_", "imputation_"})
IMPUTATION_NAME = re.compile(
    r"[\W_]*(imp|imputation|mi[\W_]m)([\W_]?(id|no|nr|num|number|index))?[\W_]*", re.IGNORECASE
)
IMPUTATION_PLACEHOLDER = re.compile(
    r"(?<![a-z])(imp|imputed|imputation)[\W_]?\{repeat}", re.IGNORECASE
)
ORIGINAL_LABEL = "original data"  # SPSS's value label for 0


def is_imputation_name(column_name: str) -> bool:
    """Return whether `column_name` is one under which imputations are usually numbered."""
    name = column_name.strip().lower()
    return name in SOFTWARE_COLUMNS or bool(IMPUTATION_NAME.fullmatch(name))


def reject_imputations_as_repeats(config: Config, name: str, dataset: Dataset) -> None:
    """Raise InputError if the repeats of the data set `name` are named like imputations."""
    if not config.has_several_repeats(name):
        return
    cause = "numbers imputations, and a mean over repeats would give intervals that are too narrow"
    if (column := config.columns.repeat) and is_imputation_name(column):
        raise InputError(
            f"columns.repeat: {quote_value(column)} {cause}.\nName it as `columns.imputation` "
            "instead. If it holds seeds or runs, rename the column."
        )
    for template in [*dataset.files.values(), *map(config.get_score_column, config.models)]:
        if IMPUTATION_PLACEHOLDER.search(template):
            raise InputError(
                f"datasets.{name}: {{repeat}} in {quote_value(template)} {cause}.\nSet "
                '`columns.imputation` to "{repeat}". If they are seeds or runs, rename them.'
            )


def _find_original_rows(file: SourceFile, column_name: str) -> BoolArray:
    """Mark the rows that hold the data before imputation.

    A loop in Python numbers its imputations from 0. So in a column that is not one of
    `SOFTWARE_COLUMNS`, 0 is the original data only if a value is missing more often there.
    """
    levels = parse_categorical(file.table.get_column(column_name))
    names = [*map(normalize_level, levels.names), ""]
    is_zero: BoolArray = np.isin(names, ["0", ORIGINAL_LABEL])[levels.codes]
    is_imputed = ~is_zero & (levels.codes >= 0)
    if not is_zero.any() or not is_imputed.any():
        return np.zeros_like(is_zero)
    if column_name.strip().lower() in SOFTWARE_COLUMNS or ORIGINAL_LABEL in names:
        return is_zero
    blanks = (find_blank_rows(file.table.get_column(name)) for name in file.table.columns)
    has_gaps = any(mask[is_zero].mean() > mask[is_imputed].mean() + 1e-12 for mask in blanks)
    return is_zero & has_gaps


def _remove_file_originals(file: SourceFile, column_name: str) -> tuple[SourceFile, list[str]]:
    """Return `file` without its original rows, and a note if it had any."""
    is_original = _find_original_rows(file, column_name)
    if not (original_count := int(np.count_nonzero(is_original))):
        return file, []
    column = file.table.get_column(column_name)
    codes = parse_categorical(column).codes
    imputed_count = int(np.bincount(codes[~is_original] + 1).max())
    if imputed_count < original_count:
        raise InputError(
            f"{column.describe_location()}: the original data, numbered 0, has {original_count:,} "
            f"rows, but no imputation has more than {imputed_count:,}.\nEach imputation must list "
            "the complete subjects too. In Stata, run `mi convert flong`. If the others are meant "
            "to be left out, list the imputations under `where`."
        )
    note = (
        f"{column.describe_location()}: the {original_count:,} rows numbered 0 are the data before "
        "imputation, so they are ignored."
    )
    return file.filter_rows(~is_original), [note]


def remove_original_rows(
    config: Config, dataset: Dataset, files: Sequence[SourceFile]
) -> tuple[list[SourceFile], list[str]]:
    """Return `files` without the rows of the data before imputation, and notes on those rows.

    If `where` names the column of imputations, it alone selects the rows.
    """
    column_name = config.columns.imputation or ""
    if normalize_column_name(column_name) in map(normalize_column_name, dataset.where or ()):
        return list(files), []
    results = [
        _remove_file_originals(file, column_name)
        if column_name in file.table.columns
        else (file, [])
        for file in files
    ]
    return [file for file, _ in results], [note for _, notes in results for note in notes]


def validate_imputations(config: Config, name: str, table: PredictionTable, source: str) -> None:
    """Raise InputError if the imputations of the data set `name` cannot be pooled."""
    if not config.is_imputed(table.repeat_names):
        return
    if name == "training" and config.fitted_models:
        raise InputError(
            f"{source}: the training set is imputed, and a model with `features` cannot be fitted "
            "to imputations.\nFit and pool the model where you imputed, and supply its risks in "
            "each imputation of the data to evaluate."
        )
    if name != "training":
        require_poolable_imputations(table, source, "`columns.imputation`")


def require_poolable_imputations(table: PredictionTable, source: str, setting: str) -> None:
    """Raise InputError unless there are several imputations, which all have the same models."""
    absent_models: dict[str | None, frozenset[str]] = {}
    for (task, imputation), rows in table.iter_groups():
        models = rows.find_absent_models()
        if differing_models := models ^ absent_models.setdefault(task, models):
            model = min(differing_models)
            raise InputError(
                f"{source}: the model {model} has no scores in the imputation "
                f"{quote_value(imputation if model in models else table.repeat_names[0])}.\n"
                "Supply its scores in every imputation."
            )
    if len(table.repeat_names) == 1:
        raise InputError(
            f"{source}: the only imputation is {quote_value(table.repeat_names[0])}, and Rubin's "
            "rules need at least two.\nSupply more imputations. To treat the imputed values as "
            f"observed, with intervals that are too narrow, remove {setting}."
        )


def reject_original_rows(imputation: ArrayLike) -> None:
    """Raise InputError if `imputation` is a column of `SOFTWARE_COLUMNS` that has a 0."""
    name = str(getattr(imputation, "name", ""))
    if name.lower() in SOFTWARE_COLUMNS:
        levels = {normalize_level(str(level)) for level in set(np.asarray(imputation).tolist())}
        if levels & {"0", ORIGINAL_LABEL}:
            raise InputError(
                f"imputation: in {quote_value(name)}, 0 marks the data before imputation.\n"
                "Pass only the other rows."
            )
