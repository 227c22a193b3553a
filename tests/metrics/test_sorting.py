"""The sort that returns its permutation."""

import numpy as np
import pytest

from prledger.metrics.sorting import sort_with_indices
from tests.support.samples import SCORE_TRANSFORMS


@pytest.mark.parametrize("transform", SCORE_TRANSFORMS.values(), ids=SCORE_TRANSFORMS)
def test_each_index_stays_with_its_key(transform):
    scores = transform(np.random.default_rng(0).normal(size=3000))
    sorted_scores, rows = sort_with_indices(scores)
    assert sorted_scores.tolist() == scores[rows].tolist() == sorted(scores)
    assert sorted(rows) == list(range(3000))


def test_keys_that_differ_only_in_their_last_bits_are_sorted():
    scores = np.random.default_rng(0).permutation(np.r_[1 + np.arange(50) * 2.0**-52, 0, 5e-324])
    scores = np.r_[scores, -scores]
    sorted_scores, rows = sort_with_indices(scores)
    assert sorted_scores.tolist() == scores[rows].tolist() == sorted(scores)


def test_equal_positive_keys_keep_their_row_order():
    keys = 1 + np.random.default_rng(0).integers(0, 50, 3000) * 2.0**-45
    _, rows = sort_with_indices(keys)
    assert rows.tolist() == np.argsort(keys, kind="stable").tolist()
