"""Identify figures by digest, and record those that a run replaces, to recognise old copies."""

import hashlib
import io
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

lazy from PIL import Image

from prledger.io.files import read_json, write_json

# Not in outputs/, because the bundle must not depend on earlier runs.
HISTORY_PATH = Path(".prledger/figure-history.json")
MAX_VERSIONS_PER_FIGURE = 200
MAX_DECODING_THREADS = 4  # each holds a decoded image
RASTER_FORMATS = ("PNG", "TIFF", "JPEG", "WEBP", "GIF", "BMP")
RASTER_SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".webp", ".gif", ".bmp")
FIGURE_SUFFIXES = (*RASTER_SUFFIXES, ".svg", ".pdf", ".eps")


class FigureVersion(NamedTuple):
    """A figure's published path, and the digests of its bytes and, if known, of its pixels."""

    name: str
    sha256: str
    pixels: str = ""


def is_figure(name: str) -> bool:
    """Return whether the file `name` has the suffix of an image format."""
    return PurePosixPath(name).suffix.lower() in FIGURE_SUFFIXES


def compute_pixel_digest(content: bytes) -> str:
    """Return the SHA-256 of a raster's size and RGBA pixels, or "" if it cannot be decoded."""
    try:
        with Image.open(io.BytesIO(content), formats=RASTER_FORMATS) as image:
            digest = hashlib.sha256(repr(image.size).encode())
            digest.update(image.convert("RGBA").tobytes())
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        return ""
    return digest.hexdigest()


def read_figure_history(project_directory: Path) -> list[FigureVersion]:
    """Return the replaced figures, oldest first. A missing or damaged history is empty."""
    with suppress(OSError, ValueError, TypeError):
        records = read_json(project_directory / HISTORY_PATH)
        return [FigureVersion(*map(str, record)) for record in records]
    return []


def _add_pixel_digest(project_directory: Path, version: FigureVersion) -> FigureVersion:
    """Return `version` with the digest of its pixels, if it is a raster that is still published."""
    path = project_directory / version.name
    if not version.pixels and version.name.lower().endswith(RASTER_SUFFIXES) and path.is_file():
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() == version.sha256:
            return version._replace(pixels=compute_pixel_digest(content))
    return version


def record_replaced_figures(
    project_directory: Path,
    old_digests: Mapping[str, Iterable[str]],
    new_digests: Mapping[str, str],
) -> None:
    """Add each figure of `old_digests` that `new_digests` changes or omits to the history.

    Call it before the files are replaced, since their pixels are read.
    """
    replaced_keys = dict.fromkeys(
        (name, digest)
        for name, digests in old_digests.items()
        for digest in digests
        if is_figure(name) and digest != new_digests.get(name)
    )
    if not replaced_keys:
        return
    history: dict[str, dict[str, FigureVersion]] = {}
    for version in read_figure_history(project_directory):
        history.setdefault(version.name, {})[version.sha256] = version
    replaced_versions = [
        history.setdefault(name, {}).pop(digest, FigureVersion(name, digest))
        for name, digest in replaced_keys
    ]
    with ThreadPoolExecutor(MAX_DECODING_THREADS) as threads:  # Pillow and hashlib release the GIL
        for version in threads.map(
            partial(_add_pixel_digest, project_directory), replaced_versions
        ):
            history[version.name][version.sha256] = version
    records = [
        list(version)
        for versions in history.values()
        for version in list(versions.values())[-MAX_VERSIONS_PER_FIGURE:]
    ]
    temporary_path = project_directory / HISTORY_PATH.with_suffix(".new")
    temporary_path.parent.mkdir(exist_ok=True)
    write_json(temporary_path, records)
    temporary_path.replace(project_directory / HISTORY_PATH)
