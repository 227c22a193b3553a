"""No confidence limit lies outside its metric's range."""

import math

import numpy as np
import pytest

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import choose_decisions
from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.table import PredictionTable, SamplingDesign
from prledger.ledger.measures import MEASURES
from prledger.metrics.registry import METRICS
from prledger.migrations.conventions import CURRENT_CONVENTIONS
from prledger.migrations.upgrades import PROVENANCE_2_CONVENTIONS
from prledger.plan import Plan

PARAMETERS = {"max_fpr": 0.5, "top": 3, "beta": 2, "cost_fp": 1, "cost_fn": 3}
NONNEGATIVE = (
    "enrichment oe positive_likelihood_ratio negative_likelihood_ratio odds_ratio lift chi_square"
)
# From the definitions. Every other metric lies between 0 and 1.
EXPECTED_RANGES = {
    **dict.fromkeys(NONNEGATIVE.split(), (0, math.inf)),
    **dict.fromkeys(["mcc", "kappa", "informedness", "markedness", "sedi"], (-1, 1)),
    **dict.fromkeys(["calibration_intercept", "calibration_slope"], (-math.inf, math.inf)),
    **dict.fromkeys(["scaled_brier", "net_benefit", "treat_all_net_benefit"], (-math.inf, 1)),
    "roc_dist": (0, math.sqrt(2)),
    "cost": (0, 3),
}
DESIGNS = {
    "tiny": {"row_count": 6},
    "perfect": {"noise": 0.01},
    "two_clusters": {"cluster_count": 2},
    "three_clusters": {"cluster_count": 3},
    "repeats": {"cluster_count": 2, "axis": "repeat"},
    "tasks": {"cluster_count": 2, "axis": "task"},
    "folds": {"row_count": 8, "axis": "fold"},
    "bootstrap": {"row_count": 8, "method": "bootstrap"},
}


def analyse_sample(
    measures, conventions=CURRENT_CONVENTIONS, *, row_count=24, noise=2, cluster_count=0, **options
):
    """Return the statistics of two risk models on a seeded sample."""
    rng, axis = np.random.default_rng(3), options.get("axis")
    subject = np.tile(np.arange(row_count, dtype=np.int32), 2 if axis else 1)
    outcome = (subject % 2 == 0) | (subject == 1)
    scores = {
        model: 1 / (1 + np.exp(0.5 - outcome + rng.normal(0, noise, len(subject))))
        for model in "ab"
    }
    keys = {axis: Categorical(np.int32([0, 1]).repeat(row_count), ["u", "v"])} if axis else {}
    table = PredictionTable.from_columns(
        outcome,
        scores,
        subject_index=None if axis == "fold" else subject,
        design=SamplingDesign(subject // 3 % cluster_count if cluster_count else None),
        **keys,
    )
    config = Config.model_validate({
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y", "id": "id"} | {name: name for name in keys},
        "tasks": ["u", "v"] if axis == "task" else [],
        "models": {model: {"probability": True} for model in scores},
        "metrics": {
            measure: {name: PARAMETERS[name] for name in METRICS[measure].parameters}
            for measure in measures
        },
        "operating_point": {"rule": "fixed", "value": 0.5, "deployment_prevalence": 0.1},
        "decision_thresholds": [0.2],
        "intervals": {"method": "bootstrap", "replicates": 100} if "method" in options else {},
    })  # fmt: skip
    decisions = choose_decisions(config, None, None)
    return analyse_dataset(Plan(config), table, "test", decisions, 1, conventions).statistics


def list_ids_out_of_range(statistics):
    ids = []
    for statistic in statistics:
        key = statistic.key
        if key.part not in ("low", "high") or statistic.value is None:
            continue
        measure = MEASURES[key.measure].metric or key.measure
        minimum, maximum = EXPECTED_RANGES.get(measure, (0, 1))
        if measure.endswith("net_benefit") and key.at == 0.2:
            minimum = -0.25
        if key.baseline:
            minimum, maximum = minimum - maximum, maximum - minimum
        if not minimum <= statistic.value <= maximum:
            ids.append(key.id)
    return ids


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("part", range(3))
def test_every_limit_is_in_range_and_on_its_side_of_the_estimate(design, part):
    statistics = analyse_sample(list(METRICS)[part::3], **DESIGNS[design])
    assert list_ids_out_of_range(statistics) == []
    values = {statistic.key: statistic.value for statistic in statistics}
    for key, low in values.items():
        if key.part == "low" and low is not None and design != "bootstrap":
            estimate, high = (values[key.with_fields(part=name)] for name in (None, "high"))
            assert low - 1e-9 <= estimate <= high + 1e-9, key.id


def test_earlier_releases_keep_their_limits():
    statistics = analyse_sample(["net_benefit"], PROVENANCE_2_CONVENTIONS, cluster_count=2)
    assert "at=0.2.a_net_benefit_low" in list_ids_out_of_range(statistics)
