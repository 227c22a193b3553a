"""Parse and select the columns of `cohort_table`, which never exclude a row."""

import pyarrow as pa
import pyarrow.compute as pc

from prledger.config.project import Config
from prledger.data.categories import Categorical, validate_level_names
from prledger.data.dataset import FeatureColumn
from prledger.data.fields import Field
from prledger.data.level_names import apply_configured_levels
from prledger.data.missing_codes import mask_coded_text
from prledger.data.numbers import DATE_PATTERN, is_categorical
from prledger.data.source_files import SourceFile
from prledger.data.stacking import StackedColumns
from prledger.errors import InputError
from prledger.io.table import SourceColumn
from prledger.metrics.arrays import IntArray

MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Such as 03JAN2020, 3 January 2020, Jan 3, 2020 and 2020-01.
OTHER_DATE_PATTERN = (
    rf"(?i)^\s*(\d\d?[-/. ]*{MONTH}[-/., ]*\d{{2,4}}.*|{MONTH}[-/. ]*(\d\d?,? *)?\d{{4}}.*"
    r"|(19|20)\d\d-(0[1-9]|1[0-2]))\s*$"
)


def _reject_dates(column: SourceColumn) -> None:
    """Raise InputError if `column` has a temporal type, or any text that is a date."""
    has_dates = pa.types.is_temporal(column.values.type)
    if not has_dates and pa.types.is_string(column.values.type):
        texts = pc.unique(column.values)
        patterns = DATE_PATTERN, OTHER_DATE_PATTERN
        has_dates = any(pc.any(pc.match_substring_regex(texts, p)).as_py() for p in patterns)
    if has_dates:
        raise InputError(
            f"{column.describe_location()} holds dates, which the cohort table would publish.\n"
            "Remove it from `cohort_table.columns`, or derive a year or a duration from it."
        )


def detect_categorical_characteristics(config: Config, files: list[SourceFile]) -> set[Field]:
    """Return the fields of `cohort_table` that hold levels. Raises InputError for dates."""
    declared_names = {*config.columns.categorical, *config.columns.subgroups, *config.levels}
    fields = set()
    for file in files:
        for binding in file.bindings:
            if binding.field.role != "characteristic":
                continue
            name = binding.column_name
            codes = config.get_missing_codes(name) or []
            column = mask_coded_text(file.table.get_column(name), codes)
            _reject_dates(column)
            is_boolean = pa.types.is_boolean(column.values.type)
            if name in declared_names or is_boolean or is_categorical(column):
                fields.add(binding.field)
    return fields


def select_characteristics(
    config: Config, dataset_name: str, columns: StackedColumns, rows: IntArray | slice
) -> tuple[dict[str, FeatureColumn], dict[str, list[str]]]:
    """Return each column of `cohort_table` in `rows`, and the levels that `levels` puts first."""
    characteristics: dict[str, FeatureColumn] = {}
    level_order: dict[str, list[str]] = {}
    for field, values in columns.values.items():
        if field.role != "characteristic":
            continue
        if columns.parser.is_numeric(field):
            characteristics[field.name] = values[rows]
            continue
        source = columns.parser.list_source_columns(field)[0]
        levels = Categorical(values, columns.parser.level_names[field])
        levels, order = apply_configured_levels(config, dataset_name, source, levels)
        levels = levels.take_rows(rows).sort_levels()
        validate_level_names(levels, source.describe_location())
        ranks = [[*order, name].index(name) for name in levels.names]
        codes = sorted(range(len(ranks)), key=ranks.__getitem__)
        characteristics[field.name], level_order[field.name] = levels.reorder_levels(codes), order
    return characteristics, level_order
