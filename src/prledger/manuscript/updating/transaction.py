"""Replace several files and back them up, so that either all change or none does."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from prledger.errors import InputError
from prledger.manuscript.updating.editor_locks import reject_open_file

STAGING_PREFIX = ".prledger-update-"


class FileTransaction:
    """Replaces existing files, and keeps a backup of each.

    A rollback renames the backups, so it needs no free disk space.

    Attributes
    ----------
    backup_paths
        The backup of each replaced file, by the file's resolved path.
    """

    def __init__(self) -> None:
        self.backup_paths: dict[Path, Path] = {}

    def write_files(self, contents: Mapping[Path, bytes]) -> None:
        """Replace each file atomically. A file that is written twice is backed up once."""
        for path in contents:
            reject_open_file(path)
        for path, content in contents.items():
            with translate_write_errors(path):
                self._replace_file(path, content)

    def _replace_file(self, path: Path, content: bytes) -> None:
        """Stage the new content and the backup beside `path`, and then rename both."""
        target_path = path.resolve()
        if not os.access(target_path, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        with TemporaryDirectory(prefix=STAGING_PREFIX, dir=target_path.parent) as directory:
            new_path, old_path = Path(directory, "new"), Path(directory, "old")
            new_path.write_bytes(content)
            shutil.copymode(target_path, new_path)
            if target_path in self.backup_paths:
                new_path.replace(target_path)
                return
            backup_path = _find_backup_path(target_path if path.is_symlink() else path)
            shutil.copy2(target_path, old_path)
            old_path.replace(backup_path)
            try:
                self.backup_paths[target_path] = backup_path
                new_path.replace(target_path)
            except OSError:
                self.backup_paths.pop(target_path).unlink()
                raise

    def roll_back(self) -> list[str]:
        """Restore every file, and return a message for each that could not be restored."""
        messages = []
        for path, backup_path in self.backup_paths.items():
            try:
                backup_path.replace(path)
            except OSError as error:
                messages.append(
                    f"{path} could not be restored ({error.strerror}). "
                    f"Replace it with {backup_path}."
                )
        return messages


@contextmanager
def open_transaction() -> Iterator[FileTransaction]:
    """Yield a transaction that is rolled back on any exception."""
    transaction = FileTransaction()
    try:
        yield transaction
    except BaseException as error:
        if messages := transaction.roll_back():
            cause = f"The update failed: {error.__cause__ or error}"
            raise InputError("\n".join([cause, *messages])) from error
        raise


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an OSError to an InputError that names `path`, the cause and the remedy."""
    try:
        yield
    except OSError as error:
        remedy = "Close any program that has it open, and make it and its directory writable"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            remedy = "Free some disk space"
        raise InputError(
            f"{path} could not be written ({error.strerror or error}), so nothing was changed.\n"
            f"{remedy}, and run again."
        ) from error


def _find_backup_path(path: Path) -> Path:
    """Return the first unused path of the form STEM.before-update[-N].SUFFIX."""
    suffixes = ("" if number == 1 else f"-{number}" for number in count(1))
    candidates = (
        path.with_name(f"{path.stem}.before-update{suffix}{path.suffix}") for suffix in suffixes
    )
    return next(candidate for candidate in candidates if not candidate.exists())
