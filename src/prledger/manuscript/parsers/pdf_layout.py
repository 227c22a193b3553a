"""Extract the lines of a PDF's pages, without line numbers and running heads."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Any

from pypdfium2 import raw

from prledger.manuscript.document import SUPERSCRIPT_PREFIX

# pdfium reports a hyphen at the end of a line as U+0002.
DASHES = {0x02: "-", 0xAD: "-", 0x2010: "-", 0x2011: "-", 0x2012: "–", 0xFE63: "−", 0xFF0D: "−"}
# TeX's T1 fonts may leave these codes unmapped.
T1_CODES = {0x15: "–", 0x16: "—", 0x1B: "ff", 0x1C: "fi", 0x1D: "fl", 0x1E: "ffi", 0x1F: "ffl"}
LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
CHARACTER_REPLACEMENTS = DASHES | T1_CODES | LIGATURES
HIGH_SURROGATES, LOW_SURROGATES = range(0xD800, 0xDC00), range(0xDC00, 0xE000)
THIN_SPACE_EMS, WORD_SPACE_EMS = 0.1, 0.2
MAX_FIGURE_AREA_FRACTION = 0.5
DECIMAL_OR_PERCENTAGE = re.compile(r"\d\.\d|\d%")


@dataclass
class Word:
    """Adjacent characters on one baseline. Coordinates are along and across the text direction."""

    text: str
    left: float
    right: float
    baseline: float
    font_size: float


Line = list[Word]


def _find_figure_text_objects(page: Any) -> set[int]:
    """Return the addresses of the text objects in a page's included graphics.

    A graphic is a form XObject that is clearly smaller than the page, which may itself be one.
    """
    addresses = set[int]()
    for form in page.get_objects(filter=[raw.FPDF_PAGEOBJ_FORM], max_depth=1):
        left, bottom, right, top = form.get_bounds()
        if (right - left) * (top - bottom) < MAX_FIGURE_AREA_FRACTION * math.prod(page.get_size()):
            text_objects = page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT], form=form)
            addresses.update(ctypes.addressof(item.raw.contents) for item in text_objects)
    return addresses


def extract_words(page: Any) -> tuple[list[Word], list[Word]]:
    """Return the words of a pypdfium2 page's body and of its figures, each in drawing order."""
    body_words: list[Word] = []
    figure_words: list[Word] = []
    figure_objects = _find_figure_text_objects(page)
    x, y, matrix, box = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(), raw.FS_RECTF()
    with closing(page.get_textpage()) as text_page:
        handle = text_page.raw
        for index in range(text_page.count_chars()):
            code = _read_code_point(handle, index)
            if code in LOW_SURROGATES:
                continue
            text = CHARACTER_REPLACEMENTS.get(code, chr(code))
            if text.isspace():
                continue
            if not text.isprintable():
                text = "\N{REPLACEMENT CHARACTER}"
            text_object = raw.FPDFText_GetTextObject(handle, index) if figure_objects else None
            is_in_figure = text_object and ctypes.addressof(text_object.contents) in figure_objects
            words = figure_words if is_in_figure else body_words
            raw.FPDFText_GetCharOrigin(handle, index, x, y)
            raw.FPDFText_GetMatrix(handle, index, matrix)
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            font_size = raw.FPDFText_GetFontSize(handle, index) * math.hypot(matrix.c, matrix.d)
            if abs(matrix.a) >= abs(matrix.b):
                left, baseline, width = x.value, y.value, box.right - box.left
            else:  # rotated by 90 degrees, as in a sideways table
                sign = math.copysign(1, matrix.b)
                left, baseline, width = sign * y.value, -sign * x.value, box.top - box.bottom
            if (
                words
                and abs(baseline - words[-1].baseline) < font_size / 10
                and words[-1].left <= left < words[-1].right + THIN_SPACE_EMS * font_size
            ):
                words[-1].text += text
                words[-1].right = left + width
            else:
                words.append(Word(text, left, left + width, baseline, font_size))
    return body_words, figure_words


def _read_code_point(handle: Any, index: int) -> int:
    """Return the code point at `index`, combining a surrogate pair such as a math italic letter."""
    code: int = raw.FPDFText_GetUnicode(handle, index)
    if code in HIGH_SURROGATES:
        low: int = raw.FPDFText_GetUnicode(handle, index + 1)
        if low in LOW_SURROGATES:
            return 0x10000 + (code - HIGH_SURROGATES.start) * 0x400 + low - LOW_SURROGATES.start
    return code


def build_page_lines(pages: list[list[Word]]) -> list[list[Line]]:
    """Group each page's words into lines, without line numbers and running heads."""
    return _remove_running_heads([group_lines(words) for words in _remove_line_numbers(pages)])


def format_line(line: Line) -> str:
    """Join a line's words. A superscript starts with `SUPERSCRIPT_PREFIX`."""
    text, base_word = line[0].text, line[0]
    for previous, word in pairwise(line):
        spacing = (word.left - previous.right) / max(word.font_size, previous.font_size)
        is_superscript = (
            word.baseline > base_word.baseline + base_word.font_size / 5
            and word.font_size < base_word.font_size
        )
        if is_superscript and not DECIMAL_OR_PERCENTAGE.search(word.text):
            text += (SUPERSCRIPT_PREFIX if previous is base_word else "") + word.text
            continue
        is_grouped = re.search(r"(?<![\d.])\d{1,3}$", text) and re.match(r"\d{3}(?!\d)", word.text)
        if is_grouped and spacing < WORD_SPACE_EMS:
            text += "\N{THIN SPACE}"
        elif spacing > THIN_SPACE_EMS or (text[-1].isdigit() and word.text[0].isdigit()):
            text += " "
        text, base_word = text + word.text, word
    return text


def _is_aligned(word: Word, other: Word) -> bool:
    """Return whether two words have the same font size and the same left or right edge."""
    offset = min(abs(word.left - other.left), abs(word.right - other.right))
    return offset < 1 and abs(word.font_size - other.font_size) < 0.1


def _find_line_number_columns(words: list[Word]) -> Iterator[Word]:
    """Yield the first word of each column of line numbers.

    Such a column counts in steps of 1 or 5, and is in a small font or has no text above or below.
    """
    integers = [word for word in words if word.text.isdecimal()]
    text_words = [word for word in words if not word.text.isdecimal()]
    while integers and text_words:
        first = integers[0]
        column = [word for word in integers if _is_aligned(word, first)]
        integers = [word for word in integers if not _is_aligned(word, first)]
        steps = [float(word.text) - float(previous.text) for previous, word in pairwise(column)]
        if len(steps) >= 4 and max(steps.count(1), steps.count(5)) >= 0.8 * len(steps):
            overlaps_text = any(
                word.left < first.right and word.right > first.left for word in text_words
            )
            is_small = first.font_size < 0.7 * median(word.font_size for word in text_words)
            if is_small or not overlaps_text:
                yield first


def _remove_line_numbers(pages: list[list[Word]]) -> list[list[Word]]:
    """Remove the integers that are aligned with a column of line numbers on any page."""
    columns = [word for words in pages for word in _find_line_number_columns(words)]

    def is_line_number(word: Word) -> bool:
        return word.text.isdecimal() and any(_is_aligned(word, column) for column in columns)

    return [[word for word in words if not is_line_number(word)] for words in pages]


def group_lines(words: list[Word]) -> list[Line]:
    """Start a new line wherever the baseline changes or the text moves left."""
    lines = [words[:1]] if words else []
    for previous, word in pairwise(words):
        tolerance = 0.7 * max(word.font_size, previous.font_size)
        if abs(word.baseline - previous.baseline) < tolerance and word.left > previous.left:
            lines[-1].append(word)
        else:
            lines.append([word])
    return lines


def _find_margin_lines(lines: list[Line]) -> Iterator[Line]:
    """Yield a page's bottom and top line, each only if extra space separates it from the text."""
    if not lines:
        return
    bottom_up = sorted(lines, key=lambda line: line[0].baseline)
    for outermost, *inner_lines in (bottom_up, bottom_up[::-1]):
        word = outermost[0]
        if (
            not inner_lines
            or abs(word.baseline - inner_lines[0][0].baseline) > 1.8 * word.font_size
        ):
            yield outermost


def _remove_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    """Remove each margin line that has no result and is a page number or a repeated text."""
    texts_by_line_id = {}  # without digits
    for lines in pages:
        for line in _find_margin_lines(lines):
            text = format_line(line)
            if not re.search(r"(?<![\d.])\d\.\d|\d%", text):
                texts_by_line_id[id(line)] = re.sub(r"\d+", "", text).strip()
    text_counts = Counter(texts_by_line_id.values())
    removed_ids = {
        line_id for line_id, text in texts_by_line_id.items() if not text or text_counts[text] > 1
    }
    return [[line for line in lines if id(line) not in removed_ids] for lines in pages]
