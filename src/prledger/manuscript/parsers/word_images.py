"""Find the pictures of a Word file, and replace their media parts."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from prledger.io.archive import open_zip
from prledger.manuscript.document import ImageReference
from prledger.manuscript.parsers.ooxml import DELETED_TAGS, Element, get_attribute, get_local_name

STORY_TAGS = ("document", "footnotes", "endnotes")
PICTURE_TAGS = ("{*}blip", "{*}imagedata")
VML_LENGTH = r"(?<![\w-]){}:([\d.]+)([a-z]*)"


def _parse_part(archive: zipfile.ZipFile, name: str) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    return etree.fromstring(archive.read(name), parser)


def _iter_pictures(
    archive: zipfile.ZipFile, part_name: str, root: Element
) -> Iterator[tuple[Element, tuple[str, ...]]]:
    """Yield each picture of a part with its media parts, of which an SVG precedes its fallback."""
    directory, file_name = posixpath.split(part_name)
    relationships_name = f"{directory}/_rels/{file_name}.rels"
    targets = {}
    if relationships_name in archive.namelist():
        for relationship in _parse_part(archive, relationships_name).iterfind("{*}Relationship"):
            if relationship.get("TargetMode") != "External":
                target = posixpath.join(directory, unquote(relationship.get("Target", "")))
                targets[relationship.get("Id")] = posixpath.normpath(target).lstrip("/")
    for picture in root.iter(*PICTURE_TAGS):
        ids = [
            get_attribute(element, "embed") or get_attribute(element, "id")
            for element in (*picture.iter("{*}svgBlip"), picture)
        ]
        yield picture, tuple(targets[key] for key in ids if key in targets)


def find_word_images(
    path: Path, content: bytes, parts: Mapping[str, Element]
) -> list[ImageReference]:
    """Return the pictures that the body and the notes display."""
    images: list[ImageReference] = []
    for part_name, root in parts.items():
        if get_local_name(root) not in STORY_TAGS or next(root.iter(*PICTURE_TAGS), None) is None:
            continue
        with open_zip(path, content) as archive:
            for picture, members in _iter_pictures(archive, part_name, root):
                ancestor_tags = set(map(get_local_name, picture.iterancestors()))
                if ancestor_tags.isdisjoint({*DELETED_TAGS, "Fallback"}):
                    name = posixpath.basename(members[0]) if members else "a linked picture"
                    location = f"{path}, picture {len(images) + 1}"
                    images.append(
                        ImageReference(name, location, path if members else None, members)
                    )
    return images


def replace_word_media(
    content: bytes, media: Mapping[str, bytes], aspect_ratios: Mapping[str, float]
) -> bytes:
    """Return the Word file `content` with the parts in `media` replaced.

    Each picture keeps its width. `aspect_ratios` gives its height over its width, by media part.
    """
    new_parts = dict(media)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            if not re.fullmatch(r"word/[^/]+\.xml", name):
                continue
            root, is_resized = _parse_part(archive, name), False
            for picture, members in _iter_pictures(archive, name, root):
                if members and members[0] in aspect_ratios:
                    _resize_picture(picture, aspect_ratios[members[0]])
                    is_resized = True
            if is_resized:
                new_parts[name] = serialize_part(root)
    return replace_parts(content, new_parts)


def serialize_part(root: Element) -> bytes:
    """Return the XML of the part whose root is `root`."""
    tree = root.getroottree()
    return bytes(etree.tostring(tree, xml_declaration=True, encoding="UTF-8", standalone=True))


def replace_parts(content: bytes, new_parts: Mapping[str, bytes]) -> bytes:
    """Return the zip `content` with the members in `new_parts` replaced."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as original, zipfile.ZipFile(buffer, "w") as updated:
        for member in original.infolist():
            updated.writestr(member, new_parts.get(member.filename) or original.read(member))
    return buffer.getvalue()


def _compute_visible_fraction(crop: Element, *sides: str) -> float:
    """Return the fraction of an axis that is left after `crop` trims `sides`."""
    values = [crop.get(side, "0") for side in sides]
    trimmed = sum(float(text[:-1]) / 100 if "%" in text else int(text) / 1e5 for text in values)
    return float(max(1 - trimmed, 1e-5))


def _resize_picture(picture: Element, aspect_ratio: float) -> None:
    """Set the height of a DrawingML or VML picture from its width."""
    parent = picture.getparent()
    if get_local_name(picture) == "imagedata":
        style = parent.get("style", "")
        if width := re.search(VML_LENGTH.format("width"), style):
            height = f"height:{float(width[1]) * aspect_ratio:.2f}{width[2]}"
            parent.set("style", re.sub(VML_LENGTH.format("height"), height, style))
        return
    if (crop := parent.find("{*}srcRect")) is not None:
        aspect_ratio *= _compute_visible_fraction(crop, "t", "b")
        aspect_ratio /= _compute_visible_fraction(crop, "l", "r")
    shape = parent.getparent()
    extents = shape.findall("{*}spPr/{*}xfrm/{*}ext")
    if get_local_name(shape.getparent()) == "graphicData":  # otherwise it is one of a group
        extents += shape.getparent().getparent().getparent().findall("{*}extent")
    for extent in extents:
        extent.set("cy", str(round(int(extent.get("cx", "0")) * aspect_ratio)))
