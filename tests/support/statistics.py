"""Analyse generated prediction tables without the pipeline."""

import numpy as np

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import choose_decisions
from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.table import PredictionTable
from prledger.metrics.registry import METRICS
from prledger.plan import Plan

THRESHOLD, DEPLOYMENT_PREVALENCE = 0.4, 0.05
OPERATING_POINT = {
    "rule": "fixed",
    "value": THRESHOLD,
    "deployment_prevalence": DEPLOYMENT_PREVALENCE,
}
RISK_MODELS = {"a": {"probability": True}, "b": {"probability": True}}


def get_example_parameters(measure):
    """Return a valid value for each parameter of a registered metric."""
    parameters = METRICS[measure].parameters
    return {
        key: "25%" if bounds.counts_rows else 0.7 * bounds.low + 0.3 * min(bounds.high, 10)
        for key, bounds in parameters.items()
    }


def select_all_metrics():
    """Return a `metrics` setting with every registered metric."""
    return {measure: get_example_parameters(measure) for measure in METRICS}


def generate_risks(seed, row_count=120):
    """Return outcomes and two models' risks, the first with many ties."""
    rng = np.random.default_rng(seed)
    outcome = rng.random(row_count) < 0.35
    risks = 1 / (1 + np.exp(1 - rng.normal(size=(2, row_count)) - outcome))
    return outcome, {"a": risks[0].round(1).clip(0.05, 0.95), "b": risks[1]}


def encode_levels(values):
    names, codes = np.unique(values, return_inverse=True)
    return Categorical(codes, [str(name) for name in names])


def build_table(outcome, scores, design=None, subject_index=None, subgroups=None, **keys):
    """Return a prediction table. `keys` gives the task, repeat or fold of each row."""
    return PredictionTable.from_columns(
        outcome,
        scores,
        design=design,
        subject_index=subject_index,
        subgroups={name: encode_levels(values) for name, values in (subgroups or {}).items()},
        **{name: encode_levels(values) for name, values in keys.items()},
    )


def build_config(**settings):
    defaults = {"datasets": {"test": "test.csv"}, "columns": {"outcome": "y"}}
    return Config(**defaults | {"models": RISK_MODELS} | settings)


def compute_statistics(table, thread_count=1, **settings):
    """Return the value of each statistic of `table` by its id."""
    config = build_config(**settings)
    decisions = choose_decisions(config, None, None) if config.operating_point else {}
    analysis = analyse_dataset(Plan(config), table, "test", decisions, thread_count)
    values = {statistic.key.id: statistic.value for statistic in analysis.statistics}
    assert len(values) == len(analysis.statistics), "an id is repeated"
    return values
