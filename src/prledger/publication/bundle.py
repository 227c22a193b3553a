"""Write the bundle: a zipped BagIt 1.0 bag (RFC 8493) whose payload is a project directory."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import yaml

from prledger.io.archive import ZipContent, get_content_size, write_zip
from prledger.io.files import compute_sha256
from prledger.publication.environment import read_source_files
from prledger.publication.provenance import Provenance

SOURCE_DIRECTORY = "workflow/prledger/"
TEMPLATE_FILES = {  # the name in the payload, and that of its template
    "README.md": "README.txt",
    "regenerate.py": "regenerate.py",
    "verify.R": "verify.R",
}
BAG_DECLARATION = b"BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n"


def format_requirements(provenance: Provenance) -> bytes:
    """Return the content of `requirements.txt`, which pins each recorded library."""
    lines = (f"{name}=={version}\n" for name, version in provenance.libraries.items())
    return "".join(lines).encode()


def select_templates(source_files: Mapping[str, bytes], provenance: Provenance) -> dict[str, bytes]:
    """Return the files of the package's source that are copied to the top of the payload."""
    directory = provenance.conventions.template_directory
    return {
        name: source_files[f"{directory}/{template_name}"]
        for name, template_name in TEMPLATE_FILES.items()
    }


def _format_frozen_config(provenance: Provenance) -> bytes:
    settings = {"frozen": True} | provenance.settings
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, width=10_000).encode()


def _hash_content(content: ZipContent) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    return compute_sha256(content)


def _format_manifest(members: Mapping[str, ZipContent]) -> bytes:
    lines = (f"{_hash_content(content)}  {name}\n" for name, content in members.items())
    return "".join(lines).encode()


def _format_bag_info(payload: Mapping[str, ZipContent]) -> bytes:
    byte_count = sum(map(get_content_size, payload.values()))
    return f"Bag-Software-Agent: prledger\nPayload-Oxum: {byte_count}.{len(payload)}\n".encode()


def write_bundle(target: Path, published_files: Mapping[str, Path], provenance: Provenance) -> None:
    """Zip `published_files`, by their paths in the project, with prledger's source and a config.

    The config is generated from `provenance`. The user's file is never copied, since its paths
    and comments may be private.
    """
    source_files = read_source_files()
    project_files: dict[str, ZipContent] = {
        **published_files,
        **{SOURCE_DIRECTORY + name: content for name, content in source_files.items()},
        **select_templates(source_files, provenance),
        "config.yaml": _format_frozen_config(provenance),
        "requirements.txt": format_requirements(provenance),
    }
    payload = {f"data/{name}": project_files[name] for name in sorted(project_files)}
    tags = {
        "bagit.txt": BAG_DECLARATION,
        "bag-info.txt": _format_bag_info(payload),
        "manifest-sha256.txt": _format_manifest(payload),
    }
    members = {**tags, "tagmanifest-sha256.txt": _format_manifest(tags), **payload}
    write_zip(target, {f"bundle/{name}": content for name, content in members.items()})
