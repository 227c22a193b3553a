"""Intervals of results that pool cross-validation folds."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import logit

import prledger

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SHIFTS = {"a": 1, "b": 1.5, "c": 0.7}
FACTOR = 1 + 5 / 4 * 150 / (150 + 60)  # 5 folds, and 60 positives


def evaluate_with_and_without_folds(seed=0, **options):
    rng = np.random.default_rng(seed)
    y = np.arange(200) < 60
    scores = {key: rng.normal(size=200) + shift * y for key, shift in SHIFTS.items()}
    return [
        prledger.evaluate(y, scores, fold=fold, **options).stats
        for fold in (np.arange(200) % 5, None)
    ]


def test_the_variance_of_a_pooled_estimate_is_multiplied_by_the_factor():
    pooled, independent = evaluate_with_and_without_folds()
    assert pooled["fold_variance_factor"] == pytest.approx(FACTOR)
    for name in ("a_ap", "a_auroc"):
        assert pooled[name] == independent[name]
        assert pooled[f"{name}_se"] ** 2 == pytest.approx(FACTOR * independent[f"{name}_se"] ** 2)
        widths = [logit(s[f"{name}_high"]) - logit(s[f"{name}_low"]) for s in (pooled, independent)]
        assert widths[0] == pytest.approx(math.sqrt(FACTOR) * widths[1])
    assert pooled["prevalence_low"] == independent["prevalence_low"]


def test_p_values_follow_the_corrected_standard_errors():
    pooled, _ = evaluate_with_and_without_folds()
    names = sorted(
        ("b_minus_a_auroc", "c_minus_a_auroc", "c_minus_b_auroc"), key=lambda n: pooled[f"{n}_p"]
    )
    for name in names:
        expected = 2 * stats.norm.sf(abs(pooled[name]) / pooled[f"{name}_se"])
        assert pooled[f"{name}_p"] == pytest.approx(expected, rel=1e-6)
    assert pooled[f"{names[0]}_p_holm"] == pytest.approx(3 * pooled[f"{names[0]}_p"])


@pytest.mark.parametrize("seed", range(8))
def test_a_clustered_p_value_is_below_the_level_exactly_when_the_limits_exclude_zero(seed):
    pooled, independent = evaluate_with_and_without_folds(seed, cluster=np.arange(200) % 10)
    for name in ("b_minus_a_ap", "c_minus_a_ap", "c_minus_b_auroc"):
        low, high = pooled[f"{name}_low"], pooled[f"{name}_high"]
        assert low < independent[f"{name}_low"] < independent[f"{name}_high"] < high
        assert (pooled[f"{name}_p"] < 0.05) == (low * high > 0)


def test_the_interval_of_one_fold_is_not_widened():
    rng = np.random.default_rng(1)
    y, scores, folds = rng.random(200) < 0.4, rng.random(200), np.arange(200) % 2
    pooled = prledger.evaluate(y, {"m": scores}, fold=folds).stats
    alone = prledger.evaluate(y[folds == 0], {"m": scores[folds == 0]}).stats
    assert pooled["fold=0.m_auroc_low"] == pytest.approx(alone["m_auroc_low"])


def test_a_subgroup_level_that_lies_in_one_fold_is_not_widened():
    rows = np.arange(200)
    pooled, independent = evaluate_with_and_without_folds(
        subgroups={"site": rows % 5, "sex": rows % 2}
    )
    assert pooled["site=0.a_auroc_low"] == independent["site=0.a_auroc_low"]
    assert pooled["sex=0.a_auroc_low"] < independent["sex=0.a_auroc_low"]
