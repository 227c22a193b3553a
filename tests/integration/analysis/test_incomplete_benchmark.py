"""A benchmark with unequal tasks, a one-class task, absent cells, fewer seeds and unscored rows."""

import json
import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from tests.support.forgery import unzip_bundle
from tests.support.projects import build_project, read_ledger, run_command

TASK_SIZES = {"tox": 50, "bind": 70, "rare": 30, "sol": 90}
SEEDS = {"full": (1, 2, 3), "brief": (2, 3), "partial": (1, 2, 3)}
CONFIG = {
    "datasets": {"test": "runs.csv"},
    "columns": {"outcome": "y", "score": "p", "id": "id", "subgroups": ["sex"]}
    | {"task": "task", "model": "model", "repeat": "seed"},
    "tasks": [*TASK_SIZES, "unrun"],
    "models": {model: {"probability": True} for model in SEEDS},
    "missing": "rank_last",
    "operating_point": {"rule": "top_k", "value": 5},
    "figure": {"formats": ["svg"]},
}


def generate_rows():
    rng, frames = np.random.default_rng(0), []
    for (task, size), seed in product(TASK_SIZES.items(), (1, 2, 3)):
        row_count = size + seed
        y = (rng.random(row_count) < 0.4) & ((task, seed) != ("rare", 2))
        subjects = {"id": [f"{task}-{seed}-{index}" for index in range(row_count)], "y": y * 1}
        subjects["sex"] = rng.choice(["female", "male"], row_count)
        for model, seeds in SEEDS.items():
            risk = 0.3 * y + 0.7 * rng.random(row_count)
            risk[: 10 if model == "full" else 0] = np.nan
            if seed in seeds and (model, task) != ("partial", "sol"):
                levels = {"task": task, "model": model, "seed": seed}
                frames.append(pd.DataFrame(subjects | levels | {"p": risk}))
    return pd.concat(frames)


ROWS = generate_rows()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return build_project(tmp_path_factory.mktemp("incomplete"), CONFIG, {"runs.csv": ROWS})


def compute_macro_ap(model):
    rows = ROWS[(ROWS.model == model) & (ROWS.task != "rare")]
    cells = rows.groupby(["task", "seed"])
    return np.mean([average_precision_score(cell.y, cell.p.fillna(-1)) for _, cell in cells])


def test_each_model_is_averaged_over_its_own_seeds(project):
    values = read_ledger(project)
    full_ap, brief_ap = compute_macro_ap("full"), compute_macro_ap("brief")
    assert values["full_ap_macro"] == pytest.approx(full_ap)
    assert values["brief_ap_macro"] == pytest.approx(brief_ap)
    assert values["brief_minus_full_ap_macro"] == pytest.approx(brief_ap - full_ap)
    assert values["brief_minus_full_ap_macro_sd"] is None
    assert (values["full_n_repeats"], values["brief_n_repeats"]) == (3, 2)


def test_absent_cell_and_its_means_are_null_with_a_reason(project):
    numbers = json.loads((project / "outputs/numbers.json").read_bytes())["numbers"]
    entries = {entry["id"]: entry for entry in numbers}
    for entry_id in ("task=sol.partial_ap", "partial_ap_macro", "partial_auroc_micro"):
        assert entries[entry_id]["value"] is None
        assert "has no scores" in entries[entry_id]["reason"]
    assert entries["task=tox.partial_ap"]["value"] > 0.5


def test_task_without_rows_is_null_and_counted(project):
    values = read_ledger(project)
    assert (values["task=unrun.n_test"], values["task=unrun.full_ap"]) == (0, None)
    assert (values["n_tasks"], values["n_tasks_averaged"]) == (5, 3)


def test_no_document_shows_a_fractional_count(project):
    for name in ("captions.md", "table.md", "methods.md", "subgroups.md"):
        text = (project / "outputs" / name).read_text("utf-8")
        assert not re.search(r"n = \d+\.\d|\d\.\d+ (positives|rows)", text), name


def test_every_caption_states_the_sizes_the_tasks_and_the_coverage(project):
    lines = (project / "outputs/captions.md").read_text("utf-8").splitlines()
    captions = [line for line in lines if "n = " in line]
    assert captions
    for caption in captions:
        assert "n = 31–93 per task; 3 tasks averaged" in caption
        assert "in at least one repeat: rare." in caption
        assert "as there are no rows: unrun." in caption
        assert "partial had no scores for sol." in caption
        assert "brief had only 2 repeats." in caption
        assert "Coverage was" in caption


def test_legend_and_task_grids_show_coverage(project):
    assert "coverage = " in (project / "outputs/figure.svg").read_text("utf-8")
    assert "Coverage by task" in (project / "outputs/table.md").read_text("utf-8")


def test_r_agrees_with_the_ledger(project, program, tmp_path):
    script_path = next(unzip_bundle(project, tmp_path).rglob("verify.R"))
    result = run_command(program("Rscript"), script_path)
    assert result.status == 0, result.stdout + result.stderr
