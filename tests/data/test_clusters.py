"""Clusters that several columns identify."""

import numpy as np
import pandas as pd
import pytest

from prledger import InputError
from prledger.freeze.identifiers import IdentifierDetector
from tests.support.tables import build_config, load_content

COLUMNS = {"outcome": "y", "cluster": ["stratum", "psu"]}


def build_frame(seed):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "y": np.arange(80) % 2,
            "s": generator.random(80),
            "stratum": generator.choice(["1", "11", "a | b", "a"], 80),
            "psu": generator.choice(["1", "11", "b | c", "c"], 80),
        }
    )


@pytest.mark.parametrize("seed", range(3))
def test_rows_share_a_cluster_just_when_every_column_agrees(tmp_path, seed):
    frame = build_frame(seed)
    cluster = load_content(tmp_path, frame.to_csv(index=False), columns=COLUMNS).cluster
    expected_codes = frame.groupby(["stratum", "psu"], sort=False).ngroup()
    assert pd.factorize(cluster.codes)[0].tolist() == expected_codes.tolist()
    assert len(set(cluster.names)) == expected_codes.nunique()


def test_a_row_that_lacks_one_part_has_no_cluster(tmp_path):
    content = "y,s,stratum,psu\n1,0.9,1,1\n0,0.2,2,1\n0,0.3,2,\n"
    with pytest.raises(InputError, match='line 4, column "psu"'):
        load_content(tmp_path, content, columns=COLUMNS)
    assert load_content(tmp_path, content, columns=COLUMNS, missing="drop").rows_dropped == 1


def test_only_a_part_that_distinguishes_the_clusters_is_an_identifier(tmp_path):
    frame = build_frame(0).assign(stratum=["north", "south"] * 40, psu=[*range(500, 520)] * 4)
    settings = {"columns": COLUMNS | {"subgroups": ["stratum", "psu"]}}
    dataset = load_content(tmp_path, frame.to_csv(index=False), **settings)
    detector = IdentifierDetector(build_config(**settings), dataset)
    roles = {name: detector.find_role(name, part) for name, part in dataset.table.subgroups.items()}
    assert roles == {"stratum": None, "psu": "cluster"}


def test_the_values_of_each_part_are_withheld_from_the_bundle():
    config = build_config({"where": {"psu": "P17"}}, columns=COLUMNS)
    assert "P17" not in str(config.to_shareable_dict())
