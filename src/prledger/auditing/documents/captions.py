"""Verify that a figure's caption and alt text name the data sets that the figure shows."""

from collections.abc import Iterator, Sequence

from prledger.auditing.documents.placeholders import DATASET_KINDS
from prledger.auditing.results import Failure, Findings
from prledger.documents.pages import FigureSpec, Row
from prledger.io.layout import OUTPUTS
from prledger.ledger.phrases import NameReference, Phrase


def _iter_figure_texts(rows: Sequence[Row]) -> Iterator[tuple[str, Phrase]]:
    """Yield the stem of a figure with each of its texts: in its image row, or under its heading."""
    heading_stem = None
    for row in rows:
        first_part = next(iter(row.cells[0]), None) if row.cells else None
        is_file = isinstance(first_part, NameReference) and first_part.kind == "file"
        stem = first_part.key if isinstance(first_part, NameReference) and is_file else None
        if row.role == "heading":
            heading_stem = stem
        elif row.role == "image" and stem:
            yield from ((stem, cell) for cell in row.cells[1:3])
        elif row.role == "text" and heading_stem:
            yield heading_stem, row.cells[0]


def verify_caption_datasets(
    file: str, rows: Sequence[Row], figures: Sequence[FigureSpec]
) -> Findings:
    """Verify that each caption and alt text in `rows` names exactly the data sets of its figure."""
    datasets_by_stem = {
        path.removeprefix(OUTPUTS).rpartition(".")[0]: {scene.dataset for scene in figure.scenes}
        for figure in figures
        for path in figure.files
    }
    for stem, text in _iter_figure_texts(rows):
        named_datasets = {
            part.key
            for part in text
            if isinstance(part, NameReference) and part.kind in DATASET_KINDS
        }
        if stem in datasets_by_stem and named_datasets != datasets_by_stem[stem]:
            expected = f"a caption of {', '.join(sorted(datasets_by_stem[stem]))}"
            yield Failure(file, stem, expected, sorted(named_datasets) or "no data set")
