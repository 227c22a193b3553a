"""Extract the displayed characters of Word paragraphs, each with its position in the XML."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from prledger.manuscript.document import (
    CITATION_PLACEHOLDER,
    SUBSCRIPT_PREFIX,
    SUPERSCRIPT_PREFIX,
    PassageKind,
)
from prledger.manuscript.parsers.ooxml import (
    DELETED_TAGS,
    Element,
    RunFormat,
    StyleSheet,
    get_attribute,
    get_displayed_children,
    get_local_name,
    get_property,
)
from prledger.manuscript.parsers.printed_text import (
    BOUNDARY,
    find_joining_boundaries,
    get_subscript_prefix,
    has_result_value,
)

SYMBOL_FONT_TO_UNICODE = str.maketrans("-£³´»¹×abcDkm", "−≤≥×≈≠·αβχΔκμ")
ZERO_WIDTH_CHARACTERS = "\u00ad\u200b\u2060\ufeff"
CHARACTER_TAGS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
NOTE_TAGS = {"footnoteReference": "footnote", "endnoteReference": "endnote"}
IGNORED_TAGS = DELETED_TAGS | {"pPr", "rPr", "sdtPr"}
UNSUPPORTED_TAGS = {
    "object": "an embedded object",
    "OLEObject": "an embedded object",
    "altChunk": "an embedded document",
    "subDoc": "a subdocument",
    "chart": "a chart",
    "relIds": "a SmartArt diagram",
    "contentPart": "handwriting",
}
# The text that precedes and follows the content of an equation's element.
MATH_PREFIXES = {"sup": "^", "den": "/", "e": " ", "lim": " "} | dict.fromkeys(
    ("num", "deg", "oMath", "p", "rt"), BOUNDARY
)
MATH_SUFFIXES = {"sup": " ", "sub": " ", "den": " "} | dict.fromkeys(("e", "oMath", "rt"), BOUNDARY)
SYMBOL_FONT = re.compile(r"(?i)symbol(?: ?mt)?|standard symbols.*")
# The Symbol font's codes in the private use area, which Word displays in that font.
SYMBOL_CODE = re.compile("[\uf020-\uf0ff]")
IMAGE_FILE_NAME = re.compile(r"(?i)\.(?:png|jpe?g|tiff?|pdf|svg|e[mp][fs])\s*$")
CITATION_FIELD = re.compile(r"\s*(ADDIN\b.*(CIT|RW\.)|(CITATION|NOTEREF|PAGE|PAGEREF|NUMPAGES)\b)")
LISTING_FIELD = re.compile(r"\s*(ADDIN\s[^{<]*(BIBL|REFLIST)|(BIBLIOGRAPHY|TOC)\b)")
POWER_OF_TEN_BASE = re.compile(r"(?<![\d.,])10$")
SQUARED_BASE = re.compile(r"\b([RrIχτXm]|[cm]m|[Cc]hi)$")
DECIMAL_OR_PERCENTAGE = re.compile(r"\d[.·]\d|(?<!\w)\.\d|\d\s?%|\b0,\d")


class Character(NamedTuple):
    """A displayed character, at `offset` in the text of `element`.

    `element` is None for a character that is only implied, such as the "^" of a power. Word may
    regenerate a character for which `is_field_result` is true.
    """

    text: str
    element: Element = None
    offset: int = 0
    is_superscript: bool = False
    is_field_result: bool = False
    is_subscript: bool = False


def join_characters(characters: list[Character]) -> str:
    """Concatenate the text of the characters."""
    return "".join([character.text for character in characters])


class InlineReader:
    """Reads paragraphs in document order, because a field can span several.

    Attributes
    ----------
    open_fields
        The instruction of each open field.
    anchored_elements
        The text boxes, note references and unsupported objects that the caller has yet to process.
    detached_texts
        The printed text that belongs to no paragraph, with its kind, for the caller to process.
    is_all_bold
        Whether all text of the last paragraph was bold.
    """

    def __init__(self, styles: StyleSheet) -> None:
        self._styles = styles
        self._paragraph_style_id: str | None = None
        self.open_fields: list[str] = []
        self.anchored_elements: list[Element] = []
        self.detached_texts: list[tuple[PassageKind, list[Character]]] = []
        self._field_result: list[Character] = []
        self.is_all_bold = True

    def read_paragraph(self, paragraph: Element) -> list[Character]:
        """Return the characters of a paragraph."""
        self._paragraph_style_id, self.is_all_bold = get_property(paragraph, "pPr/pStyle"), True
        characters = list(self._read_children(paragraph, RunFormat()))
        self._detach_field_result("reference")
        return characters

    def _detach_field_result(self, kind: PassageKind) -> None:
        """Move the result of a citation or listing field to `detached_texts`."""
        if self._field_result:
            self.detached_texts.append((kind, self._field_result))
            self._field_result = []

    def _read_other_element(
        self, element: Element, tag: str, run_format: RunFormat
    ) -> Iterator[Character]:
        """Yield the content of any other element, and detach the alt text of a drawing."""
        if tag == "docPr":
            description = " ".join(get_attribute(element, "descr").split())
            if has_result_value(description) and not IMAGE_FILE_NAME.search(description):
                self.detached_texts.append(("caption", list(map(Character, description))))
        elif tag == "textpath":  # WordArt
            yield from map(Character, f" {get_attribute(element, 'string')} ")
        prefix, suffix = _get_math_delimiters(element, tag)
        content = self._read_children(element, run_format)
        yield from map(Character, prefix)
        if tag == "sub":
            content = (character._replace(is_subscript=True) for character in content)
        yield from content
        yield from map(Character, suffix)

    def _read_children(self, parent: Element, run_format: RunFormat) -> Iterator[Character]:
        for element in get_displayed_children(parent):
            tag = get_local_name(element)
            if tag == "r":
                child_format = self._styles.resolve_run_format(element, self._paragraph_style_id)
                yield from self._read_children(element, child_format)
            elif tag in ("fldChar", "fldSimple"):
                yield from self._read_field_element(element, tag, run_format)
            elif tag == "instrText" and self.open_fields:
                self.open_fields[-1] += (element.text or "").upper()
            elif tag in IGNORED_TAGS or run_format.is_hidden:
                continue
            elif tag in ("t", "sym") or tag in CHARACTER_TAGS:
                yield from self._read_text(element, tag, run_format)
            elif tag in NOTE_TAGS or tag in UNSUPPORTED_TAGS or tag == "txbxContent":
                self.anchored_elements.append(element)
                if tag in NOTE_TAGS:
                    yield Character(CITATION_PLACEHOLDER)
            else:
                yield from self._read_other_element(element, tag, run_format)

    def _read_field_element(
        self, element: Element, tag: str, run_format: RunFormat
    ) -> Iterator[Character]:
        """Open or close a field. A citation field is replaced with a placeholder when it closes."""
        if tag == "fldSimple":
            self.open_fields.append(get_attribute(element, "instr").upper())
            yield from self._read_children(element, run_format)
        elif (boundary := get_attribute(element, "fldCharType")) != "end":
            if boundary == "begin":
                self.open_fields.append("")
            return
        is_citation = self.open_fields and CITATION_FIELD.match(self.open_fields.pop())
        if is_citation and has_result_value(join_characters(self._field_result)):
            yield from (Character(BOUNDARY), *self._field_result, Character(BOUNDARY))
            self._field_result = []
        elif is_citation and not run_format.is_hidden:
            self._detach_field_result("citation")
            yield Character(CITATION_PLACEHOLDER)

    def _read_text(self, element: Element, tag: str, run_format: RunFormat) -> Iterator[Character]:
        """Yield the characters of a text element, unless it is in a citation or a listing."""
        characters = self._decode_text(element, tag, run_format)
        if any(
            CITATION_FIELD.match(instruction) or LISTING_FIELD.match(instruction)
            for instruction in self.open_fields
        ):
            self._field_result += characters
        elif run_format.is_struck:  # the text beside it is usually its replacement
            yield from (Character(BOUNDARY), *characters, Character(BOUNDARY))
        else:
            yield from characters

    def _decode_text(
        self, element: Element, tag: str, run_format: RunFormat
    ) -> Iterator[Character]:
        """Yield the characters of a text element as Unicode."""
        text, font = CHARACTER_TAGS.get(tag, element.text or ""), run_format.font
        if tag == "sym":
            text = chr(int(get_attribute(element, "char"), 16))
            font = get_attribute(element, "font")
        if font and SYMBOL_FONT.fullmatch(font):
            text = _decode_symbol_font(text)
        elif "dings" not in (font or ""):
            text = SYMBOL_CODE.sub(lambda code: _decode_symbol_font(code[0]), text)
        self.is_all_bold &= run_format.is_bold or not text.strip()
        is_field_result = any("HYPERLINK" not in instruction for instruction in self.open_fields)
        is_superscript, is_subscript = run_format.is_superscript, run_format.is_subscript
        for offset, character in enumerate(text):
            if character not in ZERO_WIDTH_CHARACTERS:
                displayed = " " if character in "\t\r\n" else character
                yield Character(
                    displayed, element, offset, is_superscript, is_field_result, is_subscript
                )


def _get_math_delimiters(element: Element, tag: str) -> tuple[str, str]:
    """Return the text before and after an element's content, which is empty outside equations."""
    if tag == "d":
        opening, closing = get_property(element, "dPr/begChr"), get_property(element, "dPr/endChr")
        return "(" if opening is None else opening, ")" if closing is None else closing
    return MATH_PREFIXES.get(tag, "") if len(element) else "", MATH_SUFFIXES.get(tag, "")


def _decode_symbol_font(text: str) -> str:
    """Convert Symbol font codes, which may be offset by U+F000, to Unicode."""
    codes = (ord(character) for character in text)
    text = "".join(chr(code & 0xFF if code >= 0xF000 else code) for code in codes)
    return text.translate(SYMBOL_FONT_TO_UNICODE)


def normalize_characters(
    characters: list[Character], detached_texts: list[tuple[PassageKind, list[Character]]]
) -> list[Character]:
    """Interpret scripts, collapse repeated spaces and placeholders, and strip the text.

    A superscript that becomes a placeholder is appended to `detached_texts`.
    """
    rendered: list[Character] = []
    get_scripts = attrgetter("is_superscript", "is_subscript")
    for (is_superscript, is_subscript), group in groupby(characters, get_scripts):
        members = list(group)
        if is_superscript or is_subscript:
            preceding_text = join_characters(rendered[-6:]).replace(BOUNDARY, "")
            if is_superscript:
                superscript, members = members, _render_superscript(preceding_text, members)
                if members[0].text == CITATION_PLACEHOLDER:
                    detached_texts.append(("citation", superscript))
            elif (text := join_characters(members).strip()) and get_subscript_prefix(
                preceding_text, text
            ):
                members.insert(0, Character(SUBSCRIPT_PREFIX))
            members.append(Character(BOUNDARY))
        rendered += members
    joining_offsets = find_joining_boundaries(join_characters(rendered))
    result: list[Character] = []
    for offset, character in enumerate(rendered):
        previous_text = result[-1].text if result else " "
        if character.text == BOUNDARY:
            result += [Character(" ")] * (offset in joining_offsets)
        elif character.text != previous_text or previous_text not in (" ", CITATION_PLACEHOLDER):
            result.append(character)
    while result and result[-1].text.isspace():
        result.pop()
    return result


def _render_superscript(preceding_text: str, characters: list[Character]) -> list[Character]:
    """Render a superscript as an exponent, a separate value, an ordinal suffix or a citation."""
    text = join_characters(characters).strip()
    if not text or text in ("st", "nd", "rd", "th"):
        return characters
    if (
        re.fullmatch(r"[-−–‐-‒]\s?\d+", text)
        or (POWER_OF_TEN_BASE.search(preceding_text) and re.fullmatch(r"\+?\d+", text))
        or (SQUARED_BASE.search(preceding_text) and text == "2")
    ):
        return [Character(SUPERSCRIPT_PREFIX), *characters]
    if DECIMAL_OR_PERCENTAGE.search(text):
        return [Character(" "), *characters, Character(" ")]
    trailing_space = characters[-1:] if characters[-1].text == " " else []
    return [Character(CITATION_PLACEHOLDER), *trailing_space]
