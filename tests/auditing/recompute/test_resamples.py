"""A refit's near ties may be ordered either way, and nothing else is tolerated."""

import numpy as np
import pytest
from sklearn import metrics

from prledger.auditing.recompute.inputs import ReferenceRows
from prledger.auditing.recompute.resamples import ReferenceModel, evaluate_risks
from prledger.internal_validation.record import ReplicateSeries
from tests.support.statistics import build_config, build_table


@pytest.mark.parametrize(
    ("measure", "compute_metric"),
    [("auroc", metrics.roc_auc_score), ("ap", metrics.average_precision_score)],
)
def test_patterns_with_equal_fitted_risks_may_be_ranked_in_any_order(measure, compute_metric):
    levels = np.repeat([0, 1, 2], 6)
    outcome = np.array([1, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0], bool)
    counts = np.ones(18)
    counts[0] = 2.5  # gives the first two levels the same event rate, one third
    risks = ReferenceModel(np.eye(3)[levels, 1:], outcome).predict_risks(counts)
    config = build_config()
    model = next(iter(config.models))
    rows = ReferenceRows(config, "training", build_table(outcome, {model: risks}), None)
    series = ReplicateSeries(model=model, measure=measure, resample=[], original=[])
    evaluation = evaluate_risks(rows, model, risks, None)
    for ranks, is_valid in (
        ([0, 0, 2], True),
        ([0, 1, 2], True),
        ([1, 0, 2], True),
        ([2, 2, 0], False),
    ):
        value = compute_metric(outcome, np.array(ranks)[levels])
        assert is_valid == (not list(evaluation.iter_mismatches([(series, value)])))
