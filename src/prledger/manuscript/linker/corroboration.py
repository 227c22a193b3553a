"""Accept an unrecognised table label where other numbers establish what it means."""

from collections.abc import Sequence

from prledger.ledger.measures import StatisticKey
from prledger.ledger.schema import Entry, Ledger
from prledger.manuscript.linker.claims import Claim
from prledger.manuscript.linker.scopes import Scope

MIN_CORROBORATING_ENTRIES = 8
MIN_MATCHED_FRACTION = 0.75
NEGATIVE_CLASS_MEASURES = ("tn", "fp", "specificity")


def is_table_corroborated(matches: Sequence[tuple[Claim | None, Entry | None]]) -> bool:
    """Return whether a table needs no corroboration, or matches too well for a coincidence."""
    if not any(claim and claim.scope.needs_corroboration for claim, _ in matches):
        return True
    entry_ids = {entry.id for _, entry in matches if entry}
    matched_count = sum(entry is not None for _, entry in matches)
    return len(
        entry_ids
    ) >= MIN_CORROBORATING_ENTRIES and matched_count >= MIN_MATCHED_FRACTION * len(matches)


def is_negative_class(scope: Scope, keys: Sequence[StatisticKey], ledger: Ledger) -> bool:
    """Return whether a row has the size of the negative class, and `keys` are measured on it."""
    if scope.class_size is None or not keys:
        return False
    entries = (
        ledger.by_key.get(StatisticKey("n_negative", key.dataset, group=key.group)) for key in keys
    )
    return all(key.measure in NEGATIVE_CLASS_MEASURES for key in keys) and all(
        entry and entry.value == scope.class_size for entry in entries
    )
