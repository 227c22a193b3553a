"""The registry's metrics of the 2×2 table, against scikit-learn on the rows and textbook limits."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from prledger.auditing.recompute.inputs import ReferenceInput, ReferenceRows
from prledger.auditing.recompute.references import REFERENCES
from prledger.metrics.confusion import ALIASES, THRESHOLD_METRICS
from prledger.metrics.estimates import MetricInput, estimate_metric
from prledger.metrics.formula_metrics import FORMULA_METRICS
from prledger.metrics.ranking import Ranking
from prledger.metrics.registry import METRICS
from prledger.metrics.sample import Sample
from tests.support.statistics import (
    OPERATING_POINT,
    THRESHOLD,
    build_config,
    build_table,
    compute_statistics,
    generate_risks,
    get_example_parameters,
)

OUTCOME, SCORES = generate_risks(3, 300)  # model "a" has scores that tie with THRESHOLD
SKLEARN_METRICS = {
    "f1": (metrics.f1_score, {}),
    "fscore": (metrics.fbeta_score, {"beta": 2}),
    "accuracy": (metrics.accuracy_score, {}),
    "error": (metrics.zero_one_loss, {}),
    "balanced_accuracy": (metrics.balanced_accuracy_score, {}),
    "kappa": (metrics.cohen_kappa_score, {}),
    "jaccard": (metrics.jaccard_score, {}),
    "mcc": (metrics.matthews_corrcoef, {}),
    "positive_likelihood_ratio": (lambda *a, **k: metrics.class_likelihood_ratios(*a, **k)[0], {}),
    "negative_likelihood_ratio": (lambda *a, **k: metrics.class_likelihood_ratios(*a, **k)[1], {}),
}


def expand_cells(tn, fp, fn, tp):
    """Return the outcomes and the risks that give these cells at THRESHOLD."""
    counts = [tn, fp, fn, tp]
    return np.repeat([False, False, True, True], counts), np.repeat([0.1, 0.9, 0.1, 0.9], counts)


def compute_estimate(measure, outcome, scores, weight=None, **parameters):
    ranking = Ranking(Sample(outcome, None, weight), scores, "higher")
    return estimate_metric(measure, MetricInput(ranking, scores, threshold=THRESHOLD), **parameters)


def test_every_formula_that_is_not_a_count_is_in_the_registry():
    formulas = {name for name, metric in THRESHOLD_METRICS.items() if not metric.is_count}
    assert formulas <= {ALIASES.get(measure, measure) for measure in METRICS}
    for measure, declaration in FORMULA_METRICS.items():
        assert declaration.best == THRESHOLD_METRICS[ALIASES.get(measure, measure)].best


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("measure", SKLEARN_METRICS)
def test_metric_agrees_with_scikit_learn_on_tied_scores(measure, is_weighted):
    function, parameters = SKLEARN_METRICS[measure]
    weight = np.random.default_rng(0).exponential(size=len(OUTCOME)) if is_weighted else None
    assert THRESHOLD in SCORES["a"]
    expected = function(OUTCOME, SCORES["a"] >= THRESHOLD, sample_weight=weight, **parameters)
    actual = compute_estimate(measure, OUTCOME, SCORES["a"], weight, **parameters)
    assert actual.value == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("is_benchmark", [False, True])
def test_estimators_and_references_agree_on_tables_with_empty_cells(is_benchmark):
    config = build_config(models={"a": {}}, operating_point=OPERATING_POINT)
    for cells in product((0, 7), (0, 3), (0, 1), (0, 5)):
        if not (sum(cells[:2]) and sum(cells[2:])):
            continue
        outcome, scores = expand_cells(*cells)
        weight = np.linspace(0.3, 2, len(outcome))
        table = build_table(outcome, {"a": scores})
        inputs = ReferenceInput(
            ReferenceRows(config, "test", table, weight, is_benchmark), "a", 0.4
        )
        for measure in FORMULA_METRICS:
            parameters = get_example_parameters(measure)
            expected = REFERENCES[measure].compute_value(inputs, **parameters)
            expected = math.nan if expected is None else expected
            estimate = compute_estimate(measure, outcome, scores, weight, **parameters)
            assert estimate.value == pytest.approx(expected, abs=1e-12, nan_ok=True), measure
            if math.isnan(expected):
                assert "one class" not in estimate.reason, measure


def test_ratios_have_the_textbook_intervals_on_the_log_scale():
    tn, fp, fn, tp = 170, 30, 1, 39
    outcome, scores = expand_cells(tn, fp, fn, tp)
    values = compute_statistics(
        build_table(outcome, {"a": scores}),
        models={"a": {}},
        operating_point=OPERATING_POINT,
        metrics={"odds_ratio": {}},
    )
    log_variances = {
        "positive_likelihood_ratio": 1 / tp - 1 / (tp + fn) + 1 / fp - 1 / (fp + tn),
        "negative_likelihood_ratio": 1 / fn - 1 / (tp + fn) + 1 / tn - 1 / (fp + tn),
        "odds_ratio": 1 / tp + 1 / fp + 1 / fn + 1 / tn,
    }
    for measure, variance in log_variances.items():
        factor = math.exp(stats.norm.ppf(0.975) * math.sqrt(variance))
        value = values[f"a_{measure}"]
        limits = values[f"a_{measure}_low"], values[f"a_{measure}_high"]
        assert limits == pytest.approx((value / factor, value * factor), rel=1e-6)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("measure", ["balanced_accuracy", "informedness", "kappa", "lift"])
def test_a_metric_that_selecting_every_row_fixes_has_no_variance(measure, is_weighted):
    outcome, scores = expand_cells(0, 700, 0, 130)
    weight = np.linspace(0.3, 2, len(outcome)) if is_weighted else None
    influence = compute_estimate(measure, outcome, scores, weight).get_row_influence()
    assert np.linalg.norm(influence) < 1e-14
