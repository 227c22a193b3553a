"""Build the scenes of a simulated study in one process, without the pipeline."""

import numpy as np

from prledger.analysis.curve_data.registry import compute_curve_data
from prledger.api.evaluating import _evaluate_table
from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.table import PredictionTable
from prledger.figures.render_inputs import RenderInputs
from prledger.plan import build_plan

TASK_SIZES = {"Small": 150, "Large": 250}


def simulate_outcomes():
    """Return 400 outcomes. The first 150 have 30 positives, and the others 100."""
    return np.r_[np.arange(150) < 30, np.arange(250) < 100]


def build_render_inputs(
    model_count, *, has_tasks=False, model_settings=None, rule_models=(), **settings
):
    """Return the results of the risk models m0, m1 and so on, each better than the one before."""
    y, noise = simulate_outcomes(), np.random.default_rng(0).normal(size=400)
    shifts = np.linspace(0.3, 2.4, model_count)
    scores = {f"m{i}": 1 / (1 + np.exp(1.5 - noise - shift * y)) for i, shift in enumerate(shifts)}
    scores |= {key: scores[key].round() for key in rule_models}
    models = {key: {"probability": True} | (model_settings or {}).get(key, {}) for key in scores}
    config = {"datasets": {"test": "test.csv"}, "columns": {"outcome": "y"}, "models": models}
    task = None
    if has_tasks:
        config |= {"columns": {"outcome": "y", "task": "task"}, "tasks": list(TASK_SIZES)}
        task = Categorical(np.repeat(np.int32([0, 1]), list(TASK_SIZES.values())), list(TASK_SIZES))
    plan = build_plan(Config.model_validate(config | settings))
    evaluation = _evaluate_table(plan, PredictionTable.from_columns(y, scores, task=task))
    curve_data = compute_curve_data(plan, evaluation._analysis, "test")
    return RenderInputs(plan, evaluation._context.ledger, {"test": curve_data}), scores


def build_figure_scenes(inputs, stem):
    """Return the scenes of the figure named `stem`."""
    return inputs.build_scenes(next(item for item in inputs.plan.figures if item.stem == stem))
