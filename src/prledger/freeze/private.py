"""Write `private/`: ids beside scores and selections, and the key to renumbered levels.

A public release also keeps its full bundle and its row-level files there. The directory is never
part of a bundle, and git ignores it.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from shutil import copyfileobj
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from pydantic import Field

from prledger.data.table import REPEAT, TASK, PredictionTable
from prledger.errors import InputError
from prledger.freeze.storage import KEY_COLUMNS
from prledger.io.csv_writer import iter_formatted_blocks
from prledger.io.files import JsonRecord, compute_sha256, list_files
from prledger.metrics.arrays import IntArray
from prledger.metrics.decision import Decisions
from prledger.metrics.groups import GroupKey

MANIFEST_FILE = ".written-by-prledger.json"
ROWS_FILE, LEVEL_KEY_FILE = "rows.arrow", "key.arrow"  # in a data set's staging directory
GROUP_COLUMNS = (KEY_COLUMNS[TASK], KEY_COLUMNS[REPEAT])


class PrivateManifest(JsonRecord):
    """The SHA-256 of each file that a run wrote. Only a file that still has it is replaced."""

    format: Literal["prledger/private/1"] = Field("prledger/private/1", alias="schema")
    files: dict[str, str]


def _escape_formulas(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Prefix an apostrophe to text that a spreadsheet would evaluate, and to an apostrophe."""
    return pc.replace_substring_regex(values, r"^([=+\-@\t\r'])", r"'\1")


def _write_arrow_file(path: Path, table: pa.Table) -> None:
    with path.open("wb") as stream, pa.ipc.new_file(stream, table.schema) as writer:
        writer.write_table(table)


def save_private_tables(
    staging_directory: Path,
    ids: pa.ChunkedArray | None,
    table: PredictionTable,
    level_key: Sequence[tuple[str, str, str]],
) -> None:
    """Save a data set's private tables in `staging_directory` until the decisions are known."""
    if ids is not None:
        group_columns = {
            KEY_COLUMNS[name]: _escape_formulas(pa.array(key.names)).take(key.codes)
            for name, key in table.group_keys.items()
        }
        columns = [_escape_formulas(ids), *group_columns.values(), *table.scores.values()]
        names = ["id", *group_columns, *table.scores]
        _write_arrow_file(staging_directory / ROWS_FILE, pa.table(columns, names=names))
    if level_key:
        columns = [_escape_formulas(pa.array(column)) for column in zip(*level_key, strict=True)]
        names = ["column", "published", "source"]
        _write_arrow_file(staging_directory / LEVEL_KEY_FILE, pa.table(columns, names=names))


def _iter_group_rows(table: pa.Table) -> Iterator[tuple[GroupKey, IntArray | slice]]:
    """Yield each task and repeat of a staged table, with its rows."""
    key_names = [name for name in GROUP_COLUMNS if name in table.column_names]
    if not key_names:
        yield (None, None), slice(None)
        return
    indexed = table.select(key_names).append_column("row", pa.array(np.arange(len(table))))
    groups = indexed.group_by(key_names).aggregate([("row", "list")])
    for levels, rows in zip(groups.select(key_names).to_pylist(), groups["row_list"], strict=True):
        task, repeat = (
            levels[name].removeprefix("'") if name in levels else None for name in GROUP_COLUMNS
        )
        yield (task, repeat), rows.values.to_numpy()


def _append_selections(table: pa.Table, decisions: Decisions) -> pa.Table:
    """Append a column per model that says whether its decision selects each row."""
    # A model may have the key "id", so the first column is excluded from the lookup.
    columns = dict(zip(table.column_names[1:], table.columns[1:], strict=True))
    groups = list(_iter_group_rows(table))
    for model, decision in decisions.items():
        scores, is_selected = columns[model].to_numpy(), np.zeros(len(table), np.int8)
        for group, rows in groups:
            if not np.isnan(group_scores := scores[rows]).all():  # the model may lack the group
                is_selected[rows] = decision.get_group_decision(group).select_scored(group_scores)
        table = table.append_column(f"{model}_selected", pa.array(is_selected))
    return table


def _write_gitignore(directory: Path) -> Path:
    """Make sure that the last pattern in the directory's `.gitignore` is `*`."""
    path = directory / ".gitignore"
    content = path.read_bytes() if path.exists() else b""
    if content.split()[-1:] != [b"*"]:
        with path.open("ab") as stream:
            stream.write(b"\n*\n" if content else b"*\n")
    return path


def _remove_previous_files(directory: Path, retained_names: Collection[str]) -> None:
    """Delete the files that the manifest lists, unless they are retained or were modified since."""
    try:
        digests = PrivateManifest.read_file(directory / MANIFEST_FILE).files
    except OSError, ValueError, InputError:
        return
    for name, path in list_files(directory).items():
        is_obsolete = name in digests and name not in retained_names
        if is_obsolete and path.is_file() and compute_sha256(path) == digests[name]:
            path.unlink()
            with suppress(OSError):  # the directory has other files
                for parent in Path(name).parents[:-1]:
                    (directory / parent).rmdir()


def _find_unused_path(directory: Path, stem: str, suffix: str) -> Path:
    """Return `stem` + `suffix` in `directory`, with a number between them if the name is taken."""
    names = (f"{stem}.{number}{suffix}" if number > 1 else stem + suffix for number in count(1))
    paths = (directory / name for name in names)
    return next(path for path in paths if not path.exists(follow_symlinks=False))


def _export_table(staged_path: Path, output_path: Path, decisions: Decisions) -> None:
    """Convert a staged table to a new CSV file."""
    table = pa.ipc.open_file(pa.memory_map(str(staged_path))).read_all()
    if staged_path.name == ROWS_FILE and decisions:
        table = _append_selections(table, decisions)
    with output_path.open("xb") as stream:
        pyarrow.csv.write_csv(table[:0], stream)  # the header
        stream.writelines(iter_formatted_blocks(table, "needed"))


def _is_copy(path: Path, source_path: Path) -> bool:
    return path.is_file() and compute_sha256(path) == compute_sha256(source_path)


def _copy_to_unused_path(source_path: Path, preferred_path: Path) -> Path:
    """Copy a file to `preferred_path`, or to a numbered name if that exists. Return the path."""
    preferred_path.parent.mkdir(parents=True, exist_ok=True)
    path = _find_unused_path(preferred_path.parent, preferred_path.stem, preferred_path.suffix)
    with source_path.open("rb") as source, path.open("xb") as target:
        copyfileobj(source, target)
    return path


def write_private(
    directory: Path,
    staging_directories: Mapping[str, Path],
    decisions: Decisions,
    copied_files: Mapping[str, Path],
) -> list[Path]:
    """Write each data set's staged tables and `copied_files`, and return the paths written.

    `copied_files` maps paths within `directory` to their sources. An identical copy is left in
    place, because it can be a frozen project's only one.
    A user's file is never overwritten: the new file gets a number in its name instead.
    """
    staged_paths = {
        stem: staging_directory / file_name
        for dataset, staging_directory in staging_directories.items()
        for stem, file_name in ((dataset, ROWS_FILE), (f"{dataset}.key", LEVEL_KEY_FILE))
        if (staging_directory / file_name).exists()
    }
    manifest_path = directory / MANIFEST_FILE
    if not (staged_paths or copied_files or manifest_path.exists()):
        return []
    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file, where prledger needs a directory.\nRename it.")
    directory.mkdir(exist_ok=True)
    gitignore_path = _write_gitignore(directory)
    current_names = {
        name for name, path in copied_files.items() if _is_copy(directory / name, path)
    }
    _remove_previous_files(directory, current_names)
    paths = []
    for stem, staged_path in staged_paths.items():
        paths.append(_find_unused_path(directory, stem, ".csv"))
        _export_table(staged_path, paths[-1], decisions)
    for name, source_path in copied_files.items():
        path = directory / name
        paths.append(path if name in current_names else _copy_to_unused_path(source_path, path))
    digests = {path.relative_to(directory).as_posix(): compute_sha256(path) for path in paths}
    PrivateManifest.model_validate({"files": digests}).write_file(manifest_path)
    return [*paths, gitignore_path, manifest_path]
