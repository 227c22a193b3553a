"""Run a command in its own process group, and kill that group when it ends or must end.

Usage: `python supervisor.py TIMEOUT COMMAND...`. It prints the exit status, or "timeout".
The command's standard output and standard error both go to this process's standard error.

A separate process does this because rules run in threads, which receive no signals, and because
the group must also die if prledger is killed. That closes this process's standard input.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

TIMEOUT_OUTCOME = "timeout"


def _kill_process_group(process_id: int) -> None:
    if sys.platform == "win32":
        command = ["taskkill", "/F", "/T", "/PID", str(process_id)]
        subprocess.run(command, capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process_id, signal.SIGKILL)


def _kill_after_parent_exit(process_id: int) -> None:
    os.read(sys.stdin.fileno(), 1)
    _kill_process_group(process_id)


def supervise_command(command: list[str], timeout: float) -> str:
    """Run `command`, and return its exit status as text, or `TIMEOUT_OUTCOME`."""
    process = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True
    )
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda *_: _kill_process_group(process.pid))
    threading.Thread(target=_kill_after_parent_exit, args=[process.pid], daemon=True).start()
    try:
        return str(process.wait(timeout))
    except subprocess.TimeoutExpired:
        return TIMEOUT_OUTCOME
    finally:
        _kill_process_group(process.pid)
        process.wait()


if __name__ == "__main__":
    sys.stdout.write(supervise_command(sys.argv[2:], float(sys.argv[1])))
