"""Time a grid of models × tasks × repeats against a plain loop over its groups."""

import math
import sys

import numpy as np

from harness import (
    BENCHMARKS_DIRECTORY,
    PRLEDGER_COMMAND,
    create_temporary_directory,
    measure_command,
    verify_script_output,
    write_config,
    write_csv,
)
from reporting import (
    format_duration,
    format_megabytes,
    format_ratio_and_target,
    print_header,
    print_row,
)

SMALL_SHAPE, LARGE_SHAPE = (4, 4, 5, 2000), (20, 50, 5, 2000)
FIVE_METRIC_SETTINGS = {
    "operating_point": {"rule": "fixed", "value": 0.3},
    "metrics": {
        "ap": {},
        "auroc": {},
        "f1": {},
        "partial_auroc": {"max_fpr": 0.1},
        "recall_at_fpr": {"max_fpr": 0.05},
    },
}
TARGET_RATIOS = {SMALL_SHAPE: 0.5, LARGE_SHAPE: 2.0}


def write_grid_project(directory, shape, **settings):
    """Write one long CSV and its config. `shape` counts models, tasks, repeats and subjects."""
    model_count, task_count, _, subject_count = shape
    rng = np.random.default_rng(0)
    model, task, repeat, subject = np.indices(shape).reshape(4, -1)
    outcomes = rng.random((task_count, subject_count)) < rng.uniform(0.03, 0.3, (task_count, 1))
    y = outcomes[task, subject]
    logit = rng.normal(size=len(y)) + y * (0.8 + model / model_count) - 2
    model_names = [f"m{index}" for index in range(model_count)]
    task_names = [f"t{index}" for index in range(task_count)]
    columns = {
        "method": np.array(model_names)[model],
        "assay": np.array(task_names)[task],
        "seed": repeat,
        "id": subject,
        "y": y.astype(int),
        "p": (1 / (1 + np.exp(-logit))).round(4),
    }
    write_csv(directory / "test.csv", columns)
    roles = {"model": "method", "task": "assay", "repeat": "seed", "id": "id"}
    write_config(
        directory,
        {name: {} for name in model_names},
        columns={"outcome": "y", "score": "p", **roles},
        tasks=task_names,
        compare_to="m0",
        **settings,
    )


def compare_with_plain_loop(shape, metric_count):
    """Print one run of the pipeline and one of the loop, on the same file."""
    with create_temporary_directory() as directory:
        write_grid_project(directory, shape, **(FIVE_METRIC_SETTINGS if metric_count == 5 else {}))
        script_path = BENCHMARKS_DIRECTORY / "plain_grid.py"
        loop = measure_command(
            [sys.executable, script_path, directory / "test.csv", str(metric_count)]
        )
        pipeline = measure_command([*PRLEDGER_COMMAND, "run"], directory)
        verify_script_output(loop.output, directory, "_ap_macro")
    print_row(
        " × ".join(f"{size:,}" for size in shape),
        metric_count,
        format_duration(pipeline.seconds),
        format_megabytes(pipeline.peak_bytes),
        format_duration(loop.seconds),
        *format_ratio_and_target(loop.seconds / pipeline.seconds, TARGET_RATIOS[shape]),
    )


def benchmark_grid(max_row_count, metric_count=2):
    """Compare `metric_count` metrics on the small grid, and on the large one if it fits."""
    print_header(
        "Models × tasks × repeats × rows",
        "Metrics",
        "prledger",
        "Memory",
        "Plain loop",
        "Ratio",
        "Target",
    )
    compare_with_plain_loop(SMALL_SHAPE, metric_count)
    if math.prod(LARGE_SHAPE) <= max_row_count:
        compare_with_plain_loop(LARGE_SHAPE, metric_count)
