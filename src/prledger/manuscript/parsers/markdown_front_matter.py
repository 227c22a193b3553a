"""Parse the YAML front matter of a Markdown file. Every value is read, whatever its key."""

import re
from collections.abc import Callable, Iterator

import yaml

from prledger.manuscript.parsers.latex import create_interpreter
from prledger.manuscript.parsers.markdown_inline import render_inline
from prledger.manuscript.parsers.printed_text import DIGIT
from prledger.manuscript.parsers.source_map import ParseState, SourceSpan, join_text
from prledger.manuscript.parsers.tex_tokens import tokenize_latex

PROSE_KEYS = ("title", "subtitle", "abstract", "description")
# Keys whose values, at any depth, describe the authors or configure the rendering.
METADATA_KEY = re.compile(
    r"authors?|affiliations?|institutes?|address|date(?:-\w+)?|citation|references|license"
    r"|copyright|funding|format|output|execute|knitr|jupyter|params|geometry|editor\w*|\w*font\w*"
)
# Keys whose values are printed even below a `METADATA_KEY`.
NESTED_PROSE_KEY = re.compile(r"notes?|thanks|abstract|highlights|include-(?:before|after).*")
BODY_FILE_KEY = re.compile(r"include-(?:before|after)-body|(?:before|after)_body")
PREAMBLE_KEY = re.compile(r"header-includes|include-in-header|in_header")


def unescape_backslashes(spans: list[SourceSpan]) -> list[SourceSpan]:
    """Replace each doubled backslash of a double-quoted string with a single one."""
    escape_offsets = {match.start() for match in re.finditer(r"\\\\", join_text(spans))}
    return [span for offset, span in enumerate(spans) if offset not in escape_offsets]


def parse_front_matter(
    state: ParseState, spans: list[SourceSpan], include_file: Callable[[str], None]
) -> None:
    """Add each value as prose, or as metadata if it is a setting or a single word."""
    text = join_text(spans).rstrip()[: -len("---")]
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError:
        state.record_error(spans[0], "the front matter is not valid YAML, so it was not read.")
        return
    for keys, node in _iter_scalars(root, (), set()):
        value_spans, is_one_word = _get_value_spans(node, text, spans), len(node.value.split()) < 2
        if not value_spans:
            continue
        if is_one_word and any(map(BODY_FILE_KEY.fullmatch, keys)):
            include_file(node.value)
        elif any(map(PREAMBLE_KEY.fullmatch, keys)):
            _execute_preamble(state, value_spans)
        elif keys[0] in PROSE_KEYS or (not is_one_word and _is_prose_key(keys)):
            if keys[0] in PROSE_KEYS or DIGIT.search(node.value) or "{{<" in node.value:
                _add_paragraphs(state, keys[0], value_spans)
        else:
            state.add_non_prose(value_spans, "metadata")


def _is_prose_key(keys: tuple[str, ...]) -> bool:
    """Return whether the value at the path `keys` may be printed as prose."""
    if keys[0] != "references" and any(map(NESTED_PROSE_KEY.fullmatch, keys)):
        return True
    return not METADATA_KEY.fullmatch(keys[0])


def _iter_scalars(
    node: yaml.Node | None, keys: tuple[str, ...], visited_ids: set[int]
) -> Iterator[tuple[tuple[str, ...], yaml.ScalarNode]]:
    """Yield each scalar below `node` with its path of keys. An alias repeats a visited node."""
    if isinstance(node, yaml.ScalarNode):
        if keys:
            yield keys, node
        return
    if node is None or id(node) in visited_ids:
        return
    visited_ids.add(id(node))
    for child in node.value:
        if isinstance(node, yaml.MappingNode):
            yield from _iter_scalars(child[1], (*keys, str(child[0].value)), visited_ids)
        else:
            yield from _iter_scalars(child, keys, visited_ids)


def _get_value_spans(node: yaml.ScalarNode, text: str, spans: list[SourceSpan]) -> list[SourceSpan]:
    """Return the spans of a scalar, without its quotes or its block header."""
    start, end = node.start_mark.index, node.end_mark.index
    if node.style in ("|", ">"):
        start = text.index("\n", start)
    elif node.style:
        start, end = start + 1, end - 1
    return unescape_backslashes(spans[start:end]) if node.style == '"' else spans[start:end]


def _add_paragraphs(state: ParseState, key: str, spans: list[SourceSpan]) -> None:
    """Add the paragraphs of a value under a heading that is named after `key`."""
    outer_heading, state.heading = state.heading, key.capitalize()
    for match in re.finditer(r"(?:.*\S.*\n?)+", join_text(spans)):
        paragraph = render_inline(state, spans[match.start() : match.end()])
        state.add_passage(paragraph, "heading" if key == "title" else "text")
    if key not in PROSE_KEYS:
        state.heading = outer_heading


def _execute_preamble(state: ParseState, spans: list[SourceSpan]) -> None:
    """Execute LaTeX for the preamble, or the file that `spans` name, for its definitions."""
    interpreter, name = create_interpreter(state), join_text(spans)
    interpreter.in_preamble = True
    if re.fullmatch(r"[\w./-]+\.(?:tex|sty)", name):
        state.include_file(
            [state.root_directory / name], spans[0], interpreter.macros.load_style_macros
        )
    else:
        interpreter.execute_tokens(tokenize_latex(spans[0].source, spans[0].start, spans[-1].end))
