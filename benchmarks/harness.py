"""Generate the benchmarks' projects, and measure the time and memory of commands."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import yaml

import prledger

BENCHMARKS_DIRECTORY = Path(__file__).resolve().parent
REPOSITORY_ROOT = BENCHMARKS_DIRECTORY.parent
PRLEDGER_COMMAND = [sys.executable, "-m", "prledger"]
SNAKEMAKE_COMMAND = [
    *(sys.executable, "-m", "snakemake", "all", "--cores", "2"),
    *("--snakefile", prledger.SNAKEFILE),
    *("--workflow-profile", Path(prledger.SNAKEFILE).parent / "profile"),
]
DECIMALS_BY_PRECISION = {"full": None, "4 dp": 4}
TWO_MODELS = {"m0": {}, "m1": {}}


class Measurement(NamedTuple):
    """One run of a command. Measurements are ordered by `seconds`."""

    seconds: float
    peak_bytes: int  # resident memory of the process and all its descendants together
    output: str


def simulate_predictions(row_count, decimals=None, model_count=2, seed=0):
    """Return labels at 5% prevalence, and correlated risks by model."""
    rng = np.random.default_rng(seed)
    y, shared_noise = rng.random(row_count) < 0.05, rng.normal(size=row_count)
    scores = {}
    for index in range(model_count):
        noise = 0.7 * (shared_noise + rng.normal(size=row_count))
        logit = noise + y * (1.2 + 0.3 * (index % 3)) - 3
        risk = 1 / (1 + np.exp(-logit))
        scores[f"m{index}"] = risk if decimals is None else risk.round(decimals)
    return y.astype(np.int64), scores


def write_csv(path, columns):
    """Write `columns` under an unquoted header, and return `path`."""
    with path.open("wb") as stream:
        stream.write(",".join(columns).encode() + b"\n")
        pyarrow.csv.write_csv(
            pa.table(columns), stream, pyarrow.csv.WriteOptions(include_header=False)
        )
    return path


def write_config(directory, models, **settings):
    """Write a config for test.csv and its outcome column y. `settings` override those defaults."""
    config = {"datasets": {"test": "test.csv"}, "columns": {"outcome": "y"}, "models": models}
    config["bundle"] = {"rows": True}
    (directory / "config.yaml").write_text(yaml.safe_dump(config | settings, sort_keys=False))


def read_ledger_values(directory):
    """Return the values in a project's ledger, by id."""
    entries = json.loads((directory / "outputs/numbers.json").read_bytes())["numbers"]
    return {entry["id"]: entry["value"] for entry in entries}


def verify_script_output(output, directory, id_suffix):
    """Verify a plain script's lines of "MODEL VALUE" against the ledger ids MODEL + `id_suffix`."""
    values = read_ledger_values(directory)
    for model, expected in map(str.split, output.splitlines()):
        actual = values[model + id_suffix]
        if abs(actual - float(expected)) > 1e-9:
            raise AssertionError(f"{model}{id_suffix} is {actual}; the script gives {expected}")


@contextmanager
def create_temporary_directory():
    """Yield the path of an empty directory, and delete it afterwards."""
    with tempfile.TemporaryDirectory(prefix="prledger-benchmark-") as name:
        yield Path(name)


def measure_peak_allocation(function):
    """Return the peak bytes that one call allocates through Python and NumPy."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes


def measure_command(arguments, cwd=None, allowed_statuses=(0,)):
    """Run a command and return its `Measurement`. Any other exit status raises RuntimeError."""
    with tempfile.TemporaryFile() as output_file:
        start, peak_bytes = time.perf_counter(), 0
        process = psutil.Popen(
            [*map(str, arguments)], cwd=cwd, stdout=output_file, stderr=subprocess.STDOUT
        )
        while True:
            try:
                status = process.wait(min(0.05, (time.perf_counter() - start) / 5))
                break
            except psutil.TimeoutExpired:
                with suppress(psutil.Error):  # a process can exit while it is being measured
                    process_tree = [process, *process.children(recursive=True)]
                    resident_bytes = sum(member.memory_info().rss for member in process_tree)
                    peak_bytes = max(peak_bytes, resident_bytes)
        seconds = time.perf_counter() - start
        output_file.seek(0)
        output = output_file.read().decode()
    if status not in allowed_statuses:
        raise RuntimeError(output)
    return Measurement(seconds, peak_bytes, output)


def measure_clean_run(arguments, directory):
    """Delete a project's outputs and caches, and then measure a command in it."""
    for name in (".prledger", ".snakemake", "outputs"):
        shutil.rmtree(directory / name, ignore_errors=True)
    return measure_command(arguments, directory)
