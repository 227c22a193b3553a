"""The linker's result for one numeral."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from prledger.ledger.measures import StatisticKey
from prledger.ledger.schema import Entry
from prledger.manuscript.linker.claims import Claim
from prledger.manuscript.linker.metric_names import (
    get_facet_value,
)
from prledger.manuscript.linker.numerals import Numeral


@dataclass(frozen=True)
class Proposal:
    """The linker's result for one numeral.

    Attributes
    ----------
    match
        The entry that has the numeral's value and agrees with all that qualifies it. It is safe to
        link without a question. An estimate and its interval have matches together or not at all.
    mismatch
        The entry that the context certainly names, if its value differs from the numeral.
    candidates
        The entries that have the numeral's value, best first.
    negated
        Whether `match` is a difference that is typed in the opposite order or without its minus
        sign. Store it with the link, and pass it to `matches_entry` and `format_entry`.
    subject
        The value that the context names for each facet, and under "order" the models of a
        difference.
    claim
        The numeral's part, estimate and scope.
    """

    numeral: Numeral
    match: Entry | None = None
    mismatch: Entry | None = None
    candidates: list[Entry] = field(default_factory=list)
    is_near_measure: bool = False
    negated: bool = False
    subject: Mapping[str, Hashable] = field(default_factory=dict)
    claim: Claim | None = field(default=None, compare=False, repr=False)

    @property
    def subject_names(self) -> list[str]:
        """The values of `subject`, as the links file stores them."""
        return [_format_facet_value(facet, value) for facet, value in self.subject.items()]

    def find_conflicting_names(self, key: StatisticKey) -> set[str]:
        """Return the `subject_names` that do not describe `key`."""
        return {
            _format_facet_value(facet, value)
            for facet, value in self.subject.items()
            if _is_conflict(key, facet, value)
        }


def _format_facet_value(facet: str, value: Hashable) -> str:
    separator = " minus " if facet == "order" else "="
    return separator.join(value) if isinstance(value, tuple) else str(value)


def _is_conflict(key: StatisticKey, facet: str, value: Hashable) -> bool:
    """Return whether the context's value of a facet contradicts `key`."""
    if facet == "order":  # `negated` depends on the order, so any new order invalidates a link
        return True
    key_value = get_facet_value(key, facet)
    if key_value is None:
        return facet == "group"
    return value != key_value and not (facet == "model" and value == key.baseline)
