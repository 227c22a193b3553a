"""Means over tasks and repeats, against scikit-learn and against their definitions."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import auc, average_precision_score, precision_recall_curve, roc_auc_score

from prledger import InputError, evaluate

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def generate_scores(seed=0, repeats=3, tasks=3, row_count=80):
    """Scores by model, repeat, task and subject, with many ties."""
    rng = np.random.default_rng(seed)
    y = rng.random((tasks, row_count)) < 0.3
    return y, (rng.normal(size=(3, repeats, tasks, row_count)) + y).round(1)


def evaluate_benchmark(y, scores, **options):
    repeat, task, subject = (axis.ravel() for axis in np.indices(scores.shape[1:]))
    models = {key: model_scores.ravel() for key, model_scores in zip("abc", scores, strict=False)}
    arguments = {"task": task, "repeat": repeat, "id": subject}
    return evaluate(y[task, subject], models, **arguments | options)


@pytest.mark.parametrize("seed", range(8))
def test_macro_and_micro_means_and_their_spread_match_scikit_learn(seed):
    y, scores = generate_scores(seed)
    stats = evaluate_benchmark(y, scores).stats
    for area, reference in (("ap", average_precision_score), ("auroc", roc_auc_score)):
        for average in ("macro", "micro"):
            expected_values = [
                reference(y.T, model_scores.T, average=average) for model_scores in scores[1]
            ]
            assert stats[f"b_{area}_{average}"] == pytest.approx(np.mean(expected_values))
            assert stats[f"b_{area}_{average}_sd"] == pytest.approx(np.std(expected_values, ddof=1))
            assert stats[f"repeat=2.b_{area}_{average}"] == pytest.approx(expected_values[2])
    precision, recall, _ = precision_recall_curve(y[1], scores[0, 2, 1])
    assert stats["task=1.repeat=2.a_pr_area_trapezoid"] == pytest.approx(auc(recall, precision))
    assert (stats["n_test"], stats["task=0.n_test"], stats["n_repeats"]) == (80, 80, 3)


@pytest.mark.parametrize("clustered", [False, True])
def test_copies_of_a_task_or_a_repeat_do_not_narrow_an_interval(clustered):
    y, scores = generate_scores(repeats=1, tasks=1)
    cluster = np.arange(80) // 4 if clustered else None
    single = evaluate(y[0], dict(zip("abc", scores[:, 0, 0], strict=True)), cluster).stats
    copies = np.tile(y, (2, 1)), np.tile(scores, (1, 3, 2, 1))
    copied = evaluate_benchmark(*copies, cluster=np.tile(cluster, 6) if clustered else None).stats
    for prefix in ("a_ap", "b_auroc", "c_minus_a_ap"):
        assert copied[f"{prefix}_macro_se"] == pytest.approx(single[f"{prefix}_se"])
        assert copied[f"task=1.{prefix}_low"] == pytest.approx(single[f"{prefix}_low"])


def test_the_variances_of_tasks_with_separate_subjects_add():
    stats = evaluate_benchmark(*generate_scores(repeats=1), repeat=None, id=np.arange(240)).stats
    expected_values = [stats[f"task={task}.a_ap_se"] for task in range(3)]
    assert stats["a_ap_macro_se"] == pytest.approx(np.hypot.reduce(expected_values) / 3)
    assert stats["n_test"] == 240


def test_the_interval_over_many_small_tasks_allows_for_the_upward_bias_of_ap():
    rng = np.random.default_rng(0)
    y = rng.random((100, 150)) < 0.1
    stats = evaluate_benchmark(y, rng.random((1, 1, 100, 150)), repeat=None).stats
    assert stats["a_ap_macro"] - 3 * stats["a_ap_macro_se"] > 0.1  # the AP of noise
    assert stats["a_ap_macro_low"] < 0.105 < stats["a_ap_macro"] <= stats["a_ap_macro_high"]


def test_repeats_that_disagree_widen_the_interval():
    y, scores = generate_scores(row_count=2000)
    scores += np.array([-0.5, 0, 1])[:, None, None] * y
    stats = evaluate_benchmark(y, scores).stats
    assert stats["a_ap_macro_se"] == pytest.approx(stats["a_ap_macro_sd"] / 3**0.5, rel=0.02)
    assert stats["a_ap_macro_high"] - stats["a_ap_macro_low"] > 6 * stats["a_ap_macro_se"]


def test_a_task_with_one_class_is_named_and_left_out_of_the_macro_mean():
    y, scores = generate_scores()
    y[2] = False
    with pytest.warns(UserWarning, match="without both classes.*task 2"):
        stats = evaluate_benchmark(y, scores).stats
    assert (stats["n_tasks"], stats["n_tasks_averaged"], stats["task=2.a_ap"]) == (3, 2, None)
    expected_values = [
        average_precision_score(y[:2].T, model_scores[:2].T) for model_scores in scores[0]
    ]
    assert stats["a_ap_macro"] == pytest.approx(np.mean(expected_values))


def test_compare_to_limits_the_pairs_and_so_the_holm_family():
    stats = evaluate_benchmark(*generate_scores(), compare_to="b").stats
    assert "c_minus_a_ap_macro" not in stats
    smallest_key = min((f"{key}_minus_b_ap_macro_p" for key in "ac"), key=stats.get)
    assert stats[f"{smallest_key}_holm"] == pytest.approx(min(1, 2 * stats[smallest_key]))


def test_subgroups_folds_and_calibration_are_averaged_over_repeats():
    y, scores = generate_scores()
    risks, parity = 1 / (1 + np.exp(-scores)), np.arange(720) % 2
    result = evaluate_benchmark(y, risks, subgroups={"odd": parity}, fold=parity, probability=True)
    expected_values = [
        average_precision_score(y[0, 1::2], model_scores[0, 1::2]) for model_scores in risks[0]
    ]
    for group in ("odd", "fold"):
        assert result.stats[f"task=0.{group}=1.a_ap"] == pytest.approx(np.mean(expected_values))
    brier = result.table(numeric=True).loc["task=0.a_brier"]
    assert brier.low < brier.estimate == pytest.approx(np.mean((risks[0, :, 0] - y[0]) ** 2))
    assert "Macro AP" in repr(result) and set(result.table()["Task"]) == {"", "0", "1", "2"}
    assert result.plot(task="1").lines


def test_without_ids_rows_pair_by_position_or_are_rejected():
    y, scores = generate_scores()
    with pytest.warns(UserWarning, match="same subjects in the same order"):
        assert evaluate_benchmark(y, scores, id=None).stats == evaluate_benchmark(y, scores).stats
    with pytest.raises(InputError, match="Pass id="):
        evaluate([0, 1, 1, 0], [1, 2, 3, 4], repeat=[1, 1, 2, 2])


def test_a_task_that_lacks_a_repeat_is_rejected():
    with pytest.raises(InputError, match="no rows in the repeat"):
        evaluate([0, 1] * 3, range(6), task=list("aaaabb"), repeat=[1, 1, 2, 2, 1, 1])


@pytest.mark.parametrize(
    ("argument", "column_name"),
    [("y", "outcomes"), ("cluster", "clusters"), ("sample_weight", "weights")],
)
def test_an_id_is_the_same_subject_in_all_repeats(argument, column_name):
    arguments = {"y": [1, 0, 0, 0, 0, 1], "cluster": [1, 2, 3, 3, 2, 1], "sample_weight": [2] * 6}
    arguments[argument][3] = 1
    with pytest.raises(InputError, match=f'id "c" has different {column_name}'):
        evaluate(scores=range(6), repeat=[1, 1, 1, 2, 2, 2], id=list("abccba"), **arguments)


def test_a_task_that_closed_on_the_horizon_is_not_censored_by_a_longer_one():
    layout = {"task": list("AAABBB"), "id": range(6), "time": [1, 5, 5, 1, 5, 9], "horizon": 5}
    stats = evaluate([1, 0, 0] * 2, range(6), **layout).stats
    assert (stats["task=A.n_censored"], stats["task=B.n_censored"]) == (0, 1)


def test_paired_net_benefit_is_averaged_over_repeats():
    y, scores = generate_scores(tasks=1)
    risks = expit(scores - 2)
    values = evaluate_benchmark(y, risks, task=None, probability=True).stats
    gains = np.where(y, 1, -0.1 / 0.9) * (risks >= 0.1)
    differences = (gains[1] - gains[0])[:, 0]  # by repeat and subject
    key = "at=0.1.b_minus_a_net_benefit"
    assert values[key] == pytest.approx(differences.mean())
    assert values[f"{key}_sd"] == pytest.approx(np.std(differences.mean(axis=1), ddof=1))
    subject_error = np.std(differences.mean(axis=0), ddof=1) / np.sqrt(80)
    assert subject_error * (1 - 1e-9) <= values[f"{key}_se"] < 2 * subject_error
    assert values[f"{key}_low"] < values[key] < values[f"{key}_high"]
    assert 0 < values[f"{key}_p"] <= 1
