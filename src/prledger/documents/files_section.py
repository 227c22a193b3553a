"""The report's section on its files: which go to a journal, and where the numbers are."""

from collections.abc import Iterable, Iterator

from prledger.documents.audit_section import build_link
from prledger.documents.pages import Row
from prledger.documents.tables.ranking import has_ranking
from prledger.figures.context import RenderContext
from prledger.io import layout
from prledger.ledger.phrases import Phrase
from prledger.plan.submission import select_submission_files

# The bundle is named and not linked, since it holds this page and cannot hold itself.
BUNDLE_ADVICE = "Supplement: bundle.zip, which holds this page. Quote its checksum in the paper."
OTHER_FILES = (
    "For LaTeX, take the .tex file beside each table. The other files are further formats and "
    "breakdowns, or evidence for the audit, and the bundle has them."
)


def build_link_list(context: RenderContext, label: str, paths: Iterable[str]) -> Phrase:
    """Return `label`, followed by a link to each of the published `paths`."""
    return [label, *(part for path in paths for part in (" ", build_link(context, path)))]


def build_link_row(context: RenderContext, label: str, paths: Iterable[str]) -> Row:
    """Return a paragraph of `label` and a link to each of the published `paths`."""
    return Row("text", [build_link_list(context, label, paths)], "files")


def iter_file_rows(context: RenderContext) -> Iterator[Row]:
    """Yield the section."""
    yield Row("heading", [["Files"]], "files")
    yield Row("text", [["Send these to the journal:"]], "screen")
    paths_by_label = select_submission_files(context.plan, has_ranks=has_ranking(context))
    for label, paths in paths_by_label.items():
        yield Row("text", [build_link_list(context, f"{label}:", paths)], "files submission")
    yield Row("text", [[BUNDLE_ADVICE]], "files submission")
    yield Row("text", [[OTHER_FILES]], "screen")
    yield build_link_row(context, "Every number:", [layout.LEDGER, layout.STATS])
    yield build_link_row(context, "Macros for LaTeX and Quarto:", [layout.MACROS, layout.VARIABLES])
