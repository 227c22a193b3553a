"""Time each feature through each interface, at a typical size and at ten times that."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

import prledger
from harness import (
    PRLEDGER_COMMAND,
    SNAKEMAKE_COMMAND,
    TWO_MODELS,
    create_temporary_directory,
    measure_clean_run,
    measure_command,
    simulate_predictions,
    write_config,
    write_csv,
)
from reporting import format_duration, print_header, print_row
from timing import time_function

TYPICAL_ROW_COUNT = 20_000
TASKS, REPEAT_COUNT = list("ABCD"), 5
INTERFACES = "Command", "Plain Snakemake", "Library"
RISK_MODELS = {model: {"probability": True} for model in TWO_MODELS}
WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}
JOURNAL_SETTINGS = {
    "datasets": {"test": "test.csv", "validation": "validation.csv"},
    "models": RISK_MODELS,
    "figures": ["pr", "roc", "calibration", "decision", "scores", "thresholds"],
    "operating_point": {"rule": "youden"},
    "figure": {"journal": "plos"},
}
NINE_MODELS = {f"m{index}": {} for index in range(9)}
METRIC_SETTINGS = {
    "operating_point": {"rule": "fixed", "value": 0.1},
    "metrics": {
        **{name: {} for name in ("ap", "auroc", "f1")},
        "pauc": {"metric": "partial_auroc", "max_fpr": 0.1},
        "tpr5": {"metric": "recall_at_fpr", "max_fpr": 0.05},
        "p100": {"metric": "precision_at_k", "top": 100},
    },
}
COMPETING_SETTINGS = {"horizon": 1826, "positive": 1, "competing_events": [2]}
DEVELOPMENT_SETTINGS = {
    "datasets": {"training": "test.csv"},
    "models": {"full": {"features": ["m0", "m1", "task"]}},
}
SCRIPT = """import pathlib, sys
pathlib.Path(sys.argv[1], "numbers.csv").write_text("measure,value\\nminutes,12\\n")
"""


class Feature(NamedTuple):
    """A feature's config settings, and its arguments to `evaluate` if the library has it."""

    settings: dict
    build_arguments: Callable[[pd.DataFrame], dict] | None = None


def build_column_settings(**roles):
    """Return the `columns` section for the outcome and `roles`."""
    return {"columns": {"outcome": "y", **roles}}


FEATURES = {
    "None": Feature({}, lambda rows: {}),
    "Weights": Feature(
        build_column_settings(weight="weight"), lambda rows: {"sample_weight": rows.weight}
    ),
    "Censoring": Feature(
        build_column_settings(time="days") | {"horizon": 1826},
        lambda rows: {"time": rows.days, "horizon": 1826},
    ),
    "Subgroups and folds, with risks": Feature(
        build_column_settings(subgroups=["site"], fold="split") | {"models": RISK_MODELS},
        lambda rows: {"subgroups": {"site": rows.site}, "fold": rows.split, "probability": True},
    ),
    "Four tasks, five repeats": Feature(
        build_column_settings(task="task", repeat="seed", id="subject") | {"tasks": TASKS},
        lambda rows: {"task": rows.task, "repeat": rows.seed, "id": rows.subject},
    ),
    "Nine models on those tasks": Feature(
        build_column_settings(task="task", repeat="seed", id="subject")
        | {"tasks": TASKS, "models": NINE_MODELS},
        lambda rows: {"task": rows.task, "repeat": rows.seed, "id": rows.subject},
    ),
    "Six metrics in a declared table": Feature(
        METRIC_SETTINGS | {"tables": {"main": {"rows": "model", "columns": "metric"}}},
        lambda rows: METRIC_SETTINGS,
    ),
    "Competing events": Feature(
        {"columns": {"outcome": "status", "time": "days"}, "negative": 0} | COMPETING_SETTINGS,
        lambda rows: {"y": rows.status, "time": rows.days} | COMPETING_SETTINGS,
    ),
    "Five imputations": Feature(
        build_column_settings(imputation="imputation", id="patient"),
        lambda rows: {"imputation": rows.imputation, "id": rows.patient},
    ),
    "Cohort table": Feature({"cohort_table": {"columns": ["days", "task"], "by": "outcome"}}),
    "Fitting, with 200 bootstrap refits": Feature(
        DEVELOPMENT_SETTINGS | {"internal_validation": {"method": "bootstrap", "replicates": 200}}
    ),
    "Fitting, with cross-validation": Feature(
        DEVELOPMENT_SETTINGS | {"internal_validation": {"method": "cross_validation"}}
    ),
    "A script": Feature({"scripts": {"timing": {"script": "timing.py"}}}),
    "`where` and `rank_last`": Feature(
        {
            "datasets": {"test": {"file": "test.csv", "where": {"split": [0, 1]}}},
            "models": {"m0": {}, "incomplete": {}},
            "missing": "rank_last",
        }
    ),
    "`rows: false`": Feature({"bundle": {"rows": False}}),
    "Six panels for a journal": Feature(JOURNAL_SETTINGS),
    **{
        f"Reading .{suffix}": Feature({"datasets": {"test": f"test.{suffix}"}})
        for suffix in WRITERS
    },
}


def simulate_rows(row_count, seed, model_count=2):
    """Return a table with a column for every feature. Each subject occurs in every repeat."""
    y, scores = simulate_predictions(row_count, model_count=model_count, seed=seed)
    rng = np.random.default_rng(seed + 100)
    subject_count = row_count // (REPEAT_COUNT * len(TASKS))
    repeat, task, subject = np.indices((REPEAT_COUNT, len(TASKS), subject_count)).reshape(3, -1)
    return pd.DataFrame({"y": y, **scores}).assign(
        task=np.array(TASKS)[task],
        subject=subject,
        seed=repeat,
        imputation=repeat + 1,
        patient=task * subject_count + subject,
        status=np.where(y, 1, 2 * (rng.random(row_count) < 0.1)),
        incomplete=np.where(rng.random(row_count) < 0.9, scores["m1"], np.nan),
        weight=rng.uniform(0.5, 3, row_count).round(2),
        days=rng.integers(1, 3650, row_count),
        site=rng.integers(0, 10, row_count),
        split=rng.integers(0, 5, row_count),
    )


def write_project(directory, settings, row_count, seed=0):
    """Write the data and the config for `settings`, and return the test rows."""
    rows = simulate_rows(row_count, seed, max(2, len(settings.get("models", ()))))
    if "id" in settings.get("columns", ()):  # a subject's outcome must be the same in every repeat
        rows["y"] = np.tile(rows.y[: row_count // REPEAT_COUNT], REPEAT_COUNT)
    write_csv(directory / "test.csv", dict(rows.items()))
    write_csv(directory / "validation.csv", dict(simulate_rows(row_count, seed + 1).items()))
    for suffix, write_frame in WRITERS.items():
        if settings.get("datasets", {}).get("test") == f"test.{suffix}":
            write_frame(rows[["y", *TWO_MODELS]], directory / f"test.{suffix}")
    (directory / "timing.py").write_text(SCRIPT)
    write_config(directory, **{"models": TWO_MODELS} | settings)
    return rows


def time_feature(feature, row_count):
    """Return the seconds that `feature` takes, by interface."""
    with create_temporary_directory() as directory:
        rows = write_project(directory, feature.settings, row_count)
        seconds = {
            "Command": measure_clean_run([*PRLEDGER_COMMAND, "run"], directory).seconds,
            "Plain Snakemake": measure_clean_run(SNAKEMAKE_COMMAND, directory).seconds,
        }
    if feature.build_arguments:
        scores = {model: rows[model] for model in feature.settings.get("models", TWO_MODELS)}
        arguments = {"y": rows.y, "scores": scores} | feature.build_arguments(rows)
        with warnings.catch_warnings(action="ignore"):
            seconds["Library"], _ = time_function(lambda: prledger.evaluate(**arguments))
    return seconds


def time_review_commands(scale):
    """Return the seconds of each command that follows a run, by interface.

    The manuscript is `scale` copies of the captions and 4,000 more words.
    """
    with create_temporary_directory() as directory:

        def time_command(*arguments):
            command = [*PRLEDGER_COMMAND, *arguments]
            return measure_command(command, directory, allowed_statuses=(0, 1, 3)).seconds

        write_project(directory, JOURNAL_SETTINGS, TYPICAL_ROW_COUNT * scale)
        time_command("run")
        bundle_path = directory / "outputs/bundle.zip"
        seconds = {"audit": {"Command": time_command("audit", bundle_path)}}
        seconds["audit"]["Library"], _ = time_function(lambda: prledger.audit(bundle_path))
        text = (directory / "outputs/captions.md").read_text(
            "utf-8"
        ) + "\nNo number is here." * 1000
        (directory / "paper.md").write_text(f"{text}\n\n" * scale, "utf-8")
        for name in ("link", "check"):
            seconds[name] = {"Command": time_command(name, "paper.md")}
        write_project(directory, JOURNAL_SETTINGS, TYPICAL_ROW_COUNT * scale, seed=2)
        time_command("run")
        seconds["update"] = {"Command": time_command("update", "paper.md")}
    return seconds


def print_times(title, typical_seconds, large_seconds):
    """Print both sizes' times for each interface that was measured."""
    cells = {
        interface: f"{format_duration(seconds)}; {format_duration(large_seconds[interface])}"
        for interface, seconds in typical_seconds.items()
    }
    print_row(title, *(cells.get(interface, "") for interface in INTERFACES))


def benchmark_features():
    """Print the times of every feature, and then of the commands that follow a run."""
    print_header("Feature", *INTERFACES)
    for title, feature in FEATURES.items():
        typical_seconds = time_feature(feature, TYPICAL_ROW_COUNT)
        print_times(title, typical_seconds, time_feature(feature, 10 * TYPICAL_ROW_COUNT))
    typical_seconds, large_seconds = time_review_commands(1), time_review_commands(10)
    for name in typical_seconds:
        print_times(f"`{name}`", typical_seconds[name], large_seconds[name])
