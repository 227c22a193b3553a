"""Arrays give the same table, and meet the same checks, as files."""

import pandas as pd
import pytest

from prledger.data.from_arrays import build_table_from_arrays
from prledger.errors import InputError
from tests.support.layouts import LONG_COLUMNS, LONG_ROWS, load_rows


def test_arrays_and_a_file_of_the_same_rows_give_the_same_table(tmp_path):
    frame = pd.DataFrame(LONG_ROWS).query("m == 'a'")
    number = frame["id"].str[1:].astype(int)
    frame = frame.assign(g=(11 - number) // 2 * 2, f=(number + 1) % 2, days=number + 1)
    columns = LONG_COLUMNS | {"subgroups": ["g"], "fold": "f", "time": "days"}
    expected = load_rows(
        tmp_path, frame.to_dict("records"), columns=columns, horizon=8, models={"a": {}}
    ).table
    table = build_table_from_arrays(
        frame["y"],
        {"a": frame["p"]},
        task=frame["t"],
        repeat=frame["r"],
        ids=frame["id"],
        subgroups=frame[["g"]],
        fold=frame["f"],
        time=frame["days"],
        horizon=8,
    )
    assert table.subgroups["g"].names == ["0", "2", "4", "6", "8", "10"]
    assert table.outcome.tolist() == expected.outcome.tolist()
    assert table.scores["a"].tolist() == expected.scores["a"].tolist()
    assert table.design.time.tolist() == expected.design.time.tolist()
    assert table.subject_index.tolist() == expected.subject_index.tolist()
    assert list(table.keys) == list(expected.keys)
    for name, key in expected.keys.items():
        assert table.keys[name].names == key.names
        assert table.keys[name].codes.tolist() == key.codes.tolist()


@pytest.mark.parametrize("parameter", ["task", "repeat", "fold", "subgroups"])
def test_a_key_with_too_many_levels_is_rejected(parameter):
    with pytest.raises(InputError, match="has 202 levels, and the limit is 200"):
        build_table_from_arrays([0, 1] * 101, range(202), **{parameter: range(202)})


def test_a_class_that_has_no_weight_at_the_horizon_is_rejected():
    with pytest.raises(InputError, match=r"every positive row has the weight 0.\n.*sample_weight"):
        build_table_from_arrays(
            [1, 1, 0], [3, 2, 1], sample_weight=[0, 1, 1], time=[1, 9, 9], horizon=5
        )
