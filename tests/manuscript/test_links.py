"""Reading and writing the links file."""

import ntpath
import random
import zipfile
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

from prledger.errors import InputError
from prledger.manuscript import links
from prledger.manuscript.links import Link, LinkBlock, LinksFile, read_links_file, write_links_file
from tests.support.projects import REPOSITORY_ROOT


def make_links_file(*numbers, location="paper.md"):
    block = LinkBlock(place=location, numbers=list(numbers))
    return LinksFile(schema="prledger/links/2", against=".", passages=[block])


def test_the_file_has_one_line_per_field_with_quoted_values(tmp_path):
    before = "Präzision " * 20
    links_file = make_links_file(
        Link(typed="0.50", id="a_minus_b_ap", before=before, names=["ap", "a"], negated=True),
        Link(typed="63", maybe={"n_test": "It is 63."}),
    )
    write_links_file(tmp_path / "links.yaml", links_file)
    assert (tmp_path / "links.yaml").read_text("utf-8").splitlines()[3:] == [
        "schema: prledger/links/2",
        'against: "."',
        'supplied: ""',
        "passages:",
        "",
        '- place: "paper.md"',
        '  others: "?"',
        "  numbers:",
        '  - typed: "0.50"',
        '    id: "a_minus_b_ap"',
        f'    before: "{before}"',
        '    names: ["ap", "a"]',
        "    negated: true",
        '  - typed: "63"',
        '    id: "?"',
        "    maybe:",
        '      "n_test": "It is 63."',
    ]


@pytest.mark.parametrize(
    "text",
    [
        *["0.50", "1e3", "no", "null", "~", " a: b # c ", "'\"\\", "x" * 2000, "a\n- place: b"],
        *["1\u2009234\xa0※\ufffc", "\U0001d45d", "\x02\x7f\x85\u2028\ufeff\uffff\t\r"],
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_every_string_is_read_back_unchanged(tmp_path, text):
    fields = dict.fromkeys(("typed", "id", "before", "after", "row", "column", "note"), text)
    links_file = make_links_file(Link(**fields, names=[text], maybe={text: text}), location=text)
    write_links_file(tmp_path / "links.yaml", links_file)
    assert read_links_file(tmp_path / "links.yaml") == links_file


def test_a_released_links_file_is_rewritten_with_the_same_values(tmp_path):
    with zipfile.ZipFile(REPOSITORY_ROOT / "tests/releases/projects/0.2.0.zip") as archive:
        archive.extract("paper.md.links.yaml", tmp_path)
    links_file = read_links_file(tmp_path / "paper.md.links.yaml")
    assert [link.id for link in links_file.passages[1].numbers] == ["b_auroc", "?"]
    write_links_file(tmp_path / "links.yaml", links_file)
    assert read_links_file(tmp_path / "links.yaml") == links_file


def test_a_failed_write_preserves_the_existing_file(tmp_path, monkeypatch):
    def write_partially(path, text):
        path.write_text(text[:10])
        raise OSError("No space left on device")

    path = tmp_path / "links.yaml"
    path.write_text("existing decisions")
    monkeypatch.setattr(links, "write_text", write_partially)
    with pytest.raises(OSError, match="No space"):
        write_links_file(path, make_links_file(Link(typed="0.5")))
    assert path.read_text() == "existing decisions"


def test_random_text_is_read_back_unchanged(tmp_path):
    generator = random.Random(0)
    alphabet = "\0\x1b\t\n\r\x85\u2028\ud800\udcff\ufffe\U0001f600 :#-?'\"\\a"
    for length in [1, 2, 5, 20, 130, 1100] * 5:
        text = "".join(generator.choices(alphabet, k=length))
        links_file = make_links_file(Link(typed=text, maybe={text: text}), location=text)
        write_links_file(tmp_path / "links.yaml", links_file)
        assert read_links_file(tmp_path / "links.yaml") == links_file


def test_a_duplicate_key_is_rejected_with_its_line(tmp_path):
    (path := tmp_path / "links.yaml").write_text(
        "schema: prledger/links/2\npassages:\n- numbers:\n  - typed: 1\n    id: a\n    id: b\n"
    )
    with pytest.raises(InputError, match='line 6: "id" is given twice'):
        read_links_file(path)


def test_a_path_on_another_windows_drive_is_absolute(monkeypatch):
    class ResolvedPath(PureWindowsPath):
        def resolve(self):
            return self

    monkeypatch.setattr(links, "os", SimpleNamespace(path=ntpath))
    paths = ResolvedPath(r"D:\study"), ResolvedPath(r"C:\paper\links.yaml")
    assert links.format_relative_path(*paths) == "D:/study"
