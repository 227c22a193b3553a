"""Reduce the columns of `cohort_table` to one value per subject, and reject identifying ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.dataset import FeatureColumn, LoadedDataset
from prledger.data.parsing import find_missing_values
from prledger.data.pooling import matches_name_pattern
from prledger.data.table import PredictionTable
from prledger.errors import InputError, quote_value
from prledger.freeze.identifiers import IdentifierDetector
from prledger.metrics.arrays import IntArray

MAX_LEVELS = 50
MAX_LEVEL_LENGTH = 80
MIN_SINGLETON_LEVELS = 5  # fewer levels of one subject each are rare categories
ID_WORDS = "id|pid|mrn|ssn|subjid|usubjid|patid|identifier"
DATE_WORDS = "date|dob|birthdate|datetime|timestamp"
MIN_DATE_NUMBER = 3000  # above any calendar year, as a serial day or 20200103 is
REMOVAL_REMEDY = "Remove it from `cohort_table.columns`"


def select_subject_rows(table: PredictionTable) -> IntArray:
    """Return the first row of each subject."""
    if not table.group_keys:
        return np.arange(table.row_count)
    return np.unique(table.subject_index, return_index=True)[1]


def _merge_repeats(location: str, table: PredictionTable, column: FeatureColumn) -> FeatureColumn:
    """Give every row its subject's value, or raise InputError if a subject has several."""
    values = column.codes if isinstance(column, Categorical) else column
    is_present = ~find_missing_values(values)
    subjects = table.subject_index
    missing_value = -1 if isinstance(column, Categorical) else np.nan
    subject_values = np.full(subjects.max() + 1, missing_value, values.dtype)
    subject_values[subjects[is_present]] = values[is_present]
    merged: NDArray[Any] = subject_values[subjects]
    if (merged != values)[is_present].any():
        raise InputError(
            f"{location}: a subject has different values in different repeats or imputations, so "
            f"the cohort table cannot count it once.\n{REMOVAL_REMEDY}, or list a column that "
            "holds the observed values and is empty where they were imputed."
        )
    return Categorical(merged, column.names) if isinstance(column, Categorical) else merged


def _describe_identifying_values(name: str, column: FeatureColumn) -> str | None:
    """Return what `column` appears to hold, if that must not be published."""
    if isinstance(column, Categorical):
        counts = np.bincount(column.codes + 1)[1:]
        singleton_count = np.count_nonzero(counts == 1)
        is_sparse = singleton_count >= max(MIN_SINGLETON_LEVELS, counts.sum() / 10)
        is_long = max(map(len, column.names), default=0) > MAX_LEVEL_LENGTH
        if len(column.names) > MAX_LEVELS or is_sparse or is_long:
            return f"free text or identifiers ({len(column.names):,} distinct values)"
        return None
    values = column[~np.isnan(column)]
    if matches_name_pattern(name, DATE_WORDS) and (values > MIN_DATE_NUMBER).any():
        return "dates"
    if matches_name_pattern(name, ID_WORDS) and len(np.unique(values)) > max(2, len(values) / 2):
        return "identifiers"
    return None


def extract_characteristics(config: Config, dataset: LoadedDataset) -> dict[str, FeatureColumn]:
    """Return each column of `cohort_table`, aligned with `select_subject_rows`.

    Raises
    ------
    InputError
        If a column holds identifiers or free text, or varies within a subject.
    """
    if not dataset.characteristics:
        return {}
    detector, rows = IdentifierDetector(config, dataset), select_subject_rows(dataset.table)
    characteristics = {}
    for name, column in dataset.characteristics.items():
        location = f"{dataset.source_name}, column {quote_value(name)}"
        # Clusters such as centres may be named, if the config itself lists every one.
        is_listed = isinstance(column, Categorical) and set(column.names) <= set(
            dataset.level_order.get(name, ())
        )
        role = detector.find_role(name, column) if _has_values(column) else None
        if role and not (is_listed and role != "id"):
            alternative = "" if role == "id" else ", or list all its levels under `levels`"
            raise InputError(
                f"{location}: it holds the values of `columns.{role.split()[0]}`, which are never "
                f"published.\n{REMOVAL_REMEDY}{alternative}."
            )
        merged = column
        if dataset.table.group_keys:
            merged = _merge_repeats(location, dataset.table, column)
            merged = merged.take_rows(rows) if isinstance(merged, Categorical) else merged[rows]
        if not is_listed and (content := _describe_identifying_values(name, merged)):
            raise InputError(
                f"{location}: it appears to hold {content}, which the cohort table would publish."
                f"\n{REMOVAL_REMEDY}. If they are categories, merge some or list them all under "
                "`levels`."
            )
        characteristics[name] = merged
    return characteristics


def _has_values(column: FeatureColumn) -> bool:
    return bool(column.names) if isinstance(column, Categorical) else not np.isnan(column).all()
