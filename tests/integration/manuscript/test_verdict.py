"""The coverage that the verdict of `prledger check` states, and the validity of stored marks."""

import json
import zipfile

import pytest

from tests.support.manuscripts import check_claims
from tests.support.projects import (
    MINIMAL_CONFIG,
    MINIMAL_CSV,
    build_project,
    run_cli,
    write_project,
)

TRUE_SENTENCE = "The clinical model had an AP of 0.24.\n\n"


def link_paper(directory, text, *arguments, mark="unverified"):
    paper_path = write_project(directory, None, {"p.md": text}) / "p.md"
    run_cli("link", paper_path, *arguments)
    links_path = directory / "p.md.links.yaml"
    links_path.write_text(links_path.read_text().replace('  id: "?"', f"  id: {mark}"))
    return paper_path


def test_the_verdict_counts_each_category(demo, tmp_path):
    text = TRUE_SENTENCE + "Age was 63.2 (Table 2). It was {{< var clinical_ap >}}."
    paper_path = link_paper(tmp_path, text, "--against", demo)
    assert (
        "Check passed: 1 verified, 1 inserted by macro, 1 of your own unverified, 0 not ours."
        in run_cli("check", paper_path).stdout
    )
    excluded = json.loads(run_cli("check", paper_path, "--json").stdout)["excluded"]
    assert ("2", "cross-reference") in [(item["typed"], item["reason"]) for item in excluded]


@pytest.mark.parametrize(
    ("text", "exit_status", "expected"),
    [
        ("Age was 63.2.", 3, "no number was compared"),
        (TRUE_SENTENCE + "The ratio was 0.81 (95% CI 0.835-0.912).", 1, "Failed: "),
        (TRUE_SENTENCE + "The extended model had an AP of 0.99.", 0, "overrules"),
    ],
)
def test_a_mark_hides_no_problem(demo, tmp_path, text, exit_status, expected):
    result = run_cli("check", link_paper(tmp_path, text, "--against", demo, mark="not ours"))
    assert (result.status, expected in result.stdout) == (exit_status, True), result.stdout


def test_marks_and_supplied_values_hold_only_for_their_data(tmp_path):
    files = {"test.csv": MINIMAL_CSV, "other.csv": "id,value\nage,63.2\n"}
    project = build_project(tmp_path / "p", MINIMAL_CONFIG, files)
    arguments = "--supplied", project / "other.csv"
    paper_path = link_paper(project, "Age was 63.2.\n\nWeight was 70.5.", *arguments)

    def list_statuses():
        return [status for _, status, _ in check_claims(paper_path)[1]]

    assert list_statuses() == ["right", "unverified"]
    build_project(project, None, {"test.csv": MINIMAL_CSV + "0,0.9\n"})
    assert list_statuses() == ["not checked"] * 2
    assert "supplied for earlier data" in run_cli("link", paper_path).stdout
    assert list_statuses() == ["not checked"] * 2
    assert "Renewed other.csv" in run_cli("link", paper_path, *arguments).stdout
    assert list_statuses() == ["right", "not checked"]


def test_an_unconfirmed_link_of_format_1_is_listed_until_reviewed(demo, tmp_path):
    paper_path = link_paper(tmp_path, "Age was 0.24.", "--against", demo, mark="clinical_ap")
    links_path = tmp_path / "p.md.links.yaml"
    links_path.write_text(links_path.read_text().replace("links/2", "links/1"))
    run_cli("link", paper_path)
    assert "For review" in run_cli("check", paper_path).stdout
    links_path.write_text(links_path.read_text().replace("    migrated: true\n", ""))
    assert "For review" not in run_cli("check", paper_path).stdout


def test_an_altered_bundle_fails(demo, tmp_path):
    paper_path = write_project(tmp_path, None, {"p.md": TRUE_SENTENCE}) / "p.md"
    assert run_cli("check", paper_path, "--against", demo / "outputs/bundle.zip").status == 0
    with (
        zipfile.ZipFile(demo / "outputs/bundle.zip") as source,
        zipfile.ZipFile(tmp_path / "altered.zip", "w") as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name.endswith("predictions/test.csv"):
                content = content.replace(b"\n0,", b"\n1,", 1)
            target.writestr(name, content)
    result = run_cli("check", paper_path, "--against", tmp_path / "altered.zip")
    assert (result.status, "the audit failed" in result.stdout) == (1, True)
