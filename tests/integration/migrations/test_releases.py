"""What one release stored can be audited, rerun, compared and checked by another."""

import json
import shutil
import sys

import pytest

import prledger
from tests.support.forgery import (
    edit_file,
    make_replacement,
    repair_checksums,
    run_audit_stage,
    update_json,
)
from tests.support.projects import ONE_CORE, copy_package, read_ledger, run_cli, run_command
from tests.support.releases import (
    RELEASES,
    extract_bundle,
    extract_project,
    get_bundle_path,
    read_released_record,
)

FIRST_RELEASE, *LATER_RELEASES = RELEASES


def list_unpassed_checks(report):
    return [check.name for check in report.checks if check.status != "pass"]


def assert_rerun_keeps_numbers(project):
    """Run `project` again, and verify that it passes with every number that it had."""
    old_values = read_ledger(project)
    assert run_cli("run", project).status == 0
    report = prledger.audit(project)
    assert report.verdict == "passed", str(report)
    new_values = read_ledger(project)
    if "fold_variance_factor" in new_values:  # earlier releases did not widen pooled intervals
        parts = ("_low", "_high", "_se", "_p", "_p_holm")
        old_values = {key: value for key, value in old_values.items() if not key.endswith(parts)}
    assert {key: new_values[key] for key in old_values} == pytest.approx(old_values)
    assert not (project / "edited-outputs").exists()


@pytest.mark.parametrize("release", LATER_RELEASES)
def test_the_bundle_of_every_later_release_passes(release):
    report = prledger.audit(get_bundle_path(release))
    assert report.verdict == "passed", str(report)
    assert read_released_record(release, "provenance.json")["prledger"] == release


def test_the_first_releases_numbers_verify_and_its_pages_leave_it_incomplete():
    result = run_cli("audit", get_bundle_path(FIRST_RELEASE), "--json")
    report = json.loads(result.stdout)
    assert (result.status, report["verdict"], report["ok"]) == (3, "incomplete", False)
    statuses = {check["name"]: check["status"] for check in report["checks"]}
    assert [name for name in statuses if statuses[name] != "pass"] == ["pages"]
    assert statuses.keys() >= {"recomputed", "re-derived", "ledger", "macros"}
    last_line = run_cli("audit", get_bundle_path(FIRST_RELEASE)).stdout.splitlines()[-1]
    assert "prledger run bundle/data" in last_line


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(
    ("file_name", "check_name"),
    [
        ("figure.svg", "figure text"),
        ("table.md", "exports"),
        ("report.html", "exports"),
        ("stats.csv", "recomputed"),
    ],
)
def test_a_false_number_fails_in_every_release(tmp_path, release, file_name, check_name):
    bag = extract_bundle(release, tmp_path)
    entries = read_ledger(bag / "data", "value" if file_name == "stats.csv" else "display")
    true_ap = next(value for key, value in entries.items() if key.endswith("_ap"))
    edit_file(bag / "data/outputs" / file_name, make_replacement(str(true_ap), "0.9994"))
    assert run_audit_stage(repair_checksums(bag), check_name).verdict == "failed"


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_bundle_reruns_to_a_pass_with_the_same_numbers(tmp_path, release):
    project = extract_bundle(release, tmp_path) / "data"
    assert_rerun_keeps_numbers(project)
    assert (project / "outputs/datasets/validation/curves.csv").exists()
    assert not list((project / "outputs").rglob("*_validation.*"))
    assert prledger.audit(project / "outputs/bundle.zip").verdict == "passed"
    assert "Software that differs" in run_cli("diff", get_bundle_path(release), project).stdout


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_project_audits_and_reruns_to_the_same_numbers(tmp_path, release):
    project = extract_project(release, tmp_path / "project")
    old_bundle = shutil.copy(project / "outputs/bundle.zip", tmp_path)
    report = prledger.audit(project)
    assert list_unpassed_checks(report) == (["pages"] if release == FIRST_RELEASE else [])
    assert report.verdict == ("incomplete" if release == FIRST_RELEASE else "passed")
    assert {"source data", "bundle"} <= {check.name for check in report.checks}
    assert run_cli("diff", old_bundle, project).status == 0
    assert_rerun_keeps_numbers(project)
    differences = json.loads(run_cli("diff", old_bundle, project, "--json").stdout)
    assert differences["inputs"] == []


@pytest.mark.parametrize("release", RELEASES)
def test_a_manuscript_is_checked_against_a_released_bundle(tmp_path, release):
    ledger = read_released_record(release, "numbers.json")
    entry = next(entry for entry in ledger["numbers"] if entry["about"]["measure"] == "ap")
    label = ledger["models"][entry["about"]["model"]]
    manuscript = tmp_path / "paper.md"
    for display, exit_status in ((entry["display"], 0), ("0.9994", 1)):
        manuscript.write_text(f"In the test set, {label} had an AP of {display}.\n")
        result = run_cli("check", manuscript, "--against", get_bundle_path(release))
        assert result.status == exit_status, result.stdout + result.stderr


def test_a_released_links_file_checks_its_manuscript_before_and_after_a_rerun(tmp_path):
    project = extract_project("0.2.0", tmp_path)
    manuscript, links_path = project / "paper.md", project / "paper.md.links.yaml"
    links_content = links_path.read_bytes()
    assert run_cli("check", manuscript).status == 0
    assert run_cli("run", project).status == 0
    assert run_cli("check", manuscript).status == 0
    edit_file(manuscript, make_replacement("0.505", "0.515"))
    result = run_cli("check", manuscript)
    assert (result.status, "0.505" in result.stdout) == (1, True)
    assert links_path.read_bytes() == links_content


def test_a_links_file_of_a_later_schema_is_rejected(tmp_path):
    project = extract_project("0.2.0", tmp_path)
    edit_file(project / "paper.md.links.yaml", make_replacement("links/1", "links/99"))
    result = run_cli("check", project / "paper.md")
    assert (result.status, "Upgrade prledger" in result.stderr) == (2, True)


@pytest.mark.parametrize("format_name", ["provenance", "numbers"])
def test_a_bundle_of_a_later_schema_is_rejected_with_the_remedy(tmp_path, format_name):
    bag = extract_bundle("0.2.0", tmp_path)
    update_json(bag / f"data/outputs/{format_name}.json", schema=f"prledger/{format_name}/99")
    repair_checksums(bag)
    for result in (run_cli("audit", bag), run_cli("diff", get_bundle_path("0.2.0"), bag)):
        assert (result.status, "Upgrade prledger" in result.stderr) == (2, True)


NEW_MEASURE_CODE = 'MEASURES["odds"] = Measure("odds", "real", "re-derived")\n'
NEW_STATISTIC_CODE = """
def collect_declared_statistics(*arguments, collect=collect_declared_statistics):
    return [*collect(*arguments), Statistic(StatisticKey("odds", "test"), 0.25)]
"""
LATER_RELEASE_EDITS = {
    "figures/context.py": make_replacement("not the trapezoidal area", "a sum of steps"),
    "figures/panels/pr.py": make_replacement("model with no skill", "random guess"),
    "templates/report/style.css": make_replacement("max-width: 62rem", "max-width: 60rem"),
    "ledger/measures.py": lambda code: code + NEW_MEASURE_CODE,
    "analysis/declared.py": lambda code: code + NEW_STATISTIC_CODE,
}


def test_new_wording_and_a_new_number_leave_earlier_publications_passing(demo, tmp_path):
    package = copy_package(tmp_path / "later")
    for file_name, transform in LATER_RELEASE_EDITS.items():
        edit_file(package / file_name, transform)
    project = shutil.copytree(demo, tmp_path / "project")

    def run_later_release(*arguments):
        return run_command(
            sys.executable, "-m", "prledger", *arguments, cwd=package.parent, env=ONE_CORE
        )

    for publication in (demo / "outputs/bundle.zip", project):
        result = run_later_release("audit", publication)
        assert result.status == 0, result.stdout
    assert run_later_release("run", project).status == 0
    assert "odds" in read_ledger(project)
    assert "a sum of steps" in (project / "outputs/figure.svg").read_text("utf-8")
    assert prledger.audit(project / "outputs/bundle.zip").verdict == "incomplete"
