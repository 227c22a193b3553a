"""Find the clause of a cohort number, and the outcome group that its sentence gives it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

OUTCOME_WORDS = {
    "positive": re.compile(r"(?i)(?<!non-)\b(?:events?|positives?|cases|died|deaths)\b"),
    "negative": re.compile(r"(?i)\b(?:non-?events?|negatives?|controls|surviv\w+|without)\b"),
    "competing": re.compile(r"(?i)\bcompeting"),
    "censored": re.compile(r"(?i)\bcensored"),
}
# In these phrases, "event" or "survivor" is part of the name of another outcome group.
COMPOUND_OUTCOMES = {
    "negative": re.compile(r"(?i)\b(?:without|no) (?:an? |the )?events?\b"),
    "positive": re.compile(r"(?i)\bnon-?survivors?\b|\bdid not survive\b"),
    "competing": re.compile(r"(?i)\bcompeting events?\b"),
}
PARENTHETICAL = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
CLAUSE_SEPARATOR = re.compile(r"[,;]\s|\s(?=(?:and|but|while|whereas)\s)")
VERSUS = r"\b(?:vs\.?|versus|compared (?:with|to))\s"
BEFORE_VERSUS = re.compile(rf"\S*(?:\s[^\W\d]+)?(?:\s?\([^()]*\))?\s{VERSUS}\d")
AFTER_VERSUS = re.compile(rf"\d\D{{0,12}}{VERSUS}(?:\S+(?:\s[^\W\d]+)?\s?[(\[±][^()\[\]]*)?$")


@dataclass(frozen=True)
class SentencePosition:
    """A numeral's `offset` in `sentence`, the sentence's clauses, and the index of its own."""

    sentence: str
    offset: int
    clauses: Sequence[str]
    clause_index: int

    @classmethod
    def from_offset(cls, sentence: str, offset: int) -> SentencePosition:
        """Split `sentence` at the separators outside parentheses, and find `offset` in it."""
        masked_text = PARENTHETICAL.sub(lambda match: "_" * len(match[0]), sentence)
        starts = [0, *(match.end() for match in CLAUSE_SEPARATOR.finditer(masked_text))]
        clauses = [sentence[start:end] for start, end in pairwise([*starts, len(sentence)])]
        return cls(sentence, offset, clauses, sum(start <= offset for start in starts) - 1)

    @property
    def clause(self) -> str:
        """The clause that contains the numeral."""
        return self.clauses[self.clause_index]

    @property
    def qualifying_text(self) -> str:
        """The numeral's clause, after the earlier ones that have no number, as "Among men," has."""
        earlier_clauses = self.clauses[: self.clause_index]
        return "".join(item for item in earlier_clauses if not re.search(r"\d", item)) + self.clause

    def has_outcome(self, outcome: str | None) -> bool:
        """Return whether the numeral is about `outcome`, or about all subjects if that is None.

        The two sides of "71.4 vs 59.8" belong to the groups in the order of their mention.
        """
        outcomes = list_outcomes(self.qualifying_text)
        if outcome is None:
            return not outcomes
        outcomes = outcomes or list_outcomes(self.sentence)
        if AFTER_VERSUS.search(self.sentence, 0, self.offset):
            return outcomes[1:] == [outcome]
        is_first_of_pair = BEFORE_VERSUS.match(self.sentence, self.offset)
        return (outcomes[:1] if is_first_of_pair else outcomes) == [outcome]


def list_outcomes(text: str) -> list[str]:
    """Return the outcome groups that `text` names, in the order of their first mention."""
    mentions = []
    for outcome, pattern in (*COMPOUND_OUTCOMES.items(), *OUTCOME_WORDS.items()):
        mentions += [(match.start(), outcome) for match in pattern.finditer(text)]
        text = pattern.sub(lambda match: " " * len(match[0]), text)
    return list(dict.fromkeys(outcome for _, outcome in sorted(mentions)))
