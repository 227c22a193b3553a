"""Which results of an internal validation a public release withholds."""

from dataclasses import replace

from prledger.analysis.results import Analysis
from prledger.disclosure.marking import mark_withheld_statistics
from prledger.disclosure.suppression import iter_withheld_keys
from prledger.ledger.measures import MEASURES, Statistic, StatisticKey

VALIDATION_SUFFIXES = ("_validated", "_optimism")


def mark_validated_statistics(
    statistics: list[Statistic], out_of_fold: Analysis | None
) -> list[Statistic]:
    """Withhold each validated value and optimism whose apparent or out-of-fold value is unsafe.

    The two sum to the apparent value. The out-of-fold predictions have confusion tables of their
    own, whose small cells the ledger's counts do not show. `statistics` must already be marked.
    """
    if not any(statistic.key.measure.endswith(VALIDATION_SUFFIXES) for statistic in statistics):
        return statistics
    unsafe_keys = set(iter_withheld_keys(statistics, sets_thresholds=False))
    if out_of_fold:
        marked_statistics = mark_withheld_statistics(out_of_fold, "training")
        unsafe_keys.update(iter_withheld_keys(marked_statistics, sets_thresholds=False))

    def is_unsafe(key: StatisticKey) -> bool:
        if not key.measure.endswith(VALIDATION_SUFFIXES):
            return False
        return key.with_fields(measure=MEASURES[key.measure].metric, part=None) in unsafe_keys

    return [
        replace(statistic, withheld=True) if is_unsafe(statistic.key) else statistic
        for statistic in statistics
    ]
