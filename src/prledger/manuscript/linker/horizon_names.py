"""Recognise the horizon within a measure's name, as in "AUC at 5 years" and "5-year risk".

A name with another time or unit stays unrecognised, so its number is never linked unasked.
"""

import re
from dataclasses import replace

from prledger.config.settings import TIME_UNITS
from prledger.ledger.measures import MEASURES
from prledger.ledger.schema import Ledger
from prledger.manuscript.linker.mentions import Mention

NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_ANY_UNIT, _NUMBER = "|".join(sorted(TIME_UNITS)), r"\d[\d,]*(?:\.\d+)?"
# The time in such a name, whatever its value. It is a duration, and no result.
NAMED_TIME = re.compile(
    rf"(?i)\b(?:AUC|risk) (?:at|by) (?:time {_NUMBER}|{_NUMBER} (?:{_ANY_UNIT})s?\b)"
    rf"|{_NUMBER}[‐‑-](?:{_ANY_UNIT}) (?:AUC|risk)\b"
)


class HorizonScanner:
    """Finds the names that contain one ledger's horizon.

    `time_unit` is the config's, in the singular if it is a calendar unit. None accepts any such.
    """

    def __init__(self, ledger: Ledger, time_unit: str | None) -> None:
        entry = ledger.find_entry("horizon", None)
        self._has_horizon = entry is not None
        value = (entry.value if entry else None) or 0
        forms = [f"{value:.12g}", f"{value:,.12g}"]
        forms += [word for index, word in enumerate(NUMBER_WORDS, 1) if index == value]
        number = rf"(?<![\w.,–-])(?:{'|'.join(map(re.escape, forms))})(?![.,]?\d)"
        unit = re.escape(time_unit) if time_unit else _ANY_UNIT
        prefix = rf"{number}[\s‐‑-](?:{unit})\s"
        suffix = rf"\s(?:at|by)\s(?:time\s{number}|{number}\s(?:{unit})s?\b)"
        self._prefix = re.compile(rf"(?i)(?:{prefix}|\btime[\s-]dependent\s)+$")
        self._suffix = re.compile(f"(?i){suffix}")
        risk = r"(?:observed\s)?(?:risk|cumulative\sincidence)"
        self._risk = re.compile(
            rf"(?i)(?<!predicted\s)(?:(?:\bobserved\s)?{prefix}{risk}|\b{risk}{suffix}"
            r"|\bcumulative\sincidence)\b(?!\s(?:threshold|cut|score|model|prediction))"
        )

    def _extend_mention(self, text: str, mention: Mention) -> Mention:
        """Return a metric's `mention` with the horizon that precedes or follows it."""
        measure = MEASURES.get(str(mention.value)) if mention.facet == "measure" else None
        if measure is None or measure.metric is None:
            return mention
        prefix = self._prefix.search(text, max(0, mention.start - 60), mention.start)
        suffix = self._suffix.match(text, mention.end)
        start = prefix.start() if prefix else mention.start
        end = suffix.end() if suffix else mention.end
        preceding_text = text[max(0, start - 40) : start]
        return replace(mention, start=start, end=end, text=text[start:end], prefix=preceding_text)

    def merge_mentions(self, text: str, mentions: list[Mention]) -> tuple[list[Mention], set[int]]:
        """Return `mentions` with the names that contain the horizon, and those names' offsets."""
        if not self._has_horizon:
            return mentions, set()
        names = [
            Mention(*match.span(), "measure", {"prevalence": 1}, match[0])
            for match in self._risk.finditer(text)
        ]
        for mention in mentions:
            extended = self._extend_mention(text, mention)
            if (extended.start, extended.end) != (mention.start, mention.end):
                names.append(extended)
        offsets = {offset for name in names for offset in range(name.start, name.end)}
        others = [mention for mention in mentions if mention.start not in offsets]
        return sorted(others + names, key=lambda mention: mention.start), offsets
