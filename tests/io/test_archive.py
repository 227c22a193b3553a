import io
import stat
import zipfile

import pytest

from prledger.errors import InputError
from prledger.io.archive import open_zip, write_zip


def test_a_zip_has_the_same_bytes_from_paths_as_from_content(tmp_path):
    contents = {"table.csv": b"y\n1\n" * 100, "figure.png": b"\x89PNG"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    write_zip(tmp_path / "paths.zip", {name: tmp_path / name for name in contents})
    buffer = io.BytesIO()
    write_zip(buffer, contents)
    assert buffer.getvalue() == (tmp_path / "paths.zip").read_bytes()
    with open_zip(tmp_path / "paths.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == contents


def make_entry(name, **attributes):
    entry = zipfile.ZipInfo(name)
    for attribute, value in attributes.items():
        setattr(entry, attribute, value)
    return entry


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (make_entry("../escape"), "points outside"),
        (make_entry("/escape"), "points outside"),
        (make_entry("C:escape"), "points outside"),
        (make_entry("link", external_attr=stat.S_IFLNK << 16), "points outside"),
        (make_entry("FIRST"), "occurs twice"),
        (make_entry("other", compress_type=zipfile.ZIP_BZIP2), "neither stored nor deflated"),
    ],
)
def test_an_unsafe_entry_is_rejected(tmp_path, entry, message):
    with zipfile.ZipFile(tmp_path / "unsafe.zip", "w") as archive:
        archive.writestr("first", b"")
        archive.writestr(entry, b"")
    with pytest.raises(InputError, match=message), open_zip(tmp_path / "unsafe.zip"):
        pass
