"""Move a finished publication into the project, without losing a file that the user wrote.

A managed file is one that a run wrote. Only managed files are replaced or deleted, and one that
was edited since is backed up first.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from shutil import copyfile

from prledger.errors import InputError, describe_open_file
from prledger.io import layout
from prledger.io.files import compute_sha256, link_or_copy, list_files, read_json, write_json
from prledger.migrations.records import upgrade_record
from prledger.publication.atomic_replace import update_directory
from prledger.publication.figure_history import record_replaced_figures

SIMULATION_NOTICE_PREFIX = b"# Synthetic data, written by prledger"
BACKUP_DIRECTORY = Path("edited-outputs")
PUBLISHED_DIRECTORIES = (layout.SIMULATED, layout.OUTPUTS)

type DigestsByName = dict[str, list[str]]


def _read_recorded_digests(project_directory: Path, record_name: str) -> dict[str, str | None]:
    """Return the files that `audit.json` or `provenance.json` lists. A digest may be unknown."""
    record = read_json(project_directory / record_name)
    if record_name == layout.AUDIT:
        record = upgrade_record(record, layout.AUDIT_SCHEMA, record_name)
    return {**dict.fromkeys(layout.INTEGRITY_FILES), **record["files"]}


def _read_managed_files(project_directory: Path, journal_path: Path) -> DigestsByName:
    """Return the names that earlier runs wrote, each with the digests that it may have.

    Three records are read, since any of them may have been deleted, edited or left out of git.
    """
    managed_files: DigestsByName = {}
    for record_name in (layout.AUDIT, layout.PROVENANCE):
        with suppress(OSError, ValueError, LookupError, TypeError):
            for name, digest in _read_recorded_digests(project_directory, record_name).items():
                managed_files.setdefault(name, []).extend([digest] if digest else [])
    with suppress(OSError, ValueError, TypeError):
        for name, digests in dict(read_json(journal_path)).items():
            managed_files[name] = [*managed_files.get(name, []), *digests]
    with suppress(OSError):
        if (project_directory / layout.NOTICE).read_bytes().startswith(SIMULATION_NOTICE_PREFIX):
            simulated_names = map(layout.get_simulated_path, ("training", "test", "validation"))
            for name in (layout.NOTICE, *simulated_names):
                managed_files.setdefault(name, [])
    return managed_files


def _write_journal(journal_path: Path, managed_files: DigestsByName) -> None:
    """Replace the journal atomically."""
    temporary_path = journal_path.with_suffix(".new")
    write_json(temporary_path, managed_files)
    temporary_path.replace(journal_path)


def _require_writable_directories(project_directory: Path, names: Collection[str]) -> None:
    for relative_path in sorted({parent for name in names for parent in Path(name).parents}):
        directory = project_directory / relative_path
        if directory.exists() and not os.access(directory, os.W_OK):
            raise InputError(
                f"{directory} is read-only.\nMake it writable and run again. Nothing was changed."
            )


def _require_closed_files(paths: Iterable[Path]) -> None:
    """Raise InputError if another program has one of `paths` open, so that it cannot be replaced.

    Renaming a file to its own name changes nothing, and on Windows fails if the file is open.
    """
    for path in paths:
        try:
            path.replace(path)
        except PermissionError:
            raise InputError(f"{describe_open_file(path)} Nothing was changed.") from None


def _create_backup(project_directory: Path, backup_directory: Path, name: str, digest: str) -> str:
    """Copy an edited file, and return the copy's path, which its digest makes unique."""
    backup_path = backup_directory / name.removeprefix(layout.OUTPUTS)
    backup_path = backup_path.with_stem(f"{backup_path.stem}.{digest[:8]}")
    (project_directory / backup_path).parent.mkdir(parents=True, exist_ok=True)
    copyfile(project_directory / name, project_directory / backup_path)
    return backup_path.as_posix()


def _find_existing_files(
    project_directory: Path, names: Collection[str], input_paths: Collection[Path]
) -> dict[str, Path]:
    """Return those of `names` that are regular files, except inputs, which are never replaced."""
    resolved_inputs = {path.resolve() for path in input_paths}
    return {
        prefix + name: path
        for prefix in PUBLISHED_DIRECTORIES
        for name, path in list_files(project_directory / prefix).items()
        if prefix + name in names and path.is_file() and path.resolve() not in resolved_inputs
    }


def stage_files(
    project_directory: Path,
    files: Mapping[str, Path],
    input_paths: Collection[Path],
    journal_path: Path,
    staging_directory: Path,
) -> None:
    """Check that `files` can be published, and copy them to `staging_directory`.

    They are copied and not linked, so that editing a published file cannot change a build file.

    Raises
    ------
    InputError
        If a file would replace an unmanaged file or an input, if another program has it open, or
        if its directory is read-only.
    """
    managed_files = _read_managed_files(project_directory, journal_path)
    existing_files = _find_existing_files(project_directory, {*managed_files, *files}, input_paths)
    _require_writable_directories(project_directory, {*files, *existing_files})
    _require_closed_files(existing_files.values())
    for name, path in files.items():
        is_replaceable = name in existing_files and (
            name in managed_files or compute_sha256(existing_files[name]) == compute_sha256(path)
        )
        if os.path.lexists(project_directory / name) and not is_replaceable:
            raise InputError(
                f"{project_directory / name} is in the way: prledger did not write it, or it is "
                "one of the inputs.\nMove it elsewhere and run again. Nothing was changed."
            )
    for name, path in files.items():
        target = staging_directory / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if name == layout.BUNDLE:  # no job reads it again
            link_or_copy(path, target)
        else:
            copyfile(path, target)


def _collect_new_digests(files: Mapping[str, Path]) -> dict[str, str]:
    """Return the SHA-256 of each file. Only those that the run has not recorded are computed."""
    recorded_digests = read_json(files[layout.PROVENANCE])["files"]
    recorded_digests[layout.BUNDLE] = files[layout.CHECKSUM].read_text("utf-8").split()[0]
    return {
        name: recorded_digests.get(name) or compute_sha256(path) for name, path in files.items()
    }


def _select_relative_names(names: Collection[str], prefix: str) -> list[str]:
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def publish_files(
    project_directory: Path,
    files: Mapping[str, Path],
    input_paths: Collection[Path],
    journal_path: Path,
    backup_directory: Path = BACKUP_DIRECTORY,
) -> dict[str, str]:
    """Move the staged `files` into the project, and delete the managed files that are obsolete.

    Returns the path of the backup of each file that had been edited, by the file's name. Those
    paths and `backup_directory` are relative to the project directory.
    """
    managed_files = _read_managed_files(project_directory, journal_path)
    new_digests = _collect_new_digests(files)
    all_names = {*managed_files, *files}
    existing_files = _find_existing_files(project_directory, all_names, input_paths)
    _require_closed_files(existing_files.values())
    backups = {}
    for name, path in existing_files.items():
        if name in layout.INTEGRITY_FILES:
            continue
        digest = compute_sha256(path)
        if digest not in (*managed_files.get(name, ()), new_digests.get(name)):
            backups[name] = _create_backup(project_directory, backup_directory, name, digest)
    record_replaced_figures(project_directory, managed_files, new_digests)
    # The journal is written first, so that the run after a killed one recognises both versions.
    for name, digest in new_digests.items():
        managed_files.setdefault(name, []).append(digest)
    _write_journal(journal_path, managed_files)
    for prefix in PUBLISHED_DIRECTORIES:
        new_files = {name: files[prefix + name] for name in _select_relative_names(files, prefix)}
        obsolete_names = _select_relative_names(existing_files.keys() - files.keys(), prefix)
        if new_files or obsolete_names:
            directory = (project_directory / prefix).resolve()
            managed_names = set(_select_relative_names(all_names, prefix))
            update_directory(directory, new_files, obsolete_names, managed_names)
    _write_journal(journal_path, {name: [digest] for name, digest in new_digests.items()})
    return backups
