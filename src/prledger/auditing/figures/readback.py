"""Read each saved figure back, and verify it against its scenes."""

from collections.abc import Callable, Iterator

from prledger.auditing.figures.annotations import verify_annotation_positions
from prledger.auditing.figures.frames import split_into_frames
from prledger.auditing.figures.marks import verify_marks
from prledger.auditing.figures.pdf import read_pdf
from prledger.auditing.figures.primitives import Page
from prledger.auditing.figures.raster import verify_raster
from prledger.auditing.figures.shared_rows import verify_row_alignment
from prledger.auditing.figures.svg import read_svg
from prledger.auditing.figures.text import match_labels, verify_labels, verify_visibility
from prledger.auditing.results import (
    Finding,
    Findings,
    NamedFindings,
    UnreadableError,
    attribute_errors_to,
)
from prledger.figures.font_choice import is_installed
from prledger.figures.render_job import RenderJob
from prledger.figures.scene import Plot, get_panel_letters

READERS: dict[str, Callable[[bytes], Page]] = {"svg": read_svg, "pdf": read_pdf}


def verify_page(
    file_name: str, page: Page, plots: list[Plot], font: str
) -> Iterator[tuple[str, Findings]]:
    """Yield the name and the findings of each check of a vector figure against `plots`."""
    frames = split_into_frames(page, plots, get_panel_letters(plots))
    frame_matches = [match_labels(frame, font) for frame in frames]
    annotation_lines = {line for matches in frame_matches for line in matches.annotation_lines}
    yield "figure text", verify_visibility(file_name, page, frames, font, annotation_lines)
    yield "drawing", verify_row_alignment(file_name, frames)
    has_exact_widths = all(line.width for line in annotation_lines) or is_installed(font)
    for frame, matches in zip(frames, frame_matches, strict=True):
        yield "figure text", verify_labels(file_name, matches)
        yield (
            "figure text",
            verify_annotation_positions(
                file_name, frame, matches.annotation_boxes, has_exact_widths=has_exact_widths
            ),
        )
        yield "drawing", verify_marks(file_name, frame, matches)


def _iter_file_checks(figure: RenderJob, file_name: str, file_format: str) -> NamedFindings:
    """Yield the checks of a vector file against the plots, or of a raster file against the PDF."""
    content = figure.files[file_name].read_bytes()
    if file_format in READERS:
        page = READERS[file_format](content)
        yield from verify_page(file_name, page, figure.plots, figure.options.font)
    else:
        (pdf,) = (path.read_bytes() for name, path in figure.files.items() if name.endswith(".pdf"))
        yield "raster files", verify_raster(file_name, content, pdf, figure.options.dpi)


def inspect_figure(figure: RenderJob) -> list[tuple[str, list[Finding]]]:
    """Run every check of every file of `figure`. An unreadable file is a failure.

    The findings are lists, so that a worker process can return them.
    """
    results: list[tuple[str, list[Finding]]] = []
    for file_name in figure.files:
        file_format = file_name.rpartition(".")[2]
        try:
            with attribute_errors_to(file_name):
                checks = _iter_file_checks(figure, file_name, file_format)
                results += [(check, list(findings)) for check, findings in checks]
        except UnreadableError as error:
            failed_check = "figure text" if file_format in READERS else "raster files"
            results.append((failed_check, [error.failure]))
    return results
