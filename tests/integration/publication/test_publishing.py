"""A run neither loses nor leaks the user's files, however it ends."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from PIL import Image

import prledger
from prledger.errors import InputError
from tests.support.projects import (
    ENVIRONMENT,
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    REPOSITORY_ROOT,
    build_project,
    run_cli,
    run_command,
    run_rejected_project,
    write_project,
)
from tests.support.publishing import publish_texts

MINIMAL_FILES = {"test.csv": MINIMAL_CSV}


def test_a_run_names_the_backup_of_an_edited_output(tmp_path):
    build_project(tmp_path, MINIMAL_CONFIG, MINIMAL_FILES)
    (tmp_path / "outputs/methods.md").write_text("My words.")
    result = run_cli("run", tmp_path)
    (backup,) = (tmp_path / "edited-outputs").iterdir()
    assert backup.read_text() == "My words."
    assert f"edited-outputs/{backup.name}" in result.stdout
    assert prledger.audit(tmp_path).ok


def publish_into_read_only_directories(project):
    publish_texts(project, {"a.txt": "first"})
    (project / "outputs").chmod(0o555)
    with pytest.raises(InputError, match="outputs is read-only"):
        publish_texts(project, {"a.txt": "second"})
    (project / "outputs").chmod(0o755)
    replica = write_project(project / ".outputs.prledger-staging/aside", None, {"a.txt": "killed"})
    replica.chmod(0o555)
    publish_texts(project, {"a.txt": "second"})
    assert (project / "outputs/a.txt").read_text() == "second"


def test_a_read_only_directory_is_named_and_later_runs_work():
    code = (
        "import os, pathlib, sys, tests.integration.publication.test_publishing as module\n"
        "if os.getuid() == 0: os.setuid(65534)\n"  # root may write anywhere
        "module.publish_into_read_only_directories(pathlib.Path(sys.argv[1]))"
    )
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o777)
        result = run_command(sys.executable, "-c", code, directory, cwd=REPOSITORY_ROOT)
    assert result.status == 0, result.stderr


def test_git_stages_no_id_after_a_leakage_error(tmp_path, program):
    rows = "id,y,s\n" + "".join(f"secret{index},{index % 2},0.{index}\n" for index in range(6))
    config = MINIMAL_CONFIG | {"columns": {"outcome": "y", "id": "id"}}
    config["datasets"] = {"test": "test.csv", "later": "later.csv"}
    files = {"test.csv": rows, "later.csv": rows + "other,1,0.9\n", ".gitignore": "*.csv\n"}
    assert "secret0" in run_rejected_project(tmp_path, config, files)
    for command in (["init"], ["add", "-A"]):
        assert run_command(program("git"), *command, cwd=tmp_path).status == 0
    staged_names = run_command("git", "ls-files", cwd=tmp_path).stdout.split()
    assert staged_names == [".gitignore", "config.yaml"]


def test_an_interrupted_run_prints_one_line_and_the_next_run_works(tmp_path):
    command = ["prledger", "run", write_project(tmp_path, MINIMAL_CONFIG, MINIMAL_FILES)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True, **options) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read() == "Interrupted. Nothing was lost.\n"
    assert process.returncode == 130
    assert run_cli("run", tmp_path).status == 0


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        ImportError("libarrow.so: failed to map segment from shared object"),
        RuntimeError("can't start new thread"),
    ],
)
def test_running_out_of_memory_ends_in_a_message(tmp_path, monkeypatch, error):
    def raise_error(*_):
        raise error

    monkeypatch.setattr("prledger.publication.reader.PublicationReader.load_table", raise_error)
    assert "not enough memory" in run_rejected_project(tmp_path, MINIMAL_CONFIG, MINIMAL_FILES)


def test_a_figure_that_grows_past_the_pixel_limit_gets_a_lower_dpi(tmp_path, monkeypatch):
    for module in ("prledger.figures.raster", "prledger.plan.validation"):
        monkeypatch.setattr(f"{module}.MAX_PIXELS", 3_000_000)
    rows = "y,s,g\n" + "".join(f"{index % 2},{index},g{index // 6}\n" for index in range(180))
    config = MINIMAL_CONFIG | {"columns": {"outcome": "y", "subgroups": ["g"]}, "figure": {}}
    build_project(tmp_path, config, {"test.csv": rows})
    with Image.open(tmp_path / "outputs/subgroups.png") as image:
        assert 2_900_000 < image.width * image.height < 3_010_000
        assert image.width == pytest.approx(7.2 * image.info["dpi"][0], abs=1)
    huge_config = config | {"figure": {"dpi": 1200}}
    assert "Lower `dpi`" in run_rejected_project(tmp_path / "huge", huge_config, {"test.csv": rows})


def test_a_terminal_shows_one_line_of_progress_and_then_the_results(tmp_path):
    controller_fd, terminal_fd = os.openpty()
    project = write_project(tmp_path, MINIMAL_CONFIG, MINIMAL_FILES)
    command = [sys.executable, "-m", "prledger", "run", project, "--cores", "1"]
    with subprocess.Popen(command, stdout=terminal_fd) as process:
        os.close(terminal_fd)
        output = b""
        with suppress(OSError):  # a terminal raises this at the end of its output
            while chunk := os.read(controller_fd, 4096):
                output += chunk
    os.close(controller_fd)
    progress_line, _, results = output.decode().partition("\n")
    assert process.returncode == 0
    assert " s  figures" in progress_line
    assert "done" not in results
    assert "AP (95% CI)" in results
    assert "report.html" in results
