"""Summarise a loaded data set into its cohort record."""

from collections import Counter
from typing import Any

import numpy as np

from prledger.cohort.columns import extract_characteristics, select_subject_rows
from prledger.cohort.record import (
    ALL_SUBJECTS,
    CohortRecord,
    ColumnSummary,
    GroupSummary,
    LevelFlow,
)
from prledger.config.project import Config
from prledger.data.categories import MISSING_LEVEL, POOLED_LEVEL, Categorical
from prledger.data.dataset import FeatureColumn, LoadedDataset
from prledger.data.table import PredictionTable
from prledger.freeze.anonymisation import AnonymisedTable
from prledger.metrics.arrays import BoolArray, FloatArray


def _summarise_numbers(values: FloatArray) -> dict[Any, float | None]:
    """Return the mean, the sample SD and the quartiles of type 7, which is R's default."""
    if not len(values):
        return dict.fromkeys(["mean", "sd", "median", "q1", "q3"])
    values = np.sort(values)  # so that no digit depends on the order of the rows
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75], method="linear").tolist()
    is_constant = values[0] == values[-1]
    mean = float(values[0] if is_constant else values.mean())
    sd = None if len(values) < 2 else 0.0 if is_constant else float(values.std(ddof=1))
    return {"mean": mean, "sd": sd, "median": median, "q1": q1, "q3": q3}


def _summarise_column(column: FeatureColumn, mask: BoolArray) -> ColumnSummary:
    if isinstance(column, Categorical):
        counts = np.bincount(column.codes[mask] + 1, minlength=len(column.names) + 1).tolist()
        level_counts = dict(zip(column.names, counts[1:], strict=True))
        return ColumnSummary(missing_count=counts[0], level_counts=level_counts)
    values = column[mask & ~np.isnan(column)]
    missing_count = int(mask.sum()) - len(values)
    level_counts = {}
    if np.isin(column, (0, 1)).sum() == np.isfinite(column).sum() > 0:
        level_counts = {"0": int((values == 0).sum()), "1": int((values == 1).sum())}
    return ColumnSummary(
        missing_count=missing_count,
        level_counts=level_counts,
        statistics=_summarise_numbers(values),
        non_modal_count=len(values) - int(np.unique_counts(values).counts.max(initial=0)),
    )


def _split_by_outcome(config: Config, table: PredictionTable) -> dict[str, BoolArray]:
    """Mark the rows of each outcome. Censored rows and competing events are not negatives."""
    design, masks = table.design, {"positive": table.outcome, "negative": ~table.has_event}
    if design.competing is not None:
        masks["competing"] = design.competing
    if design.time is not None and config.horizon is not None:
        masks["censored"] = ~table.has_event & (design.time < config.horizon)
        masks["negative"] = masks["negative"] & ~masks["censored"]
    return masks


def _count_subgroup_flow(
    config: Config, dataset: LoadedDataset, anonymised: AnonymisedTable, name: str
) -> dict[str, LevelFlow]:
    """Count the subjects of each level of the subgroup `name`, under its published name.

    A level that has no analysed subject is pooled if it is small, or if the levels are numbered.
    """
    assert dataset.flow is not None
    source, published = dataset.table.subgroups[name], anonymised.table.subgroups[name]
    codes = np.zeros(len(source.names), np.int64)
    codes[source.codes[anonymised.source_rows]] = published.codes
    published_names = {
        level: published.names[code] for level, code in zip(source.names, codes, strict=True)
    }
    analysed_codes = published.codes[select_subject_rows(anonymised.table)]
    analysed_counts = dict(zip(published.names, np.bincount(analysed_codes).tolist(), strict=True))
    is_numbered = any(column == name for column, *_ in anonymised.level_key)
    incomplete = dataset.flow.incomplete_subgroups[name]
    counts = np.bincount(incomplete.codes + 1, minlength=len(incomplete.names) + 1).tolist()
    excluded_counts = Counter[str]()
    for level, count in sorted(zip([MISSING_LEVEL, *incomplete.names], counts, strict=True)):
        is_named = level == MISSING_LEVEL or (count >= config.min_subgroup_rows and not is_numbered)
        if count:
            default_name = level if is_named else POOLED_LEVEL
            excluded_counts[published_names.get(level, default_name)] += count
    return {
        level: LevelFlow(
            analysed_count=analysed_counts.get(level, 0), excluded_count=excluded_counts[level]
        )
        for level in [*analysed_counts, *excluded_counts]
    }


def summarise_cohort(
    config: Config, dataset: LoadedDataset, anonymised: AnonymisedTable | None
) -> CohortRecord:
    """Return the record of `dataset`. Each subject counts once, and weights are ignored.

    `anonymised` names the subgroup levels. It is None if no rows of `dataset` are anonymised.
    """
    rows = select_subject_rows(dataset.table)
    characteristics = extract_characteristics(config, dataset)
    masks = {ALL_SUBJECTS: np.ones(len(rows), np.bool_)}
    if config.cohort_table and config.cohort_table.by == "outcome":
        outcome_masks = _split_by_outcome(config, dataset.table)
        masks |= {name: mask[rows] for name, mask in outcome_masks.items()}
    groups = {
        group: GroupSummary(
            size=int(mask.sum()),
            columns={name: _summarise_column(c, mask) for name, c in characteristics.items()},
        )
        for group, mask in masks.items()
    }
    subgroups = {}
    if dataset.flow and anonymised and config.missing == "drop":
        subgroups = {
            name: _count_subgroup_flow(config, dataset, anonymised, name)
            for name in config.columns.subgroups
            if name in dataset.table.subgroups
        }
    exclusions = dataset.flow.exclusions if dataset.flow else []
    return CohortRecord(groups=groups, exclusions=exclusions, subgroups=subgroups)
