"""Links to the metrics of the 2×2 table, at the operating point and at shared thresholds."""

import pytest

from prledger.ledger.measures import StatisticKey
from tests.support.linking import build_ledger, summarize_proposals

LEDGER = build_ledger(
    {
        StatisticKey("threshold", "test", "m"): 0.2,
        StatisticKey("f1", "test", "m"): 0.612,
        StatisticKey("f1", "test", "m", at=0.2): 0.612,
        StatisticKey("f1", "test", "m", at=0.1): 0.534,
        StatisticKey("decision_threshold", None, at=0.1): 0.1,
        StatisticKey("accuracy", "test", "m"): 0.873,
        StatisticKey("balanced_accuracy", "test", "m"): 0.791,
        StatisticKey("fpr", "test", "m"): 0.114,
        StatisticKey("positive_likelihood_ratio", "test", "m"): 6.132,
        StatisticKey("odds_ratio", "test", "m"): 17.25,
    },
    {"m": "Forest"},
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The F1 score was 0.612.", "m_f1"),
        ("The F-score was 0.612.", "m_f1"),
        ("Accuracy was 87.3% and balanced accuracy 79.1%.", "m_accuracy m_balanced_accuracy"),
        ("The false-positive rate was 11.4%.", "m_fpr"),
        ("LR+ was 6.13.", "m_positive_likelihood_ratio"),
        ("The diagnostic odds ratio was 17.25.", "m_odds_ratio"),
        ("The odds ratio for smoking was 17.25.", "?"),
        ("At a threshold of 0.1, F1 was 0.534.", "at=0.1.decision_threshold at=0.1.m_f1"),
        ("At a threshold of 0.2, F1 was 0.612.", "m_threshold m_f1"),
        ("F1 was 0.534.", "?"),
    ],
)
def test_a_sentence_links_to_its_metric_and_threshold(text, expected):
    assert summarize_proposals(text, ledger=LEDGER) == expected
