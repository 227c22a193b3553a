"""Test whether the levels of a column, such as methods or seeds, repeat one list of subjects."""

import math
import re
from collections import Counter

import numpy as np

from prledger.data.training_rows import split_words
from prledger.metrics.arrays import BoolArray, IntArray

MAX_LIST_COUNT = 1000
MIN_LEVEL_SIZE = 20  # in smaller levels, counts agree by chance
MIN_NAMED_LEVEL_SIZE = 5  # for a column whose name says that it holds methods or seeds
MIN_SEQUENCE_COUNT = 1e7  # of the possible orders of one level's outcomes, per pair of levels
# The probability of equal positive counts by chance, given equal row counts. Levels that follow
# one another in the file need less evidence, since that is how tables of results are joined.
MAX_MIXED_PROBABILITY, MAX_STACKED_PROBABILITY = 0.005, 0.06
ROLES = {
    "model": "model|method|algorithm|algo|classifier|predictor|estimator|learner|arch|architecture"
    "|tool",
    "task": "task|assay|endpoint|dataset|benchmark",
    "repeat": "seed|run|rep|repeat|repetition|replicate|trial",
}


def matches_name_pattern(name: str, pattern: str) -> bool:
    """Return whether any word of a snake-case or camel-case column name matches `pattern`."""
    return any(re.fullmatch(pattern, word) for word in split_words(name))


def _is_irregular(outcome: BoolArray, level_count: int) -> bool:
    """Return whether neither chance nor a design would give two levels this order of outcomes."""
    minority_rows = np.flatnonzero(outcome == (2 * outcome.sum() < len(outcome)))
    minority_count = len(minority_rows)
    order_count = math.comb(len(outcome), min(minority_count, 20))
    has_many_orders = order_count >= MIN_SEQUENCE_COUNT * math.comb(level_count, 2)
    return has_many_orders and len(np.unique(np.diff(minority_rows))) >= 4


def _count_levels(outcome: BoolArray, codes: IntArray) -> list[tuple[int, int]]:
    """Return the row count and the positive count of each level that has rows."""
    sizes = np.bincount(codes + 1)
    positives = np.bincount(codes[outcome] + 1, minlength=len(sizes))
    return list(zip(sizes[sizes > 0].tolist(), map(int, positives[sizes > 0]), strict=True))


def count_identical_sequences(outcome: BoolArray, codes: IntArray) -> int:
    """Return the largest number of levels that share one irregular sequence of outcomes, or 0."""
    level_counts = _count_levels(outcome, codes)
    if len(set(level_counts)) == len(level_counts):
        return 0
    short_codes = (codes + 1).astype(np.min_scalar_type(codes.max() + 1))  # sorts in linear time
    sorted_outcome = outcome[np.argsort(short_codes, kind="stable")]
    boundaries = np.cumsum([size for size, _ in level_counts])[:-1]
    sequences = Counter(part.tobytes() for part in np.split(sorted_outcome, boundaries))
    for sequence, count in sequences.most_common():
        # If only some levels match, any pair of them could have matched by chance.
        level_count = 2 if count == len(level_counts) else len(level_counts)
        if count > 1 and _is_irregular(np.frombuffer(sequence, np.bool_), level_count):
            return count
    return 0


def has_equal_counts(outcome: BoolArray, codes: IntArray, min_level_size: int) -> bool:
    """Return whether all levels have equal class counts, as the same subjects would in any order.

    A balanced design has them too.
    """
    level_counts = _count_levels(outcome, codes)
    is_equal = len(level_counts) > 1 and len(set(level_counts)) == 1
    return is_equal and level_counts[0][0] >= min_level_size


def are_equal_counts_unexplained(outcome: BoolArray, codes: IntArray) -> bool:
    """Return whether equal class counts are due neither to chance nor to 1:k sampling."""
    minority_count, majority_count = sorted([int(outcome.sum()), int((~outcome).sum())])
    if not minority_count or not majority_count % minority_count:
        return False
    level_count = len(np.unique(codes))
    is_stacked = np.count_nonzero(np.diff(codes)) < level_count
    variance = minority_count * majority_count / len(outcome) / level_count
    log_probability = -((level_count - 1) * math.log(math.tau * variance) + math.log(level_count))
    max_probability = MAX_STACKED_PROBABILITY if is_stacked else MAX_MIXED_PROBABILITY
    return log_probability / 2 <= math.log(max_probability)
