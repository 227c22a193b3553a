"""The setting `header`, with and without a header in the file."""

import pytest

from prledger import InputError
from tests.support.tables import get_scores, load_content

ROWS = "a,1,0.9\nb,0,0.2\n"
DATASET = {"header": ["id", "y", "s"]}


@pytest.mark.parametrize(
    "first_line",
    ["", "id,y,s\n", "\nkey,truth,prob\n", "0,1,2\n", ",0,1\n", "# id,y,1\n", ",p,p\n"],
)
def test_header_replaces_the_files_own_header(tmp_path, first_line):
    dataset = load_content(tmp_path, first_line + ROWS, DATASET)
    assert get_scores(dataset) == [0.9, 0.2]
    assert any("replaces" in note for note in dataset.notes) == bool(first_line)


@pytest.mark.parametrize(
    ("content", "expected_text"),
    [
        ("id,s,y\n" + ROWS, "another order"),
        ("c,1,oops\n" + ROWS, "line 1.*not a number"),
        ("c,true,oops\na,true,0.9\nb,false,0.2\n", "line 1.*not a number"),
        ("key,truth,prob\n" + ROWS + "c,1,oops\n", "line 4.*not a number"),
    ],
)
def test_no_row_is_lost_or_renamed_by_mistake(tmp_path, content, expected_text):
    with pytest.raises(InputError, match=expected_text):
        load_content(tmp_path, content, DATASET)


def test_a_first_line_of_0_and_1_is_data_only_if_it_resembles_the_rest(tmp_path):
    dataset = {"header": ["y", "s"]}
    assert get_scores(load_content(tmp_path, "0,1\n1,3\n0,2\n", dataset)) == [1, 3, 2]
    with pytest.raises(InputError, match="default header"):
        load_content(tmp_path, "0,1\n1,0.9\n0,0.2\n", dataset)
