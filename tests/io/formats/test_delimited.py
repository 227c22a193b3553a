"""Delimited text, through both the row-by-row and the bulk splitter."""

import gzip

import numpy as np
import pandas as pd
import pytest

from prledger import InputError
from prledger.io.formats import delimited
from tests.support.projects import write_project
from tests.support.tables import (
    CLEAN_CSV,
    ID_COLUMNS,
    SUBGROUP_COLUMNS,
    build_score_csv,
    capture_bytes,
    get_outcomes,
    get_scores,
    load_content,
)

CLEAN_SCORES = [0.8, 0.8, 0.1 + 0.2, -0.1]
LABEL_TEMPLATE = CLEAN_CSV.replace(",1,", ",{0},").replace(",0,", ",{1},")


@pytest.fixture(autouse=True, params=["by row", "in bulk"])
def splitter(request, monkeypatch):
    if request.param == "in bulk":
        monkeypatch.setattr(delimited, "BULK_CHARACTERS", 0)


EQUIVALENT_FILES = {
    "clean": (CLEAN_CSV, {}),
    "tabs": (CLEAN_CSV.replace(",", "\t"), {}),
    "decimal commas": (CLEAN_CSV.replace(",", ";").replace(".", ","), {}),
    "crlf and bom": ("\ufeff" + CLEAN_CSV.replace("\n", "\r\n"), {}),
    "cr": (CLEAN_CSV.replace("\n", "\r"), {}),
    "utf-16": (CLEAN_CSV.encode("utf-16"), {}),
    "cp1252": (LABEL_TEMPLATE.format("Décès", "Guéri").encode("cp1252"), {"positive": "décès"}),
    "gbk": (LABEL_TEMPLATE.format("阳性", "阴性").encode("gbk"), {"positive": "阳性"}),
    "explicit encoding": (
        LABEL_TEMPLATE.format("Да", "Нет").encode("cp1251"),
        {"positive": "Да", "encoding": "cp1251"},
    ),
    "gzip": (gzip.compress(CLEAN_CSV.encode()), {}),
    "title": ('Results, "final\n\nsep=,\n' + CLEAN_CSV, {}),
    "empty rows": (CLEAN_CSV.replace("\nb", "\n\n,,\n  \nb") + ",,\n", {}),
    "spaces and case": (CLEAN_CSV.replace("id,y,s", "ID,Y ,S").replace(",", ", "), {}),
    "trailing separators": (CLEAN_CSV.replace("\n", ",\n").replace("s,", "s"), {}),
    "r write.table": (
        '"y" "s"\n"1" 1 0.8\n"2" 0 0.8\n"3" 1 0.30000000000000004\n"4"  0 -0.1\n',
        {},
    ),
    "r write.csv": (CLEAN_CSV.replace("id", '""'), {}),
    "line break in a note": (CLEAN_CSV.replace("\nb,", '\n"b,\nnote",'), {}),
    "minus sign": (CLEAN_CSV.replace("-", "−"), {}),
    "booleans": (LABEL_TEMPLATE.format("TRUE", "false"), {}),
    "signs": (LABEL_TEMPLATE.format("1.0", "-1"), {}),
    "one versus rest": (CLEAN_CSV.replace("d,0", "d,2"), {"positive": "1", "one_vs_rest": True}),
}


@pytest.mark.parametrize(("content", "settings"), EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content, settings):
    dataset = load_content(tmp_path, content, **settings)
    assert get_outcomes(dataset) == [True, False, True, False]
    assert get_scores(dataset) == CLEAN_SCORES


REJECTED_FILES = {
    "duplicate column": ("y,s,s\n1,1,2\n0,2,1\n", 'line 1: duplicate column name "s"'),
    "misspelt column": ("y,ss\n1,1\n0,2\n", 'no column "s". Did you mean "ss"'),
    "short row": (CLEAN_CSV.replace("b,0,", "b,"), "line 3: ragged"),
    "long row": (CLEAN_CSV.replace("b,0,0.8", "b,0,0,8"), "line 3: ragged"),
    "unquoted decimal commas": ("id,s,y\n7,0,35,1\n8,0,5,0\n", "line 2: ragged"),
    "open quote": (CLEAN_CSV.replace("b,", '"b,'), "line 3: a stray quote"),
    "two stray quotes": (
        CLEAN_CSV.replace("b,", '"b,').replace("c,", 'c",'),
        "line 3: a stray quote",
    ),
    "thousands or decimals": (
        'y,s\n1,"1,234"\n0,987\n',
        'line 2, column "s": "1,234" is ambiguous',
    ),
    "grouping dots": ("y;s\n1;987\n0;1.234\n", 'line 3, column "s": "1.234" is ambiguous'),
    "mixed marks": ("y;s\n1;0,5\n0;0.25\n", 'line 3, column "s"'),
    "third label": (CLEAN_CSV + "e,0,1\nf,2,1\n", 'line 7, column "y": "2" is a third label'),
    "missing label": (
        CLEAN_CSV.replace("b,0", "\nb,"),
        'line 4, column "y": an empty cell is a missing',
    ),
    "missing score": (CLEAN_CSV.replace("-0.1", "n/a"), 'line 5, column "s": "n/a" is a missing'),
    "text score": (CLEAN_CSV.replace("-0.1", "<0.1"), 'line 5, column "s": "<0.1" is not a number'),
    "underflow": ("y,s\n1,1e-400\n0,1e-500\n", 'line 2, column "s": "1e-400" would tie'),
    "header alone": ("y,s\n", "no data rows"),
    "empty file": ("", "is empty"),
    "truncated gzip": (gzip.compress(CLEAN_CSV.encode())[:-9], "damaged gzip"),
}


@pytest.mark.parametrize(("content", "message"), REJECTED_FILES.values(), ids=REJECTED_FILES)
def test_an_ambiguous_file_is_rejected_with_the_location(tmp_path, content, message):
    with pytest.raises(InputError, match=r"test\.csv") as error_info:
        load_content(tmp_path, content)
    assert message in str(error_info.value)


@pytest.mark.parametrize(("decimal", "expected"), [(",", 1.234), (".", 1234)])
def test_the_decimal_setting_resolves_an_ambiguous_comma(tmp_path, decimal, expected):
    dataset = load_content(tmp_path, 'y,s\n1,"1,234"\n0,987\n', decimal=decimal)
    assert get_scores(dataset) == [expected, 987]


@pytest.mark.parametrize("separator", "\t| ")
def test_a_point_is_ambiguous_where_other_columns_have_decimal_commas(tmp_path, separator):
    text = "y s bmi\n1 1.234 22,5\n0 987 31,0\n0 NA 20\n".replace(" ", separator)
    with pytest.raises(InputError, match=r'"1\.234" is ambiguous'):
        load_content(tmp_path, text, missing="drop")
    assert get_scores(load_content(tmp_path, text, decimal=",", missing="drop")) == [1234, 987]
    text_with_points = text.replace(",", ".")
    assert get_scores(load_content(tmp_path, text_with_points, missing="drop")) == [1.234, 987]


@pytest.mark.parametrize("separator", " ,\t")
def test_numpys_commented_header_is_a_header(tmp_path, separator):
    frame = pd.DataFrame({"y": [1, 0, 1, 0], "s": CLEAN_SCORES})
    content = capture_bytes(
        lambda stream: np.savetxt(stream, frame, delimiter=separator, header=f"y{separator}s")
    )
    assert get_scores(load_content(tmp_path, content)) == CLEAN_SCORES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "UTF_8_SIG"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_utf_8_sig_is_an_encoding(tmp_path, encoding, bom):
    dataset = load_content(tmp_path, bom + "y,s\né,1\nè,2\n", encoding=encoding, positive="é")
    assert get_outcomes(dataset) == [True, False]


def test_floats_parse_exactly(tmp_path):
    rng = np.random.default_rng(0)
    scores = (rng.random(5000) * 10.0 ** rng.integers(-30, 9, 5000)).tolist()
    assert get_scores(load_content(tmp_path, build_score_csv(scores))) == scores


def test_dropping_keeps_models_paired_and_never_makes_a_negative(tmp_path):
    text = "y,s,t\n1,1,5\n,2,6\n0,NA,7\n0,4,8\n1,5,\n"
    dataset = load_content(tmp_path, text, missing="drop", models={"s": {}, "t": {}})
    assert (get_outcomes(dataset), dataset.rows_dropped) == ([True, False], 3)
    assert [scores.tolist() for scores in dataset.table.scores.values()] == [[1, 4], [5, 8]]


def test_labels_join_on_ids_as_text(tmp_path):
    def load_with_labels(predictions, labels, **settings):
        write_project(tmp_path, None, {"labels.csv": labels})
        entry = {"labels": "labels.csv"}
        return load_content(tmp_path, predictions, entry, columns=ID_COLUMNS, **settings)

    dataset = load_with_labels("id,s\n007,1\n7,2\n8,3\n", "y,id\n0,8\n0,7\n1,007\n")
    assert get_outcomes(dataset) == [True, False, False]
    unmatched_files = "id,s\n007,1\n8,3\n9,4\n", "y,id\n0,9\n1,7\n1,8\n"
    with pytest.raises(InputError, match=r'(?s)not in labels.csv: "007".*not in test.csv: "7"'):
        load_with_labels(*unmatched_files)
    dataset = load_with_labels(*unmatched_files, missing="drop")
    assert get_outcomes(dataset) == [True, False]
    assert (get_scores(dataset), dataset.rows_dropped) == ([3, 4], 2)


def test_a_duplicate_id_is_rejected_with_both_lines(tmp_path):
    message = 'line 4, column "id": "a" is a duplicate id, first seen on line 2'
    with pytest.raises(InputError, match=message):
        load_content(tmp_path, "id,y,s\na,1,1\nb,0,2\na,0,3\n", columns=ID_COLUMNS)


def test_spellings_of_a_level_merge_and_a_missing_level_keeps_its_row(tmp_path):
    text = "y,s,g\n1,1,≥65\n0,2,Male\n0,3,male \n1,4,Male\n1,5,\n"
    dataset = load_content(tmp_path, text, columns=SUBGROUP_COLUMNS, missing="drop")
    column = dataset.table.subgroups["g"]
    assert [column.names[code] for code in column.codes] == ["≥65", *["Male"] * 3, "(missing)"]


def test_codes_that_differ_only_in_case_need_the_letter_case_setting(tmp_path):
    text = "y,s,g\n1,1,AA\n0,2,Aa\n0,3,aa\n"
    with pytest.raises(InputError, match='line 3, column "g": "Aa" and "AA" differ only'):
        load_content(tmp_path, text, columns=SUBGROUP_COLUMNS)
    for letter_case, level_count in (("matters", 3), ("ignore", 1)):
        dataset = load_content(tmp_path, text, columns=SUBGROUP_COLUMNS, letter_case=letter_case)
        assert len(dataset.table.subgroups["g"].names) == level_count


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_quotes_that_r_escapes_with_a_backslash_are_read(tmp_path, separator):
    content = '"g"|"y"|"s"\n"5\\" disc"|1|0.9\n"a \\"b\\""|0|0.2\n'.replace("|", separator)
    dataset = load_content(tmp_path, content, columns={"outcome": "y", "subgroups": ["g"]})
    assert dataset.table.subgroups["g"].names == ['5" disc', 'a "b"']


def test_a_quoted_field_may_end_in_a_backslash(tmp_path):
    content = 'g,y,s\n"C:\\",1,0.9\n"D:\\",0,0.2\n'
    dataset = load_content(tmp_path, content, columns={"outcome": "y", "subgroups": ["g"]})
    assert dataset.table.subgroups["g"].names == ["C:\\", "D:\\"]


@pytest.mark.parametrize("row_index", [0, 17, 39])
def test_a_stray_quote_is_rejected_in_any_block(monkeypatch, row_index):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 64)
    rows = ["1,0.5"] * 40
    rows[row_index] = '1,"0.5"'
    table = delimited.read_delimited("\n".join(["y,a", *rows]), "test.csv", ["a"])
    assert table.columns["a"].to_pylist() == ["0.5"] * 40
    rows[row_index] = '1,"0."5'
    with pytest.raises(InputError, match=f"line {row_index + 2}: a stray quote"):
        delimited.read_delimited("\n".join(["y,a", *rows]), "test.csv", ["a"])
