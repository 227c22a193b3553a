"""Parse the blocks of Markdown, Quarto and R Markdown."""

import re
from functools import cache, partial
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from prledger.manuscript.document import PassageKind
from prledger.manuscript.parsers.latex import parse_latex
from prledger.manuscript.parsers.markdown_chunks import has_text_output
from prledger.manuscript.parsers.markdown_front_matter import (
    parse_front_matter,
    unescape_backslashes,
)
from prledger.manuscript.parsers.markdown_inline import add_text_attributes, render_inline
from prledger.manuscript.parsers.markdown_tables import TABLE_PARSERS
from prledger.manuscript.parsers.markup_images import record_markdown_images
from prledger.manuscript.parsers.markup_tables import MarkupTable, add_table_passages
from prledger.manuscript.parsers.printed_text import DIGIT
from prledger.manuscript.parsers.source_map import (
    CAPTION_LABEL,
    ParseState,
    SourceSpan,
    SourceText,
    format_plain_text,
    join_text,
)

# The blocks that Pandoc and Quarto add to CommonMark. Each consists of complete lines, and the
# name of its group becomes the token's type.
EXTENSION_BLOCK = re.compile(
    r"""
      (?P<front_matter> ---[ ]*\n (?=[\w-]+:|\#) (?s:.*?) \n(?:---|\.\.\.)[ ]*$ )
    | (?P<hidden> <!--(?s:(?:(?!-->).)*)-->[ ]*$ | <(?P<tag>script|style)\b(?s:.*?)</(?P=tag)>[ ]*$
        | :::+[ ]*\{(?:\.content-hidden|\.hidden)\}[ ]*\n (?s:.*?) ^:::+[ ]*$ )
    | (?P<preformatted> <pre\b(?s:.*?)</pre>[ ]*$ )
    | (?P<fence_line> :::.* )                                           # ::: {.callout-note}
    | (?P<include> \{\{<\s*include\s+["']?(?P<file>.*?)["']?\s*>\}\}[ ]*$ )
    | (?P<latex> \\begin\{(?P<name>[\w*]+)\} (?s:.*?) \\end\{(?P=name)\}.* )
    | (?P<html> <table\b (?s:.*?) </table>.* )
    | (?P<grid> \+[-=:+]+\+[ ]* (?:\n[ ]*[+|].*)+ )                     # +---+---+
    | (?P<pipe> .*\|.*\n (?=.*\|)(?=.*-)[-:|+ \t]+$ (?:\n.*\|.*)* )     # a | b, over --|--
    | (?P<simple> -{3,}[ ]*\n (?:.+\n)+? [ ]*--+(?:[ ]+--+)+[ ]*\n (?s:.*?) ^[ ]*-{3}[- ]*$
        | (?:.+\n)? [ ]*--+(?:[ ]+--+)+[ ]* (?:\n.*\S.*)+ )             # a  b, over --  --
    """,
    re.VERBOSE | re.MULTILINE,
)
TABLE_CAPTION_PREFIX = re.compile(r"(?P<label>[Tt]able)?:\s")  # "Table: Results" or ": Results"
# Pandoc treats indented text as prose after "(a) ", "b. ", a definition's ": " or "<div>".
CONTAINER_START = re.compile(
    r"(?P<item>\(?[\w@#]{1,3}[.)]\s)|(?P<definition>(?:.*\n)?[:~]\s)|(?P<tag><\w)"
)
HTML_CAPTION = re.compile(r"(?is)<caption\b[^>]*>(?P<content>.*?)</caption>")
INCLUDE_SHORTCODE = re.compile(r"\{\{<\s*(?:include|embed)\s")
# In a code chunk: `#| fig-cap: "Words"`, `fig.cap="Words"` or `child="results.Rmd"`
CHUNK_OPTION = re.compile(
    r"""(?P<option>(?:fig|tbl|tab|lst)[-.](?:(?:sub|s)?cap|alt)|child)(?:[ ]*=[ ]*(?=["'])|:[ ]*)
    (?P<quote>["']?) (?P<value>[|>]-?(?:\n\#\|[ ]{2}.*)+|(?:\\.|.)*?) (?P=quote)
    (?=[ ]*[,}](?<=["'].)|[ ]*$)""",
    re.VERBOSE | re.MULTILINE,
)
CHUNK_OPTION_LINE = re.compile(r"(?m)^(?:#\||[|>]-?$)?(?P<content>.*\n?)")
EXECUTABLE_CHUNK = re.compile(r"\{[a-zA-Z]")  # "{r}", but not "{.r}"


def parse_markdown(state: ParseState, source: SourceText) -> None:
    """Add the passages of a Markdown file to `state`."""
    _MarkdownParser(state, source).parse_blocks()


def _match_extension_block(state: StateBlock, line: int, _end_line: int, silent: bool) -> bool:
    """Consume one `EXTENSION_BLOCK`, as a block rule of markdown-it."""
    match = EXTENSION_BLOCK.match(state.src, state.bMarks[line] + state.tShift[line])
    if not match or (state.is_code_block(line) and match.lastgroup != "simple"):
        return False
    if silent:  # the result says whether the block may interrupt a paragraph
        return match.lastgroup not in ("simple", "front_matter")
    state.line = line + match[0].count("\n") + 1
    token = state.push(str(match.lastgroup), "", 0)
    token.map, token.meta["match"] = [line, state.line], match
    return True


@cache
def _build_block_parser(*, is_plain_text: bool) -> MarkdownIt:
    """Return a block-level parser. In plain text, an indent starts a paragraph and not code."""
    parser = MarkdownIt("commonmark").use(footnote_plugin, inline=False, move_to_end=False)
    parser.block.ruler.before("code", "pandoc", _match_extension_block, {"alt": ["paragraph"]})
    return parser.disable(["html_block", "inline", *(["code"] if is_plain_text else [])])


class _MarkdownParser:
    """Parses one file. `spans` and `text` are its characters, with newlines normalised."""

    def __init__(self, state: ParseState, source: SourceText) -> None:
        self.state, self.source = state, source
        self.spans = source.split_characters(0, len(source.text))
        for newline in reversed(list(re.finditer("\r\n?", source.text))):
            self.spans[slice(*newline.span())] = self.spans[newline.end() - 1].render_as("\n")
        self.text = join_text(self.spans)
        self.line_offsets = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]
        self.environment: dict[str, object] = {}  # filled by markdown-it
        self.previous_caption: Token | None = None

    def parse_blocks(self) -> None:
        """Add the passages of every block."""
        parser = _build_block_parser(is_plain_text=self.source.path.suffix.lower() == ".txt")
        tokens = parser.parse(self.text, self.environment)
        record_markdown_images(self.state, self.spans, self.text, tokens, self.environment)
        for index, token in enumerate(tokens):
            match token.type:
                case "inline":
                    self._parse_paragraph(
                        token, is_heading=tokens[index - 1].type == "heading_open"
                    )
                case "code_block" if index > 1 and CONTAINER_START.match(tokens[index - 2].content):
                    self._parse_paragraph(token, is_heading=False)
                case syntax if syntax in TABLE_PARSERS:
                    neighbours = tokens[max(index - 2, 0) : index] + tokens[index + 2 : index + 3]
                    self._parse_table(token, syntax, neighbours)
                case "front_matter":
                    include_file = partial(self._include_file, token=token)
                    parse_front_matter(self.state, self._get_block_spans(token), include_file)
                case "include":
                    self._include_file(token.meta["match"]["file"], token)
                case "latex":
                    self._parse_raw_latex(self._get_block_spans(token))
                case "fence":
                    self._parse_code_chunk(token)
                case _:
                    self._parse_other_block(token)

    def _parse_other_block(self, token: Token) -> None:
        """Record what a block prints besides its paragraphs."""
        match token.type:
            case "footnote_reference_open":
                self.state.in_references = False
            case "code_block" | "preformatted":
                self.state.add_non_prose(self._get_block_spans(token), "code")
            case "fence_line":
                add_text_attributes(self.state, self._get_block_spans(token))
            case "list_item_open" if token.info:
                marker = self._get_block_spans(token)[0].render_as(token.info)
                self.state.add_non_prose(marker, "metadata")

    def _get_block_spans(self, token: Token) -> list[SourceSpan]:
        """Return the spans of all source lines of a block."""
        first_line, end_line = token.map or (0, 0)
        end_line = min(end_line, len(self.line_offsets) - 1)
        return self.spans[self.line_offsets[first_line] : self.line_offsets[end_line]]

    def _get_content_spans(self, token: Token) -> list[SourceSpan]:
        """Return the spans of a paragraph's lines, without block quote and list markers."""
        spans: list[SourceSpan] = []
        first_line = token.map[0] if token.map else 0
        for line_index, line in enumerate(token.content.rstrip().split("\n"), first_line):
            content = line.strip()
            line_start = self.line_offsets[line_index]
            line_end = self.line_offsets[line_index + 1] - 1
            start = self.text.rfind(content, line_start, line_end)
            if start < 0:
                self.state.record_error(self.spans[line_start], "this line could not be read.")
            else:
                spans += self.spans[start : start + len(content)]
                spans += self.spans[line_end : line_end + 1]
        return spans

    def _render_inline(self, spans: list[SourceSpan]) -> list[SourceSpan]:
        return render_inline(self.state, spans, self.environment.get("references"))

    def _add_passage(self, spans: list[SourceSpan], kind: PassageKind = "text") -> None:
        self.state.add_passage(self._render_inline(spans), kind)

    def _parse_paragraph(self, token: Token, *, is_heading: bool) -> None:
        """Add a paragraph, a heading, or the caption of a table or an image."""
        spans = self._get_content_spans(token)
        kind: PassageKind = "heading" if is_heading else "text"
        if prefix := TABLE_CAPTION_PREFIX.match(token.content) or re.match(r"!\[", token.content):
            spans, kind = spans[prefix.end() :], "caption"
        if INCLUDE_SHORTCODE.search(re.sub("`[^`]*`", "", token.content)):
            message = "an embedded part, or an include within a line, was not read."
            self.state.record_error(spans[0], message)
        self._add_passage(spans, kind)

    def _parse_table(self, token: Token, syntax: str, neighbours: list[Token]) -> None:
        """Add the cells of a table. One of `neighbours` may be its caption."""
        spans = self._get_block_spans(token)
        try:
            table = TABLE_PARSERS[syntax](spans)
        except ValueError as error:
            self.state.record_error(spans[0], f"this table was not read, since {error}.")
            return
        if syntax in ("grid", "simple"):
            self.source.fixed_width_ranges.append(range(spans[0].start, spans[-1].end))
        caption_spans = self._take_caption(neighbours)
        if html_caption := HTML_CAPTION.search(join_text(spans)):
            caption_spans = spans[slice(*html_caption.span("content"))]
            self._add_passage(caption_spans, "caption")
        if syntax == "html":  # the other syntaxes put all of their text in cells
            self._add_text_outside_cells(spans, table, caption_spans)
        for row in table.rows:
            for cell in row:
                cell.spans = self._render_inline(cell.spans)
        caption = format_plain_text(render_inline(self.state.create_scratch_state(), caption_spans))
        add_table_passages(self.state, table, caption)

    def _add_text_outside_cells(
        self, spans: list[SourceSpan], table: MarkupTable, caption_spans: list[SourceSpan]
    ) -> None:
        """Add the text of a table's block that is in no cell, if it has a digit."""
        offsets = {span.start for row in table.rows for cell in row for span in cell.spans}
        offsets.update(span.start for span in caption_spans)
        remainder = [span for span in spans if span.start not in offsets and span.text != "`"]
        if DIGIT.search(re.sub(r"<[^<>]*>", "", join_text(remainder))):
            self._add_passage(remainder)

    def _take_caption(self, neighbours: list[Token]) -> list[SourceSpan]:
        """Return the first caption among `neighbours` that the previous table did not take."""
        paragraphs = [
            token
            for token in neighbours
            if token.type == "inline" and token is not self.previous_caption
        ]
        captions = [token for token in paragraphs if TABLE_CAPTION_PREFIX.match(token.content)]
        captions += [
            token for token in paragraphs if CAPTION_LABEL.match(token.content.lstrip("*_"))
        ]
        self.previous_caption = captions[0] if captions else None
        spans = self._get_content_spans(captions[0]) if captions else []
        prefix = TABLE_CAPTION_PREFIX.match(join_text(spans))
        return spans[prefix.end() :] if prefix else spans

    def _include_file(self, name: str, token: Token) -> None:
        """Parse a file that is relative to the main file, or else to this one."""
        paths = [self.state.root_directory / name.lstrip("/"), self.source.path.parent / name]
        directive = self._get_block_spans(token)[0]
        self.state.include_file(paths, directive, partial(parse_markdown, self.state))

    def _parse_raw_latex(self, spans: list[SourceSpan]) -> None:
        if spans:
            parse_latex(self.state, self.source, spans[0].start, spans[-1].end)

    def _parse_code_chunk(self, token: Token) -> None:
        """Parse a fenced block's raw LaTeX, raw HTML or chunk options, and record its code."""
        spans, info_string = self._get_block_spans(token), token.info.strip()
        text = join_text(spans).rstrip()
        if not text.endswith(token.markup) or "\n" not in text:
            self.state.record_error(spans[0], "this block of code is never closed. Close it.")
            return
        body = spans[text.index("\n") : text.rindex("\n")]
        if info_string in ("{=latex}", "{=tex}"):
            self._parse_raw_latex(body)
        elif info_string == "{=html}" and "<table" in text:
            self._parse_table(token, "html", [])
        elif info_string == "{=html}":
            self._add_passage(body)
        elif info_string.startswith("{="):
            if DIGIT.search(re.sub(r"<[^<>]*>", "", token.content)):
                self.state.record_error(spans[0], f"this {info_string} block was not read.")
        else:
            self.state.add_non_prose(body, "code")
            if EXECUTABLE_CHUNK.match(info_string):
                self._parse_chunk_options(token, spans)

    def _parse_chunk_options(self, token: Token, spans: list[SourceSpan]) -> None:
        """Add a chunk's captions, and include its child documents. Report its output."""
        if has_text_output(token.info, token.content):
            self.state.record_error(
                spans[0],
                "the output of this code chunk is not in the source, so it was not read. "
                "Set its option `include` to false, or check the rendered document.",
            )
        for option in CHUNK_OPTION.finditer(join_text(spans)):
            if option["option"] == "child":
                self._include_file(option["value"], token)
                continue
            value_spans = spans[slice(*option.span("value"))]
            caption_spans = [
                span
                for line in CHUNK_OPTION_LINE.finditer(option["value"])
                for span in value_spans[slice(*line.span("content"))]
            ]
            self._add_passage(unescape_backslashes(caption_spans), "caption")
