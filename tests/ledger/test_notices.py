"""The registry of warnings."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import chdtrc, expit
from sklearn.linear_model import LogisticRegression

import prledger
from prledger.auditing.documents.placeholders import PhraseLocation, verify_phrase
from prledger.ledger.display import WITHHELD
from prledger.ledger.notice_rules import compute_chi_square_tail
from prledger.ledger.notices import NOTICE_RULES, iter_notices, iter_required_citations
from prledger.ledger.phrases import to_plain_text
from tests.support.ledgers import make_context, make_statistics

SEX = {"f": ("sex", "F"), "m": ("sex", "M")}
MIN_RECALL = {
    "datasets": {"test": "test.csv", "validation": "validation.csv"},
    "operating_point": {"rule": "min_recall", "value": 0.8},
    "terms": "clinical",
}
# By rule: the statistics that trigger it, the settings, and the values that the notice gives.
LOCATION = PhraseLocation("report.html", "test", (), carries_dataset=True)  # the only data set
EXAMPLES = {
    "below_chance": ([("auroc", 0.4, {"model": "a"})], {}, "the AUROC is 0.400"),
    "apparent_calibration": (
        [
            ("calibration_intercept", 0.001, {"model": "a", "limits": (-0.3, 0.3)}),
            ("calibration_slope", 1.002, {"model": "a", "limits": (0.7, 1.3)}),
        ],
        {},
        "the intercept is 0.001 and the slope is 1.002",
    ),
    "dropped_rows": ([("n_dropped", 7, {})], {}, "7 incomplete or unmatched rows"),
    "unscored_rows": ([("coverage", 0.5, {"model": "a"})], {}, "coverage is 0.500"),
    "excluded_task": ([("prevalence", 0.0, {"task": "t"})], {}, "task t, the prevalence is 0.000"),
    "undefined_estimate": ([("ap", None, {"model": "a", "task": "t"})], {}, "task=t.a_ap has no"),
    "unequal_imputations": (
        [
            *(
                ("n_test", n, {"part": part})
                for n, part in ((90.5, None), (89, "min"), (92, "max"))
            ),
            ("n_imputations", 2, {}),
        ],
        {},
        "n = 89–92.",
    ),
    "unequal_repeats": (
        [("n_test", 90.5, {}), ("n_test", 89, {"part": "min"}), ("n_test", 92, {"part": "max"})],
        {},
        "n = 89–92.",
    ),
    "few_positives": ([("n_positive", 1, {})], {}, "There is 1 positive."),
    "few_subgroup_positives": (
        [("n_positive", 4, {"group": SEX["f"]})],
        {},
        "subgroup “sex: F”, there are 4 positives",
    ),
    "few_clusters": ([("n_clusters", 12, {})], {}, "There are 12 clusters"),
    "one_class_replicates": ([("bootstrap_one_class", 3, {})], {}, "3 bootstrap replicates had"),
    "failed_resamples": (
        [("n_validation_failed", 3, {}), ("n_validation_resamples", 200, {})],
        {},
        "Failed fits affected 3 of 200 resamples",
    ),
    "missing_interval": (
        [("ap", 1.0, {"model": "a", "limits": (None, None)})],
        {},
        "the AP is 1.000, with no interval",
    ),
    "few_distinct_scores": ([("distinct_scores", 2, {"model": "a"})], {}, "2 distinct scores"),
    "empty_selection": ([("selected", 0, {"model": "a"})], {}, "the selection is 0 rows"),
    "missed_budget": (
        [("selected", 12, {"model": "a"}), ("requirement", 10, {"model": "a", "dataset": None})],
        {"operating_point": {"rule": "top_k", "value": 10}},
        "12 rows, not the budget of 10",
    ),
    "unmet_requirement": (
        [
            ("requirement_met", 0, {"model": "a"}),
            ("recall", 0.743, {"model": "a"}),
            ("requirement", 0.8, {"model": "a", "dataset": None}),
        ],
        MIN_RECALL,
        "sensitivity was 0.743, below the required sensitivity of 0.8",
    ),
    "contradicted_risks": (
        [("calibration_contradicted", 2, {"model": "a"})],
        {},
        "it contradicted 2 of them",
    ),
    "subgroup_calibration": (
        [
            (
                "calibration_intercept",
                -1,
                {"model": "a", "group": SEX["f"], "limits": (-1.5, -0.5)},
            ),
            ("calibration_intercept", 1, {"model": "a", "group": SEX["m"], "limits": (0.5, 1.5)}),
        ],
        {},
        "“sex: F”, the calibration intercept is -1.000, and in subgroup “sex: M” it is 1.000",
    ),
}


def build_context(statistics, **settings):
    lists = (make_statistics(measure, value, **fields) for measure, value, fields in statistics)
    return make_context(*lists, **settings)


def list_notices(statistics):
    context = build_context(statistics)
    return [to_plain_text(notice) for notice in iter_notices(context.ledger, context.settings)]


def collect_warnings(y, scores, **options):
    with warnings.catch_warnings(record=True, action="always") as records:
        prledger.evaluate(y, {"m": scores}, probability=True, **options)
    return " ".join(str(record.message) for record in records)


@pytest.mark.parametrize(
    ("name", "measure"), [("withheld_rows", "n_positive"), ("withheld_sizes", "n_censored")]
)
def test_a_withheld_count_is_named_in_a_form_that_the_audit_accepts_and_requires(name, measure):
    context = build_context([(measure, 3, {"task": "t"})])
    entries = [
        replace(entry, value=None, display=WITHHELD) if entry.about.task else entry
        for entry in context.ledger.numbers
    ]
    ledger = context.ledger.model_copy(update={"numbers": entries})
    (notice,) = iter_notices(ledger, context.settings)
    assert f"task=t.{measure}" in to_plain_text(notice)
    assert not list(verify_phrase(LOCATION, notice))
    citations = iter_required_citations(ledger, context.settings, 3)
    assert list(citations) == [(name, f"task=t.{measure}")]


@pytest.mark.parametrize("name", [name for name in NOTICE_RULES if "withheld" not in name])
def test_each_rule_gives_its_values_in_a_form_that_the_audit_accepts_and_requires(name):
    statistics, settings, expected = EXAMPLES[name]
    context = build_context(statistics, **settings)
    (notice,) = iter_notices(context.ledger, context.settings)
    assert expected in to_plain_text(notice)
    assert not list(verify_phrase(LOCATION, notice))
    ((rule_name, entry_id),) = iter_required_citations(context.ledger, context.settings, 3)
    assert rule_name == name
    assert context.ledger.by_id[entry_id] in notice or entry_id in to_plain_text(notice)


def test_an_earlier_version_is_not_required_to_have_a_later_warning():
    context = build_context([("n_positive", 4, {"group": SEX["f"]}), ("n_positive", 9, {})])
    citations = iter_required_citations(context.ledger, context.settings, 2)
    assert list(citations) == [("few_positives", "n_positive")]


def test_like_warnings_are_merged_and_limited():
    (notice,) = list_notices([("n_positive", 3, {"task": f"t{index}"}) for index in range(8)])
    assert notice.count("there are 3 positives") == 5
    assert notice.endswith("The ledger has more such cases.")


@pytest.mark.parametrize(("scored_auroc", "advises_direction"), [(0.9, False), (0.1, True)])
def test_direction_is_advised_only_if_the_scored_rows_rank_below_chance(
    scored_auroc, advises_direction
):
    values = {"auroc": 0.3, "coverage": 0.6, "auroc_covered": scored_auroc}
    notices = list_notices([(name, value, {"model": "a"}) for name, value in values.items()])
    assert ("`direction`" in " ".join(notices)) == advises_direction


def test_an_undefined_selection_is_not_called_empty():
    assert not list_notices([("selected", None, {"model": "a"})])


@pytest.mark.parametrize("penalty", [1e-12, 0.003])
def test_risks_of_the_training_rows_are_recognised_and_held_out_ones_are_not(penalty):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(600, 4))
    y = rng.random(600) < expit(features[:, 0] - 1)
    model = LogisticRegression(alpha=penalty).fit(features[:300], y[:300])
    risks = model.predict_proba(features)[:, 1].round(4)
    assert "fitted to these same rows" in collect_warnings(y[:300], risks[:300])
    assert "fitted to these same rows" not in collect_warnings(y[300:], risks[300:])


@pytest.mark.parametrize(("logit_gap", "is_reported"), [(0, False), (1.2, True)])
def test_calibration_is_compared_between_subgroups(logit_gap, is_reported):
    rng = np.random.default_rng(0)
    logits, sex = rng.normal(-1, 1, 1000), rng.choice(["F", "M"], 1000)
    y = rng.random(1000) < expit(logits + logit_gap * (sex == "F"))
    messages = collect_warnings(y, expit(logits), subgroups={"sex": sex})
    assert ("differs between subgroups" in messages) == is_reported


@pytest.mark.parametrize("degrees_of_freedom", [1, 2, 3, 4, 9, 50, 999])
@pytest.mark.parametrize("statistic", [0, 1e-9, 0.5, 3.84, 40, 1000, 1e6])
def test_chi_square_tail_agrees_with_scipy(statistic, degrees_of_freedom):
    expected = pytest.approx(chdtrc(degrees_of_freedom, statistic), rel=1e-10, abs=1e-300)
    assert compute_chi_square_tail(statistic, degrees_of_freedom) == expected
