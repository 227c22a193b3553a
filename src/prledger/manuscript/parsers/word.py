"""Parse a Word file, as it would be with every tracked change accepted."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count, zip_longest
from pathlib import Path

from lxml import etree

from prledger.errors import InputError, quote_value
from prledger.io.archive import open_zip
from prledger.manuscript.document import CITATION_PLACEHOLDER, NON_PROSE_KINDS, Manuscript, Passage
from prledger.manuscript.parsers.ooxml import (
    DELETED_TAGS,
    Element,
    StyleSheet,
    find_children,
    get_attribute,
    get_local_name,
    get_property,
)
from prledger.manuscript.parsers.printed_text import DIGIT, has_result_value, is_reference_entry
from prledger.manuscript.parsers.word_bold import WordBoldEditor
from prledger.manuscript.parsers.word_images import find_word_images
from prledger.manuscript.parsers.word_inline import (
    NOTE_TAGS,
    UNSUPPORTED_TAGS,
    Character,
    InlineReader,
    normalize_characters,
)
from prledger.manuscript.parsers.word_tables import PassageBuilder, read_table
from prledger.manuscript.tracked_changes import apply_tracked_changes

MAX_XML_BYTES = 64 * 2**20
MAX_BOLD_HEADING_WORDS = 12
BODY_TEXT_OUTLINE_LEVEL = "9"
# The root tag of each part that has text, in reading order, with the part's initial heading.
PART_HEADINGS = {"document": "", "hdr": "Page header", "ftr": "Page footer"}
HEADING_STYLE = re.compile(r"(?i)(heading|.?berschrift|titre|t.?tulo|titolo|kop) ?\d|title$")
CAPTION_LABEL = re.compile(
    r"(?i:(supplementa\w+\s)?e?(tab|fig|abb)\w*\.?)\s?[A-Z]?[\dIVX]+\s*([.:|–—]\s|[A-Z]|[.:]?$)"
)
FIGURE_LABEL = re.compile(r"(?i)(supplementa\w+\s)?e?(fig|abb)")
REFERENCES_HEADING = re.compile(
    r"(?i)[\d.\s]*(r[eé]f[eé]rences|reference list|bibliogra\w+|(works|literature) cited"
    r"|literatur(verzeichnis)?|referencias):?"
)

# A paragraph, or the passages of a table, note or text box.
Block = PassageBuilder | list[PassageBuilder]


def read_word(path: Path) -> Manuscript:
    """Parse a .docx file. Notes and text boxes follow their paragraph, and headers come last."""
    content = path.read_bytes()
    try:
        parts = _parse_xml_parts(path, content)
        parser = _WordParser(path, list(parts.values()))
        builders = parser.parse_parts()
    except InputError:
        raise
    except (etree.XMLSyntaxError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path.name} is damaged ({error}). Save it again.") from None
    passage_characters = {
        Passage(builder.text, path, builder.heading, builder.kind, builder.cell): builder.characters
        for builder in builders
        if builder.text != CITATION_PLACEHOLDER
    }
    return Manuscript(
        passages=list(passage_characters),
        paths=[path],
        apply_edits=partial(apply_tracked_changes, path, content, parts, passage_characters),
        parse_errors=list(dict.fromkeys(parser.errors)),
        images=find_word_images(path, content, parts),
        bold_editor=WordBoldEditor(path, content, parts, passage_characters),
    )


def _parse_xml_parts(path: Path, content: bytes) -> dict[str, Element]:
    """Return the root of each XML part in the archive's `word` directory, by member name."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    with open_zip(path, content) as archive:
        members = [
            member
            for member in archive.infolist()
            if re.fullmatch(r"word/[^/]+\.xml", member.filename)
        ]
        if sum(member.file_size for member in members) > MAX_XML_BYTES:
            raise InputError(
                f"{path.name} holds over {MAX_XML_BYTES // 2**20} MiB of text, the limit."
            )
        parts = {
            member.filename: etree.fromstring(archive.read(member), parser) for member in members
        }
    if any(root.getroottree().docinfo.doctype for root in parts.values()):
        raise InputError(f"{path.name} declares XML entities, as Word never does. Save it again.")
    if "document" not in map(get_local_name, parts.values()):
        raise InputError(f"{path.name} is not a Word document. Save it as .docx.")
    return parts


def _assign_captions(blocks: list[Block]) -> None:
    """Give each table the nearest caption that is unused and is not a figure's."""
    unused_captions = {
        index: block.text
        for index, block in enumerate(blocks)
        if isinstance(block, PassageBuilder) and block.kind == "caption"
        if not FIGURE_LABEL.match(block.text)
    }
    for index, block in enumerate(blocks):
        if isinstance(block, PassageBuilder):
            continue
        neighbours = (index - 1, index + 1, index - 2)
        caption_index = next(filter(unused_captions.__contains__, neighbours), None)
        if caption_index is None:
            continue
        caption = unused_captions[caption_index]
        for passage in block:
            if passage.cell and not passage.cell.caption:
                passage.cell = replace(passage.cell, caption=caption)
                unused_captions.pop(caption_index, None)


class _WordParser:
    """Parses the block structure. A *story* is the body, a note, a text box or a page header."""

    def __init__(self, path: Path, roots: list[Element]) -> None:
        self.path, self.roots = path, roots
        self.styles = StyleSheet(
            next((root for root in roots if get_local_name(root) == "styles"), None)
        )
        self.unread_notes = {
            (get_local_name(note), get_attribute(note, "id")): note
            for root in roots
            for note in root
            if get_local_name(note) in NOTE_TAGS.values()
        }
        self.heading = ""
        self.in_references = False
        self.errors: list[str] = []
        self.detached_passages: list[PassageBuilder] = []
        self.table_numbers = count(1)

    def parse_parts(self) -> list[PassageBuilder]:
        """Return the passages of the body, the page headers and the page footers."""
        passages = []
        for tag, heading in PART_HEADINGS.items():
            for root in self.roots:
                if get_local_name(root) == tag:
                    self.heading = heading
                    passages += self._parse_story(root, is_body=tag == "document")
        texts = {passage.text for passage in passages}  # an alt text often repeats the caption
        self.detached_passages.sort(key=lambda passage: passage.kind in NON_PROSE_KINDS)
        return passages + [
            passage
            for passage in self.detached_passages
            if DIGIT.search(passage.text) and passage.text not in texts
        ]

    def _parse_story(self, root: Element, *, is_body: bool = False) -> list[PassageBuilder]:
        """Return the passages of a story. Only the body has section headings."""
        reader = InlineReader(self.styles)
        blocks = list(self._parse_blocks(root, reader, is_body=is_body))
        if reader.open_fields:
            self._record_error("the text after a field that never ends")
        _assign_captions(blocks)
        return [
            passage
            for block in blocks
            for passage in (block if isinstance(block, list) else [block])
        ]

    def _record_error(self, description: str) -> None:
        section = (
            f"under {quote_value(self.heading)}" if self.heading else "before the first heading"
        )
        self.errors.append(f"{self.path.name}, {section}: {description} cannot be read.")

    def _parse_blocks(
        self, parent: Element, reader: InlineReader, *, is_body: bool
    ) -> Iterator[Block]:
        """Yield the blocks in `parent`. A paragraph whose mark was deleted joins the next one."""
        characters: list[Character] = []
        elements = list(find_children(parent, "p", "tbl", "altChunk"))
        for element, next_tag in zip_longest(elements, map(get_local_name, elements[1:])):
            tag = get_local_name(element)
            if tag == "altChunk":
                self._record_error(UNSUPPORTED_TAGS[tag])
            elif tag == "tbl":
                self.in_references = False
                read_cell = partial(self._parse_cell, reader)
                yield read_table(element, next(self.table_numbers), read_cell)
            else:
                characters += reader.read_paragraph(element)
                mark_tags = set(map(get_local_name, element.iterfind("{*}pPr/{*}rPr/*")))
                if mark_tags & DELETED_TAGS and next_tag == "p":
                    continue
                characters = normalize_characters(characters, reader.detached_texts)
                paragraph = PassageBuilder(characters, self.heading)
                characters = []
                if paragraph.text and self._classify_paragraph(
                    paragraph, element, is_bold=reader.is_all_bold, is_body=is_body
                ):
                    yield paragraph
                yield from self._parse_anchored_elements(reader)

    def _parse_anchored_elements(self, reader: InlineReader) -> Iterator[Block]:
        """Yield the notes and text boxes of the last paragraph, and report unsupported objects."""
        self.detached_passages += [
            PassageBuilder(characters, self.heading, kind)
            for kind, characters in reader.detached_texts
        ]
        reader.detached_texts.clear()
        while reader.anchored_elements:
            element = reader.anchored_elements.pop(0)
            tag = get_local_name(element)
            if tag in UNSUPPORTED_TAGS:
                self._record_error(UNSUPPORTED_TAGS[tag])
                continue
            if tag in NOTE_TAGS:
                element = self.unread_notes.pop(
                    (NOTE_TAGS[tag], get_attribute(element, "id")), None
                )
            passages = [] if element is None else self._parse_story(element)
            if len(passages) == 1 and passages[0].kind == "caption":
                yield passages[0]
            elif passages:
                yield passages

    def _classify_paragraph(
        self, paragraph: PassageBuilder, element: Element, *, is_bold: bool, is_body: bool
    ) -> bool:
        """Set the paragraph's kind, and return false if it is an entry of the reference list."""
        text, style_id = paragraph.text, get_property(element, "pPr/pStyle")
        style_name = (self.styles.resolve_property(style_id, "name") or style_id or "").lower()
        level = get_property(element, "pPr/outlineLvl")
        level = level or self.styles.resolve_property(style_id, "pPr/outlineLvl")
        is_outlined = level != BODY_TEXT_OUTLINE_LEVEL if level else HEADING_STYLE.match(style_name)
        is_bold_heading = (
            is_bold and len(text.split()) <= MAX_BOLD_HEADING_WORDS and not text.endswith(".")
        )
        is_references_heading = bool(REFERENCES_HEADING.fullmatch(text))
        if "caption" in style_name or CAPTION_LABEL.match(text):
            paragraph.kind = "caption"
        elif is_body and (is_outlined or is_bold_heading or is_references_heading):
            paragraph.kind = "heading"
            self.heading = paragraph.heading = text
        elif ("bibliography" in style_name and not has_result_value(text)) or (
            is_body and self.in_references and is_reference_entry(text)
        ):
            paragraph.kind = "reference"
            self.detached_passages.append(paragraph)
            return False
        if is_body and paragraph.kind != "text":
            self.in_references = is_references_heading
        return True

    def _parse_cell(
        self, reader: InlineReader, element: Element
    ) -> tuple[PassageBuilder, list[PassageBuilder]]:
        """Return a cell's paragraphs as one passage, and the passages of what is nested in it."""
        characters: list[Character] = []
        nested_passages: list[PassageBuilder] = []
        for block in self._parse_blocks(element, reader, is_body=False):
            if isinstance(block, PassageBuilder):
                characters += [Character(" "), *block.characters]
            else:
                nested_passages += block
        return PassageBuilder(characters[1:], self.heading), nested_passages
