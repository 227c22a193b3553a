"""Recompute each row's weight from the design columns."""

from typing import Any

import numpy as np

from prledger.config.settings import Settings
from prledger.data.table import PredictionTable


def find_censored_rows(table: PredictionTable, settings: Settings) -> Any:
    """Return the mask of the rows whose follow-up ended before the horizon, without an event."""
    if table.design.time is None or settings.horizon is None:
        return np.zeros(table.row_count, dtype=bool)
    return ~table.has_event & (table.design.time < settings.horizon)


def compute_kaplan_meier_masses(has_event: Any, time: Any, is_censored: Any, weight: Any) -> Any:
    """Divide each drop of the survival curve among its events, and the rest among the survivors.

    That equals weighting by the inverse probability of censoring, which this never estimates.
    `has_event` includes competing events, so the positives' masses sum to the Aalen–Johansen risk.
    """
    _, time_indices = np.unique(time, return_inverse=True)
    at_risk = np.cumsum(np.bincount(time_indices, weight)[::-1])[::-1]
    at_risk[at_risk == 0] = np.inf
    survival = np.cumprod(np.r_[1, 1 - np.bincount(time_indices, weight * has_event) / at_risk])
    survivor_weight = weight * (~has_event & ~is_censored)
    if not survivor_weight.any() and weight[is_censored].any():
        return np.zeros(len(has_event))
    event_masses = weight * has_event * (survival[:-1] / at_risk)[time_indices]
    return event_masses + survivor_weight * survival[-1] / (survivor_weight.sum() or 1)


def recompute_weights(
    table: PredictionTable, settings: Settings, dataset: str, levels: Any = None
) -> Any:
    """Return the weights of one task and repeat, with mean 1, or None if the design has none.

    `levels` gives each row a code, and each code has its own survival curve.
    """
    outcome, design = table.outcome, table.design
    prevalence = settings.get_target_prevalence(dataset)
    if design.weight is None and design.time is None and prevalence is None:
        return None
    weight = np.ones(table.row_count)
    if design.weight is not None:
        weight = design.weight / (design.weight.max() or 1)
    if design.time is not None:
        has_event, is_censored = table.has_event, find_censored_rows(table, settings)
        levels = np.zeros(table.row_count, int) if levels is None else levels
        for rows in (levels == code for code in np.unique(levels)):
            masses = compute_kaplan_meier_masses(
                has_event[rows], design.time[rows], is_censored[rows], weight[rows]
            )
            weight[rows] = masses * weight[rows].sum()
    if prevalence is not None and (totals := np.bincount(outcome, weight, 2)).all():
        weight = weight * np.where(outcome, prevalence / totals[1], (1 - prevalence) / totals[0])
    return weight / (weight.mean() or 1)


def recompute_pooled_weights(table: PredictionTable, settings: Settings, dataset: str) -> Any:
    """Weight each task and repeat by itself, keeping its total sampling weight."""
    supplied_weight = table.design.weight
    pooled_weight = np.ones(table.row_count) if supplied_weight is None else supplied_weight.copy()
    for rows in table.index_groups().values():
        group_weight = recompute_weights(table.take_rows(rows), settings, dataset)
        if group_weight is None:
            return None
        pooled_weight[rows] = group_weight * pooled_weight[rows].mean()
    return pooled_weight
