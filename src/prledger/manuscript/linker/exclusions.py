"""Name the reason that a number is not a result. A number without a reason is listed."""

import re
from collections.abc import Collection

from prledger.ledger.measures import MEASURES
from prledger.manuscript.document import NON_PROSE_KINDS, Passage
from prledger.manuscript.linker.horizon_names import NAMED_TIME
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.linker.phrases import stem_word
from prledger.manuscript.linker.tokens import LETTER, SUBSCRIPT_DIGITS, SUPERSCRIPT_DIGITS

_MONTH = (
    "(?-i:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    "|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_YEAR = r"(?:19|20)\d\d"
_FLOAT = "(?:fig(?:ure)?|table|section|eq(?:uation)?|appendix|chapter|ref|algorithm|file)"
_INDEX = r"S?[1-9]\d?(?!\d)[a-h]?"
_DOTTED_INDEX = r"S?[1-9]\d?(?:\.[1-9]\d?)+"
# The name of the group is the reason. A number is excluded only if all of it is in the match.
# Each pattern has examples in tests/manuscript/linker/test_extraction.py.
EXCLUDED_TEXT = re.compile(
    rf"""(?<!\w) (?=[^\s\d]*+\s?\(?S?\d) (?:  # for speed: a digit in this word or the next
      (?P<url> (?:https?://|www\.|doi:|10\.\d{{4,}}/|arxiv:\s?) \S+ | [\w.]+@\w+\.\S+ )
    | (?P<cross_reference> (?={_FLOAT}) (?<!\bthe\s)(?<!\bthis\s) (?:
          {_FLOAT}s?\.?\s? {_DOTTED_INDEX} (?:(?:,\s|\sand\s|[-–])[1-9](?:\.[1-9]\d?)+)*
        | {_FLOAT}s\.?\s? {_INDEX} (?:[-–,]{_INDEX})*
            (?: (?:,\s{_INDEX})* ,?\s(?:and|to|&)\s{_INDEX} )?
        | {_FLOAT}\.?\s?\(? {_INDEX} (?:[-–]{_INDEX})? )
        | §\s?[1-9]\d?(?:\.\d\d?)* )
    | (?P<version> (?:version|release|v\.?)\s?\d+(?:\.\d+){{2,}} | v\d+(?:\.\d+)+
        | (?:version|python|(?-i:R)|stata|sas|spss|matlab|cc.by)\s[1-9]\d?(?:\.\d\d?)*
        | cc.by-\d\.\d )
    | (?P<date> {_YEAR}-[01]\d-[0-3]\d | [0-3]?\d[./][0-3]?\d[./]{_YEAR}
        | [0-3]?\d\s{_MONTH}\b | {_MONTH}\.?\s[0-3]?\d(?:,\s{_YEAR})?(?!\d) )
    | (?P<label> (?:type|stage|grade|phase|(?-i:Model|Step|Study|Experiment|Group|Class|Fold))
        \s\d(?!\d|\sof\b|/) )
    ) | (?P<citation> \[ [1-9]\d{{0,2}} (?:\s?[,–-]\s?[1-9]\d{{0,2}})* \]
        | (?<=\s) \( [1-9]\d{{0,2}} (?:(?:,\s|[–-])[1-9]\d{{0,2}})+ \) )
    | (?P<superscript> \^ (?: [1-9]\d{{0,2}} (?:[,–-][1-9]\d{{0,2}})* | [-−][1-3] ) )""",
    re.VERBOSE | re.IGNORECASE,
)
INTEGER_PAIR = re.compile(r"\D\d+\D+\d+\D")
INTERVAL_PREFIX = re.compile(rf"(?:(?<!\w)(?!{_YEAR})\d+%?|\b(?:CI|IQR|range|interval)\W?)\s?$")
SECTION_NUMBER = re.compile(r"[1-9]\d?(?:\.\d\d?)*\.?\s+(?=[A-Z])")
SHORT_VERSION = re.compile(r"\d(?:\.(?:0|[1-9]\d?)){2,3}")
PREVIOUS_WORD = re.compile(r"([^\W\d_]+)\d*[\s(]+$")
FUNCTION_WORDS = frozenset({"of", "was", "were", "is", "to", "and", "from", "by", "at", "vs"})
NAME_PREFIX = re.compile(rf"(?P<word>{LETTER}+)(?:\d*_?|\d*(?P<hyphen>[-‐‑]))$")
NAME_SUFFIX = re.compile(
    rf"(?!(?:[kKM]|pp)\b){LETTER}{{1,3}}(?!{LETTER})|[-‐‑](?:[A-Z]|sided|tailed|fold (?:cross|CV))"
)
DURATION_SUFFIX = re.compile(
    r"(?:(?:[-–]| to | or )\d+)?[\s‐‑-](?:year|month|week|day|hour|minute|second)s?\b"
)
UNIT_SUFFIX = re.compile(r"\s?(?:[°˚]|(?:[kmµμn][gLlm]|cm|min|ms|k?Hz|mmHg|mmol|bp|kb|[MG]B)\b)")
THRESHOLD_NAME = re.compile("|".join(MEASURES["threshold"].manuscript_names), re.IGNORECASE)
YEAR = re.compile(_YEAR)
YEAR_PREFIX = re.compile(
    r"(?:\b(?:[Ii]n|[Ss]ince|from|between|until|during|before|after|through|years?|early|late|mid"
    rf"|al\.?,?|[A-Z][^\W\dA-Z]+,?)[\s-]\(?|{_YEAR}(?:\s?[-–/,]\s?| to | and ))$"
)
YEAR_RANGE_SUFFIX = re.compile(rf"(?:\s?[-–]\s?| to | and ){_YEAR}(?!\d)")
NEXT_WORD = re.compile(r"[\s-]([^\W\d_]+)")
LIST_MARKER_PREFIX = re.compile(r"(?:^|[:;.,] |\b(?:and|or) )\(?$")


def find_excluded_ranges(
    passage: Passage, count_words: Collection[str]
) -> list[tuple[int, int, str]]:
    """Return the start, end and reason of each range whose numbers are not results."""
    ranges = [
        (*match.span(), str(match.lastgroup).replace("_", "-"))
        for match in EXCLUDED_TEXT.finditer(passage.text)
        if not (match["citation"] and _may_be_results(match, passage, count_words))
    ]
    ranges += [(*match.span(), "duration") for match in NAMED_TIME.finditer(passage.text)]
    if passage.kind == "heading" and (section_number := SECTION_NUMBER.match(passage.text)):
        ranges.append((*section_number.span(), "section number"))
    return ranges


def _may_be_results(match: re.Match[str], passage: Passage, count_words: Collection[str]) -> bool:
    """Return whether bracketed integers may be limits or counts, and not a citation."""
    before = passage.text[max(0, match.start() - 30) : match.start()]
    if passage.cell or (INTEGER_PAIR.fullmatch(match[0]) and INTERVAL_PREFIX.search(before)):
        return True
    if match[0].startswith("["):
        return False
    word, numbers = PREVIOUS_WORD.search(before), list(map(int, re.findall(r"\d+", match[0])))
    return not word or stem_word(word[1]) in count_words or numbers != sorted(set(numbers))


def find_exclusion_reason(numeral: Numeral, count_words: Collection[str]) -> str | None:
    """Return why the numeral's form and adjacent text show that it is no result, or None."""
    passage = numeral.passage
    if passage.kind in NON_PROSE_KINDS and (passage.kind == "code" or not _is_result_like(numeral)):
        return passage.kind
    if not numeral.is_parsed:
        return _classify_unparsed(numeral, count_words)
    if not numeral.is_integer or numeral.is_uncertainty:
        return None
    before = passage.text[max(0, numeral.start - 30) : numeral.start]
    after = passage.text[numeral.end : numeral.end + 30]
    if _is_identifier(before, after, count_words):
        return "identifier"
    if UNIT_SUFFIX.match(after) and not (passage.cell or THRESHOLD_NAME.search(before + after)):
        return "measurement"
    if numeral.is_percentage or numeral.components["thousands"] or numeral.components["sign"]:
        return None
    if DURATION_SUFFIX.match(after) and not (passage.cell and after.startswith(" ")):
        return "duration"
    return None if passage.cell else _classify_prose_integer(numeral, before, after, count_words)


def _is_result_like(numeral: Numeral) -> bool:
    """Return whether the numeral is a percentage, or a decimal that is not a locator."""
    return numeral.has_percent_sign or bool(
        re.fullmatch(r"\D{0,2}(?:\d{0,2}[.·]|0,)\d+(?:[eE]\W?\d+|\s?×.*)?", numeral.text)
    )


def _classify_unparsed(numeral: Numeral, count_words: Collection[str]) -> str | None:
    """Return the reason for a script digit or a version number."""
    text, before = numeral.text, numeral.passage.text[max(0, numeral.start - 30) : numeral.start]
    if before.strip() and not text.strip(SUPERSCRIPT_DIGITS) and text[0] != "⁰":
        return "superscript"
    if before[-1:].isalpha() and not text.strip(SUBSCRIPT_DIGITS):
        return "identifier"
    if SHORT_VERSION.fullmatch(text) and (word := PREVIOUS_WORD.search(before)):
        is_name = word[1] not in FUNCTION_WORDS and stem_word(word[1]) not in count_words
        return "version" if is_name else None
    return None


def _is_identifier(before: str, after: str, count_words: Collection[str]) -> bool:
    """Return whether an integer between `before` and `after` is part of a name, such as "16S"."""
    if NAME_SUFFIX.match(after):
        return True
    if not before or before[-1] == " " or not (prefix := NAME_PREFIX.search(before)):
        return False
    word = prefix["word"]
    return not prefix["hyphen"] or not (
        word.lower() in ("ci", "iqr", "to") or stem_word(word) in count_words
    )


def _classify_prose_integer(
    numeral: Numeral, before: str, after: str, count_words: Collection[str]
) -> str | None:
    """Return the reason for a year or for the marker of an enumeration."""
    if YEAR.fullmatch(numeral.text):
        word = match[1] if (match := NEXT_WORD.match(after)) else ""
        is_plural = len(word) > 3 and word.endswith("s")
        is_count = is_plural or word == "of" or stem_word(word) in count_words or after[:1] == "/"
        is_year = YEAR_PREFIX.search(before) or YEAR_RANGE_SUFFIX.match(after)
        return "year" if is_year and not is_count else None
    is_marker = re.match(r"\) \w" if before else r"[.)] \w", after)
    if len(numeral.text) == 1 and is_marker and LIST_MARKER_PREFIX.search(before):
        is_inside_parentheses = before.endswith(", ")  # "(range 2, 5) in"
        return None if is_inside_parentheses else "list marker"
    return None
