"""Arithmetic on recomputed values of which only some are approximate."""

from prledger.auditing.recompute.values import (
    ApproximateValue,
    compute_mean_and_sd,
    subtract_values,
)


def test_an_exact_and_an_approximate_value_combine_in_either_order():
    approximate = ApproximateValue(0.25, 1e-7)
    assert subtract_values(approximate, 0.75) == ApproximateValue(-0.5, 1e-7)
    assert subtract_values(0.75, approximate) == ApproximateValue(0.5, 1e-7)
    assert compute_mean_and_sd([0.75, approximate])[0] == ApproximateValue(0.5, 2e-7)
