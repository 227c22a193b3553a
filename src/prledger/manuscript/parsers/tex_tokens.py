"""Tokenize LaTeX, and read the arguments of commands from a token stream."""

import re

from prledger.manuscript.parsers.printed_text import BOUNDARY
from prledger.manuscript.parsers.source_map import SourceSpan, SourceText, join_text

COMMENT_PATTERN = r"(?P<comment> %[^\r\n]* (?: \r?\n [ \t]*+ (?![\r\n]) )? ) |"  # with its newline
TOKEN_PATTERN = r"""
      \\begin\{(?P<code>[vV]erbatim\*?|lstlisting|minted)\} (?P<listing>(?s:.*?)) \\end\{(?P=code)\}
    | \\(?:url|nolinkurl|doi) \{(?P<url>[^{}]*)\}                  # \url{a.org/5%20}
    | \\(?:verb\*?|lstinline) (?P<fence>[^\w\s{\[]) (?P<verb>.*?) (?P=fence)
    | (?P<hidden>
        \\begin\{(?P<comment_name>comment|filecontents\*?|CCSXML)\}
        (?s:.*?) \\end\{(?P=comment_name)\}
      | \\href \{[^{}]*\}
      | (?<![\d.]) -?[\d.]+ [ ]? \\(?:[a-z]*(?:width|height|skip)|[hv]size) \b  # 0.5\textwidth
      | \\(?:[a-z]*(?:skip|kern|sep|indent|width)|looseness) [ ]*=?[ ]*        # \vskip 0.5cm
        -?[\d.]+ [ ]? (?:pt|cm|mm|in|e[mx]|mu)
    )
    | (?P<sign> \$[-<>]\$ | \\ensuremath\{[-<>]\} | \{[,.]\} )     # $-$
    | (?P<command> \\[a-zA-Z@]+ | \\(?s:.) )
    | (?P<paragraph> \r?\n (?:[ \t]*\r?\n)+ )
    | (?P<other> \#\d | -{2,3} | `` | '' | [^\W_]+ | (?s:.) )
"""
# The token that represents verbatim text, by its group. Its source range is that of the text.
VERBATIM_TOKENS: dict[str, str] = {
    "listing": r"\@listing",
    "url": r"\@listing",
    "verb": r"\@verb",
}


def tokenize_latex(
    source: SourceText, start: int = 0, end: int | None = None, *, has_comments: bool = True
) -> list[SourceSpan]:
    """Tokenize `source.text[start:end]`, omitting comments, link targets and lengths."""
    pattern = re.compile(
        COMMENT_PATTERN + TOKEN_PATTERN if has_comments else TOKEN_PATTERN, re.VERBOSE
    )
    tokens = []
    for match in pattern.finditer(source.text, start, len(source.text) if end is None else end):
        group = match.lastgroup or ""
        if group in VERBATIM_TOKENS:
            tokens.append(SourceSpan(VERBATIM_TOKENS[group], source, *match.span(group)))
        elif group == "hidden" and re.search("skip|kern", match[0]):
            tokens.append(SourceSpan(BOUNDARY, source, *match.span()))
        elif group not in ("hidden", "comment"):
            text = r"\par" if group == "paragraph" else match[0]
            tokens.append(tuple.__new__(SourceSpan, (text, source, *match.span(), "plain")))
    return tokens


def parse_integer(tokens: list[SourceSpan], default: int) -> int:
    """Return the integer that the tokens spell, or `default` if they are anything else."""
    text = join_text(tokens).strip()
    return int(text) if re.fullmatch(r"-?\d{1,4}", text) else default


def is_conditional(command: str) -> bool:
    r"""Return whether a command opens a conditional that \fi closes."""
    return command.startswith(r"\if") and command not in (r"\iff", r"\ifthenelse")


class MissingDelimiterError(Exception):
    """The input ended before a closing delimiter. The message is that delimiter."""


class TokenStream:
    """The tokens that remain to be processed. The stream is true until it is exhausted."""

    def __init__(self, tokens: list[SourceSpan]) -> None:
        self._stack = tokens[::-1]  # the next token is last

    def __bool__(self) -> bool:
        """Return whether any token remains."""
        return bool(self._stack)

    def __contains__(self, text: str) -> bool:
        """Return whether any remaining token has this text."""
        return any(token.text == text for token in self._stack)

    @property
    def next_text(self) -> str:
        """The text of the next token, or "" at the end."""
        return self._stack[-1].text if self._stack else ""

    def peek_text(self, token_count: int) -> str:
        """Return the text of the next `token_count` tokens, without consuming them."""
        return join_text(self._stack[: -token_count - 1 : -1])

    def skip_whitespace(self) -> None:
        """Consume whitespace, as TeX does after a command's name."""
        while self.next_text.isspace():
            self.pop_token()

    def read_groups(self) -> list[list[SourceSpan]]:
        """Consume the options and groups that directly follow, and return their contents."""
        groups = []
        while self.next_text in ("{", "["):
            groups.append(self.read_until("}" if self.pop_token().text == "{" else "]"))
        return groups

    def delimit_groups(self) -> None:
        """Insert a `BOUNDARY` after the groups that directly follow."""
        depth, index = 0, len(self._stack) - 1
        while index >= 0 and (depth or self._stack[index].text == "{"):
            depth += (self._stack[index].text == "{") - (self._stack[index].text == "}")
            index -= 1
        if index + 1 < len(self._stack):
            self._stack.insert(index + 1, self._stack[index + 1]._replace(text=BOUNDARY))

    def pop_token(self) -> SourceSpan:
        """Consume and return the next token."""
        return self._stack.pop()

    def push_tokens(self, tokens: list[SourceSpan]) -> None:
        """Insert tokens at the front of the stream."""
        self._stack += reversed(tokens)

    def discard_remaining(self) -> None:
        """Consume every remaining token."""
        self._stack.clear()

    def accept_token(self, text: str) -> bool:
        """Consume the next token that is not whitespace if it is `text`, and return whether so."""
        index = len(self._stack) - 1
        while index >= 0 and self._stack[index].text.isspace():
            index -= 1
        if index < 0 or self._stack[index].text != text:
            return False
        del self._stack[index:]
        return True

    def read_until(self, delimiter: str) -> list[SourceSpan]:
        """Consume through the next `delimiter` outside braces, and return the tokens before it."""
        depth = 0
        for index in reversed(range(len(self._stack))):
            text = self._stack[index].text
            if text == delimiter and depth <= 0:
                return self._consume_through(index)
            depth += (text == "{") - (text == "}")
        raise MissingDelimiterError(delimiter)

    def read_option(self, brackets: str = "[]") -> list[SourceSpan] | None:
        """Consume an optional argument and return its content, or None if there is none."""
        return self.read_until(brackets[1]) if self.accept_token(brackets[0]) else None

    def skip_adjacent_option(self) -> None:
        """Consume an optional argument only if no whitespace precedes it."""
        if self.next_text == "[":
            self.read_option()

    def read_argument(self) -> list[SourceSpan]:
        """Consume an argument: a group's content or else, as in TeX, one command or character."""
        if self.accept_token("{"):
            return self.read_until("}")
        self.skip_whitespace()
        if not self:
            return []
        token = self.pop_token()
        if token.text.isalnum() and len(token.text) > 1:
            self._stack.append(token._replace(text=token.text[1:], start=token.start + 1))
            token = token._replace(text=token.text[0], end=token.start + 1)
        return [token]

    def read_name(self) -> str:
        """Consume an argument and return its stripped text."""
        return join_text(self.read_argument()).strip()

    def read_file_name(self) -> str:
        """Consume a file name, which is in braces or else ends at whitespace or a command."""
        if self.accept_token("{"):
            return join_text(self.read_until("}")).strip().strip('"')
        tokens = self.read_argument()
        while self and not re.match(r"[\s\\}]", self.next_text):
            tokens.append(self.pop_token())
        return join_text(tokens).strip('"')

    def skip_arguments(self, argument_count: int) -> None:
        """Consume a star, and `argument_count` arguments with the options before each."""
        self.accept_token("*")
        for _ in range(argument_count):
            while self.read_option() is not None or self.read_option("()") is not None:
                pass
            self.read_argument()

    def read_environment(self, name: str) -> list[SourceSpan]:
        r"""Consume through the \end of the environment that has just begun, and return its body."""
        depth = 1
        for index in reversed(range(len(self._stack))):
            command = self._stack[index].text
            if command not in (r"\begin", r"\end"):
                continue
            following_text = join_text(reversed(self._stack[max(index - 20, 0) : index]))
            if following_text.lstrip().startswith(f"{{{name}}}"):
                depth += 1 if command == r"\begin" else -1
            if not depth:
                body = self._consume_through(index)
                self.read_argument()
                return body
        raise MissingDelimiterError(rf"\end{{{name}}}")

    def skip_branch(self) -> str:
        r"""Consume through the \else or \fi of the open conditional, and return which it was."""
        depth = 0
        for index in reversed(range(len(self._stack))):
            text = self._stack[index].text
            if not depth and text in (r"\else", r"\fi"):
                del self._stack[index:]
                return text
            depth += is_conditional(text) - (text == r"\fi")
        raise MissingDelimiterError(r"\fi")

    def _consume_through(self, index: int) -> list[SourceSpan]:
        """Consume the token at stack `index` and those before it, and return the latter."""
        tokens = self._stack[:index:-1]
        del self._stack[index:]
        return tokens
