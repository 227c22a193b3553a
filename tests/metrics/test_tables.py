"""`metric_table` and `best_cutoff`."""

import math

import numpy as np
import pytest

import prledger
from prledger.metrics.confusion import THRESHOLD_METRICS
from tests.support.exact_metrics import REFERENCE_PARAMETERS, tabulate_exact_metrics
from tests.support.projects import make_tied_sample


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_every_metric_and_optimum_agrees_with_exact_fractions(direction, sign):
    rng = np.random.default_rng(2)
    for _ in range(20):
        y, score = make_tied_sample(rng, 25)
        rows = tabulate_exact_metrics(y, score, sign)
        table = prledger.metric_table(y, score, direction=direction, **REFERENCE_PARAMETERS)
        assert set(table) == {*rows[0], "normalized_rank"}
        for name in rows[0]:
            expected = [float(row[name]) for row in rows]
            assert table[name].tolist() == pytest.approx(expected, abs=1e-12, nan_ok=True), name
            defined_rows = [row for row in rows if not math.isnan(row[name])]
            if defined_rows and name in THRESHOLD_METRICS and THRESHOLD_METRICS[name].best:
                optimise = max if THRESHOLD_METRICS[name].best == "max" else min
                best = optimise(defined_rows, key=lambda row: row[name])
                actual = prledger.best_cutoff(
                    y, score, name, direction=direction, **REFERENCE_PARAMETERS
                ).iloc[0]
                assert actual["rank"] == best["rank"], name
                assert actual.at_end == (best["rank"] in (0, len(y))), name


def test_requested_thresholds_keep_their_order_and_select_equal_scores():
    table = prledger.metric_table([0, 1, 0, 1], [0, 0, 0.2, 0.6], ["tp", "precision"], at=[0, 0.7])
    assert table.tp.tolist() == [2, 0]
    assert table.precision.tolist() == pytest.approx([0.5, math.nan], nan_ok=True)


def test_best_cutoff_gives_a_row_per_model_and_data_set():
    y = {"one": [1, 0, 0], "two": [0, 1]}
    scores = {"one": {"a": [3, 2, 1], "b": [5, 4, 6]}, "two": {"a": [1, 2], "b": [7, 8]}}
    cutoffs = prledger.best_cutoff(y, scores, "youden")
    assert cutoffs[["dataset", "model", "score", "value"]].to_numpy().tolist() == [
        ["one", "a", 3, 1],
        ["one", "b", 5, 0.5],
        ["two", "a", 2, 1],
        ["two", "b", 8, 1],
    ]


@pytest.mark.parametrize("name", ["score", "rank", "predicted_positive_rate"])
def test_a_descriptive_metric_cannot_be_optimised(name):
    with pytest.raises(prledger.InputError, match="only describes"):
        prledger.best_cutoff([1, 0], [2, 1], name)
