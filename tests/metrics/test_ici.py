"""The integrated calibration index, apart from its agreement with R."""

import math

import numpy as np
import pytest

from prledger.auditing.recompute.loess import compute_ici
from prledger.auditing.recompute.rankings import SklearnRanking
from prledger.metrics.estimates import MetricInput
from prledger.metrics.ici import estimate_ici
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample
from tests.support.statistics import build_table, compute_statistics, generate_risks


def compute_both(outcome, risks, weight=None):
    """Return the estimator's value and the audit's."""
    inputs = MetricInput(Ranking(Sample(outcome, None, weight), risks), risks, is_risk=True)
    reference = compute_ici(SklearnRanking(outcome, risks, 1, weight), len(risks))
    return estimate_ici(inputs).value, getattr(reference, "value", reference)


def test_few_distinct_risks_use_their_observed_proportions():
    outcome = np.array([1, 0, 0, 0, 1, 1, 1, 0], bool)
    assert compute_both(outcome, np.repeat([0.1, 0.8], 4)) == pytest.approx((0.1, 0.1))
    assert compute_both(outcome, np.full(8, 0.3)) == pytest.approx((0.2, 0.2))


def test_one_dominant_tie_among_many_risks_is_undefined():
    value, reference = compute_both(np.arange(100) % 3 == 0, np.linspace(-4, 1, 100).clip(0))
    assert math.isnan(value)
    assert reference is None


def test_estimator_agrees_with_the_audit_on_varied_risks():
    rng = np.random.default_rng(0)
    for index in range(300):
        row_count = 11_000 if index < 4 else int(rng.integers(2, 200))
        risks = 1 / (1 + np.exp(rng.normal(rng.uniform(0, 8), rng.uniform(0.1, 8), row_count)))
        risks = risks.round(rng.integers(1, 4)) if index % 3 == 1 else risks
        outcome = np.r_[True, False, rng.random(row_count - 2) < risks[2:]]
        weight = np.r_[1.0, 1, rng.integers(0, 4, row_count - 2)] if index % 2 else None
        value, reference = compute_both(outcome, risks, weight)
        if isinstance(reference, float | None):
            expected = math.nan if reference is None else reference
            assert value == pytest.approx(expected, abs=1e-7, nan_ok=True), index


def test_benchmark_has_ici_only_if_it_is_selected():
    outcome, risks = generate_risks(0)
    assert "a_ici_low" in compute_statistics(build_table(outcome, risks))
    table = build_table(outcome, risks, task=np.arange(len(outcome)) % 2)
    assert "task=0.a_ici" not in compute_statistics(table)
    assert "task=0.a_ici" in compute_statistics(table, metrics={"ici": {}})
