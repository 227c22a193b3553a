"""Report a run's progress: as one live line on a terminal, and otherwise as a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.text import Text

from prledger.io import layout

HEARTBEAT_SECONDS = 5  # the interval between the log's lines about a step that is still running
_running_steps: list[str] = []
_live_line_active = threading.Event()


def print_message(message: str) -> None:
    """Print a message to standard output, above the live line if there is one."""
    with suppress(OSError):  # a closed pipe must not stop a build
        sys.stdout.write(f"{message}\n")  # a single write, because jobs run in threads
        sys.stdout.flush()


@contextmanager
def show_progress() -> Iterator[None]:
    """Show the elapsed time and the running steps on one line, if standard output is a terminal."""
    if not sys.stdout.isatty():
        yield
        return
    start_time = time.monotonic()

    def render_line() -> Text:
        steps = ", ".join(_running_steps) or "planning"
        return Text(f"{time.monotonic() - start_time:3.0f} s  {steps}"[: console.width - 1])

    console = Console(soft_wrap=True)  # otherwise rich breaks long paths in messages
    with Live(
        console=console,
        get_renderable=render_line,
        refresh_per_second=10,
        transient=True,
        redirect_stderr=False,
    ):
        if console.is_interactive:  # a dumb terminal gets the log
            _live_line_active.set()
        try:
            yield
        finally:
            _live_line_active.clear()


@contextmanager
def track_step(title: str) -> Iterator[None]:
    """Report the block as a running step. The log gets a heartbeat, and a line on success."""
    start_time = time.monotonic()
    finished = threading.Event()
    uses_log = not _live_line_active.is_set()

    def log_heartbeats() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            print_message(f"  ...  {title}, {time.monotonic() - start_time:.0f} s so far")

    _running_steps.append(title)
    if uses_log:
        threading.Thread(target=log_heartbeats, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        _running_steps.remove(title)
    if uses_log:
        print_message(f"  done {title:<28} {time.monotonic() - start_time:5.1f} s")


def build_closing_message(project_directory: Path, summary_path: Path) -> str:
    """Return the saved summary, followed by what to do next."""
    report_path = (project_directory / layout.REPORT).resolve()
    return (
        f"\n{summary_path.read_text('utf-8')}\n\nNext, open {report_path}\n"
        "Once you have a manuscript, `prledger link PAPER` ties its numbers to these."
    )
