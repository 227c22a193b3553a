"""The progress log, and the live line on a terminal."""

import io
import re
import sys
import time

import pytest

from prledger.pipeline import progress


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


def wait_for_text(stream, text):
    deadline = time.monotonic() + 30
    while text not in stream.getvalue():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("stream_type", [io.StringIO, FakeTerminal], ids=["pipe", "dumb terminal"])
def test_the_log_has_a_heartbeat_and_a_final_line(monkeypatch, stream_type):
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setattr(progress, "HEARTBEAT_SECONDS", 0.01)
    monkeypatch.setattr(sys, "stdout", stream := stream_type())
    with progress.show_progress(), progress.track_step("figures"):
        wait_for_text(stream, "  ...  figures, ")
    assert re.search(r"^  done figures +\d+\.\d s$", stream.getvalue(), re.MULTILINE)


def test_a_terminal_shows_the_running_step_and_prints_messages_verbatim(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stdout", stream := FakeTerminal())
    message = "AP 0.5 [low, high] :smile: [bold] " + "long/path/" * 40
    with progress.show_progress(), progress.track_step("figures"):
        wait_for_text(stream, " s  figures")
        progress.print_message(message)
    assert f"{message}\n" in stream.getvalue()
    assert "done" not in stream.getvalue()
