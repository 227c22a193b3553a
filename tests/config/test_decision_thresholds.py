"""The default decision thresholds are round, distinct and inside the range."""

from types import SimpleNamespace

import numpy as np
import pytest

from prledger.auditing.context import AuditContext
from prledger.config.decision_thresholds import choose_default_thresholds
from prledger.config.project import Config
from prledger.migrations.upgrades import PROVENANCE_2_CONVENTIONS


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.01, 0.5, (0.05, 0.1, 0.2)),
        (0.1, 0.7, (0.25, 0.4, 0.55)),
        (0.02, 0.1, (0.04, 0.06, 0.08)),
        (0.05, 0.8, (0.2, 0.4, 0.6)),
        (0.05, 0.3, (0.1, 0.2, 0.25)),
        (0.2, 0.24, (0.21, 0.22, 0.23)),
    ],
)
def test_default_thresholds_are_round(low, high, expected):
    assert choose_default_thresholds(low, high) == expected


def test_any_range_has_three_thresholds_inside_it():
    rng = np.random.default_rng(0)
    for low, width in zip(rng.uniform(0, 0.5, 300), 10 ** rng.uniform(-3, -0.31, 300), strict=True):
        first, second, third = thresholds = choose_default_thresholds(low, low + width)
        assert low < first < second < third < low + width
        assert width < 0.05 or all(value == round(value, 2) for value in thresholds) or low < 0.005


def test_an_old_bundle_is_audited_at_its_own_thresholds():
    settings = {"models": {"m": {"probability": True}}, "decision_range": [0.05, 0.8]}
    inputs = {"datasets": {"test": "test.csv"}, "columns": {"outcome": "y"}}
    config = Config.model_validate(inputs | settings)
    context = SimpleNamespace(config=config, conventions=PROVENANCE_2_CONVENTIONS)
    assert AuditContext.analysis_config.func(context).shared_thresholds == [0.237, 0.425, 0.613]
