"""Find the images that Markdown and LaTeX include, and the files that they refer to."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

lazy from markdown_it.token import Token

from prledger.manuscript.document import ImageReference
from prledger.manuscript.parsers.source_map import ParseState, SourceSpan, join_text
from prledger.manuscript.parsers.tex_interpreter import TexInterpreter, index_handlers
from prledger.manuscript.parsers.tex_tokens import TokenStream

# The suffixes that are tried for a name without one, in pdfLaTeX's order.
DEFAULT_SUFFIXES = (".pdf", ".png", ".jpg", ".jpeg", ".PDF", ".PNG", ".JPG", ".eps", ".svg")
MAX_MACRO_DEPTH = 8
IMAGE_MARKER = re.compile(r"!\[|<(?i:img|embed)\b|include_graphics")
MARKDOWN_IMAGE = re.compile(
    r"""
      <!--.*?--> | (?P<backticks>`+)(?!r\s).+?(?P=backticks) | \\.       # not images
    | !\[ (?P<alt> (?:\\.|[^\[\]\\]|\[[^\[\]]*\])*+ ) \]
      (?: \(\s* (?: <(?P<bracketed>[^<>]*)> | (?P<bare>(?:[^()]|\([^()]*\))*?) )
          (?:\s+(?:"[^"]*"|'[^']*'))? \s*\)
        | \[(?P<label>[^\[\]]*)\] )?
    | <(?i:img|embed)\b[^<>]*?\s(?i:src)\s*=\s*(?P<source>"[^"]*"|'[^']*'|[^\s<>]+)
    """,
    re.VERBOSE | re.DOTALL,
)
KNITR_CALL = re.compile(
    r"(?m)^[^#\n]*?\binclude_graphics\((?P<arguments>(?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)"
)
R_STRING = r"""(?:"[^"]*"|'[^']*')"""
# A literal path: "a.png", c("a.png", "b.png"), or here::here("figures", "a.png")
KNITR_PATH = re.compile(
    rf"\s*(?:path\s*=\s*)?(?:(?P<function>c|file\.path|(?:here::)?here)"
    rf"\((?P<strings>(?:\s*{R_STRING}\s*,?)+)\s*\)|(?P<string>{R_STRING}))\s*(?:,|$)"
)
DISABLED_CHUNK = re.compile(r"\b(?:eval|include)\s*[=:]\s*(?:F|FALSE|false)\b")
# A URL, or a name that is computed when the document is rendered.
UNRESOLVABLE_NAME = re.compile(r"^(?:[a-zA-Z][\w+.-]+:|//|example-image)|`|\{\{|\\[a-zA-Z@]|#\d")
NON_IMAGE_BLOCKS = ("hidden", "code_block", "latex", "front_matter", "include")


def _add_image(state: ParseState, span: SourceSpan, name: str, directories: Sequence[Path]) -> None:
    """Record the image `name`, with the first file of that name in `directories`."""
    location = f"{span.source.path}:{span.source.get_line_number(span.start)}"
    path = None
    if name and not UNRESOLVABLE_NAME.search(name):
        candidates = [
            directory / f"{name}{suffix}"
            for suffix in ("", *DEFAULT_SUFFIXES)
            for directory in directories
        ]
        path = next(filter(Path.is_file, candidates), candidates[0])
    state.images.append(ImageReference(name[:200], location, path))


def _expand_path_macros(state: ParseState, text: str) -> str:
    """Replace each macro in `text` with its body."""

    def expand_macro(match: re.Match[str]) -> str:
        macro = state.macro_definitions.get(match[1])
        return join_text(macro.body) if macro and macro.body else match[0]

    for _ in range(MAX_MACRO_DEPTH):
        text = re.sub(r"(\\[a-zA-Z@]+) *", expand_macro, text)
    return text.replace(r"\_", "_")


def _read_path_argument(state: ParseState, stream: TokenStream) -> str:
    """Consume an argument, and return its text with macros expanded."""
    tokens = stream.read_argument()
    text = "".join(
        f"{token.text} " if token.text[1:].isalpha() and token.text[0] == "\\" else token.text
        for token in tokens
    )
    return _expand_path_macros(state, text)


def _include_graphics(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    state = interpreter.state
    stream.accept_token("*")
    stream.read_option()
    stream.read_option()
    name = re.sub(r'[{}"]', "", _read_path_argument(state, stream)).strip()
    if token.text == r"\includesvg":
        name = f"{name.removesuffix('.svg')}.svg"
    directories = [
        directory / prefix
        for prefix in ("", *state.graphics_prefixes)
        for directory in interpreter.search_directories
    ]
    _add_image(state, token, name, directories)


def _set_graphics_path(interpreter: TexInterpreter, _: SourceSpan, stream: TokenStream) -> None:
    text = _read_path_argument(interpreter.state, stream).replace('"', "")
    interpreter.state.graphics_prefixes = re.findall(r"\{([^{}]*)\}", text)


IMAGE_HANDLERS = index_handlers(
    {r"\includegraphics \includesvg": _include_graphics, r"\graphicspath": _set_graphics_path}
)


def record_markdown_images(
    state: ParseState,
    spans: list[SourceSpan],
    text: str,
    tokens: Sequence[Token],
    environment: Mapping[str, object],
) -> None:
    """Record the images in the blocks `tokens` of the file that has `spans` and `text`."""
    if not IMAGE_MARKER.search(text):
        return
    line_offsets = [0, *(newline.end() for newline in re.finditer("\n", text)), len(text)]
    root = state.root_directory
    # A leading slash and here() start at the project's root, which is one of the ancestors.
    ancestors = [root, *root.resolve().parents]
    for token in tokens:
        if token.nesting or not token.map or token.type in NON_IMAGE_BLOCKS:
            continue
        start, end = (line_offsets[min(line, len(line_offsets) - 1)] for line in token.map)
        if token.type != "fence":
            names = _find_image_names(text[start:end], environment.get("references"))
        elif token.info.strip() == "{=html}":
            start = text.find("\n", start)
            names = _find_image_names(token.content, None)
        elif token.info.strip().startswith("{r") and not DISABLED_CHUNK.search(text, start, end):
            names = _find_knitr_names(text[start:end])
        else:
            continue
        for offset, name in names:
            span = spans[start + offset]
            if re.match("/[^/]", name) and not Path(name).is_file():
                _add_image(state, span, name[1:], ancestors)
            else:
                _add_image(state, span, name, [root, span.source.path.parent])


def _find_image_names(text: str, references: object) -> Iterator[tuple[int, str]]:
    """Yield the offset and the target of each Markdown or HTML image in `text`."""
    for match in MARKDOWN_IMAGE.finditer(text):
        name = match["bracketed"] or match["bare"] or (match["source"] or "").strip("\"'")
        if not name and match["alt"] is not None and isinstance(references, dict):
            label = " ".join((match["label"] or match["alt"]).split()).upper()
            name = references.get(label, {}).get("href", "")
        if name:
            name = re.sub(r"\\(?=[\W_])|(?<=\w)[?#][^./]*$", "", html.unescape(name.strip()))
            yield match.start(), unquote(name)
    yield from _find_knitr_names(text, is_inline=True)


def _find_knitr_names(code: str, *, is_inline: bool = False) -> Iterator[tuple[int, str]]:
    """Yield the offset and the paths of each `include_graphics` call. A computed path is ""."""
    for call in KNITR_CALL.finditer(code):
        offset = call.start("arguments")
        if is_inline and "`r " not in code[call.start() : offset]:
            continue
        match = KNITR_PATH.match(call["arguments"])
        if not match:
            yield offset, ""
            continue
        names = [item[1:-1] for item in re.findall(R_STRING, match["strings"] or match["string"])]
        if match["function"] not in (None, "c"):
            names = [("/" if match["function"].endswith("here") else "") + "/".join(names)]
        yield from ((offset, name) for name in names)
