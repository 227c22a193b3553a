"""Run one script into a directory."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import IO

from prledger.config.project import Config
from prledger.config.scripts import Script
from prledger.errors import InputError, format_examples, quote_value
from prledger.io import layout
from prledger.io.files import compute_sha256, list_files
from prledger.scripts import supervisor

NUMBERS_FILE = "numbers.csv"
LOG_TAIL_BYTES, LOG_TAIL_LINES = 4000, 15
# No window waits for a user, and matplotlib writes no current date into a figure.
# Unbuffered output survives a timeout.
DEFAULT_ENVIRONMENT = {"MPLBACKEND": "Agg", "SOURCE_DATE_EPOCH": "0", "PYTHONUNBUFFERED": "1"}


def describe_script(key: str, script: Script) -> str:
    """Return the start of an error message about a script."""
    return f"scripts.{key} ({script.script})"


def list_prediction_files(config: Config, files: Mapping[str, Path]) -> dict[str, Path]:
    """Select the frozen predictions from the published `files`, by the names that scripts see."""
    return {
        PurePosixPath(name).name: files[name]
        for dataset in config.evaluated_datasets
        for name in (layout.get_predictions_path(dataset), layout.get_metadata_path(dataset))
    }


def compute_input_digest(path: Path) -> str:
    """Return the SHA-256 of a file, or of the `sha256sum` listing of a directory.

    The listing omits Python's bytecode caches, which importing from the directory writes.
    """
    if not path.is_dir():
        return compute_sha256(path)
    listing = "".join(
        f"{compute_sha256(file_path)}  {name}\n"
        for name, file_path in list_files(path).items()
        if "__pycache__" not in name.split("/") and file_path.is_file()
    )
    return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()


def require_script_files(key: str, script: Script, project_directory: Path) -> None:
    """Raise InputError if the script or one of its inputs does not exist."""
    missing_files = [] if (project_directory / script.script).is_file() else [script.script]
    missing_files += [name for name in script.inputs if not (project_directory / name).exists()]
    if missing_files:
        raise InputError(
            f"config.yaml, scripts.{key}: there is no file {missing_files[0]}.\n"
            "Paths are relative to config.yaml."
        )


def _find_interpreter(key: str, script: Script) -> str:
    if script.script.lower().endswith(".py"):
        return sys.executable
    if path := shutil.which("Rscript"):
        return path
    raise InputError(
        f"{describe_script(key, script)}: Rscript is not on the PATH.\n"
        "Install R, or add its bin directory to the PATH, and run again."
    )


def _read_log_tail(stream: IO[bytes]) -> str:
    """Return the last lines of `stream` as a paragraph of a message, or "" if it is empty."""
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
    lines = stream.read().decode(errors="replace").rstrip().splitlines()[-LOG_TAIL_LINES:]
    printable_lines = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    tail = "".join(f"\n  {line}" for line in printable_lines)
    return f"\nThe end of its output:{tail}" if tail else ""


def _run_command(
    command: list[str], directory: Path, timeout: float, log_path: Path | None
) -> tuple[str, str]:
    """Return the supervisor's outcome for `command`, and the tail of its output."""
    with (
        log_path.open("w+b") if log_path else tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [sys.executable, "-I", "-S", supervisor.__file__, str(timeout), *command],
            cwd=directory,
            env=DEFAULT_ENVIRONMENT | dict(os.environ),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        ) as process,
    ):
        outcome = process.stdout.read().decode() if process.stdout else ""
        return outcome, _read_log_tail(log)


def _describe_failure(outcome: str, script: Script) -> str | None:
    """Return the cause and the remedy of the supervisor's `outcome`, or None for a success."""
    if outcome == "0":
        return None
    if outcome == supervisor.TIMEOUT_OUTCOME:
        return (
            f"it did not finish within its timeout of {script.timeout:.12g} s, and was killed.\n"
            "If it needs longer, raise its `timeout`."
        )
    if outcome.startswith("-"):
        return f"it was killed by signal {outcome[1:]}."
    return f"it failed with exit status {outcome}." if outcome else "it could not be started."


def _describe_missing_output(script: Script, output_directory: Path) -> str | None:
    """Return the cause and the remedy if the script omitted a file, or else None."""
    names = sorted(path.name for path in output_directory.glob("*"))
    remedy = "Write it to the directory that is the script's first argument."
    remedy += f" That holds {format_examples(names)}." if names else ""
    for name in script.figures:
        path = output_directory / name
        if name not in names:
            return f"it did not write the declared figure {quote_value(name)}.\n{remedy}"
        if path.is_symlink() or not path.is_file() or not path.stat().st_size:
            return f"the declared figure {quote_value(name)} is empty, or is not a regular file."
    if not script.figures and not (output_directory / NUMBERS_FILE).is_file():
        return f"it did not write {NUMBERS_FILE}, and declares no `figures`.\n{remedy}"
    return None


def run_script(
    key: str,
    script: Script,
    project_directory: Path,
    predictions: Mapping[str, Path],
    output_directory: Path,
    log_path: Path | None = None,
) -> str:
    """Run a script in `project_directory`, and return the tail of its output.

    Parameters
    ----------
    key, script
        Its entry in `scripts`.
    project_directory
        The directory that its paths are relative to.
    predictions
        The result of `list_prediction_files`. The script gets a copy, which it may change.
    output_directory
        Its first argument, which is created. It must be empty if it exists.
    log_path
        The file that keeps its standard output and standard error, if any.

    Raises
    ------
    InputError
        If the script cannot start, fails, exceeds its timeout or omits an output.
    """
    require_script_files(key, script, project_directory)
    command = [_find_interpreter(key, script), str((project_directory / script.script).absolute())]
    output_directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix="predictions-", dir=output_directory.absolute().parent, ignore_cleanup_errors=True
    ) as predictions_directory:
        for name, path in predictions.items():
            shutil.copyfile(path, Path(predictions_directory, name))
        command += [str(output_directory.absolute()), predictions_directory]
        outcome, log_tail = _run_command(command, project_directory, script.timeout, log_path)
    cause = _describe_failure(outcome, script) or _describe_missing_output(script, output_directory)
    if cause:
        raise InputError(f"{describe_script(key, script)}: {cause}{log_tail}")
    return log_tail
