"""Scripts as rules of the pipeline."""

import os
import shutil
import zipfile

import pytest

from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    build_project,
    hash_files,
    read_ledger,
    run_cli,
    run_command,
    write_project,
)

TIMING_SCRIPT = """
import shutil, sys
from pathlib import Path

with open("runs.log", "a") as log:
    log.write("x")
shutil.copy("times.csv", Path(sys.argv[1], "numbers.csv"))
Path(sys.argv[1], "times.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
Path(sys.argv[1], "undeclared.txt").write_text("private")
"""
TIMES = (
    "measure,value,model,repeat,description\n"
    "minutes,10,s,1,time per 1000 samples\nminutes,14,s,2,time per 1000 samples\n"
)
TIMING = {"script": "timing.py", "inputs": ["times.csv"], "figures": ["times.svg"]}
CONFIG = MINIMAL_CONFIG | {"scripts": {"timing": TIMING}}
FILES = {"test.csv": MINIMAL_CSV, "timing.py": TIMING_SCRIPT, "times.csv": TIMES}


@pytest.fixture(scope="module")
def built_project(tmp_path_factory):
    return build_project(tmp_path_factory.mktemp("scripts"), CONFIG, FILES)


@pytest.fixture
def project(built_project, tmp_path):
    return shutil.copytree(built_project, tmp_path / "project")


def count_runs(directory):
    return len((directory / "runs.log").read_text())


def test_numbers_reach_the_macros_and_only_declared_figures_are_published(built_project):
    outputs = built_project / "outputs"
    assert read_ledger(built_project)["s_minutes_sd"] == pytest.approx(8**0.5)
    assert r"\ledgerdefine{s_minutes}{12.00}" in (outputs / "numbers.tex").read_text("utf-8")
    assert '"s_minutes": "12.00"' in (outputs / "_variables.yml").read_text("utf-8")
    assert "s_minutes" in (outputs / "report.html").read_text("utf-8")
    assert [path.name for path in (outputs / "scripts/timing").iterdir()] == ["times.svg"]


def test_a_script_reruns_only_when_something_that_it_reads_changes(project, built_project):
    os.utime(project / "times.csv")
    build_project(project, CONFIG | {"intervals": {"level": 0.9}}, None)
    assert count_runs(project) == 1
    write_project(project, None, {"times.csv": TIMES.replace("14", "20")})
    os.utime(project / "times.csv", (1, 1))
    build_project(project, None, None)
    assert "s_minutes: 12.00 -> 15.00" in run_cli("diff", built_project, project).stdout
    build_project(project, None, {"timing.py": TIMING_SCRIPT + "# edited\n"})
    build_project(project, None, {"test.csv": MINIMAL_CSV + "0,0.2\n"})
    assert "Nothing to be done" in run_cli("run", project).stdout
    assert count_runs(project) == 4


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"times.csv": TIMES + "ap,1,s,,\n"}, "numbers.csv, line 4"),
        ({"timing.py": TIMING_SCRIPT + "sys.exit('no GPU')"}, "no GPU"),
        (
            {"timing.py": TIMING_SCRIPT + "open('.prledger/build/predictions/test.csv', 'w')"},
            "the frozen test.csv changed while it ran",
        ),
    ],
)
def test_a_failure_leaves_the_last_publication_whole(project, files, message):
    digests = hash_files(project / "outputs")
    result = run_cli("run", write_project(project, None, files))
    assert result.status == 2
    assert "scripts.timing (timing.py)" in result.stderr
    assert message in result.stderr
    assert hash_files(project / "outputs") == digests


def test_a_frozen_project_reuses_the_shipped_outputs(built_project, tmp_path):
    with zipfile.ZipFile(built_project / "outputs/bundle.zip") as bundle:
        bundle.extractall(tmp_path)
    frozen_project = build_project(tmp_path / "bundle/data", None, FILES)
    assert not (frozen_project / "runs.log").exists()
    assert read_ledger(frozen_project) == read_ledger(built_project)
    assert (frozen_project / "outputs/scripts/timing/times.svg").exists()


def test_a_module_runs_an_r_script_on_an_input_that_another_rule_builds(tmp_path, program):
    program("Rscript")
    snakefile = """
import prledger
module ledger:
    snakefile: prledger.SNAKEFILE
    config: {}
use rule * from ledger as prledger_*
rule write_factor:
    output: "factor.txt"
    shell: "echo 3 > {output}"
"""
    script = """
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(file.path(arguments[2], "test.csv"))
numbers <- data.frame(measure = c("total", "sites"), model = c("s", NA),
                      value = c(sum(rows$s) * scan("factor.txt"), 1e5))
write.csv(numbers, file.path(arguments[1], "numbers.csv"))
"""
    config = MINIMAL_CONFIG | {"scripts": {"sum": {"script": "sum.R", "inputs": "factor.txt"}}}
    files = {"Snakefile": snakefile, "test.csv": MINIMAL_CSV, "sum.R": script}
    write_project(tmp_path, config, files)
    result = run_command("snakemake", "-c2", "--force-use-threads", "prledger_all", cwd=tmp_path)
    assert result.status == 0, result.stderr
    ledger = read_ledger(tmp_path)
    assert (ledger["s_total"], ledger["sites"]) == (pytest.approx(6), 100_000)
