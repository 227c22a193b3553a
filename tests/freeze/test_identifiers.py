"""Recognising ids in any number format."""

import pyarrow as pa

from prledger.freeze.identifiers import normalize_numeric_ids


def test_ids_that_could_be_one_number_get_one_key_and_long_ones_stay_distinct():
    equal_ids = ["1021", "1021.0", "01021", "1.021e3", "+1021", "1021,00", "1.021E+03"]
    distinct_ids = ["9007199254740993", "9007199254740992", "0", "P01", "1021.5"]
    keys = normalize_numeric_ids(pa.array(equal_ids + distinct_ids)).to_pylist()
    assert keys == ["1021"] * len(equal_ids) + distinct_ids
