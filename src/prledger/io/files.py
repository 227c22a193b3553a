"""Read, decode, hash, list and write files."""

import csv
import hashlib
import io
import json
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from prledger.errors import InputError
from prledger.io.validation_errors import format_error

DETECTED_ENCODINGS = ["utf_16", "cp1252", "gb18030"]  # of text that is not UTF-8
MIN_CACHED_DIGEST_BYTES = 2**20
# The metadata of file browsers, and the lock and temporary files of Office and LibreOffice.
IGNORED_FILE_NAME = re.compile(
    r"(^|/)(\.DS_Store|\.directory|desktop\.ini|(eh)?thumbs\.db|Icon\r|\._[^/]*"
    r"|~\$[^/]*|~WR\w+\.tmp|\.~lock\.[^/]*#)$",
    re.IGNORECASE,
)
_digest_cache: dict[object, str] = {}


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """Return a file's content, or raise InputError if it is absent or exceeds `max_bytes`."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path.name} is larger than the limit of {max_bytes // 2**20:,} MiB.")
    return path.read_bytes()


def decode_text(data: bytes, file_name: str, encoding: str | None = None) -> tuple[str, str]:
    """Decode `data`, and return the text without its byte order mark, and the encoding's name.

    Unless `encoding` is given, valid UTF-8 is always read as UTF-8.
    """
    if not encoding:
        with suppress(UnicodeDecodeError):
            return data.decode().lstrip("\ufeff"), "utf_8"
    import charset_normalizer

    matches = charset_normalizer.from_bytes(
        data,
        cp_isolation=[encoding] if encoding else DETECTED_ENCODINGS,
        threshold=1e9,  # the default rejects valid text that does not resemble prose
        preemptive_behaviour=False,  # the default obeys `encoding: cp1252` inside the text
    )
    if not matches:
        raise InputError(
            f"{file_name} is not text in {encoding or 'UTF-8, UTF-16, Windows-1252 or GBK'}.\n"
            "Save it as UTF-8, or for a data file set `encoding`."
        )
    best_match = matches[0]
    return str(best_match).removeprefix("\ufeff"), best_match.encoding


def list_files(directory: Path) -> dict[str, Path]:
    """Map the relative POSIX name of each file under `directory` to its path, sorted by name."""
    depth = len(directory.parts)  # `relative_to` would take most of the time
    paths = {
        "/".join((*Path(parent).parts[depth:], name)): Path(parent, name)
        for parent, _, names in os.walk(directory)
        for name in names
    }
    return dict(sorted(paths.items()))


def list_table_parts(directory: Path) -> dict[str, Path]:
    """List the files of a partitioned table, without markers such as `_SUCCESS`."""
    return {
        name: path
        for name, path in list_files(directory).items()
        if not IGNORED_FILE_NAME.search(name)
        and not any(
            component.startswith((".", "_")) and "=" not in component
            for component in name.split("/")
        )
    }


def compute_digest(path: Path, algorithm: str) -> str:
    """Return a file's hexadecimal digest. That of a large file is cached until the file changes."""
    status = path.stat()
    if status.st_size < MIN_CACHED_DIGEST_BYTES:
        return hashlib.new(algorithm, path.read_bytes()).hexdigest()
    cache_key = algorithm, status.st_dev, status.st_ino or path, status.st_size, status.st_ctime_ns
    if cache_key not in _digest_cache:
        with path.open("rb") as stream:
            _digest_cache[cache_key] = hashlib.file_digest(stream, algorithm).hexdigest()
    return _digest_cache[cache_key]


def compute_sha256(path: Path) -> str:
    """Return the SHA-256 of a file, or of the `sha256sum` listing of a partitioned table."""
    if path.is_dir():
        listing = "".join(
            f"{compute_sha256(part)}  {name}\n" for name, part in list_table_parts(path).items()
        )
        return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
    return compute_digest(path, "sha256")


def create_ignored_directory(path: Path) -> None:
    """Create a directory that git ignores, because logs and intermediate files may contain ids."""
    path.mkdir(parents=True, exist_ok=True)
    if not (path / ".gitignore").exists():
        (path / ".gitignore").write_bytes(b"*\n")


def link_or_copy(source: Path, target: Path) -> None:
    """Hard-link `source` to `target`, or copy it if the file system has no hard links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError, NotImplementedError:
        shutil.copy2(source, target, follow_symlinks=False)


def format_csv(rows: Iterable[Sequence[object]]) -> str:
    """Format rows as CSV text with LF line endings."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 with LF line endings, whatever the platform and locale."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    """Write `content` as UTF-8 JSON. NaN and infinity raise ValueError."""
    write_text(path, json.dumps(content, indent=indent, ensure_ascii=False, allow_nan=False) + "\n")


def _build_json_object(path: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Convert `pairs` to a dict, or raise ValueError if a key is repeated."""
    json_object = dict(pairs)
    if len(json_object) < len(pairs):
        raise ValueError(f"{path.name} gives a key twice")
    return json_object


def read_json(path: Path) -> Any:
    """Parse a JSON file. A duplicate key, which parsers resolve differently, raises ValueError."""
    return json.loads(path.read_bytes(), object_pairs_hook=partial(_build_json_object, path))


def reject_duplicate_keys(path: Path) -> None:
    """Raise ValueError if a JSON file has a duplicate key, without keeping its parsed objects."""
    json.loads(
        path.read_bytes(), object_pairs_hook=lambda pairs: len(_build_json_object(path, pairs))
    )


class JsonRecord(BaseModel):
    """The base class of the versioned JSON files."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def write_file(self, path: Path) -> None:
        """Write this record to `path` as JSON."""
        write_json(path, self.model_dump(by_alias=True))

    @classmethod
    def read_file(cls, path: Path) -> Self:
        """Read and validate a record, or raise InputError."""
        try:
            return cls.model_validate(read_json(path))
        except ValueError as error:
            cause = format_error(error)
            raise InputError(f"{path.name} is damaged, or from a newer prledger: {cause}") from None
