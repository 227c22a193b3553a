"""A ledger entry that a table shows with its own number of decimals."""

import re
from dataclasses import dataclass, fields
from decimal import Decimal

from prledger.ledger.measures import MEASURES
from prledger.ledger.schema import Entry

# A rounded count, threshold or setting would be another count, threshold or setting.
UNROUNDED_KINDS = frozenset({"count", "threshold", "setting"})
MAX_ROUNDED_DECIMALS = 30  # a model's equation needs many for a predictor in small units


@dataclass(frozen=True, kw_only=True, slots=True)
class RoundedEntry(Entry):
    """An entry whose `display` is its full value rounded to `decimals`."""

    decimals: int


def parse_display(entry: Entry) -> Decimal:
    """Return the number that a defined estimate prints, without any percent sign."""
    return Decimal(entry.display.removesuffix("%"))


def round_entry(entry: Entry, decimals: int | None, *, is_exact: bool = True) -> Entry:
    """Return `entry` with `decimals` digits after the point. A percentage stays one.

    Unless `is_exact`, the value has only the digits of its display. The entry is then unchanged if
    those do not determine the result: if they are too few, or if they end halfway.
    """
    if decimals is None or entry.value is None:
        return entry
    if MEASURES[entry.about.measure].kind in UNROUNDED_KINDS:
        return entry
    dropped_digits = f"{parse_display(entry):f}".partition(".")[2][decimals:]
    if not is_exact and re.fullmatch(r"(50*)?", dropped_digits):
        return entry
    unit = "%" if entry.display.endswith("%") else ""
    display = format(Decimal(entry.value).scaleb(2 if unit else 0), f"z.{decimals}f") + unit
    values = {field.name: getattr(entry, field.name) for field in fields(Entry)}
    values["display"] = display
    return RoundedEntry(**values, decimals=decimals)
