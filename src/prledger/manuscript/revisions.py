"""Apply the consequences of a corrected number, whether `update` or the author corrected it.

The unlinked numbers beside it reopen, and a conclusion that may have changed awaits review.
"""

import zlib
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from prledger.manuscript.anchors import (
    Anchor,
    get_sentence_key,
    has_same_digits,
    split_sentence,
    tokenize_context,
)
from prledger.manuscript.conclusions import LinkedValue, find_conclusion_changes
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.links import UNDECIDED, Link
from prledger.manuscript.supplied import is_supplied

if TYPE_CHECKING:
    from prledger.manuscript.resolution import NumberResolution

MAX_PREVIOUS_TEXTS = 10


def apply_stored_history(
    resolutions: Sequence[NumberResolution], stored_links: Mapping[int, Link]
) -> list[NumberResolution]:
    """Restore what earlier corrections recorded, and apply the corrections typed since then.

    `stored_links` maps an index of `resolutions` to the numeral's stored link.
    """
    resolutions, previous_numerals = list(resolutions), {}
    reworded_sentences = set()
    for index, stored_link in stored_links.items():
        resolution = resolutions[index] = _restore_history(resolutions[index], stored_link)
        entry, link = resolution.entry, resolution.link
        is_same_link = resolution.status == "right" and link.id == stored_link.id
        if entry and is_same_link and link.typed != stored_link.typed:
            previous = _parse_stored_numeral(stored_link, resolution.numeral)
            # A change of precision or typography is no correction.
            if previous.is_parsed and not previous.matches_entry(entry, negated=bool(link.negated)):
                previous_numerals[resolution.numeral] = previous
            if Anchor(stored_link).context != Anchor(link).context:
                reworded_sentences.add(get_sentence_key(resolution.numeral))
    return apply_corrections(resolutions, previous_numerals, reworded_sentences)


def _parse_stored_numeral(link: Link, numeral: Numeral) -> Numeral:
    """Return the numeral that `link` recorded, after the words that can make it a bound."""
    text = f"{link.before} {link.typed}"
    passage = replace(numeral.passage, text=text)
    is_percentage = "%" in link.typed or (numeral.is_percentage and not numeral.has_percent_sign)
    return Numeral(passage, len(text) - len(link.typed), len(text), is_percentage)


def _restore_history(resolution: NumberResolution, stored_link: Link) -> NumberResolution:
    """Keep a reopened number open and a review pending, and treat a reverted number as stale."""
    link = resolution.link
    if stored_link.reopened and stored_link.id == UNDECIDED and has_same_digits(stored_link, link):
        return _reopen_number(resolution, stored_link.reopened)
    if stored_link.review and stored_link.wording == _compute_wording_checksum(resolution.numeral):
        link = link.model_copy(update=stored_link.model_dump(include={"review", "wording"}))
    if stored_link.previous and link.id == stored_link.id:
        link = link.model_copy(update={"previous": stored_link.previous})
        is_reverted = any(has_same_digits(Link(typed=text), link) for text in link.previous)
        if resolution.previous_text and is_reverted:
            resolution = replace(resolution, status="stale", previous_text=None)
    return resolution if link is resolution.link else replace(resolution, link=link)


def _reopen_number(resolution: NumberResolution, change_text: str) -> NumberResolution:
    """Return an undecided resolution that records the correction beside its numeral."""
    link = resolution.link.model_copy(
        update={"id": UNDECIDED, "negated": None, "reopened": change_text}
    )
    reason = f"it was reopened when a number beside it changed: {change_text}"
    return replace(resolution, link=link, status="not checked", entry=None, reason=reason)


def apply_corrections(
    resolutions: Sequence[NumberResolution],
    previous_numerals: Mapping[Numeral, Numeral],
    reworded_sentences: Collection[Hashable] = (),
) -> list[NumberResolution]:
    """Record each correction, reopen its unlinked neighbours, and request the reviews.

    `previous_numerals` maps each corrected numeral to the one that it replaced. The author has
    revised `reworded_sentences` together with their numbers, so they need no review.
    """
    if not previous_numerals:
        return list(resolutions)
    change_texts = {
        get_sentence_key(numeral): f"{previous.text} -> {numeral.text}"
        for numeral, previous in reversed(list(previous_numerals.items()))
    }
    reviews = defaultdict(list)
    for change in find_conclusion_changes(list(_iter_values(resolutions, previous_numerals))):
        reviews[change.numeral].append(change.description)
    updated_resolutions = []
    for resolution in resolutions:
        numeral, link = resolution.numeral, resolution.link
        if previous := previous_numerals.get(numeral):
            texts = list(dict.fromkeys([previous.text, *link.previous]))[:MAX_PREVIOUS_TEXTS]
            link = link.model_copy(update={"previous": texts})
        if numeral in reviews and get_sentence_key(numeral) not in reworded_sentences:
            # A table has no wording to correct, so its review has no checksum and is not restored.
            wording = "" if numeral.passage.cell else _compute_wording_checksum(numeral)
            review = "; ".join(reviews[numeral])
            link = link.model_copy(update={"review": review, "wording": wording})
        updated = replace(resolution, link=link)
        change_text = change_texts.get(get_sentence_key(numeral))
        is_settled_without_entry = resolution.entry is None and resolution.status != "not checked"
        if change_text and is_settled_without_entry:
            updated = _reopen_number(updated, change_text)
        updated_resolutions.append(updated)
    return updated_resolutions


def _iter_values(
    resolutions: Sequence[NumberResolution], previous_numerals: Mapping[Numeral, Numeral]
) -> Iterator[LinkedValue]:
    """Yield the linked value of each numeral that is right."""
    for resolution in resolutions:
        numeral, entry, claim = resolution.numeral, resolution.entry, resolution.proposal.claim
        if entry and resolution.status == "right":
            part = claim.part if claim and is_supplied(entry) else entry.about.part
            previous = previous_numerals.get(numeral, numeral)
            yield LinkedValue(numeral, previous, entry, part, bool(resolution.link.negated))


def _compute_wording_checksum(numeral: Numeral) -> str:
    """Return a checksum of the words of the numeral's sentence, without its numbers."""
    tokens = tokenize_context(" ".join(split_sentence(numeral)))
    return f"{zlib.crc32(' '.join(tokens).encode()):08x}"


def describe_pending_reviews(resolutions: Sequence[NumberResolution]) -> Iterator[str]:
    """Yield a message for each sentence whose conclusion may have changed."""
    for resolution in resolutions:
        numeral, link = resolution.numeral, resolution.link
        if link.review and not numeral.passage.cell:
            sentence = numeral.text.join(split_sentence(numeral)).strip()
            yield (
                f"{numeral.location}: the conclusion may have changed: {link.review}.\n"
                f"    {sentence}\n"
                "    Reword the sentence. If it is still true, delete its `review:` from the "
                "links file, which `prledger link` refreshes."
            )
