"""Features that work alone must also work together."""

import json
import os
import re
import shutil
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from prledger.pipeline.project import Project
from prledger.pipeline.triggers import RerunTrigger, RerunTriggers
from tests.support.combinations import generate_multiclass_project, generate_project
from tests.support.projects import (
    MINIMAL_CONFIG,
    build_project,
    read_ledger,
    run_cli,
    run_command,
    write_project,
)
from tests.support.sweeps import choose_sweep_size

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
COMBINATION_COUNT = int(
    os.environ.get("PRLEDGER_COMBINATIONS", choose_sweep_size(sample=4, full=16))
)
DATA_DEPENDENT_ERRORS = re.compile(
    r"^operating_point, model|tie for the top score|nothing of it can be released|of one class"
    r"|of the weight of the|a cluster has rows in several levels"
)
RISKS = pd.DataFrame({"y": [1, 1, 1, 1, 0, 0, 0, 0], "s": [0.9, 0.9, 0.5, None] + [0.1] * 4})
RISKS["t"] = [0.8, 0.7, 0.6, 0.3, 0.4, 0.2, 0.2, 0.1]


def list_consulted_record_paths(directory):
    """Return the record of each trigger that `run` consults before it skips Snakemake."""
    triggers = RerunTriggers(Project(directory, directory, {}), is_standalone=True)
    with mock.patch.object(RerunTrigger, "list_changes", autospec=True, return_value=[]) as spy:
        triggers.find_first_stale_stage()
    return {call.args[0].record_path for call in spy.call_args_list}


@pytest.mark.parametrize("seed", range(COMBINATION_COUNT))
def test_a_random_supported_combination_publishes_or_fails_on_its_data(tmp_path, program, seed):
    config, files = generate_project(seed)
    run = run_cli("run", write_project(tmp_path, config, files), "--cores", 1)
    assert run.status == 0 or (run.status == 2 and DATA_DEPENDENT_ERRORS.search(run.stderr)), (
        run.stderr
    )
    if run.status == 0:  # `run` skips Snakemake if none of these triggers has fired
        record_paths = set((tmp_path / ".prledger/build/state").iterdir())
        assert list_consulted_record_paths(tmp_path) == record_paths
    if run.status == 0 and config["bundle"]["rows"]:
        shutil.unpack_archive(tmp_path / "outputs/bundle.zip", tmp_path)
        r_result = run_command(program("Rscript"), tmp_path / "bundle/data/verify.R")
        assert (r_result.status, r_result.stderr) == (0, ""), r_result.stdout


@pytest.mark.parametrize("seed", range(max(COMBINATION_COUNT // 8, 1)))
def test_a_random_multiclass_combination_publishes(tmp_path, seed):
    project = build_project(tmp_path, *generate_multiclass_project(seed))
    assert "| t3 |" in (project / "outputs/tables/classes.md").read_text("utf-8")


def test_unscored_rows_are_excluded_from_score_and_risk_panels(tmp_path):
    config = MINIMAL_CONFIG | {
        "datasets": {"test": "test.csv", "validation": "other.csv"},
        "models": {"s": {"probability": True}, "t": {"probability": True}},
        "figures": ["scores", "thresholds", "calibration", "decision"],
        "missing": "rank_last",
    }
    build_project(tmp_path, config, {"test.csv": RISKS, "other.csv": RISKS[1:]})
    series = json.loads((tmp_path / "outputs/points/test.json").read_bytes())["series"]
    assert series["range.s"] == [[0.1, 0.9]]
    positives, negatives = series["scores.s"]
    assert {index: fraction for index, fraction in enumerate(positives) if fraction} == {
        12: 0.25,
        24: 0.5,
    }
    assert negatives[0] == 1
    assert {"calibration.t", "decision.t"} <= series.keys()
    assert not {"calibration.s", "decision.s"} & series.keys()
    assert "left some rows without a risk: s." in (tmp_path / "outputs/captions.md").read_text()


def test_coverage_counts_rows_whatever_their_weights(tmp_path):
    config = MINIMAL_CONFIG | {"columns": {"outcome": "y", "weight": "w"}, "missing": "rank_last"}
    build_project(tmp_path, config, {"test.csv": RISKS.assign(w=np.arange(1, 9))})
    assert read_ledger(tmp_path)["s_coverage"] == 7 / 8


def test_the_methods_state_that_the_training_set_was_reweighted(tmp_path):
    datasets = {"training": {"file": "training.csv", "prevalence": 0.02}, "test": "test.csv"}
    config = MINIMAL_CONFIG | {"datasets": datasets, "models": {"m": {"features": ["t"]}}}
    build_project(
        tmp_path, config, {"training.csv": RISKS, "test.csv": RISKS.assign(t=RISKS.t + 0.01)}
    )
    assert "training set were reweighted" in (tmp_path / "outputs/methods.md").read_text()


def test_captions_report_the_censored_count(tmp_path):
    rows = RISKS.assign(y=[1, 1, 2, 0, 0, 0, 0, 0], days=[1, 4, 2, 3, 9, 9, 9, 9])
    config = MINIMAL_CONFIG | {"columns": {"outcome": "y", "time": "days"}, "models": {"t": {}}}
    build_project(
        tmp_path, config | {"horizon": 5, "positive": 1, "negative": [0, 2]}, {"test.csv": rows}
    )
    sizes = f"n = 8; 2 positives; 2 censored; risk by time 5 = {1 - 7 / 8 * 4 / 5:.3f}"
    assert sizes in (tmp_path / "outputs/captions.md").read_text()
    assert "negative class" not in (tmp_path / "outputs/methods.md").read_text()


def test_an_overview_of_out_of_fold_curves_has_the_cross_validated_values(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=80).round(3)
    config = MINIMAL_CONFIG | {
        "datasets": {"training": "training.csv"},
        "models": {"m": {"features": ["x"]}},
        "internal_validation": {"method": "cross_validation", "folds": 3, "repeats": 1},
        "figures": ["pr", "roc"],
    }
    rows = pd.DataFrame({"x": x, "y": (x + rng.normal(size=80) > 0) * 1})
    build_project(tmp_path, config, {"training.csv": rows})
    svg = (tmp_path / "outputs/overview.svg").read_text("utf-8")
    assert ">Cross-validated AP<" in svg
    assert f">{read_ledger(tmp_path, 'display')['training.m_ap_validated']}<" in svg
