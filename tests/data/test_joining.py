"""A file of predictions joined to a file of labels."""

import numpy as np
import pytest

from prledger.errors import InputError
from tests.support.layouts import SINGLE_MODEL, build_benchmark_config, load_configured
from tests.support.projects import write_project


def load_joined(directory, predictions, labels, columns=(), **settings):
    write_project(directory, None, {"d.csv": predictions, "y.csv": labels})
    columns = {"outcome": "y", "id": "id", **dict(columns)}
    source = {"file": "d.csv", "labels": "y.csv"}
    return load_configured(
        directory, build_benchmark_config(source, columns=columns, **SINGLE_MODEL, **settings)
    )


def test_rows_are_in_the_order_of_the_predictions(tmp_path):
    dataset = load_joined(
        tmp_path, "id,a\nc,\nb,1\na,2\nc,3\n", "id,y\na,1\nc,1\nb,0\n", missing="drop"
    )
    assert dataset.ids.to_pylist() == ["b", "a", "c"]
    assert dataset.table.outcome.tolist() == [False, True, True]


def test_blank_and_unmatched_ids_of_both_files_are_counted_and_noted(tmp_path):
    files = "id,a\na,1\nb,2\nx,3\n,4\n", "id,y\n,1\nb,0\na,1\nz,0\n"
    dataset = load_joined(tmp_path, *files, missing="drop")
    assert (dataset.rows_read, dataset.rows_dropped) == (6, 4)
    assert dataset.notes == [
        'd.csv, line 4, column "id": 2 ids are not in y.csv: "x", "".',
        'y.csv, line 2, column "id": 2 ids are not in d.csv: "", "z".',
    ]


def test_an_unmatched_row_with_every_value_is_dropped_only_on_request(tmp_path):
    files = "id,a,y\na,1,1\nb,2,0\nx,3,0\n", "id,y\nb,0\na,1\n"
    assert load_joined(tmp_path, *files, missing="drop").table.row_count == 2
    dataset = load_joined(tmp_path, *files)
    assert dataset.table.row_count == 3
    assert '1 ids are not in y.csv: "x"' in dataset.notes[0]


def test_a_labelled_row_without_a_score_is_an_error_that_offers_rank_last(tmp_path):
    files = "id,a\na,1\nb,2\n", "id,y\nb,0\na,1\nz,0\n"
    with pytest.raises(InputError, match=r'(?s)not in d.csv: "z".*rank_last'):
        load_joined(tmp_path, *files)
    scores = load_joined(tmp_path, *files, missing="rank_last").table.scores["a"]
    assert np.isnan(scores).tolist() == [False, False, True]


def test_an_outcome_may_be_saved_as_a_decimal_in_one_file(tmp_path):
    dataset = load_joined(tmp_path, "id,a,y\n0,1,1.0\n1,2,0.0\n", "id,y\n0,1\n1,0\n")
    assert dataset.table.outcome.tolist() == [True, False]


def test_a_column_in_both_files_must_agree(tmp_path):
    with pytest.raises(InputError, match=r'y.csv, line 2, column "g": "W" differs'):
        load_joined(
            tmp_path, "id,a,g\n0,1,U\n1,2,V\n", "id,y,g\n1,0,W\n0,1,U\n", {"subgroups": ["g"]}
        )


def test_a_column_that_neither_file_has_is_reported_for_both(tmp_path):
    with pytest.raises(InputError, match=r'd.csv and y.csv: there is no column "y".*\n.*"label"'):
        load_joined(tmp_path, "id,a\n0,1\n1,2\n", "id,label\n0,1\n1,0\n")
