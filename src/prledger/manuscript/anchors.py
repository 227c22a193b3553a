"""Pair stored links with the current numerals, after the text was moved or reworded."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple

from prledger.manuscript.linker.numerals import TO_ASCII, Numeral
from prledger.manuscript.links import Link

CONTEXT_WORD_COUNT = 10  # on each side of the numeral, within its sentence
MAX_SENTENCE_CHARACTERS = 600  # on each side of the numeral
NEAREST_WORD_COUNT = 4  # these count twice in the similarity
MIN_SIMILARITY_WITH_SAME_DIGITS = 0.5
MIN_SIMILARITY_WITH_CHANGED_DIGITS = 0.8
# Matches in "was 0.24. Its", but not in "vs. B".
SENTENCE_END = re.compile(r"(?<!\bvs)(?<!\bal)[.!?]\W*\s(?=[A-Z])")
# A number such as "1,234.5", or a word such as "x2".
TOKEN = re.compile(r"(?P<number>\d(?:[\d.,·]|[\u2009\u202f\xa0](?=\d))*)|[^\W\d_]\w*")
DECIMAL_SEPARATOR = re.compile(r"·|(?<=\b0),|,(?!\d{3}(?!\d))")
NUMBER_TOKEN = "#"


def tokenize_context(text: str) -> tuple[str, ...]:
    """Split text into case-folded words, with `NUMBER_TOKEN` for every number.

    Numbers are masked because a neighbouring number may have been updated.
    """
    return tuple(
        NUMBER_TOKEN if match["number"] else match[0].casefold() for match in TOKEN.finditer(text)
    )


def split_sentence(numeral: Numeral) -> tuple[str, str]:
    """Return the parts of the numeral's sentence before and after the numeral."""
    text = numeral.passage.text
    before = text[max(0, numeral.start - MAX_SENTENCE_CHARACTERS) : numeral.start]
    after = text[numeral.end : numeral.end + MAX_SENTENCE_CHARACTERS]
    if sentence_end := SENTENCE_END.search(after):
        after = after[: sentence_end.start() + 1]
    return SENTENCE_END.split(before)[-1], after


def get_sentence_key(numeral: Numeral) -> Hashable:
    """Return a key that the numerals of one sentence or table cell share."""
    passage = numeral.passage
    if passage.cell:
        return passage, 0
    return passage, bisect_right(_list_sentence_starts(passage.text), numeral.start)


@lru_cache(maxsize=1)
def _list_sentence_starts(text: str) -> list[int]:
    """Return the offset of each sentence but the first."""
    return [match.end() for match in SENTENCE_END.finditer(text)]


def build_link(numeral: Numeral) -> Link:
    """Return an undecided link that records the numeral's text and context."""
    before, after = split_sentence(numeral)
    cell = numeral.passage.cell
    return Link.model_construct(
        typed=numeral.text,
        before=" ".join(before.split()[-CONTEXT_WORD_COUNT:]),
        after=" ".join(after.split()[:CONTEXT_WORD_COUNT]),
        row=cell.row_heading if cell else "",
        column=cell.column_heading if cell else "",
    )


class ContextTokens(NamedTuple):
    """The tokens of a link's four context fields."""

    before: tuple[str, ...]
    after: tuple[str, ...]
    row: tuple[str, ...]
    column: tuple[str, ...]


@dataclass(frozen=True)
class Anchor:
    """The normalised features by which a link is recognised."""

    link: Link

    @cached_property
    def digits(self) -> str:
        """The number without the separators and minus variants that a journal may change."""
        text = DECIMAL_SEPARATOR.sub(".", self.link.typed.translate(TO_ASCII))
        return re.sub(r"[^\d.-]", "", text).removeprefix("0")

    @cached_property
    def context(self) -> ContextTokens:
        """The context's tokens, with numbers masked."""
        link = self.link
        texts = link.before, link.after, link.row, link.column
        return ContextTokens(*map(tokenize_context, texts))

    @cached_property
    def context_digits(self) -> str:
        """The digits in the context, which may be all that distinguishes two sentences."""
        link = self.link
        return re.sub(r"\D", "", link.before + link.after + link.row + link.column)

    def compute_similarity(self, other: Anchor, subject_words: Collection[str]) -> float:
        """Return the similarity of two contexts, from 0 to 1.

        It is 0 if one of `subject_words` was replaced with another.
        """
        words, other_words = set().union(*self.context), set().union(*other.context)
        differences = words - other_words, other_words - words
        if all(any(word in subject_words for word in difference) for difference in differences):
            return 0
        # Each side is compared outwards from the number, so the text before it is reversed.
        sides = [
            (self.context.before[::-1], other.context.before[::-1]),
            *zip(self.context[1:], other.context[1:], strict=True),
        ]
        matching_count = total_count = 0
        for tokens, other_tokens in sides:
            for limit in (None, NEAREST_WORD_COUNT):
                first, second = tokens[:limit], other_tokens[:limit]
                blocks = SequenceMatcher(None, first, second).get_matching_blocks()
                matching_count += 2 * sum(block.size for block in blocks)
                total_count += len(first) + len(second)
        return matching_count / total_count if total_count else 0


def has_same_digits(link: Link, other: Link) -> bool:
    """Return whether two links show the same number, ignoring typography."""
    return Anchor(link).digits == Anchor(other).digits


@dataclass(frozen=True)
class LinkMatch:
    """The index of a numeral's stored link, and whether the words around the numeral changed."""

    stored_index: int
    is_reworded: bool


AnchorKey = Callable[[Anchor], Hashable]


class _LinkMatcher:
    """Pairs stored with current links in passes. Each pass sees only the unpaired links."""

    def __init__(
        self,
        stored_links: Sequence[Link],
        current_links: Sequence[Link],
        subject_words: Collection[str],
    ) -> None:
        self.stored_anchors = dict(enumerate(map(Anchor, stored_links)))
        self.current_anchors = dict(enumerate(map(Anchor, current_links)))
        self.subject_words = subject_words
        self.matches: dict[int, LinkMatch] = {}

    def pair_equal_keys(self, get_key: AnchorKey) -> None:
        """Pair links that have the same key, in document order."""
        for stored_indices, current_indices in self._group_indices(get_key):
            for indices in zip(stored_indices, current_indices, strict=False):
                self._pair_links(*indices)

    def pair_equal_contexts(self) -> None:
        """Pair links whose context has over two tokens and occurs equally often on both sides."""
        for stored_indices, current_indices in self._group_indices(lambda anchor: anchor.context):
            if len(stored_indices) != len(current_indices):
                continue
            if sum(map(len, self.stored_anchors[stored_indices[0]].context)) > 2:
                for indices in zip(stored_indices, current_indices, strict=True):
                    self._pair_links(*indices)

    def pair_similar_contexts(self, get_key: AnchorKey, min_similarity: float) -> None:
        """Pair links that have the same key, the most similar first, with ties in order."""
        stored_anchors, current_anchors = self.stored_anchors, self.current_anchors
        for stored_indices, current_indices in self._group_indices(get_key):
            similarities = {
                (stored_index, current_index): stored_anchors[stored_index].compute_similarity(
                    current_anchors[current_index], self.subject_words
                )
                for stored_index in stored_indices
                for current_index in current_indices
            }
            ranking = sorted(similarities.items(), key=lambda item: -item[1])
            for (stored_index, current_index), similarity in ranking:
                is_unpaired = stored_index in stored_anchors and current_index in current_anchors
                if similarity >= min_similarity and is_unpaired:
                    self._pair_links(stored_index, current_index)

    def _group_indices(self, get_key: AnchorKey) -> list[tuple[list[int], list[int]]]:
        """Return the stored and the current indices of the unpaired links, for each key."""
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, anchors in enumerate((self.stored_anchors, self.current_anchors)):
            for index, anchor in anchors.items():
                groups[get_key(anchor)][side].append(index)
        return list(groups.values())

    def _pair_links(self, stored_index: int, current_index: int) -> None:
        stored_context = self.stored_anchors.pop(stored_index).context
        current_context = self.current_anchors.pop(current_index).context
        self.matches[current_index] = LinkMatch(stored_index, stored_context != current_context)


def match_links(
    stored_links: Sequence[Link], current_links: Sequence[Link], subject_words: Collection[str]
) -> dict[int, LinkMatch]:
    """Map indices of `current_links` to stored links, the most certain pairs first.

    Equal context takes precedence over equal digits, so that two swapped numbers are both detected.
    `subject_words` are the words that identify a model, data set, subgroup or measure.
    """
    matcher = _LinkMatcher(stored_links, current_links, subject_words)
    matcher.pair_equal_keys(lambda anchor: (anchor.context, anchor.context_digits, anchor.digits))
    matcher.pair_equal_contexts()
    matcher.pair_equal_keys(lambda anchor: (anchor.context, anchor.digits))
    matcher.pair_equal_contexts()
    matcher.pair_similar_contexts(lambda anchor: anchor.digits, MIN_SIMILARITY_WITH_SAME_DIGITS)
    matcher.pair_similar_contexts(
        lambda anchor: (anchor.context.before[-2:], anchor.context.row),
        MIN_SIMILARITY_WITH_CHANGED_DIGITS,
    )
    return matcher.matches
