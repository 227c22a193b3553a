"""The subjects of each task and repeat."""

import numpy as np
import pytest

from prledger.errors import InputError
from tests.support.layouts import LONG_ROWS, OUTCOMES, SCORES, SUBJECT_COUNT, load_rows


def test_a_model_without_repeats_has_the_same_scores_in_each(tmp_path):
    rows = [row for row in LONG_ROWS if row["m"] == "a"]
    rows += [row | {"r": ""} for row in LONG_ROWS if (row["m"], row["r"]) == ("b", "1")]
    scores = load_rows(tmp_path, rows).table.scores["b"]
    assert scores[: 3 * SUBJECT_COUNT].tolist() == [*SCORES["u", "b", "1"]] * 3


def test_rows_that_one_repeat_lacks_are_missing_scores(tmp_path):
    rows = [row for row in LONG_ROWS if (row["t"], row["r"], row["id"]) != ("v", "1", "s3")]
    with pytest.raises(InputError, match='no row for the id "s3"'):
        load_rows(tmp_path, rows)
    dataset = load_rows(tmp_path, rows, missing="rank_last")
    table = dataset.table
    (row,) = np.flatnonzero(np.isnan(table.scores["a"]))
    assert table.row_count == 6 * SUBJECT_COUNT
    assert (dataset.ids[row].as_py(), table.outcome[row]) == ("s3", OUTCOMES["v"][3])
    assert (table.keys["task"].codes[row], table.keys["repeat"].codes[row]) == (1, 0)
