"""Rows with subgroups, times or weights are published only if `bundle.rows` says so."""

import pytest
import yaml

from prledger.errors import InputError
from prledger.pipeline.project import Project
from tests.support.projects import MINIMAL_CONFIG

IDENTIFYING_SETTINGS = {
    "subgroups": {"columns": {"outcome": "y", "subgroups": ["sex"]}},
    "follow-up time": {"columns": {"outcome": "y", "time": "days"}, "horizon": 365},
    "weight": {"columns": {"outcome": "y", "weight": "w"}},
}


def open_project(directory, settings):
    (directory / "config.yaml").write_text(yaml.safe_dump(MINIMAL_CONFIG | settings))
    return Project(directory, directory, {})


@pytest.mark.parametrize("bundle", [{}, {"bundle": {"training_data": False}}])
@pytest.mark.parametrize("noun", IDENTIFYING_SETTINGS)
def test_identifying_columns_require_the_setting(noun, bundle, tmp_path):
    with pytest.raises(InputError, match=rf"(?s)bundle\.rows.*{noun}.*rows: false.*rows: true"):
        open_project(tmp_path, IDENTIFYING_SETTINGS[noun] | bundle)


@pytest.mark.parametrize("has_rows", [True, False])
@pytest.mark.parametrize("noun", IDENTIFYING_SETTINGS)
def test_either_value_is_accepted(noun, has_rows, tmp_path):
    project = open_project(tmp_path, IDENTIFYING_SETTINGS[noun] | {"bundle": {"rows": has_rows}})
    assert project.config.is_public_release is not has_rows


@pytest.mark.parametrize(
    "settings",
    [
        {"columns": {"outcome": "y", "id": "patient", "cluster": "ward", "fold": "k"}},
        {"datasets": {"test": {"file": "test.csv", "prevalence": 0.1}}},
        IDENTIFYING_SETTINGS["subgroups"] | {"frozen": True},
    ],
)
def test_other_projects_need_no_setting(settings, tmp_path):
    assert not open_project(tmp_path, settings).config.is_public_release
