"""Test whether a column separates training rows from held-out rows, by its name or its values."""

import re
from collections.abc import Sequence

from prledger.data.categories import normalize_level

MAX_SPLIT_LEVELS = 50
MIN_SPLIT_SIZE_RATIO = 1.25  # of the largest level to the smallest; folds are closer in size
QUALIFIERS = re.compile(
    r"\b(is|in|for|of|used?|set|data|dataset|flag|split|samples?|rows?|mask|ind|indicator|idx|"
    r"index|cohort|group|subset|partition|fold|internal|model)\b"
)
TRAINING_TERM = re.compile("train|training|trained|trn")
AMBIGUOUS_TRAINING_TERM = re.compile(
    "tr|dev|development|derivation|discovery|fit|fitting|analysis|learn|learning|apparent|insample"
)
HELD_OUT_TERM = re.compile(
    "(external|temporal)?(te|test|testing|tst|val|valid|validate|validation|holdout|heldout|eval|"
    "evaluation|assessment|replication|oof|oob|out|outofsample)|external"
)
SPLIT_NAME = re.compile("(data|dataset|traintest)?(split|partition)|train(ing)?(or|vs)?test(ing)?")
SET_NAME = re.compile("|phase|stage|role|usage")  # empty if the name has only qualifiers
TRUE_VALUES, FALSE_VALUES = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}


def split_words(text: str) -> list[str]:
    """Return the words of a snake-case or camel-case `text`, in lower case and without digits."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]


def _extract_term(text: str) -> str:
    """Join the words of `text` that are not qualifiers: "is_held_out" becomes "heldout"."""
    words = split_words(text)
    if "".join(words) == "insample":
        return "insample"
    term = QUALIFIERS.sub("", " ".join(words)).replace(" ", "")
    return re.sub("^(is|in)(?=train|test)|(set|data)$", "", term)


def _match_flag(name: str, values: Sequence[str]) -> list[str] | None:
    """Return the held-out values of a Boolean column named like `is_train` or `is_test`."""
    keys = [normalize_level(value) for value in values]
    if not set(keys) <= TRUE_VALUES | FALSE_VALUES:
        return None
    term = _extract_term(name)
    is_qualified = term != "".join(split_words(name))  # a bare `test` can be a diagnostic test
    if TRAINING_TERM.fullmatch(term) or term in ("derivation", "insample"):
        held_out_keys = FALSE_VALUES
    elif term in ("holdout", "heldout", "validation") or (
        is_qualified and term in ("test", "testing", "val", "valid", "eval")
    ):
        held_out_keys = TRUE_VALUES
    else:
        return None
    return [value for value, key in zip(values, keys, strict=True) if key in held_out_keys]


def _match_values(name: str, values: Sequence[str]) -> list[str] | None:
    """Return the held-out values of a column that also has a value such as "train"."""
    terms = [_extract_term(value) for value in values]
    held_out_values = [
        value for value, term in zip(values, terms, strict=True) if HELD_OUT_TERM.fullmatch(term)
    ]
    if any(map(TRAINING_TERM.fullmatch, terms)):
        # Beside "bus" and "car", "train" is an ordinary value.
        is_split = held_out_values or "dev" in terms or SET_NAME.fullmatch(_extract_term(name))
        return held_out_values if is_split else None
    is_pair = len(set(terms)) <= 3 and any(map(AMBIGUOUS_TRAINING_TERM.fullmatch, terms))
    return held_out_values if is_pair and held_out_values else None


def find_held_out_values(
    name: str, values: Sequence[str], sizes: Sequence[int], *, has_blanks: bool
) -> list[str] | None:
    """Return the values of the held-out rows, or None if the column marks no training rows.

    `sizes` has the row count of each of `values`. The list is empty if the column marks a split
    but does not show which part is held out.
    """
    if not 2 <= len(values) + has_blanks <= MAX_SPLIT_LEVELS:
        return None
    for match_column in (_match_flag, _match_values):
        if (held_out_values := match_column(name, values)) is not None:
            return held_out_values
    is_coded = all(len(value) == 1 or value.lower() in ("true", "false") for value in values)
    is_unequal = len(values) <= 3 and max(sizes) >= MIN_SPLIT_SIZE_RATIO * min(sizes)
    is_split = SPLIT_NAME.fullmatch("".join(split_words(name)))
    return [] if is_split and is_coded and is_unequal else None
