"""Linking the metrics whose name ends with their parameter's."""

import pytest

from prledger.ledger.measures import StatisticKey
from tests.support.linking import build_ledger, summarize_proposals

LEDGER = build_ledger(
    {
        StatisticKey("precision_at_k_top_percent", None, metric_name="p5"): 5,
        StatisticKey("precision_at_k_top", None, metric_name="p100"): 100,
        StatisticKey("enrichment_top_percent", None, metric_name="ef"): 1,
        StatisticKey("recall_at_fpr_max_fpr", None, metric_name="tpr5"): 0.05,
        StatisticKey("precision_at_k", "test", "m", metric_name="p5"): 0.6123,
        StatisticKey("precision_at_k", "test", "m", metric_name="p100"): 0.6789,
        StatisticKey("precision_at_k_fold_mean", "test", "m", metric_name="p5"): 0.5871,
        StatisticKey("enrichment", "test", "m", metric_name="ef"): 3.8461,
        StatisticKey("recall_at_fpr", "test", "m", metric_name="tpr5"): 0.2691,
        StatisticKey("precision", "test", "m"): 0.4123,
    },
    {"m": "Risk score"},
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Precision at top 5% was 0.612.", "p5_top_percent m_p5"),
        ("The precision in the top 100 was 0.679.", "p100_top m_p100"),
        ("The enrichment factor in the top 1% was 3.85.", "ef_top_percent m_ef"),
        ("Recall at FPR ≤ 0.05 was 0.269.", "tpr5_max_fpr m_tpr5"),
        ("Sensitivity at an FPR of 5% was 0.269.", "tpr5_max_fpr m_tpr5"),
        ("Sensitivity at 5% FPR was 0.269.", "tpr5_max_fpr m_tpr5"),
        ("The TPR at a 5% FPR was 0.269.", "tpr5_max_fpr m_tpr5"),
        ("Across-fold mean of precision at top 5% was 0.587.", "p5_top_percent m_p5_fold_mean"),
        ("P@100 was 0.679.", "p100_top m_p100"),
        ("Precision@100 was 0.679.", "p100_top m_p100"),
        ("Precision was 0.412.", "m_precision"),
    ],
)
def test_number_and_parameter_are_linked(text, expected):
    assert summarize_proposals(text, ledger=LEDGER) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Precision at top 5% was 0.679.",
        "Precision at top 5 was 0.612.",
        "Precision at top 100 was 0.412.",
        "Recall at FPR ≤ 0.1 was 0.269.",
        "Sensitivity at 10% FPR was 0.269.",
        "P@100 was 0.612.",
        "P@10 was 0.679.",
        "Precision was 0.612.",
    ],
)
def test_number_is_not_verified_under_another_parameter(text):
    assert summarize_proposals(text, ledger=LEDGER).split()[-1][0] in "?!"
