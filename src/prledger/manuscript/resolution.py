"""Give each numeral a status, from its stored link or else from the linker's proposal."""

from dataclasses import dataclass, replace
from typing import Literal

from prledger.ledger.measures import P_VALUES
from prledger.ledger.schema import Entry
from prledger.manuscript.anchors import (
    LinkMatch,
    build_link,
    has_same_digits,
    match_links,
    tokenize_context,
)
from prledger.manuscript.document import Manuscript
from prledger.manuscript.linker.matching import MAX_CANDIDATES
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.linker.proposal import Proposal
from prledger.manuscript.links import NOT_OURS, UNDECIDED, UNVERIFIED, Link, LinksFile
from prledger.manuscript.reference_values import ReferenceValues
from prledger.manuscript.revisions import apply_stored_history
from prledger.manuscript.supplied import is_supplied
from prledger.manuscript.tables.resolving import apply_answers
from prledger.manuscript.tables.storage import read_answers

Status = Literal["right", "acknowledged", "unverified", "not checked", "stale", "wrong"]
# The status of each decision that names no entry.
MARK_STATUSES: dict[str, Status] = {NOT_OURS: "acknowledged", UNVERIFIED: "unverified"}
OUTDATED_MARK_REASON = "it was marked unverified for other data; link, then mark it again"
UNPARSED_REASON = "it cannot be read as one number"
OUTDATED_SUPPLIED_REASON = (
    "the supplied file was given for other data; recompute it, then link with --supplied"
)


@dataclass(frozen=True)
class NumberResolution:
    """The outcome for one numeral.

    Attributes
    ----------
    link
        The link that would now be stored for the numeral.
    entry
        The entry that the numeral was compared with.
    reason
        Why the status is "not checked".
    previous_text
        The text in the stored link, if the author has since changed it to a wrong value.
    """

    proposal: Proposal
    link: Link
    status: Status
    entry: Entry | None = None
    reason: str | None = None
    previous_text: str | None = None

    @property
    def numeral(self) -> Numeral:
        """The numeral that was resolved."""
        return self.proposal.numeral

    def apply_decision(
        self, entry_id: str, reference_values: ReferenceValues, negated: bool | None = None
    ) -> NumberResolution:
        """Return the resolution that results from linking the numeral to an id or to a mark.

        For a difference, a `negated` of None is inferred from the sign that matches, if any. It is
        never inferred for a bound, which one of the two signs always satisfies.
        """
        link = self.link.model_copy(update={"id": entry_id})
        if entry_id in MARK_STATUSES:
            return NumberResolution(self.proposal, link, MARK_STATUSES[entry_id])
        if not self.numeral.is_parsed:
            return NumberResolution(self.proposal, link, "not checked", reason=UNPARSED_REASON)
        entry = reference_values.find_entry(entry_id)
        if entry is None:
            reason = f"there is no id {entry_id}"
            return NumberResolution(self.proposal, link, "not checked", reason=reason)
        if reference_values.is_supplied_outdated and is_supplied(entry):
            reason = OUTDATED_SUPPLIED_REASON
            return NumberResolution(self.proposal, link, "not checked", reason=reason)
        if entry.about.part in P_VALUES:  # a negated p-value would satisfy every upper bound
            negated = None
        elif entry.about.baseline and negated is None and not self.numeral.bound:
            if self.numeral.matches_entry(entry):
                negated = False
            elif self.numeral.matches_entry(entry, negated=True):
                negated = True
        link = link.model_copy(update={"negated": negated})
        is_right = self.numeral.matches_entry(entry, negated=bool(negated))
        return NumberResolution(self.proposal, link, "right" if is_right else "stale", entry)


def resolve_numbers(
    manuscript: Manuscript,
    reference_values: ReferenceValues,
    links_file: LinksFile | None,
    *,
    auto_link: bool,
) -> tuple[list[NumberResolution], list[Link]]:
    """Return a resolution for each numeral, and the stored links whose numerals no longer exist.

    With `auto_link`, a numeral without a stored decision is linked to the linker's match.
    """
    proposals = reference_values.build_linker().propose_links(manuscript.passages)
    if reference_values.supplied_entries:
        proposals = [_add_supplied_entries(proposal, reference_values) for proposal in proposals]
    current_links = [
        build_link(proposal.numeral).model_copy(update={"names": proposal.subject_names})
        for proposal in proposals
    ]
    blocks = links_file.passages if links_file else []
    stored_links = [link for block in blocks for link in block.numbers]
    block_defaults = [block.others for block in blocks for _ in block.numbers]
    matches = match_links(stored_links, current_links, reference_values.subject_words)

    resolutions, applied_links = [], {}
    is_same_data = links_file and links_file.data == reference_values.data_digest
    for index, (proposal, link) in enumerate(zip(proposals, current_links, strict=True)):
        resolution = _resolve_proposal(proposal, link, reference_values, auto_link=auto_link)
        if match := matches.get(index):
            stored_link = _apply_block_default(
                stored_links[match.stored_index], block_defaults[match.stored_index], proposal
            )
            applied_links[index] = stored_link
            if stored_link.id == UNVERIFIED and not is_same_data:
                stored_link = stored_link.model_copy(update={"id": UNDECIDED})
                resolution = replace(resolution, reason=OUTDATED_MARK_REASON)
            resolution = _apply_stored_link(resolution, stored_link, match, reference_values)
        resolutions.append(resolution)
    answers = read_answers(links_file, include_unverified=auto_link)
    resolutions = apply_answers(resolutions, applied_links, answers, reference_values)
    resolutions = apply_stored_history(resolutions, applied_links)
    matched_indices = {match.stored_index for match in matches.values()}
    orphaned_links = [
        link for index, link in enumerate(stored_links) if index not in matched_indices
    ]
    return resolutions, orphaned_links


def _add_supplied_entries(proposal: Proposal, reference_values: ReferenceValues) -> Proposal:
    """Add the supplied entries that have the numeral's value to an unmatched proposal.

    Such an entry becomes the match if it is the only one whose id has all its words in the context.
    """
    entries = [
        entry
        for entry in reference_values.supplied_entries.values()
        if proposal.numeral.matches_entry(entry)
    ]
    if not entries or proposal.match:
        return proposal
    link = build_link(proposal.numeral)
    context_words = set(tokenize_context(f"{link.before} {link.after} {link.row} {link.column}"))
    named_entries = [
        entry
        for entry in entries
        if context_words.issuperset(tokenize_context(entry.id.replace("_", " ")))
    ]
    proposal = replace(proposal, candidates=[*entries, *proposal.candidates][:MAX_CANDIDATES])
    if len(named_entries) == 1:
        return replace(proposal, match=named_entries[0], mismatch=None)
    return proposal


def _resolve_proposal(
    proposal: Proposal, link: Link, reference_values: ReferenceValues, *, auto_link: bool
) -> NumberResolution:
    """Resolve a numeral from the linker's proposal alone."""
    if not proposal.numeral.is_parsed:
        return NumberResolution(proposal, link, "not checked", reason=UNPARSED_REASON)
    if proposal.mismatch:
        return NumberResolution(proposal, link, "wrong", proposal.mismatch)
    reason = "it is not linked or acknowledged"
    resolution = NumberResolution(proposal, link, "not checked", reason=reason)
    if proposal.match and auto_link:
        negated = proposal.negated or None
        return resolution.apply_decision(proposal.match.id, reference_values, negated)
    return resolution


def _apply_block_default(stored_link: Link, block_default: str, proposal: Proposal) -> Link:
    """Apply `others` to an undecided link, unless its numeral is near a measure name."""
    if stored_link.id == UNDECIDED and block_default != UNDECIDED and not proposal.is_near_measure:
        return stored_link.model_copy(update={"id": block_default})
    return stored_link


def _apply_stored_link(
    resolution: NumberResolution,
    stored_link: Link,
    match: LinkMatch,
    reference_values: ReferenceValues,
) -> NumberResolution:
    """Apply the author's decision, unless a change to the numeral or its context invalidates it."""
    link = resolution.link.model_copy(update={"note": stored_link.note})
    resolution, proposal = replace(resolution, link=link), resolution.proposal
    if stored_link.id == UNDECIDED:
        return resolution
    named_entry = proposal.match or proposal.mismatch
    if match.is_reworded and named_entry and named_entry.id != stored_link.id:
        return resolution
    entry = reference_values.find_entry(stored_link.id)
    if entry and not is_supplied(entry):
        new_conflicts = proposal.find_conflicting_names(entry.about) - set(stored_link.names)
        if new_conflicts:
            return resolution
    is_retyped = not has_same_digits(stored_link, link)
    if stored_link.id in MARK_STATUSES and is_retyped:
        return replace(resolution, reason=f"it was {stored_link.typed} when it was marked")
    resolution = resolution.apply_decision(stored_link.id, reference_values, stored_link.negated)
    if stored_link.migrated and entry and not is_supplied(entry) and named_entry is not entry:
        link = resolution.link.model_copy(update={"migrated": True})
        resolution = replace(resolution, link=link)
    if resolution.status == "stale" and is_retyped:
        return replace(resolution, status="wrong", previous_text=stored_link.typed)
    return resolution
