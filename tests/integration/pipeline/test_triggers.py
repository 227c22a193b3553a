"""Which jobs rerun after a change, and what survives a failed or killed run."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from filelock import FileLock

import prledger
from prledger.auditing import checks
from prledger.pipeline.tasks import rendering
from prledger.publication import atomic_replace, environment
from tests.support.projects import (
    ENVIRONMENT,
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    build_project,
    copy_package,
    hash_files,
    read_ledger,
    run_cli,
    run_command,
    write_project,
)

TWO_DATASETS = MINIMAL_CONFIG | {"datasets": {"test": "test.csv", "later": "later.csv"}}
CORRECTED_CSV = MINIMAL_CSV.replace("0,0.8", "0,0.2")
RENDERING_STEPS = {"pages", "figures", "exports", "readback", "bundle", "stage", "publish"}


@pytest.fixture(scope="module")
def built_project(tmp_path_factory):
    return build_project(
        tmp_path_factory.mktemp("built"),
        TWO_DATASETS,
        {"test.csv": MINIMAL_CSV, "later.csv": MINIMAL_CSV + "0,0\n"},
    )


@pytest.fixture
def project(built_project, tmp_path):
    return shutil.copytree(built_project, tmp_path / "project")


def test_nothing_reruns_when_only_times_or_comments_change(project):
    os.utime(project / "test.csv")
    write_project(project, (project / "config.yaml").read_text() + "# a comment\n")
    result = run_cli("run", project)
    assert (result.status, result.steps) == (0, set())
    assert "  s  0.583 " in result.stdout


def test_a_run_that_stopped_before_publishing_is_finished(project):
    write_project(project, None, {"test.csv": CORRECTED_CSV})
    assert run_cli("run", project, "--", "--until", "stage").status == 0
    assert "publish" in run_cli("run", project).steps
    assert read_ledger(project)["s_ap"] == 1


@pytest.mark.parametrize("age", [0, 10**6, -(10**6)])
def test_changed_content_rebuilds_its_data_set_whatever_its_time(project, age):
    timestamp = (project / "test.csv").stat().st_mtime - age
    os.utime(
        write_project(project, None, {"test.csv": CORRECTED_CSV}) / "test.csv",
        (timestamp, timestamp),
    )
    assert (
        run_cli("run", project).steps
        == {"freeze (test)", "leakage", "statistics (test)", "ledger", "recompute"}
        | RENDERING_STEPS
    )
    assert read_ledger(project)["s_ap"] == 1


@pytest.mark.parametrize("column", ["title", "label", "color"])
def test_a_data_column_named_like_a_display_setting_rebuilds_the_numbers(tmp_path, column):
    rows = f"y,s,{column}\n" + "1,0.9,Dr\n0,0.1,Dr\n" * 3 + "1,0.8,Mr\n0,0.2,Mr\n" * 2
    for level, expected_count in (("Dr", 6), ("Mr", 4)):
        datasets = {"test": {"file": "test.csv", "where": {column: level}}}
        config = MINIMAL_CONFIG | {"datasets": datasets, "flow_table": False}
        build_project(tmp_path, config, {"test.csv": rows})
        assert read_ledger(tmp_path)["n_test"] == expected_count


def test_reordered_data_sets_are_published_in_the_new_order(tmp_path):
    files = {"test.csv": MINIMAL_CSV, "a.csv": CORRECTED_CSV, "b.csv": MINIMAL_CSV + "0,0\n"}
    for names in (["test", "a", "b"], ["test", "b", "a"]):
        datasets = {name: f"{name}.csv" for name in names}
        build_project(tmp_path, MINIMAL_CONFIG | {"datasets": datasets}, files)
        ledger = json.loads((tmp_path / "outputs/numbers.json").read_bytes())
        assert list(ledger["datasets"]) == names


def test_a_colour_rebuilds_only_from_the_figures_on(project):
    assert (
        run_cli(
            "run", write_project(project, TWO_DATASETS | {"models": {"s": {"color": "#123456"}}})
        ).steps
        == RENDERING_STEPS
    )
    assert "#123456" in (project / "outputs/figure.svg").read_text("utf-8")


@pytest.fixture
def processed_figures(monkeypatch):
    """The first file of each figure that is drawn, and of each that is read back."""
    names = {"render_figure": [], "inspect_figure": []}

    def record_jobs(function, jobs, *_):
        names[function.__name__] += [next(iter(job.files)) for job in jobs]
        return map(function, jobs)

    for module in (rendering, checks):
        monkeypatch.setattr(module, "map_in_processes", record_jobs)
    return names


@pytest.mark.parametrize(
    ("settings", "files", "expected_directories"),
    [
        ({"vocabulary": {"s": ["score"]}}, {}, []),
        ({"decision_range": [0.1, 0.2]}, {}, []),
        ({}, {"later.csv": CORRECTED_CSV}, ["outputs/datasets/later"]),
        ({"figure": {"formats": ["svg"], "width": 5}}, {}, ["outputs", "outputs/datasets/later"]),
    ],
)
def test_only_changed_figures_are_drawn_and_the_result_equals_a_first_run(
    project, processed_figures, settings, files, expected_directories
):
    assert run_cli("run", write_project(project, TWO_DATASETS | settings, files)).status == 0
    expected = [f"{directory}/figure.svg" for directory in expected_directories]
    assert processed_figures == {"render_figure": expected, "inspect_figure": expected}
    rerun_digests = hash_files(project / "outputs")
    for directory in (".prledger", "outputs"):
        shutil.rmtree(project / directory)
    assert run_cli("run", project).status == 0
    assert hash_files(project / "outputs") == rerun_digests


def test_an_edited_figure_is_not_reused(project, processed_figures):
    path = project / "outputs/figure.svg"
    original = path.read_bytes()
    path.write_bytes(original.replace(b"0.583", b"0.983"))
    assert run_cli("run", project).status == 0
    assert path.read_bytes() == original
    assert processed_figures["render_figure"] == ["outputs/figure.svg"]


def test_a_forced_rule_draws_and_reads_every_figure_again(project, processed_figures):
    assert run_cli("run", project, "--", "--forcerun", "figures", "readback").status == 0
    assert list(map(len, processed_figures.values())) == [2, 2]


def test_a_new_library_version_rebuilds(project, processed_figures, monkeypatch):
    monkeypatch.setitem(environment.get_library_versions(), "numpy", "99")
    assert run_cli("run", project).steps >= {"freeze (later)"} | RENDERING_STEPS
    assert list(map(len, processed_figures.values())) == [2, 2]


@pytest.mark.parametrize("directory", [".snakemake", ".prledger"])
def test_a_change_is_seen_after_a_work_directory_is_deleted(project, directory):
    shutil.rmtree(project / directory)
    write_project(project, None, {"test.csv": CORRECTED_CSV})
    os.utime(project / "test.csv", (0, 0))
    assert run_cli("run", project).status == 0
    assert read_ledger(project)["s_ap"] == 1


def test_a_dry_run_changes_nothing_and_names_the_cause(project):
    def hash_project_files():
        return {name: sha for name, sha in hash_files(project).items() if ".snakemake" not in name}

    write_project(project, TWO_DATASETS | {"intervals": {"level": 0.9}})
    before = hash_project_files()
    results = [run_cli("run", project, "--", flag) for flag in ("-n", "--summary")]
    assert [result.status for result in results] == [0, 0]
    assert "intervals.level changed from 0.95 to 0.9" in results[0].stdout + results[0].stderr
    assert "outputs/datasets/later/figure.svg" in results[1].stdout
    assert hash_project_files() == before
    assert run_cli("run", write_project(project, TWO_DATASETS)).steps == set()


def test_a_published_file_can_be_asked_for_by_name(project):
    write_project(project, None, {"test.csv": CORRECTED_CSV})
    assert run_cli("run", project, "--", "outputs/figure.svg").status == 0
    assert "AP = 1.000" in (project / "outputs/figure.svg").read_text("utf-8")


def test_edited_source_rebuilds(project, tmp_path):
    source = copy_package(tmp_path / "source")
    module = source / "documents/methods.py"
    module.write_text(module.read_text("utf-8").replace("run and audited", "redone"), "utf-8")
    result = run_command(
        sys.executable, "-m", "prledger", "run", project, "--cores", 1, cwd=source.parent
    )
    assert result.steps >= RENDERING_STEPS
    assert "redone" in (project / "outputs/methods.md").read_text("utf-8")


@pytest.mark.parametrize("directory", ["outputs", ".prledger"])
def test_hand_edits_are_repaired(project, directory):
    before = hash_files(project / "outputs")
    for path in (project / directory).rglob("*.*"):
        if path.is_file():
            path.write_bytes(b"edited")
    assert run_cli("run", project).status == 0
    assert hash_files(project / "outputs") == before


def test_a_users_files_are_never_overwritten_or_deleted(project):
    write_project(project / "outputs", None, {"notes.txt": "mine", "roc.svg": "mine too"})
    before = hash_files(project / "outputs")
    result = run_cli("run", write_project(project, TWO_DATASETS | {"figures": ["pr", "roc"]}))
    assert (result.status, "roc.svg is in the way" in result.stderr) == (2, True)
    assert hash_files(project / "outputs") == before
    assert run_cli("run", write_project(project, MINIMAL_CONFIG)).status == 0
    after = hash_files(project / "outputs")
    assert (after["notes.txt"], after["roc.svg"]) == (before["notes.txt"], before["roc.svg"])
    assert not [name for name in after if "later" in name]


def test_a_users_file_in_the_simulated_directory_is_kept(tmp_path):
    run_cli("init", tmp_path)
    write_project(tmp_path / "data/simulated", None, {"test.csv": "mine"})
    assert run_cli("run", tmp_path).status == 2
    assert (tmp_path / "data/simulated/test.csv").read_text() == "mine"


def test_a_concurrent_run_is_rejected(project):
    with FileLock(project / ".prledger/lock"):
        result = run_command("prledger", "run", project)
    assert (result.status, "already in progress" in result.stderr) == (2, True)


def test_a_mismatch_stops_the_build_and_keeps_the_last_publication(project, monkeypatch):
    before = hash_files(project / "outputs")

    def render_false_digit(*arguments, render_figures=rendering.write_figures, **options):
        render_figures(*arguments, **options)
        for path in (project / ".prledger").rglob("*.svg"):
            path.write_bytes(path.read_bytes().replace(b"AP = 1.000", b"AP = 0.999"))

    with monkeypatch.context() as patch:
        patch.setattr(rendering, "write_figures", render_false_digit)
        result = run_cli("run", write_project(project, None, {"test.csv": CORRECTED_CSV}))
    assert (result.status, "outputs/figure.svg, s_ap" in result.stderr) == (1, True)
    assert hash_files(project / "outputs") == before
    assert run_cli("run", project).status == 0


@pytest.mark.parametrize(
    "target",
    [
        "prledger.pipeline.tasks.publication.write_text",
        "prledger.publication.atomic_replace.link_or_copy",
    ],
)
def test_a_full_disk_keeps_the_last_publication(project, monkeypatch, target):
    before = hash_files(project / "outputs")

    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(target, raise_disk_full)
        patch.setattr("prledger.pipeline.jobs.write_text", raise_disk_full)  # the job's log
        result = run_cli("run", write_project(project, None, {"test.csv": CORRECTED_CSV}))
    assert (result.status, "No space left" in result.stderr, "Traceback" in result.stderr) == (
        2,
        True,
        False,
    )
    assert hash_files(project / "outputs") == before
    assert run_cli("run", project).status == 0


def test_publishing_works_where_directories_cannot_be_swapped(project, monkeypatch):
    monkeypatch.setattr(atomic_replace, "_swap_directories", lambda *_: False)
    assert (
        run_cli("run", write_project(project, MINIMAL_CONFIG, {"test.csv": CORRECTED_CSV})).status
        == 0
    )
    assert prledger.audit(project).ok


KILL_WHILE_PUBLISHING = """
import os, sys
from prledger.cli import main
moved = []
def kill_at_fifth_move(event, arguments):
    if event == "os.rename" and "second" in str(arguments[0]):
        moved.append(arguments)
        if len(moved) == 5:
            os.kill(os.getpid(), 9)
sys.addaudithook(kill_at_fifth_move)
main()
"""


@pytest.mark.skipif(
    sys.platform not in ("linux", "darwin"), reason="needs SIGKILL and directory swaps"
)
@pytest.mark.parametrize(
    ("after", "core_count"), [("freeze", "1"), ("ledger", "2"), ("exports", "2"), ("never", "1")]
)
def test_a_killed_run_leaves_a_whole_publication_and_the_next_recovers(
    project, tmp_path, after, core_count
):
    write_project(project, None, {"test.csv": CORRECTED_CSV})
    command = [sys.executable, "-c", KILL_WHILE_PUBLISHING, "run", project, "--cores", core_count]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as process:
        if any(f"done {after}" in line for line in process.stdout):
            process.kill()
    assert process.returncode == -signal.SIGKILL
    assert prledger.audit(shutil.copytree(project / "outputs", tmp_path / "left")).ok
    assert run_cli("run", project).status == 0
    assert read_ledger(project)["s_ap"] == 1
    assert not list(project.glob(".outputs*"))


def test_deleting_snakemakes_records_neither_causes_nor_hides_a_rerun(project):
    shutil.rmtree(project / ".snakemake")
    assert run_cli("run", project).steps == set()
    write_project(project, TWO_DATASETS | {"models": {"s": {"label": "Renamed"}}})
    assert run_cli("run", project).steps == {"ledger", "recompute"} | RENDERING_STEPS
    assert "Renamed" in (project / "outputs/figure.svg").read_text("utf-8")


def test_a_setting_is_seen_when_its_record_is_dated_in_the_future(project):
    future_time = (project / "config.yaml").stat().st_mtime + 10**5
    os.utime(project / ".prledger/build/state/numbers.json", (future_time, future_time))
    write_project(project, TWO_DATASETS | {"models": {"s": {"direction": "lower"}}})
    assert run_cli("run", project).status == 0
    assert read_ledger(project)["s_ap"] == 1 / 2


@pytest.mark.parametrize(
    ("config", "files", "cause", "first_rule"),
    [
        (TWO_DATASETS | {"intervals": {"level": 0.9}}, {}, "intervals.level", "start"),
        (TWO_DATASETS | {"title": "New"}, {}, "title changed", "ledger"),
        (None, {"test.csv": CORRECTED_CSV}, "the content of test.file", "freeze"),
        (None, {"outputs/table.md": "edited"}, "table.md was edited", "start"),
    ],
)
def test_a_change_is_seen_by_modification_time_alone(project, config, files, cause, first_rule):
    shutil.rmtree(project / ".snakemake")
    write_project(project, config, files)
    for name in ("config.yaml", *files):
        os.utime(project / name, (0, 0))
    arguments = ["outputs/figure.svg", "-n", "--rerun-triggers", "mtime"]
    result = run_cli("run", project, "--", *arguments)
    log = result.stdout + result.stderr
    assert cause in log
    rules = ["start", "freeze", "ledger", "publish"]
    assert [rule for rule in rules if f"rule {rule}:" in log] == rules[rules.index(first_rule) :]
