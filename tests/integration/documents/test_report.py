"""The report's content, and its verification by the audit."""

import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest

import prledger
from tests.support.browser import list_link_targets
from tests.support.forgery import (
    edit_file,
    make_replacement,
    make_swap,
    repair_checksums,
    run_audit_stage,
    unzip_bundle,
)
from tests.support.projects import MINIMAL_CONFIG, build_project, run_cli
from tests.support.reports import CONFIG, FILES, build_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return build_study(tmp_path_factory)


@pytest.mark.parametrize("name", ["demo", "rich", "study"])
def test_the_report_lists_exactly_the_checks_that_the_run_passed(request, name):
    outputs = request.getfixturevalue(name) / "outputs"
    listed = re.findall(r'class="check">([^:]+):', (outputs / "report.html").read_text("utf-8"))
    checks = json.loads((outputs / "audit.json").read_bytes())["checks"]
    assert [(check.lower(), "pass") for check in listed] == [
        (check["name"], check["status"]) for check in checks
    ]


def read_run_record(project):
    text = (project / "outputs/report.html").read_text("utf-8")
    return re.search(r'(?s)<section class="run-record">(.*?)</section>', text)[1]


@pytest.mark.parametrize("name", ["demo", "rich", "study"])
def test_the_report_has_the_counts_of_the_terminal_the_version_and_the_digest(request, name):
    project = request.getfixturevalue(name)
    summary = (project / ".prledger/build/summary.txt").read_text("utf-8")
    record = read_run_record(project)
    assert re.search(r"(?m)^Audit passed: \d+ checks.*$", summary)[0] in record
    assert f"prledger {prledger.__version__}." in record
    assert hashlib.sha256((project / "outputs/numbers.json").read_bytes()).hexdigest() in record


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("demo", r"Source data: at hand.*\. In the bundle"),
        ("rich", r"Source data: at hand.*\. Not in the bundle"),
        ("rich", r"Training data: at hand.*\. In the bundle"),
        ("study", r"Source data: read when the predictions were frozen.*\. Not in the bundle"),
        ("study", r"Training data: not at hand"),
        ("study", r"Scripts: the config declares none"),
        ("study", r"Row-level predictions: at hand\. In the bundle"),
    ],
)
def test_the_report_says_what_was_at_hand(request, name, pattern):
    assert re.search(pattern, read_run_record(request.getfixturevalue(name)))


@pytest.mark.parametrize("name", ["demo", "rich", "study"])
def test_no_link_is_dead_in_the_project_or_in_its_bundle(request, tmp_path, name):
    project = request.getfixturevalue(name)
    for directory in (project, unzip_bundle(project, tmp_path) / "data"):
        assert [path for path in list_link_targets(directory) if not path.is_file()] == []


def test_a_public_report_says_what_a_reader_cannot_repeat_and_links_no_rows(tmp_path):
    directory = build_project(tmp_path, CONFIG | {"bundle": {"rows": False}}, FILES)
    assert "a reader cannot recompute" in (directory / "outputs/report.html").read_text("utf-8")
    assert run_cli("audit", directory / "outputs/bundle.zip").status == 3
    assert "Row-level predictions: at hand. Not in the bundle." in read_run_record(directory)
    for project in (directory, unzip_bundle(directory, tmp_path / "unzipped") / "data"):
        assert [path for path in list_link_targets(project) if not path.is_file()] == []


@pytest.mark.parametrize(
    ("files", "change", "expected_message"),
    [
        (["report.html"], make_replacement('href="table.md"', 'href="subgroups.md"'), "a link"),
        (["report.html", "pages.json"], make_swap("stats.csv", "secret.csv"), "a published file"),
        (
            ["report.html", "pages.json"],
            make_replacement("ranked model is established", "ranked model is not established"),
            "established",
        ),
        (["report.html"], make_replacement("only re-derived", "recomputed"), "the run's record"),
        (["report.html"], make_replacement("data: not at hand", "data: at hand"), "run's record"),
        (["numbers.json"], lambda text: f"{text} ", "SHA-256 of numbers.json"),
        (["pages.json"], make_swap('"strong_ap"', '"weak_ap"'), "the leading model"),
        (["pages.json"], make_swap("all.fair_minus_strong", "all.weak_minus_strong"), "its margin"),
    ],
)
def test_a_false_link_or_summary_fails_the_audit(study, tmp_path, files, change, expected_message):
    bundle_directory = unzip_bundle(study, tmp_path)
    for name in files:
        edit_file(bundle_directory / "data/outputs" / name, change)
    report = run_audit_stage(repair_checksums(bundle_directory, include_report=False), "exports")
    assert report.status == 1
    assert expected_message in json.dumps(report.as_json())


@pytest.mark.parametrize(("model_count", "is_in_report"), [(8, True), (9, False)])
def test_the_differences_of_many_models_are_left_to_the_table(tmp_path, model_count, is_in_report):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({f"m{index}": rng.random(60) for index in range(model_count)})
    config = MINIMAL_CONFIG | {"models": {key: {} for key in rows}}
    build_project(tmp_path, config, {"test.csv": rows.assign(y=np.arange(60) % 2)})
    page, table = (
        (tmp_path / "outputs" / name).read_text("utf-8") for name in ("report.html", "table.md")
    )
    assert ("Paired differences in the" in page) == is_in_report
    assert ("Table, with the paired differences" in page) != is_in_report
    assert table.count(" minus ") == model_count * (model_count - 1) // 2
