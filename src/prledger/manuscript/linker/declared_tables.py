"""Link the cells of a manuscript's copy of a declared table by their headings, not their values."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from prledger.config.project import Config
from prledger.errors import InputError
from prledger.ledger.phrases import NameReference, to_plain_text
from prledger.ledger.schema import Entry, Ledger
from prledger.manuscript.document import Passage
from prledger.manuscript.linker.proposal import Proposal
from prledger.manuscript.linker.vocabulary import list_term_phrases
lazy from prledger.documents.pages import Row, count_label_columns, group_into_blocks, split_heading
lazy from prledger.documents.tables.cohort import build_cohort_tables, build_flow_tables
lazy from prledger.documents.tables.comparison import build_comparison_tables
lazy from prledger.documents.tables.declared import build_declared_table
lazy from prledger.documents.tables.fitted_models import build_model_tables
lazy from prledger.documents.tables.ranking import build_ranking_table
lazy from prledger.documents.tables.results import build_results_tables
lazy from prledger.figures.context import RenderContext
lazy from prledger.plan import Plan

# By kind of name, the facet that a table states for itself if it has such a name.
FACETS_BY_KIND = {"title": "dataset", "task": "task", "level": "group"}
STANDARD_ERROR = re.compile(r"\bS\.?E\.?M?\b|(?i:standard error)")


def _normalize_label(text: str) -> str:
    """Remove from `text` what depends on the format: spaces, commas and the style of quotes."""
    return re.sub(r"[\s,'\"`‘’“”]", "", text).replace("−", "-")


@dataclass(frozen=True)
class DeclaredTable:
    """What identifies a copy of a declared table, and the entries that it shows.

    Attributes
    ----------
    corner
        The normalised heading of the first column.
    entries
        The entries of each cell, by its normalised row and column headings.
    labels
        The entries in each normalised label, such as the parameter of a metric.
    unstated_facets
        The facets that no heading states, so that a caption could contradict them.
    has_terms
        Whether the rows are a model's terms, which a copy may omit or give other names.
    """

    corner: str
    entries: Mapping[tuple[str, str], Sequence[Entry]]
    labels: Mapping[str, Sequence[Entry]]
    unstated_facets: frozenset[str]
    has_terms: bool = False

    @classmethod
    def from_rows(
        cls, rows: Sequence[Row], ledger: Ledger, column_labels: Mapping[str, str] | None = None
    ) -> DeclaredTable:
        """Index the cells of `rows`. Cells whose headings are equal once normalised are omitted."""
        header, label_count = rows[0], count_label_columns(rows[0])
        cells: dict[tuple[str, str], list[list[Entry]]] = defaultdict(list)
        for row in rows[1:]:
            label = _normalize_label("".join(map(to_plain_text, row.cells[:label_count])))
            for heading, cell in list(zip(header.cells, row.cells, strict=True))[label_count:]:
                entries = [ledger.by_id[part.id] for part in cell if isinstance(part, Entry)]
                for name in {label, *_list_term_labels(entries, ledger, column_labels or {})}:
                    cells[name, _normalize_label(to_plain_text(heading))].append(entries)
        parts = [part for row in rows for cell in row.cells for part in cell]
        kinds = {part.kind for part in parts if isinstance(part, NameReference)}
        if any(isinstance(part, Entry) and part.about.cohort for part in parts):
            kinds |= {"title", "level"}  # its headings name them in words
        labels = [*header.cells, *(label for cell in header.cells for label in split_heading(cell))]
        labels += [cell for row in rows[1:] for cell in row.cells[:label_count]]
        return cls(
            _normalize_label(to_plain_text(header.cells[0])),
            {headings: items[0] for headings, items in cells.items() if len(items) == 1},
            {
                _normalize_label(to_plain_text(label)): [p for p in label if isinstance(p, Entry)]
                for label in labels
            },
            frozenset(facet for kind, facet in FACETS_BY_KIND.items() if kind not in kinds),
            has_terms=any(isinstance(part, Entry) and _get_term(part) for part in parts),
        )

    def is_copied(self, headings: set[tuple[str, str]], texts: set[str]) -> bool:
        """Return whether a table with these normalised cell `headings` and `texts` is a copy."""
        if self.corner not in texts:
            return False
        if self.has_terms:
            return not headings.isdisjoint(self.entries)
        return headings >= self.entries.keys()

    def find_label_entries(self, passage: Passage) -> Sequence[Entry] | None:
        """Return the entries in the label that `passage` is, or None if it is not a label."""
        if _identify_cell(passage) in self.entries:
            return None
        return self.labels.get(_normalize_label(passage.text))

    def find_entries(self, passage: Passage) -> Sequence[Entry]:
        """Return the defined entries of the cell that has the headings of `passage`."""
        entries = self.entries.get(_identify_cell(passage), ())
        assert passage.cell
        has_sd = any(entry.about.part == "sd" for entry in entries)
        if has_sd and STANDARD_ERROR.search(passage.cell.caption):
            return ()
        return [entry for entry in entries if entry.value is not None]


def _get_term(entry: Entry) -> str | None:
    return entry.about.term if entry.about.measure in ("coef", "or") else None


def _list_term_labels(
    entries: Sequence[Entry], ledger: Ledger, column_labels: Mapping[str, str]
) -> list[str]:
    """Return the normalised row headings that name the term of `entries`, if they have one."""
    term = _get_term(entries[0]) if entries else None
    phrases = list_term_phrases(term, ledger.term_labels.get(term), column_labels) if term else []
    return [_normalize_label(text) for phrase in phrases for text in (phrase, phrase.capitalize())]


def _identify_cell(passage: Passage) -> tuple[str, str]:
    assert passage.cell
    return _normalize_label(passage.cell.row_heading), _normalize_label(passage.cell.column_heading)


def _list_table_builders(config: Config) -> list[Callable[[RenderContext], list[Row]]]:
    """Return the builders of the generated documents whose tables are linked by their headings."""
    builders: list[Callable[[RenderContext], list[Row]]] = []
    if config.cohort_table or config.has_flow_table:
        builders += [build_cohort_tables, build_flow_tables]
    if len(config.models) > 1:
        builders.append(build_ranking_table)
        builders += [build_comparison_tables] if len(config.evaluated_datasets) > 1 else []
    if config.fitted_models:
        builders.append(build_model_tables)
    if config.internal_validation:
        builders.append(lambda context: build_results_tables(replace(context, dataset="training")))
    return builders


def iter_declared_tables(
    config: Config, ledger: Ledger, column_labels: Mapping[str, str]
) -> Iterator[DeclaredTable]:
    """Yield each table of `config` that `ledger`, which may be an earlier run's, can fill."""
    for key, table in config.tables.items():  # without one, the renderers are not imported
        context = RenderContext(Plan(config), ledger, ledger.primary_dataset, {})
        try:
            rows = build_declared_table(context, key, table)
        except InputError, LookupError:
            continue
        yield DeclaredTable.from_rows(rows, ledger)
    for build_rows in _list_table_builders(config):
        try:
            rows = build_rows(RenderContext(Plan(config), ledger, ledger.primary_dataset, {}))
        except InputError, LookupError:
            continue
        for block in group_into_blocks(rows):
            if block[0].role == "header" and len(block) > 1:
                yield DeclaredTable.from_rows(block, ledger, column_labels)


def find_copied_tables(
    passages: Iterable[Passage], list_tables: Callable[[], Sequence[DeclaredTable]]
) -> dict[Hashable, list[DeclaredTable]]:
    """Map the key of each table in `passages` to the declared ones whose headings it has."""
    cells_by_table: dict[Hashable, list[Passage]] = defaultdict(list)
    for passage in passages:
        if passage.cell:
            cells_by_table[passage.table_key].append(passage)
    copies = {}
    for table_key, cells in cells_by_table.items():
        headings = set(map(_identify_cell, cells))
        texts = {_normalize_label(cell.text) for cell in cells}
        copies[table_key] = [table for table in list_tables() if table.is_copied(headings, texts)]
    return copies


def link_copied_cell(
    proposals: Sequence[Proposal], tables: Sequence[DeclaredTable]
) -> Sequence[Proposal]:
    """Link a cell's numerals to its entries in a declared table that no caption contradicts.

    In a label, a numeral is a metric's parameter, or else part of a name, which is omitted.
    """
    for table in tables:
        parameters = table.find_label_entries(proposals[0].numeral.passage)
        if parameters is not None:
            return [
                replace(proposal, match=entry, mismatch=None, candidates=[entry])
                for proposal in proposals
                for entry in list(filter(proposal.numeral.matches_entry, parameters))[:1]
            ]
        entries, subject = table.find_entries(proposals[0].numeral.passage), proposals[0].subject
        if len(entries) != len(proposals) or any(
            subject[facet] != getattr(entries[0].about, facet)
            for facet in table.unstated_facets & subject.keys()
        ):
            continue
        return [
            replace(proposal, match=entry, mismatch=None, candidates=[entry], negated=False)
            if proposal.numeral.matches_entry(entry)
            else replace(proposal, match=None, mismatch=entry)
            for proposal, entry in zip(proposals, entries, strict=True)
        ]
    return proposals
