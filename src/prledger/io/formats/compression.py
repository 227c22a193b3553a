"""Extract the one table that a compressed file or a zip holds."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from prledger.errors import InputError, format_examples
from prledger.io.archive import open_zip
from prledger.io.formats.workbooks import ZIP_SIGNATURE, is_workbook
from prledger.io.table import MAX_BYTES, get_expansion_limit

# By format name, its signature and the function that opens it.
COMPRESSION_FORMATS: dict[str, tuple[bytes, Callable[[io.BytesIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\0", lzma.open),
}
# Directories, the files that macOS and Windows add to a zip, and documentation.
AUXILIARY_MEMBER = re.compile(
    r"/$|^__MACOSX/|(^|/)(\.[^/]*|desktop\.ini|thumbs\.db|(readme|licen[cs]e)(\.md|\.txt)?)$",
    re.IGNORECASE,
)
DOCUMENT_MEMBERS = {"[Content_Types].xml", "mimetype"}  # of Office and OpenDocument files


def _decompress(data: bytes, file_name: str) -> bytes:
    """Decompress `data` if it is compressed. Raise InputError if it is damaged or too large."""
    for format_name, (signature, open_stream) in COMPRESSION_FORMATS.items():
        if not re.match(signature, data):
            continue
        buffer = io.BytesIO()
        try:
            with open_stream(io.BytesIO(data)) as stream:
                while buffer.write(stream.read(2**24)):
                    if buffer.tell() > get_expansion_limit(data):
                        raise InputError(f"{file_name} expands beyond the limit. Unpack it first.")
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{file_name} is a damaged {format_name} file ({error}).") from None
        return buffer.getvalue()
    return data


def extract_table(data: bytes, path: Path) -> bytes:
    """Return `data`, the content of `path`, without its compression and any enclosing zip."""
    if not data.startswith(ZIP_SIGNATURE) or is_workbook(data):
        return _decompress(data, path.name)
    with open_zip(path, data) as archive:
        names = [name for name in archive.namelist() if not AUXILIARY_MEMBER.search(name)]
        if DOCUMENT_MEMBERS.intersection(names):
            return data
        if len(names) != 1:
            raise InputError(
                f"{path.name} is a zip of {len(names)} files ({format_examples(names)}), not of "
                "one table.\nUnpack it, and name the file to read."
            )
        if archive.getinfo(names[0]).file_size > MAX_BYTES:
            raise InputError(f"{path.name} expands beyond the limit. Unpack it first.")
        return _decompress(archive.read(names[0]), path.name)
