"""Projects whose models are validated on their training set."""

import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tests.support.projects import (
    build_project,
    hash_files,
    read_ledger,
    run_cli,
    run_command,
    write_project,
)

CONFIG = {
    "datasets": {"training": "cohort.csv"},
    "columns": {"outcome": "y", "cluster": "centre"},
    "models": {"m": {"features": ["x", "z"]}},
    "internal_validation": {"method": "cross_validation", "by": "centre"},
    "bundle": {"rows": True},
    "figure": {"formats": ["svg"]},
}
CENTRE_SIZES = {"Aberdeen": 60, "Bergen": 70, "Cork": 80, "Delft": 90, "Essen": 100}


def simulate_cohort(seed=28):
    rng = np.random.default_rng(seed)
    centres = np.repeat(list(CENTRE_SIZES), list(CENTRE_SIZES.values()))
    x, z = rng.normal(size=(2, len(centres))).round(3)
    y = rng.random(len(centres)) < 1 / (1 + np.exp(0.7 - x))
    return pd.DataFrame({"y": y * 1, "x": x, "z": z, "centre": centres})


def compute_auroc(fitted_rows, evaluated_rows):
    model = LogisticRegression(alpha=0, tol=1e-10).fit(fitted_rows[["x", "z"]], fitted_rows.y)
    return roc_auc_score(evaluated_rows.y, model.decision_function(evaluated_rows[["x", "z"]]))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return build_project(
        tmp_path_factory.mktemp("study"), CONFIG, {"cohort.csv": simulate_cohort()}
    )


@pytest.fixture
def bundle_directory(project, tmp_path):
    with zipfile.ZipFile(project / "outputs/bundle.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path / "bundle/data"


def test_the_training_set_has_the_main_outputs(project):
    cohort, ledger = simulate_cohort(), read_ledger(project)
    assert {"figure.svg", "table.docx", "curves.csv"} <= set(hash_files(project / "outputs"))
    assert not (project / "outputs/datasets").exists()
    assert ledger["training.n_test"] == len(cohort)
    assert ledger["training.m_auroc"] == pytest.approx(compute_auroc(cohort, cohort), abs=2e-4)


def test_a_numbered_centre_has_its_own_size_and_validated_value(project):
    cohort, ledger = simulate_cohort(), read_ledger(project)
    centres_by_size = {size: name for name, size in CENTRE_SIZES.items()}
    for number in range(1, len(CENTRE_SIZES) + 1):
        prefix = f"training.centre={number}."
        is_left_out = cohort.centre == centres_by_size[ledger[f"{prefix}n_test"]]
        expected = compute_auroc(cohort[~is_left_out], cohort[is_left_out])
        assert ledger[f"{prefix}m_auroc_validated"] == pytest.approx(expected, abs=1e-9)
    assert "Bergen" not in (project / "outputs/out_of_fold/training.json").read_text("utf-8")


def test_a_bundle_reruns_and_verifies_without_the_training_data(project, bundle_directory, program):
    result = run_command(program("Rscript"), bundle_directory / "verify.R")
    assert "R agrees with the ledger" in result.stdout, result.stderr
    assert run_cli("audit", project / "outputs/bundle.zip").status == 0
    (bundle_directory / "outputs/numbers.json").unlink()
    assert run_cli("run", bundle_directory).status == 0
    assert read_ledger(bundle_directory) == read_ledger(project)


def test_a_frozen_project_rejects_another_validation(bundle_directory):
    config_path = bundle_directory / "config.yaml"
    config_path.write_text(
        config_path.read_text("utf-8").replace("by: centre", "folds: 4"), "utf-8"
    )
    result = run_cli("run", bundle_directory)
    assert result.status == 2
    assert "the frozen internal validation was computed with" in result.stderr


def test_reordering_the_rows_refits_and_changes_no_frozen_prediction(project, tmp_path):
    directory = shutil.copytree(project, tmp_path / "study")
    write_project(directory, None, {"cohort.csv": simulate_cohort().sample(frac=1, random_state=1)})
    assert {"fit", "validate"} <= run_cli("run", directory).steps
    for name in ("predictions/training.csv", "out_of_fold/training.csv"):
        assert hash_files(directory / "outputs")[name] == hash_files(project / "outputs")[name]


def test_a_public_release_has_validated_values_and_no_rows(tmp_path, program):
    settings = {
        "columns": {"outcome": "y"},
        "internal_validation": {"method": "cross_validation", "folds": 4, "repeats": 2},
        "operating_point": {"rule": "fixed", "value": 0.85},
        "datasets": {"training": "cohort.csv", "later": "later.csv"},
        "bundle": {"rows": False},
    }
    files = {"cohort.csv": simulate_cohort(), "later.csv": simulate_cohort(seed=29)}
    build_project(tmp_path, CONFIG | settings, files)
    assert ", apparent (" not in (tmp_path / "outputs/comparison.md").read_text("utf-8")
    ledger = read_ledger(tmp_path)
    assert 0.6 < ledger["training.m_auroc_validated"] < 0.9
    assert ledger["training.m_precision"] is ledger["training.m_precision_validated"] is None
    with zipfile.ZipFile(tmp_path / "outputs/bundle.zip") as archive:
        names = [*archive.namelist(), *hash_files(tmp_path / "outputs")]
    assert not [name for name in names if name.endswith(("training.csv", "validation.json"))]
    assert (tmp_path / "private/outputs/out_of_fold/training.csv").exists()
    shutil.unpack_archive(next((tmp_path / "private").glob("*.zip")), tmp_path / "full")
    result = run_command(program("Rscript"), next((tmp_path / "full").glob("*/data/verify.R")))
    assert "R agrees with the ledger" in result.stdout, result.stdout
