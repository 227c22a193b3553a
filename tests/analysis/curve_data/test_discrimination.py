"""Curves and bands are the means of the repeats' own."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from prledger.analysis.curve_data.registry import compute_curve_data
from tests.support.analyses import analyse_repeats, simulate_repeats

Y, SCORES_BY_REPEAT = simulate_repeats(3)
GRID = np.linspace(0, 1, 101)


def compute_series(scores_by_repeat, **intervals):
    plan, analysis = analyse_repeats(
        Y, scores_by_repeat, figures=["pr", "roc"], intervals=intervals
    )
    return compute_curve_data(plan, analysis, "test")


def bootstrap_limits(curve, scores, rng):
    """Return pointwise 95% limits on `GRID`, by resampling rows and sorting each replicate."""
    replicates = []
    for rows in rng.integers(0, len(Y), (1000, len(Y))):
        outcomes = Y[rows][np.argsort(-scores[rows])]
        tp, fp = np.cumsum(outcomes), np.cumsum(~outcomes)
        if curve == "pr":
            first_reaching = np.searchsorted(tp, np.maximum(GRID * tp[-1] - 1e-9, 0.5))
            replicates.append((tp / (tp + fp))[first_reaching])
        else:
            last_within = np.searchsorted(np.r_[0, fp], GRID * fp[-1] + 1e-9) - 1
            replicates.append(np.r_[0, tp][last_within] / tp[-1])
    return np.quantile(replicates, [0.025, 0.975], axis=0)


@pytest.mark.parametrize("repeat_count", [1, 3])
@pytest.mark.parametrize(
    ("curve", "compute_area"), [("pr", average_precision_score), ("roc", roc_auc_score)]
)
def test_the_area_under_a_curve_is_the_mean_of_the_repeats_areas(curve, compute_area, repeat_count):
    scores_by_repeat = SCORES_BY_REPEAT[:repeat_count]
    x, y = compute_series(scores_by_repeat)[f"{curve}.m"]
    expected = np.mean([compute_area(Y, scores) for scores in scores_by_repeat])
    assert np.trapezoid(y, x) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("curve", ["pr", "roc"])
def test_a_band_is_the_mean_of_the_bands_of_the_repeats_analysed_alone(curve):
    name, options = f"{curve}.m.band", {"bands": True, "replicates": 200}
    separate_bands = [compute_series([scores], **options)[name] for scores in SCORES_BY_REPEAT]
    band = compute_series(SCORES_BY_REPEAT, **options)[name]
    np.testing.assert_allclose(band, np.mean(separate_bands, axis=0), atol=1e-12)


@pytest.mark.parametrize("curve", ["pr", "roc"])
def test_a_band_over_repeats_agrees_with_a_direct_bootstrap(curve):
    rng = np.random.default_rng(1)
    expected = np.mean(
        [bootstrap_limits(curve, scores, rng) for scores in SCORES_BY_REPEAT], axis=0
    )
    band = compute_series(SCORES_BY_REPEAT, bands=True, replicates=1000)[f"{curve}.m.band"]
    assert np.abs(band - expected).mean() < 0.01  # Monte Carlo error


def test_a_bootstrap_without_the_bands_setting_has_no_band():
    series = compute_series(SCORES_BY_REPEAT[:1], method="bootstrap", replicates=200)
    assert list(series) == ["pr.m", "roc.m"]


def test_a_yes_no_rule_has_one_point():
    is_selected = SCORES_BY_REPEAT[0] > 0.5
    (recall,), (precision,) = compute_series([is_selected * 1.0])["pr.m.rule"]
    assert (recall, precision) == pytest.approx((is_selected[Y].mean(), Y[is_selected].mean()))
