"""The ranking of the models by the headline metric, which figures and tables share."""

from dataclasses import dataclass

from prledger.figures.lookup import ResultLookup
from prledger.ledger.ranking import RANK, build_headline_key, get_best_direction, rank_values
from prledger.ledger.schema import Entry


@dataclass(frozen=True)
class RankedModel:
    """A model's key, its rank and its entry of the headline metric.

    `rank` is None if the value is undefined or withheld, or if the metric has no better direction.
    """

    model: str
    rank: int | None
    entry: Entry | None


def find_headline_entry(context: ResultLookup, model: str) -> Entry | None:
    """Return the estimate that ranks `model` in the data set and task of `context`."""
    metric, has_tasks = context.plan.headline_metric, bool(context.settings.tasks)
    key = build_headline_key(metric, context.dataset, context.task, has_tasks=has_tasks)
    return context.ledger.by_key.get(key.with_fields(model=model))


def find_leader_difference(context: ResultLookup, model: str) -> Entry | None:
    """Return the estimate of `model` minus the leader's, or None if the ledger has none."""
    leader = next((key for key in context.models if context.get_value(RANK, key) == 1), None)
    entry = find_headline_entry(context, model)
    if entry is None:
        return None
    return context.ledger.by_key.get(entry.about.with_fields(baseline=leader, all_pairs=True))


def rank_models(context: ResultLookup) -> list[RankedModel]:
    """Return `context.models` from best to worst, as `ledger.ranking.rank_values` orders them.

    The ledger's own ranks apply if it has any, since a public release rounds the estimates.
    """
    entries = {model: find_headline_entry(context, model) for model in context.models}
    stored_ranks = {model: context.get_value(RANK, model) for model in context.models}
    if any(stored_ranks.values()):
        ranks = rank_values(stored_ranks, "min")
    else:
        values = {model: entry.value if entry else None for model, entry in entries.items()}
        ranks = rank_values(values, get_best_direction(context.plan.headline_metric.measure))
    return [RankedModel(model, rank, entries[model]) for model, rank in ranks.items()]
