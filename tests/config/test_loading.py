"""Parsing and validation of config.yaml."""

import pytest

from prledger import InputError
from prledger.config.loading import load_config
from tests.support.projects import (
    write_project,
)

VALID_CONFIG = "datasets: {test: t.csv}\ncolumns: {outcome: y}\nmodels:\n  s:\n"
ALIAS_EXPANSION = "a0: &a0 [x, x]\n" + "".join(
    f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 9)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALID_CONFIG + "titel: x\n", 'line 5, titel: unknown key. Did you mean "title"?'),
        (
            VALID_CONFIG + "    lable: x\n",
            'line 5, models.s.lable: unknown key. Did you mean "label"?',
        ),
        (VALID_CONFIG.replace("t.csv", "{file: t, shet: a}"), 'Did you mean "sheet"?'),
        (VALID_CONFIG + "  s:\n", 'line 5: "s" is given twice'),
        (VALID_CONFIG + "    color: #123456\n", "line 5: models.s.color has no value"),
        (VALID_CONFIG + "    direction: down\n", "line 5, models.s.direction"),
        (VALID_CONFIG + "figure: {legend: '{label.__class__}'}\n", "a template may use"),
        (
            VALID_CONFIG + "operating_point: {rule: min_precison, value: 1}\n",
            'mean "min_precision"?',
        ),
        (VALID_CONFIG + "  a-b:\n", "is not an identifier"),
        (VALID_CONFIG + "version: 2\n", "line 5, version"),
        (VALID_CONFIG + "\ttitle: x\n", "line 5: this is not valid YAML"),
        (VALID_CONFIG + "".join(f"  m{i}:\n" for i in range(100)), "at most 100"),
        (VALID_CONFIG + "#" * 2**20, "larger than the limit"),
        (ALIAS_EXPANSION, "over 50,000 values"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_config_is_explained_by_line(tmp_path, text, message):
    with pytest.raises(InputError, match=r"^config\.yaml") as error:
        load_config(write_project(tmp_path, text) / "config.yaml")
    assert message in str(error.value)


@pytest.mark.parametrize("label", ["no", "010", "1e3", "None"])
def test_yaml_does_not_reinterpret_a_label(tmp_path, label):
    assert (
        load_config(
            write_project(tmp_path, f"{VALID_CONFIG}positive: {label}\n") / "config.yaml"
        ).positive
        == label
    )


def test_metric_parameter_is_read_as_a_number(tmp_path):
    text = VALID_CONFIG + "metrics: {pauc: {metric: partial_auroc, max_fpr: 0.1}}\n"
    (metric,) = load_config(write_project(tmp_path, text) / "config.yaml").list_metrics()
    assert (metric.name, metric.parameters) == ("pauc", {"max_fpr": 0.1})


def test_the_encoding_of_the_data_does_not_apply_to_the_config(tmp_path):
    text = VALID_CONFIG + "encoding: cp1252\npositive: Décès\n"
    assert load_config(write_project(tmp_path, text) / "config.yaml").positive == "Décès"
