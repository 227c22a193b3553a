"""The `scripts` setting."""

import pytest

from prledger.config.loading import load_config
from prledger.errors import InputError
from prledger.pipeline.project import Project
from tests.support.projects import MINIMAL_CONFIG, write_project


def load_scripts(directory, scripts):
    write_project(directory, MINIMAL_CONFIG | {"scripts": scripts})
    return load_config(directory / "config.yaml", {}).scripts


def test_a_path_stands_for_a_script_and_a_name_for_a_list(tmp_path):
    scripts = load_scripts(
        tmp_path, {"a": "a.R", "b": {"script": "b.py", "inputs": "x.csv", "figures": "Fig 2.PDF"}}
    )
    assert (scripts["a"].script, scripts["a"].timeout) == ("a.R", 3600)
    assert (scripts["b"].inputs, scripts["b"].figures) == (["x.csv"], ["Fig 2.PDF"])


@pytest.mark.parametrize(
    ("scripts", "message"),
    [
        ({"a": "a.sh"}, "must end in .py or .R"),
        ({"a/b": "a.py"}, "names a directory"),
        ({"a": "a.py", "A": "b.py"}, "occurs twice"),
        ({"a": {"script": "a.py", "figures": ["../f.pdf"]}}, "without a directory"),
        ({"a": {"script": "a.py", "figures": ["rows.csv"]}}, "must end in one of"),
        ({"a": {"script": "a.py", "figures": ["f.pdf", "F.pdf"]}}, "occurs twice"),
        ({"a": {"script": "a.py", "timeout": 0}}, "timeout"),
    ],
)
def test_an_invalid_script_setting_is_rejected(tmp_path, scripts, message):
    with pytest.raises(InputError, match=message):
        load_scripts(tmp_path, scripts)


@pytest.mark.parametrize("name", ["outputs/numbers.json", "outputs", "."])
def test_an_input_that_the_run_publishes_is_rejected(tmp_path, name):
    load_scripts(tmp_path, {"a": {"script": "a.py", "inputs": [name]}})
    with pytest.raises(InputError, match="second argument"):
        Project(tmp_path, tmp_path, {})
