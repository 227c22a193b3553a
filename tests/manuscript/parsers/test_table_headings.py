"""The row and column headings of table cells."""

import pytest

from prledger.manuscript.parsers.table_headings import compute_cell_headings, is_value_cell
from tests.support.markup import parse_markup
from tests.support.word import make_table, parse_document

GRID = [
    ["Model", "Sex", "AP"],
    ["Test set", "", ""],
    ["Net", "Male", "0.1"],
    ["", "Female", "0.2"],
    ["Validation set", "", ""],
    ["Tree", "All", "0.3 (SD 0.1)"],
]


@pytest.mark.parametrize("text", ["12 (4%)", "3 to 5", "0.81 (SD 0.02)", "<.001"])
def test_a_number_is_a_value_cell(text):
    assert is_value_cell(text)


@pytest.mark.parametrize("text", ["", "95% CI", "Top 10", "5 years"])
def test_a_label_is_not_a_value_cell(text):
    assert not is_value_cell(text)


def test_a_subheader_replaces_the_last_header_row():
    grid = [["", "Test"], ["", "AP"], ["Net", "0.1"], ["", "AUC"], ["Net", "0.2"]]
    headings = compute_cell_headings(grid, 2, {3})
    assert (headings[2][1], headings[4][1]) == (("Net", "Test AP"), ("Net", "Test AUC"))


def test_word_and_markdown_apply_sections_and_blank_labels_alike(tmp_path):
    header, *body = (f"| {' | '.join(row)} |" for row in GRID)
    markdown = parse_markup(tmp_path, "md", "\n".join([header, "|--|--|--|", *body]))
    for manuscript in (markdown, parse_document(tmp_path, make_table(*GRID))):
        cells = [passage.cell for passage in manuscript.passages if passage.text[0].isdigit()]
        assert [cell.headings for cell in cells] == [
            "Test set Net Male | AP",
            "Test set Net Female | AP",
            "Validation set Tree All | AP",
        ]


def test_a_number_under_the_heading_model_is_a_row_label():
    grid = [["Task", "Model", "AP"], ["AF", "1.5", "0.54"], ["", "2", "0.61"]]
    headings = compute_cell_headings(grid, 1)
    assert [row[2].row for row in headings[1:]] == ["AF 1.5", "AF 2"]
