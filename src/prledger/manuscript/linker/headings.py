"""Interpret the section headings and table captions that apply to many claims."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from prledger.manuscript.document import CellContext, Passage
from prledger.manuscript.linker.mentions import Mention
from prledger.manuscript.linker.phrases import GENERIC_ROW_NOUNS, stem_word
from prledger.manuscript.linker.scopes import (
    LabelNumber,
    find_unknown_tokens,
    has_unknown_source,
    is_described_dataset,
    scan_label,
)
from prledger.manuscript.linker.vocabulary import Vocabulary

MAX_LABEL_WORDS = 3
# Each pattern has examples in tests/manuscript/linker/test_matching.py.
SENTENCE_END = re.compile(r"(?<!\bvs)(?<!\bal)(?<!\bFig)(?<!\b[ei]\.[ge])[.!?]※*\s+(?=[^a-z\d\s])")
CAPTION_LABEL = re.compile(r"(?i)^(?:supplementary )?table\s*(?:S?\d+|※)[.:]?\s*")
CLASS_HEADING = re.compile(r"[^\W\d]+,? \(?[nN] ?= ?(?P<size>\d+)\)?")
TEXT_CELL = re.compile(r"(?!N/?A$)(?:[^\W\d]{2}|※|\[\d+\])")


@dataclass(frozen=True)
class TableContext:
    """The mentions that apply to a whole table.

    A single corner model applies to each cell whose headings name no model. `unknown_rows`
    has the heading of each row with a text cell that is not recognised, such as a source.
    """

    caption_mentions: list[Mention]
    corner_models: list[Mention]
    is_recognized: bool
    caption_numbers: list[LabelNumber]
    unknown_rows: set[str]
    needs_corroboration: bool


def _is_unknown_source(text: str, vocabulary: Vocabulary) -> bool:
    """Return whether a heading or a note names an unrecognised source of results."""
    if text.istitle():  # capitals then do not mark proper nouns
        text = text.lower()
    return has_unknown_source(text, find_unknown_tokens(text, vocabulary.find_mentions(text)))


def is_unknown_section(heading: str, vocabulary: Vocabulary) -> bool:
    """Return whether a section heading may qualify the numbers below it.

    A short heading is a label, and must be recognised. A longer one is a title.
    """
    label = heading.lstrip("0123456789. ")
    if any(
        mention.value == "n_test"
        and stem_word(mention.text) not in GENERIC_ROW_NOUNS | {"n"}
        and mention.prefix.endswith((" in ", " among ", " for "))
        for mention in vocabulary.find_mentions(label)
    ):  # a population, as in "Results in children"
        return True
    if len(label.split()) <= MAX_LABEL_WORDS:
        return bool(find_unknown_tokens(label, vocabulary.find_mentions(label)))
    return _is_unknown_source(label, vocabulary)


def build_table_context(cells: Sequence[Passage], vocabulary: Vocabulary) -> TableContext:
    """Collect the mentions in a table's section heading, caption and first cell."""
    corner = cells[0]
    assert corner.cell
    corner_mentions = vocabulary.find_mentions(corner.text)
    caption_mentions = vocabulary.find_mentions(f"{corner.heading} | {corner.cell.caption}")
    caption_mentions += [
        mention
        for mention in corner_mentions
        if mention.facet == "dataset" or mention.value in ("ap", "auroc")
    ]
    corner_models = [
        mention for mention in corner_mentions if mention.facet == "model" and mention.strength == 1
    ]
    title, *notes = SENTENCE_END.split(CAPTION_LABEL.sub("", corner.cell.caption))
    title_mentions = vocabulary.find_mentions(title)
    is_recognized, numbers = scan_label(title, title_mentions)
    needs_corroboration = not is_recognized and is_described_dataset(title, title_mentions)
    is_recognized |= needs_corroboration
    is_recognized &= not any(
        _is_unknown_source(text, vocabulary) for text in (corner.heading, corner.text, *notes)
    )
    if not title:
        is_recognized &= not is_unknown_section(corner.heading, vocabulary)
    unknown_rows = {
        passage.cell.row_heading
        for passage in cells
        if passage.cell and passage.cell.row_heading and passage.cell.column_heading
        if TEXT_CELL.match(passage.text)
        and not scan_label(passage.text, vocabulary.find_mentions(passage.text))[0]
    }
    # Rows with the same heading differ in something that their heading does not state.
    heading_counts = Counter(
        (passage.cell.row_heading, passage.cell.column_heading)
        for passage in cells
        if passage.cell and passage.cell.row_heading and passage.cell.column_heading
    )
    repeated_cells = {headings for headings, count in heading_counts.items() if count > 1}
    unknown_rows |= {
        row_heading
        for row_heading, column_heading in repeated_cells
        if not scan_label(column_heading, vocabulary.find_mentions(column_heading))[0]
    }
    return TableContext(
        caption_mentions, corner_models, is_recognized, numbers, unknown_rows, needs_corroboration
    )


def find_class_size(cell: CellContext, table: TableContext, vocabulary: Vocabulary) -> int | None:
    """Return the n of a row heading "<label> (n = 80)" whose column names a model and a measure."""
    match = CLASS_HEADING.fullmatch(cell.row_heading)
    if not match or not table.is_recognized or cell.row_heading in table.unknown_rows:
        return None
    mentions = vocabulary.find_mentions(cell.column_heading)
    names_model = any(mention.facet == "model" and mention.is_name for mention in mentions)
    is_recognized = names_model and scan_label(cell.column_heading, mentions)[0]
    return int(match["size"]) if is_recognized else None
