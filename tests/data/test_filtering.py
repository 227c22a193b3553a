"""The `where` setting."""

from itertools import product

import numpy as np
import pytest

from prledger.errors import InputError
from tests.support.layouts import (
    LONG_COLUMNS,
    LONG_ROWS,
    OUTCOMES,
    REPEATS,
    SCORES,
    SINGLE_MODEL,
    SUBJECT_COUNT,
    TASKS,
    build_benchmark_config,
    load_configured,
    load_rows,
    write_rows,
)


@pytest.mark.parametrize("missing", ["error", "rank_last"])
@pytest.mark.parametrize("score_file", ["d.csv", "d{repeat}.csv"])
@pytest.mark.parametrize("seed", range(3))
def test_a_split_may_differ_by_task_and_repeat_beside_one_file_of_labels(
    tmp_path, seed, score_file, missing
):
    rng = np.random.default_rng(seed)
    test_ids = {
        group: {f"s{index}" for index in rng.permutation(SUBJECT_COUNT)[:6]}
        for group in product(TASKS, REPEATS)
    }
    rows = [
        {name: row[name] for name in ("t", "m", "r", "id", "p")}
        | {"split": "test" if row["id"] in test_ids[row["t"], row["r"]] else "train"}
        for row in LONG_ROWS
    ]
    for suffix in ("", *REPEATS):
        write_rows(tmp_path / f"d{suffix}.csv", [row for row in rows if suffix in ("", row["r"])])
    labels = [
        {"id": f"s{index}", "t": task, "y": OUTCOMES[task][index]}
        for task, index in product(TASKS, range(SUBJECT_COUNT))
    ]
    write_rows(tmp_path / "y.csv", labels)
    source = {"file": score_file, "labels": "y.csv", "where": {"split": "test"}}
    dataset = load_configured(
        tmp_path, build_benchmark_config(source, missing=missing, repeat_splits="separate")
    )
    table, ids = dataset.table, dataset.ids.to_pylist()
    row_keys = [(*group, ids[row]) for group, rows in table.index_groups().items() for row in rows]
    assert sorted(row_keys) == sorted(
        (*group, name) for group, names in test_ids.items() for name in names
    )
    assert table.outcome.tolist() == [OUTCOMES[task][int(name[1:])] for task, _, name in row_keys]
    assert table.scores["b"].tolist() == [
        SCORES[task, "b", repeat][int(name[1:])] for task, repeat, name in row_keys
    ]


def test_splits_that_differ_are_not_paired_by_position(tmp_path):
    write_rows(tmp_path / "y.csv", [{"y": label} for label in OUTCOMES["u"]])
    for repeat in (0, 1):
        rows = [{"a": index, "split": (index + repeat) % 2} for index in range(SUBJECT_COUNT)]
        write_rows(tmp_path / f"d{repeat}.csv", rows)
    source = {"file": "d{repeat}.csv", "labels": "y.csv", "join": "position", "where": {"split": 1}}
    config = build_benchmark_config(source, columns={"outcome": "y"}, **SINGLE_MODEL)
    with pytest.raises(InputError, match="cannot be paired by position"):
        load_configured(tmp_path, config)


def test_a_stray_character_does_not_take_a_row_out_of_its_split(tmp_path):
    rows = [row | {"split": "test." if row is LONG_ROWS[4] else "test"} for row in LONG_ROWS]
    with pytest.raises(InputError, match=r'line 6.*"test\." is nearly "test"'):
        load_rows(tmp_path, rows, dataset={"file": "d.csv", "where": {"split": "test"}})


def test_clusters_named_in_where_are_not_published():
    source = {"file": "d.csv", "where": {"Site": "Mayo", "split": "test"}}
    settings = build_benchmark_config(
        source, columns=LONG_COLUMNS | {"cluster": "site"}
    ).to_shareable_dict()
    assert settings["datasets"]["test"]["where"] == {"Site": ["(withheld)"], "split": ["test"]}
