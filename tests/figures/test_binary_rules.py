"""A yes/no rule is one point in the precision–recall and ROC panels."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import recall_score

import prledger

pytestmark = pytest.mark.filterwarnings("ignore:A model has no more than two distinct scores")

RNG = np.random.default_rng(0)
Y = RNG.random(300) < 0.3
SCORE = Y + RNG.normal(size=300)
IS_SELECTED = Y + RNG.normal(size=300) > 0.6


def draw_lines(result, panel):
    ax = result.plot(panel, ax=Figure().subplots())
    return {line.get_gid(): line for line in ax.lines}


@pytest.mark.parametrize("weight", [None, RNG.uniform(0.5, 2, 300)], ids=["plain", "weighted"])
def test_a_reader_is_a_roc_point_with_its_sensitivity_and_specificity(weight):
    scores = {"reader": 3 + 2.0 * IS_SELECTED, "model": SCORE}
    lines = draw_lines(prledger.evaluate(Y, scores, sample_weight=weight), "roc")
    specificity, sensitivity = recall_score(Y, IS_SELECTED, average=None, sample_weight=weight)
    assert lines.keys() == {"chance", "curve-model", "rule-reader"}
    point = lines["rule-reader"]
    assert point.get_xydata().ravel() == pytest.approx([1 - specificity, sensitivity])
    rates = f"sensitivity = {sensitivity:.3f}, specificity = {specificity:.3f}"
    assert point.get_label() == f"reader ({rates})"
    assert point.get_zorder() > point.axes.get_legend().get_zorder()


@pytest.mark.parametrize("panel", ["pr", "roc"])
@pytest.mark.parametrize(("threshold", "has_circle"), [(1, False), (0, True)])
def test_a_circle_marks_only_an_operating_point_apart_from_the_rule(panel, threshold, has_circle):
    point = {"rule": "fixed", "value": threshold}
    result = prledger.evaluate(Y, {"reader": IS_SELECTED * 1.0}, operating_point=point)
    assert ("point-reader" in draw_lines(result, panel)) == has_circle
