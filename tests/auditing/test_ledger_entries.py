import pytest

from prledger.auditing.ledger_entries import is_valid_display
from prledger.ledger.measures import StatisticKey
from prledger.ledger.schema import Entry, EntrySource


def make_entry(value, display, part=None):
    key = StatisticKey("ap", "test", model="m", part=part)
    source = EntrySource("csv", f"stats.csv#{key.id}")
    return Entry(
        id=key.id,
        value=value,
        display=display,
        source=source,
        description="",
        check="independent",
        about=key,
    )


@pytest.mark.parametrize("display", ["0.24", "0.237", "23.7%", "2.4e-01"])
def test_a_rounding_to_two_decimals_or_more_is_valid(display):
    assert is_valid_display(make_entry(0.2371, display))


@pytest.mark.parametrize("display", ["0", "0.2", "0.238", "-0.237", "<0.3", "0.237 (best)"])
def test_a_coarse_or_false_display_is_invalid(display):
    assert not is_valid_display(make_entry(0.2371, display))


def test_only_a_p_value_may_be_displayed_as_a_bound():
    assert is_valid_display(make_entry(0.0002, "<0.001", part="p"))
    assert not is_valid_display(make_entry(0.002, "<0.001", part="p"))
    assert not is_valid_display(make_entry(0.0002, "<0.001"))


def test_a_displayed_threshold_must_select_the_same_rows():
    assert is_valid_display(make_entry(0.2371, "0.237"), (0.2365, 0.2371))
    assert not is_valid_display(make_entry(0.2371, "0.24"), (0.2365, 0.2371))
