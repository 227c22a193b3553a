"""Which rows are the same subject, and what a blank or repeated id means."""

import pytest

from prledger.errors import InputError
from tests.support.layouts import (
    LONG_ROWS,
    SINGLE_MODEL,
    SUBJECT_COUNT,
    edit_row,
    load_rows,
    omit_columns,
)

ID_SETTINGS = SINGLE_MODEL | {"columns": {"outcome": "y", "id": "id"}}


def test_tasks_without_ids_have_separate_subjects(tmp_path):
    rows = [row for row in LONG_ROWS if (row["m"], row["r"]) == ("a", "1")][1:]
    dataset = load_rows(
        tmp_path, rows, columns=omit_columns("id", "model", "repeat"), models={"a": {}}
    )
    assert dataset.table.subject_index.tolist() == list(range(2 * SUBJECT_COUNT - 1))


@pytest.mark.parametrize("missing", ["error", "drop", "rank_last"])
@pytest.mark.parametrize("source", ["d.csv", {"file": "d.csv", "where": {"split": "test"}}])
def test_a_blank_id_is_not_a_missing_value_in_a_single_table(tmp_path, source, missing):
    rows = [
        {"id": "" if index < 10 else index, "y": index % 2, "a": index, "split": "test"}
        for index in range(30)
    ]
    dataset = load_rows(tmp_path, rows, dataset=source, missing=missing, **ID_SETTINGS)
    assert dataset.table.scores["a"].tolist() == list(range(30))
    assert (dataset.rows_read, dataset.rows_dropped, dataset.ids.null_count) == (30, 0, 10)
    assert any("10 rows have no id" in note for note in dataset.notes)


def test_a_subject_without_an_id_is_dropped_once_for_each_task(tmp_path):
    rows = [row | {"id": ""} if row["id"] == "s3" else row for row in LONG_ROWS]
    dataset = load_rows(tmp_path, rows, missing="drop")
    assert (dataset.rows_dropped, dataset.rows_read) == (2, 2 * SUBJECT_COUNT)


@pytest.mark.parametrize("missing", ["error", "rank_last"])
def test_a_blank_id_is_an_error_where_ids_pair_rows(tmp_path, missing):
    with pytest.raises(InputError, match=r'line 5, column "id": an empty cell is a missing id'):
        load_rows(tmp_path, edit_row(3, id=""), missing=missing)


@pytest.mark.parametrize("source", ["d.csv", {"file": "d.csv", "where": {"split": "test"}}])
def test_an_empty_row_with_a_repeated_id_is_incomplete_and_not_a_duplicate(tmp_path, source):
    values = [("p2", "", ""), ("p1", 1, 5), ("p2", 0, 3), ("p1", "", "NA")]
    rows = [{"id": name, "y": label, "a": score, "split": "test"} for name, label, score in values]
    dataset = load_rows(tmp_path, rows, dataset=source, missing="drop", **ID_SETTINGS)
    assert dataset.ids.to_pylist() == ["p1", "p2"]
    assert (dataset.rows_read, dataset.rows_dropped) == (4, 2)


def test_an_empty_row_with_a_repeated_id_is_incomplete_in_a_long_table_too(tmp_path):
    rows = [*LONG_ROWS, LONG_ROWS[0] | {"y": "", "p": ""}]
    dataset = load_rows(tmp_path, rows, missing="drop")
    assert (dataset.table.row_count, dataset.rows_dropped) == (6 * SUBJECT_COUNT, 1)
    with pytest.raises(
        InputError, match=r"(?s)line 146.*repeated id in an empty row.*missing: drop"
    ):
        load_rows(tmp_path, rows)
