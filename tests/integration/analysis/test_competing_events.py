"""Competing events, from the source file to the documents, the audit and verify.R."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.support.projects import build_project, read_ledger, run_command


def generate_cohort(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=400).round(2)
    times = rng.exponential([np.full(400, 9), 9 * np.exp(-x), np.full(400, 12)]).round(1)
    status = np.array(["alive", "relapse", "death"])[times.argmin(axis=0)]
    columns = {"status": status, "years": times.min(axis=0), "x": x, "site": np.arange(400) % 2}
    return pd.DataFrame(columns | {"w": rng.integers(1, 4, 400)})


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    config = {
        "datasets": {"training": "training.csv", "test": "test.csv"},
        "columns": {"outcome": "status", "time": "years", "weight": "w", "subgroups": ["site"]},
        "horizon": 5,
        "time_unit": "years",
        "positive": "relapse",
        "competing_events": ["death"],
        "models": {"m": {"features": ["x"]}},
        "operating_point": {"rule": "fixed", "value": 0.4},
        "figures": ["pr", "calibration", "decision"],
        "figure": {"formats": ["svg"]},
        "bundle": {"rows": True, "training_data": True},
    }
    files = {"training.csv": generate_cohort(0), "test.csv": generate_cohort(1)}
    return build_project(tmp_path_factory.mktemp("competing"), config, files)


def test_the_documents_state_the_competing_events_and_the_time_unit(project):
    competing_count = len(generate_cohort(1).query("status == 'death' and years <= 5"))
    assert read_ledger(project)["n_competing"] == competing_count
    assert read_ledger(project, "check")["n_competing"] == "independent"
    report = re.sub("<[^>]*>", "", (project / "outputs/report.html").read_text())
    assert f"{competing_count} competing;" in report
    assert "horizon of 5 years" in report
    assert "Aalen–Johansen" in report


def test_r_agrees_with_the_ledger(project, program, tmp_path):
    shutil.unpack_archive(project / "outputs/bundle.zip", tmp_path)
    result = run_command(program("Rscript"), tmp_path / "bundle/data/verify.R")
    assert (result.status, result.stderr) == (0, ""), result.stdout
    assert "n_competing" in result.stdout
