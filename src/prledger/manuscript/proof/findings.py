"""Classify the differences between a manuscript and its proof."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Literal

from prledger.manuscript.proof.alignment import BlockAlignment, Difference
from prledger.manuscript.proof.tokens import Token

MAX_MOVE_DISTANCE = 40  # in tokens, within a paragraph
MAX_NAME_LENGTH = 4  # in tokens
# Words that house style adds, removes or abbreviates.
STYLE_WORDS = frozenset(
    {"an", "the", "to", "of", "and", "in", "that", "which", "fig", "figure", "table", "vs", "%"}
)
THOUSANDS_SPACE = re.compile(r"(?<!\d{4})(?<!\.\d)(?<!\.\d\d)(?<!\.\d{3}) (?=\d{3}(?!\d))")
SENTENCE_END = re.compile(r"[.!?]\s(?=[A-Z])")


@dataclass(frozen=True)
class Finding:
    """A difference that needs attention. The field names are keys of `check --json`."""

    status: Literal["wrong", "not checked"]
    location: str
    message: str
    context: str = ""

    def __str__(self) -> str:
        """Format the message, with the context on a second line."""
        context = f"\n    ...{self.context}..." if self.context else ""
        return f"{self.location}: {self.status}: {self.message}{context}"


class BlockComparison:
    """The findings for one paragraph or table.

    Attributes
    ----------
    equal_pairs
        Each manuscript token that the proof has at the aligned position, with the proof's token.
    reported_tokens
        The proof tokens that `findings` account for.
    """

    def __init__(
        self,
        alignment: BlockAlignment,
        matched_tokens: Collection[Token],
        vocabulary: Collection[str],
    ) -> None:
        self.findings: list[Finding] = []
        self.equal_pairs = list(alignment.equal_pairs)
        self.reported_tokens = set[Token]()
        self._is_table = alignment.tokens[0].passage.cell is not None
        self._differences = [
            difference._replace(
                inserted=[token for token in difference.inserted if token not in matched_tokens]
            )
            for difference in alignment.differences
        ]
        self._compare_numbers()
        self._compare_words(vocabulary)

    def _report_change(self, token: Token, proof_token: Token, *, is_certain: bool = True) -> None:
        self.reported_tokens.add(proof_token)
        message = f'the proof has "{proof_token.text}" where {token.location} has "{token.text}"'
        is_wrong = is_certain and not proof_token.has_unmapped_glyph
        self.findings.append(
            Finding(
                "wrong" if is_wrong else "not checked", proof_token.location, message, token.context
            )
        )

    def _report_unchecked(self, token: Token, message: str) -> None:
        self.findings.append(Finding("not checked", token.location, message, token.context))

    def _compare_numbers(self) -> None:
        """Pair the removed with the inserted numbers, first in place and then across the block."""
        missing: list[tuple[int, Token]] = []
        extra: list[tuple[int, Token]] = []
        for start, removed, inserted in self._differences:
            numbers = [token for token in removed if token.kind != "word"]
            candidates = [token for token in inserted if token.kind == "number"]
            if not self._is_table and _is_regrouping(numbers, candidates):
                self.equal_pairs += zip(numbers, cycle(candidates))
                self.reported_tokens.update(candidates)
                continue
            for token in numbers:
                proof_token = _select_counterpart(token, candidates, len(numbers))
                if proof_token:
                    candidates.remove(proof_token)
                if token.kind == "macro":
                    self.reported_tokens.update(filter(None, [proof_token]))
                    self._report_unchecked(token, "no ledger gives the value of this macro")
                elif proof_token and proof_token.key == token.key:
                    self.equal_pairs.append((token, proof_token))
                elif proof_token:
                    self._report_change(token, proof_token, is_certain=not token.citation_style)
                elif not token.citation_style:
                    missing.append((start, token))
            extra += [(start, token) for token in candidates if not token.citation_style]
        self._pair_displaced_numbers(missing, extra)

    def _pair_displaced_numbers(
        self, missing: list[tuple[int, Token]], extra: list[tuple[int, Token]]
    ) -> None:
        """Report each missing number as moved, as changed, or else as not checked."""
        for start, token in missing:
            for extra_start, proof_token in extra:
                distance = 0 if self._is_table else abs(extra_start - start)
                if proof_token.key == token.key and distance <= MAX_MOVE_DISTANCE:
                    self._report_move(token, proof_token)
                elif distance <= MAX_NAME_LENGTH and proof_token.is_result == token.is_result:
                    self._report_change(token, proof_token)
                else:
                    continue
                extra.remove((extra_start, proof_token))
                break
            else:
                self._report_unchecked(token, f'"{token.text}" was not found in the proof')

    def _report_move(self, token: Token, proof_token: Token, *, is_certain: bool = True) -> None:
        self.reported_tokens.add(proof_token)
        message = f'"{token.text}" is not in the same position as in {token.location}'
        status: Literal["wrong", "not checked"] = "wrong" if is_certain else "not checked"
        self.findings.append(Finding(status, proof_token.location, message, token.context))

    def _compare_words(self, vocabulary: Collection[str]) -> None:
        """Report the moved and replaced words of a table, or of a sentence that has a number."""
        differences = [item for item in self._differences if not _is_respacing(item)]
        moves = list(self._find_moved_words(differences))
        for token, proof_token in moves:
            # A copy editor may move one word of a sentence, but a swap moves at least two.
            if _is_name(token):
                self._report_move(token, proof_token, is_certain=self._is_table or len(moves) > 1)
        moved_tokens = {token for move in moves for token in move}
        for _, removed, inserted in differences:
            names = [token for token in removed if _is_name(token) and token not in moved_tokens]
            if not names or not (self._is_table or _is_beside_number(names[0])):
                continue
            substitute = next((t for t in inserted if _is_name(t) and t.key in vocabulary), None)
            if substitute and (self._is_table or len(names) <= MAX_NAME_LENGTH):
                self._report_change(names[0], substitute, is_certain=self._is_table)
            elif self._is_table:
                self._report_unchecked(names[0], f'"{names[0].text}" was not found in the proof')

    def _find_moved_words(self, differences: Sequence[Difference]) -> Iterator[tuple[Token, Token]]:
        """Yield each removed word that is inserted elsewhere nearby, with the inserted token."""
        used_tokens = set[Token]()
        for difference in differences:
            candidates = [
                token
                for other in differences
                if self._is_table
                or abs(other.block_start - difference.block_start) <= MAX_MOVE_DISTANCE
                for token in other.inserted
            ]
            for token in difference.removed:
                if token.kind != "word" or not (self._is_table or _is_beside_number(token)):
                    continue
                for candidate in candidates:
                    if candidate.key == token.key and candidate not in used_tokens:
                        used_tokens.add(candidate)
                        yield token, candidate
                        break


def _select_counterpart(token: Token, candidates: list[Token], removed_count: int) -> Token | None:
    """Return the first of the inserted `candidates` that can stand for the removed `token`."""
    same_style = [other for other in candidates if other.citation_style == token.citation_style]
    restyled = [other for other in candidates if other not in same_style and other.key == token.key]
    if len(same_style) > removed_count:  # some are the numbers of citations or cross-references
        is_result = token.is_result or token.kind == "macro"
        same_style.sort(key=lambda other: other.is_result != is_result)
    return next(iter(same_style or restyled), None)


def _is_regrouping(numbers: Sequence[Token], proof_numbers: Sequence[Token]) -> bool:
    """Return whether the two differ only by a space between thousands, as "4 000" and "4,000"."""
    texts = [" ".join(token.key for token in tokens) for tokens in (numbers, proof_numbers)]
    return (
        len(numbers) != len(proof_numbers) and len({THOUSANDS_SPACE.sub("", t) for t in texts}) == 1
    )


def _is_name(token: Token) -> bool:
    """Return whether `token` is a word that could identify a model, a group or a measure."""
    return token.kind == "word" and token.key not in STYLE_WORDS


def _is_respacing(difference: Difference) -> bool:
    """Return whether the inserted words contain the removed ones with different word breaks."""
    removed, inserted = (
        [token.key for token in tokens if token.kind == "word"]
        for tokens in (difference.removed, difference.inserted)
    )
    is_rebroken = not Counter(removed) <= Counter(inserted)
    return is_rebroken and any(
        "".join(inserted[start:end]) == "".join(removed)
        for start in range(min(len(inserted), MAX_MOVE_DISTANCE))
        for end in range(start + 1, min(len(inserted), start + 3 * len(removed)) + 1)
    )


def _is_beside_number(token: Token) -> bool:
    """Return whether the sentence of `token` contains a digit."""
    text = token.passage.text
    before = SENTENCE_END.split(text[: token.end])[-1]
    after = SENTENCE_END.split(text[token.start :], maxsplit=1)[0]
    return any(map(str.isdecimal, before + after))
