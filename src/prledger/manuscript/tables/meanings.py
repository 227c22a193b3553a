"""Parse and format the meaning of a heading, and look up the entries that it selects."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import fields
from functools import cached_property

from prledger.errors import InputError
from prledger.ledger.measures import StatisticKey
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.validation_labels import split_variant
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.linker.validation import (
    APPARENT,
    VALIDATION_FACET,
    get_variant,
)

Meaning = frozenset[tuple[str, str]]  # (facet, value) pairs

FACETS = [field.name for field in fields(StatisticKey) if field.name != "metric_name"]
FACETS.append(VALIDATION_FACET)
FACET_SEPARATOR = re.compile(rf"\s*[;,]\s*(?=(?:{'|'.join(FACETS)})\s*=)")
# The parts that a claim's part can denote. "±" is a standard error or a standard deviation.
PART_ALTERNATIVES: dict[str | None, tuple[str, ...]] = {
    "se": ("sd", "se"),
    "spread": ("sd",),
    "p": ("p", "p_holm"),
}


def parse_meaning(text: str) -> Meaning:
    """Parse text such as "model=forest; measure=ap". Raise InputError if it is malformed."""
    values: dict[str, str] = {}
    for item in FACET_SEPARATOR.split(text):
        facet, _, value = map(str.strip, item.partition("="))
        if facet not in FACETS or facet in values or not value:
            raise InputError(
                f'"{text}" is not a valid meaning.\nWrite `not ours`, `unverified`, or pairs such '
                f"as `model=NAME; measure=ap`, with each of {', '.join(FACETS)} at most once."
            )
        values[facet] = value
    return frozenset(values.items())


def format_meaning(meaning: Meaning) -> str:
    """Invert `parse_meaning`."""
    values = dict(meaning)
    return "; ".join(f"{facet}={values[facet]}" for facet in FACETS if facet in values)


def format_facet_value(value: object) -> str:
    """Return the value of a `StatisticKey` field as a meaning spells it."""
    if isinstance(value, tuple):
        return "=".join(value)
    if isinstance(value, float):
        return f"{value:.12g}"
    return "true" if value is True else str(value)


def convert_key(key: StatisticKey) -> Meaning:
    """Return the fields of `key` that are set."""
    values = {facet: getattr(key, facet, None) for facet in FACETS}
    values["measure"] = key.with_fields(measure=split_variant(key.measure)[0]).measure_name
    values[VALIDATION_FACET] = get_variant(key)
    return frozenset(
        (facet, format_facet_value(value))
        for facet, value in values.items()
        if value is not None and value is not False
    )


class EntryIndex:
    """The entries of `ledger`, indexed on first use by meaning and by value."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    @cached_property
    def meanings(self) -> dict[str, Meaning]:
        """The meaning of each entry, by id."""
        return {entry.id: convert_key(entry.about) for entry in self.ledger.numbers}

    @cached_property
    def _entries_by_meaning(self) -> dict[Meaning, Entry]:
        return {self.meanings[entry.id]: entry for entry in self.ledger.numbers}

    @cached_property
    def _sorted_entries(self) -> list[Entry]:
        return sorted(self.ledger.linkable_entries, key=_get_value)

    def has_meaning(self, meaning: Meaning) -> bool:
        """Return whether any entry has all the facet values of `meaning`."""
        return any(meaning <= other for other in self.meanings.values())

    def count_entries(self, meaning: Meaning) -> int:
        """Return the number of entries that have all the facet values of `meaning`."""
        return sum(meaning <= other for other in self.meanings.values())

    def find_entries(self, values: dict[str, str], part: str | None) -> list[Entry]:
        """Return the entries that the facet `values` of a cell and a claim's `part` can denote.

        The data set defaults to the primary one. A statistic of the rows, such as a count of
        positives, is found although `values` names a model.
        """
        if part == "level":
            level_entry = self.ledger.find_entry("confidence_percent", None)
            return [level_entry] if level_entry else []
        entries, defaults = [], {"dataset": self.ledger.primary_dataset}
        if VALIDATION_FACET in values:
            defaults["dataset"] = "training"
        for name in PART_ALTERNATIVES.get(part, (part,)):
            items = {**defaults, **({"part": name} if name else {}), **values}.items()
            for omitted_facets in ((), ("model",), ("dataset",)):
                meaning = frozenset(item for item in items if item[0] not in omitted_facets)
                apparent_meaning = meaning | {(VALIDATION_FACET, APPARENT)}
                by_meaning = self._entries_by_meaning
                if entry := by_meaning.get(meaning) or by_meaning.get(apparent_meaning):
                    entries.append(entry)
                    break
        return entries

    def find_value_matches(self, numeral: Numeral) -> Iterable[Entry]:
        """Return the entries that `numeral` is a rounding of, as typed or as a percentage."""
        entries, matches = self._sorted_entries, {}
        for scale in (1, 100):
            low, high = ((numeral.value + sign * numeral.resolution) / scale for sign in (-1, 1))
            start = bisect_left(entries, low, key=_get_value)
            for entry in entries[start : bisect_right(entries, high, key=_get_value)]:
                if numeral.matches_entry(entry):
                    matches[entry.id] = entry
        return matches.values()


def _get_value(entry: Entry) -> float:
    return entry.value or 0
