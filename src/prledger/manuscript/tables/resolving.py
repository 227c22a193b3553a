"""Apply the answers for a table's headings to the resolutions of its cells."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from prledger.manuscript.anchors import has_same_digits
from prledger.manuscript.links import NOT_OURS, UNDECIDED, UNVERIFIED, Link
from prledger.manuscript.reference_values import ReferenceValues
from prledger.manuscript.tables.grid import Answers, collect_tables, derive_ids, inherit_answers
from prledger.manuscript.tables.meanings import EntryIndex

if TYPE_CHECKING:
    from prledger.manuscript.resolution import NumberResolution


def apply_answers(
    resolutions: Sequence[NumberResolution],
    stored_links: Mapping[int, Link],
    answers: Answers,
    reference_values: ReferenceValues,
) -> list[NumberResolution]:
    """Return `resolutions` with the ids that `answers` give to table cells.

    `stored_links` maps an index of `resolutions` to its stored link. One that was decided for its
    own cell takes precedence, unless a heading is `NOT_OURS`.
    """
    ids_by_position: Mapping[Hashable, Sequence[str] | None] = {}
    if answers:
        tables = collect_tables(resolution.numeral for resolution in resolutions)
        cells = [cell for members in tables.values() for cell in members]
        answers = inherit_answers(answers, {item for cell in cells for item in cell.headings})
        index = EntryIndex(reference_values.ledger)
        ids_by_position = {
            claim.numeral.position: entry_ids
            for cell in cells
            for claim, entry_ids in zip(cell.claims, derive_ids(cell, answers, index), strict=True)
        }
        ids_by_position = _sort_alternatives(resolutions, ids_by_position, reference_values)
    return [
        _apply_ids(
            item,
            stored_links.get(position),
            ids_by_position.get(item.numeral.position),
            reference_values,
        )
        for position, item in enumerate(resolutions)
    ]


def _sort_alternatives(
    resolutions: Sequence[NumberResolution],
    ids_by_position: Mapping[Hashable, Sequence[str] | None],
    reference_values: ReferenceValues,
) -> Mapping[Hashable, Sequence[str] | None]:
    """Order alternative ids, such as SD and SE, by how often their part matches in the table."""
    match_counts = Counter[Hashable]()
    keys_by_position: dict[Hashable, dict[str, Hashable]] = defaultdict(dict)
    for item in resolutions:
        entry_ids = ids_by_position.get(item.numeral.position) or ()
        for entry_id in entry_ids if len(entry_ids) > 1 else ():
            option = item.apply_decision(entry_id, reference_values, False)
            key = item.numeral.passage.table_key, option.entry and option.entry.about.part
            keys_by_position[item.numeral.position][entry_id] = key
            match_counts[key] += option.status == "right"
    sorted_ids = dict(ids_by_position)
    for position, keys in keys_by_position.items():
        counts = Counter({entry_id: match_counts[key] for entry_id, key in keys.items()})
        sorted_ids[position] = [entry_id for entry_id, _ in counts.most_common()]
    return sorted_ids


def _apply_ids(
    resolution: NumberResolution,
    stored_link: Link | None,
    entry_ids: Sequence[str] | None,
    reference_values: ReferenceValues,
) -> NumberResolution:
    """Resolve one numeral against the alternative `entry_ids` that its headings give."""
    is_stored = stored_link and stored_link.id == resolution.link.id != UNDECIDED
    if (
        stored_link
        and is_stored
        and stored_link.derived != stored_link.id
        and entry_ids != [NOT_OURS]
    ):
        return resolution
    if not entry_ids:
        return _clear_decision(resolution, "its headings give no id") if is_stored else resolution
    options = [
        _mark_derived(resolution.apply_decision(entry_id, reference_values, False))
        for entry_id in entry_ids
    ]
    for option in options:  # a stale SD stays stale even if it equals the current SE
        if (
            stored_link
            and stored_link.id == option.link.id
            and has_same_digits(stored_link, option.link)
        ):
            return option
    for option in options:
        if option.status != "stale":
            return option
    for option in options:
        if stored_link and stored_link.id == option.link.id:
            return replace(option, status="wrong", previous_text=stored_link.typed)
    # The id is not stored, or the next check would call the number stale and `update` rewrite it.
    return replace(_clear_decision(resolution, None), status="wrong", entry=options[0].entry)


def _mark_derived(resolution: NumberResolution) -> NumberResolution:
    if resolution.link.id == UNVERIFIED:  # stored per cell, where it expires with the data
        return resolution
    is_difference = resolution.entry and resolution.entry.about.baseline
    changes = {"derived": resolution.link.id, "negated": False if is_difference else None}
    return replace(resolution, link=resolution.link.model_copy(update=changes))


def _clear_decision(resolution: NumberResolution, reason: str | None) -> NumberResolution:
    link = resolution.link.model_copy(update={"id": UNDECIDED, "negated": None})
    return type(resolution)(resolution.proposal, link, "not checked", reason=reason)
