"""Group the numerals of a manuscript into tables, and derive each cell's ids from its headings."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from prledger.manuscript.linker.claims import Claim, build_claims
from prledger.manuscript.linker.numerals import Numeral
from prledger.manuscript.links import NOT_OURS, UNVERIFIED
from prledger.manuscript.tables.meanings import EntryIndex, parse_meaning

CAPTION_LABEL = re.compile(r"(?i)^(?:supplement\w+ )?table\s*S?\d+\s*[.:|]?\s*")
STATUS_ANSWERS = (NOT_OURS, UNVERIFIED)  # by descending precedence


class Heading(NamedTuple):
    """A row or column heading of the table `table`, or with the axis "table" the table itself."""

    table: str
    axis: str
    text: str = ""


Answers = Mapping[Heading, str]  # a formatted meaning, `NOT_OURS` or `UNVERIFIED`


@dataclass(frozen=True, eq=False)
class Cell:
    """A body cell.

    Attributes
    ----------
    headings
        Its table, column and row.
    is_derivable
        Whether its headings are unique in the table, and it holds one statistic with its parts.
    """

    headings: tuple[Heading, Heading, Heading]
    claims: list[Claim]
    is_derivable: bool


def collect_tables(numerals: Iterable[Numeral]) -> dict[str, list[Cell]]:
    """Return the body cells of each table, by its caption or else its section heading."""
    groups: dict[Hashable, list[list[Numeral]]] = defaultdict(list)
    for passage, members in groupby(numerals, lambda numeral: numeral.passage):
        if passage.cell and passage.cell.row_heading and passage.cell.column_heading:
            groups[passage.table_key].append(list(members))
    tables = {}
    name_counts: Counter[str] = Counter()
    for cell_numerals in groups.values():
        passage = cell_numerals[0][0].passage
        assert passage.cell
        name = CAPTION_LABEL.sub("", passage.cell.caption) or passage.heading or passage.path.name
        name_counts[name] += 1
        name += f" ({name_counts[name]})" if name_counts[name] > 1 else ""
        tables[name] = _build_cells(name, cell_numerals)
    return tables


def _build_cells(table: str, cell_numerals: Sequence[Sequence[Numeral]]) -> list[Cell]:
    contexts = [context for members in cell_numerals if (context := members[0].passage.cell)]
    context_counts = Counter(context.headings for context in contexts)
    cells = []
    for context, numerals in zip(contexts, cell_numerals, strict=True):
        claims = build_claims(numerals, context.column_heading)
        has_unique_parts = len({claim.part for claim in claims}) == len(claims)
        headings = (
            Heading(table, "table"),
            Heading(table, "column", context.column_heading),
            Heading(table, "row", context.row_heading),
        )
        is_derivable = has_unique_parts and context_counts[context.headings] == 1
        cells.append(Cell(headings, claims, is_derivable))
    return cells


def inherit_answers(answers: Answers, headings: Iterable[Heading]) -> dict[Heading, str]:
    """Add to `answers` the meaning of each row or column that other tables define unanimously."""
    meanings = defaultdict(set)
    for heading, answer in answers.items():
        if heading.axis != "table":
            meanings[heading.text].add(answer)
    inherited = {
        heading: answer
        for heading in headings
        if len(meanings[heading.text]) == 1
        for answer in meanings[heading.text].difference(STATUS_ANSWERS)
    }
    return inherited | dict(answers)


def find_status_answer(cell: Cell, answers: Answers) -> str | None:
    """Return `NOT_OURS` or `UNVERIFIED` if that is the answer for a heading of `cell`."""
    cell_answers = [answers.get(heading) for heading in cell.headings]
    return next((answer for answer in STATUS_ANSWERS if answer in cell_answers), None)


def derive_ids(cell: Cell, answers: Answers, index: EntryIndex) -> list[list[str]]:
    """Return the ids that each claim of `cell` can denote, whatever its value.

    The row and the column override the table. If they contradict each other, or any of the three
    has no answer, every list is empty.
    """
    if status_answer := find_status_answer(cell, answers):
        return [[status_answer] for _ in cell.claims]
    if cell.is_derivable and all(heading in answers for heading in cell.headings):
        table, column, row = (parse_meaning(answers[heading]) for heading in cell.headings)
        if len(values := dict(column | row)) == len(column | row):
            return [
                [entry.id for entry in index.find_entries(dict(table) | values, claim.part)]
                for claim in cell.claims
            ]
    return [[] for _ in cell.claims]
