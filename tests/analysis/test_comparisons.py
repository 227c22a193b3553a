"""The `metrics` setting: its validation, and what a selected metric gets."""

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.metrics import brier_score_loss, precision_score

from prledger.data.table import SamplingDesign
from prledger.errors import InputError
from prledger.metrics.registry import METRICS
from prledger.plan import build_plan
from tests.support.statistics import (
    OPERATING_POINT,
    THRESHOLD,
    build_config,
    build_table,
    compute_statistics,
    generate_risks,
    select_all_metrics,
)

ALL_METRICS = {"metrics": select_all_metrics(), "operating_point": OPERATING_POINT}
OUTCOME, SCORES = generate_risks(0, 240)
ROWS = np.arange(240)
BENCHMARK_KEYS = {"task": ROWS // 120, "repeat": ROWS // 60 % 2, "subject_index": ROWS % 60}
DESIGNS = {
    "plain": ({"fold": ROWS % 2, "subgroups": {"sex": ROWS // 120}}, {}),
    "benchmark": (BENCHMARK_KEYS | {"design": SamplingDesign(ROWS % 20, 1.0 + ROWS % 3)}, {}),
    "bootstrap": ({}, {"intervals": {"method": "bootstrap", "replicates": 100}}),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_selecting_every_metric_changes_no_default_statistic(design):
    keys, settings = DESIGNS[design]
    table = build_table(OUTCOME, SCORES, **keys)
    default_values = compute_statistics(table, operating_point=OPERATING_POINT, **settings)
    values = compute_statistics(table, **ALL_METRICS, **settings)
    for key, value in default_values.items():
        assert values[key] == (None if value is None else pytest.approx(value, rel=1e-9)), key
    templates = {
        "plain": ["b_minus_a_{}_p_holm", "sex=1.a_{}_low", "fold=0.b_{}_high", "a_{}_fold_sd"],
        "benchmark": [
            "b_minus_a_{}_macro_p_holm",
            "a_{}_micro_low",
            "task=1.b_minus_a_{}_se",
            "task=0.a_{}_high",
            "task=0.repeat=1.b_{}",
            "repeat=0.a_{}_macro",
        ],
        "bootstrap": ["a_{}_low", "b_minus_a_{}_p_holm"],
    }[design]
    for measure in METRICS:
        assert None not in [values[template.format(measure)] for template in templates], measure


@pytest.mark.parametrize("seed", range(4))
def test_unit_weights_and_a_single_task_change_no_statistic(seed):
    rng = np.random.default_rng(seed)
    outcome, scores = generate_risks(seed, row_count := int(rng.integers(30, 150)))
    cluster = np.arange(row_count) % 12 if seed % 2 else None
    keys = {"fold": rng.integers(0, 2, row_count), "subgroups": {"sex": scores["b"] > 0.3}}
    plain_table = build_table(outcome, scores, SamplingDesign(cluster), **keys)
    expected = compute_statistics(plain_table, **ALL_METRICS)

    unit_weights = SamplingDesign(cluster, np.ones(row_count))
    weighted_table = build_table(outcome, scores, unit_weights, **keys)
    assert compute_statistics(weighted_table, **ALL_METRICS) == expected

    task = np.zeros(row_count, int)
    task_table = build_table(outcome, scores, SamplingDesign(cluster), task=task, **keys)
    values = compute_statistics(task_table, **ALL_METRICS)
    assert values["fold_variance_factor"] == expected.pop("fold_variance_factor")  # has no task
    assert {key: values[f"task=0.{key}"] for key in expected} == expected
    for measure in METRICS:
        means = [values[f"b_{measure}_macro"], values[f"b_{measure}_micro"]]
        assert means == pytest.approx([expected[f"b_{measure}"]] * 2)


def test_a_renamed_metric_has_its_name_in_every_id():
    table = build_table(OUTCOME, SCORES, task=ROWS // 120)
    metrics = {"ppv": {"metric": "precision"}}
    values = compute_statistics(table, metrics=metrics, operating_point=OPERATING_POINT)
    is_selected = SCORES["a"] >= THRESHOLD
    assert values["a_ppv_micro"] == pytest.approx(precision_score(OUTCOME, is_selected))
    assert values["task=0.a_ppv_low"] == values["task=0.a_precision_low"]
    assert "a_precision_macro" not in values
    assert values["b_minus_a_ap_macro"] is not None


def test_a_metric_of_risks_is_undefined_for_a_model_without_them():
    models = {"a": {"probability": True}, "b": {}}
    values = compute_statistics(build_table(OUTCOME, SCORES), models=models, metrics={"brier": {}})
    assert values["a_brier"] == pytest.approx(brier_score_loss(OUTCOME, SCORES["a"]))
    assert [values[key] for key in ("b_brier", "b_brier_low", "b_minus_a_brier_p")] == [None] * 3


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ({}, "at least 1 item"),
        ({"aurco": {}}, '"aurco" is not a metric.*auroc'),
        ({"p auc": {"metric": "ap"}}, "not an identifier"),
        ({"ap": {"max_fpr": 0.1}}, 'takes no parameters, not "max_fpr"'),
        ({"partial_auroc": None}, "needs `max_fpr`"),
        ({"partial_auroc": {"max_fpr": 0}}, "above 0 and at most 1"),
        ({"partial_auroc": {"max_fpr": "low"}}, "needs `max_fpr`: a number above 0"),
        ({"ap": {}, "area": {"metric": "ap"}}, "area is the same as ap"),
        ({"auroc": {"metric": "ap"}}, "already has a meaning"),
        ({"ap_low": {"metric": "auroc"}}, "already has a meaning"),
        ({"brier": {}}, "needs a model that gives risks"),
        ({"recall": {}}, "needs an `operating_point`"),
    ],
)
def test_an_unusable_selection_is_rejected_before_data_is_read(metrics, message):
    with pytest.raises((ValidationError, InputError), match=message):
        build_plan(build_config(models={"a": {}}, metrics=metrics))
