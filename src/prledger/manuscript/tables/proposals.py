"""Decide which headings need an answer, and rank their meanings by the cell values they explain."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from prledger.manuscript.linker.vocabulary import Vocabulary
from prledger.manuscript.links import UNDECIDED
from prledger.manuscript.reference_values import ReferenceValues
from prledger.manuscript.resolution import NumberResolution
from prledger.manuscript.tables.grid import (
    Answers,
    Cell,
    Heading,
    collect_tables,
    derive_ids,
    find_status_answer,
    inherit_answers,
)
from prledger.manuscript.tables.meanings import (
    FACETS,
    PART_ALTERNATIVES,
    EntryIndex,
    Meaning,
    format_facet_value,
    format_meaning,
    parse_meaning,
)

MAX_MEANINGS = 5
MAX_NEAR_TIES = 30
NEAR_TIE_RATIO = 0.85
MAX_PROPOSED_FACETS = 3
# Text that describes the layout of a cell, and not its statistic.
LAYOUT_SUFFIX = re.compile(r"(?i)[(\[]\s*(?:\d+\s*% CI|SD|SE)\s*[)\]]|±\s*S[DE]\b")


class HeadingProposer:
    """Proposes meanings for the headings of the tables in `resolutions`.

    A table is included if it has one of the stored `answers`, or if its headings need fewer answers
    than its undecided cells.

    Attributes
    ----------
    cells
        The cells under each heading. A table precedes its columns, which precede its rows.
    recognized_answers
        The meaning of each heading that consists of names in the linker's vocabulary.
    """

    def __init__(
        self,
        resolutions: Sequence[NumberResolution],
        reference_values: ReferenceValues,
        answers: Answers,
    ) -> None:
        self.index = EntryIndex(reference_values.ledger)
        self.cells: dict[Heading, list[Cell]] = {}
        self.recognized_answers: dict[Heading, str] = {}
        self._value_matches: dict[Cell, list[Meaning]] = {}
        self._open_passages = {
            item.numeral.passage for item in resolutions if item.link.id == UNDECIDED
        }
        tables = collect_tables(resolution.numeral for resolution in resolutions)
        if not tables:
            return
        config = reference_values.config
        vocabulary = Vocabulary(reference_values.ledger, config.vocabulary if config else {}, None)
        answered_tables = {heading.table for heading in answers}
        for name, cells in tables.items():
            cells_by_heading = defaultdict(list)
            for axis_index in range(3):
                for cell in cells:
                    cells_by_heading[cell.headings[axis_index]].append(cell)
            recognized = {
                heading: format_meaning(meaning)
                for heading in cells_by_heading
                if (meaning := _recognize_heading(heading.text, vocabulary))
                and self.index.has_meaning(meaning)
            }
            open_count = sum(map(self._is_open, cells))
            if name in answered_tables or len(cells_by_heading) - len(recognized) < open_count:
                self.cells |= cells_by_heading
                self.recognized_answers |= recognized

    def list_open_headings(self, answers: Answers) -> list[Heading]:
        """Return the headings that an undecided cell depends on.

        A meaning from another table leaves a heading open if none of its cells then matches.
        """
        all_answers = inherit_answers(answers, self.cells)
        return [
            heading
            for heading, cells in self.cells.items()
            if heading not in answers
            and any(self._is_open(cell) and not find_status_answer(cell, answers) for cell in cells)
            and (heading not in all_answers or self._is_refuted(cells, all_answers))
        ]

    def _is_open(self, cell: Cell) -> bool:
        return cell.claims[0].numeral.passage in self._open_passages

    def _is_refuted(self, cells: Iterable[Cell], answers: Answers) -> bool:
        """Return whether `answers` give an entry to any of `cells`, and none has its value."""
        entries = self.index.ledger.by_id
        matches = [
            cell.claims[0].numeral.matches_entry(entries[entry_id])
            for cell in cells
            for entry_id in derive_ids(cell, answers, self.index)[0]
            if entry_id in entries
        ]
        return bool(matches) and not any(matches)

    def propose_meanings(self, heading: Heading, answers: Answers) -> dict[str, str]:
        """Return the best meanings of `heading`, each with the count of cells that it explains."""
        answers = inherit_answers(answers, self.cells)
        answers.pop(heading, None)
        cells = [cell for cell in self.cells[heading] if not find_status_answer(cell, answers)]
        explained_cells, used_keys = defaultdict(set), defaultdict(set)
        for cell in cells:
            for meaning, key in self._iter_explanations(cell, heading, answers):
                explained_cells[meaning].add(cell)
                used_keys[meaning].add(key)
        counts = {  # one entry cannot explain two cells
            meaning: min(len(members), len(used_keys[meaning]))
            for meaning, members in explained_cells.items()
        }
        ranking = sorted(counts, key=lambda item: (-counts[item], -len(item), sorted(item)))
        # A broad meaning explains cells by chance, so the narrowest wins among near ties.
        min_count = NEAR_TIE_RATIO * max(counts.values(), default=0)
        leaders = [item for item in ranking[:MAX_NEAR_TIES] if counts[item] >= min_count]
        if heading.axis != "table":
            ranking[: len(leaders)] = sorted(leaders, key=self.index.count_entries)
        return {
            format_meaning(meaning): f"matches {counts[meaning]} of {len(cells)} cells"
            for meaning in ranking[:MAX_MEANINGS]
        }

    def _iter_explanations(
        self, cell: Cell, heading: Heading, answers: Answers
    ) -> Iterator[tuple[Meaning, Meaning]]:
        """Yield each meaning of `heading` under which `cell` can match, with the matching key."""
        table, column, row = (
            parse_meaning(answers[item]) if item in answers else frozenset()
            for item in cell.headings
        )
        is_last_answer = all(item in answers or item == heading for item in cell.headings)
        for key in self._find_matching_keys(cell):
            if not (column | row <= key and dict(table).keys() <= dict(key).keys()):
                continue
            remainder = key - table - column - row
            if is_last_answer:
                yield remainder or frozenset(item for item in key if item[0] == "dataset"), key
                continue
            for size in range(1, MAX_PROPOSED_FACETS + 1):
                for items in combinations(remainder, size):
                    yield frozenset(items), key

    def _find_matching_keys(self, cell: Cell) -> list[Meaning]:
        """Return the keys, without their part, of the entries that match the first numeral."""
        if cell not in self._value_matches:
            claim = cell.claims[0]
            parts = PART_ALTERNATIVES.get(claim.part, (claim.part,))
            self._value_matches[cell] = [
                frozenset(item for item in self.index.meanings[entry.id] if item[0] != "part")
                for entry in self.index.find_value_matches(claim.numeral)
                if entry.about.part in parts and entry.about.dataset
            ]
        return self._value_matches[cell]


def _recognize_heading(text: str, vocabulary: Vocabulary) -> Meaning | None:
    """Return the meaning of `text` if every word is part of a name with exactly one meaning."""
    text = LAYOUT_SUFFIX.sub("", text)
    characters, values = list(text), {}
    for mention in vocabulary.find_mentions(text):
        is_certain = mention.is_name and list(mention.support.values()).count(mention.strength) == 1
        if not is_certain or mention.facet in values or mention.facet not in FACETS:
            return None
        values[mention.facet] = format_facet_value(mention.value)
        characters[mention.start : mention.end] = " " * (mention.end - mention.start)
    return None if any(map(str.isalnum, characters)) else frozenset(values.items())
