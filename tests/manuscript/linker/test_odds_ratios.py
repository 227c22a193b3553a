"""The entries that the linker proposes for odds ratios and their tests."""

import pytest

from prledger.ledger.measures import StatisticKey
from prledger.manuscript.linker.matching import Linker
from tests.support.linking import (
    LEDGER,
    build_ledger,
    format_proposal,
    make_passage,
    summarize_proposals,
)

ROWS = {"age": (5.1398, 3.3347, 7.9221, 1e-13), "sex=male": (0.5369, 0.3629, 0.7944, 1e-4)}
PARTS = (("or", None), ("or", "low"), ("or", "high"), ("coef", "p"))
VALUES = {
    StatisticKey(measure, None, "m", part=part, term=term): value
    for term, values in ROWS.items()
    for (measure, part), value in zip(PARTS, values, strict=True)
} | {StatisticKey("confidence_percent", None): 95}
MODEL_LEDGER = build_ledger(VALUES, {"m": "Full model"}).model_copy(
    update={"term_labels": {"sex=male": "sex: male"}}
)
AGE_IDS = "m_or_age confidence_percent m_or_age_low m_or_age_high m_coef_age_p"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Age had an odds ratio of 5.14 (95% CI 3.33 to 7.92; p < 0.001).", AGE_IDS),
        ("The OR for male sex was 0.54.", "m_or_sex=male"),
        ("The odds ratio for age was 5.41.", "!m_or_age"),
        ("The odds ratio for age was 0.54.", "!m_or_age"),
        ("The unadjusted odds ratio for age was 5.14.", "?"),
    ],
)
def test_an_odds_ratio_is_linked_by_its_term(text, expected):
    assert summarize_proposals(text, ledger=MODEL_LEDGER) == expected


def test_a_sentence_with_unknown_words_gets_its_own_terms_candidates():
    text = "Age was associated with death (OR 5.14, 95% CI 3.33 to 7.92; p < 0.001)."
    proposals = Linker(MODEL_LEDGER, {}).propose_links([make_passage(text)])
    assert " ".join(entry.id for item in proposals for entry in item.candidates) == AGE_IDS


def test_neither_the_conjunction_nor_a_ledger_without_odds_ratios_names_the_measure():
    assert not Linker(MODEL_LEDGER, {}).vocabulary.find_mentions("this or that")
    mentions = Linker(LEDGER, {}).vocabulary.find_mentions("OR, odds ratio")
    assert all("or" not in mention.support for mention in mentions)


@pytest.mark.parametrize(("value", "expected"), [("5.14", "m_or_age"), ("0.54", "!m_or_age")])
def test_a_cohort_label_names_its_term(value, expected):
    linker = Linker(MODEL_LEDGER, {}, column_labels={"age": "Seniority"})
    passage = make_passage(f"The odds ratio for seniority was {value}.")
    assert list(map(format_proposal, linker.propose_links([passage]))) == [expected]
