"""The `scripts` section: the authors' own programs, whose numbers and figures are published."""

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from prledger.config.section import Listed, Section
from prledger.errors import quote_value

SCRIPT_SUFFIXES = (".py", ".r")
FIGURE_SUFFIXES = (".pdf", ".svg", ".eps", ".png", ".tif", ".tiff", ".jpg", ".jpeg")
MAX_TIMEOUT_SECONDS = 30 * 24 * 3600


def _validate_script_path(path: str) -> str:
    if PureWindowsPath(path).suffix.lower() not in SCRIPT_SUFFIXES:
        raise ValueError(f"{quote_value(path)} must end in .py or .R")
    return path


def _reject_case_duplicates(names: Iterable[str]) -> None:
    """Raise ValueError if two of `names` are one file on a case-insensitive file system."""
    seen_names = set()
    for name in names:
        if name.casefold() in seen_names:
            raise ValueError(f"{quote_value(name)} occurs twice, ignoring letter case")
        seen_names.add(name.casefold())


def _validate_figure_names(names: list[str]) -> list[str]:
    for name in names:
        if not re.fullmatch(r"\w[\w .,+=()-]*", name):
            raise ValueError(
                f"{quote_value(name)} must be a file name in the script's output directory, "
                "such as curve.pdf, without a directory or special characters"
            )
        if not name.lower().endswith(FIGURE_SUFFIXES):
            raise ValueError(f"{quote_value(name)} must end in one of {', '.join(FIGURE_SUFFIXES)}")
    _reject_case_duplicates(names)
    return names


FilePath = Annotated[str, Field(min_length=1, max_length=4096)]


class Script(Section):
    """A Python or R script that writes `numbers.csv`, figures, or both."""

    script: Annotated[FilePath, AfterValidator(_validate_script_path)]
    """A .py or .R file, relative to config.yaml."""
    inputs: Annotated[list[FilePath], Listed] = Field(default=[])
    """The files or directories that it reads. It reruns when their content changes."""
    figures: Annotated[list[str], Listed, AfterValidator(_validate_figure_names)] = Field(
        default=[]
    )
    """The figures that it writes to its output directory. No other file is published."""
    timeout: float = Field(default=3600, gt=0, le=MAX_TIMEOUT_SECONDS)
    """The timeout in seconds, after which the script is killed."""
    public: bool = False
    """Its numbers and figures reveal nothing about single rows, so `rows: false` publishes them."""


def _validate_script_keys(scripts: dict[str, Script]) -> dict[str, Script]:
    for key in scripts:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", key):
            raise ValueError(
                f"the key {quote_value(key)} names a directory, so it must start with a letter "
                "and have at most 64 letters, digits, underscores and hyphens"
            )
    _reject_case_duplicates(scripts)
    return scripts


ScriptOrPath = Annotated[
    Script,
    BeforeValidator(
        lambda value: {"script": value} if isinstance(value, str) else value,
        json_schema_input_type=Script | str,
    ),
]
Scripts = Annotated[dict[str, ScriptOrPath], AfterValidator(_validate_script_keys)]
