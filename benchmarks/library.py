"""Time the library's functions against their peers, input validation included."""

import json
import os
import shutil
import subprocess
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn import metrics
lazy from MLstatkit import Delong_test

import prledger
from harness import (
    BENCHMARKS_DIRECTORY,
    DECIMALS_BY_PRECISION,
    REPOSITORY_ROOT,
    create_temporary_directory,
    measure_peak_allocation,
    simulate_predictions,
)
from reporting import (
    format_duration,
    format_megabytes,
    format_ratio_and_target,
    format_row_count,
    print_header,
    print_row,
)
from timing import time_function

BUDGET_SECONDS = 0.5  # for the calls to each function
TABLE_METRICS = [
    *("tp", "fp", "precision", "sensitivity", "fpr"),
    *("npv", "mcc", "accuracy", "fscore", "informedness"),
]
PEER_VENV = Path(os.environ.get("PEER_VENV", REPOSITORY_ROOT / ".venv-peers"))
FASTEST = "fastest"  # as a key of `Comparison.targets`, whichever peer takes the least time


class Comparison(NamedTuple):
    """One of our functions, the peers' results for the same work, and the ratios to reach."""

    title: str
    function: object  # returns one number
    peer_results: dict[str, tuple[float, float]]  # seconds and value, by peer
    targets: dict[str, float]
    tolerance: float = 1e-9


def time_external_peers(workload, **arrays):
    """Run a workload of peers.py in `PEER_VENV`, and return each peer's seconds and value."""
    with create_temporary_directory() as directory:
        arrays_path = directory / "arrays.npz"
        np.savez(arrays_path, **arrays)
        command = [PEER_VENV / "bin/python", BENCHMARKS_DIRECTORY / "peers.py"]
        output = subprocess.check_output([*command, workload, arrays_path, str(BUDGET_SECONDS)])
    return json.loads(output)


def time_r_code(package, code, y, scores):
    """Return the seconds and value of R `code` in y, a and b, or None if `package` is missing."""
    rscript = shutil.which("Rscript")
    if not rscript:
        return None
    if subprocess.run([rscript, "-e", f"library({package})"], capture_output=True).returncode:
        return None
    script = f"""suppressMessages(library({package}))
    columns <- matrix(readBin("columns.bin", "double", {3 * len(y)}), ncol = 3)
    compute_value <- function(y, a, b) {{ {code} }}
    seconds <- replicate(2, system.time(
        value <<- compute_value(columns[, 1], columns[, 2], columns[, 3]))[[3]])
    cat(min(seconds), format(value, digits = 17))"""
    with create_temporary_directory() as directory:
        np.array([y, *scores.values()], dtype="<f8").tofile(directory / "columns.bin")
        output = subprocess.check_output([rscript, "-e", script], cwd=directory)
    return tuple(map(float, output.split()))


def compare_curve(y, scores):
    """Compare our curve and AP with rapidstats' curve alone."""
    score = scores["m0"]
    return Comparison(
        "Curve and AP",
        lambda: prledger.pr_curve(y, score).average_precision,
        time_external_peers("curve", y=y, score=score),
        {"rapidstats": 3},
    )


def compare_ap(y, scores):
    """Compare AP alone. scikit-learn is omitted above a million rows."""
    score = scores["m0"]
    peer_results = time_external_peers("ap", y=y, score=score)
    if len(y) <= 10**6:
        peer_results["scikit-learn"] = time_function(
            lambda: metrics.average_precision_score(y, score), BUDGET_SECONDS
        )
    return Comparison(
        "AP alone", lambda: prledger.average_precision(y, score), peer_results, {FASTEST: 4}
    )


def compare_weighted_ap(y, scores):
    """Compare AP with a different weight in each row."""
    score, weight = scores["m0"], np.random.default_rng(1).uniform(0.5, 2, len(y))
    peer_results = time_external_peers("ap", y=y, score=score, weight=weight)
    peer_results["scikit-learn"] = time_function(
        lambda: metrics.average_precision_score(y, score, sample_weight=weight), BUDGET_SECONDS
    )
    return Comparison(
        "Weighted AP",
        lambda: prledger.average_precision(y, score, sample_weight=weight),
        peer_results,
        {"scikit-learn": 5, FASTEST: 2},
    )


def compare_metric_table(y, scores):
    """Compare a table of the same ten metrics."""
    score = scores["m0"]
    return Comparison(
        "Metric table",
        lambda: prledger.metric_table(y, score, TABLE_METRICS).informedness.max(),
        time_external_peers("table", y=y, score=score),
        {"rapidstats": 4},
    )


def compare_delong(y, scores):
    """Compare the absolute z statistic of DeLong's paired test."""

    def compute_z_statistic():
        stats = prledger.evaluate(y, scores).stats
        return abs(stats["m1_minus_m0_auroc"] / stats["m1_minus_m0_auroc_se"])

    peer_results = {
        "MLstatkit": time_function(lambda: abs(Delong_test(y, *scores.values())[0]), BUDGET_SECONDS)
    }
    r_code = (
        "build_roc <- function(score) roc(y, score, direction = '<', quiet = TRUE);"
        "abs(roc.test(build_roc(a), build_roc(b))$statistic)"
    )
    if r_result := time_r_code("pROC", r_code, y, scores):
        peer_results["pROC"] = r_result
    targets = {"pROC": 10, "MLstatkit": 10}
    return Comparison("Paired DeLong", compute_z_statistic, peer_results, targets, tolerance=1e-6)


def compare_bootstrap(y, scores):
    """Compare the mean of 1,000 replicates of AP and AUROC. Each side has its own draws."""
    score = scores["m0"]

    def compute_mean_area():
        replicates = prledger.bootstrap(y, {"m": score}, 1000)
        return np.mean([replicates.ap["m"], replicates.auroc["m"]])

    peer_results = time_external_peers("bootstrap", y=y, score=score)
    return Comparison(
        "1,000 replicates", compute_mean_area, peer_results, {FASTEST: 10}, tolerance=0.002
    )


def report_comparison(comparison, row_count, precision):
    """Time our function, verify its value against every peer's, and print one row per target."""
    seconds, value = time_function(comparison.function, BUDGET_SECONDS)
    peer_results = comparison.peer_results
    for peer, (_, peer_value) in peer_results.items():
        if not abs(peer_value - value) <= comparison.tolerance:
            raise AssertionError(f"{comparison.title}: {peer} gives {peer_value}, prledger {value}")
    fastest_peer = min(peer_results, key=lambda peer: peer_results[peer][0])
    for key, target in comparison.targets.items():
        peer = fastest_peer if key == FASTEST else key
        if peer not in peer_results:
            continue
        peer_seconds, _ = peer_results[peer]
        print_row(
            comparison.title,
            format_row_count(row_count),
            precision,
            format_duration(seconds),
            format_megabytes(measure_peak_allocation(comparison.function)),
            f"{peer} {format_duration(peer_seconds)}",
            *format_ratio_and_target(peer_seconds / seconds, target),
        )


def run_comparisons(sizes_by_comparison, max_row_count, model_count=1):
    """Run each comparison on each of its pairs of row count and precision."""
    print_header("Work", "Rows", "Scores", "prledger", "Memory", "Peer", "Ratio", "Target")
    for build_comparison, sizes in sizes_by_comparison.items():
        for row_count, precision in sizes:
            if row_count <= max_row_count:
                decimals = DECIMALS_BY_PRECISION[precision]
                y, scores = simulate_predictions(row_count, decimals, model_count)
                report_comparison(build_comparison(y, scores), row_count, precision)


def list_sizes(*row_counts):
    """Return each of `row_counts` with each precision."""
    return list(product(row_counts, DECIMALS_BY_PRECISION))


def benchmark_library(max_row_count):
    """Compare every function that has a peer, apart from DeLong's test."""
    sizes_by_comparison = {
        compare_curve: [(10**6, "full"), (10**7, "full")],
        compare_ap: [*list_sizes(10**5, 10**6), (10**7, "full")],
        compare_metric_table: list_sizes(10**6),
        compare_weighted_ap: list_sizes(10**6),
        compare_bootstrap: list_sizes(30_000),
    }
    run_comparisons(sizes_by_comparison, max_row_count)


def benchmark_delong(max_row_count):
    """Compare DeLong's paired test, whose peers are slow."""
    run_comparisons({compare_delong: list_sizes(10**5, 10**6)}, max_row_count, model_count=2)
