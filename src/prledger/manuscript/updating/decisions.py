"""Carry the author's decisions over to the updated manuscript."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from prledger.manuscript.anchors import get_sentence_key
from prledger.manuscript.commands.inputs import CommandInputs
from prledger.manuscript.document import Edit, Manuscript
from prledger.manuscript.links import UNDECIDED
from prledger.manuscript.resolution import NumberResolution, resolve_numbers
from prledger.manuscript.revisions import apply_corrections
from prledger.manuscript.updating.corrections import Correction

# The fields of a link that are derived from the text. All others record a decision.
CONTEXT_FIELDS = {"typed", "before", "after", "row", "column", "names", "maybe"}


def transfer_decisions(
    original: Manuscript,
    resolutions: Sequence[NumberResolution],
    edits: Sequence[Edit],
    updated_inputs: CommandInputs,
) -> list[NumberResolution]:
    """Resolve the updated manuscript, and copy each decision to the numeral at its position.

    Matching by context and digits could move a decision to a similar sentence.
    """
    updated = updated_inputs.manuscript
    updated_passages = dict(zip(original.passages, updated.passages, strict=False))
    edits_by_passage = defaultdict(list)
    for edit in edits:
        edits_by_passage[edit.passage].append(edit)
    decisions, replaced_numerals = {}, {}
    edited_positions = {(edit.passage, edit.start) for edit in edits}
    for resolution in resolutions:
        passage, start = resolution.numeral.position
        shift = sum(
            len(edit.replacement) - (edit.end - edit.start)
            for edit in edits_by_passage[passage]
            if edit.start < start
        )
        decision = resolution.link.model_dump(exclude=CONTEXT_FIELDS)
        if resolution.previous_text:  # the numeral must remain "wrong" in the next run
            decision["typed"] = resolution.previous_text
        position = updated_passages.get(passage), start + shift
        decisions[position] = decision
        if (passage, start) in edited_positions:
            replaced_numerals[position] = resolution.numeral
    updated_resolutions, _ = resolve_numbers(
        updated, updated_inputs.reference_values, None, auto_link=False
    )
    updated_resolutions = [
        _restore_decision(resolution, decisions.get(resolution.numeral.position), updated_inputs)
        for resolution in updated_resolutions
    ]
    previous_numerals = {
        resolution.numeral: replaced_numerals[resolution.numeral.position]
        for resolution in updated_resolutions
        if resolution.numeral.position in replaced_numerals
    }
    return apply_corrections(updated_resolutions, previous_numerals)


def _restore_decision(
    resolution: NumberResolution, decision: dict[str, Any] | None, inputs: CommandInputs
) -> NumberResolution:
    """Return the resolution with the link fields of `decision`, and the status that they give."""
    if decision is None:
        return resolution
    link = resolution.link.model_copy(update=decision)
    if link.id != UNDECIDED:
        resolution = resolution.apply_decision(link.id, inputs.reference_values, link.negated)
    previous_text = link.typed if "typed" in decision else None
    return replace(resolution, link=link, previous_text=previous_text)


def describe_dropped_links(
    corrections: Sequence[Correction], updated_resolutions: Sequence[NumberResolution]
) -> list[str]:
    """Return a warning for each id whose new text is no longer extracted as a numeral."""
    edited_ids = Counter(correction.resolution.link.id for correction in corrections)
    remaining_ids = Counter(resolution.link.id for resolution in updated_resolutions)
    return [
        f"No longer followed: {entry_id}, which now reads as no result. Put a word such as "
        '"patients" after it, and link again.'
        for entry_id in edited_ids - remaining_ids
    ]


def describe_open_neighbours(
    resolutions: Sequence[NumberResolution], corrections: Sequence[Correction]
) -> Iterator[str]:
    """Yield a warning for each sentence or cell with an open number beside a corrected one."""
    corrected_ids = {correction.resolution.link.id for correction in corrections}
    corrected_sentences = {
        get_sentence_key(resolution.numeral)
        for resolution in resolutions
        if resolution.link.previous and resolution.link.id in corrected_ids
    }
    sentences = defaultdict(list)
    for resolution in resolutions:
        link, key = resolution.link, get_sentence_key(resolution.numeral)
        if link.id == UNDECIDED and (link.reopened or key in corrected_sentences):
            sentences[key].append(resolution)
    for members in sentences.values():
        location = ": ".join(
            filter(None, [members[0].numeral.location, members[0].link.cell_label])
        )
        texts = ", ".join(member.numeral.text for member in members)
        yield (
            f"Reopened: {location}: {texts} (not linked, and beside a number that changed). "
            "Correct or confirm each, with `prledger link`."
        )


def describe_table_reviews(resolutions: Sequence[NumberResolution]) -> Iterator[str]:
    """Yield a warning for each table cell at which a conclusion may have changed."""
    for resolution in resolutions:
        numeral, link = resolution.numeral, resolution.link
        if link.review and numeral.passage.cell:
            yield (
                f"{numeral.location}: {link.cell_label}: the conclusion may have changed: "
                f"{link.review}. Reread the text that cites this table."
            )
