"""Find the files that a data set names, by expanding the placeholders in their paths."""

import glob
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from prledger.config.datasets import Dataset
from prledger.config.placeholders import (
    OPEN_PLACEHOLDER,
    PlaceholderValues,
    fill_placeholders,
    iter_bindings,
    match_placeholders,
)
from prledger.config.project import Config
from prledger.errors import InputError

MAX_FILES = 20_000


@dataclass(frozen=True)
class LocatedFile:
    """A source file.

    Attributes
    ----------
    path
        Its path, which may not exist.
    levels
        The task, model and repeat of all of its rows, as its path or its config key gives them.
    is_labels
        Whether the data set names it as `labels`.
    fold_paths
        If `path` contains `{fold}`, the file of each fold. They are read as one table.
    """

    path: Path
    levels: PlaceholderValues
    is_labels: bool
    fold_paths: dict[str, Path] = field(default_factory=dict)


def _glob_placeholders(directory: Path, template: str) -> dict[str, PlaceholderValues]:
    """Return the paths that match the `{repeat}` and `{fold}` of `template`, with their values."""
    if not OPEN_PLACEHOLDER.search(template):
        return {}
    pattern = "*".join(map(glob.escape, OPEN_PLACEHOLDER.split(template)[::2]))
    names = glob.glob(pattern, root_dir=directory)  # noqa: PTH207
    paths = sorted(Path(name).as_posix() for name in names)
    return match_placeholders(Path(template).as_posix(), paths)


def _expand_template(
    config: Config, directory: Path, template: str
) -> Iterator[tuple[str, PlaceholderValues, dict[str, Path]]]:
    """Yield each path of `template`, its levels and its folds. Without a match it is unfilled."""
    for levels in iter_bindings(template, config.listed_levels):
        path = fill_placeholders(template, levels)
        matches = _glob_placeholders(directory, path)
        if not matches:
            yield path, levels, {}
        fold_paths_by_repeat: dict[str | None, dict[str, Path]] = {}
        for matched_path, values in matches.items():
            fold_paths = fold_paths_by_repeat.setdefault(values.get("repeat"), {})
            if "fold" in values:
                fold_paths[values["fold"]] = directory / matched_path
        for repeat, fold_paths in fold_paths_by_repeat.items():
            repeat_level = {} if repeat is None else {"repeat": repeat}
            yield fill_placeholders(path, repeat_level), levels | repeat_level, fold_paths


def locate_files(config: Config, dataset: Dataset, directory: Path) -> dict[str, LocatedFile]:
    """Return the files by role. A path that matches no file is included, to be reported later."""
    files, file_count = {}, 0
    for role, raw_template in dataset.files.items():
        setting, _, model_key = role.partition(".")
        model_level = {"model": config.get_model_name(model_key)} if model_key else {}
        template = fill_placeholders(raw_template, model_level)
        for path, levels, fold_paths in _expand_template(config, directory, template):
            suffix = "".join(f"[{axis}={level}]" for axis, level in levels.items())
            files[role + suffix] = LocatedFile(
                directory / path, model_level | levels, setting == "labels", fold_paths
            )
            file_count += len(fold_paths) or 1
            if file_count > MAX_FILES:
                raise InputError(
                    f"{template} names more than the limit of {MAX_FILES:,} files.\n"
                    "Put them together in a long table."
                )
    return files


def list_dataset_files(config: Config, name: str, directory: Path) -> dict[str, Path]:
    """Return the paths of a data set's files, by the roles under which their digests are stored."""
    if name not in config.datasets:
        return {}
    paths: dict[str, Path] = {}
    for role, file in locate_files(config, config.datasets[name], directory).items():
        fold_paths = {f"{name}.{role}[fold={fold}]": path for fold, path in file.fold_paths.items()}
        paths |= fold_paths or {f"{name}.{role}": file.path}
    return paths
