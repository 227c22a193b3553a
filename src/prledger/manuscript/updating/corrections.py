"""Turn the stale numerals of a manuscript into edits, and describe them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from prledger.errors import InputError
from prledger.ledger.measures import P_VALUES
from prledger.manuscript.anchors import split_sentence
from prledger.manuscript.document import Edit, Manuscript, Passage
from prledger.manuscript.resolution import NumberResolution

INEQUALITY_OPERATOR = re.compile(r"[<≤⩽>≥⩾](?=\s*$)")


class Correction(NamedTuple):
    """A stale numeral and the edit that updates it, with that of a p-value's operator."""

    resolution: NumberResolution
    edit: Edit
    operator_edit: Edit | None = None

    @property
    def edits(self) -> list[Edit]:
        """The edits, in text order."""
        return [self.operator_edit, self.edit] if self.operator_edit else [self.edit]


def prepare_corrections(
    manuscript: Manuscript, resolutions: Sequence[NumberResolution]
) -> tuple[list[Correction], list[str]]:
    """Return the corrections that can be applied, and a message for each other outdated numeral."""
    attempts = [
        (resolution, _build_edit(resolution))
        for resolution in resolutions
        if resolution.status in ("stale", "wrong")
    ]
    edits_by_id = defaultdict(list)
    for resolution, outcome in attempts:
        if isinstance(outcome, Edit):
            edits_by_id[resolution.link.id].append(outcome)
    rejections = _find_rejected_edits(manuscript, list(edits_by_id.values()), [])
    corrections, failures = [], []
    for resolution, outcome in attempts:
        if isinstance(outcome, Edit) and outcome not in rejections:
            corrections.append(Correction(resolution, outcome))
            continue
        numeral, entry = resolution.numeral, resolution.entry
        assert entry is not None
        reason = rejections[outcome] if isinstance(outcome, Edit) else outcome
        failures.append(
            f"Correct by hand: {numeral.location}: {numeral.text} "
            f"({entry.id} is {entry.display}); {reason}"
        )
    for index, correction in enumerate(corrections):
        if equality := _convert_bound_to_equality(correction):
            candidates = [*corrections[:index], equality, *corrections[index + 1 :]]
            edits = [edit for candidate in candidates for edit in candidate.edits]
            try:
                manuscript.apply_edits(edits)
            except InputError:  # the operator is not editable, so the widened bound remains
                continue
            corrections[index] = equality
    return corrections, failures


def _convert_bound_to_equality(correction: Correction) -> Correction | None:
    """Return the correction of "p < 0.01" to "p = 0.38", or None if it is no bound on a p-value.

    A cell that has only the bound, such as "<0.01", becomes "0.38".
    """
    numeral, entry = correction.resolution.numeral, correction.resolution.entry
    if entry is None or entry.about.part not in P_VALUES or numeral.exponent:
        return None
    passage = numeral.passage
    match = INEQUALITY_OPERATOR.search(passage.text, 0, numeral.start)
    if match is None:
        return None
    is_bare_bound = not passage.text[: match.start()].strip()
    text = f"{passage.text[: match.start()]}={passage.text[match.end() :]}"
    replacement = replace(numeral, passage=replace(passage, text=text)).format_entry(entry)
    if replacement is None:
        return None
    return Correction(
        correction.resolution,
        Edit(passage, numeral.start, numeral.end, replacement),
        Edit(passage, match.start(), numeral.start, "")
        if is_bare_bound
        else Edit(passage, match.start(), match.end(), "="),
    )


def _build_edit(resolution: NumberResolution) -> Edit | str:
    """Return the edit that updates a numeral, or the reason why there is none."""
    numeral, entry, negated = resolution.numeral, resolution.entry, resolution.link.negated
    assert entry is not None
    if resolution.status == "wrong":
        return "it was not linked as it now stands"
    has_opposite_sign = (entry.value or 0) * numeral.value < 0
    if entry.about.baseline and negated is None and has_opposite_sign:
        return "its sign would change. Give its link `negated: true` or `negated: false`"
    replacement = numeral.format_entry(entry, negated=bool(negated))
    if replacement is None:
        return f"it is now undefined, because {entry.reason}"
    return Edit(numeral.passage, numeral.start, numeral.end, replacement)


def _find_rejected_edits(
    manuscript: Manuscript, edit_groups: Sequence[Sequence[Edit]], accepted_edits: list[Edit]
) -> dict[Edit, str]:
    """Return the error message of each edit that fails, and extend `accepted_edits` with the rest.

    Each trial parses the manuscript again, so the edits are tried together and then bisected. A
    trial includes `accepted_edits`, because two edits may not both fit in one table cell. A group
    contains the edits for one id and is split last, because a macro's uses must change together.
    """
    edits = [edit for group in edit_groups for edit in group]
    if not edits:
        return {}
    try:
        manuscript.apply_edits([*accepted_edits, *edits])
    except InputError as error:
        if len(edits) == 1:
            return {edits[0]: str(error)}
        if len(edit_groups) == 1:
            edit_groups = [[edit] for edit in edits]
        middle = len(edit_groups) // 2
        rejections = _find_rejected_edits(manuscript, edit_groups[:middle], accepted_edits)
        return rejections | _find_rejected_edits(manuscript, edit_groups[middle:], accepted_edits)
    accepted_edits += edits
    return {}


def describe_changed_sentences(corrections: Sequence[Correction]) -> Iterator[str]:
    """Yield each changed sentence once, with every edit marked as "[old -> new]"."""
    sentences: dict[tuple[Passage, int], list[Correction]] = defaultdict(list)
    for correction in corrections:
        before, _ = split_sentence(correction.resolution.numeral)
        sentences[correction.edit.passage, correction.edit.start - len(before)].append(correction)
    for (passage, start), members in sentences.items():
        numeral, link = members[0].resolution.numeral, members[0].resolution.link
        _, after = split_sentence(numeral)
        text = passage.text[: max(members[-1].edit.end, numeral.end + len(after))]
        for edit in reversed([edit for member in members for edit in member.edits]):
            text = f"{text[: edit.start]}[{edit.original} -> {edit.replacement}]{text[edit.end :]}"
        cell_prefix = f"{link.row} / {link.column}: " if link.row or link.column else ""
        yield f"{numeral.location}: {cell_prefix}{text[start:].strip()}"
