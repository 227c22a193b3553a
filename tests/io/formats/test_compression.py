"""Compressed files, and zips of one table."""

import bz2
import gzip
import lzma

import pytest

from prledger import InputError
from prledger.io.archive import write_zip
from tests.support.tables import build_workbook, capture_bytes, get_scores, load_content

TABLE = b"y,s\n1,0.9\n0,0.2\n"


def build_zip(members):
    return capture_bytes(lambda stream: write_zip(stream, members))


CONTAINERS = {
    "bzip2": bz2.compress(TABLE),
    "xz": lzma.compress(TABLE),
    "zip": build_zip({"t.csv": TABLE}),
    "finder": build_zip({"d/": b"", "d/t.csv": TABLE, "__MACOSX/d/._t.csv": b"x", "README": b"x"}),
    "zipped gzip": build_zip({"t.csv.gz": gzip.compress(TABLE)}),
    "zipped workbook": build_zip({"t.xlsx": build_workbook(["y", "s"], [1, 0.9], [0, 0.2])}),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_the_one_table_in_a_container_is_read(tmp_path, name):
    assert get_scores(load_content(tmp_path, CONTAINERS[name])) == [0.9, 0.2]


def test_a_zip_of_several_files_is_rejected_with_their_names(tmp_path):
    with pytest.raises(InputError, match=r'"a\.csv", "b\.csv"'):
        load_content(tmp_path, build_zip({"a.csv": TABLE, "b.csv": TABLE}))
