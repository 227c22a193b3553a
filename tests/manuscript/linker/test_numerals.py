"""Comparing numerals with values, and formatting values in their style."""

import random
from dataclasses import replace

import pytest

from prledger.manuscript.linker.extraction import find_numerals
from tests.support.linking import LEDGER, make_passage


def parse_numeral(text):
    return find_numerals(make_passage(text), {"n", "patient"})[0]


@pytest.mark.parametrize(
    ("text", "matching_value", "other_value"),
    [
        ("0.24", 0.2351, 0.2349),
        ("91.7–95%", 0.917, 91.7),
        ("p < 0.001", 0.0004, 0.002),
        ("at least 60%", 0.7, 0.59),
        ("2.1 × 10^-5", 0.0000214, 0.000022),
        ("(p < 10^-50)", 1e-51, 1e-10),
        ("p < 10^− 5", 1e-6, 1e-4),
        ("p < 10−5", 1e-6, 1e-4),
        ("p < 1e-120", 1e-121, 1e-100),
        ("０．９１", 0.91, 0.92),
        ("−0,05", -0.048, 0.048),
    ],
)
def test_a_numeral_matches_the_values_that_round_to_it(text, matching_value, other_value):
    assert parse_numeral(text).matches_value(matching_value)
    assert not parse_numeral(text).matches_value(other_value)


def test_a_comparison_can_be_exact_or_unsigned():
    assert not parse_numeral("0.6").matches_value(0.62, exact=True)
    assert parse_numeral("0.05").matches_value(-0.048, signed=False)


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        (".85", 0.9123, ".91"),
        ("12,5 %", 0.3333, "33,3 %"),
        ("1\u2009277", 20345, "20\u2009345"),
        ("−0.09", -0.126, "−0.13"),
        ("-0.09", 0.02, "0.02"),
        ("0.03", -0.001, "0.00"),
        ("2.1e-05", 0.000996, "1.0e-03"),
        ("3×10⁻⁴", 0.00002, "2×10⁻⁵"),
        ("p < 10^-50", 1.04e-10, "10^-9"),
        ("p = 10⁻⁵", 0.0003, "3 × 10⁻⁴"),
        ("was − 0.139", -0.137, "− 0.137"),
        ("p < 0.001", 0.0302, "0.031"),
    ],
)
def test_a_new_value_is_formatted_in_the_style_of_the_numeral(text, value, expected):
    assert parse_numeral(text).format_value(value) == expected


def test_a_formatted_value_matches_that_value():
    rng = random.Random(0)
    for text in ["0.24", ".850", "12.5%", "0,85", "0·9", "−0.09", "2.1 × 10^-5", "1.5E-03"] * 30:
        value = rng.uniform(-1, 1) * 10 ** rng.randint(-4, 0)
        assert parse_numeral(parse_numeral(text).format_value(value)).matches_value(value), (
            text,
            value,
        )


def test_an_entry_decides_the_scale():
    recall, level = LEDGER.by_id["new_recall"], LEDGER.by_id["confidence_percent"]
    assert parse_numeral("91.7").matches_entry(recall)
    assert parse_numeral("88.0").format_entry(recall) == "91.7"
    assert parse_numeral("90% CI").format_entry(level) == "95%"
    assert parse_numeral("0.03").format_entry(LEDGER.by_id["old_minus_new_ap_p"]) == "0.0004"


def test_no_numeral_matches_an_undefined_value():
    undefined = replace(LEDGER.by_id["new_recall"], value=None)
    assert not parse_numeral("0.0").matches_entry(undefined)
    assert parse_numeral("0.0").format_entry(undefined) is None


@pytest.mark.parametrize("minus", "-\u2010\u2011\u2012\u2013\u2014\u2015\u2212\uf02d\uff0d")
@pytest.mark.parametrize("space", ["", " ", "\u2009"])
def test_every_minus_is_read_and_written_once(minus, space):
    numeral = parse_numeral(f"It was {minus}{space}0.29.")
    assert numeral.value == -0.29
    assert numeral.format_value(-0.098) == f"{minus}{space}0.10"
    assert numeral.format_value(0.098) == "0.10"


@pytest.mark.parametrize(("text", "expected"), [("0.812(14)", "16"), ("0.812_0.014", "0.016")])
def test_an_uncertainty_has_the_scale_of_its_estimate(text, expected):
    estimate, uncertainty = find_numerals(make_passage(text), set())
    assert (estimate.value, estimate.is_uncertainty) == (0.812, False)
    assert (uncertainty.value, uncertainty.is_uncertainty) == (0.014, True)
    assert uncertainty.format_value(0.0158) == expected
