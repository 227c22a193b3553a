"""Events, competing events and censoring, from files and from arrays."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import prledger
from prledger.config.loading import load_config
from prledger.data.loader import load_dataset
from prledger.errors import InputError
from prledger.migrations.upgrades import PROVENANCE_2_CONVENTIONS
from tests.support.layouts import load_configured
from tests.support.projects import MINIMAL_CONFIG, write_project

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CSV = "y,s,t\nrelapse,.9,1\ndeath,.8,2\nalive,.7,3\ndeath,.6,5\ndeath,.5,8\nalive,.4,9\n"
SETTINGS = {"columns": {"outcome": "y", "time": "t"}, "horizon": 5, "positive": "relapse"}


@pytest.fixture
def load_table(tmp_path):
    def load_table(content=CSV, **settings):
        write_project(tmp_path, MINIMAL_CONFIG | SETTINGS | settings, {"test.csv": content})
        return load_configured(tmp_path, load_config(tmp_path / "config.yaml")).table

    return load_table


def compute_cumulative_incidence(status, time, horizon):
    survival, incidence = 1.0, 0.0
    for event_time in np.unique(time[time <= horizon]):
        at_risk_count, ending_statuses = np.sum(time >= event_time), status[time == event_time]
        incidence += survival * np.sum(ending_statuses == 1) / at_risk_count
        survival *= 1 - np.sum(ending_statuses > 0) / at_risk_count
    return incidence


def test_a_competing_event_counts_up_to_the_horizon(load_table):
    table = load_table(competing_events="Death")
    assert np.flatnonzero(table.outcome).tolist() == [0]
    assert np.flatnonzero(table.design.competing).tolist() == [1, 3]


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (CSV, {}, 'line 3.*"death" is not declared'),
        (CSV, {"one_vs_rest": True}, '"death" is not declared'),
        (CSV, {"one_vs_rest": True, "negative": ["alive"]}, '"death" is not declared'),
        (CSV + "lost,.3,1\n", {"competing_events": ["death"]}, "is not declared"),
        (CSV.replace("alive", "death"), {"competing_events": ["dead"]}, "would be censored"),
        (
            CSV.replace("alive", "death"),
            {"tasks": ["relapse", "death"], "positive": "{task}"},
            "is not declared",
        ),
        (CSV, {"competing_events": ["relapse"]}, "is in both `positive`"),
        (CSV, {"competing_events": ["death"], "negative": ["death"]}, "is in both `negative`"),
    ],
)
def test_a_status_is_never_censored_unasked(load_table, content, settings, message):
    with pytest.raises(InputError, match=message) as error:
        load_table(content, **settings)
    assert "competing_events" in str(error.value)


def test_negative_lists_the_statuses_that_mean_censored(load_table):
    table = load_table(negative=["alive", "death"])
    assert np.flatnonzero(~table.has_event & (table.design.time < 5)).tolist() == [1, 2, 3]


def test_a_cause_competes_in_every_task_but_its_own(load_table):
    causes = ["relapse", "death"]
    table = load_table(tasks=causes, positive="{task}", competing_events=causes)
    assert np.flatnonzero(table.outcome).tolist() == [0, 7, 9]
    assert np.flatnonzero(table.design.competing).tolist() == [1, 3, 6]


def test_the_source_of_an_earlier_release_is_read_as_that_release_did(tmp_path):
    write_project(tmp_path, MINIMAL_CONFIG | SETTINGS | {"one_vs_rest": True}, {"test.csv": CSV})
    config = load_config(tmp_path / "config.yaml")
    dataset = load_dataset(
        config, "test", config.datasets["test"], tmp_path, conventions=PROVENANCE_2_CONVENTIONS
    )
    assert np.flatnonzero(dataset.table.has_event).tolist() == [0]


@pytest.mark.parametrize("seed", range(3))
def test_the_prevalence_is_the_aalen_johansen_risk_in_each_subgroup(seed):
    rng = np.random.default_rng(seed)
    status, time, site = rng.integers(0, 3, 300), rng.integers(1, 20, 300), np.arange(300) % 2
    options = {"time": time, "horizon": 10, "competing_events": [2], "subgroups": {"site": site}}
    stats = prledger.evaluate(status, rng.random(300), **options).stats
    for prefix, rows in (("", site >= 0), ("site=0.", site == 0), ("site=1.", site == 1)):
        expected = compute_cumulative_incidence(status[rows], time[rows], 10)
        assert stats[f"{prefix}prevalence"] == pytest.approx(expected)
        assert stats[f"{prefix}n_competing"] == np.sum(rows & (status == 2) & (time <= 10))


def test_the_horizon_may_exceed_follow_up_if_every_row_has_an_event():
    status, score = np.arange(40) % 2 + 1, np.linspace(0, 1, 40)
    options = {"time": np.arange(40), "horizon": 90, "competing_events": 2}
    stats = prledger.evaluate(status, {"m": score}, **options).stats
    assert stats["m_auroc"] == pytest.approx(roc_auc_score(status == 1, score))


def test_evaluate_validates_statuses():
    status, score = pd.Series([0, 1, 2, 0]), pd.Series([0.1, 0.2, 0.3, 0.4])
    options = {"time": [9, 1, 2, 9], "horizon": 5}
    with pytest.raises(InputError, match="competing_events"):
        prledger.evaluate(status, score, positive=1, **options)
    with pytest.raises(InputError, match="needs time="):
        prledger.evaluate(status, score, competing_events=[2])
    with pytest.raises(InputError, match="index"):
        prledger.evaluate(status, score[::-1], competing_events=[2], **options)
