"""NumPy .npy files."""

import numpy as np
import pytest

from prledger import InputError
from prledger.data.loader import load_dataset
from prledger.migrations.upgrades import PROVENANCE_2_CONVENTIONS
from tests.support.tables import build_config, capture_bytes, get_scores, load_content

BATCH = capture_bytes(lambda stream: np.save(stream, np.array([[1, 0.9], [0, 0.2]])))


@pytest.mark.parametrize("appended_bytes", [BATCH, np.array([1, 0.5]).tobytes()])
def test_data_after_the_first_array_is_rejected(tmp_path, appended_bytes):
    dataset = {"header": ["y", "s"]}
    assert get_scores(load_content(tmp_path, BATCH, dataset)) == [0.9, 0.2]
    with pytest.raises(InputError, match="continues after its first array"):
        load_content(tmp_path, BATCH + appended_bytes, dataset)


def test_the_audit_of_an_earlier_release_reads_the_first_array_as_that_release_did(tmp_path):
    (tmp_path / "test.csv").write_bytes(BATCH * 2)
    config = build_config({"header": ["y", "s"]})
    dataset = load_dataset(
        config, "test", config.datasets["test"], tmp_path, conventions=PROVENANCE_2_CONVENTIONS
    )
    assert get_scores(dataset) == [0.9, 0.2]
