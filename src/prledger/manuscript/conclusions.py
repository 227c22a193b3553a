"""Find the corrections that can invalidate a conclusion drawn from the previous numbers."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from prledger.ledger.measures import MEASURES, P_VALUES
from prledger.ledger.schema import Entry
from prledger.manuscript.anchors import get_sentence_key, split_sentence
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.supplied import is_supplied

SIGNIFICANCE_LEVEL = 0.05
LIMIT_NAMES = {"low": "lower", "high": "upper"}
# The metrics whose null value is not zero. A difference of any metric has a null value of zero.
NULL_VALUES = {"oe": 1.0, "or": 1.0, "calibration_slope": 1.0, "auroc": 0.5}
# The cohort measures that a text compares between groups, unlike counts and measures of spread.
COHORT_ESTIMATES = ("cohort_mean", "cohort_median", "cohort_percent")
# A supplied entry has no measure, so only the text can show that it is a ratio.
RATIO_NAME = re.compile(r"(?i:\bratios?\b|\brelative risk)|\ba?(?:OR|HR|RR|IRR)s?\b|\bO[/:]E\b")


@dataclass(frozen=True)
class LinkedValue:
    """A numeral that states an entry, and the numeral that it replaced, or else itself.

    `part` is a `StatisticKey.part`. For a supplied entry, it comes from the text.
    """

    numeral: Numeral
    previous_numeral: Numeral
    entry: Entry
    part: str | None
    negated: bool

    @property
    def is_changed(self) -> bool:
        """Whether the numeral was corrected."""
        return self.numeral is not self.previous_numeral

    @property
    def change_text(self) -> str:
        """The correction as "old -> new"."""
        return f"{self.previous_numeral.text} -> {self.numeral.text}"

    @cached_property
    def values(self) -> tuple[float, float]:
        """The previous and the current typed value, with a percentage as a fraction."""
        return self._scale_numeral(self.previous_numeral), self._scale_numeral(self.numeral)

    @property
    def null_value(self) -> float | None:
        """The value that means no effect, or None if the measure has none."""
        key = self.entry.about
        if is_supplied(self.entry):
            cell = self.numeral.passage.cell
            context = cell.headings if cell else split_sentence(self.numeral)[0]
            return 1.0 if RATIO_NAME.search(context) else 0.0
        if key.baseline:
            return 0.0
        measure = MEASURES[key.measure]
        default = 0.0 if measure.kind in ("real", "coefficient") else None
        return NULL_VALUES.get(measure.metric or key.measure, default)

    def _scale_numeral(self, numeral: Numeral) -> float:
        kind = MEASURES[self.entry.about.measure].kind
        is_percentage = numeral.is_percentage or (kind == "proportion" and abs(numeral.value) > 1)
        if self.part in P_VALUES:
            is_percentage = numeral.has_percent_sign
        return numeral.value / 100 if is_percentage and kind != "count" else numeral.value


class ConclusionChange(NamedTuple):
    """A description of what changed, and the numeral at which to report it."""

    numeral: Numeral
    description: str


def find_conclusion_changes(values: Sequence[LinkedValue]) -> Iterator[ConclusionChange]:
    """Yield each crossing of a boundary, and each change of order in a sentence, row or column."""
    groups: dict[tuple[str, Hashable], list[LinkedValue]] = defaultdict(list)
    for value in values:
        if value.is_changed and (description := _describe_crossing(value)):
            yield ConclusionChange(value.numeral, description)
        if value.part or MEASURES[value.entry.about.measure].kind == "setting":
            continue
        passage = value.numeral.passage
        groups["", get_sentence_key(value.numeral)].append(value)
        if passage.cell:
            groups["row", (passage.table_key, passage.cell.row_heading)].append(value)
            groups["column", (passage.table_key, passage.cell.column_heading)].append(value)
    for (axis, _), members in groups.items():
        if any(value.is_changed for value in members):
            yield from _find_order_change(members, axis)


def _compare_values(first: float, second: float) -> int:
    """Return -1, 0 or 1, ignoring the rounding error of a conversion from a percentage."""
    difference = round(first - second, 12)
    return (difference > 0) - (difference < 0)


def _describe_crossing(value: LinkedValue) -> str | None:
    """Describe how a corrected value crossed its bound, significance level or null value."""
    previous, entry_value = value.previous_numeral, value.entry.value
    assert entry_value is not None
    is_threshold = MEASURES[value.entry.about.measure].kind in ("threshold", "setting")
    if previous.bound and not is_threshold:
        if previous.matches_entry(value.entry, negated=value.negated):
            return None
        symbol = "<" if previous.bound == "below" else ">"
        return f"the bound {symbol} {previous.text} no longer holds ({value.entry.display})"
    # A previous value that was rounded to the boundary may have been on either side of it.
    previous_value = -value.values[0] if value.negated else value.values[0]
    if value.part in P_VALUES:
        boundary, subject = SIGNIFICANCE_LEVEL, "p"
    elif value.null_value is None:
        return None
    elif value.part in LIMIT_NAMES:
        boundary, subject = value.null_value, f"the interval's {LIMIT_NAMES[value.part]} limit"
    elif value.part is None and (value.entry.about.baseline or value.entry.about.term):
        boundary, subject = value.null_value, "the estimate"
    else:
        return None
    if _compare_values(previous_value, boundary) == _compare_values(entry_value, boundary):
        return None
    return f"{subject} crosses {boundary:g} ({value.change_text})"


def _is_comparable(first: LinkedValue, second: LinkedValue, axis: str) -> bool:
    """Return whether two estimates are of one measure, or are one subject's rates in a sentence."""
    key, other_key = first.entry.about, second.entry.about
    if bool(key.baseline) != bool(other_key.baseline):
        return False
    if key.cohort and other_key.cohort:  # one characteristic's size or level in two groups
        cell, other_cell = key.cohort, other_key.cohort
        is_same_row = (cell.flow, cell.column) == (other_cell.flow, other_cell.column)
        return is_same_row and key.measure == other_key.measure and key.measure in COHORT_ESTIMATES
    if is_supplied(first.entry) or is_supplied(second.entry):
        return axis != "row" and first.numeral.resolution == second.numeral.resolution
    if (key.measure, key.metric_name) == (other_key.measure, other_key.metric_name):
        return True
    kinds = {MEASURES[key.measure].kind, MEASURES[other_key.measure].kind}
    has_one_model = len({key.model, other_key.model} - {None}) <= 1
    return not axis and kinds == {"proportion"} and has_one_model


def _find_order_change(members: Sequence[LinkedValue], axis: str) -> Iterator[ConclusionChange]:
    """Yield the first pair whose order changed. Along a table's `axis`, a tie is no change."""
    for first, second in combinations(members, 2):
        old_order, new_order = map(_compare_values, first.values, second.values, strict=True)
        if old_order == new_order or (axis and not old_order * new_order):
            continue
        if axis and first.numeral.passage is second.numeral.passage:
            continue
        if _is_comparable(first, second, axis):
            scope = f" in this {axis}" if axis else ""
            yield ConclusionChange(
                first.numeral,
                f"two values{scope} change order ({first.previous_numeral.text} vs "
                f"{second.previous_numeral.text} -> "
                f"{first.numeral.text} vs {second.numeral.text})",
            )
            return
