"""Time the whole pipeline against the plain script."""

import sys

from harness import (
    BENCHMARKS_DIRECTORY,
    DECIMALS_BY_PRECISION,
    PRLEDGER_COMMAND,
    SNAKEMAKE_COMMAND,
    TWO_MODELS,
    create_temporary_directory,
    measure_clean_run,
    measure_command,
    simulate_predictions,
    verify_script_output,
    write_config,
    write_csv,
)
from reporting import (
    MISSED_MARKER,
    format_duration,
    format_megabytes,
    format_ratio_and_target,
    format_row_count,
    print_header,
    print_row,
)

RUN_COMMAND = [*PRLEDGER_COMMAND, "run"]
SMALL_ROW_COUNT = 300


def measure_startup_costs(directory, rounds):
    """Return the title, measurement and target of each workload that start-up time dominates."""
    return [
        ("--help", min(measure_command([*PRLEDGER_COMMAND, "--help"]) for _ in rounds), 10),
        (
            "Plain snakemake",
            min(measure_clean_run(SNAKEMAKE_COMMAND, directory) for _ in rounds),
            0.5,
        ),
    ]


def compare_with_plain_script(row_count, precision, run_target, round_count):
    """Print the best times of the pipeline and the script on the same file.

    At full precision, the pipeline must also use no more memory than the script.
    """
    y, scores = simulate_predictions(row_count, DECIMALS_BY_PRECISION[precision])
    rounds = range(round_count)
    with create_temporary_directory() as directory:
        write_config(directory, TWO_MODELS)
        csv_path = write_csv(directory / "test.csv", {"y": y, **scores})
        script_command = [sys.executable, BENCHMARKS_DIRECTORY / "plain_script.py"]
        pairs = [
            (
                measure_command([*script_command, csv_path, directory]),
                measure_clean_run(RUN_COMMAND, directory),
            )
            for _ in rounds
        ]
        script, pipeline = map(min, zip(*pairs, strict=True))
        verify_script_output(script.output, directory, "_ap")
        workloads = [("prledger run", pipeline, run_target)]
        if row_count == SMALL_ROW_COUNT:
            workloads += measure_startup_costs(directory, rounds)
    for title, measurement, target in workloads:
        memory = format_megabytes(measurement.peak_bytes)
        if precision == "full" and measurement.peak_bytes > script.peak_bytes:
            memory += MISSED_MARKER
        print_row(
            title,
            format_row_count(row_count),
            precision,
            format_duration(measurement.seconds),
            memory,
            f"{format_duration(script.seconds)}, {format_megabytes(script.peak_bytes)}",
            *format_ratio_and_target(script.seconds / measurement.seconds, target),
        )


def benchmark_pipeline(max_row_count):
    """Compare at 300 rows, and at `max_row_count` rows in both precisions."""
    print_header("Work", "Rows", "Scores", "prledger", "Memory", "Plain script", "Ratio", "Target")
    compare_with_plain_script(SMALL_ROW_COUNT, "4 dp", run_target=1, round_count=5)
    compare_with_plain_script(max_row_count, "4 dp", run_target=2, round_count=2)
    compare_with_plain_script(max_row_count, "full", run_target=3, round_count=1)
