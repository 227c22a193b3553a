"""Properties that every metric in the registry has."""

import numpy as np
import pytest

from prledger.auditing.recompute.inputs import ReferenceInput, ReferenceRows
from prledger.auditing.recompute.references import REFERENCES
from prledger.metrics.estimates import MetricInput, estimate_metric
from prledger.metrics.ranking import Ranking
from prledger.metrics.registry import METRICS
from prledger.metrics.sample import Sample
from tests.support.statistics import (
    DEPLOYMENT_PREVALENCE,
    OPERATING_POINT,
    THRESHOLD,
    build_config,
    build_table,
    generate_risks,
    get_example_parameters,
)

OUTCOME, SCORES = generate_risks(0)
RISKS = SCORES["a"]
WEIGHTS = np.random.default_rng(0).integers(0, 4, len(OUTCOME))
WEIGHTS[0] += -WEIGHTS.sum() % 4  # so that `top: 25%` of the duplicated rows needs no rounding
RANK_METRICS = [key for key, metric in METRICS.items() if not metric.requirements]
EXTENSIVE_METRICS = ["chi_square"]  # proportional to the number of rows
# The jackknife is inconsistent for a quantile. test_curve_points.py checks these by simulation.
QUANTILE_METRICS = ("recall_at_fpr", "precision_at_k", "enrichment")
SCORE_METRICS = [key for key, metric in METRICS.items() if "risks" not in metric.requirements]


def compute_estimate(measure, outcome=OUTCOME, scores=RISKS, weight=None, direction="higher"):
    sample = Sample(outcome, None, None if weight is None else weight / weight.mean())
    inputs = MetricInput(
        Ranking(sample, scores, direction),
        scores,
        is_risk=True,
        threshold=THRESHOLD if direction == "higher" else -THRESHOLD,
        deployment_prevalence=DEPLOYMENT_PREVALENCE,
    )
    return estimate_metric(measure, inputs, **get_example_parameters(measure))


def assert_same_estimate(actual, expected, rows=slice(None)):
    assert actual.value == pytest.approx(expected.value, rel=1e-9)
    expected_influence = expected.get_row_influence()[rows]
    assert actual.get_row_influence() == pytest.approx(expected_influence, abs=1e-9)


def test_every_metric_has_a_reference_with_the_same_requirements():
    assert REFERENCES.keys() == METRICS.keys()
    for measure, metric in METRICS.items():
        assert REFERENCES[measure].needs_risks == ("risks" in metric.requirements)
        assert REFERENCES[measure].needs_threshold == ("operating_point" in metric.requirements)


@pytest.mark.parametrize("weight", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("measure", METRICS)
def test_metric_agrees_with_its_reference(measure, weight):
    config = build_config(operating_point=OPERATING_POINT)
    rows = ReferenceRows(config, "test", build_table(OUTCOME, SCORES), weight)
    expected = REFERENCES[measure].compute_value(
        ReferenceInput(rows, "a", THRESHOLD), **get_example_parameters(measure)
    )
    tolerance = getattr(expected, "tolerance", 1e-12)
    actual = compute_estimate(measure, weight=weight).value
    assert actual == pytest.approx(getattr(expected, "value", expected), abs=tolerance)


@pytest.mark.parametrize("weight", [None, WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("measure", METRICS)
def test_metric_is_invariant_to_row_order(measure, weight):
    order = np.random.default_rng(1).permutation(len(OUTCOME))
    shuffled_weight = None if weight is None else weight[order]
    shuffled = compute_estimate(measure, OUTCOME[order], RISKS[order], shuffled_weight)
    assert_same_estimate(shuffled, compute_estimate(measure, weight=weight), order)


@pytest.mark.parametrize("measure", METRICS)
def test_integer_weights_equal_duplicated_rows(measure):
    duplicated = compute_estimate(measure, OUTCOME.repeat(WEIGHTS), RISKS.repeat(WEIGHTS))
    scale = WEIGHTS.mean() if measure in EXTENSIVE_METRICS else 1
    assert scale * compute_estimate(measure, weight=WEIGHTS).value == pytest.approx(
        duplicated.value
    )


@pytest.mark.parametrize("measure", SCORE_METRICS)
def test_metric_is_invariant_to_direction(measure):
    negated = compute_estimate(measure, scores=-RISKS, direction="lower")
    assert_same_estimate(negated, compute_estimate(measure))


@pytest.mark.parametrize("measure", RANK_METRICS)
def test_rank_metric_is_invariant_to_a_monotone_transform(measure):
    transformed = compute_estimate(measure, scores=np.exp(9 * RISKS) - 40)
    assert_same_estimate(transformed, compute_estimate(measure))


@pytest.mark.parametrize("measure", [key for key in METRICS if key not in QUANTILE_METRICS])
def test_influence_approximates_the_leave_one_out_change(measure):
    estimate = compute_estimate(measure)
    scale = len(OUTCOME) / (len(OUTCOME) - 1) if measure in EXTENSIVE_METRICS else 1
    changes = estimate.value - scale * np.array(
        [
            compute_estimate(measure, OUTCOME[rows], RISKS[rows]).value
            for rows in ~np.eye(len(OUTCOME), dtype=bool)
        ]
    )
    assert np.linalg.norm(estimate.get_row_influence() - changes) < 0.15 * np.linalg.norm(changes)
