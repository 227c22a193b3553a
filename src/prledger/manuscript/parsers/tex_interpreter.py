"""Execute LaTeX tokens, as far as is needed to determine the printed text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from prledger.manuscript.document import CITATION_PLACEHOLDER, MACRO_PLACEHOLDER, PassageKind
from prledger.manuscript.parsers.markup_tables import MarkupTable
from prledger.manuscript.parsers.printed_text import BOUNDARY, has_result_value
from prledger.manuscript.parsers.source_map import Dialect, ParseState, SourceSpan, join_text
from prledger.manuscript.parsers.tex_commands import (
    CITATION_COMMAND,
    COMPUTED_COMMAND,
    HEADING_COMMAND,
    HIDDEN_COMMANDS,
    STYLE_COMMAND,
    SYMBOLS,
)
from prledger.manuscript.parsers.tex_macros import DEFINITION_COMMAND, MacroExpander
from prledger.manuscript.parsers.tex_tokens import MissingDelimiterError, TokenStream
from prledger.manuscript.parsers.tex_unknown import execute_unknown_command

# Executes one command. It receives the command's token, and the stream of the tokens after it.
type CommandHandler = Callable[[TexInterpreter, SourceSpan, TokenStream], object]


def index_handlers(handlers: Mapping[str, CommandHandler]) -> dict[str, CommandHandler]:
    """Expand keys that list several space-separated commands to one key per command."""
    return {
        command: handler for commands, handler in handlers.items() for command in commands.split()
    }


@dataclass
class TexInterpreter:
    """Converts tokens to passages in `state`.

    Attributes
    ----------
    handlers
        The handler of each command that needs more than a lookup in `tex_commands`.
    search_directories
        Where included files are looked for, innermost first.
    output
        The current paragraph or table cell.
    footnotes
        The footnotes of the current paragraph.
    table
        The table that is being read, if any.
    caption
        The caption of the enclosing table float.
    is_inline
        Whether an argument is being rendered, in which case no paragraph ends.
    """

    state: ParseState
    handlers: Mapping[str, CommandHandler]
    search_directories: list[Path]
    output: list[SourceSpan] = field(default_factory=list)
    footnotes: list[list[SourceSpan]] = field(default_factory=list)
    dialect: Dialect = "latex"
    table: MarkupTable | None = None
    caption: str = ""
    is_inline: bool = False
    is_display_math: bool = False
    in_preamble: bool = False
    macros: MacroExpander = field(init=False)

    def __post_init__(self) -> None:
        """Create the macro expander."""
        self.macros = MacroExpander(self.state)

    def execute_tokens(self, tokens: list[SourceSpan]) -> None:
        """Execute tokens, and record an error for each command with an unclosed argument."""
        stream = TokenStream(tokens)
        while stream:
            token = stream.pop_token()
            try:
                self._execute_token(token, stream)
            except MissingDelimiterError as delimiter:
                self.state.record_error(token, f"{token.text} lacks its {delimiter}. Close it.")

    def render_inline(
        self, tokens: list[SourceSpan], dialect: Dialect | None = None
    ) -> list[SourceSpan]:
        """Execute tokens as one run of text, and return that text without emitting it."""
        outer_state = self.output, self.is_inline, self.table, self.dialect
        self.output, self.is_inline, self.table = [], True, None
        self.dialect = dialect or self.dialect
        self.execute_tokens(tokens)
        spans = self.output
        self.output, self.is_inline, self.table, self.dialect = outer_state
        return spans

    def emit_text(self, token: SourceSpan, text: str) -> None:
        """Append `text` to the output, mapped to the source range of `token`."""
        if text:
            self.output += SourceSpan(*token[:4], self.dialect).render_as(text)

    def end_paragraph(self) -> None:
        """Add the output and its footnotes as passages, or emit a space in an argument or cell."""
        if self.is_inline or self.table:
            if self.output:
                self.output += self.output[-1].render_as(" ")
            return
        if not self.in_preamble:
            self.state.add_passage(self.output)
        for spans in self.footnotes:
            self.state.add_passage(spans)
        self.output, self.footnotes, self.dialect = [], [], "latex"

    def add_argument_passage(
        self, stream: TokenStream, kind: PassageKind, skipped_argument_count: int = 0
    ) -> None:
        """Add a command's argument as a passage of its own, such as a heading or a caption."""
        stream.skip_arguments(skipped_argument_count)
        short_form = self.render_inline(stream.read_option() or [])
        spans = self.render_inline(stream.read_argument())
        self.end_paragraph()
        self.state.add_passage(spans, kind)
        if has_result_value(join_text(short_form)):  # printed in a list of contents or figures
            self.state.add_passage(short_form, "caption")
        else:
            self.state.add_non_prose(short_form, "metadata")

    def _execute_token(self, token: SourceSpan, stream: TokenStream) -> None:
        """Execute one token. A built-in overrides a macro that redefines it."""
        text = token.text
        if text.isalnum():
            self.output += token.source.split_characters(token.start, token.end, self.dialect)
        elif text == " ":
            self.output.append(SourceSpan(*token[:4], self.dialect))
        elif (macro := self.state.macro_definitions.get(text)) and macro.is_new:
            self.macros.expand_macro(token, stream)
        elif text in self.handlers:
            self.handlers[text](self, token, stream)
        elif text.startswith("\\"):
            self._execute_command(token, stream)
        elif text == "}" and stream.next_text == "{":  # between two arguments
            self.emit_text(token, BOUNDARY)
        elif text in SYMBOLS:
            self.emit_text(token, SYMBOLS[text])
        elif text == "-" and self.dialect == "math":
            self.emit_text(token, "−")
        else:
            self.output += token.source.split_characters(token.start, token.end, self.dialect)

    def _execute_command(self, token: SourceSpan, stream: TokenStream) -> None:
        """Execute a command that has no handler. A macro overrides a symbol."""
        command = token.text
        if command in HIDDEN_COMMANDS:
            stream.skip_arguments(HIDDEN_COMMANDS[command])
            if not STYLE_COMMAND.fullmatch(command):
                self.emit_text(token, BOUNDARY)
                stream.delimit_groups()
        elif CITATION_COMMAND.fullmatch(command):
            self._emit_citation(token, stream)
        elif HEADING_COMMAND.fullmatch(command):
            self.add_argument_passage(stream, "heading")
        elif command in self.state.macro_definitions:
            self.macros.expand_macro(token, stream)
        elif command in SYMBOLS:
            self.emit_text(token, SYMBOLS[command])
        elif DEFINITION_COMMAND.fullmatch(command):
            self.macros.define_macro(token, stream)
        elif COMPUTED_COMMAND.fullmatch(command):
            self._report_computed_text(token, stream)
        else:
            self._execute_other_command(token, stream)

    def _execute_other_command(self, token: SourceSpan, stream: TokenStream) -> None:
        """Execute an escaped character, a conditional, a style command or an unknown command."""
        command = token.text
        if len(command) <= 2 and not command[1:].isalpha():
            self.emit_text(token, command[1:])
        elif command.startswith(r"\if"):
            self.macros.open_conditional(command, stream)
        elif command.endswith(("true", "false")):
            self.macros.set_flag(command)
        elif not STYLE_COMMAND.fullmatch(command):
            execute_unknown_command(self, token, stream)

    def _emit_citation(self, token: SourceSpan, stream: TokenStream) -> None:
        """Emit a placeholder, and each note of the citation that could state a result."""
        stream.accept_token("*")
        self.emit_text(token, CITATION_PLACEHOLDER)
        while (option := stream.read_option() or stream.read_option("()")) or (
            stream.next_text == "["
        ):
            note = self.render_inline(option or [])
            if has_result_value(join_text(note)):
                self.output += [*token.render_as(" "), *note, *token.render_as(BOUNDARY)]
            else:
                self.state.add_non_prose(note, "citation")
        stream.read_argument()

    def _report_computed_text(self, token: SourceSpan, stream: TokenStream) -> None:
        """Record an error for a command whose output the source does not contain."""
        stream.read_groups()
        self.emit_text(token, MACRO_PLACEHOLDER)
        if not self.in_preamble:
            self.state.record_error(
                token,
                f"the text that {token.text} prints is not in the source, so it was not read. "
                r"Type it, or insert a result with \ledger.",
            )
