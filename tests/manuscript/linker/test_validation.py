"""Linking the apparent and validated results of a training set."""

import pytest

from prledger.ledger.measures import Statistic, StatisticKey
from prledger.ledger.schema import Ledger
from prledger.manuscript.tables.meanings import EntryIndex
from tests.support.linking import summarize_proposals

VALUES = {
    StatisticKey("confidence_percent", None): 95,
    StatisticKey("n_test", "training"): 1450,
    StatisticKey("n_positive", "training"): 132,
    StatisticKey("auroc", "training", "m"): 0.8234,
    StatisticKey("auroc_validated", "training", "m"): 0.8011,
    StatisticKey("auroc_validated", "training", "m", part="low"): 0.7612,
    StatisticKey("auroc_validated", "training", "m", part="high"): 0.8433,
    StatisticKey("auroc_optimism", "training", "m"): 0.0223,
    StatisticKey("ap", "training", "m"): 0.3141,
    StatisticKey("ap_validated", "training", "m"): 0.3092,
    StatisticKey("calibration_slope_validated", "training", "m"): 0.9312,
}


def build_training_ledger(extra_values, *other_datasets):
    statistics = [Statistic(key, value) for key, value in (VALUES | extra_values).items()]
    titles = {name: f"{name.title()} set" for name in (*other_datasets, "training")}
    return Ledger.from_statistics(statistics, {"m": "Risk model"}, titles, "figure.png")


BOOTSTRAP_LEDGER = build_training_ledger({})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The cohort had 1450 patients.", "n_test"),
        ("The C statistic was 0.823.", "m_auroc"),
        ("The apparent C statistic was 0.823.", "m_auroc"),
        ("The optimism-corrected C statistic was 0.801.", "m_auroc_validated"),
        ("The optimism of the C statistic was 0.022.", "m_auroc_optimism"),
        ("The corrected calibration slope was 0.93.", "m_calibration_slope_validated"),
        (
            "The apparent C statistic was 0.823, and 0.801 after correction for optimism.",
            "m_auroc m_auroc_validated",
        ),
        (
            "The validated C statistic was 0.801 (0.761–0.843).",
            "m_auroc_validated m_auroc_validated_low m_auroc_validated_high",
        ),
        ("The optimism-corrected C statistic was 0.823.", "!m_auroc_validated"),
        ("The apparent C statistic was 0.801.", "!m_auroc"),
        ("The C statistic was 0.801.", "?"),
        ("The AP was 0.31.", "?"),  # a rounding of both values
        ("The cross-validated C statistic was 0.801.", "?"),  # no cross-validation was run
        ("The C statistic in the test set was 0.823.", "?"),
    ],
)
def test_a_development_paper_is_linked_to_the_variant_that_it_names(text, expected):
    assert summarize_proposals(text, ledger=BOOTSTRAP_LEDGER).replace("training.", "") == expected


def test_a_variant_names_the_training_set_beside_a_test_set():
    ledger = build_training_ledger({StatisticKey("auroc", "test", "m"): 0.7788}, "test")
    text = "The corrected C statistic was 0.801, whereas it was 0.779 in the test set."
    assert summarize_proposals("The C statistic was 0.779.", ledger=ledger) == "m_auroc"
    assert summarize_proposals(text, ledger=ledger) == "training.m_auroc_validated m_auroc"


def test_a_cross_validated_value_is_linked_under_cross_validation():
    ledger = build_training_ledger({StatisticKey("n_validation_folds", "training"): 10})
    text = "The cross-validated C statistic was 0.801."
    assert summarize_proposals(text, ledger=ledger) == "training.m_auroc_validated"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, "training.m_auroc"),
        ({"validation": "apparent"}, "training.m_auroc"),
        ({"validation": "validated"}, "training.m_auroc_validated"),
    ],
)
def test_a_heading_selects_the_variant(values, expected):
    index = EntryIndex(BOOTSTRAP_LEDGER)
    entries = index.find_entries({"model": "m", "measure": "auroc", **values}, None)
    assert [entry.id for entry in entries] == [expected]


@pytest.mark.parametrize(
    ("measure", "dataset"), [("n_repeats", "test"), ("n_validation_repeats", "training")]
)
def test_a_shared_name_means_the_measure_that_the_ledger_has(measure, dataset):
    key = StatisticKey(measure, dataset)
    ledger = build_training_ledger({key: 3}, "test")
    assert summarize_proposals(f"The {dataset} set had 3 repeats.", ledger=ledger) == key.id
