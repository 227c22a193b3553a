"""`prledger init`: the command that it proposes, and the config that it writes."""

import shlex

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from prledger.config.loading import load_config
from prledger.data.loader import load_dataset
from tests.support.projects import run_cli
from tests.support.tables import CODED_FRAME, VALUE_LABELS

ROW_COUNT = 40


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def make_frame():
    """A factory of tables with the same ids and outcomes, and new scores."""
    rng = np.random.default_rng(0)
    columns = {"id": np.arange(ROW_COUNT), "y": rng.integers(2, size=ROW_COUNT)}
    return lambda: pd.DataFrame(columns | {"p": rng.random(ROW_COUNT)})


def run_init(*arguments):
    return run_cli("init", "out", "--predictions", *arguments)


def get_proposed_command(*arguments):
    result = run_init(*arguments)
    assert result.status == 2
    return result.stderr.strip().splitlines()[-1].strip()


def accept_proposal(tmp_path, *arguments):
    """Run the proposed command, and return the config that it writes."""
    result = run_cli(*shlex.split(get_proposed_command(*arguments))[1:])
    assert result.status == 0, result.stderr
    return load_config(tmp_path / "out" / "config.yaml")


def count_loaded_rows(config, tmp_path):
    return load_dataset(config, "test", config.datasets["test"], tmp_path / "out").table.row_count


@pytest.mark.parametrize("file_name", ["t.csv", "t.jsonl"])
def test_a_long_table_gets_its_models_tasks_and_repeats(make_frame, tmp_path, file_name):
    frame = pd.concat(
        make_frame().assign(method=method, assay=assay, seed=seed)
        for method in ("GNN-large", "rf")
        for assay in ("NR-AR", "SR")
        for seed in (1, 2, 3)
    )
    frame.to_csv("t.csv", index=False)
    frame.to_json("t.jsonl", orient="records", lines=True)
    config = accept_proposal(tmp_path, file_name)
    assert config.tasks == ["NR-AR", "SR"]
    assert list(config.models) == ["GNN_large", "rf"]
    assert config.models["GNN_large"].name == "GNN-large"
    assert (config.columns.model, config.columns.repeat) == ("method", "seed")
    assert count_loaded_rows(config, tmp_path) == ROW_COUNT * 2 * 3


@pytest.mark.parametrize("dropped_columns", [[], ["id"]])
def test_repeated_rows_are_pooled_only_on_request_whatever_the_column_is_called(
    make_frame, dropped_columns
):
    frame = pd.concat(make_frame().assign(variante=variant) for variant in "abc")
    frame.drop(columns=dropped_columns).to_csv("t.csv", index=False)
    arguments = "t.csv", "--outcome", "y", "--score", "p"
    assert "--model variante" in get_proposed_command(*arguments)
    arguments += "--pool", "variante"
    if not dropped_columns:
        assert get_proposed_command(*arguments).endswith("--cluster id")
        arguments += "--pool", "id"
    assert run_init(*arguments).status == 0


def test_positions_and_ids_are_not_proposed_as_scores(make_frame):
    indices = np.arange(ROW_COUNT)
    frame = make_frame().assign(chr=indices % 22, locus=indices * 977, weight=indices / 7)
    frame.to_csv("t.csv", index=False)
    frame.drop(columns="p").to_csv("none.csv", index=False)
    assert get_proposed_command("t.csv").endswith("--outcome y --score p")
    assert get_proposed_command("none.csv").endswith("--outcome y --score COLUMN")


def test_several_labels_become_tasks(make_frame, tmp_path):
    columns = {f"{name}_{task}": make_frame()[name] for task in ("AF", "ST") for name in "yp"}
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    config = accept_proposal(tmp_path, "t.csv")
    assert (config.tasks, config.columns.outcome) == (["AF", "ST"], "y_{task}")
    assert config.models["p"].column == "p_{task}"
    assert count_loaded_rows(config, tmp_path) == ROW_COUNT * 2


def test_several_classes_become_one_versus_rest_tasks(make_frame, tmp_path):
    classes = ["cat", "dog", "fox"]
    frame = pd.DataFrame({f"p_{name}": make_frame()["p"] for name in classes})
    frame.assign(animal=np.resize(classes, ROW_COUNT)).to_csv("t.csv", index=False)
    config = accept_proposal(tmp_path, "t.csv")
    assert (config.tasks, config.positive, config.one_vs_rest) == (classes, "{task}", True)
    assert count_loaded_rows(config, tmp_path) == ROW_COUNT * 3


def test_several_files_are_a_model_each_and_rank_last_is_only_suggested(make_frame, tmp_path):
    make_frame().to_csv("rf_preds.csv", index=False)
    make_frame()[5:].to_csv("svm_preds.csv", index=False)
    file_names = "rf_preds.csv", "svm_preds.csv"
    assert "--missing rank_last" in run_init(*file_names).stderr
    assert "prledger init out" not in run_init(*file_names).stderr
    config = accept_proposal(tmp_path, *file_names, "--missing", "rank_last")
    assert (list(config.models), config.missing) == (["rf", "svm"], "rank_last")


def test_arrays_need_a_header_and_are_joined_by_position_only_on_request(make_frame, tmp_path):
    outcome = make_frame()["y"]
    pd.DataFrame({"AF": outcome, "ST": 1 - outcome}).to_csv("gold.csv", index=False)
    for seed in (1, 2):
        np.save(f"m_{seed}.npy", np.c_[make_frame()["p"], make_frame()["p"]])
    arguments = ["m_1.npy", "m_2.npy", "--labels", "gold.csv"]
    assert "--header AF,ST" in get_proposed_command(*arguments)
    arguments += ["--header", "AF,ST"]
    assert "--join" not in get_proposed_command(*arguments)
    config = accept_proposal(tmp_path, *arguments, "--join", "position")
    assert (config.tasks, config.datasets["test"].file) == (["AF", "ST"], "../m_{repeat}.npy")
    assert count_loaded_rows(config, tmp_path) == ROW_COUNT * 2 * 2


def test_a_ragged_row_gets_no_advice_to_add_a_header(tmp_path):
    (tmp_path / "t.csv").write_text("y,p\n1,0.5\n0,0.25\n1,0,75\n0,0.1\n")
    message = run_init("t.csv").stderr
    assert "line 4: ragged row" in message
    assert "--header" not in message


def test_training_rows_are_excluded_from_the_test_set(make_frame):
    make_frame().assign(part=np.resize(["train", "test"], ROW_COUNT)).to_csv("t.csv", index=False)
    assert "--where part=test" in get_proposed_command("t.csv", "--outcome", "y", "--score", "p")


def test_weights_times_and_a_horizon_are_written(tmp_path):
    frame = CODED_FRAME.assign(w=[1.5, 2, 1, 2], t=[3, 9, 4, 2]).drop(columns=["g", "k"])
    pyreadstat.write_dta(frame, "d.dta", variable_value_labels={"y": VALUE_LABELS["y"]})
    arguments = ["d.dta", "--weight", "w", "--time", "t"]
    assert "go together" in run_init(*arguments).stderr
    arguments += ["--horizon", "5"]
    message = run_init(*arguments).stderr
    assert "--score s --weight w --time t --horizon 5" in message
    assert "Dead or Alive" in message
    result = run_init(*arguments, "--outcome", "y", "--score", "s", "--positive", "Dead")
    assert result.status == 0, result.stderr
    config = load_config(tmp_path / "out" / "config.yaml")
    assert (config.columns.weight, config.columns.time, config.horizon) == ("w", "t", 5)
