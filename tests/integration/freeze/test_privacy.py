"""No identifier reaches the outputs, and the private directory has what was removed."""

import shutil

import numpy as np
import pandas as pd
import pytest

from tests.support.projects import (
    MINIMAL_CONFIG,
    build_project,
    hash_files,
    read_ledger,
    run_cli,
    run_rejected_project,
)


def generate_patients(seed, row_count=90):
    rng = np.random.default_rng(seed)
    record_numbers = 7_654_000 + 100 * seed + rng.integers(0, 8, row_count)
    return pd.DataFrame(
        {
            "k": [f"=secret{seed}-{index}" for index in range(row_count)],
            "mrn": record_numbers,
            "site": record_numbers,
            "y": rng.integers(0, 2, row_count),
            "x": rng.normal(size=row_count),
            "s": rng.random(row_count),
            "race": ["Rarity"] * 2 + ["Oddity"] * 4 + ["white", "White"] * (row_count // 2 - 3),
        }
    )


FILES = {"test.csv": generate_patients(1), "training.csv": generate_patients(2)}
COLUMNS = {"outcome": "y", "id": "k", "cluster": "mrn"}
CONFIG = MINIMAL_CONFIG | {
    "datasets": {"test": "test.csv", "training": "training.csv"},
    "columns": COLUMNS | {"fold": "mrn", "subgroups": ["site", "race"]},
    "models": {"s": {}, "m": {"features": ["x"]}},
    "operating_point": {"rule": "fixed", "value": 0.5},
    "intervals": {"method": "bootstrap", "replicates": 200},
    "bundle": {"training_data": True},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return build_project(tmp_path_factory.mktemp("project"), CONFIG, FILES)


def test_no_id_cluster_or_rare_level_is_published(project):
    for path in (project / "outputs").rglob("*.*"):
        for secret in ("secret1", "Rarity", "Oddity", *map(str, set(FILES["test.csv"].mrn))):
            assert secret.encode() not in path.read_bytes(), path
    assert read_ledger(project)["race=(pooled).n_test"] == 6


def test_the_private_key_decodes_the_numbered_levels(project):
    level_key = pd.read_csv(project / "private/test.key.csv", dtype={"published": str})
    ledger = read_ledger(project)
    fold_sizes = {
        row.source: ledger[f"fold={row.published}.n_test"]
        for row in level_key.itertuples()
        if row.column == "mrn"
    }
    assert fold_sizes == FILES["test.csv"].mrn.value_counts().to_dict()


def test_reordering_the_sources_changes_no_row_and_no_number(project, tmp_path):
    build_project(tmp_path, CONFIG, {name: rows[::-1] for name, rows in FILES.items()})
    expected, actual = hash_files(project / "outputs"), hash_files(tmp_path / "outputs")
    for name in ("predictions/test.csv", "training.csv", "stats.csv", "figure.svg"):
        assert actual[name] == expected[name]


def test_private_rows_are_rebuilt_and_a_users_file_is_kept(project, tmp_path):
    private_directory = shutil.copytree(project, tmp_path / "project") / "private"
    shutil.rmtree(private_directory)
    private_directory.mkdir()
    (private_directory / "test.csv").write_text("mine")
    assert "private/test.2.csv" in run_cli("run", private_directory.parent).stdout
    assert (private_directory / "test.csv").read_text() == "mine"
    assert (private_directory / ".gitignore").read_text() == "*\n"
    rows, source = pd.read_csv(private_directory / "test.2.csv"), FILES["test.csv"]
    assert rows.id.tolist() == ("'" + source.k).tolist()
    assert rows.s_selected.tolist() == (source.s >= 0.5).tolist()


@pytest.mark.parametrize("model", [{"column": "site"}, {"features": ["mrn"]}])
def test_clusters_cannot_be_a_score_or_a_feature(tmp_path, model):
    config = CONFIG | {"columns": COLUMNS, "models": {"m": model}, "bundle": {}}
    assert "`columns.cluster`" in run_rejected_project(tmp_path, config, FILES)
