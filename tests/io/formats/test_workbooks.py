"""Excel workbooks."""

import io

import pandas as pd
import pytest

from prledger import InputError
from tests.support.tables import ID_COLUMNS, build_workbook, get_scores, load_content

FRAME = pd.DataFrame({"id": list("abcd"), "y": [1, 0, 1, 0], "s": [0.8, 0.8, 0.3, -0.1]})


def build_offset_workbook(**frames):
    """Return a workbook with a sheet per frame, whose header starts in cell B3."""
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        for sheet_name, frame in frames.items():
            frame.to_excel(writer, sheet_name=sheet_name, index=False, startrow=2, startcol=1)
    return buffer.getvalue()


def test_only_text_cells_follow_the_decimal_setting(tmp_path):
    content = build_workbook(["y", "s"], [1, 4.125], [0, "2,5"], [1, "1.234"], [0, "NA"])
    dataset = load_content(tmp_path, content, decimal=",", missing="drop")
    assert get_scores(dataset) == [4.125, 2.5, 1234]


def test_a_numeric_id_is_its_digits(tmp_path):
    content = build_workbook(["id", "y", "s"], [1021.0, 1, 2], ["007", 0, 1])
    assert load_content(tmp_path, content, columns=ID_COLUMNS).ids.to_pylist() == ["1021", "007"]


def test_the_sheet_that_has_the_columns_is_read(tmp_path):
    notes = pd.DataFrame({"note": ["x"]})
    content = build_offset_workbook(notes=notes, data=FRAME.assign(s=[4, 3, 2, 1]))
    assert get_scores(load_content(tmp_path, content)) == [4, 3, 2, 1]


def test_one_of_two_matching_sheets_must_be_named(tmp_path):
    content = build_offset_workbook(a=FRAME, b=FRAME.assign(s=[4, 3, 2, 1]))
    with pytest.raises(InputError, match=r'test\.csv.*sheets "a", "b" all have the columns'):
        load_content(tmp_path, content)
    assert get_scores(load_content(tmp_path, content, {"sheet": "b"})) == [4, 3, 2, 1]


def test_an_error_names_the_sheet_and_its_row(tmp_path):
    content = build_offset_workbook(a=FRAME.assign(s=[1, 2, "x", 4]))
    with pytest.raises(InputError, match=r'test\.csv, sheet "a", row 6, column "s"'):
        load_content(tmp_path, content)


def test_a_hidden_sheet_is_read_only_by_name_and_hidden_rows_are_noted(tmp_path):
    def hide_data(workbook):
        data_sheet = workbook.active
        workbook.active = workbook.create_sheet("notes")
        data_sheet.sheet_state = "hidden"
        data_sheet.row_dimensions[3].hidden = True

    content = build_workbook(["y", "s"], [1, 2], [0, 1], edit_workbook=hide_data)
    with pytest.raises(InputError, match='hidden sheet "Sheet"'):
        load_content(tmp_path, content)
    dataset = load_content(tmp_path, content, {"sheet": "Sheet"})
    assert "1 hidden or filtered-out rows" in dataset.notes[0]
