import json
import shutil

import pytest

from prledger import audit
from tests.support.cohorts import BASE_CONFIG, make_patients
from tests.support.forgery import edit_file, make_swap, repair_checksums, unzip_bundle
from tests.support.projects import build_project, read_ledger, run_cli

CONFIG = BASE_CONFIG | {
    "datasets": {"training": "training.csv", "test": "test.csv"},
    "models": {"m": {"features": ["s"]}},
    "missing": "drop",
    "cohort_table": {"columns": {"age": "Age, years", "sex": "Sex", "diabetes": "Diabetes"}},
}
TRAINING = make_patients(300, 1)
TEST = make_patients().assign(s=lambda frame: frame.s.where(frame.index >= 12))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {"training.csv": TRAINING, "test.csv": TEST}
    return build_project(tmp_path_factory.mktemp("cohort"), CONFIG, files)


def test_tables_describe_the_analysed_rows_of_every_data_set(project):
    cells = [f"{rows.age.mean():.1f} ({rows.age.std():.1f})" for rows in (TRAINING, TEST[12:])]
    cohort_text = (project / "outputs/cohort.md").read_text(encoding="utf-8")
    assert f"| Age, years, mean (SD) | {' | '.join(cells)} |" in cohort_text
    flow_text = (project / "outputs/flow.md").read_text(encoding="utf-8")
    assert "| Excluded, missing s, n (%) | 0 (0.0) | 12 (6.0) |" in flow_text
    assert (project / "outputs/predictions/test.csv").read_text().startswith("y,m\n")


def test_bundle_reruns_from_its_record_and_says_it_was_not_checked(project, tmp_path):
    report = audit(project / "outputs/bundle.zip")
    assert report.verdict == "passed"
    assert any("cohort and flow counts, which were not checked" in text for text in report.trusted)
    payload = unzip_bundle(project, tmp_path) / "data"
    assert run_cli("run", payload).status == 0
    assert read_ledger(payload) == read_ledger(project)


def test_audit_rejects_cells_that_were_swapped(project, tmp_path):
    bag = unzip_bundle(project, tmp_path)
    swap = make_swap('"column=age.mean"', '"column=age.median"')
    edit_file(bag / "data/outputs/pages.json", swap)
    repair_checksums(bag)
    assert "pages" in {check.name for check in audit(bag).checks if check.status == "fail"}


def test_audit_finds_source_values_that_differ_from_the_tables(project, tmp_path):
    directory = shutil.copytree(project, tmp_path / "project")
    TRAINING.assign(age=TRAINING.age + 1).to_csv(directory / "training.csv", index=False)
    assert "training.column=age.mean" in {failure.id for failure in audit(directory).failures}


def test_update_carries_a_correction_through_pasted_tables(project, tmp_path):
    directory = shutil.copytree(project, tmp_path / "project")

    def read_tables():
        paths = [directory / f"outputs/{stem}.md" for stem in ("flow", "cohort")]
        return "\n".join(path.read_text(encoding="utf-8") for path in paths)

    paper = directory / "paper.md"
    paper.write_text(read_tables(), encoding="utf-8")
    run_cli("link", paper)
    assert run_cli("check", paper).status == 0
    TEST.assign(age=TEST.age * 1.1, s=TEST.s.where(TEST.index >= 30)).to_csv(
        directory / "test.csv", index=False
    )
    assert run_cli("run", directory).status == 0
    assert run_cli("check", paper).status == 1
    result = run_cli("update", paper)
    assert paper.read_text(encoding="utf-8") == read_tables(), result
    assert run_cli("check", paper).status == 0


def test_public_release_withholds_small_counts_and_the_record(tmp_path):
    frame = make_patients().assign(stage=["I"] * 150 + ["II"] * 30 + ["III"] * 17 + ["IV"] * 3)
    config = BASE_CONFIG | {"cohort_table": {"columns": ["stage"]}, "bundle": {"rows": False}}
    project = build_project(tmp_path, config, {"test.csv": frame})
    values = read_ledger(project)
    counts = [values[f"column=stage.level={level}.n"] for level in ("I", "II", "III", "IV")]
    assert counts == [150, 30, None, None]
    assert "| stage: IV, n (%) | withheld |" in (project / "outputs/cohort.md").read_text("utf-8")
    provenance = json.loads((project / "outputs/provenance.json").read_bytes())
    assert "outputs/cohort/test.json" not in provenance["files"]
    assert not (project / "outputs/cohort").exists()
