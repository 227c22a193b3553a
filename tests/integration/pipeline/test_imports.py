"""The heavy libraries that each quick path of the command imports."""

import shutil
import sys

import pytest

from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    build_project,
    run_command,
    write_project,
)

CONFIG = MINIMAL_CONFIG | {"models": {"s": {}, "other": {"column": "s"}}}
HEAVY_LIBRARIES = {
    "matplotlib", "numpy", "pandas", "pyarrow", "scipy", "sklearn",
    "snakemake",
}  # fmt: skip
PLANNING_LIBRARIES = {"numpy", "pyarrow", "snakemake"}
PUBLISHING_STEPS = {"bundle", "stage", "publish"}
SCRIPT = """if True:
    import multiprocessing, sys
    from prledger import cli, processes
    processes.stop_workers = lambda: print("workers", len(multiprocessing.active_children()))
    status = cli.main()
    print(*sys.modules)
    sys.exit(status)"""


@pytest.fixture(scope="module")
def built_project(tmp_path_factory):
    return build_project(tmp_path_factory.mktemp("built"), CONFIG, {"test.csv": MINIMAL_CSV})


@pytest.fixture
def project(built_project, tmp_path):
    return shutil.copytree(built_project, tmp_path / "project")


def trace_command(project, *arguments):
    """Run a command that must start no worker. Return its steps and its heavy libraries."""
    result = run_command(sys.executable, "-c", SCRIPT, *arguments, cwd=project)
    assert result.status == 0, result.stdout + result.stderr
    *_, worker_line, module_line = result.stdout.splitlines()
    assert worker_line == "workers 0"
    return result.steps, HEAVY_LIBRARIES & set(module_line.split())


def test_a_run_with_nothing_to_do_imports_no_heavy_library(project):
    assert trace_command(project, "run") == (set(), set())


def test_a_check_of_prose_imports_no_heavy_library(project):
    (project / "paper.md").write_text("Model s had an AP of 0.583.")
    assert trace_command(project, "check", "paper.md") == (set(), set())


@pytest.mark.parametrize(
    ("settings", "expected_steps"),
    [
        ({"vocabulary": {"s": ["our score"]}}, PUBLISHING_STEPS),
        (
            {"tables": {"main": {"rows": "model", "metrics": ["ap"]}}},
            {"pages", "figures", "exports", "readback"} | PUBLISHING_STEPS,
        ),
    ],
)
def test_an_edit_that_no_figure_shows_imports_only_what_its_steps_need(
    project, settings, expected_steps
):
    write_project(project, CONFIG | settings)
    steps, libraries = trace_command(project, "run", "--cores", 2)
    assert (steps, libraries) == (expected_steps, PLANNING_LIBRARIES)


def test_an_audit_leaves_the_documents_and_figures_to_its_worker(project):
    table_path = project / "outputs/table.md"
    table_path.write_text(table_path.read_text("utf-8").replace("0.583", "0.983"), "utf-8")
    script = """if True:
        import sys, prledger
        from prledger.auditing import runner
        runner.get_available_cpu_count = lambda: 2
        print(*(check.name for check in prledger.audit(".").checks if check.status == "fail"))
        print("matplotlib" in sys.modules)"""
    result = run_command(sys.executable, "-c", script, cwd=project)
    assert result.stdout.splitlines() == ["files exports", "False"], result.stderr
