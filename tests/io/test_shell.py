"""A printed command passes its paths unchanged, in a POSIX shell and in PowerShell."""

import shlex
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

from prledger.config.loading import load_config
from prledger.errors import InputError
from prledger.io import shell


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (PureWindowsPath("C:/Users/Zoë/paper.docx"), r"C:\Users\Zoë\paper.docx"),
        (PureWindowsPath("C:/My Study/paper.docx"), r'"C:\My Study\paper.docx"'),
        ("O'Brien.docx", '"O\'Brien.docx"'),
        ("R&D(2).csv", '"R&D(2).csv"'),
        ("run_{repeat}.csv", '"run_{repeat}.csv"'),
        ("y,score", '"y,score"'),
        ("@risk", '"@risk"'),
        ("-1.5", '"-1.5"'),
        ("--missing-code=-1.5", "--missing-code=-1.5"),
        (r"\\server\c$\O'Brien’s", r"'\\server\c$\O''Brien’’s'"),
        ("a`b", "'a`b'"),
        ("“final”.docx", "'“final”.docx'"),
    ],
)
def test_an_argument_follows_powershells_quoting_rules_on_windows(monkeypatch, argument, expected):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))
    assert shell.quote_argument(argument) == expected


def test_a_posix_shell_recovers_every_argument(monkeypatch):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="linux"))
    arguments = ["my study", "O'Brien", "$HOME", "a\\b", "{task}", ""]
    assert shlex.split(shell.join_arguments(arguments)) == arguments


def test_the_advice_for_a_missing_config_quotes_the_directory(tmp_path):
    with pytest.raises(InputError, match=r"prledger init (['\"]).*my study\1`"):
        load_config(tmp_path / "my study" / "config.yaml")
