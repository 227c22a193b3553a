"""`auroc` and `roc_curve` agree with scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import prledger


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("decimals", [0, 1, 12])
def test_curve_and_area_match_scikit_learn(decimals, is_weighted, direction):
    rng = np.random.default_rng(decimals)
    y = rng.random(300) < 0.3
    score = (y + rng.normal(size=300)).round(decimals)
    weight = rng.integers(0, 4, 300) / 3 if is_weighted else None
    sign = 1 if direction == "higher" else -1
    options = {"direction": direction, "sample_weight": weight}
    fpr, tpr, thresholds = metrics.roc_curve(
        y, score, sample_weight=weight, drop_intermediate=False
    )
    curve = prledger.roc_curve(y, sign * score, **options)
    np.testing.assert_allclose([curve.fpr, curve.tpr], [fpr, tpr], atol=1e-12)
    np.testing.assert_array_equal(curve.thresholds, sign * thresholds)
    expected = pytest.approx(metrics.roc_auc_score(y, score, sample_weight=weight), abs=1e-12)
    assert curve.auroc == expected
    assert prledger.auroc(y, sign * score, **options) == expected


@pytest.mark.parametrize("label", ["fraud", "legitimate"])
def test_auroc_works_as_a_scorer_for_either_class(label):
    features = np.random.default_rng(0).normal(size=(100, 2))
    y = np.where(features.sum(axis=1) > 0, "fraud", "legitimate")
    classifier = LogisticRegression().fit(features[:, :1], y)
    scorer = metrics.make_scorer(prledger.auroc, response_method="predict_proba", pos_label=label)
    expected = metrics.roc_auc_score(y == "fraud", features[:, 0])
    assert scorer(classifier, features[:, :1], y) == pytest.approx(expected)


def test_one_class_is_rejected_unless_it_is_allowed():
    for function in (prledger.auroc, prledger.roc_curve):
        with pytest.raises(prledger.InputError, match="only one class"):
            function([0, 0], [0.1, 0.2])
    curve = prledger.roc_curve([0, 0], [0.1, 0.2], allow_single_class=True)
    assert curve.fpr.tolist() == [0, 0.5, 1]
    assert np.isnan([*curve.tpr, curve.auroc]).all()


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_narrow_floats_give_their_shortest_decimals_as_thresholds(dtype):
    curve = prledger.roc_curve([1, 0], np.array([0.7, 0.1], dtype))
    assert curve.thresholds.tolist() == [np.inf, 0.7, 0.1]
