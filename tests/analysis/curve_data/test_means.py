"""The calibration, score and threshold series are means over repeats or imputations."""

import numpy as np
import pytest

from prledger.analysis.curve_data.registry import compute_panel_series
from tests.support.analyses import analyse_repeats, simulate_repeats

Y, RISKS = simulate_repeats(3)


def compute_series(panel, risks, **settings):
    analysis = analyse_repeats(Y, risks, **settings)[1]
    return compute_panel_series(panel, analysis, draws_bands=False)


@pytest.mark.parametrize("panel", ["calibration", "scores", "thresholds"])
@pytest.mark.parametrize("role", ["repeat", "imputation"])
def test_equal_repeats_give_the_series_of_one(panel, role):
    expected = compute_series(panel, RISKS[:1])
    series = compute_series(panel, RISKS[:1] * 2, columns={"outcome": "y", role: "draw"})
    assert series.keys() == expected.keys()
    for name, columns in series.items():
        assert np.array(columns) == pytest.approx(np.array(expected[name]))


def test_risk_groups_are_means_of_each_repeats_deciles():
    orders = [np.argsort(risks) for risks in RISKS]
    risk, observed, low, high = compute_series("calibration", RISKS)["calibration.m.groups"]
    assert risk == pytest.approx(np.sort(RISKS).reshape(3, 10, 20).mean(axis=(0, 2)))
    assert observed == pytest.approx(Y[orders].reshape(3, 10, 20).mean(axis=(0, 2)))
    assert ((low <= observed) & (observed <= high)).all()


def test_repeats_with_different_ties_share_their_risk_groups():
    series = compute_series("calibration", [RISKS[0], np.where(RISKS[1] > 0.5, 0.8, 0.2)])
    assert np.isfinite(series["calibration.m.groups"]).all()


def test_histograms_share_their_bins():
    bins = np.linspace(np.min(RISKS), np.max(RISKS), 26)
    expected = np.histogram(np.array(RISKS)[:, Y], bins)[0] / (3 * Y.sum())
    assert compute_series("scores", RISKS)["scores.m"][0] == pytest.approx(expected)


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_rates_are_averaged_at_the_same_cutoff(direction, sign):
    scores = np.round(np.array(RISKS) * 10)
    series = compute_series("thresholds", list(scores), models={"m": {"direction": direction}})
    is_selected = sign * scores >= sign * 4.5
    hits = (is_selected & Y).sum(axis=1)
    for measure, denominator in (("recall", Y.sum()), ("precision", is_selected.sum(axis=1))):
        x, y = (np.array(column)[::-sign] for column in series[f"thresholds.m.{measure}"])
        assert np.interp(0.45, x, y) == pytest.approx(np.mean(hits / denominator), abs=1e-4)
