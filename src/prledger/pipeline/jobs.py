"""Wrap a Snakemake job with progress output and error reporting."""

import json
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from snakemake.exceptions import WorkflowError

from prledger.errors import explain_error
from prledger.io.files import create_ignored_directory, write_text
from prledger.pipeline.progress import track_step
lazy from prledger.pipeline.triggers import RerunTrigger

# The exit status of each failure of this process that could not be logged, as on a full disk.
unlogged_failures: dict[str, int] = {}


class MismatchError(Exception):
    """The audit of a build found a number or a file that is false."""


def _describe_failure(error: Exception) -> tuple[int, str]:
    """Return the exit status and the message for the exception being handled."""
    if isinstance(error, MismatchError):
        return 1, str(error)
    if message := explain_error(error):
        return 2, message
    return 2, f"{traceback.format_exc()}This is a bug in prledger. Nothing was published."


@contextmanager
def translate_errors(log_path: Path | None = None) -> Iterator[None]:
    """Convert any exception to Snakemake's WorkflowError, with a message for the user.

    The exit status and message are also written to `log_path`, which is how the failure of a
    cluster job reaches `prledger run`.
    """
    try:
        yield
    except Exception as error:
        status, message = _describe_failure(error)
        if log_path:
            try:
                write_text(log_path, json.dumps([status, message]))
            except OSError:
                unlogged_failures[message] = status
        raise WorkflowError(message) from None


def is_rule_forced(workflow: Any, rule_name: str) -> bool:
    """Return whether Snakemake's `--forceall` or `--forcerun` applies to the rule `rule_name`."""
    settings = workflow.dag_settings
    return bool(settings.forceall or rule_name in settings.forcerun)


@contextmanager
def run_job(log_paths: Sequence[str], trigger: RerunTrigger | None = None) -> Iterator[None]:
    """Run a rule's body as one step of the progress output, named after its log file.

    The state that `trigger` follows is recorded first.
    """
    log_path = Path(log_paths[0])
    rule, _, dataset = log_path.stem.partition(".")
    with track_step(f"{rule} ({dataset})" if dataset else rule), translate_errors(log_path):
        for directory in (Path(".snakemake"), log_path.parents[1]):
            create_ignored_directory(directory)
        if trigger:
            trigger.write_record()
        yield
