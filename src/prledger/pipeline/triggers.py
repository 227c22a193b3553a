"""Detect stale jobs by content, without Snakemake's metadata.

Snakemake compares a file's content only when it is newer, and knows nothing of the config's
meaning, of library versions or of hand edits. Its record of `params` can be deleted or ignored.
It does always rerun a job that has an input newer than its outputs, so each `RerunTrigger` is
an input file that is newer exactly when the job is stale.
"""

import glob
import hashlib
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

lazy from snakemake.io import ancient, local
lazy from snakemake.logging import logger

from prledger.config.comparison import flatten_settings
from prledger.config.figure import AUTOMATIC_FONT, Figure
from prledger.io.files import (
    compute_sha256,
    create_ignored_directory,
    list_files,
    read_json,
    write_json,
    write_text,
)
from prledger.pipeline.project import Project, list_declarable_inputs
from prledger.publication import environment
lazy from prledger.figures.font_choice import choose_font_family
lazy from prledger.figures.style import find_font_file
lazy from prledger.scripts.execution import compute_input_digest

type Stage = Literal["numbers", "labels", "style", "tables", "bundle"]  # in the order of a run
type State = dict[str, str]

# The first stage that each setting affects. Any other setting affects the "numbers" stage. `*` is
# one key and `**` any number, since a deeper key can be a data column named `title` or `label`.
STAGE_SETTINGS: dict[Stage, tuple[str, ...]] = {
    "labels": (
        "title", "terms", "figure.formats", "models.*.label", "datasets.*.title", "tasks.**",
        "columns.subgroups.**", "cohort_table.columns.**",
    ),
    "style": ("figure.**", "models.*.color", "models.*.line"),
    "tables": ("tables", "tables.**"),
    "bundle": ("vocabulary.**",),
}  # fmt: skip
SNAKEMAKE_DIRECTORY = Path(".snakemake")


def _find_stage(setting: str) -> Stage:
    for stage, patterns in STAGE_SETTINGS.items():
        regexes = (glob.translate(pattern, recursive=True, seps=".") for pattern in patterns)
        if any(re.match(regex, setting) for regex in regexes):
            return stage
    return "numbers"


@dataclass(frozen=True)
class RerunTrigger:
    """Reruns a job when the state that it depends on differs from the state that it recorded.

    Attributes
    ----------
    record_path
        The output in which the job records its state.
    signal_path
        The job's input that is rewritten when the job is stale. It is under .snakemake/, so that a
        dry run changes no file of the project.
    describe_state
        Returns the current state.
    find_modifications
        Yields any further reasons to rerun the job.
    """

    record_path: Path
    signal_path: Path
    describe_state: Callable[[], State]
    find_modifications: Callable[[], Iterable[str]] = tuple

    def list_changes(self) -> list[str] | None:
        """Return the reasons to rerun the job, or None if it has no readable record."""
        try:
            recorded_state = dict(read_json(self.record_path))
        except OSError, ValueError, TypeError:
            return None
        state = self.describe_state()
        changes = [
            f"{name} changed from {recorded_state.get(name, 'unset')} to {state.get(name, 'unset')}"
            for name in recorded_state | state
            if recorded_state.get(name) != state.get(name)
        ]
        if not changes and list(recorded_state) != list(state):
            return ["the order of the settings changed"]
        return changes or list(self.find_modifications())

    def prepare_input(self, _wildcards: object = None) -> str:
        """Return `signal_path` as a rule input: newly written if the job is stale, else ancient."""
        changes = self.list_changes()
        is_stale = changes != []
        if is_stale or not self.signal_path.exists():
            create_ignored_directory(SNAKEMAKE_DIRECTORY)
            # The content is unique, since Snakemake ignores a newer file with the same checksum.
            write_text(self.signal_path, f"{time.time_ns()}\n")
        rule_input: str = local(self.signal_path.as_posix())
        if not is_stale:
            ancient_input: str = ancient(rule_input)
            return ancient_input
        for change in changes or ():
            logger.info(f"prledger: {change}.")
        with suppress(FileNotFoundError):  # a record dated in the future would hide the signal
            if self.record_path.stat().st_mtime_ns >= self.signal_path.stat().st_mtime_ns:
                os.utime(self.record_path, (1, 1))
        return rule_input

    def write_record(self) -> None:
        """Record the current state. A job calls this before it reads its sources."""
        write_json(self.record_path, self.describe_state())


class RerunTriggers:
    """The triggers of a project's rules.

    Parameters
    ----------
    project
        The project to describe.
    is_standalone
        Whether the workflow runs by itself, so that no outside rule can rebuild a source file.

    Attributes
    ----------
    numbers, labels, style, tables, bundle
        The trigger of each stage of `STAGE_SETTINGS`.
    frozen
        The trigger for the predictions of an earlier run, with `frozen: true`.
    """

    def __init__(self, project: Project, *, is_standalone: bool) -> None:
        self._project, self._is_standalone = project, is_standalone
        self.numbers = self._create_trigger(
            "numbers", self._describe_numbers, self._find_modifications
        )
        self.labels = self._create_trigger("labels", partial(self._describe_settings, "labels"))
        self.style = self._create_trigger("style", self._describe_style)
        self.tables = self._create_trigger("tables", partial(self._describe_settings, "tables"))
        self.bundle = self._create_trigger("bundle", partial(self._describe_settings, "bundle"))
        self.frozen = self._create_trigger(
            "frozen", lambda: _describe_files(project.list_all_sources())
        )

    def _create_trigger(
        self,
        name: str,
        describe_state: Callable[[], State],
        find_modifications: Callable[[], Iterable[str]] = tuple,
    ) -> RerunTrigger:
        project_key = hashlib.sha256(bytes(self._project.directory)).hexdigest()[:12]
        return RerunTrigger(
            self._project.work_directory / "build" / "state" / f"{name}.json",
            SNAKEMAKE_DIRECTORY / "prledger" / f"{project_key}.{name}",
            describe_state,
            find_modifications,
        )

    def get_record_output(self, name: str) -> str:
        """Return the record of the trigger `name`, as a rule declares it."""
        return self._project.get_work_path(f"state/{name}.json")

    def create_source_trigger(self, dataset: str, rule: str) -> RerunTrigger:
        """Return the trigger `<rule>.<dataset>`, for the content of the files of `dataset`."""
        return self._create_trigger(
            f"{rule}.{dataset}", lambda: _describe_files(self._project.list_sources(dataset))
        )

    def list_source_inputs(self, dataset: str, rule: str) -> list[str]:
        """Return the source files of `dataset` and their trigger, as inputs of `rule`."""
        inputs = self._project.list_rule_inputs(dataset)
        if self._is_standalone and not self._project.config.simulation:
            inputs = list(map(ancient, inputs))
        return [*inputs, self.create_source_trigger(dataset, rule).prepare_input()]

    def create_script_trigger(self, key: str) -> RerunTrigger:
        """Return the trigger `script.<key>`, for the content of a script and of its inputs."""
        sources = self._project.list_script_sources(key)
        return self._create_trigger(
            f"script.{key}", partial(_describe_files, sources, compute_input_digest)
        )

    def list_script_inputs(self, key: str) -> list[str]:
        """Return the trigger of the script `key`, and its files if another rule may build them."""
        paths = () if self._is_standalone else self._project.list_script_sources(key).values()
        return [*list_declarable_inputs(paths), self.create_script_trigger(key).prepare_input()]

    def _list_source_triggers(self) -> list[RerunTrigger]:
        """Return the trigger of every job that reads the user's data or scripts."""
        config, plan = self._project.config, self._project.plan
        if config.frozen:
            return [self.frozen]
        triggers = [
            self.create_source_trigger(name, "freeze") for name in config.evaluated_datasets
        ]
        if "training" in plan.source_datasets:
            triggers.append(self.create_source_trigger("training", "fit"))
        if plan.validation_paths:
            triggers.append(self.create_source_trigger("training", "validate"))
        return [*triggers, *map(self.create_script_trigger, plan.runnable_scripts)]

    def find_first_stale_stage(self) -> Stage | None:
        """Return the first stage in which a trigger has fired, or None if none has."""
        triggers_by_stage: dict[Stage, list[RerunTrigger]] = {
            "numbers": [self.numbers, *self._list_source_triggers()],
            "labels": [self.labels],
            "style": [self.style],
            "tables": [self.tables],
            "bundle": [self.bundle],
        }
        for stage, triggers in triggers_by_stage.items():
            if any(trigger.list_changes() != [] for trigger in triggers):
                return stage
        return None

    def _describe_settings(self, stage: Stage) -> State:
        """Return each setting that first affects `stage`."""
        settings = flatten_settings(self._project.config.model_dump(mode="json", exclude_none=True))
        return {name: str(value) for name, value in settings.items() if _find_stage(name) == stage}

    def _describe_numbers(self) -> State:
        """Return the "numbers" settings, the source's digest and the versions of the software."""
        metrics = self._project.config.list_compared_metrics()  # `tables` can add to these
        state = self._describe_settings("numbers")
        state["the list of compared metrics"] = ", ".join(metric.name for metric in metrics)
        if self._project.plan.ranked_dataset:  # `terms` can change it
            state["the metric that ranks the models"] = self._project.plan.headline_metric.name
        return state | describe_software()

    def _describe_style(self) -> State:
        """Return the "style" settings and the font's digest."""
        return self._describe_settings("style") | describe_font(self._project.config.figure)

    def _iter_journal_entries(self) -> Iterator[tuple[Path, list[str]]]:
        """Yield each file that a run wrote, with the digests that it may have."""
        project = self._project
        for journal_path in (project.journal_path, project.private_journal_path):
            with suppress(OSError, ValueError, TypeError):
                for name, digests in dict(read_json(journal_path)).items():
                    yield project.directory / name, digests

    def _find_modifications(self) -> Iterator[str]:
        """Yield a description of each file that makes the last build untrustworthy."""
        for path, digests in self._iter_journal_entries():
            if not has_digest(path, digests):
                yield f"{path} was edited or deleted"
        journal_path = self._project.journal_path
        publication_time = journal_path.stat().st_mtime_ns if journal_path.exists() else 0
        build_paths = list_files(self._project.work_directory / "build").values()
        newest_path = max(build_paths, key=lambda path: path.stat().st_mtime_ns, default=None)
        if newest_path and newest_path.stat().st_mtime_ns > publication_time:
            yield f"{newest_path} changed after the last publication"


def describe_software() -> State:
    """Return the digest of prledger's source, and the versions of Python and of each library."""
    digest = environment.compute_source_digest(environment.read_source_files())
    versions = {"python": environment.PYTHON, **environment.get_library_versions()}
    return {"prledger's source": digest[:12], **versions}


def describe_font(figure: Figure) -> State:
    """Return the digest of the figures' font, unless matplotlib's version determines it."""
    if not figure.journal and figure.font == AUTOMATIC_FONT:
        return {}
    family = choose_font_family(figure)
    paths = {"font": find_font_file(family)}
    if figure.journal:  # its panel letters are bold
        paths["the bold font"] = find_font_file(family, "bold")
    return _describe_files(paths)


def has_digest(path: Path, digests: list[str]) -> bool:
    """Return whether `path` is a readable file with one of `digests`."""
    with suppress(PermissionError):
        return path.is_file() and compute_sha256(path) in digests
    return False


def _describe_files(
    paths_by_role: dict[str, Path], compute_digest: Callable[[Path], str] = compute_sha256
) -> State:
    """Return the name and digest of each file that exists."""
    return {
        f"the content of {role}": f"{path.name} {compute_digest(path)[:12]}"
        for role, path in paths_by_role.items()
        if path.exists()
    }
