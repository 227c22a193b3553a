"""`pos_label`, and the warning on scores that rank the positive label below chance."""

import warnings
from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, make_scorer

import prledger

RNG = np.random.default_rng(0)
SCORE = RNG.normal(size=80)
Y = np.where(SCORE + RNG.normal(size=80) > 0.5, "abnormal", "normal")
FUNCTIONS = [
    prledger.average_precision,
    prledger.pr_curve,
    prledger.metric_table,
    prledger.best_cutoff,
    partial(prledger.choose_threshold, rule="fixed", value=0),
    partial(prledger.bootstrap, replicates=5),
    prledger.choose_threshold([1, 0], [1, 0], "fixed", 0).apply,
]


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_a_scorer_gets_the_scores_of_pos_label(method):
    features = SCORE[:, None]
    classifier = LogisticRegression().fit(features, Y)
    build_scorer = partial(make_scorer, prledger.average_precision, response_method=method)
    expected = average_precision_score(Y == "abnormal", SCORE)
    assert build_scorer(pos_label="abnormal")(classifier, features, Y) == pytest.approx(expected)
    with pytest.warns(UserWarning, match="below chance.*pos_label"):
        build_scorer(positive="abnormal")(classifier, features, Y)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_function_takes_pos_label_and_warns_only_below_chance(function):
    with warnings.catch_warnings(action="error"):
        function(Y, SCORE, pos_label="abnormal")
    with pytest.warns(UserWarning, match="below chance") as records:
        function(Y, SCORE, pos_label="normal")
    assert records[0].filename == __file__
    with pytest.raises(prledger.InputError, match="pass only one"):
        function(Y, SCORE, positive="normal", pos_label="abnormal")


def test_evaluate_takes_pos_label():
    expected = average_precision_score(Y == "abnormal", SCORE)
    result = prledger.evaluate(Y, SCORE, pos_label="abnormal")
    assert result.stats["score_ap"] == pytest.approx(expected)
