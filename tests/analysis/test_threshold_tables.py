"""The 2×2 tables in the ledger: at the operating point, and at the shared thresholds."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from prledger.analysis import model_statistics
from prledger.analysis.declared import build_ledger, collect_setting_statistics
from prledger.data.table import SamplingDesign
from prledger.disclosure.release import build_publishable_ledger, prepare_statistics
from prledger.metrics.registry import CONFUSION_METRICS
from tests.support.analyses import analyse_repeats
from tests.support.statistics import (
    OPERATING_POINT,
    THRESHOLD,
    build_config,
    build_table,
    compute_statistics,
    generate_risks,
)

OUTCOME, SCORES = generate_risks(1, 400)
CELLS = ("tn", "fp", "fn", "tp")


def test_an_operating_point_adds_the_usual_metrics_in_subgroups_and_at_the_reference():
    sex = np.arange(len(OUTCOME)) % 2
    values = compute_statistics(
        build_table(OUTCOME, SCORES, subgroups={"sex": sex}),
        operating_point=OPERATING_POINT | {"reference": 0.6},
    )
    for template, rows, threshold in (
        ("a_{}", sex >= 0, THRESHOLD),
        ("sex=1.a_{}", sex == 1, THRESHOLD),
        ("a_reference_{}", sex >= 0, 0.6),
    ):
        expected = metrics.f1_score(OUTCOME[rows], SCORES["a"][rows] >= threshold)
        assert values[template.format("f1")] == pytest.approx(expected)
        for measure in CONFUSION_METRICS:
            low, value, high = (
                values[template.format(measure + part)] for part in ("_low", "", "_high")
            )
            assert low < value < high


def test_a_shared_threshold_has_row_counts_and_weighted_rates():
    weight = np.random.default_rng(0).uniform(0.5, 2, len(OUTCOME))
    values = compute_statistics(
        build_table(OUTCOME, SCORES, SamplingDesign(weight=weight)), decision_thresholds=[0.3]
    )
    is_selected = SCORES["a"] >= 0.3
    counts = metrics.confusion_matrix(OUTCOME, is_selected).ravel().tolist()
    assert [values[f"at=0.3.a_{cell}"] for cell in CELLS] == counts
    expected = metrics.balanced_accuracy_score(OUTCOME, is_selected, sample_weight=weight)
    assert values["at=0.3.a_balanced_accuracy"] == pytest.approx(expected)


def test_a_selected_metric_is_also_at_each_shared_threshold():
    values = compute_statistics(
        build_table(OUTCOME, SCORES), operating_point=OPERATING_POINT, metrics={"accuracy": {}}
    )
    correct_count = np.count_nonzero((SCORES["b"] >= 0.2) == OUTCOME)
    limits = stats.binomtest(correct_count, len(OUTCOME)).proportion_ci(method="wilson")
    actual = values["at=0.2.b_accuracy_low"], values["at=0.2.b_accuracy_high"]
    assert actual == pytest.approx(tuple(limits))


def test_default_thresholds_have_no_table_without_an_operating_point_or_in_a_large_benchmark(
    monkeypatch,
):
    table = build_table(OUTCOME, SCORES)
    assert "at=0.2.a_tp" not in compute_statistics(table)
    monkeypatch.setattr(model_statistics, "MAX_DEFAULT_THRESHOLD_TABLES", 1)
    assert "at=0.2.a_tp" not in compute_statistics(table, operating_point=OPERATING_POINT)
    assert "at=0.2.a_tp" in compute_statistics(table, decision_thresholds=[0.2])


def test_an_id_that_two_models_could_claim_exists_only_if_it_is_selected():
    scores = {"rf": SCORES["a"], "rf_balanced": SCORES["b"]}
    settings = {"models": {model: {} for model in scores}, "operating_point": OPERATING_POINT}
    table = build_table(OUTCOME, scores)
    values = compute_statistics(table, **settings)
    assert "rf_balanced_accuracy" not in values
    assert {"rf_accuracy", "rf_balanced_balanced_accuracy"} <= values.keys()
    values = compute_statistics(table, metrics={"accuracy": {}}, **settings)
    expected = metrics.accuracy_score(OUTCOME, SCORES["b"] >= THRESHOLD)
    assert values["rf_balanced_accuracy"] == pytest.approx(expected)


def test_a_public_release_withholds_a_table_with_a_small_cell_or_near_another_cut():
    risks = np.tile(np.linspace(0.005, 0.995, 100), 2)
    outcome = np.arange(200) < 100
    thresholds = [0.02, 0.5, 0.52, 0.999]
    plan, analysis = analyse_repeats(
        outcome, [risks], decision_thresholds=thresholds, bundle={"rows": False}
    )
    statistics = [*prepare_statistics(plan, analysis), *collect_setting_statistics(plan.config)]
    values = {statistic.key.id: statistic.value for statistic in statistics}
    ledger = build_ledger(plan.config, statistics, values)
    released = {
        (entry.about.at, entry.about.measure)
        for entry in build_publishable_ledger(plan, ledger, statistics).numbers
        if entry.about.measure in (*CELLS, *CONFUSION_METRICS) and entry.value is not None
    }
    assert released == {(0.5, measure) for measure in (*CELLS, *CONFUSION_METRICS)}


def test_an_alias_selects_its_metric_under_its_own_name():
    values = compute_statistics(
        build_table(OUTCOME, SCORES),
        operating_point=OPERATING_POINT,
        metrics={"sensitivity": {}, "j": {"metric": "youden"}},
    )
    assert values["a_sensitivity"] == values["a_recall"]
    assert values["a_j"] == pytest.approx(values["a_recall"] + values["a_specificity"] - 1)
    assert "b_minus_a_sensitivity_p" in values


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"tp": {}}, "tp is a count"),
        ({"recall": {}, "sensitivity": {}}, "sensitivity is the same as recall"),
        ({"f1": {"beta": 2}}, "f1 takes no parameters"),
        ({"cost": {"cost_fp": 1}}, "cost needs `cost_fn`"),
    ],
)
def test_an_invalid_selection_is_rejected(selection, message):
    with pytest.raises(ValueError, match=message):
        build_config(operating_point=OPERATING_POINT, metrics=selection)
