"""Remember the figures that passed their read-back, so that a run repeats only the changed ones.

The record holds digests and no figures. A figure is reused from `outputs/`, and only if its
specification, the software, the font and the bytes of each file are those that were verified.
"""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from prledger.figures.render_job import RenderJob
from prledger.io.files import compute_sha256, read_json, write_json
from prledger.pipeline.project import Project
from prledger.pipeline.triggers import describe_font, describe_software, has_digest


class VerifiedFigure(NamedTuple):
    """The SHA-256 of each file of a figure by published name, and the checks that they passed."""

    file_digests: dict[str, str]
    check_names: list[str]


class VerifiedFigures:
    """The record of a project's last read-back. With `is_forced`, it starts empty."""

    def __init__(self, project: Project, *, is_forced: bool) -> None:
        self._path = project.work_directory / "verified_figures.json"
        self._environment = repr(describe_software() | describe_font(project.config.figure))
        self._figures: dict[str, VerifiedFigure] = {}
        if not is_forced:
            with suppress(OSError, ValueError, TypeError):  # then every figure is drawn again
                record = dict(read_json(self._path))
                self._figures = {key: VerifiedFigure(*fields) for key, fields in record.items()}

    def _compute_key(self, job: RenderJob) -> str:
        return hashlib.sha256((self._environment + job.compute_digest()).encode()).hexdigest()

    def find_passed_checks(self, job: RenderJob, paths: Mapping[str, Path]) -> list[str]:
        """Return the checks that the files at `paths` passed as the result of `job`, if any."""
        figure = self._figures.get(self._compute_key(job))
        if figure and all(has_digest(paths[name], [figure.file_digests[name]]) for name in paths):
            return figure.check_names
        return []

    def write_record(self, passed_jobs: Iterable[tuple[RenderJob, list[str]]]) -> None:
        """Replace the record with these jobs, each given with the checks that its files passed."""
        record = {
            self._compute_key(job): VerifiedFigure(
                {name: compute_sha256(path) for name, path in job.files.items()}, check_names
            )
            for job, check_names in passed_jobs
        }
        write_json(self._path, record)
