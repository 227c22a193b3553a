"""Locate and read the source files of a data set under audit."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.csv

from prledger.auditing.context import AuditContext
from prledger.auditing.results import Failure, Findings, attribute_errors_to
from prledger.config.datasets import Dataset
from prledger.data.dataset import LoadedDataset
from prledger.data.loader import load_dataset
from prledger.data.locating import list_dataset_files
from prledger.io import layout
from prledger.io.files import compute_sha256
from prledger.metrics.arrays import FloatArray


@dataclass(frozen=True)
class SourceDataset:
    """A data set whose source files are all available.

    Attributes
    ----------
    name
        The data set's key in the config.
    settings
        Its entry in the config, with real paths.
    directory
        The directory that those paths are relative to.
    files
        The files, by the roles that their digests are recorded under.
    """

    name: str
    settings: Dataset
    directory: Path
    files: dict[str, Path]

    def load_rows(self, audit_context: AuditContext) -> LoadedDataset:
        """Read the files with the publication's settings, as its run did."""
        config, coefficients = audit_context.config, audit_context.coefficients
        categorical_features = set(coefficients.levels if coefficients else ())
        with attribute_errors_to(next(iter(self.files.values())).name):
            return load_dataset(
                config,
                self.name,
                self.settings,
                self.directory,
                categorical_features,
                audit_context.conventions,
            )

    def verify_digests(self, recorded_digests: dict[str, str]) -> Findings:
        """Verify that the files are exactly those that the run read."""
        for role, path in self.files.items():
            expected, actual = recorded_digests.get(role), compute_sha256(path)
            if actual != expected:
                yield Failure(path.name, "sha256", expected, f"{actual}, so the outputs are stale")
        for role, expected in recorded_digests.items():
            if role.startswith(f"{self.name}.") and role not in self.files:
                yield Failure(role, "sha256", expected, "no file, so the outputs are stale")


def locate_dataset(audit_context: AuditContext, name: str) -> SourceDataset | None:
    """Return the data set `name`, or None unless all of its source files are available."""
    if audit_context.config.simulation:
        path = audit_context.files.get(layout.get_simulated_path(name))
        if path is None:
            return None
        settings = Dataset(file=str(path.absolute()))
        return SourceDataset(name, settings, Path(), {f"{name}.file": path})
    config, directory = audit_context.source_config, audit_context.publication.project
    if config is None or directory is None or name not in config.datasets:
        return None
    files = list_dataset_files(config, name, directory)
    if not all(path.is_file() or path.is_dir() for path in files.values()):
        return None
    return SourceDataset(name, config.datasets[name], directory, files)


def read_numeric_columns(path: Path) -> dict[str, FloatArray]:
    """Read a CSV of numbers that prledger wrote."""
    table = pyarrow.csv.read_csv(pyarrow.OSFile(str(path)))
    return {name: table[name].to_numpy().astype(np.float64) for name in table.column_names}
