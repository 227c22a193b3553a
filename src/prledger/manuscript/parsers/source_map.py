"""Map each rendered character of Markdown or LaTeX to its range in a source file."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple

from prledger.errors import InputError
from prledger.io.files import decode_text, read_bytes
from prledger.manuscript.document import (
    CellContext,
    ImageReference,
    MacroReference,
    Passage,
    PassageKind,
)
from prledger.manuscript.parsers.printed_text import (
    BOUNDARY,
    DIGIT,
    find_joining_boundaries,
    is_reference_entry,
)

MAX_FILE_BYTES = 2**25
# The escaping rules that apply to text that is inserted at a span.
Dialect = Literal["plain", "latex", "math"]
IRREGULAR_WHITESPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]|\A ")
# "7. References"
REFERENCES_HEADING = re.compile(
    r"(?i)(?P<number>[\d.]+\s*)?(?:references?(?: list| cited)?|bibliography|"
    r"(?:literature|works) cited)[.:]?"
)
# "Supplementary Table S2"
CAPTION_LABEL = re.compile(
    r"(?P<supplement>Suppl\S+\s)?(?P<float>Table|Figure|Fig\.)\s?(?P<number>S?\d+|※)"
)


@dataclass(eq=False)
class SourceText:
    """A decoded source file.

    `fixed_width_ranges` are the ranges of `text` that contain tables aligned with spaces.
    """

    path: Path
    content: bytes
    text: str
    encoding: str
    fixed_width_ranges: list[range] = field(default_factory=list)

    @cached_property
    def _line_offsets(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer(r"\r\n?|\n", self.text))]

    def get_line_number(self, offset: int) -> int:
        """Return the one-based number of the line that contains `offset`."""
        return bisect_right(self._line_offsets, offset)

    def split_characters(
        self, start: int, end: int, dialect: Dialect = "plain"
    ) -> list[SourceSpan]:
        """Return a span for each character of `text[start:end]`."""
        return [  # tuple.__new__ takes half the time of the generated constructor
            tuple.__new__(SourceSpan, (character, self, offset, offset + 1, dialect))
            for offset, character in enumerate(self.text[start:end], start)
        ]


class SourceSpan(NamedTuple):
    """One rendered character or one LaTeX token, which comes from `source.text[start:end]`."""

    text: str
    source: SourceText
    start: int
    end: int
    dialect: Dialect = "plain"

    @property
    def location(self) -> str:
        """The file name and line number, for messages."""
        return f"{self.source.path.name}, line {self.source.get_line_number(self.start)}"

    def render_as(self, text: str) -> list[SourceSpan]:
        """Return a span for each character of `text`, all mapped to this span's source range."""
        _, source, start, end, dialect = self
        return [SourceSpan(character, source, start, end, dialect) for character in text]


class MacroDefinition(NamedTuple):
    """A LaTeX macro.

    Attributes
    ----------
    parameters
        For each parameter, None if it is mandatory, or else its default.
    body
        None if the definition cannot be evaluated.
    is_new
        Whether the defining command requires an unused name, so that no built-in has this name.
    """

    parameters: list[list[SourceSpan] | None]
    body: list[SourceSpan] | None
    is_new: bool = False


def join_text(spans: Iterable[SourceSpan]) -> str:
    """Concatenate the text of the spans."""
    return "".join([span.text for span in spans])


def _resolve_boundaries(spans: list[SourceSpan], text: str) -> list[SourceSpan]:
    """Replace each `BOUNDARY` between two numbers with a space, and remove the others."""
    offsets = find_joining_boundaries(text)
    return [
        span._replace(text=" ") if offset in offsets else span
        for offset, span in enumerate(spans)
        if offset in offsets or span.text != BOUNDARY
    ]


def collapse_whitespace(spans: list[SourceSpan]) -> list[SourceSpan]:
    """Strip the text and put it on one line.

    Thin and no-break spaces inside it are preserved, because they group digits.
    """
    text = join_text(spans)
    if BOUNDARY in text:
        spans = _resolve_boundaries(spans, text)
        text = join_text(spans)
    result: list[SourceSpan] = []
    offset = 0
    for whitespace in IRREGULAR_WHITESPACE.finditer(text):
        result += spans[offset : whitespace.start()]
        if result:
            result.append(spans[whitespace.start()]._replace(text=" "))
        offset = whitespace.end()
    result += spans[offset:]
    while result and result[-1].text.isspace():
        result.pop()
    return result


def format_plain_text(spans: list[SourceSpan]) -> str:
    """Return the text of the spans on one line, without surrounding whitespace."""
    return join_text(collapse_whitespace(spans)).strip()


@dataclass
class ParseState:
    """The output so far and the state that all of a manuscript's source files share.

    Attributes
    ----------
    content_overrides
        Contents to parse instead of the files on disk.
    passage_spans
        The passages in order, each with one span per character.
    non_prose_passages
        The passages of `NON_PROSE_KINDS` that have a digit.
    """

    content_overrides: Mapping[Path, bytes]
    passage_spans: dict[Passage, list[SourceSpan]] = field(default_factory=dict)
    non_prose_passages: list[Passage] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    macro_references: list[MacroReference] = field(default_factory=list)
    images: list[ImageReference] = field(default_factory=list)
    graphics_prefixes: list[str] = field(default_factory=list)
    macro_definitions: dict[str, MacroDefinition] = field(default_factory=dict)
    heading: str = ""
    table_count: int = 0
    in_references: bool = False
    _include_stack: list[Path] = field(default_factory=list)

    @property
    def root_directory(self) -> Path:
        """The directory of the main file."""
        return self.paths[0].parent

    def create_scratch_state(self) -> ParseState:
        """Return a state for rendering text a second time, whose output is discarded."""
        return ParseState(
            self.content_overrides,
            paths=list(self.paths),
            macro_definitions=dict(self.macro_definitions),
        )

    def load_source(self, path: Path) -> SourceText:
        """Read and decode a file, under the path by which it was first loaded."""
        path = next((known for known in self.paths if known.resolve() == path.resolve()), path)
        content = self.content_overrides.get(path)
        if content is None:
            content = read_bytes(path, MAX_FILE_BYTES)
        source = SourceText(path, content, *decode_text(content, path.name))
        if path not in self.paths:
            self.paths.append(path)
        return source

    def include_file(
        self,
        candidate_paths: list[Path],
        directive: SourceSpan,
        parse_source: Callable[[SourceText], None],
    ) -> None:
        """Parse the first of `candidate_paths` that exists, or record an error at `directive`."""
        try:
            path = next(filter(Path.is_file, candidate_paths), candidate_paths[0])
            if path.resolve() in (self.paths[0].resolve(), *self._include_stack):
                raise InputError(f"{path.name} includes itself.")
            source = self.load_source(path)
        except (InputError, OSError) as error:
            reason = " ".join(str(error).split())
            self.record_error(directive, f"an included file was not read. {reason}")
            return
        self._include_stack.append(path.resolve())
        parse_source(source)
        self._include_stack.pop()

    def record_error(self, span: SourceSpan, message: str) -> None:
        """Record that the source at `span` could not be read."""
        self.errors.append(f"{span.location}: {message}")

    def add_non_prose(self, spans: list[SourceSpan], kind: PassageKind) -> None:
        """Record printed text that states no results, if it has a digit. `spans` may be tokens."""
        text = join_text(spans)
        if DIGIT.search(text):
            first = spans[0]
            text = " ".join(text.replace(BOUNDARY, " ").split())
            line_number = first.source.get_line_number(first.start)
            passage = Passage(
                text, first.source.path, self.heading, kind, None, lambda _: line_number
            )
            self.non_prose_passages.append(passage)

    def add_passage(
        self, spans: list[SourceSpan], kind: PassageKind = "text", cell: CellContext | None = None
    ) -> None:
        """Append a passage, unless it is blank. An entry of the reference list is non-prose."""
        spans = collapse_whitespace(spans)
        if not spans:
            return
        text = join_text(spans)
        if kind == "heading":
            self.heading, self.in_references = text, bool(REFERENCES_HEADING.fullmatch(text))
        elif kind == "caption" or cell or CAPTION_LABEL.match(text):
            self.in_references = False  # tables and captions often follow the references
        if self.in_references and (kind == "heading" or is_reference_entry(text)):
            self.add_non_prose(spans, "reference")
            return
        main_source = Counter(map(attrgetter("source"), spans)).most_common(1)[0][0]

        def get_line_number(offset: int) -> int | None:
            span = spans[min(offset, len(spans) - 1)]
            return span.source.get_line_number(span.start) if span.source is main_source else None

        passage = Passage(text, main_source.path, self.heading, kind, cell, get_line_number)
        self.passage_spans[passage] = spans
