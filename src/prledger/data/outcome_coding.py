"""Parse an outcome column, and reject one in which the label 1 may not be the event."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.config.project import Config
from prledger.data.categories import Categorical, parse_categorical
from prledger.data.level_names import as_outcome, get_value_label
from prledger.data.missing_codes import MissingCodes, mask_coded_levels
from prledger.errors import InputError, quote_value
from prledger.io.table import SourceColumn
from prledger.metrics.labels import (
    get_label_class,
    normalize_label,
    normalize_text,
    reject_censoring_flag,
    split_name,
)

YES_LABEL = re.compile(r"1|y|yes|true|positive|present|ja|oui|s[iíì]|sim|tak|да|是")
NO_LABEL = re.compile(r"-1|0|n|no|false|negative|absent|nein|nee|nej|nei|non|não|nie|нет|否")
CODE_PREFIX = re.compile(r"^\[?-?[01]\W+(?=\w)")  # as in "0. No", which Stata's numlabel writes
EVENT_FREE_NAME = re.compile(r"(is |still )?(alive|living|survived|survivor)|.+ free")


def _is_yes_no_label(code: str, label: str) -> bool:
    """Return whether `label` means yes for the code 1, or no for another code."""
    text = CODE_PREFIX.sub("", normalize_text(label))
    return bool((YES_LABEL if normalize_label(code) == 1 else NO_LABEL).fullmatch(text))


def reject_ambiguous_coding(column: SourceColumn, *, has_time: bool = False) -> None:
    """Raise InputError if the name or value labels of an outcome make `positive` necessary.

    `has_time` states that the outcome is the event that ends a follow-up time.
    """
    location = column.describe_location()
    try:
        reject_censoring_flag(column.name)
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
    if has_time and EVENT_FREE_NAME.fullmatch(" ".join(split_name(column.name))):
        raise InputError(
            f"{location}: the name suggests that 1 means no event, but with `columns.time` the "
            "positive label is the event.\nSet `positive` to the label of the event, such as 0."
        )
    if not column.labels:
        return
    codes = sorted(code for code in column.to_text().unique().to_pylist() if code.strip())
    values = set(map(normalize_label, codes))
    labels = {code: column.labels[code] for code in codes if code in column.labels}
    has_default_coding = values <= {0.0, 1.0} or values <= {-1.0, 1.0}
    if has_default_coding and not all(map(_is_yes_no_label, labels, labels.values(), strict=True)):
        meanings = " and ".join(
            f"{code} is labelled {quote_value(label)}" for code, label in labels.items()
        )
        raise InputError(
            f"{location}: {meanings}, so the positive label must be named.\n"
            "Set `positive` to the label or code that a high score predicts."
        )


def _select_value_labels(column: SourceColumn, listed_labels: list[str]) -> SourceColumn:
    """Keep the value labels of only those codes that `listed_labels` does not give as codes."""
    for label in listed_labels:
        get_value_label(column, label)  # raises if the label is ambiguous
    listed_classes = set(map(get_label_class, listed_labels))
    labels = {
        code: label
        for code, label in column.labels.items()
        if get_label_class(code) not in listed_classes
    }
    return replace(column, table=replace(column.table, labels={column.name: labels}))


def _add_marker_level(column: SourceColumn, levels: Categorical, marker: str) -> Categorical:
    """Give a level to the missing rows whose text is `marker`, such as "" or "NA"."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(column.to_text()))
    has_marker = pc.equal(text, pa.scalar(normalize_text(marker))).to_numpy(zero_copy_only=False)
    is_marked = has_marker & (levels.codes < 0)
    if not is_marked.any():
        return levels
    codes = np.where(is_marked, len(levels.names), levels.codes)
    return Categorical(codes, [*levels.names, marker])


def parse_outcome(
    config: Config, column: SourceColumn, missing_codes: MissingCodes
) -> tuple[SourceColumn, Categorical]:
    """Return an outcome column with the value labels that name its levels, and those levels.

    An empty cell or a marker such as "NA" is a level only if `positive` or `negative` lists it.
    """
    listed_labels = [*config.positive_labels, *(config.negative or [])]
    if config.negative or config.competing_events or len(config.positive_templates) > 1:
        competing_labels = config.competing_events or []
        named_column = _select_value_labels(column, [*listed_labels, *competing_labels])
    else:
        named_column = as_outcome(column, config.positive_labels)
    levels = mask_coded_levels(parse_categorical(named_column), missing_codes)
    for marker in (label for label in listed_labels if normalize_label(label) is None):
        # In `column`, a declared missing code can be null, and must not pass for an empty cell.
        levels = _add_marker_level(column.table.get_column(column.name), levels, marker)
    return named_column, levels
