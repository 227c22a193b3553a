"""Match a manuscript's images with the current and earlier figures of a publication."""

import hashlib
import io
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

lazy from PIL import Image

from prledger.io import layout
from prledger.io.archive import open_zip
from prledger.io.files import read_json
from prledger.manuscript.document import ImageReference
from prledger.manuscript.links import FigureLink, LinksFile
from prledger.migrations.records import upgrade_record
from prledger.publication.figure_history import (
    FIGURE_SUFFIXES,
    RASTER_FORMATS,
    FigureVersion,
    compute_pixel_digest,
    is_figure,
    read_figure_history,
)
from prledger.publication.opening import open_publication

ImageStatus = Literal["current", "stale", "missing", "not checked"]


@dataclass
class ImageContent:
    """The bytes of an image. Its digests are computed on first use."""

    content: bytes

    @cached_property
    def sha256(self) -> str:
        """The digest of the bytes."""
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def size(self) -> tuple[int, int] | None:
        """The width and height in pixels, or None unless it is a raster."""
        errors = (OSError, ValueError, struct.error, Image.DecompressionBombError)
        with (
            suppress(*errors),
            Image.open(io.BytesIO(self.content), formats=RASTER_FORMATS) as image,
        ):
            return image.size
        return None

    @cached_property
    def pixels(self) -> str:
        """The digest of the pixels, or "" unless it is a raster."""
        return compute_pixel_digest(self.content) if self.size else ""

    def has_same_pixels(self, other: ImageContent) -> bool:
        """Return whether both are rasters that decode to the same pixels."""
        return self.size == other.size and bool(self.pixels) and self.pixels == other.pixels


@dataclass
class FigureCatalog:
    """A publication's figures by published path, and their known earlier versions."""

    current: dict[str, ImageContent] = field(default_factory=dict)
    earlier: list[FigureVersion] = field(default_factory=list)

    def find_current_name(self, image: ImageContent) -> str | None:
        """Return the name of the current figure that has the bytes or the pixels of `image`."""
        for name, figure in self.current.items():
            if figure.content == image.content:
                return name
        names = (name for name, figure in self.current.items() if image.has_same_pixels(figure))
        return next(names, None)

    def find_earlier_names(self, image: ImageContent) -> list[str]:
        """Return the figures of which `image` is an earlier version, those that exist first."""
        names = dict.fromkeys(
            version.name
            for version in self.earlier
            if version.sha256 == image.sha256 or (version.pixels and version.pixels == image.pixels)
        )
        return sorted(names, key=lambda name: name not in self.current)


class ImageMatch(NamedTuple):
    """The status of an image, and the figures that it is a version of, the likeliest first."""

    reference: ImageReference
    status: ImageStatus
    versions: tuple[FigureVersion, ...] = ()

    def __str__(self) -> str:
        """Describe the status, without the location."""
        name = self.reference.name or "a computed path"
        output_name = self.versions[0].name if self.versions else ""
        return {
            "current": f"figure current: {name} ({output_name})",
            "stale": f"figure stale: {name} (an earlier version of {output_name})",
            "missing": f"the image {name} is missing or unreadable. Correct its path.",
            "not checked": f"figure not checked: {name} (it matches no current or earlier output)",
        }[self.status]


def load_figure_catalog(publication_path: Path) -> FigureCatalog:
    """Read a publication's figures and history. A figure that was edited by hand is left out."""
    record_names = (layout.PROVENANCE, layout.AUDIT)
    with open_publication(publication_path, only=(*record_names, *FIGURE_SUFFIXES)) as publication:
        files, project_directory = publication.files, publication.project
        figures = {
            name: ImageContent(files[name].read_bytes()) for name in files if is_figure(name)
        }
        digests = {}
        with suppress(ValueError, LookupError):
            if layout.PROVENANCE in files:
                digests = read_json(files[layout.PROVENANCE])["files"]
            else:
                record = read_json(files[layout.AUDIT])
                digests = upgrade_record(record, layout.AUDIT_SCHEMA, layout.AUDIT)["files"]
    # The shortest name comes first, so that it represents the figures that are identical.
    names = sorted(figures, key=lambda name: (len(name), name))
    current = {name: figures[name] for name in names if digests.get(name) == figures[name].sha256}
    if not project_directory and publication_path.parent.name == layout.OUTPUTS.rstrip("/"):
        project_directory = publication_path.parent.parent  # the project's own bundle
    earlier = read_figure_history(project_directory) if project_directory else []
    return FigureCatalog(current, earlier)


def list_linked_figures(links_file: LinksFile | None) -> list[FigureVersion]:
    """Return the figure versions that a links file records."""
    figures = links_file.figures if links_file else []
    return [FigureVersion(figure.output, figure.sha256, figure.pixels) for figure in figures]


def build_figure_links(
    references: Sequence[ImageReference], publication_path: Path, links_file: LinksFile | None
) -> list[FigureLink]:
    """Return the records that `links_file` has, followed by those of the matched images.

    Earlier records are kept, because a co-author's copy or a backup may still have the image.
    """
    linked_versions = list_linked_figures(links_file)
    matches, _ = match_images(references, publication_path, linked_versions)
    versions = [*linked_versions, *(version for match in matches for version in match.versions)]
    return [
        FigureLink(output=name, sha256=sha256, pixels=pixels)
        for name, sha256, pixels in dict.fromkeys(versions)
    ]


def match_images(
    references: Sequence[ImageReference],
    publication_path: Path,
    linked_versions: Iterable[FigureVersion] = (),
    previous_publication_path: Path | None = None,
) -> tuple[list[ImageMatch], FigureCatalog]:
    """Return the match of each image, and the catalog. Without images, no file is read."""
    if not references:
        return [], FigureCatalog()
    catalog = load_figure_catalog(publication_path)
    catalog.earlier[:0] = linked_versions
    if previous_publication_path:
        previous_catalog = load_figure_catalog(previous_publication_path)
        catalog.earlier += previous_catalog.earlier
        catalog.earlier += [
            FigureVersion(name, figure.sha256, figure.pixels)
            for name, figure in previous_catalog.current.items()
        ]
    return [_match_image(reference, catalog) for reference in references], catalog


def _read_image(path: Path, members: Sequence[str]) -> list[ImageContent]:
    """Return the file at `path`, or else the `members` of that zip."""
    if not members:
        return [ImageContent(path.read_bytes())]
    with open_zip(path) as archive:
        return [ImageContent(archive.read(member)) for member in members]


def _match_image(reference: ImageReference, catalog: FigureCatalog) -> ImageMatch:
    """Match one image. A fallback can make an SVG in Word stale, but not current."""
    if reference.path is None:
        return ImageMatch(reference, "not checked")
    try:
        images = _read_image(reference.path, reference.members)
    except OSError, KeyError, ValueError:
        return ImageMatch(reference, "missing")
    current_names = list(map(catalog.find_current_name, images))
    for image, current_name in zip(images, current_names, strict=True):
        if not current_name and (names := catalog.find_earlier_names(image)):
            file_name = PurePosixPath(reference.name)
            names = [name for name in names if name.endswith(f"/{file_name}")][:1] or names
            versions = (FigureVersion(name, image.sha256, image.pixels) for name in names)
            return ImageMatch(reference, "stale", tuple(versions))
    if current_names[0]:
        version = FigureVersion(current_names[0], images[0].sha256, images[0].pixels)
        return ImageMatch(reference, "current", (version,))
    return ImageMatch(reference, "not checked")
