"""The declaration of a table, independent of any ledger and of any output format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from prledger.ledger.measures import get_metric_key_fields
from prledger.ledger.phrases import Phrase
from prledger.metrics.registry import PlannedMetric

# What varies along an axis of a table:
# - metric: the table's `metrics`;
# - model: each model;
# - comparison: each pair of models that the ledger has a difference for;
# - subject: all rows (for sizes), then each model, then each comparison;
# - task: each task, then the macro and micro averages;
# - group: all rows, then each level of each subgroup;
# - dataset: each evaluated data set, and the training set both as apparent and as validated;
# - variant: apparent, optimism and validated, as `TableSpec.levels` lists them.
Dimension = Literal[
    "metric", "model", "comparison", "subject", "task", "group", "dataset", "variant"
]
# A position in a table: fields of a `StatisticKey`, except that "metric" holds a `TableMetric`
# and "average" and "variant" hold suffixes of its measure. With "names_variant", the label of a
# data set or a group says which variant it has.
Coordinates = dict[str, Any]
# What follows an estimate in its cell: "(low–high)", "± SD over repeats", or nothing.
Spread = Literal["interval", "sd", "none"]
# The name of a row's level in one dimension.
LabelContent = Literal["metric", "model", "task", "group", "dataset", "variant"]
# One aspect of a row's ledger entry. "estimate" has the table's spread.
EntryContent = Literal["id", "estimate", "limits", "low", "high", "sd", "p", "p_holm"]


@dataclass(frozen=True)
class TableMetric:
    """A quantity that a table shows.

    Attributes
    ----------
    measure, metric_name, at, reference
        The fields of the `StatisticKey` that identify the quantity.
    spread
        If set, it replaces the table's `spread` for this quantity.
    """

    measure: str
    metric_name: str | None = None
    at: float | None = None
    spread: Spread | None = None
    reference: bool = False

    @classmethod
    def from_plan(cls, metric: PlannedMetric, suffix: str = "") -> TableMetric:
        """Return a selected metric or, with a `suffix` such as "_macro", an aggregate of it."""
        return cls(**get_metric_key_fields(metric, suffix))


@dataclass(frozen=True)
class RowField:
    """A column whose content depends on the row alone. `coordinates` replace those of the row."""

    content: LabelContent | EntryContent
    heading: Phrase
    coordinates: Coordinates = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class TableSpec:
    """What a table shows. `fill_table` turns it into rows that any writer can render.

    Each row has the `fields`, and then one estimate for each combination of `columns`. A table
    without `columns` is in long form: each row is one ledger entry, and `fields` show its aspects.

    Attributes
    ----------
    rows, columns
        The dimensions of each axis, outermost first.
    metrics
        The levels of the dimension "metric". If neither axis has it, there must be exactly one.
    fields
        The leading columns.
    model
        The model of every cell, if neither axis varies it.
    levels
        The levels of the dimensions that do not show all of theirs. A dimension on neither axis
        has its first level in every cell.
    omits_empty_rows
        Omit a row of a metric that has no entry.
    decimals
        If set, the digits after the decimal point of each estimate and its spread.
    spread
        What follows each estimate.
    script_directions
        By a script's measure, which end is best.
    bold_best
        Set in bold the best of the estimates that differ only in their model, of those shown.
    label_intervals
        Add "(95% CI)" to the heading of each column that has intervals.
    shows_count_ranges
        Show a count that differs between repeats as its range, and not as its mean.
    missing_text
        The text of a cell that the ledger has no entry for.
    max_columns
        Split a table with more estimates in a row than this into several tables.
    look
        If set, the `look` of the header.
    """

    rows: Sequence[Dimension]
    columns: Sequence[Dimension] = ()
    metrics: Sequence[TableMetric]
    fields: Sequence[RowField]
    model: str | None = None
    levels: Mapping[Dimension, Sequence[Coordinates]] = field(default_factory=dict)
    omits_empty_rows: bool = True
    decimals: int | None = None
    spread: Spread = "interval"
    bold_best: bool = False
    script_directions: Mapping[str, Literal["max", "min"]] = field(default_factory=dict)
    label_intervals: bool = False
    shows_count_ranges: bool = True
    missing_text: str = "–"
    max_columns: int | None = None
    look: str = ""
