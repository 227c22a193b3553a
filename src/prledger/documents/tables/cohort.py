"""The cohort table and the flow table. Each row is a label and one cell per group of subjects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched

from prledger.documents.pages import GRID_STYLE, Row
from prledger.figures.context import RenderContext
from prledger.ledger.cohort_cells import COHORT_PREFIX, OUTCOME_GROUPS, CohortCell
from prledger.ledger.display import WITHHELD
from prledger.ledger.phrases import NameReference, Phrase
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.terminology import capitalize_first

MAX_DATASET_COLUMNS = 4
ABSENT_TEXT = "–"
COUNT = ("n", "percent")
NUMERIC_ROWS = {"mean (SD)": ("mean", "sd"), "median (IQR)": ("median", "q1", "q3")}
REASON_LABELS = {
    "where": "Excluded by ",
    "where_missing": "Excluded, eligibility unknown from ",
    "unmatched": "Excluded, blank or unmatched id",
    "missing": "Excluded, missing ",
}


@dataclass(frozen=True)
class _Column:
    """A column's heading, and the subjects that it describes."""

    heading: Phrase
    dataset: str
    outcome: str | None = None


def _name_word(text: str) -> NameReference:
    return NameReference("word", text, text)


def _list_cells(ledger: Ledger) -> list[CohortCell]:
    """Return the distinct cells of all data sets, in the ledger's order."""
    return list(dict.fromkeys(entry.about.cohort for entry in ledger.numbers if entry.about.cohort))


def _list_entries(
    ledger: Ledger, column: _Column, cell: CohortCell, measures: Sequence[str]
) -> list[Entry]:
    cell = replace(cell, outcome=column.outcome)
    entries = (ledger.find_entry(COHORT_PREFIX + m, column.dataset, cohort=cell) for m in measures)
    return [entry for entry in entries if entry]


def _format_entries(entries: Sequence[Entry]) -> Phrase:
    """Return "a", "a (b)" or "a (b–c)". The parenthesis is omitted if a part of it has no value."""
    if not entries:
        return [ABSENT_TEXT]
    first, *others = entries
    if not others or any(entry.value is None for entry in entries):
        return [first]
    if len(others) == 1:
        return [first, " (", others[0], ")"]
    return [first, " (", others[0], " to " if others[0].display[0] == "-" else "–", others[1], ")"]


@dataclass(frozen=True)
class _TableBuilder:
    """Builds the rows of one table."""

    ledger: Ledger
    columns: Sequence[_Column]

    def build_header(self, corner: str) -> Row:
        """Return the header, whose first cell is `corner`."""
        return Row("header", [[corner], *(column.heading for column in self.columns)], GRID_STYLE)

    def iter_row(
        self, label: Phrase, cell: CohortCell, measures: Sequence[str], *, omits_zeros: bool = False
    ) -> Iterator[Row]:
        """Yield the row of `cell`, unless no column has it or, with `omits_zeros`, all are 0."""
        entries = [_list_entries(self.ledger, column, cell, measures) for column in self.columns]
        if any(items and not (omits_zeros and items[0].value == 0) for items in entries):
            yield Row("row", [label, *map(_format_entries, entries)])


def _name_dataset(ledger: Ledger, dataset: str) -> Phrase:
    if dataset in ledger.datasets:
        return [NameReference.from_ledger(ledger, "title", dataset)]
    return [f"{capitalize_first(dataset)} set"]  # only the training set can lack a title


def _iter_dataset_builders(context: RenderContext) -> Iterator[_TableBuilder]:
    """Yield the builders of the tables that have a column per data set."""
    ledger, datasets = context.ledger, context.plan.cohort_datasets
    for names in batched(datasets, MAX_DATASET_COLUMNS, strict=False):
        yield _TableBuilder(ledger, [_Column(_name_dataset(ledger, name), name) for name in names])


def _iter_outcome_builders(context: RenderContext) -> Iterator[_TableBuilder]:
    """Yield, for each data set, the builder of a table with a column per outcome."""
    ledger, terms = context.ledger, context.terms
    labels = {"positive": terms.positives, "negative": terms.negatives}
    labels |= {"competing": "competing events", "censored": "censored"}
    outcomes = {cell.outcome for cell in _list_cells(ledger)}
    for dataset in context.plan.cohort_datasets:
        name = _name_dataset(ledger, dataset)
        columns = [_Column([*name, ", all"], dataset)]
        columns += [
            _Column([*name, f", {labels[outcome]}"], dataset, outcome)
            for outcome in OUTCOME_GROUPS
            if outcome in outcomes
        ]
        yield _TableBuilder(ledger, columns)


def _get_subject_noun(context: RenderContext) -> str:
    """Return the plural for those counted: never "rows", since repeats share subjects."""
    return "subjects" if context.terms.rows == "rows" else context.terms.rows


def _build_caption(context: RenderContext, text: str) -> Row:
    """Return a caption that also explains weights, repeats and withheld cells, where they apply."""
    config = context.plan.config
    if any(map(config.is_weighted, context.plan.cohort_datasets)):
        text += " Values are not weighted."
    if any(map(config.has_repeats, context.plan.cohort_datasets)):
        text += " Each subject counts once."
    if any(e.about.cohort and e.display == WITHHELD for e in context.ledger.numbers):
        text += " Values that could single out a few subjects are withheld."
    return Row("text", [[text]], "caption")


def build_cohort_tables(context: RenderContext) -> list[Row]:
    """Return the caption and the tables of `cohort_table`, or nothing if it is not set."""
    table = context.plan.config.cohort_table
    if table is None:
        return []
    text = (
        f"Characteristics of the analysed {_get_subject_noun(context)}. The percentage of a level "
        "is among those with a value. SD, standard deviation; IQR, interquartile range."
    )
    rows = [_build_caption(context, text)]
    level_cells = [c for c in _list_cells(context.ledger) if c.level is not None and not c.outcome]
    iter_builders = _iter_outcome_builders if table.by == "outcome" else _iter_dataset_builders
    for builder in iter_builders(context):
        rows.append(builder.build_header("Characteristic"))
        rows += builder.iter_row(["Analysed, n"], CohortCell(flow="analysed"), ["n"])
        for column in table.columns:
            name, cell = _name_word(table.get_column_label(column)), CohortCell(column=column)
            for label, measures in NUMERIC_ROWS.items():
                rows += builder.iter_row([name, f", {label}"], cell, measures)
            for level_cell in level_cells:
                if level_cell.column == column:
                    level_label: Phrase = [name, ": ", _name_word(str(level_cell.level)), ", n (%)"]
                    rows += builder.iter_row(level_label, level_cell, COUNT)
            measures = ("n_missing", "missing_percent")
            rows += builder.iter_row([name, ", missing, n (%)"], cell, measures, omits_zeros=True)
    return rows


def _iter_subgroup_flow(context: RenderContext, dataset: str) -> Iterator[Row]:
    """Yield the table of the flow by subgroup level in `dataset`, if it has one."""
    ledger, column = context.ledger, _Column([], dataset)
    cells = (entry.about.cohort for entry in ledger.by_dataset[dataset])
    levels = dict.fromkeys(cell.subgroup for cell in cells if cell and cell.subgroup)
    steps = {"eligible": "n", "excluded": "n (%)", "analysed": "n (%)"}
    if levels:
        name = _name_dataset(ledger, dataset)
        headings: list[Phrase] = [[*name, f", {step}, {unit}"] for step, unit in steps.items()]
        yield Row("header", [["Subgroup"], *headings], GRID_STYLE)
    for level in levels:
        label: Phrase = [
            _name_word(ledger.get_subgroup_label(level[0])),
            ": ",
            _name_word(level[1]),
        ]
        step_cells = (CohortCell(subgroup=level, flow=step) for step in steps)
        entries = (_list_entries(ledger, column, cell, COUNT) for cell in step_cells)
        yield Row("row", [label, *map(_format_entries, entries)])


def build_flow_tables(context: RenderContext) -> list[Row]:
    """Return the caption and the tables of the flow counts, or nothing if the run has none."""
    config, cells = context.plan.config, _list_cells(context.ledger)
    if not config.has_flow_table:
        return []
    noun = _get_subject_noun(context)
    text = (
        f"Flow of {noun}. Each one excluded counts under the first reason that applies, and "
        "percentages are of those read."
    )
    if any(cell.subgroup for cell in cells):
        text += " In a subgroup, they are of those eligible before missing values were excluded."
    rows = [_build_caption(context, text)]
    labels = config.cohort_table
    for builder in _iter_dataset_builders(context):
        rows.append(builder.build_header(capitalize_first(noun)))
        rows += builder.iter_row(["Read, n"], CohortCell(flow="read"), ["n"])
        for reason, prefix in REASON_LABELS.items():
            for cell in (cell for cell in cells if cell.flow == reason):
                column = cell.column and (
                    labels.get_column_label(cell.column) if labels else cell.column
                )
                label: Phrase = [prefix, *([_name_word(column)] if column else []), ", n (%)"]
                rows += builder.iter_row(label, cell, COUNT, omits_zeros=True)
        rows += builder.iter_row(["Excluded in total, n (%)"], CohortCell(flow="excluded"), COUNT)
        rows += builder.iter_row(["Analysed, n (%)"], CohortCell(flow="analysed"), COUNT)
    for dataset in context.plan.cohort_datasets:
        rows += _iter_subgroup_flow(context, dataset)
    return rows
