"""Remove each ranking that would order withheld values."""

from typing import Any

from prledger.ledger.display import WITHHELD
from prledger.ledger.ranking import RANK, build_headline_key
from prledger.ledger.schema import Ledger
from prledger.plan import Plan


def remove_revealing_rankings(plan: Plan, ledger: Ledger) -> Ledger:
    """Return `ledger` without the ranking of each task or data set that has a withheld estimate.

    The entries are removed and not withheld, because the id of a difference names the leader.
    """
    if (dataset := plan.ranked_dataset) is None:
        return ledger
    withheld_keys = {
        entry.about.with_fields(model=None) for entry in ledger.numbers if entry.display == WITHHELD
    }
    metric, tasks = plan.headline_metric, plan.config.tasks
    withheld_tasks = {
        task
        for task in (None, *tasks)
        if build_headline_key(metric, dataset, task, has_tasks=bool(tasks)) in withheld_keys
    }
    entries = [
        entry
        for entry in ledger.numbers
        if entry.about.task not in withheld_tasks
        or not (entry.about.all_pairs or entry.about.measure == RANK)
    ]
    fields: dict[str, Any] = {name: getattr(ledger, name) for name in Ledger.model_fields}
    fields["numbers"] = entries
    return Ledger.model_construct(**fields)
