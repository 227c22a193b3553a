"""Weights that are estimated for censoring and for a stated prevalence."""

import numpy as np
import pytest
from scipy.stats import CensoredData, ecdf

import prledger
from prledger.metrics.weighting import Censoring, Weighting
from tests.support.samples import make_weighted_sample

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_prevalence_under_censoring_is_the_kaplan_meier_risk():
    event, time = [1, 0, 1, 0, 0, 1], [1, 2, 2, 3, 9, 9]
    stats = prledger.evaluate(event, [6, 5, 4, 3, 2, 1], time=time, horizon=5).stats
    assert stats["prevalence"] == pytest.approx(1 - 5 / 6 * 4 / 5)
    assert [stats[f"n_{name}"] for name in ("test", "positive", "negative", "censored")] == [
        6,
        2,
        2,
        2,
    ]
    with pytest.raises(prledger.InputError, match="beyond follow-up"):
        prledger.evaluate(event, [6, 5, 4, 3, 2, 1], time=time, horizon=10)


@pytest.mark.parametrize("seed", range(5))
def test_a_subgroup_has_its_own_kaplan_meier_risk_however_long_it_was_followed(seed):
    rng = np.random.default_rng(seed)
    score, era = rng.random(600), rng.choice([4, 8, 20], 600)
    onset, end = rng.exponential(12 - 10 * score).round(1), (era * rng.random(600)).round(1)
    event, time = onset <= end, np.minimum(onset, end)
    options = {"time": time, "horizon": 5.05, "subgroups": {"era": era}}
    evaluation = prledger.evaluate(event, {"m": score}, **options)
    for mask in (era == 8, era == 20):
        kaplan_meier = ecdf(CensoredData.right_censored(time[mask], ~event[mask])).cdf
        subgroup_stats = prledger.evaluate(
            event[mask], {"m": score[mask]}, time=time[mask], horizon=5.05
        ).stats
        prefix = f"era={era[mask][0]}."
        assert evaluation.stats[f"{prefix}prevalence"] == pytest.approx(kaplan_meier.evaluate(5.05))
        for key in ("prevalence_low", "m_ap", "m_auroc", "m_auroc_se"):
            assert evaluation.stats[prefix + key] == pytest.approx(subgroup_stats[key])
    assert evaluation.stats["era=4.prevalence"] is evaluation.stats["era=4.m_ap"] is None
    assert "follow-up ends before the horizon" in evaluation.reasons["era=4.prevalence"]


@pytest.mark.parametrize("prevalence", [None, 0.1])
@pytest.mark.parametrize("stratum_count", [1, 3])
def test_influence_through_estimated_weights_is_the_derivative(prevalence, stratum_count):
    y, score, sampling_weight = make_weighted_sample(2, 40)
    time = np.arange(40.0) % 7
    censoring = Censoring(time, y, ~y & (time < 5), np.arange(40) % stratum_count)
    weighting = Weighting(y, None, sampling_weight, censoring, prevalence)
    in_subgroup, weight = np.arange(40) % 3 > 0, weighting.compute_weights()

    def compute_mean(draw_counts):
        return np.average(score, weights=weighting.compute_weights(draw_counts) * in_subgroup)

    slopes = [
        (compute_mean(1 + step) - compute_mean(1 - step)) / 2e-6 for step in np.eye(40) * 1e-6
    ]
    direct_influence = (
        in_subgroup * weight * (score - compute_mean(1.0)) / np.sum(weight[in_subgroup])
    )
    assert weighting.propagate_influence(direct_influence) == pytest.approx(slopes, abs=1e-8)
