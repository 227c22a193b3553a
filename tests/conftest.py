"""Fixtures that all tests share."""

import gc
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from prledger import processes
from tests.support.projects import build_project, run_cli, write_project
from tests.support.sweeps import IS_FULL_SWEEP

gc.set_threshold(200_000)  # collections over the imported libraries slow every test

if not IS_FULL_SWEEP:
    # Tests already run in parallel, so a pool only adds start-up time. The count is cached, which
    # limits this process to one core and leaves subprocesses and `--cores` unaffected.
    with processes.set_environment_variable("LOKY_MAX_CPU_COUNT", "1"):
        processes.get_available_cpu_count()

FULL_CONFIG = {
    "title": "ESM-2 cohort, 2019",
    "datasets": {name: f"{name}.csv" for name in ("training", "validation", "test")},
    "columns": {"outcome": "status", "id": "patient", "cluster": "ward"}
    | {"subgroups": ["sex"], "fold": "split"},
    "positive": "Poor",
    "missing": "drop",
    "models": {
        "fitted": {"label": "Age & grade", "features": ["age", "grade"]},
        "net": {"label": "_net $2 <b>5%</b>", "column": "p_hat", "probability": True},
        "assay": {"label": "=Assay", "direction": "lower"},
    },
    "operating_point": {"rule": "min_recall", "value": 0.7, "reference": 0.3}
    | {"deployment_prevalence": 0.02},
    "intervals": {"bands": True, "replicates": 200},
    "figures": ["pr", "roc", "calibration", "decision", "scores", "thresholds"],
    "figure": {"dpi": 60, "formats": ["png", "svg", "pdf", "tiff"]},
    "bundle": {"training_data": True},
}


def make_cohort(name, n, seed):
    rng = np.random.default_rng(seed)
    age, grade = rng.normal(60, 10, n).round(1), rng.choice(["I", "II", "III"], n)
    logit = -1.3 + (age - 60) / 12 + (grade == "III")
    y = rng.random(n) < 1 / (1 + np.exp(-logit))
    frame = pd.DataFrame(
        {
            "patient": [f"secret-{name}-{i}" for i in range(n)],
            "ward": [f"hidden-{name}-{i % 35}" for i in range(n)],
            "unused": "private note",
            "status": np.where(y, "Poor", "Good"),
            "age": age,
            "grade": grade,
            "sex": rng.choice(["Female", "Male"], n),
            "split": np.arange(n) % 3 + 1,
            "p_hat": 1 / (1 + np.exp(-logit - rng.normal(0, 0.5, n))),
            "assay": (rng.normal(size=n) - y).round(1),
        }
    )
    frame.loc[np.flatnonzero(~y)[:4], "sex"] = "Other"
    frame.loc[n - 1, "age"] = np.nan
    return frame


def build_shared_project(tmp_path_factory, name, build_directory):
    """Parallel workers share one copy, which no test may change."""
    base_directory = tmp_path_factory.getbasetemp()
    directory = (
        base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory
    ) / name
    with FileLock(f"{directory}.lock"):
        if not (directory / "outputs").exists():
            build_directory(directory)
    return directory


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    def build_directory(directory):
        assert run_cli("init", directory).status == 0
        build_project(directory, None, None)

    return build_shared_project(tmp_path_factory, "demo", build_directory)


@pytest.fixture(scope="session")
def rich(tmp_path_factory):
    """A project that uses every feature at once, built with a worker process."""
    files = {
        f"{n}.csv": make_cohort(n, 160, seed) for seed, n in enumerate(FULL_CONFIG["datasets"])
    }

    def build_directory(directory):
        result = run_cli("run", write_project(directory, FULL_CONFIG, files), "--cores", 2)
        processes.stop_workers()
        assert result.status == 0, result.stderr

    return build_shared_project(tmp_path_factory, "rich", build_directory)


@pytest.fixture(scope="session")
def program():
    """Find an outside program, or skip. CI installs them all and allows no skip."""

    def find_program(name):
        return shutil.which(name) or pytest.skip(f"{name} is not installed")

    return find_program


def pytest_configure(config):
    # These libraries warn for each file of a bag, and for each job that Snakemake schedules.
    for module_name in ("bagit", "pulp.*"):
        config.addinivalue_line("filterwarnings", f"ignore::DeprecationWarning:{module_name}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("PRLEDGER_NO_SKIP"):
        report.outcome, report.longrepr = "failed", f"skipping is not allowed: {report.longrepr}"
    return report
