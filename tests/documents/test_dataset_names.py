"""A user's name takes an article only if it ends in a known noun, and a data set is named once."""

import pytest

from prledger.auditing.documents.placeholders import PhraseLocation, verify_phrase
from prledger.figures.qualifiers import describe_coverage
from prledger.ledger.measures import Statistic, StatisticKey
from prledger.ledger.notices import iter_notices
from prledger.ledger.phrases import (
    build_dataset_phrase,
    build_model_phrase,
    fill_template,
    to_plain_text,
)
from prledger.ledger.schema import Ledger
from tests.support.ledgers import make_context, make_statistics


def build_ledger(title="Test set"):
    """Return a ledger in which models A and B are below chance in two data sets."""
    statistics = [
        Statistic(StatisticKey("auroc", dataset, model), 0.4)
        for dataset in ("test", "external")
        for model in "ab"
    ]
    titles = {"test": title, "external": "External set"}
    return Ledger.from_statistics(statistics, {"a": "A", "b": "B"}, titles, "")


@pytest.mark.parametrize(
    "title",
    [
        "Budapest",
        "the UK Biobank",
        "MIMIC-IV",
        "東京",
        "Cohort",
        "Study 2",
        "Our cohort",
        "Smith's cohort",
        "St. Olav cohort",
        "Oslo, second sample",
        "Late onset",
    ],
)
def test_a_title_is_quoted_after_a_fixed_noun(title):
    phrase = fill_template(build_ledger(title), "Curves in {dataset}.", "test")
    assert to_plain_text(phrase) == f"Curves in the data set “{title}”."


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("IMPACT studies", "the IMPACT studies"),
        ("Synthetic held-out test set", "the Synthetic held-out test set"),
        ("2008–2019 Malmö Cohort", "the 2008–2019 Malmö Cohort"),
        ("the Rotterdam study", "the Rotterdam study"),
        ("The Rotterdam Study", "The Rotterdam Study"),
    ],
)
def test_a_title_that_ends_in_a_noun_for_a_data_set_is_not_quoted(title, expected):
    assert to_plain_text(build_dataset_phrase(build_ledger(title), "test")) == expected


@pytest.mark.parametrize(
    ("label", "article"),
    [
        ("Clinical model", "the "),
        ("Wells score", "the "),
        ("XGBoost", ""),
        ("Model 2", ""),
        ("Our model", ""),
        ("The full model", ""),
        ("Cox's model", ""),
        ("score", ""),
    ],
)
def test_a_label_that_ends_in_a_noun_for_a_model_takes_an_article(label, article):
    ledger = Ledger.from_statistics([], {"a": label}, {"test": "Test set"}, "")
    assert to_plain_text(build_model_phrase(ledger, "a")) == article + label


def test_a_data_set_without_a_title_has_its_default_name():
    assert to_plain_text(build_dataset_phrase(build_ledger(), "external")) == "the external set"


def test_a_notice_names_a_data_set_only_where_it_changes():
    (notice,) = iter_notices(build_ledger("Oslo"), make_context().settings)
    assert (
        "For A in the data set “Oslo”, the AUROC is 0.400. For B, the AUROC is 0.400. "
        "For A in the external set, the AUROC is 0.400. For B, the AUROC is 0.400."
    ) in to_plain_text(notice)
    assert not list(verify_phrase(PhraseLocation("f", None, (), carries_dataset=True), notice))
    assert len(list(verify_phrase(PhraseLocation("f", None, ()), notice))) == 2


def test_a_sentence_that_names_two_data_sets_carries_neither():
    ledger = build_ledger()
    phrase = ["Both ", *build_dataset_phrase(ledger, "external"), " and "]
    phrase += fill_template(ledger, "{dataset}. AUROC was {auroc} for {label}.", "test", "a")
    failures = verify_phrase(PhraseLocation("f", None, (), carries_dataset=True), phrase)
    assert [failure.id for failure in failures] == ["a_auroc"]


def test_the_coverage_of_many_models_lists_only_the_incomplete_ones():
    coverages = dict.fromkeys("abcde", 1.0) | {"b": 0.9}
    context = make_context(
        *(make_statistics("coverage", value, model=model) for model, value in coverages.items()),
        models={model: {} for model in coverages},
        missing="rank_last",
    )
    assert to_plain_text(describe_coverage(context)) == (
        " Coverage was 0.900 for B and complete for the other models; unscored rows rank last."
    )
