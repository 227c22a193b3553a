"""The test for rows that two data sets share."""

import numpy as np
import pytest

from prledger.freeze.overlap import find_overlap

SCORE_TRANSFORMS = {
    "exact": lambda scores: scores,
    "two decimals": lambda scores: scores.round(2),
    "three decimals": lambda scores: scores.round(3),
    "saturated": lambda scores: np.clip(3 * scores - 1, 0, 1),
    "tree": lambda scores: np.sqrt((scores * 300).round() / 301),
    "ranks": lambda scores: scores.argsort().argsort() / len(scores),
}


def draw_rows(rng, row_count, transform="exact", mean_logit=0):
    risks = 1 / (1 + np.exp(-rng.normal(mean_logit, 1.5, row_count)))
    return rng.random(row_count) < risks, [SCORE_TRANSFORMS[transform](risks)]


@pytest.mark.parametrize("transform", SCORE_TRANSFORMS)
def test_independent_sets_do_not_overlap(transform):
    rng = np.random.default_rng(1)
    for _ in range(25):
        sizes = rng.choice([20, 200, 200, 3000], 2)
        assert not find_overlap(
            [draw_rows(rng, size, transform, rng.choice([0, 0, -2])) for size in sizes]
        )


@pytest.mark.parametrize(("shared_count", "decimals"), [(199, 17), (100, 17), (30, 17), (200, 3)])
def test_shared_rows_are_found_and_counted(shared_count, decimals):
    rng = np.random.default_rng(2)
    (outcome, [scores]), (other_outcome, [other_scores]) = draw_rows(rng, 200), draw_rows(rng, 200)
    other_outcome[:shared_count] = outcome[:shared_count]
    other_scores[:shared_count] = scores[:shared_count].round(decimals)
    datasets = [(outcome, [scores]), draw_rows(rng, 50), (other_outcome, [other_scores])]
    assert find_overlap(datasets) == (0, 2, shared_count)
