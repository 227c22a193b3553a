"""The detection of results that are typed into a label."""

import pytest

from prledger.ledger.wording import find_stated_result

RESULTS = [
    "AUC 0.97", "n = 3000", "Ours (AP = 0.912)", "AUROC: .97", "97% accuracy", "3,000 patients",
    "sensitivity of 92 %", "p<0.001", "Ours (0.912)", "N=12", "AUC0.97", "C-statistic 0,81",
    "95% CI 0.1–0.3", "AP = 1", "0.97 AUC", "F1 0.8",
]  # fmt: skip
NAMES = [
    "ESM-2", "GPT-3.5", "MIMIC-IV v2.2, 2008–2019", "score ≥ 2", "COVID-19 patients", "p53 status",
    "Lasso (alpha = 0.01)", "Troponin > 0.04", "1 − specificity", "Precision@10", "AP-1 binding",
    "Type 2 patients", "ResNet-50", "Sensitivity analysis 2", "CHA₂DS₂-VASc", "30-day mortality",
    "Llama 3.1 8B", "2008–2019 patients", "Dropout (0.5)", "Top 5%", "Shading: 95% CI",
]  # fmt: skip


def test_results_are_distinguished_from_names_with_digits():
    assert [text for text in RESULTS if not find_stated_result(text)] == []
    assert [text for text in NAMES if find_stated_result(text)] == []


@pytest.mark.parametrize(
    "label", ["Random forest (n = 500 trees)", "kNN, n=5 neighbours", "RF (n_estimators=500)"]
)
def test_a_hyperparameter_is_not_a_sample_size(label):
    assert find_stated_result(label) is None


@pytest.mark.parametrize(
    "label", ["n = 3000 women", "n = 3000, trees", "n_test = 30", "n = 500 trees, n = 3000"]
)
def test_a_sample_size_is_a_result_whatever_follows_it(label):
    assert find_stated_result(label)
