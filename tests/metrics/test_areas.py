"""The influences of AP and AUROC, against brute force."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score

import prledger
from prledger.metrics.areas import compute_ap_leave_one_out
from prledger.metrics.rank_bins import assign_rank_bins
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample
from tests.support.projects import make_tied_sample
from tests.support.statistics import generate_risks


def compute_leave_one_out_aps(y, score):
    return np.array(
        [average_precision_score(np.delete(y, i), np.delete(score, i)) for i in range(len(y))]
    )


def test_leave_one_out_values_equal_brute_force_under_ties():
    rng = np.random.default_rng(4)
    for _ in range(40):
        y, score = make_tied_sample(rng, 20)
        ranking = Ranking(Sample(y), score)
        expected = compute_leave_one_out_aps(y, score) - average_precision_score(y, score)
        assert compute_ap_leave_one_out(ranking)[assign_rank_bins(ranking)] == pytest.approx(
            expected, abs=1e-12
        )


def test_standard_errors_of_ap_are_the_jackknifes():
    y, scores = generate_risks(0, 60)
    a, b = (compute_leave_one_out_aps(y, scores[key]) for key in "ab")
    values = prledger.evaluate(y, scores).stats
    assert values["a_ap_se"] == pytest.approx(np.sqrt(59 * np.var(a)))
    assert values["b_minus_a_ap_se"] == pytest.approx(se := np.sqrt(59 * np.var(b - a)))
    assert values["b_minus_a_ap_p"] == pytest.approx(
        2 * stats.norm.sf(abs(values["b_minus_a_ap"]) / se)
    )


def test_copying_rows_within_clusters_adds_no_information():
    y, scores = generate_risks(0, 200)
    copies = {key: np.tile(values, 5) for key, values in scores.items()}
    single_copy = prledger.evaluate(y, scores).stats
    clustered = prledger.evaluate(np.tile(y, 5), copies, np.tile(np.arange(200), 5)).stats
    for key in ("b_ap_se", "b_auroc_se", "b_minus_a_auroc_se"):
        assert clustered[key] == pytest.approx(single_copy[key], rel=0.08)
