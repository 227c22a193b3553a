"""Build, draw and audit the summary and the forest plots in one process, without the pipeline."""

from types import SimpleNamespace

import numpy as np

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import collect_setting_statistics
from prledger.auditing.documents.structure import verify_figure_scenes
from prledger.auditing.figures.readback import READERS, verify_page
from prledger.auditing.results import Failure
from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.table import PredictionTable
from prledger.figures.drawing import Drawing
from prledger.figures.render_inputs import RenderInputs
from prledger.ledger.schema import Ledger
from prledger.migrations.conventions import CURRENT_CONVENTIONS
from prledger.plan import build_plan


def simulate_scores(model_count, task_count=1, repeat_count=1, row_count=80):
    """Return outcomes and risks, by repeat, task and subject. Later models are better."""
    rng = np.random.default_rng(model_count)
    shape = repeat_count, task_count, row_count
    y = np.broadcast_to(rng.random(shape[1:]) < 0.35, shape)
    logits = (
        strength * (y - 0.5) - 0.6 + rng.normal(size=shape)
        for strength in np.linspace(0.4, 2.2, model_count)
    )
    return y, {f"m{index}": 1 / (1 + np.exp(-logit)) for index, logit in enumerate(logits)}


def build_render_inputs(y, scores, *, has_tasks=True, subgroups=None, **settings):
    """Analyse arrays that are indexed by repeat, task and subject."""
    repeat, task, subject = np.indices(y.shape, np.int32).reshape(3, -1)
    task_names = [f"t{index}" for index in range(y.shape[1])] if has_tasks else []
    columns = {"outcome": "y", "id": "id", "subgroups": list(subgroups or ())}
    columns |= {"task": "task"} if has_tasks else {}
    columns |= {"repeat": "seed"} if len(y) > 1 else {}
    defaults = {
        "datasets": {"test": "test.csv"},
        "columns": columns,
        "models": {model: {"probability": True} for model in scores},
        "tasks": task_names,
        "bundle": {"rows": True},
    }
    plan = build_plan(Config.model_validate(defaults | settings))
    table = PredictionTable.from_columns(
        y.ravel(),
        {model: array.ravel() for model, array in scores.items()},
        task=Categorical(task, task_names) if has_tasks else None,
        repeat=Categorical(repeat, list(map(str, range(len(y))))) if len(y) > 1 else None,
        subject_index=subject,
        subgroups=subgroups or {},
    )
    statistics = analyse_dataset(plan, table, "test", {}).statistics
    statistics = [*statistics, *collect_setting_statistics(plan.config)]
    labels = {key: model.label or key for key, model in plan.config.models.items()}
    ledger = Ledger.from_statistics(statistics, labels, {"test": "Test set"}, "")
    return RenderInputs(plan, ledger.model_copy(update=plan.config.display_names), {})


def build_scenes(inputs, panel):
    """Return the scenes of the figure that starts with `panel`."""
    figure = next(figure for figure in inputs.plan.figures if figure.panels[0].name == panel)
    return inputs.build_scenes(figure)


def draw_scenes(inputs, scenes):
    return Drawing.from_plots(list(map(inputs.build_plot, scenes)), inputs.config.figure)


def list_scene_failures(inputs, scenes):
    """Return the failures of the audit of `scenes` as `pages.json` would store them."""
    audit_context = SimpleNamespace(
        config=inputs.config,
        ledger=inputs.ledger,
        plan=inputs.plan,
        render_inputs=inputs,
        conventions=CURRENT_CONVENTIONS,
    )
    findings = verify_figure_scenes(audit_context, "outputs/summary.svg", scenes)
    return [str(finding) for finding in findings if isinstance(finding, Failure)]


def list_file_failures(inputs, scenes, drawing, file_format="svg"):
    """Return the failures of reading `drawing` back against `scenes`."""
    page = READERS[file_format](drawing.to_bytes(file_format))
    checks = verify_page("figure", page, list(map(inputs.build_plot, scenes)), "DejaVu Sans")
    return [str(finding) for _, findings in checks for finding in findings]
