"""The ledger of a public release: no small count, none by subtraction, and no extra digits."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from prledger.disclosure.cohort import find_linked_flow_keys, find_withheld_cohort_keys
from prledger.disclosure.measures import (
    CLASS_COUNTS,
    CONFUSION_COUNTS,
    MIN_COUNT,
    PERSON_COUNTS,
    REVEALING_TOTALS,
    is_releasable,
    is_setting,
    is_threshold_result,
)
from prledger.ledger.display import WITHHELD, as_fraction
from prledger.ledger.measures import MEASURES, Statistic, StatisticKey
from prledger.ledger.schema import Entry, Ledger

SMALL_COUNT_REASON = "it is withheld from a public release, since it could single out a few rows"
NO_RULE_REASON = "it is withheld from a public release, which has no disclosure rule for it"
NET_BENEFITS = ("net_benefit", "net_benefit_validated", "net_benefit_optimism")

type Group = tuple[str, str] | None  # a subgroup's column and level, or None for all rows
type Estimates = dict[StatisticKey, float]
type WithholdingRule = Callable[[StatisticKey], bool]  # whether to withhold a key


def _find_suppressed_groups(
    estimates: Estimates,
    base_key: StatisticKey,
    cell_measures: Sequence[str],
    groups: Sequence[Group],
    already_suppressed: set[Group],
) -> set[Group]:
    """Return the groups whose table of `cell_measures` must be withheld.

    These are the groups with a small cell, and then the smallest other levels of their columns,
    until the total minus the released levels has no small cell.
    """
    tables = {
        group: np.array(
            [estimates.get(replace(base_key, measure=m, group=group), 0) for m in cell_measures]
        )
        for group in groups
    }
    suppressed = already_suppressed | {g for g in groups if tables[g].min() < MIN_COUNT}
    if None in suppressed:
        return set(groups)
    for column in {group[0] for group in suppressed if group}:
        levels = [group for group in groups if group and group[0] == column]
        for level in sorted(levels, key=lambda group: tables[group].sum()):
            if np.min(sum(tables[group] for group in levels if group in suppressed)) < MIN_COUNT:
                suppressed.add(level)
    return suppressed


def _list_implied_counts(key: StatisticKey, estimates: Estimates) -> list[float]:
    """Return the counts of people, other than table cells, that the estimate at `key` reveals."""
    value = estimates[key]
    if key.measure == "coverage":  # the unscored rows
        row_count = estimates[key.with_fields(measure="n_test", model=None, repeat=None)]
        return [round((1 - value) * row_count)]
    if key.measure == "n_competing":  # and the other negative rows
        return [value, estimates[key.with_fields(measure="n_negative")] - value]
    if key.measure == "selected":  # the censored rows on each side of the threshold
        censored_key = key.with_fields(measure="n_censored", model=None, reference=False)
        uncensored = sum(estimates.get(key.with_fields(measure=cell), 0) for cell in ("tp", "fp"))
        selected_censored = value - uncensored
        return [selected_censored, estimates.get(censored_key, 0) - selected_censored]
    return [value] if key.measure in PERSON_COUNTS else []


def _find_small_counts(estimates: Estimates) -> set[tuple[str, str | None]]:
    """Return each measure and model whose estimate, in any group, reveals a small count."""
    return {
        (key.measure, key.model)
        for key in estimates
        if any(0 < round(count, 6) < MIN_COUNT for count in _list_implied_counts(key, estimates))
    }


def _collect_estimates(statistics: Sequence[Statistic]) -> Estimates:
    return {s.key: s.value for s in statistics if s.value is not None and not s.key.part}


def build_count_rule(statistics: Sequence[Statistic]) -> WithholdingRule:
    """Return the rule for small counts outside the tables, and for the totals that reveal them."""
    small_counts = _find_small_counts(_collect_estimates(statistics))
    totals = {total for measure, _ in small_counts for total in REVEALING_TOTALS.get(measure, ())}
    return lambda key: key.measure in totals or (key.measure, key.model) in small_counts


def build_table_rule(statistics: Sequence[Statistic]) -> WithholdingRule:
    """Return the rule for small cells in the class and confusion tables of one task."""
    estimates = _collect_estimates(statistics)
    base_key = StatisticKey("", statistics[0].key.dataset, task=statistics[0].key.task)
    groups = list(dict.fromkeys(statistic.key.group for statistic in statistics))
    small_groups: set[Group] = set()
    if all(base_key.with_fields(measure=measure) in estimates for measure in CLASS_COUNTS):
        small_groups = _find_suppressed_groups(estimates, base_key, CLASS_COUNTS, groups, set())
    small_tables = {
        model: _find_suppressed_groups(
            estimates, base_key.with_fields(model=model), CONFUSION_COUNTS, groups, small_groups
        )
        for model in {statistic.key.model for statistic in statistics}
    }

    small_shared_tables = {
        (key.model, key.at)
        for key, count in estimates.items()
        if key.at is not None and key.measure in CONFUSION_COUNTS and count < MIN_COUNT
    }

    def is_withheld(key: StatisticKey) -> bool:
        if key.group in small_groups or not is_threshold_result(key.measure):
            return key.group in small_groups
        if key.measure not in NET_BENEFITS and (key.model, key.at) in small_shared_tables:
            return True
        if key.reference or key.at is not None:
            return key.group is not None
        # A paired difference reveals the few rows that only one of the models selects.
        return key.baseline is not None or key.group in small_tables.get(key.model, ())

    return is_withheld


def iter_withheld_keys(
    statistics: Sequence[Statistic], *, sets_thresholds: bool
) -> Iterator[StatisticKey]:
    """Yield the keys to withhold in a data set. With `sets_thresholds`, its rows chose them."""
    statistics_by_task = defaultdict(list)
    for statistic in statistics:
        statistics_by_task[statistic.key.task].append(statistic)
    reveals_small_count = build_count_rule(statistics)
    for task_statistics in statistics_by_task.values():
        reveals_small_cell = build_table_rule(task_statistics)
        for statistic in task_statistics:
            key = statistic.key
            if is_setting(key.measure) or (key.measure == "threshold" and not key.part):
                continue
            # In the data set that chose a threshold, the number selected identifies the row at it.
            is_at_operating_point = (
                is_threshold_result(key.measure) and not key.reference and key.at is None
            )
            if (
                statistic.withheld
                or reveals_small_count(key)
                or reveals_small_cell(key)
                or (sets_thresholds and is_at_operating_point)
            ):
                yield key


def _round_entry(entry: Entry, *, has_data_driven_thresholds: bool) -> Entry:
    """Return `entry` with no more digits than it displays.

    A threshold chosen from data is one row's score, so it keeps two significant digits.
    """
    kind = MEASURES[entry.about.measure].kind
    if entry.value is None or kind in ("count", "setting"):
        return entry
    if kind == "threshold":
        if entry.about.reference or not has_data_driven_thresholds:
            return entry
        value = float(f"{entry.value:.2g}")
        return replace(entry, value=value, display=np.format_float_positional(value, trim="-"))
    if entry.display.startswith("<"):
        return replace(entry, value=0.0)
    return replace(entry, value=float(as_fraction(entry.display)))


def suppress_small_counts(
    ledger: Ledger, statistics: Sequence[Statistic], threshold_dataset: str | None
) -> Ledger:
    """Return `ledger` with unsafe entries withheld and the other values rounded.

    `threshold_dataset` names the data set whose rows chose the thresholds, if any did. A measure
    with no rule in `prledger.disclosure.measures` is always withheld.
    """
    statistics_by_dataset = defaultdict(list)
    for statistic in statistics:
        statistics_by_dataset[statistic.key.dataset].append(statistic)
    withheld_keys = {s.key for s in statistics_by_dataset[None] if s.withheld}
    for dataset, dataset_statistics in statistics_by_dataset.items():
        if dataset is not None:
            other_statistics = [item for item in dataset_statistics if not item.key.cohort]
            sets_thresholds = dataset == threshold_dataset
            withheld_keys.update(
                iter_withheld_keys(other_statistics, sets_thresholds=sets_thresholds)
            )
            withheld_keys |= find_withheld_cohort_keys(dataset_statistics, withheld_keys)
    withheld_keys |= find_linked_flow_keys(statistics, withheld_keys)

    def build_public_entry(entry: Entry) -> Entry:
        if not is_releasable(entry.about.measure):
            return replace(entry, value=None, display=WITHHELD, reason=NO_RULE_REASON)
        if entry.about in withheld_keys:
            return replace(entry, value=None, display=WITHHELD, reason=SMALL_COUNT_REASON)
        return _round_entry(entry, has_data_driven_thresholds=threshold_dataset is not None)

    return ledger.model_copy(update={"numbers": list(map(build_public_entry, ledger.numbers))})
