"""The reference fits of the calibration intercept and slope."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from prledger.auditing.recompute.calibration import fit_recalibrations
from prledger.auditing.recompute.rankings import SklearnRanking
from prledger.metrics.estimates import MetricInput, estimate_metric
from prledger.metrics.ranking import Ranking
from prledger.metrics.sample import Sample
from tests.support.calibration import estimate_calibration, generate_risks


def test_both_calibration_fits_agree_even_near_separation():
    decided, cases = 0, 300
    for seed in range(cases):
        rng = np.random.default_rng(seed)
        row_count = rng.choice([4, 8, 30, 200, 5000])
        x = rng.normal(size=row_count)
        y = rng.random(row_count) < expit(x * rng.choice([0, 1, -3, 30, 1000]))
        y[:2] = True, False
        risks = expit(x * rng.choice([1e-7, 1e-3, 1, 1, 10, 200]) + rng.choice([0, 0, -8, 20]))
        risks = risks.round(rng.choice([1, 3, 300]))
        inputs = MetricInput(Ranking(Sample(y), risks), risks, True, calibration_clip=0.0)
        ranking = SklearnRanking(y, risks, 1)
        for name, fit in fit_recalibrations(
            ranking.scores, ranking.outcome, ranking.weights, 0.0
        ).items():
            estimate = estimate_metric(name, inputs)
            value = estimate.value
            if fit and not np.isnan(value):
                decided += 1
                expected = [fit.value, fit.value + 1.959963984540054 * fit.standard_error]
                tolerance = 1e-6 * (1 + abs(fit.value) + fit.standard_error)
                approximation = pytest.approx(expected, abs=tolerance, nan_ok=True)
                assert [
                    value,
                    value + 1.959963984540054 * estimate.standard_error,
                ] == approximation, seed
    assert decided > cases


@pytest.mark.parametrize("clip", [None, 0.0, 0.02])
def test_the_audit_treats_contradicted_risks_as_the_analysis_does(clip):
    y, risk, _ = generate_risks()
    y, risk = np.r_[y, True, False], np.r_[risk, 0, 1]
    ranking, actual = SklearnRanking(y, risk, 1), estimate_calibration(y, risk, clip=clip)
    for name, fit in fit_recalibrations(
        ranking.scores, ranking.outcome, ranking.weights, clip
    ).items():
        assert fit.value == pytest.approx(actual[name], nan_ok=True)
    if clip:
        x = logit(risk.clip(clip, 1 - clip))[:, None]
        slope = LogisticRegression(alpha=0, tol=1e-10).fit(x, y).coef_[0, 0]
        assert actual["calibration_slope"] == pytest.approx(slope, abs=1e-5)
