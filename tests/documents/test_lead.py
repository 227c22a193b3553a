"""The report's lead paragraph, and the audit of it."""

import pytest

from prledger.auditing.documents.lead import verify_lead
from prledger.documents.lead import describe_lead
from prledger.documents.pages import Row
from prledger.ledger.phrases import to_plain_text
from tests.support.ledgers import make_context, make_statistics

RISK_MODELS = {"a": {"probability": True}, "b": {"probability": True}}


def make_headline_context(measure, values=(0.2, 0.1), **settings):
    """Return a context in which A has the higher AP, and A and B have `values` of `measure`."""
    return make_context(
        make_statistics("ap", 0.9, model="a"),
        make_statistics("ap", 0.5, model="b"),
        make_statistics(measure, values[0], model="a"),
        make_statistics(measure, values[1], model="b"),
        make_statistics(measure, -0.1, (-0.15, -0.05), model="b", baseline="a"),
        **{"models": RISK_MODELS, "metrics": {measure: {}, "ap": {}}} | settings,
    )


def list_failures(context, phrase):
    rows = [Row("text", [phrase], "lead")]
    return list(verify_lead(context.ledger, context.plan.headline_metric, rows))


def test_the_lowest_value_leads_if_lower_is_better():
    context = make_headline_context("brier")
    assert to_plain_text(describe_lead(context)) == (
        "In the test set, B had the lowest Brier score, 0.100. The next best was A. The "
        "paired difference in Brier score, B minus A, was -0.100 (95% CI -0.150 to "
        "-0.050). The interval excludes zero."
    )
    assert not list_failures(context, describe_lead(context))


def test_no_model_leads_if_no_direction_is_better():
    context = make_headline_context("calibration_slope", (1.9, 1.1))
    text = to_plain_text(describe_lead(context))
    assert text.startswith(
        "In the test set, the calibration slope was 1.900 for A and 1.100 for B."
    )
    assert text.endswith("so no model is ranked.")
    assert not list_failures(context, describe_lead(context))


def test_a_model_without_a_value_is_named_and_not_ranked():
    text = to_plain_text(describe_lead(make_headline_context("brier", (0.2, None))))
    assert text == (
        "In the test set, the Brier score was 0.200 for A. Not compared, as the value is "
        "undefined: B."
    )


def test_the_lead_uses_the_clinical_term():
    context = make_headline_context("auroc", (0.8, 0.7), terms="clinical")
    assert "A had the highest C statistic, 0.800." in to_plain_text(describe_lead(context))


def test_the_audit_rejects_a_lead_by_another_metric():
    ap_lead = describe_lead(make_headline_context("brier", metrics={"ap": {}}))
    assert list_failures(make_headline_context("brier"), ap_lead)


@pytest.mark.parametrize(
    ("measure", "old", "new"),
    [("brier", "lowest", "highest"), ("oe", "In the", "With the highest value in the")],
)
def test_the_audit_rejects_the_wrong_superlative(measure, old, new):
    context = make_headline_context(measure)
    phrase = [p.replace(old, new) if isinstance(p, str) else p for p in describe_lead(context)]
    assert list_failures(context, phrase)
