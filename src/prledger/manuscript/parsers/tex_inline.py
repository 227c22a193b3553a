"""Execute the LaTeX commands inside a paragraph: mathematics, quantities and footnotes."""

import re

from prledger.manuscript.document import (
    CITATION_PLACEHOLDER,
    MACRO_PLACEHOLDER,
    SUPERSCRIPT_PREFIX,
    MacroReference,
)
from prledger.manuscript.parsers.printed_text import BOUNDARY, get_subscript_prefix
from prledger.manuscript.parsers.source_map import ParseState, SourceSpan, join_text
from prledger.manuscript.parsers.tex_interpreter import TexInterpreter, index_handlers
from prledger.manuscript.parsers.tex_tokens import TokenStream

NOTE_MARK = re.compile(r"(?P<symbols>[a-z*†‡,]*)|(?P<citations>\d[\d,–\s-]*)")  # "a,b" or "3–5"
POWER_BASE = re.compile(r"(?<![\d.])10$|(?<![^\W\d_])[^\W\d_]$")  # "10" or a single letter


def render_superscript(
    state: ParseState,
    preceding_spans: list[SourceSpan],
    caret: SourceSpan,
    content: list[SourceSpan],
) -> list[SourceSpan]:
    """Render an exponent as in "10^-5", and a note mark or citation as a placeholder."""
    text = join_text(content)
    preceding_text = join_text(preceding_spans[-12:]).rstrip(BOUNDARY)
    is_exponent = POWER_BASE.search(preceding_text) and re.search(r"\d", text)
    if is_exponent or not NOTE_MARK.fullmatch(text):
        return caret.render_as(SUPERSCRIPT_PREFIX) + content + caret.render_as(BOUNDARY)
    state.add_non_prose(content, "citation")
    return content if text in ("st", "nd", "rd", "th") else caret.render_as(CITATION_PLACEHOLDER)


def render_subscript(
    preceding_spans: list[SourceSpan], marker: SourceSpan, content: list[SourceSpan]
) -> list[SourceSpan]:
    """Render a subscript as in "0.912_0.014", or as part of a name as in "F1"."""
    preceding_text = join_text(preceding_spans[-4:]).rstrip(BOUNDARY)
    prefix = get_subscript_prefix(preceding_text, join_text(content))
    return marker.render_as(prefix) + content + marker.render_as(BOUNDARY)


def _set_math_mode(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    """Enter or leave math mode."""
    if token.text == "$":
        is_opening = interpreter.dialect != "math"
        if stream.next_text == "$" and (is_opening or interpreter.is_display_math):
            interpreter.is_display_math = is_opening
            interpreter.emit_text(token, BOUNDARY)
            stream.pop_token()
        elif stream.next_text == "$":  # two formulas in a row
            interpreter.emit_text(token, BOUNDARY)
    else:
        if token.text in (r"\[", r"\]"):
            interpreter.emit_text(token, BOUNDARY)
        is_opening = token.text in (r"\(", r"\[")
    interpreter.dialect = "math" if is_opening else "latex"


def _emit_superscript(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    content = interpreter.render_inline(stream.read_argument())
    interpreter.output += render_superscript(interpreter.state, interpreter.output, token, content)


def _emit_subscript(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    if token.text == "_" and interpreter.dialect != "math":
        interpreter.emit_text(token, "_")
        return
    content = interpreter.render_inline(stream.read_argument())
    interpreter.output += render_subscript(interpreter.output, token, content)


def _emit_quantity(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    """Emit a siunitx number or range, and its unit if the command has one."""
    stream.read_option()
    interpreter.emit_text(token, BOUNDARY)
    interpreter.output += interpreter.render_inline(stream.read_argument(), "plain")
    if token.text.endswith("range"):
        interpreter.emit_text(token, " to ")
        interpreter.output += interpreter.render_inline(stream.read_argument(), "plain")
    if not token.text.startswith(r"\num"):
        unit = interpreter.render_inline(stream.read_argument())
        interpreter.output += unit if join_text(unit) == "%" else token.render_as(" ") + unit
    interpreter.emit_text(token, BOUNDARY)


def _emit_fraction(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    for prefix in (BOUNDARY, "/"):
        interpreter.emit_text(token, prefix)
        interpreter.output += interpreter.render_inline(stream.read_argument())
    interpreter.emit_text(token, BOUNDARY)


def _emit_footnote(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    stream.read_option()
    interpreter.footnotes.append(interpreter.render_inline(stream.read_argument(), "latex"))
    interpreter.emit_text(token, CITATION_PLACEHOLDER)


def _emit_ledger_macro(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    reference = MacroReference(stream.read_name(), "latex", token.location)
    interpreter.state.macro_references.append(reference)
    interpreter.emit_text(token, MACRO_PLACEHOLDER)


def _emit_verbatim(interpreter: TexInterpreter, token: SourceSpan, _: TokenStream) -> None:
    """Emit inline verbatim text, or record a listing or URL as code."""
    spans = token.source.split_characters(token.start, token.end)
    if token.text == r"\@verb":
        interpreter.output += spans
    else:
        interpreter.state.add_non_prose(spans, "code")
        interpreter.emit_text(token, BOUNDARY)


def _accept_change(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    """Execute the markup of the changes package or latexdiff as if the change were accepted."""
    if token.text.endswith(("begin", "end", "beginFL", "endFL")):
        stream.skip_whitespace()
        return
    stream.read_option()
    is_deletion = "del" in token.text
    new_tokens = [] if is_deletion else stream.read_argument()
    if is_deletion or token.text == r"\replaced":
        interpreter.state.add_non_prose(stream.read_argument(), "deleted")
    stream.push_tokens(new_tokens)


def _add_metadata(interpreter: TexInterpreter, _: SourceSpan, stream: TokenStream) -> None:
    """Record an author, address or date. Its footnotes are prose."""
    stream.accept_token("*")
    for tokens in (stream.read_option() or [], stream.read_argument()):
        interpreter.state.add_non_prose(interpreter.render_inline(tokens), "metadata")


INLINE_HANDLERS = index_handlers(
    {
        r"$ \( \) \[ \]": _set_math_mode,
        r"^ \textsuperscript \tnote": _emit_superscript,
        r"_ \textsubscript": _emit_subscript,
        r"\num \SI \qty \numrange \SIrange \qtyrange \numlist \SIlist \qtylist": _emit_quantity,
        r"\frac \dfrac \tfrac \nicefrac \sfrac \cfrac": _emit_fraction,
        r"\footnote \footnotetext \thanks \tablefootnote \todo \marginpar": _emit_footnote,
        r"\ledger": _emit_ledger_macro,
        r"\@verb \@listing": _emit_verbatim,
        r"\added \deleted \replaced \DIFadd \DIFdel \DIFaddFL \DIFdelFL": _accept_change,
        r"\DIFaddbegin \DIFaddend \DIFdelbegin \DIFdelend": _accept_change,
        r"\DIFaddbeginFL \DIFaddendFL \DIFdelbeginFL \DIFdelendFL": _accept_change,
        r"\author \affil \affiliation \address \institute \email \orcid \date": _add_metadata,
        r"\hyperref": lambda _interpreter, _token, stream: stream.read_option(),
    }
)
