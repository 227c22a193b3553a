"""The mean and SD over folds or repeats."""

import statistics

import numpy as np
import pytest

from prledger.analysis.aggregate import Aggregate


def test_an_aggregate_is_the_mean_and_sample_sd_or_says_why_not():
    values = np.random.default_rng(0).random(7).tolist()
    complete, single, undefined = (
        Aggregate.from_values(v, "task", "is empty") for v in (values, [0.5], [0.5, np.nan])
    )
    assert [complete.mean, complete.sd] == pytest.approx(
        [sum(values) / 7, statistics.stdev(values)]
    )
    assert (single.mean, single.reason, undefined.reason) == (
        0.5,
        "there is only one task",
        "a task is empty",
    )
    assert np.isnan([single.sd, undefined.mean, undefined.sd]).all()
