from prledger.disclosure.suppression import iter_withheld_keys
from prledger.disclosure.validated import mark_validated_statistics
from prledger.ledger.measures import Statistic, StatisticKey

NET_BENEFITS = ("net_benefit", "net_benefit_validated", "net_benefit_optimism")


def list_withheld_measures(*, is_apparent_withheld):
    values = {"tp": 40, "fp": 60, "fn": 0, "tn": 0} | dict.fromkeys(NET_BENEFITS, 0.3)
    statistics = [
        Statistic(
            StatisticKey(measure, "training", "m", at=0.05),
            value,
            withheld=is_apparent_withheld and measure == "net_benefit",
        )
        for measure, value in values.items()
    ]
    marked = mark_validated_statistics(statistics, None)
    return {key.measure for key in iter_withheld_keys(marked, sets_thresholds=False)}


def test_validated_net_benefit_is_released_with_the_apparent_one():
    assert list_withheld_measures(is_apparent_withheld=False) == {"tp", "fp", "fn", "tn"}


def test_validated_net_benefit_is_withheld_with_the_apparent_one():
    assert list_withheld_measures(is_apparent_withheld=True) >= {*NET_BENEFITS}
