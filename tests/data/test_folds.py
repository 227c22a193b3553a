"""Folds from file names and from caret's Resample column."""

import numpy as np
import pytest
from pydantic import ValidationError

from prledger.data.locating import list_dataset_files
from prledger.data.table import FOLD
from prledger.errors import InputError
from tests.support.layouts import (
    LONG_COLUMNS,
    LONG_ROWS,
    SINGLE_MODEL,
    build_benchmark_config,
    load_configured,
    load_rows,
    omit_columns,
    write_rows,
)

ROWS = [{"id": f"s{index}", "y": index % 2, "a": index / 12} for index in range(12)]


def list_records(dataset):
    table = dataset.table
    keys = ([key.names[code] for code in key.codes] for key in table.keys.values())
    return sorted(zip(dataset.ids.to_pylist(), *keys, *table.scores.values(), strict=True))


def load_fold_files(directory, rows, **roles):
    for fold in range(3):
        write_rows(directory / f"fold{fold}.csv", rows[4 * fold : 4 * fold + 4])
    columns = {"outcome": "y", **roles}
    config = build_benchmark_config("fold{fold}.csv", columns=columns, **SINGLE_MODEL)
    return load_configured(directory, config), config


@pytest.mark.parametrize("roles", [{}, {"id": "id"}])
def test_fold_files_are_one_list_of_subjects(tmp_path, roles):
    write_rows(tmp_path / "folds_all.csv", ROWS)
    dataset, config = load_fold_files(tmp_path, ROWS, **roles)
    fold = dataset.table.keys[FOLD]
    assert [fold.names[code] for code in fold.codes] == list("000011112222")
    assert dataset.table.scores["a"].tolist() == [row["a"] for row in ROWS]
    paths = list_dataset_files(config, "test", tmp_path).values()
    assert [path.name for path in paths] == ["fold0.csv", "fold1.csv", "fold2.csv"]


def test_fold_files_combine_with_other_placeholders(tmp_path):
    rows = [row | {"k": (int(row["id"][1:]) + int(row["r"])) % 3} for row in LONG_ROWS]
    expected = load_rows(tmp_path, rows, columns=LONG_COLUMNS | {"fold": "k"})
    for model, repeat, fold in {(row["m"], row["r"], row["k"]) for row in rows}:
        write_rows(
            tmp_path / model / f"seed{repeat}_fold{fold}.csv",
            [row for row in rows if (row["m"], row["r"], row["k"]) == (model, repeat, fold)],
        )
    config = build_benchmark_config(
        "{model}/seed{repeat}_fold{fold}.csv", columns=omit_columns("model", "repeat")
    )
    assert list_records(load_configured(tmp_path, config)) == list_records(expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": "high"}, 'fold2.csv, line 3, column "a"'),
        ({"id": "s0"}, "fold2.csv, line 3.*duplicate id.*line 2 of fold0.csv"),
    ],
)
def test_an_error_names_the_file_of_its_fold(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        load_fold_files(tmp_path, [*ROWS[:9], ROWS[9] | change, *ROWS[10:]], id="id")


def test_fold_files_cannot_be_paired_by_position_with_one_file():
    dataset = {"file": "fold{fold}.csv", "labels": "y.csv", "join": "position"}
    with pytest.raises(ValidationError, match="in every file name or in none"):
        build_benchmark_config(dataset, columns={"outcome": "y"}, **SINGLE_MODEL)


def test_a_resample_column_is_both_the_fold_and_the_repeat(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        row | {"k": f"Fold{fold}", "r": f"Rep{repeat}", "Resample": f"Fold{fold}.Rep{repeat}"}
        for repeat in (1, 2)
        for row, fold in zip(ROWS, rng.permutation(12) % 3 + 1, strict=True)
    ]

    def load_records(rows, **roles):
        columns = {"outcome": "y", **roles}
        return list_records(load_rows(tmp_path, rows, columns=columns, **SINGLE_MODEL))

    roles = {"id": "id", "fold": "Resample", "repeat": "Resample"}
    assert load_records(rows, **roles) == load_records(rows, id="id", fold="k", repeat="r")
    for partial_roles in ({"fold": "Resample"}, {"repeat": "Resample", "id": "id"}):
        with pytest.raises(InputError, match=r"both `columns\.fold` and `columns\.repeat`"):
            load_records(rows, **partial_roles)
    with pytest.raises(InputError, match=r'line 2.*"Fold1" does not name a fold and a repeat'):
        load_records([rows[0] | {"Resample": "Fold1"}, *rows[1:]], **roles)
