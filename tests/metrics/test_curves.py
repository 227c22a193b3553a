"""The precision–recall curve and its areas."""

import numpy as np
import pytest
from sklearn import metrics

import prledger
from tests.support.projects import make_tied_sample
from tests.support.samples import make_weighted_sample

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_tied_scores_are_selected_together():
    assert prledger.average_precision([1, 0, 1, 0], [0.8, 0.8, 0.3, 0.1]) == pytest.approx(7 / 12)


def test_curve_and_best_f1_match_the_published_example():
    curve = prledger.pr_curve([1, 0] * 4, [0.9, 0.8, 0.7, 0.7, 0.6, 0.4, 0.3, 0.1])
    assert curve.thresholds.tolist() == [0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.1]
    assert curve.precision.tolist() == [1, 1 / 2, 1 / 2, 3 / 5, 1 / 2, 4 / 7, 1 / 2]
    assert curve.recall.tolist() == [1 / 4, 1 / 4, 1 / 2, 3 / 4, 3 / 4, 1, 1]
    assert curve.f1.tolist() == [2 / 5, 1 / 3, 1 / 2, 2 / 3, 3 / 5, 8 / 11, 2 / 3]
    assert (curve.best_threshold, curve.best_f1) == (0.3, 8 / 11)


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_curves_agree_with_scikit_learn_under_heavy_ties(direction, sign):
    rng = np.random.default_rng(1)
    for _ in range(150):
        y, score = make_tied_sample(rng, 200)
        curve = prledger.pr_curve(y, score, direction=direction)
        precision, recall, thresholds = metrics.precision_recall_curve(y, sign * score)
        assert curve.thresholds.tolist() == (sign * thresholds[::-1]).tolist()
        assert curve.precision == pytest.approx(precision[-2::-1], abs=1e-12)
        assert curve.recall == pytest.approx(recall[-2::-1], abs=1e-12)
        expected = metrics.average_precision_score(y, sign * score)
        assert curve.average_precision == pytest.approx(expected, abs=1e-12)


def test_one_class_is_an_error_unless_allowed():
    with pytest.raises(prledger.InputError, match="only one class"):
        prledger.pr_curve([0, 0], [0.2, 0.1])
    curve = prledger.pr_curve([0, 0], [0.2, 0.1], allow_single_class=True)
    assert (curve.recall.tolist(), curve.f1.tolist()) == ([1, 1], [0, 0])
    assert np.isnan(curve.average_precision)


@pytest.mark.parametrize("seed", range(20))
def test_weighted_areas_and_curves_match_scikit_learn(seed):
    y, score, weight = make_weighted_sample(seed)
    sign, direction = (1, "higher") if seed % 2 else (-1, "lower")
    options = {"sample_weight": weight, "direction": direction}
    ap = metrics.average_precision_score(y, score, sample_weight=weight)
    assert prledger.average_precision(y, sign * score, **options) == pytest.approx(ap)
    stats = prledger.evaluate(y, {"m": sign * score}, **options).stats
    assert stats["m_auroc"] == pytest.approx(metrics.roc_auc_score(y, score, sample_weight=weight))
    precision, recall, thresholds = metrics.precision_recall_curve(
        y[weight > 0], score[weight > 0], sample_weight=weight[weight > 0]
    )
    curve = prledger.pr_curve(y, sign * score, **options)
    assert (sign * curve.thresholds[::-1]).tolist() == thresholds.tolist()
    assert curve.precision[::-1] == pytest.approx(precision[:-1])
    assert curve.recall[::-1] == pytest.approx(recall[:-1])
    assert stats["m_pr_area_trapezoid"] == pytest.approx(metrics.auc(recall, precision))
