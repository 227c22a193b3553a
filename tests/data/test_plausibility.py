"""Readable files that very likely do not mean what the config says."""

import numpy as np
import pytest

from prledger.errors import InputError
from tests.support.layouts import LONG_ROWS, SINGLE_MODEL, load_rows


def test_seeds_as_folds_are_rejected_without_ids(tmp_path):
    rng = np.random.default_rng(1)
    outcome = rng.integers(0, 2, 60)
    rows = [{"y": label, "a": rng.random(), "f": fold} for fold in range(3) for label in outcome]
    with pytest.raises(InputError, match=r"columns\.repeat"):
        load_rows(tmp_path, rows, columns={"outcome": "y", "fold": "f"}, **SINGLE_MODEL)


def test_one_repeat_in_fractions_is_not_read_as_percentages(tmp_path):
    rows = [row if row["r"] == "2" else row | {"p": 100 * row["p"]} for row in LONG_ROWS]
    with pytest.raises(InputError, match=r'repeat "2".*look like fractions'):
        load_rows(tmp_path, rows, models={"a": {"percent": True}})
