"""A benchmark's results grid, and what the audit and `check` make of it."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from tests.support.forgery import edit_file, repair_checksums, unzip_bundle
from tests.support.projects import build_project, run_cli

MODELS, TASKS = ["weak", "strong"], ["liver", "kidney", "heart"]
CONFIG = {
    "datasets": {"test": "runs.csv"},
    "columns": {"outcome": "y", "score": "p", "model": "m", "task": "t", "repeat": "s", "id": "i"},
    "tasks": TASKS,
    "models": {key: {} for key in MODELS},
    "figure": {"formats": ["svg"]},
}


@pytest.fixture(scope="module")
def runs():
    rng = np.random.default_rng(4)
    outcomes = {task: rng.random(150) < 0.3 for task in TASKS}
    return pd.concat(
        pd.DataFrame(
            {"m": model, "t": task, "s": seed, "i": range(150), "y": outcomes[task] * 1}
        ).assign(p=(rng.normal(size=150) + outcomes[task] * (0.5 + MODELS.index(model))).round(3))
        for model, task, seed in itertools.product(MODELS, TASKS, range(3))
    )


@pytest.fixture(scope="module")
def benchmark(runs, tmp_path_factory):
    return build_project(tmp_path_factory.mktemp("benchmark"), CONFIG, {"runs.csv": runs})


def test_the_grid_gives_mean_and_sd_with_the_best_in_bold(benchmark, runs):
    expected_ap = pd.Series(
        {
            key: average_precision_score(group.y, group.p)
            for key, group in runs.groupby(["m", "t", "s"])
        }
    )
    lines = (benchmark / "outputs/table.md").read_text("utf-8").splitlines()
    for model, bold_marker in ("weak", ""), ("strong", "**"):
        cells = next(line for line in lines if line.lower().startswith(f"| {model} |")).split(" | ")
        for task, cell in zip(TASKS, cells[1:], strict=False):
            repeat_aps = expected_ap[model, task]
            mean, sd = map(float, re.findall(r"[\d.]+", cell))
            assert (mean, sd) == pytest.approx((repeat_aps.mean(), repeat_aps.std()), abs=5e-3)
            assert cell.startswith(f"{bold_marker}0.")


@pytest.mark.parametrize(
    ("name", "pattern", "replacement"),
    [
        ("table.md", r"\*\*(.*?)\*\*", r"\1"),
        ("table.tex", r"\\textbf\{(.*?)\} &", r"\1 &"),
        ("report.html", '<td class="best">', "<td>"),
    ],
)
def test_bold_taken_from_the_best_fails_the_audit(benchmark, tmp_path, name, pattern, replacement):
    bundle_directory = unzip_bundle(benchmark, tmp_path)
    edit_file(
        bundle_directory / "data/outputs" / name,
        lambda text: re.sub(pattern, replacement, text, count=1),
    )
    result = run_cli("audit", repair_checksums(bundle_directory))
    assert (result.status, name in result.stdout + result.stderr) == (1, True)


@pytest.mark.parametrize("name", ["table.md", "table.tex", "table.docx", "captions.md"])
def test_every_number_of_the_grid_is_known_to_check(benchmark, name):
    result = run_cli("check", benchmark / "outputs" / name)
    assert result.status == 0, result.stdout
