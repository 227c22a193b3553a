"""Which model's estimate is the best."""

from collections.abc import Mapping
from typing import Literal

from prledger.ledger.measures import MEASURES, SCRIPT_MEASURE, StatisticKey, get_metric_key_fields
from prledger.ledger.validation_labels import VALIDATED
from prledger.metrics.registry import METRICS, PlannedMetric

RANK = "rank"  # the measure of a model's rank


def build_headline_key(
    metric: PlannedMetric, dataset: str, task: str | None, *, has_tasks: bool
) -> StatisticKey:
    """Return the key, without a model, of the estimate of `metric` that ranks the models.

    Across tasks it is the macro mean. On the training set it is the validated value, because
    apparent values favour the model with the most terms.
    """
    suffix = "_macro" if has_tasks and task is None else VALIDATED if dataset == "training" else ""
    return StatisticKey(dataset=dataset, task=task, **get_metric_key_fields(metric, suffix))


def get_best_direction(measure: str) -> Literal["max", "min"] | None:
    """Return which end of `measure` is better, or None if neither is, as for a count or an SD."""
    metric = MEASURES[measure].metric
    is_unranked = measure.endswith(("_fold_sd", "_optimism"))
    return None if metric is None or is_unranked else METRICS[metric].best


def find_best_direction(
    measure: str, metric_name: str | None, script_directions: Mapping[str, Literal["max", "min"]]
) -> Literal["max", "min"] | None:
    """Return `get_best_direction(measure)`, or for a script's measure the declared direction."""
    if measure == SCRIPT_MEASURE:
        return script_directions.get(metric_name or "")
    return get_best_direction(measure)


def rank_values(
    values: Mapping[str, float | None], direction: Literal["max", "min"] | None
) -> dict[str, int | None]:
    """Return the rank of each key of `values`, ordered from best to worst.

    Equal values keep their order and share a rank, as in 1, 1, 3. An undefined value comes last
    and has no rank. Without a `direction`, no value has a rank.
    """
    sign = -1 if direction == "max" else 1
    losses = {key: sign * value for key, value in values.items() if value is not None and direction}
    sorted_losses = sorted(losses.values())
    ranks: dict[str, int | None] = {
        key: sorted_losses.index(losses[key]) + 1 for key in sorted(losses, key=losses.__getitem__)
    }
    unranked_keys = [key for key in values if key not in ranks]
    return ranks | dict.fromkeys(sorted(unranked_keys, key=lambda key: values[key] is None))
