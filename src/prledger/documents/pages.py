"""`pages.json`: the structure of every figure and document, as text with ledger references.

The files are rendered from this structure, and the audit verifies them against it. So any later
release, on any machine, can verify outputs that it would itself word or lay out differently.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from prledger.figures.render_inputs import RenderInputs
from prledger.figures.render_job import RenderJob
from prledger.figures.scene import Scene
from prledger.io.files import read_json, write_text
from prledger.io.validation_errors import format_error
from prledger.ledger.phrases import Phrase
from prledger.ledger.schema import Ledger
from prledger.migrations.records import upgrade_record

Role = Literal["heading", "text", "image", "header", "row", "details", "details_end", "run_record"]
GRID_STYLE = "grid"  # the `look` of the header of a table with one column of labels
RANKING_STYLE = "grid ranking"  # the same, for a table of the models in the order of their ranks
# By a measure's suffix, the label that stands in place of a task and applies to every metric.
AVERAGE_LABELS = {"_macro": "Macro average", "_micro": "Micro average"}
REFERENCE_LABEL = "Reference"  # the cell of a reference level in a model's table
LEVEL_SEPARATOR = ", "  # the part of a column's heading between the labels of two dimensions


@dataclass(frozen=True)
class TableLayout:
    """How a table of the config's `tables` is typeset.

    Attributes
    ----------
    key
        Its key in `tables`.
    label_count
        The number of columns of labels.
    width, required_width
        The width that it must fit and its estimated width, in inches.
    text_font_size, font_size
        The font size around it and its own, in points.
    column_gap
        The space between two columns, in points.
    stacks_spread
        Each spread is on a second line.
    wraps_headings
        A heading that is wider than its columns is broken into lines.
    max_label_width
        If set, a row's label that is wider than this many points is broken into lines.
    """

    key: str
    label_count: int
    width: float
    required_width: float
    text_font_size: int
    font_size: int
    column_gap: int
    stacks_spread: bool = False
    wraps_headings: bool = False
    max_label_width: int | None = None

    @property
    def fits(self) -> bool:
        """Whether the table is no wider than `width`."""
        return self.required_width <= self.width


@dataclass(frozen=True)
class Row:
    """A heading, a paragraph, an image or a row of a table.

    A heading or a paragraph has one cell. An image has its file's name, its alt text, its caption
    and its links. `look` is an HTML anchor or class, and changes no text. `best` has the indices
    of the cells that are set in bold. The header of a table in `tables` has a `layout`.
    "details" and "details_end" delimit a collapsible section; see `collapse_rows`.
    "run_record" marks where the run writes its audit's counts, once it has them.
    """

    role: Role
    cells: list[Phrase]
    look: str = ""
    best: tuple[int, ...] = ()
    layout: TableLayout | None = None


@dataclass(frozen=True)
class Document:
    """A sequence of rows, and the files that each render exactly those rows."""

    files: list[str]
    rows: list[Row]


@dataclass(frozen=True)
class FigureSpec:
    """The scenes of one figure, and the files that each render exactly those scenes."""

    files: list[str]
    scenes: list[Scene]


class Pages(BaseModel):
    """The content of `pages.json`.

    `fixed` maps published names to digests of their fixed text. `font` is the font family of the
    figures. Without it, `figure.font` names the family.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    format: Literal["prledger/pages/2"] = Field(alias="schema")
    figures: list[FigureSpec]
    documents: list[Document]
    fixed: dict[str, str]
    font: str | None = None

    def list_render_jobs(
        self, inputs: RenderInputs, locate_file: Callable[[str], Path]
    ) -> list[RenderJob]:
        """Return a job for each figure. `locate_file` gives the path of a published name."""
        options = inputs.config.figure.reset_scene_settings()
        options = options.model_copy(update={"font": self.font or options.font})
        return [
            RenderJob(
                list(map(inputs.build_plot, figure.scenes)),
                options,
                {name: locate_file(name) for name in figure.files},
            )
            for figure in self.figures
        ]

    def write_file(self, path: Path) -> None:
        """Write the structure as compact JSON."""
        write_text(path, self.model_dump_json(by_alias=True, exclude_defaults=True) + "\n")

    @classmethod
    def read_file(cls, path: Path, ledger: Ledger) -> Pages:
        """Read `pages.json`, resolving its references in `ledger`."""
        record = upgrade_record(read_json(path), "prledger/pages/2", path.name)
        try:
            return cls.model_validate(record, context=ledger)
        except ValidationError as error:
            raise ValueError(format_error(error)) from None


def collapse_rows(summary: Phrase, rows: Iterable[Row]) -> list[Row]:
    """Return `rows` as a section of the report that shows only `summary` until it is expanded."""
    return [Row("details", [summary]), *rows, Row("details_end", [[]])]


def count_label_columns(header: Row) -> int:
    """Return how many of a table's columns hold labels, before those that hold numbers."""
    if header.layout:
        return header.layout.label_count
    return 1 if GRID_STYLE in header.look.split() else 2


def split_heading(heading: Phrase) -> list[Phrase]:
    """Return the label of each dimension in a column's heading, outermost first."""
    labels: list[Phrase] = [[]]
    for part in heading:
        if part == LEVEL_SEPARATOR:
            labels.append([])
        else:
            labels[-1].append(part)
    return labels


def drop_repeated_labels(rows: Sequence[Row], rows_per_block: int = 0) -> Iterator[Row]:
    """Blank each first cell that equals the one above it, except at the top of a block."""
    for index, row in enumerate(rows):
        starts_block = index % (rows_per_block or len(rows)) == 0
        is_repeated = not starts_block and row.cells[0] == rows[index - 1].cells[0]
        yield replace(row, cells=[[], *row.cells[1:]]) if is_repeated else row


def group_into_blocks(rows: Sequence[Row]) -> list[list[Row]]:
    """Group each table's rows with their header. Every other row is a block by itself."""
    blocks: list[list[Row]] = []
    for row in rows:
        if row.role == "row":
            blocks[-1].append(row)
        else:
            blocks.append([row])
    return blocks
