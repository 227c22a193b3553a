"""The thread count changes no result."""

import numpy as np
import pytest
from sklearn import metrics

import prledger
from prledger.metrics import parallel
from tests.support.samples import SCORE_TRANSFORMS


@pytest.mark.parametrize("transform_name", ["signed", "last bits"])
@pytest.mark.parametrize("weighted", [False, True])
def test_long_arrays_agree_with_scikit_learn_on_any_number_of_threads(
    monkeypatch, transform_name, weighted
):
    rng = np.random.default_rng(0)
    y = rng.random(70_001) < 0.05
    scores = SCORE_TRANSFORMS[transform_name](rng.normal(size=len(y)) - y)
    weight = rng.random(len(y)) if weighted else None
    options = {"direction": "lower", "sample_weight": weight}
    precision, recall, _ = metrics.precision_recall_curve(y, -scores, sample_weight=weight)
    monkeypatch.setattr(parallel, "MIN_ROWS_PER_THREAD", 1000)
    distinct_results = set()
    for thread_count in (1, 2, 7):
        monkeypatch.setattr(parallel, "get_available_cpu_count", lambda count=thread_count: count)
        curve = prledger.pr_curve(y, scores, **options)
        assert np.allclose([curve.precision, curve.recall], [precision[-2::-1], recall[-2::-1]])
        ap = prledger.average_precision(y, scores, **options)
        assert ap == curve.average_precision
        distinct_results.add(
            (ap, prledger.metric_table(y, scores, ["mcc"], **options).to_numpy().tobytes())
        )
    assert len(distinct_results) == 1
    assert ap == pytest.approx(-np.sum(np.diff(recall) * precision[:-1]), rel=1e-12)


def test_an_error_in_a_worker_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(parallel, "MIN_ROWS_PER_THREAD", 10)
    monkeypatch.setattr(parallel, "get_available_cpu_count", lambda: 2)
    with pytest.raises(ZeroDivisionError):
        parallel.run_on_partitions(lambda rows: 1 / (100 - rows.stop), 100)
