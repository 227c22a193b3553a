"""The display strings of numbers."""

import numpy as np

from prledger.ledger.display import format_statistics
from tests.support.ledgers import make_statistics


def format_interval(estimate, low, high, **key_fields):
    return format_statistics(make_statistics("ap", estimate, (low, high), **key_fields))


def test_an_estimate_and_its_limits_have_the_same_decimals_and_keep_their_side_of_zero():
    rng = np.random.default_rng(0)
    for scale in 10.0 ** rng.integers(-7, 1, 300):
        low, estimate, high = np.sort(rng.normal(size=3) * scale).tolist()
        texts = format_interval(estimate, low, high, model="b", baseline="a")
        assert len({len(text.partition(".")[2]) for text in texts}) == 1
        if low * high > 0:
            assert all(float(text) * low > 0 for text in texts)
    assert format_interval(0.95, 0.91, 0.99) == ["0.950", "0.910", "0.990"]
    assert format_interval(0.1433, 4e-10, 0.99999999) == ["0.143", "0.000", "1.000"]


def test_a_rate_and_its_macro_mean_are_percentages_but_its_difference_is_not():
    statistics = [
        *make_statistics("recall", 0.5, model="b"),
        *make_statistics("recall_macro", 0.5, model="b"),
        *make_statistics("recall", 0.1, (-0.1, 0.3), model="b", baseline="a"),
    ]
    expected = ["50.0%", "50.0%", "0.100", "-0.100", "0.300"]
    assert format_statistics(statistics, percent=True) == expected
