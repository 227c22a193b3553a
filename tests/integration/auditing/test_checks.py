"""A run performs the checks that its plan lists."""

import doctest
import json

import pytest

import prledger
from prledger.config.loading import load_config
from prledger.plan import build_plan
from tests.support.projects import MINIMAL_CONFIG, MINIMAL_CSV, build_project


def assert_run_follows_plan(project, *, has_dropped_rows=False):
    """Compare the checks in `audit.json` with the plan's, and return their names."""
    checks = json.loads((project / "outputs/audit.json").read_bytes())["checks"]
    names = [check["name"] for check in checks]
    plan = build_plan(load_config(project / "config.yaml"))
    assert names == plan.list_checks(has_dropped_rows=has_dropped_rows)
    return set(names)


OPTIONAL_CHECKS = {"source data", "refit", "raster files"}


def test_a_simulation_runs_every_optional_check(demo):
    assert assert_run_follows_plan(demo) >= OPTIONAL_CHECKS


@pytest.mark.parametrize(
    ("settings", "extra_row", "optional_checks"),
    [
        ({}, "", set()),
        ({"missing": "drop"}, "1,\n", {"source data"}),
        ({"figure": {"formats": ["png"], "dpi": 60}}, "", {"raster files"}),
        ({"bundle": {"rows": False}}, "", set()),
    ],
    ids=["minimal", "dropped rows", "raster", "public release"],
)
def test_a_run_performs_exactly_the_planned_checks(tmp_path, settings, extra_row, optional_checks):
    rows = MINIMAL_CSV + "".join(f"{index % 2},{index / 100}\n" for index in range(40)) + extra_row
    project = build_project(tmp_path, MINIMAL_CONFIG | settings, {"test.csv": rows})
    names = assert_run_follows_plan(project, has_dropped_rows=bool(extra_row))
    assert names & OPTIONAL_CHECKS == optional_checks


def test_an_audit_of_the_bundle_adds_only_the_checks_of_the_bag(demo):
    report = prledger.audit(demo / "outputs/bundle.zip")
    expected_names = assert_run_follows_plan(demo) | {"bag", "workflow", "config"}
    assert {check.name for check in report.checks} == expected_names


def test_the_docstring_example_of_audit_gives_the_stated_output(demo, monkeypatch):
    monkeypatch.chdir(demo)
    (example,) = doctest.DocTestFinder().find(prledger.audit)
    assert doctest.DocTestRunner().run(example).failed == 0
