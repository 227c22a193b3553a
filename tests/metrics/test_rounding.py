"""Scores are rounded as they are printed."""

import numpy as np

from prledger.metrics.rounding import round_scores


def test_halves_are_rounded_as_format_rounds_them():
    halves = (np.arange(5000) + 0.5) / 1e4
    assert round_scores(halves, 4).tolist() == [float(f"{value:.4f}") for value in halves]
