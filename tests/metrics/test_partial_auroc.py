"""Partial AUROC, against scikit-learn, a brute-force jackknife and a known population."""

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn.metrics import roc_auc_score

from prledger.metrics.contrasts import Contrast, PairedEstimates, SamplingUnits
from prledger.metrics.estimates import MetricInput, estimate_metric
from prledger.metrics.ranking import Ranking
from prledger.metrics.registry import METRICS
from prledger.metrics.sample import Sample
from tests.support.projects import make_tied_sample


def estimate_area(outcome, scores, max_fpr, weight=None):
    inputs = MetricInput(Ranking(Sample(outcome, None, weight), scores), scores)
    return estimate_metric("partial_auroc", inputs, max_fpr=max_fpr)


def test_value_equals_scikit_learns_under_ties_and_weights():
    rng = np.random.default_rng(0)
    for max_fpr in np.tile([1e-6, 0.1, 0.25, 0.5, 1.0], 10):
        outcome, scores = make_tied_sample(rng)
        for weight in (None, rng.integers(1, 4, len(outcome)) / 3):
            expected = roc_auc_score(outcome, scores, max_fpr=max_fpr, sample_weight=weight)
            assert estimate_area(outcome, scores, max_fpr, weight).value == pytest.approx(expected)


@pytest.mark.parametrize("decimals", [0, 1, 9])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_influence_matches_a_brute_force_jackknife(decimals, is_weighted):
    rng = np.random.default_rng(1)
    outcome = np.arange(240) < 70
    scores = (rng.normal(size=240) + outcome).round(decimals)
    weight = rng.uniform(0.5, 1.5, 240) if is_weighted else None
    estimate = estimate_area(outcome, scores, 0.23, weight)
    changes = np.array(
        [
            estimate.value
            - estimate_area(
                outcome[rows], scores[rows], 0.23, weight[rows] if is_weighted else None
            ).value
            for rows in ~np.eye(240, dtype=bool)
        ]
    )
    influence = estimate.get_row_influence()
    assert np.linalg.norm(influence - changes) < 0.03 * np.linalg.norm(changes)


def test_the_whole_area_has_delongs_influences():
    outcome, scores = make_tied_sample(np.random.default_rng(3))
    auroc = estimate_metric("auroc", MetricInput(Ranking(Sample(outcome), scores), scores))
    influence = estimate_area(outcome, scores, 1.0).get_row_influence()
    assert influence == pytest.approx(auroc.get_row_influence())


def test_interval_covers_the_binormal_area():
    area = integrate.quad(lambda fpr: stats.norm.cdf(1.2 + stats.norm.ppf(fpr)), 0, 0.1)[0]
    true_value = 0.5 * (1 + (area - 0.005) / 0.095)
    rng, outcome, is_covered = np.random.default_rng(2), np.arange(500) < 100, []
    for _ in range(1000):
        estimates = {"model": estimate_area(outcome, rng.normal(size=500) + 1.2 * outcome, 0.1)}
        rule, units = METRICS["partial_auroc"].interval_rule, SamplingUnits(Sample(outcome))
        interval = PairedEstimates(rule, estimates, units).compute_interval(Contrast("model"), 0.95)
        is_covered.append(interval.low <= true_value <= interval.high)
    assert 0.93 <= np.mean(is_covered) <= 0.97
