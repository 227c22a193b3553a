"""The entries that the linker proposes for sentences and table cells."""

import random
from dataclasses import replace

import pytest

from prledger.errors import InputError
from prledger.ledger.measures import StatisticKey
from prledger.ledger.schema import Ledger
from prledger.manuscript.document import CellContext
from prledger.manuscript.linker.generated import GeneratedText
from prledger.manuscript.linker.matching import Linker
from prledger.manuscript.parsers.dispatch import read_manuscript
from tests.support.linking import LEDGER, build_ledger, make_passage, summarize_proposals
from tests.support.projects import REPOSITORY_ROOT

OUTPUTS = REPOSITORY_ROOT / "outputs"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The clinical and extended models had an AP of 0.24 and 0.29, respectively.",
            "old_ap new_ap",
        ),
        ("AP was 0.29 for the extended model and 0.24 for the clinical model.", "new_ap old_ap"),
        ("The simpler model's AP was 0.24 ± 0.06.", "old_ap old_ap_se"),
        ("Adding x2 gave an AUC of 0.74.", "new_auroc"),
        ("Clinical model: AP 0.24 [0.12, 0.41].", "old_ap old_ap_low old_ap_high"),
        (
            "Clinical AP was 0.24 (95% CI 0.12–0.41).",
            "old_ap confidence_percent old_ap_low old_ap_high",
        ),
        ("Clinical AP was 0.24 (IQR 0.12–0.41).", "? ? ?"),
        ("The AP differed between the models (p < 0.001).", "old_minus_new_ap_p"),
        ("Of 1,300 patients, 36 (2.8%) were cases.", "n_test n_positive prevalence"),
        ("The extended model detected 33 of 36 cases (91.7%).", "new_tp n_positive new_recall"),
        ("In women, the extended model had an AUROC of 0.81.", "sex=Female.new_auroc"),
        ("We turn to the validation set. The extended model's AP was 0.41.", "validation.new_ap"),
        ("In the Oslo cohort, the extended model had an AP of 0.29.", "new_ap"),
        (
            "At a threshold of 0.173, the extended model had a recall of 92%.",
            "new_threshold new_recall",
        ),
        ("The SE of the clinical model's AP was 0.06.", "old_ap_se"),
        ("The interval for the clinical AP ran from 0.12 to 0.41.", "old_ap_low old_ap_high"),
        ("The models differed (ΔAP = -0.048).", "old_minus_new_ap"),
        ("The coefficient of x2 was 0.964.", "training.new_coef_x2"),
    ],
)
def test_a_number_is_linked_when_value_and_words_agree(text, expected):
    assert summarize_proposals(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The clinical model had an AP of 0.91.", "!old_ap"),
        ("The clinical model had an AP of 0.285.", "!old_ap"),
        ("The clinical and extended models had an AP of 0.29 and 0.24.", "!old_ap !new_ap"),
        ("In the validation set, the extended model had an AP of 0.29.", "!validation.new_ap"),
        ("The clinical model had an AP of 0.24 (0.12–0.44).", "? ? !old_ap_high"),
    ],
)
def test_a_number_is_wrong_when_its_context_certainly_names_another_value(text, expected):
    assert summarize_proposals(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The tubes held 0.237 ml.",
        "AP was 0.58.",
        "In the validation cohort, the extended model had an AP of 0.29.",
        "In an earlier study, the clinical model had an AP of 0.91.",
        "The extended model had an accuracy of 0.744.",
        "The extended model had 80 positives.",
    ],
)
def test_an_ambiguous_number_is_neither_linked_nor_wrong(text):
    assert summarize_proposals(text) == "?"


def test_a_sensitivity_at_another_threshold_is_another_number():
    for percentage in "92%", "75%":
        text = f"At a threshold of 0.30, the sensitivity of the extended model was {percentage}."
        assert summarize_proposals(text).split()[1] == "?"


def test_the_only_model_needs_no_name():
    ledger = build_ledger({StatisticKey("ap", "test", "m"): 0.581}, {"m": "Risk score"})
    assert summarize_proposals("AP was 0.58.", "AP was 0.59.", ledger=ledger) == "m_ap !m_ap"


def test_a_difference_in_the_opposite_order_is_marked_negated():
    text = "The extended model improved AP by 0.048 (-0.09 to 0.19)."
    proposals = Linker(LEDGER, {}).propose_links([make_passage(text)])
    assert [proposal.match.about.part for proposal in proposals] == [None, "high", "low"]
    assert all(
        proposal.negated and proposal.numeral.matches_entry(proposal.match, negated=True)
        for proposal in proposals
    )


def test_a_cell_is_named_by_its_row_column_and_caption():
    def make_cell(text, column, caption=""):
        return make_passage(text, cell=CellContext(1, caption, "Extended model", column))

    assert (
        summarize_proposals(make_cell("91.7", "Sensitivity (%)"), make_cell("33", "TP"))
        == "new_recall new_tp"
    )
    assert summarize_proposals(make_cell("0.41", "AP", "Validation set")) == "validation.new_ap"
    clinical = make_passage("0.24 (0.06)", cell=CellContext(1, "", "Clinical model", "AP (SE)"))
    assert summarize_proposals(clinical) == "old_ap old_ap_se"
    assert summarize_proposals(make_cell("0.91", "AP")) == "!new_ap"


def test_an_entry_with_another_value_is_not_a_candidate():
    (proposal,) = Linker(LEDGER, {}).propose_links(
        [make_passage("Oddly, the extended AUC fell near 0.79.")]
    )
    assert (proposal.match, proposal.is_near_measure) == (None, True)
    assert proposal.candidates == []


def test_a_vocabulary_adds_names_and_rejects_unknown_keys():
    text = "Our tool had a lift area of 0.29."
    assert summarize_proposals(text) == "?"
    assert (
        summarize_proposals(text, vocabulary={"new": ["our tool"], "ap": ["lift area"]}) == "new_ap"
    )
    with pytest.raises(InputError, match="is no model, data set or measure"):
        Linker(LEDGER, {"neww": ["ours"]})


@pytest.mark.parametrize(
    "name", ["captions.md", "methods.md", "table.md", "table.tex", "table.docx"]
)
def test_generated_text_links_fully_until_a_digit_changes(name):
    generated_passages = read_manuscript(OUTPUTS / name).passages if "table" not in name else ()
    ledger = Ledger.from_json((OUTPUTS / "numbers.json").read_bytes())
    linker = Linker(ledger, {}, None, GeneratedText(lambda: generated_passages))
    passages = read_manuscript(OUTPUTS / name).passages
    proposals = linker.propose_links(passages)
    assert proposals
    assert [proposal.numeral.text for proposal in proposals if not proposal.match] == []
    for index in random.Random(0).sample(range(len(proposals)), min(len(proposals), 15)):
        numeral = proposals[index].numeral
        text, offset = numeral.passage.text, numeral.start + len(numeral.text.rstrip("%")) - 1
        mutated_text = f"{text[:offset]}{(int(text[offset]) + 3) % 10}{text[offset + 1 :]}"
        mutated_passages = [
            replace(item, text=mutated_text) if item is numeral.passage else item
            for item in passages
        ]
        assert not linker.propose_links(mutated_passages)[index].match, mutated_text
