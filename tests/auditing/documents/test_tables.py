"""The audit of a table's cells in bold."""

import pytest

from prledger.auditing.documents.placeholders import PhraseLocation
from prledger.auditing.documents.tables import verify_bold_cells
from prledger.documents.pages import Row
from tests.support.ledgers import make_context, make_statistics

LOCATION = PhraseLocation("table.md", "test", ())


@pytest.mark.parametrize("has_model_columns", [False, True])
@pytest.mark.parametrize(
    ("measure", "bold_models", "is_valid"),
    [
        ("ap", "bc", True),
        ("ap", "b", False),
        ("ap", "a", False),
        ("brier", "a", True),
        ("brier", "bc", False),
        ("oe", "bc", False),
        ("oe", "", True),
    ],
)
def test_exactly_the_best_models_may_be_in_bold(measure, bold_models, is_valid, has_model_columns):
    values = {"a": 0.1, "b": 0.3, "c": 0.3}
    context = make_context(
        *(make_statistics(measure, value, model=model) for model, value in values.items()),
        models={model: {} for model in values},
    )
    cells = {model: [context.get_entry(measure, model)] for model in values}
    rows = [
        Row("row", [cell], best=(0,) if model in bold_models else ())
        for model, cell in cells.items()
    ]
    if has_model_columns:
        rows = [Row("row", list(cells.values()), best=tuple(map("abc".index, bold_models)))]
    assert (list(verify_bold_cells(context.ledger, LOCATION, rows)) == []) == is_valid


def test_a_label_in_bold_fails():
    rows = [Row("row", [["A"]], best=(0,))]
    assert list(verify_bold_cells(make_context().ledger, LOCATION, rows))
