"""Detect columns that hold the values of the id or cluster column, in any name or format."""

from dataclasses import dataclass
from decimal import Context, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prledger.config.project import Config
from prledger.data.categories import Categorical, normalize_level
from prledger.data.clusters import PART_SEPARATOR
from prledger.data.dataset import FeatureColumn, LoadedDataset
from prledger.errors import InputError, quote_value
from prledger.io.formats.header import normalize_column_name

NUMBER_PATTERN = r"^[+-]?(\d{1,60}([.,]\d{0,60})?|\.\d{1,60})([eE][+-]?\d{1,2})?$"
EXACT_CONTEXT = Context(prec=200)
SAMPLE_SIZE = 2000


def _format_number(text: str) -> str:
    """Return a decimal number in positional notation, exactly and without redundant zeros."""
    return f"{EXACT_CONTEXT.plus(Decimal(text.replace(',', '.'))).normalize(EXACT_CONTEXT):f}"


def normalize_numeric_ids(ids: pa.Array) -> pa.Array:
    """Give 1021, 1021.0, 01021 and 1.021e3 one spelling, exactly. Other text is unchanged."""
    is_integer = pc.ascii_is_decimal(ids)
    if not pc.all(is_integer).as_py():
        ids = pc.replace_substring_regex(ids, r"^(\d+)[.,]0*$", r"\1")
        is_integer = pc.ascii_is_decimal(ids)
        is_other_number = pc.and_not(pc.match_substring_regex(ids, NUMBER_PATTERN), is_integer)
        formatted = [_format_number(text) for text in ids.filter(is_other_number).to_pylist()]
        ids = pc.replace_with_mask(ids, is_other_number, pa.array(formatted, ids.type))
    return pc.if_else(is_integer, pc.ascii_lpad(pc.ascii_ltrim(ids, "0"), 1, "0"), ids)


def _sample_values(column: FeatureColumn | pa.ChunkedArray, rows: list[int]) -> list[str]:
    """Return the values of `column` in `rows`, as normalised text."""
    if isinstance(column, Categorical):
        values = [column.names[code] for code in column.codes[rows]]
    elif isinstance(column, np.ndarray):
        values = column[rows].tolist()
    else:
        values = column.take(rows).to_pylist()
    texts = [normalize_level("" if value is None else str(value)) for value in values]
    normalised: list[str] = normalize_numeric_ids(pa.array(texts, pa.string())).to_pylist()
    return normalised


def _round_long_integer(text: str) -> str:
    """Round an integer of over 15 digits to a float, as happens to an id read as a number."""
    return repr(float(text)) if text.isascii() and text.isdecimal() and len(text) > 15 else text


def _is_copy(values: list[str], identifiers: list[str]) -> bool:
    """Return whether two columns agree, row by row, far more often than by chance."""
    pairs = [
        (_round_long_integer(value), _round_long_integer(identifier))
        for value, identifier in zip(values, identifiers, strict=True)
    ]
    matches = [value for value, identifier in pairs if value == identifier]
    if len(matches) == len(pairs):
        return len(pairs) >= 10 or max(map(len, matches)) >= 4
    codes = np.unique(pairs, return_inverse=True)[1].reshape(-1, 2)
    counts = [np.bincount(column, minlength=codes.max() + 1) for column in codes.T]
    expected_count = counts[0] @ counts[1] / len(pairs)
    return bool(len(matches) - expected_count > max(len(pairs) / 10, 5 * expected_count**0.5, 5))


@dataclass(frozen=True)
class _IdentifierSample:
    """The normalised values of an id or cluster column in the sampled rows."""

    role: str
    column_name: str
    values: list[str]


class IdentifierDetector:
    """Compares columns of a data set with its id and cluster columns, on a fixed row sample."""

    def __init__(self, config: Config, dataset: LoadedDataset) -> None:
        """Sample the id and cluster columns of `dataset`."""
        row_count = dataset.table.row_count
        rows = np.random.default_rng(0).choice(
            row_count, min(row_count, SAMPLE_SIZE), replace=False
        )
        self._rows: list[int] = rows.tolist()
        columns = [
            ("id", " | ".join(config.columns.ids), dataset.ids),
            ("cluster", PART_SEPARATOR.join(config.columns.clusters), dataset.cluster),
            *(("id part", name, column) for name, column in dataset.id_parts.items()),
        ]
        self._samples = [
            _IdentifierSample(role, name, _sample_values(column, self._rows))
            for role, name, column in columns
            if name and column is not None
        ]
        if len(config.columns.clusters) > 1 and dataset.cluster is not None:
            self._samples += self._sample_cluster_parts(config.columns.clusters, dataset.cluster)

    def _sample_cluster_parts(
        self, column_names: list[str], cluster: Categorical
    ) -> list[_IdentifierSample]:
        """Sample the parts that alone distinguish most clusters, unlike a stratum or a hospital."""
        names = [cluster.names[code] for code in cluster.codes[self._rows]]
        parts = zip(*(name.split(PART_SEPARATOR) for name in names), strict=True)
        return [
            _IdentifierSample("cluster", name, _sample_values(pa.array(part), [*range(len(part))]))
            for name, part in zip(dict.fromkeys(column_names), parts, strict=True)
            if 2 * len(set(part)) > len(set(names))
        ]

    def find_role(self, name: str, column: FeatureColumn) -> str | None:
        """Return "id", "id part" or "cluster" if `column` is that column or holds its values."""
        if not self._samples:
            return None
        values = _sample_values(column, self._rows)
        text_levels: set[str] = set()
        if isinstance(column, Categorical):
            text_levels = {value for value in values if len(value) > 3 and not value.isdecimal()}
        for sample in self._samples:
            has_same_name = normalize_column_name(sample.column_name) == normalize_column_name(name)
            shares_levels = len(text_levels & set(sample.values)) > max(1, len(text_levels) / 2)
            if has_same_name or shares_levels or _is_copy(values, sample.values):
                return sample.role
        return None


def reject_identifying_predictors(config: Config, dataset: LoadedDataset) -> None:
    """Raise InputError if a score, feature, weight, time, task or repeat holds identifiers.

    Scores are published row by row, and a feature is published through the coefficients and the
    risks that it gives.
    """
    detector, table = IdentifierDetector(config, dataset), dataset.table

    def reject_column(name: str, column: FeatureColumn, usage: str, remedy: str) -> None:
        if role := detector.find_role(name, column):
            raise InputError(
                f"{dataset.source_name}, column {quote_value(name)}: it holds the values of "
                f"`columns.{role.split()[0]}`, which are never published, so it cannot be "
                f"{usage}.\n{remedy}"
            )

    model_remedy = "Remove it from the model, or give it codes that identify nobody."
    for key, scores in table.scores.items():
        reject_column(config.get_score_column(key), scores, "a score", model_remedy)
    for name, feature in dataset.features.items():
        reject_column(name, feature, "a feature", model_remedy)
    for role, name in config.columns.design.items():
        reject_column(
            name, getattr(table.design, role), f"the {role}", f"Correct `columns.{role}`."
        )
    for axis, column in table.group_keys.items():
        axis_name = config.columns.axes.get(axis)
        if axis_name and detector.find_role(axis_name, column) == "id":
            raise InputError(
                f"{dataset.source_name}, column {quote_value(axis_name)}: it holds the values of "
                f"`columns.id`, which are never published, so it cannot be the {axis}."
            )
