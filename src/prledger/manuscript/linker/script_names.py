"""Derive the phrases that name a script's measure, from its name and its descriptions.

The measure facet of a script's number has the script's name for the measure as its value. For
`training_minutes`, described as "Training time in minutes", the phrases are "training minutes",
"training time in minutes" and "training time". In a sentence that has one of them, any other word
of the name or the description, such as the unit, is one more mention of the measure.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from prledger.ledger.measures import MEASURES, SCRIPT_MEASURE
from prledger.ledger.schema import Ledger
from prledger.manuscript.linker.mentions import RECOGNIZED_STRENGTH, Mention
from prledger.manuscript.linker.metric_names import SENTENCE_BOUNDARY
from prledger.manuscript.linker.phrases import (
    COMPARISON_WORDS,
    FUNCTION_WORDS,
    TOKEN,
    Support,
    stem_word,
    tokenize_phrase,
)

# Each pattern has examples in tests/manuscript/linker/test_script_names.py.
OWN_DESCRIPTION = re.compile(r"[^:]*: (?:mean over \d+ repeats? of the )?(.*?) \[[\w-]+\]")
DESCRIPTION_TAIL = re.compile(r"\s*(?:[,;:(]|\s(?:in|of|for|on|at|per|with|among)\s).*")
# The text before a value, as in "was 42 minutes" but not "at 5 years".
VALUE_PREFIX = re.compile(r"(?:\b(?:was|were|is|are|of|took|and|to|vs\.?|versus)|[=:(])\s?$")
UNIT_ABBREVIATIONS = {"minute": ("min",), "second": ("sec",), "hour": ("h", "hr")}


def _collect_descriptions(ledger: Ledger) -> dict[str, list[str]]:
    """Return the distinct descriptions that scripts gave each measure, by its name."""
    descriptions: dict[str, dict[str, None]] = {name: {} for name in ledger.script_measures}
    for entry in ledger.numbers if descriptions else ():
        match = entry.script and not entry.about.part and OWN_DESCRIPTION.match(entry.description)
        if match and match[1] != MEASURES[SCRIPT_MEASURE].description:
            descriptions.setdefault(entry.about.measure_name, {})[match[1]] = None
    return {name: list(texts) for name, texts in descriptions.items()}


def _is_in_sentence(text: str, mention: Mention, offset: int) -> bool:
    """Return whether `offset` is in the same sentence of `text` as `mention`."""
    return not SENTENCE_BOUNDARY.search(text, *sorted((mention.start, offset)))


class ScriptNames:
    """The phrases and words of one ledger's script measures.

    Attributes
    ----------
    phrases
        The support that each phrase gives to the measures. The start of a description may name
        something more general, so it can link a number but never makes one wrong.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.phrases: dict[str, Support] = defaultdict(dict)
        self._stems: dict[str, set[str]] = defaultdict(set)
        labels = [*ledger.models, *ledger.models.values(), *ledger.tasks]
        for name, descriptions in _collect_descriptions(ledger).items():
            for description in descriptions:
                head = DESCRIPTION_TAIL.sub("", description)
                self._add_phrase(head, name, RECOGNIZED_STRENGTH, labels)
                self._add_phrase(description, name, 1, labels)
            self._add_phrase(name.replace("_", " "), name, 1, ())

    def __bool__(self) -> bool:
        """Return whether the ledger has a number from a script."""
        return bool(self._stems)

    def _add_phrase(self, phrase: str, name: str, strength: float, labels: Iterable[str]) -> None:
        """Record the phrase's words, and the phrase unless it would hide one of `labels`."""
        stems = tokenize_phrase(phrase)
        self._stems[name].update(stems, *(UNIT_ABBREVIATIONS.get(stem, ()) for stem in stems))
        if not any(set(tokenize_phrase(label)) <= set(stems) for label in labels):
            for spelling in (re.sub("['’]", apostrophe, phrase) for apostrophe in "'’"):
                self.phrases[spelling.casefold()][name] = strength

    def _select_mentions(self, mentions: Iterable[Mention]) -> list[Mention]:
        return [
            mention
            for mention in mentions
            if mention.facet == "measure" and not mention.support.keys().isdisjoint(self._stems)
        ]

    def find_word_mentions(
        self, text: str, mentions: Sequence[Mention], unrecognized_offsets: Iterable[int]
    ) -> Iterator[Mention]:
        """Yield a mention for each unrecognised word of a measure that its sentence names."""
        measure_mentions = self._select_mentions(mentions)
        for offset in unrecognized_offsets if measure_mentions else ():
            token = TOKEN.match(text, offset)
            assert token
            stem = stem_word(token[0])
            if stem in FUNCTION_WORDS or stem in COMPARISON_WORDS or not token[0].isalpha():
                continue
            owners = [
                mention
                for mention in measure_mentions
                if _is_in_sentence(text, mention, offset)
                and any(stem in self._stems.get(str(name), ()) for name in mention.support)
            ]
            if owners:
                owner = ([item for item in owners if item.start < offset] or owners[:1])[-1]
                yield Mention(*token.span(), "measure", owner.support, token[0])

    def is_value(self, text: str, mentions: Sequence[Mention], offset: int) -> bool:
        """Return whether the number at `offset` is placed as a value of a script's measure."""
        return bool(VALUE_PREFIX.search(text, max(0, offset - 10), offset)) and any(
            _is_in_sentence(text, mention, offset) for mention in self._select_mentions(mentions)
        )
