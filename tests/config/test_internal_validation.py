"""The section `internal_validation`, and the data sets that it makes evaluated."""

import pytest

from prledger.config.loading import load_config
from prledger.config.project import Config
from prledger.errors import InputError
from prledger.plan import build_plan
from tests.support.projects import write_project

BOOTSTRAP = {"method": "bootstrap"}
BY_CENTRE = {"method": "cross_validation", "by": "centre"}


@pytest.fixture
def load_settings(tmp_path):
    def load(**settings):
        defaults = {
            "datasets": {"training": "cohort.csv"},
            "columns": {"outcome": "y"},
            "models": {"m": {"features": ["age"]}},
            "internal_validation": BOOTSTRAP,
        }
        return load_config(write_project(tmp_path, defaults | settings) / "config.yaml")

    return load


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["training"], ["training"]),
        (["validation", "training"], ["training", "validation"]),
        (["training", "later", "test"], ["test", "later", "training"]),
    ],
)
def test_the_primary_dataset_is_first_and_has_the_main_outputs(load_settings, names, expected):
    config = load_settings(datasets={name: f"{name}.csv" for name in names})
    plan = build_plan(config)
    assert config.evaluated_datasets == expected
    assert sorted(plan.source_datasets) == sorted(names)
    assert [plan.get_curves_path(name) for name in expected] == [
        "outputs/curves.csv",
        *(f"outputs/datasets/{name}/curves.csv" for name in expected[1:]),
    ]


@pytest.mark.parametrize("options", [BOOTSTRAP, BY_CENTRE, {"method": "cross_validation"}])
def test_the_shared_settings_load_as_the_same_settings(load_settings, options):
    settings = load_settings(internal_validation=options).to_shareable_dict()
    assert Config(**settings).to_shareable_dict() == settings


@pytest.mark.parametrize(
    ("subgroups", "expected"),
    [
        ([], ["centre"]),
        (["centre", "sex"], ["centre", "sex"]),
        ({"sex": "Sex"}, {"sex": "Sex", "centre": "centre"}),
    ],
)
def test_the_by_column_is_a_subgroup(load_settings, subgroups, expected):
    columns = {"outcome": "y", "subgroups": subgroups}
    config = load_settings(internal_validation=BY_CENTRE, columns=columns)
    assert config.columns.subgroups == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"internal_validation": None}, "add `internal_validation: {method: bootstrap}`"),
        ({"datasets": {"test": "test.csv"}}, "refits the models on `datasets.training`"),
        ({"internal_validation": BOOTSTRAP | {"folds": 5}}, "`folds` does not apply with `method"),
        ({"internal_validation": BY_CENTRE | {"repeats": 2}}, "`repeats` does not apply with `by`"),
        ({"internal_validation": BY_CENTRE | {"by": "age"}}, '"age" is a feature of m'),
        ({"internal_validation": BY_CENTRE | {"by": "y"}}, '"y" is the outcome'),
        ({"models": {"m": {"features": ["age"]}, "score": {}}}, "cannot be refitted"),
        ({"columns": {"outcome": "y", "fold": "k"}}, "`internal_validation.by`"),
        ({"columns": {"outcome": "y", "repeat": "seed"}}, "cannot be combined with repeats"),
        ({"operating_point": {"rule": "youden"}}, "needs a validation set"),
    ],
)
def test_a_validation_that_cannot_work_is_rejected(load_settings, settings, message):
    with pytest.raises(InputError) as error:
        build_plan(load_settings(**settings))
    assert message in str(error.value)
