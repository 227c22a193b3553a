"""Parse a journal's PDF proof into paragraphs, in the order in which its text is drawn."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import pypdfium2

from prledger.errors import InputError
from prledger.manuscript.document import Edit, Manuscript, Passage
from prledger.manuscript.parsers.pdf_layout import (
    Line,
    Word,
    build_page_lines,
    extract_words,
    format_line,
    group_lines,
)

CELL_SPACE_EMS = 1.1
CAPTION_LABEL = re.compile(r"(?i:table|figure|fig\.) S?\d+([.:]| [A-Z|])")
REFERENCES_HEADING = re.compile(r"(?i)[\d. ]*(references|bibliography|(works|literature) cited)")
SENTENCE_END = re.compile(r"[.?!](\^\S+)?$")
YEAR = re.compile(r"\b(19|20)\d\d\b")
# A line break inside a word, a number or a range.
MID_TOKEN_BREAK = re.compile(r"(\S[-–]|−|\d/)\n|\b0\.\n\d|\d\n–\d")
URL_BREAK = re.compile(r"https?:\S*\n\S*(/|[a-z]\.\w|\d\.[a-z])")


class _TextLine(NamedTuple):
    page_number: int
    words: Line
    text: str

    @property
    def baseline(self) -> float:
        return self.words[0].baseline

    @property
    def font_size(self) -> float:
        return max(word.font_size for word in self.words)


def read_pdf(path: Path) -> Manuscript:
    """Parse a PDF. A passage's heading is its page, and a page without text is a parse error."""

    def reject_edits(edits: Sequence[Edit]) -> dict[Path, bytes]:
        raise InputError(f"{path.name} is a PDF, which cannot be updated. Update the manuscript.")

    page_words = _read_page_words(path)
    pages = build_page_lines([body_words for body_words, _ in page_words])
    figure_pages = [group_lines(figure_words) for _, figure_words in page_words]
    parse_errors = [
        f"{path.name}, page {page_number}: there is no text to read. Is it a picture?"
        for page_number, lines in enumerate(pages, 1)
        if not (lines or figure_pages[page_number - 1])
    ]
    passages, in_references = [], False
    for page_number, text in _iter_paragraphs(pages):
        is_caption, heading = CAPTION_LABEL.match(text), f"page {page_number}"
        if in_references and not is_caption and YEAR.search(text):
            passages.append(Passage(text, path, heading, "reference"))
            continue
        in_references = bool(REFERENCES_HEADING.fullmatch(text))
        passages.append(Passage(text, path, heading, "caption" if is_caption else "text"))
    passages += (
        Passage(text, path, f"page {page_number}", "figure")
        for page_number, text in _iter_paragraphs(figure_pages)
    )
    return Manuscript(passages, [path], reject_edits, parse_errors)


def _read_page_words(path: Path) -> list[tuple[list[Word], list[Word]]]:
    pages = []
    try:
        with closing(pypdfium2.PdfDocument(path.read_bytes())) as document:
            for page in document:
                with closing(page):
                    pages.append(extract_words(page))
    except pypdfium2.PdfiumError as error:
        raise InputError(
            f"{path.name} cannot be opened: {error}\nIs it a whole PDF, with no password?"
        ) from None
    return pages


def _iter_paragraphs(pages: list[list[Line]]) -> Iterator[tuple[int, str]]:
    """Yield the first page number and the text of each paragraph or table row."""
    lines = [
        _TextLine(page_number, words, format_line(words))
        for page_number, page in enumerate(pages, 1)
        for words in page
    ]
    if not lines:
        return
    document_text = "\n".join(line.text for line in lines)
    spacings = [previous.baseline - line.baseline for previous, line in pairwise(lines)]
    usual_spacing = median([spacing for spacing in spacings if spacing > 0] or [0])
    page_number, text = lines[0].page_number, lines[0].text
    for previous, line in pairwise(lines):
        is_break = _is_paragraph_break(previous, line, usual_spacing)
        if is_break and not _is_mid_token_break(previous.text, line.text):
            yield page_number, text
            page_number, text = line.page_number, line.text
        else:
            text = _append_line(text, line.text, document_text)
    yield page_number, text


def _is_paragraph_break(previous: _TextLine, line: _TextLine, usual_spacing: float) -> bool:
    """Return whether the layout starts a new paragraph or table row at `line`."""
    spacing, font_size = previous.baseline - line.baseline, line.font_size
    is_indented = line.words[0].left > previous.words[0].left + font_size / 2
    is_new_column = spacing < 0
    ends_sentence = SENTENCE_END.search(previous.text) is not None
    return (
        (ends_sentence and (is_indented or is_new_column))
        or spacing > max(1.35 * usual_spacing, 1.5 * font_size)
        or abs(font_size - previous.font_size) > 0.5
        or (_is_table_row(previous.words) and _is_table_row(line.words))
        or REFERENCES_HEADING.fullmatch(previous.text) is not None
    )


def _is_table_row(words: Line) -> bool:
    """Return whether a line has a number, and a wide space that does not follow a sentence."""
    has_cell_space = any(
        (word.left - previous.right) / word.font_size > CELL_SPACE_EMS
        for previous, word in pairwise(words)
        if previous.text[-1] not in ".:?!"
    )
    return has_cell_space and any(word.text[0].isdigit() for word in words)


def _is_mid_token_break(text: str, next_line: str) -> bool:
    return MID_TOKEN_BREAK.search(f"{text[-3:]}\n{next_line[:2]}") is not None


def _append_line(text: str, next_line: str, document_text: str) -> str:
    """Append a line. A final hyphen is removed, unless `document_text` has the word with it."""
    if URL_BREAK.search(f"{text[-200:]}\n{next_line}"):
        return text + next_line
    word_start, word_end = re.search(r"[^\W\d]+-$", text[-40:]), re.match(r"[a-z]+", next_line)
    if word_start and word_end and word_start[0] + word_end[0] not in document_text:
        return text[:-1] + next_line
    return text + next_line if _is_mid_token_break(text, next_line) else f"{text} {next_line}"
