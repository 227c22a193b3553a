"""What a plan may publish."""

import pytest

from prledger.analysis.declared import build_ledger, collect_setting_statistics
from prledger.disclosure.measures import RELEASABLE_MEASURES, is_threshold_result
from prledger.disclosure.release import (
    build_publishable_ledger,
    compute_publishable_curve_data,
    prepare_statistics,
)
from prledger.ledger.measures import MEASURES
from tests.support.analyses import analyse_repeats, simulate_repeats

Y, SCORES_BY_REPEAT = simulate_repeats(1)
METRICS = {"ap": {}, "pauc": {"metric": "partial_auroc", "max_fpr": 0.1}}


def build_ledgers(**settings):
    """Return the full ledger and the one to publish."""
    plan, analysis = analyse_repeats(Y, SCORES_BY_REPEAT, **settings)
    statistics = [*prepare_statistics(plan, analysis), *collect_setting_statistics(plan.config)]
    values = {statistic.key.id: statistic.value for statistic in statistics}
    ledger = build_ledger(plan.config, statistics, values)
    return ledger, build_publishable_ledger(plan, ledger, statistics)


def test_an_ordinary_plan_publishes_the_full_ledger():
    full_ledger, published_ledger = build_ledgers(metrics=METRICS)
    assert published_ledger == full_ledger
    assert published_ledger.by_id["m_pauc"].value is not None


def test_a_public_release_withholds_a_metric_without_a_rule_but_not_its_setting():
    entries = build_ledgers(metrics=METRICS, bundle={"rows": False})[1].by_id
    for entry_id in ("m_pauc", "m_pauc_low", "m_pauc_high"):
        assert (entries[entry_id].value, entries[entry_id].display) == (None, "withheld")
        assert "no disclosure rule" in entries[entry_id].reason
    assert entries["pauc_max_fpr"].value == 0.1
    assert entries["m_ap"].value is not None


def test_a_metrics_name_in_the_config_does_not_make_it_releasable():
    metrics = {"oe_like": {"metric": "partial_auroc", "max_fpr": 0.1}, "area": {"metric": "ap"}}
    entries = build_ledgers(metrics=metrics, bundle={"rows": False})[1].by_id
    assert entries["m_oe_like"].value is None
    assert entries["m_area"].value == entries["m_ap"].value


def test_every_default_measure_has_a_disclosure_rule():
    _, ledger = build_ledgers(bundle={"rows": False})
    assert not [entry.id for entry in ledger.numbers if "disclosure rule" in (entry.reason or "")]


@pytest.mark.parametrize("measure", sorted(RELEASABLE_MEASURES - {"threshold"}))
def test_a_releasable_measure_at_a_threshold_has_the_threshold_rules(measure):
    assert is_threshold_result(measure) or not MEASURES[measure].at_threshold


def test_a_public_release_has_coarse_curves_and_no_bands():
    plan, analysis = analyse_repeats(
        Y, SCORES_BY_REPEAT, bundle={"rows": False}, intervals={"bands": True, "replicates": 200}
    )
    curve_data = compute_publishable_curve_data(plan, analysis, "test")
    assert list(curve_data) == ["pr.m"]
    assert len(curve_data["pr.m"][0]) <= 2 * Y.sum() // 5
