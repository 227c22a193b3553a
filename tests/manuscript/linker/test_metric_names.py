"""Linking when `metrics` lists one metric twice, with different parameters."""

import pytest

from prledger.ledger.measures import StatisticKey
from prledger.manuscript.document import CellContext
from prledger.manuscript.linker.matching import Linker
from tests.support.linking import build_ledger, make_passage, summarize_proposals

LEDGER = build_ledger(
    {
        StatisticKey("partial_auroc_max_fpr", None, metric_name="pauc"): 0.1,
        StatisticKey("partial_auroc_max_fpr", None, metric_name="wide"): 0.2,
        StatisticKey("partial_auroc", "test", "m", metric_name="pauc"): 0.6123,
        StatisticKey("partial_auroc", "test", "m", metric_name="wide"): 0.6789,
        StatisticKey("auroc", "test", "m"): 0.8123,
        StatisticKey("auroc", "test", "m", metric_name="roc"): 0.8123,
    },
    {"m": "Risk score"},
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The partial AUROC (FPR ≤ 0.1) was 0.612.", "pauc_max_fpr m_pauc"),
        ("The partial AUROC (FPR ≤ 0.2) was 0.679.", "wide_max_fpr m_wide"),
        ("At an FPR of at most 20%, pAUC was 0.679.", "wide_max_fpr m_wide"),
        ("The partial AUROC was 0.679.", "m_wide"),
        ("The pAUC was 0.612.", "m_pauc"),
        ("The AUROC was 0.812.", "m_auroc"),
    ],
)
def test_a_number_is_linked_to_the_metric_with_its_parameters(text, expected):
    assert summarize_proposals(text, ledger=LEDGER) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The partial AUROC (FPR ≤ 0.1) was 0.679.",
        "The partial AUROC (FPR ≤ 0.3) was 0.679.",
        "At an FPR of at most 20%, pAUC was 0.612.",
        "We used an FPR of at most 0.1. The partial AUROC was 0.679.",
        "The partial AUROC was 0.812.",
        "The partial AUROC was 0.655.",
        "The pAUC was 0.679.",
        "The FPR was 0.1.",
    ],
)
def test_a_number_is_not_linked_to_a_metric_with_other_parameters(text):
    assert summarize_proposals(text, ledger=LEDGER).split()[-1] == "?"


def test_a_named_metric_with_an_unknown_value_is_wrong():
    assert summarize_proposals("The pAUC was 0.655.", ledger=LEDGER) == "!m_pauc"


@pytest.mark.parametrize(("text", "expected"), [("0.612", "m_pauc"), ("0.679", "?")])
def test_a_heading_gives_the_parameters_of_its_cells(text, expected):
    cell = CellContext(1, "", "Partial AUROC (FPR ≤ 0.1)", "Risk score")
    assert summarize_proposals(make_passage(text, cell=cell), ledger=LEDGER) == expected


def test_a_changed_parameter_conflicts_with_the_linked_entry():
    passage = make_passage("The partial AUROC (FPR ≤ 0.2) was 0.612.")
    proposal = Linker(LEDGER, {}).propose_links([passage])[-1]
    assert "wide" in proposal.find_conflicting_names(LEDGER.by_id["m_pauc"].about)
