"""Fitted models and calibration, where outcomes are rare or risks extreme."""

import math

import numpy as np
import pytest
from scipy.special import expit

import prledger
from prledger.errors import InputError
from prledger.fit.models import fit_models
from prledger.metrics.rounding import choose_decimals
from tests.support.layouts import (
    build_benchmark_config,
    load_configured,
)


def test_ordinary_models_keep_four_decimals():
    rng = np.random.default_rng(0)
    for row_count in (200, 600, 5000) * 10:
        logit = rng.normal(-2, 1, row_count)
        assert choose_decimals(rng.random(row_count) < expit(logit), logit) == 4


@pytest.mark.parametrize(("label", "absent_class"), [(0, "positives"), (1, "negatives")])
def test_a_level_with_one_class_is_named(tmp_path, label, absent_class):
    (tmp_path / "d.csv").write_text(f"y,x\n0,East\n1,East\n0,North\n1,North\n{label},West\n")
    config = build_benchmark_config(
        datasets={"training": "d.csv", "test": "test.csv"},
        columns={"outcome": "y"},
        tasks=[],
        models={"m": {"features": ["x"]}},
    )
    with pytest.raises(InputError, match=f'column "x": the level "West" has no {absent_class}'):
        fit_models(config, load_configured(tmp_path, config, "training"), {})


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
@pytest.mark.parametrize("cluster", [None, np.arange(12) % 5])
@pytest.mark.parametrize("low_risk", [1e-9, 1e-40, 1e-200, 1e-308])
@pytest.mark.parametrize("outcome", [[0, 1] * 6, [1, 0] * 6])
def test_the_calibration_intercept_exists_however_extreme_the_risks(outcome, low_risk, cluster):
    # With two equal groups and half of the rows positive, the fitted log odds are opposite.
    stats = prledger.evaluate(outcome, [low_risk, 0.5] * 6, cluster, probability=True).stats
    expected = -math.log(low_risk / (1 - low_risk)) / 2
    assert stats["score_calibration_intercept"] == pytest.approx(expected, rel=1e-9)
    assert all(value is None or math.isfinite(value) for value in stats.values())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_calibration_intercept_makes_expected_positives_equal_observed():
    rng = np.random.default_rng(0)
    for _ in range(40):
        logit, outcome = rng.uniform(-300, 10, 12), np.r_[0, 1, rng.random(10) < 0.5]
        stats = prledger.evaluate(outcome, expit(logit), probability=True).stats
        assert expit(logit + stats["score_calibration_intercept"]).sum() == pytest.approx(
            outcome.sum()
        )
