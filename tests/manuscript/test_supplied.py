"""Reading the `--supplied` file."""

import pytest

from prledger.errors import InputError
from prledger.manuscript.supplied import read_supplied_entries
from tests.support.linking import LEDGER


def parse_supplied(directory, text):
    (directory / "results.csv").write_text(text)
    return read_supplied_entries(directory / "results.csv", LEDGER)


@pytest.mark.parametrize(
    "text",
    ["id,value\nage,63.20\n", "ID; Value\n\nage; 63.20\n", 'id\tvalue\n"age"\t63.20'],
)
def test_a_value_is_read_with_any_delimiter(tmp_path, text):
    (entry,) = parse_supplied(tmp_path, text).values()
    assert (entry.id, entry.value, entry.display) == ("age", 63.2, "63.20")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "results.csv"),
        ("age,63.2\n", "the header id,value"),
        ("id,value,sd\nage,63,2\n", "the header id,value"),
        ("id,value\nage,63,2\n", "line 2"),
        ("id;value\nage;63,2\n", "line 2: .* is not an id and a number"),
        ("id,value\n\nage,nan\n", "line 3: .* is not an id and a number"),
        ("id,value\nage,\n", "line 2: .* is not an id and a number"),
        ("id,value\nage,1\nage,2\n", 'line 3: the id "age" is taken'),
        ("id,value\nold_ap,1\n", 'line 2: the id "old_ap" is taken'),
    ],
)
def test_an_invalid_file_is_rejected_with_its_location(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        parse_supplied(tmp_path, text)
