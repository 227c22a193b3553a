"""The ranking and the table across data sets, in complete runs."""

import numpy as np
import pandas as pd
import pytest

from prledger.documents.export import render_documents
from prledger.documents.pages import RANKING_STYLE, Pages
from prledger.ledger.schema import Ledger
from tests.support.forgery import repair_checksums, unzip_bundle
from tests.support.projects import build_project, read_ledger, run_cli

FEATURES = {"weak": ["u"], "full": ["x", "z"], "medium": ["z"], "noise": ["v"]}
BASE_CONFIG = {"columns": {"outcome": "y"}, "figure": {"formats": ["svg"]}}


def simulate_cohort(seed):
    rng = np.random.default_rng(seed)
    x, z, u, v = rng.normal(size=(4, 400)).round(3)
    y = rng.random(400) < 1 / (1 + np.exp(0.7 - 1.5 * x - z - 0.4 * u))
    return pd.DataFrame({"y": y * 1, "x": x, "z": z, "u": u, "v": v})


def read_output(project, name):
    return (project / "outputs" / name).read_text("utf-8")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    settings = {
        "datasets": {"test": "test.csv", "external": "external.csv"},
        "models": {"u": {}, "x": {}, "z": {}, "v": {}},
        "compare_to": "v",
    }
    files = {"test.csv": simulate_cohort(1), "external.csv": simulate_cohort(2)}
    return build_project(tmp_path_factory.mktemp("study"), BASE_CONFIG | settings, files)


def test_one_table_has_every_model_and_data_set(project):
    displays, lines = (
        read_ledger(project, "display"),
        read_output(project, "comparison.md").split("\n"),
    )
    header, _, *rows = [line.split(" | ") for line in lines if line.startswith("|")]
    assert [row[0].lower() for row in rows] == ["| x", "| z", "| u", "| v"]
    assert header[1:4] == ["Test set, AP", "Test set, AUROC", "External set, AP"]
    assert rows[1][3].startswith(displays["external.z_ap"])


@pytest.mark.parametrize("name", ["ranking.md", "ranking.docx", "comparison.tex"])
def test_check_verifies_a_copy_of_the_table(project, name):
    result = run_cli("check", project / "outputs" / name)
    assert result.status == 0, result.stdout


def test_the_audit_rejects_rows_that_every_file_reorders(project, tmp_path):
    bag = unzip_bundle(project, tmp_path)
    outputs = bag / "data/outputs"
    ledger = Ledger.from_json((outputs / "numbers.json").read_bytes())
    pages = Pages.read_file(outputs / "pages.json", ledger)
    (rows,) = [d.rows for d in pages.documents if "outputs/report.html" in d.files]
    first_index = next(index for index, row in enumerate(rows) if row.look == RANKING_STYLE) + 1
    rows[first_index : first_index + 2] = reversed(rows[first_index : first_index + 2])
    pages.write_file(outputs / "pages.json")
    paths = {path.relative_to(bag / "data").as_posix(): path for path in outputs.rglob("*")}
    for name, content in render_documents(pages, ledger, paths):
        paths[name].write_bytes(content)

    result = run_cli("audit", repair_checksums(bag))

    assert result.status == 1
    assert "row 1 of the ranking" in result.stdout + result.stderr


def test_a_public_development_project_ranks_its_validated_values(tmp_path):
    settings = {
        "datasets": {"training": "cohort.csv"},
        "models": {model: {"features": features} for model, features in FEATURES.items()},
        "compare_to": "noise",
        "internal_validation": {"method": "bootstrap"},
        "bundle": {"rows": False},
    }
    build_project(tmp_path, BASE_CONFIG | settings, {"cohort.csv": simulate_cohort(3)})
    values, table = read_ledger(tmp_path), read_output(tmp_path, "ranking.md")
    expected = values["training.medium_ap_validated"] - values["training.full_ap_validated"]
    difference = values["training.pairs=all.medium_minus_full_ap_validated"]
    assert (values["training.full_rank"], difference) == (1, pytest.approx(expected, abs=0.002))
    assert "optimism-corrected" in table
    assert "Holm" not in table
    assert run_cli("audit", tmp_path / "outputs/bundle.zip").status != 1
