"""False and foreign statements whose values equal ledger entries. All are model-labelled."""

import pytest

from prledger.ledger.measures import StatisticKey
from prledger.manuscript.document import CellContext
from prledger.manuscript.linker.matching import Linker
from tests.support.linking import build_ledger, make_passage

VALUES = {
    StatisticKey("confidence_percent", None): 95,
    StatisticKey("n_test", "test"): 412,
    StatisticKey("n_positive", "test"): 103,
    StatisticKey("n_negative", "test"): 309,
    StatisticKey("auroc", "test", "net"): 0.843,
    StatisticKey("auroc", "test", "net", part="low"): 0.801,
    StatisticKey("auroc", "test", "net", part="high"): 0.882,
    StatisticKey("auroc", "test", "tree"): 0.721,
    StatisticKey("auroc", "test", "net", "tree"): 0.122,
    StatisticKey("auroc", "test", "net", "tree", "p"): 0.003,
    StatisticKey("auroc", "test", "net", group=("sex", "Female")): 0.861,
    StatisticKey("auroc", "test", "net", group=("sex", "Male")): 0.823,
    StatisticKey("ap", "test", "net"): 0.634,
    StatisticKey("threshold", "test", "net"): 0.3,
    StatisticKey("recall", "test", "net"): 0.786,
    StatisticKey("specificity", "test", "net"): 0.912,
}
LINKER = Linker(build_ledger(VALUES, {"net": "Neural network", "tree": "Decision tree"}), {})
CLAUSES = [
    "the neural network had an AUROC of 0.843",
    "the neural network had an AUROC of 0.84 (95% CI 0.80-0.88)",
    "the AP of the neural network was 0.634",
    "the neural network had a sensitivity of 78.6% and a specificity of 91.2%",
    "the decision tree achieved an AUC of 0.72",
]
TRUE_TEMPLATES = [
    "{}.",
    "Overall, {} (Table 2).",
    "We found that {}.",
    "In the test set, {}.",
    "To summarise the comparison, we found that {}.",
    "{}, which suggests clinical value.",
    "{} but was expensive.",
]
FOREIGN_TEMPLATES = [
    "In Bergen, {}.", "According to Lee, {}.", "{} ※.", "{} [12].", "{} (Lee 2019).",
    "In their study, {}.", "We assumed that {}.", "If {}, we stopped.", "It is not true that {}.",
    "Among children, {}.", "Among controls, {}.", "In men, {}.", "In the training set, {}.",
    "On external validation, {}.", "In the validation cohort, {}.", "Before tuning, {}.",
    "At 5 years, {}.", "In 200 patients, {}.", "{} in smokers.", "{}?", "Without age, {}.",
    "In the bootstrap samples, {}.", "In cross-validation, {}.", "Lee built a decision tree. {}.",
    "We turned to a second cohort. {}.", "We kept only older patients. {}.",
    "We turn to the training set. {}.", "In patients over 65, {}.",
    "To test transfer in smokers, we found that {}.", "{}, which was reported by Lee.",
    "{}, which holds only for smokers.", "{}, which is false.", "{} but was tested abroad.",
    "The analysis was repeated in smokers. {}.",
    "{}, which matches the claim of Lee.", "{}, which nobody could confirm.",
]  # fmt: skip


def list_matches(*passages):
    return [proposal.match and proposal.match.id for proposal in LINKER.propose_links(passages)]


def fill_template(template, clause):
    starts_sentence = template.startswith("{}") or ". {}" in template
    return make_passage(
        template.format(clause[0].upper() + clause[1:] if starts_sentence else clause)
    )


@pytest.mark.parametrize("template", TRUE_TEMPLATES)
def test_recognised_context_links_every_number(template):
    for clause in CLAUSES:
        matches = list_matches(fill_template(template, clause))
        assert matches
        assert all(matches), clause


@pytest.mark.parametrize("template", FOREIGN_TEMPLATES)
def test_foreign_context_links_no_number(template):
    for clause in CLAUSES:
        assert not any(list_matches(fill_template(template, clause))), clause


@pytest.mark.parametrize(
    "text",
    [
        "The neural network had a higher AUROC than the decision tree (0.84 vs 0.72; p = 0.003).",
        "The neural network improved the AUROC by 0.122 over the decision tree.",
        "The AUROC of the decision tree was 0.122 lower than that of the neural network.",
        "The difference in AUROC between the neural network and the decision tree was 0.122.",
        "The neural network had an AUROC of 0.861 in women and 0.823 in men.",
        "At a threshold of 0.3, the neural network detected 78.6% of cases.",
        "The neural network had an AUROC of 0.843, compared with 0.721 for the decision tree.",
        "The neural network had an AP of 0.634. Its AUROC was 0.843.",
        "The neural network showed excellent discrimination, with an AUROC of 0.84.",
        "The decision tree performed poorly (AUROC = 0.72).",
        "The test set included 412 patients, of whom 103 were cases.",
    ],
)
def test_true_statement_links_every_number(text):
    matches = list_matches(make_passage(text))
    assert matches
    assert all(matches)


@pytest.mark.parametrize(
    "text",
    [
        "The decision tree improved the AUROC by 0.122 over the neural network.",
        "The neural network reduced the AUROC by 0.122 compared with the decision tree.",
        "The neural network was outperformed by the decision tree, by an AUROC of 0.122.",
        "The neural network had a lower AUROC than the decision tree (0.84 vs 0.72).",
        "The neural network had a higher AUROC than the decision tree (0.72 vs 0.84).",
        "The neural network outperformed the decision tree, with an AUROC of 0.72.",
        "The neural network improved the AUROC by 0.843.",
        "The neural network and the decision tree had an AUROC of 0.72.",
        "The neural network had an AUROC of 0.823 in women and 0.861 in men.",
        "The neural network had an AUROC of 0.861.",
        "The neural network had an AUROC of 0.84 (90% CI 0.80-0.88).",
        "The neural network had an AUROC of 0.84 (0.80-0.89).",
        "At a threshold of 0.5, the neural network had a sensitivity of 78.6%.",
        "At a specificity of 95%, the neural network had a sensitivity of 78.6%.",
        "The neural network missed 78.6% of cases.",
        "The neural network detected 78.6% of controls.",
        "The neural network had a specificity of 78.6% and a sensitivity of 91.2%.",
        "A neural classifier had an AUROC of 0.843.",
        "Radiologists had a sensitivity of 78.6%.",
        "We also asked two readers. The sensitivity was 78.6%.",
        "The neural network should reach an AUROC of 0.843.",
        "The neural network had an AUROC above 0.843.",
        "We excluded 412 patients.",
        "The neural network improved the AUROC to 0.122.",
        "The neural network gave a relative gain in AUROC of 12.2% over the decision tree.",
        "The neural network showed apparent discrimination, with an AUROC of 0.84.",
    ],
)
def test_false_statement_links_no_number(text):
    assert not any(list_matches(make_passage(text)))


@pytest.mark.parametrize(
    ("heading", "is_linked"),
    [
        ("3.1 Results", True),
        ("Related work", False),
        ("Older patients", False),
        ("Men", False),
        ("Results in children", False),
    ],
)
def test_section_heading_qualifies_its_numbers(heading, is_linked):
    assert any(list_matches(make_passage(CLAUSES[0], heading=heading))) == is_linked


@pytest.mark.parametrize(
    ("caption", "row", "column", "is_linked"),
    [
        ("Table 2. Performance in the test set (n = 412).", "Neural network", "Recall", True),
        ("", "Neural network", "Sensitivity at threshold 0.3", True),
        ("", "Neural network", "Sensitivity at threshold 0.5", False),
        ("", "Neural network", "Sensitivity (99% CI)", False),
        ("", "Neural network", "Target sensitivity", False),
        ("", "Neural network ※", "Sensitivity", False),
        ("", "Neural network (2019)", "Sensitivity", False),
        ("", "Neural network + reader", "Sensitivity", False),
        ("", "Radiologist", "Sensitivity", False),
        ("Table 2. Published results.", "Neural network", "Sensitivity", False),
        ("Table 2. Performance in women.", "Neural network", "Sensitivity", False),
        ("Table 2. Performance (n = 96).", "Neural network", "Sensitivity", False),
        ("Table 2. Performance. Values are from Lee.", "Neural network", "Sensitivity", False),
    ],
)
def test_headings_and_caption_qualify_a_cell(caption, row, column, is_linked):
    cell = make_passage("0.786", cell=CellContext(1, caption, row, column))
    assert any(list_matches(cell)) == is_linked


def test_text_cell_qualifies_its_row():
    cells = [
        make_passage(text, cell=CellContext(1, "", "Neural network", column))
        for text, column in [("0.786", "Sensitivity"), ("Lee", "Source")]
    ]
    assert not any(list_matches(*cells))


def test_wrong_estimate_does_not_unlink_its_neighbour():
    text = "The neural network had an AUROC of 0.851 and an AP of 0.634."
    assert [bool(match) for match in list_matches(make_passage(text))] == [False, True]


@pytest.mark.parametrize(
    ("row", "measure", "text", "is_linked"),
    [
        ("Healthy (n = 309)", "specificity", "0.912", True),
        ("Smokers (n = 412)", "specificity", "0.912", False),
        ("Smokers (n = 309)", "sensitivity", "0.786", False),
        ("Healthy", "specificity", "0.912", False),
    ],
)
def test_row_size_identifies_the_negative_class(row, measure, text, is_linked):
    cell = make_passage(text, cell=CellContext(1, "", row, f"Neural network {measure}"))
    assert any(list_matches(cell)) == is_linked


def test_described_dataset_caption_needs_corroboration():
    context = CellContext(1, "Test set with smokers removed", "Neural network", "Sensitivity")
    assert not any(list_matches(make_passage("0.786", cell=context)))


def test_unknown_column_distinguishes_repeated_rows():
    cells = [
        make_passage(text, cell=CellContext(1, "", "Neural network", column))
        for text, column in [("7", "Epochs"), ("0.843", "AUROC"), ("9", "Epochs"), ("0.5", "AUROC")]
    ]
    assert not any(list_matches(*cells))
