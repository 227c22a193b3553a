"""Tasks that turn frozen predictions into thresholds, statistics and the ledger."""

from collections.abc import Sequence
from pathlib import Path

from prledger.analysis.curve_file import write_curves
from prledger.analysis.dataset import analyse_dataset
from prledger.analysis.declared import build_ledger, choose_decisions, collect_declared_statistics
from prledger.cohort.statistics import collect_cohort_statistics
from prledger.disclosure import release
from prledger.io import layout
from prledger.io.files import compute_sha256, write_text
from prledger.ledger.curve_data import write_curve_data
from prledger.ledger.measures import STATISTICS_ADAPTER
from prledger.ledger.schema import read_stats, write_stats
from prledger.pipeline.project import Project
from prledger.publication.validated_analysis import add_internal_validation
from prledger.scripts.statistics import collect_script_statistics


def choose_thresholds(
    project: Project, input_paths: Sequence[str], decision_paths: Sequence[str]
) -> None:
    """Write each model's decision. The test set is not among the inputs."""
    reader = project.open_build_files(input_paths)
    validation, digest = None, None
    if validation_path := reader.files.get(layout.get_predictions_path("validation")):
        validation, digest = reader.load_table("validation"), compute_sha256(validation_path)
    decisions = choose_decisions(reader.frozen_config, validation, digest)
    for decision, path in zip(decisions.values(), decision_paths, strict=True):
        write_text(Path(path), decision.to_json())


def compute_statistics(
    project: Project,
    dataset: str,
    input_paths: Sequence[str],
    thread_count: int,
    *,
    statistics_path: str,
    curves_path: str,
    curve_data_path: str,
) -> None:
    """Analyse `dataset`, and write its statistics, its full curves and its curve data."""
    plan, reader = project.plan, project.open_build_files(input_paths)
    table = reader.load_table(dataset)
    analysis = analyse_dataset(
        plan, table, dataset, reader.decisions, thread_count, process_count=thread_count
    )
    analysis = add_internal_validation(reader, dataset, analysis, reader.decisions, thread_count)
    statistics = release.prepare_statistics(plan, analysis)
    Path(statistics_path).write_bytes(STATISTICS_ADAPTER.dump_json(statistics))
    write_curves(Path(curves_path), analysis)
    curve_data = release.compute_publishable_curve_data(plan, analysis, dataset)
    write_curve_data(Path(curve_data_path), curve_data)


def write_ledger(
    project: Project,
    input_paths: Sequence[str],
    statistics_paths: Sequence[str],
    *,
    table_path: str,
    ledger_path: str,
) -> None:
    """Write stats.csv, and then the ledger from that file as it reads back."""
    config, reader = project.config, project.open_build_files(input_paths)
    statistics = [
        statistic
        for path in statistics_paths
        for statistic in STATISTICS_ADAPTER.validate_json(Path(path).read_bytes())
    ]
    statistics += collect_declared_statistics(
        config, reader.prediction_metadata, reader.coefficients
    )
    statistics += collect_script_statistics(config, reader.script_records, statistics)
    statistics += collect_cohort_statistics(config, reader.cohort_records)
    write_stats(Path(table_path), statistics)
    ledger = build_ledger(config, statistics, read_stats(Path(table_path)))
    release.build_publishable_ledger(project.plan, ledger, statistics).write_file(Path(ledger_path))
