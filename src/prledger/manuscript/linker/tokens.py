"""Split text into number tokens, so that every digit belongs to exactly one of them."""

import re
import unicodedata
from collections.abc import Iterator

# U+F02D is the minus of the Symbol font.
UNAMBIGUOUS_MINUS_SIGNS = "\u2212\uf02d\u02d7\u2796"
MINUS_SIGNS = "-\u2010\u2011\u2012\u2013\u2014\u2015\ufe63\uff0d" + UNAMBIGUOUS_MINUS_SIGNS
SUPERSCRIPT_DIGITS, SUBSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹", "₀₁₂₃₄₅₆₇₈₉"
# Character classes, for use in patterns.
MINUS = f"[{MINUS_SIGNS}]"
POINT = "[.·⋅∙\uff0e\u066b]"
LETTER = "[A-Za-zÀ-ÖØ-öø-ɏΑ-ω]"  # scripts in which a space separates a word from a number

_UNSIGNED_NUMBER = rf"""
    (?: (?= {POINT}?\d ) (?! 10 (?: \^ | [⁻⁺{SUPERSCRIPT_DIGITS}] ) )
        (?P<integer> [1-9]\d{{0,2}} (?P<thousands>[,'’\u2009\u202f\u00a0]) \d{{3}}     # 1,277
            (?:(?P=thousands)\d{{3}})* (?!\d) | \d*+ )
        (?: (?P<point> \. | {POINT}(?!10[\^⁻]) | (?<!\d,\d)(?<!\d,\d\d),(?!\d+[.,]\d) )  # 0,85
            (?P<decimals>\d++) )?
      | (?=10) )
    (?: (?P<times> (?<=\d)[eE] | (?<=\d)\s?[×x*·⋅∙]\s?10(?:\^|(?={MINUS}|[⁻⁺{SUPERSCRIPT_DIGITS}]))
            | (?<!\d)10\^? )                                                        # 10^-50
        (?P<exponent> (?:{MINUS}\s?|\+)?\d{{1,3}}(?!\.?\d) | [⁻⁺]?[{SUPERSCRIPT_DIGITS}]{{1,3}} ) )?
    (?(integer)|(?(times)|(?!))) (?P<percent> \s?[%％] )?"""
# The grammar of a token that has a value. Use `fullmatch`: the context decides what is a sign.
NUMBER = re.compile(rf"(?P<sign> {MINUS}\s? | \+ )? {_UNSIGNED_NUMBER}", re.VERBOSE)
_SCRIPT_DIGIT = f"[{SUPERSCRIPT_DIGITS}{SUBSCRIPT_DIGITS}]"
_POWER = rf"(?:{MINUS}\s?|\+)?\d+(?:\.\d+)?"
_EXPONENT = rf"(?:(?:\^|\*\*)\s?(?:[({{]{_POWER}[)}}]|{_POWER})|[⁻⁺]?[{SUPERSCRIPT_DIGITS}]+)"
# All alternatives but the fifth are tokens that `NUMBER` may reject, which then have no value.
TOKEN = re.compile(
    rf"""(?= [\d½{SUPERSCRIPT_DIGITS}{SUBSCRIPT_DIGITS}] | (?<![\w.)\]%]){POINT}\d )
    (?: \d*+ (?:\.\d++){{2,}}                                   # 0.9120.014
      | \d*+ ½+
      | (?: \d\d? {_EXPONENT} (?:\s?%)? | (?<=[Pp]\s[<=≤]\s)10{MINUS}\d+ )    # 2^10, p < 10-5
      | \d++\.\d++ \(\d+\) (?: [eE]{MINUS}?\d+ | \s?[×x]\s?10{_EXPONENT} )    # 1.2(3)e-5
      | {_UNSIGNED_NUMBER}
      | {_SCRIPT_DIGIT}+ (?: (?:{POINT}|˙){_SCRIPT_DIGIT}+ )*
      | \d+ )""",
    re.VERBOSE,
)
DASH_BEFORE = re.compile(rf"(?P<left_space>\s?)(?P<dash>{MINUS})(?P<right_space>\s?)$")
NUMBER_END = re.compile(rf"[\d%{SUPERSCRIPT_DIGITS}]$")
LOWER_LIMIT_END = re.compile(rf"(?:[(\[]|\b(?:CI|IQR|range|interval)\W{{0,2}}){MINUS}?[\d.·]+%?$")
NEGATIVE_NUMBER_END = re.compile(rf"{MINUS}[\d.·]+%?$")
OPERAND_EXPECTED = re.compile(r"(?:[(\[=<>≤≥≈~:,;]|\b(?:was|were|is|of|to|by|from|and|CI))$")


def find_tokens(text: str, *, is_cell: bool = False) -> Iterator[tuple[int, int]]:
    """Yield the span of each number with its sign, in order. The spans cover every digit."""
    if not text.isascii():
        # "½" stands for every numeric character that is neither a decimal nor a script digit.
        for character in set(text).difference(SUPERSCRIPT_DIGITS, SUBSCRIPT_DIGITS):
            if unicodedata.category(character) == "No":
                text = text.replace(character, "½")
    for match in TOKEN.finditer(text):
        yield _find_sign_start(text, match.start(), is_cell), match.end()


def _find_sign_start(text: str, start: int, is_cell: bool) -> int:
    """Return the offset of the sign of the number at `start`, or `start` if it has none."""
    if text[start - 1 : start] == "+":
        return start if text[start - 2 : start - 1].isalnum() else start - 1
    match = DASH_BEFORE.search(text, max(0, start - 3), start)
    if match and _is_minus(match, text[max(0, match.start() - 30) : match.start()], is_cell):
        return match.start("dash")
    return start


def _is_minus(match: re.Match[str], before: str, is_cell: bool) -> bool:
    """Return whether a `DASH_BEFORE` match is a minus, and not a range dash or punctuation."""
    dash, left_space, right_space = match["dash"], match["left_space"], match["right_space"]
    if before.endswith(("+/", "+")) and not left_space:
        return False
    if NUMBER_END.search(before):  # "0.1-0.2", "0.1 - 0.2" and "(0.1 -0.2)" are ranges
        is_attached = bool(left_space) and not right_space
        return is_attached and (
            dash in UNAMBIGUOUS_MINUS_SIGNS or not LOWER_LIMIT_END.search(before)
        )
    if dash in UNAMBIGUOUS_MINUS_SIGNS:
        return True
    if dash == "-" and not left_space and re.search(r"[\d%]\s?-$", before):  # "0.1--0.2"
        return bool(NEGATIVE_NUMBER_END.search(before[:-1].rstrip()))
    if right_space:  # otherwise a bullet or a parenthetical dash
        return bool(OPERAND_EXPECTED.search(before)) if before else is_cell
    return bool(left_space) or not re.search(rf"(?:{LETTER}|[)\]])$", before)
