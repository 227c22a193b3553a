"""The statistics that each model gets whatever `metrics` selects."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate
from sklearn.metrics import average_precision_score, roc_auc_score

import prledger
from tests.support.statistics import build_table, compute_statistics, generate_risks


def test_the_interpolated_area_is_the_integral_along_straight_counts():
    y, scores = generate_risks(0)
    counts = [
        (0, 0),
        *(
            (y[scores["a"] >= t].sum(), (scores["a"] >= t).sum())
            for t in np.unique(scores["a"])[::-1]
        ),
    ]
    area = sum(
        (tp1 - tp0)
        * integrate.quad(lambda s: (tp0 + s * (tp1 - tp0)) / (n0 + s * (n1 - n0)), 0, 1)[0]  # noqa: B023
        for (tp0, n0), (tp1, n1) in pairwise(counts)
    )
    assert prledger.evaluate(y, scores).stats["a_pr_area_interpolated"] == pytest.approx(
        area / y.sum()
    )


def test_unscored_rows_rank_last_and_withhold_calibration():
    y, risk = np.array([1, 0, 1, 0, 1, 0], bool), np.array([0.9, 0.8, 0.3, 0.0, np.nan, np.nan])
    models = {"a": {"probability": True}}
    values = compute_statistics(build_table(y, {"a": risk}), models=models, missing="rank_last")
    assert values["a_ap"] == pytest.approx(average_precision_score(y, np.nan_to_num(risk, nan=-1)))
    assert values["a_ap_covered"] == pytest.approx(average_precision_score(y[:4], risk[:4]))
    assert values["a_auroc_covered"] == pytest.approx(roc_auc_score(y[:4], risk[:4]))
    assert (values["a_coverage"], values["a_brier"]) == (pytest.approx(4 / 6), None)


def test_evaluate_prints_and_plots_what_it_computed():
    from matplotlib.figure import Figure

    y, scores = generate_risks(0)
    result, ap = prledger.evaluate(y, scores), average_precision_score(y, scores["b"])
    ax = result.plot(Figure().add_subplot())
    assert ax.get_legend().get_texts()[1].get_text().startswith(f"b (AP = {ap:.3f}, 95% CI ")
    assert f"{ap:.3f}" in repr(result)
    assert f"{ap:.3f}" in result.table().Estimate.tolist()
