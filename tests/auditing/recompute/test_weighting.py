"""The reference implementation of the censoring weights."""

import numpy as np
import pytest

from prledger.auditing.recompute.weighting import compute_kaplan_meier_masses


def test_a_censored_rows_weight_passes_to_the_later_rows():
    y, time = np.array([1, 0, 1, 1, 0], bool), np.array([1, 2, 2, 3, 5])
    weight = compute_kaplan_meier_masses(y, time, np.arange(5) == 1, np.ones(5))
    assert weight == pytest.approx([0.2, 0, 0.2, 0.3, 0.3])
