"""Recall at an FPR, precision at k and enrichment."""

import math
from itertools import permutations

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.stats import binomtest
from sklearn.metrics import roc_curve

from prledger.auditing.recompute.inputs import ReferenceInput, ReferenceRows
from prledger.auditing.recompute.references import REFERENCES
from prledger.metrics.curve_points import count_top_rows
from prledger.metrics.estimates import MetricInput, estimate_metric
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample
from tests.support.statistics import build_config, build_table, compute_statistics, generate_risks


def compute_estimate(measure, outcome, scores, weight=None, **parameters):
    ranking = Ranking(Sample(outcome, None, weight), scores)
    return estimate_metric(measure, MetricInput(ranking, scores), **parameters)


def compute_reference(measure, outcome, scores, weight=None, **parameters):
    rows = ReferenceRows(build_config(), "test", build_table(outcome, {"a": scores}), weight)
    return REFERENCES[measure].compute_value(ReferenceInput(rows, "a"), **parameters)


@pytest.mark.parametrize("seed", range(12))
def test_recall_at_fpr_agrees_with_sklearn(seed):
    outcome, risks = generate_risks(seed, 60)
    scores = risks["ab"[seed % 2]]
    weight = np.random.default_rng(seed).integers(0, 4, 60) / 7 if seed % 3 else None
    fpr, tpr, _ = roc_curve(outcome, scores, sample_weight=weight, drop_intermediate=False)
    for max_fpr in [1e-9, 0.05, 0.5, 1.0, *fpr[fpr > 0][:5]]:
        arguments = "recall_at_fpr", outcome, scores, weight
        expected = pytest.approx(tpr[fpr <= max_fpr + 1e-12].max())
        assert compute_estimate(*arguments, max_fpr=max_fpr).value == expected
        assert compute_reference(*arguments, max_fpr=max_fpr) == expected


@pytest.mark.parametrize("top", range(1, 7))
def test_precision_at_k_is_the_mean_over_all_orders_of_a_tie(top):
    outcome, scores = np.array([1, 0, 1, 0, 0, 1], bool), np.array([3.0, 2, 2, 2, 1, 1])
    orders = [sorted(order, key=lambda row: -scores[row]) for order in permutations(range(6))]
    expected = np.mean([outcome[order[:top]].mean() for order in orders])
    for measure, factor in (("precision_at_k", 1), ("enrichment", 2)):
        actual = compute_estimate(measure, outcome, scores, top=top).value
        reference = compute_reference(measure, outcome, scores, top=top)
        assert [actual, reference] == pytest.approx([factor * expected] * 2)


def test_weighted_top_rows_are_the_same_fraction_of_the_weight():
    outcome, scores = np.array([1, 0, 1, 0], bool), np.array([4.0, 3, 2, 1])
    for top in (2, "50%"):  # half of the weight is the first row and 4/7 of the second
        arguments = "precision_at_k", outcome, scores, np.array([1.0, 7, 1, 1])
        assert compute_estimate(*arguments, top=top).value == pytest.approx(0.2)
        assert compute_reference(*arguments, top=top) == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("top", "row_count", "expected"), [("7%", 100, 7), ("1%", 101, 2), ("0.07%", 10_000, 7)]
)
def test_percentage_is_rounded_up_without_floating_point_error(top, row_count, expected):
    assert count_top_rows(top, row_count) == expected


@pytest.mark.parametrize("measure", ["precision_at_k", "enrichment"])
def test_top_beyond_the_rows_is_undefined(measure):
    outcome, risks = generate_risks(0, 30)
    estimate = compute_estimate(measure, outcome, risks["a"], top=31)
    assert math.isnan(estimate.value)
    assert "fewer rows" in estimate.reason
    assert compute_reference(measure, outcome, risks["a"], top=31) is None


def test_precision_of_one_gets_wilson_limits():
    outcome, scores = np.arange(40) >= 25, np.linspace(0.1, 0.9, 40)
    table = build_table(outcome, {"a": scores, "b": scores})
    values = compute_statistics(table, metrics={"precision_at_k": {"top": 10}})
    limits = values["a_precision_at_k_low"], values["a_precision_at_k_high"]
    assert limits == pytest.approx(binomtest(10, 10).proportion_ci(method="wilson"))
    assert values["a_precision_at_k_se"] is None


def test_enrichment_of_a_few_positive_top_rows_is_uncertain():
    outcome, scores = np.arange(1000) >= 500, np.linspace(0.1, 0.9, 1000)
    table = build_table(outcome, {"a": scores, "b": scores})
    values = compute_statistics(table, metrics={"enrichment": {"top": 4}})
    assert values["a_enrichment"] == 2
    assert values["a_enrichment_low"] < 1.4  # Wilson's limit for 4 of 4 would give 1.02


@pytest.mark.parametrize(
    ("measure", "parameters"),
    [
        ("recall_at_fpr", {"max_fpr": 0.02}),
        ("precision_at_k", {"top": "20%"}),
        ("enrichment", {"top": "20%"}),
    ],
)
def test_standard_error_includes_the_variation_of_the_cutoff(measure, parameters):
    rng, estimates = np.random.default_rng(0), []
    for _ in range(400):
        outcome = rng.random(2000) < 0.3
        scores = rng.normal(size=2000) + 1.5 * outcome
        estimates.append(compute_estimate(measure, outcome, scores, **parameters))
    standard_errors = [np.linalg.norm(estimate.influence) for estimate in estimates]
    expected = np.std([estimate.value for estimate in estimates])
    assert np.mean(standard_errors) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("top", [0, -1, 0.01, 2.5, "0%", "101%", "ten", "%", True, None, math.inf])
def test_invalid_top_is_rejected(top):
    with pytest.raises(ValidationError, match="needs `top`: a whole number of rows"):
        build_config(metrics={"enrichment": {"top": top}})


def test_count_and_percentage_are_different_ledger_settings():
    metrics = {"a": {"metric": "enrichment", "top": 1}, "b": {"metric": "enrichment", "top": "1 %"}}
    planned_metrics = build_config(metrics=metrics).list_metrics()
    assert [metric.parameters for metric in planned_metrics] == [{"top": 1}, {"top": "1%"}]
