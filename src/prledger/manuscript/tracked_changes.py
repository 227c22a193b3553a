"""Apply edits to a Word file as tracked changes."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from datetime import UTC, datetime
from itertools import count, groupby
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from prledger.errors import InputError, quote_value
from prledger.manuscript.document import Edit, Passage
from prledger.manuscript.parsers.ooxml import Element, get_attribute, get_local_name
from prledger.manuscript.parsers.word_inline import Character, join_characters

AUTHOR = "prledger"
PRESERVE_SPACE = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
INSERTION_TAGS = ("ins", "moveTo")

Position = tuple[Element, int]  # a character's element, and its offset in that element's text


class Revision(NamedTuple):
    """The characters to delete, the text to insert, and the run whose formatting it copies."""

    deleted_positions: list[Position]
    inserted_text: str
    template_run: Element


class UnsafeEditError(Exception):
    """An edit cannot be applied. The message gives the reason."""


def apply_tracked_changes(
    path: Path,
    content: bytes,
    parts: Mapping[str, Element],
    passage_characters: Mapping[Passage, list[Character]],
    edits: Sequence[Edit],
) -> dict[Path, bytes]:
    """Return the file's content with each edit as a tracked deletion and insertion."""
    revisions: list[Revision] = []
    edited_offsets: set[tuple[Passage, int]] = set()
    for edit in edits:
        offsets = {(edit.passage, offset) for offset in range(edit.start, edit.end)}
        try:
            if not 0 <= edit.start < edit.end <= len(passage_characters.get(edit.passage, ())):
                raise UnsafeEditError("it is not in the text that was read")
            if offsets & edited_offsets:
                raise UnsafeEditError("another change overlaps it")
            revisions += _build_revisions(passage_characters[edit.passage], edit)
        except UnsafeEditError as error:
            excerpt = edit.passage.text[max(edit.start - 30, 0) : edit.end + 30]
            raise InputError(
                f"{path.name}, at {quote_value(excerpt)}: "
                f"{quote_value(edit.original)} cannot be changed, because {error}.\n"
                f"Change it to {quote_value(edit.replacement)} in Word, and run again."
            ) from None
        edited_offsets |= offsets
    if not revisions:
        return {}
    writer, buffer = RevisionWriter(list(parts.values()), revisions), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as original, zipfile.ZipFile(buffer, "w") as updated:
        for member in original.infolist():
            root = parts.get(member.filename)
            new_content = None if root is None else writer.serialize_part(root)
            updated.writestr(member, new_content or original.read(member))
    return {path: buffer.getvalue()}


def _build_revisions(characters: list[Character], edit: Edit) -> Iterator[Revision]:
    """Yield the revisions for one edit of the passage that has these characters."""
    segments = _split_at_exponent(characters[edit.start : edit.end], edit.replacement)
    for old_characters, new_text in segments:
        if join_characters(old_characters) == new_text:
            continue
        _validate_editable(old_characters)
        first_digit_index = next(
            (index for index, character in enumerate(old_characters) if character.text.isdigit()), 0
        )
        old_positions = [(character.element, character.offset) for character in old_characters]
        for positions in _find_copies(old_positions):
            yield Revision(positions, new_text, positions[first_digit_index][0].getparent())


def _split_at_exponent(
    characters: list[Character], new_text: str
) -> list[tuple[list[Character], str]]:
    """Split a power into base and exponent, so that each keeps its vertical alignment."""
    carets = [
        (index, character) for index, character in enumerate(characters) if character.text == "^"
    ]
    implied_index = next((index for index, caret in carets if caret.element is None), None)
    needs_superscript = "^" in new_text and all(caret.element is None for _, caret in carets)
    if implied_index is None:
        if needs_superscript:
            raise UnsafeEditError("it would need a new exponent")
        return [(characters, new_text)]
    base, exponent = characters[:implied_index], characters[implied_index + 1 :]
    if not needs_superscript:
        return [(base + exponent, new_text)]
    new_base, _, new_exponent = new_text.partition("^")
    return [(base, new_base), (exponent, new_exponent)]


def _validate_editable(characters: list[Character]) -> None:
    """Raise UnsafeEditError unless the characters are literal text in ordinary runs."""
    if not characters or any(character.element is None for character in characters):
        raise UnsafeEditError("it is not one stretch of typed text")
    for element in {character.element for character in characters}:
        ancestors = list(element.iterancestors())
        if "oMath" in map(get_local_name, ancestors):
            raise UnsafeEditError("it is in an equation")
        if get_local_name(ancestors[0]) != "r" or "wordprocessingml" not in ancestors[0].tag:
            raise UnsafeEditError("it is part of a drawing")
        if any(ancestor.find("{*}sdtPr/{*}dataBinding") is not None for ancestor in ancestors):
            raise UnsafeEditError("Word fills it in from the document's properties")
    if any(character.is_field_result for character in characters):
        raise UnsafeEditError("it is a field's result, which Word would put back")


def _index_characters(branch: Element) -> dict[Position, str]:
    """Return the character at each position below `branch`, in document order."""
    return {
        (element, offset): character
        for element in branch.iter("{*}t", "{*}sym", "{*}noBreakHyphen")
        for offset, character in enumerate(element.text or "-")
    }


def _find_copies(positions: list[Position]) -> list[list[Position]]:
    """Return `positions` and their counterparts in the fallback copy that a text box has."""
    copies = [positions]
    for choice in positions[0][0].iterancestors("{*}Choice"):
        primary = _index_characters(choice)
        for fallback in filter(None, map(_index_characters, choice.itersiblings())):
            counterparts = dict(zip(primary, fallback, strict=False))
            has_same_text = list(primary.values()) == list(fallback.values())
            if not (has_same_text and counterparts.keys() >= set(positions)):
                raise UnsafeEditError("the two saved copies of its text box differ")
            copies += [
                [counterparts[position] for position in copy]
                for copy in copies
                if copy[0] in counterparts
            ]
    return copies


def _replace_element(element: Element, replacements: Sequence[Element]) -> None:
    """Replace `element` in its parent with a sequence of elements."""
    previous = element
    for replacement in replacements:
        previous.addnext(replacement)
        previous = replacement
    element.getparent().remove(element)


class RevisionWriter:
    """Writes revisions into copies of a document's XML parts.

    In its methods, `namespace` is the "{uri}" prefix of the run that is being revised.
    """

    def __init__(self, roots: Sequence[Element], revisions: list[Revision]) -> None:
        ids = (get_attribute(element, "id") for root in roots for element in root.iter("{*}*"))
        # Content controls and drawings have a separate sequence of much larger ids.
        used_ids = (int(value) for value in ids if value.isdecimal() and len(value) < 9)
        self._unused_ids = map(str, count(1 + max(used_ids, default=0)))
        self._timestamp = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self._deleted_positions = {
            position for revision in revisions for position in revision.deleted_positions
        }
        self._insertions = {  # by the position that each follows
            revision.deleted_positions[-1]: revision
            for revision in revisions
            if revision.inserted_text
        }
        self._element_copies: dict[Element, Element] = {}

    def serialize_part(self, root: Element) -> bytes | None:
        """Return a part's revised content, or None if it has no revision. `root` is unchanged."""
        edited_runs = {element.getparent() for element, _ in self._deleted_positions}
        runs = [run for run in root.iter("{*}r") if run in edited_runs]
        if not runs:
            return None
        tree = deepcopy(root.getroottree())
        self._element_copies = dict(zip(root.iter(), tree.getroot().iter(), strict=True))
        for run in runs:
            _replace_element(self._element_copies[run], list(self._split_run(run)))
        for parent in dict.fromkeys(run.getparent() for run in runs):
            if get_local_name(parent) in INSERTION_TAGS:
                self._flatten_insertion(self._element_copies[parent])
        return bytes(etree.tostring(tree, xml_declaration=True, encoding="UTF-8", standalone=True))

    def _split_run(self, run: Element) -> Iterator[Element]:
        """Yield the unchanged, deleted and inserted runs that replace `run`."""
        namespace = run.tag.removesuffix("r")
        positions = [
            (child, offset)
            for child in run
            if get_local_name(child) != "rPr"
            for offset in range(len(child.text or "") if get_local_name(child) == "t" else 1)
        ]
        for is_deleted, group in groupby(positions, self._deleted_positions.__contains__):
            pending: list[Position] = []
            for position in group:
                pending.append(position)
                if position in self._insertions:
                    yield self._build_partial_run(namespace, run, pending, is_deleted=is_deleted)
                    yield self._build_insertion(namespace, self._insertions[position])
                    pending = []
            if pending:
                yield self._build_partial_run(namespace, run, pending, is_deleted=is_deleted)

    def _flatten_insertion(self, insertion: Element) -> None:
        """Split an existing insertion around the new ones inside it, because they cannot nest."""
        id_attribute = insertion.tag.removesuffix(get_local_name(insertion)) + "id"
        groups = groupby(list(insertion), lambda child: get_local_name(child) == "ins")
        replacements: list[Element] = []
        for is_new_insertion, children in groups:
            if is_new_insertion:
                replacements += children
                continue
            wrapper = insertion.makeelement(insertion.tag, insertion.attrib)
            if replacements:
                wrapper.set(id_attribute, next(self._unused_ids))
            wrapper.extend(list(children))
            replacements.append(wrapper)
        _replace_element(insertion, replacements)

    def _wrap_run(self, namespace: str, tag: str, run: Element) -> Element:
        """Wrap a run in an "ins" or "del" element with a new id."""
        attributes = {
            f"{namespace}id": next(self._unused_ids),
            f"{namespace}author": AUTHOR,
            f"{namespace}date": self._timestamp,
        }
        wrapper = run.makeelement(namespace + tag, attributes)
        wrapper.append(run)
        return wrapper

    def _build_empty_run(self, namespace: str, template_run: Element) -> Element:
        """Return a run that has the formatting of `template_run` and no content."""
        run = template_run.makeelement(template_run.tag, template_run.attrib)
        run.extend(map(deepcopy, template_run.findall(f"{namespace}rPr")))
        for format_change in run.iter(f"{namespace}rPrChange"):
            format_change.set(f"{namespace}id", next(self._unused_ids))
        return run

    def _build_partial_run(
        self, namespace: str, original_run: Element, positions: list[Position], *, is_deleted: bool
    ) -> Element:
        """Return a run with the content of `original_run` at `positions`."""
        run = self._build_empty_run(namespace, original_run)
        text_tag = namespace + ("delText" if is_deleted else "t")
        for element, group in groupby(positions, lambda position: position[0]):
            if get_local_name(element) == "t":
                text = "".join(element.text[offset] for _, offset in group)
                etree.SubElement(run, text_tag, PRESERVE_SPACE).text = text
            else:
                run.append(self._element_copies[element])
        return self._wrap_run(namespace, "del", run) if is_deleted else run

    def _build_insertion(self, namespace: str, revision: Revision) -> Element:
        """Return the tracked insertion of a revision's new text."""
        run = self._build_empty_run(namespace, revision.template_run)
        etree.strip_elements(run, f"{namespace}rPrChange")
        etree.SubElement(run, f"{namespace}t", PRESERVE_SPACE).text = revision.inserted_text
        return self._wrap_run(namespace, "ins", run)
