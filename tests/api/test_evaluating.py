"""`evaluate` validates its options, and names the argument that is invalid."""

import inspect
import warnings

import numpy as np
import pytest

import prledger

Y = np.arange(60) % 2
SCORE = Y + np.random.default_rng(0).normal(size=60)


@pytest.mark.parametrize("value", [object(), [[{}], [{}]], {"key": object()}, -3.5])
@pytest.mark.parametrize("name", inspect.signature(prledger.evaluate).parameters)
def test_argument_of_a_wrong_type_is_named(name, value):
    with pytest.raises(prledger.InputError) as error:
        prledger.evaluate(**{"y": Y, "scores": SCORE, name: value})
    is_named_column = isinstance(value, dict) and name in ("scores", "subgroups")
    expected = {"scores": "score", "subgroups": "subgroup", "pos_label": "positive"}.get(name, name)
    assert ("key" if is_named_column else expected) in str(error.value)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"metrics": ["f1"]}, "operating_point={"),
        ({"metrics": ["brier"]}, "probability=True"),
        ({"operating_point": {"rule": "f1"}}, "choose_threshold"),
        ({"time_unit": "years"}, "time="),
    ],
)
def test_missing_requirement_is_stated_as_an_argument(options, remedy):
    with pytest.raises(prledger.InputError, match=remedy):
        prledger.evaluate(Y, SCORE, **options)


def test_time_unit_is_accepted_with_a_horizon():
    result = prledger.evaluate(Y, SCORE, time=9 - 8 * Y, horizon=5, time_unit="years")
    assert result.stats["horizon"] == 5


def test_calibration_clip_bounds_a_contradicted_risk():
    risks = 1 / (1 + np.exp(-SCORE))
    risks[0] = 1.0  # Y[0] is 0
    clipped_risks = np.clip(risks, 0.001, 0.999)
    expected = prledger.evaluate(Y, {"m": clipped_risks}, probability=True)
    with warnings.catch_warnings(action="error"):
        actual = prledger.evaluate(Y, {"m": risks}, probability=True, calibration_clip=0.001)
    assert actual.stats["calibration_clip"] == 0.001
    for key in ("m_calibration_intercept", "m_calibration_slope"):
        assert actual.stats[key] == pytest.approx(expected.stats[key])
