"""The smooth calibration curve and its band."""

import numpy as np
import pytest

from prledger.analysis.curve_data.registry import compute_panel_series
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample
from prledger.metrics.smoothing import smooth_with_band
from tests.support.analyses import analyse_repeats, simulate_repeats


def test_two_outlying_rows_do_not_extend_the_curve():
    rng = np.random.default_rng(0)
    risk = np.r_[rng.uniform(0, 0.3, 300), 0.95, 0.99]
    grid, *_ = smooth_with_band(Ranking(Sample(rng.random(302) < risk), risk), 0.95)
    assert grid[-1] < 0.3


@pytest.mark.parametrize("cluster_size", [1, 4])
def test_the_band_covers_a_true_line_even_with_clusters(cluster_size):
    rng, coverages = np.random.default_rng(0), []
    for _ in range(60):
        risk = rng.beta(2, 6, 400)
        y, cluster = rng.random(400) < risk, np.arange(400).repeat(cluster_size)
        sample = Sample(y.repeat(cluster_size), cluster if cluster_size > 1 else None)
        grid, _, low, high = smooth_with_band(Ranking(sample, risk.repeat(cluster_size)), 0.95)
        coverages.append(np.mean((low <= grid) & (grid <= high)))
    assert 0.91 < np.mean(coverages) < 0.99


@pytest.mark.parametrize("repeat_count", [1, 3])
def test_the_histogram_is_each_class_s_mean_distribution(repeat_count):
    y, risks = simulate_repeats(repeat_count)
    risks[0][:2] = 0, 1
    _, analysis = analyse_repeats(y, risks)
    series = compute_panel_series("calibration", analysis, draws_bands=False)
    left, right, *class_fractions = series["calibration.m.risks_by_outcome"]
    assert right[-1] == pytest.approx(1)
    for fractions, is_in_class in zip(class_fractions, (y, ~y), strict=True):
        counts, _ = np.histogram(np.array(risks)[:, is_in_class], [*left, 1])
        assert fractions == pytest.approx(counts / counts.sum())
