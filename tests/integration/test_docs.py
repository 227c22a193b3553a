"""Run the docs. A block that starts with a file's name in a comment is saved as that file."""

import re
import shlex
import sys

import pytest

from docs.generators.sections import regenerate_sections
from prledger.config.loading import load_config
from tests.support.projects import ONE_CORE, REPOSITORY_ROOT, run_cli, run_command, write_project

PAGES = [REPOSITORY_ROOT / "README.md", *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]
USER_FILES = {
    "predictions.csv": "status,risk\nPoor,0.8\nGood,0.8\nPoor,0.3\nGood,0.1\n",
    "paper.md": "AP was 0.58.",
}


def list_code_blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text("utf-8"))


def run_shell_line(line):
    name, *arguments = shlex.split(line, comments=True)
    program = sys.executable if name == "python" else name
    result = (
        run_cli(*arguments)
        if name == "prledger"
        else run_command(program, *arguments, env=ONE_CORE)
    )
    assert result.status == 0, f"{line}\n{result.stdout}{result.stderr}"
    assert arguments[:1] != ["check"] or ": right: " in result.stdout


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if {"sh", "yaml"} & dict(list_code_blocks(p)).keys()],
    ids=lambda page: page.name,
)
def test_the_commands_and_code_on_a_page_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(write_project(tmp_path, None, USER_FILES))
    namespace = {}
    for language, text in list_code_blocks(page):
        if language == "sh":
            for line in text.splitlines():
                run_shell_line(line)
        elif language == "python":
            exec(text, namespace)
        elif file_comment := re.match(r"(?:#|<!--) ([\w./]+)(?: -->)?\n", text):
            write_project(
                (tmp_path / file_comment[1]).parent, None, {(tmp_path / file_comment[1]).name: text}
            )
        elif language == "yaml":
            assert load_config(write_project(tmp_path / "example", text) / "config.yaml").models


def test_the_readmes_numbers_are_the_ledgers(tmp_path):
    readme = (REPOSITORY_ROOT / "README.md").read_text("utf-8")
    (tmp_path / "demo.md").write_text(re.search(r"(?s)Its test set.*?\n\n", readme)[0], "utf-8")
    result = run_cli("check", tmp_path / "demo.md", "--against", REPOSITORY_ROOT)
    assert "Check passed: 10 verified" in result.stdout


def test_generated_tables_are_current_and_links_lead_somewhere():
    for page in PAGES:
        text = page.read_text("utf-8")
        assert regenerate_sections(text) == text, "run `make docs`"
        for target in re.findall(r"\]\(([^)#]+)", text):
            assert (page.parent / target).exists(), target
