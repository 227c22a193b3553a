"""The numbers of the cohort and flow tables that a public release withholds.

Counts that add up to a released total form a partition. A small count is withheld with enough
other members of its partition that subtraction gives no small count. Zero is not small.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from prledger.disclosure.measures import MIN_COUNT
from prledger.ledger.cohort_cells import COHORT_PREFIX, CohortCell
from prledger.ledger.measures import Statistic, StatisticKey

MIN_QUANTILE_COUNT = 4 * MIN_COUNT  # so that MIN_COUNT values lie beyond each quartile
QUANTILES = ("median", "q1", "q3")
OUTCOME_COUNTS = ("n_positive", "n_negative", "n_censored", "n_competing")
# The reasons for exclusion, grouped by the totals that `n_read` and the subgroups reveal.
FLOW_STAGES = (("where",), ("where_missing", "unmatched"), ("missing",))

type Position = tuple[CohortCell, str]  # with the measure's name in the id
type Values = Mapping[Position, float | None]


def _is_small(count: float) -> bool:
    return 0 < count < MIN_COUNT


def select_withheld_rows[Row: Hashable](table: Mapping[Row, Sequence[float]]) -> set[Row]:
    """Return the rows to withhold from a table of counts whose column totals are public.

    These are the rows with a small count, and then the smallest others, until there are at least
    two and their sum is small in no column.
    """
    withheld = {row for row, counts in table.items() if any(map(_is_small, counts))}
    candidates = [row for row, counts in table.items() if any(counts) and row not in withheld]
    for row in sorted(candidates, key=lambda row: sum(table[row])) if withheld else ():
        sums = map(sum, zip(*(table[member] for member in withheld), strict=True))
        if len(withheld) > 1 and not any(map(_is_small, sums)):
            break
        withheld.add(row)
    return withheld


class _CohortRule:
    """Finds the positions to withhold in one data set.

    `withheld_keys` are the data set's other withheld entries, which these tables must not reveal.
    """

    def __init__(
        self,
        values: Values,
        withheld_keys: Collection[StatisticKey],
        subgroup_columns: Collection[str],
    ) -> None:
        self._values, self._subgroup_columns = values, subgroup_columns
        self._withheld_sizes = {key.measure for key in withheld_keys if not key.group}
        self._withheld_subgroups = {
            key.group[0] for key in withheld_keys if key.group and key.measure == "n_test"
        }
        self._sizes = {
            cell.outcome: value or 0
            for (cell, measure), value in values.items()
            if (cell.flow, cell.subgroup, measure) == ("analysed", None, "n")
        }

    def _get_count(self, cell: CohortCell, measure: str = "n") -> float:
        return self._values.get((cell, measure)) or 0

    def iter_withheld(self) -> Iterator[Position]:
        """Yield each position to withhold, possibly more than once."""
        if "n_test" in self._withheld_sizes or _is_small(self._sizes[None]):
            yield from self._values
            return
        if self._withheld_sizes & {*OUTCOME_COUNTS} or any(map(_is_small, self._sizes.values())):
            yield from (position for position in self._values if position[0].outcome)
            self._sizes = {None: self._sizes[None]}
        columns: dict[str, list[Position]] = defaultdict(list)
        for cell, measure in self._values:
            if cell.column is not None and not cell.flow:
                columns[cell.column].append((cell, measure))
        for column, positions in columns.items():
            has_levels = any(cell.level is not None for cell, _ in positions)
            iter_column = self._iter_categorical if has_levels else self._iter_numeric
            yield from iter_column(column, positions)
        yield from self._iter_flow()

    def _list_missing_counts(self, column: str) -> list[float]:
        cells = (CohortCell(outcome, column=column) for outcome in self._sizes)
        return [self._get_count(cell, "n_missing") for cell in cells]

    def _iter_categorical(self, column: str, positions: list[Position]) -> Iterator[Position]:
        table = {
            level: [
                self._get_count(CohortCell(outcome, column=column, level=level))
                for outcome in self._sizes
            ]
            for level in dict.fromkeys(cell.level for cell, _ in positions)
        }
        table[None] = self._list_missing_counts(column)
        withheld = select_withheld_rows(table)
        if column in self._withheld_subgroups or (withheld and column in self._subgroup_columns):
            withheld = set(table)  # the subgroup tables release other levels than these would
        for cell, measure in positions:
            # A level's percentage gives its denominator, and so the number missing.
            if cell.level in withheld or (None in withheld and measure == "percent"):
                yield cell, measure

    def _iter_numeric(self, column: str, positions: list[Position]) -> Iterator[Position]:
        missing_counts = self._list_missing_counts(column)
        sizes = zip(self._sizes.values(), missing_counts, strict=True)
        observed_counts = [size - missing_count for size, missing_count in sizes]
        has_small_count = any(map(_is_small, [*missing_counts, *observed_counts]))
        observed_by_outcome = dict(zip(self._sizes, observed_counts, strict=True))
        for cell, measure in positions:
            observed_count = observed_by_outcome.get(cell.outcome, 0)
            if measure in QUANTILES:
                is_withheld = 0 < observed_count < MIN_QUANTILE_COUNT
            elif measure in ("mean", "sd"):  # the other outcomes and the total would give it
                is_withheld = any(
                    map(_is_small, observed_counts if cell.outcome else [observed_count])
                )
            else:
                is_withheld = has_small_count
            if is_withheld:
                yield cell, measure

    def _iter_flow(self) -> Iterator[Position]:
        positions = [(cell, m) for cell, m in self._values if cell.flow and not cell.outcome]
        cells = dict.fromkeys(cell for cell, _ in positions)
        stages = [
            {cell: [self._get_count(cell)] for cell in cells if cell.flow in reasons}
            for reasons in FLOW_STAGES
        ]
        has_small_stage = any(_is_small(sum(map(sum, stage.values()))) for stage in stages)
        if has_small_stage or "n_dropped" in self._withheld_sizes:
            yield from (p for p in positions if p != (CohortCell(flow="analysed"), "n"))
            return
        withheld_cells = set().union(*map(select_withheld_rows, stages))
        tables: dict[str, dict[tuple[str, str], list[float]]] = defaultdict(dict)
        for cell in cells:
            if cell.subgroup:
                steps = (replace(cell, flow=step) for step in ("excluded", "analysed"))
                tables[cell.subgroup[0]][cell.subgroup] = list(map(self._get_count, steps))
        withheld_levels: set[tuple[str, str]] = set()
        for column, table in tables.items():
            is_hidden = column in self._withheld_subgroups
            withheld_levels |= set(table) if is_hidden else select_withheld_rows(table)
        for cell, measure in positions:
            if cell in withheld_cells or cell.subgroup in withheld_levels:
                yield cell, measure


def find_withheld_cohort_keys(
    statistics: Sequence[Statistic], withheld_keys: Collection[StatisticKey]
) -> set[StatisticKey]:
    """Return the keys to withhold among the cohort statistics in `statistics`, of one data set."""
    keys, values = {}, {}
    for statistic in statistics:
        if cell := statistic.key.cohort:
            position = cell, statistic.key.measure.removeprefix(COHORT_PREFIX)
            keys[position], values[position] = statistic.key, statistic.value
    if not values:
        return set()
    dataset = statistics[0].key.dataset
    estimate_keys = [
        key
        for key in withheld_keys
        if key.dataset == dataset and not (key.cohort or key.part or key.repeat)
    ]
    subgroup_columns = {s.key.group[0] for s in statistics if s.key.group}
    rule = _CohortRule(values, estimate_keys, subgroup_columns)
    marked_keys = {s.key for s in statistics if s.key.cohort and s.withheld}
    return marked_keys | {keys[position] for position in rule.iter_withheld()}


def find_linked_flow_keys(
    statistics: Sequence[Statistic], withheld_keys: Collection[StatisticKey]
) -> set[StatisticKey]:
    """Return every data set's flow keys, except its size, if any total of exclusions is withheld.

    Data sets can be parts of one file, so the subjects that one excludes are those of another.
    """
    if all(key.cohort != CohortCell(flow="excluded") for key in withheld_keys):
        return set()
    return {
        key
        for key in (statistic.key for statistic in statistics)
        if key.cohort and key.cohort.flow and not key.cohort.outcome
        if (key.cohort, key.measure) != (CohortCell(flow="analysed"), "cohort_n")
    }
