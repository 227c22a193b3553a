"""Account for every digit of a passage, as a numeral or as an exclusion with a reason."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from prledger.manuscript.document import Passage
from prledger.manuscript.linker.exclusions import find_excluded_ranges, find_exclusion_reason
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.linker.phrases import stem_word
from prledger.manuscript.linker.tokens import LETTER, MINUS, find_tokens

PERCENT_SUFFIX = re.compile(r"[\s-]?(?:per\s?cent|pp\b)|(?:\(\d+\)|\))%")
PERCENT_HEADING = re.compile(r"(?<!\d)(?<!\d\s)%|\b[Pp]ercent")
RANGE_SEPARATOR = re.compile(rf"\s?(?:{MINUS}|±|to|\+/-)\s?|_")
NAME_CHARACTER = re.compile(LETTER)
NUMERATOR_BEFORE = re.compile(r"\d(?:\s?/\s?| (?:out )?of (?:the )?)$")
DENOMINATOR_OR_PERCENTAGE_AFTER = re.compile(r"(?:\s?/\s?| (?:out )?of (?:the )?)\d|\s\([\d.]+\s?%")
MULTIPLIER_SUFFIX = re.compile(r"[^\W\d]|-[^\W\d]|\s(?:time|fold)s?\b")
WORD = re.compile(r"[^\W\d_]+")

type ValueTest = Callable[[str, int], bool]


@dataclass(frozen=True)
class Exclusion:
    """The digits at `passage.text[span[0]:span[1]]`, and the `reason` that they are no result."""

    text: str
    span: tuple[int, int]
    reason: str


def scan_digits(
    passage: Passage, count_words: Collection[str], is_value: ValueTest | None = None
) -> list[Numeral | Exclusion]:
    """Return a numeral or an exclusion for every number token, in order.

    `count_words` are the stems of words that make a nearby integer a count. Where `is_value`
    holds for the text and an offset, a duration or a measurement is a numeral too.
    """
    text, cell = passage.text, passage.cell
    spans = list(find_tokens(text, is_cell=bool(cell)))
    if not spans:
        return []
    excluded_ranges = find_excluded_ranges(passage, count_words)
    has_percent_heading = bool(cell and PERCENT_HEADING.search(cell.headings))
    items: list[Numeral | Exclusion] = []
    percentage_start = None
    # The scan runs backwards, because the percent sign in "91.7–95%" applies to both numbers.
    for start, end in reversed(spans):
        is_percentage = bool(
            text[end - 1] in "%％"
            or has_percent_heading
            or (percentage_start and RANGE_SEPARATOR.fullmatch(text, end, percentage_start))
            or PERCENT_SUFFIX.match(text, end)
        )
        percentage_start = start if is_percentage else None
        numeral = Numeral(passage, start, end, is_percentage)
        reason = next(
            (name for low, high, name in excluded_ranges if low <= start and end <= high), None
        ) or find_exclusion_reason(numeral, count_words)
        is_quantity = numeral.is_integer and reason in (None, "duration", "measurement")
        if (
            is_quantity
            and is_value
            and text[end : end + 1] not in ("-", "‐", "‑")
            and is_value(text, start)
        ):
            items.append(numeral)
        elif reason:
            items.append(Exclusion(numeral.text, (start, end), reason))
        else:
            items.append(_qualify_numeral(numeral, count_words))
    return items[::-1]


def find_numerals(
    passage: Passage, count_words: Collection[str], is_value: ValueTest | None = None
) -> list[Numeral]:
    """Return the numbers of a passage that are not excluded."""
    return [
        item for item in scan_digits(passage, count_words, is_value) if isinstance(item, Numeral)
    ]


def _qualify_numeral(numeral: Numeral, count_words: Collection[str]) -> Numeral:
    """Mark a bare integer, and extend a decimal that is fused with a name, such as "F10.91"."""
    text, start = numeral.passage.text, numeral.start
    if not numeral.is_integer:
        is_fused = start and text[start].isdecimal() and NAME_CHARACTER.match(text, start - 1)
        return replace(numeral, start=start - 1) if is_fused else numeral
    if numeral.is_percentage or numeral.is_uncertainty or _is_count(numeral, count_words):
        return numeral
    return replace(numeral, is_bare_integer=True)


def _is_count(numeral: Numeral, count_words: Collection[str]) -> bool:
    """Return whether the context of an integer shows that it is a count."""
    text = numeral.passage.text
    before = text[max(0, numeral.start - 80) : numeral.start]
    after = text[numeral.end : numeral.end + 60]
    if MULTIPLIER_SUFFIX.match(after):  # 12k, 10-fold
        return False
    if numeral.passage.cell or numeral.components["thousands"] or before.endswith("@"):
        return True  # "@" precedes the row count in "P@100"
    if NUMERATOR_BEFORE.search(before) or DENOMINATOR_OR_PERCENTAGE_AFTER.match(after):
        return True
    next_words = WORD.findall(re.split(r"[.,;:()]", after)[0])[:4]
    previous_words = WORD.findall(re.split(r"[.;]\s", before)[-1])
    if numeral.value < 10:
        previous_words = previous_words[-3:]
    if 1900 <= numeral.value < 2100:  # may be a year, unless it is explicitly a count
        precedes_count_word = any(stem_word(word) in count_words for word in next_words[:2])
        return before.rstrip().endswith("=") or precedes_count_word
    if numeral.value >= 20 and any(len(word) > 3 and word.endswith("s") for word in next_words):
        return True  # it precedes a plural
    return any(stem_word(word) in count_words for word in next_words + previous_words)
