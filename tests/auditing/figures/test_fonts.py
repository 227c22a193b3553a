"""A PDF's text is read as its embedded fonts draw it."""

import io
import zipfile

import numpy as np
import pypdf
import pytest
from fontTools.ttLib import TTFont
from pypdf.generic import NameObject

from prledger.auditing.figures.pdf import read_pdf
from prledger.config.figure import BUNDLED_FONT
from tests.support.figures import CJK_FONT, SAMPLE_LINES, make_pdf, read_pdf_lines
from tests.support.projects import REPOSITORY_ROOT

# TrueType outlines are embedded as Type0 fonts, and CFF outlines as Type3.
FONT_SUBTYPES = {
    BUNDLED_FONT: "/Type0",
    "STIXGeneral": "/Type0",
    CJK_FONT: "/Type3",
    "Latin Modern Roman": "/Type3",
}


@pytest.mark.parametrize(("font", "subtype"), FONT_SUBTYPES.items())
def test_a_font_is_embedded_as_its_outlines_allow_and_reads_back(font, subtype):
    pdf = make_pdf(font=font)
    fonts = pypdf.PdfReader(io.BytesIO(pdf)).pages[0]["/Resources"]["/Font"]
    assert {fonts[name]["/Subtype"] for name in fonts} == {subtype}
    assert read_pdf_lines(pdf) == SAMPLE_LINES


@pytest.mark.parametrize("font", FONT_SUBTYPES)
def test_shaped_text_is_accepted(font):
    lines = ("é e\u0301 ½ m² ≥ µ Ω … ffl ① Ⅱ", "a\u00a0b -> 1-2 (مرحبا ٣) (שלום 12) 😀")
    assert len(read_pdf_lines(make_pdf(lines, font))) == 2


def test_the_pdfs_of_the_first_release_are_readable():
    with zipfile.ZipFile(REPOSITORY_ROOT / "tests/releases/0.1.0.zip") as archive:
        pdf = archive.read("bundle/data/outputs/figure.pdf")
    assert "Recall" in " ".join(read_pdf_lines(pdf))


def edit_font(pdf, edit, first_character, second_character, is_swap):
    """Return `pdf` with the first character drawn as the second, and vice versa if `is_swap`."""
    writer, buffer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf)), io.BytesIO()
    font = writer.pages[0]["/Resources"]["/Font"]["/F1"]
    edit(font, ord(first_character), ord(second_character), is_swap)
    writer.write(buffer)
    return buffer.getvalue()


def replace_item(items, first, second, is_swap):
    items[first], items[second] = items[second], items[first if is_swap else second]


def edit_glyph_map(font, first_code, second_code, is_swap):
    if font["/Subtype"] == "/Type3":
        differences, index_by_code = font["/Encoding"]["/Differences"], {}
        for index, item in enumerate(differences):
            if isinstance(item, int):
                offset = item - index - 1
            else:
                index_by_code[index + offset] = index
        replace_item(differences, index_by_code[first_code], index_by_code[second_code], is_swap)
        return
    stream = font["/DescendantFonts"][0]["/CIDToGIDMap"]
    glyph_indices = np.frombuffer(stream.get_data(), ">u2").copy()
    replace_item(glyph_indices, first_code, second_code, is_swap)
    stream.set_data(glyph_indices.tobytes())


def edit_unicode_map(font, first_code, second_code, is_swap):
    header, keyword, body = font["/ToUnicode"].get_data().partition(b"beginbfrange")
    first, second = b"<%04x>" % first_code, b"<%04x>" % second_code
    replacements = {first: second, second: first if is_swap else second}
    lines = []
    for line in body.split(b"\n"):
        code_range, bracket, targets = line.partition(b"[")
        tokens = targets.replace(b"]", b" ]").split()
        lines.append(code_range + bracket + b" ".join(replacements.get(t, t) for t in tokens))
    font["/ToUnicode"].set_data(header + keyword + b"\n".join(lines))


def edit_outlines(font, first_code, second_code, is_swap):
    stream, buffer = font["/DescendantFonts"][0]["/FontDescriptor"]["/FontFile2"], io.BytesIO()
    face = TTFont(io.BytesIO(stream.get_data()))
    glyph_names = face.getBestCmap()
    replace_item(face["glyf"], glyph_names[first_code], glyph_names[second_code], is_swap)
    face.save(buffer)
    stream.set_data(buffer.getvalue())


@pytest.mark.parametrize("is_swap", [False, True])
@pytest.mark.parametrize(
    ("font", "edit"),
    [
        *((font, edit) for font in FONT_SUBTYPES for edit in (edit_glyph_map, edit_unicode_map)),
        (BUNDLED_FONT, edit_outlines),
    ],
)
def test_a_font_that_draws_one_digit_as_another_is_rejected(font, edit, is_swap):
    pdf, rng = make_pdf(font=font), np.random.default_rng(0)
    assert read_pdf_lines(edit_font(pdf, edit, "2", "2", is_swap)) == SAMPLE_LINES
    random_pairs = [rng.choice(list("0123456789"), 2, replace=False) for _ in range(4)]
    for first, second in ["29", *random_pairs]:
        with pytest.raises(ValueError, match="draws another character"):
            read_pdf(edit_font(pdf, edit, first, second, is_swap))


def test_a_font_with_another_encoding_is_rejected():
    def set_vertical_encoding(font, *_):
        font[NameObject("/Encoding")] = NameObject("/Identity-V")

    with pytest.raises(ValueError, match="unexpected encoding"):
        read_pdf(edit_font(make_pdf(), set_vertical_encoding, "2", "9", False))


def test_a_truetype_font_is_embedded_once_for_codes_above_255():
    pdf = make_pdf(("0.1–0.2, −3 ≤ 4",))
    assert len(pypdf.PdfReader(io.BytesIO(pdf)).pages[0]["/Resources"]["/Font"]) == 1
    assert read_pdf_lines(pdf) == ("0.1–0.2, −3 ≤ 4",)
