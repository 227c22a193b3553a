"""The rows that `where` excludes."""

import pytest

from prledger.config.project import Config
from prledger.errors import InputError
from tests.support.layouts import LONG_ROWS, SUBJECT_COUNT, TASKS, load_configured, load_rows
from tests.support.tables import load_content

CONTENT = """id,y,s,part,site
a,1,0.9,test,x
b,0,0.2,test,x
c,1,0.6,,x
d,0,0.3,fit,x
e,0,0.4,fit,x
f,1,0.5,,z
"""


@pytest.mark.parametrize("missing", ["error", "rank_last"])
def test_an_empty_cell_is_a_missing_value(tmp_path, missing):
    with pytest.raises(InputError, match=r'line 4, column "part": an empty cell .*2 such lines'):
        load_content(tmp_path, CONTENT, {"where": {"part": "test"}}, missing=missing)


def test_an_empty_cell_is_dropped_unless_another_condition_excludes_its_row(tmp_path):
    where = {"part": "test", "site": "x"}
    dataset = load_content(tmp_path, CONTENT, {"where": where}, missing="drop")
    assert (dataset.table.row_count, dataset.rows_dropped, dataset.rows_read) == (2, 1, 3)


def test_empty_cells_can_be_selected_and_other_rows_are_counted_by_value(tmp_path):
    dataset = load_content(tmp_path, CONTENT, {"where": {"part": ["test", ""]}})
    assert dataset.table.row_count == 4
    assert 'test.csv, column "part": `where` excludes 2 rows: 2 with "fit".' in dataset.notes


def test_excluded_ids_are_not_quoted(tmp_path):
    (tmp_path / "test.csv").write_text(CONTENT + "f,1,0.1,fit,z\n")
    config = Config.model_validate(
        {
            "datasets": {"test": {"file": "test.csv", "where": {"id": ["a", "b"]}}},
            "columns": {"outcome": "y", "id": "id"},
            "models": {"s": {}},
        }
    )
    dataset = load_configured(tmp_path, config)
    assert dataset.notes == ['test.csv, column "id": `where` excludes 5 rows.']


def test_a_dropped_subject_counts_once_per_task(tmp_path):
    rows = [row | {"part": "" if row["id"] == "s0" else "test"} for row in LONG_ROWS]
    datasets = {"test": {"file": "d.csv", "where": {"part": "test"}}}
    dataset = load_rows(tmp_path, rows, datasets=datasets, missing="drop")
    assert (dataset.rows_dropped, dataset.rows_read) == (len(TASKS), len(TASKS) * SUBJECT_COUNT)
