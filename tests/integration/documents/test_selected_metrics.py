"""Every table follows the config's `metrics`, and the methods describe only what was drawn."""

import csv
import re

import numpy as np
import pandas as pd
import pytest

from tests.support.projects import MINIMAL_CONFIG, build_project, run_cli, write_project

METRICS = {
    "brier": {},
    "narrow": {"metric": "partial_auroc", "max_fpr": 0.1},
    "wide": {"metric": "partial_auroc", "max_fpr": 0.5},
}
LABELS = ["Brier score", "Partial AUROC (FPR ≤ 0.1)", "Partial AUROC (FPR ≤ 0.5)"]
MODELS = {"weak": {"probability": True}, "strong": {"probability": True}}


def make_predictions(seed, row_count=160):
    rng = np.random.default_rng(seed)
    outcome = np.arange(row_count) % 3 == 0
    risks = {
        model: (1 / (1 + np.exp(1 - rng.normal(shift * outcome)))).round(3)
        for model, shift in (("weak", 0.5), ("strong", 2.5))
    }
    return pd.DataFrame(risks | {"y": outcome * 1, "sex": rng.choice(["F", "M"], row_count)})


def read_output(project, name):
    return (project / "outputs" / name).read_text("utf-8")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Return a project with subgroups and two data sets, and what its run printed."""
    config = MINIMAL_CONFIG | {
        "datasets": {"test": {"file": "test.csv", "prevalence": 0.2}, "other": "other.csv"},
        "columns": {"outcome": "y", "subgroups": ["sex"]},
        "models": MODELS,
        "metrics": METRICS,
    }
    files = {"test.csv": make_predictions(1), "other.csv": make_predictions(2)}
    project = write_project(tmp_path_factory.mktemp("study"), config, files)
    result = run_cli("run", project)
    assert result.status == 0, result.stderr
    return project, result.stdout


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    config = MINIMAL_CONFIG | {
        "columns": {"outcome": "y", "task": "task"},
        "tasks": {"t1": "Type 1 & co", "t2": "t2"},
        "models": MODELS,
        "metrics": METRICS,
    }
    rows = pd.concat(make_predictions(seed).assign(task=f"t{seed}") for seed in (1, 2))
    return build_project(tmp_path_factory.mktemp("benchmark"), config, {"test.csv": rows})


def test_the_results_and_the_differences_have_the_selected_metrics_in_order(study):
    results, differences = read_output(study[0], "table.md").split("Paired differences")
    assert re.findall(r"(?m)^\| ([^|]+) \|", results)[2:] == LABELS
    assert re.findall(r"(?m)^\|[^|]*\| ([^|]+) \|", differences)[2:] == LABELS
    assert "| AP |" not in results


def test_the_breakdowns_have_a_column_per_selected_metric(study):
    assert f"| n | Positives | {' | '.join(LABELS)} |" in read_output(study[0], "subgroups.md")
    comparison = read_output(study[0], "comparison.md")
    positions = [comparison.index(f"| Test set, {label} |") for label in LABELS]
    assert positions == sorted(positions)


def test_the_methods_define_a_selected_metric_and_its_intervals(study):
    methods = read_output(study[0], "methods.md")
    assert f"{LABELS[1]} is the area under the ROC curve up to" in methods
    names = "partial AUROC (FPR ≤ 0.1) and partial AUROC (FPR ≤ 0.5)"
    assert f"Intervals for {names} use the variance" in methods
    assert "The main metric was Brier score." in methods


def test_the_csv_table_has_the_selected_metrics_by_their_ids(study):
    ids = [row["id"] for row in csv.DictReader(read_output(study[0], "table.csv").splitlines())]
    assert ids[3:][: len(METRICS)] == [f"weak_{name}" for name in METRICS]


def test_the_closing_summary_has_the_selected_metrics_and_the_captions_sizes(study):
    project, printed = study
    assert re.search(" +".join(re.escape(f"{label} (95% CI)") for label in LABELS), printed)
    sizes = "n = 160; 54 positives; weighted prevalence = 0.200"
    assert sizes in printed
    assert sizes in read_output(project, "captions.md")


def test_each_selected_metric_has_a_grid_with_its_best_model_in_bold(benchmark):
    table = read_output(benchmark, "table.md")
    assert re.findall(r"(?m)^(.*) by task in the", table) == LABELS
    assert set(re.findall(r"(?m)^\| (\w+) \| \*\*", table)) == {"strong"}


def test_the_outputs_show_a_display_name_and_the_ids_keep_the_name_in_the_data(benchmark):
    assert r"& Type 1 \& co & t2 " in read_output(benchmark, "table.tex")
    assert "Type 1 &amp; co" in read_output(benchmark, "figure.svg")
    assert "task=t1.weak_brier," in read_output(benchmark, "table.csv")


def test_with_repeats_the_methods_describe_the_bands_and_net_benefit_is_compared(tmp_path):
    config = MINIMAL_CONFIG | {
        "columns": {"outcome": "y", "repeat": "seed", "id": "id"},
        "models": MODELS,
        "intervals": {"bands": True, "replicates": 100},
        "decision_thresholds": [0.2],
    }
    rows = pd.concat(make_predictions(seed).assign(seed=seed, id=range(160)) for seed in (1, 2))
    project = build_project(tmp_path, config, {"test.csv": rows})
    assert "the mean of the repeats' own pointwise limits" in read_output(project, "methods.md")
    differences = read_output(project, "table.md").partition("Paired differences")[2]
    assert "| Threshold probability 0.2: net benefit |" in differences


@pytest.mark.parametrize("has_rows", [True, False])
def test_the_methods_describe_a_smooth_calibration_curve_only_if_it_is_drawn(tmp_path, has_rows):
    config = MINIMAL_CONFIG | {
        "models": MODELS,
        "figures": ["calibration"],
        "bundle": {"rows": has_rows},
    }
    project = build_project(tmp_path, config, {"test.csv": make_predictions(1, 400)})
    assert ("local linear regressions" in read_output(project, "methods.md")) == has_rows
