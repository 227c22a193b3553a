"""Parse a publication's files on first use. The rules and the audit share this reader."""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from prledger.cohort.record import CohortRecord
from prledger.config.project import Config
from prledger.data.table import PredictionTable
from prledger.fit.models import Coefficients, apply_fitted_decimals
from prledger.freeze.storage import PredictionMetadata, read_predictions
from prledger.internal_validation.record import ValidationRecord
from prledger.io import layout
from prledger.ledger.curve_data import CurveData, read_curve_data
from prledger.ledger.schema import Ledger, read_stats
from prledger.metrics.decision import Decisions, read_decisions
from prledger.plan import Plan
from prledger.publication.provenance import Provenance
from prledger.scripts.record import ScriptRecord


@lru_cache(1)
def _parse_ledger(content: bytes) -> Ledger:
    """Parse the ledger, with a cache by content, since several jobs of a run read the same file."""
    return Ledger.from_json(content)


class PublicationReader:
    """The parsed content of a publication, or of the part of one that a run has built so far.

    Files of earlier releases are converted to the current formats. An attribute whose file is
    absent raises FileNotFoundError.

    Parameters
    ----------
    files
        The location of each file, by its published path.
    config
        The settings. By default, those that the provenance records.
    """

    def __init__(self, files: Mapping[str, Path], config: Config | None = None) -> None:
        self.files = files
        self._config = config
        self._table_cache: dict[str, PredictionTable] = {}

    def load_file[T](self, file_name: str, parse: Callable[[Path], T]) -> T:
        """Return the result of `parse` for the file whose published path is `file_name`."""
        if file_name not in self.files:
            raise FileNotFoundError(f"{file_name} is missing")
        return parse(self.files[file_name])

    def load_table(self, dataset: str) -> PredictionTable:
        """Return the frozen predictions of `dataset`.

        Only the latest data set is cached, so memory does not grow with their number.
        """
        if dataset not in self._table_cache:
            self._table_cache.clear()
            metadata = self._load_metadata(dataset)
            self._table_cache[dataset] = self.load_file(
                layout.get_predictions_path(dataset),
                lambda path: read_predictions(path, self.config, metadata),
            )
        return self._table_cache[dataset]

    def _load_metadata(self, dataset: str) -> PredictionMetadata:
        return self.load_file(layout.get_metadata_path(dataset), PredictionMetadata.read_file)

    @cached_property
    def provenance(self) -> Provenance:
        """The content of `provenance.json`."""
        return self.load_file(layout.PROVENANCE, Provenance.read_file)

    @cached_property
    def config(self) -> Config:
        """The settings that the publication was built with."""
        if self._config:
            return self._config
        return self.load_file(layout.PROVENANCE, lambda _: Config(**self.provenance.settings))

    @cached_property
    def plan(self) -> Plan:
        """The plan of `config`, without the validation that a new run needs."""
        return Plan(self.config)

    @cached_property
    def frozen_config(self) -> Config:
        """The config, with the decimals that each fitted model's risks were frozen to."""
        return apply_fitted_decimals(self.config, self.coefficients)

    @cached_property
    def stats(self) -> dict[str, int | float | None]:
        """The values in `stats.csv`, by id."""
        return self.load_file(layout.STATS, read_stats)

    @cached_property
    def ledger(self) -> Ledger:
        """The content of `numbers.json`."""
        return self.load_file(layout.LEDGER, lambda path: _parse_ledger(path.read_bytes()))

    @cached_property
    def coefficients(self) -> Coefficients | None:
        """The content of `coefficients.json`, or None if no model is fitted."""
        if not self.config.fitted_models:
            return None
        return self.load_file(layout.COEFFICIENTS, Coefficients.read_file)

    @cached_property
    def validation_record(self) -> ValidationRecord:
        """The content of `internal_validation.json`."""
        return self.load_file(layout.INTERNAL_VALIDATION, ValidationRecord.read_file)

    def load_out_of_fold_table(self) -> PredictionTable | None:
        """Return the training set's out-of-fold predictions, or None without cross-validation."""
        if layout.OUT_OF_FOLD not in self.plan.validation_paths:
            return None
        metadata = self.load_file(layout.OUT_OF_FOLD_METADATA, PredictionMetadata.read_file)
        return self.load_file(
            layout.OUT_OF_FOLD, lambda path: read_predictions(path, self.config, metadata)
        )

    @cached_property
    def decisions(self) -> Decisions:
        """The frozen thresholds by model. Empty if there is no operating point."""
        models = self.config.models if self.config.has_thresholds else ()
        return {
            model: self.load_file(layout.get_decision_path(model), read_decisions)
            for model in models
        }

    @cached_property
    def prediction_metadata(self) -> dict[str, PredictionMetadata]:
        """The metadata of the frozen predictions, by data set."""
        return {dataset: self._load_metadata(dataset) for dataset in self.config.evaluated_datasets}

    @cached_property
    def cohort_records(self) -> dict[str, CohortRecord]:
        """The frozen summaries behind the cohort and flow tables, by data set."""
        return {
            dataset: self.load_file(layout.get_cohort_record_path(dataset), CohortRecord.read_file)
            for dataset in self.plan.cohort_datasets
        }

    @cached_property
    def script_records(self) -> dict[str, ScriptRecord]:
        """The record of each of the authors' scripts, by key."""
        return {
            key: self.load_file(layout.get_script_record_path(key), ScriptRecord.read_file)
            for key in self.config.scripts
        }

    @cached_property
    def curve_data(self) -> dict[str, CurveData]:
        """The series that figures are drawn from, by data set."""
        return {
            dataset: self.load_file(layout.get_points_path(dataset), read_curve_data)
            for dataset in self.config.evaluated_datasets
        }
