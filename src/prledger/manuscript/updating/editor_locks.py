"""Detect a file that is open in Word or LibreOffice, from the lock file beside it."""

from pathlib import Path

from prledger.errors import InputError

SHORT_STEM_LENGTH = 8  # Word truncates a stem so that "~$" does not extend it beyond this
WORD_LOCK_PREFIX = "~$"


def list_lock_paths(path: Path) -> dict[Path, str]:
    """Return the name of the editor for each lock file that `path` can have.

    Word's prefix replaces no character of a stem of up to 6, one of a stem of 7, and else two.
    """
    lock_paths = {path.with_name(f".~lock.{path.name}#"): "LibreOffice"}
    if path.suffix.lower() == ".docx":
        prefix_length = len(WORD_LOCK_PREFIX)
        excess_length = len(path.stem) + prefix_length - SHORT_STEM_LENGTH
        truncated_name = path.name[min(max(excess_length, 0), prefix_length) :]
        for name in (truncated_name, path.name):
            lock_paths[path.with_name(WORD_LOCK_PREFIX + name)] = "Word"
    return lock_paths


def reject_open_file(path: Path) -> None:
    """Raise InputError if an editor has `path` open, because its next save would undo an update."""
    for lock_path, editor in (list_lock_paths(path) | list_lock_paths(path.resolve())).items():
        if lock_path.exists():
            raise InputError(
                f"{path} is open in {editor}, so nothing was changed.\n"
                f"Save and close it, and run again. If it is not open, delete {lock_path}."
            )
