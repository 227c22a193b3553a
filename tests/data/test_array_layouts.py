"""`evaluate` reads multilabel, multiclass and long-format arrays."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score, f1_score

import prledger

pytestmark = pytest.mark.filterwarnings("error:The (tasks|columns)")

RNG = np.random.default_rng(0)
TASKS = ["cat", "dog", "eel"]
Y = (RNG.random((120, 3)) < 0.4).astype(int)
SCORES = Y * [1, 2, 3] + RNG.normal(size=Y.shape)
CLASSES = RNG.integers(0, 3, 120)
CLASS_SCORES = np.eye(3)[CLASSES] * [1, 2, 3] + RNG.normal(size=Y.shape)


class Tensor:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


def build_frame(values, names=TASKS):
    return pd.DataFrame(values, columns=names)


def build_long_frame():
    frames = [
        pd.DataFrame(
            {"y": Y[:, 0], "score": SCORES[:, 0] + RNG.normal(size=120), "id": range(120)}
        ).assign(model=model, seed=seed)
        for model in "ab"
        for seed in (1, 2)
    ]
    return pd.concat(frames, ignore_index=True)


def list_task_aps(result, tasks=TASKS):
    return [result.stats[f"task={task}.score_ap"] for task in tasks]


@pytest.mark.parametrize(
    ("y", "scores", "tasks"),
    [
        (Y, SCORES, TASKS),
        (Y.tolist(), SCORES.tolist(), np.array(TASKS)),
        (sparse.csr_matrix(Y), Tensor(SCORES), TASKS),
        (sparse.coo_array(Y), build_frame(SCORES), None),
        (build_frame(Y), SCORES, None),
        (build_frame(Y), pd.DataFrame(SCORES), None),
        (build_frame(Y), build_frame(SCORES)[TASKS[::-1]], None),
        (pa.table(build_frame(Y)), dict(build_frame(SCORES)[TASKS[::-1]]), None),
        (Y, build_frame(SCORES)[TASKS[::-1]].assign(id=1), TASKS),
    ],
)
def test_multilabel_containers_match_scikit_learn(y, scores, tasks):
    result = prledger.evaluate(y, scores, tasks=tasks)
    assert list_task_aps(result) == pytest.approx(average_precision_score(Y, SCORES, average=None))
    assert result.stats["score_ap_macro"] == pytest.approx(average_precision_score(Y, SCORES))


def test_matrices_give_the_statistics_of_the_same_rows_in_long_format():
    columns = {"sample_weight": RNG.random(120) + 0.5, "cluster": np.arange(120) // 2}
    wide = prledger.evaluate(Y, {"a": SCORES, "b": SCORES**3 + Y}, **columns)
    long = prledger.evaluate(
        Y.T.ravel(),
        {"a": SCORES.T.ravel(), "b": (SCORES**3 + Y).T.ravel()},
        task=np.repeat(range(3), 120),
        id=np.tile(range(120), 3),
        **{name: np.tile(values, 3) for name, values in columns.items()},
    )
    assert wide.stats == long.stats


@pytest.mark.parametrize(
    ("y", "scores", "tasks", "names"),
    [
        (CLASSES, CLASS_SCORES, None, range(3)),
        (CLASSES.astype(float), pd.DataFrame(CLASS_SCORES)[[2, 0, 1]], None, range(3)),
        (np.array(TASKS)[CLASSES], CLASS_SCORES[:, ::-1], TASKS[::-1], TASKS),
        (np.array(TASKS)[CLASSES], build_frame(CLASS_SCORES)[TASKS[::-1]], None, TASKS),
    ],
)
def test_class_labels_give_one_task_per_class(y, scores, tasks, names):
    expected = average_precision_score(np.eye(3)[CLASSES], CLASS_SCORES, average=None)
    assert list_task_aps(prledger.evaluate(y, scores, tasks=tasks), names) == pytest.approx(
        expected
    )


def test_unnamed_columns_are_the_sorted_classes_with_a_warning():
    with pytest.warns(UserWarning, match="sorted classes"):
        result = prledger.evaluate(np.array([2, 9, 10])[CLASSES], CLASS_SCORES)
    expected = average_precision_score(np.eye(3)[CLASSES], CLASS_SCORES, average=None)
    assert list_task_aps(result, [2, 9, 10]) == pytest.approx(expected)


def test_fixed_threshold_gives_macro_f1():
    point = {"rule": "fixed", "value": 0.5}
    result = prledger.evaluate(Y, SCORES, model="net", metrics=["f1"], operating_point=point)
    assert result.stats["net_f1_macro"] == pytest.approx(
        f1_score(Y, SCORES >= 0.5, average="macro")
    )


@pytest.mark.parametrize("has_ids", [False, True])
def test_model_column_gives_the_statistics_of_a_column_per_model(has_ids):
    frame = build_long_frame()
    first, second = frame[frame.model == "a"], frame[frame.model == "b"]
    scores = {"a": first.score, "b": second.score.to_numpy()}
    expected = prledger.evaluate(first.y, scores, repeat=first.seed).stats
    rows = (
        frame.sample(frac=1, random_state=3) if has_ids else frame.sort_values("id", kind="stable")
    )
    ids = rows.id if has_ids else None
    stats = prledger.evaluate(rows.y, rows.score, model=rows.model, repeat=rows.seed, id=ids).stats
    keys = [key for key in expected if "_minus_" not in key]
    assert [stats[key] for key in keys] == pytest.approx([expected[key] for key in keys])
    p_value = stats.get("b_minus_a_ap_p") or stats["a_minus_b_ap_p"]
    assert p_value == pytest.approx(expected["b_minus_a_ap_p"])


@pytest.mark.parametrize(
    ("change_rows", "has_ids", "message"),
    [
        (lambda rows: rows.iloc[1:], True, 'model "a" has 239 rows'),
        (lambda rows: rows.assign(seed=1), True, "id occurs twice"),
        (lambda rows: rows.sample(frac=1, random_state=0), False, "y differs.*\nPass id="),
        (lambda rows: rows.assign(y=rows.y ^ (rows.index == 0)), True, "paired rows 0 and 240"),
    ],
)
def test_models_that_scored_different_rows_are_rejected(change_rows, has_ids, message):
    rows = change_rows(build_long_frame())
    ids = rows.id if has_ids else None
    with pytest.raises(prledger.InputError, match=message):
        prledger.evaluate(rows.y, rows.score, model=rows.model, repeat=rows.seed, id=ids)


@pytest.mark.parametrize(
    ("y", "scores", "options", "message"),
    [
        (build_frame(Y), build_frame(SCORES, ["cat", "dog", "fox"]), {}, '"fox", which y lacks'),
        (build_frame(Y), build_frame(SCORES)[TASKS[:2]], {}, 'no column "eel"'),
        (build_frame(Y), build_frame(SCORES)[::-1], {}, "different orders"),
        (build_frame(Y, ["a", "a", "b"]), SCORES, {}, '"a" twice'),
        (Y, {"a": build_frame(SCORES), "b": build_frame(SCORES)[TASKS[::-1]]}, {}, "its order"),
        (Y, SCORES[:, :2], {}, "2 columns, but there are 3"),
        (Y, SCORES[:, 0], {}, "one column per task"),
        (Y, SCORES[1:], {}, "120 rows but scores has 119"),
        (Y, SCORES, {"cluster": [1, 2]}, "but cluster has 2"),
        (Y, SCORES, {"task": CLASSES}, "remove task="),
        (np.where(Y, np.nan, 0), SCORES, {}, r'y\["0"\]\[\d+\] is missing'),
        (CLASSES + 1, np.c_[CLASS_SCORES, Y[:, 0]], {}, "3 classes"),
        (CLASSES, CLASS_SCORES, {"tasks": TASKS}, 'the class "0"'),
        (Y[:, 0], SCORES[:, :2], {}, "positive class's column"),
        (Y[:, 0], build_frame(SCORES), {"model": "net"}, "one array of scores"),
    ],
)
def test_ambiguous_matrices_are_rejected(y, scores, options, message):
    with pytest.raises(prledger.InputError, match=message):
        prledger.evaluate(y, scores, **options)


@pytest.mark.parametrize("class_count", [2, 3])
def test_argmax_gives_accuracy_and_macro_f1(class_count):
    y, scores = CLASSES % class_count, CLASS_SCORES[:, :class_count]
    stats = prledger.evaluate(y, scores, operating_point={"rule": "argmax"}).stats
    predicted = scores.argmax(axis=1)
    assert stats["score_accuracy"] == pytest.approx(np.mean(predicted == y))
    assert stats["score_f1_macro"] == pytest.approx(f1_score(y, predicted, average="macro"))


def test_argmax_rejects_multilabel_outcomes():
    with pytest.raises(prledger.InputError, match="argmax"):
        prledger.evaluate(Y, SCORES, operating_point={"rule": "argmax"})
