"""`prledger init` on the layouts that other tools write, and on data that a run would reject."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from prledger.config.loading import load_config
from prledger.data.loader import load_dataset
from tests.support.projects import run_cli

SUBJECT_COUNT, FOLD_COUNT = 120, 4
SUBJECTS = np.arange(1, SUBJECT_COUNT + 1)
IS_POSITIVE = np.random.default_rng(1).random(SUBJECT_COUNT) < 0.35


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulate_predictions(repeat_count=1, setting_count=1):
    """Return held-out risks for each repeat, tuning setting and subject, fold by fold."""
    rng = np.random.default_rng(2)
    frames = []
    for repeat in range(1, repeat_count + 1):
        folds = rng.permutation(SUBJECT_COUNT) % FOLD_COUNT + 1
        for setting in range(setting_count):
            risks = expit(2 * IS_POSITIVE - 1.3 + rng.normal(size=SUBJECT_COUNT))
            columns = {"subject": SUBJECTS, "y": IS_POSITIVE, "risk": risks, "fold": folds}
            frames.append(pd.DataFrame(columns | {"repeat": repeat, "setting": setting}))
    return pd.concat(frames).sort_values(["repeat", "fold"], kind="stable", ignore_index=True)


def write_caret(rows, resample, classes=("Female", "Male"), **parameters):
    columns = {
        "pred": np.take(classes, rows.risk > 0.5),
        "obs": np.take(classes, rows.y),
        classes[0]: 1 - rows.risk,
        classes[1]: rows.risk,
        "rowIndex": rows.subject,
        **{name: np.take(values, rows.setting) for name, values in parameters.items()},
    }
    pd.DataFrame(columns | ({} if resample is None else {"Resample": resample})).to_csv("t.csv")


def run_init(*arguments):
    return run_cli("init", "out", "--predictions", *arguments)


def list_proposals(*arguments):
    result = run_init(*arguments)
    assert result.status == 2
    return [line for line in result.stderr.splitlines() if line.startswith("  prledger init")]


def load_proposal(*arguments, index=-1):
    """Run a proposed command, and return its config and the table that the config loads."""
    proposals = list_proposals(*arguments)
    assert proposals, run_init(*arguments).stderr
    result = run_cli(*shlex.split(proposals[index])[1:])
    assert result.status == 0, result.stderr
    config = load_config(Path("out/config.yaml"))
    return config, load_dataset(config, "test", config.datasets["test"], Path("out")).table


def assert_scores_equal(table, rows):
    """Assert that the positive rows of the table's models have exactly the risks of `rows`."""
    scores = np.concatenate([scores[table.outcome] for scores in table.scores.values()])
    np.testing.assert_allclose(np.sort(scores), np.sort(rows.risk[rows.y]))


@pytest.mark.parametrize("classes", [("Female", "Male"), ("Yes", "No"), ("X0", "X1")])
@pytest.mark.parametrize(
    ("parameters", "kept_settings"),
    [
        ({"parameter": ["none"]}, [0]),
        ({"mtry": [2, 5, 8]}, [0, 1, 2]),
        ({"sigma": [0.013, 0.013], "C": [0.25, 0.5]}, [0, 1]),
        ({"alpha": [0.1, 0.55] * 3, "lambda": np.repeat([2e-05, 0.002, 0.02], 2)}, [0, 2, 4]),
    ],
)
def test_caret_repeated_cross_validation(classes, parameters, kept_settings):
    rows = simulate_predictions(2, len(next(iter(parameters.values()))))
    resample = "Fold" + rows.fold.astype(str) + ".Rep" + rows["repeat"].astype(str)
    write_caret(rows, resample, classes, **parameters)
    config, table = load_proposal("t.csv")
    assert (config.columns.outcome, config.columns.id) == ("obs", "rowIndex")
    assert (len(table.repeat_names), len(table.keys["fold"].names)) == (2, FOLD_COUNT)
    assert len(config.models) == len(kept_settings)
    assert_scores_equal(table, rows[rows.setting.isin(kept_settings)])


def test_each_class_gets_a_command_with_its_own_probability():
    rows = simulate_predictions()
    write_caret(rows, "Fold" + rows.fold.astype(str))
    config, table = load_proposal("t.csv", index=0)
    assert (config.columns.fold, config.columns.repeat) == ("Resample", None)
    assert_scores_equal(table, rows.assign(y=~rows.y, risk=1 - rows.risk))


def test_caret_leave_one_out_tuning_values_are_models():
    rows = simulate_predictions(1, 2)
    write_caret(rows, None, k=[5, 7])
    config, table = load_proposal("t.csv")
    assert [model.label for model in config.models.values()] == ["k 5", "k 7"]
    assert_scores_equal(table, rows)


def test_caret_bootstrap_resamples_are_repeats_with_separate_splits():
    rows = simulate_predictions(6, 2).query("fold < 3")
    write_caret(rows, "Resample0" + rows["repeat"].astype(str), mtry=[2, 4])
    config, table = load_proposal("t.csv")
    assert (config.columns.model, config.repeat_splits) == ("mtry", "separate")
    assert len(table.repeat_names) == 6
    assert_scores_equal(table, rows)


@pytest.mark.parametrize(("repeat_count", "setting_count"), [(1, 1), (3, 1), (1, 3), (2, 2)])
def test_tidymodels_predictions(repeat_count, setting_count):
    rows = simulate_predictions(repeat_count, setting_count)
    folds, repeats = "Fold" + rows.fold.astype(str), "Repeat" + rows["repeat"].astype(str)
    columns = {
        ".pred_class": np.where(rows.risk > 0.5, "bad loan", "good"),
        ".pred_bad loan": rows.risk,
        ".pred_good": 1 - rows.risk,
        **({"id": repeats, "id2": folds} if repeat_count > 1 else {"id": folds}),
        ".row": rows.subject,
        "penalty": 0.1 ** (rows.setting + 1),
        "repayment": np.where(rows.y, "bad loan", "good"),
        ".config": "Preprocessor1_Model" + (rows.setting + 1).astype(str),
    }
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    config, table = load_proposal("t.csv")
    assert (config.columns.outcome, config.columns.id) == ("repayment", ".row")
    assert config.columns.model == (".config" if setting_count > 1 else None)
    assert (len(table.repeat_names), len(table.keys["fold"].names)) == (repeat_count, FOLD_COUNT)
    assert_scores_equal(table, rows)


@pytest.mark.parametrize(
    ("repeat_count", "dropped_columns", "role"),
    [(1, [], "fold"), (3, [], "repeat"), (3, ["iteration"], "cluster")],
)
def test_mlr3_predictions(repeat_count, dropped_columns, role):
    rows = simulate_predictions(repeat_count)
    columns = {
        "row_ids": rows.subject,
        "truth": np.where(rows.y, "M", "R"),
        "response": np.where(rows.risk > 0.5, "M", "R"),
        "prob.M": rows.risk,
        "prob.R": 1 - rows.risk,
        "iteration": (rows["repeat"] - 1) * FOLD_COUNT + rows.fold,
    }
    pd.DataFrame(columns).drop(columns=dropped_columns).to_csv("t.csv", index=False)
    config, table = load_proposal("t.csv")
    assert getattr(config.columns, role)
    assert_scores_equal(table, rows)


@pytest.mark.parametrize("names", [("p0", "p1"), ("0", "1"), ("prob_neg", "prob_pos")])
@pytest.mark.parametrize("given_count", [0, 1, 2])
def test_only_the_positive_class_probability_is_a_score(names, given_count):
    rows = simulate_predictions()
    risks = rows.risk.round(4)
    columns = {"y": rows.y.astype(int), names[0]: 1 - risks, names[1]: risks}
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    _, table = load_proposal("t.csv", *(f"--score={name}" for name in names[:given_count]))
    assert_scores_equal(table, rows.assign(risk=risks))


def test_class_probabilities_with_uninformative_names_are_not_guessed():
    rows = simulate_predictions()
    pd.DataFrame({"y": rows.y, "a": rows.risk, "b": 1 - rows.risk}).to_csv("t.csv", index=False)
    assert list_proposals("t.csv")[0].endswith("--probability COLUMN")
    assert run_init("t.csv", "--outcome", "y", "--probability", "a").status == 0


def test_two_logits_are_one_model_and_two_correlated_scores_are_two():
    rows = simulate_predictions()
    noise = np.random.default_rng(3).normal(scale=0.1, size=SUBJECT_COUNT)
    half_logits = np.log(rows.risk / (1 - rows.risk)) / 2
    frame = pd.DataFrame({"y": rows.y, "m0": noise - half_logits, "m1": noise + half_logits})
    frame.to_csv("logits.csv", index=False)
    frame.assign(m0=half_logits).to_csv("models.csv", index=False)
    assert list_proposals("models.csv")[0].endswith("--score m0 --score m1")
    assert_scores_equal(load_proposal("logits.csv")[1], rows)


@pytest.mark.parametrize(
    ("prefix", "are_disjoint", "columns", "placeholder"),
    [
        ("fold", True, ["subject"], "{fold}"),
        ("fold", True, [], "{fold}"),
        ("part_", True, ["subject"], "{fold}"),
        ("fold", False, ["subject"], "{repeat}"),
        ("seed", False, ["subject"], "{repeat}"),
    ],
)
def test_numbered_files_are_folds_if_they_partition_the_subjects(
    prefix, are_disjoint, columns, placeholder
):
    rows = simulate_predictions(1 if are_disjoint else 3)
    paths = []
    for number, file_rows in rows.groupby("fold" if are_disjoint else "repeat"):
        paths.append(f"{prefix}{number}.csv")
        file_rows[[*columns, "y", "risk"]].to_csv(paths[-1], index=False)
    config, table = load_proposal(*paths)
    assert config.datasets["test"].file == f"../{prefix}{placeholder}.csv"
    assert_scores_equal(table, rows)


@pytest.mark.parametrize("arguments", [[], ["--outcome", "y", "--score", "risk"]])
def test_data_that_a_run_rejects_gets_the_resolving_option_and_no_command(arguments):
    rows = simulate_predictions()[["y", "risk"]]
    rows.assign(risk=rows.risk.mask(rows.index == 7)).to_csv("t.csv", index=False)
    assert list_proposals("t.csv", *arguments) == []
    assert "--missing drop" in run_init("t.csv", *arguments).stderr
    assert not Path("out").exists()


def test_an_ignored_label_is_not_a_class():
    probabilities = np.random.default_rng(4).dirichlet([1, 1, 1], SUBJECT_COUNT)
    labels = np.where(SUBJECTS % 10 == 0, -100, SUBJECTS % 3)
    pd.DataFrame(probabilities).add_prefix("p").assign(y=labels).to_csv("t.csv", index=False)
    assert list_proposals("t.csv") == []
    config, table = load_proposal("t.csv", "--missing-code=-100", "--missing", "drop")
    assert (config.tasks, table.row_count) == (["0", "1", "2"], 3 * 108)


@pytest.mark.parametrize(
    ("answers", "arguments", "expected"),
    [
        (None, [], False),
        (None, ["--rows", "true"], True),
        ([], ["--rows", "false"], False),
        ([""], [], False),
        (["maybe", "Y"], [], True),
    ],
)
def test_identifying_rows_are_published_only_on_request(monkeypatch, answers, arguments, expected):
    simulate_predictions()[["y", "risk"]].assign(w=1 + SUBJECTS % 3).to_csv("t.csv", index=False)
    replies = iter(answers or [])
    monkeypatch.setattr("prledger.cli._is_terminal", lambda: answers is not None)
    monkeypatch.setattr("builtins.input", lambda _: next(replies))
    result = run_init("t.csv", "--outcome=y", "--probability=risk", "--weight=w", *arguments)
    assert result.status == 0, result.stderr
    bundle = load_config(Path("out/config.yaml")).bundle
    assert ("rows" in bundle.model_fields_set, bundle.rows) == (True, expected)
    assert next(replies, None) is None


def test_the_units_of_a_stratified_design_are_not_repeats():
    rows = simulate_predictions().sort_values("subject")[["y", "risk"]]
    rows.assign(stratum=SUBJECTS % 12, unit=SUBJECTS // 12 % 2).to_csv("t.csv", index=False)
    assert list_proposals("t.csv")[0].endswith("--outcome y --score risk")


def test_repeated_conditions_on_one_column_keep_each_value():
    rows = simulate_predictions()[["y", "risk"]]
    rows.assign(site=np.resize(["A", "B", ""], SUBJECT_COUNT)).to_csv("t.csv", index=False)
    _, table = load_proposal("t.csv", "--where", "site=A", "--where", "site=")
    assert table.row_count == 80
