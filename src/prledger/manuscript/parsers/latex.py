"""Parse LaTeX: the document's structure, its included files, and the table of command handlers."""

from itertools import pairwise

from prledger.manuscript.parsers.markup_images import IMAGE_HANDLERS
from prledger.manuscript.parsers.printed_text import BOUNDARY, has_result_value
from prledger.manuscript.parsers.source_map import ParseState, SourceSpan, SourceText, join_text
from prledger.manuscript.parsers.tex_commands import (
    LAYOUT_ENVIRONMENTS,
    MATH_ENVIRONMENTS,
    PICTURE_ENVIRONMENTS,
    REFERENCE_ENVIRONMENTS,
    TABULAR_ENVIRONMENTS,
)
from prledger.manuscript.parsers.tex_inline import INLINE_HANDLERS
from prledger.manuscript.parsers.tex_interpreter import TexInterpreter, index_handlers
from prledger.manuscript.parsers.tex_tables import (
    TABLE_HANDLERS,
    execute_table_float,
    execute_tabular,
    read_column_specification,
)
from prledger.manuscript.parsers.tex_tokens import TokenStream, tokenize_latex
from prledger.manuscript.parsers.tex_unknown import read_unknown_option


def parse_latex(
    state: ParseState, source: SourceText, start: int = 0, end: int | None = None
) -> None:
    """Add the passages of `source.text[start:end]` to `state`."""
    interpreter, tokens = create_interpreter(state), tokenize_latex(source, start, end)
    interpreter.execute_tokens(tokens)
    interpreter.end_paragraph()
    if interpreter.in_preamble:
        state.record_error(tokens[-1], r"there is no \begin{document}, so the text was not read.")


def create_interpreter(state: ParseState) -> TexInterpreter:
    """Return an interpreter that has every command handler."""
    return TexInterpreter(state, COMMAND_HANDLERS, [state.root_directory])


def _start_preamble(interpreter: TexInterpreter, _token: SourceSpan, _stream: TokenStream) -> None:
    interpreter.end_paragraph()
    interpreter.in_preamble = True


def _open_environment(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    """Execute a special environment as a unit, or end the paragraph before any other."""
    name = stream.read_name()
    macro_name = rf"\begin{{{name}}}"
    if name in REFERENCE_ENVIRONMENTS:
        stream.skip_arguments(REFERENCE_ENVIRONMENTS[name])
        _add_references(interpreter, stream.read_environment(name))
    elif name in PICTURE_ENVIRONMENTS:
        _add_picture_labels(interpreter, token, stream.read_environment(name))
    elif name == "Shaded":  # Pandoc's highlighted code
        interpreter.state.add_non_prose(stream.read_environment(name), "code")
    elif name.rstrip("*") in MATH_ENVIRONMENTS:
        interpreter.emit_text(token, BOUNDARY)
        interpreter.output += interpreter.render_inline(stream.read_environment(name), "math")
        interpreter.emit_text(token, BOUNDARY)
    elif name in TABULAR_ENVIRONMENTS:
        read_column_specification(interpreter, stream, TABULAR_ENVIRONMENTS[name])
        execute_tabular(interpreter, stream.read_environment(name))
    elif name == "abstract":
        _execute_abstract(interpreter, stream.read_environment(name))
    elif macro_name in interpreter.state.macro_definitions and "table" not in name:
        interpreter.end_paragraph()
        interpreter.macros.expand_macro(token._replace(text=macro_name), stream, name)
    else:
        interpreter.end_paragraph()
        if name == "document":
            interpreter.in_preamble = False
        stream.skip_arguments(LAYOUT_ENVIRONMENTS.get(name, 0))
        read_unknown_option(interpreter, token, stream)
        if "table" in name:
            execute_table_float(interpreter, stream.read_environment(name))


def _add_references(interpreter: TexInterpreter, body: list[SourceSpan]) -> None:
    """Add each entry of a reference list, as prose if it could state a result."""
    starts = [index for index, token in enumerate(body) if token.text in (r"\bibitem", r"\par")]
    for start, end in pairwise([0, *starts, len(body)]):
        tokens = body[start:end]
        if has_result_value(join_text(tokens)):
            interpreter.state.add_passage(interpreter.render_inline(tokens))
        else:
            interpreter.state.add_non_prose(tokens, "reference")


def _add_picture_labels(
    interpreter: TexInterpreter, token: SourceSpan, body: list[SourceSpan]
) -> None:
    """Add the text of a drawing's nodes, and record its other source as code."""
    stream = TokenStream(body)
    interpreter.state.add_non_prose(body, "code")
    if r"\addplot" in stream or r"\foreach" in stream:
        interpreter.state.record_error(
            token, "the labels that this drawing computes were not read. Include it as an image."
        )
    while stream:
        if stream.pop_token().text in ("node", r"\node", r"\put") and "{" in stream:
            while stream and stream.next_text not in ("{", ";"):
                if stream.read_option() is None and stream.pop_token().text.isspace():
                    stream.skip_whitespace()
            label = interpreter.render_inline(stream.read_argument())
            interpreter.state.add_passage(label, "caption")


def _close_environment(interpreter: TexInterpreter, _: SourceSpan, stream: TokenStream) -> None:
    interpreter.end_paragraph()
    if stream.read_name() == "document":
        stream.discard_remaining()


def _execute_abstract(interpreter: TexInterpreter, body: list[SourceSpan]) -> None:
    """Add the abstract under its own heading. Some classes put it in the preamble."""
    interpreter.end_paragraph()
    outer_state = interpreter.in_preamble, interpreter.state.heading
    interpreter.in_preamble, interpreter.state.heading = False, "Abstract"
    interpreter.execute_tokens(body)
    interpreter.end_paragraph()
    interpreter.in_preamble, interpreter.state.heading = outer_state


def _add_caption(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    skipped_argument_count = 1 if token.text == r"\captionof" else 0
    interpreter.add_argument_passage(stream, "caption", skipped_argument_count)


def _include_file(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    r"""Execute the file that \input, \include, \subfile or an import command names."""
    stream.accept_token("*")
    command, outer_directories = token.text, interpreter.search_directories
    directories = outer_directories
    if command.endswith(("import", "from")):
        base_directory = outer_directories[0 if command.startswith(r"\sub") else -1]
        directories = [base_directory / stream.read_name(), *outer_directories]
    name = stream.read_file_name()
    first_component = name.partition("/")[0]
    if macro := interpreter.state.macro_definitions.get(first_component):  # \input{\tables/main}
        name = name.replace(first_component, join_text(macro.body or []), 1)
    paths = [directory / f"{name}{suffix}" for directory in directories for suffix in (".tex", "")]
    if command == r"\subfile":
        directories = [paths[0].parent, *outer_directories]
    if command != r"\input" and not interpreter.table:
        interpreter.end_paragraph()
    if name == "glyphtounicode":  # part of the TeX distribution
        return
    interpreter.search_directories = directories
    interpreter.state.include_file(
        paths, token, lambda source: interpreter.execute_tokens(tokenize_latex(source))
    )
    interpreter.search_directories = outer_directories


def _load_packages(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    """Load the macros of each package whose style file is among the manuscript's files."""
    stream.read_option()
    for name in stream.read_name().split(","):
        paths = [directory / f"{name.strip()}.sty" for directory in interpreter.search_directories]
        if any(path.is_file() for path in paths):
            interpreter.state.include_file(paths, token, interpreter.macros.load_style_macros)


def _call_by_name(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    """Replace a command that is given by its name with that command."""
    if token.text == r"\csname":
        name = interpreter.macros.read_command_name(stream)
    else:
        name = "\\" + stream.read_name()
    stream.push_tokens([token._replace(text=name)])


def _close_branch(interpreter: TexInterpreter, token: SourceSpan, stream: TokenStream) -> None:
    interpreter.macros.close_branch(token, stream)
    interpreter.emit_text(token, BOUNDARY)


STRUCTURE_HANDLERS = index_handlers(
    {
        r"\documentclass": _start_preamble,
        r"\begin": _open_environment,
        r"\end": _close_environment,
        r"\par \item": lambda interpreter, _token, _stream: interpreter.end_paragraph(),
        r"\abstract": lambda interpreter, _, stream: _execute_abstract(
            interpreter, stream.read_argument()
        ),
        r"\caption \subcaption \tablecaption \captionof": _add_caption,
        r"\input \include \subfile \import \subimport \inputfrom \subinputfrom": _include_file,
        r"\usepackage \RequirePackage": _load_packages,
        r"\bibitem": lambda _interpreter, _token, stream: stream.skip_arguments(1),
        r"\endinput": lambda _interpreter, _token, stream: stream.discard_remaining(),
    }
)
MACRO_HANDLERS = index_handlers(
    {
        r"\newif": lambda interpreter, _, stream: interpreter.macros.declare_flag(stream),
        r"\else \fi": _close_branch,
        r"\let \NewCommandCopy": lambda interpreter, _, stream: interpreter.macros.define_alias(
            stream
        ),
        r"\csname \csuse \@nameuse": _call_by_name,
    }
)
COMMAND_HANDLERS = (
    STRUCTURE_HANDLERS | MACRO_HANDLERS | INLINE_HANDLERS | TABLE_HANDLERS | IMAGE_HANDLERS
)
