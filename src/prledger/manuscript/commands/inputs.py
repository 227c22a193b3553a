"""Load the inputs that `link`, `check` and `update` have in common."""

from dataclasses import dataclass, replace
from pathlib import Path

from prledger.manuscript.document import Manuscript
from prledger.manuscript.images import build_figure_links
from prledger.manuscript.links import (
    SCHEMA,
    LinkBlock,
    LinksFile,
    format_relative_path,
    get_links_path,
    read_links_file,
)
from prledger.manuscript.parsers.dispatch import read_manuscript
from prledger.manuscript.reference_values import (
    ReferenceValues,
    find_project_directory,
    load_reference_values,
)


@dataclass(frozen=True)
class CommandInputs:
    """A manuscript with its links and reference values.

    `links_file` is None if there is no file at `links_path`.
    """

    manuscript: Manuscript
    links_path: Path
    links_file: LinksFile | None
    publication_path: Path
    supplied_path: Path | None
    reference_values: ReferenceValues

    def build_links_file(self, blocks: list[LinkBlock]) -> LinksFile:
        """Return a links file of `blocks`. An outdated supplied file keeps its stored digest."""
        supplied = supplied_data = ""
        if self.supplied_path:
            supplied = format_relative_path(self.supplied_path, self.links_path)
            supplied_data = self.reference_values.data_digest
        if self.links_file and self.reference_values.is_supplied_outdated:
            supplied_data = self.links_file.supplied_data
        return LinksFile(
            schema=SCHEMA,
            against=format_relative_path(self.publication_path, self.links_path),
            supplied=supplied,
            data=self.reference_values.data_digest,
            supplied_data=supplied_data,
            passages=blocks,
            figures=build_figure_links(
                self.manuscript.images, self.publication_path, self.links_file
            ),
        )


def load_inputs(
    manuscript_path: Path,
    publication_path: Path | None,
    links_path: Path | None = None,
    supplied_path: Path | None = None,
) -> CommandInputs:
    """Load a command's inputs.

    `publication_path` and `supplied_path` default to the paths in the links file. Without either
    source, the publication is the project that contains the manuscript. An explicit `supplied_path`
    declares that the file holds for the current data.
    """
    is_links_file_required = links_path is not None
    links_path = links_path or get_links_path(manuscript_path)
    links_file, supplied_data = None, ""
    if is_links_file_required or links_path.exists():
        links_file = read_links_file(links_path)
        if links_file.against and not publication_path:
            publication_path = links_path.parent / links_file.against
        if links_file.supplied and not supplied_path:
            supplied_path = links_path.parent / links_file.supplied
            supplied_data = links_file.supplied_data
    publication_path = publication_path or find_project_directory(manuscript_path)
    reference_values = load_reference_values(publication_path, supplied_path)
    if supplied_data and supplied_data != reference_values.data_digest:
        reference_values = replace(reference_values, is_supplied_outdated=True)
    manuscript = read_manuscript(manuscript_path)
    return CommandInputs(
        manuscript, links_path, links_file, publication_path, supplied_path, reference_values
    )
