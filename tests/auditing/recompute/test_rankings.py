"""The reference implementations of the areas and the curve."""

import numpy as np
import pytest
from sklearn import metrics

from prledger.auditing.recompute.rankings import CountedRanking, SklearnRanking
from tests.support.projects import make_tied_sample


@pytest.mark.parametrize("decimals", [1, 2, 15])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_merging_rows_changes_no_area(decimals, is_weighted):
    rng = np.random.default_rng(decimals)
    for prevalence in (0.02, 0.2, 0.9):
        y = np.r_[True, False, rng.random(200) < prevalence]
        scores = rng.normal(y * rng.normal(0, 2)).round(decimals)
        weight = np.r_[1, 1, rng.choice([0, 0.3, 1.7], 200)] if is_weighted else None
        ranking = SklearnRanking(y, scores, 1, weight)
        actual = ranking.compute_ap(), ranking.compute_auroc(), ranking.compute_partial_auroc(0.3)
        expected = (
            metrics.average_precision_score(y, scores, sample_weight=weight),
            metrics.roc_auc_score(y, scores, sample_weight=weight),
            metrics.roc_auc_score(y, scores, sample_weight=weight, max_fpr=0.3),
        )
        assert actual == pytest.approx(expected, abs=1e-12)


def test_direct_counts_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    for _ in range(60):
        y, scores = make_tied_sample(rng)
        sign, skipped = rng.choice([-1, 1]), rng.random(len(y)) < rng.choice([0, 0.3])
        ranking = CountedRanking(y, np.where(skipped, np.nan, scores), sign)
        oriented_scores = np.where(skipped, -9, sign * scores)
        precision, recall, _ = metrics.precision_recall_curve(y, oriented_scores)
        assert ranking.compute_ap() == pytest.approx(
            metrics.average_precision_score(y, oriented_scores)
        )
        assert ranking.compute_auroc() == pytest.approx(metrics.roc_auc_score(y, oriented_scores))
        for max_fpr in (0.1, 0.25, 1):
            expected_area = metrics.roc_auc_score(y, oriented_scores, max_fpr=max_fpr)
            assert ranking.compute_partial_auroc(max_fpr) == pytest.approx(expected_area)
        assert ranking.compute_trapezoid_area() == pytest.approx(metrics.auc(recall, precision))
        assert np.allclose(
            ranking.compute_curve_points(slice(None)), [recall[-2::-1], precision[-2::-1]]
        )
