"""The demo's synthetic subjects."""

import pytest

from prledger.config.datasets import Simulation
from prledger.fit.simulation import simulate_datasets


def test_the_first_900_subjects_do_not_depend_on_validation():
    datasets = simulate_datasets(Simulation())
    without_validation = simulate_datasets(Simulation(validation=0))
    assert [columns.shape[1] for columns in datasets.values()] == [600, 300, 300]
    assert all((datasets[name] == without_validation[name]).all() for name in without_validation)


def test_the_default_prevalence_is_13_percent():
    outcome = simulate_datasets(Simulation(test=100_000))["test"][0]
    assert outcome.mean() == pytest.approx(0.13, abs=0.01)
