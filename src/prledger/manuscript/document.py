"""The format-independent model of a manuscript's rendered text."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

# Replaces a number that a macro or inline code inserts.
MACRO_PLACEHOLDER = "\N{OBJECT REPLACEMENT CHARACTER}"
# Replaces a citation, a cross-reference or a footnote mark.
CITATION_PLACEHOLDER = "\N{REFERENCE MARK}"

# Start a superscript ("10^-50") and a number's subscript ("0.912_0.014"). A space ends either if
# a digit follows. A subscript of a letter is part of the name ("F1"), and has no prefix.
SUPERSCRIPT_PREFIX, SUBSCRIPT_PREFIX = "^", "_"

PassageKind = Literal[
    "text", "heading", "caption", "figure", "reference", "citation", "code", "metadata", "deleted"
]
# The kinds of printed text that state no results: an entry of the reference list, the text that a
# CITATION_PLACEHOLDER replaces, a code listing or URL, authors, dates and settings, and text that
# is marked as deleted.
NON_PROSE_KINDS: frozenset[PassageKind] = frozenset(
    {"reference", "citation", "code", "metadata", "deleted"}
)


@dataclass(frozen=True)
class CellContext:
    """The table that contains a passage, and the headings that apply to the passage."""

    table_number: int
    caption: str
    row_heading: str
    column_heading: str

    @property
    def headings(self) -> str:
        """The row and column headings as one string."""
        return f"{self.row_heading} | {self.column_heading}"


@dataclass(frozen=True, eq=False)
class Passage:
    """A paragraph, heading, caption or table cell, as plain text on one line.

    Attributes
    ----------
    heading
        The heading of the enclosing section.
    get_line_number
        Maps an offset in `text` to a line of `path`, or to None if the format has no lines.
    """

    text: str
    path: Path
    heading: str = ""
    kind: PassageKind = "text"
    cell: CellContext | None = None
    get_line_number: Callable[[int], int | None] = lambda _: None

    @property
    def table_key(self) -> Hashable:
        """A key that all cells of one table share, or None outside a table."""
        return (self.path, self.cell.table_number) if self.cell else None


@dataclass(frozen=True)
class Edit:
    """A replacement for `passage.text[start:end]`."""

    passage: Passage
    start: int
    end: int
    replacement: str

    @property
    def original(self) -> str:
        """The text that the edit replaces."""
        return self.passage.text[self.start : self.end]


@dataclass(frozen=True)
class MacroReference:
    """A macro call that inserts a ledger value. `key` is the id as the source writes it."""

    key: str
    syntax: Literal["latex", "quarto"]
    location: str


@dataclass(frozen=True)
class ImageReference:
    """An image that a manuscript includes or embeds.

    `path` is None for a URL or a computed name. `members` are the media parts of a picture in the
    Word file at `path`, of which an SVG precedes its fallback.
    """

    name: str
    location: str
    path: Path | None
    members: tuple[str, ...] = ()


class TextRange(NamedTuple):
    """The characters `passage.text[start:end]`."""

    passage: Passage
    start: int
    end: int

    @classmethod
    def from_passage(cls, passage: Passage) -> TextRange:
        """Return the range of a whole passage."""
        return cls(passage, 0, len(passage.text))


class BoldChange(NamedTuple):
    """Make `target` bold in the same way as `template`, or remove its bold if that is None."""

    target: TextRange
    template: TextRange | None


class BoldEditor(Protocol):
    """Reads and changes the bold of table cells in one file format."""

    def is_bold(self, text_range: TextRange) -> bool:
        """Return whether `text_range` is bold."""

    def apply_changes(self, changes: Sequence[BoldChange]) -> dict[Path, bytes]:
        """Return the new content of each changed file, or raise InputError with the reason."""


@dataclass(frozen=True)
class Manuscript:
    """A parsed manuscript.

    Attributes
    ----------
    paths
        Every file that was read, the main file first.
    apply_edits
        Returns the new content of each file that the edits change, and writes nothing. Raises
        InputError for an edit that cannot be made safely.
    parse_errors
        One message, with its location, for each part that could not be read.
    """

    passages: list[Passage]
    paths: list[Path]
    apply_edits: Callable[[Sequence[Edit]], dict[Path, bytes]]
    parse_errors: list[str] = field(default_factory=list)
    macro_references: list[MacroReference] = field(default_factory=list)
    images: list[ImageReference] = field(default_factory=list)
    bold_editor: BoldEditor | None = None
