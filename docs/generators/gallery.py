"""Draw the main figures on simulated data, for the figures page.

The figures are drawn in this process, without the pipeline's other files and its audit.
"""

import io

import numpy as np
from PIL import Image
from scipy.special import expit

from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import build_ledger, choose_decisions, collect_declared_statistics
from prledger.config.project import Config
from prledger.data.categories import Categorical
from prledger.data.table import PredictionTable
from prledger.disclosure.release import compute_publishable_curve_data
from prledger.figures.drawing import Drawing
from prledger.figures.render_inputs import RenderInputs
from prledger.plan import build_plan

MODEL_COUNTS = (1, 3, 9, 20)
MODEL_LABELS = (
    "Logistic regression", "Random forest", "XGBoost", "LightGBM", "MLP", "Transformer", "ResNet",
    "SVM", "Nearest neighbours", "Naive Bayes", "CatBoost", "TabPFN", "GRU", "LSTM", "Elastic net",
    "Extra trees", "BERT", "GNN", "Lasso", "Decision tree",
)  # fmt: skip
TASKS = ("Sepsis", "Mortality", "Readmission", "Kidney injury", "Delirium", "Long stay")
SEED_COUNT = 3
DPI = 110


def simulate_models(rng, logits, model_count):
    """Return the settings and the risks of models that see `logits` through more or less noise."""
    noise_levels = rng.permutation(np.linspace(0.4, 2.2, model_count))
    models, risks = {}, {}
    for index, noise in enumerate(noise_levels):
        observed = logits + 2 + rng.normal(0, noise, logits.shape)
        models[f"m{index}"] = {"label": MODEL_LABELS[index], "probability": True}
        risks[f"m{index}"] = expit(observed / (1 + noise**2 / 3) - 1.9).ravel()
    return models, risks


def simulate_study(model_count):
    """Return the settings and the predictions of a clinical study with subgroups."""
    rng, row_count = np.random.default_rng(model_count), 1500
    logits = rng.normal(-2, 1.5, row_count)
    outcome = rng.random(row_count) < expit(logits)
    has_reader = model_count > 1
    models, scores = simulate_models(rng, logits, model_count - has_reader)
    thresholds = dict.fromkeys(models, 0.25)
    if has_reader:
        models["reader"], thresholds["reader"] = {"label": "Radiologist"}, 1
        scores["reader"] = (logits + rng.normal(size=row_count) > -0.5).astype(float)
    subgroups = {
        name: Categorical(rng.integers(2, size=row_count, dtype=np.int32), levels)
        for name, levels in {"Sex": ["Female", "Male"], "Site": ["North", "South"]}.items()
    }
    settings = {
        "columns": {"outcome": "y", "subgroups": list(subgroups)},
        "models": models,
        "operating_point": {"rule": "fixed", "value": thresholds},
        "figures": ["pr", "roc", "calibration", "decision"],
    }
    return settings, PredictionTable.from_columns(outcome, scores, subgroups=subgroups)


def simulate_benchmark(model_count):
    """Return the settings and the predictions of a benchmark with tasks and seeds."""
    rng, shape = np.random.default_rng(model_count), (SEED_COUNT, len(TASKS), 500)
    logits = rng.normal(np.linspace(-2.8, -1.3, len(TASKS))[:, None], 1.5, shape[1:])
    outcome = np.broadcast_to(rng.random(shape[1:]) < expit(logits), shape)
    models, scores = simulate_models(rng, np.broadcast_to(logits, shape), model_count)
    seed, task, subject = np.indices(shape, np.int32).reshape(3, -1)
    settings = {
        "columns": {"outcome": "y", "id": "id", "task": "task", "repeat": "seed"},
        "models": models,
        "tasks": list(TASKS),
        "figures": ["pr", "summary"],
    }
    return settings, PredictionTable.from_columns(
        outcome.ravel(),
        scores,
        task=Categorical(task, list(TASKS)),
        repeat=Categorical(seed, [str(index) for index in range(SEED_COUNT)]),
        subject_index=subject,
    )


def build_render_inputs(settings, table):
    """Analyse `table` as the test set of a config with `settings`."""
    defaults = {
        "title": "Simulated test set",
        "datasets": {"test": "test.csv"},
        "bundle": {"rows": True},
        "figure": {"dpi": DPI},
    }
    config = Config.model_validate(defaults | settings)
    plan = build_plan(config)
    decisions = choose_decisions(config, None, None) if config.operating_point else {}
    analysis = analyse_dataset(plan, table, "test", decisions)
    statistics = [*analysis.statistics, *collect_declared_statistics(config, {}, None)]
    ledger = build_ledger(config, statistics, {item.key.id: item.value for item in statistics})
    curve_data = compute_publishable_curve_data(plan, analysis, "test")
    return RenderInputs(plan, ledger, {"test": curve_data})


def write_images(inputs, figure, path):
    """Save `figure` at `path` in colour, and beside it in grey."""
    plots = list(map(inputs.build_plot, inputs.build_scenes(figure)))
    content = Drawing.from_plots(plots, inputs.config.figure).to_bytes("png")
    with Image.open(io.BytesIO(content)) as image:
        image.quantize(128, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
        grey_image = image.convert("L").quantize(16)
        grey_image.save(path.with_stem(f"{path.stem}-grey"), optimize=True)


def write_gallery(image_directory):
    """Save each main figure for each of `MODEL_COUNTS`, as NAME-COUNT.png."""
    names_by_simulation = {
        simulate_study: {"figure": "pr", "overview": "overview", "subgroups": "forest"},
        simulate_benchmark: {"summary": "summary", "figure": "tasks"},
    }
    for simulate, names_by_stem in names_by_simulation.items():
        for model_count in MODEL_COUNTS:
            inputs = build_render_inputs(*simulate(model_count))
            figures = {figure.stem: figure for figure in inputs.plan.figures}
            for stem, name in names_by_stem.items():
                write_images(inputs, figures[stem], image_directory / f"{name}-{model_count}.png")
