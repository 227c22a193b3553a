"""Convert a sampling design to one weight per row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prledger.config.settings import Settings
from prledger.data.table import PredictionTable
from prledger.errors import InputError
from prledger.metrics.arrays import FloatArray, IntArray, scale_to_unit_mean
from prledger.metrics.groups import describe_group
from prledger.metrics.sample import Sample
from prledger.metrics.weighting import Censoring, Weighting


def _scale_sampling_weights(table: PredictionTable) -> FloatArray:
    """Return the supplied weights scaled to mean 1, or ones if there are none."""
    weight = table.design.weight
    return np.ones(table.row_count) if weight is None else scale_to_unit_mean(weight)


def _build_censoring(
    table: PredictionTable, sampling_weights: FloatArray, horizon: float | None
) -> Censoring | None:
    """Return the censoring model, or None if no row is censored before `horizon`.

    Times are capped, and reach the horizon only in rows that were followed through it.
    """
    time, has_event = table.design.time, table.has_event
    if time is None:
        return None
    if horizon is None:
        raise InputError("follow-up times need a `horizon`, by which the event counts.")
    is_censored = ~has_event & (time < horizon)
    has_known_outcomes = table.design.competing is not None and not is_censored.any()
    if not has_known_outcomes and not sampling_weights[~has_event & ~is_censored].any():
        raise InputError(
            f"the horizon, {horizon:g}, is beyond follow-up: no row is known to be free of the "
            "event by then.\n"
            "Choose an earlier `horizon`, in the unit of the times."
        )
    if not is_censored.any():
        return None
    return Censoring(time, has_event, is_censored, np.zeros(table.row_count, int))


def _build_estimated_sample(weighting: Weighting) -> Sample:
    """Return the sample of all the rows from which `weighting` estimates weights."""
    outcome = weighting.outcome
    weights = scale_to_unit_mean(weighting.compute_weights())
    return Sample(outcome, weighting.cluster, weights, weighting, np.arange(len(outcome)))


def _build_weighted_sample(
    table: PredictionTable, horizon: float | None, prevalence: float | None
) -> Sample:
    """Combine sampling weights, censoring weights and a target prevalence."""
    outcome, design = table.outcome, table.design
    if design.weight is not None and not design.weight.any():
        raise InputError("every weight is 0.\nLeave these rows out, or correct the weights.")
    sampling_weights = _scale_sampling_weights(table)
    censoring = _build_censoring(table, sampling_weights, horizon)
    if not censoring and prevalence is None:
        return Sample(
            outcome, design.cluster, sampling_weights if np.ptp(sampling_weights) else None
        )
    if prevalence is not None and not Sample(outcome, weight=sampling_weights).has_both_classes:
        raise InputError("rows of one class cannot be given a `prevalence`.\nRemove the setting.")
    return _build_estimated_sample(
        Weighting(outcome, design.cluster, sampling_weights, censoring, prevalence)
    )


def build_sample(table: PredictionTable, settings: Settings, dataset: str) -> Sample:
    """Return the outcomes, clusters and design weights of one task in one repeat.

    The weights have mean 1. They are None if the design gives every row the same weight.
    """
    design, prevalence = table.design, settings.get_target_prevalence(dataset)
    if design.weight is None and design.time is None and prevalence is None:
        return Sample(table.outcome, design.cluster)
    try:
        sample = _build_weighted_sample(table, settings.horizon, prevalence)
    except InputError as error:
        group_name = describe_group((table.task_names[0], table.repeat_names[0]))
        location = ", ".join(filter(None, [f"The {dataset} set", group_name]))
        raise InputError(f"{location}: {error}") from None
    return replace(sample, competing=design.competing)


def pool_samples(table: PredictionTable, groups: Sequence[tuple[IntArray, Sample]]) -> Sample:
    """Return the sample of all of `table`, from each group's row indices and sample.

    Each group is weighted by itself, and keeps its total sampling weight.
    """
    if table.design.weight is None and all(sample.weight is None for _, sample in groups):
        return Sample(table.outcome, table.design.cluster)
    weights = _scale_sampling_weights(table)
    for rows, sample in groups:
        weights[rows] = sample.weights * weights[rows].mean()
    return Sample(table.outcome, table.design.cluster, weights if np.ptp(weights) else None)


def estimate_weights_by_level(sample: Sample, table: PredictionTable, levels: IntArray) -> Sample:
    """Return `table`'s `sample` with its censoring weights estimated within each of `levels`.

    A level whose follow-up ends before the horizon has an unknown risk, and so no weight.
    """
    weighting, time = sample.weighting, table.design.time
    if weighting is None or weighting.censoring is None or time is None:
        return sample
    has_event, is_censored = table.has_event, sample.censored
    censored_weight = np.bincount(levels, weighting.sampling_weight * is_censored)
    event_free_weight = np.bincount(levels, weighting.sampling_weight * (~has_event & ~is_censored))
    has_known_risk = (event_free_weight > 0) | (censored_weight == 0)
    level_sample = _build_estimated_sample(
        replace(
            weighting,
            sampling_weight=weighting.sampling_weight * has_known_risk[levels],
            censoring=Censoring(time, has_event, is_censored, levels),
        )
    )
    return replace(level_sample, competing=sample.competing)
