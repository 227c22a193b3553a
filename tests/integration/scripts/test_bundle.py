"""What a bundle ships of a script, what its audit verifies, and when the script is executed."""

import json
import shutil
import sys
import zipfile

import pytest

import prledger
from prledger.auditing.scripts.rerun import is_same_figure
from tests.support.forgery import edit_file, make_replacement, repair_checksums, unzip_bundle
from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    ONE_CORE,
    REPOSITORY_ROOT,
    build_project,
    hash_files,
    read_ledger,
    run_cli,
    run_command,
)

SCRIPT = """import os, sys
from pathlib import Path

if "TEST_MARKER" in os.environ:
    Path(os.environ["TEST_MARKER"]).touch()
    Path("side-effect.txt").touch()
if "TEST_FAILURE" in os.environ:
    sys.exit("a library is missing")
text = Path("log.txt").read_text()
value = float(text.split()[0]) + float(os.environ.get("TEST_OFFSET", 0))
print(text, file=sys.stderr)
output_directory = Path(sys.argv[1])
(output_directory / "numbers.csv").write_text(
    f"measure,model,value,description\\nminutes,s,{value},Own wording\\n"
)
(output_directory / "plot.svg").write_text(f"<svg><!-- {value} --></svg>")
(output_directory / "undeclared.txt").write_text(text)
"""
FILES = {"test.csv": MINIMAL_CSV, "timing.py": SCRIPT, "log.txt": "731.25 confidential-row"}
SETTINGS = {"script": "timing.py", "inputs": ["log.txt"], "figures": ["plot.svg"]}
SCRIPT_FILES = {"timing.json", "timing.py", "timing/plot.svg"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    config = MINIMAL_CONFIG | {"scripts": {"timing": SETTINGS}}
    return build_project(tmp_path_factory.mktemp("scripted"), config, FILES)


@pytest.fixture
def bag(project, tmp_path):
    return unzip_bundle(project, tmp_path)


@pytest.fixture
def marker(tmp_path, monkeypatch):
    """The file that the script creates when it is executed."""
    monkeypatch.setenv("TEST_MARKER", str(tmp_path / "marker"))
    return tmp_path / "marker"


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def list_script_files(names):
    return {name.partition("outputs/scripts/")[2] for name in names} - {""}


def test_the_bundle_has_the_script_and_its_figure_but_no_input_log_or_directory(project):
    members = read_zip(project / "outputs/bundle.zip")
    assert list_script_files(members) == SCRIPT_FILES
    assert members["bundle/data/outputs/scripts/timing.py"] == SCRIPT.encode()
    content = b"".join(members.values())
    assert b"confidential-row" not in content
    assert str(project).encode() not in content
    assert hash_files(project)["log.txt"].encode() in content


def test_the_verdict_and_the_report_count_script_numbers_apart(project):
    report = prledger.audit(project / "outputs/bundle.zip")
    assert report.ok, str(report)
    assert "1 produced by the authors' scripts and not recomputed" in report.format_summary()
    assert json.loads((project / "outputs/audit.json").read_bytes())["numbers"]["script"] == 1
    assert "scripts and not recomputed" in (project / "outputs/report.html").read_text("utf-8")


def test_no_command_executes_a_bundles_script_unasked(project, bag, marker, tmp_path):
    payload, paper = bag / "data", tmp_path / "paper.md"
    paper.write_text("AP was 0.58.")
    assert run_cli("audit", bag).status == run_cli("audit", project).status == 0
    assert run_cli("check", paper, "--against", project / "outputs/bundle.zip").status == 0
    for name in ("timing.py", "log.txt"):
        shutil.copyfile(project / name, payload / name)
    snakefile = REPOSITORY_ROOT / "workflow/rules/standalone.smk"
    snakemake = ["-m", "snakemake", "-s", snakefile, "-c1", "--forceall", "--force-use-threads"]
    for command in (["regenerate.py"], snakemake):
        result = run_command(
            sys.executable, *command, cwd=payload, env=ONE_CORE | {"TEST_MARKER": str(marker)}
        )
        assert result.status == 0, result.stderr
    assert run_cli("run", payload).status == 0
    assert not marker.exists()
    checksum_name = "outputs/bundle.zip.sha256"
    assert (payload / checksum_name).read_text() == (project / checksum_name).read_text()


def test_a_rerun_executes_the_script_on_a_copy(project, marker):
    digests = hash_files(project)
    report = prledger.audit(project, run_scripts=True)
    assert report.ok, str(report)
    assert {"rerun numbers", "rerun figures"} <= {check.name for check in report.checks}
    assert marker.exists()
    assert hash_files(project) == digests


def test_a_rerun_fails_on_another_number(project, monkeypatch):
    monkeypatch.setenv("TEST_OFFSET", "0.01")
    report = prledger.audit(project, run_scripts=True)
    assert [(item.id, item.found) for item in report.failures] == [("s_minutes", 731.25)]
    assert any("plot.svg" in description for description in report.trusted)


def test_a_rerun_is_incomplete_if_the_script_cannot_run(project, monkeypatch):
    monkeypatch.setenv("TEST_FAILURE", "1")
    report = prledger.audit(project, run_scripts=True)
    assert report.verdict == "incomplete"
    assert "a library is missing" in report.format_summary()


def test_a_rerun_of_a_bundle_needs_the_recorded_inputs(project, bag, marker):
    result = run_cli("audit", project / "outputs/bundle.zip", "--run-scripts")
    assert (result.status, "log.txt is not available" in result.stdout) == (3, True)
    (bag / "data/log.txt").write_text("731.25")
    result = run_cli("audit", bag / "data", "--run-scripts")
    assert (result.status, "log.txt does not have the SHA-256" in result.stdout) == (3, True)
    assert not marker.exists()
    (bag / "data/log.txt").write_text(FILES["log.txt"])
    assert run_cli("audit", bag / "data", "--run-scripts").status == 0


@pytest.mark.parametrize("name", ["timing.py", "log.txt"])
def test_a_changed_source_fails_a_projects_audit_and_prevents_a_rerun(
    project, tmp_path, marker, name
):
    copy = shutil.copytree(project, tmp_path / "copy")
    edit_file(copy / name, lambda text: f"{text}\n")
    assert [failure.file for failure in prledger.audit(copy, run_scripts=True).failures] == [name]
    assert not marker.exists()


@pytest.mark.parametrize(
    ("file_name", "old", "new", "failure_id"),
    [
        ("outputs/scripts/timing.json", "731.25", "731.5", "s_minutes"),
        ("outputs/scripts/timing.json", '"minutes"', '"f1"', "f1"),
        ("outputs/scripts/timing.py", "import os", "import  os", "sha256"),
        ("outputs/numbers.json", '"check": "script"', '"check": "re-derived"', "s_minutes"),
        ("outputs/numbers.json", '"script": "timing",', "", "s_minutes"),
        ("outputs/numbers.json", "Own wording", "Other wording", "s_minutes"),
        ("outputs/numbers.json", '"check": "independent"', '"check": "script"', "n_test"),
        ("config.yaml", "frozen: true", "frozen: false", "frozen"),
    ],
)
def test_an_edited_bundle_fails_despite_repaired_checksums(bag, file_name, old, new, failure_id):
    edit_file(bag / "data" / file_name, make_replacement(old, new))
    assert failure_id in [failure.id for failure in prledger.audit(repair_checksums(bag)).failures]


def test_a_public_release_has_only_the_scripts_that_are_declared_public(tmp_path):
    (tmp_path / "outside.txt").write_text("unused")
    public_script = SCRIPT.replace("minutes", "hours").replace("Own", "Released")
    public_script = public_script.replace("{value}", "2.123456")
    public_settings = SETTINGS | {"script": "open.py", "public": True}
    public_settings["inputs"] = ["log.txt", str(tmp_path / "outside.txt"), "../outside.txt"]
    config = MINIMAL_CONFIG | {
        "bundle": {"rows": False},
        "scripts": {"timing": SETTINGS, "open": public_settings},
    }
    rows = "".join(f"{int(index % 3 == 0)},{index / 100}\n" for index in range(60))
    files = FILES | {"test.csv": f"y,s\n{rows}", "open.py": public_script}
    project = build_project(tmp_path / "project", config, files)
    ledger, members = read_ledger(project), read_zip(project / "outputs/bundle.zip")
    assert (ledger["s_minutes"], ledger["s_hours"]) == (None, 2.123456)
    public_names = {"open.json", "open.py", "open/plot.svg"}
    assert (
        list_script_files(members) == set(hash_files(project / "outputs/scripts")) == public_names
    )
    content = b"".join(members.values())
    assert not [
        text for text in ("731.25", "Own wording", str(tmp_path)) if text.encode() in content
    ]
    assert set(hash_files(project / "private/outputs/scripts")) >= SCRIPT_FILES
    report = prledger.audit(project, run_scripts=True)
    assert report.ok, str(report)
    report = prledger.audit(project / "outputs/bundle.zip", run_scripts=True)
    assert report.verdict == "incomplete", str(report)
    shutil.unpack_archive(project / "private/bundle.full.zip", tmp_path / "full")
    for _ in range(2):  # the second run starts from private/
        payload = build_project(tmp_path / "full/bundle/data", None, None)
        shutil.rmtree(payload / ".prledger")
    assert read_zip(payload / "outputs/bundle.zip") == members


def test_figures_that_differ_only_in_their_dates_are_the_same():
    template = b"%%PDF /CreationDate (D:%d) 0 %d l"
    assert is_same_figure(template % (2026, 1), template % (2027, 1))
    assert not is_same_figure(template % (2026, 1), template % (2026, 2))
