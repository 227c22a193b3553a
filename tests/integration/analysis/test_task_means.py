"""The rule argmax and sparse tasks, through the pipeline and its audit."""

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import accuracy_score, f1_score

from tests.support.projects import read_ledger, run_cli

CLASSES = ["owl", "cat", "dog", "eel"]


def test_argmax_with_a_class_that_a_model_never_assigns(tmp_path):
    rng = np.random.default_rng(0)
    classes = rng.integers(4, size=160)
    y = classes == np.arange(4)[:, None]
    a, b = ((rng.random(y.shape) * 0.6 + 0.3 * y).round(1) for _ in "ab")
    b[3] = 0
    task, subject = np.indices(y.shape).reshape(2, -1)
    columns = {"id": subject, "class": np.array(CLASSES)[task], "y": 1 * y.ravel()}
    columns |= {"sex": np.array(["F", "M"])[subject % 2], "a": a.ravel(), "b": b.ravel()}
    pd.DataFrame(columns).sample(frac=1, random_state=0).to_csv(tmp_path / "test.csv", index=False)
    config = {
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y", "id": "id", "task": "class", "subgroups": ["sex"]},
        "models": {"a": {"probability": True}, "b": {}},
        "tasks": CLASSES,
        "metrics": {"f1": {}, "precision": {}},
        "operating_point": {"rule": "argmax"},
        "bundle": {"rows": True},
        "figure": {"formats": ["svg"]},
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")

    result = run_cli("run", tmp_path, "--cores", 1)

    assert result.status == 0, result.stderr
    values, checks = read_ledger(tmp_path), read_ledger(tmp_path, "check")
    assert values["b_accuracy"] == pytest.approx(accuracy_score(classes, b.argmax(0)))
    assert values["b_f1_macro"] == pytest.approx(f1_score(classes, b.argmax(0), average="macro"))
    assert checks["b_minus_a_accuracy"] == checks["b_precision_macro"] == "independent"
    assert values["n_tasks_averaged_precision"] == 3
    assert "class with the highest score" in (tmp_path / "outputs/methods.md").read_text("utf-8")
    table_text = (tmp_path / "outputs/table.md").read_text("utf-8")
    assert "undefined for a model: eel." in table_text
    assert f"| Accuracy | {accuracy_score(classes, a.argmax(0)):.3f} (" in table_text
    assert "Accuracy" in result.stdout + result.stderr
