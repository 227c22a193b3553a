"""Parquet files and directories of parts."""

import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from prledger import InputError
from prledger.io.files import compute_sha256
from tests.support.tables import (
    ID_COLUMNS,
    SUBGROUP_COLUMNS,
    build_parquet,
    get_outcomes,
    get_scores,
    load_content,
)

UUIDS = [uuid.UUID(int=2**127), uuid.UUID(int=255)]


def test_booleans_and_doubles_are_read_exactly(tmp_path):
    outcomes, scores = [True, False, True, False], [0.8, 0.8, 0.1 + 0.2, -0.1]
    dataset = load_content(tmp_path, build_parquet(y=outcomes, s=scores))
    assert (get_outcomes(dataset), get_scores(dataset)) == (outcomes, scores)


def test_a_decimal_column_ignores_the_decimal_setting(tmp_path):
    content = build_parquet(y=[1, 0], s=[Decimal("4.125"), Decimal("0.700")])
    assert get_scores(load_content(tmp_path, content, decimal=",")) == [4.125, 0.7]


def test_the_string_na_is_a_level(tmp_path):
    content = build_parquet(y=[1, 0, 1], s=[1, 2, 3], g=["NA", "EU", None])
    dataset = load_content(tmp_path, content, columns=SUBGROUP_COLUMNS, missing="drop")
    assert dataset.table.subgroups["g"].names == ["EU", "NA", "(missing)"]


def test_a_frame_reads_the_same_from_parquet_and_csv(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": np.arange(60), "y": rng.random(60) < 0.5, "s": rng.normal(size=60)})
    frame["g"] = rng.random(60) < 0.5
    frame["h"] = pd.to_datetime(rng.choice(["2020-01-01", "2021-01-01"], 60))
    for content in frame.to_parquet(), frame.to_csv(index=False):
        dataset = load_content(tmp_path, content, columns=ID_COLUMNS | {"subgroups": ["g", "h"]})
        assert get_outcomes(dataset) == frame.y.tolist()
        assert get_scores(dataset) == frame.s.tolist()
        assert dataset.table.subgroups["g"].names == ["False", "True"]
        assert dataset.table.subgroups["h"].names == ["2020-01-01", "2021-01-01"]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ([1021.0, 123456789012345.0], ["1021", "123456789012345"]),
        ([Decimal("1021.00"), Decimal("7.00")], ["1021", "7"]),
        (pa.array([key.bytes for key in UUIDS], pa.uuid()), list(map(str, UUIDS))),
        ([key.bytes for key in UUIDS], list(map(str, UUIDS))),
        ([b"007", b"7"], ["007", "7"]),
    ],
)
def test_typed_ids_are_formatted_as_people_write_them(tmp_path, ids, expected):
    content = build_parquet(id=ids, y=[1, 0], s=[2, 1])
    assert load_content(tmp_path, content, columns=ID_COLUMNS).ids.to_pylist() == expected


def test_a_directory_of_parts_is_one_table_with_one_digest(tmp_path):
    directory, entry = tmp_path / "parts", {"file": "parts"}
    frame = pd.DataFrame({"y": [1, 0, 1, 0], "s": [0.9, 0.2, 0.6, 0.4]})
    frame.assign(g=["007", "007", "b", "b"]).to_parquet(directory, partition_cols=["g"])
    original_digest = compute_sha256(directory)
    (directory / "_SUCCESS").touch()
    dataset = load_content(tmp_path, None, entry, columns=SUBGROUP_COLUMNS)
    assert get_scores(dataset) == frame.s.tolist()
    assert dataset.table.subgroups["g"].names == ["007", "b"]
    assert compute_sha256(directory) == original_digest
    frame[["y"]].to_parquet(directory / "z.parquet")
    assert compute_sha256(directory) != original_digest
    with pytest.raises(InputError, match='"s" is absent from some parts'):
        load_content(tmp_path, None, entry)


def test_a_column_of_lists_is_rejected(tmp_path):
    with pytest.raises(InputError, match='column "s" holds lists'):
        load_content(tmp_path, build_parquet(y=[1, 0], s=[[0.1, 0.9], [0.8, 0.2]]))
