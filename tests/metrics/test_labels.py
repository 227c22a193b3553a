"""The positive class is identified in every usual coding of the labels."""

import pandas as pd
import pytest

import prledger


@pytest.mark.parametrize(
    ("y", "positive"),
    [
        ([1, -1, 1, -1], None),
        ([1.0, 0.0, 1.0, 0.0], None),
        (["TRUE", "false", "True", "0"], None),
        (pd.Series(["Poor", "good", " poor", "Good"], dtype="category"), "POOR"),
        (pd.Series([True, False, True, False], dtype="boolean"), None),
        ([0, 1, 0, 1], 0),
    ],
)
def test_every_usual_label_coding_gives_the_same_ap(y, positive):
    ap = prledger.average_precision(y, [0.8, 0.8, 0.3, 0.1], positive=positive)
    assert ap == pytest.approx(7 / 12)
