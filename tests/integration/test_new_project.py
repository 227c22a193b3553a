"""A project that `init` wrote, from its first result to a clone of it."""

import json

import jsonschema
import pytest
import yaml

from tests.support.projects import (
    MINIMAL_CSV,
    REPOSITORY_ROOT,
    read_ledger,
    run_cli,
    run_command,
    write_project,
)


def test_init_then_run_takes_a_file_as_it_is(tmp_path):
    rows = (
        MINIMAL_CSV.replace("y,s", "State: final,p-hat #1")
        .replace("\n1,", "\nyes,")
        .replace("\n0,", "\nno,")
    )
    file = write_project(tmp_path, None, {"my {data}.csv": rows}) / "my {data}.csv"
    project_directory = tmp_path / "a {project}"
    hint = run_cli("init", project_directory, "--predictions", file)
    assert hint.status == 2
    assert "--outcome 'State: final' --score 'p-hat #1' --positive LABEL" in hint.stderr
    options = "--outcome", "State: final", "--score", "p-hat #1", "--positive", "yes"
    assert run_cli("init", project_directory, "--predictions", file, *options).status == 0
    config_bytes = (project_directory / "config.yaml").read_bytes()
    jsonschema.validate(
        yaml.safe_load(config_bytes),
        json.loads((project_directory / "config.schema.json").read_bytes()),
    )
    assert run_cli("run", project_directory).stderr == ""
    assert read_ledger(project_directory)["p_hat_1_ap"] == pytest.approx(7 / 12)
    assert run_cli("init", project_directory).status == 2
    assert (project_directory / "config.yaml").read_bytes() == config_bytes


@pytest.mark.parametrize("name", ["config.yaml", "config.schema.json"])
def test_the_repos_config_and_schema_are_what_init_writes(demo, name):
    load = yaml.safe_load
    assert load((REPOSITORY_ROOT / name).read_bytes()) == load((demo / name).read_bytes())


def test_a_clone_that_converts_line_ends_passes_its_audit(tmp_path, program):
    project_directory, clone = (
        write_project(tmp_path / "home", None, {"t.csv": MINIMAL_CSV}),
        tmp_path / "clone",
    )
    options = "--predictions", project_directory / "t.csv", "--outcome", "y", "--score", "s"
    assert "-text" not in run_cli("init", project_directory, *options).stdout
    assert run_cli("run", project_directory).status == 0
    git = program("git"), "-c", "core.autocrlf=true", "-c", "user.name=A", "-c", "user.email=a@b.c"
    for command in (
        ["init"],
        ["add", "."],
        ["commit", "-m", "Add"],
        ["clone", project_directory, clone],
    ):
        assert run_command(*git, *command, cwd=project_directory).status == 0
    assert (clone / "t.csv").read_bytes() == MINIMAL_CSV.encode()
    assert run_cli("audit", clone).status == 0


def test_init_keeps_the_users_git_attributes_and_says_what_to_add(tmp_path):
    result = run_cli("init", write_project(tmp_path, None, {".gitattributes": "*.csv diff\n"}))
    assert "Add the line `* -text`" in result.stdout
    assert (tmp_path / ".gitattributes").read_text() == "*.csv diff\n"
