"""A name that contains the horizon is linked only if it has the ledger's horizon."""

import pytest

from prledger.ledger.measures import StatisticKey
from prledger.manuscript.linker.matching import Linker
from tests.support.linking import build_ledger, format_proposal, make_passage

VALUES = {StatisticKey("prevalence", "test"): 0.508, StatisticKey("auroc", "test", "new"): 0.681}


@pytest.mark.parametrize(
    ("horizon", "unit", "text", "expected"),
    [
        (5, "year", "The AUC at 5 years was 0.681.", "new_auroc"),
        (5, "year", "The five-year AUC was 0.681.", "new_auroc"),
        (5, "year", "The time-dependent AUC was 0.681.", "new_auroc"),
        (5, "year", "The 5-year risk was 50.8%.", "prevalence"),
        (5, None, "The observed risk at 5 years was 50.8%.", "prevalence"),
        (2.5, None, "The AUC at time 2.5 was 0.681.", "new_auroc"),
        (2.5, "year", "The 2.5-year risk was 50.8%.", "prevalence"),
        (1826, "day", "The 1,826-day risk was 50.8%.", "prevalence"),
        (5, "year", "The 5-year risk was 41.5%.", "!prevalence"),
        (5, "year", "The AUC at 10 years was 0.681.", "?"),
        (5, "year", "The AUC at 5 months was 0.681.", "?"),
        (5, "year", "The 15-year risk was 50.8%.", "?"),
        (5, "year", "The 2.5-year risk was 50.8%.", "?"),
        (5, "year", "The predicted 5-year risk was 50.8%.", "?"),
    ],
)
def test_only_the_ledgers_horizon_is_recognised(horizon, unit, text, expected):
    ledger = build_ledger(VALUES | {StatisticKey("horizon", None): horizon}, {"new": "New model"})
    proposals = Linker(ledger, {}, time_unit=unit).propose_links([make_passage(text)])
    assert " ".join(map(format_proposal, proposals)) == expected
