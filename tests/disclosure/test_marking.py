"""No small count of a task or a repeat is released, or follows from what is."""

import numpy as np
import pytest

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import build_ledger, choose_decisions, collect_setting_statistics
from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.table import PredictionTable
from prledger.disclosure import release
from prledger.errors import InputError
from prledger.plan import build_plan
from tests.support.analyses import simulate_repeats

FIXED_THRESHOLD = {"rule": "fixed", "value": 0.5}


def build_categorical(labels):
    names, codes = np.unique(labels, return_inverse=True)
    return Categorical(codes.astype(np.int32), list(map(str, names)))


def build_release(y, scores, keys, subgroups=None, subject_index=None, **settings):
    """Return the public values by id and the curve data. `keys` has task, repeat or fold labels."""
    columns = {"outcome": "y", "subgroups": list(subgroups or ())} | {key: key for key in keys}
    config = Config.model_validate(
        {
            "datasets": {"test": "test.csv"},
            "columns": columns,
            "tasks": list(map(str, np.unique(keys.get("task", [])))),
            "models": {"m": {"probability": True}},
            "bundle": {"rows": False},
        }
        | settings
    )
    table = PredictionTable.from_columns(
        np.asarray(y, bool),
        {"m": np.asarray(scores, float)},
        subgroups={name: build_categorical(labels) for name, labels in (subgroups or {}).items()},
        subject_index=subject_index,
        **{key: build_categorical(labels) for key, labels in keys.items()},
    )
    plan = build_plan(config)
    decisions = choose_decisions(config, None, None) if config.operating_point else {}
    analysis = analyse_dataset(plan, table, "test", decisions)
    statistics = [*release.prepare_statistics(plan, analysis), *collect_setting_statistics(config)]
    ledger = build_ledger(config, statistics, {s.key.id: s.value for s in statistics})
    entries = release.build_publishable_ledger(plan, ledger, statistics).numbers
    values = {entry.id: entry.value for entry in entries if entry.value is not None}
    return values, release.compute_publishable_curve_data(plan, analysis, "test")


def release_classes(class_sizes, sex=None):
    """Release a one-vs-rest task per class. Task `a` is the first class."""
    labels = np.repeat(list("abcdef"[: len(class_sizes)]), class_sizes)
    task = np.repeat(list("abcdef"[: len(class_sizes)]), len(labels))
    y = np.tile(labels, len(class_sizes)) == task
    scores = 0.3 * y + 0.7 * np.random.default_rng(0).random(len(y))
    subgroups = None if sex is None else {"sex": np.tile(sex, len(class_sizes))}
    subject_index = np.tile(np.arange(len(labels), dtype=np.int32), len(class_sizes))
    return build_release(y, scores, {"task": task}, subgroups, subject_index)


def release_repeats(y, scores_by_repeat, **settings):
    repeat_count = len(scores_by_repeat)
    return build_release(
        np.tile(y, repeat_count),
        np.concatenate(scores_by_repeat),
        {"repeat": np.arange(repeat_count).repeat(len(y))},
        subject_index=np.tile(np.arange(len(y), dtype=np.int32), repeat_count),
        **settings,
    )


def test_large_tasks_release_their_means_and_curves():
    values, curve_data = release_classes([40, 50, 60])
    task_mean = np.mean([values[f"task={task}.m_ap"] for task in "abc"])
    assert values["m_ap_macro"] == pytest.approx(task_mean, abs=1e-3)
    assert "m_ap_micro" in values
    assert len(curve_data) == 3


@pytest.mark.parametrize("seed", range(10))
def test_a_small_class_does_not_follow_from_the_other_classes_or_from_a_mean(seed):
    rng = np.random.default_rng(seed)
    class_sizes = [rng.integers(1, 5), *rng.integers(1, 30, 2), 40, 50]
    values, curve_data = release_classes(class_sizes)
    released_counts = [value for key, value in values.items() if key.endswith(".n_positive")]
    assert min(released_counts) >= 5
    assert values["n_test"] - sum(released_counts) >= 5
    assert len(curve_data) == len(released_counts) <= 3
    assert not [key for key in values if "task=a." in key or "_macro" in key or "_micro" in key]


def test_a_small_class_in_a_subgroup_does_not_follow_from_the_other_classes():
    balanced = np.tile(["f", "m"], 60)
    assert "task=b.sex=f.n_positive" in release_classes([40, 40, 40], balanced)[0]
    two_women_in_class_a = np.r_[["f"] * 2, ["m"] * 38, balanced[40:]]
    values, _ = release_classes([40, 40, 40], two_women_in_class_a)
    assert not [key for key in values if "sex=" in key]


def test_a_test_set_with_nothing_to_release_is_rejected():
    with pytest.raises(InputError, match="nothing of it can be released"):
        release_classes([2, 50])


def test_repeats_release_their_means_but_no_single_repeat():
    y, scores_by_repeat = simulate_repeats(3)
    values, curve_data = release_repeats(y, scores_by_repeat, operating_point=FIXED_THRESHOLD)
    recall = np.mean([(scores[y] >= 0.5).mean() for scores in scores_by_repeat])
    assert values["m_recall"] == pytest.approx(recall, abs=1e-3)
    assert {"m_ap", "m_ap_sd"} <= values.keys()
    assert not [key for key in values if "repeat=" in key or key == "m_tp_sd"]
    assert list(curve_data) == ["pr.m"]
    assert np.abs(curve_data["pr.m"][0] - recall).min() < 1e-3


@pytest.mark.parametrize("false_negative_count", [0, 2])
def test_a_mean_is_withheld_if_one_repeat_has_a_small_cell(false_negative_count):
    y = np.arange(200) < 80
    scores_by_repeat = []
    for missed_count in (30, false_negative_count):
        is_selected = (np.arange(200) >= missed_count) & (np.arange(200) < 110)
        scores_by_repeat.append(0.6 * is_selected + np.linspace(0.1, 0.3, 200))
    values, _ = release_repeats(y, scores_by_repeat, operating_point=FIXED_THRESHOLD)
    assert not [key for key in values if key.startswith(("m_fn", "m_tp", "m_recall", "m_npv"))]


@pytest.mark.parametrize(("fold_count", "curve_count"), [(3, 3), (40, 0)])
def test_fold_curves_are_released_only_with_five_positives_per_bin(fold_count, curve_count):
    y, (scores,) = simulate_repeats(1, 600)
    fold = np.arange(len(y)) % fold_count
    _, curve_data = build_release(y, scores, {"fold": fold})
    assert len(curve_data) == 1 + curve_count
    for index in range(curve_count):
        recall = np.unique(np.r_[curve_data[f"folds.m.{index}"][0], 1])
        assert np.diff(np.round(recall * y[fold == index].sum())).min() >= 5


def test_differences_at_the_operating_point_are_withheld():
    y, scores_by_repeat = simulate_repeats(2, 400)
    config = Config.model_validate(
        {
            "datasets": {"test": "test.csv"},
            "columns": {"outcome": "y"},
            "models": {"a": {}, "b": {}},
            "metrics": {"recall": {}},
            "operating_point": FIXED_THRESHOLD,
            "bundle": {"rows": False},
        }
    )
    plan = build_plan(config)
    table = PredictionTable.from_columns(y, dict(zip("ab", scores_by_repeat, strict=True)))
    analysis = analyse_dataset(plan, table, "test", choose_decisions(config, None, None))
    statistics = release.prepare_statistics(plan, analysis)
    ledger = build_ledger(config, statistics, {s.key.id: s.value for s in statistics})
    entries = release.build_publishable_ledger(plan, ledger, statistics).by_id
    assert entries["a_recall"].value is not None
    assert (
        entries["b_minus_a_recall"].display == entries["b_minus_a_recall_p"].display == "withheld"
    )


@pytest.mark.parametrize(("unscored_count", "is_released"), [(0, True), (2, False), (20, True)])
def test_results_on_the_scored_rows_are_withheld_if_few_rows_are_unscored(
    unscored_count, is_released
):
    rng = np.random.default_rng(0)
    y = rng.random(200) < 0.4
    scores = np.where(np.arange(200) < unscored_count, np.nan, rng.random(200))
    values, _ = build_release(y, scores, {}, missing="rank_last")
    assert "m_auroc" in values
    assert [name in values for name in ("m_ap_covered", "m_auroc_covered")] == [is_released] * 2
