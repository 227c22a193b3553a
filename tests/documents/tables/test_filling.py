"""Filling a declared table from the ledger."""

import pytest

from prledger.documents.tables.filling import fill_table
from prledger.documents.tables.model import RowField, TableMetric, TableSpec
from prledger.ledger.phrases import to_plain_text
from tests.support.ledgers import make_context, make_statistics

AP, AUROC = TableMetric("ap"), TableMetric("auroc")
MODEL_FIELD, METRIC_FIELD = RowField("model", ["Model"]), RowField("metric", ["Metric"])


@pytest.fixture
def context():
    return make_context(
        make_statistics("n_test", 40),
        make_statistics("ap", 0.5, (0.4, 0.6), model="a"),
        make_statistics("ap", 0.7, (0.6, 0.8), model="b"),
        make_statistics("ap", 0.2, (-0.1, 0.3), model="b", baseline="a"),
        make_statistics("auroc", 0.9, model="a"),
    )


def format_cells(rows):
    """Return the text of each cell, with an asterisk after those in bold."""
    return [
        [
            to_plain_text(cell) + ("*" if index in row.best else "")
            for index, cell in enumerate(row.cells)
        ]
        for row in rows
    ]


def test_rows_of_models_have_intervals_shared_sizes_and_a_dash_for_a_missing_entry(context):
    metrics = [TableMetric("n_test"), AP, AUROC]
    spec = TableSpec(rows=["model"], columns=["metric"], metrics=metrics, fields=[MODEL_FIELD])
    assert format_cells(fill_table(context, spec)) == [
        ["Model", "n", "AP", "AUROC"],
        ["A", "40", "0.500 (0.400–0.600)", "0.900"],
        ["B", "40", "0.700 (0.600–0.800)", "–"],
    ]


def test_a_split_table_repeats_its_rows_and_omits_a_metric_with_no_entry(context):
    spec = TableSpec(
        rows=["metric"],
        columns=["model"],
        metrics=[AUROC, TableMetric("brier"), AP],
        fields=[METRIC_FIELD],
        spread="none",
        bold_best=True,
        max_columns=1,
    )
    assert format_cells(fill_table(context, spec)) == [
        ["Metric", "A"],
        ["AUROC", "0.900*"],
        ["AP", "0.500"],
        ["Metric", "B"],
        ["AUROC", "–"],
        ["AP", "0.700*"],
    ]


def test_a_long_table_has_one_row_per_entry(context):
    fields = [MODEL_FIELD, RowField("id", ["id"]), RowField("limits", ["CI"])]
    spec = TableSpec(rows=["subject", "metric"], metrics=[TableMetric("n_test"), AP], fields=fields)
    assert format_cells(fill_table(context, spec))[1:] == [
        ["All rows", "n_test", ""],
        ["A", "a_ap", "0.400–0.600"],
        ["B", "b_ap", "0.600–0.800"],
        ["B minus A", "b_minus_a_ap", "-0.100 to 0.300"],
    ]


def test_columns_can_cross_tasks_with_metrics():
    context = make_context(
        make_statistics("n_test", 40, task="x"),
        make_statistics("ap", 0.5, model="a", task="x"),
        make_statistics("auroc_macro", 0.8, model="a"),
        tasks=["x"],
        models={"a": {}},
        columns={"outcome": "y", "task": "t"},
    )
    spec = TableSpec(
        rows=["model"], columns=["task", "metric"], metrics=[AP, AUROC], fields=[MODEL_FIELD]
    )
    assert format_cells(fill_table(context, spec)) == [
        [
            "Model",
            "x, AP",
            "x, AUROC",
            "Macro average, AP",
            "Macro average, AUROC",
            "Micro average, AP",
            "Micro average, AUROC",
        ],
        ["A", "0.500", "–", "–", "0.800", "–", "–"],
    ]


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("ap", ["0.100", "0.300*", "0.300*"]),
        ("brier", ["0.100*", "0.300", "0.300"]),
        ("oe", ["0.100", "0.300", "0.300"]),
    ],
)
def test_bold_follows_the_direction_of_the_metric_and_includes_ties(measure, expected):
    values = {"a": 0.1, "b": 0.3, "c": 0.3001}
    context = make_context(
        *(make_statistics(measure, value, model=model) for model, value in values.items()),
        models={model: {} for model in values},
    )
    spec = TableSpec(
        rows=["model"],
        columns=["metric"],
        metrics=[TableMetric(measure)],
        fields=[MODEL_FIELD],
        bold_best=True,
    )
    assert [cells[1] for cells in format_cells(fill_table(context, spec))[1:]] == expected
