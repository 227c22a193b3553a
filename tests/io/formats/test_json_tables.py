"""JSON documents and JSON Lines."""

import json

import numpy as np
import pandas as pd
import pytest

from prledger import InputError
from tests.support.tables import get_outcomes, get_scores, load_content

WRITERS = {
    orient: lambda frame, orient=orient: frame.to_json(orient=orient, indent=1)
    for orient in ("records", "columns", "index", "split", "table")
} | {
    "lines": lambda frame: frame.to_json(orient="records", lines=True),
    "arrays": lambda frame: json.dumps({"model": "a", **frame.to_dict("list")}),
    "wrapped": lambda frame: json.dumps({"seed": 1, "rows": frame.to_dict("records")}),
}


@pytest.mark.parametrize("row_count", [3, 12])
@pytest.mark.parametrize("layout", WRITERS)
def test_every_layout_gives_the_rows_in_order(tmp_path, layout, row_count):
    generator = np.random.default_rng(row_count)
    frame = pd.DataFrame(
        {"y": np.arange(row_count) % 2 == 0, "s": generator.random(row_count).round(6)},
        index=generator.permutation(row_count),
    ).assign(a="x", b=None)
    dataset = load_content(tmp_path, WRITERS[layout](frame))
    assert get_scores(dataset) == frame["s"].tolist()
    assert get_outcomes(dataset) == frame["y"].tolist()


def test_an_array_of_arrays_needs_header(tmp_path):
    content = "[[1, 0.9], [0, 0.2]]"
    assert get_scores(load_content(tmp_path, content, {"header": ["y", "s"]})) == [0.9, 0.2]
    with pytest.raises(InputError, match="`header`"):
        load_content(tmp_path, content)


@pytest.mark.parametrize(
    "content",
    [
        '[{"y": 1}, {"s": 0.9, "y": 1}, {"y": 0, "s": 0.2}]',
        '{"y": [1, 1, 0], "s": ["NA", 0.9, 0.2]}',
        '{"y": [1, 1, 0], "s": [NaN, "0.9", 0.2]}',
        '{"y": {"a": 1, "b": 1, "c": 0}, "s": {"c": 0.2, "b": 0.9}}',
    ],
)
def test_each_spelling_of_a_missing_value_is_missing(tmp_path, content):
    dataset = load_content(tmp_path, content, missing="drop")
    assert (get_scores(dataset), dataset.rows_dropped) == ([0.9, 0.2], 1)


@pytest.mark.parametrize(
    ("content", "expected_text"),
    [
        ('{"y": [1, 0], "s": [0.9]}', "differ in length"),
        ('{"y": {"0": 1, "0": 0}, "s": {"0": 0.9, "0": 0.2}}', 'key "0" twice'),
        ('[{"y": 1, "s": 0.9}]\n[{"y": 0, "s": 0.2}]', "not readable as JSON"),
        ('[{"y": 1, "s": 0.9}, {"y": 0,', "not readable as JSON"),
        ('{"train": [{"y": 1, "s": 0.9}], "test": [{"y": 0, "s": 0.2}]}', "several tables"),
        ('{"y": [1, 0], "s": [[0.1, 0.9], [0.8, 0.2]]}', "lists or records"),
        ('{"y": [1, 0], "s": ["high", 0.2]}', "not a number"),
    ],
)
def test_an_ambiguous_document_is_rejected(tmp_path, content, expected_text):
    with pytest.raises(InputError, match=expected_text):
        load_content(tmp_path, content)


@pytest.mark.parametrize("orient", ["dict", "index"])
def test_row_numbers_that_were_sorted_as_text_are_read_in_numeric_order(tmp_path, orient):
    frame = pd.DataFrame({"y": [0, 1] * 6, "s": np.arange(12) / 16}).rename(index=str)
    content = json.dumps(frame.to_dict(orient), sort_keys=True)
    assert get_scores(load_content(tmp_path, content)) == frame["s"].tolist()
