"""Rows that end exactly on the horizon."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import prledger
from prledger.data.design import apply_horizon
from prledger.data.table import PredictionTable, SamplingDesign

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("late_count", [0, 1, 2, 30])
def test_late_rows_do_not_censor_a_study_that_closes_on_the_horizon(late_count):
    time = np.r_[np.arange(1, 41), np.full(100, 90), np.full(late_count, 95)]
    score = np.random.default_rng(late_count).random(len(time))
    stats = prledger.evaluate(time != 90, {"m": score}, time=time, horizon=90).stats
    assert stats["n_censored"] == 0
    assert stats["m_auroc"] == pytest.approx(roc_auc_score(time < 90, score))


def test_a_site_that_closes_on_the_horizon_keeps_its_negative_rows():
    time = np.r_[np.full(10, 5), np.full(30, 90), 95, np.full(10, 5), np.full(80, 200)]
    site, score = np.repeat(["a", "b"], [41, 90]), np.linspace(0, 1, 131)
    stats = prledger.evaluate(time == 5, score, time=time, horizon=90, subgroups={"s": site}).stats
    assert (stats["s=a.n_censored"], stats["s=a.n_negative"]) == (0, 31)


def test_earlier_releases_censor_a_pileup_if_any_row_continues():
    table = PredictionTable.from_columns(np.arange(5) == 0, {})
    table = replace(table, design=SamplingDesign(time=np.array([1.0, 5, 5, 5, 6])))
    capped_time = apply_horizon(table, 5, "test", detects_pileup=False).design.time
    assert (capped_time == 5).tolist() == [False, False, False, False, True]


def test_a_minority_that_ends_on_the_horizon_is_negative_if_continuing_depends_on_the_score():
    rng = np.random.default_rng(0)
    has_event = np.arange(600) < 150
    score = rng.normal(size=600) + has_event
    time = np.where(has_event, 10, np.where(score > -0.5, 35, 28))
    assert 0 < np.sum(time == 28) < np.sum(time == 35) / 2
    stats = prledger.evaluate(has_event, {"m": score}, time=time, horizon=28).stats
    assert stats["m_auroc"] == pytest.approx(roc_auc_score(has_event, score))
