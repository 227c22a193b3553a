"""`prledger link`, from the command line."""

import shlex

import yaml

from prledger.manuscript.commands.link import link_manuscript
from tests.support.manuscripts import (
    SENTENCES,
    acknowledge_open_numbers,
    check_claims,
    write_manuscript,
)
from tests.support.projects import read_ledger, run_cli, write_project


def test_the_command_that_link_suggests_quotes_a_path_with_spaces(demo, tmp_path):
    paper_path = write_manuscript(tmp_path / "my paper (2).md", SENTENCES[:1], read_ledger(demo))
    last_line = run_cli("link", paper_path, "--against", demo).stdout.splitlines()[-1]
    assert shlex.split(last_line) == ["Next:", "prledger", "check", str(paper_path)]


def test_a_number_beside_a_measure_needs_its_own_decision(demo, tmp_path):
    text = "Smith reported an AUROC of 0.91 for another score. Their mean age was 58.1 years."
    paper_path = write_project(tmp_path, None, {"p.md": text}) / "p.md"
    run_cli("link", paper_path, "--against", demo)
    acknowledge_open_numbers(paper_path)
    assert check_claims(paper_path) == (
        3,
        [("0.91", "not checked", None), ("58.1", "acknowledged", None)],
    )
    links_path = tmp_path / "p.md.links.yaml"
    links_path.write_text(
        links_path.read_text().replace('id: "?"\n', "id: not ours\n    note: Table 2\n")
    )
    run_cli("link", paper_path)
    assert "Table 2" in links_path.read_text()
    assert check_claims(paper_path) == (
        3,  # no number was verified
        [("0.91", "acknowledged", None), ("58.1", "acknowledged", None)],
    )


def test_on_a_terminal_each_open_number_is_asked_about(demo, tmp_path, monkeypatch, capsys):
    text = "We got 0.237.\n\nAges were 63.2, 58.1 and 44.4.\n"
    paper_path = write_project(tmp_path, None, {"p.md": text}) / "p.md"
    answers = iter(["no_such_id", "1", "na"])
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    link_manuscript(paper_path, demo, None, interactive=True)
    assert "1. Average precision of Clinical model" in capsys.readouterr().out
    status, claims = check_claims(paper_path)
    assert (status, claims[0]) == (0, ("0.237", "right", "clinical_ap"))


def test_a_damaged_links_file_is_reported_and_not_overwritten(demo, tmp_path):
    paper_path = write_manuscript(tmp_path / "p.md", SENTENCES, read_ledger(demo))
    run_cli("link", paper_path, "--against", demo)
    links_path = tmp_path / "p.md.links.yaml"
    assert yaml.safe_load(links_path.read_text())["schema"] == "prledger/links/2"
    links_path.write_text(damaged := links_path.read_text().replace("    id:", "    idd:", 1))
    result = run_cli("link", paper_path)
    assert (result.status, "passages, 1, numbers, 1, idd" in result.stderr) == (2, True)
    assert links_path.read_text() == damaged
