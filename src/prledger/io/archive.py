"""Write reproducible zips, and open untrusted zips within limits."""

import io
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from prledger.errors import InputError, quote_value

MIB = 2**20
MAX_ENTRIES = 50_000
MAX_EXPANDED_BYTES = 64 * 1024 * MIB
MAX_EXPANSION_RATIO = 200
ALWAYS_ALLOWED_BYTES = 128 * MIB  # whatever the expansion ratio
MAX_DEFLATED_BYTES = 32 * MIB  # deflating a larger file would take longer than the analysis
FAST_DEFLATE_BYTES = MIB // 4  # from this size, the fastest compression level is used
COMPRESSED_SUFFIXES = (".png", ".tiff", ".pdf", ".docx")
FIXED_TIMESTAMP = (1980, 1, 1, 0, 0, 0)
UNIX_SYSTEM = 3

type ZipContent = Path | bytes


def get_content_size(content: ZipContent) -> int:
    """Return the size of `content` in bytes."""
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def write_zip(target: Path | BinaryIO, members: Mapping[str, ZipContent]) -> None:
    """Write `members` in order, with a fixed timestamp and mode, so the bytes are reproducible."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name, FIXED_TIMESTAMP)
            entry.create_system = UNIX_SYSTEM
            entry.external_attr = (stat.S_IFREG | 0o644) << 16
            entry.file_size = get_content_size(content)
            if entry.file_size <= MAX_DEFLATED_BYTES and not name.endswith(COMPRESSED_SUFFIXES):
                data = content if isinstance(content, bytes) else content.read_bytes()
                level = 4 if len(data) < FAST_DEFLATE_BYTES else 1
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED, level)
            elif isinstance(content, bytes):
                archive.writestr(entry, content)
            else:
                with content.open("rb") as source, archive.open(entry, "w") as member:
                    shutil.copyfileobj(source, member, MIB)


def _is_outside_archive(entry: zipfile.ZipInfo) -> bool:
    """Return whether extracting `entry` could write, or link, outside the target directory."""
    path = PurePosixPath(entry.filename)
    return (
        path.is_absolute()
        or ".." in path.parts
        or any(character in entry.orig_filename for character in "\\:\0")
        or stat.S_ISLNK(entry.external_attr >> 16)
    )


def _validate_entries(entries: list[zipfile.ZipInfo], archive_name: str, archive_size: int) -> None:
    """Reject an archive that exceeds the limits, or that is not safe to extract."""
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"{archive_name} has more than the limit of {MAX_ENTRIES:,} entries.")
    limit = min(MAX_EXPANDED_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION_RATIO * archive_size))
    if sum(entry.file_size for entry in entries) > limit:
        raise InputError(f"{archive_name} would expand beyond the limit of {limit // MIB:,} MiB.")
    casefolded_names = set()
    for entry in entries:
        name = str(PurePosixPath(entry.filename))
        if _is_outside_archive(entry):
            raise InputError(
                f"{archive_name}: the entry {quote_value(name)} points outside the archive."
            )
        if name.casefold() in casefolded_names:
            raise InputError(f"{archive_name}: the entry {quote_value(name)} occurs twice.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{archive_name}: {quote_value(name)} is neither stored nor deflated.")
        casefolded_names.add(name.casefold())


@contextmanager
def open_zip(path: Path, content: bytes | None = None) -> Iterator[zipfile.ZipFile]:
    """Open and validate the zip at `path`, or `content` if it has been read already.

    Raises InputError for a damaged archive, also if the caller finds the damage while reading.
    """
    try:
        with zipfile.ZipFile(path if content is None else io.BytesIO(content)) as archive:
            archive_size = get_content_size(path if content is None else content)
            _validate_entries(archive.infolist(), path.name, archive_size)
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise InputError(f"{path.name} cannot be unzipped ({error}). Is it complete?") from None
