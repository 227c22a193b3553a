"""Decide whether a user's title or label is a noun phrase that can follow "the"."""

import re
from collections.abc import Collection

DATASET_HEAD_NOUNS = frozenset(
    {
        "benchmark", "cohort", "cohorts", "corpus", "data", "database", "dataset", "population",
        "registry", "sample", "set", "split", "studies", "study", "subset", "trial", "trials",
    }
)  # fmt: skip
MODEL_HEAD_NOUNS = frozenset({"baseline", "classifier", "index", "model", "rule", "score"})
DETERMINERS = frozenset(
    {"a", "all", "an", "another", "any", "both", "each", "my", "no", "our", "their", "this", "your"}
)
# Two or more words. Other punctuation marks a possessive, or would end a clause of the sentence.
PLAIN_WORDS = re.compile(r"[\w\-–/+]+(?: [\w\-–/+]+)+")


def choose_article(name: str, head_nouns: Collection[str]) -> str | None:
    """Return the text that precedes `name` in a sentence, if it ends in one of `head_nouns`.

    That is "the ", or "" if `name` starts with that word. The result is None for any other name.
    """
    if not PLAIN_WORDS.fullmatch(name):
        return None
    first_word, *_, last_word = name.casefold().split()
    if last_word not in head_nouns or first_word in DETERMINERS:
        return None
    return "" if first_word == "the" else "the "
