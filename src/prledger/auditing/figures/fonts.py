"""Read a PDF's fonts, and reject one that draws other characters than it declares.

A PDF declares the character of each code separately from the glyph that the code draws. The
embedded font identifies its own glyphs, so the two can be compared without installing that font.
"""

import io
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from string import ascii_lowercase, digits
from typing import Any

from fontTools import agl
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.ttLib import TTFont

from prledger.config.figure import BUNDLED_FONT
from prledger.figures.style import find_font_file

# Text shaping can substitute other characters, such as right-to-left brackets, but never these.
UNSHAPED_CHARACTERS = {*ascii_lowercase, *digits, *" .,+-=%"}
MAX_DIGIT_GLYPHS = 500


@dataclass(frozen=True)
class Glyph:
    """A glyph of an embedded font. `cmap_characters` are those that the font itself maps to it."""

    name: str
    outline: object
    cmap_characters: frozenset[str] = frozenset()

    @property
    def index(self) -> float:
        """The position in the font, which matplotlib uses to name an unnamed glyph, or NaN."""
        return int(self.name[3:], 16) if re.fullmatch("uni0000[0-9a-f]{4}", self.name) else math.nan

    @property
    def meanings(self) -> set[str]:
        """The normalised texts that the font's character map, or else the name, says it draws."""
        texts = self.cmap_characters or {agl.toUnicode(self.name)}
        return {_normalise_text(text) for text in texts if text and text.isprintable()}


type DeclaredGlyph = tuple[str, Glyph]  # the text that a code is declared to be, and its glyph


def _normalise_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\N{MINUS SIGN}", "-")


def _extract_digits(text: str) -> list[int]:
    return [int(char) for char in text if char.isdecimal()]


def _read_outline(glyph_set: Any, glyph_name: str) -> object:
    """Return the drawing commands of a glyph, in a hashable form."""
    pen = DecomposingRecordingPen(glyph_set)
    glyph_set[glyph_name].draw(pen)
    return tuple(pen.value)


@cache
def _load_bundled_digit_outlines() -> dict[str, object]:
    with TTFont(find_font_file(BUNDLED_FONT), lazy=True) as face:
        character_map: Any = face.getBestCmap()
        glyph_set = face.getGlyphSet()
        return {digit: _read_outline(glyph_set, character_map[ord(digit)]) for digit in digits}


def _iter_contradicted_texts(
    glyphs: list[DeclaredGlyph], known_outlines: Mapping[str, object]
) -> Iterator[str]:
    """Yield each declared text whose glyph means something else, or differs from a known one."""
    for text, glyph in glyphs:
        declared, meanings = _normalise_text(text), glyph.meanings
        is_other_number = bool(meanings) and all(
            _extract_digits(meaning) != _extract_digits(declared) for meaning in meanings
        )
        is_other_letter = (
            declared in UNSHAPED_CHARACTERS
            and not meanings.isdisjoint(UNSHAPED_CHARACTERS)
            and declared not in meanings
        )
        has_other_outline = text in known_outlines and glyph.outline != known_outlines[text]
        if is_other_number or is_other_letter or has_other_outline or glyph.name == ".notdef":
            yield text


def _iter_inconsistent_digits(glyphs: list[DeclaredGlyph]) -> Iterator[str]:
    """Yield digits that share an outline, or are out of sequence in a font without glyph names.

    A CJK font only numbers its glyphs, and keeps the ten digits of each style consecutive.
    """
    digit_glyphs = {(int(text), glyph) for text, glyph in glyphs if re.fullmatch("[0-9]", text)}
    if len(digit_glyphs) > MAX_DIGIT_GLYPHS:
        raise ValueError(f"over {MAX_DIGIT_GLYPHS} glyphs for the ten digits")
    for (digit, glyph), (other_digit, other_glyph) in combinations(digit_glyphs, 2):
        distance = glyph.index - other_glyph.index
        is_out_of_sequence = abs(distance) < 10 and distance != digit - other_digit
        if is_out_of_sequence or (digit != other_digit and glyph.outline == other_glyph.outline):
            yield str(digit)


def _read_declared_characters(font: Any) -> dict[int, str]:
    """Return the text that the font's ToUnicode map declares for each code."""
    ranges = re.findall(rb"<(\w+)> <\w+> \[([^\]]*)\]", font["/ToUnicode"].get_data())
    return {
        code: bytes.fromhex(target.decode()).decode("utf-16-be")
        for first_code, targets in ranges
        for code, target in enumerate(re.findall(rb"<(\w*)>", targets), int(first_code, 16))
    }


def _read_truetype_font(
    font: Any, characters: dict[int, str]
) -> tuple[dict[int, Glyph], dict[int, float]]:
    """Return the glyphs and the widths, by code, of an embedded TrueType font."""
    descendant = font["/DescendantFonts"][0].get_object()
    if font["/Encoding"] != "/Identity-H" or descendant["/Subtype"] != "/CIDFontType2":
        raise ValueError("a font with an unexpected encoding")
    face = TTFont(io.BytesIO(descendant["/FontDescriptor"]["/FontFile2"].get_data()))
    glyph_indices, glyph_names = descendant["/CIDToGIDMap"].get_data(), face.getGlyphOrder()
    code_points_by_name = face["cmap"].buildReversed()
    glyphs, glyph_set = {}, face.getGlyphSet()
    for code, text in characters.items():
        name = glyph_names[int.from_bytes(glyph_indices[2 * code : 2 * code + 2])]
        outline = _read_outline(glyph_set, name) if text.isdecimal() else None
        glyphs[code] = Glyph(name, outline, frozenset(map(chr, code_points_by_name.get(name, ()))))
    widths = {
        code: float(width)
        for first_code, run in zip(descendant["/W"][::2], descendant["/W"][1::2], strict=True)
        for code, width in enumerate(run, first_code)
    }
    return glyphs, widths


def _read_type3_font(font: Any) -> tuple[dict[int, Glyph], dict[int, float]]:
    """Return the glyphs and the widths, by code, of a Type 3 font of plain outlines."""
    if list(map(float, font["/FontMatrix"])) != [0.001, 0, 0, 0.001, 0, 0]:
        raise ValueError("a mirrored or distorted font")
    glyphs, code = {}, 0
    for code_or_name in font["/Encoding"]["/Differences"]:
        if isinstance(code_or_name, int):
            code = code_or_name
            continue
        outline = font["/CharProcs"][code_or_name].get_data()
        if not re.fullmatch(rb"[-\d ]+d1\s[-\d.\smlch]*f\s*", outline):
            raise ValueError("a glyph that is more than an outline")
        glyphs[code] = Glyph(code_or_name[1:], outline)
        code += 1
    return glyphs, dict(enumerate(map(float, font["/Widths"]), font["/FirstChar"]))


@dataclass(frozen=True)
class Font:
    """A font's characters and widths by code. A code takes `code_size` bytes."""

    characters: dict[int, str]
    widths: dict[int, float]
    code_size: int

    def split_codes(self, string: bytes) -> list[int]:
        """Return the codes in a PDF string."""
        starts = range(0, len(string), self.code_size)
        return [int.from_bytes(string[start : start + self.code_size]) for start in starts]


def read_fonts(font_resources: Any) -> dict[str, Font]:
    """Return a page's fonts by name. Raises ValueError if one misdeclares a character.

    The fonts are checked together, because one typeface can be split over several of them.
    """
    fonts = {}
    all_glyphs: list[DeclaredGlyph] = []
    misdeclared: set[str] = set()
    for name in font_resources:
        font = font_resources[name]
        characters, is_type3 = _read_declared_characters(font), font["/Subtype"] == "/Type3"
        glyphs, widths = (
            _read_type3_font(font) if is_type3 else _read_truetype_font(font, characters)
        )
        fonts[name] = Font(characters, widths, 1 if is_type3 else 2)
        declared_glyphs = [(text, glyphs[code]) for code, text in characters.items()]
        is_bundled = not is_type3 and re.fullmatch(r"/(\w+\+)?DejaVuSans", font["/BaseFont"])
        known_outlines = _load_bundled_digit_outlines() if is_bundled else {}
        misdeclared.update(_iter_contradicted_texts(declared_glyphs, known_outlines))
        all_glyphs += declared_glyphs
    misdeclared = misdeclared or set(_iter_inconsistent_digits(all_glyphs))
    if misdeclared:
        raise ValueError(
            f"a font that draws another character in place of one of {sorted(misdeclared)}"
        )
    return fonts
