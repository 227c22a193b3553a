"""Tasks that write pages.json, and render the figures and documents from it."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from prledger.io import layout
from prledger.pipeline.project import Project
from prledger.processes import map_in_processes
lazy from prledger.documents.export import build_pages, render_documents
lazy from prledger.documents.pages import Pages
lazy from prledger.figures import drawing
lazy from prledger.figures.font_choice import choose_font_family
lazy from prledger.figures.render_inputs import RenderInputs
lazy from prledger.figures.render_job import RenderJob
lazy from prledger.pipeline.verified_figures import VerifiedFigures


def write_pages(project: Project, input_paths: Sequence[str], *, pages_path: str) -> None:
    """Write the specification of every figure and document."""
    render_inputs = RenderInputs.from_reader(project.open_build_files(input_paths))
    font = choose_font_family(project.config.figure)
    build_pages(render_inputs).model_copy(update={"font": font}).write_file(Path(pages_path))


def render_figure(job: RenderJob) -> dict[str, bytes]:
    """Return the files of a figure. Only the process that calls this imports matplotlib."""
    return drawing.render_figure(job)


def write_figures(
    project: Project,
    input_paths: Sequence[str],
    output_paths: Sequence[str],
    core_count: int,
    *,
    is_forced: bool,
) -> None:
    """Draw each figure in pages.json, or copy its published files if they are still right."""
    reader = project.open_build_files(input_paths)
    pages = Pages.read_file(reader.files[layout.PAGES], reader.ledger)
    outputs = project.map_published_names(output_paths)
    verified_figures, changed_jobs = VerifiedFigures(project, is_forced=is_forced), []
    for job in pages.list_render_jobs(RenderInputs.from_reader(reader), outputs.__getitem__):
        published_paths = {name: project.directory / name for name in job.files}
        if verified_figures.find_passed_checks(job, published_paths):
            for name, path in published_paths.items():
                shutil.copyfile(path, outputs[name])
        else:
            changed_jobs.append(job)
    for files in map_in_processes(render_figure, changed_jobs, core_count, RenderJob.estimate_cost):
        for name, content in files.items():
            outputs[name].write_bytes(content)


def write_documents(
    project: Project, input_paths: Sequence[str], output_paths: Sequence[str]
) -> None:
    """Write each document in pages.json, and the macros."""
    reader = project.open_build_files(input_paths)
    pages = Pages.read_file(reader.files[layout.PAGES], reader.ledger)
    outputs = project.map_published_names(output_paths)
    for name, content in render_documents(pages, reader.ledger, reader.files):
        outputs[name].write_bytes(content)
