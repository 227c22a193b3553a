"""The axes and the histogram of the calibration panel."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import prledger


def draw_calibration(y, risks, **options):
    result = prledger.evaluate(y, risks, probability=True, **options)
    ax = result.plot("calibration", ax=Figure().subplots())
    return ax, {line.get_gid(): line.get_xydata() for line in ax.lines}


@pytest.mark.parametrize("mean_logit", [-6.5, -4, -2.3, -1.5])
def test_the_axes_fit_the_groups_and_their_intervals(mean_logit):
    rng = np.random.default_rng(0)
    risk = 1 / (1 + np.exp(-rng.normal(mean_logit, 1.2, 10_000)))
    ax, lines = draw_calibration(rng.random(10_000) < risk, {"m": risk})
    max_value = max(lines["groups-m"].max(), np.nanmax(lines["intervals-m"]))
    assert max_value < ax.get_xlim()[1] == ax.get_ylim()[1] < 1.37 * max_value


def test_an_undefined_interval_does_not_stretch_the_axes():
    rng = np.random.default_rng(0)
    risk = np.sort(rng.uniform(0, 0.1, 2000))
    cluster = np.maximum(np.arange(2000), 199)  # the lowest group is one cluster
    ax, _ = draw_calibration(rng.random(2000) < risk, {"m": risk}, cluster=cluster)
    assert ax.get_xlim()[1] < 0.3


def test_spikes_show_weighted_positives_upwards_and_negatives_downwards():
    y = np.repeat([0, 0, 1, 1], 50)
    risk, weight = np.repeat([0.11, 0.31, 0.31, 0.51], 50), np.repeat([4, 1, 1, 2], 50)
    ax, lines = draw_calibration(y, {"m": risk}, sample_weight=weight)
    baseline = lines["baseline"][0, 1]
    x, bottoms = lines["spikes-m"][::3].T
    depths, heights = baseline - bottoms, lines["spikes-m"][1::3, 1] - baseline
    assert x == pytest.approx([0.11, 0.31, 0.51], abs=0.025)
    assert depths / depths.max() == pytest.approx([1, 0.25, 0])
    assert heights / heights.max() == pytest.approx([0, 0.5, 1])
    positions = {text.get_text(): text.get_position()[1] for text in ax.texts}
    assert ax.get_ylim()[0] < positions["Negatives"] < baseline < positions["Positives"]


def test_only_the_three_leaders_get_intervals_and_spikes():
    rng = np.random.default_rng(0)
    logit = rng.normal(-1, 2, 1000)
    noise_by_model = {"a": 6, "b": 0, "c": 4, "d": 0.2, "e": 0.4}
    risks = {
        model: 1 / (1 + np.exp(-logit - rng.normal(0, noise, 1000)))
        for model, noise in noise_by_model.items()
    }
    _, lines = draw_calibration(rng.random(1000) < risks["b"], risks)
    for trace in ("spikes", "intervals"):
        assert [model for model in risks if f"{trace}-{model}" in lines] == ["b", "d", "e"]
