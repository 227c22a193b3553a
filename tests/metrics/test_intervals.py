"""Wilson's interval, Holm's adjustment, and undefined intervals."""

import numpy as np
import pytest
from scipy import stats

import prledger
from prledger.metrics.intervals import adjust_holm
from prledger.metrics.sample import Sample


def test_proportions_get_wilson_intervals_which_clusters_widen():
    is_hit = np.repeat(np.arange(30) < 9, 4)
    expected = stats.binomtest(36, 120).proportion_ci(method="wilson")
    plain, clustered = (
        Sample(is_hit, c).compute_proportion_interval(is_hit, 0.95)
        for c in (None, np.arange(120) // 4)
    )
    assert (plain.low, plain.high) == pytest.approx(expected)
    thirty = stats.binomtest(9, 30).proportion_ci(method="wilson")
    assert thirty.low - 0.02 < clustered.low < thirty.low < thirty.high < clustered.high


def test_holm_steps_down_and_skips_absent_tests():
    assert adjust_holm([0.04, np.nan, 0.01, 0.03]) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


@pytest.mark.parametrize("method", ["jackknife", "bootstrap"])
@pytest.mark.parametrize("y", [[1, 1, 1, 0, 0, 0], [0, 0, 1, 0, 0, 0]])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_degenerate_estimate_gets_an_explained_null_and_no_zero_width(y, method):
    result = prledger.evaluate(y, {"a": [6, 5, 4, 3, 2, 1], "b": [6, 5, 4, 3, 2, 1]}, method=method)
    for key in ("a_ap_low", "a_auroc_high", "b_minus_a_ap_p"):
        assert result.stats[key] is None
        assert result.reasons[key]
