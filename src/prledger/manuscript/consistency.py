"""Find numbers that contradict each other, whether or not they are in the ledger."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.linker.tokens import MINUS

MAX_ALTERNATIVE_ESTIMATES = 3
_INTERVAL_NAME = r"(?:\b(?:CIs?|CrI)\b|(?i:(?:confidence|credible) (?:interval|limit)s?))"
INTERVAL_NAME = re.compile(_INTERVAL_NAME)
LEVEL_SUFFIX = re.compile(rf"[\s-]*(?:[^\W\d]+ )?{_INTERVAL_NAME}")
INTERVAL_PREFIX = re.compile(rf"{_INTERVAL_NAME}(?:[\s=:,(\[\])]|\b(?:CI|of|was|from)\b)*$")
# The text from an estimate to the name of its interval: ", 95% ", " in the test set (DeLong 95% ".
INTERVAL_CONNECTOR = re.compile(
    r"(?P<words>(?: [^\W\d]+){0,5}?)\)?\s*[(\[,;]?\s*(?:with an? )?(?:[^\W\d]+ )?"
    r"(?:[\d.]+\s?%[\s-]*(?:[^\W\d]+ )?)?"
)
LIMIT_SEPARATOR = re.compile(rf"\s*(?:{MINUS}{{1,2}}|to|(?P<comma>[,;]))\s*")
OPENING_BRACKET, CLOSING_BRACKET = re.compile(r"\s*[(\[]\s*"), re.compile(r"\s*[)\];]")
SPREAD_NAME = re.compile(r"\b(?:IQR|Q1)\b|(?i:quartile|percentile|\brange)")
COMPARISON = re.compile(r"\b(?:to|vs?|versus|and|compared|against|than)\b")
QUALIFIER = re.compile(r"\b(?:at|in|on|for|among|per|[PpNn])\b|[(/±]|^ (?:out )?of $")
SENTENCE_END = re.compile(r"(?<!\bvs)(?<!\bv)[.!?]\s")

FRACTION_BAR = re.compile(r"\s?/\s?| (?:[^\W\d]+ )?(?:out )?of (?:the |all )?")
_NOUN = r"(?: [^\W\d][\w-]*){0,2}(?: (?:were|was) [^\W\d]+)?"
PERCENTAGE_OPENING = re.compile(rf"{_NOUN}\s?[(\[]|\s?[,;=]\s?")
FRACTION_OPENING = re.compile(r"(?: of(?: [^\W\d]+){1,2})?\s?[(\[](?:n\s?=\s?)?")
GROUP_END = re.compile(r"\s?(?:[)\];,]|\.(?!\d)|$)")
FRACTION_END = re.compile(rf"(?P<noun>{_NOUN})[)\];,]")
INFIX_DENOMINATOR = re.compile(r"[)\]] (?:out )?of (?:the |all )?")


@dataclass(frozen=True)
class Inconsistency:
    """A contradiction between `numeral` and the numbers beside it."""

    numeral: Numeral
    message: str


def find_inconsistencies(
    numerals: Iterable[Numeral], weighted_numerals: Container[Numeral] = ()
) -> list[Inconsistency]:
    """Return each interval and fraction that contradicts its estimate or percentage.

    `numerals` are in document order. A percentage in `weighted_numerals` is known to be weighted,
    so it need not equal the ratio of the counts beside it.
    """
    inconsistencies: list[Inconsistency] = []
    for _, group in groupby(numerals, lambda numeral: numeral.passage):
        values = [numeral for numeral in group if numeral.is_parsed and not _is_level(numeral)]
        for index in range(len(values) - 1):
            inconsistencies.extend(_check_interval(values, index))
            inconsistencies.extend(_check_fraction(values, index, weighted_numerals))
    return inconsistencies


def _is_level(numeral: Numeral) -> bool:
    return numeral.has_percent_sign and bool(LEVEL_SUFFIX.match(numeral.passage.text, numeral.end))


def _get_text_between(left: Numeral, right: Numeral) -> str:
    return left.passage.text[left.end : right.start]


def _get_context(numeral: Numeral) -> str:
    """Return the text of the sentence before the numeral, and its table's headings and caption."""
    text, cell = numeral.passage.text, numeral.passage.cell
    sentence = SENTENCE_END.split(text[max(0, numeral.start - 300) : numeral.start])[-1]
    return f"{sentence} {cell.headings} {cell.caption}" if cell else sentence


def _check_interval(numerals: Sequence[Numeral], index: int) -> Iterator[Inconsistency]:
    """Check the interval whose lower limit is at `index`, if there is one."""
    low, high = numerals[index : index + 2]
    text = low.passage.text
    separator = LIMIT_SEPARATOR.fullmatch(text, low.end, high.start)
    if not separator or (high.exponent and not low.exponent):  # "0.9–1.5 × 10^-3" shares a power
        return
    estimate = numerals[index - 1] if index else None
    if name := INTERVAL_PREFIX.search(text, max(0, low.start - 50), low.start):
        if estimate and not _is_estimate_of(estimate, low, name.start()):
            estimate = None
    elif not (estimate and _is_unnamed_interval(estimate, low, high, bool(separator["comma"]))):
        return
    interval = text[low.start : high.end]
    if estimate and _is_change(estimate, low, high) and not name:
        return
    if _exceeds(low.value, high.value, low.resolution + high.resolution):
        yield Inconsistency(low, f"the lower limit of the interval {interval} exceeds the upper")
    elif estimate and not any(
        _contains(low, high, value, resolution)
        for value, resolution in _list_interpretations(numerals[:index], high)
    ):
        yield Inconsistency(estimate, f"{estimate.text} is outside its interval {interval}")


def _is_estimate_of(estimate: Numeral, low: Numeral, name_start: int) -> bool:
    """Return whether `estimate` is the subject of the interval that is named at `name_start`."""
    connector = INTERVAL_CONNECTOR.fullmatch(estimate.passage.text, estimate.end, name_start)
    if not connector or (estimate.is_bare_integer and not low.is_integer):
        return False
    return not connector["words"] or (
        not estimate.is_integer and estimate.resolution == low.resolution
    )


def _is_unnamed_interval(estimate: Numeral, low: Numeral, high: Numeral, has_comma: bool) -> bool:
    """Return whether the numerals are typed like "0.91 (0.88–0.94)" and are no range or pair."""
    text = low.passage.text
    if not (
        OPENING_BRACKET.fullmatch(text, estimate.end, low.start)
        and CLOSING_BRACKET.match(text, high.end)
    ):
        return False
    context = _get_context(estimate)
    if SPREAD_NAME.search(context):
        return False
    if INTERVAL_NAME.search(context) and (low.passage.cell or not low.is_integer):
        return True
    if estimate.resolution != low.resolution or low.resolution != high.resolution:
        return False
    if low.resolution >= 1:  # "85% [12-14]" has a citation
        return high.has_percent_sign and not has_comma
    return not has_comma or text[high.end] == "]"


def _is_change(estimate: Numeral, first: Numeral, second: Numeral) -> bool:
    """Return whether the estimate is the absolute or relative change in "0.05 (0.80 to 0.85)"."""
    if _get_text_between(first, second).strip() != "to":
        return False
    change, tolerance = abs(second.value - first.value), first.resolution + estimate.resolution / 2
    if estimate.is_percentage and first.value:
        scale = 100 / abs(first.value)
        if abs(change * scale - abs(estimate.value)) <= tolerance * scale:
            return True
    return abs(change - abs(estimate.value)) <= tolerance


def _list_interpretations(
    numerals: Sequence[Numeral], high: Numeral
) -> Iterator[tuple[float, float]]:
    """Yield each value, with its resolution, that an interval after `numerals` may belong to."""
    estimate = numerals[-1]
    values = [(estimate.value, estimate.resolution)]
    if estimate.bound:
        values.append((high.value, high.resolution))
    for index in range(len(numerals) - 2, -1, -1)[:MAX_ALTERNATIVE_ESTIMATES]:
        left, right = numerals[index : index + 2]
        connector = _get_text_between(left, right)
        resolution = left.resolution + right.resolution
        if SENTENCE_END.search(connector) or connector.startswith((")", "]")):
            break
        if right.value and FRACTION_BAR.fullmatch(connector):  # "89/115 (95% CI 69–84)"
            values += [(scale * left.value / right.value, 0) for scale in (1, 100)]
        if QUALIFIER.search(connector):  # "0.91 at a threshold of 0.5 (95% CI 0.88–0.94)"
            values.append((left.value, left.resolution))
        if COMPARISON.search(connector):  # "0.85 vs 0.80 (95% CI 0.01–0.09)"
            values.append((abs(left.value - right.value), 2 * resolution))
    scales = [1.0]
    if estimate.is_percentage != high.is_percentage:
        scales.append(0.01 if estimate.is_percentage else 100)
    if not estimate.components["sign"]:  # "fell by 0.05 (95% CI −0.08 to −0.02)"
        scales += [-scale for scale in scales]
    for value, resolution in values:
        yield from ((value * scale, resolution * abs(scale)) for scale in scales)


def _exceeds(value: float, limit: float, total_resolution: float) -> bool:
    """Return whether `value` is above `limit` by more than the rounding of both explains."""
    return value - limit > total_resolution * (0.5 - 1e-6)


def _contains(low: Numeral, high: Numeral, value: float, resolution: float) -> bool:
    return not (
        _exceeds(low.value, value, low.resolution + resolution)
        or _exceeds(value, high.value, high.resolution + resolution)
    )


def _check_fraction(
    numerals: Sequence[Numeral], index: int, weighted_numerals: Container[Numeral]
) -> Iterator[Inconsistency]:
    """Check the fraction whose numerator is at `index`, if there is one with a percentage."""
    numerator = numerals[index]
    if not numerator.is_integer or not (parts := _find_fraction(numerals, index)):
        return
    denominator, percentage = parts
    if denominator.value <= 0 or numerator.value < 0 or percentage in weighted_numerals:
        return
    text, context = numerator.passage.text, _get_context(percentage)
    expected = 100 * numerator.value / denominator.value
    is_pair = "/" in _get_text_between(numerator, denominator) and (
        expected > 100 or re.search(r"(?i)\b(?!n/n\b)[a-z]+/[a-z]+", context)  # "male/female"
    )
    if is_pair or re.search(r"(?i)\bweighted", context):
        return
    values = [expected]
    ending = FRACTION_END.match(text, denominator.end)
    if percentage.start < numerator.start and ending and ending["noun"]:
        values.append(100 - expected)  # "an error rate of 23% (89 of 115 correct)"
    if not any(percentage.matches_value(value / 100) for value in values):
        yield Inconsistency(
            percentage,
            f"{numerator.text} of {denominator.text} is "
            f"{expected:.{len(percentage.components['decimals'])}f}%, not {percentage.text}",
        )


def _find_fraction(numerals: Sequence[Numeral], index: int) -> tuple[Numeral, Numeral] | None:
    """Return the denominator and the percentage of the numerator at `index`, or None."""
    numerator, second = numerals[index : index + 2]
    text = numerator.passage.text
    previous = numerals[index - 1] if index else None
    third = numerals[index + 2] if index + 2 < len(numerals) else None
    if text[numerator.start - 1 : numerator.start] == "/":
        return None
    if second.is_integer and FRACTION_BAR.fullmatch(text, numerator.end, second.start):
        opening = previous and FRACTION_OPENING.fullmatch(text, previous.end, numerator.start)
        if previous and opening and previous.is_percentage and not previous.is_integer:
            is_limit = index > 1 and LIMIT_SEPARATOR.fullmatch(
                text, numerals[index - 2].end, previous.start
            )
            if FRACTION_END.match(text, second.end) and not is_limit:  # "77% (89/115)"
                return second, previous
        if third and _is_enclosed_percentage(second, third):  # "89 of 115 cases (77%)"
            return second, third
    elif (
        third
        and third.is_integer
        and INFIX_DENOMINATOR.fullmatch(text, second.end, third.start)
        and _is_enclosed_percentage(numerator, second)
    ):  # "89 (77%) of 115"
        return third, second
    return None


def _is_enclosed_percentage(count: Numeral, percentage: Numeral) -> bool:
    """Return whether `percentage` follows `count` in brackets or between punctuation."""
    text = count.passage.text
    return bool(
        percentage.is_percentage
        and PERCENTAGE_OPENING.fullmatch(text, count.end, percentage.start)
        and GROUP_END.match(text, percentage.end)
    )
