"""`prledger run`: run Snakemake, and convert its outcome to an exit status."""

import io
import json
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stderr, suppress
from pathlib import Path

from prledger import RULES_DIRECTORY
from prledger.errors import InputError, explain_error
from prledger.pipeline.jobs import unlogged_failures
from prledger.pipeline.progress import build_closing_message, print_message, show_progress
from prledger.pipeline.project import STAGING_DIRECTORY, SUMMARY, Project
from prledger.pipeline.triggers import RerunTriggers, Stage
from prledger.pipeline.workers import start_workers
from prledger.processes import get_available_cpu_count
lazy from prledger.scripts.execution import require_script_files

STANDALONE_SNAKEFILE = RULES_DIRECTORY / "standalone.smk"
STOPPED_MESSAGE = "Snakemake stopped. The last publication is unchanged."
MIN_ADDRESS_SPACE = 3 * 2**29


@contextmanager
def _propagate_interrupt() -> Iterator[None]:
    """Raise KeyboardInterrupt after Ctrl-C, which Snakemake would report as a failure."""
    received = []

    def on_interrupt(*_: object) -> None:
        received.append(True)
        raise KeyboardInterrupt

    previous_handler = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
        if received:
            raise KeyboardInterrupt


def _run_in_process(core_count: int) -> str | None:
    """Run Snakemake's API with the profile's settings. Return an error message, or None."""
    from snakemake.api import SnakemakeApi
    from snakemake.scheduling import greedy
    from snakemake.settings import types

    try:
        with (
            show_progress(),
            redirect_stderr(io.StringIO()),
            SnakemakeApi(types.OutputSettings()) as api,
        ):
            workflow = api.workflow(
                types.ResourceSettings(cores=core_count), snakefile=STANDALONE_SNAKEFILE
            )
            dag_settings = types.DAGSettings(force_incomplete=True, max_checksum_file_size=0)
            workflow.dag(dag_settings).execute_workflow(
                execution_settings=types.ExecutionSettings(use_threads=True, lock=False),
                scheduling_settings=types.SchedulingSettings(scheduler="greedy"),
                scheduler_settings=greedy.SchedulerSettings(),
            )
    except Exception as error:
        return explain_error(error) or f"{error}\n{STOPPED_MESSAGE}"
    return None


def _find_first_stale_stage(project: Project) -> Stage | None:
    """Return the stage at which a run must start, or None if the publication is up to date.

    Snakemake would find the same, but takes longer to start than this whole test.
    """
    has_published = (
        Path(project.get_work_path(SUMMARY)).exists()
        and not Path(project.get_work_path(STAGING_DIRECTORY)).exists()
    )
    if not has_published:
        return "numbers"
    return RerunTriggers(project, is_standalone=True).find_first_stale_stage()


def _run_command_line(core_count: int | None, user_arguments: Sequence[str]) -> str | None:
    """Run Snakemake's command line. Return an error message, or None on success."""
    from snakemake.cli import main

    profile = RULES_DIRECTORY / "profile"
    arguments = ["--snakefile", str(STANDALONE_SNAKEFILE), "--workflow-profile", str(profile)]
    options = {argument.partition("=")[0] for argument in user_arguments}
    if core_count or options.isdisjoint({"-e", "--executor", "--profile"}):
        arguments += ["--cores", str(core_count or get_available_cpu_count())]
    try:
        # A flag comes last, so that a target among the user's arguments is read as one.
        main([*arguments, "--nolock", *user_arguments])
    except SystemExit as exit_request:
        return STOPPED_MESSAGE if exit_request.code else None
    return None


def _list_logs(project: Project) -> set[tuple[Path, int]]:
    """Return each job log with its modification time."""
    return {(path, path.stat().st_mtime_ns) for path in project.work_directory.glob("logs/*.log")}


def _require_address_space() -> None:
    """Raise MemoryError under a limit at which OpenBLAS would retry an allocation forever."""
    if sys.platform == "linux":
        import resource

        if 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < MIN_ADDRESS_SPACE:
            raise MemoryError


def _require_sources(project: Project) -> None:
    for role, path in project.list_all_sources().items():
        if not path.exists():
            setting = "frozen" if project.config.frozen else f"datasets.{role}"
            raise InputError(
                f"config.yaml, {setting}: there is no file {path}.\n"
                "Paths are relative to config.yaml."
            )
    for key in project.plan.runnable_scripts:
        require_script_files(key, project.config.scripts[key], project.directory)


def _report_failure(log_paths: Iterable[Path], snakemake_error: str) -> int:
    """Print the errors that the jobs logged, or else `snakemake_error`. Return the exit status."""
    status_by_message = dict(unlogged_failures)
    for path in log_paths:
        with suppress(OSError, ValueError):
            status, message = json.loads(path.read_bytes())
            status_by_message[message] = int(status)
    print("\n".join(status_by_message) or snakemake_error, file=sys.stderr)
    return max(status_by_message.values(), default=2)


def run_project(
    directory: Path,
    core_count: int | None,
    snakemake_arguments: Sequence[str],
    *,
    owns_process: bool = False,
) -> int:
    """Build, audit and publish the project in `directory`, and return the exit status.

    Parameters
    ----------
    directory
        The directory of config.yaml.
    core_count
        The cores to use. None means all that are available.
    snakemake_arguments
        If any, Snakemake's command line is run with them, and shows its own output.
    owns_process
        Whether nothing else runs in this process, so that workers can be started early.
    """
    _require_address_space()
    project = Project(directory, directory, {})
    _require_sources(project)
    previous_logs = _list_logs(project)
    unlogged_failures.clear()
    # With arguments this may be a dry run. If Snakemake does start, it takes the lock itself.
    lock = None if snakemake_arguments else project.acquire_lock()
    try:
        error = None
        if snakemake_arguments:
            with _propagate_interrupt(), chdir(directory):
                error = _run_command_line(core_count, snakemake_arguments)
        elif first_stage := _find_first_stale_stage(project):
            core_count = core_count or get_available_cpu_count()
            with _propagate_interrupt(), chdir(directory):
                if owns_process:
                    start_workers(project.plan, first_stage, core_count)
                error = _run_in_process(core_count)
    finally:
        if lock:
            lock.release(force=True)
    new_log_paths = [path for path, _ in sorted(_list_logs(project) - previous_logs)]
    if error:
        return _report_failure(new_log_paths, error)
    if not new_log_paths and not snakemake_arguments:
        summary = build_closing_message(directory, Path(project.get_work_path(SUMMARY)))
        print_message(f"Nothing to be done: everything is up to date.\n{summary}")
    return 0
