"""Render the inline Markdown of a paragraph or cell, with the extensions of Pandoc and Quarto."""

import html
import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from prledger.errors import quote_value
from prledger.manuscript.document import CITATION_PLACEHOLDER, MACRO_PLACEHOLDER, MacroReference
from prledger.manuscript.parsers.latex import create_interpreter
from prledger.manuscript.parsers.printed_text import BOUNDARY, DIGIT, has_result_value
from prledger.manuscript.parsers.source_map import ParseState, SourceSpan, join_text
from prledger.manuscript.parsers.tex_inline import render_subscript, render_superscript
from prledger.manuscript.parsers.tex_tokens import tokenize_latex

# markdown-it records no offsets inside a paragraph, so all printed text is matched by this pattern.
INLINE_ELEMENT = re.compile(
    r"""
      (?P<variable> \{\{<\s*var\s+(?P<key>.*?)\s*>\}\} )                # {{< var a_ap >}}
    | (?P<computed> `(?:r|\{\w+\})\s[^`]*`                              # `r auc`
        | \{\{<(?!\s*(?:pagebreak|include|embed|video|kbd|fa)\s).*?>\}\} )
    | (?P<url> <?https?://[^\s<>\])]*>? )
    | (?P<attributes> \{(?:[\#.=][a-zA-Z]|-\}|[\w-]+=["'])[^{}]*\}      # {#fig-a width=50%}
        | (?<=[\])`])\{[\w-]+=[^{}]*\} | <img\b[^<>]*> )
    | (?P<hidden> \{\{<.*?>\}\} | <!--.*?--> | !(?=\[)
        | \]\((?:[^()]|\([^()]*\))*\)                                   # a figure's ](a.png)
        | <(?P<tag>\w+)\s[^<>]*(?:display:\s*none|(?<=\s)hidden\b)[^<>]*>.*?</(?P=tag)> )
    | (?P<citation> \[(?:[^\[\]\d]*[\s;])?-?@\w[^\[\]]*\](?!\() | \[\^[^\]\s]+\]  # [see @a, p. 3]
        | (?<!\w)@(?![\d.]+(?![\w.]))\w(?:[\w:./-]*\w)? | \\@ref\([^)]*\) )
    | (?P<footnote> \^(?=\[) )                                          # ^[an inline note]
    | (?P<superscript> \^[^\s^]+\^ | <sup>.*?</sup> )                   # 10^-5^
    | (?P<subscript> ~(?:\\\ |[^\s~])+~(?!~) | <sub>.*?</sub> )          # F~1~
    | (?P<latex> \$\$.+?\$\$ | \$(?!\s)(?:\\.|[^$\\])+(?<!\s)\$(?!\d)   # $0.11 \pm 0.03$
        | \\\(.+?\\\) | \\[a-zA-Z]+(?:\[[^\]]*\])*(?:\{(?:[^{}]|\{[^{}]*\})*\})* )
    | (?P<code> (?P<backticks>`+)(?!`)(?P<code_text>.+?)(?P=backticks) )
    | (?P<escape> \\[\W_] | &\#?\w+; | ---? (?<=--) )                   # \% or &minus;
    | (?P<space> \n | </?(?:br|p|div|li|figcaption)\b[^<>]*> )
    | (?P<text> [^\n\\`*_\[\]<&$^~{@!h-]+ | [h-] )
    """,
    re.VERBOSE | re.DOTALL,
)
# The text that replaces an element, by its group in `INLINE_ELEMENT`.
REPLACEMENTS: dict[str | None, str] = {
    "variable": MACRO_PLACEHOLDER,
    "computed": MACRO_PLACEHOLDER,
    "url": BOUNDARY,
    "attributes": "",
    "hidden": "",
    "citation": CITATION_PLACEHOLDER,
    "footnote": " ",
    "space": " ",
}
# An attribute that is printed, or that is read aloud in place of an image.
TEXT_ATTRIBUTE = re.compile(
    r"""\b(?:alt|title|s?cap|caption|subcap)=(?P<quote>["'])(?P<value>.*?)(?P=quote)""", re.DOTALL
)
CITATION_KEY = re.compile(r"@\w(?:[\w:./-]*\w)?(?:\([^)]*\))?|\[\^.*")
# HTML tags that may occur inside a number, as in 0.<b>91</b>, and so do not end it.
STYLE_TAG = re.compile(r"(?i)</?(?:b|i|u|em|strong|mark|ins)\b")
ESCAPES = {"--": "–", "---": "—", "\\ ": "\N{NO-BREAK SPACE}", "\\,": "\N{THIN SPACE}"}


def _match_element(state: StateInline, silent: bool) -> bool:
    """Consume one `INLINE_ELEMENT`, as an inline rule of markdown-it."""
    match = INLINE_ELEMENT.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.push("element", "", 0).meta["match"] = match
    state.pos = match.end()
    return True


PARSER = MarkdownIt("commonmark").enable("strikethrough").disable("text")
PARSER.inline.ruler.before("text", "element", _match_element)


def render_inline(
    state: ParseState, spans: list[SourceSpan], link_references: object = None
) -> list[SourceSpan]:
    """Return the printed characters of inline Markdown.

    `link_references` is markdown-it's table of link reference definitions.
    """
    text, cursor = join_text(spans), 0
    output: list[SourceSpan] = []
    for token in PARSER.inline.parse(text, PARSER, {"references": link_references or {}}, []):
        if token.type == "element":
            output += _render_element(state, token.meta["match"], spans, output)
            cursor = token.meta["match"].end()
        elif output and (
            token.type in ("s_open", "s_close", "link_open", "link_close", "hardbreak")
            or (token.type == "html_inline" and not STYLE_TAG.match(token.content))
        ):
            output += output[-1].render_as(BOUNDARY)
        elif token.type in ("text", "text_special"):  # punctuation that is not markup
            for character in token.content:
                if (offset := text.find(character, cursor)) >= 0:
                    output.append(spans[offset])
                    cursor = offset + 1
    return output


def add_text_attributes(state: ParseState, spans: list[SourceSpan]) -> None:
    """Add each title, caption or alt text with a digit among the attributes in `spans`."""
    for match in TEXT_ATTRIBUTE.finditer(join_text(spans)):
        if DIGIT.search(match["value"]):
            state.add_passage(render_inline(state, spans[slice(*match.span("value"))]), "caption")


def _record_replaced_element(
    state: ParseState, match: re.Match[str], spans: list[SourceSpan]
) -> None:
    """Record what an element of `REPLACEMENTS` prints, or an error if that is unknown."""
    match match.lastgroup:
        case "variable":
            state.macro_references.append(MacroReference(match["key"], "quarto", spans[0].location))
        case "computed":
            state.record_error(
                spans[0],
                f"the text that {quote_value(match[0])} prints is not in the source, so it was not "
                "read. Insert a result with {{< var ID >}}, or check the rendered document.",
            )
        case "url":
            state.add_non_prose(spans, "code")
        case "attributes":
            add_text_attributes(state, spans)
        case "citation" if DIGIT.search(CITATION_KEY.sub("", match[0])):
            state.add_non_prose(spans, "citation")


def _render_element(
    state: ParseState,
    match: re.Match[str],
    input_spans: list[SourceSpan],
    preceding_output: list[SourceSpan],
) -> list[SourceSpan]:
    """Return the printed characters of one match of `INLINE_ELEMENT` in `input_spans`."""
    spans, kind = input_spans[match.start() : match.end()], match.lastgroup
    element = spans[0]._replace(end=spans[-1].end)
    if kind == "citation" and has_result_value(CITATION_KEY.sub("", match[0])):
        return spans[:1] + render_inline(state, spans[1:-1]) + spans[-1:]
    if kind in REPLACEMENTS:
        _record_replaced_element(state, match, spans)
        return element.render_as(REPLACEMENTS[kind])
    match kind:
        case "superscript":
            content = spans[1:-1] if match[0][0] == "^" else spans[len("<sup>") : -len("</sup>")]
            content = render_inline(state, content)
            return render_superscript(state, preceding_output, spans[0], content)
        case "subscript":
            follows_digit = join_text(preceding_output[-1:]).isdigit()
            if match[0][1].isdigit() and len(spans) > 5 and not follows_digit:  # "~0.25/~0.75"
                return spans
            content = spans[1:-1] if match[0][0] == "~" else spans[len("<sub>") : -len("</sub>")]
            return render_subscript(preceding_output, spans[0], render_inline(state, content))
        case "latex":
            return _render_latex(state, spans)
        case "code":
            return input_spans[match.start("code_text") : match.end("code_text")]
        case "escape":
            text = ESCAPES.get(match[0]) or html.unescape(match[0].removeprefix("\\"))
            return element.render_as(text)
    return spans


def _render_latex(state: ParseState, spans: list[SourceSpan]) -> list[SourceSpan]:
    """Render embedded LaTeX.

    Each contiguous source range is tokenized separately, because the markup of a block quote or a
    table may lie between the lines.
    """
    tokens: list[SourceSpan] = []
    start = spans[0].start
    for span, next_span in zip(spans, [*spans[1:], None], strict=True):
        if next_span is None or next_span.start != span.end:
            tokens += tokenize_latex(span.source, start, span.end, has_comments=False)
            start = next_span.start if next_span else 0
    interpreter = create_interpreter(state)
    if re.match(r"\\(?:input|include)\b", join_text(spans)):
        interpreter.execute_tokens(tokens)
        output = interpreter.output
    else:
        output = interpreter.render_inline(tokens)
    for footnote in interpreter.footnotes:
        state.add_passage(footnote)
    return output
