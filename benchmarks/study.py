"""Time an ordinary study and a large comparison, in this checkout and in release 0.2.0."""

import io
import shutil
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness import (
    PRLEDGER_COMMAND,
    REPOSITORY_ROOT,
    create_temporary_directory,
    measure_command,
    read_ledger_values,
    simulate_predictions,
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

BASELINE_VERSION, BASELINE_COMMIT = "0.2.0", "8aa7162"
BASELINE_SOURCE_DIRECTORY = "workflow"
ROUND_COUNT = 3
STUDY_ROUND_COUNT = 2  # a round of the study takes about 45 s
PANELS = ["pr", "roc", "calibration", "decision", "scores", "thresholds", "subgroups"]


class Installation(NamedTuple):
    """The command that runs one version of prledger, and a project directory for it."""

    command: list[str]
    directory: Path


@contextmanager
def prepare_installations():
    """Yield the baseline and the current version, each byte-compiled, with an empty project."""
    archive = subprocess.check_output(
        ["git", "archive", BASELINE_COMMIT, BASELINE_SOURCE_DIRECTORY], cwd=REPOSITORY_ROOT
    )
    with create_temporary_directory() as root:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(root, filter="data")
        sources = {"baseline": root / BASELINE_SOURCE_DIRECTORY, "current": REPOSITORY_ROOT / "src"}
        measure_command([sys.executable, "-m", "compileall", "-q", *sources.values()])
        installations = []
        for name, source in sources.items():
            (root / name).mkdir()
            command = ["env", f"PYTHONPATH={source}", *PRLEDGER_COMMAND]
            installations.append(Installation(command, root / name))
        yield installations


def verify_same_aps(baseline, current):
    """Verify that the two projects' ledgers agree on every AP."""
    expected = read_ledger_values(baseline.directory)
    actual = read_ledger_values(current.directory)
    ap_ids = [entry_id for entry_id in expected if entry_id.endswith("_ap")]
    if not ap_ids:
        raise AssertionError("the baseline's ledger has no AP")
    for ap_id in ap_ids:
        if abs(actual[ap_id] - expected[ap_id]) > 1e-9:
            raise AssertionError(f"{ap_id} is {actual[ap_id]}; the baseline has {expected[ap_id]}")


def print_comparison_header():
    """Start the table that `print_comparison` fills."""
    print_header("Work", "prledger", "Memory", BASELINE_VERSION, "Ratio", "Target")


def print_comparison(title, baseline, current, target_ratio=1):
    """Print the two versions' measurements of one workload, and the speed-up against its target."""
    print_row(
        title,
        format_duration(current.seconds),
        format_megabytes(current.peak_bytes),
        f"{format_duration(baseline.seconds)}, {format_megabytes(baseline.peak_bytes)}",
        *format_ratio_and_target(baseline.seconds / current.seconds, target_ratio),
    )


def write_study(directory):
    """Write a project of three models, three data sets of 1,000 rows and seven panels."""
    datasets = "test", "validation", "external"
    for seed, dataset in enumerate(datasets):
        y, scores = simulate_predictions(1000, 4, model_count=3, seed=seed)
        sex = np.random.default_rng(seed).choice(["F", "M"], len(y))
        write_csv(directory / f"{dataset}.csv", {"y": y, **scores, "sex": sex})
    write_config(
        directory,
        {model: {"probability": True, "label": f"Model {model}"} for model in scores},
        datasets={dataset: f"{dataset}.csv" for dataset in datasets},
        columns={"outcome": "y", "subgroups": ["sex"]},
        operating_point={"rule": "youden"},
        figures=PANELS,
    )


def measure_run(installation):
    """Measure `prledger run` on the project as it is."""
    return measure_command([*installation.command, "run"], installation.directory)


def measure_first_run(installation):
    """Measure a run in a directory that holds only the study's data and config."""
    shutil.rmtree(installation.directory)
    installation.directory.mkdir()
    write_study(installation.directory)
    return measure_run(installation)


def measure_vocabulary_edit(installation):
    """Add a `vocabulary`, which no figure shows, and measure the next run."""
    with (installation.directory / "config.yaml").open("a") as stream:
        stream.write("vocabulary: {m0: [our model]}\n")
    return measure_run(installation)


def measure_label_edit(installation):
    """Change one model's label, which the figures show, and measure the next run."""
    config_path = installation.directory / "config.yaml"
    config_path.write_text(config_path.read_text().replace("Model m0", "New Model m0"))
    return measure_run(installation)


def measure_audit(installation):
    """Measure an audit of the study's bundle."""
    command = [*installation.command, "audit", "outputs/bundle.zip"]
    return measure_command(command, installation.directory)


# The title, function and target ratio of each workload. Each starts from the previous one's result.
WORKLOADS = [
    ("The study: a first run", measure_first_run, 2),
    ("Nothing to do", measure_run, 3),
    ("An edit that no figure shows", measure_vocabulary_edit, 3),
    ("A label edit", measure_label_edit, 1),
    ("An audit", measure_audit, 1),
]


def benchmark_study():
    """Print the best of `STUDY_ROUND_COUNT` rounds of each workload. The two versions alternate."""
    rounds_by_title = {title: [] for title, _, _ in WORKLOADS}
    with prepare_installations() as installations:
        for _ in range(STUDY_ROUND_COUNT):
            for title, measure_workload, _ in WORKLOADS:
                rounds_by_title[title].append(list(map(measure_workload, installations)))
        verify_same_aps(*installations)
    print_comparison_header()
    for title, _, target_ratio in WORKLOADS:
        baseline, current = map(min, zip(*rounds_by_title[title], strict=True))
        print_comparison(title, baseline, current, target_ratio)


def write_many_datasets(directory, dataset_count):
    """Write a project of 20 models on `dataset_count` data sets of 2,000 rows."""
    datasets = {}
    for index in range(dataset_count):
        y, scores = simulate_predictions(2000, model_count=20, seed=index)
        write_csv(directory / f"{index}.csv", {"y": y, **scores})
        datasets[f"site{index}" if index else "test"] = f"{index}.csv"
    write_config(directory, {model: {} for model in scores}, datasets=datasets)


def benchmark_many_datasets(dataset_count):
    """Print one run of each version on the large comparison."""
    print_comparison_header()
    with prepare_installations() as installations:
        measurements = []
        for command, directory in installations:
            write_many_datasets(directory, dataset_count)
            measurements.append(measure_command([*command, "run"], directory))
        verify_same_aps(*installations)
    print_comparison(f"20 models on {dataset_count} data sets", *measurements)
