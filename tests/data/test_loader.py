"""Every layout of a data set loads as the same table."""

import json
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest

from prledger.data.locating import list_dataset_files
from prledger.errors import InputError
from tests.support.layouts import (
    LONG_COLUMNS,
    LONG_ROWS,
    MODELS,
    OUTCOMES,
    REPEATS,
    SCORES,
    SINGLE_MODEL,
    SUBJECT_COUNT,
    TASKS,
    build_benchmark_config,
    edit_row,
    load_configured,
    load_published_table,
    load_rows,
    omit_columns,
    write_rows,
)

rng = np.random.default_rng(0)


def write_long_table(directory):
    write_rows(directory / "d.csv", [LONG_ROWS[index] for index in rng.permutation(len(LONG_ROWS))])
    return build_benchmark_config()


def write_json_lines(directory):
    (directory / "d.jsonl").write_text("\n".join(map(json.dumps, LONG_ROWS)))
    return build_benchmark_config("d.jsonl")


def write_wide_table(directory):
    columns = {f"y_{task}": outcome for task, outcome in OUTCOMES.items()}
    columns |= {"_".join(key): scores for key, scores in SCORES.items()}
    pd.DataFrame(columns | {"u_a_mean": OUTCOMES["u"]}).to_csv(directory / "d.csv", index=False)
    return build_benchmark_config(
        columns={"outcome": "y_{task}", "score": "{task}_{model}_{repeat}"}
    )


def write_directory_per_model(directory):
    for task, model, repeat in SCORES:
        rows = [row for row in LONG_ROWS if (row["t"], row["m"], row["r"]) == (task, model, repeat)]
        write_rows(directory / model / f"{task}{repeat}.csv", rows if model == "a" else rows[::-1])
    return build_benchmark_config(
        "{model}/{task}{repeat}.csv", columns=omit_columns("task", "model", "repeat")
    )


def write_arrays(directory, suffix):
    pd.DataFrame(OUTCOMES).to_csv(directory / "y.csv", index=False)
    for model, repeat in product(MODELS, REPEATS):
        array = np.array([SCORES[task, model, repeat] for task in TASKS]).T
        (np.save if suffix == "npy" else np.savetxt)(directory / f"{model}{repeat}.{suffix}", array)
    files = {model: f"{model}{{repeat}}.{suffix}" for model in MODELS}
    dataset = {"file": files, "header": TASKS, "labels": "y.csv", "join": "position"}
    return build_benchmark_config(dataset, columns={"outcome": "{task}", "score": "{task}"})


def write_split_with_two_ids(directory):
    rows = [
        row | {"id": index % SUBJECT_COUNT // 4, "k": index % 4, "set": "test"}
        for index, row in enumerate(LONG_ROWS)
    ]
    write_rows(directory / "d.csv", [*(row | {"set": "train", "p": "bad"} for row in rows), *rows])
    dataset = {"file": "d.csv", "where": {"set": "test"}}
    return build_benchmark_config(dataset, columns=LONG_COLUMNS | {"id": ["id", "k"]})


@pytest.mark.parametrize(
    "write_layout",
    [
        write_long_table,
        write_json_lines,
        write_wide_table,
        write_directory_per_model,
        write_split_with_two_ids,
        partial(write_arrays, suffix="npy"),
        partial(write_arrays, suffix="txt"),
    ],
)
def test_every_layout_gives_each_subject_its_own_values_in_one_order(tmp_path, write_layout):
    table = load_published_table(tmp_path, write_layout(tmp_path))
    assert list(table.index_groups()) == list(product(TASKS, REPEATS))
    subject_orders = set()
    for (task, repeat), group in table.iter_groups():
        order = [SCORES[task, "a", repeat].tolist().index(score) for score in group.scores["a"]]
        assert group.scores["b"].tolist() == SCORES[task, "b", repeat][order].tolist()
        assert group.outcome.tolist() == OUTCOMES[task][order].tolist()
        assert group.subject_index.tolist() == list(range(SUBJECT_COUNT))
        subject_orders.add(tuple(order))
    assert len(subject_orders) == 1
    long_table = load_published_table(tmp_path, write_long_table(tmp_path))
    assert (long_table.scores["a"] == table.scores["a"]).all()


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([*LONG_ROWS, LONG_ROWS[0]], {}, "line 146.*duplicate id.*first seen on line 2"),
        (LONG_ROWS, {"columns": omit_columns("repeat") | {"fold": "r"}}, "seeds are a `repeat`"),
        (edit_row(0, y=1 - LONG_ROWS[0]["y"]), {}, "differs from the same subject's"),
        (
            [row | {"y": 1 - row["y"]} if row["r"] == "2" else row for row in LONG_ROWS],
            {},
            "different outcomes",
        ),
        (LONG_ROWS, {"models": {"a": {}, "b": {"name": "bb"}}}, 'model "bb". Did you mean "b"'),
        (LONG_ROWS, {"tasks": ["u", "vv"]}, 'task "vv". Did you mean "v"'),
        (LONG_ROWS, {"columns": omit_columns("id")}, "join: position"),
        (
            LONG_ROWS[1:],
            {"columns": omit_columns("id"), "dataset": {"file": "d.csv", "join": "position"}},
            "equal lengths",
        ),
        (
            LONG_ROWS[1:],
            {},
            '(?s)no row for the id "s0".*rank_last.*71 of 72 rows.*prevalence from 0.5',
        ),
        (edit_row(3, y=""), {"columns": LONG_COLUMNS | {"outcome": "p"}}, "is the outcome"),
        (LONG_ROWS, {"columns": LONG_COLUMNS | {"score": "Y"}}, "is the outcome"),
        (edit_row(3, y=2), {"models": {"a": {}}}, 'line 5, column "y": "2" is a third label'),
        (LONG_ROWS, {"dataset": {"file": "d.csv", "where": {"t": "w"}}}, 'no row has "w"'),
    ],
)
def test_an_ambiguous_benchmark_is_rejected(tmp_path, rows, settings, message):
    with pytest.raises(InputError, match=message):
        load_rows(tmp_path, rows, **settings)


def test_unlisted_models_are_ignored_and_noted(tmp_path):
    dataset = load_rows(tmp_path, LONG_ROWS, models={"new": {"name": "b"}})
    assert dataset.table.scores["new"][:SUBJECT_COUNT].tolist() == SCORES["u", "b", "1"].tolist()
    assert any('model "a"' in note for note in dataset.notes)


def test_each_class_is_compared_with_all_others(tmp_path):
    classes = ["cat", "dog", "fox"]
    rows = [{"y": label} | {f"p_{name}": 0.5 for name in classes} for label in classes]
    dataset = load_rows(
        tmp_path,
        rows,
        tasks=classes,
        columns={"outcome": "y"},
        positive="{task}",
        one_vs_rest=True,
        models={"m": {"column": "p_{task}"}},
    )
    assert dataset.table.outcome.tolist() == np.eye(3).ravel().tolist()


def test_a_pickled_array_is_rejected(tmp_path):
    np.save(tmp_path / "d.npy", np.array([[1, {}]], dtype=object))
    dataset = {"file": "d.npy", "header": ["y", "a"]}
    config = build_benchmark_config(dataset, columns={"outcome": "y"}, **SINGLE_MODEL)
    with pytest.raises(InputError, match="never loaded"):
        load_configured(tmp_path, config)


def test_every_matched_file_is_a_source(tmp_path):
    paths = list_dataset_files(write_arrays(tmp_path, "npy"), "test", tmp_path)
    assert sorted(paths.values()) == sorted(tmp_path.iterdir())


def test_a_numeric_feature_can_also_be_a_subgroup(tmp_path):
    rows = [{"y": index % 2, "x": [10, 2, 2][index % 3]} for index in range(6)]
    dataset = load_rows(
        tmp_path,
        rows,
        columns={"outcome": "y", "subgroups": ["x"]},
        tasks=[],
        models={"m": {"features": ["x"]}},
    )
    assert dataset.features["x"].tolist() == [10, 2, 2] * 2
    assert dataset.table.subgroups["x"].names == ["2", "10"]


def test_a_level_that_only_dropped_rows_have_is_omitted(tmp_path):
    rows = [{"y": 1, "a": 1, "g": "x"}, {"y": 0, "a": 2, "g": ""}, {"y": 0, "a": "", "g": "z"}]
    columns = {"outcome": "y", "subgroups": ["g"]}
    dataset = load_rows(tmp_path, rows, columns=columns, missing="drop", **SINGLE_MODEL)
    assert dataset.table.subgroups["g"].names == ["x", "(missing)"]


def generate_irregular_rows(rng, subject_count):
    """Return shuffled rows with blank cells and ids, absent subjects and empty repeated rows."""
    rows = [
        {
            "id": f"s{index}",
            "y": index % 2,
            "a": rng.random(),
            "g": rng.choice(["Male", "male", "F"]),
        }
        for index in rng.permutation(subject_count)[: subject_count - rng.integers(3)]
    ]
    rows += [rows[index] | {"y": "", "a": ""} for index in range(rng.integers(3))]
    blank_fraction = rng.choice([0, 0.1])
    return [
        {
            name: "" if rng.random() < blank_fraction else value
            for name, value in rows[index].items()
        }
        | {"constant": "yes"}
        for index in rng.permutation(len(rows))
    ]


def summarise_loading(directory, config):
    """Return everything that loading gives, as comparable values, or else the error message."""
    try:
        dataset = load_configured(directory, config)
    except InputError as error:
        return str(error)
    table = dataset.table
    return {
        "outcome": table.outcome.tolist(),
        "scores": table.scores["a"].tobytes(),
        "keys": {name: (key.codes.tolist(), key.names) for name, key in table.keys.items()},
        "ids": dataset.ids.to_pylist(),
        "counts": (dataset.rows_read, dataset.rows_dropped),
        "notes": dataset.notes,
    }


@pytest.mark.parametrize("missing", ["error", "drop", "rank_last"])
@pytest.mark.parametrize("has_labels_file", [False, True])
def test_a_where_that_keeps_every_row_changes_nothing(tmp_path, has_labels_file, missing):
    rng, loaded_count = np.random.default_rng(1), 0
    source = {"file": "d.csv"} | ({"labels": "y.csv"} if has_labels_file else {})
    columns = {"outcome": "y", "id": "id", "subgroups": ["g"]}
    plain_config, filtered_config = (
        build_benchmark_config(source | options, columns=columns, missing=missing, **SINGLE_MODEL)
        for options in ({}, {"where": {"constant": "yes"}})
    )
    for _ in range(20):
        frame = pd.DataFrame(generate_irregular_rows(rng, 30))
        if has_labels_file:
            labels = pd.DataFrame(generate_irregular_rows(rng, 30))
            labels[["id", "y", "g"]].to_csv(tmp_path / "y.csv", index=False)
            frame = frame[["id", "a", "constant"]]
        frame.to_csv(tmp_path / "d.csv", index=False)
        expected = summarise_loading(tmp_path, plain_config)
        assert summarise_loading(tmp_path, filtered_config) == expected
        loaded_count += isinstance(expected, dict)
    assert loaded_count == 20 or missing != "drop"


@pytest.mark.parametrize("missing", ["error", "drop", "rank_last"])
def test_model_without_one_task_and_repeat_leaves_the_other_rows_in(tmp_path, missing):
    table = load_rows(tmp_path, LONG_ROWS[SUBJECT_COUNT:], missing=missing).table
    assert table.row_count == 72
    assert table.find_absent_models() == set()
    absent_models = {key: group.find_absent_models() for key, group in table.iter_groups()}
    assert {key: models for key, models in absent_models.items() if models} == {("u", "1"): {"a"}}


def load_classes(directory, labels):
    rows = [{"y": label, "0": 0.1, "1": 0.2, "2": 0.7} for label in labels]
    settings = {"columns": {"outcome": "y"}, "tasks": ["0", "1", "2"], "one_vs_rest": True}
    return load_rows(
        directory, rows, positive="{task}", models={"a": {"column": "{task}"}}, **settings
    )


def test_class_without_rows_has_no_positives(tmp_path):
    table = load_classes(tmp_path, [0, 2, 2]).table
    positive_counts = {task: group.outcome.sum() for (task, _), group in table.iter_groups()}
    assert positive_counts == {"0": 1, "1": 0, "2": 2}


def test_shifted_class_numbers_are_rejected(tmp_path):
    with pytest.raises(InputError, match='"3" is not in `tasks`'):
        load_classes(tmp_path, [1, 2, 3])


def test_task_without_rows_does_not_shift_the_positive_labels(tmp_path):
    rows = [{"t": task, "y": label, "p": 0.5} for task in "vw" for label in "uvvwww"]
    settings = {"columns": {"outcome": "y", "task": "t"}, "models": {"a": {"column": "p"}}}
    table = load_rows(
        tmp_path, rows, tasks=list("uvw"), positive="{task}", one_vs_rest=True, **settings
    ).table
    positive_counts = {task: group.outcome.sum() for (task, _), group in table.iter_groups()}
    assert positive_counts == {"v": 2, "w": 3}


def test_task_whose_rows_are_all_dropped_is_left_out(tmp_path):
    rows = [row | {"y": ""} if row["t"] == "u" else row for row in LONG_ROWS]
    assert load_rows(tmp_path, rows, missing="drop").table.task_names == ["v"]
