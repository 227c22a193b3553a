"""Weights and follow-up times, from a source file to the frozen one."""

import numpy as np
import pandas as pd
import pytest

from prledger.config.loading import load_config
from prledger.errors import InputError
from prledger.freeze.anonymisation import anonymise_table
from prledger.freeze.freezing import freeze_predictions
from prledger.freeze.identifiers import reject_identifying_predictors
from prledger.freeze.ordering import order_training_rows
from prledger.freeze.storage import read_predictions, write_predictions
from tests.support.layouts import load_configured
from tests.support.projects import MINIMAL_CONFIG, write_project

CSV = "y,s,w,t,k\n1,.9,1,2,a\n1,.8,2.5,5,a\n1,.7,0,6,a\n0,.6,3,1,a\n0,.5,1,5,a\n0,.4,4,7,a\n"
DESIGN = {"columns": {"outcome": "y", "weight": "w", "time": "t"}, "horizon": 5}
NEUTRAL_FILTER = {"datasets": {"test": {"file": "test.csv", "where": {"k": "a"}}}}


@pytest.fixture(params=[{}, NEUTRAL_FILTER], ids=["unfiltered", "filtered"])
def load_project(request, tmp_path):
    def load_project(content=CSV, **settings):
        write_project(
            tmp_path, MINIMAL_CONFIG | request.param | DESIGN | settings, {"test.csv": content}
        )
        config = load_config(tmp_path / "config.yaml")
        return config, load_configured(tmp_path, config)

    return load_project


def test_an_event_counts_up_to_the_horizon_and_only_longer_times_reach_it(load_project):
    table = load_project()[1].table
    time = table.design.time
    assert table.outcome.tolist() == [True, True, False, False, False, False]
    assert table.design.weight.tolist() == [1, 2.5, 0, 3, 1, 4]
    assert time == pytest.approx([2, 5, 5, 1, 5, 5])
    assert (~table.outcome & (time < 5)).tolist() == [False, False, False, True, True, False]
    assert time[1] == time[4]


def test_a_study_that_closes_on_the_horizon_censors_nobody_there(load_project):
    _, dataset = load_project("y,s,w,t,k\n1,.9,1,2,a\n0,.8,1,5,a\n0,.1,1,5,a\n")
    assert dataset.table.design.time.tolist() == [2, 5, 5]


@pytest.mark.parametrize("missing", ["error", "drop", "rank_last"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("0,.3,-2,4,a", 'line 8, column "w": "-2" is a negative weight'),
        ("0,.3,2,-4,a", 'line 8, column "t": "-4" is a negative time'),
        ("0,.3,,4,a", 'line 8, column "w": an empty cell is a missing'),
        ("0,.3,2,NA,a", 'line 8, column "t": "NA" is a missing'),
    ],
)
def test_a_negative_or_missing_weight_or_time_is_an_error(load_project, line, message, missing):
    with pytest.raises(InputError, match=message):
        load_project(CSV + line, missing=missing)


def test_a_row_that_is_dropped_anyway_needs_no_weight_and_counts_as_read(load_project):
    _, dataset = load_project(CSV + "0,,,4,a", missing="drop")
    assert (dataset.rows_read, dataset.rows_dropped, len(dataset.table.design.weight)) == (7, 1, 6)


def test_a_missing_weight_is_located_in_a_row_that_is_not_dropped(load_project):
    with pytest.raises(InputError, match=r"line 9, .* is a missing weight\."):
        load_project(CSV + "0,,,4,a\n0,.3,,4,a", missing="drop")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": 8}, "beyond follow-up.*longest time is 7"),
        ({"horizon": 1.5}, "no event comes by the horizon"),
        ({"horizon": None}, "go together"),
        ({"columns": {"outcome": "y"}}, "go together"),
        ({"columns": {"outcome": "y", "time": "t", "id": "T"}}, "is the id"),
        ({"columns": DESIGN["columns"] | {"cluster": "w"}}, "is the cluster"),
    ],
)
def test_a_design_that_cannot_work_is_rejected(load_project, settings, message):
    with pytest.raises(InputError, match=message):
        load_project(**settings)


def test_a_copy_of_the_id_cannot_be_the_weight(load_project):
    lines = (f"{number % 2},.{number},{number},a,{number}\n" for number in range(101, 131))
    columns = {"outcome": "y", "weight": "w", "id": "id"}
    config, dataset = load_project("y,s,w,k,id\n" + "".join(lines), columns=columns, horizon=None)
    with pytest.raises(InputError, match="cannot be the weight"):
        reject_identifying_predictors(config, dataset)


def test_the_error_for_a_missing_outcome_points_to_censoring(load_project):
    with pytest.raises(InputError, match=r"`columns\.time` and `horizon`"):
        load_project(CSV + ",.3,1,1,a", columns={"outcome": "y"}, horizon=None)


def test_frozen_rows_keep_their_weights_and_times_but_not_their_order(load_project, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "frozen.csv"
    frame = pd.DataFrame({"y": rng.integers(0, 2, 60), "s": 0.5, "k": "a"})
    frame = frame.assign(w=rng.integers(1, 9, 60) / 4, t=rng.integers(1, 8, 60))
    file_contents, training_designs = set(), set()
    for seed in range(3):
        config, dataset = load_project(frame.sample(frac=1, random_state=seed))
        table, metadata = freeze_predictions(config, dataset, None, {})
        write_predictions(path, anonymise_table(config, dataset, table).table, config)
        file_contents.add(path.read_text())
        design = order_training_rows(dataset).table.design
        training_designs.add((design.weight.tobytes(), design.time.tobytes()))
    assert len(file_contents) == len(training_designs) == 1
    table = read_predictions(path, config, metadata)
    actual = zip(table.outcome, table.design.weight, table.design.time == 5, strict=True)
    expected = zip((frame.y == 1) & (frame.t <= 5), frame.w, frame.t > 5, strict=True)
    assert sorted(actual) == sorted(expected)
