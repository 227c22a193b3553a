"""The rule argmax, against scikit-learn's multiclass metrics."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from prledger import InputError
from prledger.analysis.dataset import analyse_dataset
from prledger.data.table import SamplingDesign
from tests.support.analyses import build_task_inputs

SUBJECT_COUNT = 120


def simulate_classes(seed=0, repeat_count=1):
    """Return the classes, and the outcomes and tied scores by repeat, class and subject."""
    rng = np.random.default_rng(seed)
    classes = rng.integers(3, size=SUBJECT_COUNT)
    y = np.tile(classes == np.arange(3)[:, None], (repeat_count, 1, 1))
    return classes, y, {model: (rng.normal(size=y.shape) + y).round() for model in "ab"}


def compute_values(y, scores, design=None, **settings):
    settings = {"operating_point": {"rule": "argmax"}} | settings
    plan, table = build_task_inputs(y, scores, design, **settings)
    statistics = analyse_dataset(plan, table, "test", {}).statistics
    values = {statistic.key.id: statistic.value for statistic in statistics}
    assert len(values) == len(statistics)
    return values


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("repeat_count", [1, 3])
def test_results_match_scikit_learn(repeat_count, is_weighted):
    classes, y, scores = simulate_classes(repeat_count, repeat_count)
    weight = 1.0 + np.arange(SUBJECT_COUNT) % 4 if is_weighted else None
    design = SamplingDesign(weight=np.tile(weight, 3 * repeat_count)) if is_weighted else None
    values = compute_values(y, scores, design, models={"a": {}, "b": {"direction": "lower"}})

    def compute_mean(function, predictions, **options):
        results = [function(classes, row, sample_weight=weight, **options) for row in predictions]
        return np.mean(results, axis=0)

    for model, predictions in {"a": scores["a"].argmax(1), "b": scores["b"].argmin(1)}.items():
        rates = compute_mean(precision_recall_fscore_support, predictions, average=None)
        for measure, expected in zip(("precision", "recall", "f1"), rates, strict=False):
            actual = [values[f"task=t{index}.{model}_{measure}"] for index in range(3)]
            assert actual == pytest.approx(expected)
        macro_f1 = compute_mean(f1_score, predictions, average="macro")
        assert values[f"{model}_f1_macro"] == pytest.approx(macro_f1)
        assert values[f"{model}_accuracy"] == pytest.approx(
            compute_mean(accuracy_score, predictions)
        )
    assert values["b_minus_a_accuracy_high"] < 0
    assert values["b_minus_a_f1_macro_p"] < 0.001
    assert not [name for name in values if name.endswith("_threshold")]


def test_accuracy_difference_has_the_standard_error_of_a_paired_mean():
    classes, y, scores = simulate_classes()
    hits_a, hits_b = (1.0 * (scores[model][0].argmax(0) == classes) for model in "ab")
    expected = np.std(hits_b - hits_a, ddof=1) / SUBJECT_COUNT**0.5
    assert compute_values(y, scores)["b_minus_a_accuracy_se"] == pytest.approx(expected)


def test_tie_goes_to_the_class_that_the_config_lists_first():
    _, y, _ = simulate_classes()
    values = compute_values(y, {"a": np.zeros(y.shape)}, tasks=["t2", "t0", "t1"])
    assert values["task=t2.a_selected"] == SUBJECT_COUNT
    assert values["task=t0.a_f1"] == 0


def test_unscored_row_is_never_assigned():
    _, y, _ = simulate_classes()
    scores = np.where(y, -5.0, np.nan)
    scores[..., :30] = np.nan
    assert compute_values(y, {"a": scores}, missing="rank_last")["a_accuracy"] == 0.75


@pytest.mark.parametrize(
    ("outcome", "message"),
    [(True, "1 of 120 subjects are positive in several"), (False, "positive in no task")],
)
def test_subject_without_exactly_one_class_is_rejected(outcome, message):
    _, y, scores = simulate_classes()
    y[0, :, 7] = outcome
    with pytest.raises(InputError, match=message):
        compute_values(y, scores)


def test_subject_without_a_row_for_each_class_is_rejected():
    _, y, scores = simulate_classes()
    plan, table = build_task_inputs(y, scores, operating_point={"rule": "argmax"})
    with pytest.raises(InputError, match="1 of 120 subjects lack one"):
        analyse_dataset(plan, table.take_rows(np.arange(1, table.row_count)), "test", {})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tasks": ["t0"]}, "at least two classes"),
        ({"operating_point": {"rule": "argmax", "value": 0.5}}, "operating_point.value"),
    ],
)
def test_invalid_setting_is_rejected(settings, message):
    with pytest.raises(ValueError, match=message):
        compute_values(*simulate_classes()[1:], **settings)
