"""Selected metrics through the pipeline: every grouping, every table and the audit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from prledger.auditing.recompute.references import REFERENCES
from tests.support.projects import build_project, read_ledger, run_cli
from tests.support.recomputation import run_recomputation
from tests.support.statistics import OPERATING_POINT, generate_risks, select_all_metrics

PARTIAL_AUROCS = {
    "pauc": {"metric": "partial_auroc", "max_fpr": 0.1},
    "half": {"metric": "partial_auroc", "max_fpr": 0.5},
}
CONFIG = {
    "datasets": {"test": "test.csv"},
    "models": {"a": {"probability": True}, "b": {"probability": True}},
    "metrics": PARTIAL_AUROCS,
    "figure": {"formats": ["svg"]},
}
COLUMNS = {"outcome": "y", "id": "id", "weight": "w", "subgroups": ["sex"], "fold": "k"}
BENCHMARK = {"columns": COLUMNS | {"task": "assay", "repeat": "seed"}, "tasks": ["t0", "t1"]}


def generate_rows(seed, task_count=1, repeat_count=1):
    subjects = np.arange(160)
    columns = {"id": 1000 * seed + subjects, "w": 1 + subjects % 3, "k": subjects // 80}
    columns |= {"sex": np.resize(["F", "M"], 160), "days": 1 + subjects * 7 % 40}
    frames = []
    for task in range(task_count):
        outcome, scores = generate_risks(10 * seed + task, 160)
        for repeat in range(repeat_count):
            keys = {"assay": f"t{task}", "seed": repeat, "y": outcome.astype(int)}
            repeat_scores = {"a": scores["a"], "b": (scores["b"] * (1 - repeat * scores["a"] / 2))}
            frames.append(pd.DataFrame(columns | keys | repeat_scores))
    return pd.concat(frames, ignore_index=True)


def compute_expected_area(rows, max_fpr=0.1):
    return roc_auc_score(rows.y, rows.b, sample_weight=rows.w, max_fpr=max_fpr)


def assert_tables_show(project, names, ledger_id):
    display = read_ledger(project, "display")[ledger_id]
    for name in names:
        text = (project / "outputs" / name).read_text("utf-8")
        assert "artial AUROC" in text and display in text, name


@pytest.fixture(scope="module")
def bootstrap_project(tmp_path_factory):
    config = CONFIG | {
        "datasets": {"test": "test.csv", "later": "later.csv"},
        "columns": COLUMNS,
        "intervals": {"method": "bootstrap", "replicates": 100},
    }
    files = {"test.csv": generate_rows(1), "later.csv": generate_rows(2)}
    return build_project(tmp_path_factory.mktemp("bootstrap"), config, files)


def test_partial_auroc_reaches_subgroups_folds_and_the_bootstrap(bootstrap_project):
    values, rows = read_ledger(bootstrap_project), generate_rows(1)
    fold_areas = [compute_expected_area(fold) for _, fold in rows.groupby("k")]
    assert (values["pauc_max_fpr"], values["half_max_fpr"]) == (0.1, 0.5)
    assert values["b_pauc"] == pytest.approx(compute_expected_area(rows))
    assert values["b_half"] == pytest.approx(compute_expected_area(rows, 0.5))
    assert values["sex=F.b_pauc"] == pytest.approx(compute_expected_area(rows[rows.sex == "F"]))
    assert values["b_pauc_fold_mean"] == pytest.approx(np.mean(fold_areas))
    assert values["b_pauc_low"] < values["b_pauc"] < values["b_pauc_high"]
    assert 0 < values["b_minus_a_pauc_p_holm"] <= 1
    assert run_cli("audit", bootstrap_project / "outputs/bundle.zip").status == 0


def test_partial_auroc_reaches_every_table(bootstrap_project):
    names = ["table.md", "table.tex", "table.csv", "comparison.md", "report.html"]
    assert_tables_show(bootstrap_project, names, "b_pauc")
    assert_tables_show(bootstrap_project, ["subgroups.md", "subgroups.tex"], "sex=F.b_pauc")


def test_a_metric_without_a_reference_fails_the_audit(bootstrap_project, monkeypatch):
    monkeypatch.delitem(REFERENCES, "partial_auroc")
    failed_ids = run_recomputation(bootstrap_project)[1]
    assert failed_ids >= {"a_pauc", "b_minus_a_pauc", "sex=F.b_half", "b_pauc_fold_sd"}


def test_partial_auroc_reaches_tasks_and_repeats(tmp_path):
    rows = generate_rows(1, 2, 2)
    values = read_ledger(build_project(tmp_path, CONFIG | BENCHMARK, {"test.csv": rows}))
    areas = [compute_expected_area(group) for _, group in rows.groupby(["assay", "seed"])]
    pooled_areas = [compute_expected_area(group) for _, group in rows.groupby("seed")]
    assert values["task=t1.repeat=0.b_pauc"] == pytest.approx(areas[2])
    assert values["task=t0.b_pauc"] == pytest.approx(np.mean(areas[:2]))
    assert values["b_pauc_macro"] == pytest.approx(np.mean(areas))
    assert values["b_pauc_micro"] == pytest.approx(np.mean(pooled_areas))
    assert values["b_minus_a_pauc_macro_low"] < values["b_minus_a_pauc_macro_high"]
    assert_tables_show(tmp_path, ["table.md", "table.tex", "table.csv"], "b_pauc_macro")
    assert_tables_show(tmp_path, ["table.md", "table.csv"], "task=t0.b_pauc")
    assert run_cli("audit", tmp_path / "outputs/bundle.zip").status == 0


@pytest.mark.parametrize("design", ["plain", "censored benchmark"])
def test_every_registered_metric_is_recomputed_by_the_audit(tmp_path, design):
    config = CONFIG | {"metrics": select_all_metrics(), "operating_point": OPERATING_POINT}
    if design == "plain":
        rows = generate_rows(1)
        rows.loc[rows.index[rows.y == 0][:6], "sex"] = "other"  # a level of one class
        config["columns"] = {key: COLUMNS[key] for key in COLUMNS.keys() - {"weight"}}
        config["models"] = {"a": {"probability": True}, "b": {}}
    else:
        rows = generate_rows(1, 3, 2)
        rows.loc[rows.assay == "t2", "y"] = 0  # a task of one class
        config |= {"columns": BENCHMARK["columns"] | {"time": "days"}, "horizon": 30}
        config |= {"tasks": ["t0", "t1", "t2"], "operating_point": {"rule": "top_k", "value": 50}}
        config["operating_point"]["deployment_prevalence"] = 0.05
    checks = read_ledger(build_project(tmp_path, config, {"test.csv": rows}), "check")
    context, failed_ids = run_recomputation(tmp_path)
    assert not failed_ids
    assert context.recomputed_ids == {key for key in checks if checks[key] == "independent"}
