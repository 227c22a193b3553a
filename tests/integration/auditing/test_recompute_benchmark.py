"""A benchmark through the pipeline: its thresholds, its audit, and R's check of it."""

import json

import numpy as np
import pandas as pd
import pytest

import prledger
from prledger.auditing.checks import check_numbers
from prledger.auditing.context import AuditContext
from prledger.auditing.recompute.comparison import verify_recomputed
from prledger.publication.opening import open_publication
from tests.support.forgery import edit_file, repair_checksums, unzip_bundle
from tests.support.projects import (
    MINIMAL_CONFIG,
    build_project,
    read_ledger,
    run_cli,
    run_command,
    run_rejected_project,
)

CONFIG = MINIMAL_CONFIG | {
    "datasets": {"validation": "validation.csv", "test": "test.csv"},
    "columns": {"outcome": "y", "task": "assay", "repeat": "seed", "id": "id"},
    "tasks": ["tox", "bind"],
    "models": {"a": {"probability": True}, "b": {"direction": "lower"}},
    "missing": "rank_last",
    "operating_point": {"rule": "min_recall", "value": 0.5},
}


def generate_rows(seed, tasks=("tox", "bind"), repeats=(1, 2), row_count=60):
    rng, parts = np.random.default_rng(seed), []
    for task in tasks:
        y = (rng.random(row_count) < 0.4) & (task != "inert")
        for repeat in repeats:
            a = (0.3 * y + rng.uniform(0.01, 0.69, row_count)).round(2)
            b = np.where(
                rng.random(row_count) < 0.1, np.nan, (rng.normal(size=row_count) - y).round(1)
            )
            ids = {
                "id": 1000 * seed + np.arange(row_count),
                "sex": np.resize(["F", "M"], row_count),
            }
            group_rows = {"assay": task, "seed": repeat, "y": y.astype(int), "a": a, "b": b}
            parts.append(pd.DataFrame(ids | group_rows))
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(scope="module")
def repeated_project(tmp_path_factory):
    files = {"validation.csv": generate_rows(1), "test.csv": generate_rows(2)}
    return build_project(tmp_path_factory.mktemp("repeated"), CONFIG, files)


@pytest.fixture(scope="module")
def unrepeated_project(tmp_path_factory):
    """No repeats, subgroups, a task of one class, and a threshold that every score passes."""
    config = CONFIG | {
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y", "task": "assay", "id": "id", "subgroups": ["sex"]},
        "tasks": (tasks := ["tox", "inert", "bind"]),
        "models": {"b": {"direction": "lower"}, "a": {"direction": "lower"}},
        "operating_point": {"rule": "fixed", "value": 50},
    }
    return build_project(
        tmp_path_factory.mktemp("once"), config, {"test.csv": generate_rows(3, tasks, [1])}
    )


@pytest.mark.parametrize("project", ["repeated_project", "unrepeated_project"])
def test_each_number_marked_independent_fails_when_slightly_wrong(project, request):
    checks = read_ledger(directory := request.getfixturevalue(project), "check")
    with open_publication(directory) as publication:
        context = AuditContext(publication)
        context.stats = {key: (value or 0) + 1e-4 for key, value in context.stats.items()}
        failed = {
            failure.id
            for name in context.config.evaluated_datasets
            for failure in verify_recomputed(context, name)
        }
    assert failed == {key for key, check in checks.items() if check == "independent"}
    assert failed >= {"a_ap_macro", "b_auroc_micro", "task=tox.b_ap_covered", "task=bind.a_tp"}


def test_forged_intervals_and_adjusted_p_values_fail_the_audit(repeated_project, tmp_path):
    bag, values = unzip_bundle(repeated_project, tmp_path), read_ledger(repeated_project)
    forged = {"a_ap_macro_low", "b_minus_a_ap_macro_p_holm", "task=tox.a_ap", "a_ap_macro_sd"}
    stats = (table := bag / "data/outputs/stats.csv").read_text("utf-8")
    ledger = json.loads((path := bag / "data/outputs/numbers.json").read_bytes())
    for entry in (entry for entry in ledger["numbers"] if entry["id"] in forged):
        entry["value"] *= 1.00001  # too little to change what is displayed
        key = entry["id"]
        stats = stats.replace(f"\n{key},{values[key]}", f"\n{key},{entry['value']}")
    table.write_text(stats, encoding="utf-8")
    path.write_text(json.dumps(ledger), encoding="utf-8")
    report = prledger.audit(repair_checksums(bag))
    assert {
        failure.id for failure in report.failures if failure.file.endswith("stats.csv")
    } == forged


@pytest.mark.parametrize("column", ["precision", "threshold", "task:"])
def test_a_forged_curve_of_one_group_fails_the_audit(repeated_project, tmp_path, column):
    bag = unzip_bundle(repeated_project, tmp_path)
    curves = pd.read_csv(path := bag / "data/outputs/curves.csv", dtype=str)
    curves.loc[len(curves) - 5, column] = "0" if column == "task:" else "0.123"
    curves.to_csv(path, index=False, na_rep="nan")
    with open_publication(repair_checksums(bag)) as publication:
        assert {failure.file for failure in check_numbers(AuditContext(publication)).failures} == {
            "outputs/curves.csv"
        }


def test_each_task_and_repeat_has_the_threshold_of_its_own_validation_rows(repeated_project):
    predictions = pd.read_csv(repeated_project / "private/test.csv")
    for (task, seed), group_rows in generate_rows(1).groupby(["assay", "seed"]):
        expected = prledger.choose_threshold(
            group_rows.y, group_rows.a, "min_recall", 0.5
        ).threshold
        path = repeated_project / "outputs/decisions/a.json"
        assert prledger.Decision.load(path, task=task, repeat=seed).threshold == expected
        group = predictions[(predictions["task:"] == task) & (predictions["repeat:"] == seed)]
        assert len(group) == 60
        assert (group.a_selected == (group.a >= expected)).all()
    with pytest.raises(prledger.InputError, match="Each task and repeat gets its own"):
        prledger.Decision.load(path)


def test_no_threshold_selects_an_unscored_row(unrepeated_project):
    table = generate_rows(3, ["tox"], [1])
    assert (
        read_ledger(unrepeated_project)["task=tox.b_selected"] == table.b.notna().sum() < len(table)
    )


def test_a_rule_that_needs_unscored_rows_is_rejected(tmp_path):
    config = CONFIG | {"operating_point": {"rule": "min_recall", "value": 1}}
    message = run_rejected_project(
        tmp_path, config, {"validation.csv": generate_rows(1), "test.csv": generate_rows(2)}
    )
    assert "model b, validation set, task" in message
    assert "did not score" in message


@pytest.mark.parametrize("project", ["repeated_project", "unrepeated_project"])
def test_r_confirms_a_benchmark_and_catches_a_wrong_macro_mean(project, request, program, tmp_path):
    directory = request.getfixturevalue(project)
    assert run_cli("audit", directory).status == 0
    data = unzip_bundle(directory, tmp_path) / "data"
    run = run_command(program("Rscript"), data / "verify.R")
    assert run.status == 0, run.stdout + run.stderr
    value = read_ledger(directory)["a_ap_macro"]
    edit_file(
        data / "outputs/numbers.json", lambda text: text.replace(repr(value), repr(value + 1e-6))
    )
    assert "FAIL a_ap_macro" in run_command(program("Rscript"), data / "verify.R").stdout
