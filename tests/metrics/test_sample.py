"""Sampling weights in the library."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import prledger
from tests.support.samples import make_weighted_sample

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def drop_undefined(stats):
    return {key: value for key, value in stats.items() if value is not None}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "bootstrap", "replicates": 100, "bands": True},
        {"cluster": np.arange(80) // 2},
        {"task": np.arange(80) % 2, "id": np.arange(80) // 2},
        {"time": np.arange(80) % 9, "horizon": 6.5, "subgroups": np.arange(80) % 2},
    ],
)
def test_rescaling_changes_no_estimate_or_interval(options):
    y, score, weight = make_weighted_sample(3)
    scores = {"a": score, "b": make_weighted_sample(3)[1] ** 2 * np.linspace(0.5, 1, 80)}
    original, rescaled = (
        prledger.evaluate(
            y, scores, sample_weight=weight * factor, probability=True, **options
        ).stats
        for factor in (1, 1e-7)
    )
    assert drop_undefined(rescaled) == pytest.approx(drop_undefined(original))


def test_with_weights_by_class_the_standard_error_of_ap_is_the_jackknife():
    y, score, _ = make_weighted_sample(1)
    weight, row_count = np.where(y, 1.0, 6.0), len(y)
    leave_one_out_aps = [
        metrics.average_precision_score(y[mask], score[mask], sample_weight=weight[mask])
        for mask in ~np.eye(row_count, dtype=bool)
    ]
    stats = prledger.evaluate(y, {"m": score}, sample_weight=weight).stats
    assert stats["m_ap_se"] == pytest.approx(np.std(leave_one_out_aps) * (row_count - 1) ** 0.5)
    unweighted_stats = prledger.evaluate(y, {"m": score}).stats
    assert stats["m_auroc_se"] == pytest.approx(unweighted_stats["m_auroc_se"])


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ([1, -1, 1, 1], "negative"),
        ([1, np.nan, 1, 1], "missing"),
        ([0, 1, 0, 1], "one class"),
        ([0, 0, 0, 0], "every row"),
        ([1, 2], "has 2"),
        (pd.Series([1, 2, 3, 4], index=[3, 2, 1, 0]), "different orders"),
    ],
)
def test_invalid_weights_are_rejected(weight, message):
    for function in (prledger.average_precision, prledger.evaluate, prledger.best_cutoff):
        with pytest.raises(prledger.InputError, match=message):
            function(pd.Series([1, 0, 1, 0]), [4, 3, 2, 1], sample_weight=weight)
