"""Writing and reading frozen predictions."""

import numpy as np
import pytest

from prledger.errors import InputError
from prledger.freeze.freezing import freeze_predictions
from prledger.freeze.storage import read_predictions, write_predictions
from tests.support.layouts import (
    MODELS,
    REPEATS,
    SUBJECT_COUNT,
    TASKS,
    build_benchmark_config,
    edit_row,
    load_rows,
)


@pytest.fixture
def stored_predictions(tmp_path):
    dataset = load_rows(tmp_path, edit_row(1, p="")[1:], missing="rank_last")
    config = build_benchmark_config(missing="rank_last")
    table, metadata = freeze_predictions(config, dataset, None, {})
    write_predictions(tmp_path / "p.csv", table, config)
    return tmp_path / "p.csv", config, metadata


def test_a_skipped_row_stays_unscored_through_freezing(stored_predictions):
    table = read_predictions(*stored_predictions)
    assert [int(np.isnan(table.scores[model]).sum()) for model in MODELS] == [2, 0]
    assert table.row_count == 6 * SUBJECT_COUNT
    assert (table.task_names, table.repeat_names) == (TASKS, REPEATS)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2,0.5,0.5,0,0,0", "labels 0 and 1"),
        ("1,inf,0.5,0,0,0", "not finite"),
        ("1,0.5,0.5,2,0,0", "column task:: a code is out of range"),
        ("1,0.5,0.5,0,0,-1", "column unit:: a code is out of range"),
        ("1,0.5,,0,0,0", "is damaged"),
    ],
)
def test_an_altered_file_is_rejected(stored_predictions, line, message):
    path = stored_predictions[0]
    path.write_text(f"{path.read_text()}{line}\n")
    with pytest.raises(InputError, match=message):
        read_predictions(*stored_predictions)
