"""Macro means in which one task has a single positive, or an undefined value."""

import math
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_score, roc_auc_score

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import choose_decisions
from prledger.analysis.sparse_tasks import find_omitted_tasks, list_undefined_models
from prledger.metrics.estimates import Estimate
from prledger.metrics.means import MeanTerm
from prledger.metrics.reasons import NO_SCORES_REASON
from prledger.metrics.sample import Sample
from prledger.migrations.conventions import CURRENT_CONVENTIONS
from tests.support.analyses import build_task_inputs

THRESHOLD_SETTINGS = {
    "operating_point": {"rule": "fixed", "value": 1},
    "metrics": {"precision": {}},
}


def simulate_tasks(repeat_count=1, task_count=6, row_count=150):
    """Return outcomes, and each model's scores, by repeat, task and subject."""
    rng = np.random.default_rng(0)
    y = np.tile(rng.random((task_count, row_count)) < 0.3, (repeat_count, 1, 1))
    return y, {"a": rng.normal(size=y.shape) + 0.3 * y, "b": rng.normal(size=y.shape) + 2 * y}


def compute_values(y, scores, conventions=CURRENT_CONVENTIONS, **settings):
    plan, table = build_task_inputs(y, scores, **settings)
    decisions = choose_decisions(plan.config, None, None) if settings else {}
    analysis = analyse_dataset(plan, table, "test", decisions, conventions=conventions)
    return {statistic.key.id: statistic.value for statistic in analysis.statistics}


def test_single_positive_adds_its_squared_deviation_to_the_variance():
    y, scores = simulate_tasks()
    y[0, 0] = np.arange(150) == 0
    values = compute_values(y, scores)
    others = compute_values(y[:, 1:], {model: array[:, 1:] for model, array in scores.items()})
    auroc_a, auroc_b = (roc_auc_score(y[0, 0], scores[model][0, 0]) for model in "ab")
    deviation = auroc_b - auroc_a - others["b_minus_a_auroc_macro"]
    expected_se = math.hypot(5 * others["b_minus_a_auroc_macro_se"], deviation) / 6
    assert values["b_minus_a_auroc_macro_se"] == pytest.approx(expected_se)
    assert values["b_auroc_macro"] == pytest.approx(roc_auc_score(y[0].T, scores["b"][0].T))


@pytest.mark.parametrize("positive_count", [0, 1])
def test_sparse_task_in_one_repeat_leaves_the_lead_established(positive_count):
    y, scores = simulate_tasks(repeat_count=8)
    y[3, 0] = np.arange(150) < positive_count
    values = compute_values(y, scores)
    assert values["b_minus_a_ap_macro_low"] > 0
    assert values["b_minus_a_ap_macro_p"] < 0.001
    assert values["n_tasks_averaged"] == 5 + positive_count


def test_task_with_an_undefined_value_is_omitted_for_every_model_and_repeat():
    y, scores = simulate_tasks(repeat_count=2)
    scores["a"][1, 0] -= 10
    values = compute_values(y, scores, **THRESHOLD_SETTINGS)
    for model, array in scores.items():
        expected = np.mean(
            [precision_score(y[i, 1:].T, array[i, 1:].T >= 1, average="macro") for i in (0, 1)]
        )
        assert values[f"{model}_precision_macro"] == pytest.approx(expected)
    assert values["b_minus_a_precision_macro_low"] > 0
    assert (values["n_tasks_averaged"], values["n_tasks_averaged_precision"]) == (6, 5)
    assert values["task=t0.omitted_from_macro_precision"] == 1


def test_earlier_conventions_leave_sparse_means_undefined():
    y, scores = simulate_tasks()
    y[0, 0] = np.arange(150) == 0
    scores["a"][0, 1] -= 10
    conventions = replace(CURRENT_CONVENTIONS, handles_sparse_tasks=False)
    values = compute_values(y, scores, conventions, **THRESHOLD_SETTINGS)
    assert values["b_minus_a_ap_macro_low"] is None
    assert values["a_precision_macro"] is None


@pytest.mark.parametrize(
    ("undefined_tasks", "reason", "expected"),
    [
        ({"a": "01", "b": "1"}, "undefined", "01"),
        ({"a": "012", "b": "4"}, "undefined", "4"),
        ({"a": "01", "b": "2"}, "undefined", ""),
        ({"a": "0"}, NO_SCORES_REASON, ""),
    ],
)
def test_omission_keeps_most_tasks(undefined_tasks, reason, expected):
    undefined_models = []
    for task in "012345":
        estimates = [
            Estimate(math.nan, reason=reason) if task in tasks else Estimate(0.5)
            for tasks in undefined_tasks.values()
        ]
        term = MeanTerm.from_estimates(estimates, Sample(np.array([True])), np.array([0]))
        undefined_models += [(task, index) for index in list_undefined_models(term)]
    assert find_omitted_tasks(undefined_models, 6) == set(expected)
