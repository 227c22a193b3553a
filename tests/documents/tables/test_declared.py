"""The tables that the config declares: their cells, their order, their bold and their errors."""

import numpy as np
import pytest

from prledger.auditing.documents.markup import READERS
from prledger.config.project import Config
from prledger.documents.tables.declared import build_declared_table
from prledger.documents.tables.declared_notes import describe_overflow
from prledger.documents.writers import WRITERS
from prledger.errors import InputError
from prledger.ledger.phrases import to_plain_text
from prledger.ledger.rounding import round_entry
from prledger.plan import build_plan
from tests.documents.tables.test_filling import format_cells
from tests.support.ledgers import make_context, make_statistics

MODELS = {name: {"probability": True} for name in "abc"}
TASK_COLUMNS = {"outcome": "y", "task": "task", "id": "id"}
BRIER_SCORES = {"a": 0.3, "b": 0.1, "c": 0.2}
SCRIPTS = {"timing": {"script": "timing.py"}}


def build_rows(table, **settings):
    """Return `table` for three models, whose APs display as 0.845, 0.851 and 0.854."""
    context = make_context(
        make_statistics("n_test", 40),
        make_statistics("ap", 0.8451, (0.7049, 0.9), model="a"),
        make_statistics("ap", 0.8512, (0.6, 0.9), model="b"),
        make_statistics("ap", 0.8549, (0.6, 0.9), model="c"),
        *(make_statistics("brier", value, model=m) for m, value in BRIER_SCORES.items()),
        models=MODELS,
        tables={"main": table},
        **settings,
    )
    return build_declared_table(context, "main", context.settings.tables["main"])


def test_decimals_round_the_full_value_and_bold_ties_at_the_printed_precision():
    rows = build_rows({"metrics": ["n", "ap", "brier"], "decimals": 2, "bold": "best"})
    assert format_cells(rows) == [
        ["Model", "n", "AP", "Brier score"],
        ["A", "40", "0.85 (0.70–0.90)*", "0.30"],
        ["B", "40", "0.85 (0.60–0.90)*", "0.10*"],
        ["C", "40", "0.85 (0.60–0.90)*", "0.20"],
    ]


def test_bold_compares_only_the_models_shown():
    table = {"metrics": "ap", "models": ["b", "a"], "spread": "none", "bold": "best"}
    assert format_cells(build_rows(table)) == [["Model", "AP"], ["B", "0.851*"], ["A", "0.845"]]


@pytest.mark.parametrize(("metric", "order"), [("ap", "CBA"), ("brier", "BCA")])
def test_sort_puts_the_best_model_first_on_either_axis(metric, order):
    table = {"metrics": ["ap", "brier"], "sort": metric, "decimals": 1}
    assert [row[0] for row in format_cells(build_rows(table))[1:]] == list(order)
    assert format_cells(build_rows(table | {"columns": "model"}))[0] == ["Metric", *order]


def test_the_first_heading_names_what_no_axis_varies():
    table = {"rows": "model", "columns": "dataset", "metrics": "brier"}
    assert format_cells(build_rows(table))[0] == ["Model (Brier score)", "Test set"]


@pytest.mark.parametrize(
    ("value", "decimals", "expected"), [(0.845, 2, "0.845"), (0.846, 2, "0.85"), (0.8, 4, "0.800")]
)
def test_a_public_value_is_rounded_only_where_its_digits_determine_the_result(
    value, decimals, expected
):
    entry = make_context(make_statistics("ap", value, model="a")).get_entry("ap", "a")
    assert round_entry(entry, decimals, is_exact=False).display == expected


def test_a_table_that_cannot_fit_states_the_width_that_it_needs():
    header = build_rows({"metrics": ["n", "ap", "brier"], "width": 1})[0]
    warning = to_plain_text(describe_overflow(header.layout))
    assert f"main does not fit: at its narrowest it needs {header.layout.required_width}" in warning
    assert not describe_overflow(build_rows({"metrics": "ap"})[0].layout)


def test_every_format_reads_back_as_the_same_cells_at_any_width():
    rng = np.random.default_rng(0)
    for width in rng.uniform(1, 7, 8):
        dimensions = rng.permutation(["model", "metric", "dataset"]).tolist()
        split = int(rng.integers(1, 3))
        table = {"rows": dimensions[:split], "columns": dimensions[split:], "width": width}
        rows = build_rows(table | {"metrics": ["ap", "brier"]})
        expected = [cells[1:] for cells in format_cells(rows)]
        for suffix, render in WRITERS.items():
            assert [cells[1:] for _, cells in READERS[suffix](render(rows))] == expected


def test_a_name_that_no_script_wrote_is_an_error_that_names_the_table():
    with pytest.raises(InputError, match=r'tables\.main: metrics: "minutes" is neither'):
        build_rows({"metrics": "minutes"}, scripts=SCRIPTS)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"../main": {}}, "names the table's files"),
        ({"main": {}, "Main": {}}, "one file name"),
        ({"main": {"rows": "model", "columns": "model"}}, "in both"),
        ({"main": {"rows": ["model", "model"]}}, "listed twice"),
        ({"main": {"metrics": "aurok"}}, "tables.main: metrics: .*auroc"),
        ({"main": {"metrics": "f1"}}, "Set `operating_point`"),
        ({"main": {"metrics": "brier"}}, "needs predicted risks"),
        ({"main": {"metrics": "partial_auroc"}}, "has parameters"),
        ({"main": {"models": "z"}}, 'models: the config has no "z"'),
        ({"main": {"datasets": "external"}}, "datasets: the config has no"),
        ({"main": {"columns": ["task", "metric"]}}, "no `tasks`"),
        ({"main": {"rows": "subgroup"}}, "no `columns.subgroups`"),
        ({"main": {"rows": "metric", "columns": "dataset"}}, "several models"),
        ({"main": {"metrics": "ap", "sort": "auroc"}}, "sort: "),
        ({"main": {"spread": "sd"}}, "no repeats"),
    ],
)
def test_a_bad_declaration_is_rejected_from_the_config_alone(tables, message):
    settings = {"datasets": {"test": "absent.csv"}, "models": {"a": {}, "b": {}}, "tables": tables}
    with pytest.raises((InputError, ValueError), match=message):
        build_plan(Config.model_validate(settings | {"columns": {"outcome": "y"}}))


def test_a_metric_that_only_a_table_averages_is_compared_but_not_selected():
    tables = {"main": {"rows": "model", "columns": "metric", "metrics": ["ap", "brier"]}}
    context = make_context(models=MODELS, tasks=["x", "y"], columns=TASK_COLUMNS, tables=tables)
    plan = build_plan(context.settings)
    assert [metric.name for metric in plan.metrics] == ["ap", "auroc"]
    assert plan.config.list_compared_metrics()[-1].name == "brier"


def test_best_is_rejected_for_a_built_in_metric():
    with pytest.raises(InputError, match="is not a script's measure"):
        build_rows({"best": {"ap": "min"}})
