"""Define and expand LaTeX macros, and evaluate conditionals."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

from prledger.manuscript.parsers.source_map import (
    MacroDefinition,
    ParseState,
    SourceSpan,
    SourceText,
    join_text,
)
from prledger.manuscript.parsers.tex_tokens import (
    MissingDelimiterError,
    TokenStream,
    is_conditional,
    parse_integer,
    tokenize_latex,
)

MAX_EXPANSIONS = 20_000
MAX_ARGUMENTS = 9
DEFINITION_COMMAND = re.compile(
    r"\\(?:(?P<primitive>[gex]?def|cs[gex]?def|@namedef)"
    r"|(?P<action>new|renew|provide|Declare)(?:command|robustcmd|RobustCommand|MathOperator"
    r"|(?P<environment>environment))"
    r"|(?P<document_action>New|Renew|Provide|Declare)(?:Expandable)?Document"
    r"(?:Command|(?P<document_environment>Environment)))"
)


def _read_parameters(
    command: re.Match[str], stream: TokenStream
) -> list[list[SourceSpan] | None] | None:
    """Read a definition's parameters, or return None if they are of an unsupported type."""
    if command["primitive"]:
        return [None] * join_text(stream.read_until("{")).count("#")
    parameters: list[list[SourceSpan] | None] = []
    if not command["document_action"]:
        parameter_count = parse_integer(stream.read_option() or [], 0)
        if (default := stream.read_option()) is not None:
            parameters.append(default)
        return parameters + [None] * (parameter_count - len(parameters))
    specification = TokenStream(stream.read_argument())
    while specification:
        match specification.read_name():
            case "m":
                parameters.append(None)
            case "o":
                parameters.append([])
            case "O":
                parameters.append(specification.read_argument())
            case "+" | "!" | "":
                continue
            case _:
                return None
    return parameters


@dataclass
class MacroExpander:
    """Expands the macros in `state`, which all of a manuscript's files share.

    Attributes
    ----------
    flags
        The value of each known condition, by its name without "if".
    open_conditionals
        For each open conditional, whether it is known to be true.
    """

    state: ParseState
    flags: dict[str, bool] = field(default_factory=lambda: {"true": True, "false": False})
    open_conditionals: list[bool] = field(default_factory=list)
    expansion_count: int = 0

    def define_macro(self, token: SourceSpan, stream: TokenStream) -> None:
        r"""Read the definition that follows a `DEFINITION_COMMAND`.

        An environment is a macro named "\begin{name}", whose body has "#0" for its content.
        """
        command = DEFINITION_COMMAND.fullmatch(token.text)
        assert command, token.text
        stream.accept_token("*")
        name = stream.read_name()
        if name == r"\csname":
            name = self.read_command_name(stream)
        parameters = _read_parameters(command, stream)
        body = stream.read_until("}") if command["primitive"] else stream.read_argument()
        if command["environment"] or command["document_environment"]:
            name = rf"\begin{{{name}}}"
            body += [token._replace(text="#0"), *stream.read_argument()]
        name = name if name.startswith("\\") else f"\\{name}"
        action = (command["action"] or command["document_action"] or "").lower()
        previous = self.state.macro_definitions.get(name)
        if action == "provide" and previous:
            return
        is_new = previous.is_new if previous else action == "new"
        self.state.macro_definitions[name] = MacroDefinition(
            parameters or [],
            None if parameters is None else body,
            is_new and not name.startswith(r"\ledger"),
        )

    def define_alias(self, stream: TokenStream) -> None:
        r"""Execute \let. The alias of a built-in prints its arguments."""
        name = stream.read_name()
        if name == r"\csname":
            name = self.read_command_name(stream)
        stream.accept_token("=")
        target, definitions = stream.read_name(), self.state.macro_definitions
        if is_conditional(name) and target[len(r"\if") :] in self.flags:
            self.flags[name[len(r"\if") :]] = self.flags[target[len(r"\if") :]]
        elif not is_conditional(name):
            definition = definitions.get(target, MacroDefinition([], []))
            definitions[name] = definition._replace(is_new=False)

    def read_command_name(self, stream: TokenStream) -> str:
        r"""Consume through \endcsname, and return the command that the tokens spell."""
        definitions = self.state.macro_definitions
        parts = (
            join_text(definitions[token.text].body or [])
            if token.text in definitions
            else token.text
            for token in stream.read_until(r"\endcsname")
        )
        return "\\" + "".join(parts).strip()

    def expand_macro(self, token: SourceSpan, stream: TokenStream, environment: str = "") -> None:
        """Replace a macro call, or the rest of `environment`, with the macro's body."""
        parameters, body, _ = self.state.macro_definitions[token.text]
        if body is None:
            self.state.record_error(
                token,
                f"the definition of {token.text} cannot be evaluated, so its text was not read. "
                r"Define it with \newcommand.",
            )
            return
        self.expansion_count += 1
        if self.expansion_count > MAX_EXPANSIONS:
            self.state.record_error(token, f"{token.text} expands without end, so it was not read.")
            del self.state.macro_definitions[token.text]
            self.expansion_count = 0
            return
        bindings = {
            f"#{number}": stream.read_argument()
            if default is None
            else stream.read_option() or default
            for number, default in enumerate(parameters[:MAX_ARGUMENTS], 1)
        }
        if environment:
            bindings["#0"] = stream.read_environment(environment)
        stream.push_tokens(
            [span for body_token in body for span in bindings.get(body_token.text, [body_token])]
        )

    def declare_flag(self, stream: TokenStream) -> None:
        r"""Read the argument of \newif. A new condition is false."""
        self.flags[stream.read_name()[len(r"\if") :]] = False

    def set_flag(self, command: str) -> None:
        r"""Execute a command such as \drafttrue."""
        name = command[1:].removesuffix("true").removesuffix("false")
        self.flags[name] = command.endswith("true")

    def open_conditional(self, command: str, stream: TokenStream) -> None:
        """Skip the first branch of a false conditional. An unknown one has both branches read."""
        if not is_conditional(command):
            return
        value = self.flags.get(command.removeprefix(r"\if"))
        is_closed = value is False and stream.skip_branch() == r"\fi"
        if not is_closed:
            self.open_conditionals.append(bool(value))

    def close_branch(self, token: SourceSpan, stream: TokenStream) -> None:
        r"""Execute \else or \fi, skipping the second branch of a true conditional."""
        if token.text == r"\else":
            if not (self.open_conditionals and self.open_conditionals[-1]):
                return
            stream.skip_branch()
        del self.open_conditionals[-1:]

    def load_style_macros(self, source: SourceText) -> None:
        """Define the macros of a style file, except layout macros, which use "@" commands."""
        definitions = self.state.macro_definitions
        existing_names, stream = set(definitions), TokenStream(tokenize_latex(source))
        with suppress(MissingDelimiterError):
            while stream:
                token = stream.pop_token()
                if DEFINITION_COMMAND.fullmatch(token.text):
                    self.define_macro(token, stream)
        for name in definitions.keys() - existing_names:
            if "@" in join_text(definitions[name].body or []) or name.startswith(r"\begin{"):
                del definitions[name]
