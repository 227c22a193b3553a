"""Replace a manuscript's stale images with the current figures."""

import io
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

lazy import pypdfium2
lazy from PIL import Image

from prledger.errors import InputError
from prledger.io import layout
from prledger.manuscript.commands.inputs import CommandInputs
from prledger.manuscript.images import (
    FigureCatalog,
    ImageContent,
    ImageMatch,
    list_linked_figures,
    match_images,
)
from prledger.manuscript.resolution import NumberResolution
from prledger.manuscript.updating.change_set import ChangeSet
from prledger.publication.figure_history import RASTER_SUFFIXES
lazy from prledger.manuscript.parsers.word_images import replace_word_media

FALLBACK_DPI = 300
SVG_VIEW_BOX = re.compile(rb"""viewBox=["'](?:\s*[-\d.e]+[\s,]+){2}([\d.]+)[\s,]+([\d.]+)""")


def replace_stale_images(inputs: CommandInputs, _: Sequence[NumberResolution]) -> ChangeSet:
    """Return the changes that replace each stale image with the current figure."""
    matches, catalog = match_images(
        inputs.manuscript.images, inputs.publication_path, list_linked_figures(inputs.links_file)
    )
    change_set = ChangeSet()
    contents = change_set.contents
    for match in matches:
        reference, path = match.reference, match.reference.path
        if match.status == "missing":
            change_set.warnings.append(f"{reference.location}: {match}")
        if match.status != "stale" or path is None:
            continue
        try:
            name = _select_figure(match, catalog)
            _require_unpublished(path)
            if reference.members:
                content = contents.get(path) or path.read_bytes()
                contents[path] = _replace_picture(content, reference.members, name, catalog)
            else:
                path = next((known for known in contents if known.samefile(path)), path)
                contents[path] = _convert_figure(name, path.suffix, catalog).content
        except InputError as error:
            message = f"Replace by hand: {reference.location}: {reference.name}; {error}"
            change_set.failures.append(message)
        else:
            message = f"{reference.location}: replaced {reference.name} with {name}."
            change_set.summary.append(message)
    return change_set


def _select_figure(match: ImageMatch, catalog: FigureCatalog) -> str:
    """Return the name of the one current figure that succeeds a stale image."""
    names = [version.name for version in match.versions if version.name in catalog.current]
    if not names:
        raise InputError(
            f"the publication no longer has {match.versions[0].name} as a run wrote it"
        )
    first = catalog.current[names[0]]
    for name in names[1:]:
        other = catalog.current[name]
        is_other_format = name.rpartition(".")[0] == names[0].rpartition(".")[0]
        if not (is_other_format or first == other or first.has_same_pixels(other)):
            raise InputError(f"it was both {names[0]} and {name}, which differ")
    return names[0]


def _require_unpublished(path: Path) -> None:
    """Raise InputError if `path` is in the outputs of any publication."""
    for directory in path.resolve().parents:
        if all((directory / Path(name).name).exists() for name in (layout.LEDGER, layout.AUDIT)):
            raise InputError(f"it is in {directory}, which only `prledger run` writes")


def _convert_figure(name: str, suffix: str, catalog: FigureCatalog) -> ImageContent:
    """Return the current figure `name` in the format that `suffix` denotes."""
    path, suffix = PurePosixPath(name), suffix.lower()
    if not suffix or suffix == path.suffix.lower():
        return catalog.current[name]
    if sibling := catalog.current.get(str(path.with_suffix(suffix))):
        return sibling
    pdf = catalog.current.get(str(path.with_suffix(".pdf")))
    if suffix in RASTER_SUFFIXES and catalog.current[name].size:
        image = Image.open(io.BytesIO(catalog.current[name].content))
    elif suffix in RASTER_SUFFIXES and pdf:
        image = pypdfium2.PdfDocument(pdf.content)[0].render(scale=FALLBACK_DPI / 72).to_pil()
    else:
        raise InputError(f"the publication has no {path.with_suffix(suffix)}")
    buffer = io.BytesIO()
    try:
        image.save(buffer, Image.registered_extensions()[suffix], lossless=True)
    except OSError:
        raise InputError(f"{name} cannot be converted to {suffix}") from None
    return ImageContent(buffer.getvalue())


def _replace_picture(
    content: bytes, members: tuple[str, ...], name: str, catalog: FigureCatalog
) -> bytes:
    """Return the Word file `content` with the figure `name` in each of a picture's `members`."""
    images = [_convert_figure(name, PurePosixPath(member).suffix, catalog) for member in members]
    size: tuple[float, float] | None = images[-1].size
    if view_box := not size and SVG_VIEW_BOX.search(images[0].content):
        size = float(view_box[1]), float(view_box[2])
    if not size or not size[0]:
        raise InputError(f"the size of {name} is unknown")
    media = {member: image.content for member, image in zip(members, images, strict=True)}
    return replace_word_media(content, media, {members[0]: size[1] / size[0]})
