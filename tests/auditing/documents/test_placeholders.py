"""The audit distinguishes two entries of one metric by their parameters."""

from dataclasses import replace

import pytest

from prledger.auditing.documents.placeholders import PhraseLocation, verify_phrase
from prledger.auditing.documents.tables import verify_table_row
from prledger.documents.tables.results import build_closing_table, build_csv_table
from tests.support.ledgers import make_context, make_statistics

LOCATION = PhraseLocation("table.md", "test", ())
FPR_LIMITS = {"narrow": 0.1, "wide": 0.5}


@pytest.fixture
def context():
    statistics = [make_statistics("ap", 0.3, model="a")]
    metrics = {"ap": {}}
    for name, limit in FPR_LIMITS.items():
        metrics[name] = {"metric": "partial_auroc", "max_fpr": limit}
        statistics += [
            make_statistics("partial_auroc_max_fpr", limit, dataset=None, metric_name=name),
            make_statistics("partial_auroc", 0.4 + limit, model="a", metric_name=name),
        ]
    return make_context(*statistics, models={"a": {}}, metrics=metrics)


def list_failed_ids(header, row):
    return [failure.id for failure in verify_table_row(LOCATION, header.cells, row.cells)]


def swap_cells(row, first, second):
    cells = list(row.cells)
    cells[first], cells[second] = cells[second], cells[first]
    return replace(row, cells=cells)


def test_correct_tables_pass(context):
    for header, *rows in (build_closing_table(context), build_csv_table(context)):
        assert [list_failed_ids(header, row) for row in rows] == [[]] * len(rows)


def test_values_swapped_between_two_parameter_sets_fail(context):
    header, row = build_closing_table(context)
    assert list_failed_ids(header, swap_cells(row, 2, 3)) == ["a_wide", "a_narrow"]


def test_values_swapped_with_a_metric_without_parameters_fail(context):
    header, row = build_closing_table(context)
    assert set(list_failed_ids(header, swap_cells(row, 1, 2))) == {"a_ap", "a_narrow"}


def test_a_value_without_its_parameters_fails(context):
    entry = context.get_entry("partial_auroc", "a", metric_name="wide")
    phrase = ["Partial AUROC was ", entry, " for ", context.get_label("a"), "."]
    assert [failure.id for failure in verify_phrase(LOCATION, phrase)] == ["a_wide"]


@pytest.mark.parametrize(
    ("text", "is_rejected"), [("Macro F1", False), ("F1 0.9", True), ("F1.5", True), ("F12", True)]
)
def test_only_a_digit_within_the_name_of_a_measure_may_be_typed(text, is_rejected):
    assert bool(list(verify_phrase(PhraseLocation("f", None, ()), [text]))) == is_rejected
