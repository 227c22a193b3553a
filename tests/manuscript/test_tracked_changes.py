"""Applying edits to Word files as tracked changes."""

import random
import re
import zipfile
from itertools import pairwise

import pytest
from lxml import etree

from prledger.errors import InputError
from prledger.manuscript.document import CITATION_PLACEHOLDER
from prledger.manuscript.parsers.word import read_word
from tests.support.manuscripts import build_edits, list_passage_texts
from tests.support.word import (
    EQUATION,
    NOTE_MARK,
    SUPERSCRIPT,
    SYMBOL_MINUS,
    WORD_NAMESPACE,
    make_cell,
    make_field,
    make_insertion,
    make_paragraph,
    make_run,
    make_table,
    make_text_box,
    parse_document,
)


def replace_in_document(manuscript, pattern, new_text):
    """Replace every match of `pattern` in the file, and parse it again."""
    edits = build_edits(manuscript, pattern, new_text)
    ((path, content),) = manuscript.apply_edits(edits).items()
    path.write_bytes(content)
    return read_word(path)


def read_part(manuscript, part="document"):
    with zipfile.ZipFile(manuscript.paths[0]) as archive:
        return archive.read(f"word/{part}.xml")


def reject_tracked_changes(xml):
    """Return each character with its formatting and authors, with our changes rejected."""
    characters = []
    for element in etree.fromstring(xml).iter("{*}t", "{*}delText", "{*}sym"):
        authors = [
            insertion.get(f"{{{WORD_NAMESPACE}}}author")
            for insertion in element.iterancestors("{*}ins")
        ]
        properties = [child.tag for child in element.getparent().iterfind("{*}rPr/*")]
        if "prledger" not in authors:
            characters += [(letter, properties, authors) for letter in element.text or "−"]
    return characters


def test_edits_apply_to_every_story_and_preserve_other_parts(tmp_path):
    manuscript = parse_document(
        tmp_path,
        make_paragraph(
            f"<w:hyperlink>{make_run('a 0.25')}</w:hyperlink>", NOTE_MARK, make_text_box("b 0.25")
        ),
        make_table([make_cell(make_paragraph(SYMBOL_MINUS, make_run("0.25", "<w:i/>")))]),
        footnotes=f'<w:footnote w:id="2">{make_paragraph("c 0.25")}</w:footnote>',
        header1=make_paragraph("head"),
    )
    before, header = read_part(manuscript), read_part(manuscript, "header1")
    manuscript = replace_in_document(manuscript, r"−?0\.25", "0.3")
    assert list_passage_texts(manuscript) == [
        f"a 0.3{CITATION_PLACEHOLDER}",
        "c 0.3",
        "b 0.3",
        "0.3",
        "head",
    ]
    assert read_part(manuscript).count(b">0.3<") == 4  # the box has two copies
    assert b'<w:i/></w:rPr><w:t xml:space="preserve">0.3<' in read_part(manuscript)
    assert reject_tracked_changes(read_part(manuscript)) == reject_tracked_changes(before)
    assert read_part(manuscript, "header1") == header


def test_a_new_exponent_remains_a_superscript(tmp_path):
    manuscript = parse_document(tmp_path, make_paragraph("2.1 × 10", make_run("-5", SUPERSCRIPT)))
    assert list_passage_texts(replace_in_document(manuscript, ".+", "3.4 × 10^-6")) == [
        "3.4 × 10^-6"
    ]


@pytest.mark.parametrize("seed", range(25))
def test_two_rounds_of_edits_can_be_rejected_however_runs_are_split(tmp_path, seed):
    rng, text = random.Random(seed), "AP 0.25 (0.125–0.75) in all"
    boundaries = [0, *sorted(rng.sample(range(1, len(text)), rng.randrange(9))), len(text)]
    runs = [
        make_run(text[start:end], rng.choice(["", "<w:i/>"])) for start, end in pairwise(boundaries)
    ]
    manuscript = parse_document(
        tmp_path,
        make_paragraph(
            *(rng.choice([xml, make_insertion(xml, index)]) for index, xml in enumerate(runs))
        ),
    )
    before = read_part(manuscript)
    for new_text in ("0.3", "0.444"):
        manuscript = replace_in_document(manuscript, r"0\.\d+", new_text)
        assert list_passage_texts(manuscript) == [f"AP {new_text} ({new_text}–{new_text}) in all"]
        assert reject_tracked_changes(read_part(manuscript)) == reject_tracked_changes(before)
        ids = re.findall(rb'w:id="(\d+)"', read_part(manuscript))
        assert len(ids) == len(set(ids))
        assert etree.fromstring(read_part(manuscript)).find(".//{*}ins/{*}ins") is None


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (EQUATION, "equation"),
        (make_field("REF a", "0.03"), "field"),
        (make_text_box("0.03", "0.04"), "differ"),
    ],
)
def test_an_unsafe_edit_is_rejected(tmp_path, content, reason):
    with pytest.raises(InputError, match=reason):
        replace_in_document(parse_document(tmp_path, make_paragraph(content)), r"0\.03", "0.05")
