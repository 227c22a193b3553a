"""The rules that choose a threshold."""

from fractions import Fraction

import numpy as np
import pytest

import prledger
from tests.support.exact_metrics import tabulate_exact_metrics
from tests.support.projects import make_tied_sample
from tests.support.samples import make_weighted_sample


@pytest.mark.parametrize(
    ("rule", "constrained_metric", "objectives"),
    [
        ("min_precision", "precision", ("sensitivity", "precision")),
        ("min_recall", "sensitivity", ("precision", "sensitivity")),
        ("min_specificity", "specificity", ("sensitivity", "specificity")),
    ],
)
@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_constrained_rules_agree_with_brute_force(
    rule, constrained_metric, objectives, direction, sign
):
    rng = np.random.default_rng(3)
    for _ in range(30):
        y, score = make_tied_sample(rng, 25)
        rows = [
            row
            for row in tabulate_exact_metrics(y, score, sign)[1:]
            if row[constrained_metric] >= Fraction(3, 5)
        ]
        if rows:
            best = max(rows, key=lambda row: [row[name] for name in objectives])
            decision = prledger.choose_threshold(y, score, rule, 0.6, direction=direction)
            assert decision.threshold == best["score"]
        else:
            with pytest.raises(prledger.InputError, match="The best is"):
                prledger.choose_threshold(y, score, rule, 0.6, direction=direction)


def test_three_true_positives_do_not_meet_a_lower_bound():
    y, score = [1, 1, 1] + [0] * 20, -np.arange(23)
    assert prledger.choose_threshold(y, score, "min_precision", 0.7).threshold == -2
    with pytest.raises(prledger.InputError, match=r"The best is 0\.4385"):  # 3/(3 + 1.96²)
        prledger.choose_threshold(y, score, "min_precision_bound", 0.7)


@pytest.mark.parametrize(("ties", "selected"), [("exclude", 1), ("include", 3)])
def test_top_k_follows_the_declared_tie_rule(ties, selected):
    y, score = [1, 0, 1, 0], [9, 5, 5, 1]
    decision = prledger.choose_threshold(y, score, "top_k", 2, ties=ties)
    assert decision.apply(y, score).selected == selected
    assert decision.select([0.1, 0.4, 0.3]).tolist() == [False, True, True]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("rule", "value"),
    [("min_precision", 0.4), ("min_recall", 0.75), ("min_specificity", 0.5), ("youden", None)],
)
def test_integer_weights_choose_the_threshold_of_repeated_make_weighted_sample(seed, rule, value):
    y, score, _ = make_weighted_sample(seed, 40)
    weight = np.random.default_rng(seed).integers(0, 4, len(y))
    repeated_decision = prledger.choose_threshold(
        y.repeat(weight), score.repeat(weight), rule, value
    )
    decision = prledger.choose_threshold(y, score, rule, value, sample_weight=weight / 7)
    assert decision.threshold == repeated_decision.threshold
    point = decision.apply(y, score, sample_weight=weight)
    assert point.precision == pytest.approx(
        repeated_decision.apply(y.repeat(weight), score.repeat(weight)).precision
    )
    assert point.tp == np.sum(y & (score >= decision.threshold))


def test_top_k_counts_rows_whatever_their_weights():
    decision = prledger.choose_threshold(
        [1, 0, 1, 0], [4, 3, 2, 1], "top_k", 2, sample_weight=[9, 1, 1, 1]
    )
    assert decision.threshold == 3
