"""Labels that belong to no class, and scores that are the confidence of the predicted class."""

import numpy as np
import pandas as pd
import pytest

from prledger.errors import InputError
from tests.support.tables import load_content


def load_classes(directory, classes, extra_label, total=0.7, **settings):
    rng = np.random.default_rng(0)
    scores = rng.dirichlet(np.ones(len(classes)), 30) * total
    frame = pd.DataFrame(scores, columns=[f"p_{name}" for name in classes])
    frame["y"] = np.resize([*classes, extra_label], 30)
    settings |= {"tasks": classes, "positive": "{task}", "one_vs_rest": True}
    settings |= {"columns": {"outcome": "y"}, "models": {"s": {"column": "p_{task}"}}}
    return load_content(directory, frame.to_csv(index=False), **settings)


@pytest.mark.parametrize("label", ["-100", "-1", "255", "unlabeled"])
def test_an_ignore_label_needs_a_setting(tmp_path, label):
    classes = ["0", "1", "2"]
    with pytest.raises(InputError, match=f'(?s)line 5, column "y": "{label}".*missing_codes'):
        load_classes(tmp_path, classes, label)
    dataset = load_classes(tmp_path, classes, label, missing_codes=[label], missing="drop")
    assert dataset.table.row_count == 3 * 23
    assert load_classes(tmp_path, classes, label, negative=label).table.row_count == 3 * 30


@pytest.mark.parametrize("labels", ["0 1 2 7", "cat dog fox owl", "0 1 -1", "-1 0 1 2 -2"])
def test_a_class_may_be_left_out_unless_the_scores_sum_to_one(tmp_path, labels):
    *classes, label = labels.split()
    assert load_classes(tmp_path, classes, label).table.row_count == 30 * len(classes)
    with pytest.raises(InputError, match="sum to 1"):
        load_classes(tmp_path, classes, label, total=1)


def simulate_predictions(seed, row_count):
    rng = np.random.default_rng(seed)
    risk = 1 / (1 + np.exp(-rng.normal(0, 2, row_count)))
    return pd.DataFrame({"y": (rng.random(row_count) < risk).astype(int), "s": risk})


@pytest.mark.parametrize(("name", "row_count"), [("pred", 80), ("Label", 80), ("call", 900)])
@pytest.mark.parametrize("seed", range(3))
def test_the_confidence_of_the_predicted_class_is_rejected(tmp_path, seed, name, row_count):
    frame = simulate_predictions(seed, row_count)
    frame[name] = np.where(frame["s"] > 0.5, "POS", "NEG")
    frame["s"] = np.maximum(frame["s"], 1 - frame["s"])
    with pytest.raises(InputError, match=f'confidence of the predicted class in "{name}"'):
        load_content(tmp_path, frame.to_csv(index=False), columns={"outcome": "y"})


@pytest.mark.parametrize("seed", range(5))
def test_a_score_above_one_half_is_accepted_beside_predicted_classes(tmp_path, seed):
    frame = simulate_predictions(seed, 300)
    noise = np.random.default_rng(seed + 100).normal(0, 0.2, 300)
    frame = frame.assign(pred=frame["s"] > 0.5, other_pred=frame["s"] + noise > 0.5)
    frame = frame.assign(label=frame["y"], sex=noise > 0, s=0.5 + frame["s"] / 2)
    dataset = load_content(tmp_path, frame.to_csv(index=False), columns={"outcome": "y"})
    assert dataset.table.row_count == 300
