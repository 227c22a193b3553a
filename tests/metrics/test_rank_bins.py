"""The assignment of rows to rank bins."""

import numpy as np
import pytest

from prledger.metrics.rank_bins import assign_rank_bins
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample


@pytest.mark.parametrize(("limit", "decimals"), [(9, 2), (9, 12), (1, 4)])
def test_rows_of_a_large_sample_are_in_the_bins_that_counting_gives(limit, decimals):
    rng = np.random.default_rng(5)
    y = rng.random(300_000) < 0.001
    score = rng.normal(size=300_000).clip(-limit, limit).round(decimals)
    steps = np.unique(score[y])
    above = len(steps) - np.searchsorted(steps, score, side="right")
    assert (
        assign_rank_bins(Ranking(Sample(y), score)) == 3 * above + np.isin(score, steps) + y
    ).all()
