"""What the report and the closing summary say about the declared tables."""

from collections.abc import Iterator
from dataclasses import replace

from prledger.documents.pages import Row, TableLayout
from prledger.documents.tables.declared import build_declared_table, choose_spread
from prledger.figures.context import RenderContext
from prledger.figures.qualifiers import describe_qualifiers
from prledger.ledger.phrases import NameReference, Phrase
from prledger.ledger.table_plan import plan_table

SPREAD_NOTES = {
    "sd": " After ±: the standard deviation over repeats.",
    "interval": " In brackets: {level}% confidence intervals.",
    "none": "",
}


def _quote_word(text: str) -> NameReference:
    return NameReference("word", text, text)


def list_layout_words(layout: TableLayout) -> list[str]:
    """Return the key, the required width and the declared width, as the notes print them."""
    return [layout.key, f"{layout.required_width:g} in", f"{layout.width:g} in"]


def describe_overflow(layout: TableLayout | None) -> Phrase:
    """State that a table is too wide, and the remedies. Return nothing if it fits."""
    if layout is None or layout.fits:
        return []
    key, required_width, width = map(_quote_word, list_layout_words(layout))
    remedy = (
        ". Move a dimension from `columns` to `rows`, show fewer columns or `decimals`, set "
        "`spread: none`, or raise `width`."
    )
    opening: Phrase = ["The table ", key, " does not fit: at its narrowest it needs "]
    return [*opening, required_width, ", and its `width` is ", width, remedy]


def iter_overflow_notes(context: RenderContext) -> Iterator[Phrase]:
    """Yield a warning for each declared table that is too wide."""
    for key, table in context.settings.tables.items():
        if note := describe_overflow(build_declared_table(context, key, table)[0].layout):
            yield note


def build_captioned_table(context: RenderContext, key: str) -> list[Row]:
    """Return the declared table `key` for the report, with its caption and any warning."""
    table = plan_table(context.settings, key, context.settings.tables[key])
    rows = build_declared_table(context, key, table.declaration)
    caption: Phrase = ["Table ", _quote_word(key), "."]
    caption += context.fill_template(SPREAD_NOTES[choose_spread(context, table)])
    if any(row.best for row in rows):
        caption.append(" The best model's values are in bold.")
    for dataset in table.datasets:
        dataset_context = replace(context, dataset=dataset).omit_dataset_name()
        caption += [" ", *dataset_context.describe_sample_sizes("Results")]
        caption += [*dataset_context.describe_dropped_rows(), *describe_qualifiers(dataset_context)]
    warning = describe_overflow(rows[0].layout)
    warning_rows = [Row("text", [warning], "caveat")] if warning else []
    return [Row("text", [caption], "caption"), *rows, *warning_rows]
