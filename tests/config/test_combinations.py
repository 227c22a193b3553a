"""The table of features and constraints, applied before any data is read."""

import numpy as np
import pytest

from prledger import InputError, evaluate
from prledger.config.combinations import CONSTRAINTS, FEATURES, iter_violations, list_used_features
from prledger.config.project import Config
from prledger.plan import build_plan
from tests.support.combinations import (
    add_implied_features,
    build_config,
    list_violating_features,
    resolve_violations,
    sample_features,
)
from tests.support.projects import run_rejected_project


@pytest.mark.parametrize("feature", FEATURES)
def test_generator_can_enable_every_feature(feature):
    config = build_config(np.random.default_rng(0), add_implied_features({feature}))
    assert feature in list_used_features(Config.model_validate(config))


@pytest.mark.parametrize("constraint", CONSTRAINTS, ids=lambda c: f"{c.feature}-{c.other}")
def test_each_constraint_rejects_a_project_that_has_no_data_files(constraint, tmp_path):
    config = build_config(np.random.default_rng(0), list_violating_features(constraint))
    message = run_rejected_project(tmp_path, config, None)
    assert f"config.yaml, {constraint.setting}: {FEATURES[constraint.feature].label} " in message
    assert constraint.remedy in message


def test_random_config_is_rejected_exactly_when_its_features_break_a_constraint():
    outcomes = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        features = sample_features(rng)
        features = resolve_violations(rng, features) if seed % 2 else features
        config = Config.model_validate(build_config(rng, features))
        outcomes.append(is_valid := not any(iter_violations(features)))
        if is_valid:
            assert build_plan(config).figures
        else:
            with pytest.raises(InputError, match=r"needs|cannot be combined with"):
                build_plan(config)
    assert 50 < sum(outcomes) < 150


def test_evaluate_is_subject_to_the_same_constraints():
    with pytest.raises(InputError, match="bootstrap method cannot be combined with repeats"):
        evaluate([1, 0, 1, 0], [0.9, 0.1, 0.8, 0.3], repeat=[1, 1, 2, 2], method="bootstrap")
