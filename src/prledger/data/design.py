"""Validate sampling weights and follow-up times, and determine each outcome at the horizon."""

import math
from dataclasses import replace

import numpy as np

from prledger.data.table import TASK, PredictionTable
from prledger.errors import InputError
from prledger.io.table import SourceColumn
from prledger.metrics.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    rank_unscored_last,
    scale_to_unit_mean,
)
from prledger.metrics.concentration import (
    MAX_DOMINANT_ROWS,
    reject_concentrated_sampling_weights,
    reject_concentrated_weights,
)
from prledger.metrics.curves import compute_auroc
from prledger.metrics.groups import describe_group
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample
from prledger.metrics.weighting import Censoring

LEVEL_PILEUP_RATIO = 5  # rows that end on the horizon per row that continues, within one level
MAX_SCORE_Z = 2.576  # a two-sided test at 1%
DESIGN_REMEDIES = {
    "weight": "Give each row a weight of 0 or more, or leave rows out with `where`.",
    "time": "Give each row the time, 0 or more, to its event or to the end of its follow-up.",
}


def reject_negative_values(role: str, column: SourceColumn, values: FloatArray) -> None:
    """Raise InputError if a weight or time in `values`, which is all of `column`, is negative."""
    rows = np.flatnonzero(values < 0)
    if len(rows):
        raise column.build_error(rows, f"is a negative {role}", DESIGN_REMEDIES[role])


def require_weighted_classes(table: PredictionTable, location: str, weight_setting: str) -> None:
    """Raise InputError if every positive row, or every negative row, has the weight 0."""
    weight = table.design.weight
    if weight is None:
        return
    for class_name, in_class in (("positive", table.outcome), ("negative", ~table.outcome)):
        if not weight[in_class].any():
            raise InputError(
                f"{location}: every {class_name} row has the weight 0.\nCheck `{weight_setting}`."
            )


def _reject_concentrated_censoring(
    table: PredictionTable, weight: FloatArray, horizon: float, location: str
) -> None:
    """Raise InputError if censoring passes most of a class's weight to a few rows."""
    outcome, time = table.outcome, table.design.time
    assert time is not None
    has_event = table.has_event
    is_censored = ~has_event & (time < horizon)
    if not is_censored.any():
        return
    classes = {
        "positive": outcome,
        "negative": ~outcome & ~is_censored,
        "event-free": ~has_event & ~is_censored,
    }
    # No factor exceeds the total weight over the event-free weight, which settles large samples.
    event_free_weight = weight[classes["event-free"]].sum()
    min_class_weight = min(event_free_weight, weight[outcome].sum())
    if 2 * MAX_DOMINANT_ROWS * weight.max() * weight.sum() <= event_free_weight * min_class_weight:
        return
    censoring = Censoring(time, has_event, is_censored, np.zeros(table.row_count, int))
    remedy = (
        f"{is_censored.sum():,} rows are censored by the horizon {horizon:g}, and only "
        f"{classes['event-free'].sum():,} are followed through it. Set an earlier `horizon`."
    )
    reject_concentrated_weights(
        classes, weight, location, remedy, censoring.compute_factors(weight)
    )


def require_dispersed_weights(
    table: PredictionTable, horizon: float | None, location: str, weight_setting: str
) -> None:
    """Raise InputError if, in a task and repeat, a few rows carry most of a class's weight."""
    if table.design.weight is None and table.design.time is None:
        return
    for key, group in replace(table, scores={}).iter_groups():
        group_location = ", ".join(filter(None, [location, describe_group(key)]))
        weight = group.design.weight
        if weight is None:
            weight = np.ones(group.row_count)
        elif weight.any():
            weight = scale_to_unit_mean(weight)
            reject_concentrated_sampling_weights(
                group.outcome, weight, group_location, weight_setting
            )
        if horizon is not None:
            _reject_concentrated_censoring(group, weight, horizon, group_location)


def _differ_in_scores(scores: FloatArray, first_rows: IntArray, second_rows: IntArray) -> bool:
    """Return whether a Mann–Whitney test tells the scores of two non-empty sets of rows apart."""
    first_count, second_count = len(first_rows), len(second_rows)
    sample = Sample(np.arange(first_count + second_count) < first_count)
    values = rank_unscored_last(scores[np.r_[first_rows, second_rows]], "higher")
    variance = (first_count + second_count + 1) / (12 * first_count * second_count)
    deviation = compute_auroc(Ranking(sample, values, "higher")) - 0.5
    return abs(deviation) > MAX_SCORE_Z * math.sqrt(variance)


def _has_horizon_pileup(
    table: PredictionTable, rows: IntArray, ends_on_horizon: BoolArray, continues: BoolArray
) -> bool:
    """Return whether follow-up was scheduled to end on the horizon among `rows`.

    That holds if more rows end on it than continue, or far more do within a subgroup or fold.
    It is also assumed if the two kinds of rows differ in a score, since censoring would then bias
    the estimates.
    """
    ending_rows, continuing_rows = rows[ends_on_horizon[rows]], rows[continues[rows]]
    if len(ending_rows) > len(continuing_rows):
        return True
    if len(ending_rows) and any(
        _differ_in_scores(scores, ending_rows, continuing_rows) for scores in table.scores.values()
    ):
        return True
    for key in table.keys.values():
        ending_counts = np.bincount(key.codes[ending_rows], minlength=len(key.names))
        continuing_counts = np.bincount(key.codes[continuing_rows], minlength=len(key.names))
        if (ending_counts >= LEVEL_PILEUP_RATIO * np.maximum(continuing_counts, 2)).any():
            return True
    return False


def _find_followed_rows(
    table: PredictionTable, time: FloatArray, horizon: float, *, detects_pileup: bool
) -> BoolArray:
    """Return True for each row that counts as followed through `horizon` without an event.

    A row that ends on the horizon is censored there, as in riskRegression, unless its task closed
    then. Censoring it would pass the weight of all such rows to the few that continue.
    """
    continues, ends_on_horizon = time > horizon, (time == horizon) & ~table.has_event
    if not ends_on_horizon.any():
        return continues
    task = table.keys[TASK].codes
    is_closed = np.bincount(task, continues) == 0
    if detects_pileup:
        weight = table.design.weight
        has_weight = True if weight is None else weight > 0
        masks = ends_on_horizon & has_weight, continues & has_weight
        for rows in table.index_groups().values():
            is_closed[task[rows[0]]] |= _has_horizon_pileup(table, rows, *masks)
    is_followed: BoolArray = continues | (is_closed[task] & ends_on_horizon)
    return is_followed


def apply_horizon(
    table: PredictionTable, horizon: float | None, location: str, *, detects_pileup: bool = True
) -> PredictionTable:
    """Keep only the events that came by `horizon`, and cap the times there.

    Only a row that is followed through the horizon gets it as its time. Any other time that ends
    on the horizon is stored just below it. Without `detects_pileup`, a task counts as closed on
    the horizon only if no row continues.
    """
    time, competing = table.design.time, table.design.competing
    if time is None or horizon is None:
        return table
    is_followed = _find_followed_rows(table, time, horizon, detects_pileup=detects_pileup)
    outcome = table.outcome & ~is_followed
    has_known_outcomes = competing is not None and table.has_event.all()
    if not is_followed.any() and not has_known_outcomes:
        raise InputError(
            f"{location}: the horizon {horizon:g} is beyond follow-up, for nobody is known to be "
            f"free of the event then. The longest time is {time.max():g}.\n"
            "Set an earlier `horizon`, in the unit of the times."
        )
    if not outcome.any():
        raise InputError(
            f"{location}: no event comes by the horizon {horizon:g}. The first is at "
            f"{time[table.outcome].min():g}.\nSet a later `horizon`, in the unit of the times."
        )
    design = replace(
        table.design,
        time=np.where(is_followed, horizon, np.minimum(time, np.nextafter(horizon, 0))),
        competing=None if competing is None else competing & ~is_followed,
    )
    return replace(table, outcome=outcome, design=design)
