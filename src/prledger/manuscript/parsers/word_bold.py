"""Read the bold of a Word file's text, and change it as a tracked format change."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import count, groupby
from pathlib import Path

from lxml import etree

from prledger.errors import InputError
from prledger.manuscript.document import BoldChange, Passage, TextRange
from prledger.manuscript.parsers.ooxml import (
    Element,
    StyleSheet,
    get_attribute,
    get_local_name,
    get_property,
)
from prledger.manuscript.parsers.word_images import replace_parts, serialize_part
from prledger.manuscript.parsers.word_inline import Character
from prledger.manuscript.tracked_changes import AUTHOR, PRESERVE_SPACE, Position

# The run properties that the schema puts before "b".
LEADING_PROPERTIES = ("rStyle", "rFonts")


@dataclass
class WordBoldEditor:
    """The `BoldEditor` of the Word file at `path`, whose bytes are `content`."""

    path: Path
    content: bytes
    parts: Mapping[str, Element]
    passage_characters: Mapping[Passage, list[Character]]

    @cached_property
    def _styles(self) -> StyleSheet:
        roots = (root for root in self.parts.values() if get_local_name(root) == "styles")
        return StyleSheet(next(roots, None))

    def is_bold(self, text_range: TextRange) -> bool:
        """Return whether every letter and digit of `text_range` is bold."""
        runs = {
            character.element.getparent()
            for character in self._get_characters(text_range)
            if character.text.isalnum()
        }
        return bool(runs) and all(map(self._is_run_bold, runs))

    def apply_changes(self, changes: Sequence[BoldChange]) -> dict[Path, bytes]:
        """Return the file's content with each of `changes` as a tracked format change."""
        new_states: dict[Element, dict[Position, bool]] = defaultdict(dict)
        for target, template in changes:
            if template is None or self.is_bold(TextRange.from_passage(template.passage)):
                target = TextRange.from_passage(target.passage)
            for character in self._get_characters(target):
                run = character.element.getparent()
                if get_local_name(run) != "r" or "wordprocessingml" not in run.tag:
                    raise InputError("it is in an equation or a drawing")
                if self._is_run_bold(run) != (template is not None):
                    new_states[run][character.element, character.offset] = template is not None
        ids = (
            get_attribute(node, "id") for root in self.parts.values() for node in root.iter("{*}*")
        )
        used_ids = (int(value) for value in ids if value.isdecimal() and len(value) < 9)
        unused_ids = map(str, count(1 + max(used_ids, default=0)))
        new_parts = {}
        for name, root in self.parts.items():
            if runs := [run for run in root.iter("{*}r") if run in new_states]:
                copies = dict(zip(root.iter(), deepcopy(root).iter(), strict=True))
                for run in runs:
                    for new_run in _split_run(run, new_states[run], unused_ids):
                        copies[run].addprevious(new_run)
                    copies[run].getparent().remove(copies[run])
                new_parts[name] = serialize_part(copies[root])
        return {self.path: replace_parts(self.content, new_parts)}

    def _get_characters(self, text_range: TextRange) -> list[Character]:
        characters = self.passage_characters.get(text_range.passage, [])
        selection = characters[text_range.start : text_range.end]
        return [character for character in selection if character.element is not None]

    def _is_run_bold(self, run: Element) -> bool:
        paragraph = next(run.iterancestors("{*}p"), None)
        style_id = None if paragraph is None else get_property(paragraph, "pPr/pStyle")
        return self._styles.resolve_run_format(run, style_id).is_bold


def _split_run(
    run: Element, new_states: Mapping[Position, bool], unused_ids: Iterator[str]
) -> Iterator[Element]:
    """Yield the runs that replace `run`, in which `new_states` says which positions are bold."""
    namespace = run.tag.removesuffix("r")
    positions = [
        (child, offset)
        for child in run
        if get_local_name(child) != "rPr"
        for offset in range(len(child.text or "") if get_local_name(child) == "t" else 1)
    ]
    for is_bold, group in groupby(positions, new_states.get):
        new_run = run.makeelement(run.tag, run.attrib)
        new_run.extend(map(deepcopy, run.findall(f"{namespace}rPr")))
        for format_change in new_run.iter(f"{namespace}rPrChange"):
            format_change.set(f"{namespace}id", next(unused_ids))
        if is_bold is not None:
            _set_bold(new_run, next(unused_ids), is_bold=is_bold)
        for child, members in groupby(group, lambda position: position[0]):
            if get_local_name(child) == "t":
                text = "".join(child.text[offset] for _, offset in members)
                etree.SubElement(new_run, child.tag, PRESERVE_SPACE).text = text
            else:
                new_run.append(deepcopy(child))
        yield new_run


def _set_bold(run: Element, revision_id: str, *, is_bold: bool) -> None:
    """Set the bold of a run without content. A pending format change keeps its original format."""
    namespace = run.tag.removesuffix("r")
    properties = run[0] if len(run) else etree.SubElement(run, f"{namespace}rPr")
    if properties.find(f"{namespace}rPrChange") is None:
        original_properties = deepcopy(properties)
        attributes = {
            f"{namespace}id": revision_id,
            f"{namespace}author": AUTHOR,
            f"{namespace}date": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        }
        etree.SubElement(properties, f"{namespace}rPrChange", attributes).append(
            original_properties
        )
    for element in properties.findall(f"{namespace}b"):
        properties.remove(element)
    index = sum(get_local_name(child) in LEADING_PROPERTIES for child in properties)
    # An explicit "0" also overrides a style that is bold.
    value = {} if is_bold else {f"{namespace}val": "0"}
    properties.insert(index, run.makeelement(f"{namespace}b", value))
