"""Anonymising levels."""

import pytest

from prledger.config.project import Config
from tests.support.layouts import (
    LONG_COLUMNS,
    LONG_ROWS,
    build_benchmark_config,
    load_published_table,
    write_rows,
)


def test_a_subject_counts_once_towards_a_subgroups_size(tmp_path):
    rows = [row | {"g": "rare" if row["id"] == "s0" else "usual"} for row in LONG_ROWS]
    write_rows(tmp_path / "d.csv", rows)
    config = build_benchmark_config(columns=LONG_COLUMNS | {"subgroups": ["g"]})
    assert load_published_table(tmp_path, config).subgroups["g"].names == ["usual", "(pooled)"]


def load_site_names(directory, **settings):
    """Return the published levels of a column that is both the cluster and a subgroup."""
    rows = [
        {"y": index % 2, "m": index / 100, "site": ("1", "2", "P-4711")[index % 3]}
        for index in range(36)
    ]
    write_rows(directory / "d.csv", rows)
    config = Config.model_validate(
        {
            "datasets": {"test": "d.csv"},
            "columns": {"outcome": "y", "cluster": "site", "subgroups": ["site"]},
            "models": {"m": {}},
        }
        | settings
    )
    return load_published_table(directory, config).subgroups["site"].names


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ({}, ["1", "2", "3"]),
        ({"site": ["P-4711", "2", "1"]}, ["P-4711", "2", "1"]),
        ({"site": ["2"]}, ["2", "(unlisted 1)", "(unlisted 2)"]),
        ({"site": {"1": "York", "2": "(unlisted 1)"}}, ["York", "(unlisted 1)", "(unlisted 2)"]),
    ],
)
def test_cluster_keeps_its_name_only_if_levels_lists_it(tmp_path, levels, expected):
    assert load_site_names(tmp_path, levels=levels) == expected
