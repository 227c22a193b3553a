"""Undeclared method and seed columns."""

import numpy as np
import pytest

from prledger.errors import InputError
from tests.support.layouts import SINGLE_MODEL, load_rows


@pytest.mark.parametrize(
    ("source", "expected_count"),
    [("d.csv", 180), ({"file": "d.csv", "where": {"wave": "late"}}, 177)],
)
@pytest.mark.parametrize(("column", "role"), [("Method", "model"), ("random_seed", "repeat")])
def test_a_long_table_is_pooled_only_on_request(tmp_path, source, expected_count, column, role):
    rng = np.random.default_rng(0)

    def count_rows(outcomes_by_level, **columns):
        rows = [
            {"y": label, "a": rng.random(), column: level, "wave": "late" if subject else "early"}
            for subject, labels in enumerate(outcomes_by_level.T)
            for level, label in enumerate(labels)
        ]
        columns = {"outcome": "y", **columns}
        return load_rows(
            tmp_path, rows, dataset=source, columns=columns, **SINGLE_MODEL
        ).table.row_count

    different_outcomes = np.random.default_rng(1).integers(0, 2, (3, 60))
    equal_outcomes = different_outcomes[[0, 0, 0]]
    for columns in ({}, {"subgroups": [column]}):
        with pytest.raises(InputError, match=rf'column "{column}"(?s:.*)columns\.{role}'):
            count_rows(equal_outcomes, **columns)
    assert count_rows(equal_outcomes, pooled=[column]) == expected_count
    assert count_rows(different_outcomes) == expected_count
    shuffled_outcomes = np.random.default_rng(2).permuted(equal_outcomes[:, 1:], axis=1)
    for reordered_outcomes in (shuffled_outcomes, np.sort(shuffled_outcomes)):
        with pytest.raises(InputError, match=r"columns\.pooled"):
            count_rows(np.hstack([equal_outcomes[:, :1], reordered_outcomes]))
