"""Fill a declared table from the ledger."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from prledger.documents.pages import GRID_STYLE, LEVEL_SEPARATOR, Row
from prledger.documents.tables.axes import (
    build_nested_label,
    build_statistic_key,
    expand_axis,
)
from prledger.documents.tables.model import Coordinates, RowField, Spread, TableMetric, TableSpec
from prledger.figures.context import RenderContext
from prledger.ledger.measures import MEASURES, PARTS, SCRIPT_MEASURE
from prledger.ledger.phrases import (
    NameReference,
    Phrase,
    build_limits_phrase,
    build_value_phrase,
    concatenate_phrases,
)
from prledger.ledger.ranking import find_best_direction
from prledger.ledger.rounding import parse_display, round_entry
from prledger.ledger.schema import Entry, Ledger

# Measures of the data, which have no model.
SIZE_MEASURES = frozenset({"n_test", "n_positive", "prevalence"})
SHARED_MEASURES = SIZE_MEASURES | {
    "n_negative", "n_clusters", "n_censored", "n_competing", "n_per_task", "n_tasks", "n_repeats",
    "n_imputations",
    "n_folds", "all_negative_accuracy", SCRIPT_MEASURE,
}  # fmt: skip


def find_cell_entry(ledger: Ledger, coordinates: Coordinates) -> Entry | None:
    """Return the entry at `coordinates`, or the one that all models share, such as a size."""
    key = build_statistic_key(coordinates)
    entry = ledger.by_key.get(key)
    if entry or key.baseline or key.measure not in SHARED_MEASURES:
        return entry
    return ledger.by_key.get(key.with_fields(model=None))


@dataclass(frozen=True)
class _TableFiller:
    """The cells of one table. `origin` has the coordinates that neither axis varies."""

    context: RenderContext
    spec: TableSpec
    origin: Coordinates

    def find_entry(self, coordinates: Coordinates) -> Entry | None:
        """Return the entry at `coordinates`. A size is the same for every model."""
        if "subject" in self.spec.rows:
            return self.context.ledger.by_key.get(build_statistic_key(coordinates))
        return find_cell_entry(self.context.ledger, coordinates)

    def round_entry(self, entry: Entry) -> Entry:
        """Return `entry` with the table's decimals."""
        is_exact = not self.context.settings.is_public_release
        return round_entry(entry, self.spec.decimals, is_exact=is_exact)

    def is_best(self, entry: Entry, coordinates: Coordinates) -> bool:
        """Return whether no model of the table has a better printed value than `entry`."""
        key = entry.about
        direction = find_best_direction(key.measure, key.metric_name, self.spec.script_directions)
        if direction is None or entry.value is None or key.model is None:
            return False
        models = expand_axis(self.context, ["model"], [], self.spec.levels)
        rivals = (self.find_entry(coordinates | model) for model in models)
        defined_rivals = [rival for rival in rivals if rival and rival.value is not None]
        select_best = max if direction == "max" else min
        best = select_best(defined_rivals, key=lambda rival: rival.value or 0)
        return parse_display(self.round_entry(entry)) == parse_display(self.round_entry(best))

    def build_label(self, dimension: str, coordinates: Coordinates) -> Phrase:
        """Return the name of the level of `dimension` at `coordinates`."""
        dimensions = [*self.spec.rows, *self.spec.columns]
        return build_nested_label(self.context, dimensions, dimension, coordinates)

    def get_spread(self, coordinates: Coordinates) -> Spread:
        """Return what follows the estimate at `coordinates`."""
        metric: TableMetric = coordinates["metric"]
        return metric.spread or self.spec.spread

    def format_estimate(self, entry: Entry | None, coordinates: Coordinates) -> Phrase:
        """Return the content of an estimate's cell."""
        if entry is None:
            return [self.spec.missing_text]
        if self.spec.shows_count_ranges and self.context.ledger.find_part(entry, "min"):
            return build_value_phrase(self.context.ledger, entry)
        match self.get_spread(coordinates):
            case "interval":
                return self.context.describe_with_limits(entry)
            case "sd":
                sd = self.context.ledger.find_part(entry, "sd")
                return [entry, " ± ", sd] if sd and sd.value is not None else [entry]
            case "none":
                return [entry]

    def format_field(
        self, field: RowField, entry: Entry | None, coordinates: Coordinates
    ) -> Phrase:
        """Return the content of a row's cell in the column `field`."""
        ledger = self.context.ledger
        match field.content:
            case "estimate":
                return self.format_estimate(entry, coordinates)
            case "id":
                return [NameReference.from_ledger(ledger, "id", entry.id)] if entry else []
            case "p_holm" if field.coordinates and entry is None:
                return [self.spec.missing_text]
            case "limits" if entry and ledger.find_part(entry, "low"):
                return build_limits_phrase(ledger, entry)
            case content if content == "limits" or content in PARTS:
                part = ledger.find_part(entry, content) if entry else None
                return [part] if part else []
            case dimension:
                return self.build_label(dimension, coordinates)

    def build_heading(self, column: Coordinates) -> Phrase:
        """Return the labels of a column's levels, joined by commas."""
        coordinates = self.origin | column
        labels = filter(None, (self.build_label(name, coordinates) for name in self.spec.columns))
        heading = [part for label in labels for part in (LEVEL_SEPARATOR, *label)][1:]
        if self.spec.label_intervals and self.get_spread(coordinates) == "interval":
            return concatenate_phrases(heading, self.context.fill_template(" ({level}% CI)"))
        return heading

    def build_row(self, position: Coordinates, columns: Sequence[Coordinates]) -> Row:
        """Return one row, with an estimate for each of `columns`."""
        row_entry = None if columns else self.find_entry(position)
        cells = []
        for field in self.spec.fields:
            coordinates = position | field.coordinates
            entry = self.find_entry(coordinates) if field.coordinates else row_entry
            cells.append(self.format_field(field, entry, coordinates))
        best_indices = []
        for column in columns:
            coordinates = position | column
            entry = self.find_entry(coordinates)
            if self.spec.bold_best and entry and self.is_best(entry, coordinates):
                best_indices.append(len(cells))
            parts = self.format_estimate(entry, coordinates)
            cells.append([self.round_entry(p) if isinstance(p, Entry) else p for p in parts])
        return Row("row", cells, best=tuple(best_indices))


def _has_quantity(position: Coordinates) -> bool:
    """Return False for an average over tasks of a metric that has none, such as a count."""
    if "average" not in position or "metric" not in position:
        return True
    return position["metric"].measure + position["average"] in MEASURES


def _split_evenly[T](items: Sequence[T], max_length: int | None) -> list[Sequence[T]]:
    """Split `items` into the fewest slices of at most `max_length`, of nearly equal lengths."""
    count = math.ceil(len(items) / max_length) if max_length and items else 1
    bounds = [math.ceil(index * len(items) / count) for index in range(count + 1)]
    return [items[start:end] for start, end in pairwise(bounds)]


def fill_table(context: RenderContext, spec: TableSpec) -> list[Row]:
    """Return the header and the rows of the table `spec`, for the context's data set and task.

    A table that `spec.max_columns` splits is returned as consecutive tables with the same rows.
    """
    metrics = spec.metrics
    origin = {"dataset": context.dataset, "task": context.task, "model": spec.model}
    for levels in spec.levels.values():
        origin |= levels[0]
    filler = _TableFiller(context, spec, origin | {"metric": metrics[0] if metrics else None})
    columns = list(filter(_has_quantity, expand_axis(context, spec.columns, metrics, spec.levels)))
    if spec.columns and not columns:
        return []
    row_levels = filter(_has_quantity, expand_axis(context, spec.rows, metrics, spec.levels))
    positions = [filler.origin | row for row in row_levels]
    if "metric" in spec.rows and spec.omits_empty_rows:
        positions = [
            position
            for position in positions
            if any(filler.find_entry(position | column) for column in columns)
        ]
    style = spec.look or (GRID_STYLE if len(spec.fields) == 1 else "")
    rows = []
    for column_slice in _split_evenly(columns if spec.columns else [], spec.max_columns):
        headings = [field.heading for field in spec.fields]
        rows.append(Row("header", [*headings, *map(filler.build_heading, column_slice)], style))
        rows += [filler.build_row(position, column_slice) for position in positions]
    return rows
