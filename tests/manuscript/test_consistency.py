"""Intervals and fractions that contradict the numbers beside them."""

import pytest

from prledger.manuscript.consistency import find_inconsistencies
from prledger.manuscript.document import CellContext
from prledger.manuscript.linker.extraction import find_numerals
from tests.support.linking import make_passage


def list_messages(text, **fields):
    numerals = find_numerals(make_passage(text, **fields), {"n", "case"})
    return [inconsistency.message for inconsistency in find_inconsistencies(numerals)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("AUROC 0.81 (DeLong 95% CI 0.835-0.912)", "0.81 is outside its interval 0.835-0.912"),
        ("0.95 in the test set (95% CI: 0.80, 0.90)", "0.95 is outside"),
        ("0.79, 95% confidence interval [CI] 0.80 to 0.90", "0.79 is outside"),
        ("0.91 (0.88–0.94) and 0.80 (0.88–0.93)", "0.80 is outside"),
        ("0.70 [0.80, 0.90]", "0.70 is outside"),
        ("60% (95% CI 70–80%)", "60% is outside"),
        ("−0.05 (95% CI 0.02 to 0.08)", "−0.05 is outside"),
        ("0.85 (95% CI 0.90–0.80)", "exceeds the upper"),
        ("89 of 115 cases (71%)", "89 of 115 is 77%, not 71%"),
        ("89/115 (77.5%; 95% CI 69–84)", "is 77.4%, not 77.5%"),
        ("71% (89/115)", "not 71%"),
        ("89 (71%) of the 115", "not 71%"),
        ("1,089 out of 2,000 were positive (45%)", "is 54%"),
    ],
)
def test_a_contradiction_is_reported(text, expected):
    (message,) = list_messages(text)
    assert expected in message


@pytest.mark.parametrize(
    "text",
    [
        "0.8 (95% CI 0.835-0.912)",
        "85% (95% CI 0.80–0.90)",
        "It rose by 0.05 (0.80 to 0.85), and fell by 0.05 (0.85 to 0.80).",
        "It fell by 0.05 (95% CI −0.08 to −0.02).",
        "0.85 vs. 0.80 (95% CI 0.01–0.09)",
        "0.91 at a threshold of 0.50 (95% CI 0.88–0.94)",
        "0.91 (p = 0.03, 95% CI 0.88–0.94)",
        "0.91 in 400 cases (95% CI 0.88–0.94)",
        "77% (89/115; 95% CI 69–84)",
        "The mean (IQR) was 9.5 (1.0–8.0).",
        "85% [12-14] and 0.91 [3, 4]",
        "F1 was 0.70 (0.90, 0.57).",
        "1 of 8 (12%), or 1 of 8 (13%)",
        "89/115 (77%), 324/400 (81%)",
        "77% (89/115), 81% (324/400)",
        "a gain of 20% (20/50 vs 10/50)",
        "an error rate of 23% (89 of 115 correct)",
        "The weighted recall was 71% (89/115).",
        "3 of 5 (>50%)",
    ],
)
def test_consistent_numbers_are_not_reported(text):
    assert list_messages(text) == []


def test_table_headings_identify_intervals_and_percentages():
    assert list_messages("70 (80, 90)", cell=CellContext(1, "", "Forest", "Recall (95% CI)"))
    assert list_messages("89/115 (71)", cell=CellContext(1, "", "Forest", "n/N (%)"))
    assert not list_messages("45/55 (45)", cell=CellContext(1, "", "Male/female", "n (%)"))


def test_a_weighted_percentage_need_not_match_its_counts():
    numerals = find_numerals(make_passage("71% (89/115)"), set())
    assert not find_inconsistencies(numerals, weighted_numerals=numerals[:1])
