"""Reject a file in a format that has no reader, and name that format."""

import re
import zipfile
from pathlib import Path

lazy import puremagic

from prledger.errors import InputError
from prledger.io.formats.workbooks import ZIP_SIGNATURE

SAMPLE_BYTES = 4096
MIN_CONFIDENCE = 0.3  # puremagic's score for a signature of three bytes; shorter ones mislead
# Formats that puremagic does not know, or whose first `SAMPLE_BYTES` can pass for text.
EXTRA_SIGNATURES = {
    "an R workspace (RData, from save and not saveRDS)": rb"RD[ABX][23]\n[ABX]\n",
    "a Feather (Arrow) file": rb"ARROW1\0|FEA1\0|\xff{4}",
    "a SAS CPORT file": rb"\*\*COMPRESSED\*\*",
    "a PDF document": rb"%PDF-\d\.\d",
}


def _is_binary(sample: bytes, encoding: str | None) -> bool:
    """Return whether `sample` has a control byte among its first two, or has over 1% of them."""
    has_utf16_bom = sample.startswith((b"\xff\xfe", b"\xfe\xff"))
    if has_utf16_bom or (encoding or "").startswith(("utf_16", "utf_32")):
        return False
    offsets = [match.start() for match in re.finditer(rb"[\x01-\x08]|\0\0", sample)]
    return bool(offsets) and (offsets[0] < 2 or len(offsets) > len(sample) / 100)


def _describe_binary(data: bytes, path: Path) -> str:
    """Name the format of binary data, as a noun phrase."""
    # Given a path, puremagic also examines the members, which tells a Word file from a plain zip.
    is_zip_file = data.startswith(ZIP_SIGNATURE) and zipfile.is_zipfile(path)
    matches = puremagic.magic_string(data, path if is_zip_file else None)
    if not matches or matches[0].confidence < MIN_CONFIDENCE:
        return "a binary file"
    return f"a binary file, apparently {matches[0].name} ({matches[0].extension})"


def reject_unsupported_format(data: bytes, path: Path, encoding: str | None) -> None:
    """Raise InputError, naming the format if possible, unless `data` is text.

    puremagic is asked only about binary data. It goes by as few as two letters, and would take a
    CSV that starts with "BMI" for a bitmap.
    """
    sample = data[:SAMPLE_BYTES]
    description = next(
        (name for name, pattern in EXTRA_SIGNATURES.items() if re.match(pattern, sample)), None
    )
    if not description and (data.startswith(ZIP_SIGNATURE) or _is_binary(sample, encoding)):
        description = _describe_binary(data, path)
    if description:
        raise InputError(
            f"{path.name} is {description}, which prledger does not read.\n"
            "Save the table as CSV, Parquet or .xlsx. If it is in an archive, unpack it."
        )
