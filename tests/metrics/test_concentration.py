"""Weights that a few rows dominate are rejected, and ordinary weights are accepted."""

import numpy as np
import pytest

import prledger

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

OUTCOME, SCORE = np.arange(400) % 2, np.linspace(0, 1, 400)


@pytest.mark.parametrize("function", [prledger.evaluate, prledger.average_precision])
@pytest.mark.parametrize(
    ("rows", "message"),
    [([1], "1 row carries 98% .* positive"), ([0, 2, 4], "2 rows carry 66% .* negative")],
)
def test_sampling_weights_that_a_few_rows_dominate_are_rejected(function, rows, message):
    weight = np.ones(400)
    weight[rows] = 9999
    with pytest.raises(prledger.InputError, match=message):
        function(OUTCOME, SCORE, sample_weight=weight)


def test_each_task_is_checked_by_itself():
    task, weight = np.repeat(["a", "b"], 200), np.repeat([1000.0, 1.0], 200)
    weight[-1] = 1000
    with pytest.raises(prledger.InputError, match=r"task.*b.*1 row carries"):
        prledger.evaluate(OUTCOME, SCORE, sample_weight=weight, task=task)


def test_a_horizon_that_a_few_rows_reach_is_rejected():
    time = np.arange(400.0)
    event = (time < 100) & (OUTCOME == 1)
    with pytest.raises(prledger.InputError, match=r"(?s)only 3 are followed.*earlier `horizon`"):
        prledger.evaluate(event, SCORE, time=time, horizon=396.5)


@pytest.mark.parametrize("seed", range(10))
def test_survey_weights_and_heavy_censoring_are_accepted(seed):
    rng = np.random.default_rng(seed)
    prledger.average_precision(OUTCOME, SCORE, sample_weight=rng.lognormal(0, 1, 400))
    event_time, censoring_time = rng.exponential(3, 400), rng.exponential(0.5, 400)
    time = np.minimum(event_time, censoring_time)
    stats = prledger.evaluate(event_time < censoring_time, SCORE, time=time, horizon=1).stats
    assert stats["n_censored"] > 280


def test_a_small_class_is_accepted_whatever_its_weights():
    assert prledger.average_precision([1, 1, 0], [3, 2, 1], sample_weight=[99, 1, 1]) == 1
