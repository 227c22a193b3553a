"""Telling a header from a row of data."""

import pytest

from prledger import InputError
from tests.support.projects import run_cli
from tests.support.tables import load_content


@pytest.mark.parametrize("first_line", ["1,0.95", "p1,1,0.95", "sick,0.95", "1;0,95"])
def test_a_header_that_looks_like_data_is_rejected(tmp_path, first_line):
    text = "".join(first_line.replace("95", digits) + "\n" for digits in ("95", "15", "25"))
    with pytest.raises(InputError, match="looks like data"):
        load_content(tmp_path, text, columns={"outcome": "1"}, models={"s": {"column": "0.95"}})
    result = run_cli("init", tmp_path / "new", "--predictions", tmp_path / "test.csv")
    assert result.status == 2
    assert "looks like data" in result.stderr


@pytest.mark.parametrize(("header", "outcome"), [("0,1", "0"), ("y,1", "y")])
def test_numbered_columns_can_be_a_header(tmp_path, header, outcome):
    settings = {"columns": {"outcome": outcome}, "models": {"s": {"column": "1"}}}
    assert load_content(tmp_path, f"{header}\n1,0.9\n0,0.2\n", **settings).table.row_count == 2
