"""Apply edits of the rendered text to the Markdown or LaTeX source."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from prledger.errors import InputError, quote_value
from prledger.manuscript.document import Edit, Passage
from prledger.manuscript.parsers.source_map import (
    Dialect,
    ParseState,
    SourceSpan,
    SourceText,
    join_text,
)

_TEX_ESCAPES = {
    "%": r"\%",
    "\N{THIN SPACE}": r"\,",
    "\N{NARROW NO-BREAK SPACE}": r"\,",
    "\N{NO-BREAK SPACE}": "~",
}
ESCAPES: dict[Dialect, dict[str, str]] = {
    "plain": {},
    "latex": _TEX_ESCAPES | {"−": "$-$", "-": "$-$", "<": "$<$", ">": "$>$", "–": "--"},
    "math": _TEX_ESCAPES | {"−": "-", ",": "{,}"},
}
# Pairs of characters that have the same escape, and so cannot be distinguished after parsing.
EQUIVALENT_CHARACTERS = str.maketrans("−\N{NARROW NO-BREAK SPACE}", "-\N{THIN SPACE}")
CELL_PADDING = re.compile(r" *(?=\|)| +(?= \S)|(?=[\r\n])|\Z")


class Splice(NamedTuple):
    """A replacement for a range of a source file's text."""

    start: int
    end: int
    replacement: str


def apply_source_edits(
    state: ParseState, reparse: Callable[[Mapping[Path, bytes]], ParseState], edits: Sequence[Edit]
) -> dict[Path, bytes]:
    """Return the new content of each file that `edits` change.

    The new content is parsed with `reparse`, and must differ from `state` by the edits alone.
    """
    splices: dict[Path, set[Splice]] = defaultdict(set)
    edited_sources: dict[Path, tuple[SourceText, Edit]] = {}
    expected_texts = {passage: passage.text for passage in state.passage_spans}
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: -edit.start):
        for source, splice in _compute_splices(edit, state.passage_spans.get(edit.passage, [])):
            splices[source.path].add(splice)
            edited_sources[source.path] = source, edit
        text = expected_texts[edit.passage]
        expected_texts[edit.passage] = text[: edit.start] + edit.replacement + text[edit.end :]
    contents = {}
    for path, (source, edit) in edited_sources.items():
        try:
            contents[path] = encode_like_source(source, apply_splices(source, splices[path]))
        except UnicodeError:
            reason = f"{source.encoding} lacks one of the new characters"
            raise _build_edit_error(edit, reason) from None
        except ValueError as error:
            raise InputError(
                f"{path.name} cannot be updated: {error}.\nChange it by hand."
            ) from None
    _verify_texts(state, expected_texts, reparse(contents))
    return contents


def _verify_texts(
    state: ParseState, expected_texts: Mapping[Passage, str], updated_state: ParseState
) -> None:
    """Raise InputError unless the passages of `updated_state` have the expected texts."""
    actual_texts = [passage.text for passage in updated_state.passage_spans]
    pairs = zip(expected_texts.items(), [*actual_texts, ""], strict=False)
    for (passage, expected), actual in pairs:
        if expected.translate(EQUIVALENT_CHARACTERS) != actual.translate(EQUIVALENT_CHARACTERS):
            raise InputError(
                f"{state.passage_spans[passage][0].location}: the update would make "
                f"{quote_value(expected)} read {quote_value(actual)}, as when one macro serves "
                "several places.\nChange it by hand."
            )


def _build_edit_error(edit: Edit, reason: str) -> InputError:
    """Return the error for an edit that cannot be applied."""
    location = edit.passage.path.name
    if line_number := edit.passage.get_line_number(edit.start):
        location += f", line {line_number}"
    return InputError(
        f"{location}: {quote_value(edit.original)} cannot be changed to "
        f"{quote_value(edit.replacement)}, since {reason}.\nChange it by hand."
    )


def _compute_splices(
    edit: Edit, passage_spans: list[SourceSpan]
) -> Iterator[tuple[SourceText, Splice]]:
    """Yield a splice for each changed digit run or symbol, preserving the markup between them."""
    if not 0 <= edit.start < edit.end <= len(passage_spans):
        raise _build_edit_error(edit, "there is no such text")
    spans = passage_spans[edit.start : edit.end]
    existing_escapes = {span.text: span.source.text[span.start : span.end] for span in spans}
    for start, end, inserted_text in _iter_differences(join_text(spans), edit.replacement):
        replaced_spans = spans[start:end] or [_build_insertion_point(spans, start)]
        first, last = replaced_spans[0], replaced_spans[-1]
        crosses_files = any(span.source is not first.source for span in replaced_spans)
        if "^" in inserted_text + join_text(replaced_spans) or crosses_files:
            raise _build_edit_error(edit, "its notation would change")
        if sum(span.end - span.start for span in replaced_spans) != last.end - first.start:
            raise _build_edit_error(edit, "there is markup within it")
        escapes = ESCAPES[first.dialect] | existing_escapes
        markup = "".join(
            character if character.isdigit() else escapes.get(character, character)
            for character in inserted_text
        )
        yield first.source, Splice(first.start, last.end, markup)


def _iter_differences(old_text: str, new_text: str) -> Iterator[tuple[int, int, str]]:
    """Yield each changed range of `old_text` with its new text. A digit run changes as a unit."""
    old_tokens, new_tokens = (re.findall(r"\d+|.", text) for text in (old_text, new_text))
    matcher = SequenceMatcher(None, old_tokens, new_tokens, autojunk=False)
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation != "equal":
            start, end = len("".join(old_tokens[:old_start])), len("".join(old_tokens[:old_end]))
            yield start, end, "".join(new_tokens[new_start:new_end])


def _build_insertion_point(spans: list[SourceSpan], index: int) -> SourceSpan:
    """Return an empty span before the first character, or else after the one at `index - 1`."""
    neighbour = spans[max(index - 1, 0)]
    offset = neighbour.end if index else neighbour.start
    return neighbour._replace(text="", start=offset, end=offset)


def _compute_padding_splices(source: SourceText, splices: set[Splice]) -> Iterator[Splice]:
    """Yield splices that keep fixed-width tables aligned, by resizing each cell's padding."""
    growth_by_cell_end: dict[int, int] = defaultdict(int)
    for start, end, replacement in splices:
        if any(start in table_range for table_range in source.fixed_width_ranges):
            padding = CELL_PADDING.search(source.text, end)
            if padding and source.text[padding.end() : padding.end() + 1] not in "\r\n":
                growth_by_cell_end[padding.end()] += len(replacement) - (end - start)
    for cell_end, growth in growth_by_cell_end.items():
        padding_start = cell_end - max(growth, 0)
        if source.text[padding_start:cell_end].strip(" "):
            raise ValueError("its column is too narrow")
        yield Splice(padding_start, cell_end, " " * max(-growth, 0))


def apply_splices(source: SourceText, splices: set[Splice]) -> str:
    """Return the source's text with the splices applied. Raise ValueError if two overlap."""
    splices = splices.union(_compute_padding_splices(source, splices))
    text, limit = source.text, len(source.text)
    for start, end, replacement in sorted(splices, reverse=True):
        if end > limit:
            raise ValueError("two changes fall on the same text")
        text, limit = text[:start] + replacement + text[end:], start
    return text


def encode_like_source(source: SourceText, text: str) -> bytes:
    """Encode `text` with the source's encoding, byte order and byte order mark."""
    for codec in (source.encoding.replace("16", "16_le"), "utf_16_be"):
        body = source.text.encode(codec)
        if source.content.endswith(body):
            return source.content.removesuffix(body) + text.encode(codec)
    raise ValueError("the file's encoding would not survive")
