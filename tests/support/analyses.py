"""Analyse arrays under a plan, without the pipeline."""

import numpy as np

from prledger.analysis.dataset import analyse_dataset
from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.table import PredictionTable
from prledger.plan import build_plan


def analyse_repeats(y, scores_by_repeat, **settings):
    """Return the plan and the analysis of a risk model "m", with one score array per repeat."""
    repeat_count, columns, repeat = len(scores_by_repeat), {"outcome": "y"}, None
    if repeat_count > 1:
        columns["repeat"] = "seed"
        codes = np.arange(repeat_count, dtype=np.int32).repeat(len(y))
        repeat = Categorical(codes, [str(index) for index in range(repeat_count)])
    defaults = {
        "datasets": {"test": "test.csv"},
        "columns": columns,
        "models": {"m": {"probability": True}},
    }
    plan = build_plan(Config.model_validate(defaults | settings))
    table = PredictionTable.from_columns(
        np.tile(y, repeat_count),
        {"m": np.concatenate(scores_by_repeat)},
        repeat=repeat,
        subject_index=np.tile(np.arange(len(y), dtype=np.int32), repeat_count),
    )
    return plan, analyse_dataset(plan, table, "test", {})


def simulate_repeats(repeat_count, row_count=200):
    """Return outcomes, and each repeat's risks. Later repeats discriminate less well."""
    rng = np.random.default_rng(0)
    y = rng.random(row_count) < 0.35
    logits = [2 * y - 1.5 + rng.normal(0, 1 + index, row_count) for index in range(repeat_count)]
    return y, [1 / (1 + np.exp(-logit)) for logit in logits]


def build_task_inputs(y, scores, design=None, **settings):
    """Return the plan and the table of arrays that are indexed by repeat, task and subject."""
    repeat, task, subject = np.indices(y.shape, np.int32).reshape(3, -1)
    task_names = [f"t{index}" for index in range(y.shape[1])]
    defaults = {
        "datasets": {"test": "test.csv"},
        "columns": {"outcome": "y", "task": "task", "id": "id"},
        "models": {model: {} for model in scores},
        "tasks": task_names,
    }
    table = PredictionTable.from_columns(
        y.ravel(),
        {model: array.ravel() for model, array in scores.items()},
        task=Categorical(task, task_names),
        repeat=Categorical(repeat, list(map(str, range(len(y))))) if len(y) > 1 else None,
        subject_index=subject,
        design=design,
    )
    return build_plan(Config.model_validate(defaults | settings)), table
