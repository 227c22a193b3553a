"""The formulas of the 2×2 table."""

import math

import numpy as np
import pytest

from prledger.metrics.confusion import THRESHOLD_METRICS, ConfusionTable


def test_nothing_overflows_at_a_hundred_million_rows():
    tp, fp, fn, tn = 30_000_000, 9_000_000, 20_000_000, 41_000_000
    table = ConfusionTable(np.array([0.5]), np.array([tp]), np.array([fp]), tp + fn, fp + tn)
    mcc = (tp * tn - fp * fn) / math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    assert table.evaluate_formula(THRESHOLD_METRICS["mcc"].formula) == pytest.approx([mcc])
    assert table.evaluate_formula(THRESHOLD_METRICS["chi_square"].formula) == pytest.approx(
        [1e8 * mcc**2]
    )
