"""Execute a LaTeX command whose meaning is unknown: read its arguments, or report it."""

import re
from typing import TYPE_CHECKING

from prledger.manuscript.parsers.printed_text import BOUNDARY, DIGIT
from prledger.manuscript.parsers.source_map import MacroDefinition, SourceSpan, join_text
from prledger.manuscript.parsers.tex_commands import DIGITLESS_COMMAND, LAYOUT_OPTION_COMMANDS
from prledger.manuscript.parsers.tex_tokens import TokenStream

if TYPE_CHECKING:
    from prledger.manuscript.parsers.tex_interpreter import TexInterpreter

# "width=3cm" or "2pt"
LAYOUT_OPTION = re.compile(
    r"\s*(?:(?:[a-z !]+,\s*)*[a-z][a-z -]+=|-?[\d.]+\s?(?:pt|cm|mm|in|e[mx])\s*$)"
)
PLACEMENT = re.compile(r"[htbpHlcr! ]*")
PROSE = re.compile(r"[^\W\d_]{2,}\s+[^\W\d_]+\s+\S|(?<![\\\w])[^\W\d_]{2,}\s+(?:=\s+)?[\d.]+\d")
DEFINED_NAME = re.compile(r"\{(?P<braced>\\[a-zA-Z]+)\}[{\[]|(?P<bare>\\[a-zA-Z]+)[{\[]")
DEFINING_VERB = re.compile(r"(?i)new|def|set|declare|eval")
# The text before and after a position at which a sentence or an equation has a value.
TEXT_BEFORE_VALUE = re.compile(r"(?:[\w,=<>≈±][ \xa0]|[(\[=–])\Z")
RELATION_BEFORE_VALUE = re.compile(r"[=<>≈≤≥±]\s?\Z")
TEXT_AFTER_VALUE = re.compile(r"\{\}|\s*(?:[$&]|\\[%\\)])")


def execute_unknown_command(
    interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream
) -> None:
    """Leave the arguments to be read as text, or report a command that may print a number."""
    if token.text in LAYOUT_OPTION_COMMANDS:
        while stream.next_text == "[":
            stream.read_option()
    elif DIGITLESS_COMMAND.fullmatch(token.text):
        pass
    elif interpreter.in_preamble and not interpreter.is_inline:
        _read_preamble_arguments(interpreter, token, stream)
    elif stream.next_text == "[":
        read_unknown_option(interpreter, token, stream)
    elif not interpreter.in_preamble and _is_in_value_position(interpreter, stream):
        interpreter.state.record_error(
            token,
            f"{token.text} is not defined in the manuscript's files, so its text was not read. "
            rf"Add \providecommand{{{token.text}}}{{TEXT}} with the text that it prints.",
        )
    interpreter.emit_text(token, BOUNDARY)
    stream.delimit_groups()


def read_unknown_option(
    interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream
) -> None:
    """Leave a directly following optional argument to be read as text, unless it sets layout."""
    if stream.next_text != "[":
        return
    option = stream.read_option() or []
    stream.delimit_groups()
    text = join_text(option)
    if interpreter.dialect != "math" and (LAYOUT_OPTION.match(text) or PLACEMENT.fullmatch(text)):
        interpreter.state.add_non_prose(option, "code")
    else:
        space = token._replace(text=" ")
        stream.push_tokens([space, *option, space])


def _is_in_value_position(interpreter: TexInterpreter, stream: TokenStream) -> bool:
    """Return whether the last command has no argument, and is where a number could be."""
    following_text, preceding_text = stream.peek_text(3), join_text(interpreter.output[-3:])
    if re.match(r"\*|\s*\{(?!\})", following_text):
        return False
    precedes_value_end = bool(TEXT_AFTER_VALUE.match(following_text))
    if interpreter.dialect == "math":
        follows_relation = not preceding_text or RELATION_BEFORE_VALUE.search(preceding_text)
        return precedes_value_end and bool(follows_relation)
    return precedes_value_end or bool(TEXT_BEFORE_VALUE.search(preceding_text))


def _read_preamble_arguments(
    interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream
) -> None:
    r"""Read the arguments of a command in the preamble, which the class may print later.

    In `\command{\name}{0.9}`, the command is taken to define `\name` in an unknown way.
    """
    state, name = interpreter.state, DEFINED_NAME.match(stream.peek_text(4))
    if name and name["bare"] and not DEFINING_VERB.search(token.text):
        name = None
    if name:
        stream.read_argument()
    for group in stream.read_groups():
        text = join_text(group)
        if name and DIGIT.search(text):
            state.macro_definitions.setdefault(
                name["braced"] or name["bare"], MacroDefinition([], None)
            )
            continue
        spans = interpreter.render_inline(group)
        if DIGIT.search(join_text(spans)) and PROSE.search(text) and not LAYOUT_OPTION.match(text):
            state.add_passage(spans)
        else:
            state.add_non_prose(spans, "metadata")
