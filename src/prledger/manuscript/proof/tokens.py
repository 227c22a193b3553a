"""Split text into words and numbers whose keys do not depend on a journal's house style."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from prledger.manuscript.document import CITATION_PLACEHOLDER, MACRO_PLACEHOLDER, Passage

UNMAPPED_GLYPH = "\N{REPLACEMENT CHARACTER}"
CONTEXT_CHARACTER_COUNT = 40
DASHES = "-‐‑‒–−﹣－"
OPERATORS = {"<=": "≤", ">=": "≥", "⩽": "≤", "⩾": "≥", "≦": "≤", "≧": "≥", "+/-": "±", "+/−": "±"}
SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
EXPONENT = rf"(?:\^[{DASHES}+]?\s?\d+|⁻?[{SUPERSCRIPT_DIGITS}]+)"
TOKEN = re.compile(
    rf"""
    (?:(?P<operator><=|>=|\+/[-−]|[<>≤≥⩽⩾≦≧±≠])\s*)?
    (?:(?P<sign>
        (?<![\w%)\]{DASHES}])[{DASHES}] | (?<=[\d%][{DASHES}])[−‐‑] | (?<=\d–)- | (?<=\d--)-
        | (?<=\bto)− | (?:(?<=[=<>≤≥(\[])|(?<=[=<>≤≥]\s))[{DASHES}]\s
        | (?:(?<=[^\W\d]{{2}}\s)|(?<=[,;]\s))−\s | (?<![\w%])[-−][\u2009\u202f]
    ))?
    (?P<mantissa>
        0,\d+(?![\d.,]\d)
        | (?:[1-9]\d{{0,2}}(?:[,\u2009\u202f\xa0]\d{{3}})+(?!\d)|\d+)(?:[.·]\d+)?
        | (?<![\w.)\]%{CITATION_PLACEHOLDER}])[.·]\d+
    )
    (?:[eE](?P<exponent>[{DASHES}+]?\d+)(?![^\W\d]) | \s?[×x·⋅*]\s?10(?P<power>{EXPONENT})
        | (?<=(?<![\d.])10)(?P<bare_power>{EXPONENT}))?
    | (?P<superscript>[{SUPERSCRIPT_DIGITS}]+)
    | (?P<word>[^\W\d_{SUPERSCRIPT_DIGITS}]+(?:[-‐‑\xad'’]?[^\W\d_{SUPERSCRIPT_DIGITS}]+)*+
        | [%+<>≤≥])
    | (?P<macro>{MACRO_PLACEHOLDER})
    """,
    re.VERBOSE,
)
INTEGER_LIST = rf"[1-9]\d{{0,2}}(?:\s?[,;{DASHES}]+\s?[1-9]\d{{0,2}})*"
# A list in brackets after a number is an interval, and a superscript of "R" or "cm" is a power.
CITATION = re.compile(
    rf"(?<![\d%])(?<![\d%]\s)(?P<bracket>\[{INTEGER_LIST}\])"
    rf"|(?:(?<=[^\W\d]{{3}})|(?<=[^\w]))(?P<superscript>\^{INTEGER_LIST}(?![.\d]\d))"
    r"|(?:\bal\.?|\b[A-Z][^\W\d]+),?\s\(?(?P<year>(?:19|20)\d\d)[a-z]?[);]"
)
URL = re.compile(r"(?i)(?:https?:|www\.|doi:\s?|arxiv:\s?|\b10\.\d{4,}/)\S*")
ADJACENT_GLYPH = re.compile(rf"{UNMAPPED_GLYPH}\s?[.·]?\d|\d\s?{UNMAPPED_GLYPH}")


@dataclass(frozen=True, eq=False)
class Token:
    """A word, a number or a macro without a value, at `passage.text[start:end]`.

    Attributes
    ----------
    key
        The case-folded word, or the number's operator, sign, digits and exponent.
    citation_style
        The name of the group of `CITATION` that contains the number, or "".
    is_result
        Whether the number has decimals, a sign, an operator, an exponent or a percent sign.
    """

    key: str
    kind: Literal["word", "number", "macro"]
    passage: Passage
    start: int
    end: int
    citation_style: str = ""
    is_result: bool = False

    @property
    def text(self) -> str:
        """The token as it is printed."""
        return self.passage.text[self.start : self.end]

    @property
    def context(self) -> str:
        """The token with the text around it, after its headings if it is in a table."""
        start = max(0, self.start - CONTEXT_CHARACTER_COUNT)
        text = self.passage.text[start : self.end + CONTEXT_CHARACTER_COUNT]
        return f"{cell.headings}: {text}" if (cell := self.passage.cell) else text

    @property
    def location(self) -> str:
        """The file name, with the line number, or else the section heading or page."""
        line_number = self.passage.get_line_number(self.start)
        position = f"line {line_number}" if line_number else self.passage.heading
        return ", ".join(filter(None, [self.passage.path.name, position]))

    @property
    def has_unmapped_glyph(self) -> bool:
        """Whether a character without a Unicode mapping is adjacent to the token's digits."""
        text = self.passage.text[max(0, self.start - 2) : self.end + 2]
        return ADJACENT_GLYPH.search(text) is not None


def tokenize_passage(passage: Passage) -> Iterator[Token]:
    """Yield the tokens of `passage`, without punctuation and URLs."""
    text = URL.sub(lambda match: " " * len(match[0]), passage.text)
    citation_styles = {
        offset: match.lastgroup or ""
        for match in CITATION.finditer(text)
        for offset in range(*match.span(match.lastgroup or 0))
    }
    for match in TOKEN.finditer(text):
        start, end = match.span()
        if match["word"]:
            characters = unicodedata.normalize("NFKD", match["word"]).casefold()
            key = "".join(filter(str.isalnum, characters)) or match["word"]
            yield Token(key, "word", passage, start, end)
        elif match["macro"]:
            yield Token(MACRO_PLACEHOLDER, "macro", passage, start, end)
        elif match["superscript"]:
            yield Token(unicodedata.normalize("NFKC", match[0]), "number", passage, start, end)
        else:
            key = _normalize_number(match)
            is_result = not key.isdecimal() or text[end : end + 2].lstrip().startswith("%")
            style = "" if passage.cell else citation_styles.get(start, "")
            yield Token(key, "number", passage, start, end, style, is_result)


def _normalize_number(match: re.Match[str]) -> str:
    """Return the number of a `TOKEN` match in the form "<-0.50e-3", with its trailing zeros."""
    digits = re.sub(r"·|(?<=^0),", ".", match["mantissa"])
    digits = re.sub(r"^\.", "0.", re.sub(r"[,\s]", "", digits))
    if exponent := match["exponent"] or match["power"] or match["bare_power"]:
        exponent = re.sub(rf"[{DASHES}]", "-", unicodedata.normalize("NFKC", exponent))
        exponent = re.sub(r"[\^+\s]|(?<!\d)0+(?=\d)", "", exponent)
        digits = f"{'1' if match['bare_power'] else digits}e{exponent}"
    operator = match["operator"] or ""
    return OPERATORS.get(operator, operator) + ("-" if match["sign"] else "") + digits
