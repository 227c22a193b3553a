"""Read and write the links file, which stores the author's decision about each number."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Final, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from prledger.errors import InputError, quote_value
from prledger.io.files import decode_text, read_bytes, write_text
from prledger.io.validation_errors import list_invalid_values
from prledger.migrations.records import upgrade_record

SCHEMA: Final = "prledger/links/2"
UNDECIDED = "?"
NOT_OURS = "not ours"
UNVERIFIED = "unverified"
MAX_FILE_BYTES = 16 * 2**20
UNLIMITED_LINE_WIDTH = 2**31 - 1  # libyaml takes a C int
HEADER_COMMENT = """\
# Written by `prledger link`, and meant for git. Replace each `id: "?"` with a ledger id, with
# `unverified` (your own number) or with `not ours`. `others:` does so for all open numbers of a
# paragraph or table, except those beside a measure's name. A `note:` is kept, and comments are not.
"""
BLANK_AS_UNDECIDED = BeforeValidator(lambda value: value or UNDECIDED)


class _Record(BaseModel):
    """The base of the file's records, whose field names are the stored keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Link(_Record):
    """One number of the manuscript, its context, and the decision about it.

    Attributes
    ----------
    typed
        The number as it appears in the manuscript.
    id
        A ledger id, a supplied id, `NOT_OURS`, `UNVERIFIED` or `UNDECIDED`.
    before, after
        The adjacent words of the sentence.
    row, column
        The headings of a table cell.
    names
        The facet values that the sentence, headings and caption named when the link was stored.
    negated
        Whether a difference is typed in the opposite order, or without its minus sign.
    previous
        The texts that corrections replaced, the latest first.
    reopened
        The correction beside the number that cancelled its decision.
    review, wording
        How a correction may have changed the sentence's conclusion, and the checksum of its words.
    migrated
        Whether the id comes from format 1, and neither the linker nor the author has confirmed it.
    derived
        The id that the headings of a table cell gave. An `id` that differs overrides them.
    maybe
        Candidate ids for an undecided number, each with a description.
    """

    typed: str
    id: Annotated[str, BLANK_AS_UNDECIDED] = UNDECIDED
    before: str = ""
    after: str = ""
    row: str = ""
    column: str = ""
    names: list[str] = []
    negated: bool | None = None
    migrated: bool = False
    note: str = ""
    previous: list[str] = []
    reopened: str = ""
    review: str = ""
    wording: str = ""
    derived: str = ""
    maybe: dict[str, str] = {}

    @property
    def cell_label(self) -> str:
        """The non-empty headings as "row / column"."""
        return " / ".join(filter(None, [self.row, self.column]))


class LinkBlock(_Record):
    """The links of one paragraph or table. `others` is the default for its undecided links."""

    place: str = ""
    others: Annotated[Literal["?", "not ours", "unverified"], BLANK_AS_UNDECIDED] = "?"
    numbers: list[Link]


class HeadingLink(_Record):
    """The meaning of a table's `row` or `column`, or without either of the whole `table`."""

    table: str
    row: str = ""
    column: str = ""
    means: Annotated[str, BLANK_AS_UNDECIDED] = UNDECIDED
    maybe: dict[str, str] = {}


class FigureLink(_Record):
    """A version of the figure `output` that the manuscript has had, by its SHA-256 digests."""

    output: str
    sha256: str
    pixels: str = ""


class LinksFile(_Record):
    """The content of a links file. `against` and `supplied` are paths relative to the file.

    `data` is the digest of the data for which the `UNVERIFIED` marks hold, and `supplied_data` of
    the data for which the supplied file holds.
    """

    format: Literal["prledger/links/2"] = Field(alias="schema")
    against: str = ""
    supplied: str = ""
    data: str = ""
    supplied_data: str = ""
    headings: list[HeadingLink] = []
    passages: list[LinkBlock] = []
    figures: list[FigureLink] = []


def get_links_path(manuscript_path: Path) -> Path:
    """Return the default path of a manuscript's links file."""
    return manuscript_path.with_name(f"{manuscript_path.name}.links.yaml")


def format_relative_path(path: Path, links_path: Path) -> str:
    """Return `path` relative to the directory of `links_path`, with forward slashes.

    The result is absolute if the two paths are on different Windows drives.
    """
    resolved_path = path.resolve()
    try:
        return Path(os.path.relpath(resolved_path, links_path.resolve().parent)).as_posix()
    except ValueError:
        return resolved_path.as_posix()


class _UniqueKeyConstructor(yaml.constructor.BaseConstructor):
    """A constructor that rejects a mapping with a duplicate key."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            index = next(index for index, key in enumerate(keys) if key in keys[:index])
            raise _DuplicateKeyError(keys[index], node.value[index][0].start_mark.line + 1)
        return mapping


class _DuplicateKeyError(Exception):
    """A mapping repeats a key. The arguments are the key and its line number."""


def _parse_yaml(text: str) -> Any:
    """Return the content of `text`, with every scalar as a string."""
    try:
        root = yaml.compose(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError:  # libyaml rejects the escape sequence of a surrogate
        root = yaml.compose(text, yaml.BaseLoader)
    return root and _UniqueKeyConstructor().construct_document(root)


def read_links_file(path: Path) -> LinksFile:
    """Parse and validate a links file.

    Every scalar is loaded as a string, so an unquoted `0.50` keeps its trailing zero.
    """
    text = decode_text(read_bytes(path, MAX_FILE_BYTES), path.name)[0]
    try:
        content = _parse_yaml(text)
        return LinksFile.model_validate(upgrade_record(content, SCHEMA, path.name))
    except _DuplicateKeyError as error:
        key, line_number = error.args
        raise InputError(
            f"{path.name}, line {line_number}: {quote_value(key)} is given twice.\n"
            "Delete one of the two."
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        location = f"{path.name}, line {mark.line + 1}" if mark else path.name
        raise InputError(
            f"{location}: this is not valid YAML.\n"
            "Indent with spaces, and put an id that holds a colon in quotes."
        ) from None
    except ValidationError as error:
        value = list_invalid_values(error)[0]
        keys = (str(key + 1 if isinstance(key, int) else key) for key in value.key_path)
        location = ", ".join([path.name, *keys])
        raise InputError(f"{location}: {value.cause}\nCorrect it there.") from None


def write_links_file(path: Path, links_file: LinksFile) -> None:
    """Write a links file atomically, so that a full disk cannot destroy the author's decisions."""
    headings = list(map(_serialize_heading, links_file.headings))
    content: dict[str, Any] = {
        "schema": links_file.format,
        "against": _QuotedString(links_file.against),
        "supplied": _QuotedString(links_file.supplied),
        **{
            key: _QuotedString(digest)
            for key in ("data", "supplied_data")
            if (digest := getattr(links_file, key))
        },
        **({"headings": headings} if headings else {}),
        "passages": [_serialize_block(block) for block in links_file.passages],
    }
    if links_file.figures:
        content["figures"] = [figure.model_dump() for figure in links_file.figures]
    dump_content: partial[Any] = partial(
        yaml.dump, content, sort_keys=False, allow_unicode=True, width=UNLIMITED_LINE_WIDTH
    )
    try:
        text = dump_content(Dumper=_Dumper)
    except UnicodeEncodeError:  # libyaml cannot escape a surrogate
        text = dump_content(Dumper=_PythonDumper)
    # A blank line separates the blocks. Values cannot match, because their newlines are escaped.
    text = text.replace("\n- place:", "\n\n- place:")
    temporary_path = path.with_name(f".{path.name}.new")
    try:
        write_text(temporary_path, HEADER_COMMENT + text)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _serialize_heading(heading: HeadingLink) -> dict[str, Any]:
    """Convert a heading to YAML data, without its empty fields."""
    content: dict[str, Any] = {
        key: _QuotedString(value)
        for key in ("table", "row", "column", "means")
        if (value := getattr(heading, key))
    }
    proposals = {_QuotedString(key): _QuotedString(text) for key, text in heading.maybe.items()}
    return content | ({"maybe": proposals} if proposals else {})


def _serialize_block(block: LinkBlock) -> dict[str, Any]:
    """Convert a block to YAML data, with `others` only if it has an undecided link."""
    content: dict[str, Any] = {"place": _QuotedString(block.place)}
    if any(link.id == UNDECIDED for link in block.numbers):
        content["others"] = _QuotedString(block.others)
    return content | {"numbers": [_serialize_link(link) for link in block.numbers]}


def _serialize_link(link: Link) -> dict[str, Any]:
    """Convert a link to YAML data, without its empty fields."""
    content: dict[str, Any] = {"typed": _QuotedString(link.typed)}
    for key in ("id", "row", "column", "before", "after", "derived", "note"):
        if value := getattr(link, key):
            content[key] = _QuotedString(value)
    if link.names:
        content["names"] = _FlowSequence(map(_QuotedString, link.names))
    if link.previous:
        content["previous"] = _FlowSequence(map(_QuotedString, link.previous))
    if link.reopened and link.id == UNDECIDED:
        content["reopened"] = _QuotedString(link.reopened)
    if link.review and link.wording:
        content |= {"review": _QuotedString(link.review), "wording": _QuotedString(link.wording)}
    if link.negated is not None:
        content["negated"] = link.negated
    if link.migrated:
        content["migrated"] = True
    if link.maybe:
        content["maybe"] = {
            _QuotedString(entry_id): _QuotedString(description)
            for entry_id, description in link.maybe.items()
        }
    return content


class _QuotedString(str):
    """A string that is dumped in double quotes, so that an author can type any id over it."""


class _FlowSequence(list[str]):
    """A list that is dumped on one line."""


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """A safe dumper with representers for the two types above."""


class _PythonDumper(yaml.SafeDumper):
    """The slower equivalent of `_Dumper` that does not use libyaml."""


for _dumper_class in (_Dumper, _PythonDumper):
    _dumper_class.add_representer(
        _QuotedString,
        lambda dumper, value: dumper.represent_scalar("tag:yaml.org,2002:str", str(value), '"'),
    )
    _dumper_class.add_representer(
        _FlowSequence,
        lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True),
    )
