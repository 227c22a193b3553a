"""Select the parser for a manuscript by its file suffix."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from prledger.errors import InputError
from prledger.manuscript.document import Manuscript
from prledger.manuscript.parsers.markup_bold import MarkupBoldEditor
from prledger.manuscript.parsers.source_map import ParseState
from prledger.manuscript.source_edits import apply_source_edits
lazy from prledger.manuscript.parsers.latex import parse_latex
lazy from prledger.manuscript.parsers.markdown import parse_markdown
lazy from prledger.manuscript.parsers.pdf import read_pdf
lazy from prledger.manuscript.parsers.word import read_word

MARKDOWN_SUFFIXES = (".md", ".markdown", ".qmd", ".rmd", ".txt")
LATEX_SUFFIXES = (".tex", ".ltx")
MARKUP_SUFFIXES = MARKDOWN_SUFFIXES + LATEX_SUFFIXES


def is_proof(path: Path) -> bool:
    """Return whether `path` is a typeset proof, which can be checked but not linked or updated."""
    return path.suffix.lower() == ".pdf"


def read_manuscript(path: Path) -> Manuscript:
    """Parse a manuscript and its included files, in reading order. Non-prose text comes last."""
    if is_proof(path):
        return read_pdf(path)
    if path.suffix.lower() == ".docx":
        return read_word(path)
    if path.suffix.lower() not in MARKUP_SUFFIXES:
        raise InputError(
            f"{path.name} is not a kind of manuscript that can be read.\n"
            f"Save it as one of {', '.join((*MARKUP_SUFFIXES, '.docx', '.pdf'))}."
        )
    state = parse_markup(path, {})
    return Manuscript(
        passages=[*state.passage_spans, *state.non_prose_passages],
        paths=state.paths,
        apply_edits=partial(apply_source_edits, state, partial(parse_markup, path)),
        parse_errors=list(dict.fromkeys(state.errors)),
        macro_references=state.macro_references,
        images=state.images,
        bold_editor=MarkupBoldEditor(state, partial(parse_markup, path)),
    )


def parse_markup(path: Path, content_overrides: Mapping[Path, bytes]) -> ParseState:
    """Parse LaTeX or Markdown, with `content_overrides` replacing the files on disk."""
    state = ParseState(content_overrides)
    source = state.load_source(path)
    try:
        if path.suffix.lower() in LATEX_SUFFIXES:
            parse_latex(state, source)
        else:
            parse_markdown(state, source)
    except RecursionError:
        state.errors.append(f"{path.name}: its markup nests too deeply, so the rest was not read.")
    return state
