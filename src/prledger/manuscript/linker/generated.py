"""Recognise the sentences and cells that were copied from a publication's own documents."""

import re
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property

from prledger.ledger.measures import StatisticKey
from prledger.manuscript.document import Passage
from prledger.manuscript.linker.claims import Claim
from prledger.manuscript.linker.context import split_sentences
from prledger.manuscript.linker.mentions import Mention

NUMBER = re.compile(r"[-−]?\d+(?:[.,]\d+)*")


class GeneratedText:
    """The text written from a ledger. `load_passages` is called once, when first needed."""

    def __init__(self, load_passages: Callable[[], Iterable[Passage]] = tuple) -> None:
        self._load_passages = load_passages

    @cached_property
    def _keys(self) -> set[Hashable]:
        keys: set[Hashable] = set()
        for passage in self._load_passages():
            keys.update(map(str.strip, split_sentences(passage.text)))
            if passage.cell:
                keys.add(_identify_cell(passage))
        return keys

    @cached_property
    def _wordings(self) -> set[str]:
        return {_mask_numbers(key) for key in self._keys if isinstance(key, str)}

    def apply_named_dataset(self, claim: Claim) -> None:
        """Make a sentence in generated wording state the data set that its paragraph named last.

        A caption names its data set once. The numbers may differ, so that a wrong one is reported.
        """
        scope = claim.scope
        if claim.numeral.passage.cell or _list_dataset_mentions(scope.mentions):
            return
        mentions = _list_dataset_mentions(scope.inherited_mentions)
        if mentions and _mask_numbers(scope.text.strip()) in self._wordings:
            claim.stated_values["dataset"] = mentions[-1].value
            claim.support["dataset"] = dict(mentions[-1].support)

    def has_scope(self, claim: Claim) -> bool:
        """Return whether the sentence or table cell of `claim` is an unchanged copy."""
        passage = claim.numeral.passage
        return (_identify_cell(passage) if passage.cell else claim.scope.text.strip()) in self._keys


def _mask_numbers(sentence: str) -> str:
    return NUMBER.sub("0", sentence)


def _list_dataset_mentions(mentions: Iterable[Mention]) -> list[Mention]:
    return [mention for mention in mentions if mention.facet == "dataset" and mention.is_strong]


def matches_carried_dataset(claim: Claim, key: StatisticKey, default_dataset: str) -> bool:
    """Return whether `key` is of the data set that earlier text gives to the sentence of `claim`.

    A sentence or table cell that names a data set itself is an unchanged copy only with that name.
    """
    if key.dataset is None or claim.numeral.passage.cell:
        return True
    if _list_dataset_mentions(claim.scope.mentions):
        return True
    return key.dataset == claim.stated_values.get("dataset", default_dataset)


def _identify_cell(passage: Passage) -> tuple[str, str, str]:
    """Return the caption, headings and text of a table cell."""
    assert passage.cell
    return passage.cell.caption, passage.cell.headings, passage.text
