"""Match the values that a config names with those of a column, and rename subgroup levels."""

from collections.abc import Sequence
from dataclasses import replace

from prledger.config.project import Config
from prledger.data.categories import Categorical, normalize_level
from prledger.errors import InputError, format_examples, quote_value, suggest_nearest
from prledger.io.table import SourceColumn
from prledger.metrics.labels import normalize_label


def get_value_label(column: SourceColumn, value: str) -> str:
    """Return the value label of `value` if it is a labelled code, and otherwise `value` itself."""
    key = normalize_level(value)
    labels = [label for code, label in column.labels.items() if normalize_level(code) == key]
    if not labels:
        return value
    codes = [code for code, label in column.labels.items() if normalize_level(label) == key]
    if codes and normalize_level(labels[0]) != key:
        raise InputError(
            f"{column.describe_location()}: {quote_value(value)} is ambiguous, for it is the code "
            f"of {quote_value(labels[0])} and the label of the code {codes[0]}.\n"
            "Save the column without its value labels, or with labels that are words."
        )
    return column.labels.get(value, labels[0])


def as_outcome(column: SourceColumn, positive_labels: Sequence[str | None]) -> SourceColumn:
    """Remove the value labels of an outcome column, unless they identify the positive class."""
    if not column.labels:
        return column
    codes = {normalize_label(code) for code in column.to_text().unique().to_pylist()} - {None}
    if not any(positive_labels) and not (codes <= {0.0, 1.0} or codes <= {-1.0, 1.0}):
        return column
    positive_values = [label for label in positive_labels if label] or ["1"]
    for value in positive_values:
        get_value_label(column, value)  # raises if the value is ambiguous
    is_code = any(normalize_label(value) in codes for value in positive_values)
    return replace(column, table=replace(column.table, labels={})) if is_code else column


def apply_configured_levels(
    config: Config, dataset_name: str, column: SourceColumn, levels: Categorical
) -> tuple[Categorical, list[str]]:
    """Rename a subgroup's levels as the `levels` setting says, and return its order too.

    Only the data set that requires the column must have every level that the setting lists.
    """
    setting = config.levels.get(column.name)
    if not setting:
        return levels, []
    names_by_key = {normalize_level(name, config.letter_case): name for name in levels.names}
    display_names: dict[str, str] = {}
    for value in setting:
        name = names_by_key.get(normalize_level(get_value_label(column, value), config.letter_case))
        if name is None and dataset_name == config.get_required_dataset(column.name):
            raise InputError(
                f"{column.describe_location()}: no row has {quote_value(value)}, which `levels` "
                f"lists.{suggest_nearest(value, levels.names)}\n"
                f"The levels are {format_examples(levels.names, 20)}."
            )
        if name in display_names:
            raise InputError(
                f"{column.describe_location()}: `levels` lists {quote_value(name)} twice.\n"
                "Remove one."
            )
        if name is not None:
            display_names[name] = setting[value] if isinstance(setting, dict) else name
    renamed_levels = levels.rename_levels([display_names.get(name, name) for name in levels.names])
    return renamed_levels, list(dict.fromkeys(display_names.values()))
