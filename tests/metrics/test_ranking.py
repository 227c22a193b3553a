"""The counts of true and false positives."""

import numpy as np
import pytest
from sklearn import metrics

import prledger
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample
from tests.support.samples import SCORE_TRANSFORMS


@pytest.mark.parametrize("transform", SCORE_TRANSFORMS.values(), ids=SCORE_TRANSFORMS)
@pytest.mark.parametrize("positive_count", [1, 2, 300])
def test_each_recall_step_counts_the_negatives_at_or_above_it(transform, positive_count):
    rng = np.random.default_rng(positive_count)
    y = rng.permutation(3000) < positive_count
    scores = transform(rng.normal(size=3000) + y)
    expected = (scores[~y] >= np.unique(scores[y])[::-1, None]).sum(axis=1)
    assert Ranking(Sample(y), scores).steps.fp.tolist() == expected.tolist()


@pytest.mark.parametrize("last_score", [0.5, -0.0, np.nextafter(0.5, 1), 1.0001, 1e308])
@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_four_decimal_risks_keep_their_ties_whatever_the_last_score(last_score, direction, sign):
    rng = np.random.default_rng(2)
    y, score = rng.random(140_000) < 0.6, np.r_[rng.random(139_999).round(4), last_score]
    curve = prledger.pr_curve(y, score, direction=direction)
    precision, _, thresholds = metrics.precision_recall_curve(y, sign * score)
    assert np.array_equal(sign * curve.thresholds, thresholds[::-1])
    assert np.array_equal(curve.precision, precision[-2::-1])
