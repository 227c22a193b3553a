"""The consequences of a corrected number: reopened neighbours, reviews and redone changes."""

import re

import pytest

from prledger.ledger.cohort_cells import CohortCell
from prledger.ledger.measures import StatisticKey
from prledger.manuscript.commands.link import link_manuscript
from tests.support.updating import LinkedPaper

OLD_AP, NEW_AP = StatisticKey("ap", "test", "old"), StatisticKey("ap", "test", "new")
DIFFERENCE = StatisticKey("ap", "test", "old", "new")
P_VALUE, DIFFERENCE_LOW = DIFFERENCE.with_fields(part="p"), DIFFERENCE.with_fields(part="low")
RATIO_HIGH = StatisticKey("oe", "test", "old", part="high")
AP_LOW = OLD_AP.with_fields(part="low")
COMPARISON = "The clinical model had a higher AP than the extended model (0.61 vs 0.52)."


@pytest.mark.parametrize("decision", ["not ours"])
@pytest.mark.parametrize("is_manual", [False, True])
def test_a_correction_reopens_the_unlinked_numbers_of_its_sentence(tmp_path, decision, is_manual):
    text = "The clinical model had an AP of 0.61 (jackknife SE 0.033). Mean age was 63.2."
    paper = LinkedPaper(tmp_path / "p.md", text, {OLD_AP: 0.61}, [OLD_AP, decision, decision])
    expected_statuses = ["right", "not checked", paper.list_statuses()[2]]
    paper.write_ledger({OLD_AP: 0.48})
    if is_manual:
        paper.replace_text("0.61", "0.48")
    report, exit_status = paper.run_update()
    assert exit_status == 3
    assert re.findall(r"Reopened: .*: (\S+) \(not linked", report) == ["0.033"]
    for _ in range(2):
        assert paper.list_statuses() == expected_statuses
        paper.run_link()


def test_link_does_not_close_a_reopened_number_that_equals_an_entry(tmp_path):
    text = "The clinical model had an AP of 0.61, and the extended model had an AP of 0.32."
    paper = LinkedPaper(tmp_path / "p.md", text, {OLD_AP: 0.61, NEW_AP: 0.32}, [OLD_AP, "not ours"])
    paper.write_ledger({OLD_AP: 0.48, NEW_AP: 0.32})
    paper.run_update()
    paper.run_link()
    assert paper.list_statuses() == ["right", "not checked"]
    paper.links_path.write_text(paper.links_path.read_text().replace('id: "?"', "id: not ours"))
    paper.run_link()
    assert paper.list_statuses() == ["right", "acknowledged"]
    assert paper.run_update() == ("No linked number is stale.", 0)


def test_a_change_of_precision_reopens_nothing(tmp_path):
    text = "The clinical model had an AP of 0.61 at a dose of 2.5 mg."
    paper = LinkedPaper(tmp_path / "p.md", text, {OLD_AP: 0.612}, [OLD_AP, "not ours"])
    paper.replace_text("0.61", "0.612")
    assert paper.list_statuses() == ["right", "acknowledged"]


@pytest.mark.parametrize(
    ("text", "key", "old_value", "new_value", "expected"),
    [
        ("It differed (p = 0.03).", P_VALUE, 0.03, 0.21, "p crosses 0.05"),
        ("It did not differ (p = 0.30).", P_VALUE, 0.3, 0.049, "p crosses 0.05"),
        ("It differed (p = 0.03).", P_VALUE, 0.03, 0.01, None),
        ("It differed (p < 0.001).", P_VALUE, 0.0002, 0.004, "the bound < 0.001 no longer holds"),
        ("The lower limit was 0.02.", DIFFERENCE_LOW, 0.02, -0.03, "lower limit crosses 0 "),
        ("The lower limit was 0.02.", DIFFERENCE_LOW, 0.02, 0.07, None),
        ("The upper limit was 0.93.", RATIO_HIGH, 0.93, 1.08, "upper limit crosses 1 "),
        ("The upper limit was 1.21.", RATIO_HIGH, 1.21, 1.08, None),
        ("The lower limit was 0.42.", AP_LOW, 0.42, 0.58, None),
    ],
)
def test_update_names_a_crossed_boundary(tmp_path, text, key, old_value, new_value, expected):
    values = {key.with_fields(part=part): 0.5 for part in (None, "low", "high")}
    paper = LinkedPaper(tmp_path / "p.md", text, values | {key: old_value}, [key])
    paper.write_ledger(values | {key: new_value})
    report, exit_status = paper.run_update()
    assert exit_status == (3 if expected else 0)
    assert (expected or "Updated 1 number") in report


@pytest.mark.parametrize("resolution", ["reword", "delete"])
@pytest.mark.parametrize("is_manual", [False, True])
def test_a_changed_order_awaits_review(tmp_path, resolution, is_manual):
    values = {OLD_AP: 0.61, NEW_AP: 0.52}
    paper = LinkedPaper(tmp_path / "p.md", COMPARISON, values, [OLD_AP, NEW_AP])
    paper.write_ledger(values | {OLD_AP: 0.44})
    if is_manual:
        paper.replace_text("0.61", "0.44")
    for _ in range(2):
        report, exit_status = paper.run_update()
        assert "change order (0.61 vs 0.52 -> 0.44 vs 0.52)" in report
        assert exit_status == paper.run_check().exit_status == 3
        paper.run_link()
    if resolution == "reword":
        paper.replace_text("higher", "lower")
    else:
        paper.links_path.write_text(re.sub(r" +review: .*\n", "", paper.links_path.read_text()))
    assert paper.run_update()[1] == paper.run_check().exit_status == 0


@pytest.mark.parametrize(("new_value", "expected_status"), [(0.44, 3), (0.58, 0)])
def test_a_changed_order_in_a_column_is_named_once(tmp_path, new_value, expected_status):
    text = "| Model | AP |\n|---|---|\n| Clinical model | 61% |\n| Extended model | 0.52 |\n"
    values = {OLD_AP: 0.61, NEW_AP: 0.52}
    paper = LinkedPaper(tmp_path / "p.md", text, values, [OLD_AP, NEW_AP])
    paper.write_ledger(values | {OLD_AP: new_value})
    assert paper.run_update()[1] == expected_status
    assert paper.run_update()[1] == paper.run_check().exit_status == 0


@pytest.mark.parametrize("name", ["p.md", "p.docx"])
def test_a_reverted_number_is_stale_and_is_updated_again(tmp_path, name):
    text = "The clinical model had an AP of 0.61."
    paper = LinkedPaper(tmp_path / name, text, {OLD_AP: 0.61}, [OLD_AP])
    original = paper.path.read_bytes()
    for value in (0.48, 0.37):
        paper.write_ledger({OLD_AP: value})
        assert paper.run_update()[1] == 0
    paper.path.write_bytes(original)
    assert paper.list_statuses() == ["stale"]
    assert "[0.61 -> 0.37]" in paper.run_update()[0]
    assert paper.list_statuses() == ["right"]


MARKDOWN_TABLE = "| Test | p |\n|-|-|\n| Ours | CELL |\n"
LATEX_TABLE = "\\begin{tabular}{ll}\nTest & p \\\\\nOurs & CELL \\\\\n\\end{tabular}\n"


@pytest.mark.parametrize(
    ("name", "template", "cell", "expected_cell"),
    [
        ("p.md", MARKDOWN_TABLE, "<0.001", "0.005"),
        ("p.md", MARKDOWN_TABLE, "< 0.001", "0.005"),
        ("p.tex", LATEX_TABLE, "$<0.001$", "$0.005$"),
        ("p.tex", LATEX_TABLE, "$<$0.001", "0.005"),
    ],
)
def test_a_broken_bound_in_a_cell_becomes_the_p_value(
    tmp_path, name, template, cell, expected_cell
):
    values = {DIFFERENCE.with_fields(part=part): 0.5 for part in (None, "low", "high")}
    text = template.replace("CELL", cell)
    paper = LinkedPaper(tmp_path / name, text, values | {P_VALUE: 0.0002}, [P_VALUE])
    paper.write_ledger(values | {P_VALUE: 0.0052})
    paper.run_update()
    assert paper.path.read_text() == template.replace("CELL", expected_cell)
    assert paper.list_statuses() == ["right"]


@pytest.mark.parametrize(
    ("measure", "other_column", "is_reported"),
    [("cohort_mean", "age", True), ("cohort_sd", "age", False), ("cohort_mean", "pulse", False)],
)
def test_only_one_characteristics_estimates_change_order(
    tmp_path, measure, other_column, is_reported
):
    first = StatisticKey(measure, "test", cohort=CohortCell("positive", column="age"))
    second = StatisticKey(measure, "test", cohort=CohortCell("negative", column=other_column))
    text = "They were 61.2 and 60.4."
    paper = LinkedPaper(tmp_path / "p.md", text, {first: 61.2, second: 60.4}, [first, second])
    paper.write_ledger({first: 59.9, second: 60.4})
    assert ("change order" in paper.run_update()[0]) == is_reported


@pytest.mark.parametrize(("answer", "status"), [("1", "right"), ("n", "acknowledged")])
def test_one_answer_covers_an_estimate_and_its_confidence_level(
    tmp_path, monkeypatch, answer, status
):
    values = {OLD_AP: 0.612, AP_LOW: 0.524, OLD_AP.with_fields(part="high"): 0.703}
    values[StatisticKey("confidence_percent", None)] = 95
    text = "Oddly, we got 0.612 (95% CI 0.524 to 0.703)."
    paper = LinkedPaper(tmp_path / "p.md", text, values, ["?"] * 4)
    answers = iter([answer])
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    link_manuscript(paper.path, tmp_path, None, interactive=True)
    assert paper.list_statuses() == [status] * 4
