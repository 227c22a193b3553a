"""Intervals when one column is both the cluster and a subgroup."""

import numpy as np
import pytest

from prledger.analysis.dataset import analyse_dataset
from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.table import PredictionTable, SamplingDesign
from prledger.migrations.conventions import CURRENT_CONVENTIONS
from prledger.migrations.upgrades import PROVENANCE_2_CONVENTIONS
from prledger.plan import Plan

ROW_COUNT = 240
CENTRE = np.arange(ROW_COUNT, dtype=np.int32) % 4
RNG = np.random.default_rng(1)
RISK = RNG.uniform(0.05, 0.9, ROW_COUNT)
OUTCOME = RNG.random(ROW_COUNT) < RISK
WEIGHT = RNG.uniform(0.5, 2, ROW_COUNT)
TIME = np.where(OUTCOME | (RNG.random(ROW_COUNT) < 0.2), RNG.uniform(1, 4, ROW_COUNT), 5.0)
SITES = Categorical(CENTRE, list("abcd"))
DESIGNS = {
    "plain": ({}, {}),
    "weighted": ({"weight": WEIGHT}, {}),
    "censored": ({"time": TIME}, {"horizon": 5}),
    "bootstrap": ({}, {"intervals": {"method": "bootstrap", "replicates": 200}}),
}


def compute_values(
    levels=SITES, cluster_column="site", design="plain", conventions=CURRENT_CONVENTIONS
):
    """Return the statistics by id, for the subgroup column "site" with `levels`."""
    arrays, settings = DESIGNS[design]
    columns = {"outcome": "y", "subgroups": ["site"], "cluster": cluster_column}
    config = Config.model_validate(
        settings
        | {
            "datasets": {"test": "test.csv"},
            "columns": columns | {name: name for name in arrays},
            "models": {"m": {"probability": True}},
        }
    )
    table = PredictionTable.from_columns(
        OUTCOME,
        {"m": RISK},
        subgroups={"site": levels} if levels else {},
        design=SamplingDesign(CENTRE if cluster_column else None, **arrays),
    )
    analysis = analyse_dataset(Plan(config), table, "test", {}, conventions=conventions)
    return {statistic.key.id: statistic.value for statistic in analysis.statistics}


@pytest.mark.parametrize("design", DESIGNS)
def test_centre_has_the_results_of_unclustered_rows(design):
    values = compute_values(design=design)
    unclustered = compute_values(cluster_column=None, design=design)
    expected = {key: value for key, value in unclustered.items() if key.startswith("site=")}
    assert expected["site=a.m_auroc_low"] is not None
    assert {key: values[key] for key in expected} == expected
    assert values["site=a.n_clusters"] == values["site=a.rows_independent"] == 1


def test_pooled_results_keep_their_cluster_robust_intervals():
    assert compute_values(levels=None).items() <= compute_values().items()


def test_copy_of_the_cluster_column_has_centre_intervals():
    assert compute_values(cluster_column="site_code") == compute_values()


def test_level_of_several_centres_keeps_its_clusters():
    values = compute_values(SITES.rename_levels(["a", "b", "(pooled)", "(pooled)"]))
    assert values["site=(pooled).n_clusters"] == 2
    assert "site=(pooled).rows_independent" not in values
    assert values["site=a.m_auroc_low"] is not None


def test_level_of_an_unrelated_column_that_lies_in_one_cluster_has_no_interval():
    values = compute_values(SITES.rename_levels(["a", "b", "b", "b"]), cluster_column="patient")
    assert values["site=a.m_auroc_low"] is None


def test_centre_has_no_interval_under_the_conventions_of_earlier_releases():
    assert compute_values(conventions=PROVENANCE_2_CONVENTIONS)["site=a.m_auroc_low"] is None


def test_bootstrap_gives_no_pooled_interval_from_few_clusters():
    assert compute_values(design="bootstrap")["m_auroc_low"] is None
    assert compute_values(design="bootstrap", conventions=PROVENANCE_2_CONVENTIONS)["m_auroc_low"]
