"""Calibration under weights, censoring and risks of 0 or 1."""

import numpy as np
import pytest
from scipy import stats

from prledger.data.table import SamplingDesign
from prledger.metrics.calibration import count_contradicted_risks
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample
from prledger.metrics.smoothing import smooth_calibration
from tests.support.calibration import estimate_calibration, generate_risks
from tests.support.statistics import build_table, compute_statistics

FITS = ("calibration_intercept", "calibration_slope")


@pytest.mark.parametrize("seed", range(5))
def test_integer_weights_calibrate_as_repeated_rows_do(seed):
    y, risk, weight = generate_risks(seed=seed)
    repeated = y.repeat(weight), risk.repeat(weight)
    assert estimate_calibration(y, risk, weight) == pytest.approx(estimate_calibration(*repeated))
    actual = smooth_calibration(Ranking(Sample(y, None, weight / weight.mean()), risk))
    assert np.allclose(actual, smooth_calibration(Ranking(Sample(repeated[0]), repeated[1])))


def test_certain_risks_change_no_fit_unless_contradicted():
    y, risk, _ = generate_risks()
    plain, extended_risks = estimate_calibration(y, risk), np.r_[risk, 0, 1]
    agreeing_outcome, contradicting_outcome = np.r_[y, False, True], np.r_[y, True, True]
    for name in FITS:
        assert estimate_calibration(agreeing_outcome, extended_risks)[name] == pytest.approx(
            plain[name]
        )
        assert np.isnan(estimate_calibration(contradicting_outcome, extended_risks)[name])
        zero_weight = np.r_[np.ones(len(y)), 0, 1]
        assert estimate_calibration(contradicting_outcome, extended_risks, zero_weight)[
            name
        ] == pytest.approx(plain[name])
    assert count_contradicted_risks(Ranking(Sample(contradicting_outcome), extended_risks)) == 1


def test_censored_oe_is_kaplan_meier_over_everyones_mean_risk_with_the_jackknifes_error():
    y, risk, _ = generate_risks(200)
    time = np.random.default_rng(1).integers(1, np.where(y, 10, 20)).clip(max=10).astype(float)

    def compute_oe(rows):
        is_hit, times = y[rows], time[rows]
        survival = np.prod(
            [1 - np.sum(is_hit & (times == t)) / np.sum(times >= t) for t in range(1, 11)]
        )
        return (1 - survival) / risk[rows].mean()

    table = build_table(y, {"a": risk}, SamplingDesign(time=time))
    columns = {"outcome": "y", "time": "t"}
    values = compute_statistics(
        table, models={"a": {"probability": True}}, columns=columns, horizon=10
    )
    value = values["a_oe"]
    standard_error = value * np.log(values["a_oe_high"] / value) / stats.norm.ppf(0.975)
    assert value == pytest.approx(compute_oe(slice(None)))
    left_out = [compute_oe(np.arange(200) != row) for row in range(200)]
    assert standard_error == pytest.approx(np.sqrt(199 * np.var(left_out)), rel=0.02)
