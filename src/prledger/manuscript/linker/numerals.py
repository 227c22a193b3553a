"""Parse a typed number, compare it with a value, and format a new value in its style."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

from prledger.ledger.measures import MEASURES, P_VALUES
from prledger.ledger.schema import Entry
from prledger.manuscript.document import Passage
from prledger.manuscript.linker.tokens import MINUS_SIGNS, NUMBER

SUPERSCRIPT_CHARACTERS, BASELINE_CHARACTERS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+"
MAX_DECIMALS = 12
MAX_EXPONENT = 300
TO_ASCII = str.maketrans(
    SUPERSCRIPT_CHARACTERS + MINUS_SIGNS, BASELINE_CHARACTERS + "-" * len(MINUS_SIGNS)
)
CONCISE_ESTIMATE = re.compile(r"\d[.,·](?P<decimals>\d+)\($")  # before the 14 of 0.812(14)
SUBSCRIPTED_ESTIMATE = re.compile(r"(?<![\w.])[\d.,·]*\d%?_[(±]?\s?$")
BOUND_PREFIX = re.compile(
    r"(?:(?P<below>[<≤⩽]=?|\b(?:less than|below|at most))"
    r"|(?P<above>[>≥⩾]=?|\b(?:greater than|more than|above|at least)))\s*$"
)


@dataclass(frozen=True, slots=True)
class _Target:
    """A value on the numeral's scale, and the rules for comparing the numeral with it.

    Attributes
    ----------
    is_exact
        Whether the numeral must equal the value, and not just be a rounding of it.
    bound
        "below" or "above" if the numeral is to be read as a bound.
    implied_decimals
        Decimals that are assumed beyond those typed: "1" is not a rounding of an AP of 0.6.
    """

    value: float
    is_exact: bool
    bound: str | None
    implied_decimals: int = 0


@dataclass(frozen=True)
class Numeral:
    """The number at `passage.text[start:end]`.

    `is_percentage` is true if a percent sign, an adjacent word or a table heading makes it one.
    `is_bare_integer` is true for an integer that its context shows to be neither a count nor a
    non-result.
    """

    passage: Passage
    start: int
    end: int
    is_percentage: bool = False
    is_bare_integer: bool = False

    @property
    def text(self) -> str:
        """The number as typed."""
        return self.passage.text[self.start : self.end]

    @property
    def position(self) -> tuple[Passage, int]:
        """The passage and start offset, which identify the numeral."""
        return self.passage, self.start

    @property
    def line_number(self) -> int | None:
        """The line in the source file, or None if the format has no lines."""
        return self.passage.get_line_number(self.start)

    @property
    def location(self) -> str:
        """The file, with the line number or else the section heading, for messages."""
        path, heading = self.passage.path, self.passage.heading
        if self.line_number is not None:
            return f"{path}:{self.line_number}"
        return f'{path}, under "{heading}"' if heading else str(path)

    @cached_property
    def components(self) -> dict[str, str]:
        """The named groups of `NUMBER`, with "" for those that are absent."""
        match = NUMBER.fullmatch(self.text)
        if not match or abs(_parse_exponent(match["exponent"] or "0")) > MAX_EXPONENT:
            return dict.fromkeys(NUMBER.groupindex, "")
        return match.groupdict("")

    @property
    def is_parsed(self) -> bool:
        """Whether the text has a value. "0.9120.014" and "½" have none, and match no value."""
        components = self.components
        return bool(components["integer"] or components["decimals"] or components["times"])

    @cached_property
    def is_uncertainty(self) -> bool:
        """Whether the numeral is the second one of "0.812(14)" or of "0.912_0.014"."""
        text, start = self.passage.text, self.start
        return bool(self._concise_decimal_count) or (
            "_" in text[max(0, start - 3) : start]
            and bool(SUBSCRIPTED_ESTIMATE.search(text, max(0, start - 20), start))
        )

    @property
    def _concise_decimal_count(self) -> int:
        """The number of decimals of the estimate if this is the 14 of "0.812(14)", or else 0."""
        text, start, end = self.passage.text, self.start, self.end
        if text[end : end + 1] != ")" or not self.text.isdecimal():
            return 0
        match = CONCISE_ESTIMATE.search(text, max(0, start - 20), start)
        decimal_count = len(match["decimals"]) if match else 0
        # In "85.3(120)" the parentheses hold a count.
        return decimal_count if end - start <= decimal_count + text.startswith(")%", end) else 0

    @cached_property
    def exponent(self) -> int:
        """The power of ten that scales the mantissa, or 0."""
        if exponent := self.components["exponent"]:
            return _parse_exponent(exponent)
        return -self._concise_decimal_count

    @cached_property
    def digits(self) -> str:
        """The digits of the mantissa, without separators. That of "10^-5" is 1."""
        if not self.is_parsed:
            return re.sub(r"\D", "", self.text)
        return re.sub(r"\D", "", self.components["integer"]) + self.components["decimals"] or "1"

    @cached_property
    def resolution(self) -> float:
        """The value of one unit in the last digit."""
        return 10.0 ** (self.exponent - len(self.components["decimals"]))

    @cached_property
    def value(self) -> float:
        """The typed value. A percentage is not divided by 100. NaN if it is not parsed."""
        if not self.is_parsed:
            return math.nan
        magnitude = float(f"{self.digits}e{self.exponent - len(self.components['decimals'])}")
        return magnitude if self.components["sign"] in ("", "+") else -magnitude

    @cached_property
    def bound(self) -> str | None:
        """Either "below" or "above" if the numeral is typed as a bound, as in "p < 0.001"."""
        match = BOUND_PREFIX.search(self.passage.text, max(0, self.start - 16), self.start)
        return match.lastgroup if match else None

    @property
    def has_percent_sign(self) -> bool:
        """Whether the numeral's own text ends in a percent sign."""
        return bool(self.components["percent"])

    @property
    def is_integer(self) -> bool:
        """Whether the numeral has no decimals, percent sign or exponent."""
        is_scaled = self.components["decimals"] or self.has_percent_sign or self.exponent
        return self.is_parsed and not is_scaled

    def matches_value(self, value: float, *, exact: bool = False, signed: bool = True) -> bool:
        """Return whether the numeral is a correct rounding of `value`, or a bound that holds."""
        values = [value] if signed else [value, -value]
        return any(self._matches_target(self._scale_value(value, exact)) for value in values)

    def format_value(self, value: float, *, exact: bool = False) -> str:
        """Format `value` in the numeral's style."""
        return self._format_target(self._scale_value(value, exact))

    def matches_entry(self, entry: Entry, *, negated: bool = False) -> bool:
        """Return whether the numeral states the entry's value.

        `negated` is for a difference that is typed in the opposite order, or without its minus.
        """
        target = self._scale_entry(entry, negated)
        return target is not None and self._matches_target(target)

    def format_entry(self, entry: Entry, *, negated: bool = False) -> str | None:
        """Format the entry's value in the numeral's style, or return None if it is undefined."""
        target = self._scale_entry(entry, negated)
        if target is None:
            return None
        return self._format_target(target, avoid_zero=entry.about.part in P_VALUES)

    def _scale_value(self, value: float, is_exact: bool) -> _Target:
        return _Target(value * 100 if self.is_percentage else value, is_exact, self.bound)

    def _scale_entry(self, entry: Entry, negated: bool) -> _Target | None:
        """Return the comparison target for an entry, or None if either value is undefined."""
        if entry.value is None or not self.is_parsed:
            return None
        key, kind = entry.about, MEASURES[entry.about.measure].kind
        if kind in ("count", "descriptive") or key.measure.endswith("_percent"):
            is_percentage = False
        elif key.part in P_VALUES:
            is_percentage = self.has_percent_sign
        else:
            is_percentage = self.is_percentage or (kind == "proportion" and abs(self.value) > 1)
        value = entry.value * 100 if is_percentage else entry.value
        is_integer_proportion = kind == "proportion" and self.is_integer and not is_percentage
        is_vacuous_bound = key.part in P_VALUES and not is_percentage and self.value > 1
        return _Target(
            -value if negated else value,
            is_exact=kind in ("count", "setting"),
            # "a score ≥ 0.17" states a threshold, and is not a bound on it.
            bound=None if kind in ("threshold", "setting") or is_vacuous_bound else self.bound,
            implied_decimals=2 if is_integer_proportion else 0,
        )

    def _matches_target(self, target: _Target) -> bool:
        if target.bound == "below":
            return target.value <= self.value
        if target.bound == "above":
            return target.value >= self.value
        resolution = self.resolution / 10.0**target.implied_decimals
        tolerance = resolution * (1e-6 if target.is_exact else 0.5 + 1e-9)
        return abs(target.value - self.value) <= tolerance + math.ulp(target.value)

    def _format_target(self, target: _Target, *, avoid_zero: bool = False) -> str:
        """Format the target's value. With `avoid_zero`, add decimals until one is not zero."""
        if self._matches_target(target) or not self.is_parsed:
            return self.text
        if self.components["times"].startswith("10"):
            return self._format_power_of_ten(target)
        value, power = target.value, ""
        decimal_count = len(self.components["decimals"]) + target.implied_decimals
        if self.components["times"]:
            exponent = int(format(value, f".{decimal_count}e").partition("e")[2])
            value /= 10.0**exponent
            power = self.components["times"] + self._format_exponent(exponent)
        elif self.exponent:  # the 14 of 0.812(14)
            return str(round(value / self.resolution))
        if target.bound:
            round_outwards = math.ceil if target.bound == "below" else math.floor
            value = round_outwards(value * 10**decimal_count) / 10**decimal_count
        while decimal_count < MAX_DECIMALS and (
            (target.is_exact and not math.isclose(round(value, decimal_count), value))
            or (avoid_zero and value and not round(value, decimal_count))
        ):
            decimal_count += 1
        return self._format_mantissa(value, decimal_count) + power + self.components["percent"]

    def _format_power_of_ten(self, target: _Target) -> str:
        """Format the target like "10^-5", with a mantissa only if the value needs one."""
        if target.value <= 0:
            return self._format_mantissa(target.value, MAX_DECIMALS if target.value else 0)
        mantissa, _, exponent_text = format(target.value, ".0e").partition("e")
        exponent = int(exponent_text)
        if target.bound:
            round_outwards = math.ceil if target.bound == "below" else math.floor
            mantissa, exponent = "1", round_outwards(math.log10(target.value))
        power = self.components["times"] + self._format_exponent(exponent)
        return (power if mantissa == "1" else f"{mantissa} × {power}") + self.components["percent"]

    def _select_minus(self) -> str:
        """Return the numeral's own minus, or else one that suits the passage."""
        if own_minus := self.components["sign"].strip("+"):
            return own_minus
        text = self.passage.text
        # A hyphen after a range dash would be read as part of that dash.
        follows_dash = text[: self.start].rstrip().endswith(tuple(MINUS_SIGNS))
        return "−" if follows_dash or "−" in text else "-"

    def _format_mantissa(self, value: float, decimal_count: int) -> str:
        """Format `value` with the numeral's sign, separators and leading zero."""
        components = self.components
        integer, _, decimals = format(abs(value), f",.{decimal_count}f").partition(".")
        if integer == "0" and components["decimals"] and not components["integer"]:
            integer = ""
        sign = "+" if components["sign"] == "+" else ""
        if round(value, decimal_count) < 0:
            sign = self._select_minus()
        point = (components["point"] or ".") if decimals else ""
        return f"{sign}{integer.replace(',', components['thousands'])}{point}{decimals}"

    def _format_exponent(self, exponent: int) -> str:
        """Format `exponent` with the numeral's superscripts, minus sign and zero padding."""
        template = self.components["exponent"]
        if template[-1] in SUPERSCRIPT_CHARACTERS:
            to_superscript = str.maketrans(BASELINE_CHARACTERS, SUPERSCRIPT_CHARACTERS)
            return str(exponent).translate(to_superscript)
        is_padded = template.lstrip(MINUS_SIGNS + "+").startswith("0")
        digits = str(abs(exponent)).zfill(2 if is_padded else 1)
        minus = template[0] if template[0] in MINUS_SIGNS else "-"
        return minus + digits if exponent < 0 else digits


def _parse_exponent(text: str) -> int:
    """Return the value of an exponent that may have superscripts or any minus sign."""
    return int("".join(text.translate(TO_ASCII).split()))
