"""The publication under audit, and the comparisons that several checks share."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, override

from prledger.auditing.results import Failure, Findings, attribute_errors_to
from prledger.config.decision_thresholds import choose_default_thresholds
from prledger.config.loading import load_config
from prledger.config.project import Config
from prledger.disclosure.scripts import list_public_scripts
from prledger.documents.pages import Pages
from prledger.figures.render_inputs import RenderInputs
from prledger.figures.render_job import RenderJob
from prledger.io import layout
from prledger.migrations.conventions import PublicationConventions
from prledger.publication.opening import Publication
from prledger.publication.provenance import Provenance
from prledger.publication.reader import PublicationReader
from prledger.scripts.record import ScriptRecord


def is_close(expected: float | None, actual: float | None, *, relative: bool = False) -> bool:
    """Return whether two values agree, apart from last-digit differences between processors.

    An integer or None must be equal. With `relative` there is no absolute tolerance, which suits
    a p-value of any magnitude.
    """
    if expected is None or actual is None or isinstance(expected, int):
        return expected == actual
    if relative:
        return math.isclose(expected, actual, rel_tol=1e-6, abs_tol=1e-300)
    return math.isclose(expected, actual, rel_tol=1e-9, abs_tol=1e-10)


def compare_mappings(
    file_name: str, expected: Mapping[str, Any], actual: Mapping[str, Any]
) -> Findings:
    """Yield a failure of `file_name` for each key that is missing, extra or unequal."""
    for key in {**expected, **actual}:
        if key not in expected or key not in actual or expected[key] != actual[key]:
            yield Failure(file_name, key, expected.get(key, "nothing"), actual.get(key, "nothing"))


class AuditContext(PublicationReader):
    """A reader that raises UnreadableError for a bad file, and records what has been verified.

    Parameters
    ----------
    publication
        The files to audit.
    provenance
        For a run that audits itself, the provenance that it has not written yet.
    build_config
        For a run that audits itself, its config, which has the real paths of its sources.
    threads
        The number of threads and processes that the checks may use.

    Attributes
    ----------
    recomputed_ids
        The ledger ids that have been recomputed independently so far.
    source_checked_datasets
        The data sets that have been compared with their source rows so far.
    cohort_checked_datasets
        Those whose cohort and flow counts have been.
    refitted_fraction
        The fraction of the internal validation's resamples that have been refitted.
    """

    def __init__(
        self,
        publication: Publication,
        provenance: Provenance | None = None,
        build_config: Config | None = None,
        threads: int = 1,
    ) -> None:
        super().__init__(publication.files, Config(**provenance.settings) if provenance else None)
        self.publication = publication
        self.build_config = build_config
        self.threads = threads
        self.recomputed_ids: set[str] = set()
        self.source_checked_datasets: set[str] = set()
        self.cohort_checked_datasets: set[str] = set()
        self.refitted_fraction = 0.0
        if provenance:
            self.provenance = provenance

    @override
    def load_file[T](self, file_name: str, parse: Callable[[Path], T]) -> T:
        with attribute_errors_to(file_name):
            return super().load_file(file_name, parse)

    def read_bytes(self, file_name: str) -> bytes:
        """Return the content of a published file."""
        return self.load_file(file_name, Path.read_bytes)

    @property
    def is_self_audit(self) -> bool:
        """Whether a run is auditing its outputs before it publishes them."""
        return self.build_config is not None

    @property
    def is_public(self) -> bool:
        """Whether this is the public part of a public release, which holds no rows."""
        return self.provenance.full_bundle_sha256 is not None

    @property
    def conventions(self) -> PublicationConventions:
        """How the release that wrote this publication laid it out and defined its statistics."""
        return self.provenance.conventions

    def get_curves_path(self, dataset: str) -> str:
        """Return the path at which this publication has the curves of `dataset`."""
        return self.conventions.convert_curves_path(dataset, self.plan.get_curves_path(dataset))

    @property
    def planned_checks(self) -> list[str]:
        """The checks that the plan lists for this publication."""
        has_dropped_rows = any(metadata.dropped for metadata in self.prediction_metadata.values())
        return self.plan.list_checks(has_dropped_rows=has_dropped_rows)

    @cached_property
    def source_config(self) -> Config | None:
        """The project's config, with the paths of its source files.

        None for a bundle or a frozen project, whose config names no file that the audit may open.
        """
        config, directory = self.build_config, self.publication.project
        if config is None and directory and (directory / "config.yaml").exists():
            with attribute_errors_to("config.yaml"):
                config = load_config(directory / "config.yaml")
        return None if config is None or config.frozen else config

    @cached_property
    def analysis_config(self) -> Config:
        """The config to compute statistics with, which has the defaults of `conventions`."""
        clip = self.config.calibration_clip or self.conventions.default_calibration_clip
        intervals = self.config.intervals
        if not self.conventions.has_fold_correction:
            intervals = intervals.model_copy(update={"fold_correction": False})
        changes: dict[str, object] = {"calibration_clip": clip, "intervals": intervals}
        if not (self.conventions.rounds_default_thresholds or self.config.decision_thresholds):
            low, high = self.config.decision_range
            thresholds = choose_default_thresholds(low, high, rounds_quartiles=False)
            if thresholds != choose_default_thresholds(low, high):
                changes["decision_thresholds"] = list(thresholds)
        return self.config.model_copy(update=changes)

    @cached_property
    def frozen_config(self) -> Config:
        """The config with each fitted model's decimals, if the coefficients are published."""
        return self.config if self.is_public else super().frozen_config

    @cached_property
    def script_records(self) -> dict[str, ScriptRecord]:
        """The record of each script whose files are shipped, by key."""
        keys = list_public_scripts(self.config) if self.is_public else self.config.scripts
        return {
            key: self.load_file(layout.get_script_record_path(key), ScriptRecord.read_file)
            for key in keys
        }

    @cached_property
    def render_inputs(self) -> RenderInputs:
        """The ledger and curve data that the figures and documents were rendered from."""
        return RenderInputs.from_reader(self)

    @cached_property
    def pages(self) -> Pages | None:
        """The structure of the figures and documents, or None if `conventions` has none."""
        if not self.conventions.has_page_structure:
            return None
        ledger = self.ledger
        return self.load_file(layout.PAGES, lambda path: Pages.read_file(path, ledger))

    @cached_property
    def render_jobs(self) -> list[RenderJob]:
        """Each figure of `pages`, with its saved files."""
        if self.pages is None:
            return []
        with attribute_errors_to(layout.PAGES):
            return self.pages.list_render_jobs(
                self.render_inputs, lambda name: self.load_file(name, Path.absolute)
            )
