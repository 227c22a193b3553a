"""Rubin's rules agree with their published formulas."""

import math

import numpy as np
import pytest
from scipy import special, stats

from prledger.metrics.intervals import Uncertainty
from prledger.metrics.rubin import (
    compute_barnard_rubin_df,
    pool_uncertainties,
    pool_values,
    pool_wilson_limits,
)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ("plain", 0.55),
        ("logit", 0.6),  # the odds are 1/4 and 9
        ("log", math.sqrt(0.18)),
        ("log_complement", 1 - math.sqrt(0.08)),
        ("signed", math.tanh((math.atanh(0.2) + math.atanh(0.9)) / 2)),
    ],
)
def test_values_are_averaged_on_their_scale(scale, expected):
    assert pool_values([0.2, 0.9], scale) == pytest.approx(expected)


def test_a_value_at_a_bound_gives_the_arithmetic_mean():
    assert pool_values([0.9, 1.0], "logit") == pytest.approx(0.95)


def test_total_variance_adds_the_inflated_variance_between_imputations():
    pooled = pool_uncertainties([1.0, 2.0, 3.0], [Uncertainty(2.0)] * 3, "plain")
    assert pooled.standard_error**2 == pytest.approx(4 + 4 / 3)
    assert pooled.degrees_of_freedom == pytest.approx(2 * (1 + 3) ** 2)


def test_degrees_of_freedom_are_below_those_of_the_complete_data():
    old_df, observed_df = 4 / 0.3**2, 21 / 23 * 20 * 0.7
    expected = old_df * observed_df / (old_df + observed_df)
    assert compute_barnard_rubin_df(5, 0.3, 20) == pytest.approx(expected)
    assert compute_barnard_rubin_df(5, 0, 20) == 20


def pool_counts(counts, size):
    intervals = [stats.binomtest(k, size).proportion_ci(method="wilson") for k in counts]
    return pool_wilson_limits(np.array(counts) / size, *np.array(intervals).T, 0.95)


@pytest.mark.parametrize("count", [0, 7, 40])
def test_equal_proportions_keep_their_wilson_limits(count):
    expected = stats.binomtest(count, 40).proportion_ci(method="wilson")
    assert pool_counts([count] * 3, 40) == pytest.approx(tuple(expected))


def test_wilson_limits_solve_the_score_equation_with_the_total_variance():
    proportions = np.array([36, 40, 33]) / 40
    mean = proportions.mean()
    ratio = 4 / 3 * proportions.var(ddof=1) / (mean * (1 - mean) / 40)
    quantile = special.stdtrit(2 * (1 + 1 / ratio) ** 2, 0.975)
    for limit in pool_counts([36, 40, 33], 40):
        variance = limit * (1 - limit) * (1 + ratio) / 40
        assert (mean - limit) ** 2 == pytest.approx(quantile**2 * variance)
