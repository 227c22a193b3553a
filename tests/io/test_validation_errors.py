"""No error about an invalid value shows pydantic's internals."""

import re
from functools import partial

import pytest
import yaml

import prledger
from prledger.config.datasets import Columns, Dataset
from prledger.config.figure import Figure
from prledger.config.loading import load_config
from prledger.config.model import Model
from prledger.config.project import Config
from prledger.config.settings import OperatingPoint
from prledger.ledger.schema import Ledger
from prledger.manuscript.links import read_links_file
from tests.support.projects import MINIMAL_CONFIG, write_project

INTERNALS = re.compile(
    r"pydantic|\[type=|validation error|function-|constrained-|(list|dict)\[|\[key\]|instance of"
    r"|after validation|Input should|\.(str|float|int)\b|Value error"
)
BAD_VALUES = ["", "x", "-1", [], [["x"]], {"x": ["x", {}]}, {"": ""}]
SECTIONS = {
    Config: lambda entry: entry,
    Columns: lambda entry: {"columns": {"outcome": "y"} | entry},
    Dataset: lambda entry: {"datasets": {"test": {"file": "a.csv"} | entry}},
    Model: lambda entry: {"models": {"s": entry}},
    Figure: lambda entry: {"figure": entry},
    OperatingPoint: lambda entry: {"operating_point": {"rule": "youden"} | entry},
}


def get_error_message(function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except prledger.InputError as error:
        return str(error)
    return ""


@pytest.mark.parametrize("section", SECTIONS)
def test_config_errors_show_no_internals(tmp_path, section):
    for name in section.model_fields:
        for value in BAD_VALUES:
            settings = MINIMAL_CONFIG | SECTIONS[section]({name: value})
            message = get_error_message(load_config, tmp_path / "config.yaml", settings)
            assert not INTERNALS.search(message), message


def test_a_union_gives_one_message_with_each_allowed_type(tmp_path):
    settings = MINIMAL_CONFIG | {"columns": {"outcome": "y", "id": {"a": "b"}}}
    message = get_error_message(load_config, tmp_path / "config.yaml", settings)
    assert message == "config.yaml, columns.id: expected text or a list."


@pytest.mark.parametrize("name", ["level", "method", "replicates", "seed", "bands"])
def test_evaluate_names_an_invalid_argument(name):
    evaluate = partial(prledger.evaluate, [1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1])
    for value in BAD_VALUES:
        assert get_error_message(evaluate, **{name: value}).startswith(f"{name}: expected ")


@pytest.mark.parametrize("value", BAD_VALUES)
def test_stored_files_show_no_internals(tmp_path, value):
    content = {"schema": "prledger/links/2", "passages": [{"numbers": [{"typed": [value]}]}]}
    write_project(tmp_path, None, {"links.yaml": yaml.safe_dump(content)})
    for message in (
        get_error_message(read_links_file, tmp_path / "links.yaml"),
        get_error_message(Ledger.from_json, repr(value).replace("'", '"').encode()),
    ):
        assert message
        assert not INTERNALS.search(message), message
