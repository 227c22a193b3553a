"""The `softmax_over` and `transform` settings."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import rankdata

from prledger.errors import InputError
from tests.support.tables import get_scores, load_content


def load_model(directory, columns, settings=(), **model):
    frame = pd.DataFrame(columns)
    frame["y"] = np.arange(len(frame)) % 2
    settings = {"columns": {"outcome": "y"}, "models": {"s": model}, **dict(settings)}
    return load_content(directory, frame.to_csv(index=False), **settings)


@pytest.mark.parametrize("class_count", [2, 4])
def test_the_softmax_matches_scipy(tmp_path, class_count):
    logits = np.random.default_rng(class_count).normal(500, 3, (40, class_count))
    columns = {f"z{index}": logits[:, index] for index in range(class_count)}
    dataset = load_model(tmp_path, columns, column="z1", softmax_over=[*columns], probability=True)
    assert get_scores(dataset) == pytest.approx(softmax(logits, axis=1)[:, 1], rel=1e-10)


def test_each_task_gets_its_own_class_of_the_softmax(tmp_path):
    logits = np.random.default_rng(0).normal(size=(10, 2))
    columns, settings = {"z0": logits[:, 0], "z1": logits[:, 1]}, {"positive": "{task}"}
    settings["tasks"] = ["0", "1"]
    dataset = load_model(tmp_path, columns, settings, column="z{task}", softmax_over=[*columns])
    assert get_scores(dataset) == pytest.approx(softmax(logits, axis=1).T.ravel())


@pytest.mark.parametrize("seed", range(3))
def test_the_sigmoid_keeps_the_order_and_ties_of_saturated_logits(tmp_path, seed):
    logits = np.random.default_rng(seed).normal(20, 20, 200).round()
    scores = get_scores(load_model(tmp_path, {"s": logits}, transform="sigmoid"))
    assert rankdata(scores).tolist() == rankdata(logits).tolist()
    assert scores == pytest.approx(1 / (1 + np.exp(-logits)), abs=1e-13)


@pytest.mark.parametrize(("values", "percent"), [([0.9, 0.7, 0.93], False), ([90, 70, 93], True)])
def test_the_complement_is_exact_in_decimal(tmp_path, values, percent):
    dataset = load_model(tmp_path, {"s": values}, transform="complement", percent=percent)
    assert get_scores(dataset) == [0.1, 0.3, 0.07]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"softmax_over": ["a", "b"]}, "does not include"),
        ({"softmax_over": ["s", "absent"]}, "absent"),
        ({"softmax_over": ["s", "b"]}, 'line 2, column "b": an empty cell'),
        ({"softmax_over": ["s", "a"], "probability": True}, "not logits"),
        ({"transform": "sigmoid", "probability": True}, "not logits"),
        ({"transform": "complement", "percent": True}, "look like fractions"),
        ({"transform": "complement", "column": "b"}, "is not a probability"),
    ],
)
def test_values_that_do_not_suit_the_transform_are_rejected(tmp_path, model, message):
    risks = np.linspace(0.1, 0.9, 30)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path, {"s": risks, "a": 1 - risks, "b": [np.nan, *risks[1:] + 1]}, **model)
