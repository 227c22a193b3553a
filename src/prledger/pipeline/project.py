"""A project on disk: its plan, and the paths of its source, build and log files."""

import os
import time
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
lazy from snakemake.io import local

from prledger.config.loading import load_config
from prledger.data.locating import list_dataset_files
from prledger.disclosure.private_files import find_frozen_directory, list_withheld_names
from prledger.disclosure.rows_setting import require_rows_setting
from prledger.errors import InputError
from prledger.io import layout
from prledger.io.files import create_ignored_directory
from prledger.plan import build_plan
from prledger.publication.file_names import reject_reserved_names
lazy from prledger.publication.reader import PublicationReader

WORK_DIRECTORY = ".prledger"
REPORT_DRAFT = "draft/report.html"
SUMMARY, STAGING_DIRECTORY = "summary.txt", "staged"  # the outputs of the rule `stage`


def _strip_work_directory(path: str) -> str:
    """Return the part of `path` after the work directory, which no `prefix:` changes."""
    return Path(path).as_posix().rpartition(WORK_DIRECTORY)[2]


def list_declarable_inputs(paths: Iterable[Path]) -> list[str]:
    """Return those of the user's files `paths` that a rule can declare as input.

    Snakemake fails on a name with braces and on a modification time in the future. Such files are
    omitted, and tracked by their digests alone.
    """
    return [
        local(path.as_posix())
        for path in paths
        if "{" not in str(path) and not (path.exists() and path.stat().st_mtime > time.time())
    ]


class Project:
    """The config, the plan and the paths that the rules declare.

    Parameters
    ----------
    declared_directory
        The directory under which the rules name their files.
    directory
        Where those files really are. It differs if a Snakemake module has a `prefix:`.
    overrides
        Settings that take precedence over config.yaml.
    """

    def __init__(
        self, declared_directory: Path, directory: Path, overrides: Mapping[str, Any]
    ) -> None:
        self.declared_directory, self.directory = declared_directory, directory
        self.work_directory = directory / WORK_DIRECTORY
        self.journal_path = self.work_directory / "published.json"
        self.private_journal_path = self.work_directory / "own.json"
        candidates = [directory / "config.yaml", declared_directory / "config.yaml"]
        self.config_path = next(filter(Path.exists, candidates), candidates[0])
        self.config = load_config(self.config_path, overrides)
        self.frozen_directory = self._locate_frozen_predictions()
        self.plan = build_plan(self.config)
        require_rows_setting(self.config)
        self.audited_names = [*self.plan.list_number_paths(), *self.plan.rendered_paths]
        self.built_names = [*self.audited_names, *layout.INTEGRITY_FILES]
        withheld_names = set(list_withheld_names(self.plan))
        self.published_names = [name for name in self.built_names if name not in withheld_names]
        self._require_cohort_records()
        if not self.config.frozen:
            reject_reserved_names(self.audited_names)
        for key in self.plan.runnable_scripts:
            self._reject_circular_inputs(key)

    def _require_cohort_records(self) -> None:
        """Raise InputError if a frozen project asks for tables that its run did not record."""
        for name in self.plan.list_cohort_paths(*self.plan.cohort_datasets):
            if self.config.frozen and not (self.frozen_directory / name).exists():
                raise InputError(
                    f"config.yaml: `cohort_table` and `flow_table` need {name}, which this frozen "
                    "project lacks.\nRemove them, or run from the source data without `frozen`."
                )

    def _reject_circular_inputs(self, key: str) -> None:
        """Raise InputError if the script `key` reads what a run writes after running it."""
        outputs = (self.directory / layout.OUTPUTS).resolve()
        written_paths = {(self.directory / name).resolve() for name in self.published_names}
        for name, path in self.list_script_sources(key).items():
            if path.resolve() in written_paths or outputs.is_relative_to(path.resolve()):
                raise InputError(
                    f"config.yaml, scripts.{key}: {name} is or contains a file that the run "
                    "publishes after the script has ended.\nRemove it from `inputs`. The script's "
                    "second argument is a directory with the frozen predictions."
                )

    def _locate_frozen_predictions(self) -> Path:
        """Return the directory whose outputs/ a frozen project starts from."""
        directory = find_frozen_directory(self.directory, self.config.primary_dataset)
        if self.config.frozen and self.config.is_public_release and directory is None:
            raise InputError(
                "This is a public release (`bundle: {rows: false}`). It holds no predictions, so "
                "it cannot be rebuilt.\nAsk its authors for the full bundle, whose SHA-256 is in "
                "outputs/provenance.json."
            )
        return directory or self.directory

    def get_work_path(self, name: str) -> str:
        """Return the path of an intermediate file. Only `publish` writes anywhere else."""
        return (self.declared_directory / WORK_DIRECTORY / "build" / name).as_posix()

    def get_build_path(self, published_name: str) -> str:
        """Return the path at which a published file is built.

        The primary data set's curves are built under datasets/, so that one rule serves all.
        """
        name = published_name.removeprefix(layout.OUTPUTS)
        dataset = self.config.primary_dataset
        is_primary_curves = published_name == self.plan.get_curves_path(dataset)
        return self.get_work_path(f"datasets/{dataset}/{name}" if is_primary_curves else name)

    def list_build_paths(self, published_names: Iterable[str]) -> list[str]:
        """Return the build path of each of `published_names`."""
        return list(map(self.get_build_path, published_names))

    def list_draft_paths(self, published_names: Iterable[str]) -> list[str]:
        """Return the paths that the run audits: the build paths, but a draft for the report.

        The draft lacks only the audit's own counts, which the rule `bundle` adds.
        """
        return [
            self.get_work_path(REPORT_DRAFT) if name == layout.REPORT else self.get_build_path(name)
            for name in published_names
        ]

    def get_log_path(self, job_name: str) -> str:
        """Return the path of a job's log."""
        return (self.declared_directory / WORK_DIRECTORY / "logs" / f"{job_name}.log").as_posix()

    @cached_property
    def _published_name_by_build_path(self) -> dict[str, str]:
        names = {self.get_build_path(name): name for name in self.built_names}
        names[self.get_work_path(REPORT_DRAFT)] = layout.REPORT
        return {_strip_work_directory(path): name for path, name in names.items()}

    def map_published_names(self, build_paths: Iterable[str]) -> dict[str, Path]:
        """Key `build_paths` by their published names, omitting intermediate files."""
        return {
            name: Path(path)
            for path in build_paths
            if (name := self._published_name_by_build_path.get(_strip_work_directory(path)))
        }

    def open_build_files(self, build_paths: Iterable[str]) -> PublicationReader:
        """Return a reader of the published files among `build_paths`."""
        return PublicationReader(self.map_published_names(build_paths), self.config)

    def list_sources(self, dataset: str) -> dict[str, Path]:
        """Return the source files of `dataset` by role. With `frozen`, a run wrote them.

        The frozen files that belong to no evaluated data set are listed under "training".
        """
        if not self.config.frozen:
            return list_dataset_files(self.config, dataset, self.config_path.parent)
        names: list[str] = []
        if dataset == "training":
            names += [*self.plan.fit_paths, *self.plan.validation_paths, *self.plan.script_paths]
        if dataset in self.config.evaluated_datasets:
            names += [layout.get_predictions_path(dataset), layout.get_metadata_path(dataset)]
        if dataset in self.plan.cohort_datasets:
            names += self.plan.list_cohort_paths(dataset)
        return {name: self.frozen_directory / name for name in names}

    def list_all_sources(self) -> dict[str, Path]:
        """Return the source files of every data set by role."""
        return {
            role: path
            for dataset in ("training", *self.config.evaluated_datasets)
            for role, path in self.list_sources(dataset).items()
        }

    def list_script_sources(self, key: str) -> dict[str, Path]:
        """Return the file and the inputs of the script `key`, by their paths in the config."""
        script = self.config.scripts[key]
        return {name: self.config_path.parent / name for name in (script.script, *script.inputs)}

    def list_rule_inputs(self, dataset: str) -> list[str]:
        """Return the files of `dataset` that a rule can declare as input."""
        if self.config.simulation:
            return [self.get_build_path(layout.get_simulated_path(dataset))]
        return list_declarable_inputs(self.list_sources(dataset).values())

    def acquire_lock(self) -> FileLock:
        """Lock the project, or raise InputError. Unlike Snakemake's, the lock dies with a run."""
        create_ignored_directory(self.work_directory)
        path = os.path.abspath(self.work_directory / "lock")  # noqa: PTH100 - the singleton's key
        self._lock = FileLock(path, is_singleton=True, thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another prledger run is already in progress in {self.directory.resolve()}.\n"
                "Wait for it to finish, and then run again."
            ) from None
        return self._lock
