"""Identify the source code and the libraries that are running."""

import hashlib
import platform
from collections.abc import Mapping
from functools import cache
from pathlib import Path
lazy from email import message_from_string
lazy from email.message import Message
lazy from importlib import metadata

lazy from packaging.requirements import Requirement
lazy from packaging.utils import canonicalize_name

from prledger import RULES_DIRECTORY
from prledger.io.files import list_files

PYTHON = platform.python_version()
PACKAGE_DIRECTORY = Path(__file__).parents[1]
SOURCE_SUFFIXES = (".py", ".smk", ".jinja", ".css", ".js", ".R", ".txt", ".yaml", ".json", ".typed")
# Listed here as well as in pyproject.toml, because a bundle's source runs without being installed.
DEPENDENCIES = [
    "charset-normalizer", "defusedxml", "filelock", "fonttools", "jinja2", "loky", "lxml",
    "markdown-it-py", "matplotlib", "mdit-py-plugins", "numpy", "packaging", "pandas", "pillow",
    "psutil", "puremagic", "pyarrow", "pydantic", "pypdf", "pypdfium2", "pyreadstat",
    "python-calamine", "python-docx", "pyyaml", "rdata", "rich", "scienceplots", "scikit-learn",
    "scipy", "snakemake",
]  # fmt: skip


@cache
def read_source_files() -> Mapping[str, bytes]:
    """Return the source files by their paths in an installed package, which has the rules too.

    They are read once, so that a run's digest and its bundle describe the same source.
    """
    rules = {f"rules/{name}": path for name, path in list_files(RULES_DIRECTORY).items()}
    paths = list_files(PACKAGE_DIRECTORY) | rules
    return {name: paths[name].read_bytes() for name in paths if name.endswith(SOURCE_SUFFIXES)}


def compute_source_digest(contents: Mapping[str, bytes]) -> str:
    """Return one SHA-256 of the file names and contents in `contents`."""
    digest = hashlib.sha256()
    for name in sorted(contents):
        digest.update(name.encode() + b"\0" + hashlib.sha256(contents[name]).digest())
    return digest.hexdigest()


def _read_metadata_headers(name: str) -> Message | None:
    """Return the headers of the installed package `name`, or None if it is absent.

    `importlib.metadata.metadata` also parses the README that follows, which is most of its time.
    """
    for distribution in metadata.distributions(name=name):
        if text := distribution.read_text("METADATA") or distribution.read_text("PKG-INFO"):
            return message_from_string(text.partition("\n\n")[0])
    return None


@cache
def get_library_versions() -> dict[str, str]:
    """Return the installed version of each dependency, direct or not."""
    versions: dict[str, str] = {}
    pending_names = list(DEPENDENCIES)
    while pending_names:
        if (name := canonicalize_name(pending_names.pop())) in versions:
            continue
        if (package_metadata := _read_metadata_headers(name)) is None:
            continue
        versions[name] = package_metadata["Version"]
        lines = package_metadata.get_all("Requires-Dist") or []
        requirements = (Requirement(line) for line in lines if "extra ==" not in line)
        pending_names += [
            requirement.name
            for requirement in requirements
            if not requirement.marker or requirement.marker.evaluate()
        ]
    return dict(sorted(versions.items()))
