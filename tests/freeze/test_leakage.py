"""Data sets that take rows from one file."""

import pytest

from prledger.errors import InputError
from prledger.freeze.leakage import reject_leakage, write_members
from tests.support.layouts import build_benchmark_config, load_configured, write_rows


@pytest.mark.parametrize("training_sites", [["A", "B"], ["A", "B", "C"]])
def test_data_sets_from_one_file_must_take_different_rows(tmp_path, training_sites):
    rows = [{"y": index % 2, "x": index % 5 / 2, "site": "ABC"[index % 3]} for index in range(30)]
    write_rows(tmp_path / "d.csv", rows)
    sites = {"test": "C", "training": training_sites}
    config = build_benchmark_config(
        datasets={name: {"file": "d.csv", "where": {"site": site}} for name, site in sites.items()},
        columns={"outcome": "y"},
        tasks=[],
        models={"m": {"features": ["x"]}},
    )
    member_paths = {name: tmp_path / name for name in sites}
    for name, path in member_paths.items():
        dataset = load_configured(tmp_path, config, name)
        expected = [row["x"] for row in rows if row["site"] in sites[name]]
        assert dataset.features["x"].tolist() == expected
        write_members(path, dataset, config.datasets[name], {"file": "0"})
    if "C" in training_sites:
        with pytest.raises(InputError, match="same rows"):
            reject_leakage(config, member_paths)
    else:
        reject_leakage(config, member_paths)
