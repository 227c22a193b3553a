"""Measure prledger and its peers side by side, and verify that their results agree."""

import argparse
import os
import platform
from importlib.metadata import version

from features import benchmark_features
from grid import benchmark_grid
from harness import BENCHMARKS_DIRECTORY
from library import benchmark_delong, benchmark_library
from manuscript_check import benchmark_check
from optimism import benchmark_optimism
from pipeline import benchmark_pipeline
from study import benchmark_many_datasets, benchmark_study

PARTS = {
    "library": lambda options: benchmark_library(int(options.largest)),
    "pipeline": lambda options: benchmark_pipeline(int(options.largest)),
    "features": lambda _: benchmark_features(),
    "grid": lambda options: benchmark_grid(int(options.largest), options.metrics),
    "study": lambda _: benchmark_study(),
    "check": lambda _: benchmark_check(),
    "sets": lambda options: benchmark_many_datasets(options.sets),
    "delong": lambda options: benchmark_delong(int(options.largest)),
    "optimism": lambda options: benchmark_optimism(options.cohort, options.columns),
}


def describe_environment():
    """Return the machine, the Python version and the peers' versions, as one line."""
    pins = [
        line.replace("==", " ")
        for name in ("requirements.txt", "peers.txt")
        for line in (BENCHMARKS_DIRECTORY / name).read_text().splitlines()
    ]
    peers = ", ".join([f"scikit-learn {version('scikit-learn')}", *pins])
    machine = f"{os.cpu_count()} cores, {platform.machine()}"
    return f"{machine}, Python {platform.python_version()}; {peers}"


def main():
    """Run the parts that the command line selects."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--largest", type=float, default=1e7, help="the maximum row count")
    parser.add_argument("--sets", type=int, default=50, help="data sets in the part `sets`")
    parser.add_argument(
        "--metrics", type=int, choices=(2, 5), default=2, help="metrics in the part `grid`"
    )
    parser.add_argument("--cohort", help="a CSV file for the part `optimism`")
    parser.add_argument("--columns", nargs="+", help="its outcome, and then its predictors")
    options = parser.parse_args()
    if options.cohort and len(options.columns or ()) < 2:
        parser.error("--cohort needs --columns: the outcome and at least one predictor")
    print(describe_environment())
    for name in options.only or PARTS:
        PARTS[name](options)


if __name__ == "__main__":
    main()
