"""Convert the cohort records to ledger entries."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from prledger.cohort.record import ALL_SUBJECTS, CohortRecord, ColumnSummary
from prledger.config.project import Config
from prledger.data.categories import normalize_level
from prledger.errors import InputError, quote_value
from prledger.fit.uncertainty import MIN_CELL_COUNT
from prledger.ledger.cohort_cells import COHORT_PREFIX, CohortCell
from prledger.ledger.measures import Statistic, StatisticKey

type CellValues = Iterator[tuple[CohortCell, str, int | float | None]]  # with the measure's name

UNDEFINED_REASON = "too few subjects have a value"


def _compute_percent(count: int, total: int) -> float | None:
    return 100 * count / total if total else None


def _iter_count(cell: CohortCell, count: int, total: int) -> CellValues:
    yield cell, "n", count
    yield cell, "percent", _compute_percent(count, total)


def _merge_level_names(config: Config, summaries: Sequence[ColumnSummary]) -> dict[str, str]:
    """Return the levels of one column in all data sets, by the key that their spellings share.

    A column of 0 and 1 has no levels if another data set has other numbers in it.
    """
    is_numeric = any(
        item.statistics.get("mean") is not None and not item.level_counts for item in summaries
    )
    names: dict[str, str] = {}
    for summary in sorted(summaries, key=lambda item: -len(item.level_counts)):
        for level in () if is_numeric and summary.statistics else summary.level_counts:
            names.setdefault(normalize_level(level, config.letter_case), level)
    return names


def _iter_column_values(
    config: Config, cell: CohortCell, summary: ColumnSummary, size: int, levels: Mapping[str, str]
) -> CellValues:
    """Yield a column's summary. A level's percentage is of the subjects that have a value."""
    counts = Counter[str]()
    for level, count in summary.level_counts.items():
        counts[normalize_level(level, config.letter_case)] += count
    if counts and counts.keys() <= levels.keys():
        for key, level in levels.items():
            total = size - summary.missing_count
            yield from _iter_count(replace(cell, level=level), counts[key], total)
    elif not levels or summary.missing_count < size:
        for measure, value in summary.statistics.items():
            yield cell, measure, value
    yield cell, "n_missing", summary.missing_count
    yield cell, "missing_percent", _compute_percent(summary.missing_count, size)


def _iter_flow_values(record: CohortRecord) -> CellValues:
    """Yield the flow. Percentages are of the subjects read, or of a level's eligible subjects."""
    analysed_count = record.groups[ALL_SUBJECTS].size
    excluded_count = sum(exclusion.count for exclusion in record.exclusions)
    read_count = analysed_count + excluded_count
    yield CohortCell(flow="read"), "n", read_count
    yield from _iter_count(CohortCell(flow="excluded"), excluded_count, read_count)
    for exclusion in record.exclusions:
        cell = CohortCell(flow=exclusion.reason, column=exclusion.column)
        yield from _iter_count(cell, exclusion.count, read_count)
    yield CohortCell(flow="analysed"), "percent", _compute_percent(analysed_count, read_count)
    for column, levels in record.subgroups.items():
        for level, flow in levels.items():
            cell = CohortCell(subgroup=(column, level))
            total = flow.analysed_count + flow.excluded_count
            yield replace(cell, flow="eligible"), "n", total
            yield from _iter_count(replace(cell, flow="excluded"), flow.excluded_count, total)
            yield from _iter_count(replace(cell, flow="analysed"), flow.analysed_count, total)


def _iter_record_values(
    config: Config, record: CohortRecord, level_names: Mapping[str, Mapping[str, str]]
) -> CellValues:
    if config.has_flow_table:
        yield from _iter_flow_values(record)
    for name, group in record.groups.items():
        outcome = None if name == ALL_SUBJECTS else name
        yield CohortCell(outcome, flow="analysed"), "n", group.size
        if outcome:
            percent = _compute_percent(group.size, record.groups[ALL_SUBJECTS].size)
            yield CohortCell(outcome, flow="analysed"), "percent", percent
        for column, summary in group.columns.items():
            if column in level_names:  # a frozen project may list fewer columns than it recorded
                cell, levels = CohortCell(outcome, column=column), level_names[column]
                yield from _iter_column_values(config, cell, summary, group.size, levels)


def _has_sparse_moments(record: CohortRecord, cell: CohortCell) -> bool:
    """Return whether a mean or SD could reveal how few of a column's values differ from its mode.

    The total and the other outcomes determine an outcome's mean, so one sparse group affects all.
    """
    return cell.column is not None and any(
        0 < group.columns[cell.column].non_modal_count < MIN_CELL_COUNT
        for group in record.groups.values()
    )


def _require_summaries(config: Config, records: Mapping[str, CohortRecord]) -> None:
    """Raise InputError if `cohort_table` asks for more than was frozen in `records`."""
    if config.cohort_table is None:
        return
    groups = records[config.primary_dataset].groups
    columns = {name for record in records.values() for name in record.groups[ALL_SUBJECTS].columns}
    absent = [quote_value(name) for name in config.cohort_columns if name not in columns]
    if config.cohort_table.by == "outcome" and len(groups) == 1:
        absent.append("the outcomes")
    if absent:
        raise InputError(
            f"config.yaml, cohort_table: the frozen records have no summary of {absent[0]}.\n"
            "Restore the setting, or run from the source data without `frozen`."
        )


def collect_cohort_statistics(
    config: Config, records: Mapping[str, CohortRecord]
) -> list[Statistic]:
    """Return the numbers of the cohort and flow tables, given the record of each data set."""
    _require_summaries(config, records)
    columns = [record.groups[ALL_SUBJECTS].columns for record in records.values()]
    level_names = {
        name: _merge_level_names(config, [items[name] for items in columns if name in items])
        for name in config.cohort_columns
    }
    return [
        Statistic(
            StatisticKey(COHORT_PREFIX + measure, dataset, cohort=cell),
            value,
            UNDEFINED_REASON if value is None else None,
            withheld=measure in ("mean", "sd") and _has_sparse_moments(record, cell),
        )
        for dataset, record in records.items()
        for cell, measure, value in _iter_record_values(config, record, level_names)
    ]
