"""Choosing a reader by a file's content, and naming the formats that have none."""

import bz2
import gzip
import lzma
import pickle
import zipfile

import docx
import numpy as np
import pandas as pd
import pytest

from prledger import InputError
from prledger.io.formats.detection import read_table
from tests.support.tables import CLEAN_CSV, build_workbook, capture_bytes, load_content

FRAME = pd.DataFrame({"y": [1, 0, 1, 0], "s": [0.9, 0.2, 0.6, 0.4]})


def write_zipped_csv(stream):
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("t.csv", CLEAN_CSV)


# By a word of the expected message.
UNREADABLE_FILES = {
    "SAS CPORT": b"**COMPRESSED** **COMPRESSED**",
    "NumPy": capture_bytes(lambda stream: np.save(stream, FRAME)),
    "pickle": pickle.dumps(FRAME),
    "Pickle": pickle.dumps(CLEAN_CSV * 100),  # almost all text
    "HDF5": b"\x89HDF\r\n\x1a\n\0\0\0\0\0\x08\x08\0",
    "RDS": gzip.compress(b"X\n\0\0\0\3"),
    "RData": gzip.compress(b"RDX3\nX\n\0\0\0\3"),
    "Feather": capture_bytes(FRAME.to_feather),
    "SQLite": b"SQLite format 3\0\x10\0\x01\x01\0",
    "PDF": b"%PDF-1.7\n",
    "Word": capture_bytes(docx.Document().save),
    "damaged xz": lzma.compress(CLEAN_CSV.encode())[:-9],
    "damaged bzip2": bz2.compress(CLEAN_CSV.encode())[:-9],
    "binary": np.random.default_rng(0).bytes(2000),
    "does not read": gzip.compress(capture_bytes(write_zipped_csv)),
    "not a readable workbook": build_workbook(["y", "s"], [1, 2])[:-50],
}


@pytest.mark.parametrize("expected_text", UNREADABLE_FILES)
def test_an_unreadable_file_is_rejected_with_its_format(tmp_path, expected_text):
    with pytest.raises(InputError, match=expected_text) as error_info:
        load_content(tmp_path, UNREADABLE_FILES[expected_text])
    assert "encoding" not in str(error_info.value)


@pytest.mark.parametrize(
    "name",
    [
        "BMI",
        "MZ",
        "ID3",
        "PK",
        "PAR1",
        "FEA1",
        "ARROW1",
        "GIF89a",
        "BZh9",
        "$FL2",
        "%PDF",
        "[id]",
        "[1]",
    ],
)
def test_a_csv_that_starts_like_a_signature_is_read(tmp_path, name):
    (path := tmp_path / "t.csv").write_text(f"{name},y\n5,1\n7,0\n")
    assert read_table(path, [name]).columns[name].to_pylist() == ["5", "7"]
    path.write_text(f"{name},1\nb,0\n")
    assert read_table(path, ["id"], header=["id", "y"]).columns["id"].to_pylist() == [name, "b"]


def test_a_setting_that_does_not_apply_to_the_format_is_rejected(tmp_path):
    with pytest.raises(InputError, match="not a workbook"):
        load_content(tmp_path, CLEAN_CSV, {"sheet": "a"})
    with pytest.raises(InputError, match="`header` is only for text"):
        load_content(tmp_path, FRAME.to_parquet(), {"header": ["y", "s"]})
