"""No published file has a name that Windows reserves."""

import pytest

from prledger import InputError
from prledger.pipeline.project import Project
from tests.support.projects import MINIMAL_CONFIG, write_project


def open_project(directory, settings):
    return Project(write_project(directory, MINIMAL_CONFIG | settings), directory, {})


@pytest.mark.parametrize("key", ["aux", "CON", "com1"])
def test_a_reserved_data_set_key_is_rejected(tmp_path, key):
    with pytest.raises(InputError, match=f'the key "{key}" would name the file'):
        open_project(tmp_path, {"datasets": {"test": "a.csv", key: "b.csv"}})


def test_a_reserved_model_key_is_rejected_only_if_it_names_a_file(tmp_path):
    settings = {"models": {"aux": {}}, "datasets": {"test": "a.csv", "validation": "b.csv"}}
    open_project(tmp_path, settings)
    with pytest.raises(InputError, match=r"decisions/aux\.json"):
        open_project(tmp_path, settings | {"operating_point": {"rule": "youden"}})
