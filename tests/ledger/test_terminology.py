"""Terms are chosen when a sentence is built."""

import pytest

from prledger.config.figure import Figure
from prledger.ledger.measures import MEASURES
from prledger.ledger.notices import iter_notices
from prledger.ledger.phrases import to_plain_text
from prledger.ledger.terminology import TERMINOLOGIES
from prledger.ledger.wording import find_measure_names
from tests.support.ledgers import make_context, make_statistics


@pytest.mark.parametrize(
    ("terms", "count", "expected"),
    [
        ("ml", 1, "1 positive; AUROC"),
        ("ml", 11, "11 positives; AUROC"),
        ("clinical", 1, "1 event; C statistic"),
        ("clinical", 0, "0 events; C statistic"),
    ],
)
def test_a_template_has_the_selected_terms_and_a_singular_after_one(terms, count, expected):
    context = make_context(make_statistics("n_positive", count), terms=terms)
    assert to_plain_text(context.fill_template("{n_positive:positives}; {terms.auroc}")) == expected


def test_only_a_default_figure_label_is_translated():
    figure, terms = Figure(y_label="Precision of recall"), TERMINOLOGIES["clinical"]
    assert terms.get_figure_label(figure, "x_label") == "Sensitivity"
    assert terms.get_figure_label(figure, "y_label") == "Precision of recall"


def test_notices_have_the_selected_terms():
    context = make_context(
        make_statistics("n_positive", 3), make_statistics("auroc", 0.4, model="a"), terms="clinical"
    )
    auroc_notice, size_notice = map(to_plain_text, iter_notices(context.ledger, context.settings))
    assert size_notice.endswith("fewer than ten events. There are 3 events.")
    assert "For A, the C statistic is 0.400." in auroc_notice


def test_the_variants_of_a_metric_have_its_term():
    labels = map(TERMINOLOGIES["clinical"].get_measure_label, ["recall_macro", "auroc_fold_mean"])
    assert list(labels) == ["Macro sensitivity", "Mean C statistic across folds"]


def test_fold_label_ends_with_the_name_that_a_parameter_completes():
    label = TERMINOLOGIES["ml"].get_measure_label("precision_at_k_fold_mean")
    assert label == "Across-fold mean of precision at top"


@pytest.mark.parametrize("terms", TERMINOLOGIES)
def test_the_label_of_each_measure_is_recognised_as_its_name(terms):
    for key, measure in MEASURES.items():
        if measure.table_label:
            assert key in find_measure_names(TERMINOLOGIES[terms].get_measure_label(key))[0]
