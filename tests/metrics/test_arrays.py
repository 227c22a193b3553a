"""A caller's arrays are converted without changing their meaning, or rejected."""

import io
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import prledger
from prledger.metrics.arrays import convert_to_float64

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RNG = np.random.default_rng(0)
Y = pd.Series(RNG.random(200) < 0.3)
SCORE = ((RNG.random(200) + Y * 0.4) / 1.5).round(2)


def test_narrow_floats_convert_to_their_shortest_decimal():
    rng = np.random.default_rng(1)
    for values in (
        np.arange(2**16, dtype=np.uint16).view(np.float16),
        rng.integers(0, 2**32, 50_000, dtype=np.uint32).view(np.float32),
        rng.random(50_000, dtype=np.float32),
        (np.arange(50_000) / 1024).astype(">f4"),
        np.r_[10.0 ** np.arange(-44, 39), 2.0 ** np.arange(-149, 128)].astype(np.float32),
    ):
        np.testing.assert_array_equal(
            convert_to_float64(values), [float(str(value)) for value in values]
        )


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_narrow_column_gives_the_results_of_its_csv(dtype):
    narrow_scores = SCORE.astype(dtype)
    csv_scores = pd.read_csv(io.StringIO(narrow_scores.to_csv(index=False))).iloc[:, 0]
    assert prledger.pr_curve(Y, narrow_scores).thresholds.tolist() == sorted(
        set(csv_scores), reverse=True
    )
    for cutoff in (0.1, 0.3, 0.7):
        decision = prledger.choose_threshold(Y, narrow_scores, "fixed", dtype(cutoff))
        assert decision == prledger.choose_threshold(Y, csv_scores, "fixed", cutoff)
        assert decision.select(narrow_scores).tolist() == (csv_scores >= cutoff).tolist()
        rank = prledger.metric_table(Y, narrow_scores, at=dtype(cutoff))["rank"][0]
        assert rank == decision.apply(Y, narrow_scores).selected == (csv_scores >= cutoff).sum()
    expected = prledger.evaluate(Y, csv_scores, probability=True).stats
    assert prledger.evaluate(Y, narrow_scores, probability=True).stats == expected


@pytest.mark.parametrize(
    "dropped_rows",
    [(3, 150), (0, 199), (199, 7), ([3, 9], [198, 199]), (range(60), range(140, 200))],
)
def test_series_that_dropped_different_rows_are_rejected(dropped_rows):
    y, aligned, misaligned = (
        Y.drop(dropped_rows[0]),
        SCORE.drop(dropped_rows[0]),
        SCORE.drop(dropped_rows[1]),
    )
    for call in (
        lambda: prledger.average_precision(y, misaligned),
        lambda: prledger.evaluate(y.to_numpy(), {"a": aligned, "b": misaligned}),
        lambda: prledger.best_cutoff(y.to_numpy(), {"a": aligned, "b": misaligned}),
        lambda: prledger.bootstrap(y.to_numpy(), aligned, cluster=misaligned),
    ):
        with pytest.raises(prledger.InputError, match="different indexes"):
            call()


def test_a_test_split_pairs_with_a_new_series_of_predictions():
    for y in (Y.sample(50, random_state=0), Y[150:], Y[::2], Y.rename(str)):
        score = SCORE.to_numpy()[: len(y)]
        expected = prledger.average_precision(y.to_numpy(), score)
        assert prledger.average_precision(y, pd.Series(score)) == expected


def test_evaluate_warns_only_of_the_notices_of_the_pipeline():
    with pytest.warns(UserWarning, match="below chance"):
        prledger.evaluate(Y, -SCORE)
    with warnings.catch_warnings(action="error"):
        prledger.evaluate(Y, SCORE)


@pytest.mark.parametrize("error", [RuntimeError("requires grad"), TypeError("BFloat16")])
def test_an_unreadable_tensor_is_rejected_with_the_remedy(error):
    class Tensor:
        def __array__(self, dtype=None, copy=None):
            raise error

    with pytest.raises(prledger.InputError, match="detach"):
        prledger.average_precision(Y, Tensor())


def test_arrow_tables_are_read_and_their_nulls_rejected():
    table = pa.table({"a": SCORE, "b": SCORE**2})
    expected = prledger.evaluate(Y, table.to_pandas()).stats
    assert prledger.evaluate(pa.array(Y), table).stats == expected
    labels = pa.chunked_array([pa.array(["a", None, "b"]).dictionary_encode()])
    with pytest.raises(prledger.InputError, match="missing"):
        prledger.average_precision(labels, [1, 2, 3], positive="a")


@pytest.mark.parametrize("clustered", [False, True])
def test_the_order_of_rows_changes_no_statistic(clustered):
    frame = pd.DataFrame({"y": Y, "a": SCORE, "b": SCORE.round(1), "ward": np.arange(200) % 40})
    original, shuffled = (
        prledger.evaluate(
            rows.y, rows[["a", "b"]], rows.ward if clustered else None, probability=True
        ).stats
        for rows in (frame, frame.sample(frac=1, random_state=1))
    )
    assert original == pytest.approx(shuffled, rel=1e-9)


@pytest.mark.parametrize(
    ("y", "score", "message"),
    [
        ([1, 2], [1, 2], "must be named"),
        ([0, 1, 2], [1, 2, 3], "third label"),
        ([0, 1, None], [1, 2, 3], r"y\[2\] is missing"),
        ([0, 1, np.nan], [1, 2, 3], r"y\[2\] is missing"),
        ([0, 1], [1, np.nan], r"score\[1\] is missing"),
        ([0, 1], [np.inf, 1], r"score\[0\] is not finite"),
        ([0, 1], [1, 2, 3], "2 rows but score has 3"),
        ([0, 1], [[0.1, 0.9], [0.2, 0.8]], "one value per row"),
        ([0, 1], [2**60, 2**60 + 1], "would tie"),
        (pd.Series([0, 1]), pd.Series([0.1, 0.9], index=[1, 0]), "different orders"),
    ],
)
def test_invalid_arrays_are_rejected(y, score, message):
    with pytest.raises(prledger.InputError, match=message):
        prledger.average_precision(y, score)
