"""Stata, SPSS and SAS files."""

from functools import partial

import pandas as pd
import pyreadstat
import pytest

from prledger import InputError
from tests.support.tables import (
    CODED_FRAME,
    NEUTRAL_FILTERS,
    SUBGROUP_SETTINGS,
    VALUE_LABELS,
    anonymise_dataset,
    get_outcomes,
    get_scores,
    load_content,
)

LABEL_WRITERS = {
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "zsav": partial(pyreadstat.write_sav, compress=True),
}
WRITERS = LABEL_WRITERS | {"xpt": pyreadstat.write_xport}
LONG_FRAME = pd.concat([CODED_FRAME] * 50)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.csv"


@pytest.fixture(params=NEUTRAL_FILTERS.values(), ids=NEUTRAL_FILTERS)
def load_file(request, tmp_path):
    return partial(load_content, tmp_path, None, dataset=request.param)


def list_published_levels(dataset, **settings):
    return anonymise_dataset(dataset, **settings).subgroups["g"].names


@pytest.mark.parametrize("extension", WRITERS)
def test_numbers_are_read_exactly(load_file, path, extension):
    WRITERS[extension](CODED_FRAME, path)
    dataset = load_file(positive=2)
    assert get_outcomes(dataset) == [True, False, True, False]
    assert get_scores(dataset) == [0.7, 0.2, 0.6, 0.1]


@pytest.mark.parametrize("positive", ["Dead", "dead", 2])
@pytest.mark.parametrize("extension", LABEL_WRITERS)
def test_a_value_is_matched_by_its_label_or_its_code(load_file, path, extension, positive):
    LABEL_WRITERS[extension](CODED_FRAME, path, variable_value_labels=VALUE_LABELS)
    settings = SUBGROUP_SETTINGS | {"positive": positive, "levels": {"g": [2, "Unknown"]}}
    dataset = load_file(**settings)
    assert get_outcomes(dataset) == [True, False, True, False]
    assert list_published_levels(dataset, **settings) == ["Women", "Unknown", "Männer"]
    filtered = load_file(dataset={"where": {"g": ["Männer", 2]}}, positive=positive)
    assert filtered.table.row_count == 3


@pytest.mark.parametrize("code", [3, "unknown"])
def test_a_missing_code_is_matched_by_its_label_or_its_code(load_file, path, code):
    pyreadstat.write_sav(CODED_FRAME, path, variable_value_labels=VALUE_LABELS)
    dataset = load_file(
        positive=2, missing="drop", missing_codes={"g": [code]}, **SUBGROUP_SETTINGS
    )
    assert list_published_levels(dataset, **SUBGROUP_SETTINGS) == ["Männer", "Women", "(missing)"]


def test_codes_that_share_a_label_stay_distinct(load_file, path):
    pyreadstat.write_sav(CODED_FRAME, path, variable_value_labels={"g": {1: "A", 2: "A"}})
    dataset = load_file(positive=2, **SUBGROUP_SETTINGS)
    assert list_published_levels(dataset, **SUBGROUP_SETTINGS) == ["3", "A (1)", "A (2)"]


def test_a_positive_that_is_one_values_code_and_anothers_label_is_rejected(load_file, path):
    pyreadstat.write_dta(CODED_FRAME, path, variable_value_labels={"y": {1: "0", 2: "1"}})
    with pytest.raises(InputError, match="ambiguous"):
        load_file(positive=1)


def test_a_labelled_outcome_coded_0_and_1_needs_no_positive(load_file, path):
    labels = {"y": {0: "No", 1: "Yes"}}
    pyreadstat.write_dta(CODED_FRAME.assign(y=[1, 0, 0, 1]), path, variable_value_labels=labels)
    assert get_outcomes(load_file()) == [True, False, False, True]


def test_values_that_a_file_declares_missing_are_missing(load_file, path):
    frame = CODED_FRAME.assign(s=[0.7, 0.2, 0.6, 8], g=["a", "b", "zz", "a"])
    pyreadstat.write_sav(frame, path, missing_ranges={"s": [{"lo": 7, "hi": 9}], "g": ["zz"]})
    dataset = load_file(positive=2, missing="drop", **SUBGROUP_SETTINGS)
    assert dataset.rows_dropped == 1
    assert list_published_levels(dataset, **SUBGROUP_SETTINGS) == ["a", "b", "(missing)"]
    frame = CODED_FRAME.assign(s=[0.7, 0.2, 0.6, "a"])
    pyreadstat.write_dta(frame, path, missing_user_values={"s": ["a"]})
    with pytest.raises(InputError, match='row 4, column "s": an empty cell is a missing'):
        load_file(positive=2)


def test_statas_float_reads_as_the_decimal_that_was_typed(load_file, path):
    CODED_FRAME.astype({"s": "float32"}).to_stata(path)
    assert get_scores(load_file(positive=2)) == [0.7, 0.2, 0.6, 0.1]


@pytest.mark.parametrize("extension", WRITERS)
def test_a_truncated_file_is_rejected(load_file, path, extension):
    WRITERS[extension](LONG_FRAME, path)
    content = path.read_bytes()
    for size in (30, len(content) // 2 + 1, len(content) - 101):
        path.write_bytes(content[:size])
        with pytest.raises(InputError, match="damaged"):
            load_file(positive=2)


@pytest.mark.parametrize(("version", "record_count"), [(5, 1), (5, 3), (8, 1), (8, 2)])
def test_a_transport_file_truncated_between_records_is_rejected(
    load_file, path, version, record_count
):
    pyreadstat.write_xport(LONG_FRAME, path, file_format_version=version)
    assert load_file(positive=2).table.row_count == 200
    path.write_bytes(path.read_bytes()[: -80 * record_count])  # two records are exactly five rows
    with pytest.raises(InputError, match="cut short"):
        load_file(positive=2)


@pytest.mark.parametrize("version", [114, 117, 118])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_stata_text_keeps_its_spelling_with_no_declared_encoding(tmp_path, path, version, encoding):
    # pandas writes the older formats in Latin-1, which maps each character to one byte.
    stored_name = "Genève" if version == 118 else "Genève".encode(encoding).decode("latin-1")
    CODED_FRAME.assign(g=["Bern", "Bern", stored_name, stored_name]).to_stata(path, version=version)
    dataset = load_content(tmp_path, None, positive=2, **SUBGROUP_SETTINGS)
    assert dataset.table.subgroups["g"].names == ["Bern", "Genève"]


@pytest.mark.parametrize("extension", ["sav", "zsav"])
def test_a_weight_in_an_spss_header_must_be_declared_or_declined(tmp_path, path, extension):
    frame = pd.DataFrame({"note": "x" * 20, "y": [1, 0] * 20, "design_weight": [1.0, 1.5] * 20})
    WRITERS[extension](
        frame.assign(s=range(40)), path, column_labels={"y": "Event"}, missing_ranges={"y": [7]}
    )
    content = bytearray(path.read_bytes())
    content[76:80] = (5).to_bytes(4, "little")  # the 20 bytes of `note` take three records
    path.write_bytes(content)
    with pytest.raises(InputError, match=r'(?s)"design_weight".*columns\.weight.*stored_weight'):
        load_content(tmp_path, None)
    assert load_content(tmp_path, None, stored_weight="ignore").table.design.weight is None
    dataset = load_content(tmp_path, None, columns={"outcome": "y", "weight": "design_weight"})
    assert dataset.table.design.weight.tolist() == [1.0, 1.5] * 20
