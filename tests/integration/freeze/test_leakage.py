"""Leakage between data sets stops a run."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    build_project,
    read_ledger,
    run_rejected_project,
)

VALIDATED_CONFIG = MINIMAL_CONFIG | {"datasets": {"test": "test.csv", "validation": "v.csv"}}


@pytest.mark.parametrize(
    ("role", "declaration"), [("id", "ids_restart"), ("cluster", "clusters_recur")]
)
def test_leakage_is_an_error_unless_declared(tmp_path, role, declaration):
    config = VALIDATED_CONFIG | {"columns": {"outcome": "y", role: "k"}}
    files = {"test.csv": "k,y,s\np1,1,3\np2,0,2\n", "v.csv": "k,y,s\np2,1,5\np3,0,4\n"}
    message = run_rejected_project(tmp_path, config, files)
    assert f'test and validation share 1 {role}s, such as "p2"' in message
    project = build_project(tmp_path, config | {"overlap": {declaration: True}}, files)
    assert read_ledger(project)[declaration] == 1


def test_a_copy_of_a_file_is_leakage_even_when_saved_differently(tmp_path):
    files = {"test.csv": MINIMAL_CSV, "v.csv": "s;y\n0,1;0\n0,3;1\n0,8;0\n0,8;1\n"}
    assert "the same file" in run_rejected_project(tmp_path, VALIDATED_CONFIG, files)


def test_training_rows_in_the_test_set_are_found_although_ids_restart(tmp_path):
    rng = np.random.default_rng(3)
    risks = expit(rng.normal(0, 1.5, 300))
    rows = pd.DataFrame({"y": (rng.random(300) < risks).astype(int), "s": risks})
    config = MINIMAL_CONFIG | {
        "datasets": {"test": "a.csv", "training": "b.csv"},
        "columns": {"outcome": "y", "id": "k"},
        "models": {"m": {"features": ["s"]}},
        "overlap": {"ids_restart": True},
    }
    files = {"a.csv": rows[:100].assign(k=range(100)), "b.csv": rows[50:].assign(k=range(250))}
    assert "share 50 rows" in run_rejected_project(tmp_path, config, files)
