"""The same publication, however Snakemake is driven."""

import json
import os
import runpy
import shutil
import sys
import tomllib
import zipfile

import pytest

from prledger.publication.environment import DEPENDENCIES, get_library_versions
from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    REPOSITORY_ROOT,
    build_project,
    hash_files,
    read_ledger,
    run_cli,
    run_command,
    run_snakemake,
    write_project,
)

CLUSTER = ["--executor", "cluster-generic", "--jobs", "2", "--seconds-between-status-checks", "1"]


def test_a_rebuilt_demo_equals_the_committed_publication(demo):
    assert read_ledger(demo, "display") == read_ledger(REPOSITORY_ROOT, "display")
    values, committed_values = (
        {key: value for key, value in read_ledger(project).items() if value is not None}
        for project in (demo, REPOSITORY_ROOT)
    )
    assert values == pytest.approx(committed_values, rel=1e-8)
    assert hash_files(demo / "data") == hash_files(REPOSITORY_ROOT / "data")
    for name in ("predictions/test.csv", "table.md"):
        assert (demo / "outputs" / name).read_bytes() == (
            REPOSITORY_ROOT / "outputs" / name
        ).read_bytes()


@pytest.mark.parametrize(
    ("name", "writer"), [("figure.svg", "matplotlib"), ("curves.csv", "pyarrow")]
)
def test_a_pinned_library_writes_the_committed_bytes(demo, name, writer):
    installed = f"{writer}=={get_library_versions()[writer]}"
    if installed not in (REPOSITORY_ROOT / "requirements.txt").read_text().lower().split():
        pytest.skip(f"{installed} is not the pinned version")
    assert (demo / "outputs" / name).read_bytes() == (
        REPOSITORY_ROOT / "outputs" / name
    ).read_bytes()


def test_the_installer_looks_for_packages_where_pip_would(tmp_path, monkeypatch):
    settings = "[global]\nindex-url = a\nfind-links = b\n[install]\nindex-url = c\nno-index = yes\n"
    write_project(tmp_path, None, {"pip.conf": settings + "extra-index-url =\n  d\n  e\n"})
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_FIND_LINKS", "f g")
    installer = runpy.run_path(str(REPOSITORY_ROOT / "tools/install.py"))
    options, variables = installer["translate_pip_settings"](installer["read_pip_settings"]())
    expected = {"UV_INDEX_URL": "c", "UV_EXTRA_INDEX_URL": "d e", "UV_FIND_LINKS": "f,g"}
    assert expected.items() <= variables.items()
    assert "--no-index" in options


def test_plain_snakemake_in_another_setting_gives_the_same_checksum(demo, tmp_path):
    for name in ("src", "workflow", "config", "profiles", "outputs", "data"):
        shutil.copytree(
            REPOSITORY_ROOT / name,
            tmp_path / name,
            ignore=shutil.ignore_patterns("provenance.json"),
        )
    files = {"config.yaml": (REPOSITORY_ROOT / "config.yaml").read_bytes()}
    write_project(
        tmp_path,
        None,
        files | {"matplotlibrc": "font.size: 30\nlines.solid_capstyle: round\naxes.grid: True\n"},
    )
    environment = {
        "TZ": "Asia/Tokyo",
        "LC_ALL": "C",
        "OPENBLAS_NUM_THREADS": "2",
        "SOURCE_DATE_EPOCH": "1",
    }
    result = run_command("snakemake", "--cores", "1", cwd=tmp_path, env=environment, umask=0o077)
    assert result.status == 0, result.stderr
    assert hash_files(tmp_path / "outputs") == hash_files(demo / "outputs")
    assert "Nothing to be done" in run_command("snakemake", "--cores", "2", cwd=tmp_path).stderr


MODULE = """
import prledger

module ledger:
    snakefile: prledger.SNAKEFILE
    config: {"project": "evaluation"}
    PREFIX

use rule * from ledger as prledger_*

rule mine:
    input: rules.prledger_all.input
    output: "mine.csv"
    shell: "cp HOME/outputs/stats.csv {output}"

rule predict:
    input: "raw.csv"
    output: "HOME/test.csv"
    shell: "cp {input} {output}"
"""


@pytest.mark.parametrize("prefix", ["", "results/"])
def test_a_users_rule_stays_the_default_and_follows_the_config_and_the_data(tmp_path, prefix):
    snakefile = MODULE.replace("PREFIX", f'prefix: "{prefix}"' if prefix else "")
    write_project(tmp_path, None, {"Snakefile": snakefile.replace("HOME", f"{prefix}evaluation")})
    changes = [
        (MINIMAL_CONFIG, MINIMAL_CSV, 7 / 12),
        (MINIMAL_CONFIG | {"models": {"s": {"direction": "lower"}}}, None, 1 / 2),
        (MINIMAL_CONFIG, MINIMAL_CSV.replace("0,0.8", "0,0.2"), 1),
    ]
    for config, rows, ap in changes[: 2 if prefix else 3]:
        write_project(tmp_path / f"{prefix}evaluation", config)
        write_project(tmp_path, None, {"raw.csv": rows} if rows else {})
        options = ["--drop-metadata", "--rerun-triggers", "mtime"] if prefix else []
        result = run_snakemake("-c2", "--force-use-threads", *options, cwd=tmp_path)
        assert result.status == 0, result.stderr
        stats = dict(line.split(",") for line in (tmp_path / "mine.csv").read_text().split())
        assert float(stats["s_ap"]) == pytest.approx(ap)


def test_snakemakes_report_shows_the_figures(demo, tmp_path):
    project = shutil.copytree(demo, tmp_path / "project")
    result = run_cli("run", project, "--", "--report", "report.zip")
    assert result.status == 0, result.stderr
    with zipfile.ZipFile(project / "report.zip") as report:
        embedded_images = {
            report.read(name) for name in report.namelist() if name.endswith("figure.png")
        }
    assert embedded_images == {path.read_bytes() for path in (demo / "outputs").rglob("figure.png")}


def test_a_cluster_run_gives_the_local_checksum(tmp_path):
    config = MINIMAL_CONFIG | {
        "datasets": {name: f"{name}.csv" for name in ("test", "validation", "site")}
    }
    config |= {"operating_point": {"rule": "youden"}}
    files = {file: MINIMAL_CSV + "0,0\n" * i for i, file in enumerate(config["datasets"].values())}
    submit = f"""import subprocess, sys
open({str(tmp_path / "jobs")!r}, "a").write("x")
print(subprocess.Popen(["sh", sys.argv[-1]], stdout=subprocess.DEVNULL).pid)"""
    write_project(tmp_path, None, {"submit.py": submit})
    command = ["--cluster-generic-submit-cmd", f"{sys.executable} {tmp_path / 'submit.py'}"]
    result = run_command(
        "prledger",
        "run",
        write_project(tmp_path / "remote", config, files),
        "--",
        *CLUSTER,
        *command,
    )
    assert result.status == 0, result.stderr
    assert result.stderr.count("rule start:") == 1  # and not again within the cluster's job
    assert (tmp_path / "jobs").read_text() == "x"  # the small steps were grouped into one job
    assert hash_files(tmp_path / "remote/outputs") == hash_files(
        build_project(tmp_path / "local", config, files) / "outputs"
    )


def test_the_rule_that_chooses_has_no_test_file_upstream(demo, tmp_path):
    shutil.copy(demo / "config.yaml", tmp_path)
    graph = json.loads(run_cli("run", tmp_path, "--", "choose", "--d3dag").stdout)
    jobs = sorted(node["value"]["label"] for node in graph["nodes"])
    assert jobs == ["choose", "fit", "freeze", "simulate", "start"]


def test_the_recorded_dependencies_are_the_declared_ones():
    declared = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())["project"][
        "dependencies"
    ]
    assert [line.split(">=")[0] for line in declared] == DEPENDENCIES
    profiles = ("profiles/default", "workflow/rules/profile")
    assert (
        len({(REPOSITORY_ROOT / directory / "config.yaml").read_bytes() for directory in profiles})
        == 1
    )


def test_a_modules_configfile_keeps_a_label_as_written(tmp_path):
    snakefile = """
import prledger
configfile: "settings.yaml"
module ledger:
    snakefile: prledger.SNAKEFILE
    config: config["ledger"]
use rule * from ledger as prledger_*
"""
    files = {"Snakefile": snakefile, "settings.yaml": "ledger: {positive: 010}\n"}
    write_project(tmp_path, MINIMAL_CONFIG, files)
    result = run_command("snakemake", "-c1", "--force-use-threads", "prledger_start", cwd=tmp_path)
    assert result.status == 0, result.stderr
    state = json.loads((tmp_path / ".prledger/build/state/numbers.json").read_bytes())
    assert state["positive"] == "010"
