"""Replace some files of a directory atomically, and keep those that other programs add to it."""

import ctypes
import os
import shutil
import stat
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from prledger.io.files import create_ignored_directory, link_or_copy, list_files

AT_FDCWD = -100  # Linux
RENAME_EXCHANGE = 2  # Linux
RENAME_SWAP = 2  # macOS
CAN_SWAP_DIRECTORIES = sys.platform in ("linux", "darwin")


def _swap_directories(first: Path, second: Path) -> bool:
    """Swap two directories atomically, which `os` cannot do. Return whether the system could."""
    first_path, second_path = os.fsencode(first), os.fsencode(second)
    with suppress(AttributeError):
        if sys.platform == "linux":
            renameat2 = ctypes.CDLL(None).renameat2
            return not renameat2(AT_FDCWD, first_path, AT_FDCWD, second_path, RENAME_EXCHANGE)
        if sys.platform == "darwin":
            return not ctypes.CDLL(None).renamex_np(first_path, second_path, RENAME_SWAP)
    return False


def _replace_files(
    directory: Path,
    new_files: Mapping[str, Path],
    obsolete_names: Collection[str],
    scratch_directory: Path,
) -> None:
    """Replace and delete files one by one. All are copied first, so a full disk changes nothing."""
    for index, source in enumerate(new_files.values()):
        link_or_copy(source, scratch_directory / str(index))
    for index, name in enumerate(new_files):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch_directory / str(index)).replace(directory / name)
    for name in obsolete_names:
        (directory / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (directory / parent).rmdir()


def _is_newer(path: Path, other_path: Path) -> bool:
    if not os.path.lexists(other_path):
        return True
    return path.lstat().st_mtime_ns > other_path.lstat().st_mtime_ns


def _remove_replica(
    replica: Path, directory: Path, managed_names: Collection[str], prefix: str = ""
) -> None:
    """Delete `replica`, after moving to `directory` the files that other programs wrote in it.

    Only an empty directory is removed, so a file that appears during this call is moved too.
    """
    replica.chmod(stat.S_IRWXU)
    while replica.exists():
        for path in replica.iterdir():
            target = directory / path.name
            if path.is_dir() and not path.is_symlink():
                _remove_replica(path, target, managed_names, f"{prefix}{path.name}/")
            elif prefix + path.name not in managed_names and _is_newer(path, target):
                directory.mkdir(parents=True, exist_ok=True)
                path.replace(target)
            else:
                path.unlink()
        if not any(replica.iterdir()):
            replica.rmdir()


def update_directory(
    directory: Path,
    new_files: Mapping[str, Path],
    obsolete_names: Collection[str],
    managed_names: Collection[str],
) -> None:
    """Write `new_files` into `directory` and delete `obsolete_names`, atomically if possible.

    A complete replica of the result is swapped in while the real directory is updated, and then
    swapped out, so that the directory keeps its inode. If it is a mount point, or the system
    cannot swap directories, the files are replaced one by one.

    `managed_names` are all the names that this run, or an earlier one that was killed, may have
    written in a replica. Any other file there belongs to another program.
    """
    is_mount_point = os.path.ismount(directory)
    # Windows could not delete a replica's link to a file that the user has open.
    can_swap = CAN_SWAP_DIRECTORIES and not is_mount_point
    staging_parent = directory if is_mount_point else directory.parent
    staging_directory = staging_parent / f".{directory.name}.prledger-staging"
    replica = staging_directory / "aside"  # a killed run of any release leaves it under this name

    def remove_staging_directory() -> None:
        if replica.exists():
            _remove_replica(replica, directory, managed_names)
        shutil.rmtree(staging_directory, ignore_errors=True)

    remove_staging_directory()
    try:
        create_ignored_directory(staging_directory)
        for name, path in (list_files(directory) if can_swap else {}).items():
            with suppress(FileNotFoundError):  # another program may have deleted it
                link_or_copy(path, replica / name)
        _replace_files(replica, new_files, obsolete_names, staging_directory / "first")
        if not directory.exists():
            replica.rename(directory)
        elif can_swap and _swap_directories(directory, replica):
            _replace_files(replica, new_files, obsolete_names, staging_directory / "second")
            _swap_directories(directory, replica)
        else:
            replica_files = {name: replica / name for name in new_files}
            _replace_files(directory, replica_files, obsolete_names, staging_directory / "second")
    finally:
        remove_staging_directory()
