"""Which numbers of a passage are extracted as numerals."""

import random
import unicodedata

import pytest

from prledger.manuscript.linker.extraction import Exclusion, find_numerals, scan_digits
from tests.support.linking import make_passage


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It was 0.45 ± 0.06, or .85.", ["0.45", "0.06", ".85"]),
        ("Of 1,277 and 12\u2009345, 0,85 and 0·91", ["1,277", "12\u2009345", "0,85", "0·91"]),
        ("2.1 × 10^-5, 1e-5 and 3×10⁻⁴", ["2.1 × 10^-5", "1e-5", "3×10⁻⁴"]),
        ("(−0.09 to -0.01; 0.12-0.41; 0.1,0.3)", ["−0.09", "-0.01", "0.12", "0.41", "0.1", "0.3"]),
        ("91.7–95% and 12 percent", ["91.7", "95%", "12"]),
        ("It found 12/36, or 12 of 36.", ["12", "36", "12", "36"]),
        ("There were 2010 patients (n = 7) and 45 proteins.", ["2010", "7", "45"]),
        ("In 2019, patients were seen for 30 days [1,2].", []),
        ("See Fig. 2.1, Table 3 and Section 4.2, or doi:10.1000/1.5 at https://a.org/0.5", []),
        ("Python 3.11, v2.0 and bwa 1.2.3 read 16S, CA19-9 and COVID-19 patients.", []),
        ("Table 2 and 0.91; Table 2-0.85; Figure 12.5%", ["0.91", "0.85", "12.5%"]),
        ("Table 2 and 45 patients; in the table 12 died", ["45", "12"]),
        ("0.91 v 0.85, R 0.85, the long version 0.91", ["0.91", "0.85", "0.85", "0.91"]),
        ("85% [71, 89], CI [3-9]", ["85%", "71", "89", "3", "9"]),
        ("patients (12, 45), folds (9, 3), lasso (8)", ["12", "45", "9", "3", "8"]),
        ("It missed 7, in 2000 patients, and then 1950.", ["7", "2000", "1950"]),
        ("p < 10^-50, 10⁻⁵ or 3·10^-5", ["10^-50", "10⁻⁵", "3·10^-5"]),
        ("− 0.13 (CI − 0.18 to – 0.09)", ["− 0.13", "− 0.18", "– 0.09"]),
        ("0.1 – 0.2, (0.1 -0.2), 0.1--0.2, 0.1 +/-0.2", ["0.1", "0.2"] * 4),
        ("-0.3--0.2 and −0.3–−0.2", ["-0.3", "-0.2", "−0.3", "−0.2"]),
        ("the forest – 0.91 – won—0.85 lost", ["0.91", "0.85"]),
    ],
)
def test_only_numbers_that_may_be_results_are_extracted(text, expected):
    assert [
        numeral.text for numeral in find_numerals(make_passage(text), {"n", "patient"})
    ] == expected


def test_a_section_number_is_not_extracted():
    assert not find_numerals(make_passage("3.2 Results", kind="heading"), set())


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("as shown [1,2], [3-5], and reviewed (4, 7–9)", "citation"),
        ("58 mL at -80°C", "measurement"),
        ("Smith et al. (2019), from 2010 to 2015", "year"),
        ("on 12 March, or 2020-03-12", "date"),
        ("scikit-learn 0.24.2, version 3.1", "version"),
        ("Tables 1, 2 and 3, Fig. S2b", "cross-reference"),
        ("CO₂, x_1, IL-6, the 2nd", "identifier"),
        ("R², kg/m^2, as shown^12,13", "superscript"),
        ("5-year risk at 6-12 months", "duration"),
        ("Model 2 for type 1", "label"),
        ("aims: (1) fit; and (2) test", "list marker"),
        ("https://a.org/0.5%20", "url"),
    ],
)
def test_an_exclusion_names_its_reason(text, reason):
    items = scan_digits(make_passage(text), {"patient"})
    assert {getattr(item, "reason", item.text) for item in items} == {reason}


@pytest.mark.parametrize(
    "text", ["0.9120.014", "91.21.4", "2½", "⅔", "2^10", "10^(-5)", "1e999", "F10.91", "1.2(3)e-5"]
)
def test_a_number_without_a_value_is_listed_and_matches_nothing(text):
    (numeral,) = find_numerals(make_passage(f"It was {text} overall."), set())
    assert (numeral.text, numeral.is_parsed) == (text, False)
    assert not any(numeral.matches_value(value) for value in (0, 0.912, 2, 10, 10.91))


def test_a_result_in_a_reference_list_is_listed():
    passage = make_passage("Li (2019). J 12(3):45-67. AP was 0.91, or 91%.", kind="reference")
    assert [numeral.text for numeral in find_numerals(passage, set())] == ["0.91", "91%"]


def test_the_spans_partition_the_digits():
    rng = random.Random(0)
    fragments = [*"0159..,,·-−–+%^_()[]/ ex×²⁻₁½①٣７፩", "10", "2019", "Table ", "v", "p < ", "000"]
    for _ in range(4000):
        text = "".join(rng.choices(fragments, k=rng.randint(1, 14)))
        coverage = [0] * len(text)
        for item in scan_digits(make_passage(text), set()):
            is_excluded = isinstance(item, Exclusion)
            start, end = item.span if is_excluded else (item.start, item.end)
            assert item.text == text[start:end]
            assert item.reason if is_excluded else item.format_value(0.25)
            for index in range(start, end):
                coverage[index] += 1
        for character, count in zip(text, coverage, strict=True):
            assert count == 1 if unicodedata.category(character) in ("Nd", "No") else count < 2, (
                text
            )
