"""A frozen decision is applied to new scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import prledger

RNG = np.random.default_rng(0)
Y = pd.Series(RNG.random(200) < 0.3)
SCORE = ((RNG.random(200) + Y * 0.4) / 1.5).round(2)


def test_a_saved_decision_applies_to_unlabelled_scores(tmp_path):
    decision = prledger.choose_threshold(
        ["x", "o"], [0.1 + 0.2, 1], "mcc", positive="x", direction="lower"
    )
    decision.save(tmp_path / "d.json")
    loaded = prledger.Decision.load(tmp_path / "d.json")
    assert loaded == decision
    assert loaded.select([0.1 + 0.2, 0.3000000000000001]).tolist() == [True, False]
    assert loaded.apply(["o", "x"], [0, 0]).precision == 0.5


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_a_threshold_cast_from_float32_selects_the_rows_that_it_was_cast_from(direction):
    float32_scores = SCORE.to_numpy(np.float32)
    decision = prledger.choose_threshold(Y, SCORE, "fixed", 0.5, direction=direction)
    for cutoff in np.unique(float32_scores):
        cast_decision = replace(decision, threshold=float(cutoff))
        expected = float32_scores >= cutoff if direction == "higher" else float32_scores <= cutoff
        assert (cast_decision.select(float32_scores) == expected).all()
        assert (cast_decision.select(float32_scores.astype(float)) == expected).all()
